package variational

import (
	"math"
	"slices"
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

func isRandom(logit float32) bool { return logit != Open && logit != Closed }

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

// Size returns the number of parameters.
func (q *Distribution) Size() (n int) {
	for _, b := range q.Blocks {
		n += b.Size()
	}
	return n
}

// Independent reports whether all the parameters are independent normals, or fixed at 0.
// They are not while a gate is random.
func (q *Distribution) Independent() bool {
	return q.Mixing == nil && !slices.ContainsFunc(q.Blocks, func(b *Block) bool {
		return b.Positive || slices.ContainsFunc(b.Logit, isRandom) || slices.ContainsFunc(b.GroupLogit, isRandom)
	})
}

// Normals returns the mean and variance of each parameter's slab, or 0 for one that is not kept.
func (b *Block) Normals() (mean, variance []float32) {
	mean, variance = make([]float32, b.Size()), make([]float32, b.Size())
	for i := range mean {
		if b.Kept(i) {
			mean[i], variance[i] = b.Mean[i], float32(math.Exp(2*float64(b.LogSD[i])))
		}
	}
	return mean, variance
}
