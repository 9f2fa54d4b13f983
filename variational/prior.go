package variational

import (
	"fmt"
	"math"
	"slices"

	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational/divergence"
)

// Prior is a distribution over a model's parameters before the data.
type Prior interface {
	// start sets the slab of a new block's prior.
	start(b *Block) error
}

// Normal gives every parameter of a layer the prior N(0, σ²). By default each layer learns its σ,
// as the value that minimises the KL, and a named parameter, whose magnitude is unknown, has a vague
// prior: Cauchy with scale 10 or, if it is positive, σ = 10 for its logarithm.
type Normal struct {
	// SD, if positive, fixes every σ.
	SD float64
	// Gain, if positive, fixes a layer's σ at Gain/√inputs.
	Gain float64
}

func (p Normal) start(b *Block) error {
	switch {
	case !(p.SD >= 0 && p.Gain >= 0) || math.IsInf(p.SD+p.Gain, 0):
		return fmt.Errorf("the prior's sd is %v and its gain %v: both must be finite and not negative", p.SD, p.Gain)
	case p.SD > 0:
		b.Prior.SD = p.SD
	case b.Positive:
		b.Prior.SD = 10
	case b.Inputs == 0:
		return Cauchy{Scale: 10}.start(b)
	case p.Gain > 0:
		b.Prior.SD = p.Gain / math.Sqrt(float64(b.Inputs))
	default:
		b.Prior.SD, b.Prior.LearnSD = 1, true
	}
	return nil
}

// BlockPrior is the prior of one block.
type BlockPrior struct {
	// SD is the sd of every parameter's slab, whose mean is 0.
	SD float64 `json:"sd"`
	// Kind is empty for a normal slab. Otherwise it is "cauchy" or "laplace", with the scale SD, or "custom".
	Kind string `json:"kind,omitempty"`
	// Inclusion and GroupInclusion are the probabilities that a gate on a weight and on a group is open.
	Inclusion      float64 `json:"inclusion,omitempty"`
	GroupInclusion float64 `json:"group_inclusion,omitempty"`
	// LearnSD and LearnInclusion let a fit change SD, and Inclusion and GroupInclusion.
	LearnSD        bool `json:"learn_sd,omitempty"`
	LearnInclusion bool `json:"learn_inclusion,omitempty"`

	// Mean, LogSD and Logit, where not nil, give each parameter a prior of its own, and GroupLogit each
	// group. They take the place of 0, SD, Inclusion and GroupInclusion, and a fit never changes them.
	Mean, LogSD, Logit, GroupLogit []float32 `json:"-"`

	custom nn.Density
}

// slab returns the prior of parameter i, given that its gates are open.
func (p *BlockPrior) slab(i int) divergence.Normal {
	slab := divergence.Normal{Var: p.SD * p.SD}
	if p.Mean != nil {
		slab.Mean = float64(p.Mean[i])
	}
	if p.LogSD != nil {
		slab.Var = math.Exp(2 * float64(p.LogSD[i]))
	}
	return slab
}

// gate returns the prior probability that the gate of parameter i is open.
func (p *BlockPrior) gate(i int) float64 {
	if p.Logit != nil {
		return sigmoid(p.Logit[i])
	}
	return p.Inclusion
}

// group returns the prior probability that the gate of group k is open.
func (p *BlockPrior) group(k int) float64 {
	if p.GroupLogit != nil {
		return sigmoid(p.GroupLogit[k])
	}
	return p.GroupInclusion
}

// uniform reports whether all parameters have the same prior.
func (p *BlockPrior) uniform() bool {
	return p.Kind == "" && p.Mean == nil && p.LogSD == nil && p.Logit == nil
}

// Limits on what a prior learns. On pure noise a wide-open gate on a vanishing slab fits as well as
// a closed one, so without them nothing would say that an input is irrelevant.
const (
	maxInclusion = 0.5
	minSlabSD    = 0.1
	// MinSD is the least scale that a prior learns for parameters without gates.
	MinSD = 1e-3
)

// census holds sums over a block, in which g is the probability that a gate is open.
type census struct {
	open    float64 // Σ g
	squares float64 // Σ g·(mean² + variance)
}

// learn moves the learnt parts of the prior to the values that minimise the KL, within their limits.
func (b *Block) learn(c census) {
	if b.Prior.LearnSD && c.open > 0 {
		floor := MinSD
		if b.Logit != nil {
			floor = minSlabSD
		}
		b.Prior.SD = max(math.Sqrt(c.squares/c.open), floor)
	}
	if b.Prior.LearnInclusion {
		b.Prior.Inclusion = rate(c.open, float64(b.Size()))
	}
}

// rate returns open/all, kept away from 0 and capped.
func rate(open, all float64) float64 { return min(max(open, 0.5)/max(all, 1), maxInclusion) }

// priorLogit bounds the logits of a prior's gates, so that no posterior is infinitely far from it.
const priorLogit = 20

// Around returns a copy of q with every sd multiplied by scale, and with itself as its prior,
// which no fit changes. It has no correlations. Its KL is 0, but for about 2e-9 for each gate that is fixed.
func (q *Distribution) Around(scale float64) *Distribution {
	around := q.Clone()
	around.Mixing = nil
	for _, b := range around.Blocks {
		for i := range b.LogSD {
			b.LogSD[i] += float32(math.Log(scale))
		}
		b.Prior = BlockPrior{
			SD: b.Prior.SD, Inclusion: b.Prior.Inclusion, GroupInclusion: b.Prior.GroupInclusion,
			Mean: slices.Clone(b.Mean), LogSD: slices.Clone(b.LogSD), Logit: loose(b.Logit), GroupLogit: loose(b.GroupLogit),
		}
	}
	return around
}

// loose returns a copy of some logits, within ±priorLogit.
func loose(logits []float32) []float32 {
	logits = slices.Clone(logits)
	for i, l := range logits {
		logits[i] = min(max(l, -priorLogit), priorLogit)
	}
	return logits
}
