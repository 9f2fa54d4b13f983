package gibbs

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/variational"
)

// For squared loss under a prior that is right, the best predictor is Bayes's, with α = 1/(2·variance).
func TestValidationFindsTheBayesianAlpha(t *testing.T) {
	const inputs, noiseSD = 60, 4
	d := simulate(t, 160, inputs, func(x []float64, noise float64) float64 { return floats.Sum(x)/2 + noiseSD*noise })
	want, scale := 0.5/(noiseSD*noiseSD), math.Sqrt(inputs/4+noiseSD*noiseSD)
	for _, start := range []float64{want / 64, want * 16} {
		p := Problem{Data: d, Loss: loss.Squared{}, Prior: variational.Normal{SD: 0.5 / scale}, Alpha: start}
		alpha, err := AlphaByValidation(t.Context(), p, Settings{Steps: 1000}, Validation{})
		if err != nil || alpha < want/4.01 || alpha > want*4.01 {
			t.Errorf("from %v it chose %v, want about %v (error %v)", start, alpha, want, err)
		}
	}
}

func TestMeanLossIsThatOfTheNoise(t *testing.T) {
	line := func(x []float64, noise float64) float64 { return 2*x[0] + noise }
	for l, want := range map[loss.Loss]float64{loss.Squared{}: 1, loss.Gaussian{}: math.Log(2*math.Pi*math.E) / 2} {
		got, err := mustFit(t, Problem{Data: simulate(t, 2000, 1, line), Loss: l}, Settings{Steps: 1000}).MeanLoss(simulate(t, 5000, 1, line))
		if err != nil || math.Abs(got-want) > 0.05 {
			t.Errorf("%v: got %v, want %v (error %v)", l, got, want, err)
		}
	}
}

func TestMeanLossNeedsRowsAndALoss(t *testing.T) {
	d := simulate(t, 50, 2, few)
	post := mustFit(t, Problem{Data: d, Loss: loss.Absolute{}, Alpha: 1}, Settings{Steps: 32})
	if _, err := post.MeanLoss(datasets.Data{Inputs: 2, Targets: 1}); err == nil {
		t.Error("no rows have a mean loss")
	}
	post.Loss = nil // as from a snapshot
	if _, err := post.MeanLoss(d); err == nil {
		t.Error("no loss has a mean")
	}
}
