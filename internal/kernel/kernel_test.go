package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

// An entry describes an element-wise kernel. The generator lists them all in elementwise.
type entry struct {
	name      string
	outs, ins int
	scalars   []string
	updates   bool // whether it writes to any of its inputs
	call      func(slices [][]float32, scalars []float32, offset int) float64
}

// using runs f with another set of kernels active.
func using(s set, f func()) {
	defer func(old set) { active = old }(active)
	active = s
	f()
}

// eachSet runs a test for every set that this machine supports.
func eachSet(t *testing.T, test func(t *testing.T)) {
	for _, s := range supported() {
		using(s, func() { t.Run(s.String(), test) })
	}
}

func newRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func random(r *rand.Rand, n int) []float32 {
	x := Alloc(n)
	for i := range x {
		x[i] = 4*r.Float32() - 2
	}
	return x
}

const guard = -12345

// guarded returns a copy of x between guard values, which are checked when the test ends.
func guarded(t *testing.T, x []float32) []float32 {
	margin := slices.Repeat([]float32{guard}, 17)
	all := slices.Concat(margin, x, margin)
	t.Cleanup(func() {
		if !slices.Equal(all[:len(margin)], margin) || !slices.Equal(all[len(margin)+len(x):], margin) {
			t.Errorf("a write went outside a slice of %d", len(x))
		}
	})
	return all[len(margin):][:len(x):len(x)]
}

func same(a, b float32) bool { return a == b || a != a && b != b }

func near(got, want, tolerance float64) bool {
	return same(float32(got), float32(want)) || math.Abs(got-want) <= min(tolerance, math.MaxFloat32)
}

func mustPanic(t *testing.T, what string, f func()) {
	t.Helper()
	defer func() {
		if recover() == nil {
			t.Errorf("%s did not panic", what)
		}
	}()
	f()
}

// arguments returns slices of n for a kernel, and its scalars. Inputs are positive in half of the
// elements, so that roots and logarithms are tried on more than NaN.
func (e entry) arguments(r *rand.Rand, n int) (s [][]float32, scalars []float32) {
	for range e.outs + e.ins {
		x := random(r, n)
		Abs(x[n/2:], x[n/2:])
		s = append(s, x)
	}
	for range e.scalars {
		scalars = append(scalars, r.Float32())
	}
	slices.Sort(scalars)
	return s, scalars
}

// window copies elements lo to hi of each slice between guards.
func window(t *testing.T, s [][]float32, lo, hi int) (w [][]float32) {
	for _, x := range s {
		w = append(w, guarded(t, x[lo:hi]))
	}
	return w
}

func TestElementwiseMatchesTwin(t *testing.T) {
	const n = 1200
	eachSet(t, func(t *testing.T) {
		for _, e := range elementwise {
			in, scalars := e.arguments(newRand(), n)
			for i, name := range e.scalars {
				if name == "rate" || name == "gateRate" { // the length of Adam's step is an estimate, with its own test
					scalars[i] = 0
				}
			}
			got, want := window(t, in, 0, n), window(t, in, 0, n)
			var wantSum float64
			using(portable, func() { wantSum = e.call(want, scalars, 5) })
			if sum := e.call(got, scalars, 5); !near(sum, wantSum, 1e-6*(n+math.Abs(wantSum))) {
				t.Errorf("%s returns %v, and its twin %v", e.name, sum, wantSum)
			}
			for s := range got {
				for i, w := range want[s] {
					if !near(float64(got[s][i]), float64(w), 1e-6*math.Abs(float64(w))) {
						t.Fatalf("%s: element %d of slice %d is %v, and its twin's %v", e.name, i, s, got[s][i], w)
					}
				}
			}
		}
	})
}

func TestElementwiseIgnoresPosition(t *testing.T) {
	const n = 300
	eachSet(t, func(t *testing.T) {
		for _, e := range elementwise {
			r := newRand()
			in, scalars := e.arguments(r, n)
			whole := window(t, in, 0, n)
			e.call(whole, scalars, 0)
			for _, length := range []int{0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 63, 64, 65, 95, 129, 255} {
				lo := r.IntN(n - length)
				got := window(t, in, lo, lo+length)
				if e.outs > 0 && e.ins > 0 && !e.updates && length%2 == 1 {
					got[0] = got[e.outs+length/2%e.ins]
				}
				var wantSum float64
				using(portable, func() { wantSum = e.call(window(t, in, lo, lo+length), scalars, lo) })
				if sum := e.call(got, scalars, lo); !near(sum, wantSum, 1e-6*(n+math.Abs(wantSum))) {
					t.Errorf("%s of %d returns %v, want %v", e.name, length, sum, wantSum)
				}
				for s := range got {
					aliased := s > 0 && first(got[s]) == first(got[0])
					if !aliased && !slices.EqualFunc(got[s], whole[s][lo:lo+length], same) {
						t.Fatalf("%s: slice %d differs on %d elements from %d", e.name, s, length, lo)
					}
				}
			}
		}
	})
}

func TestElementwiseChecksLengthsAndAllocatesNothing(t *testing.T) {
	for _, e := range elementwise {
		s, scalars := e.arguments(newRand(), 40)
		if testing.AllocsPerRun(2, func() { e.call(s, scalars, 0) }) != 0 {
			t.Errorf("%s allocates", e.name)
		}
		for i := 1; i < len(s); i++ {
			short := slices.Clone(s)
			short[i] = short[i][:39]
			mustPanic(t, e.name+" with a short slice", func() { e.call(short, scalars, 0) })
		}
	}
}

func TestChooseSet(t *testing.T) {
	best := supported()[0]
	t.Log("the best set is", best)
	if s, err := chooseSet(""); s != best || err != nil {
		t.Errorf("by default: %v, %v", s, err)
	}
	for _, want := range []set{portable, neon, avx2, avx512} {
		s, err := chooseSet(want.String())
		if ok := slices.Contains(supported(), want); ok != (err == nil) || ok != (s == want) {
			t.Errorf("asking for %v: %v, %v", want, s, err)
		}
	}
	if s, err := chooseSet("sse"); s != best || err == nil || !strings.Contains(err.Error(), "portable") {
		t.Errorf("asking for sse: %v, %v", s, err)
	}
}

func TestAlloc(t *testing.T) {
	for n := range 100 {
		x := Alloc(n)
		if x == nil || len(x) != n || Dot(x, x) != 0 || n > 0 && uintptr(unsafe.Pointer(&x[0]))%64 != 0 {
			t.Fatalf("Alloc(%d) = %v at %p", n, x, x)
		}
	}
}
