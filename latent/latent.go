// Package latent holds what the models with hidden variables share: one driver
// for tempered coordinate ascent, and one set of conjugate components. The
// models themselves are in the subpackages mixture, hmm and completion.
//
// Each maximises, over a posterior ρ of the parameters and q of the hidden variables z,
//
//	ELBO = α·(E log p(x, z | θ) + entropy of q) − KL(ρ‖prior)
//
// which is at most the log of the tempered evidence. Every constant is kept, so
// models of different sizes can be compared on the same data at the same α.
//
// The ELBO never falls from one sweep to the next. Of the random starts at each size, the worse half drops out after
// 25, 50, 100, ... sweeps.
//
// # Default priors
//
//   - For shares, moves, a label's probabilities: Dirichlet, with each concentration 1.
//   - For a Poisson rate: exponential, with the column's mean.
//   - For a Gaussian: normal-Wishart at the data's mean, with ν₀ = d + 2; its diagonal scale and κ₀ ≤ 1 maximise the
//     ELBO.
//
// Under this Gaussian prior each value stands for an interval as wide as the least gap between its column's values, so
// that no component collapses on rounded or repeated numbers. Nor is a component narrower than a thousandth of its
// column's standard deviation: a column whose extreme values make that coarse gets a warning. None of this is done
// under a prior that is given.
//
// # Missing values
//
// A missing cell, or a label that the fit never saw, says nothing about its row. The exception is a fit with a full
// covariance, which passes over all the Gaussian values of a row that lacks one, and warns of it. Prediction uses every
// value that there is.
package latent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/internal/parallel"
)

// Settings controls a fit. The zero value is ready to use.
type Settings struct {
	// Alpha is the power of the likelihood. Zero means 1, which is Bayes.
	Alpha float64
	// Starts is the number of random starts at each size. Zero means 8 for a
	// mixture or a hidden Markov model, and 1 for matrix completion.
	Starts int
	// MaxSweeps ends a fit that has not converged. Zero means 1000.
	MaxSweeps int
	// Tolerance is the gain in ELBO/α for each row below which a sweep counts
	// as converged. Zero means 1e-6; a negative one is never met.
	Tolerance float64
	// Seed fixes the starts.
	Seed uint64
	// Threads limits the threads, and never changes the result. Zero means GOMAXPROCS, which is also the most.
	Threads int
	// Progress, if not nil, is called after each sweep, one call at a time.
	Progress func(Progress)
}

// WithDefaults returns s with its zero fields filled in, or what is wrong with it.
func (s Settings) WithDefaults() (Settings, error) {
	switch {
	case !(s.Alpha >= 0 && s.Alpha <= 1e6):
		return s, fmt.Errorf("alpha is %v: it must be above 0 and at most 1e6", s.Alpha)
	case s.Starts < 0 || s.Starts > 1000:
		return s, fmt.Errorf("%d starts: there must be from 1 to 1000", s.Starts)
	case s.MaxSweeps < 0 || s.MaxSweeps > 1e7:
		return s, fmt.Errorf("%d sweeps: there must be from 1 to 10,000,000", s.MaxSweeps)
	case s.Threads < 0 || math.IsNaN(s.Tolerance):
		return s, errors.New("threads must not be negative, and the tolerance must be a number")
	}
	s.Alpha = cmp.Or(s.Alpha, 1)
	s.Starts = cmp.Or(s.Starts, 8)
	s.MaxSweeps = cmp.Or(s.MaxSweeps, 1000)
	s.Tolerance = cmp.Or(s.Tolerance, 1e-6)
	s.Threads = parallel.Threads(s.Threads)
	return s, nil
}

// Progress says how far a search has come.
type Progress struct {
	// Sweeps counts the sweeps of all starts and sizes so far, and Left is the most that may follow.
	Sweeps, Left int
	// Size and ELBO belong to the fit that made the last sweep.
	Size int
	ELBO float64
}

// Ascent is the record of a search.
type Ascent struct {
	// ELBO is that of the chosen fit, and Trace its value after each sweep.
	ELBO  float64   `json:"elbo"`
	Trace []float64 `json:"trace"`
	// Converged is false if the chosen fit was stopped by MaxSweeps.
	Converged bool `json:"converged"`
	// Candidates holds the best fit of each size.
	Candidates []Candidate `json:"candidates"`
}

// Candidate is the best fit of one size.
type Candidate struct {
	Size      int     `json:"size"`
	ELBO      float64 `json:"elbo"`
	Converged bool    `json:"converged"`
}

// State is a fit in progress.
type State interface {
	// Sweep updates every factor once, in place, and returns the ELBO.
	// The result must not depend on the number of threads.
	Sweep(threads int) float64
}

// Sized is a [State] that may be too large to hold for every start at once. Between
// rounds such a state is let go, and it is swept up to the same point again if its start goes on.
type Sized interface {
	State
	// Bytes returns about how much memory the state holds.
	Bytes() float64
}

// heldBytes is the most memory that the starts of a round hold between them, if their states are Sized.
const heldBytes = 256 << 20

// run is one start at one size.
type run[S State] struct {
	live        bool // whether state is held
	state       S
	size, start int
	trace       []float64
	converged   bool
}

func (r *run[S]) elbo() float64 { return r.trace[len(r.trace)-1] }

// Ascend fits a model of each size to data of the given number of rows, and
// returns the fit with the highest ELBO. It calls begin, concurrently, for each
// start at each size. Starts race in rounds of 25, 50, 100, ... sweeps in all;
// after each the worse half drops out, and the last one runs until it converges.
func Ascend[S State](
	ctx context.Context, rows int, sizes []int, s Settings, begin func(size, start int, rng *rand.Rand) S,
) (S, Ascent, error) {
	var none S
	s, err := s.WithDefaults()
	if err != nil {
		return none, Ascent{}, err
	}
	if len(sizes) == 0 {
		return none, Ascent{}, errors.New("there are no sizes to try")
	}
	var fields [][]*run[S]
	for _, size := range slices.Compact(slices.Sorted(slices.Values(sizes))) {
		field := make([]*run[S], s.Starts)
		for i := range field {
			field[i] = &run[S]{size: size, start: i}
		}
		fields = append(fields, field)
	}

	c := climber[S]{Settings: s, begin: begin, gain: s.Tolerance * s.Alpha * float64(rows)}
	rounds := schedule(s.Starts, s.MaxSweeps)
	for _, r := range rounds {
		c.left += len(fields) * r.starts * (r.to - r.from)
	}
	for _, r := range rounds {
		for i, field := range fields {
			if len(field) > r.starts {
				slices.SortStableFunc(field, func(a, b *run[S]) int { return cmp.Compare(b.elbo(), a.elbo()) })
				fields[i] = slices.Delete(field, r.starts, len(field))
			}
		}
		if err := c.climb(ctx, slices.Concat(fields...), r); err != nil {
			return none, Ascent{}, err
		}
	}

	winners := slices.Concat(fields...)
	best := slices.MaxFunc(winners, func(a, b *run[S]) int { return cmp.Compare(a.elbo(), b.elbo()) })
	if err := c.revive(ctx, best, s.Threads); err != nil {
		return none, Ascent{}, err
	}
	ascent := Ascent{ELBO: best.elbo(), Trace: best.trace, Converged: best.converged}
	for _, r := range winners {
		ascent.Candidates = append(ascent.Candidates, Candidate{r.size, r.elbo(), r.converged})
	}
	return best.state, ascent, nil
}

// round is a stretch of sweeps, and the number of starts at each size that make them.
type round struct{ starts, from, to int }

func schedule(starts, maxSweeps int) (rounds []round) {
	from := 0
	for to := 25; starts > 1; starts, to = (starts+1)/2, 2*to {
		rounds = append(rounds, round{starts, from, min(to, maxSweeps)})
		from = min(to, maxSweeps)
	}
	return append(rounds, round{1, from, maxSweeps})
}

// climber advances runs.
type climber[S State] struct {
	Settings
	begin func(size, start int, rng *rand.Rand) S
	gain  float64 // a sweep that gains less has converged

	mu           sync.Mutex
	sweeps, left int
}

// climb takes each run to the end of the round, or to convergence.
func (c *climber[S]) climb(ctx context.Context, runs []*run[S], round round) error {
	slices.Reverse(runs) // the largest first, so that the threads finish together
	errs := make([]error, len(runs))
	var running atomic.Int64
	running.Store(int64(len(runs)))
	parallel.Each(len(runs), c.Threads, func(i int) {
		r := runs[i]
		for errs[i] == nil && !r.converged && len(r.trace) < round.to {
			// Threads that have no run of their own help those that do.
			errs[i] = c.step(ctx, r, max(1, c.Threads/int(running.Load())))
		}
		sized, ok := any(r.state).(Sized)
		if ok && r.live && round.starts > 1 && sized.Bytes()*float64(len(runs)) > heldBytes {
			r.state, r.live = *new(S), false
		}
		running.Add(-1)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.left -= round.to - max(round.from, len(r.trace))
	})
	return cmp.Or(errs...)
}

// revive begins a run's state if none is held, and repeats the sweeps that it has made.
func (c *climber[S]) revive(ctx context.Context, r *run[S], threads int) error {
	if !r.live && ctx.Err() == nil {
		rng := rand.New(rand.NewPCG(c.Seed, uint64(r.size)<<32|uint64(r.start)))
		r.state, r.live = c.begin(r.size, r.start, rng), true
		for i := 0; i < len(r.trace) && ctx.Err() == nil; i++ {
			r.state.Sweep(threads)
		}
	}
	return ctx.Err()
}

func (c *climber[S]) step(ctx context.Context, r *run[S], threads int) error {
	if err := c.revive(ctx, r, threads); err != nil {
		return err
	}
	elbo := r.state.Sweep(threads)
	if err := ctx.Err(); err != nil { // the sweep may have stopped halfway
		return err
	}
	if !maths.Finite(elbo) {
		return fmt.Errorf("the ELBO at size %d is not finite: look for extreme values in the data or the prior", r.size)
	}
	r.converged = r.trace != nil && math.Abs(elbo-r.elbo()) < c.gain
	r.trace = append(r.trace, elbo)
	if c.Progress != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.sweeps, c.left = c.sweeps+1, c.left-1
		c.Progress(Progress{c.sweeps, c.left, r.size, elbo})
	}
	return nil
}
