package model

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/gibbs"
)

// scheme says how rows are held out.
type scheme struct {
	splitter datasets.Splitter
	// group and time name the columns that the splitter follows, if any.
	group, time string
}

// fold divides the rows of a training set. A fit on all of them has no held rows.
type fold struct{ train, held []int }

// member is one of the fits that a network mixes.
type member struct {
	*gibbs.Posterior
	fold
}

// newRand returns the random numbers of a seed for one purpose.
func newRand(seed uint64, purpose string) *rand.Rand {
	h := fnv.New64a()
	h.Write([]byte(purpose))
	return rand.New(rand.NewPCG(seed, h.Sum64()))
}

// findColumns returns the columns of groups and of times: those that the options name, or that the table suggests.
func (o Options) findColumns(t *table.Table) (group, time string) {
	pick := func(given string, find func(...string) string, except ...string) string {
		if isNone(given) {
			return ""
		} else if given != "" {
			return given
		}
		return find(append(except, o.Target, o.Weight)...)
	}
	// An ignored column still says how the rows depend on one another.
	return pick(o.Group, t.FindGroup, slices.Concat(o.Categorical, o.Numeric, []string{o.Time})...), pick(o.Time, t.FindTime, o.Group)
}

func findScheme(t *table.Table, o Options) (s scheme, err error) {
	s.splitter.Seed = o.Seed
	s.group, s.time = o.findColumns(t)
	if s.group != "" {
		if s.splitter.Group, _, err = t.Groups(s.group); err != nil {
			return s, err
		}
	}
	if s.time == "" {
		return s, nil
	}
	times, err := t.Numbers(s.time)
	if err != nil {
		return s, err
	}
	first := slices.IndexFunc(times, func(v float64) bool { return !math.IsNaN(v) })
	if first < 0 {
		return s, &table.Error{File: t.File(), Column: s.time, Message: "the column of --time is empty"}
	}
	for i, v := range times { // a row with no time has that of the row before
		if math.IsNaN(v) {
			times[i] = times[max(i-1, first)]
		}
	}
	s.splitter.Time = times
	return s, nil
}

// maxHeld is about the most rows that one member leaves out: more would only take them from training.
const maxHeld = 10_000

// folds returns the folds of k members. Each leaves out other rows, as far as there are rows to go round.
func (s *trainingSet) folds(k int) ([]fold, error) {
	if s.units == nil {
		var err error
		if s.units, s.unitCount, err = s.splitter.Units(s.data); err != nil {
			return nil, err
		}
	}
	if s.unitCount < 2 {
		return nil, s.errorf("no rows can be held out, since they all form one group; pass --group none, or --alpha 1 --members 1 for a single fit")
	}
	if s.splitter.Time != nil {
		return s.laterFolds(k)
	}
	n := s.data.Len()
	parts, err := s.splitter.Folds(s.data, min(max(k, 5, min(n/200, 10), n/maxHeld), s.unitCount))
	if err != nil {
		return nil, err
	}
	folds := make([]fold, k)
	for m := range folds {
		folds[m] = fold{datasets.Others(parts, m%len(parts)), parts[m%len(parts)]}
	}
	return folds, nil
}

// laterFolds train on the first 80, 70 or 60% of the rows, in turn, and hold out the next 20%.
// With fewer than ten different times, each is a part of its own, so that none falls on both sides.
func (s *trainingSet) laterFolds(k int) ([]fold, error) {
	byTime := s.splitter
	byTime.Group = nil
	count := min(10, s.unitCount)
	if times := len(slices.Compact(s.sortedTimes())); times > 1 {
		count = min(count, times)
	}
	parts, err := byTime.Folds(s.data, count)
	if err != nil {
		return nil, err
	}
	ahead := max(len(parts)/5, 1)
	folds := make([]fold, k)
	for m := range folds {
		start := max(len(parts)-ahead-m%3, 1)
		f := s.separate(fold{slices.Concat(parts[:start]...), slices.Concat(parts[start : start+ahead]...)}, m)
		if len(f.train) == 0 || len(f.held) == 0 {
			return nil, s.errorf("later rows cannot be held out without splitting a group of %q; pass --group none or --time none", plain(s.group))
		}
		slices.Sort(f.train)
		slices.Sort(f.held)
		folds[m] = fold{f.train, spaced(f.held, maxHeld)}
	}
	return folds, nil
}

// separate leaves no group on both sides of a fold. Of those that are, one in four keeps
// its held rows and the others their training rows. Turn says which.
func (s *trainingSet) separate(f fold, turn int) fold {
	early, late := make([]bool, s.unitCount), make([]bool, s.unitCount)
	for _, row := range f.train {
		early[s.units[row]] = true
	}
	for _, row := range f.held {
		late[s.units[row]] = true
	}
	both := rowsWhere(s.unitCount, func(unit int) bool { return early[unit] && late[unit] })
	for k, unit := range both {
		early[unit] = len(both) == 1 || (k+turn)%min(len(both), 4) != 0
	}
	return fold{
		slices.DeleteFunc(f.train, func(row int) bool { return !early[s.units[row]] }),
		slices.DeleteFunc(f.held, func(row int) bool { return early[s.units[row]] }),
	}
}

// wholeFolds returns k folds that hold nothing out.
func (s *trainingSet) wholeFolds(k int) ([]fold, error) {
	return slices.Repeat([]fold{{train: everyRow(s.data.Len())}}, k), nil
}

// clusters returns a function that labels rows so that those with different labels are about
// independent: by group or copy or, in time, by stretches of a thirtieth of the rows.
func (s *trainingSet) clusters() func(row int) int {
	if s.splitter.Time == nil {
		return func(row int) int { return int(s.units[row]) }
	}
	sorted := s.sortedTimes()
	return func(row int) int {
		rank, _ := slices.BinarySearch(sorted, s.splitter.Time[s.data.Stored(row)])
		return int(30 * int64(rank) / int64(len(sorted)))
	}
}

func (s *trainingSet) sortedTimes() []float64 {
	times := make([]float64, s.data.Len())
	for i := range times {
		times[i] = s.splitter.Time[s.data.Stored(i)]
	}
	slices.Sort(times)
	return times
}

// naming returns the scheme's name, and the column that it follows.
func (s scheme) naming() (name, column string) {
	switch {
	case s.time != "":
		return "time", s.time
	case s.group != "":
		return "group", s.group
	case s.splitter.Stratify:
		return "stratified", ""
	}
	return "random", ""
}
