package forward

import (
	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/kernel"
)

// mover holds moved copies of a batch's images, which take the place of the stored rows.
type mover struct {
	datasets.Augmentation
	key      func() uint64
	original datasets.Data
	rows     []int32 // the stored rows of the last Load
	copies   []float32
	order    []int32 // 0, 1, 2, ...
	task     func(part, parts int)
}

// Augment makes every Load of so many rows move its images first, in the way that the key then chooses.
func (b *Batch) Augment(a datasets.Augmentation, rows int, key func() uint64) {
	if a == (datasets.Augmentation{}) {
		return
	}
	m := &mover{Augmentation: a, key: key, original: b.data, copies: kernel.Alloc(rows * b.data.Inputs)}
	for i := range int32(rows) {
		m.order = append(m.order, i)
	}
	m.task = m.move
	b.mover, b.data.X = m, m.copies
}

func (m *mover) move(part, parts int) {
	lo, hi := kernel.Share(len(m.rows), 1, part, parts)
	for i, d := lo, &m.original; i < hi; i++ {
		image := d.X[int(m.rows[i])*d.Inputs:][:d.Inputs]
		m.Move(m.copies[i*d.Inputs:][:d.Inputs], image, d.Shape, kernel.Key(m.key(), uint64(i), uint64(m.rows[i])))
	}
}
