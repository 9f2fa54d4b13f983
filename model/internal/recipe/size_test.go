package recipe

import "testing"

// work is the arithmetic of a training's first round, final and members, with every candidate of the usual size.
func work(rows, inputs int, effort float64) float64 {
	r := Recipe{}
	r.Effort = effort
	s := r.size(rowsOf(rows, inputs), nil)
	fits := s.candidates*s.firstFolds + leaders*(s.folds-s.firstFolds) + s.members
	return float64(fits) * s.steps * stepWork(inputs+usualInputs, s.hidden, 1, s.batch)
}

func TestWorkFollowsEffort(t *testing.T) {
	for _, rows := range []int{300, 3000, 30_000, 300_000} {
		for _, effort := range []float64{0.3, 3, 10} {
			ratio := work(rows, 10, effort) / work(rows, 10, 1)
			if ratio < effort/2 || ratio > 2*effort {
				t.Errorf("on %d rows, an effort of %g does %.2f times the work", rows, effort, ratio)
			}
		}
	}
}

func TestMoreEffortTakesNoMorePassesOverASmallTable(t *testing.T) {
	const rows = 700
	for _, effort := range []float64{3, 10, 100} {
		r := Recipe{}
		r.Effort = effort
		s := r.size(rowsOf(rows, 10), nil)
		if epochs := s.steps * float64(s.batch) / rows; epochs > mostEpochs+0.5 {
			t.Errorf("an effort of %g takes %.0f epochs", effort, epochs)
		}
	}
}
