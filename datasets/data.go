// Package datasets holds rows of numbers for fitting, and splits them.
// Its subpackage table reads people's files and encodes their columns as such rows.
package datasets

// Data is a set of rows, each with inputs and, unless it is only to be predicted, targets.
// It is a view: copies and subsets share their storage, which nothing here changes.
type Data struct {
	// X holds the inputs, one stored row after another.
	X []float32
	// Inputs is the number of inputs in a row.
	Inputs int
	// Shape, if not zero, says that the inputs are the pixels of an image.
	Shape Shape
	// Offset, if not nil, has been subtracted from each input, so that a column
	// far from zero keeps its digits: input j of stored row i is X[i*Inputs+j] + Offset[j].
	Offset []float64
	// Column, if not nil, numbers from 0 the source column of each input. Inputs
	// of one column, such as a category's indicators, are kept or dropped together.
	Column []int
	// Gaps lists the columns whose inputs are only a guess in some rows. A fit takes the guess.
	Gaps []Gap

	// Y holds the targets, one stored row after another. Classes are 0, 1, 2, ...
	Y []float64
	// Targets is the number of targets in a row.
	Targets int
	// Roles, if not nil, has the role of each target: the values, and then any side columns.
	Roles []Role
	// Weight, if not nil, holds the weight of each stored row in the risk.
	Weight []float64

	// Index, if not nil, lists the stored rows that are in view, in order.
	Index []int32
}

// Gap describes the cells of one column whose values are unknown.
type Gap struct {
	// Input is the column's first input, and Rows marks the stored rows that have such a cell.
	Input int
	Rows  []bool
	// Samples holds inputs that the cell could have had, each as likely as the next.
	Samples [][]float32
}

// Len returns the number of rows in view.
func (d Data) Len() int {
	switch {
	case d.Index != nil:
		return len(d.Index)
	case d.Inputs > 0:
		return len(d.X) / d.Inputs
	case d.Targets > 0:
		return len(d.Y) / d.Targets
	}
	return 0
}

// Stored returns the stored row that is row i of the view.
func (d Data) Stored(i int) int {
	if d.Index != nil {
		return int(d.Index[i])
	}
	return i
}

// Input returns input j of row i.
func (d Data) Input(i, j int) float64 {
	x := float64(d.X[d.Stored(i)*d.Inputs+j])
	if d.Offset != nil {
		x += d.Offset[j]
	}
	return x
}

// Target returns target k of row i.
func (d Data) Target(i, k int) float64 { return d.Y[d.Stored(i)*d.Targets+k] }

// RowWeight returns the weight of row i, which is 1 if there are no weights.
func (d Data) RowWeight(i int) float64 {
	if d.Weight == nil {
		return 1
	}
	return d.Weight[d.Stored(i)]
}

// Subset returns a view of the given rows of d, which may repeat.
func (d Data) Subset(rows []int) Data {
	index := make([]int32, len(rows))
	for i, row := range rows {
		index[i] = int32(d.Stored(row))
	}
	d.Index = index
	return d
}
