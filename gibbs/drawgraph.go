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

// fixed is the nn.Params of a graph whose parameters are given numbers.
type fixed struct {
	q          *variational.Distribution
	graph      *engine.Graph
	parameters [][]float32 // of each block
	leaves     gorgonia.Nodes
}

func newFixed(q *variational.Distribution) fixed {
	return fixed{q: q, parameters: make([][]float32, len(q.Blocks))}
}

// drawGraph runs any model at given values of its parameters, on up to blockRows rows.
type drawGraph struct {
	fixed
	plan       *engine.Plan
	x, outputs []float32
}

func newDrawGraph(p *Posterior) (*drawGraph, error) {
	d := &drawGraph{fixed: newFixed(p.Q), x: kernel.Alloc(len(p.Features) * blockRows)}
	var out *gorgonia.Node
	plan, err := engine.Compile(nil, func(g *engine.Graph) (err error) {
		d.graph = g
		if out, err = p.build(d, inputLeaf(g, d.x, blockRows)); err == nil {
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
func (d *fixed) Affine(l nn.Layer, h *gorgonia.Node) *gorgonia.Node {
	return op.Affine(d.leaf(l.Name, l.Units*(h.Shape()[0]+1)), h)
}

// Param implements nn.Params.
func (d *fixed) Param(p nn.Parameter) *gorgonia.Node {
	return variational.Natural(p, func(shape ...int) *gorgonia.Node { return d.leaf(p.Name, shape...) })
}

func (d *fixed) leaf(name string, shape ...int) *gorgonia.Node {
	k := slices.Index(d.q.Blocks, d.q.Block(name))
	if k < 0 {
		panic(fmt.Errorf("the posterior has no parameter called %q", name))
	}
	d.parameters[k] = kernel.Alloc(d.q.Blocks[k].Size())
	d.leaves = append(d.leaves, d.graph.Leaf(d.parameters[k], shape...))
	return d.leaves[len(d.leaves)-1]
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
