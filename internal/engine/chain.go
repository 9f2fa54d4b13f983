package engine

// chain is a run of element-wise ops of one size, cut into tiles.
type chain struct {
	size    int
	tiles   [][]call
	out, in [][]float32 // of all its ops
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
	c.out, c.in = append(c.out, out), append(c.in, in...)
	for t := range c.tiles {
		lo, hi := t*Tile, min((t+1)*Tile, c.size)
		next := call{each: each, out: out[lo:hi]}
		for _, x := range in {
			next.in = append(next.in, x[lo:hi])
		}
		c.tiles[t] = append(c.tiles[t], next)
	}
}

func (c chain) task() Task {
	return Tiled(c.size, func(_, lo, _ int) {
		for _, k := range c.tiles[lo/Tile] {
			k.each(k.out, k.in)
		}
	})
}
