package validate

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLuckyColumnsDoNotVouchForOneAnother(t *testing.T) {
	const tables = 400
	rng, fooled := rand.New(rand.NewPCG(1, 2)), 0
	for range tables {
		z := make([]float64, 50)
		for j := range z {
			z[j] = 1.1 * rng.NormFloat64() // folds share their training rows, which spreads the scores a little
		}
		if slices.Max(inclusions(z)) > 0.5 {
			fooled++
		}
	}
	if fooled > tables*15/100 {
		t.Errorf("a column counts as used in %d of %d tables of noise", fooled, tables)
	}
	if p := inclusions([]float64{2.4, 0, 0})[0]; p <= 0.5 {
		t.Errorf("one clear column of three has an inclusion of %.2f", p)
	}
}
