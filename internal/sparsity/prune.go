// Package sparsity decides which inputs, units and weights of a model stay: when a fit reviews its gates, what it
// closes, and how it goes on without that.
package sparsity

import (
	"slices"

	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/internal/wiring"
	"github.com/temper/temper/variational"
)

// Network is a distribution, with the graph of its model.
type Network struct {
	Q     *variational.Distribution
	Graph *wiring.Graph
	// Columns numbers the source column of each input of the model. It is needed only for questions about columns.
	Columns []int
}

// SetGroups gives a group to each input of the layers that have none. Inputs from one column or filter share theirs.
func (n Network) SetGroups() {
	for name, sources := range n.Graph.Sources() {
		b := n.Q.Block(name)
		if b.Group != nil {
			continue
		}
		numbers := map[int]int32{}
		for _, source := range sources {
			key := source
			if source >= 0 && n.Columns != nil {
				key = n.Columns[source]
			}
			if _, ok := numbers[key]; !ok {
				numbers[key] = int32(len(numbers))
			}
			b.Group = append(b.Group, numbers[key])
		}
	}
}

// eachInputGroup visits the open groups whose inputs come from a column.
func (n Network) eachInputGroup(visit func(b *variational.Block, group, column int)) {
	sources := n.Graph.Sources()
	for _, b := range n.grouped() {
		seen := make([]bool, len(b.Gates.GroupLogit))
		for i, source := range sources[b.Name] {
			if group := b.Group[i]; source >= 0 && n.Columns != nil && !seen[group] && !closed(b, i) {
				seen[group] = true
				visit(b, int(group), n.Columns[source])
			}
		}
	}
}

// grouped returns the blocks with gates on groups.
func (n Network) grouped() []*variational.Block {
	return slices.DeleteFunc(slices.Clone(n.Q.Blocks), func(b *variational.Block) bool {
		return b.Gates == nil || b.Gates.GroupLogit == nil
	})
}

// closed reports whether the gate on the group of a gated layer's input is closed for good.
func closed(b *variational.Block, input int) bool {
	return b.Gates.GroupLogit != nil && b.Gates.GroupLogit[b.Group[input]] == variational.Closed
}

// reach follows the graph back from its outputs. An input of a gated layer has the chance that the given function
// finds from the logits of its group and of its likeliest weight to a live unit.
func (n Network) reach(chance func(group, weight float32) float64) wiring.Reach {
	return n.Graph.Reach(func(layer string, live []bool) []float64 {
		b := n.Q.Block(layer)
		inputs := make([]float64, b.Inputs)
		if !slices.Contains(live, true) {
			return inputs
		}
		if b.Gates == nil {
			return slices.Repeat([]float64{1}, b.Inputs)
		}
		likeliest := slices.Repeat([]float32{variational.Closed}, b.Inputs)
		for u, alive := range live {
			for i := 0; alive && i < b.Inputs; i++ {
				likeliest[i] = max(likeliest[i], b.Gates.Logit[u*b.Inputs+i])
			}
		}
		for i, weight := range likeliest {
			group := float32(variational.Open)
			if b.Gates.GroupLogit != nil {
				group = b.Gates.GroupLogit[b.Group[i]]
			}
			inputs[i] = chance(group, weight)
		}
		return inputs
	})
}

// likely is the probability of the less likely gate, and possible is 1 unless one is closed for good.
func likely(group, weight float32) float64 { return maths.Sigmoid(float64(min(group, weight))) }

func possible(group, weight float32) float64 {
	if min(group, weight) == variational.Closed {
		return 0
	}
	return 1
}

// Inclusion returns, for each of so many columns, the probability that it has an open path to an output.
func (n Network) Inclusion(columns int) []float64 {
	inclusion := make([]float64, columns)
	for j, chance := range n.reach(likely).Inputs[:len(n.Columns)] {
		inclusion[n.Columns[j]] = max(inclusion[n.Columns[j]], chance)
	}
	return inclusion
}

// costs returns, for each column that has an open group, by how much the KL would fall if its groups closed.
func (n Network) costs() map[int]float64 {
	costs, weights := map[int]float64{}, map[*variational.Block][]float64{}
	n.eachInputGroup(func(b *variational.Block, group, column int) {
		if weights[b] == nil {
			weights[b] = b.GroupKL()
		}
		costs[column] += weights[b][group] - maths.Logit(b.Gates.Prior.Group(group))
	})
	return costs
}

// Close closes the groups of the given columns, and then those of every input and unit that has no path of kept
// weights to an output. Closed groups never open again.
func (n Network) Close(columns map[int]bool) {
	n.eachInputGroup(func(b *variational.Block, group, column int) {
		if columns[column] {
			b.Gates.GroupLogit[group] = variational.Closed
		}
	})
	reach := n.reach(likely)
	for _, b := range n.grouped() {
		gates, open := slices.Repeat([]float32{variational.Closed}, len(b.Gates.GroupLogit)), 0.0
		for i, live := range wiring.Live(reach.LayerInputs[b.Name]) {
			if group := b.Group[i]; live && gates[group] == variational.Closed {
				gates[group] = variational.Open
				open++
			}
		}
		b.Gates.GroupLogit = gates
		if prior := &b.Gates.Prior; prior.Learnt {
			prior.GroupInclusion = prior.Rate(open, len(gates))
		}
	}
	n.SetUnitGates()
}

// SetUnitGates closes the gate of each unit from which only closed groups lead on, and opens the others.
func (n Network) SetUnitGates() {
	reach := n.reach(func(group, _ float32) float64 { return possible(group, variational.Open) })
	for _, b := range n.Q.Blocks {
		if b.Gates == nil {
			continue
		}
		b.Gates.UnitLogit = slices.Repeat([]float32{variational.Open}, b.Units)
		for u, live := range wiring.Live(reach.Units[b.Name]) {
			if !live {
				b.Gates.UnitLogit[u] = variational.Closed
			}
		}
	}
}

// Prune fixes every gate at Open or Closed, whichever is likelier. It also closes what has no open path to an output.
func (n Network) Prune() {
	n.Close(nil)
	reach := n.reach(likely)
	for _, b := range n.Q.Blocks {
		if b.Gates != nil {
			prune(b, wiring.Live(reach.Units[b.Name]))
		}
	}
}

func prune(b *variational.Block, live []bool) {
	open, paid := 0.0, 0 // the gates that are open, and those that count in the KL
	for i := range b.Gates.Logit {
		unit, isBias := b.Unit(i), i >= b.Units*b.Inputs
		if b.Gates.UnitLogit[unit] == variational.Open && (isBias || !closed(b, i%b.Inputs)) {
			paid++
		}
		if live[unit] && b.Kept(i) {
			b.Gates.Logit[i] = variational.Open
			open++
		} else {
			b.Gates.Logit[i] = variational.Closed
		}
	}
	if prior := &b.Gates.Prior; prior.Learnt {
		prior.Inclusion = prior.Rate(open, paid)
	}
}
