package datasets

import (
	"fmt"
	"image"
)

// Shape is that of images. Their numbers run over the lines, then the pixels of a line, and then the channels of a pixel.
type Shape struct {
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`
}

// Size returns the count of the numbers in an image, which is 0 for the zero Shape.
func (s Shape) Size() int { return s.Height * s.Width * s.Channels }

// String returns the shape as in "28×28×1".
func (s Shape) String() string { return fmt.Sprintf("%d×%d×%d", s.Height, s.Width, s.Channels) }

// checkShape returns an error if d has a shape that its rows do not.
func (d Data) checkShape() error {
	s := d.Shape
	switch {
	case s == Shape{}:
		return nil
	case min(s.Height, s.Width, s.Channels) < 1 || s.Size() != d.Inputs:
		return fmt.Errorf("datasets: %d inputs are not an image of %v", d.Inputs, s)
	case d.Offset != nil:
		return fmt.Errorf("datasets: images of %v cannot have offsets", s)
	}
	return nil
}

// Image returns the picture whose number i is value(i). It is grey unless there are three channels or more.
func (s Shape) Image(value func(i int) uint8) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, s.Width, s.Height))
	step := min(s.Channels/3, 1)
	for p := range s.Height * s.Width {
		first := p * s.Channels
		copy(picture.Pix[4*p:], []uint8{value(first), value(first + step), value(first + 2*step), 255})
	}
	return picture
}
