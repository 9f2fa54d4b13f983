package gibbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/nn"
)

// Certification says how to certify. The zero value is ready to use. Choose its fields, and the seed,
// without looking at certificates of the same rows: the best of several runs is not covered.
type Certification struct {
	// Method defaults to LearntPrior.
	Method Method
	// Confidence is 1 less the chance that the certificate fails, Monte Carlo included. It defaults to 0.95.
	Confidence float64
	// DeltaMC is the part of that chance that goes to Monte Carlo. It defaults to a twentieth.
	DeltaMC float64
	// Draws is the least number of independent draws in a measurement, which takes whole passes over
	// the rows. It defaults to between 10 and 3,000 passes, by the network's size.
	Draws int
	// Tolerance, if positive, certifies the chance that |y − f| exceeds it.
	Tolerance float64
	// PriorFraction is the share of the rows that the prior may see. A learnt prior defaults to
	// between 0.3 and 0.7, more with more rows. The other methods set aside about 2√n rows, for scaling.
	PriorFraction float64
	// Stages is the number of posteriors of Recursive. By default the first sees about 200 rows.
	Stages int
	// Group, if not nil, labels the stored rows that depend on one another, as in [datasets.Splitter].
	// The bound then counts groups.
	Group []int32

	// Hidden, if not empty, lists the hidden widths of networks to compare, and PriorSDs the sds of every
	// parameter around the prior's mean. The bound pays for the number of combinations.
	Hidden   [][]int
	PriorSDs []float64
	// Activation is that of the networks, unless the problem has a model. Nil means nn.ReLU.
	Activation *nn.Activation
	// Image, if not zero, says that the inputs are pixels. One scale then serves them all, and a
	// learnt prior also trains on slightly moved copies of its own rows.
	Image Image
}

// MaxStages is the most stages of a recursive certificate, and MaxCertificateDraws the most draws.
const (
	MaxStages           = 20
	MaxCertificateDraws = 1_000_000_000
)

// gamma weighs the previous posterior's loss in a recursive bound.
const gamma = 0.5

// ErrPriorRows is how the prepare function of CertifyPrepared asks for more rows.
var ErrPriorRows = errors.New("the prior's rows are too few")

var errCertifyDiverged = fmt.Errorf("%w: lower the learning rate, or check the data for extreme values", ErrDiverged)

// Certify trains a network for the tightest certificate, and returns both.
//
// What it bounds follows from the problem's loss: the 0-1 risk for a classifier, 1 − AUC for ranking,
// and the loss itself if it declares a range. Any other loss needs a tolerance.
//
// It splits the rows itself, and fits the scaling and the prior to the prior's part alone. So it
// refuses what could have seen the rest: Settings.Start, a network's Features, a Prior, and Alpha. Give
// it inputs as they were collected; if an encoding must be learnt, use CertifyPrepared. The model
// defaults to a network that suits the method and the rows, and the settings to suit it.
func Certify(ctx context.Context, p Problem, s Settings, c Certification) (*Posterior, *Certificate, error) {
	if err := p.Data.Check(); err != nil {
		return nil, nil, err
	}
	return c.certify(ctx, storedRows(p.Data), func([]int) (Problem, error) { return p, nil }, s)
}

// CertifyPrepared is Certify for rows that are still to be encoded. Prepare is given the numbers of
// the prior's rows, must learn from those alone, and returns a problem whose data stores all the rows
// in order. It may leave those with no target out of view. After ErrPriorRows it is given twice as many.
func CertifyPrepared(
	ctx context.Context, rows int, prepare func(prior []int) (Problem, error), s Settings, c Certification,
) (*Posterior, *Certificate, error) {
	return c.certify(ctx, storedRows(datasets.Data{Y: make([]float64, rows), Targets: 1}), prepare, s)
}

// Check returns an error if the certification is wrong whatever the data.
func (c Certification) Check() error {
	c = c.withDefaults()
	switch {
	case !slices.Contains([]Method{LearntPrior, DataFree, Recursive}, c.Method):
		return fmt.Errorf("unknown method %q: use %s, %s or %s", c.Method, LearntPrior, DataFree, Recursive)
	case !(c.Confidence > 0 && c.Confidence < 1):
		return fmt.Errorf("the confidence is %v: it must lie between 0 and 1", c.Confidence)
	case !(c.DeltaMC > 0 && 1-c.Confidence-c.DeltaMC > 1e-15):
		return fmt.Errorf("the Monte Carlo delta is %v: it must lie between 0 and %.3g, which is 1 less the confidence",
			c.DeltaMC, 1-c.Confidence)
	case !(c.PriorFraction >= 0 && c.PriorFraction < 1):
		return fmt.Errorf("the prior fraction is %v: it must lie between 0 and 1", c.PriorFraction)
	case c.Stages < 0 || c.Stages > MaxStages || c.Stages > 0 && c.Method != Recursive:
		return fmt.Errorf("only the recursive method has stages, from 1 to %d", MaxStages)
	case c.Draws < 0 || c.Draws > MaxCertificateDraws:
		return fmt.Errorf("the number of draws is %d: it must lie from 1 to %d", c.Draws, MaxCertificateDraws)
	case slices.ContainsFunc(c.PriorSDs, func(sd float64) bool { return !(sd >= 1e-7 && sd <= 1e7) }):
		return fmt.Errorf("the prior's sds are %v: each must lie from 1e-7 to 1e7", c.PriorSDs)
	}
	return maths.CheckSetting("the tolerance", c.Tolerance)
}

// withDefaults fills in the defaults that do not depend on the data.
func (c Certification) withDefaults() Certification {
	c.Method, c.Confidence = cmp.Or(c.Method, LearntPrior), cmp.Or(c.Confidence, 0.95)
	c.DeltaMC = cmp.Or(c.DeltaMC, (1-c.Confidence)/20)
	return c
}

// checkCall checks all that is known before the rows are split.
func (c Certification) checkCall(s Settings, rows []int32) error {
	switch {
	case s.Start != nil:
		return errors.New("an earlier fit may have seen the bound's rows, so a certificate cannot start from one")
	case c.Group != nil && len(rows) > 0 && int(slices.Max(rows)) >= len(c.Group):
		return errors.New("there must be a group for each stored row")
	}
	_, err := s.complete(len(rows))
	return cmp.Or(err, c.Check())
}
