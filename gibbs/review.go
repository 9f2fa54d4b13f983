package gibbs

import (
	"math"
	"slices"

	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/variational"
)

// reviewRows returns the most rows on which an input is put to the test: a hundredth of those that the
// fit goes through, within limits. Each row may come up four times, with fresh noise.
func (f *Fitter) reviewRows() int {
	return min(max(f.settings.Steps*f.settings.Batch/100, 1024), 4096, 4*f.posterior.Rows)
}

// review sets the inputs' inclusion probabilities, and closes the gates of inputs and units that do not
// pay for themselves.
//
// With all else fixed, the ELBO is largest when an input's gate has the log-odds gain − cost: the rise in
// α·n·risk without the input, less the fall in the KL. The gain is measured, by leaving the input out. A gradient
// would not do, as it is zero at both ends for an input that acts only through its square or a product.
func (f *Fitter) review() error {
	p := f.Current()
	if !p.Q.Chain || len(p.Features) == 0 {
		return nil
	}
	chances, first := p.inclusion(f.problem.Data), p.Q.Blocks[0]
	if first.Group == nil {
		p.Inclusion = chances
		return nil
	}
	if p.Inclusion == nil {
		p.Inclusion = make([]float64, len(chances))
	}
	if err := f.compile(&variational.Learner{Estimator: f.settings.Estimator, Omission: &variational.Omission{}}); err != nil {
		return err
	}
	trials := f.inputTrials()
	f.measure(slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return chances[t.column] <= 0.5 }))
	var closing []int
	for _, t := range trials {
		chance := chances[t.column]
		if t.rows > 0 && f.trusts(t) {
			gain, _ := t.gain()
			chance = min(chance, maths.Sigmoid(gain-t.cost))
		}
		p.Inclusion[t.column] = chance
		if chance <= 0.5 {
			closing = append(closing, t.group)
		}
	}
	p.Q.CloseGroups(closing)
	return nil
}

// trial is the test of one open group of inputs.
type trial struct {
	group, column int
	features      []int // its rows in the graph's batch
	cost          float64
	// The number of rows tried, and the sum and sum of squares of their estimates of the gain.
	rows, sum, squares float64
	// above counts, for each feature, the rows tried in which it was above its centre.
	above []float64
}

// gain returns the estimate of the gain, and three times its standard error.
func (t *trial) gain() (gain, doubt float64) {
	gain = t.sum / t.rows
	return gain, 3 * math.Sqrt(max(t.squares/t.rows-gain*gain, 0)/t.rows)
}

// passed reports whether the gain is beyond doubt above the cost.
func (t *trial) passed() bool {
	gain, doubt := t.gain()
	return t.rows >= 64 && gain-doubt > t.cost+10
}

// samples reports whether a review sees under a quarter of the rows.
func (f *Fitter) samples() bool { return f.posterior.Rows > 4*f.reviewRows() }

// negligible returns the gain of a rise in a likelihood's loss that would raise an RMSE by a thousandth. It is less
// with over 50 inputs, since many such rises add up. No rise in another loss is known to be negligible.
func (f *Fitter) negligible() float64 {
	p := f.posterior
	if _, inNats := p.Loss.(loss.Likelihood); !inNats {
		return math.Inf(-1)
	}
	return 1e-3 * min(1, 50/float64(len(p.Inclusion))) * p.Alpha * float64(p.Rows)
}

// trusts reports whether a trial may close its input. A small sample of a large table cannot weigh gain against cost,
// and may miss the rows that matter. It must have met each feature on both sides, and shown the gain to be negligible.
func (f *Fitter) trusts(t *trial) bool {
	gain, doubt := t.gain()
	seen := slices.Min(t.above) >= 30 && t.rows-slices.Max(t.above) >= 30
	return !f.samples() || seen && gain+doubt < f.negligible()
}

// hopeless reports whether the input seems to help, and its rows already vary so much that the whole sample could not be trusted.
func (f *Fitter) hopeless(t *trial) bool {
	gain, doubt := t.gain()
	return f.samples() && gain > 0 && doubt*t.rows/float64(f.reviewRows()) >= 2*f.negligible()
}

// inputTrials returns a trial for each open group of inputs.
func (f *Fitter) inputTrials() []*trial {
	p := f.posterior
	first, costs := p.Q.Blocks[0], p.Q.InputCosts()
	trials, row := make([]*trial, len(costs)), 0
	for j, group := range first.Group {
		if first.GroupLogit[group] == variational.Closed {
			continue
		}
		if trials[group] == nil {
			column := sourceColumn(f.problem.Data, p.Features[j].Input)
			trials[group] = &trial{group: int(group), column: column, cost: costs[group] * f.ramp(f.step)}
		}
		trials[group].features, trials[group].above = append(trials[group].features, row), append(trials[group].above, 0)
		row++
	}
	return slices.DeleteFunc(trials, func(t *trial) bool { return t == nil })
}

// measure runs the trials on batch after batch. The noise is the same with and without an input.
func (f *Fitter) measure(trials []*trial) {
	g, size, n := f.graph, f.settings.Batch, f.posterior.Rows
	scale, saved := f.posterior.Alpha*float64(n)/f.meanWeight, make([]float32, len(g.inputs.Values))
	for b := 0; b*size < f.reviewRows() && len(trials) > 0; b++ {
		g.learner.Draw(-1 - b)
		g.load(f.batches.at(f.step+b), 1)
		g.learner.Omission.Load()
		g.Forward()
		with := slices.Clone(g.losses)
		copy(saved, g.inputs.Values)
		for _, t := range trials {
			g.learner.Omission.Without(t.features)
			for k, j := range t.features {
				for _, x := range g.inputs.Values[j*size:][:size] {
					if x > 0 {
						t.above[k]++
					}
				}
				clear(g.inputs.Values[j*size:][:size]) // for a model that reads them in some other way too
			}
			g.Forward()
			for i, without := range g.losses {
				gain := scale * float64(g.weights[i]) * float64(without-with[i])
				t.rows, t.sum, t.squares = t.rows+1, t.sum+gain, t.squares+gain*gain
			}
			for _, j := range t.features {
				copy(g.inputs.Values[j*size:][:size], saved[j*size:])
			}
		}
		trials = slices.DeleteFunc(trials, func(t *trial) bool { return t.passed() || f.hopeless(t) })
	}
}
