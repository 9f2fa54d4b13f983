package experiments

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/experiments/grid"
	"github.com/temper/temper/latent"
	"github.com/temper/temper/latent/completion"
)

// completionRateExperiment completes a matrix of low rank, whose cells have variance 1, from n noisy
// cells, starting from twice the rank. The risk is the Rényi divergence of a cell's law at the
// true noise level, α·(error)²/(2σ²), averaged over all cells and over the posterior. It falls
// at least as fast as rank·(rows+columns)·log(n·rows·columns)/n (Alquier and Ridgway).
type completionRateExperiment struct {
	Rows    int     `flag:"rows" help:"rows of the matrix"`
	Columns int     `flag:"columns" help:"columns of the matrix"`
	Ranks   []int   `flag:"rank" help:"true ranks" axis:""`
	Noise   float64 `flag:"noise" help:"the standard deviation of the noise"`
	latentRate
}

// newCompletionRate returns the default settings, or smaller ones.
func newCompletionRate(quick bool) *completionRateExperiment {
	return &completionRateExperiment{
		Rows: 400, Columns: 400, Ranks: []int{1, 2, 3}, Noise: 0.5, latentRate: newRate(8192, 5, 5, quick),
	}
}

// Cells implements [Experiment].
func (e *completionRateExperiment) Cells() ([]grid.Cell, error) {
	if err := cmp.Or(within("rows", 2, 5000, e.Rows), within("columns", 2, 5000, e.Columns),
		within("rank", 1, 50, e.Ranks...), within("noise", 1e-3, 1e3, e.Noise),
		within("sizes", 2, e.Rows*e.Columns, e.Sizes...)); err != nil {
		return nil, err
	}
	return e.cells(e.Ranks, func(ctx context.Context, rank, n int, s latent.Settings,
		rng *rand.Rand) (grid.Row, error) {
		factors := func(members int) *mat.Dense {
			f := mat.NewDense(members, rank, nil)
			f.Apply(func(int, int, float64) float64 { return rng.NormFloat64() / math.Pow(float64(rank), 0.25) }, f)
			return f
		}
		var truth mat.Dense
		truth.Mul(factors(e.Rows), factors(e.Columns).T())
		entries := make([]completion.Entry, n)
		for at, cell := range rng.Perm(e.Rows * e.Columns)[:n] {
			i, j := cell/e.Columns, cell%e.Columns
			rating := truth.At(i, j) + e.Noise*rng.NormFloat64()
			entries[at] = completion.Entry{User: int32(i), Item: int32(j), Rating: rating}
		}
		post, err := completion.Fit(ctx, completion.Problem{Entries: entries, Rank: 2 * rank, SharedNoise: true}, s)
		if err != nil {
			return nil, err
		}
		var bias, spread float64
		for i := range e.Rows {
			for j, want := range truth.RawRowView(i) {
				p := post.Predict(i, j)
				bias, spread = bias+(p.Mean-want)*(p.Mean-want), spread+p.ModelSD*p.ModelSD
			}
		}
		cells := float64(e.Rows * e.Columns)
		return grid.Row{"risk": s.Alpha * (bias + spread) / cells / (2 * e.Noise * e.Noise),
			"mean_squared_error": bias / cells, "rank": post.Rank}, nil
	})
}

// Report implements [Experiment].
func (e *completionRateExperiment) Report(rows grid.Rows) Report {
	return rateReport("completion-rate", "rank", rows, "log(n·rows·columns)/n", func(n float64) float64 {
		return bound.CompletionRate(int(n), e.Rows, e.Columns, 1)
	})
}
