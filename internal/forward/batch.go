package forward

import (
	"math"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/nn"
)

// Batch computes features for some rows of data at a time, in the layout that models take.
type Batch struct {
	// Values has a row for each feature, and a column for each row of the last Load.
	Values []float32

	data   datasets.Data
	ramps  []ramp
	direct bool      // feature j is input j, unchanged
	picked []int     // the inputs that the features read, if they are only a few of all
	inputs []float32 // like Values, for all the inputs or those that are picked
	rows   []int32
	team   *kernel.Team
	mover  *mover // nil unless the rows are images that are to be moved
	// gather and expand, bound once so that Load allocates nothing
	tasks [2]func(part, parts int)
}

type ramp struct {
	input                int
	scale, shift, lo, hi float32
	// A curve is the sum of start and of its pieces, each of which is a ramp of its own.
	pieces []ramp
	start  float32
	// local, if not nil, is a narrow curve that ends as it starts.
	local *nn.Curve
}

// localWidth is that of a curve on which few values of about unit size fall.
const localWidth = 0.06

// pieces returns the ramps whose sum is a curve less its first Y.
func pieces(c *nn.Curve) (pieces []ramp) {
	for k := 1; k < len(c.X); k++ {
		rise := c.Y[k] - c.Y[k-1]
		slope := rise / (c.X[k] - c.X[k-1])
		pieces = append(pieces, ramp{scale: slope, shift: -slope * c.X[k-1], lo: min(rise, 0), hi: max(rise, 0)})
	}
	return pieces
}

// NewBatch returns a batch that puts rows of d in storage from Model.Storage. A large one is loaded on team, which may be nil.
func NewBatch(storage []float32, d datasets.Data, features []nn.Feature, team *kernel.Team) *Batch {
	size := len(storage) / max(len(features), 1)
	b := &Batch{Values: storage, data: d, direct: len(features) == d.Inputs}
	inf := float32(math.Inf(1))
	for j, f := range features {
		if d.Offset != nil {
			f.Centre -= d.Offset[f.Input]
		}
		r := ramp{input: f.Input, scale: float32(f.Scale), shift: float32(-f.Centre * f.Scale), lo: -inf, hi: inf}
		if f.Min < f.Max {
			r.lo, r.hi = float32(f.Min), float32(f.Max)
		}
		if f.Curve != nil {
			r.pieces, r.start = pieces(f.Curve), f.Curve.Y[0]
			if last := len(f.Curve.X) - 1; r.start == f.Curve.Y[last] && f.Curve.X[last]-f.Curve.X[0] < localWidth {
				r.local = f.Curve
			}
		}
		b.ramps = append(b.ramps, r)
		b.direct = b.direct && f == nn.Feature{Input: j, Scale: 1}
	}
	b.inputs = b.Values
	if !b.direct {
		b.inputs = kernel.Alloc(b.pick() * size)
	}
	if len(b.Values) >= 1<<13 {
		b.team = team
	}
	b.tasks = [...]func(int, int){b.gather, b.expand}
	return b
}

// pick chooses to gather only the inputs that are read, if that is quicker. It returns the number to gather.
func (b *Batch) pick() int {
	read := []int{}
	for _, r := range b.ramps {
		read = append(read, r.input)
	}
	slices.Sort(read)
	if read = slices.Compact(read); 4*len(read) > b.data.Inputs {
		return b.data.Inputs
	}
	for j, r := range b.ramps {
		b.ramps[j].input, _ = slices.BinarySearch(read, r.input)
	}
	b.picked = read
	return len(read)
}

// Load computes the features of the given stored rows.
func (b *Batch) Load(rows []int32) {
	b.rows = rows
	if m := b.mover; m != nil {
		m.rows, b.rows = rows, m.order[:len(rows)]
		b.team.Run(m.task)
	}
	b.team.Run(b.tasks[0])
	if !b.direct {
		b.team.Run(b.tasks[1])
	}
}

func (b *Batch) gather(part, parts int) {
	if b.picked != nil {
		lo, hi := kernel.Share(len(b.picked), 1, part, parts)
		for j, rows, cols := lo, b.rows, b.data.Inputs; j < hi; j++ {
			dst, src := b.inputs[j*len(rows):][:len(rows)], b.data.X[b.picked[j]:]
			for i, row := range rows {
				dst[i] = src[int(row)*cols]
			}
		}
	} else if lo, hi := kernel.Share(b.data.Inputs, 16, part, parts); lo < hi {
		kernel.GatherColumns(b.inputs[:b.data.Inputs*len(b.rows)], b.data.X, b.data.Inputs, b.rows, lo, hi)
	}
}

func (b *Batch) expand(part, parts int) {
	n := len(b.rows)
	lo, hi := kernel.Share(len(b.ramps), 16, part, parts)
	for j := lo; j < hi; j++ {
		r := &b.ramps[j]
		kernel.Ramp(b.Values[j*n:][:n], b.inputs[r.input*n:][:n], r.scale, r.shift, r.lo, r.hi)
		if r.local != nil {
			lookUp(r.local, b.Values[j*n:][:n])
		} else if r.pieces != nil {
			r.bend(b.Values[j*n:][:n])
		}
	}
}

// bend maps some values through the curve.
func (r *ramp) bend(values []float32) {
	var sums, terms [256]float32
	for x := range slices.Chunk(values, len(sums)) {
		sum, term := sums[:len(x)], terms[:len(x)]
		kernel.Fill(sum, r.start)
		for k := range r.pieces {
			p := &r.pieces[k]
			kernel.Ramp(term, x, p.scale, p.shift, p.lo, p.hi)
			kernel.Add(sum, sum, term)
		}
		copy(x, sum)
	}
}

// lookUp is bend for a local curve, and spends little on the values that lie beyond it.
func lookUp(c *nn.Curve, values []float32) {
	first, last, level := c.X[0], c.X[len(c.X)-1], c.Y[0]
	for i, x := range values {
		values[i] = level
		if (x-first)*(last-x) > 0 { // one branch, which is seldom taken
			k := 1
			for x > c.X[k] {
				k++
			}
			values[i] = c.Y[k-1] + (x-c.X[k-1])/(c.X[k]-c.X[k-1])*(c.Y[k]-c.Y[k-1])
		}
	}
}

// RowsFrom fills rows with the stored rows of d from row lo on, and then with its last.
func RowsFrom(d datasets.Data, lo int, rows []int32) []int32 {
	n := min(len(rows), d.Len()-lo)
	if d.Index != nil {
		copy(rows, d.Index[lo:])
	} else {
		for i := range rows[:n] {
			rows[i] = int32(lo + i)
		}
	}
	for i := n; i < len(rows); i++ {
		rows[i] = rows[n-1]
	}
	return rows
}
