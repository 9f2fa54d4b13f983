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
	// rows: see [Union]. Penalties add up.
	Penalty float64
}

// cost returns KL + Penalty + log(1/Delta), or NaN if any term is invalid.
func (t Terms) cost() float64 {
	if !(isProbability(t.Risk) && t.KL >= 0 && t.Rows > 0 && isDelta(t.Delta) && t.Penalty >= 0) {
		return math.NaN()
	}
	return t.KL + t.Penalty - math.Log(t.Delta)
}

// Seeger returns the PAC-Bayes-kl bound of Seeger and Maurer: the largest p with
// kl(Risk‖p) ≤ (KL + Penalty + log(2√n/Delta))/n.
func (t Terms) Seeger() float64 {
	n := float64(t.Rows)
	return UpperInverse(t.Risk, (t.cost()+math.Log(2*math.Sqrt(n)))/n)
}

// Catoni returns (1 − exp(−a·Risk − (KL + Penalty + log(1/Delta))/n))/(1 − exp(−a)).
// The constant a > 0 must be fixed before the rows are seen, or paid for in Penalty.
func (t Terms) Catoni(a float64) float64 {
	if !(a > 0) {
		return 1
	}
	return safe(math.Expm1(-a*t.Risk-t.cost()/float64(t.Rows)) / math.Expm1(-a))
}

// Hoeffding returns Risk + α/8 + (KL + Penalty + log(1/Delta))/(α·n), the bound of Alquier, Ridgway and Chopin that a
// variational fit at the temperature α minimises. α must be fixed before the rows are seen, or paid for in Penalty.
func (t Terms) Hoeffding(alpha float64) float64 {
	if !(alpha > 0) {
		return 1
	}
	return safe(t.Risk + alpha/8 + t.cost()/(alpha*float64(t.Rows)))
}

// BestCatoni returns the a at which Catoni is least. It is for planning: choose a
// from terms forecast without the bound's rows. It is +Inf for a Risk of 0.
func (t Terms) BestCatoni() float64 {
	p := UpperInverse(t.Risk, t.cost()/float64(t.Rows))
	return math.Log(p * (1 - t.Risk) / (t.Risk * (1 - p)))
}
