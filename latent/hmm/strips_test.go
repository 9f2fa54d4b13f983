package hmm

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	lt "github.com/temper/temper/latent/internal/latenttest"
)

func TestStripsAgreeWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for k := 1; k <= 2*stripWidth+1; k++ {
		matrix := make([]float64, k*k)
		for i := range matrix {
			matrix[i] = random.Float64()
		}
		x, got := (&trellis{k: k}).scratch()
		copy(x, matrix)
		var want mat.VecDense
		want.MulVec(mat.NewDense(k, k, matrix).T(), mat.NewVecDense(k, x))
		newStrips(matrix, k).multiply(got, x)
		lt.Close(t, "the product", got, want.RawVector().Data, 1e-12)
	}
}
