package variational

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/internal/kernel"
)

// place returns the row of Mixing at which a block starts.
func (q *Distribution) place(block *Block) (row int) {
	for _, named := range []bool{true, false} {
		for _, b := range q.Blocks {
			if (b.Inputs == 0) != named {
				continue
			}
			if b == block {
				return row
			}
			row += b.Size()
		}
	}
	return row
}

// row returns row i of a packed strictly lower triangle.
func row(packed []float32, i int) []float32 { return packed[i*(i-1)/2:][:i] }

// length returns the length of row i of Mixing, with its 1 on the diagonal.
func (q *Distribution) length(i int) float64 {
	return math.Sqrt(1 + kernel.Dot(row(q.Mixing, i), row(q.Mixing, i)))
}

// mix sets dst to correlated standard normals, from the independent ones in noise.
func (q *Distribution) mix(dst, noise []float32) {
	for i := range dst {
		dst[i] = float32((float64(noise[i]) + kernel.Dot(row(q.Mixing, i), noise[:i])) / q.length(i))
	}
}

// dependence returns what the correlations add to the KL: −½·log of their determinant.
func (q *Distribution) dependence() (sum float64) {
	if q.Mixing == nil {
		return 0
	}
	for i := range q.Size() {
		sum += math.Log(q.length(i))
	}
	return sum
}

// Approximate moves q, which has no gates, to the member of its family that is nearest to a normal. It suits
// the size of later steps to that, times pace. Parameters are listed block after block.
func (q *Distribution) Approximate(mean []float64, precision *mat.SymDense, pace float64) error {
	n := len(mean)
	listed, at := make([]int, n), 0 // for each row of Mixing, the parameter's place in the list
	for _, b := range q.Blocks {
		for k := range b.Mean {
			listed[q.place(b)+k] = at
			at++
		}
	}
	// In units of each conditional sd, since the parameters may differ in size by any factor.
	unit, scaled := make([]float64, n), mat.NewSymDense(n, nil)
	for i, own := range listed {
		unit[i] = 1 / math.Sqrt(precision.At(own, own))
		if !(unit[i] > 0 && unit[i] < math.MaxFloat32) {
			return errors.New("the precision is not positive")
		}
		for j, other := range listed[:i+1] {
			scaled.SetSym(i, j, precision.At(own, other)*unit[i]*unit[j])
		}
	}
	var factor mat.Cholesky
	var covariance mat.SymDense
	correlated := q.Mixing != nil && factor.Factorize(scaled) &&
		factor.InverseTo(&covariance) == nil && factor.Factorize(&covariance)
	for _, b := range q.Blocks {
		b.Stride = make([]float32, b.Size())
		for k := range b.Mean {
			i := q.place(b) + k
			sd := unit[i]
			if correlated {
				sd *= math.Sqrt(covariance.At(i, i))
				for j := range i {
					row(q.Mixing, i)[j] = float32(factor.RawU().At(j, i) / factor.RawU().At(i, i))
				}
			}
			b.Mean[k], b.LogSD[k], b.Stride[k] = float32(mean[listed[i]]), float32(math.Log(sd)), float32(pace*stride*unit[i])
		}
	}
	return nil
}

// stride makes the usual learning rate a twentieth of a conditional sd.
const stride = 5
