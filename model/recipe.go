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
	Options
	// classes is 0 for regression.
	classes  int
	encoding *table.Encoding
}

// complete fills in the loss and the sizes that are still zero.
func (r *recipe) complete(d datasets.Data) {
	switch {
	case r.Loss != nil:
	case r.classes == 2:
		r.Loss = loss.Bernoulli{}
	case r.classes > 2:
		r.Loss = loss.Categorical{Classes: r.classes}
	default:
		r.Loss = loss.Gaussian{Varying: true}
	}
	if r.Hidden == nil {
		r.Hidden = []int{48, 48}
	}
	r.Members = cmp.Or(r.Members, 8)
	r.Batch = cmp.Or(r.Batch, 128)
	r.Steps = cmp.Or(r.Steps, min(max(200*d.Len()/r.Batch, 6000), 30_000))
}

// job describes one fit to d. Fits with different numbers have different random numbers.
func (r *recipe) job(d datasets.Data, hidden []int, number int) gibbs.Job {
	return gibbs.Job{
		Problem: gibbs.Problem{
			Data: d, Model: nn.Network{Hidden: hidden, Activation: r.activation()}, Loss: r.Loss,
			Prior: variational.Normal{SD: r.PriorSD}, Family: r.family(), Alpha: r.Alpha,
		},
		Settings: gibbs.Settings{Seed: r.Seed + uint64(number)<<32, Steps: r.Steps, Batch: r.Batch, Rate: r.Rate, Estimator: r.estimator()},
	}
}

// fit returns the members, each fitted to one of the folds of d. It fills in all that it
// chooses, so a second call fits the same recipe again and searches for nothing.
func (r *recipe) fit(ctx context.Context, w *workshop, d datasets.Data, folds func(k int) ([]fold, error)) (members []member, err error) {
	r.complete(d)
	if err := checkSize(d.Inputs, r.Hidden, max(r.classes, 1), r.Members); err != nil {
		return nil, err
	}
	if r.Alpha == 0 {
		if r.Alpha, err = gibbs.DefaultAlpha(ctx, d, r.Loss); err != nil {
			return nil, err
		}
	}
	parts, err := folds(r.Members)
	if err != nil {
		return nil, err
	}
	jobs := make([]gibbs.Job, len(parts))
	for m, f := range parts {
		jobs[m] = r.job(d.Subset(f.train), r.Hidden, m)
	}
	posteriors, err := w.fitAll(ctx, "training", jobs)
	if err != nil {
		return nil, err
	}
	for m, f := range parts {
		members = append(members, member{posteriors[m], f})
	}
	return members, nil
}
