package smooth

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/temper/temper/datasets"
)

// daubechies is the low-pass filter with three vanishing moments (Daubechies 1988), scaled to a sum of 1.
var daubechies = func() []float64 {
	a := math.Sqrt(10)
	b := math.Sqrt(5 + 2*a)
	return []float64{
		(1 + a + b) / 32, (5 + a + 3*b) / 32, (10 - 2*a + 2*b) / 32,
		(10 - 2*a - 2*b) / 32, (5 + a - 3*b) / 32, (1 + a - b) / 32,
	}
}()

const (
	// rowsPerBin is about the number of rows in a bin of the grid.
	rowsPerBin = 2
	// rounds is the number of times that the binned residuals are added to the fit, and the sum is shrunk.
	rounds = 4
)

// Wavelets returns translation-invariant hard thresholding (Coifman and Donoho 1995) at the test points, for the
// threshold that comes closest to their targets. The threshold is in sds of the noise. The one input lies in [0, 1].
func Wavelets(ctx context.Context, train, test datasets.Data,
	noise float64) (fit []float64, threshold float64, err error) {
	bins := 1 << (bits.Len(uint(train.Len()/rowsPerBin)) - 1)
	usual := float64(train.Len()) / float64(bins)
	start := interpolate(train, bins)
	var thresholds []float64
	var fits [][]float64
	for threshold := 1.5; threshold <= 5.5; threshold += 0.5 {
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		g := slices.Clone(start)
		for range rounds {
			g.addResiduals(train, usual)
			// The mirror image makes the signal periodic without a jump.
			mirror := slices.Clone(g)
			slices.Reverse(mirror)
			g = shrink(append(g, mirror...), 1, threshold*noise/math.Sqrt(usual))[:bins]
		}
		fit := make([]float64, test.Len())
		for t := range fit {
			fit[t] = g.at(test.Input(t, 0))
		}
		thresholds, fits = append(thresholds, threshold), append(fits, fit)
	}
	best := oracle(fits, test)
	return fits[best], thresholds[best], nil
}

// binned is a function's values at the middles of equal bins of [0, 1].
type binned []float64

// interpolate returns the function whose bins have their mean targets, or else those of coarser bins.
func interpolate(d datasets.Data, bins int) binned {
	g := make(binned, bins)
	if bins > 2 {
		coarser := interpolate(d, bins/2)
		for k := range g {
			g[k] = coarser.at((float64(k) + 0.5) / float64(bins))
		}
	}
	g.addResiduals(d, 1)
	return g
}

// at interpolates between them.
func (g binned) at(x float64) float64 {
	place := x*float64(len(g)) - 0.5
	k := min(max(int(place), 0), len(g)-2)
	return g[k] + (place-float64(k))*(g[k+1]-g[k])
}

// addResiduals adds to each bin its mean residual, or less if it has fewer than the usual number of rows.
func (g binned) addResiduals(d datasets.Data, usual float64) {
	sums, counts := make([]float64, len(g)), make([]float64, len(g))
	for i := range d.Len() {
		k := min(int(d.Input(i, 0)*float64(len(g))), len(g)-1)
		sums[k] += d.Target(i, 0) - g.at(d.Input(i, 0))
		counts[k]++
	}
	for k, sum := range sums {
		g[k] += sum / max(counts[k], usual)
	}
}

// shrink returns a periodic signal without its small undecimated wavelet coefficients, from the level whose filters
// have the given step on. The limit is for a wavelet of norm 1. The signal's length is a power of two.
func shrink(signal []float64, step int, limit float64) []float64 {
	n, taps := len(signal), len(daubechies)
	if 8*step > n {
		return signal
	}
	limit /= math.Sqrt2
	high := func(k int) float64 { return daubechies[taps-1-k] * float64(1-2*(k%2)) }
	coarse, details := make([]float64, n), make([]float64, n)
	for k, low := range daubechies {
		for i, weight := 0, high(k); i < n; i++ {
			x := signal[(i+k*step)&(n-1)]
			coarse[i] += low * x
			details[i] += weight * x
		}
	}
	for i, detail := range details {
		if math.Abs(detail) < limit {
			details[i] = 0
		}
	}
	coarse = shrink(coarse, 2*step, limit)
	result := make([]float64, n)
	for k, low := range daubechies {
		for i, weight := 0, high(k); i < n; i++ {
			result[(i+k*step)&(n-1)] += low*coarse[i] + weight*details[i]
		}
	}
	return result
}
