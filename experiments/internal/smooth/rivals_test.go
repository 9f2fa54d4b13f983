package smooth

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestUnthresholdedWaveletsGiveTheSignalBack(t *testing.T) {
	signal := sample(rand.New(rand.NewPCG(1, 1)), 64, 1, 1).Y
	if got := shrink(signal, 1, 0); !floats.EqualApprox(got, signal, 1e-12) {
		t.Errorf("got %v, want %v", got, signal)
	}
	var moment float64 // of the high-pass filter, which passes no parabola
	for k, h := range daubechies {
		moment += h * float64(k*k*(1-2*(k%2)))
	}
	if math.Abs(moment) > 1e-12 {
		t.Errorf("the second moment is %v", moment)
	}
}

func TestProcessOnTwoSites(t *testing.T) {
	p := process{materns[0], 2, 1 / math.Ln2, 4}
	weights, logLikelihood := p.condition([]site{{[]float64{0}, 1, 4}, {[]float64{1}, -1, 2}})
	// The covariance is (3 1; 1 4), whose determinant is 11.
	if want := -(9.0/11 + math.Log(11)) / 2; !floats.EqualApprox(weights, []float64{5.0 / 11, -4.0 / 11}, 1e-12) ||
		math.Abs(logLikelihood-want) > 1e-12 {
		t.Errorf("the weights are %v, and the log likelihood %v for %v", weights, logLikelihood, want)
	}
}

func TestRivalsAreNearTheOracleOnASine(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	train, test := sample(rng, 700, 1, 0.5), sample(rng, 300, 1, 0)
	linear, _, linearErr := LocalLinear(t.Context(), train, test)
	gaussian, gaussianErr := GaussianProcess(t.Context(), train, test, 0.5)
	wavelets, _, waveletErr := Wavelets(t.Context(), train, test, 0.5)
	if linearErr != nil || gaussianErr != nil || waveletErr != nil {
		t.Fatal(linearErr, gaussianErr, waveletErr)
	}
	for name, fit := range map[string][]float64{"the process": gaussian, "wavelets": wavelets} {
		if ratio := floats.Distance(fit, test.Y, 2) / floats.Distance(linear, test.Y, 2); !(ratio < 1.5) {
			t.Errorf("%s: %v times the oracle's RMSE", name, ratio)
		}
	}
}
