package experiments

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/temper/temper/variational/divergence"
)

func TestHiddenVariableRisksFall(t *testing.T) {
	mixture, small := newMixtureRate(true), newCompletionRate(true)
	mixture.Components = []int{1, 3}
	small.Rows, small.Columns, small.Ranks, small.Sizes = 100, 100, []int{1, 3}, []int{2500, 5000, 10_000}
	for e, truths := range map[Experiment]int{mixture: 2, newHMMRate(true): 1, small: 2} {
		s := summarise[struct{ Risks, Slopes, Growth []figures }](t, e)
		if len(s.Slopes) != 2*truths || len(s.Risks) != 6*truths || len(s.Growth) != 2*(truths-1) {
			t.Fatalf("%T: %v", e, s)
		}
		if last := s.Risks[len(s.Risks)-1]; last["components"]+last["states"]+last["rank"] != 3 {
			t.Errorf("%T: the size is not 3 in %v", e, last)
		}
		for _, r := range s.Growth {
			if r["slope"] < 0.5 || r["slope"] > 2 {
				t.Errorf("%T: the risk should grow about as the size does: %v", e, r)
			}
		}
		for _, r := range s.Slopes {
			if r["slope"] > -0.5 {
				t.Errorf("%T: %v", e, r)
			}
		}
	}
}

func TestHiddenVariableDivergences(t *testing.T) {
	one := func(mean, sd float64) normals { return normals{[]float64{1}, []distuv.Normal{{Mu: mean, Sigma: sd}}} }
	want := divergence.Normal{Mean: 0.3, Var: 4}.Renyi(divergence.Normal{Var: 1}, 0.9)
	if got := one(0.3, 2).renyi(one(0, 1), 0.9); math.Abs(got-want) > 1e-9 {
		t.Errorf("mixture: got %v, want %v", got, want)
	}

	// This chain shows its state, and is in the first for two thirds of the time.
	law := chain{move: [][]float64{{0.9, 0.1}, {0.2, 0.8}}, emit: [][]float64{{1, 0}, {0, 1}}}.windows(2)
	if got := []float64{
		floats.Sum(law),
		law[0b0110],
	}; !floats.EqualApprox(
		got,
		[]float64{1, 2.0 / 3 * 0.1 * 0.8 * 0.2},
		1e-9,
	) {
		t.Errorf("windows: %v", law)
	}
}
