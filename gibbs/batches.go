package gibbs

import (
	"math/rand/v2"

	"github.com/temper/temper/datasets"
)

// batches deals rows from one shuffle after another. A step's rows depend only on the seed and
// its number, so a resumed fit needs nothing else.
type batches struct {
	data        datasets.Data
	seed        uint64
	epoch       int // of order
	order, rows []int32
	source      *rand.PCG
	random      *rand.Rand
}

func newBatches(d datasets.Data, size int, seed uint64) *batches {
	b := &batches{data: d, seed: seed, epoch: -1, order: make([]int32, d.Len()), rows: make([]int32, size), source: &rand.PCG{}}
	b.random = rand.New(b.source)
	return b
}

// at returns the stored rows of a step.
func (b *batches) at(step int) []int32 {
	for done := 0; done < len(b.rows); {
		position := step*len(b.rows) + done
		if epoch := position / len(b.order); epoch != b.epoch {
			b.shuffle(epoch)
		}
		done += copy(b.rows[done:], b.order[position%len(b.order):])
	}
	return b.rows
}

func (b *batches) shuffle(epoch int) {
	b.epoch = epoch
	b.source.Seed(b.seed, uint64(epoch))
	for i := range b.order {
		j := b.random.IntN(i + 1)
		b.order[i] = b.order[j]
		b.order[j] = int32(b.data.Stored(i))
	}
}
