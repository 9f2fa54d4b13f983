package datasets

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestConstructorsAgree(t *testing.T) {
	y := []float64{7, 8}
	turned := tensor.New(tensor.WithShape(3, 2), tensor.WithBacking([]float32{1, 4, 2, 5, 3, 6}))
	must(0, turned.T())
	wide := tensor.New(tensor.WithShape(2, 4), tensor.WithBacking([]int{1, 2, 3, 7, 4, 5, 6, 8}))
	for i, d := range []Data{
		must(FromSlices([][]float64{{1, 2, 3}, {4, 5, 6}}, y)),
		must(FromMatrix(mat.NewDense(3, 2, []float64{1, 4, 2, 5, 3, 6}).T(), mat.NewVecDense(2, y))),
		must(FromTensor(turned, tensor.New(tensor.WithBacking(y)))),
		must(FromTensor(must(wide.Slice(nil, tensor.S(0, 3))), must(wide.Slice(nil, tensor.S(3))))),
	} {
		if got := fmt.Sprint(d.X, d.Y, d.Inputs, d.Targets, d.Offset); got != "[1 2 3 4 5 6] [7 8] 3 1 []" {
			t.Errorf("constructor %d gave %s", i, got)
		}
	}
	if d := must(FromSlices(nil, y)); d.Len() != 2 || d.Inputs != 0 {
		t.Errorf("with no inputs: %+v", d)
	}
	if d := must(FromMatrix(mat.NewDense(1, 2, y), (*mat.Dense)(nil))); d.Len() != 1 || d.Targets != 0 {
		t.Errorf("with no targets: %+v", d)
	}
}

func TestColumnsFarFromZeroKeepTheirDigits(t *testing.T) {
	x := [][]float64{{1.7e9 + 1, 0.5, 1}, {1.7e9 + 2.25, -3, 1}, {1.7e9 + 60, 8, 1}}
	d := must(FromSlices(x, nil))
	for i, row := range x {
		for j, want := range row {
			if got := d.Input(i, j); got != want || j > 0 && d.Offset[j] != 0 {
				t.Errorf("input %d of row %d is %v with offset %v, want %v", j, i, got, d.Offset[j], want)
			}
		}
	}
}

func TestBadRowsAreNamed(t *testing.T) {
	second := func(_ Data, err error) error { return err }
	for want, err := range map[string]error{
		"row 1 has 1 inputs":      second(FromSlices([][]float64{{1, 2}, {3}}, nil)),
		"row 1, input 0 is NaN":   second(FromSlices([][]float64{{1}, {math.NaN()}}, nil)),
		"row 0, input 0 is 1e+39": second(FromSlices([][]float64{{1e39}, {1e39}}, nil)),
		"row 1, target 0 is +Inf": second(FromSlices(nil, []float64{0, math.Inf(1)})),
		"but 2 of targets":        second(FromSlices([][]float64{{1}}, []float64{1, 2})),
		"no rows":                 second(FromSlices(nil, nil)),
		"X has 3 values":          Data{X: make([]float32, 3), Inputs: 2}.Check(),
		"Index[0] is 2":           Data{X: make([]float32, 2), Inputs: 1, Index: []int32{2}}.Check(),
		"weight -1":               Data{X: make([]float32, 1), Inputs: 1, Weight: []float64{-1}}.Check(),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
