package train

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/internal/parallel"
	"github.com/temper/temper/variational"
)

// Settings are those of gibbs.Settings, with a distribution to start from.
type Settings struct {
	Seed         uint64
	Steps, Batch int
	Rate, Ramp   float64
	Estimator    variational.Estimator
	Augmentation datasets.Augmentation
	Threads      int
	Start        *variational.Distribution
	Progress     func(done, total int)
}

// Complete checks the settings and fills in their defaults, for a fit to n rows.
func (s Settings) Complete(n int) (Settings, error) {
	err := errors.Join(
		maths.CheckSetting("the number of steps", float64(s.Steps)),
		maths.CheckSetting("the batch size", float64(s.Batch)),
		maths.CheckSetting("the learning rate", s.Rate),
		maths.CheckSetting("the number of threads", float64(s.Threads)))
	if !(s.Ramp <= 1) { // the KL would never reach its weight, and the fit would be of another posterior
		err = errors.Join(err, fmt.Errorf("the ramp is %v: it is a share of the steps, and must be at most 1", s.Ramp))
	}
	s.Batch = batchOf(cmp.Or(s.Batch, 128), n)
	s.Steps = cmp.Or(s.Steps, min(max(200*n/s.Batch, 5_000), 50_000))
	s.Rate = cmp.Or(s.Rate, 0.01)
	s.Ramp = cmp.Or(s.Ramp, 0.25)
	s.Threads = parallel.Threads(s.Threads)
	return s, err
}

// batchOf limits a batch to n rows. It has at least two, since gorgonia takes a batch of one for a scalar.
func batchOf(size, n int) int { return max(min(size, n), 2) }
