package kernel

// A Sparse is a matrix in compressed rows.
type Sparse struct {
	// The entries of row i are those from start[i] up to start[i+1]; entry e is val[e], in column col[e].
	start, col []int32
	val        []float32
	cols       int
}

// Compress returns the numbers of m that are not zero.
func Compress(m Matrix) *Sparse {
	a := &Sparse{start: make([]int32, 1, m.Rows+1), cols: m.Cols}
	for i := range m.Rows {
		for j := range m.Cols {
			if x := m.Data[i*m.RowStride+j*m.ColStride]; x != 0 {
				a.col, a.val = append(a.col, int32(j)), append(a.val, x)
			}
		}
		a.start = append(a.start, int32(len(a.val)))
	}
	return a
}

// SparseMul sets c to a·b, plus bias[i] in row i unless bias is nil. The rows of b and c must be
// contiguous. The result is the one that Mul gives.
func SparseMul(c Matrix, a *Sparse, b Matrix, bias []float32) {
	if b.Cols != c.Cols || c.ColStride != 1 || b.ColStride != 1 || !c.fits() || !b.fits() ||
		len(a.start) != c.Rows+1 || a.cols != b.Rows || bias != nil && len(bias) < c.Rows {
		panic("kernel: the arguments of SparseMul do not fit together")
	}
	if c.Rows > 0 && c.Cols > 0 {
		a.mul(c, b, bias)
	}
}

func (a *Sparse) mul(c, b Matrix, bias []float32) {
	bias, step := biasFrom(bias, 0)
	dst, start, col, val, src := first(c.Data), first(a.start), first(a.col), first(a.val), first(b.Data)
	switch active {
	case avx512:
		sparseAVX512(dst, c.RowStride, start, col, val, src, b.RowStride, first(bias), step, c.Rows, c.Cols)
	case avx2:
		sparseAVX2(dst, c.RowStride, start, col, val, src, b.RowStride, first(bias), step, c.Rows, c.Cols)
	case neon:
		sparseNEON(dst, c.RowStride, start, col, val, src, b.RowStride, first(bias), step, c.Rows, c.Cols)
	default:
		for i := range c.Rows {
			row := c.from(i, 0)[:c.Cols]
			Fill(row, bias[i*step])
			for e := a.start[i]; e < a.start[i+1]; e++ {
				addProducts(row, a.val[e:], 0, b.from(int(a.col[e]), 0), 0, 1)
			}
		}
	}
}
