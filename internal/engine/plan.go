package engine

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/kernel"
)

// Plan is a compiled graph. It is not safe for concurrent use.
type Plan struct {
	forward, backward, both []func()
	buffers                 map[*gorgonia.Node][]float32
}

func newPlan(g *Graph, team *kernel.Team) *Plan {
	whole := newPlanner(g, team)
	shards := newShards(g, whole)
	whole.count(g.values...)
	whole.count(g.derived...)
	p := &Plan{buffers: whole.buffers}
	ahead := shards.schedule(g.values)
	between := whole.schedule(g.values, nil)
	back := shards.schedule(g.derived)
	rest := whole.schedule(g.derived, nil)
	p.forward, p.backward = slices.Concat(shards.step(ahead), between), slices.Concat(shards.step(back), rest)
	// The shards never read what the rest computes, so they can go there and back without a stop.
	p.both = slices.Concat(shards.step(ahead, back), between, rest)
	return p
}

// Forward computes the kept nodes from the leaves.
func (p *Plan) Forward() { run(p.forward) }

// Backward computes the gradients. It must follow Forward.
func (p *Plan) Backward() { run(p.backward) }

// Both is Forward and then Backward.
func (p *Plan) Both() { run(p.both) }

// Value returns the storage of a kept node or a gradient, which every run rewrites.
func (p *Plan) Value(n *gorgonia.Node) []float32 { return p.buffers[n] }

func run(steps []func()) {
	for _, step := range steps {
		step()
	}
}
