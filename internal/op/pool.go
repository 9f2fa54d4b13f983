package op

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
)

// Pooling sums up each channel in the squares that tile an image: by its maximum, or else by its mean. Pixels at the
// bottom and the right that fill no square are left out. It is the form of its op.
type Pooling struct {
	// Window has its size for its stride, and no padding.
	kernel.Window
	Mean bool
}

// Apply returns the pooled images of a batch.
func (p Pooling) Apply(h Node) Node {
	p.Stride, p.Pad = p.Size, 0
	CheckImages(p.Window, h)
	if fused := p.fuse(h); fused != nil {
		return fused
	}
	name := fmt.Sprint("pool", p)
	return engine.Op{
		Name: name, Form: p, Shape: []int{p.Area() * p.Channels, h.Shape()[1]}, ByColumn: true, Share: p.forward,
		Grad: func(in gorgonia.Nodes, out, grad Node) gorgonia.Nodes {
			back := engine.Op{Name: name + "'", Shape: h.Shape(), ByColumn: true, Share: p.backward}
			return gorgonia.Nodes{back.Apply(grad, in[0], out)}
		},
	}.Apply(h)
}

// tiles returns the task of visiting each tile of the result. The square's pixels start at corner + each offset.
func (p Pooling) tiles(images []float32, visit func(part, at, n, corner int, offsets []int)) engine.Task {
	pixel := len(images) / (p.Height * p.Width) // its numbers, for all channels and columns
	var offsets []int
	for k := range p.Size * p.Size {
		offsets = append(offsets, (k/p.Size*p.Width+k%p.Size)*pixel)
	}
	_, across := p.Places()
	return engine.Task{Work: 16 * int64(len(images)), Do: func(part, parts int) {
		lo, hi := kernel.Share(p.Area(), 1, part, parts)
		for place := lo; place < hi; place++ {
			corner := (place/across*p.Width + place%across) * p.Size * pixel
			for i := 0; i < pixel; i += engine.Tile {
				visit(part, place*pixel+i, min(engine.Tile, pixel-i), corner+i, offsets)
			}
		}
	}}
}

func (p Pooling) forward(_ engine.Machine, out []float32, in [][]float32) engine.Task {
	combine := kernel.Max
	if p.Mean {
		combine = kernel.Add
	}
	return p.tiles(in[0], func(_, at, n, corner int, offsets []int) {
		dst, x := out[at:][:n], in[0][corner:]
		sofar := x
		for _, offset := range offsets[1:] {
			combine(dst, sofar, x[offset:])
			sofar = dst
		}
		if p.Mean || p.Size == 1 {
			kernel.ScaleShift(dst, sofar, 1/float32(len(offsets)), 0)
		}
	})
}

// backward takes the gradient in the result, the images and the result.
func (p Pooling) backward(m engine.Machine, out []float32, in [][]float32) engine.Task {
	spare := kernel.Alloc(len(m) * engine.Tile)
	squares := p.tiles(out, func(part, at, n, corner int, offsets []int) {
		left := spare[part*engine.Tile:][:n]
		copy(left, in[0][at:])
		for _, offset := range offsets {
			if dst := out[corner+offset:][:n]; p.Mean {
				kernel.ScaleShift(dst, left, 1/float32(len(offsets)), 0)
			} else {
				kernel.Claim(dst, in[1][corner+offset:], in[2][at:], left)
			}
		}
	})
	down, across := p.Places()
	line := len(out) / p.Height
	return engine.Task{Work: squares.Work, Do: func(part, parts int) {
		squares.Do(part, parts)
		if part == 0 { // what fills no square
			for y := range down * p.Size {
				clear(out[y*line:][line/p.Width*across*p.Size : line])
			}
			clear(out[down*p.Size*line:])
		}
	}}
}
