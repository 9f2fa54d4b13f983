package smooth

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/datasets"
)

func sample(rng *rand.Rand, n, d int, noise float64) datasets.Data {
	data := datasets.Data{Inputs: d, Targets: 1}
	for i := range n {
		for range d {
			data.X = append(data.X, rng.Float32())
		}
		data.Y = append(data.Y, math.Sin(6*data.Input(i, 0))+noise*rng.NormFloat64())
	}
	return data
}

// plane fits one weighted regression by QR.
func plane(t *testing.T, train datasets.Data, point []float64, h float64) float64 {
	a, b := mat.NewDense(train.Len(), len(point)+1, nil), mat.NewVecDense(train.Len(), nil)
	for i, row := range inputs(train) {
		w := math.Sqrt(max(0, 1-math.Pow(floats.Distance(row, point, 2)/h, 2)))
		floats.Sub(row, point)
		floats.ScaleTo(a.RawRowView(i), w, append([]float64{1}, row...))
		b.SetVec(i, w*train.Target(i, 0))
	}
	var coefficients mat.VecDense
	if err := coefficients.SolveVec(a, b); err != nil {
		t.Fatal(err)
	}
	return coefficients.AtVec(0)
}

func TestAgainstDirectFits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for d := 1; d <= 3; d++ {
		train, test := sample(rng, 900, d, 1), sample(rng, 37, d, 0)
		linear, h, err := LocalLinear(t.Context(), train, test)
		if err != nil {
			t.Fatal(err)
		}
		nearest, k, err := Neighbours(t.Context(), train, test)
		if err != nil {
			t.Fatal(err)
		}
		var wider, narrower, direct []float64
		for i, point := range inputs(test) {
			if want := plane(t, train, point, h); math.Abs(linear[i]-want) > 1e-9 {
				t.Errorf("d = %d: local-linear %v, want %v", d, linear[i], want)
			}
			wider, narrower = append(wider, plane(t, train, point, h*math.Sqrt2)),
				append(narrower, plane(t, train, point, h/math.Sqrt2))
			var rows [][2]float64
			for r, row := range inputs(train) {
				rows = append(rows, [2]float64{floats.Distance(row, point, 2), train.Target(r, 0)})
			}
			slices.SortFunc(rows, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
			direct = append(direct, 0)
			for _, row := range rows[:k] {
				direct[i] += row[1] / float64(k)
			}
		}
		if !floats.EqualApprox(nearest, direct, 1e-6) {
			t.Errorf("d = %d: %d neighbours give %v, want %v", d, k, nearest, direct)
		}
		if miss := floats.Distance(linear, test.Y, 2); miss > min(floats.Distance(wider, test.Y, 2),
			floats.Distance(narrower, test.Y, 2)) {
			t.Errorf("d = %d: a bandwidth other than %v is better", d, h)
		}
	}
}
