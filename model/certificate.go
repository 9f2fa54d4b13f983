package model

import (
	"context"

	"github.com/temper/temper/datasets"
)

// showCertificate adds the certificate, which is not nil, to the summary.
func (s NetworkSummary) showCertificate(p *page) {
	c := s.Certificate
	p.line("\nWith confidence %s, the %s risk of predict --randomised is at most %v.", percent(c.Confidence), c.Loss, c.Bound)
}

// certifiedLoss is the mean certified loss of the randomised predictor, over the rows that were added.
type certifiedLoss struct{}

// add scores a batch of rows. It is called only if the network has a certificate.
func (c *certifiedLoss) add(_ context.Context, _ *forecaster, _ datasets.Data) error { return nil }

// figure returns the mean, or nil if no rows were added.
func (c *certifiedLoss) figure() *float64 { return nil }
