package experiments

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/temper/temper/experiments/grid"
)

// Holder estimates rough functions on the unit cube from noisy values, and measures how
// the squared error falls with n. With none of Betas, Dims, Function, Inputs and Targets
// set, it runs β = 0.5, 0.75 and 1.5 in one dimension; β = 0.75 in two, both alone
// and hidden among 20 inputs; and doppler, bumps and composite.
type Holder struct {
	Betas    []float64 `flag:"beta" help:"smoothness (default: eight standard cases, or else 0.75)" axis:""`
	Dims     []int     `flag:"dim" help:"inputs that the function depends on (default 1)" axis:""`
	Function string    `flag:"function" help:"hats, takagi, weierstrass, doppler, bumps or composite" axis:""`
	Inputs   int       `flag:"inputs" help:"hide the function among this many inputs" axis:""`
	Noise    float64   `flag:"noise" help:"standard deviation of the noise"`
	Sizes    []int     `flag:"sizes" help:"sample sizes" axis:""`
	Seeds    int       `flag:"seeds" help:"data sets of each size" axis:""`
	Alpha    float64   `flag:"alpha" help:"temperature of relu and waves; the theorem needs it below 1"`
	Family   string    `flag:"family" help:"family of waves: gaussian or spike-slab"`
	Methods  []string  `flag:"methods" help:"curves to measure" axis:""`
	Effort   float64   `flag:"effort" help:"multiplies the work of every network"`

	// Targets are functions of your own, and Estimators methods of your own. Saved
	// cells know them by name, so rename one when you change it.
	Targets    []Target    `json:"-"`
	Estimators []Estimator `json:"-"`

	// usual holds the targets of a run whose settings choose none.
	usual []Target
}

// NewHolder returns the default settings, or smaller ones with only β = 0.5 and doppler.
func NewHolder(quick bool) *Holder {
	e := &Holder{
		Noise: 0.3, Sizes: []int{1 << 8, 1 << 10, 1 << 12, 1 << 14}, Seeds: 3,
		Alpha: 0.9, Family: "gaussian", Effort: 1,
		Methods: []string{
			"temper", "relu", "waves", "constant", oracleMethod, "nearest-neighbour", "gaussian-process", "wavelets",
		},
	}
	if quick {
		e.Sizes, e.Seeds, e.usual = []int{1 << 7, 1 << 9, 1 << 11}, 2, []Target{{Beta: 0.5}, {Name: "doppler"}}
	}
	return e
}

// targets returns the functions that the settings choose.
func (e *Holder) targets() ([]Target, error) {
	if err := cmp.Or(within("beta", 0.01, 100, e.Betas...), within("dim", 1, maxInputs, e.Dims...)); err != nil {
		return nil, err
	}
	var chosen []Target
	if e.Betas != nil || e.Dims != nil || e.Function != "" || e.Inputs != 0 {
		for _, beta := range orDefault(e.Betas, 0) {
			for _, d := range orDefault(e.Dims, 0) {
				chosen = append(chosen, Target{Name: e.Function, Beta: beta, Dim: d, Inputs: e.Inputs})
			}
		}
	} else if e.Targets == nil {
		chosen = orDefault(e.usual, standardTargets()...)
	}
	chosen = slices.Concat(chosen, e.Targets)
	for i := range chosen {
		if err := chosen[i].complete(); err != nil {
			return nil, err
		}
	}
	return chosen, nil
}

func orDefault[T any](values []T, fallback ...T) []T {
	if len(values) == 0 {
		return fallback
	}
	return values
}

// Cells implements [Experiment].
func (e *Holder) Cells() (cells []grid.Cell, err error) {
	targets, err := e.targets()
	if err != nil {
		return nil, err
	}
	estimators, err := e.estimators()
	err = cmp.Or(err, within("noise", 1e-3, 1e3, e.Noise), within("sizes", 16, maxRows, e.Sizes...),
		within("seeds", 1, maxSeeds, e.Seeds), within("alpha", 1e-3, 1e3, e.Alpha),
		within("effort", 0.01, 1000, e.Effort))
	if err != nil {
		return nil, err
	}
	for _, t := range targets {
		for _, m := range estimators {
			if m.MaxInputs > 0 && t.Inputs > m.MaxInputs {
				continue
			}
			for _, n := range e.Sizes {
				for replicate := 1; replicate <= e.Seeds; replicate++ {
					cells = append(cells, e.cell(t, m, n, replicate))
				}
			}
		}
	}
	if cells == nil {
		return nil, errors.New("there is nothing to run: --methods has none that takes so many inputs")
	}
	return cells, nil
}

// cell returns the fit of one method to one data set, which is the same for every method.
func (e *Holder) cell(t Target, m Estimator, n, replicate int) grid.Cell {
	return grid.Cell{
		Key: grid.Row{
			"function": t.Name, "beta": t.Beta, "d": t.Dim, "inputs": t.Inputs,
			"method": m.Name, "n": n, "replicate": replicate,
		},
		Paired: []string{"method"},
		Cost:   float64(n * t.Inputs),
		Run: func(ctx context.Context, seed uint64) (grid.Rows, error) {
			rng := rand.New(rand.NewPCG(seed, 0))
			task := Task{t.sample(n, e.Noise, rng), t.sample(testPoints, 0, rng), e.Noise, t, seed}
			return task.score(ctx, m, replicate == 1 && t.Inputs == 1)
		},
	}
}
