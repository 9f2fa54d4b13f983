package experiments

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/experiments/grid"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
	"github.com/temper/temper/variational/divergence"
)

// fitter runs package gibbs, at its default settings, on a problem whose variational optimum is known. The theorems
// speak of that optimum. A fit that misses its ELBO by G nats adds G/(n(1−α)) to their bounds.
type fitter struct {
	ctx  context.Context
	seed uint64
}

// rng returns the same random numbers on each call, and none of those that draw the data sets.
func (f *fitter) rng() *rand.Rand { return rand.New(rand.NewPCG(f.seed, 1)) }

// best returns the mean field that gibbs.Select chooses among some models, for a noise level of 1.
func (f *fitter) best(d datasets.Data, alpha float64, models ...nn.Model) (q meanField, err error) {
	var candidates []gibbs.Candidate
	for _, m := range models {
		candidates = append(candidates, gibbs.Candidate{Model: m})
	}
	p := gibbs.Problem{Data: d, Loss: loss.Gaussian{SD: 1}, Family: variational.Gaussian{}, Alpha: alpha}
	fitted, best, err := gibbs.Select(f.ctx, p, gibbs.Settings{Seed: f.seed, Threads: 1}, candidates)
	if err != nil {
		return nil, err
	}
	for _, b := range fitted[best].Posterior.Q.Blocks {
		q = append(q, divergence.Normal{Mean: float64(b.Mean[0]), Var: math.Exp(2 * float64(b.LogSD[0]))})
	}
	return q, nil
}

// normalMean adds to some figures the fitter's shortfall on rows of the given sd, and the excess of its risk.
// A nil fitter adds nothing.
func (f *fitter) normalMean(to figures, m normalMean, sd float64, risk func(divergence.Normal) float64) error {
	if f == nil {
		return nil
	}
	y, rng := make([]float64, int(m.n)), f.rng()
	for i := range y {
		y[i] = sd * rng.NormFloat64()
	}
	floats.AddConst(m.mean-stat.Mean(y, nil), y) // normal rows are independent of their mean
	model := nn.Formula{Text: "theta", Parameters: []nn.Parameter{{Name: "theta", Prior: variational.Cauchy{Scale: 1}}}}
	q, err := f.best(datasets.Data{Y: y, Targets: 1}, m.alpha, model)
	if err != nil {
		return err
	}
	optimum := m.variational()
	to["shortfall"], to["excess"] = m.objective(q[0])-m.objective(optimum), risk(q[0])-risk(optimum)
	return nil
}

// regression does the same for the best of the regressions on so many inputs. Optimum is the best in closed form.
func (f *fitter) regression(to figures, truth regression, s regressionSample, alpha float64, optimum meanField,
	sizes ...int) error {
	if f == nil {
		return nil
	}
	var models []nn.Model
	for _, k := range sizes {
		models = append(models, firstInputs(k, s.rows.Inputs))
	}
	q, err := f.best(s.rows, alpha, models...)
	if err != nil {
		return err
	}
	to["shortfall"] = s.elbo(optimum, alpha) - s.elbo(q, alpha)
	to["excess"] = truth.risk(q, alpha, f.rng()) - truth.risk(optimum, alpha, f.rng())
	return nil
}

// firstInputs returns the linear model of the first k inputs, with standard normal priors.
func firstInputs(k, inputs int) (model nn.Formula) {
	var terms []string
	for j := range inputs {
		model.Inputs = append(model.Inputs, fmt.Sprint("x", j))
		if j < k {
			model.Parameters = append(model.Parameters, nn.Parameter{Name: fmt.Sprint("b", j), PriorSD: 1})
			terms = append(terms, fmt.Sprintf("b%d*x%d", j, j))
		}
	}
	model.Text = strings.Join(terms, " + ")
	return model
}

// withFitter adds to a report, whose first table has mean risks, what the real fitter did on the same rows.
func withFitter(r Report, rows grid.Rows, by ...string) Report {
	if rows.Floats("shortfall") == nil {
		return r
	}
	risks := &r.Tables[0]
	risks.Columns = append(risks.Columns, "fitted", "shortfall")
	for k, fits := range Means("", rows, by, "excess", "shortfall").Rows {
		line, excess := risks.Rows[k], fits["excess"].(Estimate)
		risk := line["risk"].(Estimate)
		line["fitted"] = Estimate{risk.Value + excess.Value, math.Hypot(risk.SE, excess.SE)}
		line["shortfall"] = fits["shortfall"]
	}
	r.Notes = append(r.Notes,
		"fitted is risk plus the real fitter's excess, and shortfall the nats by which it misses the best ELBO.",
		verdict(*risks, "fitted", "bound"))
	return r
}
