package model

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/report"
)

// An effect curve has so many points or labels, each a mean over so many rows.
const effectPoints, mostLabels, effectRows = 41, 5, 64

// effects returns charts of the answer's partial dependence on the columns that matter most.
// With no held-out rows to say which those are, they are the ones that move it furthest.
func (r networkReporter) effects(ctx context.Context) (charts []report.Chart, err error) {
	others, err := r.background()
	if err != nil {
		return nil, err
	}
	tried := mostCharts
	if r.s.Holdout == nil {
		tried = 100
	}
	for _, j := range r.s.ranked() {
		if len(charts) == tried || !r.s.Inputs[j].used() || j >= len(r.n.encoding.Columns) || r.n.encoding.Columns[j].Kind == table.Pixel {
			break
		}
		chart, err := r.effect(ctx, others, j)
		if err != nil {
			return nil, err
		}
		charts = append(charts, chart)
	}
	if r.s.Holdout == nil {
		slices.SortStableFunc(charts, func(a, b report.Chart) int { return cmp.Compare(swing(b), swing(a)) })
	}
	return charts[:min(len(charts), mostCharts)], nil
}

// swing returns the furthest that one of a chart's curves moves.
func swing(c report.Chart) (furthest float64) {
	for _, s := range c.Series {
		low, high := report.Span(report.Series{Points: mapped(s.Points, func(p report.Point) report.Point { return report.Point{Y: p.Y} })})
		furthest = max(furthest, high-low)
	}
	return furthest
}

func (r networkReporter) showEffects(charts []report.Chart) {
	if charts == nil {
		return
	}
	what, y := "the predicted "+r.s.Target, valueAxis(r.n.encoding.Target.Rule, "")
	if r.n.head.Classes > 0 {
		what, y = "the probability of a class", report.Axis{Format: wholePercent}
	}
	how := "with the others at their median or commonest value"
	if r.rows != nil {
		how = "averaged over " + counted(min(r.rows.Len(), effectRows), "row") + " of the table"
	}
	s := r.Section("What each column does")
	s.Text(fmt.Sprintf("How %s changes as one column changes, %s. The %s band shows the model's doubt about the curve, not the scatter of single rows. "+
		"The charts share one scale. They describe the model, and do not prove a cause.", what, how, wholePercent(r.Level)))
	y.Low, y.High = report.Span(slices.Concat(mapped(charts, func(c report.Chart) []report.Series { return c.Series })...)...)
	s.Draw(mapped(charts, func(c report.Chart) report.Drawing {
		c.Y = y
		if len(charts) <= 2 || len(charts) == 4 {
			return c.Draw(report.Half)
		}
		return c.Draw(report.Third)
	})...)
}

// background returns the rows over which effects are averaged: some of the table's, or one typical row.
func (r networkReporter) background() (datasets.Data, error) {
	rows, e := r.rows, r.n.encoding
	if rows == nil {
		typical := map[string]any{r.s.Target: nil}
		for _, c := range e.Columns {
			typical[c.Name] = cellOf(c, c.Fill)
			if c.Kind == table.Category {
				typical[c.Name] = append(commonest(c), "")[0]
			}
		}
		var err error
		if rows, err = table.FromValues(typical); err != nil {
			return datasets.Data{}, err
		}
	}
	d, err := e.Inputs(rows, nil)
	if err != nil {
		return d, err
	}
	order := newRand(1, "effects").Perm(d.Len()) // evenly spaced rows could keep step with a cycle in the table
	return d.Subset(order[:min(len(order), effectRows)]), nil
}

// commonest returns a category's labels, from the commonest.
func commonest(c table.Column) []string {
	levels := slices.SortedStableFunc(slices.Values(c.Levels), func(a, b table.Level) int { return cmp.Compare(b.Rows, a.Rows) })
	return mapped(levels, func(l table.Level) string { return l.Label })
}

// cellOf returns the cell that the column reads as the number v.
func cellOf(c table.Column, v float64) any {
	switch c.Kind {
	case table.Date:
		return time.Unix(int64(math.Round(v*86400)), 0).UTC()
	case table.Clock:
		return c.Format(v)
	}
	return v
}

// isCoded reports whether a column's numbers are two, or a few that count in ones.
func isCoded(c table.Column) bool {
	return c.Distinct == 2 || c.Distinct > 2 && c.Distinct <= 12 && c.High-c.Low == float64(c.Distinct-1)
}

// grid returns the values at which a column's effect is shown, with their cells.
func grid(c table.Column) (values []float64, cells []any) {
	if c.Kind == table.Category {
		for k, label := range commonest(c)[:min(len(c.Levels), mostLabels)] {
			values, cells = append(values, float64(k)), append(cells, label)
		}
		return values, cells
	}
	step := (c.High - c.Low) / (effectPoints - 1)
	switch {
	case isCoded(c):
		step = (c.High - c.Low) / float64(c.Distinct-1)
	case c.Kind == table.Date && step > 3: // whole weeks or days, or their cycles would show as slower ones
		step = 7 * math.Ceil(step/7)
	case c.Kind == table.Date && step > 0.25:
		step = math.Ceil(step)
	}
	for k := 0.0; k < effectPoints && k*step <= (c.High-c.Low)*(1+1e-9); k++ {
		values, cells = append(values, c.Low+k*step), append(cells, cellOf(c, c.Low+k*step))
	}
	return values, cells
}

// effect returns the chart of column j.
func (r networkReporter) effect(ctx context.Context, others datasets.Data, j int) (report.Chart, error) {
	c := r.n.encoding.Columns[j]
	chart, style := report.Chart{Title: c.Name, X: valueAxis(c.Rule, "")}, report.Line
	values, cells := grid(c)
	if len(c.Levels) > mostLabels {
		chart.X.Name = fmt.Sprintf("the %d commonest labels", mostLabels)
	}
	if c.Kind == table.Category {
		chart.X.Labels, style = mapped(cells, func(cell any) string { return cell.(string) }), report.Dots
	} else if isCoded(c) {
		chart.X.Labels, style = mapped(values, c.Format), report.Dots
	}
	t, err := table.FromValues(mapped(cells, func(cell any) map[string]any { return map[string]any{c.Name: cell} })...)
	if err != nil {
		return chart, err
	}
	own, err := (&table.Encoding{Columns: []table.Column{c}}).Inputs(t, nil)
	if err != nil {
		return chart, err
	}
	classes, first := r.shownClasses(), slices.Index(others.Column, j)
	chart.Series = mapped(everyRow(len(classes)), func(k int) report.Series { return report.Series{Style: style, Colour: k} })
	d := datasets.Data{Inputs: others.Inputs}
	for i := range others.Len() {
		d.X = append(d.X, others.X[others.Stored(i)*d.Inputs:][:d.Inputs]...)
	}
	for at, v := range values {
		for row := range slices.Chunk(d.X, d.Inputs) {
			copy(row[first:], own.X[at*own.Inputs:][:own.Inputs])
		}
		points, err := r.meanAnswers(ctx, d, classes)
		if err != nil {
			return chart, err
		}
		for k, p := range points {
			p.X = v
			if style == report.Dots {
				p.X = float64(at) + 0.5*((float64(k)+0.5)/float64(len(points))-0.5) // classes stand side by side
			}
			chart.Series[k].Points = append(chart.Series[k].Points, p)
			if r.n.head.Classes > 0 {
				chart.Series[k].Name = plain(r.n.encoding.Target.Classes[classes[k]])
			}
		}
	}
	return chart, nil
}

// shownClasses returns the classes that get a curve, or 0 alone for a regression.
func (r networkReporter) shownClasses() []int {
	classes := everyRow(max(r.n.head.Classes, 1))
	if len(classes) == 2 {
		return classes[1:]
	}
	if h := r.s.Holdout; h != nil && len(h.Classes) == len(classes) && len(classes) > report.Colours {
		slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(h.Classes[b].Rows, h.Classes[a].Rows) })
	}
	return classes[:min(len(classes), report.Colours)]
}

// meanAnswers returns the mean over the rows of the prediction, or of each class's probability.
// Its band comes from the spread of the same mean under single draws.
func (r networkReporter) meanAnswers(ctx context.Context, d datasets.Data, classes []int) ([]report.Point, error) {
	h, draws := &r.n.head, len(r.drawn)*r.drawn[0].Draws()
	sums := mapped(classes, func(int) []float64 { return make([]float64, draws+1) })
	add := func(f *forecast, draw int) {
		if h.Classes == 0 {
			sums[0][draw] += h.estimate(f, reach{}).prediction
			return
		}
		p := h.probabilities(f)
		for k, class := range classes {
			sums[k][draw] += p[class]
		}
	}
	var one forecast
	err := r.drawn.each(ctx, h, d, 1, func(_ int, f *forecast) {
		add(f, draws)
		for draw := range draws {
			h.summarise(&one, f.draws[draw*len(h.outputs):][:len(h.outputs)], 1)
			add(&one, draw)
		}
	})
	return mapped(sums, func(sums []float64) report.Point {
		floats.Scale(1/float64(d.Len()), sums)
		_, variance := moments(sums[:draws])
		y, half := sums[draws], distuv.UnitNormal.Quantile((1+r.Level)/2)*math.Sqrt(variance)
		p := report.Point{Y: y, Low: y - half, High: y + half}
		if h.Classes > 0 || h.Log || h.Floor || h.counts() {
			p.Low = max(p.Low, 0)
		}
		if h.Classes > 0 {
			p.High = min(p.High, 1)
		}
		return p
	}), err
}
