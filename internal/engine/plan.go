package engine

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/kernel"
)

// Plan is a compiled graph. It is not safe for concurrent use.
type Plan struct {
	forward, backward []func()
	buffers           map[*gorgonia.Node][]float32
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

// planner turns nodes into steps. To keep a run in cache, it reuses a buffer as soon as its
// last reader has been planned, and chains neighbouring element-wise ops over small tiles.
type planner struct {
	*Graph
	machine  *Machine
	buffers  map[*gorgonia.Node][]float32
	readers  map[*gorgonia.Node]int // those not yet planned; kept nodes have one that never is
	constant map[*gorgonia.Node]bool
	free     map[int][][]float32 // by size
	steps    []func()
	chain    chain
}

func newPlan(g *Graph, team *kernel.Team) *Plan {
	p := planner{
		Graph:    g,
		machine:  &Machine{Team: team},
		buffers:  map[*gorgonia.Node][]float32{},
		readers:  map[*gorgonia.Node]int{},
		constant: map[*gorgonia.Node]bool{},
		free:     map[int][][]float32{},
	}
	for _, n := range slices.Concat(g.values, g.derived) {
		p.count(n)
	}
	return &Plan{forward: p.schedule(g.values), backward: p.schedule(g.derived), buffers: p.buffers}
}

func (p *planner) count(n *gorgonia.Node) {
	p.readers[n]++
	if p.readers[n] == 1 {
		for _, child := range p.children(n) {
			p.count(child)
		}
	}
}

func (p *planner) schedule(nodes gorgonia.Nodes) []func() {
	p.steps = nil
	for _, n := range nodes {
		p.visit(n)
	}
	p.endChain()
	return p.steps
}

// visit plans n after whatever it needs.
func (p *planner) visit(n *gorgonia.Node) {
	if p.buffers[n] != nil {
		return
	}
	children := p.children(n)
	if len(children) == 0 {
		p.source(n)
		return
	}
	in := make([][]float32, len(children))
	for i, child := range children {
		p.visit(child)
		in[i] = p.buffers[child]
	}
	op := translate(n, children)
	if op.Each == nil {
		p.buffers[n] = p.take(size(n))
		p.add(op.Bind(p.machine, p.buffers[n], in))
		p.release(children)
		return
	}
	for i, child := range children {
		if len(in[i]) != size(n) {
			in[i] = p.broadcast(child, size(n))
		}
	}
	p.release(children) // first, so that the op can work in place
	p.buffers[n] = p.take(size(n))
	if p.chain.size != size(n) {
		p.endChain()
	}
	p.chain.add(op.Each, p.buffers[n], in)
}

// source finds the storage of a leaf or a constant.
func (p *planner) source(n *gorgonia.Node) {
	switch {
	case p.leaves[n] != nil:
		p.buffers[n] = p.leaves[n]
	case n.Value() != nil:
		p.buffers[n], p.constant[n] = floats(n.Value()), true
	default:
		panic(fmt.Errorf("the node %s has no value", n.Name()))
	}
}

// broadcast returns a buffer that holds the scalar n in every place.
func (p *planner) broadcast(n *gorgonia.Node, size int) []float32 {
	scalar, wide := p.buffers[n], kernel.Alloc(size)
	if len(scalar) != 1 {
		panic(fmt.Errorf("an element-wise op has inputs of %d and of %d numbers", len(scalar), size))
	}
	fill := func() { kernel.Fill(wide, scalar[0]) }
	if p.constant[n] {
		fill()
	} else {
		p.add(fill)
	}
	return wide
}

func (p *planner) take(size int) []float32 {
	free := p.free[size]
	if len(free) == 0 {
		return kernel.Alloc(size)
	}
	p.free[size] = free[:len(free)-1]
	return free[len(free)-1]
}

func (p *planner) release(nodes gorgonia.Nodes) {
	for _, n := range nodes {
		p.readers[n]--
		if p.readers[n] == 0 && p.leaves[n] == nil && !p.constant[n] {
			p.free[size(n)] = append(p.free[size(n)], p.buffers[n])
		}
	}
}

func (p *planner) add(step func()) {
	p.endChain()
	p.steps = append(p.steps, step)
}

func (p *planner) endChain() {
	if p.chain.size > 0 {
		p.steps = append(p.steps, p.chain.step(p.machine.Team))
	}
	p.chain = chain{}
}
