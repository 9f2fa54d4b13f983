package hmm

// stripWidth is the number of sums that fit in registers.
const stripWidth = 6

// strips is a k×k matrix cut into strips of columns, each of k rows. The last is padded with zeros.
type strips [][stripWidth]float64

func newStrips(matrix []float64, k int) strips {
	m := make(strips, (k+stripWidth-1)/stripWidth*k)
	for j := range k {
		for i := range k {
			m[i/stripWidth*k+j][i%stripWidth] = matrix[j*k+i]
		}
	}
	return m
}

// multiply sets dst to x'm. It writes the padding too, so dst must have the capacity for that.
func (m strips) multiply(dst, x []float64) {
	for i := 0; len(m) >= len(x); i, m = i+stripWidth, m[len(x):] {
		var s0, s1, s2, s3, s4, s5 float64
		for j, v := range x {
			row := &m[j]
			s0, s1, s2 = s0+v*row[0], s1+v*row[1], s2+v*row[2]
			s3, s4, s5 = s3+v*row[3], s4+v*row[4], s5+v*row[5]
		}
		sums := dst[i : i+stripWidth]
		sums[0], sums[1], sums[2], sums[3], sums[4], sums[5] = s0, s1, s2, s3, s4, s5
	}
}
