package model

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
)

// search chooses the members' variants by short fits on held-out rows. It changes one thing at a time,
// from the best so far: α and ramps, then the prior, then the likelihood's noise.
type search struct {
	*recipe
	w     *workshop
	data  datasets.Data
	folds []fold
	// trials are in order, the best first.
	trials []*trial
}

// trial is a variant with the outcomes of its short fits.
type trial struct {
	variant
	outcomes []outcome
	// squares holds the squared errors of a regression by a likelihood, and mse is their mean.
	squares []float64
	mse     float64
	// score is the mean calibrated loss plus, if there is an mse, the log of its root: the prediction counts as much as its density.
	score    float64
	constant bool
}

func (r *recipe) search(ctx context.Context, w *workshop, d datasets.Data, folds func(k int) ([]fold, error), plain variant) (_ []variant, err error) {
	s := &search{recipe: r, w: w, data: d}
	if s.folds, err = folds(r.sizes.pilots); err != nil {
		return nil, err
	}
	// A likelihood's α is never far from 1. That of another loss grows with the signal's lead over the noise.
	factor := 3.0
	if _, ok := plain.loss.(loss.Likelihood); !ok {
		factor = 8
	}
	alphas := []float64{plain.alpha}
	if r.Alpha == 0 {
		alphas = append(alphas, factor*plain.alpha)
	}
	var next []variant
	for _, alpha := range alphas {
		next = append(next, variant{loss: plain.loss, alpha: alpha}, variant{loss: plain.loss, alpha: alpha, ramps: r.sizes.ramps > 0})
	}
	for round := 0; len(next) > 0; round++ {
		if err := s.try(ctx, next); err != nil {
			return nil, err
		}
		best := s.trials[0].variant
		if next = nil; round < maxClimbs && s.shouldClimb(round) {
			next = append(next, best.with(func(v *variant) { v.alpha *= factor }))
		}
		if round == 0 && s.mayBeDense() {
			next = append(next, best.with(func(v *variant) { v.dense, v.alpha = true, cmp.Or(r.Alpha, 2*factor*plain.alpha) }))
		}
	}
	if err := s.try(ctx, s.lastTries(plain.alpha/factor)); err != nil {
		return nil, err
	}
	return s.choose(plain), nil
}

// maxClimbs is the most times that α is raised after the first round.
const maxClimbs = 5

// shouldClimb reports whether to try a larger α: only if the largest so far is the best. Each rise keeps
// two or three times the weights, so after the first, a likelihood's must also have cut the error by a fifth.
func (s *search) shouldClimb(round int) bool {
	best := s.trials[0]
	lower := slices.IndexFunc(s.trials, func(t *trial) bool { return t.alpha < best.alpha })
	if lower < 0 || best.constant || slices.ContainsFunc(s.trials, func(t *trial) bool { return t.alpha > best.alpha }) {
		return false
	}
	_, isLikelihood := best.loss.(loss.Likelihood)
	return round == 0 || !isLikelihood || s.trials[lower].score-best.score > 0.4
}

func (v variant) with(change func(*variant)) variant {
	change(&v)
	return v
}

// sameLoss compares by name, since a loss that is Go code cannot be compared.
func (v variant) sameLoss(other variant) bool { return v.loss.String() == other.loss.String() }

func (v variant) equal(other variant) bool {
	return v.alpha == other.alpha && v.ramps == other.ramps && v.dense == other.dense && v.sameLoss(other)
}

// mayBeDense reports whether the prior is free, and the rows are too few to find every weak effect.
func (s *search) mayBeDense() bool {
	return s.PriorSD == 0 && s.Inclusion == 0 && s.data.Len() < min(100*s.data.Inputs, 10_000)
}

// lastTries returns the best variant with the lowest α, if it has the next lowest, and with other kinds of noise.
func (s *search) lastTries(lowest float64) (next []variant) {
	best := s.trials[0]
	if s.Alpha == 0 && !best.constant && !slices.ContainsFunc(s.trials, func(t *trial) bool { return t.alpha < best.alpha }) {
		next = append(next, best.with(func(v *variant) { v.alpha = lowest }))
	}
	if s.Loss != nil || s.classes > 0 {
		return next
	}
	next = append(next, best.with(func(v *variant) { v.loss = loss.Gaussian{Varying: true} }))
	var kurtosis average
	for _, square := range best.squares {
		kurtosis.add(math.Pow(square/best.mse, 2), 1)
	}
	if kurtosis.value() > 10 { // a normal has 3
		next = append(next, best.with(func(v *variant) { v.loss = loss.StudentT{Varying: true} }))
	}
	return next
}

// try fits and scores the variants.
func (s *search) try(ctx context.Context, variants []variant) error {
	variants, short := slices.CompactFunc(variants, variant.equal), s.sizes
	short.steps = short.pilotSteps
	var jobs []gibbs.Job
	for _, v := range variants {
		for k, f := range s.folds {
			jobs = append(jobs, s.job(s.data.Subset(f.train), v, short, MaxMembers+k))
		}
	}
	fits, err := s.w.fitMembers(ctx, "searching", jobs, s.folds)
	if err != nil {
		return err
	}
	trials := make([]*trial, len(variants))
	err = inParallel(ctx, len(variants), s.w.threads, func(i int) (err error) {
		trials[i], err = s.w.judge(ctx, variants[i], fits[i*len(s.folds):][:len(s.folds)])
		return err
	})
	if err == nil {
		s.trials = append(s.trials, trials...)
		slices.SortStableFunc(s.trials, func(a, b *trial) int { return cmp.Compare(a.score, b.score) })
	}
	return err
}

// judge scores a variant's fits on the rows that they left out, once they are calibrated there.
func (w *workshop) judge(ctx context.Context, v variant, fits []member) (*trial, error) {
	h := w.headFor(fits[0].Posterior)
	rows, err := w.heldRows(ctx, h, fits)
	if err != nil {
		return nil, err
	}
	t := &trial{variant: v, constant: !slices.ContainsFunc(fits, func(m member) bool {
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
	if math.IsNaN(t.score) {
		t.score = math.Inf(1)
	}
	return t, nil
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

// choose returns the best variant, and the next ones that the rows cannot tell from it: a mixture of
// such fits does better than a gamble on one. But it takes clear evidence to prefer any to a constant.
func (s *search) choose(plain variant) (chosen []variant) {
	best := s.trials[0]
	for _, t := range s.trials {
		if t.equal(plain) && t.constant && !(t.behind(best) > 2) {
			return []variant{plain}
		}
		if t == best || len(chosen) < 3 && t.sameLoss(best.variant) && t.behind(best) < 1 {
			chosen = append(chosen, t.variant)
		}
	}
	return chosen
}
