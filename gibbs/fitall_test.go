package gibbs

import (
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

func TestFitAllIsFitOnAnyThreads(t *testing.T) {
	p := Problem{Data: simulate(t, 300, 70, few), Model: nn.MLP(67, 33), Family: variational.SpikeSlab{}}
	var jobs []Job
	var want []Snapshot
	for _, steps := range []int{40, 400, 100} { // unequal, so that the last gains threads on its way
		jobs = append(jobs, Job{Problem: p, Settings: Settings{Steps: steps, Threads: 1}})
		want = append(want, mustSnapshot(t, mustFit(t, p, jobs[len(want)].Settings)))
	}
	for _, threads := range []int{1, 2, 4} {
		posteriors, err := FitAll(t.Context(), jobs, threads, nil)
		if err != nil {
			t.Fatal(err)
		}
		for i, post := range posteriors {
			if !reflect.DeepEqual(mustSnapshot(t, post), want[i]) {
				t.Errorf("on %d threads, fit %d differs", threads, i)
			}
		}
	}
}

func TestLeasesKeepToTheCores(t *testing.T) {
	const count, fits = 3, 5
	c := newCores(count, fits)
	var busy atomic.Int64
	var all sync.WaitGroup
	for i := range fits {
		all.Go(func() {
			l := c.lease()
			defer l.end()
			for range 50 * (i + 1) {
				l.since = time.Time{} // its turn is long over
				threads := int64(l.renew())
				if n := busy.Add(threads); n > count {
					t.Errorf("%d threads run on %d cores", n, count)
				}
				runtime.Gosched()
				busy.Add(-threads)
			}
		})
	}
	all.Wait()
	if threads := newCores(count, 1).lease().renew(); threads != count {
		t.Errorf("a fit that is alone has %d of %d cores", threads, count)
	}
}
