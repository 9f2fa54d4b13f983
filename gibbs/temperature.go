package gibbs

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/variational"
)

// AlphaBySafeBayes returns the α whose posteriors best predict rows that they have not seen, by Grünwald's
// SafeBayes: it minimises the sum, over the shuffled rows, of a row's expected loss under the fit to the rows
// before it. It refits once for each block of rows, and tries p.Alpha times 1/64, 1/32, ..., 1.
func AlphaBySafeBayes(ctx context.Context, p Problem, s Settings) (_ float64, err error) {
	defer engine.Recover(&err)
	const blocks, halvings = 6, 6
	whole, err := NewFitter(ctx, p, s)
	if err != nil {
		return 0, err
	}
	p, s.Start = whole.problem, whole.Current() // so that every fit has the same scaling and classes
	n := p.Data.Len()
	if n < 2*blocks {
		return 0, errors.New("SafeBayes needs at least 12 rows")
	}
	order := rand.New(rand.NewPCG(s.Seed, 0)).Perm(n)
	rows := func(from, to int) datasets.Data { return p.Data.Subset(order[from*n/blocks : to*n/blocks]) }
	var jobs []Job
	for k := range halvings + 1 {
		for block := 1; block < blocks; block++ {
			job := Job{Problem: p, Settings: s}
			job.Problem.Data, job.Problem.Alpha = rows(0, block), math.Ldexp(p.Alpha, -k)
			jobs = append(jobs, job)
		}
	}
	fits, err := FitAll(ctx, jobs, s.Threads, s.Progress)
	if err != nil {
		return 0, err
	}
	totals := make([]float64, halvings+1)
	for i, fit := range fits {
		next := rows(i%(blocks-1)+1, i%(blocks-1)+2)
		graph, err := fit.compile(next, 128, &variational.Learner{Q: fit.Q, Seed: s.Seed})
		if err != nil {
			return 0, err
		}
		for pass := range min(1+50_000/next.Len(), 200) {
			graph.sweep(pass, func(row int, loss float64) { totals[i/(blocks-1)] += next.RowWeight(row) * loss })
		}
	}
	best := 0
	for k, total := range totals {
		if total < totals[best] || math.IsNaN(totals[best]) {
			best = k
		}
	}
	return math.Ldexp(p.Alpha, -best), nil
}

// Coverage says how AlphaByCoverage works. The zero value is ready to use.
type Coverage struct {
	// Level is that of the credible intervals. It defaults to 0.95.
	Level float64
	// Resamples is the number of bootstrap samples. It defaults to 200.
	Resamples int
	// Names lists the parameters whose intervals matter, as Draws names them.
	// Nil means all but the loss's shared outputs.
	Names []string
}

// AlphaByCoverage returns the α at which credible intervals are confidence intervals, after Syring and Martin:
// on bootstrap samples of the rows, they hold the whole data's estimate as often as their level says.
// Coverage is the mean over the parameters. The search starts at p.Alpha, and a refit takes a tenth of s.Steps.
func AlphaByCoverage(ctx context.Context, p Problem, s Settings, c Coverage) (_ float64, err error) {
	c.Level, c.Resamples = cmp.Or(c.Level, 0.95), cmp.Or(c.Resamples, 200)
	if p, err = p.complete(ctx); err != nil {
		return 0, err
	}
	if err := checkLevel(c.Level); err != nil {
		return 0, err
	}
	if float64(c.Resamples)*(1-c.Level) < 1 {
		return 0, errors.New("there are too few resamples to measure coverage at this level")
	}
	for range 12 {
		errs, err := c.bootstrapErrors(ctx, p, s)
		if err != nil {
			return 0, err
		}
		// An interval's width goes as 1/√α, which says how far α is from covering just the right share.
		slices.Sort(errs)
		ratio := distuv.UnitNormal.Quantile((1+c.Level)/2) / stat.Quantile(c.Level, stat.LinInterp, errs, nil)
		if p.Alpha *= min(max(ratio*ratio, 1e-2), 1e2); math.Abs(math.Log(ratio)) < 0.1 {
			return p.Alpha, nil
		}
	}
	return 0, errors.New("no α gives the intervals their level: the prior may outweigh the data")
}

// bootstrapErrors returns the distance of each resample's estimates from the whole data's, in its own sds.
func (c Coverage) bootstrapErrors(ctx context.Context, p Problem, s Settings) (errs []float64, err error) {
	whole, err := NewFitter(ctx, p, s)
	if err != nil {
		return nil, err
	}
	if s.Start, err = whole.Finish(ctx); err != nil {
		return nil, err
	}
	const draws = 400
	centres, _ := s.Start.Draws(draws).Summary(c.Level)
	var chosen []int
	for j, e := range centres {
		if slices.Contains(c.Names, e.Name) || c.Names == nil && j < len(centres)-len(s.Start.Outputs)+s.Start.modelOutputs() && e.SD > 0 {
			chosen = append(chosen, j)
		}
	}
	if len(chosen) < max(len(c.Names), 1) {
		return nil, errors.New("coverage needs parameters that Draws names: those of a linear or a parametric model")
	}
	s.Steps, s.Ramp = max(whole.settings.Steps/10, 400), -1
	random, jobs := rand.New(rand.NewPCG(s.Seed, 0)), make([]Job, c.Resamples)
	for b := range jobs {
		rows := make([]int, p.Data.Len())
		for i := range rows {
			rows[i] = random.IntN(len(rows))
		}
		jobs[b] = Job{Problem: p, Settings: s}
		jobs[b].Problem.Data, jobs[b].Settings.Seed = p.Data.Subset(rows), random.Uint64()
	}
	fits, err := FitAll(ctx, jobs, s.Threads, s.Progress)
	if err != nil {
		return nil, err
	}
	for _, fit := range fits {
		values := fit.Draws(draws).Values
		for _, j := range chosen {
			if mean, sd := stat.MeanStdDev(mat.Col(nil, j, values), nil); sd > 0 {
				errs = append(errs, math.Abs(mean-centres[j].Mean)/sd)
			} else {
				errs = append(errs, math.MaxFloat32)
			}
		}
	}
	return errs, nil
}

// AlphaByInformation returns the α of Lyddon, Holmes and Walker, tr(H·V⁻¹·H)/tr(H), which gives the posterior
// the information of the bootstrap. At the minimum of the risk, H is the mean Hessian of the rows' losses and
// V the mean outer product of their gradients. It needs a smooth loss, and at most MaxExact parameters.
func AlphaByInformation(ctx context.Context, p Problem, s Settings) (_ float64, err error) {
	defer engine.Recover(&err)
	fit, err := Fit(ctx, p, s)
	if err != nil {
		return 0, err
	}
	r, err := fit.exactRisk(p.Data)
	if err != nil {
		return 0, err
	}
	weight := fit.Alpha * float64(fit.Rows)
	risk, theta := r.times(weight), fit.means()
	risk.descend(theta)
	widths := risk.widths(theta)
	h := risk.hessian(theta, widths)
	h.ScaleSym(1/weight, h)

	gradients := mat.NewDense(len(theta), len(r.losses), nil) // each row's, times the root of its weight
	for j, width := range widths {
		x := slices.Clone(theta)
		for _, sign := range []float64{-1, 1} {
			x[j] = theta[j] + sign*width
			r.risk(x, nil)
			for i, l := range r.losses {
				gradients.Set(j, i, gradients.At(j, i)+sign*float64(l)*math.Sqrt(float64(r.weights[i]))/(2*width))
			}
		}
	}
	var v mat.SymDense
	var factor mat.Cholesky
	var product mat.Dense
	if v.SymOuterK(1, gradients); factor.Factorize(&v) {
		_ = factor.SolveTo(&product, h) // a warning about conditioning, which units alone can cause
		product.Mul(h, &product)
		if alpha := mat.Trace(&product) / mat.Trace(h); alpha > 0 && maths.Finite(alpha) {
			return alpha, nil
		}
	}
	return 0, errors.New("the risk has no clear minimum: drop constant or duplicate inputs, or use AlphaByCoverage")
}
