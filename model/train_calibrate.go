package model

import (
	"context"
	"slices"

	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/internal/calibrate"
)

// heldRow is a row with the forecast of a member that did not see it.
type heldRow struct {
	forecast
	row            int
	target, weight float64
}

// headFor returns the uncalibrated head for a fit.
func (w *workshop) headFor(p *gibbs.Posterior) *head {
	h := w.head
	h.loss, h.outputs = p.Loss, p.Outputs
	return &h
}

// heldRows returns each member's forecasts for the rows that it left out, with weights whose mean is 1.
func (w *workshop) heldRows(ctx context.Context, h *head, members []member) ([]heldRow, error) {
	parts := make([][]heldRow, len(members))
	err := inParallel(ctx, len(members), w.threads, func(m int) error {
		held := members[m].held
		d := w.data.Subset(held)
		parts[m] = make([]heldRow, len(held))
		return newEnsemble(gibbs.DefaultDraws, members[m].Posterior).each(ctx, h, d, 1, func(i int, f *forecast) {
			parts[m][i] = heldRow{h.keep(f), held[i], d.Target(i, 0), d.RowWeight(i)}
		})
	})
	rows := slices.Concat(parts...)
	var weight average
	for _, r := range rows {
		weight.add(r.weight, 1)
	}
	for i := range rows {
		rows[i].weight /= weight.value()
	}
	return rows, err
}

// calibrated returns a copy of h that is calibrated for one member, on the given rows.
func (h head) calibrated(rows []heldRow) *head {
	h.calibration = calibration{}
	switch {
	case h.likelihood() == nil && h.Classes == 0:
		return &h
	case h.Classes == 0:
		residuals := make([]calibrate.Residual, len(rows))
		for i, r := range rows {
			residuals[i] = calibrate.Residual{Error: h.residual(&r.forecast, r.target), Noise: r.typical, Model: r.within, Weight: r.weight}
		}
		h.Errors = new(calibrate.FitErrors(residuals))
	case h.likelihood() != nil:
		guesses := make([]calibrate.Guess, len(rows))
		for i, r := range rows {
			guesses[i] = calibrate.Guess{Scores: r.scores, Class: int(r.target), Weight: r.weight}
		}
		h.Temperature = new(calibrate.FitTemperature(guesses))
	}
	needed, weights := make([]float64, len(rows)), make([]float64, len(rows))
	for i, r := range rows {
		needed[i], weights[i] = h.score(&r.forecast, r.target), r.weight
		if h.Errors != nil {
			needed[i] = h.Errors.Shape.Cover(needed[i])
		}
	}
	priorRows := 20 * indicator(h.Errors != nil) // the levels that classes need pile up at 0, which suits no prior
	h.Levels = calibrate.FitLevels(needed, weights, priorRows)
	return &h
}

// crossScore scores each third of the rows' clusters, which are numbered from 0, with a calibration
// on the other two. So the figures owe nothing to the calibration, unless there is only one cluster.
func (w *workshop) crossScore(ctx context.Context, h *head, rows []heldRow, cluster []int) ([]outcome, error) {
	outcomes, parts := make([]outcome, len(rows)), min(slices.Max(cluster)+1, 3)
	err := inParallel(ctx, parts, w.threads, func(part int) error {
		others := make([]heldRow, 0, len(rows))
		for i, r := range rows {
			if cluster[i]%parts != part || parts == 1 {
				others = append(others, r)
			}
		}
		h := h.calibrated(others)
		at, err := h.reach(w.level)
		for i, r := range rows {
			if cluster[i]%parts == part {
				outcomes[i] = h.outcome(&r.forecast, r.target, r.weight, at)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return outcomes, h.measureLosses(outcomes)
}

// allowForMixing turns a calibration for one member into one for their mixture, which errs less.
//
// A member's squared error is the mixture's plus the variance of the members' means. That share of
// it cannot be seen on held-out rows, since each has only one member that did not see it. But seeing a row
// pulls all members towards its target by one factor, which leaves the share as it was. So it is
// measured on the members that saw each row.
func (w *workshop) allowForMixing(ctx context.Context, n *Network, members []member) error {
	h := &n.head
	if h.Classes > 0 && len(members) > 1 {
		// Where probabilities take few values, a slight shift of one would drop a class from many sets at once.
		for k, level := range h.Levels {
			h.Levels[k] += 0.05 * (1 - level)
		}
	}
	if h.Errors == nil || len(members) < 3 || members[0].held == nil {
		return nil
	}
	var rows, holder []int
	for m, fit := range members {
		for _, row := range spaced(fit.held, 4000/len(members)) {
			rows, holder = append(rows, row), append(holder, m)
		}
	}
	d := w.data.Subset(rows)
	spread, total := make([]float64, len(rows)), make([]float64, len(rows))
	err := n.ensemble(gibbs.DefaultDraws).each(ctx, h, d, w.threads, func(i int, f *forecast) {
		seen := append(f.means[:holder[i]], f.means[holder[i]+1:]...)
		k := float64(len(seen))
		mean, variance := moments(seen)
		miss := h.residual(f, d.Target(i, 0)) + h.centre(f) - mean
		// Each row counts by its own scale, and a wild one as one of three standard deviations.
		scale := max(h.Errors.Variance(f.typical, f.within), (variance+miss*miss)/9)
		spread[i], total[i] = variance*k/(k-1)/scale, (variance+miss*miss)/scale
	})
	var share average
	for i := range rows {
		share.sum, share.weight = share.sum+spread[i], share.weight+total[i]
	}
	if err != nil || !(share.value() > 0) {
		return err
	}
	// The members' disagreement on each row is added, so it takes the place of some more of the rest. The
	// total is then near 1 − removed. A larger share says more about the optimiser than about new rows.
	removed := min(share.value()*(1-1/float64(len(members))), 0.35)
	keep := (1 - removed) / (1 + 2*removed)
	h.Errors.Noise, h.Errors.Model, h.Errors.Constant = keep*h.Errors.Noise, keep*h.Errors.Model, keep*h.Errors.Constant
	return nil
}
