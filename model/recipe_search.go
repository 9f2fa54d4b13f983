package model

import (
	"cmp"
	"context"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
)

// search chooses the members' variants on held-out rows: short fits pick a few, and a final decides between those.
type search struct {
	*recipe
	w     *workshop
	data  datasets.Data
	plain variant
	// trials are in order, the best first.
	trials []*trial
}

var heavyTailed = loss.StudentT{Varying: true}

// maxClimbs is the most times that α is raised after the first round.
const maxClimbs = 5

// heats returns the finalists, after short fits that change one thing at a time from
// the best so far: α, ramps and screening, then the prior, then the likelihood's noise, then the depth.
func (s *search) heats(ctx context.Context, folds func(k int) ([]fold, error)) ([]variant, error) {
	parts, err := folds(s.sizes.pilots)
	if err != nil {
		return nil, err
	}
	short := s.plain
	short.short = true
	next := []variant{short}
	if s.Alpha == 0 {
		next = append(next, s.scaled(short, 1))
	}
	if s.sizes.ramps > 0 {
		for _, v := range next {
			v.ramps = true
			next = append(next, v)
		}
	}
	if s.data.Inputs > max(s.data.Len(), 100) {
		for _, v := range next {
			v.screened = true
			next = append(next, v)
		}
	}
	for round := 0; len(next) > 0; round++ {
		if err := s.try(ctx, next, parts); err != nil {
			return nil, err
		}
		next = nil
		if round < maxClimbs && s.shouldClimb(round) {
			next = append(next, s.scaled(s.trials[0].variant, 1))
		}
		if round == 0 && s.mayBeDense() {
			next = append(next, s.dense()...)
		}
	}
	before := s.trials[0]
	if err := s.try(ctx, s.lastTries(), parts); err != nil {
		return nil, err
	}
	// A varying noise level lets a long fit neglect its hard rows. Unless it gains much, only some members have one.
	if best := s.trials[0]; !best.sameLoss(s.plain) && before.score-best.score < 0.25 {
		s.trials = slices.DeleteFunc(s.trials, func(t *trial) bool { return t.sameLoss(variant{loss: heavyTailed}) })
		s.steady = true
	}
	return s.againstLinear(ctx, parts)
}

// againstLinear returns the finalists, with a linear model among them if it is smaller than the best network and beats it by far.
// That happens where the rows are too few for a hidden layer to learn even to pass its inputs on.
func (s *search) againstLinear(ctx context.Context, parts []fold) ([]variant, error) {
	finalists, best := s.finalists(), s.trials[0]
	if network := best.fits[0]; s.Hidden != nil || best.constant || (s.data.Inputs+1)*len(network.Outputs) > network.Q.Size() {
		return finalists, nil
	}
	v := variant{loss: best.loss, alpha: cmp.Or(s.Alpha, s.scaled(s.plain, 1).alpha), linear: true, short: true}
	if err := s.try(ctx, []variant{v}, parts); err != nil {
		return nil, err
	}
	if linear := s.trials[0]; linear.linear && best.behind(linear) > 2 {
		v.short = false
		finalists = append(finalists, v)
	}
	return finalists, nil
}

// scaled returns v with α one step up (1) or down (−1). A likelihood's α is never far from 1, but that
// of another loss grows with the signal's lead over the noise, and needs longer steps.
func (s *search) scaled(v variant, direction int) variant {
	factor := 8.0
	if _, ok := v.loss.(loss.Likelihood); ok {
		factor = 3
	}
	if direction > 0 {
		v.alpha *= factor
	} else {
		v.alpha /= factor
	}
	return v
}

// first returns the best trial that passes the test, or nil.
func (s *search) first(test func(*trial) bool) *trial {
	if i := slices.IndexFunc(s.trials, test); i >= 0 {
		return s.trials[i]
	}
	return nil
}

// shouldClimb reports whether to try a larger α: only if the largest so far is the best. Each rise keeps
// two or three times the weights, so after the first, a likelihood's must also have cut the error by a fifth.
func (s *search) shouldClimb(round int) bool {
	best := s.trials[0]
	lower := s.first(func(t *trial) bool { return t.alpha < best.alpha && !t.dense })
	if lower == nil || best.dense || s.first(func(t *trial) bool { return t.alpha > best.alpha && !t.dense }) != nil {
		return false
	}
	_, isLikelihood := best.loss.(loss.Likelihood)
	return round == 0 || !isLikelihood || lower.score-best.score > 0.4
}

// mayBeDense reports whether the prior is free, and the rows are too few to find every weak effect.
func (s *search) mayBeDense() bool {
	return s.PriorSD == 0 && s.Inclusion == 0 && s.data.Len() < min(100*s.data.Inputs, 10_000)
}

// dense returns the dense variants. Since they keep every feature, they have ramps only if those clearly help.
func (s *search) dense() []variant {
	without := s.first(func(t *trial) bool { return !t.ramps })
	v := variant{loss: s.plain.loss, alpha: denseAlpha * s.plain.alpha, dense: true, short: true, ramps: without.behind(s.trials[0]) > 2}
	if s.Alpha > 0 {
		v.alpha = s.Alpha
		return []variant{v}
	}
	return []variant{v, s.scaled(v, -1)}
}

// lastTries returns the best variant with a smaller α, if it has the smallest, and with other kinds of noise.
func (s *search) lastTries() (next []variant) {
	best := s.trials[0]
	if s.Alpha == 0 && best.alpha == s.plain.alpha && !best.constant {
		next = append(next, s.scaled(best.variant, -1))
	}
	if v := best.variant; s.Loss == nil && s.classes == 0 {
		v.loss = loss.Gaussian{Varying: true}
		next = append(next, v)
		if best.heavyTailed() {
			v.loss = heavyTailed
			next = append(next, v)
		}
	}
	return next
}

// finalists returns the best variant at full length, the same with a smaller α, since a longer fit
// learns more noise too, and the best short ones as they are. It takes clear evidence to prefer any to a constant.
func (s *search) finalists() []variant {
	best := s.trials[0]
	plain := s.first(func(t *trial) bool {
		return t.alpha == s.plain.alpha && !t.ramps && !t.dense && !t.screened && t.sameLoss(s.plain)
	})
	if plain.constant && !(plain.behind(best) > 2) {
		return []variant{s.plain}
	}
	if s.sizes.steps == s.sizes.pilotSteps {
		return s.level(3)
	}
	long := best.variant
	long.short = false
	finalists := append(s.level(3), long)
	if long.alpha > s.plain.alpha && !long.dense {
		finalists = append(finalists, s.scaled(long, -1))
	}
	return finalists
}

// level returns the best variant, and the next ones that the rows cannot tell from it, up to most in all.
func (s *search) level(most int) (variants []variant) {
	best := s.trials[0]
	for _, t := range s.trials {
		if t == best || len(variants) < most && t.sameLoss(best.variant) && t.linear == best.linear && t.behind(best) < 1.5 {
			variants = append(variants, t.variant)
		}
	}
	return variants
}

// sameLoss compares by name, since a loss that is Go code cannot be compared.
func (v variant) sameLoss(other variant) bool { return v.loss.String() == other.loss.String() }

// final fits the variants on the first members' folds, and returns the winner's fits. Those that are
// level with it stay: a mixture does better than a gamble on one.
func (s *search) final(ctx context.Context, folds func(k int) ([]fold, error)) ([]member, error) {
	parts, err := folds(s.sizes.members)
	if err != nil {
		return nil, err
	}
	s.trials = nil
	for next := s.variants; len(next) > 0; next = s.stillLower() {
		if err := s.try(ctx, next, parts[:max(len(parts)/4, 1)]); err != nil {
			return nil, err
		}
	}
	s.variants = s.level(min(len(parts), 4))
	return s.trials[0].fits, nil
}

// stillLower returns the best variant with a smaller α, if it has the smallest of the full fits and wins
// by far: the short fits were then wide of the mark.
func (s *search) stillLower() []variant {
	best := s.trials[0]
	lower := s.first(func(t *trial) bool { return !t.short && t.alpha < best.alpha })
	higher := s.first(func(t *trial) bool { return !t.short && t.alpha > best.alpha })
	if best.short || best.linear || best.alpha <= s.plain.alpha || lower != nil || higher == nil || !(higher.behind(best) > 3) {
		return nil
	}
	return []variant{s.scaled(best.variant, -1)}
}

// try fits each variant on each fold, and adds the trials.
func (s *search) try(ctx context.Context, variants []variant, folds []fold) error {
	var jobs []gibbs.Job
	for _, v := range variants {
		for k, f := range folds {
			jobs = append(jobs, s.job(s.data.Subset(f.train), v, s.sizes, k))
		}
	}
	fits, err := s.w.fitMembers(ctx, "searching", jobs, folds)
	if err != nil {
		return err
	}
	trials := make([]*trial, len(variants))
	err = inParallel(ctx, len(variants), s.w.threads, func(i int) (err error) {
		trials[i], err = s.w.judge(ctx, variants[i], fits[i*len(folds):(i+1)*len(folds)])
		return err
	})
	if err == nil {
		s.trials = append(s.trials, trials...)
		slices.SortStableFunc(s.trials, func(a, b *trial) int { return cmp.Compare(a.score, b.score) })
	}
	return err
}
