package divergence

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Normal is a normal distribution with a positive variance.
type Normal struct{ Mean, Var float64 }

// KL returns KL(p‖q).
func (p Normal) KL(q Normal) float64 {
	d, r := p.Mean-q.Mean, p.Var/q.Var
	return (d*d/q.Var + (r - 1) - math.Log(r)) / 2
}

// Renyi returns the Rényi divergence of order alpha of p from q.
func (p Normal) Renyi(q Normal, alpha float64) float64 {
	if !inside(alpha) {
		return limit(p, q, alpha)
	}
	d, r := p.Mean-q.Mean, p.Var/q.Var
	return (alpha*d*d/blend(alpha, q.Var, p.Var) + math.Log1p((1-alpha)*(r-1))/(1-alpha) - math.Log(r)) / 2
}

// Cauchy is a Cauchy distribution with a positive scale.
type Cauchy struct{ Location, Scale float64 }

// KLCauchy returns KL(p‖q). It needs E log(1+θ²) for the standardised p, which
// is summed from an integral representation that stays accurate for wide p,
// where Gauss–Hermite quadrature fails:
//
//	∫ e^(−t) [1 − exp(−t m²/w)/√w] du,   t = e^u, w = 1 + 2ts²
func (p Normal) KLCauchy(q Cauchy) float64 {
	const step = 0.25
	m, v := (p.Mean-q.Location)/q.Scale, p.Var/(q.Scale*q.Scale)
	var sum float64
	// Below the first u the integrand is under e^(−40). The cap is the range of a float64.
	for u := -40 - min(math.Log1p(m*m+v), 710); u <= 4; u += step {
		t := math.Exp(u)
		sum -= math.Exp(-t) * math.Expm1(-t*m*m/(1+2*t*v)-math.Log1p(2*t*v)/2)
	}
	return (math.Log(math.Pi/(2*v))-1)/2 + step*sum
}

// MultiNormal is a normal distribution with a full covariance. Its divergences
// are NaN unless both covariances are positive definite.
type MultiNormal struct {
	Mean []float64
	Cov  mat.Symmetric
}

// KL returns KL(p‖q).
func (p MultiNormal) KL(q MultiNormal) float64 {
	var cp, cq mat.Cholesky
	if !cp.Factorize(p.Cov) || !cq.Factorize(q.Cov) {
		return math.NaN()
	}
	var ratio mat.Dense
	_ = cq.SolveTo(&ratio, p.Cov) // a warning about conditioning, which scales alone can cause
	return (mat.Trace(&ratio) + p.distance2(q, &cq) - float64(len(p.Mean)) + cq.LogDet() - cp.LogDet()) / 2
}

// Renyi returns the Rényi divergence of order alpha of p from q.
func (p MultiNormal) Renyi(q MultiNormal, alpha float64) float64 {
	if !inside(alpha) {
		return limit(p, q, alpha)
	}
	var a, b mat.SymDense
	a.ScaleSym(1-alpha, p.Cov)
	b.ScaleSym(alpha, q.Cov)
	a.AddSym(&a, &b)
	var cp, cq, ca mat.Cholesky
	if !cp.Factorize(p.Cov) || !cq.Factorize(q.Cov) || !ca.Factorize(&a) {
		return math.NaN()
	}
	return (alpha*p.distance2(q, &ca) + (ca.LogDet()-blend(alpha, cq.LogDet(), cp.LogDet()))/(1-alpha)) / 2
}

// distance2 returns the squared Mahalanobis distance between the means.
func (p MultiNormal) distance2(q MultiNormal, cov *mat.Cholesky) float64 {
	n := len(p.Mean)
	d := mat.NewVecDense(n, floats.SubTo(make([]float64, n), p.Mean, q.Mean))
	var x mat.VecDense
	_ = cov.SolveVecTo(&x, d) // as in KL
	return mat.Dot(d, &x)
}

// SpikeSlab is 0 with probability 1 − Inclusion, and otherwise drawn from Slab.
type SpikeSlab struct {
	Inclusion float64
	Slab      Normal
}

// KL returns KL(p‖q).
func (p SpikeSlab) KL(q SpikeSlab) float64 {
	kl := Bernoulli(p.Inclusion).KL(Bernoulli(q.Inclusion))
	if p.Inclusion > 0 {
		kl += p.Inclusion * p.Slab.KL(q.Slab)
	}
	return kl
}

// Renyi returns the Rényi divergence of order alpha of p from q.
func (p SpikeSlab) Renyi(q SpikeSlab, alpha float64) float64 {
	if !inside(alpha) {
		return limit(p, q, alpha)
	}
	slab := logGeometric(alpha, p.Inclusion, q.Inclusion)
	if !math.IsInf(slab, -1) {
		slab += (alpha - 1) * p.Slab.Renyi(q.Slab, alpha)
	}
	return floats.LogSumExp([]float64{slab, logGeometric(alpha, 1-p.Inclusion, 1-q.Inclusion)}) / (alpha - 1)
}
