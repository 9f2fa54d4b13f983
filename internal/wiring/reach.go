package wiring

import (
	"cmp"
	"slices"

	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
)

// Reach says, for each input of a model and for the units and inputs of each layer, how likely it is to have an
// open path to an output. Above ½ it is live.
type Reach struct {
	Inputs             []float64
	Units, LayerInputs map[string][]float64
}

// Reach follows the graph back from its result. Through returns the reach of a layer's inputs, given which of its
// units are live. A step that is none of the library's is taken to need all that it reads. The pixels
// of a channel, and a convolution's taps on it, are live together; to a dense layer each input is a channel.
func (g *Graph) Reach(through func(layer string, live []bool) []float64) Reach {
	r := Reach{Units: map[string][]float64{}, LayerInputs: map[string][]float64{}}
	reach := make([][]float64, len(g.Steps))
	for k, s := range g.Steps {
		reach[k] = make([]float64, s.height)
	}
	raise := func(step, unit int, chance float64) { reach[step][unit] = max(reach[step][unit], chance) }
	raiseChannels := func(step int, chances []float64) {
		for unit := range reach[step] {
			raise(step, unit, chances[unit%len(chances)])
		}
	}
	for unit := range reach[g.Result] {
		raise(g.Result, unit, 1)
	}
	for k := len(g.Steps) - 1; k > 0; k-- {
		switch s := g.Steps[k]; {
		case s.Layer != nil:
			name := s.Layer.Name
			r.Units[name] = byChannel(reach[k], s.Layer.Units)
			inputs := through(name, Live(r.Units[name]))
			channels := byChannel(inputs, cmp.Or(s.Layer.Window.Channels, len(inputs)))
			r.LayerInputs[name] = slices.Repeat(channels, len(inputs)/len(channels))
			raiseChannels(s.Inputs[0], channels)
		case s.pools():
			raiseChannels(s.Inputs[0], byChannel(reach[k], s.Window.Channels))
		case s.foreign != "":
			for _, input := range s.Inputs {
				for unit := range reach[input] {
					raise(input, unit, 1)
				}
			}
		default:
			for unit, chance := range reach[k] {
				g.eachSource(s, unit, func(step, unit int) { raise(step, unit, chance) })
			}
		}
	}
	r.Inputs = reach[0]
	return r
}

// Live reports which chances are above ½.
func Live(reach []float64) []bool {
	live := make([]bool, len(reach))
	for i, chance := range reach {
		live[i] = chance > 0.5
	}
	return live
}

// eachSource visits the units of earlier steps that a unit of a gathering or a unitwise step reads.
func (g *Graph) eachSource(s Step, unit int, visit func(step, unit int)) {
	if s.Op != gatherOp {
		for _, input := range s.Inputs {
			visit(input, unit)
		}
	} else if row := s.Units[unit]; row != op.Zero {
		input, within := op.Locate(row, g.heights(s))
		visit(s.Inputs[input], within)
	}
}

func (g *Graph) heights(s Step) []int {
	heights := make([]int, len(s.Inputs))
	for i, input := range s.Inputs {
		heights[i] = g.Steps[input].height
	}
	return heights
}

// Sources returns, for each input of each layer, the one input of the model of which it is a fixed function. If there
// is none it gives a negative number, which is alike for the inputs that come from one filter or one channel of images.
func (g *Graph) Sources() map[string][]int {
	byLayer, byStep, used := map[string][]int{}, make([][]int, len(g.Steps)), 0
	fresh := func(n, channels int) []int {
		sources := make([]int, n)
		for i := range sources {
			sources[i] = -1 - used - i%channels
		}
		used += channels
		return sources
	}
	for k, s := range g.Steps {
		channels := cmp.Or(s.Window.Channels, s.height)
		if s.Layer != nil {
			channels, byLayer[s.Layer.Name] = s.Layer.Units, byStep[s.Inputs[0]]
			if w := kernel.Window(s.Layer.Window); Convolves(*s.Layer) {
				byLayer[s.Layer.Name] = fresh(w.Taps(), w.Channels)
			}
		}
		byStep[k] = fresh(s.height, channels)
		for unit := range byStep[k] {
			if k == 0 {
				byStep[k][unit] = unit
			} else if s.Op == gatherOp || operators[s.Op].unitwise && len(s.Inputs) == 1 {
				g.eachSource(s, unit, func(step, from int) { byStep[k][unit] = byStep[step][from] })
			}
		}
	}
	return byLayer
}
