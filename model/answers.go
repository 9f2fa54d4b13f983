package model

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/temper/temper/datasets/table"
)

// DefaultLevel is the coverage of intervals and sets unless another is asked for.
const DefaultLevel = 0.9

// MaxDraws is the most weight draws that a prediction averages.
const MaxDraws = 4096

// PredictOptions controls predictions and their scoring. The zero value is ready to use.
type PredictOptions struct {
	// Level is the coverage of intervals and sets, between 0 and 1. Zero means DefaultLevel.
	Level float64
	// Draws is the number of a network's weight draws, over all its members. Zero means 32.
	Draws int
	// Randomised makes a network draw weights afresh for each row, and answer with that one draw.
	// This is the predictor that a certificate covers.
	Randomised bool
	// Seed fixes the draws of Randomised.
	Seed uint64
	// Top, if positive, makes a model of ratings give each user's best items.
	Top int
	// Threads is the most goroutines that one call uses. Zero means runtime.GOMAXPROCS.
	Threads int
}

// complete checks the options and fills in the level.
func (o PredictOptions) complete() (PredictOptions, error) {
	o.Level = cmp.Or(o.Level, DefaultLevel)
	switch {
	case !(o.Level > 0 && o.Level < 1):
		return o, optionErrorf("--level must lie between 0 and 1, such as 0.9, not %v", o.Level)
	case o.Draws < 0 || o.Draws > MaxDraws:
		return o, optionErrorf("--draws must lie from 1 to %d, not %d", MaxDraws, o.Draws)
	case o.Top < 0:
		return o, optionErrorf("--top must be positive, not %d", o.Top)
	}
	return o, nil
}

// Source gives rows in batches. A *table.Reader is one, and [Rows] makes one of a table.
type Source interface {
	// Next returns the next rows, of which about n are wanted, or io.EOF when there are no more.
	Next(n int) (*table.Table, error)
	// File names the source in errors.
	File() string
}

// Rows returns a Source that gives t as one batch, once.
func Rows(t *table.Table) Source { return &wholeTable{Table: t} }

type wholeTable struct {
	*table.Table
	given bool
}

func (w *wholeTable) Next(int) (*table.Table, error) {
	if w.given || w.Len() == 0 {
		return nil, io.EOF
	}
	w.given = true
	return w.Table, nil
}

// eachBatch calls do for each batch of about size rows. A source with no rows is an error.
func eachBatch(ctx context.Context, rows Source, size int, do func(*table.Table) error) error {
	for first := true; ; first = false {
		t, err := rows.Next(size)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, io.EOF) && first:
			return &table.Error{File: rows.File(), Message: "the table has no rows"}
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		if err := do(t); err != nil {
			return err
		}
	}
}

// Answers holds the predictions for a batch of rows.
type Answers struct {
	// Table holds the rows that were asked about.
	Table *table.Table
	// Rows gives the row of Table that each answer is for. Nil means one answer for each row, in order.
	Rows []int
	// Columns are those that "temper predict" writes.
	Columns []Column
}

// Column holds one figure or label of each answer.
type Column struct {
	Name string
	// One of Numbers and Labels is nil. A number that does not apply is NaN.
	Numbers []float64
	Labels  []string
}

// Len returns the number of answers.
func (a *Answers) Len() int {
	if a.Rows != nil {
		return len(a.Rows)
	}
	return a.Table.Len()
}

// Row returns the row of Table that answer i is for.
func (a *Answers) Row(i int) int {
	if a.Rows != nil {
		return a.Rows[i]
	}
	return i
}

// Column returns the column of the given name, or an empty one.
func (a *Answers) Column(name string) Column {
	if j := slices.IndexFunc(a.Columns, func(c Column) bool { return c.Name == name }); j >= 0 {
		return a.Columns[j]
	}
	return Column{}
}

// Number returns a figure of answer i, such as "prediction" or "lower", or NaN if there is no such figure.
func (a *Answers) Number(i int, name string) float64 {
	if c := a.Column(name); c.Numbers != nil {
		return c.Numbers[i]
	}
	return math.NaN()
}

// Label returns a label of answer i, such as a classifier's "prediction", or "" if there is no such label.
func (a *Answers) Label(i int, name string) string {
	if c := a.Column(name); c.Labels != nil {
		return c.Labels[i]
	}
	return ""
}

// PredictTable returns the answers for all the rows of t.
func PredictTable(ctx context.Context, m Model, t *table.Table, o PredictOptions) (*Answers, []Note, error) {
	var all *Answers
	notes, err := m.Predict(ctx, Rows(t), o, func(a *Answers) error {
		if all == nil {
			all = a
			return nil
		}
		all.Rows = append(all.Rows, a.Rows...) // only answers that list their rows can come in parts
		for j, c := range a.Columns {
			all.Columns[j].Numbers = append(all.Columns[j].Numbers, c.Numbers...)
			all.Columns[j].Labels = append(all.Columns[j].Labels, c.Labels...)
		}
		return nil
	})
	return all, notes, err
}

// PredictValues returns the answers for rows of named values: numbers, strings, booleans,
// times, and nil for a missing value.
func PredictValues(ctx context.Context, m Model, o PredictOptions, rows ...map[string]any) (*Answers, []Note, error) {
	t, err := table.FromValues(rows...)
	if err != nil {
		return nil, nil, err
	}
	return PredictTable(ctx, m, t, o)
}
