package gibbs

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
	phase      phase
	batches    *batches
	meanWeight float64

	// Only while running.
	team  *kernel.Team
	graph *riskGraph
}

// NewFitter checks a problem and returns its fit before the first step.
func NewFitter(ctx context.Context, p Problem, s Settings) (f *Fitter, err error) {
	defer engine.Recover(&err)
	if p, err = p.complete(ctx); err != nil {
		return nil, err
	}
	if s, err = s.complete(p.Data.Len()); err != nil {
		return nil, err
	}
	f = &Fitter{problem: p, settings: s, moments: map[string][]float32{}, batches: newBatches(p.Data, s.Batch, s.Seed)}
	if f.posterior, err = newPosterior(p, s); err != nil {
		return nil, err
	}
	for i := range p.Data.Len() {
		f.meanWeight += (p.Data.RowWeight(i) - f.meanWeight) / float64(i+1)
	}
	if f.meanWeight == 0 {
		return nil, errors.New("every row has weight 0")
	}
	_, err = f.posterior.compile(p.Data, s.Batch, f.learner(s.Estimator)) // which creates the parameters
	return f, err
}

// Steps returns the number of steps taken, and the number in the whole fit.
func (f *Fitter) Steps() (done, total int) { return f.step, f.settings.Steps }

// SetAlpha changes α for the steps to come.
func (f *Fitter) SetAlpha(alpha float64) { f.posterior.Alpha = alpha }

// Current returns the posterior as it stands, without its Risk, KL and ELBO. Later steps change it.
func (f *Fitter) Current() *Posterior { return f.posterior }

// Run takes about the given number of steps: it stops only between rounds of variational.Round steps,
// and at the end of the fit. However a fit is cut into runs, its result is the same. After ctx is
// cancelled the fit is still sound, and can be saved or run further.
func (f *Fitter) Run(ctx context.Context, steps int) (err error) {
	defer engine.Recover(&err)
	f.team = kernel.NewTeam(f.settings.Threads)
	defer func() {
		f.team.Close()
		f.team, f.graph = nil, nil
	}()
	for end := f.step + min(steps, f.settings.Steps-f.step); f.step < end; {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := f.prepare(); err != nil {
			return err
		}
		if err := f.round(); err != nil {
			return err
		}
		if f.settings.Progress != nil {
			f.settings.Progress(f.Steps())
		}
	}
	return nil
}

// prepare makes sure that the graph suits the next step.
func (f *Fitter) prepare() (err error) {
	if f.enterPhase() || f.graph == nil {
		learner := f.learner(f.settings.Estimator)
		learner.Moments = f.moments
		if f.graph, err = f.posterior.compile(f.problem.Data, f.settings.Batch, learner); err != nil {
			return err
		}
		learner.Draw(f.step)
	}
	return nil
}

// enterPhase starts the phase of the next step, and reports whether it is a new one.
func (f *Fitter) enterPhase() bool {
	next := f.phaseAt(f.step)
	if next == f.phase {
		return false
	}
	switch f.phase = next; next {
	case allGates:
		f.posterior.Q.LoosenGroups()
	case pruned:
		f.posterior.Inclusion = f.posterior.inclusion(f.problem.Data)
		f.posterior.Q.Prune(f.posterior.isNetwork())
	}
	return true
}

func (f *Fitter) learner(e variational.Estimator) *variational.Learner {
	return &variational.Learner{
		Q: f.posterior.Q, Family: f.problem.Family, Prior: f.problem.Prior,
		Estimator: e, Groups: f.phase == allGates, Seed: f.settings.Seed, Team: f.team,
	}
}

// round takes the steps up to the next multiple of variational.Round. They allocate nothing.
func (f *Fitter) round() error {
	steps, alpha := min(variational.Round, f.settings.Steps-f.step), f.posterior.Alpha
	scale := alpha / (f.meanWeight * float64(f.settings.Batch))
	var sum float64
	for range steps {
		f.graph.load(f.batches.at(f.step), scale)
		f.graph.Forward()
		sum += kernel.Dot(f.graph.losses, f.graph.weights)
		if !finite(sum) {
			return f.diverged()
		}
		f.graph.Backward()
		f.graph.learner.Update(f.schedule(f.step))
		f.step++
	}
	f.posterior.Trace.add(f.step, f.settings.Steps, steps, sum/alpha)
	return nil
}

func (f *Fitter) diverged() error {
	if i := slices.IndexFunc(f.graph.losses, func(l float32) bool { return !finite(float64(l)) }); i >= 0 && f.step == 0 {
		return fmt.Errorf("%w at once: the loss %v is %v for the target %v; check the loss and the data for extreme values",
			ErrDiverged, f.problem.Loss, f.graph.losses[i], f.problem.Data.Y[int(f.batches.rows[i])*f.problem.Data.Targets])
	}
	return fmt.Errorf("%w at step %d: lower the learning rate from %v, or check the data for extreme values",
		ErrDiverged, f.step, f.settings.Rate)
}

// Finish takes the remaining steps and returns the posterior.
func (f *Fitter) Finish(ctx context.Context) (_ *Posterior, err error) {
	defer engine.Recover(&err)
	if err := f.Run(ctx, f.settings.Steps); err != nil {
		return nil, err
	}
	f.enterPhase()
	p, estimator := f.posterior, variational.Local
	if f.phase != pruned {
		p.Inclusion = p.inclusion(f.problem.Data)
		if _, gated := f.problem.Family.(variational.SpikeSlab); gated {
			estimator = variational.Weights // the local estimator would match only the moments
		}
	}
	if f.graph, err = p.compile(f.problem.Data, f.settings.Batch, f.learner(estimator)); err != nil {
		return nil, err
	}
	defer func() { f.graph = nil }()
	f.graph.learner.Draw(-1)
	f.graph.learner.LearnPrior()

	// The risk takes a twentieth of the passes that training took, and each is a third of the work.
	passes := min(max(f.settings.Steps*f.settings.Batch/(20*p.Rows), 1), 256)
	p.Risk = 0
	for pass := range passes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f.graph.sweep(pass, func(row int, loss float64) { p.Risk += f.problem.Data.RowWeight(row) * loss })
	}
	p.Risk /= float64(passes*p.Rows) * f.meanWeight
	p.KL = p.Q.KL()
	p.ELBO = -p.Alpha*float64(p.Rows)*p.Risk - p.KL
	if !finite(p.ELBO) {
		return nil, f.diverged()
	}
	p.Converged = p.Trace.settled() && f.settings.Rate*float64(f.settings.Steps) >= minTravel
	return p, nil
}

// minTravel is the least product of steps and rate that lets Adam carry a parameter from its start to any likely value.
const minTravel = 4
