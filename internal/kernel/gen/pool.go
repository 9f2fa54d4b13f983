package main

func init() {
	define("Claim", "passes on the gradient of a maximum. Where x equals most, it moves left to dst and leaves 0 there;\n"+
		"elsewhere dst is 0. So of several equal numbers, only the first to claim the gradient gets it.", func(k *K) {
		wins, left, zero := k.Equal(k.In("x"), k.In("most")), k.In("left"), k.Const(0)
		k.Out("dst", k.Select(wins, left, zero))
		k.Out("left", k.Select(wins, zero, left))
	})
	define("MaxOfFour", "sets most to the greatest of a, b, c and d, or to NaN if a is. The bits of choice become the\n"+
		"number, from 0, of the first that is so great.", func(k *K) {
		most, choice := k.In("a"), k.Bits(0)
		for i, name := range []string{"b", "c", "d"} {
			x := k.In(name)
			greater := k.Less(most, x)
			most, choice = k.Select(greater, x, most), k.Select(greater, k.Bits(uint32(i+1)), choice)
		}
		k.Out("most", most)
		k.Out("choice", choice)
	})
}

// chosenVectors is the widest row of the kernels below. Package kernel has the same constant.
const chosenVectors = 12

// writeChosen writes a kernel for the gradients of a convolution that max pooling follows. Each row of w is held in
// registers, and meets a window in each of some images: the one at offsets[choice], for the row's choice in that image.
// The kernel adds val times the window to the row or, if scatter is set, val times the row to the window.
// Val and choice have a row of images for each row of w. Windows, and the rows that it writes, are whole vectors.
func writeChosen(m machine, name string, scatter bool) {
	const w, val, choice, offsets, stride, image, entry, end, window, rows, tail gpr = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
	const factor, term, mask vec = chosenVectors, chosenVectors + 1, chosenVectors + 2
	m.function(name+m.shape().name, "(w *float32, wStride int, x *float32, xStride int, val, choice *float32, "+
		"offsets *int32, rows, images, cols int)", 0)
	for r, name := range []arg{w: "w", val: "val", choice: "choice", offsets: "offsets"} {
		m.integer(mov, gpr(r), name)
	}
	m.integer(mov, rows, arg("rows"))
	loadStride(m, stride, "xStride")
	loadStride(m, end, "images")
	byWidth(m, chosenVectors, tail, func(name string, width int) {
		size := m.shape().bytes()
		m.choosePart(tail, mask)
		repeat(m, name, rows, 1, func() {
			for v := range width {
				loadVector(m, vec(v), at(w, v*size), scatter && v == width-1)
			}
			m.integer(mov, image, arg("x"))
			m.integer(mov, entry, imm(0))
			m.label(name + "Image")
			m.loadFactor(factor, atIndex(val, entry, 0))
			m.loadInt32(window, atIndex(choice, entry, 0))
			m.integer(and, window, imm(3))
			m.integer(shl, window, imm(2))
			m.loadInt32(window, atIndex(offsets, window, 0))
			m.integer(shl, window, imm(2))
			m.integer(add, window, image)
			for v := range width {
				if place := at(window, v*size); scatter {
					m.load(term, place)
					m.addProduct(term, vec(v), factor)
					m.store(place, term)
				} else {
					m.addProductFrom(vec(v), place, factor, term)
				}
			}
			m.integer(add, image, stride)
			m.integer(add, entry, imm(4))
			m.jumpIf(entry, less, end, name+"Image")
			for v := 0; !scatter && v < width; v++ {
				m.store(at(w, v*size), vec(v))
			}
			m.integer(add, val, end)
			m.integer(add, choice, end)
			loadStride(m, window, "wStride")
			m.integer(add, w, window)
		})
	})
}
