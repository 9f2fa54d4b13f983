package forward

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/abort"
	"github.com/temper/temper/internal/parallel"
	"github.com/temper/temper/internal/wiring"
	"github.com/temper/temper/variational"
)

// BlockRows is the most rows that go through a draw together.
const BlockRows = 192

// Draws is a model with a fixed set of draws of its parameters. It is safe for concurrent use.
type Draws struct {
	// Model lacks the inputs and units that no draw uses.
	Model
	// SharedValues holds each draw's shared outputs, as the loss sees them.
	SharedValues [][]float64

	draws      [][]values
	blockRows  int
	workspaces [8 + 1]sync.Pool // by the number of bits in the size of a block
}

// NewDraws returns the first draws of sample, which gives the parameters of each of q's blocks.
// What is closed in q is taken to be 0.
func NewDraws(m Model, q *variational.Distribution, count int, sample func(index int) [][]float32) (*Draws, error) {
	if count < 1 {
		return nil, fmt.Errorf("a prediction needs at least one draw, not %d", count)
	}
	open, part, err := m.Open(q)
	if err != nil {
		return nil, err
	}
	d := &Draws{Model: open, SharedValues: make([][]float64, count), draws: make([][]values, count), blockRows: BlockRows}
	if q.Size() < 100_000 {
		d.blockRows /= 2 // small weights are quick to fetch, so keep the activations in cache
	}
	return d, parallel.For(context.Background(), count, 0, func(i int) error {
		blocks := sample(i)
		sized := func(x []float32, b *variational.Block) bool { return len(x) == b.Size() }
		if !slices.EqualFunc(blocks, q.Blocks, sized) {
			return fmt.Errorf("draw %d does not have the sizes of the model's blocks", i)
		}
		for _, b := range open.Graph.Blocks {
			k := slices.Index(q.Blocks, q.Block(b.Name))
			v := values{dense: part.Pick(k, blocks[k])}
			if m.Paired() && b.Name == open.Graph.Last() { // pairs say nothing about the last bias
				v.dense = slices.Clone(v.dense)
				clear(v.dense[b.Units*b.Inputs:])
			}
			if b.Inputs > 0 && !wiring.Convolves(b.Layer) {
				v.compress(b.Inputs)
			}
			d.draws[i] = append(d.draws[i], v)
		}
		for k, out := range m.Shared() {
			d.SharedValues[i] = append(d.SharedValues[i], out.Value(float64(blocks[len(m.Graph.Blocks)+k][0])))
		}
		return nil
	})
}

// Mean returns the one draw that is the mean of q's kept parameters.
func Mean(m Model, q *variational.Distribution) (*Draws, error) {
	return NewDraws(m, q, 1, func(int) (blocks [][]float32) {
		for _, b := range q.Blocks {
			mean, _ := b.Normals()
			blocks = append(blocks, mean)
		}
		return blocks
	})
}

// Block returns each draw's parameters of a layer or a named parameter.
func (r *Draws) Block(name string) (draws [][]float32) {
	k := slices.IndexFunc(r.Graph.Blocks, func(b wiring.Block) bool { return b.Name == name })
	for _, draw := range r.draws {
		draws = append(draws, draw[k].dense)
	}
	return draws
}

// Len returns the number of draws.
func (r *Draws) Len() int { return len(r.draws) }

// Each calls visit for each row of d with its outputs, all those of one draw and then the next.
// The slice is valid only during the call. Calls come from up to threads goroutines at once.
func (r *Draws) Each(d datasets.Data, threads int, visit func(row int, outputs []float64)) error {
	if err := r.CheckRows(d); err != nil {
		return err
	}
	blocks := (d.Len() + r.blockRows - 1) / r.blockRows
	parts := min(parallel.Threads(threads), blocks)
	return parallel.For(context.Background(), parts, parts, func(t int) error {
		lo, hi := t*blocks/parts*r.blockRows, min((t+1)*blocks/parts*r.blockRows, d.Len())
		return r.each(d, lo, hi, visit)
	})
}

// workspace is what one goroutine needs to predict.
type workspace struct {
	*fixed
	rows    []int32
	raw     []float32 // the model's numbers, by draw, output and row
	outputs []float64
}

// each is Each for rows lo to hi, on one goroutine.
func (r *Draws) each(d datasets.Data, lo, hi int, visit func(row int, outputs []float64)) (err error) {
	defer abort.Catch(&err)
	size := min(max(1<<bits.Len(uint(hi-lo-1)), 2), r.blockRows) // gorgonia takes a batch of one for a scalar
	pool := &r.workspaces[bits.Len(uint(size-1))]
	w, _ := pool.Get().(*workspace)
	if w == nil {
		w = &workspace{rows: make([]int32, size), outputs: make([]float64, r.Len()*len(r.Outputs))}
		if w.fixed, err = newFixed(r.Model, size); err != nil {
			return err
		}
	}
	defer pool.Put(w)
	for batch := NewBatch(w.x, d, r.Features, nil); lo < hi; lo += size {
		batch.Load(RowsFrom(d, lo, w.rows))
		w.load()
		w.raw = w.raw[:0]
		for _, draw := range r.draws {
			w.run(draw)
			w.raw = append(w.raw, w.result...)
		}
		for i := range min(size, hi-lo) {
			r.scale(w.outputs, w.raw[i:], size)
			visit(lo+i, w.outputs)
		}
	}
	return nil
}

// scale sets one row's outputs from the model's numbers for it, which lie stride apart.
func (r *Draws) scale(outputs []float64, raw []float32, stride int) {
	all, own := len(r.Outputs), r.Own()
	for k, out := range r.Outputs[:own] {
		// In one loop, each conversion would wait for the last value, whose register it shares.
		for to, from := k, k*stride; to < len(outputs); to, from = to+all, from+own*stride {
			outputs[to] = float64(raw[from])
		}
		for to := k; to < len(outputs); to += all {
			outputs[to] = out.Value(outputs[to])
		}
	}
	for k := own; k < all; k++ {
		for draw, shared := range r.SharedValues {
			outputs[draw*all+k] = shared[k-own]
		}
	}
}
