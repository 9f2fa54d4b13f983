package variational

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/nn"
)

// LowRank is the Gaussian family whose covariance is a diagonal plus a matrix of low rank. It finds the few directions
// in which parameters vary most together, at a cost that grows only in proportion to their number.
type LowRank struct {
	// Rank defaults to 8, and is at most 256.
	Rank int
}

// maxRank is the greatest rank that LowRank accepts.
const maxRank = 256

func (LowRank) String() string { return "low-rank" }

// Start implements Family.
func (f LowRank) Start(q *Distribution) error {
	rank := min(cmp.Or(f.Rank, 8), q.Size())
	if f.Rank < 0 || f.Rank > maxRank || rank*q.Size() > MaxParameters {
		return fmt.Errorf("the rank is %d: it must be from 1 to %d, and give the model at most %d loadings",
			f.Rank, maxRank, MaxParameters)
	}
	q.Noise = factors(rank)
	return nil
}

// factors is normal noise with so many common factors. Its shape U has a row of loadings for each factor, and z is
// ε + Uᵀη with each entry scaled to variance 1. The normals are ε and then η.
type factors int

const factorsPrefix = "loadings:"

// NoiseNamed returns the noise of one of this package's families, or nil if the name is none of theirs.
func NoiseNamed(name string) Noise {
	if name == (correlated{}).String() {
		return correlated{}
	}
	text, ok := strings.CutPrefix(name, factorsPrefix)
	if rank, err := strconv.Atoi(text); ok && err == nil && rank > 0 && rank <= maxRank {
		return factors(rank)
	}
	return nil
}

func (r factors) String() string                  { return factorsPrefix + strconv.Itoa(int(r)) }
func (r factors) Size(n int) (shape, normals int) { return n * int(r), n + int(r) }
func (factors) Marginal() nn.Density              { return nil }

// variances returns that of each entry of ε + Uᵀη.
func (r factors) variances(n int, shape []float32) []float32 {
	variances := kernel.Alloc(n)
	kernel.Fill(variances, 1)
	for k := range int(r) {
		kernel.MulAdd(variances, shape[k*n:], shape[k*n:], variances)
	}
	return variances
}

func (r factors) Draw(z, shape, normals []float32) {
	n := len(z)
	copy(z, normals)
	for k := range int(r) {
		kernel.AddScaled(z, z, shape[k*n:], normals[n+k])
	}
	sds := r.variances(n, shape)
	kernel.Sqrt(sds, sds)
	kernel.Div(z, z, sds)
}

// capacitance factorises I + U·Uᵀ, whose determinant is that of the covariance of ε + Uᵀη.
func (r factors) capacitance(n int, shape []float32) (factor *mat.Cholesky, ok bool) {
	m := mat.NewSymDense(int(r), nil)
	for k := range int(r) {
		for j := range k + 1 {
			m.SetSym(k, j, kernel.Dot(shape[k*n:][:n], shape[j*n:]))
		}
		m.SetSym(k, k, m.At(k, k)+1)
	}
	factor = &mat.Cholesky{}
	return factor, factor.Factorize(m)
}

// Negentropy is −½·log of the correlations' determinant.
func (r factors) Negentropy(n int, shape []float32) float64 {
	factor, ok := r.capacitance(n, shape)
	if !ok {
		return math.Inf(1)
	}
	logs := r.variances(n, shape)
	kernel.Log(logs, logs)
	return (kernel.Sum(logs) - factor.LogDet()) / 2
}

func (r factors) Gradient(dShape, shape, normals, z, dz []float32, weight float32) {
	n := len(z)
	variances, pull, along := r.variances(n, shape), kernel.Alloc(n), kernel.Alloc(n)
	for i, variance := range variances {
		pull[i], along[i] = dz[i]/float32(math.Sqrt(float64(variance))), (weight-dz[i]*z[i])/variance
	}
	for k := range int(r) {
		gradient := dShape[k*n:][:n]
		kernel.Mul(gradient, along, shape[k*n:])
		kernel.AddScaled(gradient, gradient, pull, normals[n+k])
	}
	if weight == 0 {
		return
	}
	var inverse mat.SymDense
	if factor, ok := r.capacitance(n, shape); !ok || factor.InverseTo(&inverse) != nil {
		return
	}
	for k := range int(r) {
		for j, gradient := 0, dShape[k*n:][:n]; j < int(r); j++ {
			kernel.AddScaled(gradient, gradient, shape[j*n:], -weight*float32(inverse.At(k, j)))
		}
	}
}
