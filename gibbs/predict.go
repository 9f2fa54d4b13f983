package gibbs

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs/internal/predictive"
	"github.com/temper/temper/loss"
)

// DefaultDraws is the number of draws that a posterior's forecasts average.
const DefaultDraws = 32

// Prediction describes the outputs that the loss takes, under the posterior: a location in the target's units, a log
// rate or a log-odds, and any noise level. For means and probabilities of the target itself, see Forecast and Probabilities.
type Prediction struct {
	// Mean and SD have a slice for each of the loss's outputs, with an entry for each row.
	Mean, SD [][]float64
}

// Predict returns the mean and sd of the outputs for the rows of d, which need no targets.
// For a model of up to 4,096 parameters it takes up to 2,048 balanced draws, which give a linear output its exact sd.
func (p *Posterior) Predict(d datasets.Data) (Prediction, error) {
	const mostBalanced, mostPairs, mostDrawn = 4096, 1024, 1 << 19
	if p.Q.Size() > mostBalanced {
		return p.Predictor(DefaultDraws).Predict(d)
	}
	pairs := min(mostDrawn/p.Q.Size(), mostPairs)
	if p.graph.Linear() && !p.Q.Gated() {
		pairs = min(max(p.Q.Normals(), DefaultDraws/2), pairs)
	}
	return p.PredictorOf(p.Q.Balanced(p.Seed, pairs), 2*pairs).Predict(d)
}

// Forecast is that of a Predictor with DefaultDraws.
func (p *Posterior) Forecast(d datasets.Data, level float64) ([]Forecast, error) {
	return p.Predictor(DefaultDraws).Forecast(d, level)
}

// Probabilities is that of a Predictor with DefaultDraws.
func (p *Posterior) Probabilities(d datasets.Data) ([][]float64, error) {
	return p.Predictor(DefaultDraws).Probabilities(d)
}

// MeanLoss is that of a Predictor with DefaultDraws.
func (p *Posterior) MeanLoss(d datasets.Data) (float64, error) {
	return p.Predictor(DefaultDraws).MeanLoss(d)
}

// Predict returns the mean and sd of the outputs for the rows of d, which need no targets.
func (r *Predictor) Predict(d datasets.Data) (Prediction, error) {
	var pred Prediction
	width := len(r.Outputs)
	for range width {
		pred.Mean, pred.SD = append(pred.Mean, make([]float64, d.Len())), append(pred.SD, make([]float64, d.Len()))
	}
	return pred, r.Each(d, 0, func(row int, outputs []float64) {
		for k := range width {
			var mean, squares float64
			for i := range r.Draws() {
				step := outputs[i*width+k] - mean
				mean += step / float64(i+1)
				squares += step * (outputs[i*width+k] - mean)
			}
			pred.Mean[k][row], pred.SD[k][row] = mean, math.Sqrt(squares/float64(r.Draws()))
		}
	})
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

// Forecast returns the predictive distribution of each row of d, with intervals at a level such as 0.9. With several
// targets it has all those of one row, and then those of the next. The loss must be a loss.Likelihood.
func (r *Predictor) Forecast(d datasets.Data, level float64) ([]Forecast, error) {
	likelihood, ok := r.loss.(loss.Likelihood)
	if !ok {
		return nil, fmt.Errorf("the loss %v is no likelihood, so it says nothing about new observations: use Predict", r.loss)
	}
	if err := checkLevel(level); err != nil {
		return nil, err
	}
	targets := predictive.Marginals(likelihood, r.Outputs)
	forecasts := make([]Forecast, d.Len()*len(targets))
	return forecasts, r.Each(d, 0, func(row int, outputs []float64) {
		for k, target := range targets {
			m := target.Mixture(outputs, d, row)
			mean, variance := m.Moments()
			forecasts[row*len(targets)+k] = Forecast{mean, math.Sqrt(variance), m.Quantile((1 - level) / 2), m.Quantile((1 + level) / 2)}
		}
	})
}

// Probabilities returns, for each row of d, those of the classes, averaged over the draws. The loss must be a loss.Classifier.
func (r *Predictor) Probabilities(d datasets.Data) ([][]float64, error) {
	classifier, ok := r.loss.(loss.Classifier)
	if !ok {
		return nil, fmt.Errorf("the loss %v is not for classes: use Forecast or Predict", r.loss)
	}
	rows := make([][]float64, d.Len())
	return rows, r.Each(d, 0, func(row int, draws []float64) {
		rows[row] = predictive.Probabilities(classifier, draws, len(r.Outputs))
	})
}

// MeanLoss returns the weighted mean loss of the predictions for the rows of d: for a likelihood, minus the
// log of the density averaged over the draws, and otherwise the loss at the mean outputs.
func (r *Predictor) MeanLoss(d datasets.Data) (float64, error) {
	if r.loss == nil {
		return 0, errors.New("the posterior has no loss: give it to Snapshot.Posterior")
	}
	if err := checkTargets(d); err != nil {
		return 0, err
	}
	if _, err := r.loss.Outputs(d); err != nil {
		return 0, err
	}
	rowLosses := r.lossesAtMeans
	if _, ok := r.loss.(loss.Likelihood); ok {
		rowLosses = r.logLosses
	}
	losses, err := rowLosses(d)
	if err != nil {
		return 0, err
	}
	weights := make([]float64, d.Len())
	for i := range weights {
		weights[i] = d.RowWeight(i)
	}
	return stat.Mean(losses, weights), nil
}

func (r *Predictor) logLosses(d datasets.Data) ([]float64, error) {
	targets, losses := predictive.Marginals(r.loss.(loss.Likelihood), r.Outputs), make([]float64, d.Len())
	if len(targets) != d.Values() {
		return nil, fmt.Errorf("the rows have %d targets, and the model was fitted to %d", d.Values(), len(targets))
	}
	return losses, r.Each(d, 0, func(row int, draws []float64) {
		losses[row] = -predictive.LogDensity(targets, draws, d, row)
	})
}

func (r *Predictor) lossesAtMeans(d datasets.Data) ([]float64, error) {
	pred, err := r.Predict(d)
	if err != nil {
		return nil, err
	}
	scorer, err := loss.NewScorer(r.loss, r.Outputs, d.Targets, d.Roles...)
	if err != nil {
		return nil, err
	}
	var targets []float64
	for i := range d.Len() {
		targets = append(targets, d.Y[d.Stored(i)*d.Targets:][:d.Targets]...)
	}
	return scorer.Score(pred.Matrix().RawMatrix().Data, targets)
}
