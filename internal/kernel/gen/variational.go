package main

const (
	// Adam's decay rates. The second is short, so that one outlying batch does not freeze a weight for long.
	// Since 1 − beta2 is the square of 1 − beta1, one scaled gradient feeds both moments.
	beta1, beta2 = 0.9, 0.99
	// How far a log sd and a logit may go, so that their exponentials stay well inside float32.
	maxLogSD, maxLogit = 20, 12
)

func writeStepConstants(s *source) {
	s.line("\n// Adam's moments keep the shares Beta1 and Beta2 of their past. A step leaves a log sd within ±MaxLogSD, and a logit within ±MaxLogit.")
	s.line("const Beta1, Beta2, MaxLogSD, MaxLogit = %v, %v, %v, %v", beta1, beta2, maxLogSD, maxLogit)
}

// The kernels of a variational step. A parameter has a normal slab N(mean, variance) and perhaps a gate
// that is open with probability gate = sigmoid(logit). Its prior's slab is N(priorMean, 1/precision).
//
// The kernels of every form take the same arguments, and leave alone those that the form lacks.
func init() {
	define("Adam", "takes one step of Adam on x and clamps it to ±limit. The step is free of the gradient's scale.\n"+
		"Its length may be off by 0.4%, since it uses the processor's estimate of a root.", func(k *K) {
		k.Declare("x", "xFirst", "xSecond")
		rate, limit := k.Scalar("rate"), k.Scalar("limit")
		move(k, "x", adam(k, "x", k.In("grad")), rate, k.Neg(limit), limit)
	})
	for _, f := range []form{{"Local", false, false}, {"Drawn", true, false}, {"GatedLocal", false, true}, {"GatedDrawn", true, true}} {
		define("Leaves"+f.name, "sets variance and gate from the parameters, and then what a graph reads of them.", func(k *K) {
			p := declareParameter(k)
			inRange := func(x V) V { return k.Clamp(x, k.Const(expLowest), k.Const(-expLowest)) }
			if p.logSD, p.logit = inRange(p.logSD), inRange(p.logit); !f.gated {
				p.logit = nil
			}
			f.leaves(k, p)
		})
		define("Gradient"+f.name, "sets the gradients of risk + weight·KL, from those of the risk in value and spread.\n"+
			"Cost is log σ − ½ − logit λ, for a prior with slab sd σ and inclusion λ.", func(k *K) {
			grad := f.gradient(k, declareParameter(k))
			k.Out("dMean", grad.mean)
			k.Out("dLogSD", grad.logSD)
			k.Out("dLogit", grad.logit)
		})
		define("Step"+f.name, "is Gradient"+f.name+", Adam and Leaves"+f.name+" in one pass.", func(k *K) { f.step(k, f.gated) })
		if f.gated {
			define("StepSlabs"+f.name, "is Step"+f.name+" with the gates left as they are.", func(k *K) { f.step(k, false) })
		}
	}
}

// A form is a family and an estimator.
type form struct {
	name string
	// drawn is set if value is a draw of the parameter and spread is one of its slab. Otherwise they are its mean and variance.
	drawn, gated bool
}

// A parameter holds the numbers that Adam moves, or the gradients in them.
type parameter struct{ mean, logSD, logit V }

func declareParameter(k *K) parameter {
	k.Declare("mean", "logSD", "logit", "variance", "gate", "value", "spread")
	return parameter{k.In("mean"), k.In("logSD"), k.In("logit")}
}

// adam updates the moments of the slice name, and returns the direction of its step.
func adam(k *K, name string, grad V) V {
	// The small constants keep the moments clear of slow denormals, and the divisor from zero.
	scaled := k.FMA(grad, k.Const(1-beta1), k.Const(1e-19))
	first := k.FMA(k.In(name+"First"), k.Const(beta1), scaled)
	k.Out(name+"First", first)
	second := k.FMA(scaled, scaled, k.FMA(k.In(name+"Second"), k.Const(beta2), k.Const(1e-26)))
	k.Out(name+"Second", second)
	return k.Mul(first, k.InverseRoot(second))
}

// move takes a step on the slice name, and returns its new element. Limits of nil are none.
func move(k *K, name string, direction, rate, lo, hi V) V {
	x := k.FNMA(direction, rate, k.In(name))
	if lo != nil {
		x = k.Clamp(x, lo, hi)
	}
	k.Out(name, x)
	return x
}

func (f form) step(k *K, gates bool) {
	grad := f.gradient(k, declareParameter(k))
	k.Declare("meanFirst", "meanSecond", "logSDFirst", "logSDSecond", "logitFirst", "logitSecond")
	rate, gateRate := k.Scalar("rate"), k.Scalar("gateRate")
	var logit V
	if gates {
		logit = move(k, "logit", adam(k, "logit", grad.logit), gateRate, k.Const(-maxLogit), k.Const(maxLogit))
	}
	logSD := move(k, "logSD", adam(k, "logSD", grad.logSD), rate, k.Const(-maxLogSD), k.Const(maxLogSD))
	f.leaves(k, parameter{move(k, "mean", adam(k, "mean", grad.mean), rate, nil, nil), logSD, logit})
}

// leaves writes variance, gate unless p has no logit, and what a graph reads. The exponentials of p must be finite.
// Without gates, a drawn form has no spread, and the other form's graph reads mean and variance themselves.
func (f form) leaves(k *K, p parameter) {
	mean, noise, gate := p.mean, normal(k, "key"), k.In("gate")
	if p.logit != nil {
		odds := expInRange(k, p.logit)
		gate = k.Div(odds, k.Add(odds, k.Const(1)))
		k.Out("gate", gate)
	}
	sd := expInRange(k, p.logSD)
	variance := k.Mul(sd, sd)
	k.Out("variance", variance)
	slab := k.FMA(sd, noise, mean)
	open := k.Less(uniform(k, scrambled(k, randomBits(k, "key"))), gate)
	switch {
	case f.drawn && f.gated:
		k.Out("spread", slab)
		k.Out("value", k.Select(open, slab, k.Const(0)))
	case f.drawn:
		k.Out("value", slab)
	case f.gated:
		value := k.Mul(gate, mean)
		k.Out("value", value)
		k.Out("spread", k.Mul(gate, k.FMA(k.Sub(mean, value), mean, variance)))
	}
}

// gradient returns that of risk + weight·KL.
func (f form) gradient(k *K, p parameter) parameter {
	grad := f.riskGradient(k, p)
	variance, offset, precision, cost := k.In("variance"), k.Sub(p.mean, k.In("priorMean")), k.In("precision"), k.In("cost")
	weight := k.Scalar("weight")
	if f.gated {
		gate := k.In("gate")
		weight = k.Mul(gate, weight)
		opening := k.FMA(k.Mul(k.FMA(offset, offset, variance), precision), k.Const(0.5), k.Sub(cost, p.logSD))
		grad.logit = k.FMA(k.Mul(k.Sub(k.Const(1), gate), k.Add(opening, p.logit)), weight, grad.logit)
	}
	grad.mean = k.FMA(k.Mul(offset, precision), weight, grad.mean)
	grad.logSD = k.FMA(k.FMA(variance, precision, k.Const(-1)), weight, grad.logSD)
	return grad
}

// riskGradient carries the gradients in value and spread back to p.
func (f form) riskGradient(k *K, p parameter) parameter {
	dValue, dSpread, variance, gate := k.In("dValue"), k.In("dSpread"), k.In("variance"), k.In("gate")
	switch {
	case f.drawn && f.gated:
		// For the logit, ½|z − gate| times the gradient in the drawn gate z is unbiased for a quadratic risk.
		slab, z := k.In("spread"), k.Select(k.Equal(k.In("value"), k.Const(0)), k.Const(0), k.Const(1))
		dMean := k.Mul(dValue, z)
		dLogSD := k.Mul(dMean, k.Sub(slab, p.mean))
		return parameter{dMean, dLogSD, k.Mul(k.Mul(k.Abs(k.Sub(z, gate)), k.Const(0.5)), k.Mul(dValue, slab))}
	case f.drawn:
		return parameter{dValue, k.Mul(dValue, k.Sub(k.In("value"), p.mean)), k.Const(0)}
	case f.gated:
		shut, twice := k.Sub(k.Const(1), gate), k.Mul(k.Add(dSpread, dSpread), gate)
		dMean := k.FMA(k.Mul(shut, p.mean), twice, k.Mul(dValue, gate))
		dGate := k.FMA(k.FMA(k.Mul(k.Sub(shut, gate), p.mean), p.mean, variance), dSpread, k.Mul(dValue, p.mean))
		return parameter{dMean, k.Mul(twice, variance), k.Mul(k.Mul(gate, shut), dGate)}
	}
	half := k.Mul(dSpread, variance)
	return parameter{dValue, k.Add(half, half), k.Const(0)}
}
