package variational

import (
	"math"

	"github.com/temper/temper/internal/kernel"
)

// joint is the working state of the correlations in a Learner.
type joint struct {
	*Learner
	noise, mixed []float32 // independent, and then correlated
	grad, term   []float32 // of one row
	adam         adam
}

// join prepares what spans the factors, once the graph has them all.
func (l *Learner) join() {
	if l.Q.Mixing == nil {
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

// maxMixing limits an entry of Mixing, and so keeps a correlation from ±1.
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
		dLogSD += f.root.grad[at] * f.root.values[at]
		if c < k {
			grad[c] += scale * f.root.grad[at]
		}
	}
	f.root.dLogSD[k] = dLogSD
	return dLogSD
}
