package kernel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// cacheLine is no less than the unit in which processors share memory.
	cacheLine = 128
	// A goroutine that is waiting lets others run every yieldAfter, and sleeps after sleepAfter.
	yieldAfter = 50 * time.Microsecond
	sleepAfter = time.Millisecond
)

// A Team runs the parts of short tasks in parallel. Its workers spin between tasks, which makes
// handing one over far quicker than waking a goroutine, and sleep when tasks stop coming.
// A nil *Team is a team of one.
type Team struct {
	workers []worker
	exited  sync.WaitGroup
	pacer   pacer
}

// The states of a worker's part.
const (
	idle int32 = iota
	offered
	taken
)

type worker struct {
	state    atomic.Int32
	asleep   atomic.Bool
	closed   atomic.Bool
	task     func(part, parts int)
	panicked any
	wake     chan struct{}
	_        [cacheLine]byte
}

// NewTeam returns a team of the caller and threads-1 workers. Close it to release them.
func NewTeam(threads int) *Team {
	t := &Team{workers: make([]worker, max(0, threads-1))}
	for i := range t.workers {
		w := &t.workers[i]
		w.wake = make(chan struct{}, 1)
		t.exited.Go(func() { w.serve(i+1, threads) })
	}
	return t
}

// Size returns the number of parts that a task has.
func (t *Team) Size() int {
	if t == nil {
		return 1
	}
	return len(t.workers) + 1
}

// Close ends the workers. Any later task runs on its caller.
func (t *Team) Close() {
	if t == nil {
		return
	}
	for i := range t.workers {
		t.workers[i].closed.Store(true)
		t.workers[i].rouse()
	}
	t.exited.Wait()
}

// Run calls task for each of Size() parts, or for one if Pace has found that faster, and returns when all have. A part goes to the
// same worker each time, unless the caller finds it not yet begun and takes it, so parts must not
// wait for one another. If a part panics, so does Run. A team runs one task at a time, and a task
// must not use its own team.
func (t *Team) Run(task func(part, parts int)) {
	if t.Size() == 1 || t.pacer.alone {
		task(0, 1)
		return
	}
	for i := range t.workers {
		w := &t.workers[i]
		w.task = task
		w.state.Store(offered)
		if w.asleep.Load() {
			w.rouse()
		}
	}
	defer t.finish()
	task(0, t.Size())
}

// finish does the parts that no worker has taken, and waits for the rest.
func (t *Team) finish() {
	for i := range t.workers {
		t.workers[i].try(i+1, t.Size())
	}
	var panicked any
	for i := range t.workers {
		w := &t.workers[i]
		for wait := (waiter{}); w.state.Load() != idle; {
			if wait.spin() {
				time.Sleep(yieldAfter)
			}
		}
		if w.panicked != nil {
			panicked, w.panicked = w.panicked, nil
		}
	}
	if panicked != nil {
		panic(panicked)
	}
}

// try does the worker's part if it is still on offer.
func (w *worker) try(part, parts int) bool {
	if w.state.Load() != offered || !w.state.CompareAndSwap(offered, taken) {
		return false
	}
	defer func() {
		w.panicked = recover()
		w.state.Store(idle)
	}()
	w.task(part, parts)
	return true
}

func (w *worker) serve(part, parts int) {
	for wait := (waiter{}); !w.closed.Load(); {
		if w.try(part, parts) {
			wait = waiter{}
		} else if wait.spin() {
			// An offer that this misses is made after asleep is set, so it comes with a wake-up.
			w.asleep.Store(true)
			if w.state.Load() != offered {
				<-w.wake
			}
			w.asleep.Store(false)
			wait = waiter{}
		}
	}
}

func (w *worker) rouse() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// A waiter paces a loop that waits for another thread.
type waiter struct {
	spins   int
	since   time.Time
	yielded time.Duration
}

// spin waits for a moment, and reports whether the wait has been long enough to sleep.
func (w *waiter) spin() (tired bool) {
	switch active {
	case avx2, avx512:
		pauseAVX2()
	case neon:
		pauseNEON()
	}
	const spinsPerLook = 64 // at the clock
	if w.spins++; w.spins == spinsPerLook {
		w.since = time.Now()
	} else if w.spins%spinsPerLook == 0 {
		if waited := time.Since(w.since); waited > w.yielded+yieldAfter {
			w.yielded = waited
			runtime.Gosched()
			yieldThread()
		}
	}
	return w.yielded > sleepAfter
}

// Share splits [0, n) into parts ranges that are as even as multiples of align allow, and returns
// one of them. It may be empty.
func Share(n, align, part, parts int) (lo, hi int) {
	units := (n + align - 1) / align
	edge := func(p int) int { return min(n, (units*p+parts-1)/parts*align) }
	return edge(part), edge(part + 1)
}
