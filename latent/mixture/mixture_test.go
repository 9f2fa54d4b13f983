package mixture_test

import (
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/temper/temper/internal/testenv"
	"github.com/temper/temper/latent"
	lt "github.com/temper/temper/latent/internal/latenttest"
	"github.com/temper/temper/latent/mixture"
	"github.com/temper/temper/variational/divergence"
)

func fit(t lt.Fataler, p mixture.Problem, s latent.Settings) *mixture.Posterior {
	t.Helper()
	post, err := mixture.Fit(context.Background(), p, s)
	if err != nil {
		t.Fatalf("%v", err)
	}
	if err := post.Check(); err != nil {
		t.Fatalf("%v", err)
	}
	lt.Rising(t, post.Ascent)
	return post
}

func predict(t lt.Fataler, post *mixture.Posterior, x mat.Matrix) mixture.Prediction {
	t.Helper()
	p, err := post.Predict(x)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return p
}

func column(x ...float64) mat.Matrix { return mat.NewVecDense(len(x), x) }

func TestOneComponentGivesTheEvidence(t *testing.T) {
	elbo := func(c testenv.Case, k int, x mat.Matrix, e latent.Emission) float64 {
		alpha := testenv.Decode[struct{ Alpha float64 }](t, c.Inputs).Alpha
		return fit(t, mixture.Problem{Data: x, Emission: e, Components: []int{k}}, latent.Settings{Alpha: alpha}).ELBO
	}
	check := func(c testenv.Case, x mat.Matrix, e latent.Emission) {
		c.Check(t, elbo(c, 1, x, e), testenv.Decode[float64](t, c.Value))
	}
	type inputs struct {
		X, C0                         []float64
		M0, Kappa0, Nu0, Psi0, A0, B0 float64
	}
	counts := func(in inputs) latent.Emission {
		return latent.Emission{Kinds: []latent.Kind{latent.Poisson}, Poisson: divergence.Gamma{Shape: in.A0, Rate: in.B0}}
	}
	for _, c := range testenv.Reference(t, "mixture_k1_gaussian_elbo") {
		in := testenv.Decode[inputs](t, c.Inputs)
		check(c, column(in.X...), latent.Emission{Gaussian: &latent.NormalWishart{Mean: []float64{in.M0}, Kappa: in.Kappa0, Nu: in.Nu0, Scale: []float64{in.Psi0}}})

		// Two independent copies, the second shifted, have twice the log-evidence.
		var twice mat.Dense
		twice.Augment(column(in.X...), column(in.X...))
		twice.Apply(func(_, j int, v float64) float64 { return v + float64(j) }, &twice)
		prior := latent.NormalWishart{Mean: []float64{in.M0, in.M0 + 1}, Kappa: in.Kappa0, Nu: in.Nu0, Scale: []float64{in.Psi0, 0, 0, in.Psi0}}
		c.Check(t, elbo(c, 1, &twice, latent.Emission{Diagonal: true, Gaussian: &prior})/2, testenv.Decode[float64](t, c.Value))
	}
	for _, c := range testenv.Reference(t, "mixture_k1_gaussian_full_elbo") {
		in := testenv.Decode[struct {
			X, Psi0     [][]float64
			M0          []float64
			Kappa0, Nu0 float64
		}](t, c.Inputs)
		check(c, mat.NewDense(len(in.X), 2, slices.Concat(in.X...)),
			latent.Emission{Gaussian: &latent.NormalWishart{Mean: in.M0, Kappa: in.Kappa0, Nu: in.Nu0, Scale: slices.Concat(in.Psi0...)}})
	}
	for _, c := range testenv.Reference(t, "mixture_k1_poisson_elbo") {
		in := testenv.Decode[inputs](t, c.Inputs)
		check(c, column(append(in.X, math.NaN())...), counts(in))
	}
	for _, c := range testenv.Reference(t, "mixture_k1_categorical_elbo") {
		in := testenv.Decode[inputs](t, c.Inputs)
		check(c, column(append(in.X, math.NaN())...), latent.Emission{Kinds: []latent.Kind{latent.Categorical}, Categorical: in.C0[0]})
	}
	for _, c := range testenv.Reference(t, "mixture_k2_poisson_log_z") {
		in, logZ := testenv.Decode[inputs](t, c.Inputs), testenv.Decode[float64](t, c.Value)
		if got := elbo(c, 2, column(in.X...), counts(in)); got > logZ || got < logZ-2 {
			t.Errorf("two components: ELBO %v, log-evidence %v", got, logZ)
		}
	}
}

// With one component, a row's predictive density is the ratio of the evidence with and without it.
func TestPredictiveIsARatioOfEvidences(t *testing.T) {
	x := mat.NewDense(5, 4, []float64{1, 2, 3, 0, 0.5, -1, 0, 1, 2, 2.5, 7, 2, -1, 0, 2, 1, 0.3, 4, 5, 1})
	p := mixture.Problem{Data: x, Components: []int{1}, Emission: latent.Emission{
		Kinds:    []latent.Kind{latent.Gaussian, latent.Gaussian, latent.Poisson, latent.Categorical},
		Gaussian: &latent.NormalWishart{Mean: []float64{0, 1}, Kappa: 0.5, Nu: 3, Scale: []float64{2, 0.5, 0.5, 1}},
		Poisson:  divergence.Gamma{Shape: 2, Rate: 1},
	}}
	with := fit(t, p, latent.Settings{})
	p.Data = x.Slice(0, 4, 0, 4)
	post := fit(t, p, latent.Settings{})
	lt.Close(t, "density", predict(t, post, x.Slice(4, 5, 0, 4)).LogDensity, []float64{with.ELBO - post.ELBO}, 1e-9)

	density := func(first float64) float64 {
		return math.Exp(predict(t, post, mat.NewDense(1, 4, []float64{first, 4, 5, 1})).LogDensity[0])
	}
	lt.Close(t, "marginal", []float64{math.Log(density(math.NaN()))}, []float64{math.Log(quad.Fixed(density, -60, 60, 600, nil, 0))}, 1e-6)
}

func TestAnyTableGivesARisingELBO(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, e := lt.Table(t)
		post := fit(t, mixture.Problem{Data: x, Emission: e, Components: []int{rapid.IntRange(1, 6).Draw(t, "k")}},
			latent.Settings{Alpha: rapid.Float64Range(0.05, 2).Draw(t, "alpha"), Starts: 2, MaxSweeps: 40})
		p := predict(t, post, x)
		lt.Close(t, "memberships", []float64{mat.Sum(p.Membership)}, []float64{float64(len(p.LogDensity))}, 1e-9)
	})
}

func TestFindsGroupsInAnyUnits(t *testing.T) {
	for _, gap := range []float64{6, 200} {
		x, labels := lt.Groups(600, 2, 3, gap, 1)
		var elbos []float64
		for _, unit := range []float64{1, 1e-9, 1e9} {
			var scaled mat.Dense
			scaled.Apply(func(_, _ int, v float64) float64 { return unit * (v + 1e4) }, x)
			post := fit(t, mixture.Problem{Data: &scaled}, latent.Settings{})
			if len(post.Weights) != 3 || !post.Converged {
				t.Fatalf("gap %v, unit %v: %+v", gap, unit, post.Candidates)
			}
			p := predict(t, post, &scaled)
			for i, label := range labels {
				if floats.MaxIdx(p.Membership.RawRowView(i)) != label {
					t.Fatalf("gap %v, unit %v: row %d is in the wrong group", gap, unit, i)
				}
			}
			lt.Close(t, "variance", []float64{post.Components.List[0].Gaussian[0].Covariance().At(0, 0) / unit / unit}, []float64{1}, 0.2)
			elbos = append(elbos, post.ELBO+1200*math.Log(unit))
		}
		lt.Close(t, "ELBO", elbos[1:], elbos[:2], 1e-8)
	}
}

func TestChoosesTheSize(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	one, _ := lt.Groups(300, 3, 1, 0, 1)
	rounded, answers := mat.NewDense(1000, 2, nil), mat.NewDense(500, 6, nil)
	rounded.Apply(func(int, int, float64) float64 { return math.Round(rng.NormFloat64()) }, rounded)
	answers.Apply(func(i, j int, _ float64) float64 { return float64((i*j + rng.IntN(5)/4) % 3) }, answers)
	for name, c := range map[string]struct {
		mixture.Problem
		want int
	}{
		"one group":      {mixture.Problem{Data: one}, 1},
		"rounded values": {mixture.Problem{Data: rounded}, 1},
		"one point":      {mixture.Problem{Data: column(7, 7, 7, 7)}, 1},
		"answers":        {mixture.Problem{Data: answers, Emission: latent.Emission{Kinds: []latent.Kind{latent.Categorical}}}, 3},
	} {
		if post := fit(t, c.Problem, latent.Settings{}); len(post.Weights) != c.want {
			t.Errorf("%s: %+v, want size %d", name, post.Candidates, c.want)
		}
	}
}

func TestFaithful(t *testing.T) {
	if post := fit(t, mixture.Problem{Data: lt.Read(t, "faithful")}, latent.Settings{}); len(post.Weights) != 2 {
		t.Errorf("%+v, want size 2", post.Candidates)
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	x, _ := lt.Groups(20_000, 2, 3, 2, 1)
	p := mixture.Problem{Data: x, Components: []int{2, 3}}
	if !reflect.DeepEqual(fit(t, p, latent.Settings{Starts: 2, MaxSweeps: 30, Threads: 1}), fit(t, p, latent.Settings{Starts: 2, MaxSweeps: 30, Threads: 7})) {
		t.Error("1 and 7 threads differ")
	}
}

func TestRefusals(t *testing.T) {
	for want, p := range map[string]mixture.Problem{
		"no data":                 {},
		"row 2, column 1: -1 is":  {Data: column(1, -1), Emission: latent.Emission{Kinds: []latent.Kind{latent.Poisson}}},
		"beyond the limit":        {Data: column(1, math.Inf(1))},
		"not an emission":         {Data: column(1), Emission: latent.Emission{Kinds: []latent.Kind{"beta"}}},
		"no row has a value":      {Data: column(math.NaN())},
		"a size of 0":             {Data: column(1), Components: []int{0}},
		"positive definite scale": {Data: column(1), Emission: latent.Emission{Gaussian: &latent.NormalWishart{Mean: []float64{0}, Kappa: 1, Nu: 1, Scale: []float64{0}}}},
	} {
		if _, err := mixture.Fit(t.Context(), p, latent.Settings{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAgreesWithScikitLearn(t *testing.T) {
	x, _ := lt.Groups(500, 2, 3, 2.5, 1)
	want := lt.Peer(t, x, `
from sklearn.mixture import BayesianGaussianMixture
m = BayesianGaussianMixture(n_components=3, weight_concentration_prior_type="dirichlet_distribution",
    weight_concentration_prior=1, mean_prior=[1, 2], mean_precision_prior=0.1, degrees_of_freedom_prior=4,
    covariance_prior=[[2, 0.5], [0.5, 1]], reg_covar=0, tol=1e-12, max_iter=5000, random_state=0).fit(x)
o = np.argsort(m.means_[:, 0])
out = dict(weights=m.weight_concentration_[o], means=m.means_[o], covariances=m.covariances_[o])`)
	prior := latent.NormalWishart{Mean: []float64{1, 2}, Kappa: 0.1, Nu: 4, Scale: []float64{2, 0.5, 0.5, 1}}
	post := fit(t, mixture.Problem{Data: x, Components: []int{3}, Emission: latent.Emission{Gaussian: &prior}}, latent.Settings{Tolerance: -1})
	lt.Close(t, "weights", post.Weights, want["weights"], 1e-5)
	for k, c := range post.Components.List {
		lt.Close(t, "mean", c.Gaussian[0].Mean, want["means"][2*k:][:2], 1e-5)
		lt.Close(t, "covariance", mat.DenseCopyOf(c.Gaussian[0].Covariance()).RawMatrix().Data, want["covariances"][4*k:][:4], 1e-5)
	}
}

func BenchmarkSweep(b *testing.B) {
	x, _ := lt.Groups(100_000, 10, 10, 1, 1)
	fit(b, mixture.Problem{Data: x, Components: []int{10}}, lt.Timed(b))
}
