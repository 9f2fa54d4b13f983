package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"

	"github.com/temper/temper/internal/calibrate"
	"github.com/temper/temper/loss"
)

// Scores says how well a network predicts some rows. Means are weighted by the rows' weights,
// and a figure that does not apply is nil.
type Scores struct {
	Rows int `json:"rows"`
	// Loss is the mean of the loss that was trained on. For a likelihood, that is minus the log of the predictive density.
	Loss *float64 `json:"loss,omitempty"`
	// RMSE and MAE are those of the prediction, and LogLikelihood is −Loss.
	RMSE          *float64 `json:"rmse,omitempty"`
	MAE           *float64 `json:"mae,omitempty"`
	LogLikelihood *float64 `json:"log_likelihood,omitempty"`
	// Error is the share of wrong predictions, and Cost their mean cost if costs were given.
	Error   *float64 `json:"error,omitempty"`
	Cost    *float64 `json:"cost,omitempty"`
	LogLoss *float64 `json:"log_loss,omitempty"`
	// ECE is the mean gap between the probability of the likeliest class and how often it is right, over 15 bins.
	ECE *float64 `json:"ece,omitempty"`
	// AUC is for two classes.
	AUC *float64 `json:"auc,omitempty"`
	// Coverage is the share of targets in their interval or set at Level, and Width the intervals' mean width.
	Level    float64       `json:"level"`
	Coverage *float64      `json:"coverage,omitempty"`
	Width    *float64      `json:"width,omitempty"`
	Classes  []ClassScores `json:"classes,omitempty"`
	// CertifiedLoss is the loss that a certificate bounds, for the randomised predictor.
	CertifiedLoss *float64 `json:"certified_loss,omitempty"`
}

// ClassScores describes the rows of one class.
type ClassScores struct {
	Label    string   `json:"label"`
	Rows     int      `json:"rows"`
	Recall   *float64 `json:"recall,omitempty"`
	Coverage *float64 `json:"coverage,omitempty"`
}

// outcome is how the answer for one row fared.
type outcome struct {
	target, weight float64
	// loss is not finite for a target that the model rules out.
	loss float64
	// miss is the target minus the prediction, or 1 for a wrong class.
	miss, width, covered float64
	// For classes: the likeliest one's probability less 1 if it is right, and what the AUC ranks.
	logLoss, cost, confidence, excess, rank float64
	// outputs is what measureLosses needs, for a loss that is no likelihood.
	outputs []float64
}

func (h *head) outcome(f *forecast, y, weight float64, r reach) outcome {
	o := outcome{target: y, weight: weight, loss: math.NaN(), logLoss: math.Inf(1), outputs: slices.Clone(f.outputs)}
	if h.Classes == 0 {
		e := h.estimate(f, r)
		o.miss, o.width, o.covered = y-e.prediction, e.upper-e.lower, indicator(e.lower <= y && y <= e.upper)
		if h.likelihood() != nil {
			o.loss = -h.logDensity(f, y)
		}
		return o
	}
	p, class := h.probabilities(f), int(y)
	predicted, top := h.decide(p), floats.MaxIdx(p)
	o.miss, o.cost = indicator(predicted != class), h.cost(class, predicted)
	o.confidence, o.excess, o.rank = p[top], p[top]-indicator(top == class), f.scores[1]-f.scores[0]
	if class < h.Classes {
		o.logLoss, o.covered = -math.Log(p[class]), indicator(calibrate.MassAbove(p, class) <= r.score)
	}
	if h.likelihood() != nil {
		o.loss = o.logLoss
	} else if len(f.outputs) == 1 { // shares of draws would tie
		o.rank = f.outputs[0]
	}
	return o
}

// measureLosses sets the outcomes' losses, if the loss is no likelihood, from the mean outputs.
func (h *head) measureLosses(outcomes []outcome) error {
	if h.loss == nil || h.likelihood() != nil {
		return nil
	}
	scorer, err := loss.NewScorer(h.loss, h.outputs, 1)
	if err != nil {
		return err
	}
	rows := rowsWhere(len(outcomes), func(i int) bool { return h.Classes == 0 || int(outcomes[i].target) < h.Classes })
	var outputs, y []float64
	for _, i := range rows {
		outputs, y = append(outputs, outcomes[i].outputs...), append(y, outcomes[i].target)
	}
	losses, err := scorer.Score(outputs, y)
	for k, l := range losses {
		outcomes[rows[k]].loss = l
	}
	return err
}

// average is a weighted mean. With nothing added it is NaN.
type average struct{ sum, weight float64 }

func (a *average) add(x, weight float64) { a.sum, a.weight = a.sum+weight*x, a.weight+weight }
func (a average) value() float64         { return a.sum / a.weight }
func (a average) figure() *float64       { return figure(a.value()) }

// tally adds up outcomes.
type tally struct {
	head *head
	// ruledOut counts the rows whose loss is not finite, which its mean leaves out.
	rows, ruledOut                                         int
	loss, squared, absolute, width, covered, logLoss, cost average
	excess                                                 [15]float64
	classes                                                []classTally
	// For the AUC:
	ranks, weights []float64
	positive       []bool
}

type classTally struct {
	rows           int
	right, covered average
}

func (h *head) newTally() *tally { return &tally{head: h, classes: make([]classTally, h.Classes)} }

func (t *tally) add(outcomes []outcome) {
	for _, o := range outcomes {
		t.rows++
		if figure(o.loss) != nil {
			t.loss.add(o.loss, o.weight)
		} else if t.head.loss != nil {
			t.ruledOut++
		}
		t.squared.add(o.miss*o.miss, o.weight)
		t.absolute.add(math.Abs(o.miss), o.weight)
		t.width.add(o.width, o.weight)
		t.covered.add(o.covered, o.weight)
		if t.head.Classes == 0 {
			continue
		}
		t.cost.add(o.cost, o.weight)
		t.excess[min(max(int(o.confidence*15), 0), 14)] += o.weight * o.excess
		if class := int(o.target); class < len(t.classes) {
			t.logLoss.add(o.logLoss, o.weight)
			t.classes[class].rows++
			t.classes[class].right.add(1-o.miss, o.weight)
			t.classes[class].covered.add(o.covered, o.weight)
			if len(t.classes) == 2 {
				t.ranks, t.weights, t.positive = append(t.ranks, o.rank), append(t.weights, o.weight), append(t.positive, class == 1)
			}
		}
	}
}

// scores returns the figures, given the classes' labels.
func (t *tally) scores(level float64, labels []string) Scores {
	s := Scores{Rows: t.rows, Loss: t.loss.figure(), Level: level}
	if t.head.Classes == 0 {
		s.RMSE, s.MAE = figure(math.Sqrt(t.squared.value())), t.absolute.figure()
		if t.head.likelihood() != nil {
			s.LogLikelihood, s.Coverage, s.Width = figure(-t.loss.value()), t.covered.figure(), t.width.figure()
		}
		return s
	}
	s.Error, s.LogLoss, s.Coverage = t.absolute.figure(), t.logLoss.figure(), t.covered.figure()
	s.ECE = figure(floats.Norm(t.excess[:], 1) / t.absolute.weight)
	if t.head.Costs != nil {
		s.Cost = t.cost.figure()
	}
	for k, c := range t.classes {
		s.Classes = append(s.Classes, ClassScores{labels[k], c.rows, c.right.figure(), c.covered.figure()})
	}
	if len(t.classes) == 2 && t.classes[0].right.weight > 0 && t.classes[1].right.weight > 0 {
		stat.SortWeightedLabeled(t.ranks, t.positive, t.weights)
		hits, alarms, _ := stat.ROC(nil, t.ranks, t.positive, t.weights)
		if slices.IsSorted(alarms) {
			s.AUC = figure(integrate.Trapezoidal(alarms, hits))
		}
	}
	if s.AUC != nil && t.head.outputs[0].Paired { // pairs reach across batches
		s.Loss = figure(1 - *s.AUC)
	}
	return s
}

func (s Scores) String() string {
	var p page
	p.line("rows\t%d", s.Rows)
	show := func(name string, x *float64, format func(float64) string) {
		if x != nil {
			p.line("%s\t%s", name, format(*x))
		}
	}
	show("RMSE", s.RMSE, short)
	show("mean absolute error", s.MAE, short)
	show("error", s.Error, percent)
	show("mean cost", s.Cost, short)
	show("log-likelihood per row", s.LogLikelihood, short)
	show("log-loss", s.LogLoss, short)
	if s.LogLikelihood == nil && (s.LogLoss == nil || s.Loss == nil || *s.LogLoss != *s.Loss) {
		show("loss", s.Loss, short)
	}
	show("calibration error", s.ECE, percent)
	show("AUC", s.AUC, short)
	show("coverage of "+s.regions(), s.Coverage, percent)
	show("their mean width", s.Width, short)
	show("certified loss, randomised", s.CertifiedLoss, short)
	s.showClasses(&p)
	return p.String()
}

// regions names what Coverage is of, as in "90% intervals".
func (s Scores) regions() string {
	if s.Classes != nil {
		return short(100*s.Level) + "% sets"
	}
	return short(100*s.Level) + "% intervals"
}

func (s Scores) showClasses(p *page) {
	const most = 30
	if s.Classes != nil {
		p.line("\nclass\trows\trecall\tcoverage")
	}
	for _, c := range s.Classes[:min(len(s.Classes), most)] {
		p.line("%s\t%d\t%s\t%s", plain(c.Label), c.Rows, shown(c.Recall, percent), shown(c.Coverage, percent))
	}
	if len(s.Classes) > most {
		p.line("and %d more, which --json lists", len(s.Classes)-most)
	}
}
