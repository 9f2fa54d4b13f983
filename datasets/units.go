package datasets

import (
	"fmt"
	"math"
)

// Units numbers from 0 the sets of rows that a split keeps whole: groups, and copies of a
// row. It returns the unit of each row in view, and the number of units.
//
// Rows with equal inputs are copies, unless they are the repeats that independent draws
// give when inputs take few values. They are taken for such repeats if they are more than
// three rows and a twentieth of all, or if most rows repeat and the frequencies of their
// values explain it. Repeats that agree in their targets too are put to the same test.
func (s Splitter) Units(d Data) (unit []int32, count int, err error) {
	n := d.Len()
	sets := make(forest, n)
	first := map[int32]int32{}
	for i := range int32(n) {
		sets[i] = i
		row := d.Stored(int(i))
		if s.Group != nil && row >= len(s.Group) || s.Time != nil && row >= len(s.Time) {
			return nil, 0, fmt.Errorf("datasets: stored row %d has no group or time: give one for each stored row", row)
		}
		if s.Group == nil || s.Group[row] < 0 {
			continue
		}
		if other, ok := first[s.Group[row]]; ok {
			sets.join(i, other)
		} else {
			first[s.Group[row]] = i
		}
	}
	if !s.IgnoreCopies && d.Inputs > 0 && sets.joinCopies(d, d.Inputs, s.Wary) && d.Targets > 0 {
		sets.joinCopies(d, d.Inputs+d.Targets, s.Wary)
	}
	unit = make([]int32, n)
	for i := range int32(n) {
		if root := sets.root(i); root == i {
			unit[i] = int32(count)
			count++
		} else {
			unit[i] = unit[root]
		}
	}
	return unit, count, nil
}

// forest holds disjoint sets of rows, each rooted at its first.
type forest []int32

func (f forest) root(i int32) int32 {
	for f[i] != i {
		f[i] = f[f[i]]
		i = f[i]
	}
	return i
}

func (f forest) join(a, b int32) {
	a, b = f.root(a), f.root(b)
	f[max(a, b)] = min(a, b)
}

// joinCopies joins the rows that are copies in their first width values, inputs then
// targets. It reports whether it left equal rows apart.
func (f forest) joinCopies(d Data, width int, wary bool) (apart bool) {
	n := d.Len()
	first := make(map[uint64]int32, n)
	original, repeats := make([]int32, n), make([]int32, n)
	for i := range int32(n) {
		h := d.hash(int(i), 0, width)
		if _, ok := first[h]; !ok {
			first[h] = i
		}
		original[i] = first[h]
		repeats[original[i]]++
	}
	var expected []float64
	common := max(3, n/20)
	if 4*len(first) < n {
		expected = d.expectedRepeats(width)
	} else if wary {
		common = n
	}
	for i, o := range original {
		if m := int(repeats[o]); m > common || m > 1 && expected != nil && 10*expected[o] > float64(m) {
			apart = true
		} else {
			f.join(int32(i), o)
		}
	}
	return apart
}

// expectedRepeats returns how many rows would equal each one if its source columns were independent.
func (d Data) expectedRepeats(width int) []float64 {
	n := d.Len()
	expected := make([]float64, n)
	for i := range expected {
		expected[i] = float64(n)
	}
	for from, to := 0, 1; from < width; from, to = to, to+1 {
		for to < len(d.Column) && d.Column[to] == d.Column[from] {
			to++
		}
		rows := map[uint64]int{}
		for i := range n {
			rows[d.hash(i, from, to)]++
		}
		for i := range n {
			expected[i] *= float64(rows[d.hash(i, from, to)]) / float64(n)
		}
	}
	return expected
}

// hash digests the values from ≤ j < to of row i, counting inputs and then targets.
func (d Data) hash(i, from, to int) (h uint64) {
	x := d.X[d.Stored(i)*d.Inputs:][:d.Inputs]
	for j := from; j < to; j++ {
		var v float64
		if j < len(x) {
			v = float64(x[j])
		} else {
			v = d.Target(i, j-len(x))
		}
		h = mix(h ^ math.Float64bits(v+0)) // −0 + 0 is +0
	}
	return h
}

// mix is one step of the SplitMix64 generator.
func mix(z uint64) uint64 {
	z += 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
