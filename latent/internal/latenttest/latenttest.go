// Package latenttest holds what the tests of the models with hidden variables share.
package latenttest

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/temper/temper/internal/testenv"
	"github.com/temper/temper/latent"
)

// Fataler is a test or a property check.
type Fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Rising fails if the ELBO ever fell by more than 1e-9 of itself.
func Rising(t Fataler, a latent.Ascent) {
	t.Helper()
	for i, elbo := range a.Trace[1:] {
		if !(elbo >= a.Trace[i]-1e-9*max(1, math.Abs(elbo))) {
			t.Fatalf("the ELBO fell at sweep %d, from %v to %v", i+2, a.Trace[i], elbo)
		}
	}
}

// Close fails unless got and want agree to an absolute or relative tolerance.
func Close(t Fataler, name string, got, want []float64, tol float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tol) {
		t.Fatalf("%s: got %v, want %v", name, got, want)
	}
}

// Table draws a small table of mixed columns in any units, which may have
// missing values, repeats and constants, with an emission that suits it.
func Table(t *rapid.T) (*mat.Dense, latent.Emission) {
	e := latent.Emission{
		Kinds:    rapid.SliceOfN(rapid.SampledFrom([]latent.Kind{latent.Gaussian, latent.Poisson, latent.Categorical}), 1, 5).Draw(t, "kinds"),
		Diagonal: rapid.Bool().Draw(t, "diagonal"),
	}
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	x := mat.NewDense(rapid.IntRange(1, 150).Draw(t, "rows"), len(e.Kinds), nil)
	for j, kind := range e.Kinds {
		unit, missing := math.Pow(10, float64(rng.IntN(13)-6)), 0.2*float64(rng.IntN(2))
		levels, noise := 1+rng.IntN(4), float64(rng.IntN(3))/4
		for i := range x.RawMatrix().Rows {
			v := float64(i / 7 % levels)
			switch {
			case i > 0 && rng.Float64() < missing:
				v = math.NaN()
			case kind == latent.Gaussian:
				v = unit * (100 + v + noise*rng.NormFloat64())
			default:
				v = math.Floor(3*v + 8*noise*rng.Float64())
			}
			x.Set(i, j, v)
		}
	}
	return x, e
}

// Groups returns n rows of d normal columns with sd 1, and the group of each.
// Group g of k is centred at gap·g in every column, and lasts for about stay rows.
func Groups(n, d, k int, gap, stay float64) (*mat.Dense, []int) {
	rng := rand.New(rand.NewPCG(uint64(n), uint64(k)))
	x, labels, g := mat.NewDense(n, d, nil), make([]int, n), 0
	for i := range n {
		if rng.Float64()*stay < 1 {
			g = rng.IntN(k)
		}
		labels[i] = g
		for j := range d {
			x.Set(i, j, gap*float64(g)+rng.NormFloat64())
		}
	}
	return x, labels
}

// Read returns a table of numbers from the folder beside the checkout.
func Read(t testing.TB, name string) *mat.Dense {
	text, err := os.ReadFile(testenv.Shared(t, "data/latent/"+name+".csv"))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	x := mat.NewDense(len(rows)-1, len(rows[0]), nil)
	for i, row := range rows[1:] {
		for j, cell := range row {
			if x.RawRowView(i)[j], err = strconv.ParseFloat(cell, 64); err != nil {
				t.Fatal(err)
			}
		}
	}
	return x
}

// Peer runs Python with the data in x, and returns the arrays of the dictionary that it leaves in out.
func Peer(t testing.TB, x *mat.Dense, script string) map[string][]float64 {
	command := exec.CommandContext(t.Context(), testenv.Python(t), "-c", "import json, sys, numpy as np\n"+
		"x = np.array(json.load(sys.stdin)).reshape(-1, "+strconv.Itoa(x.RawMatrix().Cols)+")\n"+script+
		"\nprint(json.dumps({k: np.ravel(v).tolist() for k, v in out.items()}))")
	input, _ := json.Marshal(x.RawMatrix().Data) // finite numbers always can be
	command.Env = append(os.Environ(), "OMP_NUM_THREADS=1")
	command.Stdin, command.Stderr = bytes.NewReader(input), os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return testenv.Decode[map[string][]float64](t, output)
}

// Timed returns settings under which a fit times b.N sweeps, after some that it does not time.
func Timed(b *testing.B) latent.Settings {
	const untimed = 5
	return latent.Settings{Starts: 1, MaxSweeps: untimed + b.N, Tolerance: -1, Progress: func(p latent.Progress) {
		switch p.Sweeps {
		case untimed:
			b.ResetTimer()
		case untimed + b.N:
			b.StopTimer()
		}
	}}
}
