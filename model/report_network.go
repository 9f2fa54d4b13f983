package model

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/report"
)

// networkReporter gathers the page of a network.
type networkReporter struct {
	*reporter
	n     *Network
	s     NetworkSummary
	drawn ensemble
}

func (r *reporter) network(ctx context.Context, n *Network) error {
	f, err := n.newForecaster(PredictOptions{Draws: r.Draws})
	if err != nil {
		return err
	}
	nr, s := networkReporter{r, n, n.summary, f.drawn.(ensemble)}, n.summary
	used := len(rowsWhere(len(s.Inputs), func(j int) bool { return s.Inputs[j].Inclusion > 0.5 }))
	r.Title = "Predicting " + s.Target
	r.Lead = fmt.Sprintf("A model that learnt from %s. It uses %d of the %s that it was offered, and says how sure it is of each answer.",
		counted(s.Rows, "row"), used, counted(len(s.Inputs), "column"))
	if s.Certificate != nil {
		nr.certificate(s.Certificate)
	}
	if err := nr.fit(ctx); err != nil {
		return err
	}
	effects, err := nr.effects(ctx)
	if err != nil {
		return err
	}
	nr.inputs(effects)
	nr.showEffects(effects)
	nr.structure()
	nr.training()
	return nil
}

func (r networkReporter) certificate(c *Certificate) {
	s := r.Section("The certificate")
	s.Quote(c.Statement)
	var t tiles
	t.add(&c.Bound, c.roundedUp, "certified bound on the loss", "proved, not estimated")
	t.add(&c.Guess, c.roundedUp, "loss of a constant guess", "a useful bound is below this")
	t.add(&c.Confidence, func(x float64) string { return fmt.Sprintf("%.12g%%", 100*x) }, "confidence", "over the choice of training rows")
	s.Tiles(t...)
	var terms page
	c.show(&terms)
	for block := range strings.SplitSeq(terms.text.String(), "\n\n") {
		block = strings.TrimSpace(block)
		if strings.Contains(block, "\t") {
			s.Table(mapped(strings.Split(block, "\n"), func(line string) []string { return strings.Split(line, "\t") }))
		} else if block != c.Statement {
			s.Text(block)
		}
	}
}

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
			r.notes, scored = append(r.notes, warning("no-target", []string{r.s.Target}, "the rows have no column %q, so they shape the effect curves but are not scored", plain(r.s.Target))), false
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
	t.add(h.Cost, short, "mean cost", "of its decisions")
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
	misses := mapped(thinned(rows, mostDots), func(row checkedRow) report.Point { return report.Point{X: row.predicted, Y: row.miss} })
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

func (r networkReporter) inputs(effects []report.Chart) {
	s, order := r.Section("The columns that matter"), r.s.ranked()
	s.Text("Training drops the columns that do not earn their place. Inclusion is the model's belief that a column is needed.")
	title, how, bars := "Inclusion", map[string]string{}, []report.Bar{}
	for _, c := range r.s.Columns {
		how[c.Name] = c.How
	}
	rows, importance := [][]string{{"column", "inclusion", "importance", "read as"}}, func(x float64) string { return fmt.Sprintf("%.3f", x) }
	for _, j := range order {
		in := r.s.Inputs[j]
		bar := report.Bar{Name: in.Name, Value: in.Inclusion, Text: wholePercent(math.Round(100*in.Inclusion) / 100)}
		if in.NearCopyOf != "" {
			how[in.Name] += "; a near copy of " + in.NearCopyOf
		}
		rows = append(rows, []string{in.Name, bar.Text, shown(in.Importance, importance), how[in.Name]})
		delete(how, in.Name)
		if in.Importance != nil {
			title, bar.Value, bar.Text = "Importance: how much the held-out loss rises when a column is shuffled", *in.Importance, importance(*in.Importance)
		}
		if in.Inclusion > 0.5 && len(bars) < 20 {
			bars = append(bars, bar)
		}
	}
	for _, c := range r.s.Columns {
		if _, left := how[c.Name]; left {
			rows = append(rows, []string{c.Name, "", "", c.How})
		}
	}
	if r.s.Holdout == nil && effects != nil { // importance needs held-out rows
		title, bars = "How far the answer moves over each column's range", mapped(effects, func(c report.Chart) report.Bar {
			return report.Bar{Name: c.Title, Value: swing(c), Text: short(swing(c))}
		})
	}
	if len(bars) > 0 {
		s.Draw(report.Bars(title, report.Full, bars))
	}
	if len(rows) > mostListed {
		rows = append(rows[:mostListed], []string{fmt.Sprint("and ", len(rows)-mostListed, " more")})
	}
	s.Table(rows)
}

// structure draws the first member's mean network, with each column's features as one input.
func (r networkReporter) structure() {
	s := r.Section("The pruned network")
	s.Text(fmt.Sprintf("Each line is a weight, which carries a signal from left to right. Of %d weights, pruning kept %d.", r.s.Weights, r.s.WeightsKept))
	mean := meanNetwork(r.n.members[0])
	if len(mean.Features) == 0 {
		s.Text("No column reaches the output, so it gives every row the same answer.")
		return
	}
	var source, columns []int
	for j, c := range r.n.encoding.Columns {
		source = append(source, slices.Repeat([]int{j}, len(c.Inputs))...)
	}
	for _, f := range mean.Features {
		columns = append(columns, source[f.Input])
	}
	used := slices.Compact(slices.Sorted(slices.Values(columns)))
	var weights [][][]float64
	for l, layer := range mean.Networks[0].Layers {
		units := make([][]float64, layer.Units)
		for u := range units {
			units[u] = mapped(layer.Weights[u*layer.Inputs:][:layer.Inputs], func(w float32) float64 { return float64(w) })
			if l == 0 {
				units[u] = strongestOfEach(units[u], columns, used)
			}
		}
		weights = append(weights, units)
	}
	outputs := r.n.encoding.Target.Classes
	if len(outputs) != len(mean.Outputs) {
		outputs = append([]string{r.s.Target}, slices.Repeat([]string{"its spread"}, len(mean.Outputs))...)
	}
	title := "The strongest paths"
	if len(r.n.members) > 1 {
		title += fmt.Sprintf(" of the first of %d networks, whose answers are averaged", len(r.n.members))
	}
	s.Draw(report.Network(title, mapped(used, func(j int) string { return r.n.encoding.Columns[j].Name }), outputs, weights))
}

// strongestOfEach returns the largest weight of each of the used columns, given the column of each weight.
func strongestOfEach(weights []float64, columns, used []int) []float64 {
	strongest := make([]float64, len(used))
	for i, w := range weights {
		if at, _ := slices.BinarySearch(used, columns[i]); math.Abs(w) > math.Abs(strongest[at]) {
			strongest[at] = w
		}
	}
	return strongest
}

func (r networkReporter) training() {
	s := r.Section("How it was trained")
	s.Text("The loss on the training rows should fall and then level off. It may rise for a while as weights are pruned.")
	chart := report.Chart{Title: "Training loss of each network", X: report.Axis{Name: "step"}}
	for m, p := range r.n.members[:min(len(r.n.members), mostCharts)] {
		line := report.Series{Style: report.Line, Colour: m}
		for _, at := range p.Trace {
			line.Points = append(line.Points, report.Point{X: float64(at.Step), Y: at.Risk})
		}
		chart.Series = append(chart.Series, line)
	}
	s.Draw(chart.Draw(report.Full))
	loss := r.s.Loss
	if r.n.head.Log {
		loss += ", of the log of the target"
	}
	s.Table([][]string{
		{"family", "hidden units", "activation", "loss", "α", "networks", "steps", "ELBO", "risk", "KL"},
		{r.s.Family, widths(r.s.Hidden), r.s.Activation, loss, short(r.s.Alpha), fmt.Sprint(r.s.Members), fmt.Sprint(r.s.Steps), short(r.s.ELBO), short(r.s.Risk), short(r.s.KL)},
	})
	if r.s.Candidates != nil {
		s.Text("These sizes were compared by their ELBO, which rewards fit and charges for complexity. Higher is better.")
		s.Table(append([][]string{{"hidden units", "ELBO", "weights kept"}}, mapped(r.s.Candidates, func(c Candidate) []string {
			return []string{widths(c.Hidden), fmt.Sprintf("%.1f", c.ELBO), fmt.Sprint(c.WeightsKept)}
		})...))
	}
}
