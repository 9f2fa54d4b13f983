package nn

import (
	"slices"

	"github.com/temper/temper/internal/kernel"
)

// Dense is a layer with fixed weights.
type Dense struct {
	Inputs, Units int
	// Weights has a row for each unit, and Bias an entry.
	Weights, Bias []float32

	sparse *kernel.Sparse // the same weights, when most are zero
}

// Draw is a network with fixed weights, such as one draw from a posterior.
type Draw struct {
	Layers     []Dense
	Activation Activation
}

// NewDraw returns the network with the given layers, less every unit that has no path to an output.
func NewDraw(layers []Dense, a Activation) Draw {
	layers = slices.Clone(layers)
	for l := len(layers) - 1; l >= 0; l-- {
		if l > 0 {
			used := layers[l].usedInputs()
			layers[l] = layers[l].only(nil, used)
			layers[l-1] = layers[l-1].only(used, nil)
		}
		layers[l].compress()
	}
	return Draw{layers, a}
}

// usedInputs lists the inputs that have a weight other than zero.
func (d Dense) usedInputs() []int {
	used := []int{}
	for i := range d.Inputs {
		for u := range d.Units {
			if d.Weights[u*d.Inputs+i] != 0 {
				used = append(used, i)
				break
			}
		}
	}
	return used
}

// only returns the layer with only the given units and inputs, in rising order. Nil means all.
func (d Dense) only(units, inputs []int) Dense {
	if units != nil && len(units) < d.Units {
		kept := Dense{Inputs: d.Inputs, Units: len(units)}
		for _, u := range units {
			kept.Weights = append(kept.Weights, d.Weights[u*d.Inputs:][:d.Inputs]...)
			kept.Bias = append(kept.Bias, d.Bias[u])
		}
		d = kept
	}
	if inputs != nil && len(inputs) < d.Inputs {
		weights := make([]float32, 0, d.Units*len(inputs))
		for u := range d.Units {
			for _, i := range inputs {
				weights = append(weights, d.Weights[u*d.Inputs+i])
			}
		}
		d = Dense{Inputs: len(inputs), Units: d.Units, Weights: weights, Bias: d.Bias}
	}
	return d
}

// compress chooses the sparse product where it is the faster one.
func (d *Dense) compress() {
	allowed := 2 * len(d.Weights) / 5
	for _, w := range d.Weights {
		if w != 0 {
			allowed--
			if allowed < 0 {
				return
			}
		}
	}
	d.sparse = kernel.Compress(kernel.Dense(d.Weights, d.Units, d.Inputs))
}

// Workspace holds the buffers of Draw.Apply. The zero value is ready to use, by one goroutine.
type Workspace struct {
	multiplier kernel.Multiplier
	buffers    [2][]float32
}

// Apply returns the outputs for x, which has a row for each feature and n columns. The result has a row
// for each output and lives in w. Each column of it depends, to the last bit, on that column of x alone.
func (d Draw) Apply(w *Workspace, x []float32, n int) []float32 {
	for l := range d.Layers {
		layer := &d.Layers[l]
		if len(w.buffers[l%2]) < layer.Units*n {
			w.buffers[l%2] = kernel.Alloc(layer.Units * n)
		}
		out := w.buffers[l%2][:layer.Units*n]
		y, h := kernel.Dense(out, layer.Units, n), kernel.Dense(x[:layer.Inputs*n], layer.Inputs, n)
		if layer.sparse != nil {
			kernel.SparseMul(y, layer.sparse, h, layer.Bias)
		} else {
			w.multiplier.Mul(y, kernel.Dense(layer.Weights, layer.Units, layer.Inputs), h, layer.Bias)
		}
		if l < len(d.Layers)-1 {
			d.Activation.Apply(out)
		}
		x = out
	}
	return x
}

// DropUnused removes from the networks, which take the given features, those that none of them uses.
// It returns the features that remain.
func DropUnused(networks []Draw, features []Feature) []Feature {
	used := []int{}
	for _, d := range networks {
		used = append(used, d.Layers[0].usedInputs()...)
	}
	slices.Sort(used)
	used = slices.DeleteFunc(slices.Compact(used), func(j int) bool { return j >= len(features) })
	for _, d := range networks {
		if len(used) < d.Layers[0].Inputs {
			d.Layers[0] = d.Layers[0].only(nil, used)
			d.Layers[0].compress()
		}
	}
	kept := make([]Feature, len(used))
	for i, j := range used {
		kept[i] = features[j]
	}
	return kept
}
