package model

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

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
	r.Title = "Predicting " + s.Target
	r.Lead = fmt.Sprintf("A model that learnt from %s. It uses %d of the %s that it was offered, and says how sure it is of each answer.",
		counted(s.Rows, "row"), s.used(), counted(len(s.Inputs), "column"))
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

func (r networkReporter) inputs(effects []report.Chart) {
	s, order := r.Section("The columns that matter"), r.s.ranked()
	s.Text("Training drops the columns that do not earn their place. Inclusion is the model's belief that a column is needed.")
	how, others := r.s.readings()
	title, bars := "Inclusion", []report.Bar{}
	rows := [][]string{{"column", "inclusion", "importance", "read as"}}
	for _, j := range order {
		in := r.s.Inputs[j]
		bar := report.Bar{Name: in.Name, Value: in.Inclusion, Text: wholePercent(math.Round(100*in.Inclusion) / 100)}
		rows = append(rows, []string{in.Name, bar.Text, shown(in.Importance, thousandths), how[in.Name]})
		if in.Importance != nil {
			title = "Importance: how much the held-out loss rises when a column is shuffled"
			bar.Value, bar.Text = *in.Importance, thousandths(*in.Importance)
		}
		if in.used() && len(bars) < 20 {
			bars = append(bars, bar)
		}
	}
	for _, c := range others {
		rows = append(rows, []string{c.Name, "", "", c.How})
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
