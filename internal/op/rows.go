package op

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
)

// Row returns row k of the matrix x, as a vector.
func Row(x Node, k int) Node {
	rows, cols := x.Shape()[0], x.Shape()[1]
	if k < 0 || k >= rows {
		panic(fmt.Errorf("there is no column %d: the batch has %d, numbered from 0", k, rows))
	}
	return engine.Op{
		Name: fmt.Sprint("row ", k), Shape: []int{cols}, ByColumn: true,
		Bind: func(out []float32, in [][]float32) func() {
			return func() { copy(out, in[0][k*len(out):]) }
		},
		Grad: func(_ gorgonia.Nodes, _, grad Node) gorgonia.Nodes {
			return gorgonia.Nodes{engine.Op{
				Name: fmt.Sprint("row' ", k), Shape: x.Shape(), ByColumn: true,
				Bind: func(out []float32, in [][]float32) func() {
					return func() {
						clear(out)
						copy(out[k*len(in[0]):], in[0])
					}
				},
			}.Apply(grad)}
		},
	}.Apply(x)
}

// Stack returns the matrix whose rows are the given vectors.
func Stack(rows ...Node) Node {
	cols := rows[0].Shape().TotalSize()
	return engine.Op{
		Name: "stack", Shape: []int{len(rows), cols},
		Bind: func(out []float32, in [][]float32) func() {
			return func() {
				for k, row := range in {
					copy(out[k*cols:], row)
				}
			}
		},
		Grad: func(in gorgonia.Nodes, _, grad Node) gorgonia.Nodes {
			grads := make(gorgonia.Nodes, len(in))
			for k := range in {
				grads[k] = Row(grad, k)
			}
			return grads
		},
	}.Apply(rows...)
}

// Repeat returns a vector that holds the one number of x n times.
func Repeat(x Node, n int) Node {
	return engine.Op{
		Name: "repeat", Shape: []int{n}, ByColumn: true, Whole: 1,
		Bind: func(out []float32, in [][]float32) func() {
			return func() { kernel.Fill(out, in[0][0]) }
		},
		Grad: func(_ gorgonia.Nodes, _, grad Node) gorgonia.Nodes {
			return gorgonia.Nodes{engine.Op{
				Name: "repeat'", Shape: x.Shape(), Additive: true,
				Bind: func(out []float32, in [][]float32) func() {
					return func() { out[0] = float32(kernel.Sum(in[0])) }
				},
			}.Apply(grad)}
		},
	}.Apply(x)
}

// SumRows returns the sum of the rows of x, as a matrix of one row.
func SumRows(x Node) Node {
	rows, n := x.Shape()[0], x.Shape()[1]
	return engine.Op{
		Name: "sum rows", Shape: []int{1, n},
		Bind: func(out []float32, in [][]float32) func() {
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
				Bind: func(out []float32, in [][]float32) func() {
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
		Bind: func(out []float32, in [][]float32) func() {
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
				Bind: func(out []float32, in [][]float32) func() {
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
	return engine.Op{Name: "total", Shape: []int{1}, Bind: func(out []float32, in [][]float32) func() {
		return func() { out[0] = float32(kernel.Sum(in[0])) }
	}}.Apply(x)
}
