package forward

import (
	"context"
	"math/bits"
	"sync"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/parallel"
	"github.com/temper/temper/nn"
)

// BlockRows is the most rows that go through a draw together.
const BlockRows = 192

// Mixture runs the draws of some models, which have the same inputs, on any rows. A row's outputs depend, to the last
// bit, on that row alone. It is safe for concurrent use.
type Mixture struct {
	Parts []*Draws
	// Features are those that are computed for one part, and then for the next.
	Features []nn.Feature

	runners   []runner // of each part
	reader    *reader  // for data with no offsets
	links     links
	blockRows int
	trail     *trail // nil unless it is following
}

// runner runs all the draws of a model.
type runner interface {
	// features lists those that it needs.
	features() []nn.Feature
	// run sets w.result to the model's numbers, by draw, output and row.
	run(w *workspace, load loader) error
}

// loader writes a runner's features from lo up to hi.
type loader func(dst []float32, lo, hi int)

// Mix returns the mixture of some draws.
func Mix(parts ...*Draws) *Mixture {
	m := &Mixture{Parts: parts, blockRows: BlockRows, links: newLinks(parts)}
	small := true
	for _, part := range parts {
		m.runners, m.Features = append(m.runners, part.runner()), append(m.Features, part.runner().features()...)
		small = small && part.Weights() < 100_000*part.Len()
	}
	if small {
		m.blockRows /= 2 // small weights are quick to fetch, so keep the activations in cache
	}
	for m.blockRows > BlockRows/8 && m.blockRows*m.Width() > 1<<21 {
		m.blockRows /= 2
	}
	m.reader = newReader(m.Features, datasets.Data{Inputs: parts[0].Inputs})
	return m
}

// Width returns the number of a row's outputs under all the draws.
func (m *Mixture) Width() int { return len(m.links.all) }

// Each calls visit for each row of d with its outputs, all those of one draw and then the next.
// The slice is valid only during the call. Calls come from up to threads goroutines at once.
func (m *Mixture) Each(d datasets.Data, threads int, visit func(row int, outputs []float64)) error {
	width := m.Width()
	return m.EachBlock(context.Background(), d, threads, func(lo, hi int, outputs []float64) error {
		for i := range hi - lo {
			visit(lo+i, outputs[i*width:][:width])
		}
		return nil
	})
}

// EachBlock is Each for the rows from lo up to hi together, one after another.
func (m *Mixture) EachBlock(ctx context.Context, d datasets.Data, threads int,
	visit func(lo, hi int, outputs []float64) error) error {
	if err := m.Parts[0].CheckRows(d); err != nil {
		return err
	}
	read := m.reader
	if d.Offset != nil {
		read = newReader(m.Features, d)
	}
	size, together := m.blockRows, 1
	if m.trail != nil {
		size, threads = m.trail.rows, 1
		together = min(max(followedNumbers/(size*(read.height+m.Width())), 1), followedBlocks)
	}
	blocks := (d.Len() + size - 1) / size
	return parallel.For(ctx, (blocks+together-1)/together, threads, func(task int) error {
		w := workspaces.Get().(*workspace)
		defer workspaces.Put(w)
		first, count := task*together, min(together, blocks-task*together)
		columns := size
		if m.trail == nil { // few sizes need few plans, and gorgonia takes a batch of one for a scalar
			columns = min(max(1<<bits.Len(uint(d.Len()-first*size-1)), 2), size)
		}
		w.columns, w.inputs = columns, room(w.inputs, count*read.height*columns)
		for b := range count {
			read.gather(share(w.inputs, b, count), d, RowsFrom(d, (first+b)*size, w.rows[:columns]), 0, 1)
		}
		err := m.run(w, read, count)
		for b := 0; b < count && err == nil; b++ {
			lo, hi := (first+b)*size, min((first+b+1)*size, d.Len())
			err = visit(lo, hi, m.links.apply(w, share(w.raw, b, count), hi-lo))
		}
		return err
	})
}

// run sets w.raw from w.inputs, for so many blocks. Each part takes them all in turn, while it is in the cache.
func (m *Mixture) run(w *workspace, read *reader, blocks int) error {
	w.raw = room(w.raw, blocks*m.Width()*w.columns)
	differs := m.trail.advance(w, blocks)
	var inputs []float32
	var feature, output int // the part's first
	load := func(dst []float32, lo, hi int) { read.features.Apply(dst, inputs, w.columns, feature+lo, feature+hi) }
	for k, r := range m.runners {
		for b := range blocks {
			inputs, w.differs = share(w.inputs, b, blocks), share(differs, b, blocks)
			w.result = share(w.raw, b, blocks)[output*w.columns:]
			if err := r.run(w, load); err != nil {
				return err
			}
		}
		feature, output = feature+len(r.features()), output+m.Parts[k].Len()*len(m.Parts[k].Outputs)
	}
	return nil
}

// share returns one of so many equal parts of x.
func share[T any](x []T, part, parts int) []T { return x[part*(len(x)/parts):][:len(x)/parts] }

// workspace is what one goroutine needs to predict. Its float32 matrices have a column for each row of data.
type workspace struct {
	columns int
	rows    [BlockRows]int32
	// raw has the models' numbers for all the parts, and result those of the part that is running.
	inputs, raw, result []float32
	arena, scratch      []float32
	outputs             []float64
	// differs marks the inputs that differ from the last block's, if the mixture is following.
	differs []bool

	operands   [2][]float32
	multiplier kernel.Multiplier
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// span returns so many rows of the arena.
func (w *workspace) span(first, rows int) []float32 {
	return w.arena[first*w.columns:][:rows*w.columns]
}

// matrix views so many rows of the arena, which lie step apart.
func (w *workspace) matrix(first, rows, step int) kernel.Matrix {
	n := w.columns
	return kernel.Matrix{Data: w.arena[first*n:], Rows: rows, Cols: n, RowStride: step * n, ColStride: 1}
}

// room returns n numbers, in the storage of buffer if that is large enough.
func room(buffer []float32, n int) []float32 {
	if cap(buffer) < n {
		return kernel.Alloc(n)
	}
	return buffer[:n]
}
