package datasets

import (
	"fmt"
	"math"
	"strings"

	"github.com/temper/temper/internal/kernel"
)

// Augmentation says how training moves each image at random, every time that it is dealt. The zero value moves nothing.
type Augmentation struct {
	// Shift is the most whole pixels by which an image moves, up or down and left or right.
	Shift int `json:"shift,omitempty"`
	// Flip mirrors half of the images from left to right.
	Flip bool `json:"flip,omitempty"`
	// Warp is about the most by which an image is turned, stretched and sheared: 0.1 is 6°, or a tenth of its size.
	Warp float64 `json:"warp,omitempty"`
}

// String describes the moves, as in "shifts of 2, flips".
func (a Augmentation) String() string {
	var moves []string
	if a.Shift > 0 {
		moves = append(moves, fmt.Sprint("shifts of ", a.Shift))
	}
	if a.Warp > 0 {
		moves = append(moves, fmt.Sprint("warps of ", a.Warp))
	}
	if a.Flip {
		moves = append(moves, "flips")
	}
	if moves == nil {
		return "none"
	}
	return strings.Join(moves, ", ")
}

// Check returns an error unless the augmentation can move rows of the shape.
func (a Augmentation) Check(s Shape) error {
	switch {
	case a == Augmentation{}:
		return nil
	case s == Shape{}:
		return fmt.Errorf("datasets: only images can be moved (%v): give the data a Shape", a)
	case a.Shift < 0 || a.Shift > max(s.Height, s.Width) || !(a.Warp >= 0 && a.Warp <= 0.5):
		return fmt.Errorf("datasets: a shift of %d and a warp of %v: the shift must lie from 0 to the side of an image, "+
			"and the warp from 0 to 0.5", a.Shift, a.Warp)
	}
	return nil
}

// Move sets dst to an image of the shape, moved in the way that the key chooses. Its edges fill any gap.
func (a Augmentation) Move(dst, image []float32, s Shape, key uint64) {
	uniform := func() float64 {
		key = kernel.Mix(key)
		return float64(key>>11) / (1 << 53)
	}
	shift := func() float64 { return math.Floor(uniform()*float64(2*a.Shift+1)) - float64(a.Shift) }
	warp := func() float64 { return a.Warp * (2*uniform() - 1) }
	m := motion{down: shift(), right: shift(), yy: 1 + warp(), yx: warp(), xy: warp(), xx: 1 + warp()}
	if a.Flip && uniform() < 0.5 {
		m.yx, m.xx = -m.yx, -m.xx
	}
	m.apply(dst, image, s)
}

// motion maps the place of a pixel, from the middle of its image, to the place that it is read from.
type motion struct{ yy, yx, xy, xx, down, right float64 }

// apply interpolates between the four nearest pixels, which for whole shifts and flips copies one.
func (m motion) apply(dst, image []float32, s Shape) {
	lastY, lastX := float64(s.Height-1), float64(s.Width-1)
	line, at := s.Width*s.Channels, 0
	for i := range s.Height {
		v, u := float64(i)-lastY/2, -lastX/2
		y, x := m.yy*v+m.yx*u+m.down+lastY/2, m.xy*v+m.xx*u+m.right+lastX/2
		for range s.Width {
			top, below, dy := between(y, s.Height)
			left, right, dx := between(x, s.Width)
			upper, lower := image[top*line:][:line], image[below*line:][:line]
			for c := range s.Channels {
				l, r := left*s.Channels+c, right*s.Channels+c
				first, second := upper[l]+dx*(upper[r]-upper[l]), lower[l]+dx*(lower[r]-lower[l])
				dst[at] = first + dy*(second-first)
				at++
			}
			y, x = y+m.yx, x+m.xx
		}
	}
}

// between returns the two of n pixels on either side of a place, and its distance from the first.
func between(place float64, n int) (first, second int, distance float32) {
	if place <= 0 {
		return 0, 0, 0
	}
	first = int(place)
	return min(first, n-1), min(first+1, n-1), float32(place - float64(first))
}
