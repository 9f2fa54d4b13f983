package variational

import (
	"math"
	"slices"

	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/variational/divergence"
)

// Distribution is a member of a family, together with its prior.
type Distribution struct {
	// Blocks are in the order in which the model asked for them.
	Blocks []*Block `json:"blocks"`
	// Chain says that each layer feeds the next and nothing else. Then the gate on a hidden
	// unit covers the weights that enter it, as well as those that leave.
	Chain bool `json:"chain,omitempty"`
	// Mixing, if not nil, correlates the parameters, whose marginals the blocks describe. It holds the rows,
	// below the diagonal, of a triangle with 1 on the diagonal; scaled to length 1 they are the Cholesky
	// factor of the correlations. Named parameters come first, and then the layers.
	Mixing []float32 `json:"-"`
}

// Block is the distribution of one layer or one named parameter.
// A layer's parameters are its weights, a row for each unit, and then its biases.
// A named parameter is like a layer with no inputs.
type Block struct {
	Name   string     `json:"name"`
	Inputs int        `json:"inputs"`
	Units  int        `json:"units"`
	Prior  BlockPrior `json:"prior"`
	// Positive says that the block describes the logarithm of a named parameter.
	Positive bool `json:"positive,omitempty"`

	// Mean and LogSD describe each parameter's normal slab.
	Mean, LogSD []float32 `json:"-"`
	// Stride, if not nil, multiplies the learning rate of each mean.
	Stride []float32 `json:"-"`
	// Logit, if not nil, holds the log-odds that each parameter's gate is open.
	Logit []float32 `json:"-"`
	// Group, if not nil, numbers the group of each input, and GroupLogit holds the
	// log-odds that each group's gate is open.
	Group      []int32   `json:"-"`
	GroupLogit []float32 `json:"-"`
}

// Open and Closed are the logits of gates whose probability is exactly 1 and exactly 0.
const (
	Open   = 1000
	Closed = -Open
)

// Size returns the number of parameters.
func (b *Block) Size() int { return b.Units * (b.Inputs + 1) }

// Gate returns the probability that the gate of parameter i itself is open.
func (b *Block) Gate(i int) float64 {
	if b.Logit == nil {
		return 1
	}
	return sigmoid(b.Logit[i])
}

// groupOf returns the group of parameter i, or −1 if it has none.
func (b *Block) groupOf(i int) int {
	if b.Group == nil || i >= b.Units*b.Inputs {
		return -1
	}
	return int(b.Group[i%b.Inputs])
}

// unitOf returns the unit that parameter i enters.
func (b *Block) unitOf(i int) int {
	if weights := b.Units * b.Inputs; i >= weights {
		return i - weights
	}
	return i / b.Inputs
}

// Kept reports whether the gates on parameter i are likelier open than closed.
func (b *Block) Kept(i int) bool {
	group := b.groupOf(i)
	return (b.Logit == nil || b.Logit[i] > 0) && (group < 0 || b.GroupLogit[group] > 0)
}

// eachKL calls add with the group of each parameter of block k, and with its KL times the
// probability that the gates on its input and its unit are open.
func (q *Distribution) eachKL(k int, add func(group int, kl float64)) {
	b, groups, units := q.Blocks[k], chances(q.Blocks[k].GroupLogit), chances(q.unitGates(k))
	for i := range b.Mean {
		share, group := 1.0, b.groupOf(i)
		if group >= 0 {
			share = groups[group]
		}
		if units != nil {
			share *= units[b.unitOf(i)]
		}
		if share > 0 {
			add(group, share*b.parameterKL(i))
		}
	}
}

func chances(logits []float32) (p []float64) {
	for _, l := range logits {
		p = append(p, sigmoid(l))
	}
	return p
}

func (b *Block) parameterKL(i int) float64 {
	slab := divergence.Normal{Mean: float64(b.Mean[i]), Var: math.Exp(2 * float64(b.LogSD[i]))}
	if b.Prior.Kind != "" {
		kl := b.Gate(i) * b.surprise().kl(slab)
		if b.Logit != nil {
			kl += divergence.Bernoulli(b.Gate(i)).KL(divergence.Bernoulli(b.Prior.gate(i)))
		}
		return kl
	}
	prior := b.Prior.slab(i)
	if b.Logit == nil {
		return slab.KL(prior)
	}
	return divergence.SpikeSlab{Inclusion: b.Gate(i), Slab: slab}.KL(divergence.SpikeSlab{Inclusion: b.Prior.gate(i), Slab: prior})
}

// KL returns the KL divergence of q from its prior: a sum over every parameter and gate.
func (q *Distribution) KL() float64 {
	sum := q.dependence()
	for k, b := range q.Blocks {
		for group, l := range b.GroupLogit {
			sum += divergence.Bernoulli(sigmoid(l)).KL(divergence.Bernoulli(b.Prior.group(group)))
		}
		q.eachKL(k, func(_ int, kl float64) { sum += kl })
	}
	return sum
}

// Count returns the number of the layers' weights and biases, and how many of them are kept.
func (q *Distribution) Count() (weights, kept int) {
	for _, b := range q.Blocks {
		if b.Inputs == 0 {
			continue
		}
		weights += b.Size()
		for i := range b.Mean {
			if b.Kept(i) {
				kept++
			}
		}
	}
	return weights, kept
}

// Block returns the block of the given name, or nil.
func (q *Distribution) Block(name string) *Block {
	if i := slices.IndexFunc(q.Blocks, func(b *Block) bool { return b.Name == name }); i >= 0 {
		return q.Blocks[i]
	}
	return nil
}

// Clone returns a copy of q that a fit can change.
func (q *Distribution) Clone() *Distribution {
	clone := &Distribution{Chain: q.Chain, Mixing: slices.Clone(q.Mixing)}
	for _, b := range q.Blocks {
		c := *b
		c.Mean, c.LogSD = slices.Clone(b.Mean), slices.Clone(b.LogSD)
		c.Logit, c.GroupLogit = slices.Clone(b.Logit), slices.Clone(b.GroupLogit)
		clone.Blocks = append(clone.Blocks, &c)
	}
	return clone
}

// Sample returns draw number index of a seed's stream: the parameters of each block, with hard gates.
// Draws 2k and 2k+1 mirror each other about the mean, so that averages over them converge quickly.
func (q *Distribution) Sample(seed uint64, index int) [][]float32 {
	draws := make([][]float32, len(q.Blocks))
	var mixed []float32
	if q.Mixing != nil {
		noise := kernel.Alloc(q.Size())
		kernel.Normal(noise, kernel.Key(seed, uint64(index/2)), 0)
		mixed = kernel.Alloc(q.Size())
		q.mix(mixed, noise)
	}
	for k, b := range q.Blocks {
		key, noise := kernel.Key(seed, uint64(index/2), uint64(k)), kernel.Alloc(b.Size())
		if mixed != nil {
			copy(noise, mixed[q.place(b):])
		} else {
			kernel.Normal(noise, kernel.Key(key, slabStream), 0)
		}
		kernel.ScaleShift(noise, noise, float32(1-2*(index%2)), 0)
		draws[k] = b.sample(noise, key)
	}
	return draws
}

// sample returns the parameters for the standard normals x, which it overwrites.
func (b *Block) sample(x []float32, key uint64) []float32 {
	w := kernel.Alloc(b.Size())
	kernel.Exp(w, b.LogSD)
	kernel.MulAdd(w, x, w, b.Mean)
	if b.Logit != nil {
		kernel.Mul(w, w, flip(x, kernel.Alloc(b.Size()), b.Logit, kernel.Key(key, gateStream)))
	}
	if b.Group != nil {
		open := flip(kernel.Alloc(len(b.GroupLogit)), kernel.Alloc(len(b.GroupLogit)), b.GroupLogit, kernel.Key(key, groupStream))
		for i, group := range b.Group {
			x[i] = open[group]
		}
		for u := range b.Units {
			row := w[u*b.Inputs:][:b.Inputs]
			kernel.Mul(row, row, x[:b.Inputs])
		}
	}
	return w
}

// flip sets each element of dst to 1 with probability sigmoid(logit), and otherwise to 0.
func flip(dst, scratch, logit []float32, key uint64) []float32 {
	kernel.Sigmoid(scratch, logit)
	kernel.Uniform(dst, key, 0)
	kernel.Less(dst, dst, scratch)
	return dst
}

// The streams of noise under one key.
const (
	slabStream = iota
	gateStream
	groupStream
	priorStream
)

func groupCount(groups []int32) int { return int(slices.Max(groups)) + 1 }
