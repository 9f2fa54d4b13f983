package kernel

import (
	"math"
	"slices"
	"testing"
)

var (
	inf = float32(math.Inf(1))
	nan = float32(math.NaN())
)

func sigmoid64(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// slope turns a gradient kernel into the derivative that it applies.
func slope(grad func(dst, x, dy []float32)) func(dst, x []float32) {
	return func(dst, x []float32) {
		Fill(dst, 4)
		grad(dst, x, dst)
		ScaleShift(dst, dst, 0.25, 0)
	}
}

// samples returns numbers of both signs and every magnitude up to limit, dense where functions bend.
func samples(limit float32) []float32 {
	x := []float32{0, 1, -1, nan}
	if limit == inf {
		x = append(x, inf, -inf, math.MaxFloat32, 88.72, 88.73, -0.99999994)
	}
	for bits := uint32(1); bits < min(math.Float32bits(limit), math.Float32bits(inf)); bits += 1000003 {
		x = append(x, math.Float32frombits(bits), -math.Float32frombits(bits))
	}
	for _, v := range random(newRand(), 3000) {
		x = append(x, v, 6*v, 50*v)
	}
	return x
}

func TestFunctionsAgainstFloat64(t *testing.T) {
	const ulp, flushed = 0x1p-23, 1e-36
	functions := []struct {
		name               string
		kernel             func(dst, x []float32)
		want               func(x float64) float64
		limit              float32
		relative, absolute float64
	}{
		{"Neg", Neg, func(x float64) float64 { return -x }, inf, 0, 0},
		{"Abs", Abs, math.Abs, inf, 0, 0},
		{"Sign", Sign, func(x float64) float64 { return max(-1, min(1, x*1e50)) }, inf, 0, 0},
		{"Square", Square, func(x float64) float64 { return x * x }, inf, 0, 0},
		{"Sqrt", Sqrt, math.Sqrt, inf, 0, 0},
		{"Inverse", Inverse, func(x float64) float64 { return 1 / x }, inf, 0, 0},
		{"ReLU", ReLU, func(x float64) float64 { return max(x, 0) }, inf, 0, 0},
		{"Exp", Exp, math.Exp, inf, ulp, 1.7e-38},
		{"Expm1", Expm1, math.Expm1, inf, 2 * ulp, 1e-44},
		{"Log", Log, math.Log, inf, 2 * ulp, 0},
		{"Log1p", Log1p, math.Log1p, inf, 2 * ulp, 0},
		{"Tanh", Tanh, math.Tanh, inf, 3 * ulp, 1e-44},
		{"Sigmoid", Sigmoid, sigmoid64, inf, 2 * ulp, flushed},
		{"Softplus", Softplus, func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }, inf, 2 * ulp, flushed},
		{"SiLU", SiLU, func(x float64) float64 { return x * sigmoid64(x) }, inf, 3 * ulp, 10 * flushed},
		{"Sin", Sin, math.Sin, 5e5, 2 * ulp, 0},
		{"Cos", Cos, math.Cos, 5e5, 2 * ulp, 0},
		{"NormalCDF", NormalCDF, func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }, inf, 50 * ulp, flushed},
		{"ReLUGrad", slope(ReLUGrad), func(x float64) float64 { return max(0, min(1, x*1e50)) }, inf, 0, 0},
		{"SquareGrad", slope(SquareGrad), func(x float64) float64 { return 2 * x }, 1e30, 0, 0},
		{"SinGrad", slope(SinGrad), math.Cos, 5e5, 2 * ulp, 0},
		{"SoftplusGrad", slope(SoftplusGrad), sigmoid64, inf, 2 * ulp, flushed},
		{"TanhGrad", slope(TanhGrad), func(x float64) float64 { return 1 / math.Cosh(x) / math.Cosh(x) }, inf, 3 * ulp, flushed},
		{"SiLUGrad", slope(SiLUGrad), func(x float64) float64 { return sigmoid64(x) * (1 + x*sigmoid64(-x)) }, inf, 2 * ulp, ulp},
	}
	eachSet(t, func(t *testing.T) {
		for _, f := range functions {
			x := samples(f.limit)
			got := make([]float32, len(x))
			f.kernel(got, x)
			for i := range x {
				if want := f.want(float64(x[i])); !near(float64(got[i]), want, f.relative*math.Abs(want)+f.absolute) {
					t.Errorf("%s(%v) = %v, want %v", f.name, x[i], got[i], want)
					break
				}
			}
		}
	})
}

func TestExactValues(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		for i, c := range []struct {
			kernel  func(dst, x []float32)
			x, want float32
		}{
			{Exp, 0, 1}, {Exp, -87, 0}, {Exp, -100, 0}, {Cos, 0, 1}, {Sigmoid, 0, 0.5}, {Tanh, 20, 1},
			{Sin, inf, nan}, {Cos, -inf, nan}, {NormalCDF, -14, 0}, {NormalCDF, 7, 1},
		} {
			got := []float32{c.x}
			if c.kernel(got, got); !same(got[0], c.want) {
				t.Errorf("case %d: %v gives %v, want %v", i, c.x, got[0], c.want)
			}
		}
	})
}

func TestArithmetic(t *testing.T) {
	values := []float32{-inf, -2.5, 0, 0.25, 3, inf, nan}
	var a, b, c []float32
	for i := range 7 * 7 * 7 {
		a, b, c = append(a, values[i%7]), append(b, values[i/7%7]), append(c, values[i/49])
	}
	got := make([]float32, len(a))
	root := func(x float32) float32 { return float32(math.Sqrt(float64(x))) }
	eachSet(t, func(t *testing.T) {
		for name, k := range map[string]struct {
			run  func()
			want func(a, b, c float32) float32
		}{
			"Add":         {func() { Add(got, a, b) }, func(a, b, _ float32) float32 { return a + b }},
			"Sub":         {func() { Sub(got, a, b) }, func(a, b, _ float32) float32 { return a - b }},
			"Mul":         {func() { Mul(got, a, b) }, func(a, b, _ float32) float32 { return a * b }},
			"Div":         {func() { Div(got, a, b) }, func(a, b, _ float32) float32 { return a / b }},
			"Max":         {func() { Max(got, a, b) }, func(a, b, _ float32) float32 { return max(a, b) }},
			"Min":         {func() { Min(got, a, b) }, func(a, b, _ float32) float32 { return min(a, b) }},
			"Less":        {func() { Less(got, a, b) }, func(a, b, _ float32) float32 { return choose(a < b, 1, 0) }},
			"LessEq":      {func() { LessEq(got, a, b) }, func(a, b, _ float32) float32 { return choose(a <= b, 1, 0) }},
			"Equal":       {func() { Equal(got, a, b) }, func(a, b, _ float32) float32 { return choose(a == b, 1, 0) }},
			"MulAdd":      {func() { MulAdd(got, a, b, c) }, func(a, b, c float32) float32 { return a*b + c }},
			"Fill":        {func() { Fill(got, 7) }, func(_, _, _ float32) float32 { return 7 }},
			"ScaleShift":  {func() { ScaleShift(got, a, 2, 1) }, func(a, _, _ float32) float32 { return 2*a + 1 }},
			"Ramp":        {func() { Ramp(got, a, 2, 1, -1, 4) }, func(a, _, _ float32) float32 { return max(-1, min(4, 2*a+1)) }},
			"open Ramp":   {func() { Ramp(got, a, -1, 1, 0, inf) }, func(a, _, _ float32) float32 { return max(0, 1-a) }},
			"Perturb":     {func() { Perturb(got, a, b, c) }, func(a, b, c float32) float32 { return a + root(b)*c }},
			"PerturbGrad": {func() { PerturbGrad(got, a, b, c) }, func(a, b, c float32) float32 { return c * b / (2 * root(a+1e-30)) }},
		} {
			k.run()
			for i := range got {
				if want := float64(k.want(a[i], b[i], c[i])); !near(float64(got[i]), want, 1e-6*math.Abs(want)) {
					t.Errorf("%s of %v, %v, %v is %v, want %v", name, a[i], b[i], c[i], got[i], want)
					break
				}
			}
		}
	})
}

func TestAdamAgainstFloat64(t *testing.T) {
	const n, rate, limit = 77, 0.1, 1.5
	eachSet(t, func(t *testing.T) {
		for _, scale := range []float32{1e-6, 1, 1e12} {
			r := newRand()
			x, first, second := random(r, n), Alloc(n), Alloc(n)
			var m, v [n]float64
			for step := range 50 {
				grad, before := random(r, n), slices.Clone(x)
				ScaleShift(grad, grad, scale, 0)
				Adam(x, first, second, grad, rate, limit)
				for i := range x {
					g := float64(grad[i])
					m[i], v[i] = Beta1*m[i]+(1-Beta1)*g, Beta2*v[i]+(1-Beta2)*g*g
					move := rate * m[i] / math.Sqrt(v[i])
					if want := max(-limit, min(limit, float64(before[i])-move)); !near(float64(x[i]), want, 0.004*math.Abs(move)+1e-6) {
						t.Fatalf("with gradients near %v, step %d takes %v to %v, want %v", scale, step, before[i], x[i], want)
					}
				}
			}
		}
	})
}

func TestLongSumsKeepTheirPrecision(t *testing.T) {
	const n, x = 200003, float32(0.1)
	tenths := make([]float32, n)
	Fill(tenths, x)
	eachSet(t, func(t *testing.T) {
		want := n * float64(x)
		if got := Sum(tenths); math.Abs(got/want-1) > 1e-6 {
			t.Errorf("Sum = %v, want %v", got, want)
		}
		if got, want := Dot(tenths, tenths), want*float64(x); math.Abs(got/want-1) > 1e-6 {
			t.Errorf("Dot = %v, want %v", got, want)
		}
	})
}
