package forward

import (
	"slices"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
	"github.com/temper/temper/internal/wiring"
	"github.com/temper/temper/nn"
)

// convolver sets y to a convolution of x, with filters that it finds for itself.
type convolver func(c kernel.Convolution, y, x []float32)

// convolving returns the node of a convolution that run computes.
func convolving(l nn.Layer, h op.Node, run convolver) op.Node {
	c := wiring.Convolution(l, h)
	return engine.Op{
		Name: "layer " + l.Name, Shape: []int{c.Area() * c.Filters, c.Columns},
		Bind: func(out []float32, in [][]float32) func() { return func() { run(c, out, in[0]) } },
	}.Apply(h)
}

// drawFilters returns the convolver of block k, which has so many filters. Each row draws them afresh, and uses that
// one draw at every place.
func (w *localWorker) drawFilters(k, filters int) convolver {
	if slices.Max(w.variance[k]) == 0 {
		return func(c kernel.Convolution, y, x []float32) { w.multiplier.Convolve(c, y, x, w.mean[k], 0, 1) }
	}
	transposed := func(parameters []float32) []float32 {
		t, weights := slices.Clone(parameters), len(parameters)-filters
		kernel.Transpose(t, parameters, filters, weights/filters)
		return t
	}
	mean, sd := transposed(w.mean[k]), transposed(w.variance[k])
	kernel.Sqrt(sd, sd)
	draw := func(dst []float32, row int) {
		kernel.Normal(dst, kernel.Key(w.key, uint64(k), uint64(row)), 0)
		kernel.MulAdd(dst, dst, sd, mean)
	}
	return func(c kernel.Convolution, y, x []float32) { w.multiplier.ConvolveEach(c, y, x, w.n, draw) }
}
