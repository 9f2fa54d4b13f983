package model

import (
	"context"
	"math"
	"os"
	"strconv"

	"github.com/temper/temper/gibbs"
)

func knob(name string, x float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv(name), 64); err == nil {
		return v
	}
	return x
}

// allowForMixing turns a calibration for one member into one for their mixture, which errs less.
//
// A member's squared error is the mixture's plus the variance of the members' means. That share of
// it cannot be seen on held-out rows, since each has only one member that did not see it. But seeing a row
// pulls all members towards its target by one factor, which leaves the share as it was. So it is
// measured on the members that saw each row.
func (w *workshop) allowForMixing(ctx context.Context, n *Network, members []member) error {
	h := &n.head
	if h.Errors == nil {
		return nil
	}
	if h.Between = 1; len(members) < 3 || members[0].held == nil {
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
	removed := min(knob("GAIN", 1)*share.value()*(1-1/float64(len(members))), knob("CAP", 0.3))
	if math.IsNaN(removed) {
		return err
	}
	// The members' disagreement on a row takes the place of as much of the rest as it is on average.
	h.Between = knob("BETWEEN", 0.5)
	keep := 1 - (1+h.Between)*removed
	h.Errors.Noise, h.Errors.Model, h.Errors.Constant = keep*h.Errors.Noise, keep*h.Errors.Model, keep*h.Errors.Constant
	return err
}
