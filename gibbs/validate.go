package gibbs

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/loss"
)

// Validation says how AlphaByValidation holds rows out. The zero value is ready to use.
type Validation struct {
	// Splitter divides the rows. Give it their groups or their classes, if they have any.
	Splitter datasets.Splitter
	// Folds defaults to 4. If the rows have times, only the last fold is held out.
	Folds int
}

// AlphaByValidation returns the α whose fits have the lowest MeanLoss on held-out rows. It tries p.Alpha
// times ¼, 1 and 4, and goes on by factors of 4 while the least or the greatest is the best, six times at most.
func AlphaByValidation(ctx context.Context, p Problem, s Settings, v Validation) (_ float64, err error) {
	if p, err = p.complete(ctx); err != nil {
		return 0, err
	}
	parts, err := v.Splitter.Folds(p.Data, cmp.Or(v.Folds, 4))
	if err != nil {
		return 0, err
	}
	var train, held []datasets.Data
	for k, rows := range parts {
		if v.Splitter.Time == nil || k == len(parts)-1 {
			train, held = append(train, p.Data.Subset(datasets.Others(parts, k))), append(held, p.Data.Subset(rows))
		}
	}
	best, lowest, next := p.Alpha, math.Inf(1), []float64{p.Alpha, p.Alpha / 4, p.Alpha * 4}
	for range 7 {
		before := best
		for _, alpha := range next {
			total, err := heldOutLoss(ctx, p, s, alpha, train, held)
			if err != nil {
				return 0, err
			}
			if total < lowest {
				best, lowest = alpha, total
			}
		}
		if best == before {
			break
		}
		next = []float64{best * best / before}
	}
	return best, nil
}

// heldOutLoss fits at α to each of train, and sums the losses on held.
func heldOutLoss(ctx context.Context, p Problem, s Settings, alpha float64, train, held []datasets.Data) (total float64, err error) {
	jobs := make([]Job, len(train))
	for k := range jobs {
		p.Data, p.Alpha = train[k], alpha
		jobs[k] = Job{Problem: p, Settings: s}
	}
	fits, err := FitAll(ctx, jobs, s.Threads, s.Progress)
	for k := 0; k < len(fits) && err == nil; k++ {
		var mean float64
		mean, err = fits[k].MeanLoss(held[k])
		total += mean * float64(held[k].Len())
	}
	return total, err
}

// MeanLoss returns the weighted mean loss of the posterior's predictions for the rows of d: for a
// likelihood, minus the log of the density averaged over the draws, and otherwise the loss at the mean outputs.
func (p *Posterior) MeanLoss(d datasets.Data) (float64, error) {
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
			if floats.AddScaled(means[row*width:][:width], 1.0/DefaultDraws, outputs); isLikelihood {
				logs = append(logs, likelihood.LogProb(d.Target(row, 0), outputs))
			}
		}
		if weights[row] = d.RowWeight(row); isLikelihood {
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
