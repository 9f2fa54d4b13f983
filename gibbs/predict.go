package gibbs

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/loss"
)

// DefaultDraws is the number of draws that Predict averages.
const DefaultDraws = 32

// Prediction describes the model's outputs under the posterior, in the targets' units.
// It has no observation noise: for that, give the draws of a Predictor to a loss.Likelihood.
type Prediction struct {
	// Mean and SD have a slice for each of the loss's outputs, with an entry for each row.
	Mean, SD [][]float64
}

// Predict returns the mean and sd of the outputs for the rows of d, which need no targets.
func (p *Posterior) Predict(d datasets.Data) (Prediction, error) {
	var pred Prediction
	for range p.Outputs {
		pred.Mean, pred.SD = append(pred.Mean, make([]float64, d.Len())), append(pred.SD, make([]float64, d.Len()))
	}
	err := p.Predictor(DefaultDraws).Each(d, 0, func(row int, outputs []float64) {
		var draws [DefaultDraws]float64
		for k := range p.Outputs {
			for i := range draws {
				draws[i] = outputs[i*len(p.Outputs)+k]
			}
			mean, variance := stat.PopMeanVariance(draws[:], nil)
			pred.Mean[k][row], pred.SD[k][row] = mean, math.Sqrt(max(variance, 0))
		}
	})
	return pred, err
}

// Matrix returns the means, with a row for each row of data and a column for each output. There must be a row.
func (p Prediction) Matrix() *mat.Dense {
	return mat.DenseCopyOf(mat.NewDense(len(p.Mean), len(p.Mean[0]), slices.Concat(p.Mean...)).T())
}

// Tensor returns Matrix as a tensor.
func (p Prediction) Tensor() *tensor.Dense { return tensor.FromMat64(p.Matrix()) }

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

// MeanLoss returns the weighted mean loss of the posterior's predictions for the rows of d: for a
// likelihood, minus the log of the density averaged over the draws, and otherwise the loss at the mean outputs.
func (p *Posterior) MeanLoss(d datasets.Data) (float64, error) {
	if p.Loss == nil {
		return 0, errors.New("the posterior has no loss: give it to Snapshot.Posterior")
	}
	if err := checkTargets(d); err != nil {
		return 0, err
	}
	likelihood, isLikelihood := p.Loss.(loss.Likelihood)
	if _, err := p.Loss.Outputs(d); err != nil {
		return 0, err
	}
	n, width := d.Len(), len(p.Outputs)
	losses, weights := make([]float64, n), make([]float64, n)
	means, targets := make([]float64, n*width), make([]float64, n*d.Targets)
	err := p.Predictor(DefaultDraws).Each(d, 0, func(row int, draws []float64) {
		var logs []float64
		for outputs := range slices.Chunk(draws, width) {
			floats.AddScaled(means[row*width:][:width], 1.0/DefaultDraws, outputs)
			if isLikelihood {
				logs = append(logs, likelihood.LogProb(d.Target(row, 0), outputs))
			}
		}
		weights[row] = d.RowWeight(row)
		if isLikelihood {
			losses[row] = math.Log(DefaultDraws) - floats.LogSumExp(logs)
		}
		copy(targets[row*d.Targets:], d.Y[d.Stored(row)*d.Targets:][:d.Targets])
	})
	if err == nil && !isLikelihood {
		var scorer *loss.Scorer
		if scorer, err = loss.NewScorer(p.Loss, p.Outputs, d.Targets); err == nil {
			losses, err = scorer.Score(means, targets)
		}
	}
	if err != nil {
		return 0, err
	}
	return floats.Dot(losses, weights) / floats.Sum(weights), nil
}
