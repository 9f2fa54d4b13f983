package main

import "fmt"

// tileRows is the height of a tile of the matrix product. Package kernel has the same constant.
const tileRows = 6

// tileVectors is the width of a tile: as much as leaves registers for a row of B and two factors.
func tileVectors(m machine) int { return (m.shape().vectors - 2) / (tileRows + 1) }

// byWidth writes code for each number of vectors up to most, and runs the one that covers the
// argument cols. That argument becomes the number of columns in the last vector.
func byWidth(m machine, most int, scratch gpr, write func(name string, width int)) {
	m.integer(mov, scratch, arg("cols"))
	for width := 1; width <= most; width++ {
		name := fmt.Sprint("width", width)
		if width < most {
			m.jumpIf(scratch, atLeast, imm(width*m.shape().lanes+1), name+"Not")
		}
		m.integer(sub, scratch, imm((width-1)*m.shape().lanes))
		m.setArg("cols", scratch)
		write(name, width)
		m.ret()
		if width < most {
			m.label(name + "Not")
		}
	}
}

// The integer registers of a tile. Those below tileRows point at its rows of A.
const (
	tileOffset gpr = tileRows + iota // along the rows of A
	tileStep
	tileB
	tileBStride
	tileBEnd
	tileLeft // rows to do
)

// writePanel writes the product of rows×depth A, with any strides, and a panel of B, one tile wide.
// Rows of B are read in whole vectors. Each sum starts from its row's bias or, if that is nil, from C.
func writePanel(m machine) {
	m.function("panel"+m.shape().name, "(c *float32, cStride int, a *float32, aStride, aStep int, "+
		"b *float32, bStride int, bias *float32, biasStep, rows, cols, depth int)", 0)
	loadStride(m, tileStep, "aStep")
	loadStride(m, tileBStride, "bStride")
	m.integer(mov, tileBEnd, arg("depth"))
	m.integer(mul, tileBEnd, tileBStride)
	m.integer(mov, tileB, arg("b"))
	m.integer(add, tileBEnd, tileB)
	m.integer(mov, tileLeft, arg("rows"))
	byWidth(m, tileVectors(m), 0, func(name string, width int) {
		height := func(rows int) string { return fmt.Sprint(name, "Rows", rows) }
		m.label(name)
		// A tile of one or two rows waits on latency, so seven or eight rows are split evenly.
		m.jumpIf(tileLeft, atLeast, imm(tileRows+3), height(tileRows))
		m.jumpIf(tileLeft, atLeast, imm(tileRows+1), height(4))
		for rows := tileRows; rows > 0; rows-- {
			m.jumpIf(tileLeft, equal, imm(rows), height(rows))
		}
		m.jump(name + "Done")
		for rows := tileRows; rows > 0; rows-- {
			t := tile{m, height(rows), rows, width}
			m.label(t.name)
			t.start()
			t.multiply()
			t.finish()
			m.integer(sub, tileLeft, imm(rows))
			m.jump(name)
		}
		m.label(name + "Done")
	})
}

// A tile is a block of C that is held in registers.
type tile struct {
	machine
	name        string
	rows, width int
}

func (t tile) sum(row, v int) vec { return vec(row*t.width + v) }
func (t tile) b(v int) vec        { return vec(t.rows*t.width + v) }
func (t tile) factor(row int) vec { return vec(t.rows*t.width + t.width + row%2) }

// Outside its inner loop, a tile has the registers of A's rows to spare.
const (
	tilePointer gpr = iota
	tileStride
	tileTail
)

// eachVector visits the tile's vectors in C, and leaves tilePointer at the next tile.
func (t tile) eachVector(visit func(sum vec, place address, last bool)) {
	t.integer(mov, tilePointer, arg("c"))
	loadStride(t, tileStride, "cStride")
	for row := range t.rows {
		for v := range t.width {
			visit(t.sum(row, v), at(tilePointer, v*t.shape().bytes()), v == t.width-1)
		}
		t.integer(add, tilePointer, tileStride)
	}
}

func (t tile) start() {
	t.integer(mov, tilePointer, arg("bias"))
	t.jumpIf(tilePointer, unequal, imm(0), t.name+"Bias")
	t.integer(mov, tileTail, arg("cols"))
	t.choosePart(tileTail, t.b(0))
	t.eachVector(func(sum vec, place address, last bool) { loadVector(t, sum, place, last) })
	for range t.rows { // ask for the next tile's sums
		for line := 0; line < t.width*t.shape().bytes(); line += 64 {
			t.prefetch(at(tilePointer, line))
		}
		t.integer(add, tilePointer, tileStride)
	}
	t.jump(t.name + "Started")

	t.label(t.name + "Bias")
	loadStride(t, tileStride, "biasStep")
	for row := range t.rows {
		t.broadcast(t.sum(row, 0), at(tilePointer, 0))
		for v := 1; v < t.width; v++ {
			t.move(t.sum(row, v), t.sum(row, 0))
		}
		t.integer(add, tilePointer, tileStride)
	}
	t.setArg("bias", tilePointer)
	t.label(t.name + "Started")
}

func (t tile) multiply() {
	loadStride(t, tileOffset, "aStride")
	t.integer(mov, tileB, arg("a"))
	for row := range t.rows {
		t.integer(mov, gpr(row), tileB)
		t.integer(add, tileB, tileOffset)
	}
	t.setArg("a", tileB)
	t.askForNext()
	t.integer(mov, tileOffset, imm(0))
	t.integer(mov, tileB, arg("b"))

	t.label(t.name + "Loop")
	for v := range t.width {
		t.load(t.b(v), at(tileB, v*t.shape().bytes()))
	}
	for row := range t.rows {
		t.loadFactor(t.factor(row), atIndex(gpr(row), tileOffset, 0))
		for v := range t.width {
			t.addProduct(t.sum(row, v), t.b(v), t.factor(row))
		}
	}
	t.integer(add, tileOffset, tileStep)
	t.integer(add, tileB, tileBStride)
	t.jumpIf(tileB, unequal, tileBEnd, t.name+"Loop")
}

// askForNext prefetches the next tile's part of A, if its rows are contiguous. They are too short for the processor to
// foresee, and the weights of many draws do not fit in the cache. It takes the stride of A in tileOffset.
func (t tile) askForNext() {
	t.jumpIf(tileStep, unequal, imm(4), t.name+"Asked")
	t.integer(mov, tileB, imm(t.rows))
	t.integer(mul, tileOffset, tileB)
	t.integer(mov, tileB, arg("depth"))
	repeat(t, t.name+"Ask", tileB, 16, func() {
		for row := range t.rows {
			t.prefetch(atIndex(gpr(row), tileOffset, 32))
		}
		t.integer(add, tileOffset, imm(64))
	})
	t.label(t.name + "Asked")
}

// finish avoids masked stores where it can, since some processors take long over them.
func (t tile) finish() {
	t.integer(mov, tileTail, arg("cols"))
	t.jumpIf(tileTail, equal, imm(t.shape().lanes), t.name+"Whole")
	t.choosePart(tileTail, t.b(0))
	t.eachVector(func(sum vec, place address, last bool) { storeVector(t, place, sum, last) })
	t.jump(t.name + "Stored")
	t.label(t.name + "Whole")
	t.eachVector(func(sum vec, place address, _ bool) { t.store(place, sum) })
	t.label(t.name + "Stored")
	t.setArg("c", tilePointer)
}

// writePack writes the copy of a panel of B, padded with zeros to whole vectors.
func writePack(m machine) {
	const dst, dstStride, src, srcStride, left, tail gpr = 0, 1, 2, 3, 4, 5
	m.function("pack"+m.shape().name, "(dst *float32, dstStride int, src *float32, srcStride, rows, cols int)", 0)
	m.integer(mov, dst, arg("dst"))
	m.integer(mov, src, arg("src"))
	m.integer(mov, left, arg("rows"))
	loadStride(m, dstStride, "dstStride")
	loadStride(m, srcStride, "srcStride")
	byWidth(m, stripVectors(m), tail, func(name string, width int) {
		m.choosePart(tail, 1)
		repeat(m, name, left, 1, func() {
			for v := range width {
				loadVector(m, 0, at(src, v*m.shape().bytes()), v == width-1)
				m.store(at(dst, v*m.shape().bytes()), 0)
			}
			m.integer(add, dst, dstStride)
			m.integer(add, src, srcStride)
		})
	})
}

// writePeak writes a loop of nothing but a tile's multiply-adds, to measure the processor's limit.
func writePeak(m machine) {
	t := tile{m, "peak", tileRows, tileVectors(m)}
	m.function("peak"+m.shape().name, "(rounds int)", 0)
	m.integer(mov, 0, arg("rounds"))
	for v := range t.factor(1) + 1 {
		m.zero(v)
	}
	repeat(m, t.name, 0, 1, func() {
		for sum := range t.b(0) {
			m.addProduct(sum, t.b(0), t.factor(0))
		}
	})
	m.ret()
}
