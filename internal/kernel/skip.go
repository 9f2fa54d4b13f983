package kernel

import "math"

// About half of what leaves a ReLU is zero, and so is half of the gradient that enters one. A product
// with such a factor skips those terms. The others keep their order, so the result is the same.
//
// The factor with the zeros goes on the left, by transposing the whole product if need be. C is computed a strip
// of columns at a time. A row of the strip stays in registers, and takes a row of B for each number that is not zero.
const (
	// maskBits is the most terms that a row takes at once.
	maskBits = 64
	// stripFloats is the size of the piece of B that stays in the first-level cache.
	stripFloats = 7168
	// Skipping pays from so many rows, terms and vectors in a strip. A narrower one waits on latency.
	skipRows, skipDepth, skipVectors = 32, 32, 7
	// skipHeight is the most rows of A that are packed at once.
	skipHeight = 320
)

// stripVectors is the most vectors in a row of a strip.
func (s set) stripVectors() int { return [...]int{1, 24, 14, 8}[s] }

// stripCols returns the width of the strips that cover so many columns.
func stripCols(cols int) int {
	lanes := active.lanes()
	return lanes * evenly((cols+lanes-1)/lanes, active.stripVectors())
}

// A skipper holds the buffers of products that skip zeros. They grow as needed.
type skipper struct {
	factors []float32 // A, in rows of maskBits
	masks   []uint64  // for each of those, the numbers that are not zero
	sums    []float32 // a strip of C
}

// skipZeros computes a block of C if skipping zeros is the faster way, and reports whether it was.
func (p *Product) skipZeros(top, bottom, left, right int, m *Multiplier) bool {
	depth := p.a.Cols
	if min(bottom-top, right-left) < skipRows || depth < skipDepth {
		return false
	}
	c, a, b := p.c.block(top, bottom, left, right), p.a.block(top, bottom, 0, depth), p.b.block(0, depth, left, right)
	bias := Matrix{Rows: c.Rows, Cols: c.Cols}
	bias.Data, bias.RowStride = biasFrom(p.bias, top)
	if !worthSkipping(a, c.Cols) {
		if c, a, b, bias = c.T(), b.T(), a.T(), bias.T(); !worthSkipping(a, c.Cols) {
			return false
		}
	}
	height := evenly(c.Rows, skipHeight)
	for i := 0; i < c.Rows; i += height {
		end := min(i+height, c.Rows)
		m.skip(c.block(i, end, 0, c.Cols), a.block(i, end, 0, depth), b, bias.block(i, end, 0, c.Cols))
	}
	return true
}

// worthSkipping judges from a sample whether over a quarter of a is zero, and a product of so many columns would gain.
func worthSkipping(a Matrix, cols int) bool {
	if stripCols(cols) < skipVectors*active.lanes() {
		return false
	}
	const samples = 32
	zeros := 0
	for s := range samples {
		i, j := s*7%samples*a.Rows/samples, s*13%samples*a.Cols/samples
		if math.Float32bits(a.Data[i*a.RowStride+j*a.ColStride])<<1 == 0 { // as an integer, to avoid a branch
			zeros++
		}
		if s == samples/4 && zeros == 0 {
			break
		}
	}
	return 4*zeros > samples
}

// skip sets c to bias + a·b. The rows or the columns of c are contiguous.
func (m *Multiplier) skip(c, a, b, bias Matrix) {
	m.needPanel()
	width := stripCols(c.Cols)
	depth := evenly(a.Cols, min(maskBits, stripFloats/width))
	factors := m.packFactors(a, depth)
	if len(m.sums) < c.Rows*width {
		m.sums = Alloc(c.Rows * width)
	}
	for j := 0; j < c.Cols; j += width {
		cols := min(width, c.Cols-j)
		padded := (cols + active.lanes() - 1) & -active.lanes()
		sums, stride, fresh := m.sums, padded, 1
		inPlace := c.ColStride == 1 && padded == cols
		if inPlace {
			sums, stride = c.from(0, j), c.RowStride
		}
		if bias.RowStride|bias.ColStride != 0 {
			pack(sums, stride, bias.from(0, j), bias.RowStride, bias.ColStride, c.Rows, cols)
			fresh = 0
		}
		for k, row := 0, 0; k < a.Cols; k, row, fresh = k+depth, row+c.Rows, 0 {
			panel := b.from(k, j)
			if b.ColStride != 1 || b.RowStride != cols || padded != cols {
				pack(m.panel, padded, panel, b.RowStride, b.ColStride, min(depth, a.Cols-k), cols)
				panel = m.panel
			}
			switch active {
			case avx512:
				stripAVX512(first(sums), stride, &factors[row*maskBits], &m.masks[row], first(panel), c.Rows, cols, fresh)
			case avx2:
				stripAVX2(first(sums), stride, &factors[row*maskBits], &m.masks[row], first(panel), c.Rows, cols, fresh)
			case neon:
				stripNEON(first(sums), stride, &factors[row*maskBits], &m.masks[row], first(panel), c.Rows, cols, fresh)
			}
		}
		if c.ColStride != 1 {
			transpose(c.from(0, j), c.ColStride, sums, padded, c.Rows, cols, nil)
		} else if !inPlace {
			for i := range c.Rows {
				copy(c.from(i, j)[:cols], sums[i*padded:])
			}
		}
	}
}

// packFactors returns a in rows of maskBits, depth of its columns at a time, and finds its zeros.
func (s *skipper) packFactors(a Matrix, depth int) []float32 {
	if rows := a.Rows * ((a.Cols + depth - 1) / depth); len(s.masks) < rows {
		s.factors, s.masks = Alloc(rows*maskBits), make([]uint64, rows)
	}
	factors, packed := s.factors, a.ColStride == 1 && a.RowStride == maskBits && a.Cols == maskBits && depth == maskBits
	if packed {
		factors = a.Data
	}
	for k, row := 0, 0; k < a.Cols; k, row = k+depth, row+a.Rows {
		cols := min(depth, a.Cols-k)
		block, masks, keep := factors[row*maskBits:], &s.masks[row], ^uint64(0)>>(maskBits-cols)
		if !packed {
			pack(block, maskBits, a.from(0, k), a.RowStride, a.ColStride, a.Rows, cols)
		}
		switch active {
		case avx512:
			nonzerosAVX512(masks, first(block), a.Rows, keep)
		case avx2:
			nonzerosAVX2(masks, first(block), a.Rows, keep)
		case neon:
			nonzerosNEON(masks, first(block), a.Rows, keep)
		}
	}
	return factors
}
