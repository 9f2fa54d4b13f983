package experiments

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// waves fits series of cosines, and chooses first their inputs and then their bands by the ELBO.
func (e *Holder) waves(ctx context.Context, t Task) (Fit, error) {
	inputs, err := e.chooseInputs(ctx, t)
	if err != nil {
		return Fit{}, err
	}
	// A band that the data do not support shrinks away and costs little, so the search can stride.
	const stride = 2
	most := 1
	for most < nn.MaxBands/stride && nn.WaveUnits(most*stride) < t.Train.Len()/2 {
		most++
	}
	// Each fit starts from the one before, so that fine bands learn only what coarse ones cannot.
	var coarser *gibbs.Posterior
	best, err := climb(most, func(size int) (_ gibbs.Candidate, err error) {
		coarser, err = e.fitWaves(ctx, t, coarser, size*stride, inputs)
		return gibbs.Candidate{Posterior: coarser, LogWeight: -math.Log(float64(most))}, err
	})
	if err != nil {
		return Fit{}, err
	}
	fit, err := t.Predict(best.Posterior)
	fit.Details["bands"], fit.Details["inputs_kept"] = len(best.Posterior.Q.Blocks), len(inputs)
	return fit, err
}

// chooseInputs ranks the inputs by their effects in an additive network, and keeps as many as the ELBO supports.
func (e *Holder) chooseInputs(ctx context.Context, t Task) ([]int, error) {
	const additiveBands, jointBands = 2, 4
	all := t.Train.Inputs
	ranked, alone := make([]int, all), make([][]int, all)
	for j := range all {
		ranked[j], alone[j] = j, []int{j}
	}
	if all == 1 {
		return ranked, nil
	}
	additive, err := e.fitWaves(ctx, t, nil, additiveBands, alone...)
	if err != nil {
		return nil, err
	}
	effect := make([]float64, all)
	for b, band := range additive.Q.Blocks {
		for _, m := range band.Mean[:band.Inputs] {
			effect[b/additiveBands] += float64(m*m) / float64(band.Inputs)
		}
	}
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(effect[b], effect[a]) })
	sizes := map[*gibbs.Posterior]int{}
	best, err := climb(all, func(size int) (gibbs.Candidate, error) {
		post, err := e.fitWaves(ctx, t, nil, jointBands, ranked[:size])
		sizes[post] = size
		logWeight := -combin.LogGeneralizedBinomial(float64(all), float64(size))
		return gibbs.Candidate{Posterior: post, LogWeight: logWeight}, err
	})
	return ranked[:sizes[best.Posterior]], err
}

func (e *Holder) fitWaves(ctx context.Context, t Task, start *gibbs.Posterior, bands int,
	groups ...[]int) (*gibbs.Posterior, error) {
	model, err := nn.NewWaves(t.Train, bands, groups...)
	if err != nil {
		return nil, err
	}
	return gibbs.Fit(ctx, e.problem(t, model, e.family()), gibbs.Settings{
		Seed: t.Seed, Steps: e.steps(1000 + t.Train.Len()/16), Batch: 256, Rate: 0.02, Ramp: 0.1,
		Threads: 1, Start: start,
	})
}

func (e *Holder) family() variational.Family {
	return map[string]variational.Family{
		"gaussian": variational.Gaussian{}, "spike-slab": variational.SpikeSlab{NoGroups: true},
	}[e.Family]
}
