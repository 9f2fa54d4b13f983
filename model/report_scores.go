package model

import (
	"context"
	"fmt"
	"math"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/report"
)

// fit adds the sections on accuracy and on calibration.
func (r networkReporter) fit(ctx context.Context) error {
	s := r.Section("How well it predicts")
	if h := r.s.Holdout; h != nil {
		s.Text(fmt.Sprintf("On %s that were held out, so that the networks which predicted them had not seen them%s.", counted(h.Rows, "row"),
			map[string]string{"group": ", in whole groups of " + h.Column, "time": ", and that came later by " + h.Column}[h.Scheme]))
		showScores(s, *h)
	}
	scored := r.rows != nil
	if scored {
		if _, err := r.rows.Find(r.s.Target); err != nil {
			scored = false
			r.notes = append(r.notes, warning("no-target", []string{r.s.Target},
				"the rows have no column %q, so they shape the effect curves but are not scored", plain(r.s.Target)))
		}
	}
	if !scored {
		if r.s.Holdout == nil {
			s.Text("No rows were held out to score it. Give temper report a table of new rows to see how it fares.")
		} else if h := r.s.Holdout; h.Coverage != nil {
			r.calibration().Text(fmt.Sprintf("On the held-out rows, its %s held the truth %s of the time. Give temper report a table of new rows to check every level.", h.regions(), percent(*h.Coverage)))
		}
		return nil
	}
	scores, err := r.evaluate(ctx, s, r.n)
	if err != nil {
		return err
	}
	showScores(s, Holdout{Scores: scores.(Scores)})
	d, err := r.n.encoding.EncodeAny(r.rows, nil)
	if err != nil {
		return err
	}
	return r.rowByRow(ctx, s, d.Subset(spaced(everyRow(d.Len()), min(mostCalibrated, 2_000_000/(r.n.head.Classes+1)))))
}

func showScores(s *report.Section, h Holdout) {
	against := func(baseline *float64, format func(float64) string, otherwise string) string {
		if baseline == nil {
			return otherwise
		}
		return "a constant guess has " + format(*baseline)
	}
	var t tiles
	t.add(h.RMSE, short, "typical error (RMSE)", against(h.BaselineRMSE, short, "lower is better"))
	t.add(h.MAE, short, "mean absolute error", "in the target's units")
	t.add(h.Error, percent, "answers that are wrong", against(h.BaselineError, percent, "lower is better"))
	t.add(h.Cost, short, "mean cost", against(h.BaselineCost, short, "of its decisions"))
	t.add(h.AUC, short, "AUC", "1 is perfect, 0.5 is chance")
	if h.Width != nil {
		t.add(h.Coverage, percent, "within the "+h.regions(), "which are "+short(*h.Width)+" wide on average")
	} else {
		t.add(h.Coverage, percent, "within the "+h.regions(), "a set lists the likely classes")
	}
	t.add(h.Loss, short, "loss", against(h.Baseline, short, "lower is better"))
	t.add(h.CertifiedLoss, short, "certified loss", "of the randomised predictor")
	s.Tiles(t...)
	if h.Classes != nil {
		rows := [][]string{{"class", "rows", "rightly named", "within the set"}}
		for _, c := range h.Classes {
			rows = append(rows, []string{c.Label, fmt.Sprint(c.Rows), shown(c.Recall, percent), shown(c.Coverage, percent)})
		}
		s.Table(rows)
	}
}

// calibration starts the section on calibration.
func (r networkReporter) calibration() *report.Section {
	s := r.Section(calibrationTitle)
	text := "Each answer comes with an interval. One at the level of 90% should hold the true value for 90 rows in 100."
	if r.n.head.Classes > 0 {
		text = "Each answer comes with probabilities, and with a set of likely classes. A set at the level of 90% should hold the true class for 90 rows in 100, or more."
	}
	if h := r.s.Holdout; h != nil && h.Guarantee {
		text += " That is guaranteed on average, for new rows from the same source."
	}
	s.Text(text)
	return s
}

// checkedRow is an answer beside the truth.
type checkedRow struct {
	outcome
	predicted float64
	covered   []float64 // at each of reportLevels
}

// rowByRow adds the charts that need each row's answer.
func (r networkReporter) rowByRow(ctx context.Context, s *report.Section, d datasets.Data) error {
	h := &r.n.head
	var reaches []reach
	for _, level := range reportLevels {
		if at, err := h.reach(level); err == nil { // conformal rows may be too few for the highest
			reaches = append(reaches, at)
		}
	}
	rows := make([]checkedRow, d.Len())
	err := r.drawn.each(ctx, h, d, r.Threads, func(i int, f *forecast) {
		row := &rows[i]
		for _, at := range reaches {
			row.outcome = h.outcome(f, d.Target(i, 0), d.RowWeight(i), at)
			row.covered = append(row.covered, row.outcome.covered)
		}
		row.predicted = row.target - row.miss
		if h.Classes > 0 {
			row.predicted = float64(h.decide(h.probabilities(f)))
		}
	})
	if err != nil {
		return err
	}
	covered := make([]average, len(reaches))
	for _, row := range rows {
		for k, c := range row.covered {
			covered[k].add(c, row.weight)
		}
	}
	if h.Classes > 0 {
		r.confusion(s, rows)
		c := r.calibration()
		c.Text(readingCoverage + " A set is never empty, so sets lie above the line at low levels.")
		c.Draw(reliabilityChart(rows), coverageChart("sets", covered))
		return nil
	}
	target := r.n.encoding.Target.Rule
	misses := mapped(spaced(rows, mostDots), func(row checkedRow) report.Point { return report.Point{X: row.predicted, Y: row.miss} })
	s.Draw(accuracyChart(target, mapped(rows, func(row checkedRow) report.Point { return report.Point{X: row.predicted, Y: row.target} })),
		report.Chart{
			Title: "Its errors should show no trend", X: valueAxis(target, "predicted"), Y: report.Axis{Name: "actual − predicted"},
			Series: []report.Series{{Style: report.Cloud, Points: misses}},
		}.Draw(report.Half))
	if h.likelihood() != nil {
		c := r.calibration()
		c.Text(readingCoverage)
		c.Draw(coverageChart("intervals", covered))
	}
	return nil
}

// confusion adds a table of what the rows of each class were taken for, if the classes are few.
func (r networkReporter) confusion(s *report.Section, rows []checkedRow) {
	labels := r.n.encoding.Target.Classes
	if len(labels) > mostCharts {
		return
	}
	counts := map[[2]int]int{}
	for _, row := range rows {
		counts[[2]int{int(row.target), int(row.predicted)}]++
	}
	table := [][]string{append([]string{"truth ↓, answer →"}, labels...)}
	for k, label := range labels {
		table = append(table, append([]string{label}, mapped(everyRow(len(labels)), func(answer int) string { return fmt.Sprint(counts[[2]int{k, answer}]) })...))
	}
	s.Text("What it answered for " + counted(len(rows), "row") + ", by their true class:")
	s.Table(table)
}

// reliabilityChart compares the probability of the likeliest class with how often that is right.
func reliabilityChart(rows []checkedRow) report.Drawing {
	var stated, right [10]average
	var counts [10]float64
	for _, row := range rows {
		bin := min(max(int(row.confidence*10), 0), 9)
		stated[bin].add(row.confidence, row.weight)
		right[bin].add(row.confidence-row.excess, row.weight)
		counts[bin]++
	}
	var points []report.Point
	for bin, n := range counts {
		const z = 1.645 // of Wilson's 90% interval
		p := right[bin].value()
		centre, half := (p*n+z*z/2)/(n+z*z), z*math.Sqrt(max(p*(1-p), 0)*n+z*z/4)/(n+z*z)
		points = append(points, report.Point{X: stated[bin].value(), Y: p, Low: centre - half, High: centre + half})
	}
	return report.Chart{
		Title: "How often the likeliest class is right, give or take chance", X: shareAxis("its stated probability"), Y: shareAxis("observed"),
		Diagonal: true, Series: []report.Series{{Style: report.Dots, Points: points}},
	}.Draw(report.Half)
}
