// Package hazard has the spline of a log cumulative hazard, which a loss fits and a head calibrates.
package hazard

import (
	"math"
	"slices"
)

// Knots are the rising times at which a spline in the log of the time bends. The spline is a level plus a sum of
// ramps. Ramp k is 0 at the middle knot and rises only between knots k and k + 1, but the last has no end.
type Knots []float64

// MaxLogSlope bounds the log of a spline's slope, so that a wild draw or a distant row stays finite.
const MaxLogSlope = 12.0

// Pivot returns the position of the middle knot.
func (s Knots) Pivot() int { return len(s) / 2 }

// Ramps sets the value of each ramp at a time, and returns the one that rises just before it.
func (s Knots) Ramps(ramps []float64, t float64) (piece int) {
	t = max(t, s[0])
	piece, _ = slices.BinarySearch(s[1:len(s)-1], t)
	s.RampsFromLogs(ramps, piece, func(k int) float64 { return math.Log(s[k]) }, math.Log(t))
	return piece
}

// RampsFromLogs is Ramps, given the piece and the logs of the knots and of the time.
func (s Knots) RampsFromLogs(ramps []float64, piece int, logKnot func(k int) float64, logTime float64) {
	for k := range ramps {
		start, end := k, k // the ramp is 0 at the knot start, and has reached the knot end
		if k < s.Pivot() {
			start++
		}
		if k < piece {
			end++
		}
		if ramps[k] = 0; k == piece {
			ramps[k] = logTime - logKnot(start)
		} else if start != end {
			ramps[k] = logKnot(end) - logKnot(start)
		}
	}
}

// Cumulative returns the cumulative hazard, given its log, and its slope in that. It goes on as a straight line where
// no row could survive, so that one wild time cannot swamp a gradient.
func Cumulative(log float64) (hazard, slope float64) {
	const most = 4
	slope = math.Exp(min(log, most))
	return slope * (1 + max(log-most, 0)), slope
}
