package nn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/wiring"
	"github.com/temper/temper/nn"
)

// differentiated is a compiled function of some leaves, with the gradients of its result's product with a direction.
type differentiated struct {
	random            *rand.Rand
	graph             *engine.Graph
	leaves, gradients [][]float32
	nodes             gorgonia.Nodes
	result, direction []float32
	plan              *engine.Plan
}

func (d *differentiated) numbers(n int) []float32 {
	x := kernel.Alloc(n)
	kernel.Normal(x, d.random.Uint64(), 0)
	kernel.ScaleShift(x, x, 0.4, 0)
	return x
}

func (d *differentiated) leaf(x []float32, shape ...int) *gorgonia.Node {
	d.leaves, d.nodes = append(d.leaves, x), append(d.nodes, d.graph.Leaf(x, shape...))
	return d.nodes[len(d.nodes)-1]
}

func (d *differentiated) Affine(l nn.Layer, h *gorgonia.Node) *gorgonia.Node {
	return wiring.Apply(l, h, func(size int) *gorgonia.Node { return d.leaf(d.numbers(size), size) })
}

func (*differentiated) Param(nn.Parameter) *gorgonia.Node { return nil }

func differentiate(t *testing.T, build func(d *differentiated) *gorgonia.Node) *differentiated {
	t.Helper()
	d := &differentiated{random: rand.New(rand.NewPCG(1, 2))}
	var result *gorgonia.Node
	var gradients gorgonia.Nodes
	plan, err := engine.Compile(nil, func(g *engine.Graph) (err error) {
		d.graph = g
		result = build(d)
		d.direction = d.numbers(result.Shape().TotalSize())
		gradients, err = g.Gradients(result, g.Leaf(d.direction, result.Shape()...), d.nodes)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	plan.Both()
	d.plan, d.result = plan, plan.Value(result)
	for _, n := range gradients {
		d.gradients = append(d.gradients, slices.Clone(plan.Value(n)))
	}
	return d
}

func TestGradientsOfConvolutionsAndPoolsMatchFiniteDifferences(t *testing.T) {
	d := differentiate(t, func(d *differentiated) *gorgonia.Node {
		w := nn.Window{Height: 11, Width: 13, Channels: 2, Size: 3, Pad: 1}
		h := d.Affine(nn.Layer{Units: 3, Window: w}, d.leaf(d.numbers(11*13*2*3), 11*13*2, 3))
		fused, shape := nn.MaxPool(h, w.Result(3), 2)
		h, _ = nn.MaxPool(nn.Tanh.Apply(h), w.Result(3), 2)
		h = nn.Add(h, fused)
		w = nn.Square(shape, 2)
		w.Stride, w.Pad = 2, 1
		h, _ = nn.MeanPool(d.Affine(nn.Layer{Units: 4, Window: w}, h), w.Result(4), 3)
		return h
	})
	const step = 1e-3
	for k, leaf := range d.leaves {
		for i, x := range leaf {
			at := func(value float32) float64 {
				leaf[i] = value
				d.plan.Forward()
				return kernel.Dot(d.result, d.direction)
			}
			above, below, middle := at(x+step), at(x-step), at(x)
			// The slopes on either side enclose the gradient even where a maximum changes hands.
			left, right, got := (middle-below)/step, (above-middle)/step, float64(d.gradients[k][i])
			if got < min(left, right)-4e-4 || got > max(left, right)+4e-4 {
				t.Fatalf("leaf %d, number %d: the gradient is %v, and the slopes are %v and %v", k, i, got, left, right)
			}
		}
	}
}

func TestMaxPoolGivesATiedGradientToOnePixel(t *testing.T) {
	images := []float32{1, 7, 1, 5, 9, 9, 1, 6, 1, 7, 9, 9} // two of 2×3, whose last pixels fill no square
	d := differentiate(t, func(d *differentiated) *gorgonia.Node {
		h, _ := nn.MaxPool(d.leaf(images, 6, 2), datasets.Shape{Height: 2, Width: 3, Channels: 1}, 2)
		return h
	})
	if want := append(slices.Clone(d.direction), make([]float32, 10)...); !slices.Equal(d.gradients[0], want) {
		t.Errorf("the gradient is %v, want %v", d.gradients[0], want)
	}
	if !slices.Equal(d.result, []float32{1, 7}) {
		t.Errorf("the maxima are %v", d.result)
	}
}

func TestConvNetFitsImagesOfAnyShape(t *testing.T) {
	for _, sides := range [][2]int{{1, 1}, {1, 40}, {2, 3}, {8, 8}, {15, 17}, {28, 28}, {48, 31}} {
		shape := datasets.Shape{Height: sides[0], Width: sides[1], Channels: 3}
		for _, net := range []nn.ConvNet{nn.ConvNetFor(shape, 2), {Shape: shape, Filters: []int{2, 2, 3, 4, 5, 6, 7}}} {
			g, err := wiring.Trace(net, shape.Size(), 2)
			if err != nil {
				t.Fatalf("%v: %v", shape, err)
			}
			if _, left := net.Convolutions(); g.Blocks[len(net.Filters)].Inputs != left.Size() || g.Portable() != nil {
				t.Errorf("%v: %v leaves the convolutions, and the blocks are %+v", shape, left, g.Blocks)
			}
		}
	}
}

func TestByChannelStandardisesEachChannelAsAWhole(t *testing.T) {
	d := datasets.Data{Inputs: 4, X: []float32{1, 5, 3, 5, 1, 5, 7, 5}}
	for j, f := range nn.ByChannel(d, 2) {
		want := [][2]float64{{3, 1 / math.Sqrt(6)}, {5, 0}}[j%2]
		if f.Input != j || math.Abs(f.Centre-want[0])+math.Abs(f.Scale-want[1]) > 1e-9 {
			t.Errorf("feature %d is %+v, want the centre and scale %v", j, f, want)
		}
	}
}
