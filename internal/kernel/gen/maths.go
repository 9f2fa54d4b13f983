package main

import "math"

// The polynomials below are minimax fits, rounded to float32 one coefficient at a time.

const (
	smallestNormal = 0x1p-126
	oneBits        = 0x3f800000
	mantissaBits   = 1<<23 - 1
	// Adding rounder to a float32 below 2²² rounds it to an integer, held in the sum's low bits.
	rounder = 0x1.8p23
	// From expLowest down, expParts gives zero; at expHighest, exp overflows.
	expLowest, expHighest = -87.3, 89
)

// flush returns 0 where |x| is below tiny. Use it on state that decays, since arithmetic on
// denormal numbers is slow.
func flush(k *K, x V, tiny float64) V {
	return k.Select(k.Less(k.Abs(x), k.Const(tiny)), k.Const(0), x)
}

// expParts splits exp(x) into 2·half·(1 + r·(1 + r·tail(r))), where half is a power of two and
// |r| ≤ log(2)/2. Halving keeps the power finite at the top, and makes it 0 before it is denormal.
func expParts(k *K, x V) (half, r V) {
	const magic = rounder + 126
	t := k.FMA(x, k.Const(math.Log2E), k.Const(magic))
	n := k.Sub(t, k.Const(magic))
	return k.ShiftLeft(t, 23), subtractMultiple(k, x, n, math.Ln2, 2)
}

// subtractMultiple is x - n·c, with c held in several float32s for precision.
func subtractMultiple(k *K, x, n V, c float64, pieces int) V {
	for range pieces {
		x = k.FNMA(n, k.Const(c), x)
		c -= float64(float32(c))
	}
	return x
}

var expTail = []float64{0.49999997, 0.16666546, 0.041667435, 0.008366259, 0.0013870646}

func expInRange(k *K, x V) V {
	half, r := expParts(k, x)
	doubled := []float64{2, 2}
	for _, c := range expTail {
		doubled = append(doubled, 2*c)
	}
	return k.Mul(k.Poly(r, doubled...), half)
}

// exp is eˣ, or 0 where that is under 1.7e-38.
func exp(k *K, x V) V { return expInRange(k, k.Clamp(x, k.Const(expLowest), k.Const(expHighest))) }

// expNegAbs is exp(-|x|).
func expNegAbs(k *K, x V) V { return expInRange(k, k.Max(k.NegAbs(x), k.Const(expLowest))) }

// expm1 is eˣ - 1.
func expm1(k *K, x V) V {
	half, r := expParts(k, k.Clamp(x, k.Const(expLowest), k.Const(expHighest)))
	q := k.FMA(k.Mul(k.Poly(r, expTail...), r), r, r)
	y := k.FMA(half, q, k.Sub(half, k.Const(0.5)))
	return k.Add(y, y)
}

// logPositive is log(x) for x that is finite, positive and not denormal. It does not pass on NaN.
func logPositive(k *K, x V) V {
	const rootHalf = 0x3f3504f3 // the bits of √½: x is split into 2ᵉ·(1+f) with 1+f in [√½, √2)
	shifted := k.AddInt(x, k.Bits(1<<32-rootHalf))
	e := k.ToFloat(k.ShiftSigned(shifted, 23))
	f := k.Sub(k.AddInt(k.And(shifted, k.Bits(mantissaBits)), k.Bits(rootHalf)), k.Const(1))
	p := k.Poly(f, -0.4999999, 0.33333948, -0.25001785, 0.19962156, -0.16570027, 0.14916784, -0.14309916, 0.08740536)
	return k.FMA(e, k.Const(math.Ln2), k.FMA(k.Mul(p, f), f, f))
}

// logLimits is y where x is finite and positive, and log(x) elsewhere.
func logLimits(k *K, x, y V) V {
	y = k.Select(k.Less(x, k.Const(math.Inf(1))), y, x)
	y = k.Select(k.Equal(x, k.Const(0)), k.Const(math.Inf(-1)), y)
	return k.Select(k.Less(x, k.Const(0)), k.Const(math.NaN()), y)
}

// ln is log(x), for any x.
func ln(k *K, x V) V {
	denormal := k.Less(x, k.Const(smallestNormal))
	y := logPositive(k, k.Select(denormal, k.ToFloat(x), x))
	return logLimits(k, x, k.Sub(y, k.Select(denormal, k.Const(149*math.Ln2), k.Const(0))))
}

// log1p is log(1 + x).
func log1p(k *K, x V) V {
	u := k.Add(x, k.Const(1))
	y := logPositive(k, u)
	lost := k.Sub(x, k.Sub(u, k.Const(1)))
	return logLimits(k, u, k.Add(y, k.Div(lost, u)))
}

// softplus is log(1 + eˣ).
func softplus(k *K, x V) V {
	e := expNegAbs(k, x)
	p := k.Poly(e, 1, -0.4999993, 0.33330476, -0.24958247, 0.19693746, -0.1535085, 0.10673169,
		-0.057594087, 0.020168265, -0.003310628)
	return k.FMA(e, p, k.Max(x, k.Const(0)))
}

// sigmoid is 1/(1 + exp(-x)).
func sigmoid(k *K, x V) V {
	e := expNegAbs(k, x)
	return k.Div(k.Select(k.Less(x, k.Const(0)), e, k.Const(1)), k.Add(e, k.Const(1)))
}

// sigmoidSlope is sigmoid(x)·sigmoid(-x), which keeps its precision in both tails.
func sigmoidSlope(k *K, x V) V {
	e := expNegAbs(k, x)
	d := k.Add(e, k.Const(1))
	return k.Div(e, k.Mul(d, d))
}

// tanh is the hyperbolic tangent.
func tanh(k *K, x V) V {
	t := expm1(k, k.NegAbs(k.Add(x, x)))
	return k.FlipSign(k.Abs(k.Div(t, k.Add(t, k.Const(2)))), x)
}

// sin and cos reduce x by a multiple of π. They are accurate for |x| up to 5e5, and bounded beyond.
func sin(k *K, x V) V {
	t := k.FMA(x, k.Const(1/math.Pi), k.Const(rounder))
	return sinReduced(k, x, k.Sub(t, k.Const(rounder)), t)
}

func cos(k *K, x V) V {
	t := k.Add(k.FMA(x, k.Const(1/math.Pi), k.Const(0.5)), k.Const(rounder))
	return sinReduced(k, x, k.Sub(k.Sub(t, k.Const(rounder)), k.Const(0.5)), t)
}

// sinReduced is sin(x - nπ), negated where parity is odd.
func sinReduced(k *K, x, n, parity V) V {
	r := k.Clamp(subtractMultiple(k, x, n, math.Pi, 3), k.Const(-1.6), k.Const(1.6))
	r = k.Xor(r, k.ShiftLeft(parity, 31))
	r2 := k.Mul(r, r)
	p := k.Poly(r2, -0.16666667, 0.0083333505, -0.0001984307, 2.7624496e-06, -2.5435279e-08)
	return k.Clamp(k.FMA(k.Mul(p, r2), r, r), k.Const(-1), k.Const(1))
}

// normalCDF is Φ(x). The tail is exp(-x²/2) times a polynomial in 1/(1 + 0.3|x|).
func normalCDF(k *K, x V) V {
	t := k.Div(k.Const(1), k.FMA(k.Abs(x), k.Const(0.3), k.Const(1)))
	p := k.Mul(t, k.Poly(t, 0.11963838, 0.12056786, 0.10148354, 0.121418834, -0.034455135, 0.17486857,
		-0.12645619, 0.019235626, 0.003698553))
	tail := k.Mul(p, flush(k, expNegAbs(k, k.Mul(k.Mul(x, k.Const(0.5)), x)), 1e-36))
	return k.Select(k.Less(x, k.Const(0)), tail, k.Sub(k.Const(1), tail))
}

// randomBits is the element's word of the stream that the argument key names. Each key counts from
// its own start in steps of its own odd size, and a bijection scrambles the counter. The
// multipliers are those of Chris Wellons's lowbias32 family. The high bits are the best.
func randomBits(k *K, key string) V {
	x := k.Counter(key)
	x = k.MulInt(k.Xor(x, k.ShiftRight(x, 16)), k.Bits(0x21f0aaad))
	return k.MulInt(k.Xor(x, k.ShiftRight(x, 15)), k.Bits(0x735a2d97))
}

// uniform turns random bits into a draw from (0, 1): an odd multiple of 2⁻²⁴.
func uniform(k *K, bits V) V {
	return k.Sub(k.Or(k.ShiftRight(bits, 9), k.Bits(oneBits)), k.Const(1-0x1p-24))
}

// scrambled returns a second word from the one that a normal draw uses. Its high bits
// depend on that word's low bits, so they tell next to nothing about the draw.
func scrambled(k *K, bits V) V {
	return k.MulInt(k.Xor(bits, k.ShiftRight(bits, 15)), k.Bits(0x9e3779b1))
}

// normal draws from N(0, 1) by inverting its distribution function, to within 1e-5·max(1, |z|).
// A random odd integer t gives the sign, and |t|/2³¹ the mass of the two tails, so draws reach
// 6.2 sd. The quantile is a rational function of l = -log₂(mass).
func normal(k *K, key string) V {
	t := k.ToFloat(k.Or(randomBits(k, key), k.Bits(1)))
	f := k.Sub(k.Or(k.And(t, k.Bits(mantissaBits)), k.Bits(oneBits)), k.Const(1))
	p := k.Poly(f, 1.4425532, -0.7182821, 0.4582715, -0.27953935, 0.12345246, -0.026457747) // log₂(1+f)/f
	l := k.FNMA(f, p, k.Sub(k.Const(127+31), k.ToFloat(k.ShiftRight(k.Abs(t), 23))))
	signed := k.FlipSign(l, t)
	above := k.Mul(k.Poly(l, 20213.611, 13734.013, 1663.6896, 28.31535), signed)
	return k.Div(above, k.Poly(l, 23271.9, 23844.363, 5473.089, 249.26697, 1))
}
