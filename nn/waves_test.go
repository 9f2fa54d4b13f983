package nn_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/nn"
)

// ripples has an interaction of two inputs in units of their own, and a constant third input.
func ripples(n int, noise float64, rng *rand.Rand) datasets.Data {
	d := datasets.Data{Inputs: 3, Targets: 1}
	for range n {
		u, v := rng.Float64(), rng.Float64()
		d.X = append(d.X, float32(100+50*u), float32(-v/10), 7)
		d.Y = append(d.Y, 1000+20*math.Sin(9*u)*(2*v-1)+noise*rng.NormFloat64())
	}
	return d
}

func TestWavesLearnWhatTheirGroupsAllow(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	train, test := ripples(2000, 2, rng), ripples(500, 0, rng)
	for _, c := range []struct {
		groups    [][]int
		low, high float64
	}{{[][]int{{0, 1}, {2}}, 0, 0.8}, {nil, 0, 1.5}, {[][]int{{0}, {1}}, 7, 9}} {
		model, err := nn.NewWaves(train, 6, c.groups...)
		if err != nil {
			t.Fatal(err)
		}
		post, err := gibbs.Fit(t.Context(), gibbs.Problem{Data: train, Model: model}, gibbs.Settings{Steps: 1500, Rate: 0.02})
		if err != nil {
			t.Fatal(err)
		}
		pred, err := post.Predict(test)
		if err != nil {
			t.Fatal(err)
		}
		if rmse := floats.Distance(pred.Mean[0], test.Y, 2) / math.Sqrt(500); rmse < c.low || rmse > c.high {
			t.Errorf("groups %v: RMSE %v, want %v to %v", c.groups, rmse, c.low, c.high)
		}
	}
	for _, group := range [][]int{{}, {3}, {-1}} {
		if _, err := nn.NewWaves(train, 2, group); err == nil {
			t.Errorf("the group %v was taken", group)
		}
	}
}
