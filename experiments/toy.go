package experiments

import (
	"fmt"
	"math"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/experiments/figure"
	"github.com/temper/temper/experiments/grid"
	"github.com/temper/temper/variational/divergence"
)

// toyExperiment estimates the mean of N(θ₀, 1) under a standard Cauchy prior. It sets the Rényi risks
// of the exact tempered posterior and of its best Gaussian approximation beside their
// bounds, and the approximation's tail beside Markov's inequality.
type toyExperiment struct {
	Theta  float64   `flag:"theta" help:"the true mean"`
	Alphas []float64 `flag:"alpha" help:"temperatures, below 1" axis:""`
	Sizes  []int     `flag:"sizes" help:"sample sizes" axis:""`
	Simulation
}

// newToy returns the default settings, or smaller ones.
func newToy(quick bool) *toyExperiment {
	e := &toyExperiment{
		Theta: 2, Alphas: []float64{0.1, 0.5, 0.9}, Sizes: []int{10, 100, 1000, 10000},
		Simulation: Simulation{Seeds: 10, Repeats: 100, Fits: 5},
	}
	if quick {
		e.Simulation = Simulation{Seeds: 4, Repeats: 10, Fits: 1}
	}
	return e
}

// tailLevels are the values of n·t at which the mass of {D_α ≥ t} is measured.
func tailLevels() []float64 { return []float64{0.25, 1, 4, 16, 64, 256} }

// Cells implements [Experiment].
func (e *toyExperiment) Cells() ([]grid.Cell, error) {
	if err := within("theta", -1e6, 1e6, e.Theta); err != nil {
		return nil, err
	}
	return e.theorems(e.Alphas, e.Sizes, e.measure)
}

func (e *toyExperiment) measure(th bound.Theorem, alpha float64, n int, t trial) (figures, error) {
	m := normalMean{alpha, float64(n), e.Theta + t.rng.NormFloat64()/math.Sqrt(float64(n))}
	q, rate := m.variational(), normalMeanRate(th, e.Theta, n)
	squared := func(theta float64) float64 { return (theta - e.Theta) * (theta - e.Theta) }
	risk := func(q divergence.Normal) float64 { return alpha / 2 * expectQuadratic(q, squared) }
	f := figures{
		"exact":       alpha / 2 * m.exact(squared),
		"exact_bound": th.Risk(th.PriorMassRate(e.logPriorMass)),
		"risk":        risk(q),
		"bound":       th.Risk(rate),
		"rough_bound": th.Risk(th.ToyRate(e.Theta)),
	}
	for _, level := range tailLevels() {
		radius, width := math.Sqrt(2*level/(alpha*m.n)), math.Sqrt(2*q.Var)
		f[fmt.Sprint("tail_", level)] = (math.Erfc((radius+e.Theta-q.Mean)/width) +
			math.Erfc((radius-e.Theta+q.Mean)/width)) / 2
		f[fmt.Sprint("markov_", level)] = th.Tail(rate, level/m.n)
	}
	return f, t.fitter.normalMean(f, m, 1, risk)
}

// logPriorMass returns the log of the Cauchy mass of {θ: (θ−θ₀)²/2 ≤ r}.
func (e *toyExperiment) logPriorMass(r float64) float64 {
	return math.Log(math.Atan2(2*math.Sqrt(2*r), 1+e.Theta*e.Theta-2*r) / math.Pi)
}

// Report implements [Experiment].
func (e *toyExperiment) Report(rows grid.Rows) Report {
	risks := Means("risks", rows, []string{"alpha", "n"}, "exact", "exact_bound", "risk", "bound", "rough_bound")
	risks.Title = "Rényi risk of the exact tempered posterior (exact) and of its Gaussian approximation (risk)"
	var rates, tails []figure.Panel
	var tailRows grid.Rows
	for _, group := range rows.By("alpha") {
		title := "α = " + group[0].Text("alpha")
		rates = append(rates, riskPanel(group,
			NewCurve(group, "n", "risk").Series("Gaussian approximation"),
			NewCurve(group, "n", "exact").Series("exact tempered posterior"),
			NewCurve(group, "n", "bound").Bound("bound for the approximation"),
			NewCurve(group, "n", "exact_bound").Bound("prior-mass bound"),
		))
		var tail grid.Rows
		for _, row := range group.Where("n", e.Sizes[len(e.Sizes)-1]) {
			for _, level := range tailLevels() {
				tail = append(tail, grid.Row{
					"alpha": row["alpha"], "n": row["n"], "nt": level,
					"tail": row[fmt.Sprint("tail_", level)], "markov": row[fmt.Sprint("markov_", level)],
				})
			}
		}
		tailRows = append(tailRows, tail...)
		tails = append(tails, figure.Panel{Title: title + ", n = " + tail[0].Text("n"), X: "n·t",
			Y: "mass beyond a divergence of t", LogX: true, Series: []figure.Series{
				NewCurve(tail, "nt", "tail").Series("Gaussian approximation"),
				NewCurve(tail, "nt", "markov").Bound("bound for the approximation"),
			}})
	}
	tail := Means("tails", tailRows, []string{"alpha", "n", "nt"}, "tail", "markov")
	tail.Title = "The approximation's mass beyond a divergence of t"
	return withFitter(Report{
		Tables: []Table{risks, tail},
		Notes: []string{verdict(risks, "exact", "exact_bound"), verdict(risks, "risk", "bound"),
			verdict(tail, "tail", "markov")},
		Figures: []figure.Figure{{Name: "toy", Panels: append(rates, tails...), Columns: len(rates)}},
	}, rows, "alpha", "n")
}
