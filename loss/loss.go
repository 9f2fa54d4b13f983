// Package loss defines losses, each written once as a gorgonia expression. A likelihood is one
// more loss, its negative log density with all its constants.
//
// A loss sees targets and outputs in the user's own units.
package loss

import (
	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/internal/op"
)

// Loss scores a model's outputs against targets. Lower is better.
type Loss interface {
	// Outputs checks the targets of d, and describes what the model must give for each row.
	Outputs(d datasets.Data) ([]Output, error)
	// Rows returns the vector of the losses of a batch's rows.
	Rows(b Batch) (*gorgonia.Node, error)
	// String names the loss. For a built-in loss, Parse reads the name back.
	String() string
}

// Likelihood is a loss that is −log p(y | outputs). Its methods take one row's outputs.
type Likelihood interface {
	Loss
	// LogProb returns the log density, or log probability, of y.
	LogProb(y float64, outputs []float64) float64
	// CDF returns the probability of a value at or below y.
	CDF(y float64, outputs []float64) float64
	// Moments returns the mean and variance of y.
	Moments(outputs []float64) (mean, variance float64)
}

// Classifier is a loss whose targets are the classes 0, 1, 2, ...
type Classifier interface {
	Loss
	// Probabilities sets p, which has an entry for each class, from one row's outputs.
	Probabilities(p, outputs []float64)
}

// Bounded is a loss whose values lie in a known range.
type Bounded interface {
	Loss
	// Range returns the least and the greatest value.
	Range() (lo, hi float64)
}

// Output is a number that a loss needs for each row. A network gives a raw number o, of about
// unit size, and the loss sees Centre + Scale·o or, if Positive is set, Scale·softplus(Centre + o).
type Output struct {
	Name     string  `json:"name"`
	Centre   float64 `json:"centre"`
	Scale    float64 `json:"scale"`
	Positive bool    `json:"positive,omitempty"`
	// Shared makes it one parameter for all rows, such as a noise level. Shared outputs come last.
	Shared bool `json:"shared,omitempty"`
	// Residual says that the loss depends on output k only through its difference from target k.
	// Both are then measured from Centre, so that a target far from zero keeps its digits.
	Residual bool `json:"residual,omitempty"`
	// Rough says that the loss has no useful gradient in the output, and is trained through its
	// expectation instead. A network then gives the loss Batch.Mean and Batch.Variance, and starts wide.
	Rough bool `json:"rough,omitempty"`
	// Paired says that each row is compared with a random row of the other class:
	// the loss sees the row's output less that row's.
	Paired bool `json:"paired,omitempty"`
	// Offset is subtracted from the losses in a graph, so that those far from zero keep their digits.
	Offset float64 `json:"offset,omitempty"`
}

// Offset returns what must be added to the result of Loss.Rows to give the loss itself.
func Offset(outputs []Output) (sum float64) {
	for _, out := range outputs {
		sum += out.Offset
	}
	return sum
}

// floor keeps a positive output, relative to its scale, above what float32 arithmetic can resolve.
const floor = 1e-6

// Value returns what the loss sees when the model gives o.
func (out Output) Value(o float64) float64 {
	if out.Positive {
		return out.Scale * (maths.Softplus(out.Centre+o) + floor)
	}
	return out.Centre + out.Scale*o
}

// Origin returns what is subtracted from the output, and from its target, in a graph.
func (out Output) Origin() float64 {
	if out.Residual {
		return out.Centre
	}
	return 0
}

// Node is Value less Origin, in a graph.
func (out Output) Node(o *gorgonia.Node) *gorgonia.Node {
	if out.Positive {
		return op.ScaleShift(op.Softplus(op.ScaleShift(o, 1, out.Centre)), out.Scale, out.Scale*floor)
	}
	return op.ScaleShift(o, out.Scale, out.Centre-out.Origin())
}

// Batch holds some rows, as nodes of one graph. Each vector has an entry for each row.
type Batch struct {
	// F has a vector for each output, and Y one for each target.
	F, Y []*gorgonia.Node
	// Raw is the model's result before scaling: a matrix with a row for each output that is not shared.
	Raw *gorgonia.Node
	// Mean and Variance, if not nil, are like Raw, which is then a draw from the independent normals that
	// they describe. A loss may return its expectation under those normals in place of its value.
	Mean, Variance *gorgonia.Node
	// Outputs are the maps from the model's numbers to F.
	Outputs []Output

	within *Within // the range that is declared for the loss
}

// normal returns the mean and variance of F[k], or nil if it is not known to be normal.
func (b Batch) normal(k int) (mean, variance op.Node) {
	if b.Mean == nil || b.Outputs[k].Positive {
		return nil, nil
	}
	out := b.Outputs[k]
	return out.Node(op.Row(b.Mean, k)), op.ScaleShift(op.Row(b.Variance, k), out.Scale*out.Scale, 0)
}
