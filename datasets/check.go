package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/internal/kernel"
)

// fits reports whether v is a number within the range of float32.
func fits(v float64) bool { return math.Abs(v) <= math.MaxFloat32 }

func unfit(what string, i, j int, v float64) error {
	return fmt.Errorf("datasets: row %d, %s %d is %g: values must be finite and within ±3.4e38", i, what, j, v)
}

// Check returns an error if the fields of d disagree, if no row is in view, or if a row
// in view holds a value that cannot be fitted. It is for Data that was built field by field.
func (d Data) Check() error {
	stored := Data{X: d.X, Inputs: d.Inputs, Y: d.Y, Targets: d.Targets}.Len()
	switch {
	case d.Inputs < 0 || len(d.X) != stored*d.Inputs:
		return fmt.Errorf("datasets: X has %d values, not %d rows of %d inputs", len(d.X), stored, d.Inputs)
	case d.Targets < 0 || len(d.Y) != stored*d.Targets:
		return fmt.Errorf("datasets: Y has %d values, not %d rows of %d targets", len(d.Y), stored, d.Targets)
	case d.Offset != nil && len(d.Offset) != d.Inputs:
		return fmt.Errorf("datasets: %d offsets for %d inputs", len(d.Offset), d.Inputs)
	case d.Column != nil && len(d.Column) != d.Inputs:
		return fmt.Errorf("datasets: %d source columns for %d inputs", len(d.Column), d.Inputs)
	case len(d.Column) > 0 && slices.Min(d.Column) < 0:
		return errors.New("datasets: a source column is negative")
	case d.Weight != nil && len(d.Weight) != stored:
		return fmt.Errorf("datasets: %d weights for %d rows", len(d.Weight), stored)
	case d.Len() == 0:
		return errors.New("datasets: there are no rows")
	}
	for i, row := range d.Index {
		if row < 0 || int(row) >= stored {
			return fmt.Errorf("datasets: Index[%d] is %d, but %d rows are stored", i, row, stored)
		}
	}
	if err := cmp.Or(d.checkRoles(), d.checkShape()); err != nil {
		return err
	}
	if d.Weight == nil && d.plainlyFits() {
		return nil
	}
	return d.checkRows()
}

// plainlyFits is a quick test that passes nearly all sound data, unless the view is of a small share of it.
func (d Data) plainlyFits() bool {
	small := func(v float64) bool { return math.Abs(v) < 1e30 } // too small to carry a finite float32 past the largest
	mostInView := 2*d.Len()*d.Inputs >= len(d.X)
	return mostInView && fits(kernel.Sum(d.X)) && small(floats.Norm(d.Offset, 1)) && fits(floats.Norm(d.Y, 1))
}

func (d Data) checkRows() error {
	total := 0.0
	for i := range d.Len() {
		for j, x := range d.X[d.Stored(i)*d.Inputs:][:d.Inputs] {
			v := float64(x)
			if d.Offset != nil {
				v += d.Offset[j]
			}
			if !fits(v) {
				return unfit("input", i, j, v)
			}
		}
		for k := range d.Targets {
			if v := d.Target(i, k); !fits(v) {
				return unfit("target", i, k, v)
			}
		}
		w := d.RowWeight(i)
		if w < 0 || !fits(w) {
			return fmt.Errorf("datasets: row %d has weight %g: weights must be finite and not negative", i, w)
		}
		total += w
	}
	if total == 0 {
		return errors.New("datasets: every row has weight 0")
	}
	return nil
}
