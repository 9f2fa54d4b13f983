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
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/variational"
)

// MaxExact is the most parameters that SMC and AlphaByInformation accept.
const MaxExact = 100

// SMC is tempered sequential Monte Carlo, which samples the exact Gibbs posterior of a small model.
// The zero value is ready to use.
type SMC struct {
	Seed uint64
	// Particles defaults to 2,000.
	Particles int
	// Moves is the number of Metropolis moves at each temperature. It defaults to 10 more than the number of parameters.
	Moves int
}

// Exact is a sample from a Gibbs posterior.
type Exact struct {
	Draws
	// LogZ estimates log ∫exp(−α·n·R_n)dπ.
	LogZ float64
	// Gap is LogZ less the fit's ELBO. It estimates KL(ρ‖posterior), the fit's distance from the posterior.
	Gap float64
}

// Sample samples the posterior that fit approximates: d must be the rows that it was fitted to.
// A prior that the fit has learnt stays as it is.
func (s SMC) Sample(ctx context.Context, fit *Posterior, d datasets.Data) (_ *Exact, err error) {
	defer engine.Recover(&err)
	r, err := fit.exactRisk(d)
	if err != nil {
		return nil, err
	}
	dim := fit.Q.Size()
	s.Particles = cmp.Or(s.Particles, 2000)
	if s.Particles < 4*dim || s.Particles > 1e6 || s.Moves < 0 {
		return nil, fmt.Errorf("SMC needs from %d to a million particles, and a positive number of moves", 4*dim)
	}
	c := newCloud(fit.Q, r.energy(), s)
	exact := &Exact{}
	for stage := 0; c.heat < 1; stage++ {
		logMean := c.reweigh()
		exact.LogZ += logMean
		if !maths.Finite(logMean) || stage > 10_000 {
			return nil, errors.New("SMC found no parameters with a finite loss: narrow the prior")
		}
		root := c.covarianceRoot()
		for range cmp.Or(s.Moves, 10+dim) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			c.move(root)
		}
	}
	exact.Gap = exact.LogZ - fit.ELBO
	exact.Draws = fit.describe(s.Particles, func(i int) [][]float32 {
		r.set(c.particles[i].theta)
		return r.parameters
	})
	return exact, nil
}

// exactRisk returns the risk of d, if the fit is one whose exact posterior has a density of few parameters.
func (p *Posterior) exactRisk(d datasets.Data) (*pointRisk, error) {
	switch {
	case p.Loss == nil || p.paired():
		return nil, errors.New("this method needs a loss of single rows")
	case slices.ContainsFunc(p.Q.Blocks, func(b *variational.Block) bool { return b.Logit != nil }):
		return nil, errors.New("this method needs a family without gates")
	case p.Q.Size() > MaxExact:
		return nil, fmt.Errorf("the model has %d parameters, and this method takes at most %d", p.Q.Size(), MaxExact)
	case d.Len() != p.Rows || d.Inputs != p.Inputs || d.Targets == 0:
		return nil, fmt.Errorf("the fit was to %d rows of %d inputs and a target, which these are not", p.Rows, p.Inputs)
	}
	return newPointRisk(p, d)
}

// cloud is a sample from reference^(1 − heat)·posterior^heat. The reference is the prior where that is normal.
// Any other prior, which may be hard to draw from, gives way to the fit's own marginal, made far wider.
type cloud struct {
	particles []particle
	heat      float64
	reference []distuv.Normal
	energy    energy
	step      float64
	random    *rand.Rand
}

type particle struct {
	theta []float64
	// The log density of the reference, and that of the unnormalised posterior over it.
	logReference, logRatio float64
}

func newCloud(q *variational.Distribution, e energy, s SMC) *cloud {
	c := &cloud{energy: e, step: 2.38 / math.Sqrt(float64(q.Size())), random: rand.New(rand.NewPCG(s.Seed, 0))}
	for _, b := range q.Blocks {
		for i, mean := range b.Mean {
			law := distuv.Normal{Sigma: b.Prior.SD}
			if b.Prior.Kind != "" || b.Prior.Mean != nil {
				law = distuv.Normal{Mu: float64(mean), Sigma: 30 * math.Exp(float64(b.LogSD[i]))}
			}
			c.reference = append(c.reference, law)
		}
	}
	for range s.Particles {
		theta := make([]float64, len(c.reference))
		for i, law := range c.reference {
			theta[i] = law.Mu + law.Sigma*c.random.NormFloat64()
		}
		c.particles = append(c.particles, c.at(theta))
	}
	return c
}

func (c *cloud) at(theta []float64) particle {
	p := particle{theta: theta}
	for i, law := range c.reference {
		p.logReference += law.LogProb(theta[i])
	}
	p.logRatio = -c.energy(theta, nil) - p.logReference
	return p
}

// reweigh raises the heat as far as leaves half of the particles effective, and resamples them.
// It returns the log of the mean weight.
func (c *cloud) reweigh() float64 {
	n := float64(len(c.particles))
	weights := make([]float64, len(c.particles))
	weigh := func(rise float64) (logSum, effective float64) {
		for i, p := range c.particles {
			weights[i] = rise * p.logRatio
		}
		logSum = floats.LogSumExp(weights)
		for i, w := range weights {
			weights[i] = math.Exp(w - logSum)
		}
		return logSum, 1 / floats.Dot(weights, weights)
	}
	rise := 1 - c.heat
	if _, effective := weigh(rise); effective < n/2 {
		low := 1e-60
		for range 24 { // bisection of the logarithm
			if _, effective := weigh(math.Sqrt(low * rise)); effective < n/2 {
				rise = math.Sqrt(low * rise)
			} else {
				low = math.Sqrt(low * rise)
			}
		}
		c.heat += rise
	} else {
		c.heat = 1
	}
	logSum, _ := weigh(rise)

	old, offset := slices.Clone(c.particles), c.random.Float64()
	floats.CumSum(weights, weights)
	for i := range c.particles {
		k, _ := slices.BinarySearch(weights, (float64(i)+offset)/n)
		c.particles[i] = old[min(k, len(old)-1)]
	}
	return logSum - math.Log(n)
}

// covarianceRoot returns the Cholesky factor of the particles' covariance.
func (c *cloud) covarianceRoot() *mat.TriDense {
	x := mat.NewDense(len(c.particles), len(c.reference), nil)
	for i, p := range c.particles {
		x.SetRow(i, p.theta)
	}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, x, nil)
	for i := range c.reference {
		covariance.SetSym(i, i, covariance.At(i, i)*(1+1e-9)+1e-300)
	}
	var factor mat.Cholesky
	var root mat.TriDense
	factor.Factorize(&covariance)
	factor.LTo(&root)
	return &root
}

// move gives each particle one Metropolis move, and steers the step towards accepting a quarter of them.
func (c *cloud) move(root *mat.TriDense) {
	l, noise, accepted := root.RawTriangular(), make([]float64, len(c.reference)), 0.0
	for k, p := range c.particles {
		theta := slices.Clone(p.theta)
		for i := range theta {
			noise[i] = c.random.NormFloat64()
			theta[i] += c.step * floats.Dot(l.Data[i*l.Stride:][:i+1], noise[:i+1])
		}
		next := c.at(theta)
		if next.logReference-p.logReference+c.heat*(next.logRatio-p.logRatio) > -c.random.ExpFloat64() {
			c.particles[k] = next
			accepted++
		}
	}
	c.step *= math.Exp(accepted/float64(len(c.particles)) - 0.25)
}
