package model

import (
	"context"

	"github.com/temper/temper/gibbs"
)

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
