package variational

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
	"github.com/temper/temper/nn"
)

// Where a new block starts: nearly a plain network, with every gate open and little noise.
const (
	startLogSD = -5
	startLogit = 4
)

// Learner moves a Distribution by Adam. Package gibbs drives it; programs seldom need it.
//
// It is the nn.Params of one graph. It writes the graph's leaves (drawn weights, or their means and
// variances, and noise), and from the risk's gradients in those leaves it takes a step on
// risk + weight·KL. The KL and its gradient are in closed form, outside the graph.
type Learner struct {
	// Q is changed in place. Blocks that it lacks are added as the model asks for them.
	Q      *Distribution
	Family Family
	Prior  Prior
	// Moments holds Adam's state, by name, and is filled in as needed.
	Moments   map[string][]float32
	Estimator Estimator
	Seed      uint64
	// Input is the node of the model's inputs, and Columns numbers the group of each.
	Input   *gorgonia.Node
	Columns []int32
	Graph   *engine.Graph
	Team    *kernel.Team

	factors []*factor
	grads   gorgonia.Nodes
	scratch []scratch // for each thread
	step    Step
	next    uint64 // the key of the noise that is being drawn

	joint     *joint // if the parameters are correlated
	isotropic bool
	pooled    float32 // the gradient in the log sd that an isotropic family shares
}

// Step describes one step of a Learner.
type Step struct {
	// Number counts steps from 0.
	Number int
	// Rate and GateRate are Adam's learning rates for the slabs and for the gates' logits.
	// With GateRate 0, gates stay as they are.
	Rate, GateRate float64
	// KLWeight multiplies the KL.
	KLWeight float64
}

// Round is the number of steps between updates of the learnt priors.
// A fit that stops and resumes at a multiple of it continues exactly.
const Round = 32

// Affine implements nn.Params.
func (l *Learner) Affine(layer nn.Layer, h *gorgonia.Node) *gorgonia.Node {
	b, isNew := l.block(layer.Name, h.Shape()[0], layer.Units, false)
	if isNew {
		weights, biases := b.Mean[:b.Units*b.Inputs], b.Mean[b.Units*b.Inputs:]
		kernel.Normal(b.Mean, kernel.Key(l.Seed, uint64(len(l.factors))), 0)
		kernel.ScaleShift(weights, weights, float32(layer.Gain/math.Sqrt(float64(b.Inputs))), 0)
		kernel.ScaleShift(biases, biases, float32(layer.BiasSD), 0)
		groups := l.Columns
		if h != l.Input {
			groups = make([]int32, b.Inputs)
			for i := range groups {
				groups[i] = int32(i)
			}
		}
		must(l.Family.start(b, groups))
	}
	f := l.newFactor(b, l.Estimator)
	f.fresh = isNew
	return f.affine(h, op.Affine)
}

// Param implements nn.Params.
func (l *Learner) Param(p nn.Parameter) *gorgonia.Node {
	prior := l.Prior
	defer func() { l.Prior = prior }()
	if p.PriorSD > 0 {
		l.Prior = Normal{SD: p.PriorSD}
	} else if p.Prior != nil {
		l.Prior = own{p.Prior}
	}
	b, isNew := l.block(p.Name, 0, max(p.Size, 1), p.Positive)
	if isNew {
		start := p.Start
		if p.Positive {
			start = math.Log(cmp.Or(start, 1))
		}
		if notFinite(float32(start)) {
			panic(fmt.Errorf("%s cannot start at %v", p.Name, p.Start))
		}
		kernel.Fill(b.Mean, float32(start))
		must(l.Family.start(b, nil))
	}
	f := l.newFactor(b, Weights)
	return Natural(p, func(shape ...int) *gorgonia.Node { return f.leaf(&f.dValue, f.value, shape...) })
}

// own is the prior that a parameter brings with it.
type own struct{ nn.Density }

func (o own) start(b *Block) error { return b.setDensity(o.Density) }

// Natural returns a parameter as its model sees it, from a leaf that holds its block's numbers.
func Natural(p nn.Parameter, leaf func(shape ...int) *gorgonia.Node) (node *gorgonia.Node) {
	if p.Size == 0 {
		node = leaf()
	} else {
		node = leaf(p.Size)
	}
	if p.Positive {
		return op.Exp(node)
	}
	return node
}

// MaxParameters is the largest number of parameters in a model.
const MaxParameters = 50_000_000

// block returns Q's block of the given name, which it adds if need be.
func (l *Learner) block(name string, inputs, units int, positive bool) (b *Block, isNew bool) {
	if slices.ContainsFunc(l.factors, func(f *factor) bool { return f.Name == name }) {
		panic(fmt.Errorf("the model has two parameters or layers called %q", name))
	}
	if b = l.Q.Block(name); b != nil {
		if b.Inputs != inputs || b.Units != units {
			panic(fmt.Errorf("%s maps %d inputs to %d units, but in the earlier fit %d to %d", name, inputs, units, b.Inputs, b.Units))
		}
		if b.Prior.Kind == customKind && b.Prior.custom == nil && l.Prior != nil { // it came from a snapshot
			must(l.Prior.start(b))
		}
		return b, false
	}
	total := float64(units) * float64(inputs+1)
	for _, other := range l.Q.Blocks {
		total += float64(other.Size())
	}
	if units < 1 || total > MaxParameters {
		panic(fmt.Errorf("%s has %d units and brings the model to %.0f parameters: it needs at least 1, and the limit is %d", name, units, total, MaxParameters))
	}
	b = &Block{Name: name, Inputs: inputs, Units: units, Positive: positive}
	b.Mean, b.LogSD = kernel.Alloc(b.Size()), filled(b.Size(), startLogSD)
	must(l.Prior.start(b))
	l.Q.Blocks = append(l.Q.Blocks, b)
	return b, true
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Differentiate adds to the graph the gradients of the risk, which is the sum of losses·weights.
func (l *Learner) Differentiate(losses, weights *gorgonia.Node) (err error) {
	var wrt gorgonia.Nodes
	for _, f := range l.factors {
		for _, leaf := range f.leaves {
			wrt = append(wrt, leaf.node)
		}
	}
	l.grads, err = l.Graph.Gradients(losses, weights, wrt)
	return err
}

// Bind connects the learner to the gradients in the compiled graph.
func (l *Learner) Bind(plan *engine.Plan) {
	grads := l.grads
	for _, f := range l.factors {
		for _, leaf := range f.leaves {
			*leaf.grad, grads = plan.Value(grads[0]), grads[1:]
		}
		f.allocateMoments()
	}
	_, l.isotropic = l.Family.(Isotropic)
}

// Draw writes the leaves for the given step. A negative number gives noise that no step uses.
func (l *Learner) Draw(number int) {
	l.next = kernel.Key(l.Seed, uint64(number), 0)
	if l.join(); l.joint != nil {
		l.joint.draw()
	}
	for _, f := range l.factors {
		f.draw()
		f.drawRows()
	}
}

// Update takes a step from the gradients that the plan has just computed, and writes the leaves for
// the next. It allocates nothing.
func (l *Learner) Update(s Step) {
	l.step, l.next = s, kernel.Key(l.Seed, uint64(s.Number+1), 0)
	correction := 1.0 // of the bias in Adam's moments
	if t := float64(s.Number + 1); t < 15/(1-beta2) {
		correction = math.Sqrt(1-math.Pow(beta2, t)) / (1 - math.Pow(beta1, t))
	}
	l.step.Rate *= correction
	l.step.GateRate *= correction
	if s.Number%Round == 0 {
		l.LearnPrior()
	}
	if l.joint != nil {
		l.joint.update()
		l.joint.draw()
	}
	if l.isotropic {
		l.pool()
	}
	for _, f := range l.factors {
		f.update()
		f.drawRows()
	}
}

// Key returns the key of the noise that the leaves hold.
func (l *Learner) Key() uint64 { return l.next }

// LearnPrior sets the learnt parts of the prior to their best values for Q as it stands. It must follow Draw.
func (l *Learner) LearnPrior() {
	for _, f := range l.factors {
		f.review()
	}
}

// Adam's decay rates. The second is short, so that one outlying batch does not freeze a weight for long.
const beta1, beta2 = 0.9, 0.99

// adam holds the running moments of some parameters' gradients.
type adam struct{ first, second []float32 }

func (l *Learner) adam(name string, n int) adam {
	if len(l.Moments[name]) != 2*n {
		l.Moments[name] = kernel.Alloc(2 * n)
	}
	return adam{l.Moments[name][:n], l.Moments[name][n:]}
}

// move takes a step on x[lo:], as far as grad reaches, and keeps it within ±limit.
func (a adam) move(x, grad []float32, lo int, rate float64, limit float32) {
	hi := lo + len(grad)
	kernel.Adam(x[lo:hi], a.first[lo:hi], a.second[lo:hi], grad, float32(rate), beta1, beta2, -limit, limit)
}
