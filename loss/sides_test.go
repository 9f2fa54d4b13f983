package loss

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat/distuv"
	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
)

func near(got, want float64) bool { return math.Abs(got-want) < 1e-4*(1+math.Abs(want)) }

func TestLossesSumOverValuesAndNotSideColumns(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, c := range definitions {
		l := must(Parse(c.text))
		_, classifies := l.(Classifier)
		if _, clamps := l.(clamping); classifies || clamps {
			continue
		}
		d := datasets.Data{Targets: 3, Roles: []datasets.Role{datasets.Value, datasets.Value, "propensity"}}
		for i, y := range c.y {
			d.Y = append(d.Y, y, 3*c.y[len(c.y)-1-i], -0.5)
		}
		outputs := must(l.Outputs(d))
		if k := slices.IndexFunc(outputs, func(out Output) bool { return out.Shared }); k >= 0 &&
			slices.ContainsFunc(outputs[k:], func(out Output) bool { return !out.Shared }) {
			t.Errorf("%v: the shared outputs are not last in %v", l, outputs)
		}
		o := randomOutputs(outputs, random)
		var own [2][]float64
		for j, out := range outputs {
			own[out.Target] = append(own[out.Target], o[j])
		}
		want := c.value(d.Y[0], own[0]) + c.value(d.Y[1], own[1])
		if got := must(must(NewScorer(l, outputs, 3, d.Roles...)).Score(o, d.Y[:3]))[0]; !near(got, want) {
			t.Errorf("%v is %v, want %v", l, got, want)
		}
		if _, ok := l.(Likelihood); !ok {
			continue
		}
		if err := newProbe(l, d, outputs).check(); err != nil {
			t.Errorf("%v: %v", l, err)
		}
	}
}

var claims = datasets.Data{
	Y:       []float64{0, 0.25, 7, 2, 3, 1.5, 40, 10},
	Targets: 2,
	Roles:   []datasets.Role{datasets.Value, datasets.Exposure},
}

func TestTheBestRateIsTheCountOverTheExposure(t *testing.T) {
	outputs := must(Poisson{}.Outputs(claims))
	scorer := must(NewScorer(Poisson{}, outputs, 2, claims.Roles...))
	risk := func(f []float64) float64 { return floats.Sum(must(scorer.Score(slices.Repeat(f, 4), claims.Y))) }
	best := must(optimize.Minimize(optimize.Problem{Func: risk}, []float64{0}, nil, &optimize.NelderMead{})).X[0]
	if want := math.Log(50 / 13.75); math.Abs(best-want) > 1e-3 || !near(outputs[0].Centre, want) {
		t.Errorf("the best log rate is %v and the first guess %v, want %v", best, outputs[0].Centre, want)
	}
}

func TestCountsGrowWithExposure(t *testing.T) {
	const rate, mean = 3.0, 6.0 // in row 1, which has the count 7
	for _, c := range []struct {
		l       Likelihood
		o       []float64
		logProb float64
	}{
		{Poisson{}, []float64{math.Log(rate)}, distuv.Poisson{Lambda: mean}.LogProb(7)},
		{NegativeBinomial{}, []float64{math.Log(rate), 1}, 7*math.Log(mean) - 8*math.Log(1+mean)}, // geometric
	} {
		outputs := must(c.l.Outputs(claims))
		score := must(must(NewScorer(c.l, outputs, 2, claims.Roles...)).Score(c.o, claims.Y[2:4]))[0]
		if !near(-score, c.logProb) {
			t.Errorf("%v has the loss %v, want %v", c.l, score, -c.logProb)
		}
		if err := newProbe(c.l, claims, outputs).check(); err != nil {
			t.Errorf("%v: %v", c.l, err)
		}
	}
}

func TestAJointLossReadsSideColumnsUnshifted(t *testing.T) {
	d := datasets.Data{
		Y:       []float64{10, 1, 14, 0, 12, 1},
		Targets: 2,
		Roles:   []datasets.Role{datasets.Value, datasets.Event},
	}
	for count := 1; count <= 2; count++ {
		l := Joint{Count: count, Func: func(f, y []*gorgonia.Node) (*gorgonia.Node, error) {
			return gorgonia.HadamardProd(y[1], must(gorgonia.Square(must(gorgonia.Sub(y[0], f[0])))))
		}}
		scorer := must(NewScorer(l, must(l.Outputs(d)), 2, d.Roles...))
		if got := must(scorer.Score(slices.Repeat([]float64{13}, 3*count), d.Y)); !slices.Equal(got, []float64{9, 0, 1}) {
			t.Errorf("with %d outputs the losses are %v", count, got)
		}
	}
}
