package op

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
)

// CheckImages panics unless h is a batch of the window's images, and the window has a place in them.
func CheckImages(w kernel.Window, h Node) {
	if !w.Valid() {
		panic(fmt.Errorf("a window of size %d, stride %d and padding %d does not fit images of %d×%d×%d",
			w.Size, w.Stride, w.Pad, w.Height, w.Width, w.Channels))
	}
	if h.Dims() != 2 || h.Shape()[0] != w.Inputs() {
		panic(fmt.Errorf("a batch of shape %v does not hold images of %d×%d×%d", h.Shape(), w.Height, w.Width, w.Channels))
	}
}

// Convolve returns W·taps + b at each place of a window, for a batch of images h. The weights are laid out as for Affine.
func Convolve(w kernel.Window, weights, h Node) Node {
	n, name := h.Shape()[1], fmt.Sprint("convolve", w)
	c := kernel.Convolution{Window: w, Filters: weights.Shape()[0] / (w.Taps() + 1), Columns: n}
	rows := c.Area() * c.Filters
	return engine.Op{
		Name: name, Form: c, Shape: []int{rows, n}, ByColumn: true, Whole: 1,
		Share: convolving(c, rows, func(m *kernel.Multiplier, c kernel.Convolution, out []float32, in [][]float32, part, parts int) {
			m.Convolve(c, out, in[1], in[0], part, parts)
		}),
		Grad: func(in gorgonia.Nodes, _, grad Node) gorgonia.Nodes {
			sums := func(m *kernel.Multiplier, c kernel.Convolution, out []float32, in [][]float32, part, parts int) {
				m.ConvolveSums(c, out, in[0], in[1], part, parts)
			}
			back := func(m *kernel.Multiplier, c kernel.Convolution, out []float32, in [][]float32, part, parts int) {
				m.ConvolveBack(c, out, in[1], in[0], part, parts)
			}
			return gorgonia.Nodes{filterGradient(name, c, sums, grad, in[1]), imageGradient(name, c, back, in[0], grad)}
		},
	}.Apply(weights, h)
}

// fuse returns the pooling of h as one op with the convolution that gives h, or nil if there is no such op.
func (p Pooling) fuse(h Node) Node {
	in := engine.Inputs(h)
	if len(in) == 0 || p.Mean || p.Size != 2 {
		return nil
	}
	c, convolves := engine.OpOf(h).Form.(kernel.Convolution)
	if down, across := c.Places(); !convolves || down != p.Height || across != p.Width {
		return nil
	}
	name, rows := fmt.Sprint("convolve and pool", c.Window), kernel.Pooled{Convolution: c}.Maxima()
	result := engine.Op{
		Name: name + "/choices", Shape: []int{2 * rows, c.Columns}, ByColumn: true, Whole: 1,
		Share: convolving(c, 2*rows, func(m *kernel.Multiplier, c kernel.Convolution, out []float32, in [][]float32, part, parts int) {
			m.Pool(kernel.Pooled{Convolution: c}, out, in[1], in[0], part, parts)
		}),
	}.Apply(in...)
	return engine.Op{
		Name: name, Shape: []int{rows, c.Columns}, ByColumn: true, Whole: 1, Fixed: 1,
		Share: func(_ engine.Machine, out []float32, in [][]float32) engine.Task {
			return engine.Tiled(len(out), func(_, lo, hi int) { copy(out[lo:hi], in[2][lo:]) })
		},
		Grad: func(in gorgonia.Nodes, _, grad Node) gorgonia.Nodes {
			sums := func(m *kernel.Multiplier, c kernel.Convolution, out []float32, in [][]float32, part, parts int) {
				m.PoolSums(kernel.Pooled{Convolution: c}, out, in[0], in[1], in[2], part, parts)
			}
			back := func(m *kernel.Multiplier, c kernel.Convolution, out []float32, in [][]float32, part, parts int) {
				m.PoolBack(kernel.Pooled{Convolution: c}, out, in[1], in[2], in[0], part, parts)
			}
			return gorgonia.Nodes{
				filterGradient(name, c, sums, grad, result, in[1]), imageGradient(name, c, back, in[0], grad, result),
			}
		},
	}.Apply(in[0], in[1], result)
}

// convolver does a part of one of a convolution's kernels.
type convolver func(m *kernel.Multiplier, c kernel.Convolution, out []float32, in [][]float32, part, parts int)

// convolving returns the Share of an op that runs a kernel. If its result is a batch of so many rows, and not 0, that
// gives the number of columns.
func convolving(c kernel.Convolution, rows int, run convolver) func(engine.Machine, []float32, [][]float32) engine.Task {
	return func(m engine.Machine, out []float32, in [][]float32) engine.Task {
		c := c
		if rows > 0 {
			c.Columns = len(out) / rows
		}
		return engine.Task{Work: c.Work(), Do: func(part, parts int) { run(&m[part], c, out, in, part, parts) }}
	}
}

// imageGradient returns the gradient in a convolution's images. The first of its kernel's inputs is the parameters.
func imageGradient(name string, c kernel.Convolution, run convolver, in ...Node) Node {
	return engine.Op{
		Name: name + "/input", Shape: []int{c.Inputs(), c.Columns}, ByColumn: true, Whole: 1, Share: convolving(c, c.Inputs(), run),
	}.Apply(in...)
}

// filterGradient returns the gradient in a convolution's parameters. Threads share its partial sums, which are then added.
func filterGradient(name string, c kernel.Convolution, run convolver, in ...Node) Node {
	sums := engine.Op{Name: name + "/sums", Shape: []int{c.SumsSize()}, Share: convolving(c, 0, run)}
	total := engine.Op{Name: name + "/weights", Shape: []int{c.Parameters()}}
	total.Share = func(_ engine.Machine, out []float32, in [][]float32) engine.Task {
		return engine.Task{Work: 8 * int64(len(in[0])), Do: func(part, parts int) { c.AddSums(out, in[0], part, parts) }}
	}
	return total.Apply(sums.Apply(in...))
}
