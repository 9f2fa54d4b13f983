package gibbs

import (
	"sync/atomic"
	"time"
)

// turn is how long a fit keeps a core that others are waiting for. It is long enough to refill the caches.
const turn = 20 * time.Millisecond

// cores keeps some cores busy with several fits. Fits that outnumber the cores take turns, so that
// three fits on two cores end together. When fewer are left, they share the idle cores.
type cores struct {
	taken      chan struct{}
	unfinished atomic.Int64
}

func newCores(count, fits int) *cores {
	c := &cores{taken: make(chan struct{}, count)}
	c.unfinished.Store(int64(fits))
	return c
}

// atOnce returns how many fits should be under way: one for each core, and those that would be left over at the end.
func (c *cores) atOnce() int { return cap(c.taken) + int(c.unfinished.Load())%cap(c.taken) }

// A lease is one fit's hold on a core.
type lease struct {
	*cores
	since time.Time
}

// lease waits for a core.
func (c *cores) lease() *lease {
	c.taken <- struct{}{}
	return &lease{c, time.Now()}
}

// renew lets a waiting fit have its turn, if that is due, and returns the number of threads that this one may now use.
func (l *lease) renew() (threads int) {
	if time.Since(l.since) > turn {
		<-l.taken
		*l = *l.lease()
	}
	return max(cap(l.taken)/int(l.unfinished.Load()), 1)
}

// end gives the core up for good.
func (l *lease) end() {
	l.unfinished.Add(-1)
	<-l.taken
}
