package op

import (
	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
)

// Affine returns W·h + b for a batch h. The vector weights holds W, a row for each unit, and then b.
func Affine(weights, h Node) Node { return affine("affine", weights, h, true) }

// Linear is Affine without b, whose gradient is 0.
func Linear(weights, h Node) Node { return affine("linear", weights, h, false) }

func affine(name string, weights, h Node, biased bool) Node {
	inputs, batch := h.Shape()[0], h.Shape()[1]
	l := layer{inputs: inputs, units: weights.Shape()[0] / (inputs + 1), batch: batch, biased: biased}
	return engine.Op{
		Name: name, Shape: []int{l.units, batch}, Bind: l.forward,
		Grad: func(in gorgonia.Nodes, _, grad Node) gorgonia.Nodes {
			return gorgonia.Nodes{
				engine.Op{Name: name + "/weights", Shape: weights.Shape(), Bind: l.weightGrad}.Apply(grad, in[1]),
				engine.Op{Name: name + "/input", Shape: h.Shape(), Bind: l.inputGrad}.Apply(grad, in[0]),
			}
		},
	}.Apply(weights, h)
}

type layer struct {
	inputs, units, batch int
	biased               bool
}

func (l layer) split(weights []float32) (kernel.Matrix, []float32) {
	return kernel.Dense(weights[:l.units*l.inputs], l.units, l.inputs), weights[l.units*l.inputs:]
}

func (l layer) forward(m *engine.Machine, out []float32, in [][]float32) func() {
	w, bias := l.split(in[0])
	if !l.biased {
		bias = nil
	}
	y, h := kernel.Dense(out, l.units, l.batch), kernel.Dense(in[1], l.inputs, l.batch)
	return func() { m.Mul(m.Team, y, w, h, bias) }
}

func (l layer) weightGrad(m *engine.Machine, out []float32, in [][]float32) func() {
	dw, dbias := l.split(out)
	dy, h := kernel.Dense(in[0], l.units, l.batch), kernel.Dense(in[1], l.inputs, l.batch)
	sums := engine.Shared(m.Team, len(dy.Data), func(part, parts int) {
		lo, hi := kernel.Share(l.units, 1, part, parts)
		kernel.RowSums(dbias[lo:hi], dy.Data[lo*l.batch:], hi-lo, l.batch)
	})
	return func() {
		clear(dbias)
		if l.biased {
			sums()
		}
		m.Mul(m.Team, dw, dy, h.T(), nil)
	}
}

func (l layer) inputGrad(m *engine.Machine, out []float32, in [][]float32) func() {
	w, _ := l.split(in[1])
	dh, dy := kernel.Dense(out, l.inputs, l.batch), kernel.Dense(in[0], l.units, l.batch)
	return func() { m.Mul(m.Team, dh, w.T(), dy, nil) }
}
