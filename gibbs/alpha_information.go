package gibbs

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/gibbs/internal/density"
	"github.com/temper/temper/gibbs/internal/mode"
	"github.com/temper/temper/internal/abort"
	"github.com/temper/temper/internal/maths"
)

// AlphaByInformation returns the α of Lyddon, Holmes and Walker, tr(H·V⁻¹·H)/tr(H), which gives the posterior
// the information of the bootstrap. At the minimum of the risk, H is the mean Hessian of the rows' losses and
// V the mean outer product of their gradients. It needs a smooth loss, and at most 100 parameters.
func AlphaByInformation(ctx context.Context, p Problem, s Settings) (_ float64, err error) {
	defer abort.Catch(&err)
	fit, err := Fit(ctx, p, s)
	if err != nil {
		return 0, err
	}
	r, err := fit.smallDensity(p.Data, p.Data.Len())
	if err != nil {
		return 0, err
	}
	risk := mode.Energy(func(theta, gradient []float64) float64 { return r.Risk(p.Data, theta, gradient) })
	theta := density.Means(fit.Q)
	risk.Minimise(theta)
	widths := risk.Widths(theta)
	h := risk.Hessian(theta, widths)
	h.ScaleSym(1/r.Weight, h)

	gradients := mat.NewDense(len(theta), len(r.Losses), nil) // each row's, times the root of its share of the weight
	for j, width := range widths {
		x := slices.Clone(theta)
		for _, sign := range []float64{-1, 1} {
			x[j] = theta[j] + sign*width
			risk(x, nil)
			for i, l := range r.Losses {
				share := float64(r.Batch.Weights[i]) / float64(fit.Rows)
				gradients.Set(j, i, gradients.At(j, i)+sign*float64(l)*math.Sqrt(share)/(2*width))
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
