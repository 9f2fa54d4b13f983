package op

import (
	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
)

// CrossEntropy returns −log softmax(logits)[label] for each column of logits. It does not overflow.
func CrossEntropy(logits, labels Node) Node {
	classes, batch := logits.Shape()[0], logits.Shape()[1]
	row := func(x []float32, k int) []float32 { return x[k*batch : (k+1)*batch] }

	value := func(_ *engine.Machine, out []float32, in [][]float32) func() {
		logits, labels := in[0], in[1]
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
	gradient := func(_ *engine.Machine, out []float32, in [][]float32) func() {
		logits, labels, loss, grad := in[0], in[1], in[2], in[3]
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
		Name: "cross-entropy", Shape: []int{batch}, Bind: value, Fixed: 1,
		Grad: func(in gorgonia.Nodes, out, grad Node) gorgonia.Nodes {
			return gorgonia.Nodes{
				engine.Op{Name: "cross-entropy'", Shape: logits.Shape(), Bind: gradient}.Apply(in[0], in[1], out, grad),
			}
		},
	}.Apply(logits, labels)
}
