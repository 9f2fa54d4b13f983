package gibbs

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// prepare holds the review that is due, if any, and makes sure that the graph suits the next step.
func (f *Fitter) prepare() error {
	if due := f.reviewsDue(f.step); due > f.reviewed {
		if err := f.review(); err != nil {
			return err
		}
		f.reviewed, f.graph, f.part = due, nil, nil
		if !f.learnsGates() {
			f.posterior.Q.Prune()
		}
	}
	if f.graph != nil && f.convex == (f.standIn() != nil) {
		return nil
	}
	return f.compile(&variational.Learner{Estimator: f.settings.Estimator, Moments: f.moments})
}

// compile builds the graph of the posterior as it stands, for training if the learner has Moments. It fills in the rest of the learner.
func (f *Fitter) compile(learner *variational.Learner) (err error) {
	p, standIn := f.open(), f.standIn()
	f.convex = standIn != nil
	if f.convex {
		p.Loss, p.Outputs = standIn, slices.Clone(p.Outputs)
		for k := range p.Outputs {
			p.Outputs[k].Rough = false
		}
	}
	learner.Q, learner.Family, learner.Prior = p.Q, f.problem.Family, f.problem.Prior
	learner.Seed, learner.Team = f.settings.Seed, f.team
	if f.graph, err = p.compile(f.problem.Data, f.settings.Batch, learner); err == nil {
		learner.Draw(f.step)
	}
	return err
}

// standIn returns the hinge loss that takes the place of a 0-1 loss for the first steps of a new fit, or nil.
// The 0-1 loss is flat wherever a model is confidently wrong, and indifferent to the size of its weights.
func (f *Fitter) standIn() loss.Loss {
	if f.settings.Start != nil || 5*f.step >= 3*f.settings.Steps {
		return nil
	}
	switch l := f.problem.Loss.(type) {
	case loss.ZeroOne:
		return loss.Hinge(l)
	case loss.Ranking:
		return loss.Ranking{Hinge: true}
	}
	return nil
}

// round takes the steps up to the next multiple of variational.Round. They allocate nothing.
func (f *Fitter) round() error {
	steps, alpha := min(variational.Round, f.settings.Steps-f.step), f.posterior.Alpha
	scale := alpha / (f.meanWeight * float64(f.settings.Batch))
	var sum float64
	for range steps {
		f.graph.load(f.batches.at(f.step), scale)
		f.graph.Both()
		sum += kernel.Dot(f.graph.losses, f.graph.weights)
		if !maths.Finite(sum) {
			return f.diverged()
		}
		f.graph.learner.Update(f.schedule(f.step))
		f.step++
	}
	f.posterior.Trace.add(f.step, f.settings.Steps, steps, sum/alpha)
	return nil
}

// diverged explains losses that are not finite.
func (f *Fitter) diverged() error {
	wrong := func(l float32) bool { return !maths.Finite(float64(l)) }
	// If other rows are fine, so are the parameters.
	someFine := slices.ContainsFunc(f.graph.losses, func(l float32) bool { return !wrong(l) })
	if i := slices.IndexFunc(f.graph.losses, wrong); i >= 0 && (f.step == 0 || someFine) {
		target := float64(f.graph.targets[0][i]) + f.graph.origins[0]
		return fmt.Errorf("%w at step %d: the loss %v is %v for the target %v; check that it is defined at every output, "+
			"check the data for extreme values, or lower the learning rate from %v",
			ErrDiverged, f.step, f.problem.Loss, f.graph.losses[i], target, f.settings.Rate)
	}
	return fmt.Errorf("%w at step %d: lower the learning rate from %v, or check the data for extreme values",
		ErrDiverged, f.step, f.settings.Rate)
}

// open returns the posterior that the graph should compute: one without closed inputs and units. It sets f.part.
func (f *Fitter) open() *Posterior {
	p := *f.Current()
	f.part = p.Q.OpenPart()
	if f.part == nil {
		return &p
	}
	network := p.Model.(nn.Network)
	network.Hidden = slices.Clone(network.Hidden)
	for l := range network.Hidden {
		network.Hidden[l] = f.part.Blocks[l].Units
	}
	p.Model, p.Q = network, f.part.Distribution
	if len(p.Features) > 0 {
		p.Features = nil
		for _, j := range f.part.Inputs {
			p.Features = append(p.Features, f.posterior.Features[j])
		}
	}
	return &p
}
