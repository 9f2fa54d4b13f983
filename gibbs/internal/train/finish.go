package train

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/temper/temper/gibbs/internal/learner"
	"github.com/temper/temper/gibbs/internal/mode"
	"github.com/temper/temper/gibbs/internal/risk"
	"github.com/temper/temper/gibbs/internal/settle"
	"github.com/temper/temper/internal/abort"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/internal/sparsity"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/variational"
)

// Result holds the figures of a finished fit: see gibbs.Posterior.
type Result struct {
	Risk, KL, ELBO, ELBOError float64
	Converged                 bool
}

// Finish takes the remaining steps, and measures the fit.
func (f *Fit) Finish(ctx context.Context) (r Result, err error) {
	defer abort.Catch(&err)
	if err := f.Run(ctx, f.Steps); err != nil {
		return r, err
	}
	defer f.stop()
	f.relaxed = false
	if due := sparsity.ReviewsDue(f.Q, f.Step, f.Steps); due > f.Reviewed { // a fit of very few steps
		if err := f.review(due); err != nil {
			return r, err
		}
	}
	f.thin(f.Steps)
	if r.Converged, err = f.converge(ctx); err != nil {
		return r, err
	}
	soft, estimator := sparsity.GateRate(f.Q, f.Reviewed) > 0, variational.Local
	if soft || f.Model.Outputs[0].Coupled {
		estimator = variational.Weights // the local estimator would match only the gates' moments, or each row's
	}
	if err := f.compile(&learner.Learner{Estimator: estimator}, f.Data); err != nil {
		return r, err
	}
	f.graph.learner.LearnPrior()
	if soft || f.Reviewed == 0 {
		f.Inclusion = f.CurrentInclusion()
	}
	if r.Risk, r.ELBOError, err = f.risk(ctx); err != nil {
		return r, err
	}
	r.KL = f.Current().KL()
	r.ELBO = -f.Alpha*float64(f.Data.Len())*r.Risk - r.KL
	r.ELBOError *= f.Alpha * float64(f.Data.Len())
	if !maths.Finite(r.ELBO) || f.overflowed() {
		return r, f.diverged()
	}
	return r, nil
}

// converge reports whether the fit has converged. A parametric or small linear model is judged by what its ELBO can
// still gain, and first gains that unless its steps were set. Any other is judged by the course of its risk.
func (f *Fit) converge(ctx context.Context) (bool, error) {
	switch {
	case f.settles():
		return settle.Run(ctx, f.posterior(), f.Seed)
	case f.smooth() && mode.Parametric(f.Q):
		return settle.Check(ctx, f.posterior(), f.Seed)
	}
	return f.byNewton || f.Trace.settled() && f.Rate*float64(f.Steps) >= minTravel, nil
}

// smooth reports whether the ELBO follows from the gradients of a log density that stays as it is.
func (f *Fit) smooth() bool {
	learnt := slices.ContainsFunc(f.Q.Blocks, func(b *variational.Block) bool { return b.Prior.Learnt })
	return !rough(f.Model) && !f.Model.Paired() && !f.Q.Gated() && !learnt
}

// settles reports whether the fit runs on until its ELBO settles.
func (f *Fit) settles() bool {
	return f.openEnded && f.smooth() &&
		(mode.Parametric(f.Q) || f.Model.Graph.Linear() && !f.Q.Tied && settle.Affordable(f.posterior()))
}

// overflowed reports whether a gradient's square was too large for Adam's moments. Its parameter has not moved since.
func (f *Fit) overflowed() bool {
	for _, moments := range f.Moments {
		if !maths.Finite(kernel.Sum(moments)) {
			return true
		}
	}
	return false
}

// minTravel is the least product of steps and rate that lets Adam carry a parameter from its start to any likely value.
const minTravel = 4

// risk estimates the expected risk and its standard error, at a small share of the cost of training: on a
// twentieth of the passes that training made or, if it made less than eight, on rows from all over the data.
func (f *Fit) risk(ctx context.Context) (mean, standardError float64, err error) {
	if f.settles() {
		return settle.Risk(ctx, f.posterior(), f.Seed)
	}
	d, n, seen := f.Data, f.Data.Len(), f.Steps*f.Batch
	passes := min(max(seen/(20*n), 1), 256)
	switch {
	case mode.Parametric(f.Q): // whose rows share one draw
		passes = max(passes, min(1<<20/n, 4096))
	case f.Model.Outputs[0].Coupled:
	case f.byNewton: // whose few steps say nothing of its cost
		passes = max(passes, min(1<<17/n, 16))
	default:
		d = risk.Subsample(d, max(seen/8, 1<<16))
	}
	var rows moments
	for pass := 0; pass < passes && err == nil; pass++ {
		err = f.sweep(ctx, d, pass, rows.add)
	}
	// The draws' noise shows in one batch that is measured again and again.
	batch, means := risk.Subsample(d, len(f.graph.losses)), make([]float64, max(16, passes/16))
	for k := 0; k < len(means) && err == nil; k++ {
		var repeats moments
		err = f.sweep(ctx, batch, passes+k, repeats.add)
		means[k] = repeats.sum / cmp.Or(repeats.weight, 1)
	}
	mean = rows.sum / rows.weight
	variance := stat.Variance(means, nil) * float64(batch.Len()) / float64(passes*d.Len())
	variance += max(rows.squares/rows.weight-mean*mean, 0) * (1/float64(d.Len()) - 1/float64(n)) // from rows left out
	return mean + loss.Offset(f.Model.Outputs), math.Sqrt(variance), err
}

// moments holds weighted sums of losses.
type moments struct{ weight, sum, squares float64 }

func (m *moments) add(losses, weights []float32) {
	m.weight += kernel.Sum(weights)
	m.sum += kernel.Dot(losses, weights)
	for i, l := range losses {
		m.squares += float64(weights[i]) * float64(l) * float64(l)
	}
}
