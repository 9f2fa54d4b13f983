package op

import (
	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
)

// Pointwise is a function of several vectors that Go code computes in float64, one element at a time.
type Pointwise struct {
	Name string
	// Free is the number of inputs, at the start, that have a gradient.
	Free int
	// At returns the function at x, and sets its slope in each free input.
	At func(x, slope []float64) float64
}

// Apply returns the function of the given vectors.
func (p Pointwise) Apply(in ...Node) Node {
	n := in[0].Shape().TotalSize()
	table := engine.Op{Name: p.Name + "/table", Shape: []int{p.Free + 1, n}, Bind: p.tabulate}.Apply(in...)
	return engine.Op{
		Name: p.Name, Shape: []int{n}, Fixed: 1,
		Bind: func(out []float32, in [][]float32) func() {
			return func() { copy(out, in[p.Free]) }
		},
		Grad: func(_ gorgonia.Nodes, _, grad Node) (grads gorgonia.Nodes) {
			for k := range p.Free {
				grads = append(grads, Mul(grad, Row(table, k+1)))
			}
			return grads
		},
	}.Apply(append(in[:p.Free:p.Free], table)...)
}

// tabulate writes a row of values, and then a row for each slope. It skips the work for repeated inputs.
func (p Pointwise) tabulate(out []float32, in [][]float32) func() {
	n, x, slope := len(in[0]), make([]float64, len(in)), make([]float64, p.Free)
	return func() {
		var value float64
		for i := range n {
			same := i > 0
			for k := range x {
				same = same && x[k] == float64(in[k][i])
				x[k] = float64(in[k][i])
			}
			if !same {
				value = p.At(x, slope)
			}
			out[i] = float32(value)
			for k, s := range slope {
				out[(k+1)*n+i] = float32(s)
			}
		}
	}
}
