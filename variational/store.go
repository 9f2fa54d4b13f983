package variational

import (
	"errors"
	"fmt"
	"slices"

	"github.com/temper/temper/internal/maths"
)

// Arrays holds the bulk of a distribution by name, for a file. The rest of it is its JSON encoding.
type Arrays struct {
	Floats map[string][]float32
	Ints   map[string][]int32
}

// Store adds the arrays of q to a. Of a pruned block it stores only what is kept, unless whole is set.
func (q *Distribution) Store(a Arrays, whole bool) {
	if q.Mixing != nil {
		a.Floats["mixing"] = q.Mixing
	}
	for _, b := range q.Blocks {
		mean, logSD := b.Mean, b.LogSD
		if b.pruned() && !whole {
			kept := []int32{}
			mean, logSD = []float32{}, []float32{}
			for i, l := range b.Logit {
				if l == Open {
					kept, mean, logSD = append(kept, int32(i)), append(mean, b.Mean[i]), append(logSD, b.LogSD[i])
				}
			}
			a.Ints[b.Name+".kept"] = kept
		} else if b.Logit != nil {
			a.Floats[b.Name+".logit"] = b.Logit
		}
		a.Floats[b.Name+".mean"], a.Floats[b.Name+".log_sd"] = mean, logSD
		for name, x := range b.optional() {
			if *x != nil {
				a.Floats[b.Name+name] = *x
			}
		}
		if b.Group != nil {
			a.Ints[b.Name+".group"], a.Floats[b.Name+".group_logit"] = b.Group, b.GroupLogit
		}
	}
}

// Load completes a distribution that was decoded from JSON with the arrays that Store gave, and checks it.
func (q *Distribution) Load(a Arrays) error {
	var total float64
	for _, b := range q.Blocks {
		if b == nil || b.Inputs < 0 || b.Units < 1 {
			return errors.New("a block has no shape")
		}
		total += float64(b.Units) * (float64(b.Inputs) + 1)
		if total > MaxParameters {
			return fmt.Errorf("the model has more than %d parameters", MaxParameters)
		}
		if !b.load(a) || !b.valid() {
			return fmt.Errorf("the parameters of %s are missing or impossible", b.Name)
		}
	}
	q.Mixing = a.Floats["mixing"]
	if n := q.Size(); q.Mixing != nil && (len(q.Mixing) != n*(n-1)/2 || slices.ContainsFunc(q.Mixing, notFinite)) {
		return errors.New("the correlations of the parameters are impossible")
	}
	for k, b := range q.Blocks {
		if gates := q.unitGates(k); gates != nil && len(gates) != b.Units {
			return fmt.Errorf("the units of %s do not have a gate each", b.Name)
		}
	}
	return nil
}

// load takes the block's arrays from a, and reports whether what it keeps fits its shape.
func (b *Block) load(a Arrays) bool {
	b.Mean, b.LogSD, b.Logit = a.Floats[b.Name+".mean"], a.Floats[b.Name+".log_sd"], a.Floats[b.Name+".logit"]
	b.Group, b.GroupLogit = a.Ints[b.Name+".group"], a.Floats[b.Name+".group_logit"]
	for name, x := range b.optional() {
		*x = a.Floats[b.Name+name]
	}
	kept, pruned := a.Ints[b.Name+".kept"]
	if !pruned {
		return true
	}
	mean, logSD := b.Mean, b.LogSD
	if len(mean) != len(kept) || len(logSD) != len(kept) || !within(kept, b.Size()) {
		return false
	}
	b.Mean, b.LogSD, b.Logit = filled(b.Size(), 0), filled(b.Size(), startLogSD), filled(b.Size(), Closed)
	for k, i := range kept {
		b.Mean[i], b.LogSD[i], b.Logit[i] = mean[k], logSD[k], Open
	}
	return true
}

// valid reports whether the block's arrays have their lengths, and its numbers are possible.
func (b *Block) valid() bool {
	p := &b.Prior
	for _, x := range [][]float32{b.Logit, b.Stride, p.Mean, p.LogSD, p.Logit} {
		if x != nil && len(x) != b.Size() {
			return false
		}
	}
	for _, x := range [][]float32{b.Mean, b.LogSD, b.Logit, b.GroupLogit, p.Mean, p.LogSD, p.Logit, p.GroupLogit} {
		if slices.ContainsFunc(x, notFinite) {
			return false
		}
	}
	isChance := func(p float64) bool { return p > 0 && p < 1 }
	switch {
	case len(b.Mean) != b.Size(), len(b.LogSD) != b.Size(), !(p.SD > 0):
		return false
	case p.GroupLogit != nil && len(p.GroupLogit) != len(b.GroupLogit):
		return false
	case b.Logit != nil && !isChance(p.Inclusion):
		return false
	case b.Group == nil && b.GroupLogit == nil:
		return true
	}
	return b.Logit != nil && len(b.Group) == b.Inputs && within(b.Group, len(b.GroupLogit)) && isChance(p.GroupInclusion)
}

// optional names the arrays that a block may lack.
func (b *Block) optional() map[string]*[]float32 {
	p := &b.Prior
	return map[string]*[]float32{
		".stride":     &b.Stride,
		".prior_mean": &p.Mean, ".prior_log_sd": &p.LogSD, ".prior_logit": &p.Logit, ".prior_group_logit": &p.GroupLogit,
	}
}

func notFinite(v float32) bool { return !maths.Finite(float64(v)) }

func within(indices []int32, n int) bool {
	return !slices.ContainsFunc(indices, func(i int32) bool { return i < 0 || int(i) >= n })
}
