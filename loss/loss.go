package loss

import (
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/engine"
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

// sum adds a cost over the targets.
func (b Batch) sum(cost func(k int) op.Node) op.Node {
	sum := cost(0)
	for k := 1; k < len(b.Y); k++ {
		sum = op.Add(sum, cost(k))
	}
	return sum
}

func (b Batch) residual(k int) op.Node { return op.Sub(b.Y[k], b.F[k]) }

// Rows returns l.Rows(b), or an error that names l if that fails, panics or has the wrong shape.
func Rows(l Loss, b Batch) (rows *gorgonia.Node, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the loss %v: %w", l, err)
		}
	}()
	defer engine.Recover(&err)
	if rows, err = l.Rows(b); err != nil {
		return nil, fmt.Errorf("%w (the graph is float32: make constants with loss.Const)", err)
	}
	if rows == nil || rows.Dims() != 1 || !rows.Shape().Eq(b.Y[0].Shape()) {
		return nil, errors.New("it must give a vector with a number for each row (to multiply vectors, use HadamardProd)")
	}
	return rows, nil
}
