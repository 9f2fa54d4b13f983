// Package predictive averages a loss's law of the targets over draws of a row's outputs.
package predictive

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/loss"
)

// Component is the likelihood of one of a row's targets. Given the outputs, the targets are independent.
type Component struct {
	// Likelihood takes the outputs at Positions, in that order.
	Likelihood loss.Likelihood
	Positions  []int

	width int // the number of outputs of all the targets
}

// Marginals returns a component for each target that l predicts. The outputs are those of a fit of l.
func Marginals(l loss.Likelihood, outputs []loss.Output) []Component {
	var components []Component
	for position, out := range outputs {
		for len(components) <= out.Target {
			components = append(components, Component{Likelihood: l, width: len(outputs)})
		}
		c := &components[out.Target]
		c.Positions = append(c.Positions, position)
	}
	return components
}

// Mixture returns the predictive distribution of the target in row i of d. Draws holds all the outputs of one
// draw and then those of the next. Of d only the side columns are read: without an exposure, that is 1.
func (c Component) Mixture(draws []float64, d datasets.Data, i int) loss.Mixture {
	own := make([]float64, 0, len(draws)/c.width*len(c.Positions))
	for outputs := range slices.Chunk(draws, c.width) {
		for _, position := range c.Positions {
			own = append(own, outputs[position])
		}
	}
	exposure, given := d.Side(i, datasets.Exposure)
	if l, ok := c.Likelihood.(loss.Exposed); ok && given {
		powers := l.ExposurePowers()
		for outputs := range slices.Chunk(own, len(c.Positions)) {
			floats.AddScaled(outputs[:len(powers)], math.Log(exposure), powers)
		}
	}
	return loss.Mixture{Likelihood: c.Likelihood, Draws: own, Outputs: len(c.Positions)}
}

// LogDensity returns the log of the joint density of the targets in row i of d, averaged over the draws.
// The components are those of Marginals, and the draws are as for Component.Mixture.
func LogDensity(components []Component, draws []float64, d datasets.Data, i int) float64 {
	logs := make([]float64, len(draws)/components[0].width)
	for k, c := range components {
		m := c.Mixture(draws, d, i)
		for draw := range logs {
			logs[draw] += c.Likelihood.LogProb(d.Target(i, k), m.Draws[draw*m.Outputs:][:m.Outputs])
		}
	}
	return floats.LogSumExp(logs) - math.Log(float64(len(logs)))
}

// Probabilities returns the probability of each class, averaged over draws of the given number of outputs.
func Probabilities(c loss.Classifier, draws []float64, outputs int) []float64 {
	classes := max(outputs, 2)
	mean, p := make([]float64, classes), make([]float64, classes)
	for draw := range slices.Chunk(draws, outputs) {
		c.Probabilities(p, draw)
		floats.AddScaled(mean, float64(outputs)/float64(len(draws)), p)
	}
	return mean
}
