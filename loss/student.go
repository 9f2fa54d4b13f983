package loss

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/internal/op"
)

// StudentT is the likelihood y = f + s·t, where t has Student's distribution with ν degrees of freedom.
// Its outputs are f, s and, unless DF fixes ν, ν − 2: a learnt ν leaves the variance finite.
type StudentT struct {
	// DF, if positive, is ν. Otherwise ν is learnt.
	DF float64
	// Varying lets s depend on the inputs.
	Varying bool
}

func (t StudentT) String() string {
	if t.Varying {
		return spell("heteroscedastic-t", t.DF)
	}
	return spell("student-t", t.DF)
}

// Outputs implements Loss.
func (t StudentT) Outputs(d datasets.Data) ([]Output, error) {
	outputs, err := robustAndNoise(d, 0, t.Varying)
	if t.DF == 0 {
		outputs = append(outputs, Output{Name: "tails", Scale: 6, Positive: true, Shared: true})
	}
	return outputs, cmp.Or(maths.CheckSetting("the number of degrees of freedom", t.DF), err)
}

// Rows implements Loss.
func (t StudentT) Rows(b Batch) (*gorgonia.Node, error) {
	squared, logScale := op.Square(op.Div(b.residual(0), b.F[1])), op.Log(b.F[1])
	if t.DF > 0 {
		return op.Add(op.ScaleShift(op.Log1p(op.ScaleShift(squared, 1/t.DF, 0)), (t.DF+1)/2, studentConstant(t.DF)), logScale), nil
	}
	df := op.ScaleShift(b.F[2], 1, 2)
	constant := op.Pointwise{Name: "student-t", Free: 1, At: func(x, slope []float64) float64 {
		slope[0] = (mathext.Digamma(x[0]/2) - mathext.Digamma((x[0]+1)/2) + 1/x[0]) / 2
		return studentConstant(x[0])
	}}.Apply(df)
	return op.Add(op.Mul(op.Log1p(op.Div(squared, df)), op.ScaleShift(df, 0.5, 0.5)), op.Add(constant, logScale)), nil
}

// studentConstant is −log of the density at 0.
func studentConstant(df float64) float64 {
	return maths.LogGamma(df/2) - maths.LogGamma((df+1)/2) + math.Log(df*math.Pi)/2
}

func (t StudentT) law(outputs []float64) distuv.StudentsT {
	if t.DF > 0 {
		return distuv.StudentsT{Mu: outputs[0], Sigma: outputs[1], Nu: t.DF}
	}
	return distuv.StudentsT{Mu: outputs[0], Sigma: outputs[1], Nu: 2 + outputs[2]}
}

// LogProb implements Likelihood.
func (t StudentT) LogProb(y float64, outputs []float64) float64 { return t.law(outputs).LogProb(y) }

// CDF implements Likelihood.
func (t StudentT) CDF(y float64, outputs []float64) float64 {
	if math.IsNaN(y - outputs[0] + outputs[1]) {
		return math.NaN()
	}
	return t.law(outputs).CDF(y)
}

// Moments implements Likelihood. The variance is infinite if DF is at most 2.
func (t StudentT) Moments(outputs []float64) (mean, variance float64) {
	law := t.law(outputs)
	return law.Mu, law.Sigma * law.Sigma * law.Nu / max(law.Nu-2, 0)
}
