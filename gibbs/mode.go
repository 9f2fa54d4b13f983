package gibbs

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/variational"
)

// The search for a mode takes at most this many parameters, and looks at this many rows.
const (
	modeParameters = 100
	modeRows       = 4096
)

// parametric reports whether the model is a small one of named parameters alone.
func (p *Posterior) parametric() bool {
	return p.Q.Size() <= modeParameters && !slices.ContainsFunc(p.Q.Blocks, func(b *variational.Block) bool { return b.Inputs > 0 })
}

// startAtMode moves a parametric posterior to a normal about its mode. Adam's steps have one size, while
// named parameters may have any: the search finds each one's magnitude, and the curvature its step.
func (p *Posterior) startAtMode(ctx context.Context, d datasets.Data) error {
	random := rand.New(rand.NewPCG(p.Seed, 0))
	if d.Len() > modeRows {
		d = d.Subset(random.Perm(d.Len())[:modeRows])
	}
	r, err := newPointRisk(p, d)
	if err != nil {
		return err
	}
	// A parameter that was given no start, and is not a shared output, may be of any magnitude.
	var magnitudes [][]float64
	for k, b := range p.Q.Blocks {
		for _, mean := range b.Mean {
			var values []float64
			for x := 1e-8; x < 1e10 && mean == 0 && k < len(p.Q.Blocks)-len(p.Outputs)+p.modelOutputs(); x *= math.Sqrt(10) {
				if b.Positive {
					values = append(values, math.Log(x))
				} else {
					values = append(values, x, -x)
				}
			}
			magnitudes = append(magnitudes, values)
		}
	}
	e, best := r.energy(), p.means()
	for try := range 2 + 24/len(best) {
		if err := ctx.Err(); err != nil {
			return err
		}
		theta := p.means()
		for i, values := range magnitudes {
			if try > 1 && values != nil {
				theta[i] = values[len(values)/4+random.IntN(len(values)/2)]
			}
		}
		if try > 0 {
			e.scan(theta, magnitudes, random)
		}
		if e.descend(theta); e(theta, nil) < e(best, nil)-0.01 {
			best = theta
		}
	}
	widths := e.widths(best)
	h := e.hessian(best, widths)
	for i, width := range widths {
		if curvature := h.At(i, i) * width * width; !(curvature > 0.01 && maths.Finite(curvature)) {
			h.SetSym(i, i, 1/(width*width))
		}
	}
	return p.Q.Approximate(best, h)
}

// scan sets each parameter in turn to the best of its values, twice over.
func (e energy) scan(theta []float64, values [][]float64, random *rand.Rand) {
	least := e(theta, nil)
	for _, i := range slices.Repeat(random.Perm(len(theta)), 2) {
		best := theta[i]
		for _, theta[i] = range values[i] {
			if level := e(theta, nil); level < least {
				best, least = theta[i], level
			}
		}
		theta[i] = best
	}
}

// descend moves θ to a local minimum by BFGS, which it restarts in better units for as long as that helps.
func (e energy) descend(theta []float64) {
	x, level := make([]float64, len(theta)), e(theta, nil)
	for round := 0; round < 12 && maths.Finite(level); round++ {
		widths := e.widths(theta)
		at := func(z []float64) []float64 { return floats.AddTo(x, theta, floats.MulTo(x, z, widths)) }
		best, before := make([]float64, len(theta)), level
		// An error only says that rounding or a kink stopped the line search.
		_, _ = optimize.Minimize(optimize.Problem{
			Func: func(z []float64) float64 {
				value := e(at(z), nil)
				if value < level {
					level = value
					copy(best, z)
				}
				return value
			},
			Grad: func(slope, z []float64) {
				e(at(z), slope)
				floats.Mul(slope, widths)
			},
		}, slices.Clone(best), &optimize.Settings{GradientThreshold: 1e-3, FuncEvaluations: 100 + 10*len(theta)}, &optimize.BFGS{})
		if copy(theta, at(best)); before-level < 0.01 {
			return
		}
	}
}
