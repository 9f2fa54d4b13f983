package model

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/report"
)

// groups gathers the page of a mixture or an HMM.
func (r *reporter) groups(ctx context.Context, m Model, g *GroupsSummary, columns observed) error {
	noun, size := "group", len(g.Groups)
	r.Lead = "A mixture model, which sorts rows into groups whose members are alike."
	if g.States > 0 {
		noun = "state"
		r.Lead = "A hidden Markov model: each row comes from an unseen state, which may change from one row to the next."
	}
	r.Title = counted(size, noun) + " in the data"
	r.Lead += " It learnt from " + counted(g.Rows, "row") + " of " + listed(mapped(columns, func(d dictionary) string { return d.Rule.Name })) + "."
	names := mapped(everyRow(size), func(k int) string { return fmt.Sprint(noun, " ", k+1) })
	across := func(name string, cell func(k int) string) []string {
		return append([]string{name}, mapped(everyRow(size), cell)...)
	}

	s := r.Section("The " + noun + "s")
	s.Draw(report.Bars("Share of the rows", report.Full, mapped(everyRow(size), func(k int) report.Bar {
		return report.Bar{Name: names[k], Value: g.Groups[k].Share, Text: percent(g.Groups[k].Share), Colour: k}
	})))
	rows := [][]string{append([]string{"column"}, names...)}
	var charts []report.Drawing
	for j, c := range g.Groups[0].Columns[:min(len(columns), mostListed)] {
		rows = append(rows, across(c.Name, func(k int) string { return g.Groups[k].Columns[j].text }))
		if c.Mean != nil && len(charts) < mostCharts {
			charts = append(charts, profile(g, j, columns[j].Rule, noun))
		}
	}
	s.Text("A number is shown as its mean ± its standard deviation, and a label as the commonest, with its share.")
	s.Table(rows)
	s.Draw(charts...)
	if g.States > 0 {
		s = r.Section("How the state changes")
		s.Text("The chance of each state in the next row, and how long a stay lasts on average.")
		rows = [][]string{slices.Concat([]string{"from ↓, to →"}, names, []string{"mean stay, in rows"})}
		for from, moves := range g.Transition {
			rows = append(rows, append(across(names[from], func(to int) string { return percent(moves[to]) }), shown(figure(1/(1-moves[from])), short)))
		}
		s.Table(rows)
	}
	if r.rows != nil {
		if err := r.groupedRows(ctx, m, g, columns, names); err != nil {
			return err
		}
	}
	var tried report.Series
	for _, c := range g.Candidates {
		tried.Points = append(tried.Points, report.Point{X: float64(c.Components + c.States), Y: c.ELBO})
	}
	if len(tried.Points) < 2 {
		r.ascent(g.AscentSummary)
		return nil
	}
	tried.Style = report.Line
	r.ascent(g.AscentSummary, report.Chart{Title: "Why " + counted(size, noun) + ": the best ELBO of each number", X: countAxis(noun + "s"), Series: []report.Series{
		tried, {Style: report.Dots, Points: tried.Points}, {Style: report.Dots, Colour: 1, Points: []report.Point{{X: float64(size), Y: g.ELBO}}},
	}}.Draw(report.Half))
	return nil
}

// countAxis returns an axis whose ticks are whole numbers.
func countAxis(name string) report.Axis {
	return report.Axis{Name: name, Format: func(v float64) string {
		if v != math.Round(v) {
			return ""
		}
		return whole(v)
	}}
}

// profile draws the mean and sd of column j in each group.
func profile(g *GroupsSummary, j int, rule table.Rule, noun string) report.Drawing {
	chart := report.Chart{Title: rule.Name, X: countAxis(noun), Y: valueAxis(rule, "")}
	chart.X.Low, chart.X.High = 0.6, float64(len(g.Groups))+0.4
	for k, group := range g.Groups {
		if c := group.Columns[j]; c.Mean != nil && c.SD != nil {
			chart.Series = append(chart.Series, report.Series{Style: report.Dots, Colour: k, Points: []report.Point{{X: float64(k + 1), Y: *c.Mean, Low: *c.Mean - *c.SD, High: *c.Mean + *c.SD}}})
		}
	}
	return chart.Draw(report.Third)
}

// groupedRows scores the rows, and plots them by group: in order for an HMM, or else in the first two numeric columns.
func (r *reporter) groupedRows(ctx context.Context, m Model, g *GroupsSummary, columns observed, names []string) error {
	s := r.Section("How well it fits")
	scores, err := r.evaluate(ctx, s, m)
	if err != nil {
		return err
	}
	answers, _, err := PredictTable(ctx, m, r.rows, r.PredictOptions)
	if err != nil {
		return err
	}
	group := mapped(answers.Column("prediction").Numbers, func(k float64) int { return int(k) - 1 })
	var sure average
	for i, k := range group {
		sure.add(indicator(answers.Columns[1+k].Numbers[i] >= 0.9), 1)
	}
	var t tiles
	t.add(figure(float64(len(group))), whole, "rows", "")
	t.add(&scores.(*DensityScores).LogLikelihood, short, "log-likelihood per row", "higher is better")
	t.add(sure.figure(), percent, "rows placed clearly", "with a probability of 90% or more")
	s.Tiles(t...)

	axes := []report.Axis{{Name: "row"}, countAxis("state")}
	values := [][]float64{mapped(everyRow(len(group)), func(i int) float64 { return float64(i + 1) }), answers.Column("prediction").Numbers}
	numeric, drawn := rowsWhere(len(columns), func(j int) bool { return g.Groups[0].Columns[j].Mean != nil }), everyRow(min(len(group), mostDots))
	if g.States == 0 {
		axes[1].Name, drawn = "group", spaced(everyRow(len(group)), mostDots)
	}
	numeric = numeric[:min(len(numeric), 1+int(indicator(g.States == 0)))]
	for k, j := range numeric {
		at := 2 - len(numeric) + k
		if values[at], _, err = columns[j].values(r.rows); err != nil {
			return err
		}
		axes[at] = valueAxis(columns[j].Rule, columns[j].Rule.Name)
	}
	chart := report.Chart{Title: "Where it places " + counted(len(drawn), "row"), X: axes[0], Y: axes[1]}
	for k, name := range names {
		chart.Series = append(chart.Series, report.Series{Name: name, Style: report.Cloud, Colour: k})
	}
	for _, i := range drawn {
		chart.Series[group[i]].Points = append(chart.Series[group[i]].Points, report.Point{X: values[0][i], Y: values[1][i]})
	}
	s.Draw(chart.Draw(report.Full))
	return nil
}

// ascent adds the section on the fit, with any further drawings.
func (r *reporter) ascent(a AscentSummary, more ...report.Drawing) {
	s := r.Section("How it was trained")
	var end page
	a.describe(&end)
	s.Text("The ELBO rewards fit and charges for complexity. Training raises it until it levels off.")
	trace := report.Series{Style: report.Line}
	for sweep, elbo := range a.Trace {
		trace.Points = append(trace.Points, report.Point{X: float64(sweep + 1), Y: elbo})
	}
	s.Draw(append(more, report.Chart{Title: end.String(), X: countAxis("sweep"), Series: []report.Series{trace}}.Draw(report.Half))...)
}

// ratings gathers the page of a model of ratings.
func (r *reporter) ratings(ctx context.Context, m *Ratings, summary *RatingsSummary) error {
	r.Title = "Predicting ratings"
	r.Lead = "A model that explains ratings by a few tastes, which users have and items suit. It learnt from " + counted(summary.Rows, "rating") + "."
	var found tiles
	found.add(figure(float64(summary.Users)), whole, "users", "")
	found.add(figure(float64(summary.Items)), whole, "items", "")
	found.add(figure(float64(summary.Rank)), whole, "tastes found (the rank)", "beyond each one's own level")
	found.add(summary.NoiseSD, short, "noise in a rating", "which no taste explains")
	r.Section("What it found").Tiles(found...)
	s := r.Section("How well it predicts")
	if r.rows == nil {
		s.Text("No ratings were held out to score it. Give temper report a table of new ratings to see how it fares.")
	} else if err := r.ratedRows(ctx, s, m); err != nil {
		return err
	}
	r.ascent(summary.AscentSummary)
	return nil
}

func (r *reporter) ratedRows(ctx context.Context, s *report.Section, m *Ratings) error {
	scores, err := r.evaluate(ctx, s, m)
	if err != nil {
		return err
	}
	of := scores.(*RatingsScores)
	showScores(s, Holdout{Scores: Scores{Loss: &of.Loss, RMSE: &of.RMSE, MAE: &of.MAE, Level: of.Level, Coverage: &of.Coverage, Width: &of.Width}})
	var points []report.Point
	covered := make([]average, len(reportLevels))
	_, err = m.eachCells(ctx, Rows(r.rows), wantRated, func(_ *table.Table, c ratingCells, users, items []int32) error {
		for _, i := range spaced(rowsWhere(len(c.ratings), func(i int) bool { return !math.IsNaN(c.ratings[i]) }), mostCalibrated) {
			p, y := m.predict(users[i], items[i]), c.ratings[i]
			points = append(points, report.Point{X: p.Mean, Y: y})
			for k, level := range reportLevels {
				lower, upper := p.Interval(level)
				covered[k].add(indicator(lower <= y && y <= upper), 1)
			}
		}
		return nil
	})
	s.Draw(accuracyChart(table.Rule{}, points))
	s = r.Section(calibrationTitle)
	s.Text(readingCoverage)
	s.Draw(coverageChart("intervals", covered))
	return err
}
