package engine

import "github.com/temper/temper/internal/kernel"

// Tile is the number of elements that a run of kernels works on at a time, so that
// what one writes is still in the first-level cache when the next reads it.
const Tile = 1024

// Shared returns a step that runs a task on n elements: on all of team, if they are enough to pay for it.
func Shared(team *kernel.Team, n int, task func(part, parts int)) func() {
	if n < 4*Tile {
		return func() { task(0, 1) }
	}
	return func() { team.Run(task) }
}

// Tiled returns a Shared step that calls work on each tile of n elements.
// Part, which is below the team's size, tells the threads apart.
func Tiled(team *kernel.Team, n int, work func(part, lo, hi int)) func() {
	return Shared(team, n, func(part, parts int) {
		// A short last tile goes with the one before it, to keep the shares even.
		lo, end := kernel.Share(n-n%Tile, Tile, part, parts)
		if part == parts-1 {
			end = n
		}
		for ; lo < end; lo += Tile {
			work(part, lo, min(lo+Tile, end))
		}
	})
}

// chain is a run of element-wise ops of one size, cut into tiles.
type chain struct {
	size  int
	tiles [][]call
}

type call struct {
	each func(out []float32, in [][]float32)
	out  []float32
	in   [][]float32
}

func (c *chain) add(each func(out []float32, in [][]float32), out []float32, in [][]float32) {
	if c.size == 0 {
		c.size, c.tiles = len(out), make([][]call, (len(out)+Tile-1)/Tile)
	}
	for t := range c.tiles {
		lo, hi := t*Tile, min((t+1)*Tile, c.size)
		next := call{each: each, out: out[lo:hi]}
		for _, x := range in {
			next.in = append(next.in, x[lo:hi])
		}
		c.tiles[t] = append(c.tiles[t], next)
	}
}

func (c chain) step(team *kernel.Team) func() {
	return Tiled(team, c.size, func(_, lo, _ int) {
		for _, k := range c.tiles[lo/Tile] {
			k.each(k.out, k.in)
		}
	})
}
