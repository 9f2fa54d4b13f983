package model

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/report"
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

// reporter gathers the page of a model.
type reporter struct {
	report.Page
	PredictOptions
	rows  *table.Table // nil if there are none
	notes []Note       // about the rows
}

// WriteReport writes one self-contained HTML page about a model, for readers who need not know the theory.
// If rows is not nil, the page also shows how the model fares on them, and the notes are about those.
func WriteReport(ctx context.Context, w io.Writer, m Model, rows *table.Table, o PredictOptions) ([]Note, error) {
	o, err := o.complete()
	if err != nil {
		return nil, err
	}
	r := &reporter{PredictOptions: o, rows: rows}
	summary, notes := m.Summary()
	switch m := m.(type) {
	case *Network:
		err = r.network(ctx, m)
	case *Mixture:
		err = r.groups(ctx, m, summary.(*GroupsSummary), m.file.Columns)
	case *HMM:
		err = r.groups(ctx, m, summary.(*GroupsSummary), m.file.Columns)
	case *Ratings:
		err = r.ratings(ctx, m, summary.(*RatingsSummary))
	default:
		err = fmt.Errorf("there is no report for a model of the kind %q", m.Kind())
	}
	if err != nil {
		return nil, err
	}
	var remarks *report.Section
	for _, n := range slices.Concat(notes, r.notes) {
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

// evaluate scores the model on the rows, and says in the section which they are.
func (r *reporter) evaluate(ctx context.Context, s *report.Section, m Model) (scores Report, err error) {
	var notes []Note
	scores, notes, err = m.Evaluate(ctx, Rows(r.rows), r.PredictOptions)
	r.notes = append(r.notes, notes...)
	s.Text(fmt.Sprintf("On the rows of %s. If the model was fitted to any of them, these figures flatter it.", filepath.Base(r.rows.File())))
	return scores, err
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

func wholePercent(x float64) string { return short(100*x) + "%" }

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
		Title: "Each dot is a row: the nearer the dashed line, the better", X: valueAxis(target, "predicted"), Y: valueAxis(target, "actual"),
		Diagonal: true, Series: []report.Series{{Style: report.Cloud, Points: spaced(points, mostDots)}},
	}.Draw(report.Half)
}

// coverageChart plots the share of rows that were covered at each of reportLevels.
func coverageChart(regions string, covered []average) report.Drawing {
	points := make([]report.Point, len(covered))
	for k, c := range covered {
		points[k] = report.Point{X: reportLevels[k], Y: c.value()}
	}
	return report.Chart{
		Title: "How often the " + regions + " hold the truth", X: shareAxis("promised"), Y: shareAxis("observed"),
		Diagonal: true, Series: []report.Series{{Style: report.Line, Points: points}, {Style: report.Dots, Points: points}},
	}.Draw(report.Half)
}

const (
	calibrationTitle = "Can its confidence be trusted?"
	readingCoverage  = "A model that knows how much it knows follows the dashed line. Below the line it is too sure of itself, and above it is cautious."
)
