package loss

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/maths"
)

// TargetError reports a target that a loss cannot score.
type TargetError struct {
	// Row counts from 0, in the data that was given.
	Row   int
	Value float64
	// Want describes the targets that are allowed.
	Want string
}

func (e *TargetError) Error() string {
	return fmt.Sprintf("row %d has the target %v, but the loss needs %s", e.Row+1, e.Value, e.Want)
}

// checkTarget requires that d has one target, and that ok holds for it in every row.
func checkTarget(d datasets.Data, want string, ok func(y float64) bool) error {
	if d.Targets != 1 {
		return fmt.Errorf("the loss needs one target in a row, and the data has %d", d.Targets)
	}
	for i := range d.Len() {
		row := i // as Data.Target would find it, but several times faster
		if d.Index != nil {
			row = int(d.Index[i])
		}
		if y := d.Y[row]; !ok(y) {
			return &TargetError{Row: i, Value: y, Want: want}
		}
	}
	return nil
}

// location returns an output that has the mean and sd of target k.
func location(d datasets.Data, k int) Output {
	var mean, squares float64
	for i := range d.Len() {
		step := d.Target(i, k) - mean
		mean += step / float64(i+1)
		squares += step * (d.Target(i, k) - mean)
	}
	out := Output{Name: "f", Centre: mean, Scale: math.Sqrt(squares / float64(d.Len())), Residual: true}
	if out.Scale == 0 {
		out.Scale = 1
	}
	return out
}

// locations returns the location of every target.
func locations(d datasets.Data) []Output {
	outputs := make([]Output, d.Targets)
	for k := range outputs {
		outputs[k] = location(d, k)
	}
	return outputs
}

// locationAndNoise returns the outputs of a likelihood whose noise level is learnt unless fixed is positive.
func locationAndNoise(d datasets.Data, fixed float64, varying bool) ([]Output, error) {
	if err := cmp.Or(maths.CheckSetting("the noise level", fixed), checkTarget(d, "a finite number", maths.Finite)); err != nil {
		return nil, err
	}
	f := location(d, 0)
	if fixed > 0 {
		return []Output{f}, nil
	}
	return []Output{f, spread(f, !varying)}, nil
}

// spread returns a positive output that starts a little below the sd of f's target.
func spread(f Output, shared bool) Output {
	return Output{Name: "noise", Scale: f.Scale, Positive: true, Shared: shared}
}

// robustAndNoise is locationAndNoise for a likelihood that expects wild targets.
func robustAndNoise(d datasets.Data, fixed float64, varying bool) ([]Output, error) {
	outputs, err := locationAndNoise(d, fixed, varying)
	if err == nil {
		outputs[0] = robustLocations(d)[0]
		outputs[len(outputs)-1].Scale = outputs[0].Scale
	}
	return outputs, err
}

// robustLocations is locations, with the median and a scale from the quantiles
// where a few wild targets dominate the sd.
func robustLocations(d datasets.Data) []Output {
	outputs := locations(d)
	for k := range outputs {
		y := sortedSample(d, k, 1024)
		// A normal's central 90% is 3.29 sds wide.
		if scale := (y[len(y)*19/20] - y[len(y)/20]) / 3.29; scale > 0 && 2*scale < outputs[k].Scale {
			outputs[k].Centre, outputs[k].Scale = y[len(y)/2], scale
		}
	}
	return outputs
}

// sortedSample returns target k of up to n evenly spaced rows, in rising order.
func sortedSample(d datasets.Data, k, n int) []float64 {
	y := make([]float64, min(n, d.Len()))
	for i := range y {
		y[i] = d.Target(i*d.Len()/len(y), k)
	}
	slices.Sort(y)
	return y
}
