package variational

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/kernel"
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
		b.GroupLogit = filled(int(slices.Max(groups))+1, Open)
		b.Prior.GroupInclusion = maxInclusion
	}
	return nil
}

// Isotropic is the Gaussian family with one sd for the weights and biases of all layers.
// Named parameters, which have units of their own, keep an sd each.
type Isotropic struct{}

func (Isotropic) String() string              { return "isotropic" }
func (Isotropic) start(*Block, []int32) error { return nil }

// Full is the Gaussian family with a full covariance across all of a model's parameters, of which
// there may be MaxFull. It gives correlated parameters their true spread, which Gaussian understates.
type Full struct{}

// MaxFull is the most parameters that Full accepts. A step's work grows with their square.
const MaxFull = 2000

func (Full) String() string              { return "full" }
func (Full) start(*Block, []int32) error { return nil }

// Join makes q, which has all its blocks, a member of the family.
func (q *Distribution) Join(family Family) error {
	_, full := family.(Full)
	_, isotropic := family.(Isotropic)
	n := q.Size()
	switch {
	case (full || isotropic) && slices.ContainsFunc(q.Blocks, func(b *Block) bool { return b.Logit != nil }):
		return fmt.Errorf("the family %v cannot start from a fit with gates", family)
	case full && n > MaxFull:
		return fmt.Errorf("the model has %d parameters, and the family full takes at most %d: "+
			"use a smaller model, or the family gaussian", n, MaxFull)
	case !full:
		q.Mixing = nil
	case q.Mixing == nil && n > 1:
		q.Mixing = kernel.Alloc(n * (n - 1) / 2)
	}
	if isotropic {
		widest := float32(-kernel.MaxLogSD)
		for _, b := range q.layers() {
			widest = max(widest, slices.Max(b.LogSD))
		}
		for _, b := range q.layers() {
			kernel.Fill(b.LogSD, widest)
		}
	}
	return nil
}

func (q *Distribution) layers() []*Block {
	return slices.DeleteFunc(slices.Clone(q.Blocks), func(b *Block) bool { return b.Inputs == 0 })
}

func filled(n int, v float32) []float32 { return slices.Repeat([]float32{v}, n) }

func sigmoid(x float32) float64 { return maths.Sigmoid(float64(x)) }
