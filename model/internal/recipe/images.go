package recipe

import (
	"cmp"
	"context"
	"math"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/internal/convfit"
	"github.com/temper/temper/internal/wiring"
	"github.com/temper/temper/model/internal/field"
	"github.com/temper/temper/model/internal/list"
	"github.com/temper/temper/model/internal/validate"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/option"
	"github.com/temper/temper/variational"
)

// This file holds the recipe for images. One fit costs as much as a whole race does on a table, so only the
// augmentation is chosen, by short fits.

// Convolves reports whether the options ask for convolutions on rows of the shape. Images get them unless the options
// describe another network.
func (o Options) Convolves(s datasets.Shape) bool {
	unsaid := o.Conv == nil && o.Hidden == nil && o.Model == nil && o.MostParameters == 0
	return len(o.Conv) > 0 || unsaid && s != datasets.Shape{}
}

// TakesAsImages reports whether d gets the recipe for images. Under a limit on weights a dense network does too, since
// it is then thinned from the start.
func (r *Recipe) TakesAsImages(d datasets.Data) bool {
	limited := r.MaxWeights > 0 && r.Model == nil && d.Shape != datasets.Shape{}
	return (r.Convolves(d.Shape) || limited) && r.Required == nil
}

// ConvNet returns the network for images of a shape, with the given hidden widths unless they are nil. It refuses one
// that is too large for so many members.
func (o Options) ConvNet(s datasets.Shape, hidden []int, outputs, members int) (net nn.ConvNet, err error) {
	if s == (datasets.Shape{}) {
		return net, option.Errorf(option.Unsuited,
			"%s needs whole images, from an IDX file or a folder of PNG or JPEG files", field.Conv)
	}
	if o.Conv == nil && o.Convolves(s) {
		net = defaultConvNet(s, o.share(members))
	} else {
		net = nn.ConvNetFor(s, convfit.Filters)
		net.Filters = o.Conv
	}
	net.Activation = o.Activation
	if hidden != nil {
		net.Hidden = hidden
	}
	layers, left := net.Convolutions()
	var parameters, units float64
	for _, l := range layers {
		parameters += float64(l.Units) * float64(l.Window.Size*l.Window.Size*l.Window.Channels+1)
		units += float64(l.Units) * float64(wiring.Uses(l)) / 3 // which have no variance or noise
	}
	if parameters *= float64(members); parameters > variational.MaxParameters {
		return net, option.Errorf(option.Conflict, "the convolutions would have %.0f parameters, over the limit of %d; lower %s",
			parameters, variational.MaxParameters, field.Conv)
	}
	batch := cmp.Or(o.Batch, max(2*convfit.Batch, o.imageFit().batch))
	return net, cmp.Or(CheckSize(left.Size(), net.Hidden, outputs, members, batch),
		checkMemory(parameters, units*float64(members*batch)))
}

// defaultConvNet returns the network for images of a shape, which is to keep so many weights, or all if that is 0. Few
// weights do most in convolutions, which use each at every place. So one more of those then replaces the dense layer.
func defaultConvNet(s datasets.Shape, weights int) nn.ConvNet {
	filters := max(int(math.Round(limitedFilters*math.Sqrt(float64(weights)))), leastFilters)
	if weights == 0 || filters > convfit.Filters {
		return nn.ConvNetFor(s, convfit.Filters)
	}
	net := nn.ConvNetFor(s, filters)
	net.Hidden = nil
	if _, left := net.Convolutions(); min(left.Height, left.Width) >= leastSide {
		net.Filters = append(net.Filters, filters<<len(net.Filters))
	}
	return net
}

// imageFit returns the way to fit a member to images.
func (o Options) imageFit() imageFit {
	if o.MaxWeights > 0 {
		return limitedFit
	}
	return wholeFit
}

// imageJob returns the fit of a network to all the images of d, as one of so many members.
func (r *Recipe) imageJob(ctx context.Context, d datasets.Data, hidden []int, members int) (j gibbs.Job, err error) {
	net, err := r.ConvNet(d.Shape, hidden, max(r.Classes, 1), members)
	if err != nil {
		return j, err
	}
	j.Problem = gibbs.Problem{Data: d, Model: net, Loss: r.loss(r.plain()), Alpha: r.Alpha, Family: r.Family}
	j.Problem.Prior = variational.Normal{SD: r.PriorSD}
	if r.MaxWeights > 0 {
		j.Problem.Family = variational.SpikeSlab{MaxWeights: r.share(members)}
	}
	fit := r.imageFit()
	if r.Alpha == 0 {
		if j.Problem.Alpha, err = gibbs.DefaultAlpha(ctx, d, j.Problem.Loss); err != nil {
			return j, err
		}
		j.Problem.Alpha *= fit.alpha
	}
	batch := cmp.Or(r.Batch, fit.batch)
	graph, err := wiring.Trace(net, d.Inputs, max(r.Classes, 1))
	if err != nil {
		return j, err
	}
	usual := convfit.Steps(graph, fit.passes, d.Len(), batch)
	steps := within(float64(usual)*math.Pow(cmp.Or(r.Effort, 1), imageStepGrowth), 1, 1e7)
	j.Settings = gibbs.Settings{
		Seed: r.Seed, Steps: cmp.Or(r.Steps, steps), Batch: batch, Rate: cmp.Or(r.Rate, fit.rate),
		Estimator: r.estimator(r.plain()), Threads: r.Threads,
	}
	return j, nil
}

// trainOnImages is Train for images.
func (r *Recipe) trainOnImages(ctx context.Context, d datasets.Data, folds Folds) ([]validate.Member, error) {
	fit, growth := r.imageFit(), math.Pow(cmp.Or(r.Effort, 1), imageMemberGrowth)
	parts, err := folds(cmp.Or(r.Members, within(float64(fit.members)*growth, fit.members, fit.mostMembers)))
	if err != nil {
		return nil, err
	}
	return r.fitImages(ctx, "training", d, parts, list.Map(parts, func(validate.Fold) []int { return r.Hidden }))
}

// fitImages fits a network to each fold, with its hidden widths. The first one's training rows choose the augmentation.
func (r *Recipe) fitImages(
	ctx context.Context, stage string, d datasets.Data, folds []validate.Fold, hidden [][]int,
) (members []validate.Member, err error) {
	jobs := make([]gibbs.Job, len(folds))
	for m, fold := range folds {
		if jobs[m], err = r.imageJob(ctx, d.Subset(fold.Train), hidden[m], len(folds)); err != nil {
			return nil, err
		}
		if r.augmentation == nil {
			r.augmentation = &datasets.Augmentation{}
			if !r.Single {
				if *r.augmentation, err = gibbs.ChooseAugmentation(ctx, jobs[m].Problem, jobs[m].Settings); err != nil {
					return nil, err
				}
			}
		}
		jobs[m].Settings.Seed += uint64(m) << 32
		jobs[m].Settings.Augmentation = *r.augmentation
		jobs[m].Settings.Augmentation.Warp = min(r.augmentation.Warp, r.imageFit().mostWarp)
	}
	posteriors, err := r.Fit(ctx, stage, jobs)
	for m, p := range posteriors {
		members = append(members, validate.Member{Posterior: p, Fold: folds[m]})
		if p != nil {
			_, members[m].Hidden = p.Widths()
		}
	}
	return members, err
}
