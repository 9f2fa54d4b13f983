package main

// The kernels of a variational step. A parameter has a normal slab N(mean, variance) and perhaps a gate
// that is open with probability gate = sigmoid(logit). Its prior's slab is N(priorMean, 1/precision).
func init() {
	define("Adam", "takes one step of Adam on x and clamps it to [lo, hi]. The running means of the gradient\n"+
		"and of its square keep the shares beta1 and beta2 of their past. The step is free of the gradient's scale.", func(k *K) {
		x, setX := k.InOut("x")
		first, setFirst := k.InOut("moment1")
		second, setSecond := k.InOut("moment2")
		grad, rate := k.In("grad"), k.Scalar("rate")
		beta1, beta2 := k.Scalar("beta1"), k.Scalar("beta2")
		// The small constants keep the moments clear of slow denormals, and the divisor from zero.
		grad = k.Add(grad, k.Const(1e-18))
		first = k.FMA(k.Sub(first, grad), beta1, grad)
		setFirst(first)
		square := k.FMA(grad, grad, k.Const(1e-24))
		second = k.FMA(k.Sub(second, square), beta2, square)
		setSecond(second)
		setX(k.Clamp(k.FNMA(k.Div(first, k.Sqrt(second)), rate, x), k.Scalar("lo"), k.Scalar("hi")))
	})

	define("Variance", "sets dst to exp(2·logSD).", func(k *K) {
		logSD := k.In("logSD")
		k.Out("dst", exp(k, k.Add(logSD, logSD)))
	})

	define("GaussianGrad", "sets the gradients of risk + weight·KL in a slab's mean and log sd.\n"+
		"Those of the risk alone are dValue, and factor·dSpread·spread.", func(k *K) {
		dValue, dSpread, spread := k.In("dValue"), k.In("dSpread"), k.In("spread")
		mean, variance := k.In("mean"), k.In("variance")
		priorMean, precision := k.In("priorMean"), k.In("precision")
		dLogSD, weight := k.Mul(k.Mul(dSpread, spread), k.Scalar("factor")), k.Scalar("weight")
		k.Out("dMean", k.FMA(k.Mul(k.Sub(mean, priorMean), precision), weight, dValue))
		k.Out("dLogSD", k.FMA(k.FMA(variance, precision, k.Const(-1)), weight, dLogSD))
	})

	define("GatedMoments", "sets value and spread to the mean and variance of a gated parameter.", func(k *K) {
		mean, variance, gate := k.In("mean"), k.In("variance"), k.In("gate")
		value := k.Mul(gate, mean)
		k.Out("value", value)
		k.Out("spread", k.Mul(gate, k.FMA(k.Mul(k.Sub(k.Const(1), gate), mean), mean, variance)))
	})

	define("GatedMomentsGrad", "carries the gradients in the results of GatedMoments back to the mean, the log sd and the logit.", func(k *K) {
		dValue, dSpread := k.In("dValue"), k.In("dSpread")
		mean, variance, gate := k.In("mean"), k.In("variance"), k.In("gate")
		shut := k.Sub(k.Const(1), gate)
		twice := k.Mul(k.Add(dSpread, dSpread), gate)
		k.Out("dMean", k.FMA(k.Mul(shut, mean), twice, k.Mul(dValue, gate)))
		k.Out("dLogSD", k.Mul(twice, variance))
		dGate := k.FMA(k.FMA(k.Mul(k.Sub(shut, gate), mean), mean, variance), dSpread, k.Mul(dValue, mean))
		k.Out("dLogit", k.Mul(k.Mul(gate, shut), dGate))
	})

	define("GatedDrawGrad", "carries the gradient in a drawn value = z·slab back to the mean, the log sd and the logit.\n"+
		"For the logit it takes ½|z − gate| times the gradient in z, which is unbiased for a quadratic risk.", func(k *K) {
		dValue, value, slab := k.In("dValue"), k.In("value"), k.In("slab")
		mean, gate := k.In("mean"), k.In("gate")
		z := k.Select(k.Equal(value, k.Const(0)), k.Const(0), k.Const(1))
		dMean := k.Mul(dValue, z)
		k.Out("dMean", dMean)
		k.Out("dLogSD", k.Mul(dMean, k.Sub(slab, mean)))
		k.Out("dLogit", k.Mul(k.Mul(k.Abs(k.Sub(z, gate)), k.Const(0.5)), k.Mul(dValue, slab)))
	})

	define("GatedKLGrad", "adds the gradients of weight·KL to dMean, dLogSD and dLogit.\n"+
		"Cost is log σ − ½ − logit λ, for a prior with slab sd σ and inclusion λ.", func(k *K) {
		dMean, setMean := k.InOut("dMean")
		dLogSD, setLogSD := k.InOut("dLogSD")
		dLogit, setLogit := k.InOut("dLogit")
		mean, logSD, logit := k.In("mean"), k.In("logSD"), k.In("logit")
		variance, gate := k.In("variance"), k.In("gate")
		offset, precision := k.Sub(mean, k.In("priorMean")), k.In("precision")
		weight := k.Mul(gate, k.Scalar("weight"))
		setMean(k.FMA(k.Mul(offset, precision), weight, dMean))
		setLogSD(k.FMA(k.FMA(variance, precision, k.Const(-1)), weight, dLogSD))
		opening := k.FMA(k.Mul(k.FMA(offset, offset, variance), precision), k.Const(0.5), k.Sub(k.In("cost"), logSD))
		setLogit(k.FMA(k.Mul(k.Sub(k.Const(1), gate), k.Add(opening, logit)), weight, dLogit))
	})
}
