package variational

import (
	"slices"

	"github.com/temper/temper/internal/maths"
)

// unitGates returns the logits of the gates on the units of block k, or nil if they have none.
func (q *Distribution) unitGates(k int) []float32 {
	if !q.Chain || k+1 == len(q.Blocks) {
		return nil
	}
	return q.Blocks[k+1].GroupLogit
}

// Inclusion returns, for each input of the first block, the probability that its gates are open:
// the lesser of its group's, and of the likeliest weight's to a unit with an open path to an output.
func (q *Distribution) Inclusion() []float64 {
	b, live := q.Blocks[0], q.liveUnits()[0]
	inclusion := make([]float64, b.Inputs)
	for i := range inclusion {
		for u := range b.Units {
			if live[u] {
				inclusion[i] = max(inclusion[i], b.Gate(u*b.Inputs+i))
			}
		}
		if b.Group != nil {
			inclusion[i] = min(inclusion[i], sigmoid(b.GroupLogit[b.Group[i]]))
		}
	}
	return inclusion
}

// liveUnits says, for each block, which of its units have a path of kept weights to an output.
func (q *Distribution) liveUnits() [][]bool {
	live := make([][]bool, len(q.Blocks))
	for k := len(q.Blocks) - 1; k >= 0; k-- {
		live[k] = make([]bool, q.Blocks[k].Units)
		feedsNext := q.Chain && k+1 < len(q.Blocks) && q.Blocks[k+1].Inputs > 0
		for u := range live[k] {
			live[k][u] = !feedsNext || q.Blocks[k+1].uses(u, live[k+1])
		}
	}
	return live
}

// uses reports whether a kept weight leads from the input to a live unit.
func (b *Block) uses(input int, live []bool) bool {
	for u, alive := range live {
		if alive && b.Kept(u*b.Inputs+input) {
			return true
		}
	}
	return false
}

// InputCosts returns, for each group of the first block, by how much the KL would fall if its gate closed.
func (q *Distribution) InputCosts() []float64 {
	b := q.Blocks[0]
	costs := make([]float64, len(b.GroupLogit))
	for k := range costs {
		costs[k] = -maths.Logit(b.Prior.group(k))
	}
	q.eachKL(0, func(group int, kl float64) {
		if group >= 0 {
			costs[group] += kl
		}
	})
	return costs
}

// CloseGroups closes the given groups of the first block, and then the gates of every input
// and unit that has no path of kept weights to an output. Closed groups never open again.
func (q *Distribution) CloseGroups(inputs []int) {
	for _, group := range inputs {
		q.Blocks[0].GroupLogit[group] = Closed
	}
	for k, live := range q.liveUnits() {
		b := q.Blocks[k]
		if b.Group == nil {
			continue
		}
		gates, open := filled(len(b.GroupLogit), Closed), 0.0
		for i, group := range b.Group {
			if gates[group] == Closed && b.uses(i, live) {
				gates[group] = Open
				open++
			}
		}
		b.GroupLogit = gates
		if b.Prior.LearnInclusion {
			b.Prior.GroupInclusion = rate(open, float64(len(gates)))
		}
	}
}

// Prune fixes every gate at Open or Closed, whichever is likelier. It also closes what has no open
// path to an output.
func (q *Distribution) Prune() {
	q.CloseGroups(nil)
	for k, live := range q.liveUnits() {
		b := q.Blocks[k]
		for i := range b.Logit {
			if live[b.unitOf(i)] && b.Kept(i) {
				b.Logit[i] = Open
			} else {
				b.Logit[i] = Closed
			}
		}
	}
}

// pruned reports whether the block has gates, and all of them are fixed.
func (b *Block) pruned() bool {
	return b.Logit != nil && !slices.ContainsFunc(b.Logit, isRandom)
}
