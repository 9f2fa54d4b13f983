package divergence_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/temper/temper/internal/testenv"
	dv "github.com/temper/temper/variational/divergence"
)

func Example() {
	p, q := dv.Normal{Mean: 2, Var: 1}, dv.Normal{Mean: 0, Var: 1}
	fmt.Printf("KL %.3f, Rényi %.3f, Hellinger² %.3f\n", p.KL(q), p.Renyi(q, 0.9), dv.Hellinger2(p, q))
	// Output: KL 2.000, Rényi 1.800, Hellinger² 0.787
}

// reference checks the three divergences of a kind, given how to read a pair from a case's inputs.
func reference[I any, D dv.Distribution[D]](t *testing.T, kind string, pair func(I) (D, D)) {
	for name, f := range map[string]func(p, q D, alpha float64) float64{
		"kl_":         func(p, q D, _ float64) float64 { return p.KL(q) },
		"renyi_":      func(p, q D, alpha float64) float64 { return p.Renyi(q, alpha) },
		"hellinger2_": func(p, q D, _ float64) float64 { return dv.Hellinger2(p, q) },
	} {
		for _, c := range testenv.Reference(t, name+kind) {
			p, q := pair(testenv.Decode[I](t, c.Inputs))
			alpha := testenv.Decode[struct{ Alpha float64 }](t, c.Inputs).Alpha
			c.Check(t, f(p, q, alpha), testenv.Decode[float64](t, c.Value))
		}
	}
}

func referenceKL[I any](t *testing.T, kind string, kl func(I) float64) {
	for _, c := range testenv.Reference(t, "kl_"+kind) {
		c.Check(t, kl(testenv.Decode[I](t, c.Inputs)), testenv.Decode[float64](t, c.Value))
	}
}

func normal(m, v float64) dv.Normal { return dv.Normal{Mean: m, Var: v} }
func gamma(a, b float64) dv.Gamma   { return dv.Gamma{Shape: a, Rate: b} }

func TestReference(t *testing.T) {
	type numbers = map[string]float64
	reference(t, "normal", func(i numbers) (p, q dv.Normal) { return normal(i["m1"], i["v1"]), normal(i["m2"], i["v2"]) })
	reference(t, "normal_diag", func(i struct{ M1, V1, M2, V2 []float64 }) (p, q dv.Product[dv.Normal]) {
		for j := range i.M1 {
			p, q = append(p, normal(i.M1[j], i.V1[j])), append(q, normal(i.M2[j], i.V2[j]))
		}
		return p, q
	})
	reference(t, "normal_full", func(i struct {
		M1, M2     []float64
		Cov1, Cov2 [][]float64
	}) (p, q dv.MultiNormal) {
		return dv.MultiNormal{Mean: i.M1, Cov: mat.NewSymDense(2, slices.Concat(i.Cov1...))},
			dv.MultiNormal{Mean: i.M2, Cov: mat.NewSymDense(2, slices.Concat(i.Cov2...))}
	})
	reference(t, "bernoulli", func(i struct{ P, Q dv.Bernoulli }) (p, q dv.Bernoulli) { return i.P, i.Q })
	reference(t, "categorical", func(i struct{ P, Q dv.Categorical }) (p, q dv.Categorical) { return i.P, i.Q })
	reference(t, "poisson", func(i struct{ Rate1, Rate2 dv.Poisson }) (p, q dv.Poisson) { return i.Rate1, i.Rate2 })
	reference(t, "exponential", func(i numbers) (p, q dv.Gamma) { return gamma(1, i["rate1"]), gamma(1, i["rate2"]) })
	gammas := func(i numbers) (p, q dv.Gamma) { return gamma(i["a1"], i["b1"]), gamma(i["a2"], i["b2"]) }
	reference(t, "gamma", gammas)
	referenceKL(t, "inverse_gamma", func(i numbers) float64 { return dv.Gamma.KL(gammas(i)) })
	referenceKL(t, "dirichlet", func(i struct{ A, B dv.Dirichlet }) float64 { return i.A.KL(i.B) })
	referenceKL(t, "spike_slab", func(i numbers) float64 {
		p := dv.SpikeSlab{Inclusion: i["g"], Slab: normal(i["m"], i["v"])}
		return p.KL(dv.SpikeSlab{Inclusion: i["prior_g"], Slab: normal(0, i["prior_v"])})
	})
	referenceKL(t, "normal_cauchy", func(i numbers) float64 {
		return normal(i["m"], i["s"]*i["s"]).KLCauchy(dv.Cauchy{Scale: 1})
	})
}

func TestAgainstQuadrature(t *testing.T) {
	const alpha = 0.3
	overlap := func(p, q distuv.LogProber, lo, hi float64) float64 {
		return quad.Fixed(func(x float64) float64 { return math.Exp(alpha*p.LogProb(x) + (1-alpha)*q.LogProb(x)) }, lo, hi, 500, nil, 0)
	}
	n, wide := distuv.Normal{Mu: 1, Sigma: 0.5}, distuv.Normal{Sigma: 2}
	cauchy := distuv.StudentsT{Mu: -2, Sigma: 3, Nu: 1}
	for name, c := range map[string][2]float64{
		"Dirichlet": {dv.Dirichlet{3, 4}.Renyi(dv.Dirichlet{5, 2.5}, alpha),
			math.Log(overlap(distuv.Beta{Alpha: 3, Beta: 4}, distuv.Beta{Alpha: 5, Beta: 2.5}, 0, 1)) / (alpha - 1)},
		"SpikeSlab": {dv.SpikeSlab{Inclusion: 0.8, Slab: normal(1, 0.25)}.Renyi(dv.SpikeSlab{Inclusion: 0.1, Slab: normal(0, 4)}, alpha),
			math.Log(math.Pow(0.2, alpha)*math.Pow(0.9, 1-alpha)+math.Pow(0.8, alpha)*math.Pow(0.1, 1-alpha)*overlap(n, wide, -15, 15)) / (alpha - 1)},
		"Cauchy": {normal(1, 0.25).KLCauchy(dv.Cauchy{Location: -2, Scale: 3}),
			quad.Fixed(func(x float64) float64 { return n.Prob(x) * (n.LogProb(x) - cauchy.LogProb(x)) }, -5, 7, 500, nil, 0)},
	} {
		if !(math.Abs(c[0]-c[1]) < 1e-9) {
			t.Errorf("%s: got %v, want %v", name, c[0], c[1])
		}
	}
}

// properties checks what holds for every kind, which build makes from four positive numbers.
func properties[D dv.Distribution[D]](t *testing.T, build func(x []float64) D) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOfN(rapid.Float64Range(0.2, 5), 4, 4)
		p, q := build(numbers.Draw(t, "p")), build(numbers.Draw(t, "q"))
		alpha := rapid.Float64Range(0.01, 0.9).Draw(t, "alpha")
		d, near, kl, h := p.Renyi(q, alpha), p.Renyi(q, 1-1e-6), p.KL(q), dv.Hellinger2(p, q)
		for claim, holds := range map[string]bool{
			"zero at p = q":       math.Abs(p.KL(p)) < 1e-9 && math.Abs(p.Renyi(p, alpha)) < 1e-9,
			"grows with alpha":    -1e-9 <= d && d <= p.Renyi(q, alpha+0.05)+1e-9 && d <= kl+1e-9,
			"tends to KL":         math.Abs(near-kl) < 1e-3*(1+kl) && p.Renyi(q, 1) == kl,
			"skew symmetry":       math.Abs((1-alpha)*d-alpha*q.Renyi(p, 1-alpha)) < 1e-9,
			"bounds Hellinger":    h <= 2 && h <= d*max(1, (1-alpha)/alpha)+1e-9,
			"NaN at other orders": math.IsNaN(p.Renyi(q, 0)) && math.IsNaN(p.Renyi(q, 1.5)),
		} {
			if !holds {
				t.Fatalf("%T: not so: %s", p, claim)
			}
		}
	})
}

func TestProperties(t *testing.T) {
	properties(t, func(x []float64) dv.Normal { return normal(x[0], x[1]) })
	properties(t, func(x []float64) dv.Product[dv.Gamma] {
		return dv.Product[dv.Gamma]{gamma(x[0], x[1]), gamma(x[2], x[3])}
	})
	properties(t, func(x []float64) dv.MultiNormal {
		return dv.MultiNormal{Mean: x[:2], Cov: mat.NewSymDense(2, []float64{x[2], 0.1, 0.1, x[3]})}
	})
	properties(t, func(x []float64) dv.SpikeSlab { return dv.SpikeSlab{Inclusion: x[0] / 6, Slab: normal(x[1], x[2])} })
	properties(t, func(x []float64) dv.Bernoulli { return dv.Bernoulli(x[0] / 6) })
	properties(t, func(x []float64) dv.Poisson { return dv.Poisson(x[0]) })
	properties(t, func(x []float64) dv.Dirichlet { return x })
	properties(t, func(x []float64) dv.Categorical { return floats.ScaleTo(make([]float64, 4), 1/floats.Sum(x), x) })
}

func TestEdges(t *testing.T) {
	inf := math.Inf(1)
	for name, c := range map[string][2]float64{
		"empty category":     {dv.Bernoulli(0).KL(0.5), math.Ln2},
		"unsupported":        {dv.Bernoulli(0.5).KL(0), inf},
		"disjoint":           {dv.Bernoulli(1).Renyi(0, 0.5), inf},
		"disjoint Hellinger": {dv.Hellinger2[dv.Bernoulli](1, 0), 2},
		"zero rate":          {dv.Poisson(0).KL(3), 3},
		"closed gate":        {dv.SpikeSlab{}.KL(dv.SpikeSlab{Inclusion: 0.5, Slab: normal(0, 1)}), math.Ln2},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %v, want %v", name, c[0], c[1])
		}
	}
}
