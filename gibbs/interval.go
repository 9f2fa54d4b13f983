package gibbs

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/loss"
)

// Forecast describes a new observation: the model's doubt and the noise together.
type Forecast struct {
	Mean, SD float64
	// Lower and Upper end a central predictive interval.
	Lower, Upper float64
}

// Forecast returns the predictive distribution of each row of d, with intervals at a level such as 0.9.
// The loss must be a loss.Likelihood.
func (p *Posterior) Forecast(d datasets.Data, level float64) ([]Forecast, error) {
	likelihood, ok := p.Loss.(loss.Likelihood)
	if !ok {
		return nil, fmt.Errorf("the loss %v is no likelihood, so it says nothing about new observations: use Predict", p.Loss)
	}
	if err := checkLevel(level); err != nil {
		return nil, err
	}
	forecasts := make([]Forecast, d.Len())
	return forecasts, p.Predictor(DefaultDraws).Each(d, 0, func(row int, outputs []float64) {
		m := loss.Mixture{Likelihood: likelihood, Draws: outputs, Outputs: len(p.Outputs)}
		mean, variance := m.Moments()
		forecasts[row] = Forecast{mean, math.Sqrt(variance), m.Quantile((1 - level) / 2), m.Quantile((1 + level) / 2)}
	})
}

// Matrix returns the means, with a row for each row of data and a column for each output. There must be a row.
func (p Prediction) Matrix() *mat.Dense {
	return mat.DenseCopyOf(mat.NewDense(len(p.Mean), len(p.Mean[0]), slices.Concat(p.Mean...)).T())
}

// Tensor returns Matrix as a tensor.
func (p Prediction) Tensor() *tensor.Dense { return tensor.FromMat64(p.Matrix()) }
