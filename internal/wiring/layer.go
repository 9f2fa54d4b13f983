package wiring

import (
	"slices"

	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
	"github.com/temper/temper/nn"
)

// Convolves reports whether a layer is a convolution, which uses each of its weights many times in a row.
func Convolves(l nn.Layer) bool { return l.Window != nn.Window{} }

// Convolution describes such a layer on the batch h.
func Convolution(l nn.Layer, h op.Node) kernel.Convolution {
	return kernel.Convolution{Window: kernel.Window(l.Window), Filters: l.Units, Columns: h.Shape()[1]}
}

// Uses returns the number of times that a layer uses each weight in a row.
func Uses(l nn.Layer) int {
	if Convolves(l) {
		return kernel.Window(l.Window).Area()
	}
	return 1
}

// fanIn returns the number of weights of each of a layer's units, on the batch h.
func fanIn(l nn.Layer, h op.Node) int {
	if Convolves(l) {
		op.CheckImages(kernel.Window(l.Window), h)
		return kernel.Window(l.Window).Taps()
	}
	return h.Shape()[0]
}

// Apply returns a layer of the batch h, with the parameters that leaf gives for their number.
func Apply(l nn.Layer, h op.Node, leaf func(size int) op.Node) op.Node {
	weights := leaf(l.Units * (fanIn(l, h) + 1))
	if Convolves(l) {
		return op.Convolve(kernel.Window(l.Window), weights, h)
	}
	return op.Affine(weights, h)
}

// byChannel returns the greatest of the values in each of so many channels, which take turns.
func byChannel(values []float64, channels int) []float64 {
	most := make([]float64, channels)
	for i, v := range values {
		most[i%channels] = max(most[i%channels], v)
	}
	return most
}

// everywhere lists some of so many channels at each of so many places.
func everywhere(kept []int, channels, places int) (units []int) {
	for place := range places {
		for _, channel := range kept {
			units = append(units, place*channels+channel)
		}
	}
	return units
}

// Convolves reports whether the model has a convolution.
func (g *Graph) Convolves() bool {
	return slices.ContainsFunc(g.Blocks, func(b Block) bool { return Convolves(b.Layer) })
}

// Work counts the multiply-adds of the model's layers on one row.
func (g *Graph) Work() (work float64) {
	for _, b := range g.Blocks {
		work += float64(b.Units) * float64(b.Inputs) * float64(Uses(b.Layer))
	}
	return work
}
