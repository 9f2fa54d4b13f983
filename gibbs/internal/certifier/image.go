package certifier

import (
	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs/certificate"
	"github.com/temper/temper/nn"
)

// convolves reports whether the default model is convolutional.
func (c *certifier) convolves() bool {
	return len(c.Conv) > 0 || c.Conv == nil && len(c.Hidden) == 0 && c.data.Shape != datasets.Shape{}
}

// convNet returns the default model for images, from their shape and the method alone.
func (c *certifier) convNet(activation nn.Activation) nn.ConvNet {
	net := nn.ConvNetFor(c.data.Shape, 24)
	if c.Method != certificate.LearntPrior { // each weight that moves costs KL, so small networks do best
		net = nn.ConvNetFor(c.data.Shape, 8)
		net.Hidden = nil
	}
	if net.Activation = activation; c.Conv != nil {
		net.Filters = c.Conv
	}
	return net
}
