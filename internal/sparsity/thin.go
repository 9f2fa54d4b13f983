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

// Thin closes weights until at most so many are kept, and then whatever has no path to an output.
func (n Network) Thin(most int) {
	var open []ranked
	for _, b := range n.Q.Blocks {
		if b.Gates != nil {
			open = append(open, rank(b)...)
		}
	}
	slices.SortFunc(open, byScore)
	_, kept := n.Q.Count()
	for _, w := range open[:min(max(kept-most, 0), len(open))] {
		*w.logit = variational.Closed
	}
	n.Prune()
}

// ranked is the gate of a weight, which closes the sooner the lower its score is.
type ranked struct {
	logit *float32
	score float64
}

func byScore(a, b ranked) int { return cmp.Compare(a.score, b.score) }

// rank scores the weights that a layer keeps. Where an sd has settled, closing a weight adds (mean/sd)²/2 to α·n·risk.
// But that is for one weight alone: in a wide layer each looks idle, and all would go. So it is scored as a share of
// its sum over the weights that outlast it there. Layers then keep about equally many, times the fourth root of their size.
func rank(b *variational.Block) (open []ranked) {
	for i, mean := range b.Mean {
		if b.Kept(i) {
			z := float64(mean) / math.Exp(float64(b.LogSD[i]))
			open = append(open, ranked{&b.Gates.Logit[i], z * z})
		}
	}
	slices.SortFunc(open, byScore)
	sum, share := math.SmallestNonzeroFloat64, math.Pow(float64(b.Size()), 0.25)
	for i, w := range slices.Backward(open) {
		sum += w.score
		open[i].score = share * w.score / sum
	}
	return open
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
