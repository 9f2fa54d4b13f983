package experiments

import (
	"cmp"
	"math"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/experiments/figure"
	"github.com/temper/temper/experiments/grid"
)

// selectionExperiment chooses by the ELBO how many inputs of a linear regression to use. The true
// coefficients decay, so the best number grows with n. The risk of the chosen model is set
// beside the selection bound, and beside that of the largest model.
type selectionExperiment struct {
	Inputs int       `flag:"inputs" help:"inputs, and so nested models"`
	Decay  float64   `flag:"decay" help:"coefficient j of the truth is j to the power of minus this"`
	Alphas []float64 `flag:"alpha" help:"temperatures, below 1" axis:""`
	Sizes  []int     `flag:"sizes" help:"sample sizes" axis:""`
	Simulation
}

// newSelection returns the default settings, or smaller ones.
func newSelection(quick bool) *selectionExperiment {
	e := &selectionExperiment{
		Inputs: 32, Decay: 2, Alphas: []float64{0.1, 0.5, 0.9}, Sizes: []int{30, 100, 300, 1000, 3000, 10000},
		Simulation: Simulation{Seeds: 10, Repeats: 10, Fits: 2},
	}
	if quick {
		e.Sizes, e.Simulation = e.Sizes[:4], Simulation{Seeds: 4, Repeats: 2, Fits: 1}
	}
	return e
}

// Cells implements [Experiment].
func (e *selectionExperiment) Cells() ([]grid.Cell, error) {
	if err := cmp.Or(within("inputs", 1, 500, e.Inputs), within("decay", 0, 100, e.Decay)); err != nil {
		return nil, err
	}
	truth := newRegression(e.Inputs, e.Decay, 1)
	return e.theorems(e.Alphas, e.Sizes, func(th bound.Theorem, alpha float64, n int, t trial) (figures, error) {
		sample, f, best := truth.sample(n, t.rng), figures{}, math.Inf(-1)
		var bounds []float64
		var optimum meanField
		for k := 1; k <= e.Inputs; k++ {
			q, elbo, err := truth.fit(sample.gram, k, alpha)
			if err != nil {
				return nil, err
			}
			risk := truth.risk(q, alpha, t.rng)
			if elbo > best {
				best, optimum, f["risk"], f["chosen"] = elbo, q, risk, float64(k)
			}
			f["largest"], bounds = risk, append(bounds, truth.bound(th, k, n, alpha))
		}
		f["bound"] = th.Selection(bounds, nil)
		return f, t.fitter.regression(f, truth, sample, alpha, optimum, e.fittedSizes()...)
	})
}

// fittedSizes lists the models that the real fitter compares: the smallest eight, and then sizes that double.
func (e *selectionExperiment) fittedSizes() []int {
	sizes := upTo(min(e.Inputs, 8))
	for k := len(sizes); k < e.Inputs; {
		k = min(2*k, e.Inputs)
		sizes = append(sizes, k)
	}
	return sizes
}

// Report implements [Experiment].
func (e *selectionExperiment) Report(rows grid.Rows) Report {
	risks := Means("risks", rows, []string{"alpha", "n"}, "chosen", "risk", "bound", "largest")
	risks.Title = "Inputs chosen by the ELBO, with the Rényi risk of that model and of the largest"
	f := figure.Figure{Name: "selection"}
	for _, group := range rows.By("alpha") {
		f.Panels = append(f.Panels, riskPanel(group,
			NewCurve(group, "n", "risk").Series("chosen by the ELBO"),
			NewCurve(group, "n", "largest").Series("largest model"),
			NewCurve(group, "n", "bound").Bound("selection bound"),
		))
	}
	report := Report{Tables: []Table{risks}, Notes: []string{verdict(risks, "risk", "bound")},
		Figures: []figure.Figure{f}}
	return withFitter(report, rows, "alpha", "n")
}
