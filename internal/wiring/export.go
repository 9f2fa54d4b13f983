package wiring

import (
	"slices"

	"github.com/temper/temper/internal/onnx"
	"github.com/temper/temper/internal/op"
)

// exporter writes a graph in ONNX. Its tensors are float32, and run over draws, rows and units.
// Those that no layer has touched have one draw, which ONNX broadcasts.
type exporter struct {
	*onnx.Graph
	model *Graph
	// weights returns each draw's parameters of a layer.
	weights func(layer string) [][]float32
	draws   int
}

// Export adds the model to an ONNX graph, and returns its outputs by draw, row and output. X runs over the draws, or has
// one for all, and then over rows and inputs. Weights returns each draw's parameters of a layer.
func (g *Graph) Export(to *onnx.Graph, x onnx.Value, draws int, weights func(layer string) [][]float32) (onnx.Value, error) {
	if err := g.Portable(); err != nil {
		return "", err
	}
	e := &exporter{Graph: to, model: g, weights: weights, draws: draws}
	values := []onnx.Value{x}
	for _, s := range g.Steps[1:] {
		values = append(values, operators[s.Op].export(s, e, pick(values, s.Inputs)))
	}
	return values[g.Result], nil
}

func (s Step) exportAffine(e *exporter, in []onnx.Value) onnx.Value {
	if Convolves(*s.Layer) {
		return s.exportConvolution(e, in[0])
	}
	inputs, units := e.model.heights(s)[0], s.height
	weights, biases := make([]float32, e.draws*inputs*units), make([]float32, e.draws*units)
	for d, drawn := range e.weights(s.Layer.Name) {
		for at, w := range drawn[:units*inputs] {
			weights[(d*inputs+at%inputs)*units+at/inputs] = w
		}
		copy(biases[d*units:], drawn[units*inputs:])
	}
	product := e.Op("MatMul", in[0], onnx.Constant(e.Graph, weights, e.draws, inputs, units))
	return e.Op("Add", product, onnx.Constant(e.Graph, biases, e.draws, 1, units))
}

func (s Step) exportGather(e *exporter, in []onnx.Value) onnx.Value {
	stacked := in[0]
	if len(in) > 1 {
		for k, x := range in {
			in[k] = e.Op("Expand", x, []int{e.draws, 1, 1})
		}
		stacked = e.Op("Concat", in, onnx.Int("axis", 2))
	}
	units, mask := make([]int, len(s.Units)), make([]float32, len(s.Units))
	for i, unit := range s.Units {
		if unit != op.Zero {
			units[i], mask[i] = unit, 1
		}
	}
	gathered := e.Op("Gather", stacked, units, onnx.Int("axis", 2))
	if !slices.Contains(s.Units, op.Zero) {
		return gathered
	}
	return e.Op("Mul", gathered, onnx.Constant(e.Graph, mask, len(mask)))
}

func (s Step) exportScale(e *exporter, in []onnx.Value) onnx.Value {
	constant := func(x float64) onnx.Value { return onnx.Constant(e.Graph, []float32{float32(x)}) }
	return e.Op("Add", e.Op("Mul", in[0], constant(s.Scale)), constant(s.Shift))
}
