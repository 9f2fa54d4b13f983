package maths

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSoftplusIsItsDefinitionToRounding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	points := []float64{0, tableEnd, -tableEnd, math.Nextafter(-tableEnd, 0), -800, 1e308, math.Inf(1), math.Inf(-1)}
	for range 100_000 {
		points = append(points, 90*random.Float64()-45)
	}
	for _, x := range points {
		got, want := Softplus(x), max(x, 0)+math.Log1p(math.Exp(-math.Abs(x)))
		if got != want && !(math.Abs(got-want) <= 1e-15*want) {
			t.Fatalf("Softplus(%v) is %v, want %v", x, got, want)
		}
	}
	if !math.IsNaN(Softplus(math.NaN())) {
		t.Error("NaN does not give NaN")
	}
}
