package variational

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/internal/op"
)

// factor is the working state of one block in a Learner.
type factor struct {
	*Block
	learner   *Learner
	index     uint64
	estimator Estimator
	form      form
	leaves    []leaf

	// The slab's variance and the gate's probability.
	variance, gate []float32
	// What the graph reads: drawn weights or their means, and then their variances too. Beside drawn
	// weights with gates, spread holds the drawn slabs.
	value, spread []float32
	// The risk's gradients in those.
	dValue, dSpread []float32
	// The key of the normal that each parameter has or, under the local estimator, each unit and row.
	noiseKey uint64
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

	meanAdam, sdAdam, logitAdam adam
	prior                       priorArrays
}

// leaf is a node that the factor writes, and the field in which it wants the gradient.
type leaf struct {
	node *gorgonia.Node
	grad *[]float32
}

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
	f.form = forms[e][0]
	switch {
	case b.Logit != nil:
		f.form, f.gate, f.value, f.spread = forms[e][1], kernel.Alloc(n), kernel.Alloc(n), kernel.Alloc(n)
	case e == Local:
		f.value, f.spread = b.Mean, f.variance
	default:
		f.value = kernel.Alloc(n)
	}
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
	moment := func(grad *[]float32, parameters []float32, squared bool) *gorgonia.Node {
		switch {
		case l.Omission != nil && h == l.Input:
			return l.Omission.affine(f, parameters, squared)
		case squared:
			return apply(f.leaf(grad, parameters, f.Size()), op.Square(h))
		}
		return apply(f.leaf(grad, parameters, f.Size()), h)
	}
	mean := moment(&f.dValue, f.value, false)
	f.input, f.output = h, Output{Draw: mean}
	var variance *gorgonia.Node
	switch {
	case f.root != nil:
		variance = op.SumRows(op.Square(apply(f.leaf(&f.root.grad, f.root.values, len(f.root.values)), h)))
	case f.estimator == Local:
		variance = moment(&f.dSpread, f.spread, true)
	default:
		return mean
	}
	noise := l.Graph.Stream(func(dst []float32, offset int) { kernel.Normal(dst, f.noiseKey, offset) }, f.Units, batch)
	f.output = Output{op.Perturb(mean, variance, noise), mean, variance}
	return f.output.Draw
}

func (f *factor) key(stream uint64) uint64 { return kernel.Key(f.learner.next, f.index, stream) }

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
