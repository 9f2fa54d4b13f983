package kernel

import (
	"math"
	"slices"
	"testing"
)

func draws(kernel func([]float32, uint64, int), key uint64, n int) []float32 {
	x := make([]float32, n)
	kernel(x, key, 0)
	return x
}

func phi(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

// checkScore fails if a statistic that should be standard normal is far out.
func checkScore(t *testing.T, z float64, what ...any) {
	t.Helper()
	if !(math.Abs(z) < 4.5) {
		t.Errorf("%v is %.1f standard errors out", what, z)
	}
}

func TestNoiseHasTheRightDistribution(t *testing.T) {
	const n = 1 << 16
	eachSet(t, func(t *testing.T) {
		z, u := draws(Normal, 1, n), draws(Uniform, 2, n)
		moments := []float64{1, 0, 1, 0, 3, 0, 15, 0, 105}
		power := slices.Clone(z)
		for p := 1; p <= 4; p++ {
			checkScore(t, (Sum(power)/n-moments[p])/math.Sqrt((moments[2*p]-moments[p]*moments[p])/n), "moment", p)
			Mul(power, power, z)
		}
		slices.Sort(z)
		slices.Sort(u)
		var distance float64
		for i := range n {
			want := (float64(i) + 0.5) / n
			distance = max(distance, math.Abs(phi(float64(z[i]))-want), math.Abs(float64(u[i])-want))
		}
		if distance*math.Sqrt(n) > 1.95 {
			t.Errorf("the Kolmogorov-Smirnov distance is %v", distance)
		}
	})
}

// inverse returns the inverse of an odd number modulo 2³², by Newton's method.
func inverse(odd uint32) uint32 {
	x := odd
	for range 4 {
		x *= 2 - odd*x
	}
	return x
}

// offsetOf returns the place in a stream where the scrambled counter is bits.
func offsetOf(bits uint32, key uint64) int {
	x := bits * inverse(0x735a2d97)
	x = (x ^ x>>15 ^ x>>30) * inverse(0x21f0aaad)
	start, step := counters(key, 0)
	return int((x ^ x>>16 - start) * inverse(step))
}

// Every 32-bit word comes once in a stream, so checking what words become checks the far tails.
func TestNoiseTails(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		got := make([]float32, 1)
		for word := int64(1); word < 1<<31; word = (word + 2 + word/50) | 1 {
			want := math.Sqrt2 * math.Erfcinv(float64(word)/(1<<31))
			for _, sign := range []int64{-1, 1} {
				Normal(got, 7, offsetOf(uint32(sign*word), 7))
				if math.Abs(float64(sign)*float64(got[0])-want) > 1e-5*max(1, want) {
					t.Fatalf("word %d becomes %v, want ±%v", sign*word, got[0], want)
				}
			}
		}
		for word, want := range map[uint32]float32{0: 0x1p-24, math.MaxUint32: 1 - 0x1p-24} {
			if Uniform(got, 7, offsetOf(word, 7)); got[0] != want {
				t.Errorf("word %d becomes %v, want %v", word, got[0], want)
			}
		}
	})
}

// checkIndependent compares pairs with the uniform distribution on a 32×32 grid.
func checkIndependent(t *testing.T, a, b []float32, what ...any) {
	t.Helper()
	const cells = 32 * 32
	var counts [cells]float64
	for i := range a {
		counts[32*int(32*a[i])+int(32*b[i])]++
	}
	expected, chi2 := float64(len(a))/cells, 0.0
	for _, c := range counts {
		chi2 += (c - expected) * (c - expected) / expected
	}
	checkScore(t, (chi2-(cells-1))/math.Sqrt(2*(cells-1)), what...)
}

func TestNoiseIsIndependentAcrossKeysAndLags(t *testing.T) {
	const n, longest = 1 << 15, 1024
	for key := range uint64(8) {
		u, v := draws(Uniform, key, n+longest), draws(Uniform, key+1, n+longest)
		y, z := draws(Normal, key, n+longest), draws(Normal, key+1, n+longest)
		for _, lag := range []int{1, 2, 3, 8, 16, 64, longest} {
			checkIndependent(t, u[:n], u[lag:], "key", key, "lag", lag)
			checkIndependent(t, u[:n], v[lag-1:], "the key after", key, "lag", lag-1)
			checkScore(t, Dot(y[:n], y[lag:])/math.Sqrt(n), "correlation of key", key, "lag", lag)
			checkScore(t, Dot(y[:n], z[lag-1:])/math.Sqrt(n), "correlation with the key after", key, "lag", lag-1)
		}
	}
	// One weight's draws over the steps of a fit come from one place in many streams.
	across := make([]float32, n+1)
	for step := range across {
		Uniform(across[step:step+1], Key(1, uint64(step)), 0)
	}
	checkIndependent(t, across[:n], across[1:], "successive keys")
}

func TestStreamsAreNotShiftedCopies(t *testing.T) {
	const n = 1 << 15
	u, v := make([]float32, n), make([]float32, n)
	Uniform(u, 1, offsetOf(12345, 1))
	Uniform(v, 2, offsetOf(12345, 2))
	if u[0] != v[0] {
		t.Fatal("the streams are not aligned")
	}
	checkIndependent(t, u, v, "streams aligned at a common word")
}

func TestKey(t *testing.T) {
	seen := map[uint64]bool{Key(): true}
	for a := range uint64(30) {
		seen[Key(a)] = true
		for b := range uint64(30) {
			seen[Key(a, b)], seen[Key(a, b, 0)] = true, true
		}
	}
	if want := 1 + 30 + 2*30*30; len(seen) != want {
		t.Errorf("%d different keys, want %d", len(seen), want)
	}
	if testing.AllocsPerRun(2, func() { Key(1, 2, 3) }) != 0 {
		t.Error("Key allocates")
	}
}

func TestDrawnGatesOweNothingToTheirSlabs(t *testing.T) {
	const n, bins, chance = 1 << 19, 16, 0.2
	zeros, logit, value, slab := Alloc(n), Alloc(n), Alloc(n), Alloc(n)
	Fill(logit, float32(math.Log(chance/(1-chance))))
	LeavesGatedDrawn(zeros, zeros, logit, Alloc(n), Alloc(n), value, slab, 7, 0)
	var all, open [bins]float64
	for i, z := range slab {
		bin := int(bins * math.Erfc(float64(z)/math.Sqrt2) / 2)
		if all[bin]++; value[i] != 0 {
			open[bin]++
		}
	}
	for bin, count := range all {
		if z := (open[bin] - chance*count) / math.Sqrt(chance*(1-chance)*count); !(math.Abs(z) < 4) {
			t.Errorf("in bin %d of the slabs, %v gates of %v are open", bin, open[bin], count)
		}
	}
}
