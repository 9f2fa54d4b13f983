package main

// The kernels of a product that skips the zeros of A. They take A in rows of maskBits numbers,
// each with a mask of those that are not zero. Package kernel has the same constant.
const maskBits = 64

// stripVectors is the most vectors in a row of sums.
func stripVectors(m machine) int { return map[int]int{4: 24, 8: 14, 16: 8}[m.shape().lanes] }

// writeNonzeros writes a function that finds each row's mask, and clears the bits that keep lacks.
func writeNonzeros(m machine) {
	const masks, a, rows, keep, mask, bits gpr = 0, 1, 2, 3, 4, 5
	const v, zeros, scratch vec = 0, 1, 2
	m.function("nonzeros"+m.shape().name, "(masks *uint64, a *float32, rows int, keep uint64)", 0)
	for r, name := range []arg{"masks", "a", "rows", "keep"} {
		m.integer(mov, gpr(r), name)
	}
	m.zero(zeros)
	repeat(m, "row", rows, 1, func() {
		m.integer(mov, mask, imm(0))
		for first := 0; first < maskBits; first += m.shape().lanes {
			m.load(v, at(a, 4*first))
			m.nonzeroBits(bits, v, zeros, scratch)
			m.integer(shl, bits, imm(first))
			m.integer(add, mask, bits)
		}
		m.integer(and, mask, keep)
		m.store64(at(masks, 0), mask)
		m.integer(add, masks, imm(8))
		m.integer(add, a, imm(4*maskBits))
	})
	m.ret()
}

// writeStrip writes a function that adds to each row of sums the rows of b that its mask selects, each times its
// number in a. If fresh is not 0 it starts from zeros. Rows are whole vectors, and those of b have nothing between them.
func writeStrip(m machine) {
	const sums, a, masks, b, rows, fresh, stride, mask, k, row gpr = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	m.function("strip"+m.shape().name, "(sums *float32, stride int, a *float32, masks *uint64, b *float32, rows, cols, fresh int)", 0)
	for r, name := range []arg{"sums", "a", "masks", "b", "rows", "fresh"} {
		m.integer(mov, gpr(r), name)
	}
	loadStride(m, stride, "stride")
	size := m.shape().bytes()
	byWidth(m, stripVectors(m), mask, func(name string, width int) {
		factor, scratch := vec(width), vec(width+1)
		eachVector := func(visit func(sum vec, offset int)) {
			for v := range width {
				visit(vec(v), v*size)
			}
		}
		repeat(m, name+"Row", rows, 1, func() {
			m.load64(mask, at(masks, 0))
			for line := 0; line < 4*maskBits; line += 64 {
				m.prefetch(at(a, 4*maskBits+line))
			}
			for line := 0; line < width*size; line += 64 {
				m.prefetch(atIndex(sums, stride, line))
			}
			m.jumpIf(fresh, equal, imm(0), name+"Load")
			eachVector(func(sum vec, _ int) { m.zero(sum) })
			m.jumpIf(mask, equal, imm(0), name+"Store")
			m.jump(name + "Term")
			m.label(name + "Load")
			m.jumpIf(mask, equal, imm(0), name+"Next")
			eachVector(func(sum vec, offset int) { m.load(sum, at(sums, offset)) })

			m.label(name + "Term")
			m.takeLowest(k, mask)
			m.integer(shl, k, imm(2))
			m.loadFactor(factor, atIndex(a, k, 0))
			m.integer(mov, row, imm(width*size/4))
			m.integer(mul, row, k)
			m.integer(add, row, b)
			eachVector(func(sum vec, offset int) { m.addProductFrom(sum, at(row, offset), factor, scratch) })
			m.jumpIf(mask, unequal, imm(0), name+"Term")

			m.label(name + "Store")
			eachVector(func(sum vec, offset int) { m.store(at(sums, offset), sum) })
			m.label(name + "Next")
			m.integer(add, masks, imm(8))
			m.integer(add, a, imm(4*maskBits))
			m.integer(add, sums, stride)
		})
	})
}
