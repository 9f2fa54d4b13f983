package gibbs

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/maths"
)

// AlphaByInformation returns the α of Lyddon, Holmes and Walker, tr(H·V⁻¹·H)/tr(H), which gives the posterior
// the information of the bootstrap. At the minimum of the risk, H is the mean Hessian of the rows' losses and
// V the mean outer product of their gradients. It needs a smooth loss, and at most MaxExact parameters.
func AlphaByInformation(ctx context.Context, p Problem, s Settings) (_ float64, err error) {
	defer engine.Recover(&err)
	fit, err := Fit(ctx, p, s)
	if err != nil {
		return 0, err
	}
	r, err := fit.exactRisk(p.Data)
	if err != nil {
		return 0, err
	}
	weight := fit.Alpha * float64(fit.Rows)
	risk, theta := r.times(weight), fit.means()
	risk.descend(theta)
	widths := risk.widths(theta)
	h := risk.hessian(theta, widths)
	h.ScaleSym(1/weight, h)

	gradients := mat.NewDense(len(theta), len(r.losses), nil) // each row's, times the root of its weight
	for j, width := range widths {
		x := slices.Clone(theta)
		for _, sign := range []float64{-1, 1} {
			x[j] = theta[j] + sign*width
			r.risk(x, nil)
			for i, l := range r.losses {
				gradients.Set(j, i, gradients.At(j, i)+sign*float64(l)*math.Sqrt(float64(r.weights[i]))/(2*width))
			}
		}
	}
	var v mat.SymDense
	var factor mat.Cholesky
	var product mat.Dense
	v.SymOuterK(1, gradients)
	if factor.Factorize(&v) {
		_ = factor.SolveTo(&product, h) // a warning about conditioning, which units alone can cause
		product.Mul(h, &product)
		if alpha := mat.Trace(&product) / mat.Trace(h); alpha > 0 && maths.Finite(alpha) {
			return alpha, nil
		}
	}
	return 0, errors.New("the risk has no clear minimum: drop constant or duplicate inputs, or use AlphaByCoverage")
}
