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
	for _, e := range []Experiment{NewToy(true), NewMisspecified(true), NewSelection(true), NewAlpha(true)} {
		s := summarise[struct{ Risks, Tails []figures }](t, e)
		if len(s.Risks) < 8 {
			t.Fatalf("%T: %v", e, s)
		}
		for _, r := range s.Risks {
			if _, bounded := r["bound"]; bounded == (r["alpha"] == 1) || bounded && r["risk"] > r["bound"] ||
				r["risk"] <= r["floor"] || r["risk_se"] <= 0 || r["exact"] > r["exact_bound"] {
				t.Errorf("%T: %v", e, r)
			}
		}
		for _, r := range s.Tails {
			if r["tail"] > r["markov"] {
				t.Error(r)
			}
		}
	}
	if _, err := (&Toy{Alphas: []float64{1}, Sizes: []int{10}, Simulation: Simulation{1, 1}}).Cells(); !errors.Is(err, bound.ErrAlpha) {
		t.Errorf("α = 1 gave %v", err)
	}
}

func TestNormalMeanReference(t *testing.T) {
	for _, c := range testenv.Reference(t, "toy_vi_optimum") {
		in, want := testenv.Decode[figures](t, c.Inputs), testenv.Decode[figures](t, c.Value)
		q := normalMean{in["alpha"], in["n"], in["xbar"]}.variational()
		c.Check(t, q.Mean, want["m"])
		c.Check(t, math.Sqrt(q.Var), want["s"])
	}
	for _, c := range testenv.Reference(t, "toy_true_squared_error") {
		in, sum := testenv.Decode[figures](t, c.Inputs), 0.0
		for z := -7.0; z <= 7; z += 0.5 {
			q := normalMean{in["alpha"], in["n"], in["theta0"] + z/math.Sqrt(in["n"])}.variational()
			sum += 0.5 * math.Exp(-z*z/2) / math.Sqrt(2*math.Pi) * expectQuadratic(q, func(x float64) float64 { return (x - in["theta0"]) * (x - in["theta0"]) })
		}
		c.Check(t, sum, testenv.Decode[float64](t, c.Value))
	}
	for _, c := range testenv.Reference(t, "toy_rate_prior_mass") {
		in := testenv.Decode[figures](t, c.Inputs)
		th, _ := bound.NewTheorem(0.5, int(in["n"]))
		c.Check(t, th.PriorMassRate((&Toy{Theta: in["theta0"]}).logPriorMass), testenv.Decode[float64](t, c.Value))
	}
	for _, c := range testenv.Reference(t, "toy_rate_vi") {
		in := testenv.Decode[figures](t, c.Inputs)
		th, _ := bound.NewTheorem(0.5, int(in["n"]))
		c.Check(t, normalMeanRate(th, in["theta0"], int(in["n"])), testenv.Decode[float64](t, c.Value))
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
	gram := truth.sample(20, rng)
	q, elbo, err := truth.fit(gram, k, alpha)
	if err != nil {
		t.Fatal(err)
	}
	direct := 0.0
	for i := range k {
		direct += alpha*(q[i].Mean*gram.At(i, 3)-q[i].Var*gram.At(i, i)/2) - q[i].KL(divergence.Normal{Var: 1})
		for j := range k {
			direct -= alpha * q[i].Mean * q[j].Mean * gram.At(i, j) / 2
		}
	}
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
	e, o := NewMisspecified(true), grid.Options{Dir: t.TempDir()}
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
		if report, err := Merge(e, g); err == nil || !strings.Contains(err.Error(), step.want) || report.Summary["risks"] != nil {
			t.Errorf("got %v, want %s", err, step.want)
		}
	}
}
