package gibbs

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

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
