package latent

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/variational/divergence"
)

// LogPredictive returns the log-density of each row of x (down) under each
// component (across), with the parameters integrated out: a Student t, a negative
// binomial or a categorical. So are missing values, and codes that the fit never saw.
func (c Components) LogPredictive(x mat.Matrix) (*mat.Dense, error) {
	if err := c.CheckRows(x); err != nil {
		return nil, err
	}
	n, _ := x.Dims()
	out := mat.NewDense(n, len(c.List), nil)
	for g, columns := range c.Groups() {
		c.addStudent(out, x, g, columns)
	}
	counts, codes := c.Columns(Poisson), c.Columns(Categorical)
	for k, one := range c.List {
		for p, j := range counts {
			for i := range n {
				out.RawRowView(i)[k] += logNegativeBinomial(one.Poisson[p], x.At(i, j))
			}
		}
		for p, j := range codes {
			levels, total := one.Categorical[p], floats.Sum(one.Categorical[p])
			for i := range n {
				if v := x.At(i, j); v < float64(len(levels)) {
					out.RawRowView(i)[k] += math.Log(levels[int(v)]) - math.Log(total)
				}
			}
		}
	}
	if !Finite(out.RawMatrix().Data...) {
		return nil, errors.New("a row is too far from the components for its density to be computed")
	}
	return out, nil
}

// CheckRows returns an error unless x has rows, and each value suits its column.
func (l Layout) CheckRows(x mat.Matrix) error {
	n, d := x.Dims()
	if n == 0 || d != len(l.Kinds) {
		return fmt.Errorf("the data have %d rows of %d columns, and the model needs rows of %d", n, d, len(l.Kinds))
	}
	for i := range n {
		for j, kind := range l.Kinds {
			if err := kind.Check(x.At(i, j)); err != nil {
				return fmt.Errorf("row %d, column %d: %w", i+1, j+1, err)
			}
		}
	}
	return nil
}

func logNegativeBinomial(rate divergence.Gamma, x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return maths.LogGamma(rate.Shape+x) - maths.LogGamma(rate.Shape) - maths.LogGamma(x+1) -
		rate.Shape*math.Log1p(1/rate.Rate) - x*math.Log1p(rate.Rate)
}

// addStudent adds to out the log-densities of one group of Gaussian columns.
func (c Components) addStudent(out *mat.Dense, x mat.Matrix, group int, columns []int) {
	marginals := func(present []int) []student {
		laws := make([]student, len(c.List))
		for k, one := range c.List {
			laws[k] = newStudent(one.Gaussian[group], present)
		}
		return laws
	}
	var whole []student
	var present []int
	var values []float64
	work := make([]float64, len(columns))
	for i := range out.RawMatrix().Rows {
		present, values = present[:0], values[:0]
		for p, j := range columns {
			if v := x.At(i, j); !math.IsNaN(v) {
				present, values = append(present, p), append(values, v)
			}
		}
		laws := whole
		switch {
		case len(present) == 0:
			continue
		case len(present) < len(columns):
			laws = marginals(present)
		case whole == nil:
			whole = marginals(present)
			laws = whole
		}
		for k := range laws {
			out.RawRowView(i)[k] += laws[k].logDensity(values, work)
		}
	}
}

// student is the predictive law of some coordinates of a normal-Wishart.
type student struct {
	mean           []float64
	root           []float64 // lower Cholesky factor of the shape times the degrees of freedom
	power, logNorm float64
}

func newStudent(w NormalWishart, present []int) student {
	d, all := len(present), len(w.Mean)
	s := student{mean: make([]float64, d), root: make([]float64, d*d)}
	for a, i := range present {
		s.mean[a] = w.Mean[i]
		for b, j := range present[:a+1] {
			s.root[a*d+b] = w.Scale[j*all+i] * (1 + 1/w.Kappa)
		}
	}
	freedom := w.Nu - float64(all-1)
	s.power = (freedom + float64(d)) / 2
	s.logNorm = maths.LogGamma(s.power) - maths.LogGamma(freedom/2) - float64(d)/2*math.Log(math.Pi)
	if _, ok := lapack64.Potrf(blas64.Symmetric{N: d, Stride: d, Data: s.root, Uplo: blas.Lower}); !ok {
		s.logNorm = math.NaN()
	}
	for a := range d {
		s.logNorm -= math.Log(s.root[a*d+a])
	}
	return s
}

func (s *student) logDensity(x, work []float64) float64 {
	d := len(x)
	for a := range x {
		row := s.root[a*d:]
		work[a] = (x[a] - s.mean[a] - floats.Dot(row[:a], work[:a])) / row[a]
	}
	return s.logNorm - s.power*math.Log1p(floats.Dot(work[:d], work[:d]))
}
