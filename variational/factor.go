package variational

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/internal/op"
)

// How far a logit and a log sd may go, so that their exponentials stay well inside float32.
const (
	maxLogit = 12
	maxLogSD = 20
)

// factor is the working state of one block in a Learner.
type factor struct {
	*Block
	learner   *Learner
	index     uint64
	estimator Estimator
	leaves    []leaf

	// The slab's variance, the gate's probability, and the drawn slab.
	variance, gate, slab []float32
	// What the graph reads: drawn weights or their means, and then their variances too.
	value, spread []float32
	// The risk's gradients in those.
	dValue, dSpread []float32
	// A standard normal for each unit and row, under the local estimator.
	noise []float32
	// A layer's input and result, and whether this graph created its block.
	input  *gorgonia.Node
	output Output
	fresh  bool
	// For a prior that is not normal, with noise for each parameter.
	surprise surprise
	jitter   []float32
	// For correlated parameters: the block's first row of Mixing, and perhaps its root.
	first int
	root  *root

	meanAdam, sdAdam, logitAdam  adam
	prior                        priorArrays
	draw, update, drawNoiseTiles func()
}

// leaf is a node that the factor writes, and the field in which it wants the gradient.
type leaf struct {
	node *gorgonia.Node
	grad *[]float32
}

// scratch holds one tile of each gradient.
type scratch struct{ mean, logSD, logit []float32 }

func (s scratch) cut(n int) scratch { return scratch{s.mean[:n], s.logSD[:n], s.logit[:n]} }

// priorArrays holds the prior as the kernels read it: the slab's mean and precision, and the cost of an
// open gate apart from its own slab, log σ − ½ − logit λ. A uniform prior fills only one tile.
type priorArrays struct{ mean, precision, cost []float32 }

func (f *factor) newPriorArrays() priorArrays {
	n := f.Size()
	if f.Prior.uniform() {
		n = min(n, engine.Tile)
	}
	a := priorArrays{kernel.Alloc(n), kernel.Alloc(n), kernel.Alloc(n)}
	if !f.Prior.uniform() && f.Prior.Kind == "" { // learnPrior sets the others
		for i := range n {
			a.set(&f.Prior, i)
		}
	}
	return a
}

func (a priorArrays) set(p *BlockPrior, i int) {
	slab := p.slab(i)
	a.mean[i], a.precision[i] = float32(slab.Mean), float32(1/slab.Var)
	a.cost[i] = float32(math.Log(slab.Var)/2 - 0.5 - maths.Logit(p.gate(i)))
}

// cut returns the prior of parameters lo to hi, which are at most a tile.
func (a priorArrays) cut(lo, hi int) priorArrays {
	if hi > len(a.mean) {
		lo, hi = 0, hi-lo
	}
	return priorArrays{a.mean[lo:hi], a.precision[lo:hi], a.cost[lo:hi]}
}

func (l *Learner) newFactor(b *Block, e Estimator) *factor {
	for len(l.scratch) < l.Team.Size() {
		l.scratch = append(l.scratch, scratch{kernel.Alloc(engine.Tile), kernel.Alloc(engine.Tile), kernel.Alloc(engine.Tile)})
	}
	if l.Q.Mixing != nil {
		e = Weights
	}
	n := b.Size()
	f := &factor{Block: b, learner: l, index: uint64(len(l.factors)), estimator: e, variance: kernel.Alloc(n)}
	f.prior = f.newPriorArrays()
	if b.Prior.Kind != "" {
		f.surprise, f.jitter = b.surprise(), kernel.Alloc(n)
	}
	switch {
	case b.Logit == nil && e == Local:
		f.value, f.spread = b.Mean, f.variance
	case b.Logit == nil:
		f.value = kernel.Alloc(n)
		f.slab = f.value
	case e == Local:
		f.value, f.spread = kernel.Alloc(n), kernel.Alloc(n)
	default:
		f.value, f.slab = kernel.Alloc(n), kernel.Alloc(n)
	}
	if b.Logit != nil {
		f.gate = kernel.Alloc(n)
	}
	f.draw = engine.Tiled(l.Team, n, f.drawTile)
	f.update = engine.Tiled(l.Team, n, func(part, lo, hi int) {
		f.updateTile(part, lo, hi)
		f.drawTile(part, lo, hi)
	})
	l.factors = append(l.factors, f)
	return f
}

func (f *factor) allocateMoments() {
	f.meanAdam = f.learner.adam(f.Name+".mean", f.Size())
	f.sdAdam = f.learner.adam(f.Name+".log_sd", f.Size())
	if f.Logit != nil {
		f.logitAdam = f.learner.adam(f.Name+".logit", f.Size())
	}
}

// leaf adds data to the graph, and arranges for its gradient to arrive in grad.
func (f *factor) leaf(grad *[]float32, data []float32, shape ...int) *gorgonia.Node {
	node := f.learner.Graph.Leaf(data, shape...)
	f.leaves = append(f.leaves, leaf{node, grad})
	return node
}

// affine adds the layer to the graph. Its apply is op.Affine or op.Linear.
func (f *factor) affine(h *gorgonia.Node, apply func(weights, h *gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
	l, batch := f.learner, h.Shape()[1]
	mean := apply(f.leaf(&f.dValue, f.value, f.Size()), h)
	f.input, f.output = h, Output{Draw: mean}
	var variance *gorgonia.Node
	switch {
	case f.root != nil:
		variance = op.SumRows(op.Square(apply(f.leaf(&f.root.grad, f.root.values, len(f.root.values)), h)))
	case f.estimator == Local:
		variance = apply(f.leaf(&f.dSpread, f.spread, f.Size()), op.Square(h))
	default:
		return mean
	}
	f.noise = kernel.Alloc(f.Units * batch)
	f.drawNoiseTiles = engine.Tiled(l.Team, len(f.noise), func(_, lo, hi int) {
		kernel.Normal(f.noise[lo:hi], f.key(slabStream), lo)
	})
	f.output = Output{op.Perturb(mean, variance, l.Graph.Leaf(f.noise, f.Units, batch)), mean, variance}
	return f.output.Draw
}

func (f *factor) key(stream uint64) uint64 { return kernel.Key(f.learner.next, f.index, stream) }

// drawRows writes the leaves that differ from row to row.
func (f *factor) drawRows() {
	if f.noise != nil {
		f.drawNoiseTiles()
	}
	if f.root != nil {
		f.drawRoot()
	}
}

// drawTile writes the leaves of parameters lo to hi.
func (f *factor) drawTile(part, lo, hi int) {
	mean, variance := f.Mean[lo:hi], f.variance[lo:hi]
	kernel.Variance(variance, f.LogSD[lo:hi])
	if f.Logit != nil {
		kernel.Sigmoid(f.gate[lo:hi], f.Logit[lo:hi])
	}
	if f.estimator == Local {
		if f.Logit != nil {
			kernel.GatedMoments(f.value[lo:hi], f.spread[lo:hi], mean, variance, f.gate[lo:hi])
		}
		return
	}
	noise := f.learner.scratch[part].mean[:hi-lo]
	if joint := f.learner.joint; joint != nil {
		copy(noise, joint.mixed[f.first+lo:])
	} else {
		kernel.Normal(noise, f.key(slabStream), lo)
	}
	kernel.Perturb(f.slab[lo:hi], mean, variance, noise)
	if f.Logit != nil {
		kernel.Uniform(noise, f.key(gateStream), lo)
		kernel.Less(noise, noise, f.gate[lo:hi])
		kernel.Mul(f.value[lo:hi], f.slab[lo:hi], noise)
	}
}

// updateTile takes a step on parameters lo to hi.
func (f *factor) updateTile(part, lo, hi int) {
	step := &f.learner.step
	grad := f.gradient(f.learner.scratch[part].cut(hi-lo), lo, hi)
	if f.learner.isotropic && f.Inputs > 0 {
		kernel.Fill(grad.logSD, f.learner.pooled)
	}
	if f.Stride == nil {
		f.meanAdam.move(f.Mean, grad.mean, lo, step.Rate, math.MaxFloat32)
	} else {
		for i, stride := range f.Stride[lo:hi] {
			grad.mean[i] *= stride // into the range in which Adam is free of scale
			f.meanAdam.move(f.Mean, grad.mean[i:i+1], lo+i, step.Rate*float64(stride), math.MaxFloat32)
		}
	}
	f.sdAdam.move(f.LogSD, grad.logSD, lo, step.Rate, maxLogSD)
	if f.Logit != nil && step.GateRate > 0 {
		f.logitAdam.move(f.Logit, grad.logit, lo, step.GateRate, maxLogit)
	}
}

// gradient sets g to the gradient of risk + weight·KL in parameters lo to hi.
func (f *factor) gradient(g scratch, lo, hi int) scratch {
	f.normalGradient(g, lo, hi)
	if f.jitter != nil {
		f.addSurprise(g, lo, hi)
	}
	if f.root != nil {
		kernel.Add(g.logSD, g.logSD, f.root.dLogSD[lo:hi])
	}
	return g
}

// normalGradient is gradient for independent parameters under the prior that the kernels see.
func (f *factor) normalGradient(g scratch, lo, hi int) {
	prior, weight := f.prior.cut(lo, hi), float32(f.learner.step.KLWeight)
	mean, variance, dValue := f.Mean[lo:hi], f.variance[lo:hi], f.dValue[lo:hi]
	switch {
	case f.Logit == nil && f.estimator == Local:
		kernel.GaussianGrad(g.mean, g.logSD, dValue, f.dSpread[lo:hi], variance,
			mean, variance, prior.mean, prior.precision, 2, weight)
		return
	case f.Logit == nil:
		kernel.Sub(g.logSD, f.slab[lo:hi], mean)
		kernel.GaussianGrad(g.mean, g.logSD, dValue, dValue, g.logSD, mean, variance, prior.mean, prior.precision, 1, weight)
		return
	case f.estimator == Local:
		kernel.GatedMomentsGrad(g.mean, g.logSD, g.logit, dValue, f.dSpread[lo:hi], mean, variance, f.gate[lo:hi])
	default:
		kernel.GatedDrawGrad(g.mean, g.logSD, g.logit, dValue, f.value[lo:hi], f.slab[lo:hi], mean, f.gate[lo:hi])
	}
	kernel.GatedKLGrad(g.mean, g.logSD, g.logit, mean, f.LogSD[lo:hi], f.Logit[lo:hi], variance, f.gate[lo:hi],
		prior.mean, prior.precision, prior.cost, weight)
}

// learnPrior updates the prior, and the arrays from which the kernels read it. That can wait for a round.
func (f *factor) learnPrior() {
	if f.Prior.LearnSD || f.Prior.LearnInclusion {
		f.learn(f.census())
	}
	if f.jitter != nil {
		f.priceGates()
	}
	if f.Prior.uniform() {
		f.prior.set(&f.Prior, 0)
		kernel.Fill(f.prior.precision, f.prior.precision[0])
		kernel.Fill(f.prior.cost, f.prior.cost[0])
	}
}

func (f *factor) census() (c census) {
	for lo := 0; lo < f.Size(); lo += engine.Tile {
		hi := min(lo+engine.Tile, f.Size())
		s := f.learner.scratch[0].cut(hi - lo)
		squares, open := s.mean, s.logit
		kernel.MulAdd(squares, f.Mean[lo:hi], f.Mean[lo:hi], f.variance[lo:hi])
		if f.Logit == nil {
			kernel.Fill(open, 1)
		} else {
			open = f.gate[lo:hi]
		}
		c.open += kernel.Sum(open)
		c.squares += kernel.Dot(open, squares)
	}
	return c
}
