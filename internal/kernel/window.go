package kernel

// A Window is a square that slides over images. A batch of images is a matrix with a column for each, whose rows
// run over the lines, then the pixels of a line, and then the channels of a pixel. The taps of the window, which are
// the numbers that it covers, run in the same order.
type Window struct {
	Height, Width, Channels int
	// Size is the side of the window, Stride its step, where 0 means 1, and Pad the border of zeros around an image.
	Size, Stride, Pad int
}

// Step returns the stride.
func (w Window) Step() int { return max(w.Stride, 1) }

// Inputs returns the count of the numbers in an image.
func (w Window) Inputs() int { return w.Height * w.Width * w.Channels }

// Taps returns the count of the numbers in the window.
func (w Window) Taps() int { return w.Size * w.lineTaps() }

func (w Window) lineTaps() int { return w.Size * w.Channels }

// Places returns the numbers of the window's places, down and across.
func (w Window) Places() (down, across int) {
	return (w.Height+2*w.Pad-w.Size)/w.Step() + 1, (w.Width+2*w.Pad-w.Size)/w.Step() + 1
}

// Area returns the number of the window's places.
func (w Window) Area() int {
	down, across := w.Places()
	return down * across
}

// Valid reports whether the window has a place, and covers some of the image in each.
func (w Window) Valid() bool {
	const most = 1 << 15 // so that no count overflows
	return min(w.Height, w.Width, w.Channels, w.Size) > 0 && min(w.Stride, w.Pad) >= 0 && w.Pad < w.Size &&
		max(w.Height, w.Width, w.Channels, w.Size, w.Stride) <= most && w.Size <= min(w.Height, w.Width)+2*w.Pad
}

// A band is the part of a padded image that the window sweeps as it goes down at one place across. It has a line of
// taps for each line of the image. So the taps of each place down are consecutive, and a convolution is a product
// with some rows of the band, which is only Size times as large as what it covers.

// bandRows returns the number of rows in a band.
func (w Window) bandRows() int { return (w.Height + 2*w.Pad) * w.lineTaps() }

// bandStart returns the row of a band at which the taps of a place down start.
func (w Window) bandStart(down int) int { return down * w.Step() * w.lineTaps() }

// eachRun covers the band at a place across with runs of rows. Each is a copy of the image's rows from the given one
// on or, if that is −1, zeros.
func (w Window) eachRun(across int, visit func(to, from, rows int)) {
	left := across*w.Step() - w.Pad
	first, last := max(left, 0), min(left+w.Size, w.Width)
	rows, done := (last-first)*w.Channels, 0
	for y := range w.Height {
		to := (y+w.Pad)*w.lineTaps() + (first-left)*w.Channels
		if to > done {
			visit(done, -1, to-done)
		}
		visit(to, (y*w.Width+first)*w.Channels, rows)
		done = to + rows
	}
	if done < w.bandRows() {
		visit(done, -1, w.bandRows()-done)
	}
}
