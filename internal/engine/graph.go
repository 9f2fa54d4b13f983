package engine

import (
	"fmt"
	"sync"

	_ "go4.org/unsafe/assume-no-moving-gc" // gorgonia panics at start-up with an older version
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/temper/temper/internal/abort"
	"github.com/temper/temper/internal/kernel"
)

// building serialises work on graphs, since gorgonia shares pools and constants between them.
var building sync.Mutex

// Graph is a graph under construction. Its methods panic on misuse, and Compile recovers.
type Graph struct {
	expr    *gorgonia.ExprGraph
	leaves  map[*gorgonia.Node]leaf
	batch   int            // the number of columns in the leaves that hold a batch
	values  gorgonia.Nodes // what Plan.Forward computes
	derived gorgonia.Nodes // what Plan.Backward computes
}

// leaf says where a leaf's numbers come from. Only one that holds a batch has fill.
type leaf struct {
	data []float32
	fill func(dst []float32, offset int)
}

// Compile lets build describe a graph and returns its plan, which runs large steps on team.
// Build runs the code of models and losses, so a panic in it comes back as an error.
func Compile(team *kernel.Team, build func(*Graph) error) (plan *Plan, err error) {
	building.Lock()
	defer building.Unlock()
	defer abort.CatchAll(&err)
	g := &Graph{expr: gorgonia.NewGraph(), leaves: map[*gorgonia.Node]leaf{}}
	if err := build(g); err != nil {
		return nil, err
	}
	return newPlan(g, team), nil
}

// Leaf returns a node that reads data, as a scalar, a vector or a row-major matrix of the given shape.
func (g *Graph) Leaf(data []float32, shape ...int) *gorgonia.Node {
	return g.add(leaf{data: data}, shape)
}

// Batch is Leaf for data that has a column, or a number, for each row of a batch.
func (g *Graph) Batch(data []float32, shape ...int) *gorgonia.Node {
	return g.add(leaf{data, func(dst []float32, offset int) { copy(dst, data[offset:]) }}, shape)
}

// Stream is Batch for a matrix that is made afresh in each run. Several threads may call fill at once, for the numbers from offset on.
func (g *Graph) Stream(fill func(dst []float32, offset int), rows, cols int) *gorgonia.Node {
	return g.add(leaf{fill: fill}, []int{rows, cols})
}

func (g *Graph) add(l leaf, shape []int) (n *gorgonia.Node) {
	name := gorgonia.WithName(fmt.Sprint("leaf", len(g.leaves))) // gorgonia merges leaves of one name
	if len(shape) == 0 {
		n = gorgonia.NewScalar(g.expr, tensor.Float32, name)
	} else {
		n = gorgonia.NewTensor(g.expr, tensor.Float32, len(shape), gorgonia.WithShape(shape...), name)
	}
	if l.data != nil && size(n) != len(l.data) {
		panic(fmt.Errorf("engine: %d numbers for a leaf of shape %v", len(l.data), shape))
	}
	if g.leaves[n] = l; l.fill != nil {
		g.batch = shape[len(shape)-1]
	}
	return n
}

// Keep makes Plan.Forward compute the nodes and Plan.Value return them.
func (g *Graph) Keep(nodes ...*gorgonia.Node) { g.values = append(g.values, nodes...) }

// Then makes Plan.Backward compute the nodes. That may run again and again, if all that it shares with Forward is kept.
func (g *Graph) Then(nodes ...*gorgonia.Node) { g.derived = append(g.derived, nodes...) }

// Gradients returns, for each node of wrt, the gradient of the sum of out·weight.
// Plan.Backward computes them. List wrt from the inputs towards out.
func (g *Graph) Gradients(out, weight *gorgonia.Node, wrt gorgonia.Nodes) (gorgonia.Nodes, error) {
	grads, err := gorgonia.Backpropagate(gorgonia.Nodes{out}, gorgonia.Nodes{weight}, wrt)
	if err != nil {
		return nil, fmt.Errorf("the loss cannot be differentiated in every parameter: %w", err)
	}
	g.Keep(out)
	for i := range grads {
		g.derived = append(g.derived, grads[len(grads)-1-i]) // last layer first, while it is in cache
	}
	return grads, nil
}

func size(n *gorgonia.Node) int { return n.Shape().TotalSize() }
