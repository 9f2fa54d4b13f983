package gibbs

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/engine"
)

// blockRows is the most rows that go through a draw together.
const blockRows = 192

// storedRows returns the stored number of each row in view.
func storedRows(d datasets.Data) []int32 {
	rows := make([]int32, d.Len())
	for i := range rows {
		rows[i] = int32(d.Stored(i))
	}
	return rows
}

// blockCount returns the number of blocks that so many rows fill.
func blockCount(rows int) int { return (rows + blockRows - 1) / blockRows }

func blockOf[T any](x []T, block int) []T {
	return x[block*blockRows : min((block+1)*blockRows, len(x))]
}

// workers returns a number of threads, or runtime.GOMAXPROCS if it is not positive.
func workers(threads int) int { return cmp.Or(max(threads, 0), runtime.GOMAXPROCS(0)) }

// eachBlock shares numbered blocks of work among up to threads workers, each made by newWorker.
// A panic in one comes back as an error.
func eachBlock(ctx context.Context, blocks, threads int, newWorker func() func(block int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(workers(threads), blocks) {
		group.Go(func() (err error) {
			defer engine.Recover(&err)
			work := newWorker()
			for block := int(taken.Add(1)); block <= blocks && err == nil; block = int(taken.Add(1)) {
				err = cmp.Or(ctx.Err(), work(block-1))
			}
			return err
		})
	}
	return group.Wait()
}

// spacedRows returns at most n rows of d, one from each of n equal stretches. Its place
// in the stretch varies, so that rows which take turns are all represented.
func spacedRows(d datasets.Data, n int) datasets.Data {
	if d.Len() <= n {
		return d
	}
	const goldenFraction = 0x9e3779b9
	index, gap, last := make([]int32, n), float64(d.Len())/float64(n), int32(d.Len()-1)
	for i := range index {
		place := float64(uint32(i)*goldenFraction) / (1 << 32)
		if index[i] = min(int32((float64(i)+place)*gap), last); d.Index != nil {
			index[i] = d.Index[index[i]]
		}
	}
	d.Index = index
	return d
}
