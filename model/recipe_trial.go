package model

import (
	"context"
	"math"
	"slices"
)

// trial is a variant with the outcomes of its fits.
type trial struct {
	variant
	fits     []member
	outcomes []outcome
	// squares holds the squared errors of a regression by a likelihood, and mse is their mean.
	squares []float64
	mse     float64
	// score is the mean calibrated loss plus, if there is an mse, the log of its root: the prediction counts as much
	// as its density. Under a likelihood, a sparse variant also pays for its size.
	score    float64
	constant bool
}

// judge scores a variant's fits on the rows that they left out, once they are calibrated there.
func (w *workshop) judge(ctx context.Context, v variant, fits []member) (*trial, error) {
	h := w.headFor(fits[0].Posterior)
	rows, err := w.heldRows(ctx, h, fits)
	if err != nil {
		return nil, err
	}
	t := &trial{variant: v, fits: fits, constant: !slices.ContainsFunc(fits, func(m member) bool {
		return slices.ContainsFunc(m.Inclusion, func(p float64) bool { return p > 0.5 })
	})}
	if t.outcomes, err = w.crossScore(ctx, h, rows, make([]int, len(rows))); err != nil {
		return nil, err
	}
	var mean, mse average
	for i, o := range t.outcomes {
		mean.add(o.loss, o.weight)
		if h.Classes == 0 && h.likelihood() != nil {
			t.squares = append(t.squares, math.Pow(h.residual(&rows[i].forecast, o.target), 2))
			mse.add(t.squares[i], o.weight)
		}
	}
	if t.score = mean.value(); t.squares != nil {
		t.mse = max(mse.value(), math.SmallestNonzeroFloat64)
		t.score += math.Log(t.mse) / 2
	}
	if h.likelihood() != nil && !v.dense {
		t.score += sizePrice(fits)
	}
	if math.IsNaN(t.score) {
		t.score = math.Inf(1)
	}
	return t, nil
}

// On a large table, more weights nearly always predict a little better, and enough rows can prove any gain. So beyond
// freeWeights, each doubling of the weights kept must gain doublingPrice nats a row: 2% in likelihood, or 1% in RMSE.
const (
	freeWeights   = 2000
	doublingPrice = 0.02
)

func sizePrice(fits []member) float64 {
	var kept average
	for _, m := range fits {
		_, n := m.Weights()
		kept.add(float64(n), 1)
	}
	return doublingPrice * math.Log2(max(kept.value()/freeWeights, 1))
}

// behind returns by how many standard errors t's score is worse than that of best, on the same rows.
func (t *trial) behind(best *trial) float64 {
	_, se := clusteredMean(t.outcomes, everyRow(len(t.outcomes)), func(i int) float64 {
		gap := t.outcomes[i].loss - best.outcomes[i].loss
		if t.squares != nil {
			gap += (t.squares[i] - best.squares[i]) / (t.mse + best.mse)
		}
		return gap
	})
	return (t.score - best.score) / se
}

// heavyTailed reports whether the errors of a regression have a kurtosis far above a normal's, which is 3.
func (t *trial) heavyTailed() bool {
	var kurtosis average
	for _, square := range t.squares {
		kurtosis.add(square/t.mse*square/t.mse, 1)
	}
	return kurtosis.value() > 10
}
