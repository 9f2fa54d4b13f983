package gibbs

import (
	"math"

	"github.com/temper/temper/variational"
)

// phase is a part of a fit with gates. Without them, a fit has only the first.
type phase int

const (
	// weightGates learns the gates on weights, with every group open. A group's gate pays for all of
	// its weights, so learning it while they are dense would close inputs that matter.
	weightGates phase = iota
	// allGates also learns the gates on inputs and units.
	allGates
	// pruned has every gate fixed.
	pruned
)

// The shares of the steps at which the later phases start, and of the learning rate's warm-up.
const (
	allGatesFrom = 0.4
	prunedFrom   = 0.7
	warmUp       = 0.02
)

// gateSpeed is the learning rate of gates over that of slabs: a logit has much further to go than a weight.
const gateSpeed = 3

// phaseAt returns the phase of a step. It changes only between rounds.
func (f *Fitter) phaseAt(step int) phase {
	family, gated := f.problem.Family.(variational.SpikeSlab)
	progress := float64(step-step%variational.Round) / float64(f.settings.Steps)
	switch {
	case gated && !family.Soft && (progress >= prunedFrom || step == f.settings.Steps):
		return pruned
	case gated && !family.NoGroups && progress >= allGatesFrom:
		return allGates
	}
	return weightGates
}

// schedule returns the rates and the KL's weight at a step.
func (f *Fitter) schedule(step int) variational.Step {
	progress := (float64(step) + 0.5) / float64(f.settings.Steps)
	s := variational.Step{
		Number:   step,
		Rate:     f.settings.Rate * min(progress/warmUp, (1+math.Cos(math.Pi*progress))/2),
		KLWeight: 1 / float64(f.posterior.Rows),
	}
	if progress < f.settings.Ramp {
		s.KLWeight *= progress / f.settings.Ramp
	}
	if _, gated := f.problem.Family.(variational.SpikeSlab); gated && f.phase != pruned {
		s.GateRate = gateSpeed * s.Rate
	}
	return s
}
