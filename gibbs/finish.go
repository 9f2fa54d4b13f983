package gibbs

import (
	"context"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/variational"
)

// Finish takes the remaining steps and returns the posterior.
func (f *Fitter) Finish(ctx context.Context) (_ *Posterior, err error) {
	defer engine.Recover(&err)
	if err := f.Run(ctx, f.settings.Steps); err != nil {
		return nil, err
	}
	defer f.stop()
	if f.reviewsDue(f.step) > f.reviewed { // a fit of very few steps
		if err := f.prepare(); err != nil {
			return nil, err
		}
	}
	p, estimator := f.posterior, variational.Local
	if f.learnsGates() {
		estimator = variational.Weights // the local estimator would match only the gates' moments
	}
	if err := f.compile(&variational.Learner{Estimator: estimator}); err != nil {
		return nil, err
	}
	f.graph.learner.LearnPrior()
	if f.learnsGates() || f.reviewed == 0 {
		p.Inclusion = f.Current().inclusion(f.problem.Data)
	}

	if p.Risk, err = f.risk(ctx); err != nil {
		return nil, err
	}
	p.KL = f.Current().Q.KL()
	p.ELBO = -p.Alpha*float64(p.Rows)*p.Risk - p.KL
	if !maths.Finite(p.ELBO) || f.overflowed() {
		return nil, f.diverged()
	}
	p.Converged = f.nearlyDone || p.Trace.settled() && f.settings.Rate*float64(f.settings.Steps) >= minTravel
	if p.paired() && p.Q.Chain {
		return p, p.scaleToOdds(f.problem.Data)
	}
	return p, nil
}

// overflowed reports whether a gradient's square was too large for Adam's moments. Its parameter has not moved since.
func (f *Fitter) overflowed() bool {
	for _, moments := range f.moments {
		if !maths.Finite(kernel.Sum(moments)) {
			return true
		}
	}
	return false
}

// minTravel is the least product of steps and rate that lets Adam carry a parameter from its start to any likely value.
const minTravel = 4

// risk estimates the expected risk from the graph, at a small share of the cost of training: on a
// twentieth of the passes that training made or, if it made less than eight, on rows from all over the data.
func (f *Fitter) risk(ctx context.Context) (float64, error) {
	n, seen := f.posterior.Rows, f.settings.Steps*f.settings.Batch
	passes := min(max(seen/(20*n), 1), 256)
	switch {
	case f.posterior.parametric(): // whose rows share one draw
		passes = max(passes, min(1<<20/n, 4096))
	case f.nearlyDone: // whose few steps say nothing of its cost
		passes = max(passes, min(1<<17/n, 16))
	default:
		f.graph.data = spacedRows(f.graph.data, max(seen/8, 1<<16))
	}
	var sum, weights float64
	for pass := range passes {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		f.graph.sweep(pass, f.meanWeight, func(losses []float32) {
			sum, weights = sum+kernel.Dot(losses, f.graph.weights), weights+kernel.Sum(f.graph.weights[:len(losses)])
		})
	}
	return sum/weights + loss.Offset(f.posterior.Outputs), nil
}
