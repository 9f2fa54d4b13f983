// Package nn describes models: dense networks, and any function of named parameters.
//
// A model says what it needs, an affine map or a parameter, and never where the numbers come
// from. So one description serves every prior, family and estimator.
package nn

import "gorgonia.org/gorgonia"

// Model maps a batch of inputs to outputs.
type Model interface {
	// Build adds the model to the graph of x, which has a row for each input and a column for each
	// row of data. The result has the same columns, and the given number of rows.
	Build(p Params, x *gorgonia.Node, outputs int) (*gorgonia.Node, error)
}

// Params supplies a model's random parameters. Each name is asked for once.
type Params interface {
	// Affine returns W·h + b for a batch h, with random W and b.
	Affine(l Layer, h *gorgonia.Node) *gorgonia.Node
	// Param returns a random scalar, or a vector if p.Size is positive.
	Param(p Parameter) *gorgonia.Node
}

// Layer describes a dense layer, and the random means that it starts from.
type Layer struct {
	Name  string
	Units int
	// Gain is the sd of the first means of the weights, times the square root of the number of inputs.
	Gain float64
	// BiasSD is the sd of the first means of the biases.
	BiasSD float64
}

// Parameter describes a named parameter.
type Parameter struct {
	Name string
	// Size is the length of a vector. Zero means a scalar.
	Size int
	// Start is where its mean starts.
	Start float64
	// PriorSD, if positive, gives it the prior N(0, PriorSD²), whatever the prior of the rest.
	PriorSD float64
}
