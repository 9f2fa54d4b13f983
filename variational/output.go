package variational

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
)

// Output is a model's result for a batch. Where Mean and Variance are not nil, Draw is normal
// with those moments, given all that comes before the last layer.
type Output struct{ Draw, Mean, Variance *gorgonia.Node }

// Output describes the result of the model that has just been built.
//
// Rough says that the loss needs the moments, whatever the estimator, and a wide start.
// Paired asks for the first half of the batch less the second, under the same parameters.
func (l *Learner) Output(result *gorgonia.Node, rough, paired bool) Output {
	plain := Output{Draw: result}
	if paired {
		plain.Draw = op.Contrast(result)
	}
	if len(l.factors) == 0 {
		return plain
	}
	f := l.factors[len(l.factors)-1]
	if f.output.Draw != result {
		return plain
	}
	if rough && f.fresh {
		kernel.Fill(f.LogSD, float32(math.Log(0.5/math.Sqrt(float64(f.Inputs+1)))))
	}
	switch {
	case f.estimator == Local && !paired:
		return f.output
	case l.Estimator == Weights && !rough && !paired,
		l.Moments == nil && f.Logit != nil && !f.pruned(), // moments would not be exact
		l.Q.Mixing != nil && f.Units > 1:
		return plain
	}
	// Build the layer again. Nothing reads the nodes of its first form.
	l.factors = l.factors[:len(l.factors)-1]
	h, affine := f.input, op.Affine
	if paired {
		h, affine = op.Contrast(h), op.Linear
	}
	if f = l.newFactor(f.Block, Local); l.Q.Mixing != nil {
		n := f.Size()
		f.root = &root{values: kernel.Alloc(n * n), dLogSD: kernel.Alloc(n)}
	}
	f.affine(h, affine)
	return f.output
}
