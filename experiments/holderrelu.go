package experiments

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/temper/temper/experiments/internal/multiscale"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// mostMultiscale is the most inputs for which a multiscale network has enough directions.
const mostMultiscale = 3

// sparseDeep is the theorem's estimator: of spike-and-slab ReLU networks with a depth up to a multiple of log n, the
// one with the highest ELBO plus log weight. Plain networks find the inputs and combinations that matter, and
// multiscale ones on those inputs find fine detail. A network of L layers has a weight in proportion to 2^−L.
func (e *Holder) sparseDeep(ctx context.Context, t Task) (Fit, error) {
	best, inputs := gibbs.Candidate{}, []int{0}
	if t.Train.Inputs > 1 {
		var candidates []gibbs.Candidate
		for depth := 2; depth <= max(int(math.Log2(float64(t.Train.Len())))/4, 2); depth++ {
			model := relu(slices.Repeat([]int{32}, depth)...)
			candidates = append(candidates, gibbs.Candidate{Model: model, LogWeight: -math.Ln2 * float64(depth)})
		}
		var err error
		if best, err = e.selectReLU(ctx, t, variational.SpikeSlab{}, candidates); err != nil {
			return Fit{}, err
		}
		inputs = keptInputs(best.Posterior)
	}
	if len(inputs) > 0 && len(inputs) <= mostMultiscale {
		grown, err := e.grow(ctx, t, multiscale.New(t.Train, inputs, t.Noise, t.Seed))
		if err != nil {
			return Fit{}, err
		}
		if best.Posterior == nil || grown.Score() > best.Score() {
			best = grown
		}
	}
	fit, err := t.Predict(best.Posterior)
	fit.Details["depth"] = math.Round(-best.LogWeight / math.Ln2)
	fit.Details["inner"] = multiscale.Inner(best.Posterior.Q)
	return fit, err
}

// keptInputs returns all the inputs if a multiscale network can take them, and otherwise those that a fit has kept.
func keptInputs(post *gibbs.Posterior) (inputs []int) {
	for j, chance := range post.Inclusion {
		if chance > 0.5 || post.Inputs <= mostMultiscale {
			inputs = append(inputs, j)
		}
	}
	return inputs
}

// grow adds one level of a network after another, each fit starting from the one before, and returns the best.
func (e *Holder) grow(ctx context.Context, t Task, whole multiscale.Network) (gibbs.Candidate, error) {
	s := gibbs.Settings{Seed: t.Seed, Batch: 256, Rate: 0.02, Ramp: 0.3, Threads: 1}
	meanSquare := stat.PopVariance(t.Train.Y, nil)
	skipped := min(whole.Levels()-1, 1) // the first level is too small for a fit of its own
	return climb(whole.Levels()-skipped, func(size int) (c gibbs.Candidate, err error) {
		network := whole.Coarsest(skipped + size)
		// Coarse levels are cheap, and their inner weights have the furthest to go.
		s.Steps = e.steps((400 + t.Train.Len()/32) * (network.Hats() + 150) / (network.Hats() + 50))
		family := multiscale.Family(float64(t.Train.Len()) * (meanSquare/(t.Noise*t.Noise) - 1))
		if s.Start, err = gibbs.Fit(ctx, e.problem(t, network, family), s); err == nil {
			meanSquare, err = remeasure(s.Start, t)
		}
		return gibbs.Candidate{Posterior: s.Start, LogWeight: -math.Ln2 * float64(2*network.Levels())}, err
	})
}

// remeasure sets a fit's ELBO from mirrored draws that all rows share, and returns their mean squared residual. The
// fitter's own ELBO is off by several nats on many rows, which is as much as the last useful level gains.
func remeasure(post *gibbs.Posterior, t Task) (meanSquare float64, err error) {
	const draws = 16
	var squares float64
	err = post.Predictor(draws).Each(t.Train, 1, func(row int, outputs []float64) {
		for _, f := range outputs {
			squares += (f - t.Train.Target(row, 0)) * (f - t.Train.Target(row, 0)) / draws
		}
	})
	variance := t.Noise * t.Noise
	post.ELBO = -post.Alpha*(squares/variance+float64(post.Rows)*math.Log(2*math.Pi*variance))/2 - post.KL
	return squares / float64(post.Rows), err
}

func relu(hidden ...int) nn.Network { return nn.Network{Hidden: hidden, Activation: nn.ReLU} }

// selectReLU returns the best of some plain networks.
func (e *Holder) selectReLU(ctx context.Context, t Task, family variational.Family,
	candidates []gibbs.Candidate) (gibbs.Candidate, error) {
	s := gibbs.Settings{Seed: t.Seed, Steps: e.steps(3000 + t.Train.Len()/2), Ramp: 0.6, Threads: 1}
	fitted, best, err := gibbs.Select(ctx, e.problem(t, nil, family), s, candidates)
	if err != nil {
		return gibbs.Candidate{}, err
	}
	_, err = remeasure(fitted[best].Posterior, t)
	return fitted[best], err
}

// shallow returns the method that chooses among small plain networks of a family.
func (e *Holder) shallow(family variational.Family) func(context.Context, Task) (Fit, error) {
	return func(ctx context.Context, t Task) (Fit, error) {
		best, err := e.selectReLU(ctx, t, family,
			[]gibbs.Candidate{{Model: relu(16)}, {Model: relu(16, 16)}, {Model: relu(32, 32)}})
		if err != nil {
			return Fit{}, err
		}
		return t.Predict(best.Posterior)
	}
}
