package loss

import (
	"cmp"
	"fmt"
	"math"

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
		if y := d.Target(i, 0); !ok(y) {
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
