package op

import (
	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
)

// CrossEntropy returns −log softmax(logits)[label] for each column of logits. It does not overflow.
func CrossEntropy(logits, labels Node) Node {
	classes := logits.Shape()[0]
	row := func(x []float32, k int) []float32 { return x[k*len(x)/classes : (k+1)*len(x)/classes] }

	value := func(out []float32, in [][]float32) func() {
		logits, labels, batch := in[0], in[1], len(out)
		top, term := kernel.Alloc(batch), kernel.Alloc(batch)
		return func() {
			copy(top, logits)
			for k := 1; k < classes; k++ {
				kernel.Max(top, top, row(logits, k))
			}
			clear(out)
			for k := range classes {
				kernel.Sub(term, row(logits, k), top)
				kernel.Exp(term, term)
				kernel.Add(out, out, term)
			}
			kernel.Log(out, out)
			for i, label := range labels {
				out[i] += top[i] - logits[int(label)*batch+i]
			}
		}
	}
	gradient := func(out []float32, in [][]float32) func() {
		logits, labels, loss, grad, batch := in[0], in[1], in[2], in[3], len(in[1])
		logSum := kernel.Alloc(batch)
		return func() {
			for i, label := range labels {
				logSum[i] = loss[i] + logits[int(label)*batch+i]
			}
			for k := range classes {
				p := row(out, k)
				kernel.Sub(p, row(logits, k), logSum)
				kernel.Exp(p, p)
				kernel.Mul(p, p, grad)
			}
			for i, label := range labels {
				out[int(label)*batch+i] -= grad[i]
			}
		}
	}
	return engine.Op{
		Name: "cross-entropy", Shape: []int{logits.Shape()[1]}, Bind: value, ByColumn: true, Fixed: 1,
		Grad: func(in gorgonia.Nodes, out, grad Node) gorgonia.Nodes {
			return gorgonia.Nodes{
				engine.Op{Name: "cross-entropy'", Shape: logits.Shape(), Bind: gradient, ByColumn: true}.Apply(in[0], in[1], out, grad),
			}
		},
	}.Apply(logits, labels)
}

// Pick returns, from each column of x, the entry in the row that labels gives.
func Pick(x, labels Node) Node {
	n := x.Shape()[1]
	return engine.Op{
		Name: "pick", Shape: []int{n}, Fixed: 1,
		Bind: func(out []float32, in [][]float32) func() {
			return func() {
				for i, label := range in[1] {
					out[i] = in[0][int(label)*n+i]
				}
			}
		},
		Grad: func(_ gorgonia.Nodes, _, grad Node) gorgonia.Nodes {
			return gorgonia.Nodes{engine.Op{
				Name: "pick'", Shape: x.Shape(),
				Bind: func(out []float32, in [][]float32) func() {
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
		Bind: func(out []float32, in [][]float32) func() {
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
