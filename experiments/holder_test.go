package experiments

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
)

type holderCurve struct {
	Method       string
	Beta, Theory float64
	N, Error     []float64
	Slope        float64
	SlopeSE      float64   `json:"slope_se"`
	DrawError    []float64 `json:"draw_error"`
	DrawSlope    float64   `json:"draw_slope"`
}

// holderCurves runs the experiment and returns its curves by method.
func holderCurves(t *testing.T, e *Holder) map[string]holderCurve {
	s, curves := summarise[struct{ Curves, Hidden []holderCurve }](t, e), map[string]holderCurve{}
	if (len(s.Hidden) > 0) != (e.Inputs > 0) {
		t.Errorf("%d curves are of hidden functions", len(s.Hidden))
	}
	for _, c := range append(s.Curves, s.Hidden...) {
		curves[c.Method] = c
	}
	return curves
}

func TestHolderIsNearTheOracle(t *testing.T) {
	e := NewHolder(true)
	e.Betas, e.Sizes, e.Methods = []float64{0.5}, []int{256, 2048}, []string{"relu", "waves", "constant", oracleMethod}
	curves := holderCurves(t, e)
	if len(curves) != 4 || curves["constant"].Slope < -0.1 {
		t.Fatal(curves)
	}
	for _, name := range []string{"relu", "waves"} {
		c := curves[name]
		if !slices.Equal(c.N, []float64{256, 2048}) || c.Theory != -0.5 || c.SlopeSE <= 0 ||
			math.Abs(c.Slope-math.Log(c.Error[1]/c.Error[0])/math.Log(8)) > 1e-9 ||
			math.Abs(c.DrawSlope-math.Log(c.DrawError[1]/c.DrawError[0])/math.Log(8)) > 1e-9 {
			t.Error(c)
		}
		if c.Error[1] > 1.6*curves[oracleMethod].Error[1] || c.DrawError[1] <= c.Error[1] {
			t.Error(c, curves[oracleMethod])
		}
	}
}

func TestHolderFindsHiddenInputs(t *testing.T) {
	e := NewHolder(true)
	e.Dims, e.Inputs, e.Noise, e.Sizes, e.Seeds = []int{2}, 8, 0.1, []int{1024}, 1
	e.Methods = []string{"relu", "waves", "wavelets", oracleMethod}
	curves := holderCurves(t, e)
	if len(curves) != 3 || max(curves["relu"].Error[0], curves["waves"].Error[0]) > curves[oracleMethod].Error[0]/2 {
		t.Error(curves)
	}
}

func TestEveryMethodLearnsAnOwnFunction(t *testing.T) {
	e := NewHolder(true)
	e.Sizes, e.Seeds, e.Effort = []int{64}, 1, 0.1
	e.Methods = append(e.Methods, "relu-gaussian", "relu-spike-slab")
	e.Targets = []Target{{Name: "ramp", Beta: 1, Dim: 1, F: func(x []float64) float64 { return 12 * x[0] }}}
	// This takes the place of the built-in method, and spoils its rows for no other.
	e.Estimators = []Estimator{Regressor("waves", func(_ [][]float64, y []float64) func([]float64) float64 {
		clear(y)
		return func(x []float64) float64 { return 12*x[0] + 0.5 }
	})}
	curves := holderCurves(t, e)
	if len(curves) != 10 || math.Abs(curves["constant"].Error[0]-12) > 1.5 ||
		math.Abs(curves["waves"].Error[0]-0.25) > 1e-6 {
		t.Errorf("a constant should err by the variance, 12, and the own method by 0.25: %v", curves)
	}
	for name, c := range curves {
		if name != "constant" && c.Error[0] > 1 {
			t.Errorf("%s errs by %v", name, c.Error[0])
		}
	}
}

func TestHolderFunctions(t *testing.T) {
	for _, name := range []string{"doppler", "bumps"} {
		target := Target{Name: name}
		if err := target.complete(); err != nil {
			t.Fatal(err)
		}
		if sd := stat.StdDev(target.sample(40_000, 0, rand.New(rand.NewPCG(1, 1))).Y, nil); math.Abs(sd-1) > 0.04 {
			t.Errorf("%s has an sd of %v", name, sd)
		}
	}
	// Here u = −1.3/1.3 and v = (1 + 1 + 0.6)/1.3.
	if got := composite([]float64{0, 0.35, 0.5, 0.5, 0.5, 1, 0, 0.8, 0.5, 0.5}); math.Abs(got-math.Sin(4)) > 1e-12 {
		t.Errorf("composite gives %v, want 1 + sin 4 − 1", got)
	}
	if err := (&Target{Name: "bumps", Dim: 2}).complete(); err == nil || !strings.Contains(err.Error(), "--dim") {
		t.Errorf("bumps in two dimensions gave %v", err)
	}
}
