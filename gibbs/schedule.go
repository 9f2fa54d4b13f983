package gibbs

import (
	"math"

	"github.com/temper/temper/variational"
)

// reviews are the shares of the steps at which a fit with gates reviews its inputs and units, and at the
// last of which it prunes. A group pays for all its weights, so they must have thinned out before the first.
var reviews = [...]float64{0.3, 0.38, 0.46, 0.58, 0.7}

const (
	// warmUp is the share of the steps over which the learning rate rises.
	warmUp = 0.02
	// gateSpeed is the learning rate of gates over that of slabs: a logit has much further to go than a weight.
	gateSpeed = 6
)

// reviewsDue returns the number of reviews that come before a step.
func (f *Fitter) reviewsDue(step int) (n int) {
	if _, gated := f.problem.Family.(variational.SpikeSlab); !gated {
		return 0
	}
	for n < len(reviews) && float64(step) >= reviews[n]*float64(f.settings.Steps) {
		n++
	}
	return n
}

// learnsGates reports whether the gates are still free.
func (f *Fitter) learnsGates() bool {
	family, gated := f.problem.Family.(variational.SpikeSlab)
	return gated && (family.Soft || f.reviewed < len(reviews))
}

// ramp returns the share of its full weight that the KL has at a step.
func (f *Fitter) ramp(step int) float64 {
	if f.settings.Ramp < 0 {
		return 1
	}
	return min((float64(step)+0.5)/float64(f.settings.Steps)/f.settings.Ramp, 1)
}

// schedule returns the rates and the KL's weight at a step.
func (f *Fitter) schedule(step int) variational.Step {
	progress := (float64(step) + 0.5) / float64(f.settings.Steps)
	s := variational.Step{
		Number:   step,
		Rate:     f.settings.Rate * min(progress/warmUp, (1+math.Cos(math.Pi*progress))/2),
		KLWeight: f.ramp(step) / float64(f.posterior.Rows),
	}
	if f.learnsGates() {
		s.GateRate = gateSpeed * s.Rate
	}
	return s
}
