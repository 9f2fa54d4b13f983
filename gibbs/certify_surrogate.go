package gibbs

import (
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/op"
	"github.com/temper/temper/loss"
)

// surrogate is a smooth stand-in for a risk, which only training sees.
//
// For classes and tolerances it is (1 − exp(−q·ℓ))/q, for the cross-entropy or ℓ = log(1 + (error/tolerance)²).
// A small sharpness q gives ℓ, whose gradients reach far, and q = 1 gives a smoothed 0-1 loss. For
// ranking it is the cross-entropy with balanced classes, and a custom loss stands for itself.
type surrogate struct {
	*risk
	sharpness float64
}

// blunt is the sharpness at which training starts.
const blunt = 0.1

func (s *surrogate) String() string { return s.loss.String() }

// Outputs implements loss.Loss with those of the prior's rows, whatever the rows are now.
func (s *surrogate) Outputs(datasets.Data) ([]loss.Output, error) {
	return slices.Clone(s.outputs), nil
}

// Rows implements loss.Loss.
func (s *surrogate) Rows(b loss.Batch) (rows *gorgonia.Node, err error) {
	switch {
	case s.name == ToleranceRisk:
		rows = op.Log(op.ScaleShift(op.Square(op.ScaleShift(op.Sub(b.Y[0], b.F[0]), 1/s.tolerance, 0)), 1, 1))
	case s.name == RankingRisk: // the classes count equally, and the output's centre puts their odds back
		b.F = []*gorgonia.Node{op.Row(b.Raw, 0)}
		rows, err = loss.Bernoulli{}.Rows(b)
		odds := math.Exp(s.outputs[0].Centre)
		negative, positive := (1+odds)/2, (1+1/odds)/2
		return op.Mul(rows, op.ScaleShift(b.Y[0], positive-negative, negative)), err
	case s.isCustom():
		if rows, err = s.loss.Rows(b); err != nil {
			return nil, err
		}
		return op.ScaleShift(rows, 1/(s.high-s.low), 0), nil
	case len(s.outputs) == 1:
		rows, err = loss.Bernoulli{}.Rows(b)
	default:
		rows, err = loss.Categorical{}.Rows(b)
	}
	if err != nil {
		return nil, err
	}
	return op.ScaleShift(op.Exp(op.ScaleShift(rows, -s.sharpness, 0)), -1/s.sharpness, 1/s.sharpness), nil
}
