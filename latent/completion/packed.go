package completion

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// packed is a symmetric matrix, stored as its lower triangle row after row.
type packed []float64

// triangle returns the length of a packed k×k matrix, which is also where row k begins.
func triangle(k int) int { return k * (k + 1) / 2 }

func (p packed) row(i int) []float64 { return p[triangle(i):triangle(i+1)] }

func diagonal(i int) int { return triangle(i+1) - 1 }

// invert inverts a positive definite matrix in place, by bordering, and returns
// the log-determinant that it had. The scratch has the matrix's order.
func (p packed) invert(scratch []float64) (logDet float64) {
	for i := range scratch {
		row, z := p.row(i), scratch[:i]
		p.mul(z, row[:i])
		pivot := row[i] - floats.Dot(z, row[:i])
		logDet += math.Log(pivot)
		p.addOuter(1/pivot, z)
		floats.ScaleTo(row[:i], -1/pivot, z)
		row[i] = 1 / pivot
	}
	return logDet
}

// mul sets dst to the product of x and the leading part of p.
func (p packed) mul(dst, x []float64) {
	for i, xi := range x {
		row, sum := p.row(i), 0.0
		dst, x := dst[:len(row)], x[:len(row)]
		for j, v := range row[:len(row)-1] {
			sum += v * x[j]
			dst[j] += v * xi
		}
		dst[i] = sum + row[i]*xi
	}
}

// addOuter adds c·xx' to the leading part of p.
func (p packed) addOuter(c float64, x []float64) {
	for i, xi := range x {
		row, cx := p.row(i), c*xi
		for j, xj := range x[:len(row)] {
			row[j] += cx * xj
		}
	}
}

// trace returns tr(pq) for matrices of order k.
func (p packed) trace(q packed, k int) float64 {
	sum := 2 * floats.Dot(p[:triangle(k)], q[:triangle(k)])
	for i := range k {
		sum -= p[diagonal(i)] * q[diagonal(i)]
	}
	return sum
}

// unpack fills a square matrix from p.
func (p packed) unpack(dst *mat.Dense) {
	k, _ := dst.Dims()
	for i := range k {
		for j, v := range p.row(i) {
			dst.Set(i, j, v)
			dst.Set(j, i, v)
		}
	}
}

// appendWithout appends p, of order k, to dst, without its row and column l.
// Dst may end where p begins.
func (p packed) appendWithout(dst []float64, l, k int) packed {
	dst = append(dst, p[:triangle(l)]...)
	for i := l + 1; i < k; i++ {
		dst = append(append(dst, p.row(i)[:l]...), p.row(i)[l+1:]...)
	}
	return dst
}

// form returns x'px.
func (p packed) form(x []float64) (sum float64) {
	for i, xi := range x {
		row := p.row(i)
		sum += xi * (2*floats.Dot(row[:i], x[:i]) + row[i]*xi)
	}
	return sum
}
