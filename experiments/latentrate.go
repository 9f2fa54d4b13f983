package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/experiments/figure"
	"github.com/temper/temper/experiments/grid"
	"github.com/temper/temper/latent"
)

// latentRate holds the settings that the rate experiments on hidden variables share.
type latentRate struct {
	Alphas []float64 `flag:"alpha" help:"temperatures, below 1" axis:""`
	Sizes  []int     `flag:"sizes" help:"sample sizes" axis:""`
	Seeds  int       `flag:"seeds" help:"data sets of each size" axis:""`
}

// posteriorDraws is the number of draws over which a risk with no closed form is averaged.
const posteriorDraws = 16

// newRate returns sizes that double from first, and fewer sizes and seeds if quick.
func newRate(first, sizes, seeds int, quick bool) latentRate {
	if quick {
		sizes, seeds = 3, 2
	}
	r := latentRate{Alphas: []float64{0.5, 0.9}, Seeds: seeds}
	for i := range sizes {
		r.Sizes = append(r.Sizes, first<<i)
	}
	return r
}

// measureRate fits one data set of n rows, from a truth of the given size, such as its number of components.
type measureRate func(ctx context.Context, truth, n int, s latent.Settings, rng *rand.Rand) (grid.Row, error)

// cells returns a cell for each size of the truth, data set and temperature. The temperatures see the same data.
func (r latentRate) cells(truths []int, measure measureRate) (cells []grid.Cell, err error) {
	if err := cmp.Or(within("sizes", 2, maxRows, r.Sizes...), within("seeds", 1, maxSeeds, r.Seeds)); err != nil {
		return nil, err
	}
	for _, alpha := range r.Alphas {
		if _, err := bound.NewTheorem(alpha, 1); err != nil {
			return nil, fmt.Errorf("--alpha: %w", err)
		}
		for _, truth := range truths {
			for _, n := range r.Sizes {
				run := func(ctx context.Context, seed uint64) (grid.Rows, error) {
					s := latent.Settings{Alpha: alpha, Seed: seed, Threads: 1}
					row, err := measure(ctx, truth, n, s, rand.New(rand.NewPCG(seed, 0)))
					return grid.Rows{row}, err
				}
				for replicate := range r.Seeds {
					key := grid.Row{"alpha": alpha, "truth": truth, "n": n, "replicate": replicate + 1}
					cells = append(cells, grid.Cell{Key: key, Paired: []string{"alpha"}, Cost: float64(n * truth),
						Run: run})
				}
			}
		}
	}
	return cells, nil
}

// rateReport tabulates the rows' risk and the named size of the fits, and draws the risk beside a rate.
func rateReport(name, size string, rows grid.Rows, label string, rate func(n float64) float64) Report {
	slopes := Table{Name: "slopes", Columns: []string{"alpha", "truth", "slope", "theory"}}
	growth := Table{
		Name: "growth", Title: "The slope of the risk in the true " + size + ", at the largest n",
		Columns: []string{"alpha", "slope", "theory"},
	}
	f := figure.Figure{Name: name}
	for _, group := range rows.By("alpha") {
		alpha, panel := group[0]["alpha"], riskPanel(group)
		for _, own := range group.By("truth") {
			risk := NewCurve(own, "n", "risk")
			slopes.Rows = append(slopes.Rows, grid.Row{
				"alpha": alpha, "truth": own[0]["truth"], "slope": risk.Slope(),
				"theory": logSlope(risk.X, apply(rate, risk.X)),
			})
			panel.Series = append(panel.Series, risk.Series(size+" "+own[0].Text("truth")), risk.Guide(label, rate))
		}
		f.Panels = append(f.Panels, panel)
		if risk := NewCurve(group.Where("n", int(slices.Max(group.Floats("n")))), "truth", "risk"); len(risk.X) > 1 {
			growth.Rows = append(growth.Rows, grid.Row{"alpha": alpha, "slope": risk.Slope(), "theory": 1.0})
		}
	}
	r := Report{
		Tables: []Table{Means("risks", rows, []string{"alpha", "truth", "n"}, "risk", size), slopes},
		Notes: []string{
			"truth is the true " + size + ", beside which is the mean that the ELBO chose.",
			"theory is the slope of " + label + " over these sizes, an upper rate whose constant is unknown.",
		},
		Figures: []figure.Figure{f},
	}
	if growth.Rows != nil {
		r.Tables = append(r.Tables, growth)
	}
	return r
}

func logOverN(n float64) float64 { return math.Log(n) / n }

// upTo returns 1, 2, ..., n.
func upTo(n int) []int {
	sizes := make([]int, n)
	for i := range sizes {
		sizes[i] = i + 1
	}
	return sizes
}
