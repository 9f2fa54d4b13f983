package kernel

import (
	"testing"
	"time"
)

func TestPaceKeepsToTheFasterWay(t *testing.T) {
	team := NewTeam(2)
	defer team.Close()
	for _, shared := range []time.Duration{600, 2000, 600} {
		sharing := 0
		for range 10 * probeEvery {
			took := time.Duration(1000)
			team.Run(func(part, parts int) {
				if part == 0 && parts == 2 {
					took = shared
					sharing++
				}
			})
			team.Pace(took)
		}
		if mostly := sharing > 8*probeEvery; mostly != (shared < 1000) || !mostly && sharing > probeEvery {
			t.Errorf("where sharing takes %v and working alone 1µs, it shared %d times", shared, sharing)
		}
	}
}
