package wiring

import "slices"

// LongestPath returns the weights of the longest run of dense layers from the input to the result, by layer, unit and
// input. A layer's inputs are the units of the one before it, and the last layer's units are the outputs. The path is
// empty if no input reaches an output. It is nil if the graph has a step whose units cannot be followed.
func (g *Graph) LongestPath(parameters func(layer string) []float32) [][][]float64 {
	// Depth counts the layers up to a layer, and the input as one. It is 0 where no input reaches the layer.
	depth := make([]int, len(g.Steps))
	depth[0] = 1
	for k := 1; k < len(g.Steps); k++ {
		switch s := g.Steps[k]; {
		case s.Op == affineOp && !Convolves(*s.Layer):
			if before, ok := g.deepestOrigin(s.Inputs[0], depth); ok {
				depth[k] = depth[before] + 1
			}
		case s.Op != gatherOp && !operators[s.Op].unitwise:
			return nil
		}
	}
	path := [][][]float64{}
	for read := g.Result; ; {
		k, ok := g.deepestOrigin(read, depth)
		if !ok || k == 0 {
			slices.Reverse(path)
			return path
		}
		layer := g.weightsByOrigin(k, depth, parameters(g.Steps[k].Layer.Name))
		if len(path) == 0 {
			layer = g.byOutput(k, layer)
		}
		path, read = append(path, layer), g.Steps[k].Inputs[0]
	}
}

// eachOrigin visits the units of layers, and the inputs, of which a unit is a fixed function.
func (g *Graph) eachOrigin(step, unit int, visit func(step, unit int)) {
	if s := g.Steps[step]; step == 0 || s.Op == affineOp {
		visit(step, unit)
	} else {
		g.eachSource(s, unit, func(step, unit int) { g.eachOrigin(step, unit, visit) })
	}
}

// deepestOrigin returns the deepest of a step's origins that the input reaches, if there is one.
func (g *Graph) deepestOrigin(step int, depth []int) (deepest int, ok bool) {
	most := 0
	for unit := range g.Steps[step].height {
		g.eachOrigin(step, unit, func(origin, _ int) {
			if depth[origin] > most {
				deepest, most = origin, depth[origin]
			}
		})
	}
	return deepest, most > 0
}

// weightsByOrigin returns the weights of the layer at step k on the units of its deepest origin.
func (g *Graph) weightsByOrigin(k int, depth []int, parameters []float32) [][]float64 {
	read := g.Steps[k].Inputs[0]
	before, _ := g.deepestOrigin(read, depth)
	inputs, weights := g.Steps[read].height, zeros(g.Steps[k].height, g.Steps[before].height)
	for input := range inputs {
		g.eachOrigin(read, input, func(origin, from int) {
			if origin != before {
				return
			}
			for unit, row := range weights {
				row[from] += float64(parameters[unit*inputs+input])
			}
		})
	}
	return weights
}

// byOutput puts the weights of the layer at step k in the order of the outputs that its units feed.
func (g *Graph) byOutput(k int, weights [][]float64) [][]float64 {
	ordered := zeros(g.Steps[g.Result].height, len(weights[0]))
	for output := range ordered {
		g.eachOrigin(g.Result, output, func(origin, unit int) {
			if origin == k {
				ordered[output] = weights[unit]
			}
		})
	}
	return ordered
}

func zeros(rows, columns int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, rows*columns), columns))
}
