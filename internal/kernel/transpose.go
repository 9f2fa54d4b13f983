package kernel

// Transpose sets dst, which is cols×rows, to the transpose of src, which is rows×cols.
// They must not overlap.
func Transpose(dst, src []float32, rows, cols int) {
	if rows|cols < 0 || min(len(dst), len(src)) < rows*cols {
		panic("kernel: an argument of Transpose is too short")
	}
	if min(rows, cols) <= 1 {
		copy(dst, src[:rows*cols])
		return
	}
	const block = 64 // columns, so that their lines of dst stay in the cache until they are full
	for j := 0; j < cols; j += block {
		transpose(dst[j*rows:], rows, src[j:], cols, rows, min(block, cols-j), nil)
	}
}

// Gather makes the chosen rows of src, which has cols columns, the columns of dst:
//
//	dst[j*len(rows) + b] = src[rows[b]*cols + j]
func Gather(dst, src []float32, cols int, rows []int32) { GatherColumns(dst, src, cols, rows, 0, cols) }

// GatherColumns does the part of Gather with lo <= j < hi.
func GatherColumns(dst, src []float32, cols int, rows []int32, lo, hi int) {
	const gatherRows, gatherCols = 32, 128
	if lo == hi || len(rows) == 0 {
		return
	}
	if lo < 0 || hi < lo || cols < hi || len(dst) < hi*len(rows) || !allBelow(rows, len(src)/cols) {
		panic("kernel: the arguments of Gather do not fit together")
	}
	if inOrder := int(rows[len(rows)-1]-rows[0]) == len(rows)-1; inOrder && cols <= gatherCols || len(src) <= blockFloats || active == portable {
		transpose(dst[lo*len(rows):], len(rows), src[lo:], cols, len(rows), hi-lo, rows)
		return
	}
	// The table is too large for the cache and the processor cannot guess the rows, so each block's rows are asked for all at once.
	for b := 0; b < len(rows); b += gatherRows {
		index := rows[b:min(b+gatherRows, len(rows))]
		for j := lo; j < hi; j += gatherCols {
			width := min(gatherCols, hi-j)
			if active == neon {
				prefetchNEON(&src[j], cols, len(index), width, first(index))
			} else {
				prefetchAVX2(&src[j], cols, len(index), width, first(index))
			}
			transpose(dst[j*len(rows)+b:], len(rows), src[j:], cols, len(index), width, index)
		}
	}
}

// transpose sets dst[j*dstStride + i] to src[index[i]*srcStride + j], where a nil index[i] is i.
func transpose(dst []float32, dstStride int, src []float32, srcStride, rows, cols int, index []int32) {
	group := min(active.lanes(), 8)
	if active == portable || rows < group || cols < 4 {
		for j := range cols {
			to, from := dst[j*dstStride:][:rows], src[j:]
			for i := range to {
				row := i
				if index != nil {
					row = int(index[i])
				}
				to[i] = from[row*srcStride]
			}
		}
		return
	}
	// The assembly does whole blocks of group×4. What is left over goes in blocks that overlap those.
	for i, height := 0, rows&-group; ; i, height = rows-group, group {
		for j, width := 0, cols&-4; ; j, width = cols-4, 4 {
			switch to := &dst[j*dstStride+i]; {
			case index != nil && active == neon:
				gatherNEON(to, dstStride, &src[j], srcStride, height, width, &index[i])
			case index != nil:
				gatherAVX2(to, dstStride, &src[j], srcStride, height, width, &index[i])
			case active == neon:
				transposeNEON(to, dstStride, &src[i*srcStride+j], srcStride, height, width)
			default:
				transposeAVX2(to, dstStride, &src[i*srcStride+j], srcStride, height, width)
			}
			if j+width == cols {
				break
			}
		}
		if i+height == rows {
			break
		}
	}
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
