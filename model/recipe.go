package model

import (
	"cmp"
	"context"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// recipe chooses from the data whatever the options leave open, and fits the members.
// It depends on nothing but its fields and the data, so a checkpoint can replay it.
type recipe struct {
	// Options are as the user gave them.
	Options
	// classes is 0 for regression.
	classes  int
	encoding *table.Encoding

	sizes sizes
	// variants are what the members are fitted with, in turn, once the search has chosen them.
	variants []variant
	// steady gives the later half of the members one noise level, where the variants' varies.
	steady bool
}

// variant is what the search chooses.
type variant struct {
	loss  loss.Loss
	alpha float64
	// ramps adds a piecewise-linear encoding of each number, for effects with kinks and steps.
	ramps bool
	// dense takes a narrow prior whose gates are mostly open, for many effects that are each too weak to pay for a gate.
	dense bool
	// screened takes only the inputs that look most promising one at a time, for tables with more inputs than rows.
	screened bool
	// linear has no hidden layer.
	linear bool
	// short takes the few steps of the search, which on a noisy table can be enough, and learn less noise.
	short bool
}

// The prior of a dense variant, and its α as a multiple of the natural one. A narrow prior under a large α
// shrinks the weights as much as a wider one under α = 1, and adds less noise to them.
const (
	denseInclusion = 0.95
	denseGain      = 0.5
	denseAlpha     = 18
)

// plainVariant returns the variant that needs no search: the options' loss and α, or else the natural ones.
func (r *recipe) plainVariant(ctx context.Context, d datasets.Data) (v variant, err error) {
	switch v = (variant{loss: r.Loss, alpha: r.Alpha}); {
	case v.loss != nil:
	case r.classes == 2:
		v.loss = loss.Bernoulli{}
	case r.classes > 2:
		v.loss = loss.Categorical{Classes: r.classes}
	default:
		v.loss = loss.Gaussian{}
	}
	if v.alpha == 0 {
		v.alpha, err = gibbs.DefaultAlpha(ctx, d, v.loss)
	}
	return v, err
}

// job describes one fit to d. Fits with different numbers have different random numbers.
func (r *recipe) job(d datasets.Data, v variant, s sizes, number int) gibbs.Job {
	if !v.ramps {
		s.ramps = 0
	}
	if v.linear {
		s.hidden = []int{}
	}
	if v.short {
		s.steps = s.pilotSteps
	}
	p := gibbs.Problem{
		Data: d, Model: nn.Network{Hidden: s.hidden, Activation: r.activation(), Features: r.features(d, s, v.screened)},
		Loss: v.loss, Prior: variational.Normal{SD: r.PriorSD}, Family: r.family(), Alpha: v.alpha,
	}
	if v.dense {
		p.Prior = variational.Normal{Gain: denseGain}
		if _, gated := p.Family.(variational.SpikeSlab); gated {
			p.Family = variational.SpikeSlab{Inclusion: denseInclusion, NoGroups: true}
		}
	}
	return gibbs.Job{Problem: p, Settings: gibbs.Settings{
		Seed: r.Seed + uint64(number)<<32, Steps: s.steps, Batch: s.batch, Rate: cmp.Or(r.Rate, s.rate(p.Model.(nn.Network))), Estimator: r.estimator(),
	}}
}

// features returns what the first layer sees of d: the standardised inputs, and any ramps.
func (r *recipe) features(d datasets.Data, s sizes, screened bool) []nn.Feature {
	features := nn.Standard(d)
	if screened {
		features = screen(d, features, r.classes)
	}
	if len(s.hidden) == 0 {
		return features
	}
	var numbers []int
	isNumber := r.numbers()
	for j, f := range features {
		if isNumber[f.Input] {
			numbers = append(numbers, f.Input)
		} else {
			// A rare label, or a pixel that is nearly always blank, must not become a huge number.
			features[j].Scale = min(f.Scale, maxIndicatorScale)
		}
	}
	return append(features, nn.Ramps(d, numbers, s.ramps)...)
}

const maxIndicatorScale = 2

// numbers reports, for each input, whether it is a measurement with at least three values.
func (r *recipe) numbers() (numbers []bool) {
	for _, c := range r.encoding.Columns {
		for _, input := range c.Inputs {
			numbers = append(numbers, input.Part == table.Value && c.Kind != table.Pixel && c.Distinct > 2)
		}
	}
	return numbers
}

// fit returns the members, each fitted to one of the folds of d. A second call fits
// the same variants again and searches for nothing.
func (r *recipe) fit(ctx context.Context, w *workshop, d datasets.Data, folds func(k int) ([]fold, error)) (members []member, err error) {
	if r.variants == nil {
		if members, err = r.choose(ctx, w, d, folds); err != nil {
			return nil, err
		}
	}
	parts, err := folds(r.sizes.members)
	if err != nil {
		return nil, err
	}
	var jobs []gibbs.Job
	rest := parts[len(members):]
	for m, f := range rest { // the winner may have members already, so the other variants go first
		v, number := r.variants[(m+1)%len(r.variants)], len(members)+m
		if r.steady && 2*number >= len(parts) {
			v.loss = loss.Gaussian{}
		}
		jobs = append(jobs, r.job(d.Subset(f.train), v, r.sizes, number))
	}
	fits, err := w.fitMembers(ctx, "training", jobs, rest)
	return append(members, fits...), err
}

// choose sets the sizes and the variants. It returns any first members that the search has fitted.
func (r *recipe) choose(ctx context.Context, w *workshop, d datasets.Data, folds func(k int) ([]fold, error)) ([]member, error) {
	r.sizes = r.size(d, r.Hidden)
	if err := checkSize(d.Inputs, r.sizes.hidden, max(r.classes, 1), r.sizes.members); err != nil {
		return nil, err
	}
	plain, err := r.plainVariant(ctx, d)
	if r.variants = []variant{plain}; err != nil || r.single() {
		return nil, err
	}
	s := &search{recipe: r, w: w, data: d, plain: plain}
	if r.variants, err = s.heats(ctx, folds); err != nil || len(r.variants) == 1 {
		return nil, err
	}
	return s.final(ctx, folds)
}

// fitMembers fits the jobs, which go through the folds in turn.
func (w *workshop) fitMembers(ctx context.Context, stage string, jobs []gibbs.Job, folds []fold) (members []member, err error) {
	posteriors, err := w.fitAll(ctx, stage, jobs)
	for m, p := range posteriors {
		members = append(members, member{p, folds[m%len(folds)]})
	}
	return members, err
}
