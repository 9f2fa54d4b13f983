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

func storedRows(d datasets.Data) []int32 {
	rows := make([]int32, d.Len())
	for i := range rows {
		rows[i] = int32(d.Stored(i))
	}
	return rows
}

func blockOf[T any](x []T, block int) []T {
	return x[block*blockRows : min((block+1)*blockRows, len(x))]
}

// eachBlock shares numbered blocks of work among up to threads workers, each made by newWorker.
func eachBlock(ctx context.Context, blocks, threads int, newWorker func() func(block int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(cmp.Or(max(threads, 0), runtime.GOMAXPROCS(0)), blocks) {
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
