package experiments

import (
	"cmp"
	"math"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/experiments/figure"
	"github.com/temper/temper/experiments/grid"
	"github.com/temper/temper/variational/divergence"
)

// misspecifiedExperiment fits the model of toyExperiment, N(θ, 1), to rows of another spread. The Rényi risk
// falls to a floor, the divergence of the best θ, and the bound to a multiple of its KL.
type misspecifiedExperiment struct {
	Theta  float64   `flag:"theta" help:"the true mean"`
	Noise  float64   `flag:"noise" help:"the true standard deviation; the model assumes 1"`
	Alphas []float64 `flag:"alpha" help:"temperatures, below 1" axis:""`
	Sizes  []int     `flag:"sizes" help:"sample sizes" axis:""`
	Simulation
}

// newMisspecified returns the default settings, or smaller ones.
func newMisspecified(quick bool) *misspecifiedExperiment {
	toy := newToy(quick)
	return &misspecifiedExperiment{
		Theta: toy.Theta, Noise: 3, Alphas: toy.Alphas, Sizes: toy.Sizes, Simulation: toy.Simulation,
	}
}

// Cells implements [Experiment].
func (e *misspecifiedExperiment) Cells() ([]grid.Cell, error) {
	if err := cmp.Or(within("theta", -1e6, 1e6, e.Theta), within("noise", 1e-3, 1e3, e.Noise)); err != nil {
		return nil, err
	}
	truth, best := divergence.Normal{Mean: e.Theta, Var: e.Noise * e.Noise}, divergence.Normal{Mean: e.Theta, Var: 1}
	return e.theorems(e.Alphas, e.Sizes, func(th bound.Theorem, alpha float64, n int, t trial) (figures, error) {
		m := normalMean{alpha, float64(n), e.Theta + e.Noise*t.rng.NormFloat64()/math.Sqrt(float64(n))}
		renyi := func(theta float64) float64 { return divergence.Normal{Mean: theta, Var: 1}.Renyi(truth, alpha) }
		risk := func(q divergence.Normal) float64 { return expectQuadratic(q, renyi) }
		f := figures{
			"risk":  risk(m.variational()),
			"floor": renyi(e.Theta),
			"bound": th.Misspecified(truth.KL(best), normalMeanRate(th, e.Theta, n)),
		}
		return f, t.fitter.normalMean(f, m, e.Noise, risk)
	})
}

// Report implements [Experiment].
func (e *misspecifiedExperiment) Report(rows grid.Rows) Report {
	risks := Means("risks", rows, []string{"alpha", "n"}, "floor", "risk", "bound")
	f := figure.Figure{Name: "misspecified"}
	for _, group := range rows.By("alpha") {
		f.Panels = append(f.Panels, riskPanel(group,
			NewCurve(group, "n", "risk").Series("Gaussian approximation"),
			NewCurve(group, "n", "bound").Bound("bound"),
			NewCurve(group, "n", "floor").Bound("best θ of the model"),
		))
	}
	report := Report{Tables: []Table{risks}, Notes: []string{verdict(risks, "risk", "bound")},
		Figures: []figure.Figure{f}}
	return withFitter(report, rows, "alpha", "n")
}
