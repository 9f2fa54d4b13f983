package variational

import (
	"math"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
)

// groupGates draws and learns the gates on a layer's inputs, afresh for each row.
//
// A gate z that is open with probability g changes the expected loss L by L(1) − L(0) for each unit of g.
// The mean of the slopes L'(0) and L'(1) gives that exactly for a quadratic L, and so ½|z − g|·L'(z)
// estimates the gradient in the logit, with no relaxation and no temperature.
type groupGates struct {
	*factor
	batch int
	// For each group: its probability, its cost, and the gradient in its logit.
	chance, cost, grad []float32
	// For each group and row, a uniform draw; for each input and row, the gate and the risk's gradient in it.
	uniform, open, dOpen []float32
	adam                 adam
}

func newGroupGates(f *factor, batch int) *groupGates {
	n := len(f.GroupLogit)
	return &groupGates{
		factor: f, batch: batch,
		chance: kernel.Alloc(n), cost: kernel.Alloc(n), grad: kernel.Alloc(n),
		uniform: kernel.Alloc(n * batch), open: kernel.Alloc(f.Inputs * batch),
	}
}

func (g *groupGates) row(x []float32, i int) []float32 { return x[i*g.batch:][:g.batch] }

func (g *groupGates) draw() {
	kernel.Sigmoid(g.chance, g.GroupLogit)
	kernel.Uniform(g.uniform, g.key(groupStream), 0)
	for i, group := range g.Group {
		kernel.Below(g.row(g.open, i), g.row(g.uniform, int(group)), g.chance[group])
	}
}

func (g *groupGates) update() {
	step := &g.learner.step
	if step.GateRate == 0 {
		return
	}
	for k, p := range g.chance {
		g.grad[k] = float32(step.KLWeight) * p * (1 - p) * (g.cost[k] + g.GroupLogit[k])
	}
	for i, group := range g.Group {
		p, open, slope := g.chance[group], g.row(g.open, i), g.row(g.dOpen, i)
		g.grad[group] += (p*float32(kernel.Sum(slope)) + (1-2*p)*float32(kernel.Dot(open, slope))) / 2
	}
	g.adam.move(g.GroupLogit, g.grad, 0, step.GateRate, maxLogit)
}

// measure sets the cost of each group to the KL of its weights, less the logit of its prior.
func (g *groupGates) measure() {
	for k := range g.cost {
		g.cost[k] = float32(-logit(g.Prior.group(k)))
	}
	closed := float32(-math.Log1p(-g.Prior.Inclusion))
	for first := 0; first < g.Inputs; first += engine.Tile {
		n := min(engine.Tile, g.Inputs-first)
		s := g.learner.scratch[0].cut(n)
		sum, kl := s.mean, s.logit
		kernel.Fill(sum, closed*float32(g.Units))
		for u := range g.Units {
			lo := u*g.Inputs + first
			hi := lo + n
			prior := g.prior.cut(lo, hi)
			kernel.GatedKL(kl, g.Mean[lo:hi], g.LogSD[lo:hi], g.Logit[lo:hi], g.variance[lo:hi], g.gate[lo:hi],
				prior.mean, prior.precision, prior.cost)
			kernel.Add(sum, sum, kl)
		}
		for i, kl := range sum {
			g.cost[g.Group[first+i]] += kl
		}
	}
}
