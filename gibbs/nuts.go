package gibbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs/internal/density"
	"github.com/temper/temper/gibbs/internal/hmc"
	"github.com/temper/temper/internal/abort"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/internal/parallel"
	"github.com/temper/temper/variational"
)

// NUTS is the no-U-turn sampler, which draws from the exact Gibbs posterior of a smooth loss by its gradient.
// The zero value is ready to use.
type NUTS struct {
	// Seed fixes the result, whatever Threads is.
	Seed uint64
	// Chains defaults to 4, and Draws, the number that each keeps, to 1,000.
	Chains, Draws int
	// Warmup is the number of draws before those, which tune the step and the metric. It defaults to 500 or, under a
	// dense metric, to 6 for each parameter if that is more.
	Warmup int
	// Accept is the mean chance of acceptance that the step is tuned to. It defaults to 0.8. Raise it for divergences.
	Accept float64
	// MaxDepth is the most times that a trajectory doubles. It defaults to 10.
	MaxDepth int
	Metric   Metric
	// Threads defaults to runtime.GOMAXPROCS.
	Threads int
}

// Metric says how much of the posterior's shape NUTS learns.
type Metric int

const (
	// AutoMetric is DenseMetric for at most 100 parameters, and otherwise DiagonalMetric.
	AutoMetric Metric = iota
	// DiagonalMetric learns the scale of each parameter.
	DiagonalMetric
	// DenseMetric learns their correlations too. It takes at most variational.MaxFull parameters.
	DenseMetric
)

// maxDrawn is the most numbers in all the draws of a sampler.
const maxDrawn = 200_000_000

// Sample samples the posterior that fit approximates: d must be the rows that it was fitted to. A prior that the fit
// has learnt stays as it is. The chains start around the fit, more widely than it is spread.
func (s NUTS) Sample(ctx context.Context, fit *Posterior, d datasets.Data) (_ *Chains, err error) {
	defer abort.Catch(&err)
	if s, err = s.complete(fit.Q.Size()); err != nil {
		return nil, err
	}
	target, err := fit.Target(d)
	if err != nil {
		return nil, err
	}
	metric, ok := s.estimate(target.probe(ctx, s.Seed, s.Metric == DenseMetric))
	if !ok {
		return nil, cmp.Or(ctx.Err(), errNoDensity)
	}
	thetas, transitions := make([][]float64, s.Chains*s.Draws), make([]hmc.Transition, s.Chains*s.Draws)
	err = parallel.For(ctx, s.Chains, s.Threads, func(k int) error {
		chain, err := s.newChain(fit, d, metric, k)
		if err != nil {
			return err
		}
		chain.Warm(ctx, s.Warmup, s.Accept, s.estimate)
		for i := k * s.Draws; i < (k+1)*s.Draws && ctx.Err() == nil; i++ {
			transitions[i] = chain.Next(ctx)
			thetas[i] = slices.Clone(chain.At.Theta)
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return &Chains{Sample: target.Sample(thetas), Count: s.Chains, transitions: transitions, maxDepth: s.MaxDepth}, nil
}

var errNoDensity = errors.New("the log density is not finite around the fit")

// complete checks the settings and fills in their defaults.
func (s NUTS) complete(dim int) (NUTS, error) {
	if s.Metric == AutoMetric && dim <= maxExact {
		s.Metric = DenseMetric
	}
	if s.Warmup == 0 && s.Metric == DenseMetric {
		s.Warmup = max(500, 6*dim)
	}
	s.Chains, s.Draws, s.Warmup = cmp.Or(s.Chains, 4), cmp.Or(s.Draws, 1000), cmp.Or(s.Warmup, 500)
	s.Accept, s.MaxDepth = cmp.Or(s.Accept, 0.8), cmp.Or(s.MaxDepth, 10)
	switch {
	case s.Chains < 1 || s.Draws < 8 || s.Warmup < 1:
		return s, fmt.Errorf("NUTS needs a chain, 8 draws and a warm-up, and has %d, %d and %d", s.Chains, s.Draws,
			s.Warmup)
	case !(s.Accept > 0 && s.Accept < 1):
		return s, fmt.Errorf("the chance of acceptance is %v: it must lie between 0 and 1", s.Accept)
	case s.MaxDepth < 1 || s.MaxDepth > 20:
		return s, fmt.Errorf("the greatest depth is %d: it must be from 1 to 20", s.MaxDepth)
	case s.Metric < AutoMetric || s.Metric > DenseMetric || s.Metric == DenseMetric && dim > variational.MaxFull:
		return s, fmt.Errorf("the metric must be diagonal or, for at most %d parameters, dense", variational.MaxFull)
	case float64(s.Chains)*float64(s.Draws+s.Warmup)*float64(dim) > maxDrawn:
		return s, fmt.Errorf("the draws of %d parameters would hold more than %d numbers: take fewer", dim, maxDrawn)
	}
	return s, nil
}

func (s NUTS) estimate(sample *hmc.Sample) (hmc.Metric, bool) {
	if s.Metric == DenseMetric {
		return sample.Dense()
	}
	return sample.Diagonal()
}

// probe returns the gradients at draws from the fit, enough for a diagonal or a dense metric.
func (t *Target) probe(ctx context.Context, seed uint64, dense bool) *hmc.Sample {
	pairs := 32
	if dense {
		pairs += hmc.DenseDraws(t.Dim())
	}
	sample, draws := &hmc.Sample{}, t.fit.Q.Balanced(seed, pairs)
	for i := 0; i < 2*pairs && ctx.Err() == nil; i++ {
		sample.Add(hmc.Density(t.density.LogProb).At(variational.Flatten(draws.Sample(seed, i))))
	}
	return sample
}

// newChain starts chain k twice as far out as a draw from the fit, or nearer where the density ends.
func (s NUTS) newChain(fit *Posterior, d datasets.Data, metric hmc.Metric, k int) (*hmc.Chain, error) {
	target, err := fit.density(d, density.BlockRows)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(s.Seed, kernel.Key(s.Seed, uint64(k))))
	chain := &hmc.Chain{Density: target.LogProb, Metric: metric, Random: random, Step: 1, MaxDepth: s.MaxDepth}
	for try := range 20 {
		mean, draw := density.Means(fit.Q), variational.Flatten(fit.Q.Sample(random.Uint64(), 0))
		floats.Sub(draw, mean)
		floats.AddScaled(mean, math.Ldexp(2, -try), draw)
		if chain.At = chain.Density.At(mean); maths.Finite(chain.At.LogProb) {
			return chain, nil
		}
	}
	return nil, errNoDensity
}
