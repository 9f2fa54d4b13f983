package head

import (
	"math"

	"github.com/temper/temper/internal/onnx"
)

// pool combines the probabilities that the members give a class into one score, a log probability up to a constant.
//
// It averages their square roots, which gives the distribution nearest to them all in Hellinger distance. The models of
// file version 1 were calibrated on the mean of their logs, under which one member that is sure and wrong rules a class out.
type pool struct{ roots bool }

// tiny stands in for a probability of 0, whose log would not be finite.
const tiny = 1e-30

// term returns what is averaged of a member's probability.
func (p pool) term(probability float64) float64 {
	if p.roots {
		return math.Sqrt(probability + tiny)
	}
	return math.Log(probability + tiny)
}

// score returns that of a mean of terms.
func (p pool) score(mean float64) float64 {
	if p.roots {
		return 2 * math.Log(mean)
	}
	return mean
}

// scoreNode is term and score in a graph, for probabilities whose first axis runs over the members.
func (p pool) scoreNode(g *Graph, probabilities onnx.Value) onnx.Value {
	positive := g.Op("Add", probabilities, tiny)
	if p.roots {
		return g.Op("Mul", g.Op("Log", g.average(g.Op("Sqrt", positive), 0)), 2.0)
	}
	return g.average(g.Op("Log", positive), 0)
}
