package bound_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/internal/testenv"
)

type numbers = map[string]float64

func terms(in numbers) bound.Terms {
	return bound.Terms{Risk: in["r"], KL: in["kl"], Rows: int(in["n"]), Delta: in["delta"]}
}

func theorem(t *testing.T, alpha, n float64) bound.Theorem {
	t.Helper()
	th, err := bound.NewTheorem(alpha, int(n))
	if err != nil {
		t.Fatal(err)
	}
	return th
}

func TestReferenceValues(t *testing.T) {
	for name, f := range map[string]func(numbers) float64{
		"kl_inverse_upper": func(in numbers) float64 { return bound.UpperInverse(in["q"], in["c"]) },
		"kl_inverse_lower": func(in numbers) float64 { return bound.LowerInverse(in["q"], in["c"]) },
		"bound_kl":         func(in numbers) float64 { return terms(in).Seeger() },
		"bound_mcallester": func(in numbers) float64 { return terms(in).McAllester() },
		"bound_quadratic":  func(in numbers) float64 { return terms(in).Quadratic() },
		"bound_lambda":     func(in numbers) float64 { return terms(in).Lambda(in["lambda"]) },
		"bound_catoni":     func(in numbers) float64 { return terms(in).Catoni(in["a"]) },
		"bound_hoeffding":  func(in numbers) float64 { return terms(in).Hoeffding(in["lambda"]) },
		"bound_kl_monte_carlo": func(in numbers) float64 {
			in["r"] = bound.MonteCarlo(in["r_hat"], int(in["independent_draws"]), in["delta_mc"])
			return terms(in).Seeger()
		},
		"bound_kl_union": func(in numbers) float64 {
			b := terms(in)
			b.Penalty = bound.Union(int(math.Round(1 / in["weight"])))
			return b.Seeger()
		},
		"toy_rate_prior_mass": func(in numbers) float64 {
			return theorem(t, 0.5, in["n"]).PriorMassRate(func(r float64) float64 {
				return math.Log((math.Atan(in["theta0"]+math.Sqrt(2*r)) - math.Atan(in["theta0"]-math.Sqrt(2*r))) / math.Pi)
			})
		},
		"bound_misspecified_selection": func(in numbers) float64 {
			th := theorem(t, in["alpha"], in["n"])
			return th.Selection([]float64{9, th.Misspecified(in["kl_truth_to_best"], in["r"])}, []float64{0.5, in["weight"]})
		},
	} {
		for _, c := range testenv.Reference(t, name) {
			c.Check(t, f(testenv.Decode[numbers](t, c.Inputs)), testenv.Decode[float64](t, c.Value))
		}
	}
	for _, c := range testenv.Reference(t, "bound_lambda_best") {
		b, want := terms(testenv.Decode[numbers](t, c.Inputs)), testenv.Decode[numbers](t, c.Value)
		c.Check(t, b.BestLambda(), want["lambda"])
		c.Check(t, b.Lambda(b.BestLambda()), want["bound"])
	}
	for _, c := range testenv.Reference(t, "toy_bound") {
		in, want := testenv.Decode[numbers](t, c.Inputs), testenv.Decode[numbers](t, c.Value)
		th := theorem(t, in["alpha"], in["n"])
		rate := th.ToyRate(in["theta0"])
		c.Check(t, rate, want["r_n"])
		c.Check(t, th.Risk(rate), want["renyi"])
		c.Check(t, th.SquaredError(rate), want["squared_error"])
	}
}

func TestRecursiveReference(t *testing.T) {
	for _, c := range testenv.Reference(t, "bound_recursive") {
		in := testenv.Decode[struct {
			Delta, Gamma float64
			DeltaMC      float64 `json:"delta_mc"`
			Passes       int
			N            []int
			KL           []float64
			First        float64     `json:"r_hat_1"`
			Pieces       [][]float64 `json:"f_hat"`
		}](t, c.Inputs)
		var stages []bound.Stage
		for i, means := range append([][]float64{{in.First}}, in.Pieces...) {
			stages = append(stages, bound.Stage{Means: means, Draws: in.Passes * in.N[i], KL: in.KL[i], Rows: in.N[i]})
		}
		got := bound.Recursive{Gamma: in.Gamma, Delta: in.Delta, DeltaMC: in.DeltaMC}.Bounds(stages)
		for i, want := range testenv.Decode[[]float64](t, c.Value) {
			c.Check(t, got[i], want)
		}
	}
}

func TestInverseSolvesItsEquation(t *testing.T) {
	kl := func(q, p float64) float64 { return q*math.Log(q/p) + (1-q)*math.Log((1-q)/(1-p)) }
	rapid.Check(t, func(t *rapid.T) {
		q, c := rapid.Float64Range(0.05, 0.95).Draw(t, "q"), rapid.Float64Range(1e-4, 0.3).Draw(t, "c")
		lower, upper := bound.LowerInverse(q, c), bound.UpperInverse(q, c)
		for _, p := range []float64{lower, upper} {
			if excess := kl(q, p) - c; excess < 0 || excess > 1e-8 || lower >= q || upper <= q {
				t.Fatalf("[%v, %v] misses by %v", lower, upper, excess)
			}
		}
	})
	if got, want := bound.UpperInverse(5e-324, 0.1), -math.Expm1(-0.1); math.Abs(got-want) > 1e-11 {
		t.Errorf("a tiny q gives %v, want %v", got, want)
	}
}

func TestRelaxationsAreLooser(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := bound.Terms{
			Risk: rapid.Float64Range(0, 1).Draw(t, "risk"), KL: rapid.Float64Range(0, 500).Draw(t, "kl"),
			Rows: rapid.IntRange(1, 1e6).Draw(t, "rows"), Delta: rapid.Float64Range(1e-9, 0.5).Draw(t, "delta"),
		}
		lambda := rapid.Float64Range(1e-3, 1.99).Draw(t, "lambda")
		const tol = 1e-11
		if b.Seeger() < b.Risk || b.Seeger() > min(b.McAllester(), b.Quadratic())+tol || b.Quadratic() > b.Lambda(lambda)+tol {
			t.Fatal(b.Seeger(), b.McAllester(), b.Quadratic(), b.Lambda(lambda))
		}
		if best := b.Catoni(b.BestCatoni()); b.Risk > 1e-9 && b.Seeger() < 0.99 && best > min(b.Seeger(), b.Catoni(lambda))+tol {
			t.Fatal("the best constant gives", best)
		}
	})
}

// With the prior as the posterior, the count of errors is binomial, so the chance
// that a bound fails is known exactly.
func TestExactChanceOfFailure(t *testing.T) {
	const rows, delta = 60, 0.1
	for i, f := range []func(bound.Terms) float64{
		bound.Terms.Seeger,
		func(b bound.Terms) float64 { return b.Catoni(0.7) },
		func(b bound.Terms) float64 { return b.Hoeffding(30) },
		func(b bound.Terms) float64 { return bound.MonteCarlo(b.Risk, b.Rows, b.Delta) },
	} {
		for risk := 0.01; risk < 1; risk += 0.02 {
			failure := 0.0
			for k := 0.0; f(bound.Terms{Risk: k / rows, Rows: rows, Delta: delta}) < risk; k++ {
				failure += distuv.Binomial{N: rows, P: risk}.Prob(k)
			}
			if failure > delta {
				t.Errorf("bound %d fails with chance %v at risk %v", i, failure, risk)
			}
		}
	}
}

func TestInvalidArgumentsAreVacuous(t *testing.T) {
	good := bound.Terms{Risk: 0.1, KL: 5, Rows: 1000, Delta: 0.05}
	for _, bad := range []float64{math.NaN(), -0.01, math.Inf(1), math.Inf(-1)} {
		got := []float64{
			good.Lambda(bad), good.Catoni(bad), good.Hoeffding(bad), good.Lambda(2), good.Catoni(0),
			bound.UpperInverse(bad, 0.1), bound.UpperInverse(0.1, bad), 1 - bound.LowerInverse(bad, 0.1),
			bound.MonteCarlo(bad, 10, 0.1), bound.MonteCarlo(0.1, 10, bad), bound.MonteCarlo(0.1, 0, 0.1), bound.MonteCarlo(0.1, 10, 1),
		}
		spoilt := []bound.Terms{good, good, good, good, good, good, {}}
		spoilt[0].Risk, spoilt[1].KL, spoilt[2].Delta, spoilt[3].Penalty = bad, bad, bad, bad
		spoilt[4].Rows, spoilt[5].Delta = -1, 1
		for _, b := range spoilt {
			got = append(got, b.Seeger(), b.McAllester(), b.Quadratic(), b.Lambda(1), b.Catoni(1), b.Hoeffding(100))
			if b.Risk == good.Risk {
				got = append(got, bound.Recursive{Delta: b.Delta, DeltaMC: 0.01}.Bounds([]bound.Stage{
					{Means: []float64{0.1}, Draws: 1000, Rows: 1000},
					{Means: []float64{0.9, 0.1, 0}, Draws: 1000, KL: b.KL, Rows: b.Rows, Penalty: b.Penalty},
				})[1])
			}
		}
		stages := []bound.Stage{{Means: []float64{0.1}, Draws: 1000, Rows: 1000}, {Means: []float64{0.9, 0.1, 0}, Draws: 500, Rows: 500}}
		got = append(got, bound.Recursive{Delta: 0.05, DeltaMC: bad}.Bounds(stages)...)
		got = append(got, bound.Recursive{Gamma: bad, Delta: 0.05, DeltaMC: 0.01}.Bounds(stages)...)
		stages[1].Means[0] = bad
		got = append(got, bound.Recursive{Delta: 0.05, DeltaMC: 0.01}.Bounds(stages)[1])
		for i, b := range got {
			if b != 1 {
				t.Errorf("case %d with %v gives %v", i, bad, b)
			}
		}
	}
}

func TestPiecesRebuildTheVariable(t *testing.T) {
	levels := bound.Recursive{Gamma: 0.3}.Levels()
	rapid.Check(t, func(t *rapid.T) {
		e, pieces := rapid.Float64Range(-0.3, 1).Draw(t, "e"), make([]float64, 3)
		levels.Add(pieces, e)
		if got := levels.SplitKL(pieces, bound.Terms{Rows: math.MaxInt32, Delta: 0.5}); got < e || got > e+1e-3 {
			t.Fatalf("with very many rows the bound is %v", got)
		}
	})
	pieces := make([]float64, 3)
	if levels.Add(pieces, 1.5); levels.SplitKL(pieces, bound.Terms{Rows: 100, Delta: 0.1}) != 1 {
		t.Error("a value above the levels was clamped")
	}
}

func TestVarianceGrid(t *testing.T) {
	total := 0.0
	for j := 1.0; j <= 999; j++ {
		point := 2 * math.Exp(-j/10)
		rounded, penalty := bound.VarianceGrid(point*1.04, 2)
		if rounded != point {
			t.Fatalf("rounded to %v, want %v", rounded, point)
		}
		total += math.Exp(-penalty)
	}
	if math.Abs(total-0.999) > 1e-12 {
		t.Errorf("the weights sum to %v", total)
	}
	if rounded, penalty := bound.VarianceGrid(50, 2); rounded > 2 || penalty != math.Ln2 {
		t.Errorf("above the grid: %v, %v", rounded, penalty)
	}
	for _, bad := range []float64{0, -1, math.NaN()} {
		if _, penalty := bound.VarianceGrid(bad, 2); !math.IsInf(penalty, 1) {
			t.Errorf("variance %v costs %v", bad, penalty)
		}
	}
}

func TestRoundUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, decimals := rapid.Float64Range(0, 1).Draw(t, "x"), rapid.IntRange(1, 6).Draw(t, "decimals")
		text := fmt.Sprintf("%.*f", decimals, bound.RoundUp(x, decimals))
		exact, _ := new(big.Rat).SetString(text)
		if printed, _ := exact.Float64(); printed < x || printed > x+math.Pow10(-decimals)*1.001 {
			t.Fatalf("printed %s", text)
		}
	})
	if got := bound.RoundUp(0.07, 2); got != 0.07 {
		t.Errorf("0.07 became %v", got)
	}
}

func TestTheoremsRefuse(t *testing.T) {
	for _, alpha := range []float64{1, 2, 0, -1, math.NaN()} {
		if _, err := bound.NewTheorem(alpha, 100); !errors.Is(err, bound.ErrAlpha) {
			t.Errorf("alpha %v: %v", alpha, err)
		}
	}
	th := theorem(t, 0.5, 100)
	for i, b := range []float64{
		th.Risk(math.NaN()), th.Risk(-1), th.Rate(0, -1), th.Misspecified(-1, 0.1), bound.Theorem{}.Risk(0.1),
		th.Selection([]float64{1, 1}, []float64{0.6, 0.6}), th.Selection([]float64{1, 1}, []float64{-0.6, 0.6, 1}),
		th.PriorMassRate(func(float64) float64 { return math.Inf(-1) }),
	} {
		if !math.IsInf(b, 1) {
			t.Errorf("case %d gives %v", i, b)
		}
	}
	if got := th.Tail(th.Rate(0.001, 1), 0.3); math.Abs(got-0.1) > 1e-12 {
		t.Errorf("tail %v, want 3 × 0.01 / 0.3", got)
	}
}

func ExampleTerms() {
	// One pass over 30,000 rows, with fresh weights for each, erred on 3% of them.
	t := bound.Terms{
		Risk:    bound.MonteCarlo(0.03, 30000, 0.01),
		KL:      150,
		Rows:    30000,
		Delta:   0.04,
		Penalty: bound.Union(8), // the best of eight priors
	}
	fmt.Println("with 95% confidence the risk is at most", bound.RoundUp(t.Seeger(), 4))
	// Output: with 95% confidence the risk is at most 0.0551
}
