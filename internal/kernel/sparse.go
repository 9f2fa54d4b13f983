package kernel

// A Sparse is a matrix in compressed rows. The entries of row i are those from Start[i] up to
// Start[i+1]; entry e is Val[e], in column Col[e].
type Sparse struct {
	Start, Col []int32
	Val        []float32
}

// fits reports whether a is a well-formed rows×cols matrix.
func (a *Sparse) fits(rows, cols int) bool {
	if len(a.Start) != rows+1 {
		return rows == 0 && len(a.Start) == 0
	}
	end := int32(0)
	for _, next := range a.Start {
		if next < end {
			return false
		}
		end = next
	}
	return int(end) <= min(len(a.Col), len(a.Val)) && allBelow(a.Col[a.Start[0]:end], cols)
}

// allBelow reports whether every index lies in [0, limit).
func allBelow(indices []int32, limit int) bool {
	for _, i := range indices {
		if uint(i) >= uint(limit) {
			return false
		}
	}
	return true
}

// SparseMul sets c to a·b, plus bias[i] in row i unless bias is nil. The rows of b and c must be
// contiguous. If each row's entries are in order of column, the result is the one that Mul gives.
func SparseMul(c Matrix, a Sparse, b Matrix, bias []float32) {
	if b.Cols != c.Cols || c.ColStride != 1 || b.ColStride != 1 || !c.fits() || !b.fits() ||
		!a.fits(c.Rows, b.Rows) || bias != nil && len(bias) < c.Rows {
		panic("kernel: the arguments of SparseMul do not fit together")
	}
	if c.Rows > 0 && c.Cols > 0 {
		a.mul(c, b, bias)
	}
}

func (a *Sparse) mul(c, b Matrix, bias []float32) {
	bias, step := biasFrom(bias, 0)
	dst, start, col, val, src := first(c.Data), first(a.Start), first(a.Col), first(a.Val), first(b.Data)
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
			for e := a.Start[i]; e < a.Start[i+1]; e++ {
				addProducts(row, a.Val[e:], 0, b.from(int(a.Col[e]), 0), 0, 1)
			}
		}
	}
}
