package loss

import (
	"cmp"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/internal/op"
)

// Squared is (y − f)², summed over the targets.
type Squared struct{}

func (Squared) String() string { return "squared" }

// Outputs implements Loss.
func (Squared) Outputs(d datasets.Data) ([]Output, error) { return locations(d), nil }

// Rows implements Loss.
func (Squared) Rows(b Batch) (*gorgonia.Node, error) {
	return b.sum(func(k int) op.Node { return op.Square(b.residual(k)) }), nil
}

// Absolute is |y − f|, summed over the targets. It is least at the median.
type Absolute struct{}

func (Absolute) String() string { return "absolute" }

// Outputs implements Loss.
func (Absolute) Outputs(d datasets.Data) ([]Output, error) { return robustLocations(d), nil }

// Rows implements Loss.
func (Absolute) Rows(b Batch) (*gorgonia.Node, error) {
	return b.sum(func(k int) op.Node { return op.Abs(b.residual(k)) }), nil
}

// Quantile is the pinball loss of a level τ between 0 and 1, summed over the targets:
// τ·(y − f) where y is above f, and (1 − τ)·(f − y) elsewhere. It is least at the τ quantile.
type Quantile float64

func (q Quantile) String() string { return spell("quantile", float64(q)) }

func (q Quantile) check() error {
	if !(q > 0 && q < 1) {
		return fmt.Errorf("the quantile's level is %v: it must lie between 0 and 1, as in quantile:0.9", float64(q))
	}
	return nil
}

// Outputs implements Loss.
func (q Quantile) Outputs(d datasets.Data) ([]Output, error) { return robustLocations(d), q.check() }

// Rows implements Loss.
func (q Quantile) Rows(b Batch) (*gorgonia.Node, error) {
	return b.sum(func(k int) op.Node {
		r := b.residual(k)
		return op.Add(op.ReLU(r), op.ScaleShift(r, float64(q)-1, 0))
	}), nil
}

// Huber is r²/2 while r = |y − f| is below δ, and δ·(r − δ/2) beyond, summed over the targets.
type Huber struct {
	// Delta is δ, in the target's units. Zero means the scale of the output: for a network, the sd of the
	// target without its outliers, and for any other model 1.
	Delta float64
}

func (h Huber) String() string { return spell("huber", h.Delta) }

// Outputs implements Loss.
func (h Huber) Outputs(d datasets.Data) ([]Output, error) {
	return robustLocations(d), maths.CheckSetting("Huber's δ", h.Delta)
}

// Rows implements Loss.
func (h Huber) Rows(b Batch) (*gorgonia.Node, error) {
	return b.sum(func(k int) op.Node {
		r := op.Abs(b.residual(k))
		inner := op.Min(r, op.Const(cmp.Or(h.Delta, b.Outputs[k].Scale)))
		return op.Mul(inner, op.Sub(r, op.ScaleShift(inner, 0.5, 0)))
	}), nil
}
