package predictive

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/loss"
)

func marginals(t *testing.T, l loss.Likelihood, d datasets.Data) []Component {
	outputs, err := l.Outputs(d)
	if err != nil {
		t.Fatal(err)
	}
	return Marginals(l, outputs)
}

func TestTargetsAreIndependentWithinADraw(t *testing.T) {
	d := datasets.Data{
		Y: []float64{1, 30, -0.5, 2, 50, -0.5}, Targets: 3, Roles: []datasets.Role{datasets.Value, datasets.Value, "side"},
	}
	components := marginals(t, loss.Gaussian{}, d)
	if len(components) != 2 {
		t.Fatalf("two values and a side column have %d components", len(components))
	}
	draws := []float64{0, 20, 1, 10, 2, 35, 0.5, 5} // each has two means and then two sds
	density := func(y, mean, sd float64) float64 { return distuv.Normal{Mu: mean, Sigma: sd}.Prob(y) }
	want := math.Log((density(1, 0, 1)*density(30, 20, 10) + density(1, 2, 0.5)*density(30, 35, 5)) / 2)
	if got := LogDensity(components, draws, d, 0); math.Abs(got-want) > 1e-9 {
		t.Errorf("the log density is %v, want %v", got, want)
	}
}

func TestCountsGrowWithExposure(t *testing.T) {
	const rate, mean = 3.0, 6.0
	d := datasets.Data{Y: []float64{7, 2, 3, 1.5}, Targets: 2, Roles: []datasets.Role{datasets.Value, datasets.Exposure}}
	for _, c := range []struct {
		l       loss.Likelihood
		draw    []float64
		logProb float64
	}{
		{loss.Poisson{}, []float64{math.Log(rate)}, distuv.Poisson{Lambda: mean}.LogProb(7)},
		{loss.NegativeBinomial{}, []float64{math.Log(rate), 1}, 7*math.Log(mean) - 8*math.Log(1+mean)}, // geometric
	} {
		components := marginals(t, c.l, d)
		exposed, _ := components[0].Mixture(c.draw, d, 0).Moments()
		unit, _ := components[0].Mixture(c.draw, datasets.Data{}, 0).Moments()
		got := []float64{LogDensity(components, c.draw, d, 0), exposed, unit}
		if want := []float64{c.logProb, mean, rate}; !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("%v: the log density, the mean and the mean with no exposure are %v, want %v", c.l, got, want)
		}
	}
}

func TestProbabilitiesAreAveragedOverDraws(t *testing.T) {
	got := Probabilities(loss.Bernoulli{}, []float64{0, math.Log(3)}, 1)
	if !floats.EqualApprox(got, []float64{0.375, 0.625}, 1e-12) {
		t.Errorf("got %v, want the mean of 1/2 and 3/4 for class 1", got)
	}
}
