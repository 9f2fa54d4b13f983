package gibbs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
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
}

// newPointRisk compiles the risk of all the rows of d as one batch.
func newPointRisk(p *Posterior, d datasets.Data) (*pointRisk, error) {
	n := max(d.Len(), 2)
	r := &pointRisk{posterior: p, fixed: newFixed(p.Q), riskGraph: p.newRiskGraph(d, n, nil)}
	var losses op.Node
	plan, err := engine.Compile(nil, func(g *engine.Graph) (err error) {
		r.graph = g
		b := loss.Batch{Outputs: p.Outputs}
		if b.Raw, err = p.build(&r.fixed, inputLeaf(g, r.inputs.Values, n)); err != nil {
			return err
		}
		b.F, b.Y = p.scaled(b.Raw, p.sharedOutputs(&r.fixed, n)), r.targetLeaves(g)
		if losses, err = loss.Rows(p.Loss, b); err == nil {
			r.grads, err = g.Gradients(losses, g.Leaf(r.weights, n), r.leaves)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	r.Plan, r.losses = plan, plan.Value(losses)
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(d.Stored(i % d.Len()))
	}
	r.load(rows, 1)
	kernel.ScaleShift(r.weights, r.weights, float32(1/kernel.Sum(r.weights)), 0)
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

// energy is minus the log of an unnormalised density of θ. If slope is not nil, it sets it to the gradient.
type energy func(theta, slope []float64) float64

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

// widths returns, for each parameter, about the distance over which the energy bends by ½: its conditional sd.
func (e energy) widths(theta []float64) []float64 {
	x, centre, widths := slices.Clone(theta), e(theta, nil), make([]float64, len(theta))
	enough := 0.5 + 1e-5*math.Abs(centre) // to rise above float32's rounding
	for i := range theta {
		bend := func(h float64) float64 {
			defer func() { x[i] = theta[i] }()
			x[i] = theta[i] + h
			above := e(x, nil)
			x[i] = theta[i] - h
			return math.Abs((above+e(x, nil))/2 - centre)
		}
		least := max(1e-6*math.Abs(theta[i]), 1e-12)
		h := max(0.01*math.Abs(theta[i]), 0.01)
		for h < 1e12 && bend(h) < enough {
			h *= 4
		}
		for h > least && !(bend(h) < 2*enough) {
			h /= 2
		}
		widths[i] = h
	}
	return widths
}

// hessian differences the gradient over the given widths, which also smooths a loss with kinks.
func (e energy) hessian(theta, widths []float64) *mat.SymDense {
	n := len(theta)
	h, above, below := mat.NewSymDense(n, nil), make([]float64, n), make([]float64, n)
	for i, width := range widths {
		x := slices.Clone(theta)
		x[i] = theta[i] + width
		e(x, above)
		x[i] = theta[i] - width
		e(x, below)
		for j := range n {
			if h.SetSym(i, j, h.At(i, j)+(above[j]-below[j])/(4*width)); j == i {
				h.SetSym(i, i, 2*h.At(i, i))
			}
		}
	}
	return h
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
