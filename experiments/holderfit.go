package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/temper/temper/experiments/grid"
	"github.com/temper/temper/experiments/internal/smooth"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

func (e *Holder) builtIn() []Estimator {
	return []Estimator{
		{"temper", e.waves},
		{"relu", e.prescribed},
		{"relu-spike-slab", e.selected(variational.SpikeSlab{NoGroups: true})},
		{"relu-gaussian", e.selected(variational.Gaussian{})},
		{"local-linear", func(ctx context.Context, t Task) (Fit, error) {
			mean, bandwidth, err := smooth.LocalLinear(ctx, t.Train, t.Test)
			return Fit{Mean: mean, Details: grid.Row{"bandwidth": bandwidth}}, err
		}},
		{"nearest-neighbour", func(ctx context.Context, t Task) (Fit, error) {
			mean, k, err := smooth.Neighbours(ctx, t.Train, t.Test)
			return Fit{Mean: mean, Details: grid.Row{"neighbours": k}}, err
		}},
	}
}

// estimators returns the chosen methods, the theorem's network and the user's own.
func (e *Holder) estimators() (chosen []Estimator, err error) {
	if e.family() == nil {
		return nil, fmt.Errorf("--family must be gaussian or spike-slab, not %q", e.Family)
	}
	var names []string
	for _, m := range e.builtIn() {
		names = append(names, m.Name)
		if m.Name == "relu" || slices.Contains(e.Methods, m.Name) {
			chosen = append(chosen, m)
		}
	}
	for _, name := range e.Methods {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("--methods takes %s, not %q", strings.Join(names, ", "), name)
		}
	}
	return append(chosen, e.Estimators...), nil
}

func (e *Holder) family() variational.Family {
	return map[string]variational.Family{"gaussian": variational.Gaussian{}, "spike-slab": variational.SpikeSlab{NoGroups: true}}[e.Family]
}

// problem returns the task with the Gaussian log-loss at the true noise level, so that α is the theorem's.
func (e *Holder) problem(t Task, model nn.Model, family variational.Family) gibbs.Problem {
	return gibbs.Problem{Data: t.Train, Model: model, Loss: loss.Gaussian{SD: t.Noise}, Family: family, Alpha: e.Alpha}
}

func (e *Holder) reluSettings(t Task) gibbs.Settings {
	return gibbs.Settings{Seed: t.Seed, Steps: int(e.Effort * float64(3000+t.Train.Len()/2)), Ramp: 0.6, Threads: 1}
}

func relu(hidden ...int) nn.Network { return nn.Network{Hidden: hidden, Activation: nn.ReLU} }

// prescribed fits a spike-and-slab ReLU network whose width and expected number of weights
// grow as the theorem prescribes for the true β, with n^(d/(2β+d)).
func (e *Holder) prescribed(ctx context.Context, t Task) (Fit, error) {
	n, d := float64(t.Train.Len()), float64(t.Target.Dim)
	size := math.Pow(n, d/(2*t.Target.Beta+d))
	width := 16 + int(2*size/math.Log(n))
	weights := float64(width * (t.Train.Inputs + width + 3))
	family := variational.SpikeSlab{Inclusion: min(8*size/weights, 0.5), NoGroups: true}
	post, err := gibbs.Fit(ctx, e.problem(t, relu(width, width), family), e.reluSettings(t))
	if err != nil {
		return Fit{}, err
	}
	return t.predict(post)
}

// selected returns the method that chooses among ReLU networks of a family by their ELBOs.
func (e *Holder) selected(family variational.Family) func(context.Context, Task) (Fit, error) {
	return func(ctx context.Context, t Task) (Fit, error) {
		candidates := []gibbs.Candidate{{Model: relu(16)}, {Model: relu(16, 16)}, {Model: relu(32, 32)}}
		candidates, best, err := gibbs.Select(ctx, e.problem(t, nil, family), e.reluSettings(t), candidates)
		if err != nil {
			return Fit{}, err
		}
		return t.predict(candidates[best].Posterior)
	}
}

// waves fits multiscale networks, and chooses first their inputs and then their bands by the ELBO.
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
	_, post, err := climb(most, func(size int) (_ *gibbs.Posterior, logWeight float64, err error) {
		coarser, err = e.fitWaves(ctx, t, coarser, size*stride, inputs)
		return coarser, -math.Log(float64(most)), err
	})
	if err != nil {
		return Fit{}, err
	}
	fit, err := t.predict(post)
	fit.Details["bands"], fit.Details["inputs_kept"] = len(post.Q.Blocks), len(inputs)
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
	kept, _, err := climb(all, func(size int) (*gibbs.Posterior, float64, error) {
		post, err := e.fitWaves(ctx, t, nil, jointBands, ranked[:size])
		return post, -combin.LogGeneralizedBinomial(float64(all), float64(size)), err
	})
	return ranked[:kept], err
}

func (e *Holder) fitWaves(ctx context.Context, t Task, start *gibbs.Posterior, bands int, groups ...[]int) (*gibbs.Posterior, error) {
	model, err := nn.NewWaves(t.Train, bands, groups...)
	if err != nil {
		return nil, err
	}
	return gibbs.Fit(ctx, e.problem(t, model, e.family()), gibbs.Settings{
		Seed: t.Seed, Steps: int(e.Effort * float64(1000+t.Train.Len()/16)), Batch: 256, Rate: 0.02, Ramp: 0.1, Threads: 1, Start: start,
	})
}

// climb fits models of size 1, 2, ... up to most, each with its log weight, until
// two in a row fail to raise the ELBO plus log weight. It returns the best.
func climb(most int, fit func(size int) (*gibbs.Posterior, float64, error)) (best int, chosen *gibbs.Posterior, err error) {
	top := math.Inf(-1)
	for size := 1; size <= min(best+2, most); size++ {
		post, logWeight, err := fit(size)
		if err != nil {
			return 0, nil, err
		}
		if post.ELBO+logWeight > top {
			best, chosen, top = size, post, post.ELBO+logWeight
		}
	}
	return best, chosen, nil
}

// predict returns the mean and sd of a posterior's draws at the test points.
func (t Task) predict(post *gibbs.Posterior) (Fit, error) {
	const draws = 256
	weights, kept := post.Weights()
	fit := Fit{make([]float64, t.Test.Len()), make([]float64, t.Test.Len()), grid.Row{"weights": weights, "kept": kept, "elbo": post.ELBO}}
	return fit, post.Predictor(draws).Each(t.Test, 1, func(row int, outputs []float64) {
		fit.Mean[row], fit.SD[row] = stat.PopMeanStdDev(outputs, nil)
	})
}
