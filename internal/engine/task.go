package engine

import (
	"slices"

	"github.com/temper/temper/internal/kernel"
)

// Tile is the number of elements that a run of kernels works on at a time, so that
// what one writes is still in the first-level cache when the next reads it.
const Tile = 1024

const (
	// partWork is the fewest multiply-adds that are worth a thread.
	partWork = 1 << 17
	// elementWork is about the cost of an element-wise step on one element, in multiply-adds.
	elementWork = 64
)

// Task is work that any number of threads can share, with the same result.
type Task struct {
	// Work is about its cost, in multiply-adds.
	Work int64
	// Do does one of so many parts.
	Do func(part, parts int)
}

// Tiled returns the task of calling work on each tile of n elements. Part tells the threads apart.
func Tiled(n int, work func(part, lo, hi int)) Task {
	return Task{elementWork * int64(n), func(part, parts int) {
		// A short last tile goes with the one before it, to keep the shares even.
		lo, end := kernel.Share(n-n%Tile, Tile, part, parts)
		if part == parts-1 {
			end = n
		}
		for ; lo < end; lo += Tile {
			work(part, lo, min(lo+Tile, end))
		}
	}}
}

// Together returns a step that does tasks which do not depend on one another. It hands them
// to team all at once, and to as many of its threads as they pay for.
func Together(team *kernel.Team, tasks ...Task) func() {
	var work int64
	for _, t := range tasks {
		work += t.Work
	}
	threads := int(min(max(work/partWork, 1), int64(team.Size())))
	do := func(part, parts int) {
		for i := 0; part < threads && i < len(tasks); i++ {
			tasks[i].Do(part, min(parts, threads))
		}
	}
	if threads == 1 {
		return func() { do(0, 1) }
	}
	return func() { team.Run(do) }
}

// stage is a run of tasks, none of which touches a buffer that another writes.
type stage struct {
	tasks         []Task
	reads, writes []*float32
}

func starts(buffers [][]float32) (list []*float32) {
	for _, b := range buffers {
		list = append(list, &b[0])
	}
	return list
}

// join adds a task unless it clashes with those before it, and reports whether it did.
func (s *stage) join(t Task, out, in [][]float32) bool {
	reads, writes := starts(in), starts(out)
	meet := func(a, b []*float32) bool {
		return slices.ContainsFunc(a, func(x *float32) bool { return slices.Contains(b, x) })
	}
	if meet(reads, s.writes) || meet(writes, s.writes) || meet(writes, s.reads) {
		return false
	}
	*s = stage{append(s.tasks, t), append(s.reads, reads...), append(s.writes, writes...)}
	return true
}
