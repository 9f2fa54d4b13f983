package model

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
)

// skewed reports whether a positive target is so skewed that its log may be the easier to fit.
func skewed(y []float64) bool {
	skew := stat.Skew(y, nil)
	return skew > 1.25 && math.Abs(stat.Skew(logs(y), nil)) < skew/2
}

func logs(y []float64) []float64 {
	y = slices.Clone(y)
	for i := range y {
		y[i] = math.Log(y[i])
	}
	return y
}

// setTransform says whether the members are fitted to the log of a numeric target.
func (s *trainingSet) setTransform(log bool, o Options) {
	y, h := targets(s.data), &s.head
	s.fitted, h.Log, h.LogVariance, h.LogCeiling = s.data, log, 0, nil
	if log {
		s.fitted.Y, h.LogVariance = logs(s.data.Y), stat.PopVariance(logs(y), nil)
	}
	if log && s.time == "" { // in time, growth past every earlier target is to be expected
		h.LogCeiling = new(math.Log(slices.Max(y)))
	}
	low := slices.Min(y)
	h.Floor = !log && !o.single() && o.Conformal == 0 && len(y) >= 30 && low >= 0 && low < stat.StdDev(y, nil)
}

// reviewLog gives up an automatic log if short fits do clearly better without it. The log spends a fit's
// effort on the small targets, which pays only if errors really grow in proportion to the target.
func (w *workshop) reviewLog(ctx context.Context, r *recipe) error {
	const margin = 0.05
	short := r.size(w.data, r.Hidden)
	short.steps = short.pilotSteps
	if err := checkSize(w.data.Inputs, short.hidden, 1, 1); err != nil {
		return err
	}
	folds, err := w.folds(short.pilots)
	if err != nil {
		return err
	}
	v, score := variant{loss: loss.Gaussian{Varying: true}, alpha: cmp.Or(r.Alpha, 3)}, map[bool]float64{}
	for _, log := range []bool{true, false} {
		w.setTransform(log, r.Options)
		jobs := make([]gibbs.Job, len(folds))
		for k, f := range folds {
			jobs[k] = r.job(w.fitted.Subset(f.train), v, short, k)
		}
		fits, err := w.fitMembers(ctx, "trying the log", jobs, folds)
		if err != nil {
			return err
		}
		t, err := w.judge(ctx, v, fits)
		if err != nil {
			return err
		}
		// Both terms are in the target's units. A skewed target's RMSE is noisy, so it counts for half.
		sum := w.headFor(fits[0].Posterior).newTally()
		sum.add(t.outcomes)
		score[log] = sum.loss.value() + math.Log(sum.squared.value())/4
	}
	w.setTransform(!(score[false] < score[true]-margin), r.Options)
	return nil
}
