package kernel

import "math"

// A Pooled is a convolution with max pooling by 2 after it. Done together, the two never store the convolution's own
// result. And only the one place in four that gave a maximum has a gradient, which leaves a quarter of the arithmetic.
//
// Its result is the maxima, and then as many choices, which say which place of its square gave each.
// Both gradients take those, and are as independent of the other columns and of the parts as a Convolution's.
type Pooled struct{ Convolution }

// squares returns their numbers, down and across.
func (p Pooled) squares() (down, across int) {
	down, across = p.Places()
	return down / 2, across / 2
}

// Maxima returns their number for each image.
func (p Pooled) Maxima() int {
	down, across := p.squares()
	return down * across * p.Filters
}

// choices checks the lengths of some arguments, and returns the second half of a result.
func (p Pooled) choices(result, x, parameters []float32, count int) []float32 {
	p.check(x, parameters, count)
	size := p.Maxima() * p.Columns
	return result[size:len(result):len(result)][:size]
}

// Pool sets a part of the result from the images x.
func (m *Multiplier) Pool(p Pooled, result, x, parameters []float32, part, parts int) {
	choices := p.choices(result, x, parameters, p.Parameters())
	down, across := p.squares()
	n, strip := p.Columns, active.panelCols()
	strips := (n + strip - 1) / strip
	lo, hi := Share(across*strips, 1, part, parts)
	for item := lo; item < hi; item++ {
		square, j := item/strips, item%strips*strip
		cols := min(strip, n-j)
		width := roundUp(cols, active.lanes())
		band, size := p.bandRows()*width, p.Filters*width
		bands, y := room(&m.band, 2*band), room(&m.spare, 6*size)
		p.packBand(bands, x, 2*square, j, cols)
		p.packBand(bands[band:], x, 2*square+1, j, cols)
		for line := range down {
			for k := range 4 {
				p.filter(y[k*size:], width, bands[k%2*band+p.bandStart(2*line+k/2)*width:], parameters, width)
			}
			MaxOfFour(y[4*size:5*size], y[5*size:], y, y[size:], y[2*size:], y[3*size:])
			at := (line*across+square)*p.Filters*n + j
			unpack(result[at:], n, y[4*size:], width, p.Filters, cols)
			unpack(choices[at:], n, y[5*size:], width, p.Filters, cols)
		}
	}
}

// chosen describes the meeting of each filter with the window that it chose, in each of some images.
type chosen struct {
	// val and choice have a row of images for each filter.
	val, choice     []float32
	filters, images int
	// stride is the distance between the images, and offsets holds that of each choice's window.
	stride  int
	offsets [4]int32
}

// chosenVectors is the widest row of the kernels that meet windows.
const chosenVectors = 12

// load copies the gradients and choices of a square, from the given position on, for images that are a batch apart.
func (c *chosen) load(m *Multiplier, dy, choices []float32, at, batch int) {
	size := c.filters * c.images
	both := room(&m.filters, 2*size)
	c.val, c.choice = both[:size], both[size:]
	for k, from := range [...][]float32{dy[at:], choices[at:]} {
		if c.images%active.lanes() == 0 {
			pack(both[k*size:], c.images, from, batch, 1, c.filters, c.images)
		} else {
			copyRows(both[k*size:], c.images, from, batch, c.filters, c.images)
		}
	}
}

// meet adds val times each chosen window of x to the filter's row of w or, if scatter is set, the other way round.
// Windows have so many taps, and must be followed by room for a whole vector, as must the rows that it writes.
func (c *chosen) meet(w []float32, wStride int, x []float32, taps int, scatter bool) {
	lanes := active.lanes()
	width := lanes * evenly((taps+lanes-1)/lanes, chosenVectors)
	for t := 0; t < taps; t += width {
		run := [...][2]func(*float32, int, *float32, int, *float32, *float32, *int32, int, int, int){
			neon:   {gatherChosenNEON, scatterChosenNEON},
			avx2:   {gatherChosenAVX2, scatterChosenAVX2},
			avx512: {gatherChosenAVX512, scatterChosenAVX512},
		}[active]
		switch cols := min(width, taps-t); {
		case active == portable:
			c.meetPortably(w[t:], wStride, x[t:], cols, scatter)
		case scatter:
			run[1](&w[t], wStride, &x[t], c.stride, first(c.val), first(c.choice), &c.offsets[0], c.filters, c.images, cols)
		default:
			run[0](&w[t], wStride, &x[t], c.stride, first(c.val), first(c.choice), &c.offsets[0], c.filters, c.images, cols)
		}
	}
}

func (c *chosen) meetPortably(w []float32, wStride int, x []float32, cols int, scatter bool) {
	for at := range c.val {
		window := at%c.images*c.stride + int(c.offsets[math.Float32bits(c.choice[at])&3])
		to, from := w[at/c.images*wStride:][:cols], x[window:][:cols]
		if scatter {
			to, from = from, to
		}
		addProducts(to, c.val[at:], 0, from, 0, 1)
	}
}

// PoolBack sets a part of dx to the gradient in the images, given the result and the gradient dy in its maxima.
func (m *Multiplier) PoolBack(p Pooled, dx, dy, result, parameters []float32, part, parts int) {
	choices := p.choices(result, dx, parameters, p.Parameters())
	down, across := p.squares()
	n, pixel, line := p.Columns, p.Step()*p.Channels, (p.Width+2*p.Pad)*p.Channels
	c := &m.chosen
	*c = chosen{filters: p.Filters, stride: oddLines((p.Height+2*p.Pad)*line + widest)}
	c.offsets = [...]int32{0, int32(pixel), int32(p.Step() * line), int32(p.Step()*line + pixel)}
	lo, hi := Share(n, imageGroup, part, parts)
	for j := lo; j < hi; j += imageGroup {
		c.images = min(imageGroup, hi-j)
		padded := room(&m.band, c.images*c.stride)
		clear(padded)
		for square := range down * across {
			c.load(m, dy, choices, square*p.Filters*n+j, n)
			corner := 2 * (square/across*p.Step()*line + square%across*pixel)
			for i := range p.Size {
				c.meet(parameters[i*p.lineTaps():], p.Taps(), padded[corner+i*line:], p.lineTaps(), true)
			}
		}
		for y, rows := 0, p.Width*p.Channels; y < p.Height; y++ {
			transpose(dx[y*rows*n+j:], n, padded[(y+p.Pad)*line+p.Pad*p.Channels:], c.stride, c.images, rows, nil)
		}
	}
}

// PoolSums is ConvolveSums, given the result and the gradient dy in its maxima.
func (m *Multiplier) PoolSums(p Pooled, partial, dy, result, x []float32, part, parts int) {
	choices := p.choices(result, x, partial, p.SumsSize())
	down, across := p.squares()
	_, width := p.sumLayout()
	band, below := p.bandStride(), p.bandStart(1)
	c := &m.chosen
	*c = chosen{filters: p.Filters, stride: oddLines(2 * band), offsets: [...]int32{0, int32(band), int32(below), int32(band + below)}}
	group := imageGroup // so few that their windows stay in the first-level cache
	if p.Taps() <= 32 {
		group = sumColumns
	}
	bands := room(&m.band, group*c.stride)
	m.eachSum(p.Convolution, partial, across, group, part, parts, func(sum, biases []float32, square, j, cols int) {
		c.images = cols
		m.transposeBand(p.Convolution, bands, c.stride, x, 2*square, j, cols)
		m.transposeBand(p.Convolution, bands[band:], c.stride, x, 2*square+1, j, cols)
		for line := range down {
			c.load(m, dy, choices, (line*across+square)*p.Filters*p.Columns+j, p.Columns)
			c.meet(sum, width, bands[p.bandStart(2*line):], p.Taps(), false)
			if cols == group {
				Add(biases, biases, c.val)
			} else {
				addRows(biases, group, c.val, cols, p.Filters, cols)
			}
		}
	})
}
