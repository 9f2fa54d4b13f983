package design

import (
	"math"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/model/internal/list"
	"github.com/temper/temper/nn"
)

// walkSteps is the number of equal stretches into which a walk cuts the training times.
const walkSteps = 32

// Walk returns features whose sum, under weights with one normal prior, is a random walk in the column of times. There
// is a ramp for each stretch of the rows of d. The last feature is 0 on all those rows, and then grows as the root of the
// time since. So its weight keeps its prior, and answers grow unsure as fast as the level has wandered so far.
// There are none if the column is no input, or has one value.
func Walk(d datasets.Data, e *table.Encoding, time string) (features []nn.Feature) {
	column := slices.IndexFunc(e.Columns, func(c table.Column) bool { return c.Name == time })
	if column < 0 {
		return nil
	}
	c := e.Columns[column]
	input := slices.IndexFunc(c.Inputs, func(in table.Input) bool { return isNumber(c, in) })
	if input < 0 {
		return nil
	}
	input += slices.Index(d.Column, column)
	times := list.Map(list.Range(d.Len()), func(i int) float64 { return d.Input(i, input) })
	first, last := slices.Min(times), slices.Max(times)
	if first == last {
		return nil
	}
	width := (last - first) / walkSteps
	for k := range walkSteps {
		middle := first + (float64(k)+0.5)*width
		features = append(features, nn.Feature{Input: input, Centre: middle, Scale: 1 / width, Min: -0.5, Max: 0.5})
	}
	root := &nn.Curve{X: []float32{0}, Y: []float32{0}}
	for stretches := 0.25; stretches <= 32*walkSteps; stretches *= 4 {
		root.X, root.Y = append(root.X, float32(stretches)), append(root.Y, float32(math.Sqrt(stretches)))
	}
	return append(features, nn.Feature{Input: input, Centre: last, Scale: 1 / width, Curve: root})
}
