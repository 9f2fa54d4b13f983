package export

import (
	"maps"
	"math"
	"slices"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/cellpart"
	"github.com/temper/temper/internal/onnx"
	"github.com/temper/temper/model/internal/list"
	"github.com/temper/temper/model/internal/metrics"
)

// numberInput is an input that comes from a number, a date or a time.
type numberInput struct {
	table.Input
	index, column int
	fill          float64
}

// inputs declares the inputs and encodes them as table.Encoding does. The results have a column for each input that
// is used, at the given position. Gaps, if not empty, is positive where a cell stands for its column's samples.
func (e *exporter) inputs(used map[int]bool) (encoded, gaps onnx.Value, position map[int]int) {
	given := e.declare()
	e.describeColumns(used)
	numeric := list.Where(len(e.file.Columns), func(j int) bool {
		return e.file.Columns[j].Used && e.file.Columns[j].Kind != table.Category
	})
	given.x = e.screen(e.withoutMarks(given.x), numeric)
	position = map[int]int{}
	var pieces, marks []onnx.Value
	numbers := map[cellpart.Name][]numberInput{}
	first := 0
	for j, c := range e.encoding.Columns {
		own := list.Where(len(c.Inputs), func(k int) bool { return used[first+k] })
		for _, k := range own {
			if in := c.Inputs[k]; c.Kind == table.Category || c.Kind == table.Text {
				position[first+k] = len(position)
			} else {
				numbers[in.Part] = append(numbers[in.Part], numberInput{in, first + k, j, c.Fill})
			}
		}
		if c.Kind == table.Category && len(own) > 0 {
			code := e.code(given, j)
			pieces = append(pieces, e.category(code, c, own))
			marks = append(marks, e.markGaps(code, slices.Repeat([]int{j}, len(own))))
		}
		if c.Kind == table.Text && len(own) > 0 {
			inputs, cell := e.text(j, own)
			pieces = append(pieces, inputs)
			marks = append(marks, e.markGaps(cell, slices.Repeat([]int{j}, len(own))))
		}
		first += len(c.Inputs)
	}
	for _, part := range slices.Sorted(maps.Keys(numbers)) {
		for _, in := range numbers[part] {
			position[in.index] = len(position)
		}
		pieces = append(pieces, e.parts(given, part, numbers[part]))
		columns := list.Map(numbers[part], func(in numberInput) int { return in.column })
		marks = append(marks, e.markGaps(e.columnsOf(given.x, columns), columns))
	}
	if pieces == nil { // a column of zeros still counts the rows
		return e.atLeastOneRow(e.zeros(e.rowCount(given.x), 1), 1), "", position
	}
	joined := func(pieces []onnx.Value) onnx.Value {
		return e.atLeastOneRow(e.Cast(e.Op("Concat", pieces, onnx.Int("axis", 1)), onnx.Float), len(position))
	}
	if marks[0] != "" {
		gaps = joined(marks)
	}
	return joined(pieces), gaps, position
}

// vector adds a constant that holds f of each item.
func vector[T any, U float32 | float64](e *exporter, items []T, f func(T) U) onnx.Value {
	return onnx.Constant(e.Graph.Graph, list.Map(items, f), len(items))
}

func (e *exporter) columnsOf(x onnx.Value, columns []int) onnx.Value {
	return e.Op("Gather", x, columns, onnx.Int("axis", 1))
}

// category returns the given inputs of a category, from the positions of its labels.
func (e *exporter) category(code onnx.Value, c table.Column, inputs []int) onnx.Value {
	const average = -2 // for a label with no input, the inputs are their shares in training
	slots := list.Map(c.Levels, func(l table.Level) float64 { return float64(max(l.Input, -1)) })
	for _, part := range []cellpart.Name{cellpart.IsRare, cellpart.IsMissing} {
		if k := slices.IndexFunc(c.Inputs, func(in table.Input) bool { return in.Part == part }); k >= 0 {
			slots = append(slots, float64(k))
		} else {
			slots = append(slots, average)
		}
	}
	unseen := float64(len(c.Levels))
	known := e.Op("And", e.Op("Greater", code, -1.0), e.Op("Less", code, unseen))
	index := e.Op("Where", known, code, e.Op("Where", e.Op("IsNaN", code), unseen+1, unseen))
	slot := e.Op("Gather", onnx.Constant(e.Graph.Graph, slots, len(slots)), e.Cast(index, onnx.Int64))
	hot := e.Cast(e.Op("Equal", slot, vector(e, inputs, func(k int) float64 { return float64(k) })), onnx.Double)
	shares := vector(e, inputs, func(k int) float64 { return c.Inputs[k].Share })
	indicators := e.Op("Where", e.Op("Equal", slot, float64(average)), shares, hot)
	first := slices.IndexFunc(c.Inputs, func(in table.Input) bool { return in.Part == cellpart.Learnt })
	if first < 0 {
		return indicators
	}
	values := make([]float64, len(slots)*len(inputs))
	for level, l := range c.Levels {
		for at, k := range inputs {
			if k >= first {
				values[level*len(inputs)+at] = float64(l.Values[k-first])
			}
		}
	}
	rows := e.Cast(e.Op("Gather", index, 0, onnx.Int("axis", 1)), onnx.Int64)
	return e.Op("Add", indicators, e.Op("Gather", onnx.Constant(e.Graph.Graph, values, len(slots), len(inputs)), rows))
}

// parts returns inputs that all take the same part of their cells.
func (e *exporter) parts(given cells, part cellpart.Name, inputs []numberInput) onnx.Value {
	columns := list.Map(inputs, func(in numberInput) int { return in.column })
	v := e.columnsOf(given.x, columns)
	missing := e.Op("IsNaN", v)
	if part == cellpart.IsMissing {
		return e.Cast(missing, onnx.Double)
	}
	if part != cellpart.Value {
		v = e.localTime(given, v, columns)
	}
	v = e.Op("Where", missing, vector(e, inputs, func(in numberInput) float64 { return in.fill }), v)
	wave := func(v onnx.Value, period float64, cosine bool) onnx.Value {
		return e.Op("Sin", e.Affine(e.Op("Mod", v, period, onnx.Int("fmod", 1)), 2*math.Pi/period,
			metrics.Indicator(cosine)*math.Pi/2))
	}
	switch part {
	case cellpart.YearSin, cellpart.YearCos:
		v = wave(v, 365.2425, part == cellpart.YearCos)
	case cellpart.WeekSin, cellpart.WeekCos:
		v = wave(e.Op("Floor", v), 7, part == cellpart.WeekCos)
	case cellpart.DaySin, cellpart.DayCos:
		v = wave(v, 1, part == cellpart.DayCos)
	case cellpart.IsWeekend: // days 2 and 3 were a weekend, so this wave is 0.9 on those and 0.2 at most on others
		v = e.Cast(e.Op("Greater", wave(e.Op("Sub", e.Op("Floor", v), 2.5), 7, true), 0.5), onnx.Double)
	}
	v = e.Op("Sub", v, vector(e, inputs, func(in numberInput) float64 { return in.Centre }))
	return e.Op("Clip", e.Op("Div", v, vector(e, inputs, func(in numberInput) float64 { return in.Scale })), -1e6, 1e6)
}
