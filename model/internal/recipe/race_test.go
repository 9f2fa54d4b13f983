package recipe

import (
	"testing"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/model/internal/metrics"
)

// rowsOf returns a table of zeros.
func rowsOf(rows, inputs int) datasets.Data {
	return datasets.Data{X: make([]float32, rows*inputs), Inputs: inputs, Y: make([]float64, rows), Targets: 1}
}

func TestLongFitsMustWinByMoreOnLargerTables(t *testing.T) {
	for _, c := range []struct {
		rows int
		gain float64
		kept bool
	}{
		{raceRows, 0, true},
		{2 * raceRows, 0.001, false},
		{2 * raceRows, 0.003, true},
		{50 * raceRows, 0.003, false},
		{50 * raceRows, 0.02, true},
	} {
		long := &entrant{candidate: candidate{long: true}, scores: metrics.Scores{Loss: new(1 - c.gain)}}
		short := &entrant{scores: metrics.Scores{Loss: new(1.0)}}
		s := race{Recipe: &Recipe{}, data: rowsOf(c.rows, 1), entrants: []*entrant{long, short}}
		s.reviewLong()
		if kept := s.entrants[0] == long; kept != c.kept || s.onlyShort == kept {
			t.Errorf("%d rows, a gain of %v: the long fit is kept %v, and later ones barred %v", c.rows, c.gain, kept, s.onlyShort)
		}
	}
}
