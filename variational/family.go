// Package variational holds the priors over a model's parameters, the families that approximate
// a Gibbs posterior, and the gradient step that moves a member of a family towards it.
package variational

import (
	"fmt"

	"github.com/temper/temper/internal/maths"
)

// Family is a set of distributions over a model's parameters.
type Family interface {
	// String names the family.
	String() string
	// start completes a new block, whose means are set. Groups numbers the source of each input.
	start(b *Block, groups []int32) error
}

// Gaussian is the mean-field family: every parameter is an independent normal.
type Gaussian struct{}

func (Gaussian) String() string              { return "gaussian" }
func (Gaussian) start(*Block, []int32) error { return nil }

// SpikeSlab is the sparse family: a weight is zero unless its gate is open, and then it is normal.
// One more gate covers all the weights of an input or a hidden unit. The prior has the same
// form, with Prior as its slab. Named parameters have no gates.
type SpikeSlab struct {
	// Inclusion is the prior probability that a weight's gate is open.
	// Zero learns one for each layer.
	Inclusion float64
	// NoGroups leaves out the gates on inputs and units.
	NoGroups bool
	// Soft leaves the gates on weights random. By default a fit prunes: it fixes each gate at its likelier
	// value, pays for that in the KL, and spends its last steps on the weights that remain.
	Soft bool
}

func (SpikeSlab) String() string { return "spike-slab" }

func (f SpikeSlab) start(b *Block, groups []int32) error {
	if !(f.Inclusion >= 0 && f.Inclusion < 1) {
		return fmt.Errorf("the prior inclusion probability is %v: it must lie between 0 and 1", f.Inclusion)
	}
	if b.Inputs == 0 {
		return nil
	}
	b.Logit = filled(len(b.Mean), startLogit)
	b.Prior.Inclusion, b.Prior.LearnInclusion = f.Inclusion, f.Inclusion == 0
	if b.Prior.LearnInclusion {
		b.Prior.Inclusion = maxInclusion
	}
	if !f.NoGroups {
		b.Group = groups
		b.GroupLogit = filled(groupCount(groups), Open)
		b.Prior.GroupInclusion = maxInclusion
	}
	return nil
}

// Estimator says how a step samples the expected risk.
type Estimator int

const (
	// Local draws each unit's pre-activation afresh for each row, from the normal with its mean
	// and variance. That is exact unless gates on weights are random, and has little variance.
	Local Estimator = iota
	// Weights draws one set of weights for a whole batch. A step costs about half as much.
	Weights
)

// String returns "local" or "weights".
func (e Estimator) String() string { return [...]string{"local", "weights"}[e] }

// MarshalText returns the estimator's name.
func (e Estimator) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText sets e from its name.
func (e *Estimator) UnmarshalText(text []byte) error {
	for _, *e = range []Estimator{Weights, Local} {
		if e.String() == string(text) {
			return nil
		}
	}
	return fmt.Errorf("unknown estimator %q: use local or weights", text)
}

func filled(n int, v float32) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = v
	}
	return x
}

func sigmoid(x float32) float64 { return maths.Sigmoid(float64(x)) }
