package variational

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// gated returns a network of two inputs in one group and two hidden units, with every gate random.
func gated() *Distribution {
	random, q := rand.New(rand.NewPCG(3, 4)), &Distribution{Chain: true}
	for _, b := range []*Block{{Inputs: 2, Units: 2, Group: []int32{0, 0}}, {Inputs: 2, Units: 1, Group: []int32{0, 1}}} {
		numbers := func(n int, mean float64) []float32 { return scatter(random, make([]float32, n), mean, 1) }
		b.Mean, b.LogSD, b.Logit = numbers(b.Size(), 0), numbers(b.Size(), -1), numbers(b.Size(), 0)
		b.GroupLogit = numbers(int(b.Group[1])+1, 1)
		b.Prior = BlockPrior{SD: 0.8, Inclusion: 0.1, GroupInclusion: 0.3}
		q.Blocks = append(q.Blocks, b)
	}
	return q
}

// The KL is the mean, over every pattern of the gates, of the log of its probability over its prior probability, and
// of the KLs of the slabs in use. A weight behind a closed group keeps to its prior, and so costs nothing.
func TestKLOfGatesMatchesEnumeration(t *testing.T) {
	q := gated()
	first, last := q.Blocks[0], q.Blocks[1]
	const input, unit0, unit1 = 1, 2, 4 // the bits of the groups' gates; those of the weights follow
	behind := []int{input | unit0, input | unit0, input | unit1, input | unit1, unit0, unit1, unit0, unit1, 0}
	logits := slices.Concat(first.GroupLogit, last.GroupLogit, first.Logit, last.Logit)
	means, logSDs := slices.Concat(first.Mean, last.Mean), slices.Concat(first.LogSD, last.LogSD)
	var want float64
	for pattern := range 1 << len(logits) {
		chance, cost := 1.0, 0.0
		for k, logit := range logits {
			p, prior, open, i := sigmoid(logit), 0.3, pattern>>k&1 == 1, k-3
			if i >= 0 {
				prior = 0.1
			}
			if !open {
				p, prior = 1-p, 1-prior
			}
			chance *= p
			if i >= 0 && pattern&behind[i] != behind[i] {
				continue
			}
			cost += math.Log(p / prior)
			if i >= 0 && open {
				m, s := float64(means[i])/0.8, math.Exp(float64(logSDs[i]))/0.8
				cost += (m*m+s*s-1)/2 - math.Log(s)
			}
		}
		want += chance * cost
	}
	if got := q.KL(); math.Abs(got-want) > 1e-9 {
		t.Errorf("the KL is %v, want %v", got, want)
	}
}

func TestAnInputCostsWhatClosingItSaves(t *testing.T) {
	q := gated()
	q.Blocks[0].GroupLogit[0] = Open
	open, cost := q.KL(), q.InputCosts()[0]
	q.Blocks[0].GroupLogit[0] = Closed
	if saved := open - q.KL(); math.Abs(cost-saved) > 1e-9 {
		t.Errorf("the cost is %v, and closing saves %v", cost, saved)
	}
}

func TestADistributionIsAtItsOwnPrior(t *testing.T) {
	pruned := gated()
	pruned.Prune()
	for _, q := range []*Distribution{gated(), pruned} {
		if kl := q.Around(0.5).KL(); !(math.Abs(kl) < 1e-7) {
			t.Errorf("the KL is %v", kl)
		}
	}
}
