package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/loss"
)

// targetErrorf returns an error that names the cell of a row's target.
func targetErrorf(t *table.Table, target *table.Target, row int, format string, args ...any) error {
	return &table.Error{File: t.File(), Line: t.Line(row), Column: target.Name, Message: fmt.Sprintf(format, args...)}
}

// checkTarget refuses, by its line, a target that the options cannot take or that would swamp all the others.
func (s *trainingSet) checkTarget(t *table.Table, o Options) error {
	target := s.encoding.Target
	refuse := func(row int, format string, args ...any) error {
		return targetErrorf(t, target, s.data.Stored(row), format, args...)
	}
	if o.Loss != nil {
		_, err := o.Loss.Outputs(s.data)
		if bad, ok := errors.AsType[*loss.TargetError](err); ok && target.Classes != nil {
			return s.errorf("%q has %d classes, which the loss %v cannot take; choose another --loss", plain(target.Name), len(target.Classes), o.Loss)
		} else if ok {
			return refuse(bad.Row, "the loss %v needs %s, not %v; correct it, or choose another --loss", o.Loss, bad.Want, bad.Value)
		} else if err != nil {
			return err
		}
	}
	if target.Classes != nil {
		return nil
	}
	y := targets(s.data)
	if row := slices.IndexFunc(y, func(v float64) bool { return v <= 0 }); row >= 0 && o.Transform == "log" {
		return refuse(row, "--transform log needs a positive target, not %v", y[row])
	}
	sorted := slices.Sorted(slices.Values(y))
	skip := 1 + len(y)/100
	if len(y) < 4*skip || o.Transform == "log" {
		return nil
	}
	low, high := sorted[skip], sorted[len(y)-1-skip]
	if row := slices.IndexFunc(y, func(v float64) bool { return max(v-high, low-v) > 1e6*(high-low) }); row >= 0 && high > low {
		return refuse(row, "%g would swamp the other targets, which mostly lie from %.6g to %.6g; correct it, or name it with --na if it marks a missing value", y[row], low, high)
	}
	return nil
}

// noteNumberedClasses notes a target of a few whole numbers, which may be the labels of classes.
func (s *trainingSet) noteNumberedClasses() {
	const mostValues, rowsEach = 30, 5
	values := map[float64]bool{}
	for _, y := range targets(s.data) {
		values[y] = true
		if y != math.Round(y) || len(values) > min(mostValues, s.rows/rowsEach) {
			return
		}
	}
	s.notes = append(s.notes, columnNote("numbered-classes", s.encoding.Target.Name, 0, fmt.Sprintf(
		"holds only %d whole numbers, which were taken for quantities; if they are the labels of classes, pass --task classification", len(values))))
}

// chooseHead settles the classes and their costs, and checks that the options suit the task.
func (s *trainingSet) chooseHead(o Options) (h head, err error) {
	target := s.encoding.Target
	h.Classes = len(target.Classes)
	switch {
	case h.Classes > 0 && o.Transform == "log":
		return h, optionErrorf("--transform log goes with regression, and %q holds classes", plain(target.Name))
	case h.Classes > 0:
		h.Costs, err = classCosts(target, o.Costs)
		return h, err
	case len(o.Costs) > 0:
		return h, optionErrorf("--cost goes with classification, and %q holds numbers; add --task classification if they are labels", plain(target.Name))
	}
	if o.Loss != nil && o.Transform == "log" {
		h.loss = o.Loss
		if h.likelihood() == nil || !isLocation(o.Loss, s.data) {
			return h, optionErrorf("--transform log goes with a likelihood for real numbers, not with %v", o.Loss)
		}
	}
	return h, nil
}

// isLocation reports whether a loss depends on its first output only through the residual.
func isLocation(l loss.Loss, d datasets.Data) bool {
	outputs, err := l.Outputs(d)
	return err == nil && outputs[0].Residual
}

// classCosts numbers the labels of the costs.
func classCosts(target *table.Target, costs []Cost) (numbered []classCost, err error) {
	for _, c := range costs {
		for _, label := range []string{c.True, c.Predicted} {
			if target.Class(label) < 0 {
				return nil, optionErrorf("--cost names the label %q, but the classes of %q are %s", label, plain(target.Name), listed(target.Classes))
			}
		}
		next := classCost{target.Class(c.True), target.Class(c.Predicted), c.Cost}
		numbered = append(slices.DeleteFunc(numbered, func(old classCost) bool { return old.True == next.True && old.Predicted == next.Predicted }), next)
	}
	return numbered, nil
}
