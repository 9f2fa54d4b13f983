package gibbs

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/internal/op"
	"github.com/temper/temper/loss"
)

// pointRisk computes the risk of some rows at one value θ of all the parameters, listed block after block.
type pointRisk struct {
	*riskGraph
	fixed
	posterior *Posterior
	grads     gorgonia.Nodes
	rowSlopes op.Node // the gradient in the model's result
}

// newPointRisk compiles the risk of all the rows of d as one batch.
func newPointRisk(p *Posterior, d datasets.Data) (*pointRisk, error) {
	r, err := compilePointRisk(p, d, max(d.Len(), 2))
	if err != nil {
		return nil, err
	}
	r.load(batchFrom(d, 0, make([]int32, len(r.weights))), 1)
	kernel.ScaleShift(r.weights, r.weights, float32(1/kernel.Sum(r.weights)), 0)
	return r, nil
}

// compilePointRisk compiles the risk of n rows of d at a time, which the caller loads.
func compilePointRisk(p *Posterior, d datasets.Data, n int) (*pointRisk, error) {
	r := &pointRisk{posterior: p, fixed: newFixed(p.Q), riskGraph: p.newRiskGraph(d, n, nil)}
	var losses op.Node
	plan, err := engine.Compile(nil, func(g *engine.Graph) (err error) {
		r.graph = g
		b := loss.Batch{Outputs: p.Outputs}
		if b.Raw, err = p.build(&r.fixed, inputLeaf(g, r.inputs.Values, n)); err != nil {
			return err
		}
		b.F, b.Y = p.scaled(b.Raw, p.sharedOutputs(&r.fixed, n)), r.targetLeaves(g)
		if losses, err = loss.Rows(p.Loss, b); err != nil {
			return err
		}
		if r.grads, err = g.Gradients(losses, g.Leaf(r.weights, n), append(r.leaves, b.Raw)); err == nil {
			r.grads, r.rowSlopes = r.grads[:len(r.leaves)], r.grads[len(r.leaves)]
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	r.Plan, r.losses = plan, plan.Value(losses)
	return r, nil
}

func (r *pointRisk) set(theta []float64) {
	for _, values := range r.parameters {
		for i := range values {
			values[i], theta = float32(theta[0]), theta[1:]
		}
	}
}

// risk returns R_n(θ), or +Inf where it is not a number. If slope is not nil, it sets it to the gradient.
func (r *pointRisk) risk(theta, slope []float64) float64 {
	r.set(theta)
	r.Forward()
	if slope != nil {
		r.Backward()
		slope = slope[:0]
		for _, grad := range r.grads {
			for _, g := range r.Value(grad) {
				slope = append(slope, float64(g))
			}
		}
	}
	if risk := kernel.Dot(r.losses, r.weights); maths.Finite(risk) {
		return risk
	}
	return math.Inf(1)
}

// times returns the energy weight·R_n.
func (r *pointRisk) times(weight float64) energy {
	return func(theta, slope []float64) float64 {
		risk := r.risk(theta, slope)
		floats.Scale(weight, slope)
		return weight * risk
	}
}

// energy returns that of the Gibbs posterior.
func (r *pointRisk) energy() energy {
	p := r.posterior
	risk := r.times(p.Alpha * float64(p.Rows))
	return func(theta, slope []float64) float64 {
		if e := risk(theta, slope) + p.Q.PriorSurprise(theta, slope); maths.Finite(e) {
			return e
		}
		return math.Inf(1)
	}
}

// means lists the mean of every parameter.
func (p *Posterior) means() (theta []float64) {
	for _, b := range p.Q.Blocks {
		for _, m := range b.Mean {
			theta = append(theta, float64(m))
		}
	}
	return theta
}
