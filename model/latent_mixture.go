package model

import (
	"context"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/modelfile"
	"github.com/temper/temper/latent/mixture"
)

const mixtureKind = "mixture"

// Mixture is a [Model] that divides the rows of a table into groups.
type Mixture struct{ file mixtureFile }

type mixtureFile struct {
	ascentRecord
	Columns   observed          `json:"columns"`
	Posterior mixture.Posterior `json:"posterior"`
}

// FitMixture fits mixtures of several sizes, and returns the one with the highest ELBO.
func FitMixture(ctx context.Context, t *table.Table, o GroupOptions) (*Mixture, error) {
	s, err := o.settings("components", o.Sizes...)
	if err != nil {
		return nil, err
	}
	seen, err := o.observe(t, "")
	if err != nil {
		return nil, err
	}
	post, err := mixture.Fit(ctx, mixture.Problem{Data: seen.x, Emission: seen.emission, Components: o.Sizes}, s)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.File(), err)
	}
	m := &Mixture{mixtureFile{ascentRecord{t.Len(), s.Alpha, seen.notes}, seen.columns, *post}}
	m.file.review(post.Ascent, "components")
	return m, nil
}

func loadMixture(f *modelfile.File) (Model, error) {
	var m Mixture
	if err := f.Decode(&m.file); err != nil {
		return nil, err
	}
	if err := m.file.Columns.restore(&m.file.Posterior, m.file.Posterior.Components); err != nil {
		return nil, err
	}
	return &m, nil
}

// Kind returns "mixture".
func (m *Mixture) Kind() string { return mixtureKind }

// Posterior returns the fit, whose columns are in the order of the summary's. The caller must not change it.
func (m *Mixture) Posterior() *mixture.Posterior { return &m.file.Posterior }

// Save implements [Model].
func (m *Mixture) Save(w io.Writer) error { return modelfile.Write(w, mixtureKind, m.file, nil) }

// Summary returns a [*GroupsSummary].
func (m *Mixture) Summary() (Report, []Note) {
	p := m.Posterior()
	count := func(k int) GroupCount { return GroupCount{Components: k} }
	return m.file.Columns.groupsSummary(m.file.summary(mixtureKind, p.Ascent), p.Candidates, p.Components, p.Weights, count), slices.Clone(m.file.Notes)
}

// Predict gives each row's most probable component as "prediction", the
// probabilities "p_1", "p_2", ... and the predictive "log_density".
func (m *Mixture) Predict(ctx context.Context, rows Source, o PredictOptions, emit func(*Answers) error) ([]Note, error) {
	if _, err := o.forLatent(mixtureKind); err != nil {
		return nil, err
	}
	var counts cellCounts
	err := eachBatch(ctx, rows, latentBatch, func(t *table.Table) error {
		x, err := m.file.Columns.read(t, m.file.Posterior.Components.Kinds, &counts)
		if err != nil {
			return err
		}
		p, err := m.file.Posterior.Predict(x)
		if err != nil {
			return fmt.Errorf("%s: %w", t.File(), err)
		}
		columns := groupColumns(p.Membership, t.Len(), func(i int) (row, group int) { return i, floats.MaxIdx(p.Membership.RawRowView(i)) })
		return emit(&Answers{Table: t, Columns: append(columns, Column{Name: "log_density", Numbers: p.LogDensity})})
	})
	return counts.notes(), err
}

// Evaluate returns [*DensityScores].
func (m *Mixture) Evaluate(ctx context.Context, rows Source, o PredictOptions) (Report, []Note, error) {
	n, total := 0, 0.0
	notes, err := m.Predict(ctx, rows, o, func(a *Answers) error {
		n, total = n+a.Len(), total+floats.Sum(a.Column("log_density").Numbers)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return densityScores(n, total), notes, nil
}
