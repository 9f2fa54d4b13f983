package export

import (
	"slices"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/cellpart"
	"github.com/temper/temper/internal/onnx"
	"github.com/temper/temper/model/internal/metrics"
)

// markGaps returns 1 where the cells of some columns stand for their samples. A category's cells are its codes.
// The result is empty if the columns need no marks, since no column has samples.
func (e *exporter) markGaps(cells onnx.Value, columns []int) onnx.Value {
	all := e.encoding.Columns
	if e.Mean || !slices.ContainsFunc(all, func(c table.Column) bool { return c.Samples != nil }) {
		return ""
	}
	sampled := func(kind cellpart.Name, is onnx.Value) onnx.Value {
		return e.Op("Mul", e.Cast(is, onnx.Double), vector(e, columns, func(j int) float64 {
			return metrics.Indicator(slices.Contains(all[j].Sampled, kind))
		}))
	}
	last := vector(e, columns, func(j int) float64 { return float64(len(all[j].Levels)) - 0.5 })
	before, after := e.Op("Less", cells, -0.5), e.Op("Greater", cells, last)
	unseen := e.Op("Add", sampled(cellpart.IsRare, before), sampled(cellpart.IsRare, after))
	return e.Op("Add", sampled(cellpart.IsMissing, e.Op("IsNaN", cells)), unseen)
}

// drawnInputs returns a function that gives the inputs for so many draws from a first one, by draw, row and input. A
// cell that stands for its column's samples takes one of them in each draw.
func (e *exporter) drawnInputs(used map[int]bool) (of func(first, draws int) onnx.Value, position map[int]int) {
	inputs, gaps, position := e.inputs(used)
	inputs = e.Op("Unsqueeze", inputs, []int{0})
	if gaps == "" {
		return func(int, int) onnx.Value { return inputs }, position
	}
	// These have an entry for each input: its column, and its place among that column's inputs.
	columns, places, input := make([]int, len(position)), make([]int, len(position)), 0
	for j, c := range e.encoding.Columns {
		for k := range c.Inputs {
			if at, used := position[input+k]; used {
				columns[at], places[at] = j, k
			}
		}
		input += len(c.Inputs)
	}
	isGap := e.Op("Greater", gaps, onnx.Constant(e.Graph.Graph, []float32{0}))
	return func(first, draws int) onnx.Value {
		values := make([]float32, draws*len(columns))
		for i := range values {
			at := i % len(columns)
			if samples := e.encoding.Columns[columns[at]].Samples; samples != nil {
				values[i] = samples[(first+i/len(columns))%len(samples)][places[at]]
			}
		}
		return e.Op("Where", isGap, onnx.Constant(e.Graph.Graph, values, draws, 1, len(columns)), inputs)
	}, position
}
