package independence

import (
	"math"
	"slices"

	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/model/internal/list"
)

const (
	// continuous is the number of values from which an input is a measurement, and not a code.
	continuous = 30
	// mostCopies is the size of the largest cluster of near copies that is looked for.
	mostCopies = 128
	// A search takes from minProbes to maxProbes rows, within probeBudget subtractions.
	minProbes, maxProbes, probeBudget = 100, 1000, 5e8
)

// neighbour is a row, with its squared distance from another.
type neighbour struct {
	row      int
	distance float32
}

// hasNearCopies reports whether rows come in tight clusters, as copies with a little noise do.
//
// Among independent rows in d dimensions, a row's k-th neighbour is under 1/t as far as the next with chance t^(−k·d).
// So it is a sign if most rows have such a step of 10 in three or more dimensions. In any number, it is a sign if the
// rows before a step of 2 have targets more like the row's own than has the one after it.
func (c *cells) hasNearCopies() bool {
	inputs := slices.DeleteFunc(slices.Clone(c.ranks), func(r ranking) bool { return r.distinct < continuous })
	if len(inputs) < 3 { // among so few, the ties of a rounded input would make the steps
		inputs = slices.DeleteFunc(inputs, func(r ranking) bool { return 10*r.distinct < c.rows })
	}
	if len(inputs) == 0 {
		return false
	}
	rows := distinctIn(inputs) // equal rows are another check's business
	probes := min(len(rows), max(minProbes, min(maxProbes, probeBudget/(len(rows)*len(inputs)))))
	distances := make([]float32, len(rows))
	return c.clustered(rows, probes, len(inputs) >= 3, func(row int) []neighbour { return nearestTo(row, inputs, distances) })
}

// clustered looks for those signs about so many of some rows, whose nearest neighbours a function gives. Wide says that
// they have three dimensions or more.
func (c *cells) clustered(rows []int, probes int, wide bool, nearestTo func(row int) []neighbour) bool {
	var alike evidence
	var within float64
	// The square leaves little of the gaps that a smooth function has between neighbours.
	unlike := func(a, b int) float64 {
		gap := c.gap(rows[a], rows[b])
		return min(gap*gap, 1)
	}
	tight := 0
	for p := range probes {
		row := p * len(rows) / probes
		nearest := nearestTo(row)
		step, after := float32(1), 0 // in squared distances
		for k := 1; k < len(nearest); k++ {
			if ratio := nearest[k].distance / nearest[k-1].distance; ratio > step {
				step, after = ratio, k
			}
		}
		if step > 2*2 {
			inside := nearest[kernel.Mix(uint64(p)+1)%uint64(after)]
			within += unlike(row, inside.row)
			alike.add(unlike(row, nearest[after].row) - unlike(row, inside.row))
		}
		if step > 10*10 && wide {
			tight++
		}
	}
	return 2*tight > probes || alike.exceeds(max(material*float64(probes), 2*within))
}

// distinctIn returns the first of each set of rows that are equal in the inputs, and gives the inputs those alone.
func distinctIn(inputs []ranking) []int {
	rows := partitionBy(len(inputs[0].rank), func(i int) (h uint64) {
		for _, input := range inputs {
			h = kernel.Key(h, uint64(math.Float32bits(input.rank[i])))
		}
		return h
	}).firsts()
	for j, input := range inputs {
		inputs[j].rank = list.Map(rows, func(i int) float32 { return input.rank[i] })
	}
	return rows
}

// nearestTo returns a row's nearest neighbours, in order.
func nearestTo(row int, inputs []ranking, distances []float32) []neighbour {
	clear(distances)
	for _, input := range inputs {
		own := input.rank[row]
		for i, rank := range input.rank {
			distances[i] += (rank - own) * (rank - own)
		}
	}
	return nearestBy(distances)
}

// nearestBy returns the rows with the least of some squared distances, in order, but none with a distance of 0.
func nearestBy(distances []float32) []neighbour {
	most := min(mostCopies, len(distances)/8)
	nearest := make([]neighbour, 0, most+1)
	for i, d := range distances {
		if d == 0 || len(nearest) == most && (most == 0 || d >= nearest[most-1].distance) {
			continue
		}
		at := len(nearest)
		for at > 0 && nearest[at-1].distance > d {
			at--
		}
		nearest = slices.Insert(nearest, at, neighbour{i, d})[:min(len(nearest)+1, most)]
	}
	return nearest
}
