package model

import (
	"context"
	"fmt"
	"math"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
)

// Train fits a network to a table. Unless the options ask for a single fit, each member leaves out
// some rows, on which α is chosen, the answers are calibrated and the summary's figures are measured.
func Train(ctx context.Context, t *table.Table, o Options) (*Network, error) {
	return train(ctx, t, o, nil)
}

// Select compares single fits with each of the hidden widths, at one α, by their ELBO plus an equal
// log weight. It then trains the best as Train would. With no candidates it compares a few usual ones.
func Select(ctx context.Context, t *table.Table, o Options, candidates [][]int) (*Network, error) {
	if len(candidates) == 0 {
		candidates = [][]int{{}, {16}, {64}, {32, 32}, {64, 64}, {64, 64, 64}}
	}
	if len(candidates) > MaxMembers {
		return nil, optionErrorf("at most %d candidates can be compared, not %d", MaxMembers, len(candidates))
	}
	for _, hidden := range candidates {
		if err := checkHidden(hidden); err != nil {
			return nil, err
		}
	}
	return train(ctx, t, o, candidates)
}

func train(ctx context.Context, t *table.Table, o Options, candidates [][]int) (_ *Network, err error) {
	if o, err = o.complete(); err != nil {
		return nil, err
	}
	s, err := prepare(t, o)
	if err != nil {
		return nil, err
	}
	if _, likelihood := o.Loss.(loss.Likelihood); o.Conformal > 0 && o.Loss != nil && !likelihood && s.head.Classes == 0 {
		return nil, optionErrorf("--conformal needs intervals, which come from a likelihood and not from the loss %v", o.Loss)
	}
	w, err := newWorkshop(s, o, candidates)
	if err != nil {
		return nil, err
	}
	r := s.recipe(o)
	if s.head.Log && o.Transform == "auto" {
		if err := w.reviewLog(ctx, r); err != nil {
			return nil, err
		}
	}
	var compared []Candidate
	if candidates != nil {
		if compared, r.Hidden, err = w.compareWidths(ctx, *r, candidates); err != nil {
			return nil, err
		}
	}
	n, err := w.train(ctx, r)
	if err != nil {
		return nil, err
	}
	n.summary.Candidates = compared
	return n, nil
}

// compareWidths fits each candidate once to all the rows, and returns their figures and the best widths.
func (w *workshop) compareWidths(ctx context.Context, r recipe, candidates [][]int) (compared []Candidate, best []int, err error) {
	plain, err := r.plainVariant(ctx, w.fitted)
	if err != nil {
		return nil, nil, err
	}
	jobs := make([]gibbs.Job, len(candidates))
	for k, hidden := range candidates {
		if err := checkSize(w.fitted.Inputs, hidden, max(r.classes, 1), 1); err != nil {
			return nil, nil, err
		}
		jobs[k] = r.job(w.fitted, plain, r.size(w.fitted, append([]int{}, hidden...)), 0)
	}
	posteriors, err := w.fitAll(ctx, "comparing", jobs)
	if err != nil {
		return nil, nil, err
	}
	highest, all := math.Inf(-1), everyRow(w.data.Len())
	for k, p := range posteriors {
		c := Candidate{Hidden: append([]int{}, candidates[k]...), LogWeight: -math.Log(float64(len(candidates))), Alpha: plain.alpha}
		_, c.ELBO = w.inUnits(member{p, fold{train: all}})
		_, c.WeightsKept = p.Weights()
		compared = append(compared, c)
		if c.ELBO+c.LogWeight > highest {
			best, highest = c.Hidden, c.ELBO+c.LogWeight
		}
	}
	return compared, best, nil
}

// inUnits returns a member's risk and ELBO for the target in the user's units.
func (w *workshop) inUnits(m member) (risk, elbo float64) {
	if !w.head.Log {
		return m.Risk, m.ELBO
	}
	var logs average
	for _, row := range m.train {
		logs.add(w.fitted.Target(row, 0), w.fitted.RowWeight(row))
	}
	return m.Risk + logs.value(), m.ELBO - m.Alpha*float64(m.Rows)*logs.value()
}

// train follows the recipe, and calibrates, scores and describes the result.
func (w *workshop) train(ctx context.Context, r *recipe) (*Network, error) {
	single, folds := r.single(), w.folds
	if single {
		folds = w.wholeFolds
	}
	members, err := r.fit(ctx, w, w.fitted, folds)
	if err != nil {
		return nil, err
	}
	h := w.headFor(members[0].Posterior)
	for _, m := range members {
		h.outputs = m.Outputs
		if !h.fitsLoss() {
			return nil, w.errorf("a class has too few rows to hold some out with the loss %v; merge rare classes, or choose another --loss", h.loss)
		}
	}
	var holdout *Holdout
	var importance []float64
	if !single {
		w.progress("calibrating", 0, 2)
		if h, holdout, err = w.holdout(ctx, members); err != nil {
			return nil, err
		}
		w.progress("calibrating", 1, 2)
		if importance, err = w.importance(ctx, h, members); err != nil {
			return nil, err
		}
		// Otherwise no member would have seen the latest rows, or the only one would lack a fold.
		if w.time != "" || len(members) == 1 {
			if members, err = r.fit(ctx, w, w.fitted, w.wholeFolds); err != nil {
				return nil, err
			}
		}
	}
	n := &Network{encoding: w.encoding, head: *h}
	for _, m := range members {
		n.members = append(n.members, m.Posterior)
	}
	n.head.outputs = n.members[0].Outputs
	if err := w.allowForMixing(ctx, n, members); err != nil {
		return nil, err
	}
	if w.conformal.Index != nil {
		if holdout, err = w.conform(ctx, n, members); err != nil {
			return nil, err
		}
	}
	if holdout != nil && holdout.Loss == nil {
		return nil, fmt.Errorf("%w: its held-out loss is not finite; lower --lr, or check the data for extreme values", gibbs.ErrDiverged)
	}
	n.summary = w.describe(r.Family, members, holdout, importance)
	n.notes = append(w.notes, w.diagnose(&n.summary, members)...)
	return n, nil
}
