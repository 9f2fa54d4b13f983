package gibbs

import (
	"cmp"
	"context"
	"errors"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs/certificate"
	"github.com/temper/temper/gibbs/internal/certifier"
	"github.com/temper/temper/internal/forward"
	"github.com/temper/temper/loss"
)

type (
	// Certification says how to certify. The zero value is ready to use.
	Certification = certificate.Options
	// Certificate bounds the expected loss of a posterior's randomised predictor.
	Certificate = certificate.Certificate
	// Method is a way of coming by a certificate's prior.
	Method = certificate.Method
)

// The methods of a Certification.
const (
	LearntPrior = certificate.LearntPrior
	DataFree    = certificate.DataFree
	Recursive   = certificate.Recursive
)

// Certify trains a model for the tightest certificate, and returns both.
//
// What it bounds follows from the problem's loss: the 0-1 risk for a classifier, 1 − AUC for ranking,
// and the loss itself if it declares a range. Any other loss needs a tolerance.
//
// It splits the rows itself, and fits the scaling and the prior to the prior's part alone. So it
// refuses what could have seen the rest: Settings.Start, a model's Features, Problem.Prior, and Alpha. Give
// it inputs as they were collected; if an encoding must be learnt, use CertifyPrepared. The model
// defaults to a network that suits the method and the rows, and the settings to suit it.
func Certify(ctx context.Context, p Problem, s Settings, c Certification) (*Posterior, *Certificate, error) {
	if err := p.Data.Check(); err != nil {
		return nil, nil, err
	}
	return certify(ctx, certifier.StoredRows(p.Data), func([]int) (Problem, error) { return p, nil }, s, c)
}

// CertifyPrepared is Certify for rows that are still to be encoded. Prepare is given the numbers of
// the prior's rows, must learn from those alone, and returns a problem whose data stores all the rows
// in order. It may leave those with no target out of view. After certificate.ErrPriorRows it is given twice as many.
func CertifyPrepared(
	ctx context.Context, rows int, prepare func(prior []int) (Problem, error), s Settings, c Certification,
) (*Posterior, *Certificate, error) {
	return certify(ctx, certifier.StoredRows(datasets.Data{Y: make([]float64, rows), Targets: 1}), prepare, s, c)
}

func certify(
	ctx context.Context, rows []int32, prepare func([]int) (Problem, error), s Settings, c Certification,
) (*Posterior, *Certificate, error) {
	if s.Start != nil {
		return nil, nil, errors.New("an earlier fit may have seen the bound's rows, so a certificate cannot start from one")
	}
	var p Problem
	fit, cert, err := certifier.Certify(ctx, rows, func(prior []int) (_ certifier.Problem, err error) {
		if p, err = prepare(prior); err == nil && (p.Alpha != 0 || p.Prior != nil) {
			err = errors.New("a certificate chooses α and the prior itself: leave them unset, and give " +
				"Certification.PriorSDs to compare scales, or Certification.GivenPrior for one that owes nothing to the rows")
		}
		if p.Loss == nil {
			p.Loss = loss.Squared{}
		}
		err = cmp.Or(err, requireSingleRows(p))
		return certifier.Problem{Data: p.Data, Model: p.Model, Loss: p.Loss, Family: p.Family}, err
	}, s.forTraining(), c)
	if err != nil {
		return nil, nil, err
	}
	post := newPosterior(fit.Model, p.Loss, fit.Q, s.Seed)
	post.Alpha, post.Inclusion, post.Trace, post.Converged = fit.Alpha, fit.Inclusion, fit.Trace, fit.Converged
	post.Augmentation = fit.Augmentation
	post.Rows, post.KL, post.Risk = cert.Rows, cert.KL, cert.InUnits(cert.EmpiricalRisk)
	post.ELBO = -post.Alpha*float64(post.Rows)*cert.EmpiricalRisk - post.KL
	return post, cert, nil
}

// At returns one network, as a posterior whose every draw is the given parameters, block by block.
// With a certificate's Fixed.Weights, it is the network that FixedBound covers.
func (p *Posterior) At(weights [][]float32) *Posterior {
	fixed := *p
	fixed.Q = certifier.PointMass(p.Q, weights)
	return &fixed
}

// Audit measures every term of p's certificate again, on the data that it was made from, and returns an error that
// names the first to differ. It cannot show that the prior was trained on its own rows alone.
func Audit(ctx context.Context, d datasets.Data, p *Posterior, c *Certificate, threads int) error {
	return certifier.Audit(ctx, d, p.Loss, certifier.Posterior{Model: p.forward(), Q: p.Q}, c, threads)
}

// Randomised is the predictor that a certificate's Bound covers. It calls visit for each row of d with the model's
// outputs under a draw of the parameters that no other row shares. The seed and the rows fix
// the draws. The slice and the calls are as for [Predictor.Each].
func (p *Posterior) Randomised(
	ctx context.Context, d datasets.Data, seed uint64, threads int, visit func(row int, outputs []float64),
) error {
	return forward.NewRandomised(p.forward(), p.Q).Each(ctx, d, seed, threads, visit)
}

// Decide returns the class that one row's outputs vote for: 1 if a sole output is positive, and
// otherwise the first of the greatest. It is −1 if an output is NaN.
func Decide(outputs []float64) int { return certifier.Decide(outputs, len(outputs), 1) }
