package forward

import (
	"slices"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
	"github.com/temper/temper/internal/wiring"
	"github.com/temper/temper/nn"
)

// values holds one draw of a block's parameters.
type values struct {
	dense  []float32
	sparse *kernel.Sparse // a layer's weights again, when most are zero
}

// compress chooses the sparse product for a layer with so many inputs, where it is the faster one.
func (v *values) compress(inputs int) {
	units := len(v.dense) / (inputs + 1)
	weights, allowed := v.dense[:units*inputs], 2*units*inputs/5
	for _, w := range weights {
		if w != 0 {
			if allowed--; allowed < 0 {
				return
			}
		}
	}
	v.sparse = kernel.Compress(kernel.Dense(weights, units, inputs))
}

// fixed runs a model on a number of rows, at one draw of its parameters after another. Each column of its
// result depends, to the last bit, on that column of x alone.
type fixed struct {
	x, result []float32

	plan       *engine.Plan
	graph      *engine.Graph
	blocks     []wiring.Block
	draw       []values    // of each block
	leaves     [][]float32 // of each named parameter
	multiplier kernel.Multiplier

	input      op.Node
	selections []selection
}

// selection holds the rows of x that a layer reads. They are the same for every draw, so they are copied once.
type selection struct {
	rows   op.Gathering
	values []float32
}

func newFixed(m Model, rows int) (f *fixed, err error) {
	f = &fixed{x: m.Storage(rows), blocks: m.Graph.Blocks, leaves: make([][]float32, len(m.Graph.Blocks))}
	var result op.Node
	f.plan, err = engine.Compile(nil, func(g *engine.Graph) (err error) {
		f.graph, f.input = g, leaf(g, f.x, rows)
		if result, err = m.Build(f, f.input); err == nil {
			g.Keep(result)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	f.result = f.plan.Value(result)
	return f, nil
}

func (f *fixed) block(name string) int {
	return slices.IndexFunc(f.blocks, func(b wiring.Block) bool { return b.Name == name })
}

// Affine implements nn.Params. Its op reads the draw where that lies, so no weights are copied.
func (f *fixed) Affine(l nn.Layer, h op.Node) op.Node {
	k, inputs, n := f.block(l.Name), h.Shape()[0], h.Shape()[1]
	if wiring.Convolves(l) {
		return convolving(l, h, func(c kernel.Convolution, y, x []float32) {
			f.multiplier.Convolve(c, y, x, f.draw[k].dense, 0, 1)
		})
	}
	return engine.Op{Name: "layer " + l.Name, Shape: []int{l.Units, n}, Bind: func(out []float32, in [][]float32) func() {
		y, x := kernel.Dense(out, l.Units, n), kernel.Dense(in[0], inputs, n)
		return func() {
			v := &f.draw[k]
			weights, biases := v.dense[:l.Units*inputs], v.dense[l.Units*inputs:]
			if v.sparse != nil {
				kernel.SparseMul(y, v.sparse, x, biases)
			} else {
				f.multiplier.Mul(y, kernel.Dense(weights, l.Units, inputs), x, biases)
			}
		}
	}}.Apply(f.selected(h))
}

// selected returns h or, if that only picks rows of x, a leaf that load fills with them.
func (f *fixed) selected(h op.Node) op.Node {
	if from := engine.Inputs(h); len(from) != 1 || from[0] != f.input {
		return h
	}
	rows, picks := engine.OpOf(h).Form.(op.Gathering)
	if !picks {
		return h
	}
	values := kernel.Alloc(h.Shape().TotalSize())
	f.selections = append(f.selections, selection{rows, values})
	return f.graph.Leaf(values, h.Shape()...)
}

// load must be called when x has changed.
func (f *fixed) load() {
	for _, s := range f.selections {
		n := len(s.values) / len(s.rows)
		for to, from := range s.rows {
			if from != op.Zero {
				copy(s.values[to*n:][:n], f.x[from*n:])
			}
		}
	}
}

// Param implements nn.Params.
func (f *fixed) Param(p nn.Parameter) op.Node {
	storage := kernel.Alloc(max(p.Size, 1))
	f.leaves[f.block(p.Name)] = storage
	return wiring.Natural(p, func(shape ...int) op.Node { return f.graph.Leaf(storage, shape...) })
}

// run sets the result from x, at a draw.
func (f *fixed) run(draw []values) {
	f.draw = draw
	for k, storage := range f.leaves {
		copy(storage, draw[k].dense)
	}
	f.plan.Forward()
}
