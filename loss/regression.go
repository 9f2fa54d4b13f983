package loss

import (
	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/op"
)

// Squared is (y − f)², summed over the targets.
type Squared struct{}

func (Squared) String() string { return "squared" }

// Outputs implements Loss.
func (Squared) Outputs(d datasets.Data) ([]Output, error) { return locations(d), nil }

// Rows implements Loss.
func (Squared) Rows(b Batch) (*gorgonia.Node, error) { return sumOfResiduals(b, op.Square), nil }

// sumOfResiduals adds cost(y − f) over the targets.
func sumOfResiduals(b Batch, cost func(residual op.Node) op.Node) op.Node {
	sum := cost(op.Sub(b.Y[0], b.F[0]))
	for k := 1; k < len(b.Y); k++ {
		sum = op.Add(sum, cost(op.Sub(b.Y[k], b.F[k])))
	}
	return sum
}
