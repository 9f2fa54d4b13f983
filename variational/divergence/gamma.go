package divergence

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/temper/temper/internal/maths"
)

// Gamma is a gamma distribution; shape 1 is the exponential. A one-to-one map
// changes no divergence, so Gamma also stands for the inverse-gamma law of
// 1/x, whose scale is Rate.
type Gamma struct{ Shape, Rate float64 }

// KL returns KL(p‖q).
func (p Gamma) KL(q Gamma) float64 {
	return (p.Shape-q.Shape)*mathext.Digamma(p.Shape) - maths.LogGamma(p.Shape) + maths.LogGamma(q.Shape) +
		q.Shape*math.Log(p.Rate/q.Rate) + p.Shape*(q.Rate-p.Rate)/p.Rate
}

// Renyi returns the Rényi divergence of order alpha of p from q.
func (p Gamma) Renyi(q Gamma, alpha float64) float64 {
	if !inside(alpha) {
		return limit(p, q, alpha)
	}
	between := Gamma{blend(alpha, p.Shape, q.Shape), blend(alpha, p.Rate, q.Rate)}
	return (blend(alpha, p.logNorm(), q.logNorm()) - between.logNorm()) / (1 - alpha)
}

func (p Gamma) logNorm() float64 { return maths.LogGamma(p.Shape) - p.Shape*math.Log(p.Rate) }

// Dirichlet holds the positive concentrations of a Dirichlet distribution.
// With two of them it is a beta distribution.
type Dirichlet []float64

// KL returns KL(p‖q).
func (p Dirichlet) KL(q Dirichlet) float64 {
	sameSize(len(p), len(q))
	kl, total := q.logNorm()-p.logNorm(), mathext.Digamma(floats.Sum(p))
	for i := range p {
		kl += (p[i] - q[i]) * (mathext.Digamma(p[i]) - total)
	}
	return kl
}

// Renyi returns the Rényi divergence of order alpha of p from q.
func (p Dirichlet) Renyi(q Dirichlet, alpha float64) float64 {
	if !inside(alpha) {
		return limit(p, q, alpha)
	}
	sameSize(len(p), len(q))
	between := make(Dirichlet, len(p))
	for i := range p {
		between[i] = blend(alpha, p[i], q[i])
	}
	return (blend(alpha, p.logNorm(), q.logNorm()) - between.logNorm()) / (1 - alpha)
}

func (p Dirichlet) logNorm() float64 {
	sum := -maths.LogGamma(floats.Sum(p))
	for _, a := range p {
		sum += maths.LogGamma(a)
	}
	return sum
}
