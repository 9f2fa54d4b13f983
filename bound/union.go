package bound

import "math"

// Union returns the penalty for choosing one of so many candidates, listed in
// advance with equal weights. A candidate of weight w, where the weights sum to
// at most 1, costs −log w instead.
func Union(candidates int) float64 {
	if candidates < 1 {
		return math.Inf(1)
	}
	return math.Log(float64(candidates))
}

// VarianceGrid rounds a prior variance that was learnt on the bound's rows to the
// nearest of largest·exp(−j/10), j = 1, 2, ..., and returns that with its penalty,
// log(j(j+1)). The largest variance must be fixed in advance. The penalties of
// several layers add up. Invalid arguments give an infinite penalty.
func VarianceGrid(variance, largest float64) (rounded, penalty float64) {
	j := max(1, math.Round(10*(math.Log(largest)-math.Log(variance))))
	if !(variance > 0 && largest > 0 && j < math.Inf(1)) {
		return variance, math.Inf(1)
	}
	return largest * math.Exp(-j/10), math.Log(j * (j + 1))
}
