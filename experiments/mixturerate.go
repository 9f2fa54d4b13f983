package experiments

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/temper/temper/experiments/grid"
	"github.com/temper/temper/latent"
	"github.com/temper/temper/latent/mixture"
)

// mixtureRateExperiment fits mixtures of up to one component too many to an even mixture of normals
// of variance 1, under a fixed prior. The Rényi risk of the one with the highest ELBO falls
// at least as fast as K·log(n)/n (Chérief-Abdellatif and Alquier).
type mixtureRateExperiment struct {
	Components []int   `flag:"components" help:"true numbers of components" axis:""`
	Gap        float64 `flag:"gap" help:"the distance between neighbouring means"`
	latentRate
}

// newMixtureRate returns the default settings, or smaller ones.
func newMixtureRate(quick bool) *mixtureRateExperiment {
	return &mixtureRateExperiment{Components: []int{2, 3, 6}, Gap: 5, latentRate: newRate(256, 7, 10, quick)}
}

// Cells implements [Experiment].
func (e *mixtureRateExperiment) Cells() ([]grid.Cell, error) {
	if err := cmp.Or(within("components", 1, 20, e.Components...), within("gap", 0, 50, e.Gap)); err != nil {
		return nil, err
	}
	prior := latent.NormalWishart{Mean: []float64{0}, Kappa: 0.01, Nu: 3, Scale: []float64{3}}
	return e.cells(e.Components, func(ctx context.Context, size, n int, s latent.Settings,
		rng *rand.Rand) (grid.Row, error) {
		truth := normals{weights: make([]float64, size)}
		for k := range truth.weights {
			truth.weights[k] = 1 / float64(size)
			truth.laws = append(truth.laws, distuv.Normal{Mu: e.Gap * (float64(k) - float64(size-1)/2), Sigma: 1})
		}
		x := mat.NewVecDense(n, nil)
		for i := range n {
			x.SetVec(i, truth.laws[rng.IntN(size)].Mu+rng.NormFloat64())
		}
		s.Starts = 2
		post, err := mixture.Fit(ctx, mixture.Problem{Data: x, Components: upTo(size + 1),
			Emission: latent.Emission{Gaussian: &prior}}, s)
		if err != nil {
			return nil, err
		}
		var risk float64
		for range posteriorDraws {
			risk += drawNormals(post, rng).renyi(truth, s.Alpha) / posteriorDraws
		}
		return grid.Row{"risk": risk, "components": len(post.Weights)}, nil
	})
}

// Report implements [Experiment].
func (e *mixtureRateExperiment) Report(rows grid.Rows) Report {
	return rateReport("mixture-rate", "components", rows, "log(n)/n", logOverN)
}

// normals is a mixture of normals on the line.
type normals struct {
	weights []float64
	laws    []distuv.Normal
}

func drawNormals(post *mixture.Posterior, rng *rand.Rand) normals {
	m := normals{weights: distmv.NewDirichlet(post.Weights, rng).Rand(nil)}
	for _, c := range post.Components.List {
		w := c.Gaussian[0]
		sd := 1 / math.Sqrt(distuv.Gamma{Alpha: w.Nu / 2, Beta: w.Scale[0] / 2, Src: rng}.Rand())
		m.laws = append(m.laws, distuv.Normal{Mu: w.Mean[0] + sd/math.Sqrt(w.Kappa)*rng.NormFloat64(), Sigma: sd})
	}
	return m
}

// renyi returns the divergence of m from a truth whose components are in order and of
// variance 1, by the trapezoid rule out to where the truth's factor is below e^(−25).
func (m normals) renyi(truth normals, alpha float64) float64 {
	const step = 0.1
	logDensity := func(m normals, x float64) float64 {
		terms := make([]float64, len(m.laws))
		for k, law := range m.laws {
			terms[k] = math.Log(m.weights[k]) + law.LogProb(x)
		}
		return floats.LogSumExp(terms)
	}
	reach, sum := min(math.Sqrt(50/(1-alpha)), 100), 0.0
	for x := truth.laws[0].Mu - reach; x < truth.laws[len(truth.laws)-1].Mu+reach; x += step {
		sum += step * math.Exp(alpha*logDensity(m, x)+(1-alpha)*logDensity(truth, x))
	}
	return math.Log(sum) / (alpha - 1)
}
