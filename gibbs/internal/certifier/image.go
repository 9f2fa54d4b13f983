package certifier

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs/certificate"
	"github.com/temper/temper/gibbs/internal/train"
	"github.com/temper/temper/internal/convfit"
	"github.com/temper/temper/internal/forward"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// This file holds the defaults for images. None of them bears on whether a bound holds.

// convolves reports whether the default model is convolutional.
func (c *certifier) convolves() bool {
	return len(c.Conv) > 0 || c.Conv == nil && len(c.Hidden) == 0 && c.data.Shape != datasets.Shape{}
}

// convNet returns the default model for images, from their shape and the method alone. Where each weight that moves
// costs KL, it is small.
func (c *certifier) convNet(activation nn.Activation) (net nn.ConvNet) {
	switch c.Method {
	case certificate.LearntPrior:
		net = nn.ConvNetFor(c.data.Shape, convfit.Filters)
	case certificate.Recursive:
		net = nn.ConvNetFor(c.data.Shape, 16)
		net.Hidden = nil
	case certificate.DataFree:
		net = nn.ConvNet{Shape: c.data.Shape, Filters: []int{8}, Grid: 4}
	}
	if net.Activation = activation; c.Conv != nil {
		net.Filters = c.Conv
	}
	return net
}

// convSchedule is schedule for the fit of a convolutional network's prior.
func (c *certifier) convSchedule(m forward.Model) train.Settings {
	const passes = 32
	s := c.schedule(c.prior, 0, 0)
	s.Batch, s.Rate = cmp.Or(c.settings.Batch, convfit.Batch), cmp.Or(s.Rate, convfit.Rate)
	s.Steps = cmp.Or(c.settings.Steps, convfit.Steps(m.Graph, passes, len(c.prior), s.Batch))
	return s
}

// augmentation returns the settings' own, or else the one that helps on the given units. It looks at no others.
func (c *certifier) augmentation(ctx context.Context, on units, m forward.Model) (datasets.Augmentation, error) {
	switch {
	case c.settings.Augmentation != datasets.Augmentation{} || c.data.Shape == datasets.Shape{}:
		return c.settings.Augmentation, nil
	case !m.Graph.Convolves(): // which has no other way to learn that neighbouring pixels are alike
		return datasets.Augmentation{Shift: 1}, nil
	}
	p, _ := c.problem(on, m, c.family)
	s, alpha := c.priorSchedule(m)
	p.Alpha, s.Steps = alpha, c.settings.Steps
	return train.ChooseAugmentation(ctx, p, s)
}

// edgeNorm is the length of an edge filter, where that of the prior's noise is 1.
const edgeNorm = 3

// centreOnEdges sets the means of a convolution to filters that find edges, in evenly spread directions: derivatives of
// a normal density whose sd is a pixel. They owe nothing to any row, and save a posterior the KL of learning them.
func centreOnEdges(b *variational.Block, w nn.Window) {
	middle := float64(w.Size-1) / 2
	for f, filter := range slices.Collect(slices.Chunk(b.Mean[:b.Units*b.Inputs], b.Inputs)) {
		sin, cos := math.Sincos(2 * math.Pi * float64(f) / float64(b.Units))
		for tap := range filter {
			y, x := float64(tap/w.Channels/w.Size)-middle, float64(tap/w.Channels%w.Size)-middle
			filter[tap] = float32((x*cos + y*sin) * math.Exp(-(x*x+y*y)/2))
		}
		kernel.ScaleShift(filter, filter, float32(edgeNorm/math.Sqrt(kernel.Dot(filter, filter))), 0)
	}
}
