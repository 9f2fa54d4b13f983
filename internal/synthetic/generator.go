// Package synthetic generates test problems whose answers are known.
//
// Three have the Hölder smoothness β, which is the setting beta:
//
//	weierstrass  Σ 2^(−jβ) cos(2π 2^j x1), for β > 0 and not an integer
//	takagi       Σ 2^(−jβ) Λ(2^j x1), for 0 < β < 1
//	hats         Σ 2^(−jβ) ε(j, ⌊2^j x⌋) Π Λ(2^j x_i), for 0 < β < 1
//
// Their sums run over j = 0…20, and Λ is the distance to the nearest integer. The setting signs fixes the signs ε, so
// another seed draws new rows of the same function.
package synthetic

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/datasets"
)

// maxGenerated is the most input values that a Generator makes.
const maxGenerated = 500_000_000

// Generator describes a test problem whose answer is known. Inputs beyond those that its
// function uses are irrelevant. A field left zero takes the problem's default:
//
//	Name         Rows  Inputs       Noise  y without its noise
//	friedman     1000  20 U(0,1)    1      10 sin(π x1 x2) + 20 (x3 − ½)² + 10 x4 + 5 x5
//	sparse       3000  200 U(−1,1)  1      7 x2/(1 + x1²) + 5 sin(x3 x4) + 2 x5
//	line         500   1 U(−2,2)    1      2 x1
//	sine         1000  1 U(0,10)    0.1    sin x1
//	few          2000  50 N(0,1)    0.3    x1 + 2 tanh x2
//	noise        1000  50 N(0,1)    1      0
//	blobs        600   2            1      class 0, 1 or 2 of three normal groups, 8 apart
//	weierstrass  1024  1 U(0,1)     0.3    see weierstrass
//	takagi       1024  1 U(0,1)     0.3    see takagi
//	hats         1024  Dim U(0,1)   0.3    see hats
type Generator struct {
	Name   string
	Rows   int
	Inputs int
	// Noise is the standard deviation of the normal noise. Negative means none.
	Noise float64
	// Seed fixes the rows, and has no effect on the function.
	Seed uint64
	// Beta is the smoothness of weierstrass, takagi and hats. Zero means 0.5.
	Beta float64
	// Dim is the number of inputs that hats depends on. Zero means 1.
	Dim int
	// Signs is the seed of the signs of hats.
	Signs uint64
}

// recipe holds a problem's defaults. Inputs are uniform on (low, high), or normal if both are zero.
type recipe struct {
	rows, inputs, relevant int
	noise, low, high       float64
	f                      func(x []float64) float64
}

func recipes() map[string]recipe {
	holder := recipe{1024, 1, 1, 0.3, 0, 1, nil}
	return map[string]recipe{
		"friedman": {1000, 20, 5, 1, 0, 1, func(x []float64) float64 {
			return 10*math.Sin(math.Pi*x[0]*x[1]) + 20*(x[2]-0.5)*(x[2]-0.5) + 10*x[3] + 5*x[4]
		}},
		"sparse": {3000, 200, 5, 1, -1, 1, func(x []float64) float64 {
			return 7*x[1]/(1+x[0]*x[0]) + 5*math.Sin(x[2]*x[3]) + 2*x[4]
		}},
		"line":        {500, 1, 1, 1, -2, 2, func(x []float64) float64 { return 2 * x[0] }},
		"sine":        {1000, 1, 1, 0.1, 0, 10, func(x []float64) float64 { return math.Sin(x[0]) }},
		"few":         {2000, 50, 2, 0.3, 0, 0, func(x []float64) float64 { return x[0] + 2*math.Tanh(x[1]) }},
		"noise":       {1000, 50, 0, 1, 0, 0, func([]float64) float64 { return 0 }},
		"blobs":       {600, 2, 2, 1, 0, 0, nearestBlob},
		"weierstrass": holder, "takagi": holder, "hats": holder,
	}
}

func blobCentre(class int) (x1, x2 float64) {
	sin, cos := math.Sincos(2 * math.Pi * float64(class) / 3)
	return 8 / math.Sqrt(3) * cos, 8 / math.Sqrt(3) * sin
}

func nearestBlob(x []float64) float64 {
	return math.Mod(math.Round(math.Atan2(x[1], x[0])*3/(2*math.Pi))+3, 3)
}

// Parse reads a name with optional parameters, such as "friedman?rows=5000&seed=2".
// The parameters are the fields of Generator in lower case; the seed defaults to 1.
func Parse(spec string) (Generator, error) {
	name, query, _ := strings.Cut(spec, "?")
	g := Generator{Name: name, Seed: 1}
	values, err := url.ParseQuery(query)
	if err != nil {
		return g, fmt.Errorf("write parameters as NAME?rows=5000&seed=2: %w", err)
	}
	fields := map[string]any{
		"rows":   &g.Rows,
		"inputs": &g.Inputs,
		"noise":  &g.Noise,
		"seed":   &g.Seed,
		"beta":   &g.Beta,
		"dim":    &g.Dim,
		"d":      &g.Dim,
		"signs":  &g.Signs,
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		text, valid := values.Get(key), true
		switch field := fields[key].(type) {
		case *int:
			*field, err = strconv.Atoi(text)
			valid = *field > 0
		case *uint64:
			*field, err = strconv.ParseUint(text, 10, 64)
		case *float64:
			*field, err = strconv.ParseFloat(text, 64)
			valid = *field <= math.MaxFloat32 && (*field > 0 || *field == 0 && key == "noise")
		default:
			return g, fmt.Errorf("there is no parameter %q: use rows, inputs, noise, seed, beta, dim or signs", key)
		}
		if err != nil || !valid {
			return g, fmt.Errorf("%s cannot be %q", key, text)
		}
	}
	if values.Has("noise") && g.Noise == 0 {
		g.Noise = -1
	}
	_, err = g.recipe()
	return g, err
}

// recipe returns the problem with the fields of g in place of its defaults.
func (g Generator) recipe() (r recipe, err error) {
	r, ok := recipes()[g.Name]
	if !ok {
		return r, fmt.Errorf(
			"there is no generator %q: use one of %s",
			g.Name,
			strings.Join(slices.Sorted(maps.Keys(recipes())), ", "),
		)
	}
	switch beta := cmp.Or(g.Beta, 0.5); {
	case g.Name == "hats":
		r.relevant = cmp.Or(g.Dim, 1)
		r.inputs = r.relevant
		r.f, err = hats(beta, r.relevant, g.Signs)
	case g.Dim != 0 && g.Dim != r.relevant:
		err = fmt.Errorf("only hats takes a dimension: %s depends on %d of its inputs", g.Name, r.relevant)
	case g.Name == "weierstrass":
		r.f, err = weierstrass(beta)
	case g.Name == "takagi":
		r.f, err = takagi(beta)
	case g.Beta != 0:
		err = fmt.Errorf("%s takes no beta", g.Name)
	}
	r.rows, r.inputs, r.noise = cmp.Or(g.Rows, r.rows), cmp.Or(g.Inputs, r.inputs), max(0, cmp.Or(g.Noise, r.noise))
	switch {
	case err != nil:
	case r.inputs < max(1, r.relevant):
		err = fmt.Errorf("%s needs %d inputs or more, not %d", g.Name, max(1, r.relevant), r.inputs)
	case r.rows < 1 || r.rows > maxGenerated/r.inputs:
		err = fmt.Errorf("cannot generate %d rows of %d inputs: the limit is %d values", r.rows, r.inputs, maxGenerated)
	}
	return r, err
}

// Function returns the problem's noiseless function (for blobs, the likeliest class),
// and how many of the first inputs it depends on.
func (g Generator) Function() (f func(x []float64) float64, relevant int, err error) {
	r, err := g.recipe()
	return r.f, r.relevant, err
}

// Generate draws the rows. Asking for more rows leaves the first ones as they were.
func (g Generator) Generate() (datasets.Data, error) {
	r, err := g.recipe()
	if err != nil {
		return datasets.Data{}, err
	}
	d := datasets.Data{X: make([]float32, 0, r.rows*r.inputs), Inputs: r.inputs, Y: make([]float64, r.rows), Targets: 1}
	rng := rand.New(rand.NewPCG(g.Seed, 0x67656e))
	x := make([]float64, r.inputs)
	for i := range d.Y {
		for j := range x {
			if r.low == r.high {
				x[j] = rng.NormFloat64()
			} else {
				x[j] = r.low + (r.high-r.low)*rng.Float64()
			}
		}
		if g.Name == "blobs" {
			x1, x2 := blobCentre(i % 3)
			x[0], x[1], d.Y[i] = x1+r.noise*x[0], x2+r.noise*x[1], float64(i%3)
		}
		for j, v := range x {
			x[j] = float64(float32(v)) // the target comes from the input as it is stored
			d.X = append(d.X, float32(v))
		}
		if g.Name != "blobs" {
			d.Y[i] = r.f(x) + r.noise*rng.NormFloat64()
		}
	}
	return d, nil
}
