package datasets

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// rows makes n rows from a function that gives the inputs and then the target.
func rows(n int, row func(i int) []float64) Data {
	x, y := make([][]float64, n), make([]float64, n)
	for i := range x {
		r := row(i)
		x[i], y[i] = r[:len(r)-1], r[len(r)-1]
	}
	return must(FromSlices(x, y))
}

func TestPartitionsAreWholeAndKeepGroups(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		groups := rapid.SliceOfN(rapid.Int32Range(-1, 12), 1, 80).Draw(t, "groups")
		shares := rapid.SliceOfN(rapid.Float64Range(0.01, 1), 1, 5).Draw(t, "shares")
		s := Splitter{Seed: rapid.Uint64().Draw(t, "seed"), Stratify: rapid.Bool().Draw(t, "stratify"), Group: groups}
		if rapid.Bool().Draw(t, "timed") {
			s.Time = rapid.SliceOfN(rapid.SampledFrom([]float64{1, 2, 3, 4, math.NaN()}), len(groups), len(groups)).
				Draw(t, "times")
		}
		d := rows(len(groups), func(i int) []float64 { return []float64{float64(i), float64(i * i % 5)} })
		parts, err := s.partition(d, shares...)
		if _, count, _ := s.Units(d); (err != nil) != (count < len(shares)) {
			t.Fatalf("%d units in %d parts gave %v", count, len(shares), err)
		} else if err != nil {
			return
		}
		home := map[int32]int{}
		for p, part := range parts {
			all := slices.Sorted(slices.Values(append(Others(parts, p), part...)))
			if len(part) == 0 || len(all) != d.Len() || len(slices.Compact(all)) != d.Len() {
				t.Fatalf("%v is no partition", parts)
			}
			for _, i := range part {
				if q, ok := home[groups[i]]; ok && q != p && groups[i] >= 0 {
					t.Fatalf("group %d is in parts %d and %d", groups[i], p, q)
				}
				home[groups[i]] = p
			}
		}
		if again := must(s.partition(d, shares...)); fmt.Sprint(again) != fmt.Sprint(parts) {
			t.Fatal("one seed gave two splits")
		}
	})
}

func TestStratified(t *testing.T) {
	d := rows(1001, func(i int) []float64 { // 2% of class 1, and one row of class 2
		return []float64{float64(i), float64(i/1000 + 1 - min(i%50, 1))}
	})
	splits := map[string]bool{}
	for seed := range uint64(10) {
		s := Splitter{Seed: seed, Stratify: true}
		for _, fold := range must(s.Folds(d, 5)) {
			rare := slices.DeleteFunc(slices.Clone(fold), func(i int) bool { return d.Y[i] != 1 })
			if len(rare) != 4 || len(fold) < 200 || len(fold) > 201 {
				t.Errorf("a fold of %d rows has %d of the 20 rare ones", len(fold), len(rare))
			}
		}
		train, held, _ := s.Holdout(d, 0.3)
		splits[fmt.Sprint(held)] = true
		if !slices.Contains(train, 1000) || len(held) != 300 {
			t.Errorf("%d rows are held out, or the class of one row is", len(held))
		}
	}
	if len(splits) != 10 {
		t.Errorf("ten seeds gave %d splits", len(splits))
	}
}

func TestCopiesAndRepeats(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pick := func(n int) float64 { return float64(rng.IntN(n)) }
	for name, c := range map[string]struct {
		row   func(i int) []float64
		units int
	}{
		"twice, measured again":     {func(i int) []float64 { return []float64{float64(i % 500), rng.Float64()} }, 500},
		"ten times":                 {func(i int) []float64 { return []float64{float64(i % 100), float64(i % 100 * 3), pick(2)} }, 100},
		"one binary input":          {func(int) []float64 { return []float64{pick(2), pick(2)} }, 1000},
		"three inputs of four":      {func(int) []float64 { return []float64{pick(4), pick(4), pick(4), rng.Float64()} }, 1000},
		"binary input, rows copied": {func(i int) []float64 { return []float64{float64(i % 2), float64(i % 500)} }, 500},
	} {
		if _, units, _ := (Splitter{}).Units(rows(1000, c.row)); units != c.units {
			t.Errorf("%s: %d units, want %d", name, units, c.units)
		}
	}
}

func TestLaterRowsAreHeldOut(t *testing.T) {
	d := rows(100, func(i int) []float64 { return []float64{float64(i), 0} })
	s := Splitter{Time: make([]float64, 100)}
	for i := range s.Time {
		s.Time[i] = float64(-i / 3) // newest first, three rows at a time
	}
	if _, held, _ := s.Holdout(d, 0.1); fmt.Sprint(held) != "[0 1 2 3 4 5 6 7 8]" {
		t.Errorf("held out %v", held)
	}
	if _, held, _ := s.Holdout(d.Subset([]int{90, 10, 50, 70}), 0.25); fmt.Sprint(held) != "[1]" {
		t.Errorf("held out %v of a subset", held)
	}
}
