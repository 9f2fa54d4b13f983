package kernel

import (
	"runtime"
	"slices"
	"testing"
	"time"
)

func TestTeamRunsEachPartOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, processors := range []int{1, 4} {
		runtime.GOMAXPROCS(processors)
		for _, team := range []*Team{nil, NewTeam(0), NewTeam(2), NewTeam(7)} {
			const rounds = 2000
			counts := make([]int, team.Size())
			task := func(part, parts int) { counts[part] += parts }
			for i := range rounds - 1 {
				if team.Run(task); i%500 == 0 {
					time.Sleep(2 * sleepAfter)
				}
			}
			team.Close()
			team.Run(task)
			if !slices.Equal(counts, slices.Repeat([]int{rounds * team.Size()}, team.Size())) {
				t.Errorf("a team of %d counted %v", team.Size(), counts)
			}
		}
	}
}

// Part 0 waits for part 1 here, so only the worker can run it.
func TestTeamWakesAndPassesOnPanics(t *testing.T) {
	team := NewTeam(2)
	defer team.Close()
	for culprit := range 2 {
		for !team.workers[0].asleep.Load() {
			time.Sleep(sleepAfter)
		}
		begun, finished := make(chan bool), [2]bool{}
		mustPanic(t, "Run", func() {
			team.Run(func(part, _ int) {
				if part == 1 {
					close(begun)
				}
				if <-begun; part == culprit {
					panic("failed")
				}
				time.Sleep(3 * sleepAfter)
				finished[part] = true
			})
		})
		if !finished[1-culprit] {
			t.Errorf("Run returned before part %d had", 1-culprit)
		}
	}
	team.Run(func(_, _ int) {})
}

func TestShareCoversTheRange(t *testing.T) {
	for n := range 70 {
		for _, align := range []int{1, 6, 16} {
			for parts := 1; parts < 6; parts++ {
				end := 0
				for part := range parts {
					lo, hi := Share(n, align, part, parts)
					if lo != end || hi < lo || hi%align != 0 && hi != n || hi-lo > n/parts+align {
						t.Fatalf("Share(%d, %d, %d, %d) = %d, %d", n, align, part, parts, lo, hi)
					}
					end = hi
				}
				if end != n {
					t.Fatalf("%d parts of %d end at %d", parts, n, end)
				}
			}
		}
	}
}
