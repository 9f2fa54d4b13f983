package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/internal/calibrate"
	"github.com/temper/temper/loss"
)

// outcome is how the answer for one row fared.
type outcome struct {
	target, weight float64
	// loss is not finite for a target that the model rules out.
	loss float64
	// miss is the target minus the prediction, or 1 for a wrong class.
	miss, width, covered float64
	// For classes. Confidence is the likeliest one's probability, and excess is that less 1 if it is right.
	logLoss, cost, confidence, excess float64
	// The AUC orders rows by rank if there are two classes, and otherwise by each of the probabilities.
	rank          float64
	probabilities []float64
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
	if h.Classes > 2 {
		o.probabilities = slices.Clone(p)
	}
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

// meanLoss returns the weighted mean of the outcomes' finite losses.
func meanLoss(outcomes []outcome) float64 {
	var mean average
	for _, o := range outcomes {
		if figure(o.loss) != nil {
			mean.add(o.loss, o.weight)
		}
	}
	return mean.value()
}

// tally adds up outcomes.
type tally struct {
	head *head
	// ruledOut counts the rows whose loss is not finite, which its mean leaves out.
	rows, ruledOut                                         int
	loss, squared, absolute, width, covered, logLoss, cost average
	excess                                                 [15]float64
	classes                                                []classTally
	curves                                                 rocCurves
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
			t.curves.add(o)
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
	s.AUC = figure(t.curves.area())
	if s.AUC != nil && t.head.outputs[0].Paired { // pairs reach across batches
		s.Loss = figure(1 - *s.AUC)
	}
	return s
}
