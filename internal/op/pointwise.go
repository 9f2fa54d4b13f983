package op

import (
	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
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
		Bind: func(_ *engine.Machine, out []float32, in [][]float32) func() {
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
func (p Pointwise) tabulate(_ *engine.Machine, out []float32, in [][]float32) func() {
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

// Pick returns, from each column of x, the entry in the row that labels gives.
func Pick(x, labels Node) Node {
	n := x.Shape()[1]
	return engine.Op{
		Name: "pick", Shape: []int{n}, Fixed: 1,
		Bind: func(_ *engine.Machine, out []float32, in [][]float32) func() {
			return func() {
				for i, label := range in[1] {
					out[i] = in[0][int(label)*n+i]
				}
			}
		},
		Grad: func(_ gorgonia.Nodes, _, grad Node) gorgonia.Nodes {
			return gorgonia.Nodes{engine.Op{
				Name: "pick'", Shape: x.Shape(),
				Bind: func(_ *engine.Machine, out []float32, in [][]float32) func() {
					return func() {
						clear(out)
						for i, label := range in[1] {
							out[int(label)*n+i] = in[0][i]
						}
					}
				},
			}.Apply(grad, labels)}
		},
	}.Apply(x, labels)
}

// Rival returns, for each column of x, the number of its largest row other than the one that labels gives.
func Rival(x, labels Node) Node {
	rows, n := x.Shape()[0], x.Shape()[1]
	return engine.Op{
		Name: "rival", Shape: []int{n},
		Bind: func(_ *engine.Machine, out []float32, in [][]float32) func() {
			return func() {
				for i, label := range in[1] {
					best := -1
					for k := range rows {
						if k != int(label) && (best < 0 || in[0][k*n+i] > in[0][best*n+i]) {
							best = k
						}
					}
					out[i] = float32(best)
				}
			}
		},
	}.Apply(x, labels)
}

// SumRows returns the sum of the rows of x, as a matrix of one row.
func SumRows(x Node) Node {
	rows, n := x.Shape()[0], x.Shape()[1]
	return engine.Op{
		Name: "sum rows", Shape: []int{1, n},
		Bind: func(_ *engine.Machine, out []float32, in [][]float32) func() {
			return func() {
				copy(out, in[0])
				for k := 1; k < rows; k++ {
					kernel.Add(out, out, in[0][k*n:][:n])
				}
			}
		},
		Grad: func(_ gorgonia.Nodes, _, grad Node) gorgonia.Nodes {
			return gorgonia.Nodes{engine.Op{
				Name: "sum rows'", Shape: x.Shape(),
				Bind: func(_ *engine.Machine, out []float32, in [][]float32) func() {
					return func() {
						for k := range rows {
							copy(out[k*n:], in[0])
						}
					}
				},
			}.Apply(grad)}
		},
	}.Apply(x)
}

// Contrast returns the first half of the columns of x, less the second half.
func Contrast(x Node) Node {
	rows, n := x.Shape()[0], x.Shape()[1]/2
	halves := func(x []float32, k int) (first, second []float32) { return x[2*k*n:][:n], x[(2*k+1)*n:][:n] }
	return engine.Op{
		Name: "contrast", Shape: []int{rows, n},
		Bind: func(_ *engine.Machine, out []float32, in [][]float32) func() {
			return func() {
				for k := range rows {
					first, second := halves(in[0], k)
					kernel.Sub(out[k*n:][:n], first, second)
				}
			}
		},
		Grad: func(_ gorgonia.Nodes, _, grad Node) gorgonia.Nodes {
			return gorgonia.Nodes{engine.Op{
				Name: "contrast'", Shape: x.Shape(),
				Bind: func(_ *engine.Machine, out []float32, in [][]float32) func() {
					return func() {
						for k := range rows {
							first, second := halves(out, k)
							copy(first, in[0][k*n:])
							kernel.Neg(second, first)
						}
					}
				},
			}.Apply(grad)}
		},
	}.Apply(x)
}

// Total returns the sum of x, as a vector of one number. It has no gradient.
func Total(x Node) Node {
	return engine.Op{Name: "total", Shape: []int{1}, Bind: func(_ *engine.Machine, out []float32, in [][]float32) func() {
		return func() { out[0] = float32(kernel.Sum(in[0])) }
	}}.Apply(x)
}
