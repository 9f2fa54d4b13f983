package model

import (
	"cmp"
	"context"
	"slices"

	"github.com/temper/temper/datasets"
)

// The bounds on measuring importance: the rows for which each column is shuffled, over all the
// members, and the work for all the columns, in multiplications.
const (
	importanceDraws    = 4
	mostShuffledRows   = 4000
	fewestShuffledRows = 64
	importanceWork     = 4e9
)

// importance returns, for each column, the rise in the members' held-out loss when it is shuffled.
// The head is calibrated for one member.
func (w *workshop) importance(ctx context.Context, h *head, members []member) ([]float64, error) {
	columns := len(w.encoding.Columns)
	at, err := h.reach(w.level)
	if err != nil {
		return nil, err
	}
	var donors []int
	for _, m := range members {
		donors = append(donors, m.held...)
	}
	rises := make([][]float64, len(members))
	err = inParallel(ctx, len(members), w.threads, func(m int) error {
		drawn := newEnsemble(importanceDraws, members[m].Posterior)
		var used []int
		for _, f := range drawn[0].Features {
			used = append(used, w.data.Column[f.Input])
		}
		slices.Sort(used)
		used = slices.Compact(used)
		_, kept := members[m].Weights()
		work := float64(max(len(used), 1) * (importanceDraws*kept + 20*w.data.Inputs + 500*h.Classes + 5000))
		size := max(int(min(max(importanceWork/work, fewestShuffledRows), mostShuffledRows))/len(members), 8)

		// A small fold is gone through several times, with other values each time.
		rng, held := newRand(w.seed+uint64(m), "importance"), members[m].held
		d := gathered(w.data.Subset(spaced(slices.Repeat(held, min(max(size/len(held), 1), 5)), size)))
		others := make([]int, d.Len())
		for i := range others {
			others[i] = donors[rng.IntN(len(donors))]
		}
		swapped := gathered(w.data.Subset(others))
		before, err := h.outcomes(ctx, drawn, d, at, 1)
		if err != nil {
			return err
		}
		rises[m] = make([]float64, columns)
		for _, column := range used {
			swapColumn(d, swapped, column)
			after, err := h.outcomes(ctx, drawn, d, at, 1)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			rises[m][column] = meanLoss(after) - meanLoss(before)
			swapColumn(d, swapped, column)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	mean := make([]float64, columns)
	for _, rise := range rises {
		for j := range mean {
			mean[j] += rise[j] / float64(len(members))
		}
	}
	return mean, ctx.Err()
}

// gathered returns a copy of the rows in view, with storage of its own.
func gathered(d datasets.Data) datasets.Data {
	c := datasets.Data{Inputs: d.Inputs, Offset: d.Offset, Column: d.Column, Targets: 1, Y: targets(d)}
	for i := range d.Len() {
		c.X, c.Weight = append(c.X, d.X[d.Stored(i)*d.Inputs:][:d.Inputs]...), append(c.Weight, d.RowWeight(i))
	}
	return c
}

// swapColumn exchanges the inputs of one source column between two gathered sets of rows.
func swapColumn(a, b datasets.Data, column int) {
	for j, source := range a.Column {
		for at := j; source == column && at < len(a.X); at += a.Inputs {
			a.X[at], b.X[at] = b.X[at], a.X[at]
		}
	}
}
