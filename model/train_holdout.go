package model

import (
	"context"
	"math"
	"slices"

	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// Holdout holds figures from rows that the fits which predicted them did not see.
type Holdout struct {
	// Scheme is "random", "stratified", "group" or "time", and Column is what the last two follow.
	Scheme string `json:"scheme"`
	Column string `json:"column,omitempty"`
	Scores
	// SE is the standard error of Loss, which allows for rows that depend on one another.
	SE *float64 `json:"se,omitempty"`
	// Baseline is the loss of the best constant prediction, and the next three are its other figures.
	Baseline      *float64 `json:"baseline,omitempty"`
	BaselineRMSE  *float64 `json:"baseline_rmse,omitempty"`
	BaselineError *float64 `json:"baseline_error,omitempty"`
	BaselineCost  *float64 `json:"baseline_cost,omitempty"`
	// Guarantee says that intervals and sets are conformal: they cover a new row from the same
	// source with at least the chance that their level states, on average over training sets.
	Guarantee bool `json:"guarantee"`

	// beatsConstant says whether Loss is below Baseline by more than chance.
	beatsConstant bool
}

// constants returns, for each member, the best fit to the same rows that uses no input.
func (w *workshop) constants(ctx context.Context, members []member) ([]member, error) {
	constants := slices.Clone(members)
	return constants, inParallel(ctx, len(members), w.threads, func(m int) (err error) {
		d := w.fitted.Subset(members[m].train)
		constants[m].Posterior, err = gibbs.Fit(ctx, gibbs.Problem{
			Data: d, Model: nn.Network{Features: []nn.Feature{}}, Loss: members[m].Loss,
			Prior: variational.Normal{SD: 10}, Alpha: members[m].Alpha * max(1, 1e5/float64(d.Len())),
		}, gibbs.Settings{Seed: w.seed, Steps: 768, Batch: 256, Rate: 0.05, Threads: 1})
		return err
	})
}

// holdout calibrates on the rows that the members left out, and says how well they predict there.
func (w *workshop) holdout(ctx context.Context, members []member) (*head, *Holdout, error) {
	h := w.headFor(members[0].Posterior)
	rows, err := w.heldRows(ctx, h, members)
	if err != nil {
		return nil, nil, err
	}
	cluster := w.numberClusters(rows)
	outcomes, err := w.crossScore(ctx, h, rows, cluster)
	if err != nil {
		return nil, nil, err
	}
	constants, err := w.constants(ctx, members)
	if err != nil {
		return nil, nil, err
	}
	flat, err := w.heldRows(ctx, h, constants)
	if err != nil {
		return nil, nil, err
	}
	baseline, err := w.crossScore(ctx, h, flat, cluster)
	if err != nil {
		return nil, nil, err
	}
	report := w.compare(h, outcomes, baseline, cluster)
	report.countOnce(rows)
	return h.calibrated(rows), report, nil
}

// numberClusters returns the cluster of each row, numbered from 0 in the order in which they first come.
func (w *workshop) numberClusters(rows []heldRow) []int {
	label, numbers := w.clusters(), map[int]int{}
	cluster := make([]int, len(rows))
	for i, r := range rows {
		if _, ok := numbers[label(r.row)]; !ok {
			numbers[label(r.row)] = len(numbers)
		}
		cluster[i] = numbers[label(r.row)]
	}
	return cluster
}

// countOnce corrects the counts of rows for those that several members left out.
func (h *Holdout) countOnce(rows []heldRow) {
	seen := map[int]bool{}
	for _, r := range rows {
		if seen[r.row] {
			h.Rows--
			if h.Classes != nil {
				h.Classes[int(r.target)].Rows--
			}
		}
		seen[r.row] = true
	}
}

// scores sums up outcomes at the level of the training.
func (w *workshop) scores(h *head, outcomes []outcome) Scores {
	sum := h.newTally()
	sum.add(outcomes)
	return sum.scores(w.level, w.encoding.Target.Classes)
}

// compare sets the outcomes beside a constant's on the same rows.
func (w *workshop) compare(h *head, outcomes, baseline []outcome, cluster []int) *Holdout {
	flat := w.scores(h, baseline)
	r := &Holdout{Scores: w.scores(h, outcomes), Baseline: flat.Loss, BaselineRMSE: flat.RMSE, BaselineError: flat.Error, BaselineCost: flat.Cost}
	r.Scheme, r.Column = w.naming()
	_, se := clusteredMean(outcomes, cluster, func(i int) float64 { return outcomes[i].loss })
	gain, gainSE := clusteredMean(outcomes, cluster, func(i int) float64 { return baseline[i].loss - outcomes[i].loss })
	// A gain of a thousandth of the loss's own spread is of no use, however sure it is.
	r.SE, r.beatsConstant = figure(se), !(gain <= max(2*gainSE, 1e-3*se*math.Sqrt(float64(len(outcomes)))))
	return r
}

// clusteredMean returns the weighted mean of the finite values, and its standard error if clusters are independent.
func clusteredMean(outcomes []outcome, cluster []int, value func(i int) float64) (mean, se float64) {
	var all average
	sums := make([]average, slices.Max(cluster)+1)
	for i, o := range outcomes {
		if x := value(i); figure(x) != nil {
			all.add(x, o.weight)
			sums[cluster[i]].add(x, o.weight)
		}
	}
	mean = all.value()
	for _, s := range sums {
		gap := s.sum - mean*s.weight
		se += gap * gap
	}
	k := float64(len(sums))
	return mean, math.Sqrt(se*k/(k-1)) / all.weight
}

// conform sets the scores of the conformal rows in the network's head, and says how well it predicts there.
func (w *workshop) conform(ctx context.Context, n *Network, members []member) (*Holdout, error) {
	h, d, drawn := &n.head, w.conformal, n.ensemble(gibbs.DefaultDraws)
	scores := make([]float64, d.Len())
	if err := drawn.each(ctx, h, d, w.threads, func(row int, f *forecast) { scores[row] = h.score(f, d.Target(row, 0)) }); err != nil {
		return nil, err
	}
	slices.Sort(scores)
	h.conformal = scores
	at, err := h.reach(w.level)
	if err != nil {
		return nil, err
	}
	outcomes, err := h.outcomes(ctx, drawn, d, at, w.threads)
	if err != nil {
		return nil, err
	}
	constant, err := w.constants(ctx, members[:1])
	if err != nil {
		return nil, err
	}
	baseline, err := w.headFor(constant[0].Posterior).outcomes(ctx, newEnsemble(2, constant[0].Posterior), d, at, w.threads)
	if err != nil {
		return nil, err
	}
	report := w.compare(h, outcomes, baseline, everyRow(d.Len()))
	report.Guarantee = w.time == ""
	return report, nil
}
