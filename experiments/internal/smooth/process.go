package smooth

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/subsample"
)

const (
	// searchSites is the most sites on which the kernel is chosen, and fitSites the most on which it is used.
	searchSites, fitSites = 256, 2048
	// mostPooled is the most inputs in which neighbouring rows are near enough to be pooled.
	mostPooled = 3
)

// materns are the Matérn correlations of smoothness ½, 3/2 and 5/2, at a distance over the length scale.
var materns = []func(r float64) float64{
	func(r float64) float64 { return math.Exp(-r) },
	func(r float64) float64 { return (1 + r) * math.Exp(-r) },
	func(r float64) float64 { return (1 + r + r*r/3) * math.Exp(-r) },
}

// site is a point with the mean target of so many rows.
type site struct {
	x       []float64
	y, rows float64
}

// process is a Gaussian process with mean 0, seen through noise.
type process struct {
	correlation              func(r float64) float64
	variance, length, noise2 float64
}

// GaussianProcess returns the posterior mean at the test points of a process with an isotropic Matérn kernel, whose
// smoothness, length and variance have the highest marginal likelihood. It is exact up to 2,048 rows. Beyond that it
// pools neighbouring rows or, with more than three inputs, takes a sample. It does not read the test targets.
func GaussianProcess(ctx context.Context, train, test datasets.Data, noise float64) ([]float64, error) {
	rows, y := make([]site, train.Len()), targets(train)
	mean, variance := stat.PopMeanVariance(y, nil)
	for i, x := range inputs(train) {
		rows[i] = site{x, y[i] - mean, 1}
	}
	p, err := likeliest(ctx, reduce(rows, searchSites), variance+noise*noise, noise)
	if err != nil {
		return nil, err
	}
	sites := reduce(rows, fitSites)
	weights, _ := p.condition(sites)
	if weights == nil {
		return nil, errors.New("the Gaussian process has a singular covariance")
	}
	fit := make([]float64, test.Len())
	for t, point := range inputs(test) {
		fit[t] = mean
		for k, s := range sites {
			fit[t] += weights[k] * p.covariance(point, s.x)
		}
	}
	return fit, nil
}

// likeliest returns the process with the highest marginal likelihood that a search from the given variance finds.
func likeliest(ctx context.Context, sites []site, variance, noise float64) (best process, err error) {
	highest := math.Inf(-1)
	for _, correlation := range materns {
		objective := func(x []float64) float64 {
			p := process{correlation, variance * math.Exp(x[0]), math.Exp(x[1]), noise * noise}
			_, logLikelihood := p.condition(sites)
			if logLikelihood > highest {
				best, highest = p, logLikelihood
			}
			return -logLikelihood
		}
		// The search ends at its limit, and the best process so far is all that is wanted of it.
		_, _ = optimize.Minimize(optimize.Problem{Func: objective}, []float64{-0.5, -2.5},
			&optimize.Settings{FuncEvaluations: 24}, &optimize.NelderMead{SimplexSize: 1.5})
		if err := ctx.Err(); err != nil {
			return best, err
		}
	}
	if best.correlation == nil {
		return best, errors.New("no Gaussian process has a finite likelihood")
	}
	return best, nil
}

func (p process) covariance(a, b []float64) float64 {
	return p.variance * p.correlation(min(math.Sqrt(squaredDistance(a, b))/p.length, 50))
}

// condition returns each site's weight in the posterior mean, and the log marginal likelihood less a constant.
func (p process) condition(sites []site) (weights []float64, logLikelihood float64) {
	k, y := mat.NewSymDense(len(sites), nil), mat.NewVecDense(len(sites), nil)
	for i, a := range sites {
		y.SetVec(i, a.y)
		k.SetSym(i, i, p.variance+p.noise2/a.rows)
		for j := i + 1; j < len(sites); j++ {
			k.SetSym(i, j, p.covariance(a.x, sites[j].x))
		}
	}
	var root mat.Cholesky
	var solved mat.VecDense
	if !root.Factorize(k) || root.SolveVecTo(&solved, y) != nil {
		return nil, math.Inf(-1)
	}
	return solved.RawVector().Data, -(mat.Dot(y, &solved) + root.LogDet()) / 2
}

// reduce returns at most so many sites, a power of two, in place of the rows.
func reduce(rows []site, most int) []site {
	if len(rows[0].x) > mostPooled {
		return subsample.Even(rows, most)
	}
	return pool(slices.Clone(rows), most, 0)
}

// pool halves the rows by one input after another, and merges those of each part.
func pool(rows []site, parts, input int) []site {
	if len(rows) <= parts {
		return rows
	}
	dim := len(rows[0].x)
	if parts > 1 {
		slices.SortFunc(rows, func(a, b site) int { return cmp.Compare(a.x[input], b.x[input]) })
		half, next := len(rows)/2, (input+1)%dim
		return slices.Concat(pool(rows[:half], parts/2, next), pool(rows[half:], parts/2, next))
	}
	merged := site{x: make([]float64, dim), rows: float64(len(rows))}
	for _, row := range rows {
		floats.AddScaled(merged.x, 1/merged.rows, row.x)
		merged.y += row.y / merged.rows
	}
	return []site{merged}
}
