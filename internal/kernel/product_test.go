package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The ways in which a test lays a matrix out.
const (
	byRows = iota
	byColumns
	spaced
)

// randomMatrix returns a matrix between guards, with up to two more between its rows or columns.
func randomMatrix(t *testing.T, r *rand.Rand, rows, cols, layout int) Matrix {
	if layout == byColumns {
		return randomMatrix(t, r, cols, rows, byRows).T()
	}
	m := Matrix{Rows: rows, Cols: cols, ColStride: 1 + layout/spaced}
	m.RowStride = cols*m.ColStride + r.IntN(3)
	m.Data = guarded(t, slices.Repeat([]float32{guard}, max(0, (rows-1)*m.RowStride+cols*m.ColStride)))
	for i, x := range random(r, rows*cols) {
		m.from(i/cols, i%cols)[0] = x
	}
	return m
}

func checkProduct(t *testing.T, c, a, b Matrix, bias []float32) {
	t.Helper()
	for e, got := range c.Data {
		i, j := e/c.RowStride, e%c.RowStride
		want := float64(guard)
		if j < c.Cols {
			biases, _ := biasFrom(bias, i)
			want = float64(biases[0])
			for k := range a.Cols {
				want += float64(a.from(i, k)[0]) * float64(b.from(k, j)[0])
			}
		}
		if !(math.Abs(float64(got)-want) <= 1e-6*float64(a.Cols+1)) {
			t.Fatalf("%d×%d×%d with strides %d, %d and %d, %d: element (%d, %d) is %v, want %v",
				c.Rows, c.Cols, a.Cols, a.RowStride, a.ColStride, b.RowStride, b.ColStride, i, j, got, want)
		}
	}
}

func TestMul(t *testing.T) {
	shapes := [][3]int{{0, 3, 2}, {3, 0, 2}, {3, 5, 0}, {40, 70, 300}, {290, 9, 250}, {2, 19, 600}, {50, 1, 32}}
	for rows := 1; rows <= 15; rows++ {
		for i, cols := range []int{1, 3, 4, 6, 8, 11, 16, 17, 32, 45, 48, 55, 64, 83} {
			shapes = append(shapes, [3]int{rows, cols, []int{1, 2, 5, 9, 18}[(rows+i)%5]})
			if rows <= 6 && cols%8 != 0 {
				shapes = append(shapes, [3]int{rows, cols, 257})
			}
		}
	}
	eachSet(t, func(t *testing.T) {
		var m Multiplier
		r := newRand()
		for _, s := range shapes {
			for layout := range 3 {
				a, b := randomMatrix(t, r, s[0], s[2], r.IntN(5)%3), randomMatrix(t, r, s[2], s[1], layout)
				c := randomMatrix(t, r, s[0], s[1], byRows)
				bias := [][]float32{nil, random(r, s[0])}[r.IntN(2)]
				m.Mul(c, a, b, bias)
				if s[1] > 0 {
					checkProduct(t, c, a, b, bias)
				}
			}
		}
	})
}

func TestMulIgnoresPartsAndBatch(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		var m Multiplier
		r := newRand()
		for _, s := range [][3]int{{50, 37, 300}, {7, 210, 280}, {3, 500, 270}, {500, 2, 400}} {
			for layout := range 2 {
				rows, cols := s[0], s[1]
				a, b, bias := randomMatrix(t, r, rows, s[2], byRows), randomMatrix(t, r, s[2], cols, layout), random(r, rows)
				alone, shared := Dense(random(r, rows*cols), rows, cols), Dense(random(r, rows*cols), rows, cols)
				m.Mul(alone, a, b, bias)
				p := NewProduct(shared, a, b, bias)
				for part := range 3 {
					m.MulPart(&p, part, 3)
				}
				if !slices.Equal(alone.Data, shared.Data) {
					t.Errorf("%v: sharing changes the result", s)
				}
				for j := 0; layout == byRows && j < cols; j += 1 + cols/4 {
					column := Dense(make([]float32, rows), rows, 1)
					m.Mul(column, a, Matrix{b.from(0, j), b.Rows, 1, b.RowStride, 1}, bias)
					for i, x := range column.Data {
						if x != alone.from(i, j)[0] {
							t.Fatalf("%v: element (%d, %d) depends on the batch", s, i, j)
						}
					}
				}
			}
		}
	})
}

func TestMulAllocatesOnce(t *testing.T) {
	var m Multiplier
	a, c := Dense(random(newRand(), 128*128), 128, 128), Dense(make([]float32, 128*128), 128, 128)
	for _, factor := range []string{"dense", "half zero"} {
		if n := testing.AllocsPerRun(10, func() { m.Mul(c, a, a.T(), nil) }); n != 0 {
			t.Errorf("%s: %v allocations", factor, n)
		}
		ReLU(a.Data, a.Data)
	}
}

func TestSkippingZerosChangesNothing(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		if active == portable {
			t.Skip("the portable set skips nothing")
		}
		r := newRand()
		for trial := range 48 {
			// The factor with the zeros is the left one in even trials. Every width of a strip comes up.
			rows, cols, depth := skipRows+r.IntN(9), (skipVectors-1)*active.lanes()+1+trial*5, skipDepth+r.IntN(110)
			if cols = max(cols, skipRows); trial < 2 {
				rows += skipHeight
			}
			if trial%2 == 1 {
				rows, cols = cols, rows
			}
			a, b := randomMatrix(t, r, rows, depth, r.IntN(3)), randomMatrix(t, r, depth, cols, r.IntN(3))
			bias, sparse := [][]float32{nil, random(r, rows)}[trial/2%2], []Matrix{a, b.T()}[trial%2]
			for i := range sparse.Rows {
				for k := range depth {
					if i == 3 || r.IntN(4) > 0 {
						sparse.from(i, k)[0] = 0
					}
				}
			}
			var m Multiplier
			c := randomMatrix(t, r, rows, cols, byRows)
			m.Mul(c, a, b, bias)
			checkProduct(t, c, a, b, bias)
			if wide := stripCols(max(rows, cols)) >= skipVectors*active.lanes(); trial > 1 && wide && m.masks == nil {
				t.Errorf("%d×%d×%d: no zeros were skipped", rows, cols, depth)
			}
			few := Dense(make([]float32, skipRows/2*cols), skipRows/2, cols) // too few rows to skip
			m.Mul(few, a.block(0, few.Rows, 0, depth), b, bias)
			for i := range few.Rows {
				if !slices.Equal(few.from(i, 0)[:cols], c.from(i, 0)[:cols]) {
					t.Fatalf("%d×%d×%d: skipping changes row %d", rows, cols, depth, i)
				}
			}
		}
	})
}

func TestSparseMulMatchesMul(t *testing.T) {
	const rows, depth = 9, 23
	eachSet(t, func(t *testing.T) {
		var m Multiplier
		r := newRand()
		for _, cols := range []int{1, 3, 4, 8, 15, 16, 33, 64, 127, 255, 300} {
			dense := Dense(make([]float32, rows*depth), rows, depth)
			for i := range rows {
				for k, x := range random(r, depth) {
					if r.IntN(rows-1) < i {
						dense.from(i, k)[0] = x
					}
				}
			}
			b, got := randomMatrix(t, r, depth, cols, byRows), randomMatrix(t, r, rows, cols, byRows)
			want := got
			want.Data = slices.Clone(got.Data)
			bias := [][]float32{nil, random(r, rows)}[cols%2]
			SparseMul(got, Compress(dense), b, bias)
			m.Mul(want, dense, b, bias)
			if !slices.Equal(got.Data, want.Data) {
				t.Errorf("%d columns: got %v, want %v", cols, got.Data, want.Data)
			}
		}
	})
}

func TestSparseMulOfNothing(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		SparseMul(Dense(nil, 0, 2), Compress(Dense(nil, 0, 1)), Dense(make([]float32, 2), 1, 2), nil)
		c := Dense(make([]float32, 4), 2, 2)
		SparseMul(c, Compress(Dense(nil, 2, 0)), Dense(nil, 0, 2), []float32{1, 2})
		if !slices.Equal(c.Data, []float32{1, 1, 2, 2}) {
			t.Errorf("got %v, want the biases", c.Data)
		}
	})
}

func TestGatherFromLargeTable(t *testing.T) {
	r := newRand()
	table := random(r, 2*blockFloats)
	eachSet(t, func(t *testing.T) {
		for _, s := range [][2]int{{70, 1}, {33, 9}, {45, 130}, {64, 263}} {
			index, cols := make([]int32, s[0]), s[1]
			for i := range index {
				index[i] = r.Int32N(int32(len(table) / cols))
			}
			got := guarded(t, make([]float32, len(index)*cols))
			GatherColumns(got, table, cols, index, cols/50, cols)
			GatherColumns(got, table, cols, index, 0, cols/50)
			for e, x := range got {
				if x != table[int(index[e%len(index)])*cols+e/len(index)] {
					t.Fatalf("%v: element %d is misplaced", s, e)
				}
			}
		}
	})
}

func TestRowSumsTransposeAndGather(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		r := newRand()
		for _, rows := range []int{1, 3, 4, 7, 8, 13, 16, 37, 70} {
			for _, cols := range []int{1, 2, 4, 5, 16, 19, 65, 135, 530} {
				x := guarded(t, random(r, rows*cols))
				index := make([]int32, rows)
				for i := range index {
					index[i] = r.Int32N(int32(rows))
				}
				sums, turned, gathered, shared := guarded(t, x[:rows]), guarded(t, x), guarded(t, x), guarded(t, x)
				RowSums(sums, x, rows, cols)
				Transpose(turned, x, rows, cols)
				Gather(gathered, x, cols, index)
				lo, hi := cols/3, cols-cols/4
				GatherColumns(shared, x, cols, index, lo, hi)
				for i := range rows {
					sum := 0.0
					for j := range cols {
						sum += float64(x[i*cols+j])
						if e := j*rows + i; turned[e] != x[i*cols+j] || gathered[e] != x[int(index[i])*cols+j] {
							t.Fatalf("%d×%d: element (%d, %d) is misplaced", rows, cols, i, j)
						}
					}
					if !near(float64(sums[i]), sum, 1e-6*float64(cols)) {
						t.Fatalf("%d×%d: row %d sums to %v, want %v", rows, cols, i, sums[i], sum)
					}
				}
				if !slices.Equal(shared, slices.Concat(x[:lo*rows], gathered[lo*rows:hi*rows], x[hi*rows:])) {
					t.Fatalf("%d×%d: columns %d to %d are wrong", rows, cols, lo, hi)
				}
			}
		}
	})
}

func TestMatrixKernelsCheckArguments(t *testing.T) {
	x := make([]float32, 6)
	var m Multiplier
	square := Dense(x, 2, 2)
	for what, f := range map[string]func(){
		"unequal depths":   func() { m.Mul(square, Dense(x, 2, 3), square, nil) },
		"short data":       func() { m.Mul(square, Dense(x, 2, 4), Dense(x, 4, 2), nil) },
		"short bias":       func() { m.Mul(square, square, square, x[:1]) },
		"transposed c":     func() { m.Mul(square.T(), square, square, nil) },
		"sparse columns":   func() { SparseMul(square, Compress(Dense(x, 2, 3)), square, nil) },
		"sparse rows":      func() { SparseMul(square, Compress(Dense(x, 1, 2)), square, nil) },
		"row past the end": func() { Gather(x, x, 2, []int32{3}) },
		"negative row":     func() { Gather(x, x, 2, []int32{-1}) },
		"short transpose":  func() { Transpose(x, x, 2, 4) },
		"short sums":       func() { RowSums(x[:1], x, 2, 3) },
	} {
		mustPanic(t, what, f)
	}
}
