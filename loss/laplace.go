package loss

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/op"
)

// Laplace is the likelihood exp(−|y − f|/s)/(2s). Its outputs are f and, unless Scale fixes it, s.
type Laplace struct {
	// Scale, if positive, is s. Otherwise s is learnt.
	Scale float64
	// Varying lets a learnt s depend on the inputs.
	Varying bool
}

func (l Laplace) String() string {
	if l.Varying && l.Scale == 0 {
		return "heteroscedastic-laplace"
	}
	return spell("laplace", l.Scale)
}

// Outputs implements Loss.
func (l Laplace) Outputs(d datasets.Data) ([]Output, error) {
	return robustAndNoise(d, l.Scale, l.Varying)
}

// Rows implements Loss.
func (l Laplace) Rows(b Batch) (*gorgonia.Node, error) {
	distance := op.Abs(b.residual(0))
	if l.Scale > 0 {
		return op.ScaleShift(distance, 1/l.Scale, math.Log(2*l.Scale)), nil
	}
	return op.Add(op.Div(distance, b.F[1]), op.Log(op.ScaleShift(b.F[1], 2, 0))), nil
}

func (l Laplace) law(outputs []float64) distuv.Laplace {
	if l.Scale > 0 {
		return distuv.Laplace{Mu: outputs[0], Scale: l.Scale}
	}
	return distuv.Laplace{Mu: outputs[0], Scale: outputs[1]}
}

// LogProb implements Likelihood.
func (l Laplace) LogProb(y float64, outputs []float64) float64 { return l.law(outputs).LogProb(y) }

// CDF implements Likelihood.
func (l Laplace) CDF(y float64, outputs []float64) float64 { return l.law(outputs).CDF(y) }

// Moments implements Likelihood.
func (l Laplace) Moments(outputs []float64) (mean, variance float64) {
	return outputs[0], l.law(outputs).Variance()
}
