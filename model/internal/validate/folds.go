// Package validate holds rows out of fits, and on those rows calibrates the answers, scores them and measures the
// importance of each column.
package validate

import (
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/internal/subsample"
	"github.com/temper/temper/model/internal/field"
	"github.com/temper/temper/model/internal/list"
	"github.com/temper/temper/model/internal/prepare"
	"github.com/temper/temper/model/internal/show"
	"github.com/temper/temper/option"
)

// Validator holds out rows of a training set, and judges fits on them.
type Validator struct {
	*prepare.Set
	// Level is that at which coverage is measured.
	Level   float64
	Threads int

	// units numbers the sets of rows that folds keep whole, once there are folds.
	units     []int32
	unitCount int
}

// Fold divides the rows of a training set. A fit on all of them has no held rows.
type Fold struct{ Train, Held []int }

// Member is one of the fits that a network mixes.
type Member struct {
	*gibbs.Posterior
	Fold
	// Hidden lists the widths of its hidden layers. It is nil for a model of the caller's own.
	Hidden []int
}

// Posteriors returns those of some members.
func Posteriors(members []Member) []*gibbs.Posterior {
	return list.Map(members, func(m Member) *gibbs.Posterior { return m.Posterior })
}

// maxHeld is about the most rows that one member leaves out: more would only take them from training.
const maxHeld = 10_000

// Folds returns the folds of k members. Each leaves out other rows, as far as there are rows to go round.
func (v *Validator) Folds(k int) ([]Fold, error) {
	if v.units == nil {
		var err error
		if v.units, v.unitCount, err = v.Splitter.Units(v.Data); err != nil {
			return nil, err
		}
	}
	if v.unitCount < 2 {
		return nil, v.Errorf(option.Unsuited,
			"no rows can be held out, since they all form one group; pass %s, or %s %s for a single fit",
			field.Group.Set("none"), field.Alpha.Set(1), field.Members.Set(1))
	}
	if v.Splitter.Time != nil {
		return v.laterFolds(k)
	}
	n := v.Data.Len()
	parts, err := v.Splitter.Folds(v.Data, min(max(k, 5, min(n/200, 10), n/maxHeld), v.unitCount))
	if err != nil {
		return nil, err
	}
	folds := make([]Fold, k)
	for m := range folds {
		folds[m] = Fold{datasets.Others(parts, m%len(parts)), parts[m%len(parts)]}
	}
	return folds, nil
}

// laterFolds train on the first 80, 70 or 60% of the rows, in turn, and hold out the next 20%.
// With fewer than ten different times, each is a part of its own, so that none falls on both sides.
func (v *Validator) laterFolds(k int) ([]Fold, error) {
	byTime := v.Splitter
	byTime.Group = nil
	count := min(10, v.unitCount)
	if times := len(slices.Compact(v.sortedTimes())); times > 1 {
		count = min(count, times)
	}
	parts, err := byTime.Folds(v.Data, count)
	if err != nil {
		return nil, err
	}
	ahead := max(len(parts)/5, 1)
	folds := make([]Fold, k)
	for m := range folds {
		start := max(len(parts)-ahead-m%3, 1)
		f := v.separate(Fold{slices.Concat(parts[:start]...), slices.Concat(parts[start : start+ahead]...)}, m)
		if len(f.Train) == 0 || len(f.Held) == 0 {
			return nil, v.Errorf(option.Unsuited,
				"later rows cannot be held out without splitting a group of %q; pass %s or %s",
				show.Plain(v.Group), field.Group.Set("none"), field.Time.Set("none"))
		}
		slices.Sort(f.Train)
		slices.Sort(f.Held)
		folds[m] = Fold{f.Train, subsample.Even(f.Held, maxHeld)}
	}
	return folds, nil
}

// separate leaves no group on both sides of a fold. Of those that are, one in four keeps
// its held rows and the others their training rows. Turn says which.
func (v *Validator) separate(f Fold, turn int) Fold {
	early, late := make([]bool, v.unitCount), make([]bool, v.unitCount)
	for _, row := range f.Train {
		early[v.units[row]] = true
	}
	for _, row := range f.Held {
		late[v.units[row]] = true
	}
	both := list.Where(v.unitCount, func(unit int) bool { return early[unit] && late[unit] })
	for k, unit := range both {
		early[unit] = len(both) == 1 || (k+turn)%min(len(both), 4) != 0
	}
	return Fold{
		slices.DeleteFunc(f.Train, func(row int) bool { return !early[v.units[row]] }),
		slices.DeleteFunc(f.Held, func(row int) bool { return early[v.units[row]] }),
	}
}

// WholeFolds returns k folds that hold nothing out.
func (v *Validator) WholeFolds(k int) ([]Fold, error) {
	return slices.Repeat([]Fold{{Train: list.Range(v.Data.Len())}}, k), nil
}

// stretches is the number into which the rows are cut in time.
const stretches = 30

// clusters returns a function that labels rows so that those with different labels are about
// independent: by group or copy or, in time, by stretch.
func (v *Validator) clusters() func(row int) int {
	if v.Splitter.Time == nil {
		return func(row int) int { return int(v.units[row]) }
	}
	sorted := v.sortedTimes()
	return func(row int) int {
		rank, _ := slices.BinarySearch(sorted, v.Splitter.Time[v.Data.Stored(row)])
		return int(stretches * int64(rank) / int64(len(sorted)))
	}
}

func (v *Validator) sortedTimes() []float64 {
	times := make([]float64, v.Data.Len())
	for i := range times {
		times[i] = v.Splitter.Time[v.Data.Stored(i)]
	}
	slices.Sort(times)
	return times
}
