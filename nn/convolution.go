package nn

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
)

// Window is a square that slides over images, whose units are laid out as [datasets.Shape] says.
type Window struct {
	// Height, Width and Channels are those of the images.
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`
	// Size is the side of the window.
	Size int `json:"size"`
	// Stride is its step. Zero means 1.
	Stride int `json:"stride,omitempty"`
	// Pad is the width of a border of zeros around each image. It must be less than Size.
	Pad int `json:"pad,omitempty"`
}

// Square returns a window of the given size over images of a shape, with a stride of 1 and no padding.
func Square(images datasets.Shape, size int) Window {
	return Window{Height: images.Height, Width: images.Width, Channels: images.Channels, Size: size}
}

// Result returns the shape of images with a pixel of so many channels for each place of the window.
func (w Window) Result(channels int) datasets.Shape {
	down, across := kernel.Window(w).Places()
	return datasets.Shape{Height: down, Width: across, Channels: channels}
}

// MaxPool returns the greatest value of each channel, in each of the squares of the given size that tile some images,
// and the shape of the result. Pixels at the bottom and the right that fill no square are left out.
func MaxPool(h *gorgonia.Node, images datasets.Shape, size int) (*gorgonia.Node, datasets.Shape) {
	return pool(h, Square(images, size), false)
}

// MeanPool is MaxPool with the mean.
func MeanPool(h *gorgonia.Node, images datasets.Shape, size int) (*gorgonia.Node, datasets.Shape) {
	return pool(h, Square(images, size), true)
}

func pool(h *gorgonia.Node, w Window, mean bool) (*gorgonia.Node, datasets.Shape) {
	w.Stride = w.Size
	return op.Pooling{Window: kernel.Window(w), Mean: mean}.Apply(h), w.Result(w.Channels)
}

// ConvNet is a network for images: convolutions, and then dense layers.
//
// The first window is 5×5, if the images have 16 pixels a side, and the others are 3×3. A convolution is padded to keep
// the size of its images where it would leave fewer than 8 pixels a side. Max pooling by 2 follows it, unless the next
// has as many filters.
type ConvNet struct {
	// Shape is that of the images.
	Shape datasets.Shape
	// Filters lists the number in each convolution, and Hidden the widths of the dense layers before the last.
	Filters, Hidden []int
	// Activation follows each of them. The default is SiLU.
	Activation Activation
	// Grid, if not 0, is about the pixels a side to which mean pooling reduces what leaves the convolutions.
	Grid int
}

// ConvNetFor returns the usual network for images of a shape. Its first convolution has so many filters. Each of the
// next has twice as many, up to eight times as many, until fewer than 6 pixels a side remain. One dense layer follows.
func ConvNetFor(images datasets.Shape, filters int) ConvNet {
	c := ConvNet{Shape: images, Filters: []int{filters}, Hidden: []int{128}}
	for {
		_, left := c.Convolutions()
		if min(left.Height, left.Width) < 6 || len(c.Filters) == 4 {
			return c
		}
		c.Filters = append(c.Filters, filters<<len(c.Filters))
	}
}

// Convolutions returns the layers, which are named conv1, conv2, and so on, and the shape of what leaves the last.
func (c ConvNet) Convolutions() (layers []Layer, result datasets.Shape) {
	result = c.Shape
	for i, filters := range c.Filters {
		w, side := Square(result, 3), min(result.Height, result.Width)
		if i == 0 && side >= 16 {
			w.Size = 5
		}
		if side-w.Size+1 < 8 {
			w.Pad = w.Size / 2
		}
		layers = append(layers, Layer{Name: fmt.Sprint("conv", i+1), Units: filters, Gain: 1, BiasSD: 0.1, Window: w})
		result = w.Result(filters)
		if size := c.poolSize(i, result); size > 1 {
			result.Height, result.Width = result.Height/size, result.Width/size
		}
	}
	return layers, result
}

// gridSize returns that of the mean pooling of what leaves the convolutions. It is 1 for none.
func (c ConvNet) gridSize(images datasets.Shape) int {
	if c.Grid < 1 {
		return 1
	}
	return max(min(images.Height, images.Width)/c.Grid, 1)
}

// poolSize returns that after convolution i, which gives images of a shape. It is 1 for no pooling.
func (c ConvNet) poolSize(i int, images datasets.Shape) int {
	if i+1 < len(c.Filters) && c.Filters[i+1] == c.Filters[i] {
		return 1
	}
	return min(2, images.Height, images.Width)
}

// Build implements Model. The dense layers are named as in a Network.
func (c ConvNet) Build(p Params, x *gorgonia.Node, outputs int) (*gorgonia.Node, error) {
	if c.Shape.Size() != x.Shape()[0] {
		return nil, fmt.Errorf("%d inputs are not an image of %v", x.Shape()[0], c.Shape)
	}
	if i := slices.IndexFunc(c.Filters, func(n int) bool { return n < 1 }); i >= 0 {
		return nil, fmt.Errorf("convolution %d has %d filters: it must have at least 1", i+1, c.Filters[i])
	}
	layers, left := c.Convolutions()
	for i, l := range layers {
		x = p.Affine(l, x)
		images := l.Window.Result(l.Units)
		if size := c.poolSize(i, images); size > 1 {
			x, _ = MaxPool(x, images, size) // first, which leaves a quarter of the activations to compute
		}
		x = c.Activation.Apply(x)
	}
	if size := c.gridSize(left); size > 1 {
		x, _ = MeanPool(x, left, size)
	}
	return Network{Hidden: c.Hidden, Activation: c.Activation}.Build(p, x, outputs)
}

// InputFeatures implements Scaled.
func (ConvNet) InputFeatures() []Feature { return nil }

// FeaturesFor returns the pixels, standardised by channel on the rows of d.
func (c ConvNet) FeaturesFor(d datasets.Data) []Feature { return ByChannel(d, c.Shape.Channels) }

// WithHidden returns the network with other hidden widths.
func (c ConvNet) WithHidden(hidden []int) Model {
	c.Hidden = hidden
	return c
}
