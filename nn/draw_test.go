package nn

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/temper/temper/datasets"
)

// byDefinition applies layers with tanh between them to one row, in float64.
func byDefinition(layers []Dense, h []float64) []float64 {
	for l, layer := range layers {
		next := make([]float64, layer.Units)
		for u := range next {
			next[u] = float64(layer.Bias[u])
			for i, x := range h {
				next[u] += float64(layer.Weights[u*layer.Inputs+i]) * x
			}
			if l < len(layers)-1 {
				next[u] = math.Tanh(next[u])
			}
		}
		h = next
	}
	return h
}

func TestDrawsComputeTheirNetworkHoweverSparse(t *testing.T) {
	const rows = 21
	random, widths := rand.New(rand.NewPCG(1, 2)), []int{17, 9, 20, 3}
	numbers := func(n int, share float64) []float32 {
		x := make([]float32, n)
		for i := range x {
			if random.Float64() < share {
				x[i] = float32(random.NormFloat64())
			}
		}
		return x
	}
	for _, share := range []float64{1, 0.6, 0.25, 0.1, 0} {
		var layers []Dense
		for l, units := range widths[1:] {
			layers = append(layers, Dense{Inputs: widths[l], Units: units, Weights: numbers(widths[l]*units, share), Bias: numbers(units, 1)})
		}
		draws := []Draw{NewDraw(layers, Tanh)}
		features := DropUnused(draws, Raw(widths[0]))
		if first := draws[0].Layers[0]; share == 1 && first.sparse != nil || share == 0.25 && first.sparse == nil {
			t.Errorf("a layer with a share %v of its weights has the wrong product", share)
		}
		if share == 0 && len(features) > 0 {
			t.Errorf("a network with no weights uses %v", features)
		}

		d := datasets.Data{X: numbers(rows*widths[0], 1), Inputs: widths[0]}
		batch, all := NewBatch(d, features, rows, nil), make([]int32, rows)
		for i := range all {
			all[i] = int32(i)
		}
		batch.Load(all)
		got := draws[0].Apply(&Workspace{}, batch.Values, rows)
		for i := range rows {
			x := make([]float64, d.Inputs)
			for j := range x {
				x[j] = d.Input(i, j)
			}
			for k, want := range byDefinition(layers, x) {
				if !(math.Abs(float64(got[k*rows+i])-want) < 1e-4) {
					t.Errorf("share %v, row %d: output %d is %v, want %v", share, i, k, got[k*rows+i], want)
				}
			}
		}
	}
}
