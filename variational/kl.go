package variational

import (
	"math"

	"github.com/temper/temper/variational/divergence"
)

// KL returns the KL divergence of q from its prior: a sum over every parameter and gate.
func (q *Distribution) KL() float64 {
	sum := q.dependence()
	for k, b := range q.Blocks {
		for group, l := range b.GroupLogit {
			sum += divergence.Bernoulli(sigmoid(l)).KL(divergence.Bernoulli(b.Prior.group(group)))
		}
		q.eachKL(k, func(_ int, kl float64) { sum += kl })
	}
	return sum
}

// eachKL calls add with the group of each parameter of block k, and with its KL times the
// probability that the gates on its input and its unit are open.
func (q *Distribution) eachKL(k int, add func(group int, kl float64)) {
	b, groups, units := q.Blocks[k], chances(q.Blocks[k].GroupLogit), chances(q.unitGates(k))
	for i := range b.Mean {
		share, group := 1.0, b.groupOf(i)
		if group >= 0 {
			share = groups[group]
		}
		if units != nil {
			share *= units[b.unitOf(i)]
		}
		if share > 0 {
			add(group, share*b.parameterKL(i))
		}
	}
}

func chances(logits []float32) (p []float64) {
	for _, l := range logits {
		p = append(p, sigmoid(l))
	}
	return p
}

func (b *Block) parameterKL(i int) float64 {
	slab := divergence.Normal{Mean: float64(b.Mean[i]), Var: math.Exp(2 * float64(b.LogSD[i]))}
	if b.Prior.Kind != "" {
		kl := b.Gate(i) * b.surprise().kl(slab)
		if b.Logit != nil {
			kl += divergence.Bernoulli(b.Gate(i)).KL(divergence.Bernoulli(b.Prior.gate(i)))
		}
		return kl
	}
	prior := b.Prior.slab(i)
	if b.Logit == nil {
		return slab.KL(prior)
	}
	return divergence.SpikeSlab{Inclusion: b.Gate(i), Slab: slab}.KL(divergence.SpikeSlab{Inclusion: b.Prior.gate(i), Slab: prior})
}
