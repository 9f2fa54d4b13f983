package kernel

import "slices"

// A Convolution applies some filters at every place of a window, in a batch of images. Its result is a batch of images
// with a channel for each filter. Its parameters are a row of taps for each filter, and then a bias for each.
//
// All its arithmetic is in the panels of the matrix product. A column of a result depends on no other column, and
// the number of parts affects no result.
type Convolution struct {
	Window
	Filters, Columns int
}

// Work counts the multiply-adds of the convolution, or of either of its gradients.
func (c Convolution) Work() int64 {
	return int64(c.Area()) * int64(c.Taps()) * int64(c.Filters) * int64(c.Columns)
}

// Parameters returns their number.
func (c Convolution) Parameters() int { return c.Filters * (c.Taps() + 1) }

func (c Convolution) check(x, parameters []float32, count int) {
	if !c.Valid() || len(x) < c.Inputs()*c.Columns || len(parameters) < count {
		panic("kernel: the arguments of a convolution do not fit together")
	}
}

func (c Convolution) checkAll(y, x, parameters []float32, count int) {
	c.check(x, parameters, count)
	c.check(x, y, c.Area()*c.Filters*c.Columns)
}

// A convolver holds the buffers of convolutions. They grow as needed.
type convolver struct {
	band, spare, filters []float32
	index                []int32
	chosen               chosen
}

// room returns n numbers of a buffer, after which a whole vector may still be read.
func room(buffer *[]float32, n int) []float32 {
	if len(*buffer) < n+widest {
		*buffer = Alloc(n + widest)
	}
	return (*buffer)[:n]
}

// widest is the most lanes of any set.
const widest = 16

// imageGroup is the number of images that are transposed together: a cache line of each of their numbers.
const imageGroup = 16

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// Convolve sets a part of y to the convolution of x.
func (m *Multiplier) Convolve(c Convolution, y, x, parameters []float32, part, parts int) {
	c.checkAll(y, x, parameters, c.Parameters())
	down, across := c.Places()
	n, strip := c.Columns, active.panelCols()
	strips := (n + strip - 1) / strip
	lo, hi := Share(across*strips, 1, part, parts)
	for item := lo; item < hi; item++ {
		place, j := item/strips, item%strips*strip
		cols := min(strip, n-j)
		width := roundUp(cols, active.lanes())
		band := room(&m.band, c.bandRows()*width)
		c.packBand(band, x, place, j, cols)
		for line := range down {
			c.filter(y[(line*across+place)*c.Filters*n+j:], n, band[c.bandStart(line)*width:], parameters, cols)
		}
	}
}

// packBand sets dst to the band at a place across, for some columns of x from j on. Its rows are whole vectors.
func (c Convolution) packBand(dst, x []float32, across, j, cols int) {
	width := roundUp(cols, active.lanes())
	c.eachRun(across, func(to, from, rows int) {
		if from < 0 {
			clear(dst[to*width:][:rows*width])
		} else {
			pack(dst[to*width:], width, x[from*c.Columns+j:], c.Columns, 1, rows, cols)
		}
	})
}

// filter sets a row of y for each filter, from the taps of one place in a packed band.
func (c Convolution) filter(y []float32, stride int, band, parameters []float32, cols int) {
	taps, width := c.Taps(), roundUp(cols, active.lanes())
	depth, bias := evenly(taps, panelFloats/active.panelCols()), parameters[c.Filters*taps:]
	for k := 0; k < taps; k, bias = k+depth, nil {
		panel(y, stride, parameters[k:], taps, 1, band[k*width:], width, bias, 1, c.Filters, cols, min(depth, taps-k))
	}
}

// ConvolveBack sets a part of dx to the gradient in the images, given the gradient dy in the result.
func (m *Multiplier) ConvolveBack(c Convolution, dx, dy, parameters []float32, part, parts int) {
	c.checkAll(dy, dx, parameters, c.Parameters())
	down, across := c.Places()
	n, lineTaps, lineRows := c.Columns, c.lineTaps(), (c.Width+2*c.Pad)*c.Channels
	lo, hi := Share(n, widest, part, parts)
	for j := lo; j < hi; j += active.panelCols() {
		cols := min(active.panelCols(), hi-j)
		width := roundUp(cols, active.lanes())
		padded, given := room(&m.band, (c.Height+2*c.Pad)*lineRows*width), room(&m.spare, across*c.Filters*width)
		clear(padded)
		for line := range down {
			pack(given, width, dy[line*across*c.Filters*n+j:], n, 1, across*c.Filters, cols)
			for i := range c.Size {
				sums, weights := padded[(line*c.Step()+i)*lineRows*width:], parameters[i*lineTaps:]
				for place := range across {
					panel(sums[place*c.Step()*c.Channels*width:], width, weights, 1, c.Taps(),
						given[place*c.Filters*width:], width, nil, 0, lineTaps, width, c.Filters)
				}
			}
		}
		for line, rows := 0, c.Width*c.Channels; line < c.Height; line++ {
			unpack(dx[line*rows*n+j:], n, padded[((line+c.Pad)*lineRows+c.Pad*c.Channels)*width:], width, rows, cols)
		}
	}
}

// unpack is the inverse of pack.
func unpack(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	if cols == srcStride {
		pack(dst, dstStride, src, srcStride, 1, rows, cols)
	} else {
		copyRows(dst, dstStride, src, srcStride, rows, cols)
	}
}

func copyRows(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	for i := range rows {
		copy(dst[i*dstStride:][:cols], src[i*srcStride:])
	}
}

func addRows(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	for i := range rows {
		row := dst[i*dstStride:][:cols]
		Add(row, row, src[i*srcStride:])
	}
}

// transposeBand sets a row of dst to the band at a place across, for each of some columns of x from j on.
func (m *Multiplier) transposeBand(c Convolution, dst []float32, stride int, x []float32, across, j, cols int) {
	m.index = slices.Grow(m.index[:0], c.bandRows())[:c.bandRows()]
	c.eachRun(across, func(to, from, rows int) {
		index := m.index[to:][:rows]
		if from < 0 { // any row will do, until it is cleared
			clear(index)
			return
		}
		for i := range index {
			index[i] = int32(from + i)
		}
	})
	for b := 0; b < cols; b += imageGroup {
		transpose(dst[b*stride:], stride, x[j+b:], c.Columns, len(m.index), min(imageGroup, cols-b), m.index)
	}
	c.eachRun(across, func(to, from, rows int) {
		for b := 0; from < 0 && b < cols; b++ {
			clear(dst[b*stride+to:][:rows])
		}
	})
}

// oddLines rounds n numbers up to an odd number of cache lines. Rows that are so far apart use all of the cache's sets.
func oddLines(n int) int { return roundUp(n, 16) | 16 }

// bandStride is the distance between transposed bands.
func (c Convolution) bandStride() int { return oddLines(c.bandRows()) }

const (
	// sumColumns is the number of images that a panel of the filters' gradient adds at once.
	sumColumns = 64
	// mostSums limits the partial sums of that gradient, and so the threads that can share it.
	mostSums = 8
)

// sumLayout returns the number of partial sums, and the width of a filter's row in one. Its last number is the bias's.
func (c Convolution) sumLayout() (sums, width int) {
	_, across := c.Places()
	return min(across*((c.Columns+imageGroup-1)/imageGroup), mostSums), roundUp(c.Taps(), widest) + widest
}

// SumsSize returns the length of the partial sums of the gradient in the parameters.
func (c Convolution) SumsSize() int {
	sums, width := c.sumLayout()
	return sums * c.Filters * width
}

// eachSum sets a part of the partial sums. It deals them so many places across, for each group of columns, and lets add
// add the terms of one such: to the sum's weights, and to a group of numbers for each bias.
func (m *Multiplier) eachSum(
	c Convolution, partial []float32, places, group, part, parts int, add func(sum, biases []float32, place, j, cols int),
) {
	sums, width := c.sumLayout()
	groups, biases := (c.Columns+group-1)/group, room(&m.spare, c.Filters*group)
	first, last := Share(sums, 1, part, parts)
	for s := first; s < last; s++ {
		sum := partial[s*c.Filters*width:][:c.Filters*width]
		clear(sum)
		clear(biases)
		lo, hi := Share(places*groups, 1, s, sums)
		for item := lo; item < hi; item++ {
			j := item % groups * group
			add(sum, biases, item/groups, j, min(group, c.Columns-j))
		}
		for f := range c.Filters {
			sum[f*width+width-1] = float32(Sum(biases[f*group:][:group]))
		}
	}
}

// ConvolveSums sets a part of the partial sums of the gradient in the parameters, given the gradient dy in the result.
func (m *Multiplier) ConvolveSums(c Convolution, partial, dy, x []float32, part, parts int) {
	c.checkAll(dy, x, partial, c.SumsSize())
	down, across := c.Places()
	_, width := c.sumLayout()
	n, stride, taps := c.Columns, c.bandStride(), roundUp(c.Taps(), active.lanes())
	bands := room(&m.band, sumColumns*stride)
	m.eachSum(c, partial, across, sumColumns, part, parts, func(sum, biases []float32, place, j, cols int) {
		m.transposeBand(c, bands, stride, x, place, j, cols)
		for line := range down {
			given := dy[(line*across+place)*c.Filters*n+j:]
			for t := 0; t < taps; t += active.panelCols() {
				b := bands[c.bandStart(line)+t:]
				panel(sum[t:], width, given, n, 1, b, stride, nil, 0, c.Filters, min(active.panelCols(), taps-t), cols)
			}
			addRows(biases, sumColumns, given, n, c.Filters, cols)
		}
	})
}

// AddSums sets a part of the gradient in the parameters from all its partial sums.
func (c Convolution) AddSums(gradient, partial []float32, part, parts int) {
	sums, width := c.sumLayout()
	lo, hi := Share(c.Filters, 1, part, parts)
	for f, taps := lo, c.Taps(); f < hi; f++ {
		weights, bias := gradient[f*taps:][:taps], float32(0)
		clear(weights)
		for s := range sums {
			row := partial[(s*c.Filters+f)*width:][:width]
			Add(weights, weights, row)
			bias += row[width-1]
		}
		gradient[c.Filters*taps+f] = bias
	}
}

// ConvolveEach sets the first so many columns of y to the convolution of those of x, each by filters of its own.
// Draw sets the parameters for a column, transposed: a row of filters for each tap, and then the biases.
func (m *Multiplier) ConvolveEach(c Convolution, y, x []float32, columns int, draw func(dst []float32, column int)) {
	c.checkAll(y, x, nil, 0)
	down, across := c.Places()
	stride, size, taps := c.bandStride(), c.Area()*c.Filters, c.Taps()
	bands, results := room(&m.band, across*imageGroup*stride), room(&m.spare, imageGroup*size)
	filters := room(&m.filters, c.Parameters())
	for j := 0; j < columns; j += imageGroup {
		cols := min(imageGroup, columns-j)
		for place := range across {
			m.transposeBand(c, bands[place*stride:], across*stride, x, place, j, cols)
		}
		for b := range cols {
			draw(filters, j+b)
			result := results[b*size:][:size]
			for done := copy(result, filters[taps*c.Filters:]); done < size; {
				done += copy(result[done:], result[:done])
			}
			for f := 0; f < c.Filters; f += active.panelCols() {
				for place := range across {
					panel(result[place*c.Filters+f:], across*c.Filters, bands[(b*across+place)*stride:], c.bandStart(1), 1,
						filters[f:], c.Filters, nil, 0, down, min(active.panelCols(), c.Filters-f), taps)
				}
			}
		}
		transpose(y[j:], c.Columns, results, size, cols, size, nil)
	}
}
