package experiments

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/synthetic"
)

// Target is a function on the unit cube, of smoothness Beta in its first Dim inputs.
type Target struct {
	Name string
	Beta float64
	Dim  int
	// Inputs is the number of inputs, irrelevant ones included. Zero means Dim.
	Inputs int
	F      func(x []float64) float64
}

const maxInputs = 50

// standardTargets are those of a run whose settings choose none.
func standardTargets() []Target {
	return []Target{
		{Beta: 0.5}, {Beta: 0.75}, {Beta: 1.5}, {Beta: 0.75, Dim: 2},
		{Name: "doppler"}, {Name: "bumps"}, {Name: "composite"}, {Beta: 0.75, Dim: 2, Inputs: 20},
	}
}

// lipschitz holds the functions that have no smoothness or dimension to choose.
var lipschitz = map[string]struct {
	dim  int
	make func() func(x []float64) float64
}{
	"doppler":   {1, func() func([]float64) float64 { return standardised(doppler) }},
	"bumps":     {1, func() func([]float64) float64 { return standardised(bumps) }},
	"composite": {10, func() func([]float64) float64 { return composite }},
}

// complete checks the target, and looks up a built-in function if it has none.
func (t *Target) complete() error {
	if known, ok := lipschitz[t.Name]; ok && t.F == nil {
		if cmp.Or(t.Beta, 1) != 1 || cmp.Or(t.Dim, known.dim) != known.dim {
			return fmt.Errorf("%s has a beta of 1 and a dimension of %d: leave out --beta and --dim", t.Name, known.dim)
		}
		t.Beta, t.Dim, t.F = 1, known.dim, known.make()
	}
	if t.F == nil {
		t.Beta, t.Dim = cmp.Or(t.Beta, 0.75), cmp.Or(t.Dim, 1)
	}
	t.Inputs = cmp.Or(t.Inputs, t.Dim)
	err := cmp.Or(within("beta", 0.01, 100, t.Beta), within("dim", 1, maxInputs, t.Dim),
		within("inputs", t.Dim, maxInputs, t.Inputs))
	if err != nil || t.F != nil {
		return err
	}
	if t.Name == "" && t.Beta > 1 {
		t.Name = "weierstrass"
	}
	t.Name = cmp.Or(t.Name, "hats")
	if !slices.Contains([]string{"hats", "takagi", "weierstrass"}, t.Name) {
		return fmt.Errorf("--function must be hats, takagi, weierstrass, doppler, bumps or composite, not %q", t.Name)
	}
	f, _, err := synthetic.Generator{Name: t.Name, Beta: t.Beta, Dim: t.Dim}.Function()
	t.F = warped(f)
	return err
}

// warped returns f after a smooth, rising map of each input. That keeps its smoothness, and takes its kinks off the
// dyadic grid, so that no method gains by sharing that grid.
func warped(f func(x []float64) float64) func(x []float64) float64 {
	const shift, bend = 0.137, 0.3
	return func(x []float64) float64 {
		moved := make([]float64, len(x))
		for j, u := range x {
			moved[j] = u + shift + bend*math.Sin(2*math.Pi*u+float64(j+1))/(2*math.Pi)
		}
		return f(moved)
	}
}

// standardised returns f of the first input, scaled to an sd of 1.
func standardised(f func(t float64) float64) func(x []float64) float64 {
	values := make([]float64, 1<<15)
	for i := range values {
		values[i] = f((float64(i) + 0.5) / float64(len(values)))
	}
	sd := stat.PopStdDev(values, nil)
	return func(x []float64) float64 { return f(x[0]) / sd }
}

// doppler and bumps are those of Donoho and Johnstone (1994).
func doppler(t float64) float64 { return math.Sqrt(t*(1-t)) * math.Sin(2*math.Pi*1.05/(t+0.05)) }

func bumps(t float64) (sum float64) {
	for _, b := range [...]struct{ place, height, width float64 }{
		{0.1, 4, 0.005}, {0.13, 5, 0.005}, {0.15, 3, 0.006}, {0.23, 4, 0.01}, {0.25, 5, 0.01}, {0.4, 4.2, 0.03},
		{0.44, 2.1, 0.01}, {0.65, 4.3, 0.01}, {0.76, 3.1, 0.005}, {0.78, 5.1, 0.008}, {0.81, 4.2, 0.005},
	} {
		sum += b.height * math.Pow(1+math.Abs(t-b.place)/b.width, -4)
	}
	return sum
}

// composite is a function of two linear combinations of ten inputs, each of which is stretched to [−1, 1].
func composite(x []float64) float64 {
	var u, v float64
	for j := range 5 {
		u += (2*x[j] - 1) / 1.3
		v += (2*x[5+j] - 1) / 1.3 * float64(1-2*(j%2))
	}
	return math.Abs(u) + math.Sin(2*v) + u*v/2
}

// sample returns n rows at uniform points, with normal noise of the given sd.
func (t Target) sample(n int, noise float64, rng *rand.Rand) datasets.Data {
	d, x := datasets.Data{Inputs: t.Inputs, Targets: 1}, make([]float64, t.Inputs)
	for range n {
		for j := range x {
			u := rng.Float32()
			d.X, x[j] = append(d.X, u), float64(u)
		}
		d.Y = append(d.Y, t.F(x)+noise*rng.NormFloat64())
	}
	return d
}
