package variational

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational/divergence"
)

// Cauchy gives every parameter a Cauchy prior about 0. Its tails leave large values nearly free.
type Cauchy struct {
	// Scale defaults to 1.
	Scale float64
}

// LogProb returns the log density.
func (c Cauchy) LogProb(x float64) float64 {
	scale := cmp.Or(c.Scale, 1)
	return -math.Log(math.Pi*scale) - math.Log1p(x*x/(scale*scale))
}

// CDF returns the probability of a value below x.
func (c Cauchy) CDF(x float64) float64 { return 0.5 + math.Atan(x/cmp.Or(c.Scale, 1))/math.Pi }

func (c Cauchy) start(b *Block) error { return b.setDensity(c) }

// Laplace gives every parameter the prior exp(−|θ|/Scale)/(2·Scale), that of the lasso.
type Laplace struct {
	// Scale defaults to 1.
	Scale float64
}

// LogProb returns the log density.
func (l Laplace) LogProb(x float64) float64 {
	return distuv.Laplace{Scale: cmp.Or(l.Scale, 1)}.LogProb(x)
}

// CDF returns the probability of a value below x.
func (l Laplace) CDF(x float64) float64 { return distuv.Laplace{Scale: cmp.Or(l.Scale, 1)}.CDF(x) }

func (l Laplace) start(b *Block) error { return b.setDensity(l) }

// LogDensity gives every parameter the prior whose log density it returns. That must be finite wherever
// the parameter can be. An ELBO is a bound on log Z only if the density is normalised.
type LogDensity func(x float64) float64

// LogProb returns the log density.
func (d LogDensity) LogProb(x float64) float64 { return d(x) }

func (d LogDensity) start(b *Block) error { return b.setDensity(d) }

// The kinds of a BlockPrior other than the normal.
const (
	cauchyKind  = "cauchy"
	laplaceKind = "laplace"
	customKind  = "custom"
)

func (b *Block) setDensity(d nn.Density) error {
	p := &b.Prior
	switch d := d.(type) {
	case Cauchy:
		p.Kind, p.SD = cauchyKind, cmp.Or(d.Scale, 1)
	case Laplace:
		p.Kind, p.SD = laplaceKind, cmp.Or(d.Scale, 1)
	default:
		p.Kind, p.SD, p.custom = customKind, 1, d
	}
	p.LearnSD = false
	for _, x := range []float64{0.01, 0.5, 2, 20, -0.01, -0.5, -2, -20} {
		if l := d.LogProb(x); (x > 0 || !b.Positive) && !maths.Finite(l) {
			return fmt.Errorf("the log prior of %s is %v at %v: it must be finite at every number, "+
				"or at every positive one for a parameter that is marked Positive", b.Name, l, x)
		}
	}
	return nil
}

// surprise is −log of a prior density that is not normal, as a function of the number that a block holds.
type surprise struct {
	*Block
	density nn.Density
	logMass float64 // of the positive numbers, for a positive parameter
}

func (b *Block) surprise() surprise {
	s := surprise{Block: b, density: b.Prior.custom}
	switch {
	case b.Prior.Kind == cauchyKind:
		s.density = Cauchy{b.Prior.SD}
	case b.Prior.Kind == laplaceKind:
		s.density = Laplace{b.Prior.SD}
	case s.density == nil: // Go code, which a file does not hold
		s.density = LogDensity(func(float64) float64 { return math.NaN() })
	}
	if d, ok := s.density.(interface{ CDF(float64) float64 }); ok && b.Positive {
		s.logMass = math.Log1p(-d.CDF(0))
	}
	return s
}

func (s surprise) at(x float64) float64 {
	if s.Positive {
		return s.logMass - s.density.LogProb(math.Exp(x)) - x
	}
	return -s.density.LogProb(x)
}

// slope returns the derivative of at, if need be by a central difference over ±h.
func (s surprise) slope(x, h float64) float64 {
	switch scale := s.Prior.SD; {
	case s.Positive || s.Prior.Kind == customKind:
		h = max(h, 1e-9*math.Abs(x))
		return (s.at(x+h) - s.at(x-h)) / (2 * h)
	case s.Prior.Kind == cauchyKind:
		return 2 * x / (scale*scale + x*x)
	default:
		return math.Copysign(1/scale, x)
	}
}

// kl returns the divergence of a normal from the prior.
func (s surprise) kl(q divergence.Normal) float64 {
	sd, scale, entropy := math.Sqrt(q.Var), s.Prior.SD, math.Log(2*math.Pi*math.E*q.Var)/2
	switch {
	case s.Positive || s.Prior.Kind == customKind:
		const step = 1.0 / 32
		var sum float64
		for z := -7.0; z <= 7; z += step {
			sum += step * distuv.UnitNormal.Prob(z) * s.at(q.Mean+sd*z)
		}
		return sum - entropy
	case s.Prior.Kind == cauchyKind:
		return q.KLCauchy(divergence.Cauchy{Scale: scale})
	}
	z := q.Mean / sd
	return (2*sd*distuv.UnitNormal.Prob(z)+q.Mean*math.Erf(z/math.Sqrt2))/scale + math.Log(2*scale) - entropy
}

// PriorSurprise returns −log of the prior density of all the parameters, which are listed block after block.
// If slope is not nil, it adds the gradient to it. Gates are taken as open.
func (q *Distribution) PriorSurprise(theta, slope []float64) (sum float64) {
	at := 0
	for _, b := range q.Blocks {
		for i, x := range theta[at:][:b.Size()] {
			var d float64
			if b.Prior.Kind == "" {
				p := b.Prior.slab(i)
				d = (x - p.Mean) / p.Var
				sum += (d*(x-p.Mean) + math.Log(2*math.Pi*p.Var)) / 2
			} else {
				s := b.surprise()
				sum, d = sum+s.at(x), s.slope(x, 1e-6)
			}
			if slope != nil {
				slope[at+i] += d
			}
		}
		at += b.Size()
	}
	return sum
}

// A factor whose prior is not normal shows the kernels a flat one, so that they deal with the
// entropy and the gates alone. What follows adds the expected surprise.

// addSurprise adds its gradients, from one mirrored pair of draws for each parameter.
func (f *factor) addSurprise(g scratch, lo, hi int) {
	kernel.Normal(f.jitter[lo:hi], f.key(priorStream), lo)
	for i := lo; i < hi; i++ {
		mean, sd := float64(f.Mean[i]), math.Sqrt(float64(f.variance[i]))
		offset, weight := sd*float64(f.jitter[i]), f.learner.step.KLWeight/2
		if f.Logit != nil {
			weight *= float64(f.gate[i])
		}
		above, below := f.surprise.slope(mean+offset, sd/16), f.surprise.slope(mean-offset, sd/16)
		g.mean[i-lo] += float32(weight * (above + below))
		g.logSD[i-lo] += float32(weight * (above - below) * offset)
	}
}

// priceGates sets the cost of each open gate, by a rule of three points.
func (f *factor) priceGates() {
	for i := range f.Logit {
		mean, offset := float64(f.Mean[i]), math.Sqrt(3*float64(f.variance[i]))
		expected := (f.surprise.at(mean-offset) + 4*f.surprise.at(mean) + f.surprise.at(mean+offset)) / 6
		f.prior.cost[i] = float32(expected - math.Log(2*math.Pi*math.E)/2 - maths.Logit(f.Prior.gate(i)))
	}
}
