package experiments

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/experiments/grid"
	"github.com/temper/temper/internal/testenv"
	"github.com/temper/temper/variational/divergence"
)

// summarise runs an experiment and decodes its summary.json.
func summarise[T any](t *testing.T, e Experiment) T {
	t.Helper()
	dir := t.TempDir()
	if _, err := Run(t.Context(), e, grid.Options{Dir: dir, Seed: 1}); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(dir, "summary.json"))
	if err != nil {
		t.Fatal(err)
	}
	return testenv.Decode[T](t, json.RawMessage(text))
}

func TestRisksLieUnderTheirBounds(t *testing.T) {
	toy, misspecified, selection, alpha := newToy(true), newMisspecified(true), newSelection(true), newAlpha(true)
	// Each setting takes a real fit of each model.
	toy.Sizes, misspecified.Sizes, selection.Sizes = []int{10, 300}, []int{10, 300}, []int{30, 300}
	selection.Inputs, alpha.Inputs, alpha.Sizes = 3, 3, []int{50}
	for _, e := range []Experiment{toy, misspecified, selection, alpha} {
		s := summarise[struct{ Risks, Tails []figures }](t, e)
		if len(s.Risks) < 6 {
			t.Fatalf("%T: %v", e, s)
		}
		for _, r := range s.Risks {
			if _, bounded := r["bound"]; bounded == (r["alpha"] == 1) || bounded && r["risk"] > r["bound"] ||
				r["risk"] <= r["floor"] || r["risk_se"] <= 0 || r["exact"] > r["exact_bound"] {
				t.Errorf("%T: %v", e, r)
			}
			// No fit can pass the optimum's ELBO, and a sound fitter comes near it.
			if shortfall, ok := r["shortfall"]; !ok || shortfall < -1e-4 || shortfall > 1 || r["fitted"] > 2*r["risk"] {
				t.Errorf("%T: the fitter gives %v", e, r)
			}
		}
		for _, r := range s.Tails {
			if r["tail"] > r["markov"] {
				t.Error(r)
			}
		}
	}
	toy.Alphas = []float64{1}
	if _, err := toy.Cells(); !errors.Is(err, bound.ErrAlpha) {
		t.Errorf("α = 1 gave %v", err)
	}
}

func TestNormalMeanMatchesQuadrature(t *testing.T) {
	prior := distuv.StudentsT{Sigma: 1, Nu: 1}
	expect := func(q divergence.Normal, f func(theta, z float64) float64) float64 {
		integrand := func(z float64) float64 { return distuv.UnitNormal.Prob(z) * f(q.Mean+math.Sqrt(q.Var)*z, z) }
		return quad.Fixed(integrand, -9, 9, 500, nil, 0)
	}
	for _, m := range []normalMean{{0.5, 10, 2}, {0.1, 10, -0.4}, {0.9, 1000, 3}} {
		// At the best normal, the gradient g of minus the log posterior has E g = 0 and E g·(θ − mean) = 1.
		q := m.variational()
		g := func(theta float64) float64 {
			return (m.alpha*m.n*(theta-m.mean) + 2*theta/(1+theta*theta)) * math.Sqrt(q.Var)
		}
		first := expect(q, func(theta, _ float64) float64 { return g(theta) })
		second := expect(q, func(theta, z float64) float64 { return g(theta) * z })
		if !(math.Abs(first)+math.Abs(second-1) < 1e-5) {
			t.Errorf("%v: the moments are %v and %v, want 0 and 1", m, first, second)
		}
		th, _ := bound.NewTheorem(m.alpha, int(m.n))
		kl := expect(divergence.Normal{Mean: m.mean, Var: 1 / m.n}, func(theta, z float64) float64 {
			return distuv.UnitNormal.LogProb(z) + math.Log(m.n)/2 - prior.LogProb(theta)
		})
		if got, want := normalMeanRate(th, m.mean, int(m.n)), max(0.5, kl)/m.n; !(math.Abs(got-want) < 1e-9) {
			t.Errorf("%v: the rate is %v, want %v", m, got, want)
		}
		// The KL of N(θ, 1) from the truth is at most 0.02 within 0.2 of it.
		mass := quad.Fixed(prior.Prob, m.mean-0.2, m.mean+0.2, 50, nil, 0)
		if got := (&toyExperiment{Theta: m.mean}).logPriorMass(0.02); !(math.Abs(got-math.Log(mass)) < 1e-9) {
			t.Errorf("%v: the log prior mass is %v, want %v", m, got, math.Log(mass))
		}
	}
}

func TestExactPosterior(t *testing.T) {
	// At a mean of 0 and αn = 1, E(1+θ²) is a ratio of two known integrals.
	want := math.Sqrt(2*math.Pi) / (math.Pi * math.Exp(0.5) * math.Erfc(math.Sqrt(0.5)))
	if got := (normalMean{0.5, 2, 0}).exact(func(x float64) float64 { return 1 + x*x }); math.Abs(got-want) > 1e-9 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRegressionClosedForms(t *testing.T) {
	const alpha, k = 0.4, 2
	rng, truth := rand.New(rand.NewPCG(1, 2)), newRegression(3, 1, 2)
	sample := truth.sample(20, rng)
	q, elbo, err := truth.fit(sample.gram, k, alpha)
	if err != nil {
		t.Fatal(err)
	}
	direct := sample.elbo(q, alpha)
	if math.Abs(elbo-direct) > 1e-9 {
		t.Errorf("ELBO %v, by its definition %v", elbo, direct)
	}

	// A point mass whose predictions miss by N(0, 1.5²), against the normal divergence integrated over x.
	point, affinity := meanField{{Mean: 2.5}, {Mean: 1.0 / 2}, {Mean: 1.0 / 3}}, 0.0
	for z := -8.0; z <= 8; z += 0.125 {
		d := divergence.Normal{Mean: 1.5 * z, Var: 1}.Renyi(divergence.Normal{Var: 4}, alpha)
		affinity += 0.125 * math.Exp(-z*z/2+(alpha-1)*d) / math.Sqrt(2*math.Pi)
	}
	if got, want := truth.risk(point, alpha, rng), math.Log(affinity)/(alpha-1); math.Abs(got-want) > 1e-9 {
		t.Errorf("risk %v, by quadrature %v", got, want)
	}
}

func TestSlopeAndItsError(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var slopes, variances []float64
	for range 100 {
		var rows grid.Rows
		for i := range 20 {
			n := 100 << (i % 4)
			rows = append(rows, grid.Row{"n": n, "y": math.Pow(float64(n), -0.6) * (1 + 0.2*rng.NormFloat64())})
		}
		slope := NewCurve(rows, "n", "y").Slope()
		slopes, variances = append(slopes, slope.Value), append(variances, slope.SE*slope.SE)
	}
	slope, claimed := Mean(slopes), math.Sqrt(Mean(variances).Value)
	if spread := 10 * slope.SE; math.Abs(slope.Value+0.6) > 3*slope.SE || math.Abs(claimed/spread-1) > 0.2 {
		t.Errorf("slope %v, with a spread of %v and a claimed one of %v", slope, spread, claimed)
	}
}

func TestMergeListsMissingCells(t *testing.T) {
	e, o := newMisspecified(true), grid.Options{Dir: t.TempDir()}
	e.Sizes, e.Alphas, e.Seeds = []int{10}, []float64{0.5}, 1
	if _, err := Run(t.Context(), e, o); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		change func()
		want   string
	}{{func() { e.Seeds = 2 }, "1 of 2 cells"}, {func() { e.Noise = 2 }, "2 of 2 cells"}} {
		step.change()
		g, err := Plan(e, o)
		if err != nil {
			t.Fatal(err)
		}
		if report, err := Merge(
			e,
			g,
		); err == nil || !strings.Contains(err.Error(), step.want) ||
			report.Summary["risks"] != nil {
			t.Errorf("got %v, want %s", err, step.want)
		}
	}
}
