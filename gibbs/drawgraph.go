package gibbs

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// drawGraph runs any model at given values of its parameters, on up to blockRows rows.
type drawGraph struct {
	q          *variational.Distribution
	graph      *engine.Graph
	plan       *engine.Plan
	parameters [][]float32 // of each block
	x, outputs []float32
}

func newDrawGraph(p *Posterior) (*drawGraph, error) {
	d := &drawGraph{q: p.Q, parameters: make([][]float32, len(p.Q.Blocks)), x: kernel.Alloc(len(p.Features) * blockRows)}
	var out *gorgonia.Node
	plan, err := engine.Compile(nil, func(g *engine.Graph) (err error) {
		d.graph = g
		if out, err = p.Model.Build(d, inputLeaf(g, d.x, blockRows), p.modelOutputs()); err == nil {
			g.Keep(out)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	d.plan, d.outputs = plan, plan.Value(out)
	return d, nil
}

// Affine implements nn.Params.
func (d *drawGraph) Affine(l nn.Layer, h *gorgonia.Node) *gorgonia.Node {
	return op.Affine(d.leaf(l.Name, l.Units*(h.Shape()[0]+1)), h)
}

// Param implements nn.Params.
func (d *drawGraph) Param(p nn.Parameter) *gorgonia.Node {
	if p.Size == 0 {
		return d.leaf(p.Name)
	}
	return d.leaf(p.Name, p.Size)
}

func (d *drawGraph) leaf(name string, shape ...int) *gorgonia.Node {
	k := slices.Index(d.q.Blocks, d.q.Block(name))
	if k < 0 {
		panic(fmt.Errorf("the posterior has no parameter called %q", name))
	}
	d.parameters[k] = kernel.Alloc(d.q.Blocks[k].Size())
	return d.graph.Leaf(d.parameters[k], shape...)
}

// apply appends to dst the outputs for x, which has a row for each feature and n columns.
func (d *drawGraph) apply(dst []float32, parameters [][]float32, x []float32, n int) []float32 {
	for k, values := range parameters {
		copy(d.parameters[k], values)
	}
	for j := range len(d.x) / blockRows {
		copy(d.x[j*blockRows:], x[j*n:][:n])
	}
	d.plan.Forward()
	for row := range slices.Chunk(d.outputs, blockRows) {
		dst = append(dst, row[:n]...)
	}
	return dst
}
