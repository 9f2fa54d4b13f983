package engine

import (
	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/kernel"
)

// Plan is a compiled graph. It is not safe for concurrent use.
type Plan struct {
	forward, backward []func()
	buffers           map[*gorgonia.Node][]float32
}

func newPlan(g *Graph, team *kernel.Team) *Plan {
	whole := newPlanner(g, team)
	shards := newShards(g, whole)
	whole.count(g.values...)
	whole.count(g.derived...)
	schedule := func(nodes gorgonia.Nodes) []func() {
		return append(shards.schedule(nodes), whole.schedule(nodes, nil)...)
	}
	return &Plan{forward: schedule(g.values), backward: schedule(g.derived), buffers: whole.buffers}
}

// Forward computes the kept nodes from the leaves.
func (p *Plan) Forward() { run(p.forward) }

// Backward computes the gradients. It must follow Forward.
func (p *Plan) Backward() { run(p.backward) }

// Value returns the storage of a kept node or a gradient, which every run rewrites.
func (p *Plan) Value(n *gorgonia.Node) []float32 { return p.buffers[n] }

func run(steps []func()) {
	for _, step := range steps {
		step()
	}
}
