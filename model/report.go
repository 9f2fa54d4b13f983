package model

import (
	"context"
	"fmt"
	"io"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/model/internal/page"
	"github.com/temper/temper/option"
)

// WriteReport writes one self-contained HTML page about a model, for readers who need not know the theory.
// If rows is not nil, the page also shows how the model fares on them, and the notes are about those.
func WriteReport(ctx context.Context, w io.Writer, m Model, rows *table.Table, o PredictOptions) ([]Note, error) {
	return WriteReportNaming(ctx, w, m, rows, o, option.Setting.String)
}

// WriteReportNaming is WriteReport for a program that has its own names for the options that notes mention.
func WriteReportNaming(ctx context.Context, w io.Writer, m Model, rows *table.Table, o PredictOptions,
	name option.Naming) ([]Note, error) {
	shown := page.Options{PredictOptions: o, Rows: rows, Naming: name}
	switch m := m.(type) {
	case reporter:
		return m.report(ctx, w, shown)
	case page.Grouping:
		return page.Groups(ctx, w, m, shown)
	case page.Rater:
		return page.Ratings(ctx, w, m, shown)
	}
	return nil, fmt.Errorf("there is no report for a model of the kind %q", m.Kind())
}

// reporter is a model that writes its own page.
type reporter interface {
	report(ctx context.Context, w io.Writer, o page.Options) ([]Note, error)
}

func (n *Network) report(ctx context.Context, w io.Writer, o page.Options) ([]Note, error) {
	return page.Network(ctx, w, n.fitted, o)
}
