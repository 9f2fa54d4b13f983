package gibbs

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/kernel"
)

// linearRisk computes α·n·risk of a linear model and its derivatives, from any of its rows, a block at a time.
type linearRisk struct {
	*pointRisk
	meanWeight float64
	rows       []int32
	bent       []float32
	multiplier kernel.Multiplier
	// The sums of each feature's second and fourth powers, over the rows of the latest curvature.
	seconds, fourths []float64
}

func newLinearRisk(p *Posterior, d datasets.Data, meanWeight float64) (*linearRisk, error) {
	r, err := compilePointRisk(p, d, newtonBatch)
	return &linearRisk{
		pointRisk: r, meanWeight: meanWeight, bent: kernel.Alloc(len(p.Features) * newtonBatch),
		rows: make([]int32, newtonBatch),
	}, err
}

// eachBlock loads each block of d in turn, and calls visit with its number of rows. It returns the
// factor that takes a sum over those rows to α·n times their mean.
func (r *linearRisk) eachBlock(d datasets.Data, visit func(rows int)) float64 {
	var weight float64
	for lo, n := 0, d.Len(); lo < n; lo += newtonBatch {
		r.load(batchFrom(d, lo, r.rows), 1/r.meanWeight)
		clear(r.weights[min(n-lo, newtonBatch):])
		weight += kernel.Sum(r.weights)
		visit(min(n-lo, newtonBatch))
	}
	return r.posterior.Alpha * float64(r.posterior.Rows) / weight
}

func (r *linearRisk) feature(j int) []float32 { return r.inputs.Values[j*newtonBatch:][:newtonBatch] }

// total returns α·n·risk and its gradient, as the rows of d estimate them. It sets squares, unless it is nil, to the features' mean squares.
func (r *linearRisk) total(d datasets.Data, theta, squares []float64) (sum float64, slope []float64) {
	slope, term := make([]float64, len(theta)), make([]float64, len(theta))
	clear(squares)
	scale := r.eachBlock(d, func(rows int) {
		sum += r.risk(theta, term)
		floats.Add(slope, term)
		for j := range squares {
			squares[j] += kernel.Dot(r.feature(j)[:rows], r.feature(j)) / float64(d.Len())
		}
	})
	floats.Scale(scale, slope)
	return scale * sum, slope
}

// curvature returns the Hessian of α·n·risk, as the rows of d estimate it. It leaves out the terms
// between the layer and the shared outputs, which vanish on average and would spoil its convexity.
//
// Differences in a bias give each row's curvature in the outputs, and with it the terms of all the weights.
func (r *linearRisk) curvature(d datasets.Data, theta []float64) *mat.SymDense {
	const shift = 1.0 / 32
	layer, size := r.posterior.Q.Blocks[0], len(theta)
	inputs, biases := layer.Inputs, layer.Units*layer.Inputs
	h, bends := mat.NewSymDense(size, nil), kernel.Alloc(layer.Units*newtonBatch)
	moved, above, below := slices.Clone(theta), make([]float64, size), make([]float64, size)
	r.seconds, r.fourths = make([]float64, inputs), make([]float64, inputs)
	scale := r.eachBlock(d, func(rows int) {
		for j, squares := 0, r.bent[:rows]; j < inputs; j++ {
			kernel.Square(squares, r.feature(j))
			r.seconds[j], r.fourths[j] = r.seconds[j]+kernel.Sum(squares), r.fourths[j]+kernel.Dot(squares, squares)
		}
		for b := biases; b < size; b++ {
			moved[b] = theta[b] + shift
			r.risk(moved, above)
			copy(bends, r.Value(r.rowSlopes))
			moved[b] = theta[b] - shift
			r.risk(moved, below)
			kernel.Sub(bends, bends, r.Value(r.rowSlopes))
			moved[b] = theta[b]
			for i := range b + 1 {
				if b < layer.Size() || i >= layer.Size() {
					h.SetSym(i, b, h.At(i, b)+above[i]-below[i])
				}
			}
			for unit, other := b-biases, 0; unit < layer.Units && other <= unit; other++ {
				r.addWeights(h, other*inputs, unit*inputs, bends[other*newtonBatch:])
			}
		}
	})
	h.ScaleSym(scale/(2*shift), h)
	return h
}

// addWeights adds Σ bend·x·xᵀ, over the loaded rows, to the block of h that starts at (top, left).
func (r *linearRisk) addWeights(h *mat.SymDense, top, left int, bends []float32) {
	inputs := len(r.posterior.Features)
	for j := range inputs {
		kernel.Mul(r.bent[j*newtonBatch:][:newtonBatch], r.feature(j), bends)
	}
	// The block is symmetric, so a band of its columns needs only the rows down to its end.
	const band = 16
	sums := make([]float32, inputs*band)
	for hi := inputs; hi > 0; hi -= band {
		lo := max(hi-band, 0)
		columns := kernel.Dense(r.inputs.Values[lo*newtonBatch:], hi-lo, newtonBatch).T()
		r.multiplier.Mul(kernel.Dense(sums, hi, hi-lo), kernel.Dense(r.bent, hi, newtonBatch), columns, nil)
		for j := lo; j < hi; j++ {
			for i := range j + 1 {
				sum := h.At(top+i, left+j) + float64(sums[i*(hi-lo)+j-lo])
				h.SetSym(top+i, left+j, sum)
				h.SetSym(top+j, left+i, sum)
			}
		}
	}
}
