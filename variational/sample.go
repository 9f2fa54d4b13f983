package variational

import "github.com/temper/temper/internal/kernel"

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
