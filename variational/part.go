package variational

import "github.com/temper/temper/internal/kernel"

// Part is a copy of a network's distribution without its closed inputs and units.
// A fit trains it in place of the whole, and so speeds up as they close.
type Part struct {
	*Distribution
	// Inputs lists the inputs of the whole that remain.
	Inputs []int

	whole *Distribution
	index [][]int // for each block, the whole's number for each parameter
}

// OpenPart returns the part of q that is open, or nil if that is all of it.
func (q *Distribution) OpenPart() *Part {
	if !q.Chain {
		return nil
	}
	p, smaller := &Part{Distribution: &Distribution{Chain: true}, whole: q}, false
	for k, b := range q.Blocks {
		inputs := openOnes(b.Inputs, func(i int) bool { return b.Group == nil || b.GroupLogit[b.Group[i]] != Closed })
		gates := q.unitGates(k)
		units := openOnes(b.Units, func(u int) bool { return gates == nil || gates[u] != Closed })
		if k == 0 {
			p.Inputs = inputs
		}
		smaller = smaller || len(inputs) < b.Inputs
		p.Blocks = append(p.Blocks, &Block{Name: b.Name, Inputs: len(inputs), Units: len(units), Prior: b.Prior})
		var weights, biases []int
		for _, u := range units {
			for _, i := range inputs {
				weights = append(weights, u*b.Inputs+i)
			}
			biases = append(biases, b.Units*b.Inputs+u)
		}
		p.index = append(p.index, append(weights, biases...))
	}
	if !smaller {
		return nil
	}
	for k, b := range p.Blocks {
		whole, index := q.Blocks[k], p.index[k]
		b.Mean, b.LogSD, b.Logit = pick(whole.Mean, index), pick(whole.LogSD, index), pick(whole.Logit, index)
		prior := &b.Prior
		prior.Mean, prior.LogSD, prior.Logit = pick(prior.Mean, index), pick(prior.LogSD, index), pick(prior.Logit, index)
	}
	return p
}

// WriteBack copies what the part has learnt into the whole.
func (p *Part) WriteBack() {
	for k, b := range p.Blocks {
		whole := p.whole.Blocks[k]
		whole.Prior.SD, whole.Prior.Inclusion = b.Prior.SD, b.Prior.Inclusion
		for j, i := range p.index[k] {
			whole.Mean[i], whole.LogSD[i] = b.Mean[j], b.LogSD[j]
			if b.Logit != nil {
				whole.Logit[i] = b.Logit[j]
			}
		}
	}
}

// openOnes lists the numbers below n that are open. If none is it lists 0, since a layer cannot be empty.
func openOnes(n int, open func(int) bool) (list []int) {
	for i := range n {
		if open(i) {
			list = append(list, i)
		}
	}
	if list == nil && n > 0 {
		return []int{0}
	}
	return list
}

func pick(x []float32, index []int) []float32 {
	if x == nil {
		return nil
	}
	picked := kernel.Alloc(len(index))
	for j, i := range index {
		picked[j] = x[i]
	}
	return picked
}
