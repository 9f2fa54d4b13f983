package model

import (
	"context"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/modelfile"
	"github.com/temper/temper/latent/hmm"
)

const hmmKind = "hmm"

// HMM is a [Model] of rows in time order, which a hidden state explains.
type HMM struct{ file hmmFile }

type hmmFile struct {
	ascentRecord
	Columns   observed      `json:"columns"`
	Sequence  *table.Rule   `json:"sequence,omitempty"`
	Posterior hmm.Posterior `json:"posterior"`
}

// FitHMM fits hidden Markov models of several sizes, and returns the one with the highest ELBO.
// Rows with one label in the column sequence form a sequence, in the table's order, whether or
// not they are neighbours. If sequence is empty, all the rows form one.
func FitHMM(ctx context.Context, t *table.Table, sequence string, o GroupOptions) (*HMM, error) {
	s, err := o.settings("states", o.Sizes...)
	if err != nil {
		return nil, err
	}
	var file hmmFile
	if sequence != "" {
		rule, err := idRule(t, sequence)
		if err != nil {
			return nil, err
		}
		file.Sequence = &rule
	}
	seen, err := o.observe(t, sequence)
	if err != nil {
		return nil, err
	}
	steps := newSequenceRows(file.Sequence)
	if err := steps.add(t, seen.x); err != nil {
		return nil, err
	}
	x, lengths, _ := steps.arrange()
	post, err := hmm.Fit(ctx, hmm.Problem{Data: x, Lengths: lengths, Emission: seen.emission, States: o.Sizes}, s)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.File(), err)
	}
	file.ascentRecord, file.Columns, file.Posterior = ascentRecord{t.Len(), s.Alpha, seen.notes}, seen.columns, *post
	file.review(post.Ascent, "states")
	if len(lengths) == t.Len() && t.Len() > 1 {
		file.Notes = append(file.Notes, warning("single-steps", []string{sequence}, "every sequence has one row, so no move was seen; check --sequence"))
	}
	return &HMM{file}, nil
}

// idRule returns the rule for a column of ids, in which letter case counts.
func idRule(t *table.Table, name string) (table.Rule, error) {
	rule, err := t.Rule(name, table.Category)
	rule.ExactCase = true
	return rule, err
}

// sequenceRows gathers rows into sequences.
type sequenceRows struct {
	names    *dictionary // nil for one sequence
	sequence []int32
	values   []float64
}

func newSequenceRows(sequence *table.Rule) *sequenceRows {
	if sequence == nil {
		return &sequenceRows{}
	}
	return &sequenceRows{names: &dictionary{Rule: *sequence}}
}

func (s *sequenceRows) add(t *table.Table, x *mat.Dense) error {
	codes := make([]int32, t.Len())
	if s.names != nil {
		labels, err := s.names.Rule.Labels(t)
		if err != nil {
			return err
		}
		if i := slices.Index(labels, ""); i >= 0 {
			return &table.Error{File: t.File(), Line: t.Line(i), Column: s.names.Rule.Name, Message: "the row is in no sequence; fill the cell or remove the row"}
		}
		codes = s.names.learn(labels)
	}
	s.sequence, s.values = append(s.sequence, codes...), append(s.values, x.RawMatrix().Data...)
	return nil
}

// arrange returns the rows one sequence after another, the sequences' lengths, and where each row went.
func (s *sequenceRows) arrange() (x *mat.Dense, lengths, place []int) {
	n := len(s.sequence)
	lengths = make([]int, slices.Max(s.sequence)+1)
	for _, code := range s.sequence {
		lengths[code]++
	}
	next := make([]int, len(lengths))
	for i := 1; i < len(next); i++ {
		next[i] = next[i-1] + lengths[i-1]
	}
	d := len(s.values) / n
	x, place = mat.NewDense(n, d, nil), make([]int, n)
	for i, code := range s.sequence {
		place[i] = next[code]
		next[code]++
		x.SetRow(place[i], s.values[i*d:][:d])
	}
	return x, lengths, place
}

func loadHMM(f *modelfile.File) (Model, error) {
	var m HMM
	if err := f.Decode(&m.file); err != nil {
		return nil, err
	}
	if err := m.file.Columns.restore(&m.file.Posterior, m.file.Posterior.States); err != nil {
		return nil, err
	}
	return &m, nil
}

// Kind returns "hmm".
func (m *HMM) Kind() string { return hmmKind }

// Posterior returns the fit, whose columns are in the order of the summary's. The caller must not change it.
func (m *HMM) Posterior() *hmm.Posterior { return &m.file.Posterior }

// Save implements [Model].
func (m *HMM) Save(w io.Writer) error { return modelfile.Write(w, hmmKind, m.file, nil) }

// Summary returns a [*GroupsSummary].
func (m *HMM) Summary() (Report, []Note) {
	p := m.Posterior()
	visits := slices.Clone(p.Initial) // a state is entered at a start or by a move
	for _, row := range p.Transition {
		floats.Add(visits, row)
	}
	count := func(k int) GroupCount { return GroupCount{States: k} }
	s := m.file.Columns.groupsSummary(m.file.summary(hmmKind, p.Ascent), p.Candidates, p.States, visits, count)
	s.Initial = proportions(p.Initial)
	for _, row := range p.Transition {
		s.Transition = append(s.Transition, proportions(row))
	}
	return s, slices.Clone(m.file.Notes)
}

// decode reads all the rows, since each bears on the others, and passes on each batch.
// Row i is at place[i] in the prediction.
func (m *HMM) decode(ctx context.Context, rows Source, o PredictOptions, keep func(*table.Table)) (p hmm.Prediction, place []int, notes []Note, err error) {
	if _, err := o.forLatent(hmmKind); err != nil {
		return p, nil, nil, err
	}
	var counts cellCounts
	steps := newSequenceRows(m.file.Sequence)
	err = eachBatch(ctx, rows, latentBatch, func(t *table.Table) error {
		x, err := m.file.Columns.read(t, m.file.Posterior.States.Kinds, &counts)
		if err != nil {
			return err
		}
		keep(t)
		return steps.add(t, x)
	})
	if err != nil {
		return p, nil, nil, err
	}
	x, lengths, place := steps.arrange()
	if p, err = m.file.Posterior.Predict(x, lengths); err != nil {
		err = fmt.Errorf("%s: %w", rows.File(), err)
	}
	return p, place, counts.notes(), err
}

// Predict gives each row's state on the most probable path as "prediction", and the
// probabilities "p_1", "p_2", ... given its whole sequence. It holds all the rows in memory.
func (m *HMM) Predict(ctx context.Context, rows Source, o PredictOptions, emit func(*Answers) error) ([]Note, error) {
	var batches []*table.Table
	p, place, notes, err := m.decode(ctx, rows, o, func(t *table.Table) { batches = append(batches, t) })
	if err != nil {
		return notes, err
	}
	for _, t := range batches {
		columns := groupColumns(p.Probability, t.Len(), func(i int) (row, group int) { return place[i], p.Path[place[i]] })
		if err := emit(&Answers{Table: t, Columns: columns}); err != nil {
			return notes, err
		}
		place = place[t.Len():]
	}
	return notes, nil
}

// Evaluate returns [*DensityScores].
func (m *HMM) Evaluate(ctx context.Context, rows Source, o PredictOptions) (Report, []Note, error) {
	p, _, notes, err := m.decode(ctx, rows, o, func(*table.Table) {})
	if err != nil {
		return nil, nil, err
	}
	return densityScores(len(p.Path), p.LogLikelihood), notes, nil
}
