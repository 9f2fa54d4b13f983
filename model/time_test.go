package model

import (
	"math/rand/v2"
	"testing"
	"time"
)

// daily makes 400 days of a level that takes a normal step of the given size each day. Fresh rows are the next 200 days.
func daily(step float64, series int) maker {
	return func(rng *rand.Rand, day int, fresh bool) []any {
		if fresh {
			day = 400 + day%200
		}
		var level float64
		for d := range day {
			level += step * effectOf(1000*series+d)
		}
		x := rng.NormFloat64()
		return []any{dayNumber(day), x, level + 10*x + 2*rng.NormFloat64()}
	}
}

func dayNumber(day int) string {
	return time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func TestUncertaintyGrowsAfterTheLastDateAsTheLevelHasWandered(t *testing.T) {
	t.Parallel()
	const series = 4
	at := func(r tried, column string, daysAfter int) float64 {
		return r.answer(t, column, map[string]any{"day": dayNumber(399 + daysAfter), "x": 0})
	}
	var coverage float64
	for s := range series {
		r := daily(1, s).try(t, "day,x,y", 400, Options{Seed: uint64(s)})
		coverage += *r.scores.Coverage / series
		between(t, "the sd after 100 days", at(r, "sd", 100), at(r, "sd", 1), at(r, "sd", 900))
		// A random walk has an sd of 30 by then.
		between(t, "the sd after 900 days", at(r, "sd", 900), 12, 90)
	}
	between(t, "the mean coverage", coverage, 0.75, 1)

	steady := daily(0, 0).try(t, "day,x,y", 400, Options{})
	between(t, "the sd of a steady series after 400 days", at(steady, "sd", 400), 1.6, 3)
}
