package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/nn"
)

// NetworkSummary says what training found. Figures of a single fit are means over the members.
type NetworkSummary struct {
	Kind   string     `json:"kind"`
	Task   table.Task `json:"task"`
	Target string     `json:"target"`
	// Transform is "log" or "none". Every figure is in the target's own units either way.
	Transform string `json:"transform"`
	// Rows counts those with a target, conformal rows included.
	Rows       int     `json:"rows"`
	Loss       string  `json:"loss"`
	Family     string  `json:"family"`
	Hidden     []int   `json:"hidden"`
	Activation string  `json:"activation"`
	Alpha      float64 `json:"alpha"`
	Members    int     `json:"members"`
	Steps      int     `json:"steps"`
	Converged  bool    `json:"converged"`
	// ELBO is −α·n·Risk − KL, for a member that was fitted to n rows.
	ELBO        float64 `json:"elbo"`
	Risk        float64 `json:"risk"`
	KL          float64 `json:"kl"`
	Weights     int     `json:"weights"`
	WeightsKept int     `json:"weights_kept"`
	// Inputs has an entry for each column that the network reads, in the table's order.
	Inputs []InputSummary `json:"inputs"`
	// Columns says how each column of the table was read.
	Columns []table.Reading `json:"columns"`
	// Holdout is nil for a single fit on all the rows.
	Holdout *Holdout `json:"holdout,omitempty"`
	// Certificate is nil unless the network was certified.
	Certificate *Certificate `json:"certificate,omitempty"`
	// Candidates lists what Select compared.
	Candidates []Candidate `json:"candidates,omitempty"`
}

// InputSummary says how much a column matters.
type InputSummary struct {
	Name string `json:"name"`
	// Inclusion is the probability that the column has an open path to the output.
	Inclusion float64 `json:"inclusion"`
	// Importance is the rise in held-out loss when the column is shuffled.
	Importance *float64 `json:"importance,omitempty"`
	// NearCopyOf names a column that holds almost the same numbers, and is credited with the inclusion of both.
	NearCopyOf string `json:"near_copy_of,omitempty"`
}

// Candidate is one of the architectures that Select compared.
type Candidate struct {
	Hidden      []int   `json:"hidden"`
	ELBO        float64 `json:"elbo"`
	LogWeight   float64 `json:"log_weight"`
	Alpha       float64 `json:"alpha"`
	WeightsKept int     `json:"weights_kept"`
}

// describe sums up the members. The holdout and the columns' importance may be nil.
func (w *workshop) describe(family string, members []member, holdout *Holdout, importance []float64) NetworkSummary {
	first, target := members[0], w.encoding.Target
	network, _ := first.Model.(nn.Network)
	s := NetworkSummary{
		Kind: networkKind, Task: target.Task(), Target: target.Name, Transform: None, Rows: w.rows,
		Loss: first.Loss.String(), Family: family, Hidden: append([]int{}, network.Hidden...), Activation: network.Activation.String(),
		Members: len(members), Columns: w.encoding.Describe(), Holdout: holdout,
	}
	if w.head.Log {
		s.Transform = "log"
	}
	if len(first.Trace) > 0 {
		s.Steps = first.Trace[len(first.Trace)-1].Step
	}
	mean := func(of func(m member) float64) float64 {
		var a average
		for _, m := range members {
			a.add(of(m)-of(first), 1) // so that equal values give just that value
		}
		return of(first) + a.value()
	}
	s.Alpha = mean(func(m member) float64 { return m.Alpha })
	s.KL = mean(func(m member) float64 { return m.KL })
	s.Converged = mean(func(m member) float64 { return indicator(m.Converged) }) >= 0.5
	var weights, kept float64
	for _, m := range members {
		share := 1 / float64(len(members))
		risk, elbo := w.inUnits(m)
		all, open := m.Weights()
		s.Risk, s.ELBO, weights, kept = s.Risk+share*risk, s.ELBO+share*elbo, weights+share*float64(all), kept+share*float64(open)
	}
	s.Weights, s.WeightsKept = int(math.Round(weights)), int(math.Round(kept))
	for j, c := range w.encoding.Columns {
		input := InputSummary{Name: c.Name, Inclusion: inclusion(members, j)}
		if importance != nil {
			input.Importance = figure(importance[j])
		}
		s.Inputs = append(s.Inputs, input)
	}
	return s
}

// inclusion returns the mean over the members of the highest inclusion among the columns.
func inclusion(members []member, columns ...int) float64 {
	var mean average
	for _, m := range members {
		highest := 0.0
		for _, j := range columns {
			if j < len(m.Inclusion) {
				highest = max(highest, m.Inclusion[j])
			}
		}
		mean.add(highest, 1)
	}
	return mean.value()
}

// used reports whether the column is more likely than not to reach the output.
func (in InputSummary) used() bool { return in.Inclusion > 0.5 }

// used counts the inputs that are used.
func (s NetworkSummary) used() int {
	return len(rowsWhere(len(s.Inputs), func(j int) bool { return s.Inputs[j].used() }))
}

// readings says how each input was read, and lists the other columns.
func (s NetworkSummary) readings() (how map[string]string, others []table.Reading) {
	how = map[string]string{}
	for _, in := range s.Inputs {
		how[in.Name] = ""
		if in.NearCopyOf != "" {
			how[in.Name] = "; a near copy of " + plain(in.NearCopyOf)
		}
	}
	for _, c := range s.Columns {
		if remark, isInput := how[c.Name]; isInput {
			how[c.Name] = c.How + remark
		} else {
			others = append(others, c)
		}
	}
	return how, others
}

// ranked returns the positions of the inputs, from the one that matters most.
func (s NetworkSummary) ranked() []int {
	order := everyRow(len(s.Inputs))
	slices.SortStableFunc(order, func(a, b int) int {
		x, y := s.Inputs[a], s.Inputs[b]
		return cmp.Or(
			cmp.Compare(indicator(y.used()), indicator(x.used())),
			cmp.Compare(*cmp.Or(y.Importance, &y.Inclusion), *cmp.Or(x.Importance, &x.Inclusion)))
	})
	return order
}

func (s NetworkSummary) String() string {
	var p page
	p.line("%s of %s, from %s and %s", s.Task, plain(s.Target), counted(s.Rows, "row"), counted(len(s.Inputs), "column"))
	s.showCandidates(&p)
	switch {
	case s.Holdout != nil:
		s.Holdout.show(&p)
	case s.Certificate == nil:
		p.line("\nNo rows were held out, so how well it predicts is unknown: try temper eval on new rows.")
	}
	s.showInputs(&p)
	p.line("\nnetwork\t%s, hidden %s, %s", s.Family, widths(s.Hidden), s.Activation)
	if s.Transform == "log" {
		p.line("loss\t%s, of the log of the target", s.Loss)
	} else {
		p.line("loss\t%s", s.Loss)
	}
	p.line("fit\tα %s, %s of %s", short(s.Alpha), counted(s.Members, "member"), counted(s.Steps, "step"))
	p.line("weights kept\t%d of %d (%s)", s.WeightsKept, s.Weights, percent(float64(s.WeightsKept)/float64(s.Weights)))
	p.line("ELBO\t%s (risk %s, KL %s)", short(s.ELBO), short(s.Risk), short(s.KL))
	if s.Certificate != nil {
		s.Certificate.show(&p)
	}
	return p.String()
}

// widths spells hidden widths as the flag does.
func widths(hidden []int) string {
	return cmp.Or(strings.ReplaceAll(strings.Trim(fmt.Sprint(hidden), "[]"), " ", ","), None)
}

func (s NetworkSummary) showCandidates(p *page) {
	if s.Candidates != nil {
		p.line("\nhidden\tELBO\tlog weight\tweights kept")
	}
	for _, c := range s.Candidates {
		chosen := ""
		if slices.Equal(c.Hidden, s.Hidden) {
			chosen = "  (chosen)"
		}
		p.line("%s\t%.1f\t%.2f\t%d%s", widths(c.Hidden), c.ELBO, c.LogWeight, c.WeightsKept, chosen)
	}
}

func (h *Holdout) show(p *page) {
	how := map[string]string{
		"random": "at random", "stratified": "at random within classes",
		"group": "in whole groups of " + plain(h.Column), "time": "the later ones by " + plain(h.Column),
	}
	p.line("\nOn %s, %s:", counted(h.Rows, "held-out row"), how[h.Scheme])
	p.line("\tthis model\ta constant")
	if h.RMSE != nil {
		p.line("RMSE\t%s\t%s", short(*h.RMSE), shown(h.BaselineRMSE, short))
	}
	if h.Error != nil {
		p.line("error\t%s\t%s", percent(*h.Error), shown(h.BaselineError, percent))
	}
	if h.Cost != nil {
		p.line("mean cost\t%s\t%s", short(*h.Cost), shown(h.BaselineCost, short))
	}
	mean := shown(h.Loss, short)
	if h.SE != nil {
		mean += fmt.Sprintf(" ± %.2g", *h.SE)
	}
	p.line("loss\t%s\t%s", mean, shown(h.Baseline, short))
	if h.Coverage != nil {
		promise := "calibrated, with no guarantee"
		if h.Guarantee {
			promise = "guaranteed on average for new rows from the same source"
		}
		p.line("The %s have coverage %s (%s).", h.regions(), percent(*h.Coverage), promise)
	}
	h.showClasses(p)
}

// showInputs lists the inputs by importance with how each was read, and then the other columns.
func (s NetworkSummary) showInputs(p *page) {
	const most = 100
	how, others := s.readings()
	order := s.ranked()
	if len(order) > most {
		order = order[:most/5]
	}
	p.line("\ncolumn\tinclusion\timportance\tread as")
	for _, j := range order {
		in := s.Inputs[j]
		p.line("%s\t%.2f\t%s\t%s", plain(in.Name), in.Inclusion, shown(in.Importance, thousandths), how[in.Name])
	}
	if len(others) <= most {
		for _, c := range others {
			p.line("%s\t\t\t%s", plain(c.Name), c.How)
		}
	}
	if len(order) < len(s.Inputs) {
		p.line("and %d more, which --json lists", len(s.Inputs)-len(order))
	}
	p.line("The model uses %d of %s.", s.used(), counted(len(s.Inputs), "column"))
}
