package experiments

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/experiments/grid"
)

// Limits on the settings of simulations.
const (
	maxRows  = 1 << 20
	maxSeeds = 1000
)

// Simulation says how many data sets to draw where each is cheap: Seeds × Repeats.
type Simulation struct {
	Seeds   int `flag:"seeds" help:"replicates, which give the standard errors" axis:""`
	Repeats int `flag:"repeats" help:"data sets that each replicate averages"`
}

// figures are what is measured on one data set.
type figures = map[string]float64

func (s Simulation) check(sizes []int) error {
	return cmp.Or(within("sizes", 1, maxRows, sizes...), within("seeds", 1, maxSeeds, s.Seeds), within("repeats", 1, 1e6, s.Repeats))
}

// cells returns a cell for each replicate, whose row is the mean of measure over its data
// sets. Cells that differ only in alpha see the same data.
func (s Simulation) cells(key grid.Row, measure func(*rand.Rand) (figures, error)) (cells []grid.Cell) {
	run := func(ctx context.Context, seed uint64) (grid.Rows, error) {
		rng, sums, row := rand.New(rand.NewPCG(seed, 0)), figures{}, grid.Row{}
		for range s.Repeats {
			measured, err := measure(rng)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			for name, x := range measured {
				sums[name] += x
			}
		}
		for name, sum := range sums {
			row[name] = sum / float64(s.Repeats)
		}
		return grid.Rows{row}, nil
	}
	for replicate := range s.Seeds {
		key := maps.Clone(key)
		key["replicate"] = replicate + 1
		cells = append(cells, grid.Cell{Key: key, Paired: []string{"alpha"}, Run: run})
	}
	return cells
}

// theorems returns the cells of a simulation for each temperature and sample size.
func (s Simulation) theorems(alphas []float64, sizes []int, measure func(th bound.Theorem, alpha float64, n int, rng *rand.Rand) (figures, error)) ([]grid.Cell, error) {
	if err := s.check(sizes); err != nil {
		return nil, err
	}
	var cells []grid.Cell
	for _, alpha := range alphas {
		for _, n := range sizes {
			th, err := bound.NewTheorem(alpha, n)
			if err != nil {
				return nil, fmt.Errorf("--alpha: %w", err)
			}
			cells = append(cells, s.cells(grid.Row{"alpha": alpha, "n": n}, func(rng *rand.Rand) (figures, error) {
				return measure(th, alpha, n, rng)
			})...)
		}
	}
	return cells, nil
}

// within returns an error that names the flag unless all its values lie from lo to hi.
func within[T int | float64](flag string, lo, hi T, values ...T) error {
	for _, v := range values {
		if v < lo || v > hi || math.IsNaN(float64(v)) {
			return fmt.Errorf("--%s must be from %v to %v, not %v", flag, lo, hi, v)
		}
	}
	return nil
}

// verdict says in how many lines of a table of means a risk is at most its bound.
func verdict(t Table, risk, limit string) string {
	held := 0
	for _, row := range t.Rows {
		if row[risk].(Estimate).Value <= row[limit].(Estimate).Value {
			held++
		}
	}
	return fmt.Sprintf("%s is at most %s in %d of %d settings.", risk, limit, held, len(t.Rows))
}
