package variational

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/internal/kernel"
)

// Isotropic is the Gaussian family with one sd for the weights and biases of all layers.
// Named parameters, which have units of their own, keep an sd each.
type Isotropic struct{}

func (Isotropic) String() string              { return "isotropic" }
func (Isotropic) start(*Block, []int32) error { return nil }

// Full is the Gaussian family with a full covariance across all of a model's parameters, of which
// there may be MaxFull. It gives correlated parameters their true spread, which Gaussian understates.
type Full struct{}

// MaxFull is the most parameters that Full accepts. A step's work grows with their square.
const MaxFull = 2000

func (Full) String() string              { return "full" }
func (Full) start(*Block, []int32) error { return nil }

// Size returns the number of parameters.
func (q *Distribution) Size() (n int) {
	for _, b := range q.Blocks {
		n += b.Size()
	}
	return n
}

// Join makes q, which has all its blocks, a member of the family.
func (q *Distribution) Join(family Family) error {
	_, full := family.(Full)
	_, isotropic := family.(Isotropic)
	n := q.Size()
	switch {
	case (full || isotropic) && slices.ContainsFunc(q.Blocks, func(b *Block) bool { return b.Logit != nil }):
		return fmt.Errorf("the family %v cannot start from a fit with gates", family)
	case full && n > MaxFull:
		return fmt.Errorf("the model has %d parameters, and the family full takes at most %d: use a smaller model, or the family gaussian", n, MaxFull)
	case !full:
		q.Mixing = nil
	case q.Mixing == nil && n > 1:
		q.Mixing = kernel.Alloc(n * (n - 1) / 2)
	}
	if isotropic {
		widest := float32(-maxLogSD)
		for _, b := range q.layers() {
			widest = max(widest, slices.Max(b.LogSD))
		}
		for _, b := range q.layers() {
			kernel.Fill(b.LogSD, widest)
		}
	}
	return nil
}

func (q *Distribution) layers() []*Block {
	return slices.DeleteFunc(slices.Clone(q.Blocks), func(b *Block) bool { return b.Inputs == 0 })
}

// place returns the row of Mixing at which a block starts.
func (q *Distribution) place(block *Block) (row int) {
	for _, named := range []bool{true, false} {
		for _, b := range q.Blocks {
			if (b.Inputs == 0) != named {
				continue
			}
			if b == block {
				return row
			}
			row += b.Size()
		}
	}
	return row
}

// row returns row i of a packed strictly lower triangle.
func row(packed []float32, i int) []float32 { return packed[i*(i-1)/2:][:i] }

// length returns the length of row i of Mixing, with its 1 on the diagonal.
func (q *Distribution) length(i int) float64 {
	return math.Sqrt(1 + kernel.Dot(row(q.Mixing, i), row(q.Mixing, i)))
}

// mix sets dst to correlated standard normals, from the independent ones in noise.
func (q *Distribution) mix(dst, noise []float32) {
	for i := range dst {
		dst[i] = float32((float64(noise[i]) + kernel.Dot(row(q.Mixing, i), noise[:i])) / q.length(i))
	}
}

// dependence returns what the correlations add to the KL: −½·log of their determinant.
func (q *Distribution) dependence() (sum float64) {
	for i := 0; q.Mixing != nil && i < q.Size(); i++ {
		sum += math.Log(q.length(i))
	}
	return sum
}

// Approximate moves q, which has only named parameters, to the member of its family that is nearest to
// a normal, and suits the size of later steps to it. Parameters are listed block after block.
func (q *Distribution) Approximate(mean []float64, precision *mat.SymDense) error {
	// In units of each conditional sd, since the parameters may differ in size by any factor.
	n := len(mean)
	unit, scaled := make([]float64, n), mat.NewSymDense(n, nil)
	for i := range n {
		if unit[i] = 1 / math.Sqrt(precision.At(i, i)); !(unit[i] > 0 && unit[i] < math.MaxFloat32) {
			return errors.New("the precision is not positive")
		}
		for j := range i + 1 {
			scaled.SetSym(i, j, precision.At(i, j)*unit[i]*unit[j])
		}
	}
	var factor mat.Cholesky
	var covariance mat.SymDense
	correlated := q.Mixing != nil && factor.Factorize(scaled) && factor.InverseTo(&covariance) == nil && factor.Factorize(&covariance)
	i := 0
	for _, b := range q.Blocks {
		b.Stride = make([]float32, b.Size())
		for k := range b.Mean {
			sd := unit[i]
			if correlated {
				sd *= math.Sqrt(covariance.At(i, i))
				for j := range i {
					row(q.Mixing, i)[j] = float32(factor.RawU().At(j, i) / factor.RawU().At(i, i))
				}
			}
			b.Mean[k], b.LogSD[k], b.Stride[k] = float32(mean[i]), float32(math.Log(sd)), float32(stride*unit[i])
			i++
		}
	}
	return nil
}

// stride makes the usual learning rate a twentieth of a conditional sd.
const stride = 5

// joint is the working state of the correlations in a Learner.
type joint struct {
	*Learner
	noise, mixed []float32 // independent, and then correlated
	grad, term   []float32 // of one row
	adam         adam
}

// join prepares what spans the factors, once the graph has them all.
func (l *Learner) join() {
	if l.Q.Mixing == nil || l.joint != nil {
		return
	}
	n := l.Q.Size()
	l.joint = &joint{Learner: l, noise: kernel.Alloc(n), mixed: kernel.Alloc(n), grad: kernel.Alloc(n), term: kernel.Alloc(n)}
	for _, f := range l.factors {
		f.first = l.Q.place(f.Block)
	}
	if l.Moments != nil {
		l.joint.adam = l.adam("mixing", len(l.Q.Mixing))
	}
}

func (j *joint) draw() {
	kernel.Normal(j.noise, kernel.Key(j.next, slabStream), 0)
	for _, f := range j.factors {
		if f.root != nil { // the graph draws this share of the noise, for each row
			clear(j.noise[f.first:][:f.Size()])
		}
	}
	j.Q.mix(j.mixed, j.noise)
}

// update takes a step on Mixing. It must come before the factors' own.
func (j *joint) update() {
	rate := j.step.Rate * min(1, 8/math.Sqrt(float64(len(j.noise))))
	for _, f := range j.factors {
		for k := range f.Mean {
			i := f.first + k
			u, grad, term, length := row(j.Q.Mixing, i), j.grad[:i], j.term[:i], float32(j.Q.length(i))
			scale := float32(math.Sqrt(float64(f.variance[k]))) / length
			kernel.ScaleShift(grad, j.noise[:i], scale*f.dValue[k], 0)
			dLogSD := f.dValue[k] * (f.value[k] - f.Mean[k])
			if f.root != nil {
				dLogSD += f.rootGradient(grad[f.first:], k, scale)
			}
			kernel.ScaleShift(term, u, (float32(j.step.KLWeight)-dLogSD)/(length*length), 0)
			kernel.Add(grad, grad, term)
			j.adam.move(j.Q.Mixing, grad, i*(i-1)/2, rate*max(1, float64(length)/3), maxMixing)
		}
	}
}

const maxMixing = 1e4

// root is the triangular root of the covariance of a last layer with one unit, given all other parameters.
// The graph reads it as the weights of a layer with a unit for each column.
type root struct{ values, grad, dLogSD []float32 }

// rootIndex returns where the entry for parameter k and column c is.
func (f *factor) rootIndex(k, c int) int {
	if k == f.Inputs {
		return f.Size()*f.Inputs + c
	}
	return c*f.Inputs + k
}

func (f *factor) drawRoot() {
	q := f.learner.Q
	for k := range f.Mean {
		scale := float32(math.Sqrt(float64(f.variance[k])) / q.length(f.first+k))
		for c, u := range row(q.Mixing, f.first+k)[f.first:] {
			f.root.values[f.rootIndex(k, c)] = scale * u
		}
		f.root.values[f.rootIndex(k, k)] = scale
	}
}

// rootGradient adds to grad the risk's gradient, through the root, in parameter k's part of Mixing.
// It returns that in its log sd.
func (f *factor) rootGradient(grad []float32, k int, scale float32) (dLogSD float32) {
	for c := range k + 1 {
		at := f.rootIndex(k, c)
		if dLogSD += f.root.grad[at] * f.root.values[at]; c < k {
			grad[c] += scale * f.root.grad[at]
		}
	}
	f.root.dLogSD[k] = dLogSD
	return dLogSD
}

// pool finds the gradient in the sd that the layers of an isotropic family share.
func (l *Learner) pool() {
	l.pooled = 0
	for _, f := range l.factors {
		for lo, tile := 0, len(l.scratch[0].mean); f.Inputs > 0 && lo < f.Size(); lo += tile {
			hi := min(lo+tile, f.Size())
			l.pooled += float32(kernel.Sum(f.gradient(l.scratch[0].cut(hi-lo), lo, hi).logSD))
		}
	}
}
