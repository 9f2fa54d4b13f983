package variational

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
	"github.com/temper/temper/nn"
)

// Where a new block starts: nearly a plain network, with every gate open and little noise.
const (
	startLogSD = -5
	startLogit = 4
)

// Affine implements nn.Params.
func (l *Learner) Affine(layer nn.Layer, h *gorgonia.Node) *gorgonia.Node {
	b, isNew := l.block(layer.Name, h.Shape()[0], layer.Units, false, l.Prior)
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
	if p.PriorSD > 0 {
		prior = Normal{SD: p.PriorSD}
	} else if p.Prior != nil {
		prior = own{p.Prior}
	}
	b, isNew := l.block(p.Name, 0, max(p.Size, 1), p.Positive, prior)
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

// block returns Q's block of the given name, which it adds with the given prior if need be.
func (l *Learner) block(name string, inputs, units int, positive bool, prior Prior) (b *Block, isNew bool) {
	if slices.ContainsFunc(l.factors, func(f *factor) bool { return f.Name == name }) {
		panic(fmt.Errorf("the model has two parameters or layers called %q", name))
	}
	b = l.Q.Block(name)
	if b != nil {
		if b.Inputs != inputs || b.Units != units {
			panic(fmt.Errorf("%s maps %d inputs to %d units, but in the earlier fit %d to %d",
				name, inputs, units, b.Inputs, b.Units))
		}
		if b.Prior.Kind == customKind && b.Prior.custom == nil && prior != nil { // it came from a snapshot
			must(prior.start(b))
		}
		return b, false
	}
	total := float64(units) * float64(inputs+1)
	for _, other := range l.Q.Blocks {
		total += float64(other.Size())
	}
	if units < 1 || total > MaxParameters {
		panic(fmt.Errorf("%s has %d units and brings the model to %.0f parameters: it needs at least 1, and the limit is %d",
			name, units, total, MaxParameters))
	}
	b = &Block{Name: name, Inputs: inputs, Units: units, Positive: positive}
	b.Mean, b.LogSD = kernel.Alloc(b.Size()), filled(b.Size(), startLogSD)
	must(prior.start(b))
	l.Q.Blocks = append(l.Q.Blocks, b)
	return b, true
}

// must panics on an error, since nn.Params returns none. engine.Compile recovers it.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Output is a model's result for a batch. Where Mean and Variance are not nil, Draw is normal
// with those moments, given all that comes before the last layer.
type Output struct{ Draw, Mean, Variance *gorgonia.Node }

// Output describes the result of the model that has just been built.
//
// Rough says that the loss needs the moments, whatever the estimator, and a wide start.
// Paired asks for the first half of the batch less the second, under the same parameters.
func (l *Learner) Output(result *gorgonia.Node, rough, paired bool) Output {
	plain := Output{Draw: result}
	if paired {
		plain.Draw = op.Contrast(result)
	}
	if len(l.factors) == 0 {
		return plain
	}
	f := l.factors[len(l.factors)-1]
	if f.output.Draw != result {
		return plain
	}
	if rough && f.fresh {
		kernel.Fill(f.LogSD, float32(math.Log(0.5/math.Sqrt(float64(f.Inputs+1)))))
	}
	switch {
	case f.estimator == Local && !paired:
		return f.output
	case l.Estimator == Weights && !rough && !paired,
		l.Moments == nil && f.Logit != nil && !f.pruned(), // moments would not be exact
		l.Q.Mixing != nil && f.Units > 1:
		return plain
	}
	// Build the layer again. Nothing reads the nodes of its first form.
	l.factors = l.factors[:len(l.factors)-1]
	h, affine := f.input, op.Affine
	if paired {
		h, affine = op.Contrast(h), op.Linear
	}
	f = l.newFactor(f.Block, Local)
	if l.Q.Mixing != nil {
		n := f.Size()
		f.root = &root{values: kernel.Alloc(n * n), dLogSD: kernel.Alloc(n)}
	}
	f.affine(h, affine)
	return f.output
}
