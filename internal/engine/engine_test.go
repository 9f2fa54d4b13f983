package engine_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
)

// expression is a function of leaves with the given shapes, whose numbers lie in [0.5, 1.5].
type expression struct {
	shapes [][]int
	build  func(x gorgonia.Nodes) op.Node
}

const batch = 19

func stock1(f func(op.Node) (op.Node, error)) expression {
	return expression{[][]int{{batch}}, func(x gorgonia.Nodes) op.Node { return gorgonia.Must(f(x[0])) }}
}

func stock2(f func(a, b op.Node) (op.Node, error), second ...int) expression {
	return expression{[][]int{{batch}, second}, func(x gorgonia.Nodes) op.Node { return gorgonia.Must(f(x[0], x[1])) }}
}

func function(f op.Function) expression {
	return expression{[][]int{{3, batch}}, func(x gorgonia.Nodes) op.Node { return f.Apply(op.ScaleShift(x[0], 4, -4)) }}
}

func labels(classes int) op.Node {
	y := make([]float32, batch)
	for i := range y {
		y[i] = float32(i % classes)
	}
	return gorgonia.NewConstant(tensor.New(tensor.WithBacking(y)), gorgonia.WithName("labels"))
}

var expressions = map[string]expression{
	"abs": stock1(gorgonia.Abs), "sin": stock1(gorgonia.Sin), "cos": stock1(gorgonia.Cos),
	"exp": stock1(gorgonia.Exp), "log": stock1(gorgonia.Log), "neg": stock1(gorgonia.Neg),
	"square": stock1(gorgonia.Square), "sqrt": stock1(gorgonia.Sqrt), "inverse": stock1(gorgonia.Inverse),
	"tanh": stock1(gorgonia.Tanh), "sigmoid": stock1(gorgonia.Sigmoid), "log1p": stock1(gorgonia.Log1p),
	"expm1": stock1(gorgonia.Expm1), "softplus": stock1(gorgonia.Softplus), "rectify": stock1(gorgonia.Rectify),
	"cube, interpreted": stock1(gorgonia.Cube),

	"add": stock2(gorgonia.Add, batch), "sub": stock2(gorgonia.Sub, batch), "pow": stock2(gorgonia.Pow, batch),
	"mul": stock2(gorgonia.HadamardProd, batch), "div": stock2(gorgonia.HadamardDiv, batch),
	"max": stock2(gorgonia.MaxBetween, batch), "min": stock2(gorgonia.MinBetween, batch),
	"times a scalar": stock2(gorgonia.HadamardProd), "less a scalar": stock2(gorgonia.Sub),
	"matrix product, interpreted": {[][]int{{3, 4}, {4, batch}}, func(x gorgonia.Nodes) op.Node {
		return gorgonia.Must(gorgonia.Mul(x[0], x[1]))
	}},

	"relu":                    function(op.Function{Name: "relu", Value: kernel.ReLU, Grad: kernel.ReLUGrad}),
	"silu":                    function(op.Function{Name: "silu", Value: kernel.SiLU, Grad: kernel.SiLUGrad}),
	"own square and softplus": {[][]int{{batch}}, func(x gorgonia.Nodes) op.Node { return op.Softplus(op.Square(x[0])) }},
	"affine":                  {[][]int{{5 * 4}, {3, batch}}, func(x gorgonia.Nodes) op.Node { return op.Affine(x[0], x[1]) }},
	"affine, one to one":      {[][]int{{2}, {1, batch}}, func(x gorgonia.Nodes) op.Node { return op.Affine(x[0], x[1]) }},
	"perturb": {[][]int{{batch}, {batch}}, func(x gorgonia.Nodes) op.Node {
		return op.Perturb(x[0], x[1], labels(3))
	}},
	"cross-entropy": {[][]int{{4, batch}}, func(x gorgonia.Nodes) op.Node {
		return op.CrossEntropy(op.ScaleShift(x[0], 3, 200), labels(4))
	}},
	"rows, stack and repeat": {[][]int{{2, batch}, {1}}, func(x gorgonia.Nodes) op.Node {
		return op.Stack(op.Mul(op.Row(x[0], 1), op.Repeat(x[1], batch)), op.Row(x[0], 0), op.Row(x[0], 1))
	}},
	"a slice that is read after its source": {[][]int{{4, batch}}, func(x gorgonia.Nodes) op.Node {
		whole := op.Square(x[0])
		middle := op.Gather(op.Gathering{1, 2}, whole)
		return op.Mul(op.Gather(op.Gathering{3, 0}, op.Exp(op.Log(whole))), op.Add(op.Log(middle), middle))
	}},
	"shared values over several tiles": {[][]int{{3 * engine.Tile}, {3 * engine.Tile}}, func(x gorgonia.Nodes) op.Node {
		sum := op.Add(x[0], x[1])
		return op.Div(op.Mul(op.Log(sum), op.Mul(sum, sum)), op.Exp(op.Sub(sum, op.Const(1))))
	}},
}

// compiled is an expression with its leaves' storage, the last being the weights of its result.
type compiled struct {
	*engine.Plan
	data          [][]float32
	leaves, grads gorgonia.Nodes
	out           op.Node
}

func compile(t *testing.T, e expression) (c compiled) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	plan, err := engine.Compile(nil, func(g *engine.Graph) (err error) {
		leaf := func(shape []int) op.Node {
			data := make([]float32, tensor.Shape(shape).TotalSize())
			for i := range data {
				data[i] = 0.5 + random.Float32()
			}
			c.data, c.leaves = append(c.data, data), append(c.leaves, g.Leaf(data, shape...))
			return c.leaves[len(c.leaves)-1]
		}
		for _, shape := range e.shapes {
			leaf(shape)
		}
		c.out = e.build(c.leaves)
		weights := leaf(c.out.Shape())
		c.grads, err = g.Gradients(c.out, weights, c.leaves[:len(e.shapes)])
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	c.Plan = plan
	c.Forward()
	c.Backward()
	return c
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for name, e := range expressions {
		t.Run(name, func(t *testing.T) {
			c := compile(t, e)
			at := func(x *float32, v float32) []float32 {
				defer func(old float32) { *x = old }(*x)
				*x = v
				c.Forward()
				return slices.Clone(c.Value(c.out))
			}
			for k, node := range c.grads {
				c.Forward()
				c.Backward()
				for i, got := range slices.Clone(c.Value(node))[:min(len(c.data[k]), 100)] {
					const h = 1.0 / 1024
					up, down := at(&c.data[k][i], c.data[k][i]+h), at(&c.data[k][i], c.data[k][i]-h)
					kernel.Sub(up, up, down)
					if want := kernel.Dot(up, c.data[len(c.grads)]) / (2 * h); !near(float64(got), want, 0.02) {
						t.Errorf("input %d, element %d: gradient %v, finite difference %v", k, i, got, want)
					}
				}
			}
		})
	}
}

func TestPlanMatchesGorgoniasMachine(t *testing.T) {
	for name, e := range expressions {
		t.Run(name, func(t *testing.T) {
			c := compile(t, e)
			for k, leaf := range c.leaves {
				var v any = c.data[k][0]
				if !leaf.IsScalar() {
					v = tensor.New(tensor.WithShape(leaf.Shape()...), tensor.WithBacking(slices.Clone(c.data[k])))
				}
				if err := gorgonia.Let(leaf, v); err != nil {
					t.Fatal(err)
				}
			}
			nodes := append(gorgonia.Nodes{c.out}, c.grads...)
			values := make([]gorgonia.Value, len(nodes))
			for k, n := range nodes {
				gorgonia.Read(n, &values[k])
			}
			if err := gorgonia.NewTapeMachine(c.out.Graph()).RunAll(); err != nil {
				t.Fatal(err)
			}
			for k, n := range nodes {
				want, ok := values[k].Data().([]float32)
				if !ok {
					want = []float32{values[k].Data().(float32)}
				}
				if !slices.EqualFunc(c.Value(n), want, func(a, b float32) bool { return near(float64(a), float64(b), 1e-4) }) {
					t.Errorf("result %d: the plan gives %v, gorgonia %v", k, c.Value(n), want)
				}
			}
		})
	}
}

func TestOnlyInterpretedOpsAllocate(t *testing.T) {
	for name, e := range expressions {
		c := compile(t, e)
		allocations := testing.AllocsPerRun(3, func() { c.Forward(); c.Backward() })
		if (allocations > 0) != strings.HasSuffix(name, "interpreted") {
			t.Errorf("%s allocates %v times a run", name, allocations)
		}
	}
}

func TestPanicWhileBuildingIsAnError(t *testing.T) {
	_, err := engine.Compile(nil, func(g *engine.Graph) error {
		op.Row(g.Leaf(make([]float32, 6), 2, 3), 2)
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "no column 2") {
		t.Errorf("got the error %v", err)
	}
}

func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*max(1, math.Abs(want))
}
