// Package trait finds what a family does by trying it on a layer of one weight, so that any family can be asked.
package trait

import "github.com/temper/temper/variational"

// Gated reports whether a family can drop weights.
func Gated(family variational.Family) bool {
	q, ok := smallest(family)
	return ok && q.Gated()
}

// Correlated reports whether a family learns a joint law of the parameters.
func Correlated(family variational.Family) bool {
	q, ok := smallest(family)
	return ok && q.Noise != nil
}

func smallest(family variational.Family) (q *variational.Distribution, ok bool) {
	layer := &variational.Block{Inputs: 1, Units: 1, Group: []int32{0}, Mean: []float32{0, 0}, LogSD: []float32{0, 0}}
	q = &variational.Distribution{Blocks: []*variational.Block{layer}}
	return q, q.Join(family) == nil
}
