package detail

import (
	"math"
	"slices"

	"github.com/temper/temper/internal/subsample"
	"github.com/temper/temper/nn"
)

// axis is one number, cut into 1, 2, 4, ... cells that hold about equally many rows.
type axis struct {
	input  int
	values []float64
	// distinct holds the sorted values, and ranks their places from 0 to 1.
	distinct, ranks []float64
	// warp, between −1 and 1, moves the knots, so that fits with different ones do not share their kinks.
	warp   float64
	levels []*level
}

// newAxis returns the axis of an input's values, whose knots come from at most so many of them.
func newAxis(input int, values []float64, sample int, warp float64) *axis {
	a := &axis{input: input, values: values, warp: warp}
	sorted := slices.Sorted(slices.Values(subsample.Even(values, sample)))
	var total, last float64
	for i := 0; i < len(sorted); {
		first := i
		for i < len(sorted) && sorted[i] == sorted[first] {
			i++
		}
		// A value counts by the root of its copies, so that a spike leaves knots for the rest.
		weight := math.Sqrt(float64(i - first))
		if first > 0 {
			total += (last + weight) / 2
		}
		a.distinct, a.ranks, last = append(a.distinct, sorted[first]), append(a.ranks, total), weight
	}
	for k := range a.ranks {
		a.ranks[k] /= total
	}
	return a
}

// resolves reports whether the values differ enough for a level.
func (a *axis) resolves(depth int) bool { return len(a.distinct)-1 > 1<<depth/2 }

// finest returns the finest level that the axis resolves, up to a depth.
func (a *axis) finest(depth int) *level {
	for !a.resolves(depth) {
		depth--
	}
	return a.level(depth)
}

// knot returns the value at a share of the way along the axis.
func (a *axis) knot(share float64) float64 {
	rank := share + a.warp*share*(1-share)
	k, _ := slices.BinarySearch(a.ranks, rank)
	k = min(max(k, 1), len(a.ranks)-1)
	along := (rank - a.ranks[k-1]) / (a.ranks[k] - a.ranks[k-1])
	return a.distinct[k-1] + along*(a.distinct[k]-a.distinct[k-1])
}

// level holds the linear spline wavelets of Chui and Wang on 2^depth cells, one at every other knot. On evenly spread
// rows those of different levels are orthogonal. Depth 0 is a line.
type level struct {
	input, depth int
	knots        []float64
	// cells holds each row's cell, and heights the values there of the wavelets that reach it, from first(cell) on.
	cells   []int32
	heights [][overlap]float32
}

// overlap is the most wavelets of a level that reach one cell.
const overlap = 3

// level returns that of a depth, which the axis must resolve.
func (a *axis) level(depth int) *level {
	for len(a.levels) <= depth {
		cells := 1 << len(a.levels)
		l := &level{input: a.input, depth: len(a.levels), cells: make([]int32, len(a.values))}
		for k := range cells + 1 {
			l.knots = append(l.knots, a.knot(float64(k)/float64(cells)))
		}
		for i := 0; cells > 1 && i < len(a.values); i++ {
			l.cells[i] = 2 * a.levels[len(a.levels)-1].cells[i]
			if a.values[i] >= l.knots[l.cells[i]+1] {
				l.cells[i]++
			}
		}
		l.measure(a.values)
		a.levels = append(a.levels, l)
	}
	return a.levels[depth]
}

// count returns the number of wavelets.
func (l *level) count() int { return len(l.knots) / 2 }

// first returns the first wavelet that reaches a cell.
func first(cell int32) int { return max(int(cell)/2-1, 0) }

// height returns the value of a wavelet at a knot. The ends of the axis mirror it.
func (l *level) height(wavelet, knot int) (sum float64) {
	cells := len(l.knots) - 1
	switch {
	case wavelet >= l.count():
		return 0
	case cells == 1:
		return float64(2*knot - 1)
	}
	centre := 2*wavelet + 1
	for _, image := range [...]int{centre, -centre, 2*cells - centre} {
		if distance := max(knot-image, image-knot); distance < overlap {
			sum += [overlap]float64{1, -0.6, 0.1}[distance]
		}
	}
	return sum
}

// measure sets the heights.
func (l *level) measure(values []float64) {
	ends := make([][2][overlap]float64, len(l.knots)-1)
	for cell := range ends {
		for k := range overlap {
			wavelet := first(int32(cell)) + k
			ends[cell][0][k], ends[cell][1][k] = l.height(wavelet, cell), l.height(wavelet, cell+1)
		}
	}
	l.heights = make([][overlap]float32, len(values))
	for i, cell := range l.cells {
		along := min(max((values[i]-l.knots[cell])/(l.knots[cell+1]-l.knots[cell]), 0), 1)
		for k, start := range ends[cell][0] {
			l.heights[i][k] = float32(start + along*(ends[cell][1][k]-start))
		}
	}
}

// feature returns a wavelet as a network sees it. Its curve is not valid if float32 cannot tell its knots apart.
func (l *level) feature(wavelet int) nn.Feature {
	centre := 2*wavelet + 1
	low, high := max(centre-overlap, 0), min(centre+overlap, len(l.knots)-1)
	share := float64(high-low) / float64(len(l.knots)-1) // of the rows, which becomes the curve's width
	f := nn.Feature{Input: l.input, Centre: l.knots[centre], Scale: share / (l.knots[high] - l.knots[low])}
	f.Curve = &nn.Curve{}
	for k := low; k <= high; k++ {
		f.Curve.X = append(f.Curve.X, float32((l.knots[k]-f.Centre)*f.Scale))
		f.Curve.Y = append(f.Curve.Y, float32(l.height(wavelet, k)))
	}
	return f
}
