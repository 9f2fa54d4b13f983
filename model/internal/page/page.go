// Package page writes the HTML report on a model of any kind.
//
// An effect curve is drawn for each of the twelve columns that matter most. The other columns stay at their median or
// commonest value or, with a table, the curve is a mean over 64 of its rows. Scores use every row, and charts at most
// 20,000.
package page

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/report"
	"github.com/temper/temper/internal/subsample"
	"github.com/temper/temper/model/internal/list"
	"github.com/temper/temper/model/internal/metrics"
	"github.com/temper/temper/model/internal/note"
	"github.com/temper/temper/model/internal/serve"
	"github.com/temper/temper/model/internal/show"
	"github.com/temper/temper/option"
)

// What a report draws is bounded, so that the page stays small and quick to make.
const (
	mostDots       = 800
	mostCharts     = 12
	mostListed     = 500
	mostCalibrated = 20_000
)

// reportLevels are the levels at which a report checks coverage.
var reportLevels = []float64{0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99}

// Options says what a page shows.
type Options struct {
	serve.PredictOptions
	// Rows, if not nil, are those on which the model is scored and drawn.
	Rows *table.Table
	// Naming says what the page calls the options that notes mention.
	Naming option.Naming
}

// reporter gathers the page of a model.
type reporter struct {
	report.Page
	serve.PredictOptions
	rows  *table.Table // nil if there are none
	notes []note.Note  // about the rows
}

// write gathers a page, adds the notes from the fit and on the rows, and writes it. It returns the latter.
func write(w io.Writer, o Options, fitted []note.Note, gather func(*reporter) error) (_ []note.Note, err error) {
	r := &reporter{rows: o.Rows}
	o.Coverage = serve.Overall // its charts run over many levels
	if r.PredictOptions, err = o.Complete(); err != nil {
		return nil, err
	}
	if err := gather(r); err != nil {
		return nil, err
	}
	var remarks *report.Section
	for _, n := range slices.Concat(fitted, r.notes) {
		if n.Text != nil {
			n.Message = n.Text.Render(o.Naming)
		}
		if n.Warning {
			r.Warnings = append(r.Warnings, n.Message)
			continue
		}
		if remarks == nil {
			remarks = r.Section("Notes on the data")
		}
		remarks.Text(n.Message)
	}
	return r.notes, r.Write(w)
}

// score scores a model on the rows, and says in the section which they are.
func score[T any](ctx context.Context, r *reporter, s *report.Section,
	of func(context.Context, serve.Source, serve.PredictOptions) (T, []note.Note, error)) (T, error) {
	scores, notes, err := of(ctx, serve.Batches(r.rows), r.PredictOptions)
	r.notes = append(r.notes, notes...)
	s.Text(fmt.Sprintf("On the rows of %s. If the model was fitted to any of them, these figures flatter it.",
		filepath.Base(r.rows.File())))
	return scores, err
}

// sample returns at most so many of the rows, evenly spaced.
func (r *reporter) sample(most int) *table.Table {
	return r.rows.Select(subsample.Even(list.Range(r.rows.Len()), most))
}

// tiles is a row of figures.
type tiles []report.Tile

// add adds a figure, if it applies.
func (t *tiles) add(x *float64, format func(float64) string, name, remark string) {
	if x != nil {
		*t = append(*t, report.Tile{Value: format(*x), Name: name, Remark: remark})
	}
}

func whole(x float64) string { return fmt.Sprintf("%.0f", x) }

// shareAxis returns an axis from 0 to 100%.
func shareAxis(name string) report.Axis {
	return report.Axis{Name: name, High: 1, Format: wholePercent}
}

func wholePercent(x float64) string { return show.Short(100*x) + "%" }

// valueAxis returns an axis for the values of a column.
func valueAxis(rule table.Rule, name string) report.Axis {
	switch rule.Kind {
	case table.Date:
		return report.Axis{Name: name, Format: func(v float64) string { return rule.Format(math.Round(v*1440) / 1440) }}
	case table.Clock:
		return report.Axis{Name: name, Unit: 1.0 / 24, Format: func(v float64) string {
			if v < 0 {
				return ""
			}
			return rule.Format(v)
		}}
	}
	return report.Axis{Name: name}
}

// accuracyChart plots points whose X is a prediction and whose Y is the truth.
func accuracyChart(target table.Rule, points []report.Point) report.Drawing {
	return report.Chart{
		Title: "Each dot is a row: the nearer the dashed line, the better", X: valueAxis(target, "predicted"),
		Y:        valueAxis(target, "actual"),
		Diagonal: true, Series: []report.Series{{Style: report.Cloud, Points: subsample.Even(points, mostDots)}},
	}.Draw(report.Half)
}

// coverageChart plots the share of rows that were covered at each of reportLevels.
func coverageChart(regions string, covered []metrics.Mean) report.Drawing {
	points := make([]report.Point, len(covered))
	for k, c := range covered {
		points[k] = report.Point{X: reportLevels[k], Y: c.Value()}
	}
	return report.Chart{
		Title: "How often the " + regions + " hold the truth", X: shareAxis("promised"), Y: shareAxis("observed"),
		Diagonal: true, Series: []report.Series{
			{Style: report.Line, Points: points}, {Style: report.Dots, Points: points},
		},
	}.Draw(report.Half)
}

const (
	calibrationTitle = "Can its confidence be trusted?"
	readingCoverage  = "A model that knows how much it knows follows the dashed line. " +
		"Below the line it is too sure of itself, and above it is cautious."
)
