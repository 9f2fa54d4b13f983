package main

// unary defines dst = f(x).
func unary(name, formula string, f func(k *K, x V) V) {
	define(name, "sets dst to "+formula+".", func(k *K) { k.Out("dst", f(k, k.In("x"))) })
}

// binary defines dst = f(a, b).
func binary(name, formula string, f func(k *K, a, b V) V) {
	define(name, "sets dst to "+formula+".", func(k *K) { k.Out("dst", f(k, k.In("a"), k.In("b"))) })
}

// comparison defines dst = 1 where holds(a, b), and 0 elsewhere.
func comparison(name, formula string, holds func(k *K, a, b V) Cond) {
	binary(name, "1 where "+formula+", and to 0 elsewhere", func(k *K, a, b V) V {
		return k.Select(holds(k, a, b), k.Const(1), k.Const(0))
	})
}

// gradient defines dst = slope(x)*dy, for the kernel of.
func gradient(of string, slope func(k *K, x V) V) {
	define(of+"Grad", "sets dst to dy times the derivative of "+of+" at x.", func(k *K) {
		k.Out("dst", k.Mul(slope(k, k.In("x")), k.In("dy")))
	})
}

// step is above where x > 0, below where x < 0, and x where x is zero or NaN.
func step(k *K, x V, below, above float64) V {
	zero := k.Const(0)
	return k.Select(k.Less(zero, x), k.Const(above), k.Select(k.Less(x, zero), k.Const(below), x))
}

func init() {
	defineArithmetic()
	defineFunctions()
	defineNoise()
}

func defineArithmetic() {
	binary("Add", "a + b", (*K).Add)
	binary("Sub", "a - b", (*K).Sub)
	binary("Mul", "a * b", (*K).Mul)
	binary("Div", "a / b", (*K).Div)
	binary("Max", "the greater of a and b, or NaN if either is", func(k *K, a, b V) V {
		return k.Select(k.Equal(b, b), k.Max(a, b), b)
	})
	binary("Min", "the lesser of a and b, or NaN if either is", func(k *K, a, b V) V {
		return k.Select(k.Equal(b, b), k.Min(a, b), b)
	})
	comparison("Less", "a < b", (*K).Less)
	comparison("LessEq", "a <= b", (*K).LessEq)
	comparison("Equal", "a == b", (*K).Equal)
	unary("Neg", "-x", (*K).Neg)
	unary("Abs", "|x|", (*K).Abs)
	unary("Sign", "the sign of x: -1, 0 or 1", func(k *K, x V) V { return step(k, x, -1, 1) })
	unary("Square", "x²", func(k *K, x V) V { return k.Mul(x, x) })
	unary("Sqrt", "√x", (*K).Sqrt)
	unary("Inverse", "1/x", func(k *K, x V) V { return k.Div(k.Const(1), x) })
	gradient("Square", func(k *K, x V) V { return k.Add(x, x) })

	define("MulAdd", "sets dst to a*b + c.", func(k *K) {
		k.Out("dst", k.FMA(k.In("a"), k.In("b"), k.In("c")))
	})
	define("AddScaled", "sets dst to a + b*scale.", func(k *K) {
		a := k.In("a")
		k.Out("dst", k.FMA(k.In("b"), k.Scalar("scale"), a))
	})
	define("Fill", "sets every element of dst to v.", func(k *K) { k.Out("dst", k.Scalar("v")) })
	affine := func(k *K) V { return k.FMA(k.In("x"), k.Scalar("scale"), k.Scalar("shift")) }
	define("ScaleShift", "sets dst to x*scale + shift.", func(k *K) { k.Out("dst", affine(k)) })
	define("Ramp", "sets dst to x*scale + shift, limited to [lo, hi]. The limits may be infinite.", func(k *K) {
		k.Out("dst", k.Clamp(affine(k), k.Scalar("lo"), k.Scalar("hi")))
	})
	define("Sum", "returns the sum of x.", func(k *K) { k.Sum(k.In("x")) })
	define("Dot", "returns the sum of a*b.", func(k *K) { k.Sum(k.Mul(k.In("a"), k.In("b"))) })
}

func defineFunctions() {
	unary("Exp", "eˣ, or to 0 where that is under 1.7e-38", exp)
	unary("Expm1", "eˣ - 1", expm1)
	unary("Log", "log(x)", ln)
	unary("Log1p", "log(1 + x)", log1p)
	unary("Tanh", "tanh(x)", tanh)
	unary("Sigmoid", "1/(1 + exp(-x))", sigmoid)
	unary("Softplus", "log(1 + eˣ)", softplus)
	unary("Sin", "sin(x). It loses accuracy beyond |x| = 5e5", sin)
	unary("Cos", "cos(x). It loses accuracy beyond |x| = 5e5", cos)
	unary("ReLU", "max(x, 0)", func(k *K, x V) V { return k.Max(x, k.Const(0)) })
	unary("SiLU", "x/(1 + exp(-x))", func(k *K, x V) V { return k.Mul(x, sigmoid(k, x)) })
	unary("NormalCDF", "the probability that a standard normal variable is below x", normalCDF)

	gradient("ReLU", func(k *K, x V) V { return step(k, x, 0, 1) })
	gradient("Sin", cos)
	gradient("Softplus", sigmoid)
	gradient("Tanh", func(k *K, x V) V { return k.Mul(sigmoidSlope(k, k.Add(x, x)), k.Const(4)) })
	gradient("SiLU", func(k *K, x V) V {
		// With e = exp(-|x|) and d = 1 + e, sigmoid(x) is 1/d or e/d and its slope is e/d².
		e := expNegAbs(k, x)
		d := k.Add(e, k.Const(1))
		above := k.Mul(k.Select(k.Less(x, k.Const(0)), e, k.Const(1)), d)
		return k.Div(k.FMA(x, e, above), k.Mul(d, d))
	})
}

func defineNoise() {
	define("Uniform", "sets dst[i] to draw offset+i, from the open interval (0, 1), of the stream that key names.\n"+
		"A stream repeats after 2³² draws.", func(k *K) { k.Out("dst", uniform(k, randomBits(k, "key"))) })
	define("Normal", "sets dst[i] to standard normal draw offset+i of the stream that key names. It transforms\n"+
		"the bits that Uniform uses, so give the two different keys.", func(k *K) { k.Out("dst", normal(k, "key")) })
	define("Perturb", "sets dst to mean + sqrt(variance)*eps.", func(k *K) {
		mean, variance, eps := k.In("mean"), k.In("variance"), k.In("eps")
		k.Out("dst", k.FMA(k.Sqrt(variance), eps, mean))
	})
	define("PerturbGrad", "sets dst to dy*eps/(2*sqrt(variance + 1e-30)), the gradient of Perturb in variance.", func(k *K) {
		variance, eps, dy := k.In("variance"), k.In("eps"), k.In("dy")
		twiceSD := k.Sqrt(k.FMA(variance, k.Const(4), k.Const(4e-30)))
		k.Out("dst", k.Div(k.Mul(dy, eps), twiceSD))
	})
}
