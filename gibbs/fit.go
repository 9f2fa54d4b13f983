package gibbs

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/variational"
)

// ErrDiverged reports a fit whose numbers stopped being finite.
var ErrDiverged = errors.New("the fit diverged")

// Fit returns the variational approximation to the problem's Gibbs posterior.
func Fit(ctx context.Context, p Problem, s Settings) (*Posterior, error) {
	f, err := NewFitter(ctx, p, s)
	if err != nil {
		return nil, err
	}
	return f.Finish(ctx)
}

// Fitter is a fit in progress, for callers that pause, save or steer one. It is not safe for concurrent use.
type Fitter struct {
	problem    Problem
	settings   Settings
	posterior  *Posterior // changed in place
	moments    map[string][]float32
	step       int
	reviewed   int // the number of reviews behind it
	batches    *batches
	meanWeight float64
	// nearlyDone says that Newton's method found the start. Otherwise the fit takes usualSteps.
	nearlyDone bool
	usualSteps int

	// Only while running.
	team   *kernel.Team
	graph  *riskGraph
	part   *variational.Part // what the graph trains, if not the whole
	convex bool              // the graph has the loss's stand-in
}

// NewFitter checks a problem and returns its fit before the first step.
func NewFitter(ctx context.Context, p Problem, s Settings) (f *Fitter, err error) {
	defer engine.Recover(&err)
	if p, err = p.complete(ctx); err != nil {
		return nil, err
	}
	given := s
	if s, err = s.complete(p.Data.Len()); err != nil {
		return nil, err
	}
	f = &Fitter{problem: p, settings: s, usualSteps: s.Steps, meanWeight: 1, moments: map[string][]float32{}}
	if f.posterior, err = newPosterior(p, s); err != nil {
		return nil, err
	}
	for i := 0; p.Data.Weight != nil && i < f.posterior.Rows; i++ {
		f.meanWeight += (p.Data.RowWeight(i) - f.meanWeight) / float64(i+1)
	}
	if f.posterior.paired() {
		f.settings.Batch = max(s.Batch+s.Batch%2, 4)
	}
	if err := f.start(ctx, given); err != nil {
		return nil, err
	}
	f.batches = newBatches(p.Data, f.settings.Batch, s.Seed)
	return f, nil
}

// start creates the parameters. A parametric model starts at its mode, as may a linear one, and they have defaults of their own.
func (f *Fitter) start(ctx context.Context, given Settings) error {
	err := f.compile(&variational.Learner{Estimator: given.Estimator})
	f.stop()
	if err != nil {
		return err
	}
	p := f.posterior
	if err := p.Q.Join(f.problem.Family); err != nil {
		return err
	}
	if given.Ramp <= 0 && f.regular() {
		batch := max(min(cmp.Or(given.Batch, polishBatch), p.Rows), 2)
		if f.nearlyDone, err = f.startByNewton(ctx, batch); f.nearlyDone {
			f.settings.Ramp, f.settings.Steps, f.settings.Batch = -1, cmp.Or(given.Steps, polishSteps), batch
		}
		return err
	}
	if !p.parametric() || p.paired() {
		return nil
	}
	f.settings.Ramp = cmp.Or(given.Ramp, -1)
	f.settings.Batch = max(min(cmp.Or(given.Batch, 1024), p.Rows), 2)
	if given.Start != nil {
		return nil
	}
	return p.startAtMode(ctx, f.problem.Data)
}

// Steps returns the number of steps taken, and the number in the whole fit.
func (f *Fitter) Steps() (done, total int) { return f.step, f.settings.Steps }

// SetAlpha changes α for the steps to come. A fit that Newton's method started then takes the usual number.
func (f *Fitter) SetAlpha(alpha float64) {
	if f.nearlyDone && alpha != f.posterior.Alpha {
		f.nearlyDone, f.settings.Steps = false, f.usualSteps
		f.posterior.forgetStrides()
	}
	f.posterior.Alpha = alpha
}

// Current returns the posterior as it stands, without its Risk, KL and ELBO. Later steps change it.
func (f *Fitter) Current() *Posterior {
	if f.part != nil {
		f.part.WriteBack()
	}
	return f.posterior
}

// Run takes about the given number of steps: it stops only between rounds of variational.Round steps,
// and at the end of the fit. However a fit is cut into runs, its result is the same. After ctx is
// cancelled the fit is still sound, and can be saved or run further.
func (f *Fitter) Run(ctx context.Context, steps int) (err error) {
	defer engine.Recover(&err)
	defer f.stop()
	for end := f.step + min(steps, f.settings.Steps-f.step); f.step < end; {
		if err := ctx.Err(); err != nil {
			return err
		}
		if f.team.Size() != f.settings.Threads { // which FitAll raises as other fits end
			f.stop()
			f.team = kernel.NewTeam(f.settings.Threads)
		}
		if err := f.prepare(); err != nil {
			return err
		}
		start := time.Now()
		if err := f.round(); err != nil {
			return err
		}
		f.team.Pace(time.Since(start))
		if f.settings.Progress != nil {
			f.settings.Progress(f.Steps())
		}
	}
	return nil
}

// stop releases what the fit holds only while it runs.
func (f *Fitter) stop() {
	f.Current() // which writes the part back
	f.team.Close()
	f.team, f.graph, f.part = nil, nil, nil
}
