package engine_test

import (
	"slices"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
)

// networkResults returns the losses and gradients of a noisy network with a shared output, on a batch that suits
// shards. Without cut, its leaves do not say that they hold a batch. With centred, each loss depends on every row.
func networkResults(t *testing.T, threads int, cut, centred bool) (results [][]float32) {
	t.Helper()
	const inputs, units, classes, rows = 5, 70, 3, 256
	team := kernel.NewTeam(threads)
	defer team.Close()
	normal := func(key uint64, n int) []float32 {
		x := kernel.Alloc(n)
		kernel.Normal(x, key, 0)
		return x
	}
	var nodes gorgonia.Nodes
	plan, err := engine.Compile(team, func(g *engine.Graph) (err error) {
		batch, noise := g.Leaf, g.Leaf(normal(1, units*rows), units, rows)
		if cut {
			batch, noise = g.Batch, g.Stream(func(dst []float32, offset int) { kernel.Normal(dst, 1, offset) }, units, rows)
		}
		labels := normal(2, rows)
		kernel.Less(labels, labels, normal(3, rows))
		first, last, shared := g.Leaf(normal(4, units*(inputs+1)), units*(inputs+1)), g.Leaf(normal(5, classes*(units+1)), classes*(units+1)), g.Leaf(normal(6, 1), 1)
		h := op.ReLU(op.Add(op.Affine(first, batch(normal(7, inputs*rows), inputs, rows)), noise))
		logits := op.Affine(last, op.ScaleShift(h, 0.1, 0))
		losses := op.Add(op.CrossEntropy(logits, batch(labels, rows)), op.Mul(op.Row(logits, 2), op.Repeat(op.Exp(shared), rows)))
		if centred {
			losses = op.Mul(losses, op.Repeat(op.Total(op.ScaleShift(op.Row(logits, 0), 1.0/rows, 0)), rows))
		}
		nodes, err = g.Gradients(losses, batch(normal(8, rows), rows), gorgonia.Nodes{first, last, shared})
		nodes = append(nodes, losses)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	plan.Forward()
	if plan.Backward(); threads > 1 { // this run meets what the first left in the buffers
		plan.Both()
	}
	for _, n := range nodes {
		results = append(results, plan.Value(n))
	}
	return results
}

func TestShardsAndThreadsKeepTheResults(t *testing.T) {
	for _, centred := range []bool{false, true} {
		whole, sharded := networkResults(t, 1, false, centred), networkResults(t, 1, true, centred)
		for k := range whole {
			if !slices.EqualFunc(sharded[k], whole[k], func(a, b float32) bool { return near(float64(a), float64(b), 1e-4) }) {
				t.Errorf("centred %v: shards change result %d", centred, k)
			}
		}
		if !centred && slices.Equal(sharded[0], whole[0]) {
			t.Error("the sums were not rounded apart, so the graph had no shards")
		}
		for _, threads := range []int{2, 3, 7} {
			if !slices.EqualFunc(networkResults(t, threads, false, centred), whole, slices.Equal) ||
				!slices.EqualFunc(networkResults(t, threads, true, centred), sharded, slices.Equal) {
				t.Errorf("centred %v: %d threads change the results", centred, threads)
			}
		}
	}
}
