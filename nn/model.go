package nn

import "gorgonia.org/gorgonia"

// Model maps a batch of inputs to outputs. Training, prediction, pruning, certificates and export all follow from Build.
type Model interface {
	// Build adds the model to the graph of x, which has a row for each input and a column for each
	// row of data. The result has the same columns, and the given number of rows.
	Build(p Params, x *gorgonia.Node, outputs int) (*gorgonia.Node, error)
}

// Scaled is a model that works on numbers of about unit size: it sees features in place of the inputs, and its
// outputs are scaled to the targets. Any other model works in the data's own units.
type Scaled interface {
	Model
	// InputFeatures returns what the model sees. Nil means each input, standardised on the training rows,
	// or what a method FeaturesFor(datasets.Data) []Feature makes of those.
	InputFeatures() []Feature
}

// Standardised makes any model Scaled.
type Standardised struct {
	Model
	// Features are what the model sees. Nil means each input, standardised on the training rows.
	Features []Feature
}

// InputFeatures implements Scaled.
func (s Standardised) InputFeatures() []Feature { return s.Features }

// HasSeenRows reports whether the model has features of its own, which a certificate cannot trust.
func (s Standardised) HasSeenRows() bool { return s.Features != nil || hasSeenRows(s.Model) }

func hasSeenRows(m Model) bool {
	own, ok := m.(interface{ HasSeenRows() bool })
	return ok && own.HasSeenRows()
}

// Params supplies a model's random parameters. Each name is asked for once.
type Params interface {
	// Affine returns W·h + b for a batch h, with random W and b.
	Affine(l Layer, h *gorgonia.Node) *gorgonia.Node
	// Param returns a random scalar, or a vector if p.Size is positive.
	Param(p Parameter) *gorgonia.Node
}

// Layer describes a dense layer or a convolution, and the random means that it starts from.
type Layer struct {
	Name  string `json:"name"`
	Units int    `json:"units"`
	// Gain is the sd of the first means of the weights, times the square root of the number of inputs.
	Gain float64 `json:"gain,omitempty"`
	// BiasSD is the sd of the first means of the biases.
	BiasSD float64 `json:"bias_sd,omitempty"`
	// Window, if not zero, makes the layer a convolution: its units are filters, which are applied at each place of
	// the window. The result is a batch of images, of the shape Window.Result(Units).
	Window Window `json:"window,omitzero"`
}

// Parameter describes a named parameter.
type Parameter struct {
	Name string
	// Size is the length of a vector. Zero means a scalar.
	Size int
	// Positive keeps it above 0. The family then describes its logarithm, and so does a normal prior.
	Positive bool
	// Within, if not zero, keeps it in a range in the same way. So does a Prior that ends, such as a beta or a uniform.
	Within Range
	// Start, if not 0, is where the fit starts. Otherwise a small model searches over its magnitude.
	Start float64
	// Prior, if not nil, is its prior, whatever the prior of the rest. The distributions of gonum's distuv
	// will do. One that has a CDF method is renormalised to the parameter's range.
	Prior Density
	// PriorSD, if positive, gives it the prior N(0, PriorSD²) instead.
	PriorSD float64
	// Given, if not zero, gives it a hierarchical prior instead.
	Given Hierarchy
}

// Hierarchy is a normal prior whose mean and sd are parameters too. Each is the name of an earlier parameter, which
// is a scalar or as long as this one. An empty name stands for a mean of 0, or an sd of 1.
type Hierarchy struct{ Mean, SD string }

// Density is a probability density on the real numbers.
type Density interface {
	LogProb(x float64) float64
}
