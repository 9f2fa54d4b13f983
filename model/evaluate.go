package model

import (
	"context"
	"errors"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/loss"
)

// Evaluate implements Model. The Report is a Scores.
func (n *Network) Evaluate(ctx context.Context, rows Source, o PredictOptions) (Report, []Note, error) {
	f, err := n.newForecaster(o)
	if err != nil {
		return nil, nil, err
	}
	sum, target := f.head.newTally(), n.encoding.Target
	var certified certifiedLoss
	err = eachBatch(ctx, rows, n.batchRows(), func(t *table.Table) error {
		d, err := n.encoding.EncodeAny(t, &f.notes)
		if err != nil {
			return err
		}
		if err := n.checkTargets(t, d); err != nil {
			return err
		}
		outcomes, err := f.head.outcomes(ctx, f.drawn, d, f.reach, f.Threads)
		if err != nil {
			return err
		}
		sum.add(outcomes)
		if n.summary.Certificate == nil {
			return nil
		}
		return certified.add(ctx, f, d)
	})
	if err != nil {
		return nil, nil, err
	}
	if sum.absolute.weight == 0 {
		return nil, nil, &table.Error{File: rows.File(), Column: target.Name, Message: "no row has a target, and a weight, to score"}
	}
	notes := TableNotes(f.notes.List())
	if sum.ruledOut > 0 {
		notes = append(notes, warning("impossible-target", []string{target.Name},
			"in %s, %q has a value that the model rules out: the mean loss leaves them out, and the other figures count them", counted(sum.ruledOut, "row"), plain(target.Name)))
	}
	scores := sum.scores(f.Level, target.Classes)
	scores.CertifiedLoss = certified.figure()
	return scores, notes, nil
}

// checkTargets refuses, as training does, a number that the loss cannot take, such as a negative count.
func (n *Network) checkTargets(t *table.Table, d datasets.Data) error {
	if n.head.loss == nil || n.head.Classes > 0 || d.Len() == 0 {
		return nil
	}
	_, err := n.head.loss.Outputs(d)
	if bad, ok := errors.AsType[*loss.TargetError](err); ok {
		return targetErrorf(t, n.encoding.Target, d.Stored(bad.Row), "the loss %v needs %s, not %v; correct it, or name it with --na if it marks a missing value", n.head.loss, bad.Want, bad.Value)
	}
	return nil
}

// outcomes scores the answers for the rows of d.
func (h *head) outcomes(ctx context.Context, drawn drawer, d datasets.Data, r reach, threads int) ([]outcome, error) {
	outcomes := make([]outcome, d.Len())
	err := drawn.each(ctx, h, d, threads, func(row int, f *forecast) {
		outcomes[row] = h.outcome(f, d.Target(row, 0), d.RowWeight(row), r)
	})
	if err != nil {
		return nil, err
	}
	return outcomes, h.measureLosses(outcomes)
}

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
	// AUC is the area under the ROC curve. For more than two classes, it is the mean of each one's against the rest.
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
