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
	e, best, magnitudes := r.energy(), p.means(), p.magnitudes()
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
		e.descend(theta)
		if e(theta, nil) < e(best, nil)-0.01 {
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
	return p.Q.Approximate(best, h, 1)
}

// magnitudes lists, for each parameter, the values that the search tries: from 1e-8 to 1e10, of either
// sign. It lists none for a parameter that was given a start, or for a shared output.
func (p *Posterior) magnitudes() (magnitudes [][]float64) {
	var signed, logs []float64
	for x := 1e-8; x < 1e10; x *= math.Sqrt(10) {
		signed, logs = append(signed, x, -x), append(logs, math.Log(x))
	}
	for k, b := range p.Q.Blocks {
		for _, mean := range b.Mean {
			switch {
			case mean != 0 || k >= p.modelBlocks():
				magnitudes = append(magnitudes, nil)
			case b.Positive:
				magnitudes = append(magnitudes, logs)
			default:
				magnitudes = append(magnitudes, signed)
			}
		}
	}
	return magnitudes
}
