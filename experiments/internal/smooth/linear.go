package smooth

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/datasets"
)

// The squared bandwidths are the floats from 2^−26 to 2^11 with one bit of mantissa, so that the
// bits of a squared distance say between which two it lies. Such an interval is a ring.
const (
	rings     = 2*(26+11) + 1
	firstRing = (1023 - 26) << 1
)

func squaredBandwidth(ring int) float64 { return math.Float64frombits(uint64(firstRing+ring) << 51) }

// ringOf returns the narrowest bandwidth that covers a squared distance, or else the widest.
func ringOf(squared float64) int {
	return min(max(int(math.Float64bits(squared)>>51)+1-firstRing, 0), rings-1)
}

// LocalLinear returns the local-linear fit with Epanechnikov's kernel at the test points, for
// the bandwidth that comes closest to their targets. Inputs lie in the unit cube. A point whose
// window holds fewer than two rows for each coefficient takes the narrowest that has enough.
func LocalLinear(ctx context.Context, train, test datasets.Data) (fit []float64, bandwidth float64, err error) {
	// The weight 1 − r²/h² is linear in r², so the sums of the products z·z' and r²·z·z' over
	// each ring, where z = (1, x, y), give the normal equations of every bandwidth.
	const block = 16 // test points that share a row's products
	x, points, size := inputs(train), inputs(test), train.Inputs+2
	z, products := make([]float64, size), make([]float64, size*(size+1)/2)
	sums, fits := matrix(2*block*rings, len(products)), matrix(rings, len(points))
	for first := 0; first < len(points); first += block {
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		batch := points[first:min(first+block, len(points))]
		for _, sum := range sums {
			clear(sum)
		}
		for i, row := range x {
			z[0], z[size-1] = 1, train.Target(i, 0)
			copy(z[1:], row)
			for j, rest := 0, products; j < size; j, rest = j+1, rest[size-j:] {
				floats.ScaleTo(rest[:size-j], z[j], z[j:])
			}
			for t, point := range batch {
				squared := squaredDistance(row, point)
				at := 2 * (t*rings + ringOf(squared))
				floats.AddScaled(sums[at], 1, products)
				floats.AddScaled(sums[at+1], squared, products)
			}
		}
		for t, point := range batch {
			for ring, f := range fitRings(sums[2*t*rings:][:2*rings], point) {
				fits[ring][first+t] = f
			}
		}
	}
	best := oracle(fits, test)
	return fits[best], math.Sqrt(squaredBandwidth(best)), nil
}

// fitRings returns the fit at a point for each bandwidth. It overwrites the rings' sums.
func fitRings(sums [][]float64, point []float64) (fits [rings]float64) {
	for i := 2; i < len(sums); i++ {
		floats.Add(sums[i], sums[i-2])
	}
	for ring := rings - 1; ring >= 0; ring-- {
		plain, weighted := sums[2*ring], sums[2*ring+1]
		if count := int(plain[0]); ring < rings-1 && count < 2*(len(point)+1) {
			fits[ring] = fits[ring+1]
			continue
		}
		floats.AddScaled(plain, -1/squaredBandwidth(ring), weighted)
		fits[ring] = solveAt(plain, point)
	}
	return fits
}

// solveAt returns the value at a point of the least-squares plane, given the upper triangle
// of the weighted sum of z·z', row after row. It eliminates one input at a time, in place.
func solveAt(triangle, point []float64) float64 {
	size := len(point) + 2
	z := append(append(make([]float64, 0, size), 1), point...)
	z = append(z, 0) // what is left of this is the residual of y = 0
	floor := 1e-14 * triangle[0]
	for j := range size - 1 {
		pivot := triangle[:size-j]
		triangle = triangle[size-j:]
		if pivot[0] <= floor {
			continue // the rows do not vary in this direction
		}
		floats.AddScaled(z[j:], -z[j]/pivot[0], pivot)
		for k, rest := 1, triangle; k < len(pivot); k, rest = k+1, rest[len(pivot)-k:] {
			floats.AddScaled(rest[:len(pivot)-k], -pivot[k]/pivot[0], pivot[k:])
		}
	}
	return -z[size-1]
}
