package wiring

import (
	"slices"

	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/onnx"
	"github.com/temper/temper/internal/op"
	"github.com/temper/temper/nn"
)

// This file holds the steps that work on images. Each keeps or loses a channel as a whole.

const maxPoolOp, meanPoolOp = "max pool", "mean pool"

func poolStep(p op.Pooling) Step {
	s := Step{Op: maxPoolOp, Window: nn.Window(p.Window)}
	if p.Mean {
		s.Op = meanPoolOp
	}
	return s
}

// pools reports whether the step is a pooling.
func (s Step) pools() bool { return s.Op == maxPoolOp || s.Op == meanPoolOp }

func pooling(mean bool, name string) operator {
	return operator{
		inputs: 1,
		apply: func(s Step, _ nn.Params, in []op.Node) op.Node {
			return op.Pooling{Window: kernel.Window(s.Window), Mean: mean}.Apply(in[0])
		},
		export: func(s Step, e *exporter, in []onnx.Value) onnx.Value {
			return e.eachDraw(in[0], kernel.Window(s.Window), s.height, func(images onnx.Value, settings []onnx.Attribute) onnx.Value {
				return e.Op(name, images, settings)
			})
		},
	}
}

// convolution is restricting.Affine for a convolution, whose kept inputs are all the taps of some channels.
func (r restricting) convolution(l nn.Layer, h op.Node, kept Kept) op.Node {
	w, filters, places := l.Window, l.Units, Uses(l)
	channels := kept.Inputs[:len(kept.Inputs)/(w.Size*w.Size)]
	if len(channels) == 0 { // one tap that meets only 0
		l.Window, h = nn.Square(w.Result(1), 1), r.zeros(places)
	} else {
		l.Window.Channels, h = len(channels), r.only(h, everywhere(channels, w.Channels, w.Height*w.Width))
	}
	l.Units = len(kept.Units)
	return r.pad(r.Params.Affine(l, h), everywhere(kept.Units, filters, places), filters*places)
}

// pool returns some units of a pooling of h, for which it pools only their channels.
func (r restricting) pool(s Step, h op.Node, units []int) op.Node {
	all := s.Window.Channels
	channels := make([]int, len(units))
	for i, unit := range units {
		channels[i] = unit % all
	}
	slices.Sort(channels)
	channels = slices.Compact(channels)
	rows := make([]int, len(units))
	for i, unit := range units {
		channel, _ := slices.BinarySearch(channels, unit%all)
		rows[i] = unit/all*len(channels) + channel
	}
	s.Window.Channels = len(channels)
	h = r.only(h, everywhere(channels, all, s.Window.Height*s.Window.Width))
	return op.Gather(rows, operators[s.Op].apply(s, r, []op.Node{h}))
}

// eachDraw applies an ONNX operator to the images in x, which has a result of so many units. The operator is given
// them by row, draw and channel, line and pixel, with the attributes of the window.
func (e *exporter) eachDraw(
	x onnx.Value, w kernel.Window, units int, apply func(images onnx.Value, settings []onnx.Attribute) onnx.Value,
) onnx.Value {
	down, across := w.Places()
	x = e.Op("Reshape", e.Op("Expand", x, []int{e.draws, 1, 1}), []int{e.draws, -1, w.Height, w.Width, w.Channels})
	x = e.Op("Transpose", x, onnx.Ints("perm", 1, 0, 4, 2, 3))
	x = apply(e.Op("Reshape", x, []int{-1, e.draws * w.Channels, w.Height, w.Width}), []onnx.Attribute{
		onnx.Ints("kernel_shape", w.Size, w.Size), onnx.Ints("strides", w.Step(), w.Step()),
		onnx.Ints("pads", w.Pad, w.Pad, w.Pad, w.Pad),
	})
	x = e.Op("Reshape", x, []int{-1, e.draws, units / w.Area(), down, across})
	return e.Op("Reshape", e.Op("Transpose", x, onnx.Ints("perm", 1, 0, 3, 4, 2)), []int{e.draws, -1, units})
}

// exportConvolution makes each draw a group of one convolution.
func (s Step) exportConvolution(e *exporter, x onnx.Value) onnx.Value {
	w, filters := kernel.Window(s.Layer.Window), s.Layer.Units
	var weights, biases []float32
	for _, drawn := range e.weights(s.Layer.Name) {
		for filter := range slices.Chunk(drawn[:filters*w.Taps()], w.Taps()) {
			byChannel := make([]float32, len(filter))
			kernel.Transpose(byChannel, filter, w.Size*w.Size, w.Channels)
			weights = append(weights, byChannel...)
		}
		biases = append(biases, drawn[filters*w.Taps():]...)
	}
	return e.eachDraw(x, w, s.height, func(images onnx.Value, settings []onnx.Attribute) onnx.Value {
		return e.Op("Conv", images, onnx.Constant(e.Graph, weights, len(biases), w.Channels, w.Size, w.Size),
			onnx.Constant(e.Graph, biases, len(biases)), settings, onnx.Int("group", e.draws))
	})
}
