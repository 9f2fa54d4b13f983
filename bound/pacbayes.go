package bound

import "math"

// Terms are what a PAC-Bayes bound is made of. Each of its bounds holds, with
// probability at least 1−Delta, for the expected loss of every posterior at once.
type Terms struct {
	// Risk is the posterior's expected mean loss on the rows. Where it is
	// estimated by sampling, pass the estimate through [MonteCarlo].
	Risk float64
	// KL is KL(posterior‖prior), summed over every parameter.
	KL float64
	// Rows counts the rows that the prior did not see. For a ranking loss it is
	// the size of the smaller class.
	Rows int
	// Delta is the probability with which the bound may fail.
	Delta float64
	// Penalty is the price, in nats, of whatever was chosen after seeing the
	// rows: see [Union] and [VarianceGrid]. Penalties add up.
	Penalty float64
}

// cost returns KL + Penalty + log(1/Delta), or NaN if any term is invalid.
func (t Terms) cost() float64 {
	if !(isProbability(t.Risk) && t.KL >= 0 && t.Rows > 0 && isDelta(t.Delta) && t.Penalty >= 0) {
		return math.NaN()
	}
	return t.KL + t.Penalty - math.Log(t.Delta)
}

// Complexity returns C = (KL + Penalty + log(2√n/Delta))/n, or NaN if any term is invalid.
func (t Terms) Complexity() float64 {
	n := float64(t.Rows)
	return (t.cost() + math.Log(2*math.Sqrt(n))) / n
}

// Seeger returns the PAC-Bayes-kl bound of Seeger and Maurer: the largest p
// with kl(Risk‖p) ≤ C. McAllester, Quadratic and Lambda all relax it.
func (t Terms) Seeger() float64 { return UpperInverse(t.Risk, t.Complexity()) }

// McAllester returns Risk + √(C/2).
func (t Terms) McAllester() float64 { return safe(t.Risk + math.Sqrt(t.Complexity()/2)) }

// Quadratic returns (√(Risk + C/2) + √(C/2))², which is Lambda at the best λ.
func (t Terms) Quadratic() float64 {
	half := t.Complexity() / 2
	root := math.Sqrt(t.Risk+half) + math.Sqrt(half)
	return safe(root * root)
}

// Lambda returns (Risk + C/λ)/(1 − λ/2), which holds for all λ in (0, 2) at
// once. At a fixed λ, minimising it is variational inference with α = λ.
func (t Terms) Lambda(lambda float64) float64 {
	if !(lambda > 0 && lambda < 2) {
		return 1
	}
	return safe((t.Risk + t.Complexity()/lambda) / (1 - lambda/2))
}

// BestLambda returns the λ in (0, 1] that minimises Lambda, or NaN if any term is invalid.
func (t Terms) BestLambda() float64 { return 2 / (1 + math.Sqrt(1+2*t.Risk/t.Complexity())) }

// Catoni returns (1 − exp(−a·Risk − (KL + Penalty + log(1/Delta))/n))/(1 − exp(−a)).
// The constant a > 0 must be fixed before the rows are seen, or paid for in Penalty.
func (t Terms) Catoni(a float64) float64 {
	if !(a > 0) {
		return 1
	}
	return safe(math.Expm1(-a*t.Risk-t.cost()/float64(t.Rows)) / math.Expm1(-a))
}

// BestCatoni returns the a at which Catoni is least. It is for planning: choose a
// from terms forecast without the bound's rows. It is +Inf for a Risk of 0.
func (t Terms) BestCatoni() float64 {
	p := UpperInverse(t.Risk, t.cost()/float64(t.Rows))
	return math.Log(p * (1 - t.Risk) / (t.Risk * (1 - p)))
}

// Hoeffding returns Risk + (λ²/(8n) + KL + Penalty + log(1/Delta))/λ, the bound of
// Alquier, Ridgway and Chopin. The constant λ = αn must be fixed before the rows
// are seen, or paid for in Penalty.
func (t Terms) Hoeffding(lambda float64) float64 {
	if !(lambda > 0) {
		return 1
	}
	return safe(t.Risk + lambda/(8*float64(t.Rows)) + t.cost()/lambda)
}
