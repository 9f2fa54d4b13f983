package gibbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// Problem says what to fit. Only Data is required.
type Problem struct {
	Data datasets.Data
	// Model defaults to a linear one. An nn.Network sees standardised inputs, and its outputs are
	// scaled to the targets. Any other model works in the data's own units.
	Model nn.Model
	// Loss defaults to a Gaussian likelihood with a learnt noise level.
	Loss loss.Loss
	// Prior defaults to a normal with a learnt scale for each layer.
	Prior variational.Prior
	// Family defaults to variational.Gaussian.
	Family variational.Family
	// Alpha is taken literally. Zero means DefaultAlpha.
	Alpha float64
}

// Settings says how to fit. The zero value is ready to use.
type Settings struct {
	// Seed fixes the result, to the last bit on one kind of processor, whatever Threads is.
	Seed uint64
	// Steps defaults to 200 passes over the rows, but at least 5,000 and at most 50,000.
	// A linear model that Newton's method can start takes only 256, of 256 rows each.
	Steps int
	// Batch is the number of rows in a step. It defaults to 128, and is at most all of them.
	Batch int
	// Rate is Adam's peak learning rate, which decays along a cosine. It defaults to 0.01.
	Rate float64
	// Ramp is the share of the steps over which the KL's weight rises to its full value, so that a network
	// learns before it is regularised. It defaults to 0.25; a negative number means none.
	Ramp float64
	// Estimator defaults to variational.Local.
	Estimator variational.Estimator
	// Threads defaults to runtime.GOMAXPROCS. Small models use one.
	Threads int
	// Start, if not nil, is an earlier fit of the same model. This one starts from its distribution and
	// keeps its prior and its scaling of inputs and outputs. If Start is pruned and the family
	// is now Gaussian, the gates stay as they are.
	Start *Posterior
	// Progress, if not nil, is called now and then with the steps done and the steps in all.
	Progress func(done, total int)
}

// complete checks the problem and fills in its defaults.
func (p Problem) complete(ctx context.Context) (_ Problem, err error) {
	if err := cmp.Or(checkTargets(p.Data), maths.CheckSetting("alpha", p.Alpha)); err != nil {
		return p, err
	}
	switch model := p.Model.(type) {
	case nil:
		p.Model = nn.Network{}
	case *nn.Network:
		p.Model = *model
	}
	if p.Loss == nil {
		p.Loss = loss.Gaussian{}
	}
	if p.Prior == nil {
		p.Prior = variational.Normal{}
	}
	if p.Family == nil {
		p.Family = variational.Gaussian{}
	}
	if p.Alpha == 0 {
		p.Alpha, err = DefaultAlpha(ctx, p.Data, p.Loss)
	}
	return p, err
}

// complete checks the settings and fills in their defaults, for a fit to n rows.
func (s Settings) complete(n int) (Settings, error) {
	err := errors.Join(
		maths.CheckSetting("the number of steps", float64(s.Steps)),
		maths.CheckSetting("the batch size", float64(s.Batch)),
		maths.CheckSetting("the learning rate", s.Rate),
		maths.CheckSetting("the number of threads", float64(s.Threads)))
	if !(s.Ramp <= 1) { // the KL would never reach its weight, and the fit would be of another posterior
		err = errors.Join(err, fmt.Errorf("the ramp is %v: it is a share of the steps, and must be at most 1", s.Ramp))
	}
	s.Batch = max(min(cmp.Or(s.Batch, 128), n), 2) // gorgonia takes a batch of one for a scalar
	s.Steps = cmp.Or(s.Steps, min(max(200*n/s.Batch, 5_000), 50_000))
	s.Rate = cmp.Or(s.Rate, 0.01)
	s.Ramp = cmp.Or(s.Ramp, 0.25)
	s.Threads = workers(s.Threads)
	return s, err
}

// checkTargets requires sound data with a row and a target.
func checkTargets(d datasets.Data) error {
	if err := d.Check(); err != nil {
		return err
	}
	if d.Len() == 0 || d.Targets == 0 {
		return errors.New("the data has no rows with a target")
	}
	return nil
}
