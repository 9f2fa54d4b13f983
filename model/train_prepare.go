package model

import (
	"fmt"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/calibrate"
	"github.com/temper/temper/loss"
)

// trainingSet is a table made ready for fitting. It does not hold on to the table.
type trainingSet struct {
	file     string
	rows     int // with a target
	encoding *table.Encoding
	// data holds the rows to fit, in the user's units. fitted is the same with the transformed target.
	data, fitted datasets.Data
	// conformal holds the rows that no fit sees, one from each group. It has no Index if there are none.
	conformal datasets.Data
	scheme
	// units numbers the sets of rows that folds keep whole, once there are folds.
	units     []int32
	unitCount int
	head      head
	notes     []Note
}

// prepare reads the table as the options, which are complete, say.
func prepare(t *table.Table, o Options) (*trainingSet, error) {
	s := &trainingSet{file: t.File()}
	var err error
	if s.scheme, err = findScheme(t, o); err != nil {
		return nil, err
	}
	if err := s.encode(t, nil, o); err != nil {
		return nil, err
	}
	s.rows = s.data.Len()
	if s.rows < MinRows && !o.single() {
		return nil, s.errorf("with %s, too few can be held out to say how good a model is: at least %d are needed", counted(s.data.Len(), "row"), MinRows)
	}
	if err := s.checkTarget(t, o); err != nil {
		return nil, err
	}
	if s.head, err = s.chooseHead(o); err != nil {
		return nil, err
	}
	if o.Task == "" && s.head.Classes == 0 {
		s.noteNumberedClasses()
	}
	positive := slices.Min(targets(s.data)) > 0 // in the conformal rows too
	if o.Conformal > 0 {
		if err := s.setAside(t, o); err != nil {
			return nil, err
		}
	}
	s.splitter.Stratify = s.head.Classes > 0
	s.fitted = s.data
	if s.head.Classes == 0 {
		automatic := o.Transform == "auto" && o.Loss == nil && !o.single()
		s.setTransform(o.Transform == "log" || automatic && positive && skewed(targets(s.data)), o)
	}
	return s, nil
}

func (s *trainingSet) errorf(format string, args ...any) error {
	return &table.Error{File: s.file, Message: fmt.Sprintf(format, args...)}
}

// schema says what the columns are for, given the one that groups the rows.
func (o Options) schema(group string) table.Schema {
	return table.Schema{Target: o.Target, Task: o.Task, Ignore: o.Ignore, Categorical: o.Categorical, Numeric: o.Numeric, Group: group, Weight: o.Weight}
}

// encode learns the encoding from the given rows, or from all, and encodes every row with a target and some weight.
func (s *trainingSet) encode(t *table.Table, rows []int, o Options) error {
	var notes, encoded table.Notes
	e, err := table.Learn(t, rows, o.schema(s.group), &notes)
	switch {
	case err != nil:
		return err
	case e.Target == nil:
		return optionErrorf("--target is missing: name the column to predict")
	case e.Width() == 0:
		return s.errorf("no column is left to predict %q from: each is constant, an id, free text or ignored", plain(e.Target.Name))
	case s.encoding != nil:
		e.Target = s.encoding.Target // so that no class goes missing
	}
	d, err := e.Encode(t, &encoded)
	if err != nil {
		return err
	}
	if d.Weight != nil {
		d = d.Subset(rowsWhere(d.Len(), func(i int) bool { return d.RowWeight(i) > 0 }))
		if d.Len() == 0 {
			return s.errorf("every row has weight 0 in %q", plain(e.Weight.Name))
		}
	}
	skipped := slices.DeleteFunc(encoded.List(), func(n table.Note) bool { return n.Code != "no-target" })
	s.encoding, s.data, s.notes = e, d, TableNotes(slices.Concat(t.Notes(), notes.List(), skipped))
	return nil
}

// targets returns the target of each row of d.
func targets(d datasets.Data) []float64 {
	y := make([]float64, d.Len())
	for i := range y {
		y[i] = d.Target(i, 0)
	}
	return y
}

// setAside moves the conformal rows out of the data, and learns the encoding again without them.
func (s *trainingSet) setAside(t *table.Table, o Options) error {
	all := s.data
	train, held, err := s.splitter.Holdout(all, o.Conformal)
	if err != nil {
		return s.errorf("--conformal %v: the rows cannot be divided, since they form one group", o.Conformal)
	}
	unit, _, err := s.splitter.Units(all)
	if err != nil {
		return err
	}
	// Rows of one group are not exchangeable with a new row, but one drawn from each group is.
	rng, taken := newRand(o.Seed, "conformal"), map[int32]bool{}
	rng.Shuffle(len(held), func(a, b int) { held[a], held[b] = held[b], held[a] })
	held = slices.DeleteFunc(held, func(i int) bool {
		again := taken[unit[i]]
		taken[unit[i]] = true
		return again
	})
	slices.Sort(held)
	if need := calibrate.ConformalRows(o.Level); len(held) < need {
		return s.errorf("--conformal %v sets aside %d separate rows, and a guarantee at %.6g%% needs %d; raise the share, or lower --level", o.Conformal, len(held), 100*o.Level, need)
	}
	if len(train) < MinRows {
		return s.errorf("--conformal %v leaves only %s to train on; lower the share", o.Conformal, counted(len(train), "row"))
	}
	stored := make([]int, len(train))
	for k, i := range train {
		stored[k] = all.Stored(i)
	}
	if err := s.encode(t, stored, o); err != nil {
		return err
	}
	s.data, s.conformal = s.data.Subset(train), s.data.Subset(held)
	return nil
}

// recipe returns the options, with what the recipe needs to know of the table.
func (s *trainingSet) recipe(o Options) *recipe {
	switch o.Loss.(type) { // a fold may lack the last class
	case loss.Categorical:
		o.Loss = loss.Categorical{Classes: s.head.Classes}
	case loss.Hinge:
		o.Loss = loss.Hinge{Classes: s.head.Classes}
	case loss.ZeroOne:
		o.Loss = loss.ZeroOne{Classes: s.head.Classes}
	}
	return &recipe{Options: o, classes: s.head.Classes, encoding: s.encoding}
}
