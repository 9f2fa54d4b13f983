package variational

import (
	"math"
	"slices"

	"github.com/temper/temper/nn"
)

// MaxParameters is the largest number of parameters in a model.
const MaxParameters = 50_000_000

// Distribution is a member of a family, together with its prior.
type Distribution struct {
	// Blocks are in the order in which the model asks for them.
	Blocks []*Block
	// Noise is the law of the standardised parameters, and Shape holds its own. Nil means independent normals.
	Noise Noise
	Shape []float32
	// Coupling is nil if the prior makes all the parameters independent.
	Coupling Coupling
	// Tied makes a fit keep one sd for all the parameters of the layers.
	Tied bool
	// Gating says what a fit does with the gates.
	Gating Gating
	// MaxWeights, if not 0, makes a fit close gates until it keeps only so many weights.
	MaxWeights int
}

// Block is the distribution of one layer or one named parameter.
// A layer's parameters are its weights, a row for each unit, and then its biases.
// A named parameter is like a layer with no inputs.
type Block struct {
	Name          string
	Inputs, Units int
	// Range is that of a named parameter. The block describes its unconstrained form, such as its logarithm.
	Range nn.Range
	// Group numbers the inputs of a layer, alike for those that come from one column of the data.
	Group []int32

	// Mean and LogSD describe each parameter, given that its gates are open.
	Mean, LogSD []float32
	// Stride, if not nil, multiplies the learning rate of each mean.
	Stride []float32
	Prior  BlockPrior
	// Gates is nil if every parameter is always in use.
	Gates *Gates
}

// Size returns the number of parameters.
func (b *Block) Size() int { return b.Units * (b.Inputs + 1) }

// Normals returns the mean and variance of each parameter, or 0 for one that is not kept.
func (b *Block) Normals() (mean, variance []float32) {
	mean, variance = make([]float32, b.Size()), make([]float32, b.Size())
	for i := range mean {
		if b.Kept(i) {
			mean[i], variance[i] = b.Mean[i], float32(math.Exp(2*float64(b.LogSD[i])))
		}
	}
	return mean, variance
}

// Size returns the number of parameters.
func (q *Distribution) Size() (n int) {
	for _, b := range q.Blocks {
		n += b.Size()
	}
	return n
}

// Count returns the number of the layers' weights and biases, and how many of them are kept.
func (q *Distribution) Count() (weights, kept int) {
	for _, b := range q.layers() {
		weights += b.Size()
		for i := range b.Mean {
			if b.Kept(i) {
				kept++
			}
		}
	}
	return weights, kept
}

func (q *Distribution) layers() []*Block {
	return slices.DeleteFunc(slices.Clone(q.Blocks), func(b *Block) bool { return b.Inputs == 0 })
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
	clone := *q
	clone.Blocks, clone.Shape = nil, slices.Clone(q.Shape)
	for _, b := range q.Blocks {
		c := *b
		c.Mean, c.LogSD, c.Gates = slices.Clone(b.Mean), slices.Clone(b.LogSD), b.Gates.clone()
		clone.Blocks = append(clone.Blocks, &c)
	}
	return &clone
}

// Independent reports whether all the parameters are independent normals, or fixed at 0.
// They are not while a gate is random.
func (q *Distribution) Independent() bool {
	return q.Noise == nil && !slices.ContainsFunc(q.Blocks, func(b *Block) bool {
		return b.Range.Bounded() || b.Gates.Random()
	})
}

// Gated reports whether any block has gates.
func (q *Distribution) Gated() bool {
	return slices.ContainsFunc(q.Blocks, func(b *Block) bool { return b.Gates != nil })
}
