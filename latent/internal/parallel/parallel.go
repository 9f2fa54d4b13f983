// Package parallel shares a loop among threads.
package parallel

import (
	"sync"
	"sync/atomic"
)

// For calls do(0), ..., do(n−1) on at most the given number of threads.
func For(threads, n int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for range min(threads, n) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

// Sum cuts [0, n) into stretches of at least grain, lets do add each stretch's
// share to a zeroed slice, and leaves the total in sum. The cuts and the order
// of addition do not depend on threads, so neither does the rounding.
func Sum(threads, n, grain int, sum []float64, do func(from, to int, part []float64)) {
	const mostParts = 32
	clear(sum)
	count := min(n/grain, mostParts)
	if count <= 1 {
		do(0, n, sum)
		return
	}
	stride := len(sum) + 8 // threads do not share a cache line
	parts := make([]float64, count*stride)
	For(threads, count, func(i int) { do(i*n/count, (i+1)*n/count, parts[i*stride:][:len(sum)]) })
	for i := range count {
		for j := range sum {
			sum[j] += parts[i*stride+j]
		}
	}
}
