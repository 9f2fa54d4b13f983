package audit

import (
	"fmt"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/forward"
	"github.com/temper/temper/internal/gradcheck"
	"github.com/temper/temper/internal/op"
	"github.com/temper/temper/internal/wiring"
	"github.com/temper/temper/nn"
)

// Model returns an error that names the first op whose gradient is wrong, or which lets one row of d affect another.
func Model(m forward.Model, d datasets.Data) error {
	if m.Graph.Portable() == nil {
		return nil
	}
	t := trial{columns: 13}
	x := m.Storage(t.columns)
	err := t.compile(func(g *engine.Graph) (op.Node, error) {
		return m.Build(arbitrary{g}, g.Leaf(x, len(x)/t.columns, t.columns))
	})
	if err != nil {
		return err
	}
	if err := gradcheck.Ops(t.nodes); err != nil {
		return fmt.Errorf("in the model, %w", err)
	}
	batch := forward.NewBatch(x, d, m.Features, nil)
	mixer, err := t.mixer(d.Len(), func(rows []int) { batch.Load(d.Subset(rows).Index) })
	if mixer == nil {
		return err
	}
	return fmt.Errorf("in the model, the op %v mixes the rows of a batch, so a row's output would depend on its "+
		"neighbours: work such a figure out beforehand, and give it as an input or a constant", mixer.Op())
}

// arbitrary is the nn.Params whose parameters are any small, unequal numbers.
type arbitrary struct{ graph *engine.Graph }

// Affine implements nn.Params.
func (a arbitrary) Affine(layer nn.Layer, h op.Node) op.Node {
	return wiring.Apply(layer, h, func(size int) op.Node { return a.graph.Leaf(gradcheck.Numbers(size, 0), size) })
}

// Param implements nn.Params.
func (a arbitrary) Param(p nn.Parameter) op.Node {
	return wiring.Natural(p, func(shape ...int) op.Node {
		return a.graph.Leaf(gradcheck.Numbers(max(p.Size, 1), len(p.Name)), shape...)
	})
}
