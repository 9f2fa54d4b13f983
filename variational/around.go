package variational

import (
	"math"
	"slices"
)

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

func loose(logits []float32) []float32 {
	logits = slices.Clone(logits)
	for i, l := range logits {
		logits[i] = min(max(l, -priorLogit), priorLogit)
	}
	return logits
}

// Independent reports whether all the parameters are independent normals, or fixed at 0.
// They are not while a gate is random.
func (q *Distribution) Independent() bool {
	isRandom := func(logit float32) bool { return logit != Open && logit != Closed }
	return q.Mixing == nil && !slices.ContainsFunc(q.Blocks, func(b *Block) bool {
		return b.Positive || slices.ContainsFunc(b.Logit, isRandom) || slices.ContainsFunc(b.GroupLogit, isRandom)
	})
}

// Normals returns the mean and variance of each parameter's slab, or 0 for one that is not kept.
func (b *Block) Normals() (mean, variance []float32) {
	mean, variance = make([]float32, b.Size()), make([]float32, b.Size())
	for i := range mean {
		if b.Kept(i) {
			mean[i], variance[i] = b.Mean[i], float32(math.Exp(2*float64(b.LogSD[i])))
		}
	}
	return mean, variance
}
