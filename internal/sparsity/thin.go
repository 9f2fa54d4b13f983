package sparsity

import (
	"cmp"
	"math"
	"slices"

	"github.com/temper/temper/variational"
)

// A fit with a limit on its weights thins them out between these shares of its steps, in so many stages. Before that the
// sds have not found their sizes, and after it the weights that remain make up for the others.
const thinFrom, thinTo, thinStages = 0.12, 0.7, 48

// Allowed returns the most weights that q may keep at a step, of so many. It falls by the same factor at each stage.
func Allowed(q *variational.Distribution, step, steps int) int {
	progress := (float64(step)/float64(steps) - thinFrom) / (thinTo - thinFrom)
	if q.MaxWeights == 0 || progress <= 0 {
		return math.MaxInt
	}
	left := 1 - math.Floor(min(progress, 1)*thinStages)/thinStages
	return int(float64(q.MaxWeights) * math.Pow(float64(q.Size())/float64(q.MaxWeights), left))
}

// Thin closes weights until at most so many are kept, and then whatever has no path to an output. Those go first whose
// mean is the fewest sds from 0: where the sd has settled, half the square of that is what closing one adds to α·n·risk.
func (n Network) Thin(most int) {
	type weight struct {
		logit *float32
		z     float64
	}
	var open []weight
	for _, b := range n.Q.Blocks {
		for i := 0; b.Gates != nil && i < b.Size(); i++ {
			if b.Kept(i) {
				open = append(open, weight{&b.Gates.Logit[i], math.Abs(float64(b.Mean[i])) / math.Exp(float64(b.LogSD[i]))})
			}
		}
	}
	slices.SortFunc(open, func(a, b weight) int { return cmp.Compare(a.z, b.z) })
	_, kept := n.Q.Count()
	for _, w := range open[:min(max(kept-most, 0), len(open))] {
		*w.logit = variational.Closed
	}
	n.Prune()
}

// Carry returns the numbers that remain in this part, of those of block k that remained in an earlier and larger one.
// Either part may be nil, for the whole.
func (p *Part) Carry(earlier *Part, k int, x []float32) []float32 {
	if earlier != nil {
		whole := make([]float32, earlier.whole.Blocks[k].Size())
		for j, i := range earlier.index[k] {
			whole[i] = x[j]
		}
		x = whole
	}
	return p.Pick(k, x)
}
