package loss

import (
	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
)

// Loss scores a model's outputs against targets. Lower is better.
type Loss interface {
	// Outputs checks the targets of d, and describes what the model must give for each row.
	Outputs(d datasets.Data) ([]Output, error)
	// Rows returns the vector of the losses of a batch's rows.
	Rows(b Batch) (*gorgonia.Node, error)
	// String names the loss. For a built-in loss, Parse reads the name back.
	String() string
}

// Likelihood is a loss that is −log p(y | outputs). Its methods take one target of a row,
// and that target's outputs.
type Likelihood interface {
	Loss
	// LogProb returns the log density, or log probability, of y.
	LogProb(y float64, outputs []float64) float64
	// CDF returns the probability of a value at or below y.
	CDF(y float64, outputs []float64) float64
	// Moments returns the mean and variance of y.
	Moments(outputs []float64) (mean, variance float64)
}

// LogLoss is a loss that may be a negative log-likelihood, though it lacks the methods of a Likelihood.
type LogLoss interface {
	Loss
	// IsLogLoss reports whether it is one, so that α = 1 is Bayesian inference.
	IsLogLoss() bool
}

// IsLogLoss reports whether l is a Likelihood, or a LogLoss that says that it is one.
func IsLogLoss(l Loss) bool {
	_, likelihood := l.(Likelihood)
	own, says := l.(LogLoss)
	return likelihood || says && own.IsLogLoss()
}

// Discrete is a likelihood on the whole numbers 0, 1, 2, ...
type Discrete interface {
	Likelihood
	// Discrete does nothing but mark the type.
	Discrete()
}

// Classifier is a loss whose targets are the classes 0, 1, 2, ...
type Classifier interface {
	Loss
	// Probabilities sets p, which has an entry for each class, from one row's outputs.
	Probabilities(p, outputs []float64)
}

// Bounded is a loss whose values lie in a known range.
type Bounded interface {
	Loss
	// Range returns the least and the greatest value.
	Range() (lo, hi float64)
}

// Pairwise is a loss of pairs of rows.
type Pairwise interface {
	Loss
	// EffectiveRows returns the n of a bound on the risk, which is less than the number of pairs.
	EffectiveRows(d datasets.Data) int
}

// Relaxable is a loss that is hard to minimise from a random start.
type Relaxable interface {
	Loss
	// Relaxed returns a convex loss of the same outputs, on which a fit takes its first steps.
	Relaxed() Loss
}

// Exposed is a likelihood whose mean is proportional to a row's exposure. Its outputs are for an exposure of 1.
type Exposed interface {
	Likelihood
	// ExposurePowers returns the multiples of the log of an exposure that are added to a target's first outputs.
	ExposurePowers() []float64
}
