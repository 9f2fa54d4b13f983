package model

import (
	"cmp"
	"context"
	"strings"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/internal/calibrate"
)

// forecaster answers for batches of rows under one set of options.
type forecaster struct {
	*Network
	PredictOptions
	head  *head
	drawn drawer
	reach reach
	notes table.Notes
}

// maxDrawnWeights bounds the weights of all the draws together, beyond the default number of draws.
const maxDrawnWeights = 250_000_000

func (n *Network) newForecaster(o PredictOptions) (f *forecaster, err error) {
	if o, err = o.complete(); err != nil {
		return nil, err
	}
	if o.Top > 0 {
		return nil, optionErrorf("--top goes with a model of ratings, and this is a network")
	}
	for _, m := range n.members {
		if weights, _ := m.Weights(); o.Draws > max(maxDrawnWeights/max(weights, 1), gibbs.DefaultDraws) {
			return nil, optionErrorf("%d draws of %d weights pass the limit of %d in memory; lower --draws", o.Draws, weights, maxDrawnWeights)
		}
	}
	f = &forecaster{Network: n, PredictOptions: o, head: &n.head}
	if h := n.head; o.Randomised { // one draw is taken as it is
		f.head = &head{loss: h.loss, outputs: h.outputs, Classes: h.Classes, Log: h.Log, LogVariance: h.LogVariance}
		f.drawn = randomised{n.members, newRand(o.Seed, "randomised")}
	} else {
		f.drawn = n.ensemble(cmp.Or(o.Draws, gibbs.DefaultDraws))
	}
	f.reach, err = f.head.reach(o.Level)
	return f, err
}

// batchRows returns the number of rows to take at a time, which keeps memory to some megabytes.
func (n *Network) batchRows() int {
	return min(max(1<<21/(n.encoding.Width()+2*n.head.Classes+1), 16), 4608)
}

// Predict implements Model. The columns of the answers are:
//
//   - for a number, by a likelihood: prediction (the mean), sd, model_sd, lower and upper, of which
//     sd and the interval are for a new observation;
//   - for a number, by any other loss: prediction, model_sd, model_lower and model_upper, which are
//     for the fitted function;
//   - for a class: prediction, then p_LABEL for each class, then set, with its labels joined by "|".
func (n *Network) Predict(ctx context.Context, rows Source, o PredictOptions, emit func(*Answers) error) ([]Note, error) {
	f, err := n.newForecaster(o)
	if err != nil {
		return nil, err
	}
	err = eachBatch(ctx, rows, n.batchRows(), func(t *table.Table) error {
		d, err := n.encoding.Inputs(t, &f.notes)
		if err != nil {
			return err
		}
		columns, fill := f.columns(t.Len())
		if err := f.drawn.each(ctx, f.head, d, f.Threads, fill); err != nil {
			return err
		}
		return emit(&Answers{Table: t, Columns: columns})
	})
	return TableNotes(f.notes.List()), err
}

// columns returns the empty columns of the answers, and the function that fills a row of them.
func (f *forecaster) columns(rows int) (columns []Column, fill func(int, *forecast)) {
	if f.head.Classes == 0 {
		return f.numberColumns(rows)
	}
	return f.withScore(f.classColumns(rows))
}

func (f *forecaster) numberColumns(rows int) (columns []Column, fill func(int, *forecast)) {
	names := []string{"prediction", "sd", "model_sd", "lower", "upper"}
	if f.head.likelihood() == nil {
		names = []string{"prediction", "model_sd", "model_lower", "model_upper"}
	}
	for _, name := range names {
		columns = append(columns, Column{Name: name, Numbers: make([]float64, rows)})
	}
	return columns, func(row int, of *forecast) {
		e, n := f.head.estimate(of, f.reach), len(columns)
		columns[0].Numbers[row], columns[1].Numbers[row] = e.prediction, e.sd
		columns[n-3].Numbers[row], columns[n-2].Numbers[row], columns[n-1].Numbers[row] = e.modelSD, e.lower, e.upper
	}
}

func (f *forecaster) classColumns(rows int) (columns []Column, fill func(int, *forecast)) {
	labels, predictions, sets := f.encoding.Target.Classes, make([]string, rows), make([]string, rows)
	columns = []Column{{Name: "prediction", Labels: predictions}}
	for _, label := range labels {
		columns = append(columns, Column{Name: "p_" + label, Numbers: make([]float64, rows)})
	}
	return append(columns, Column{Name: "set", Labels: sets}), func(row int, of *forecast) {
		p := f.head.probabilities(of)
		predictions[row] = labels[f.head.decide(p)]
		least, set := calibrate.LeastInSet(p, f.reach.score), make([]string, 0, 8)
		for k, label := range labels {
			columns[1+k].Numbers[row] = p[k]
			if p[k] >= least {
				set = append(set, label)
			}
		}
		sets[row] = strings.Join(set, "|")
	}
}
