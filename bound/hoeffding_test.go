package bound

import (
	"math"
	"testing"
)

func TestHoeffding(t *testing.T) {
	terms := Terms{Risk: 0.1, KL: 7, Rows: 200, Delta: math.Exp(-3)}
	if got := terms.Hoeffding(0.8); math.Abs(got-(0.1+0.1+10.0/160)) > 1e-9 || got < terms.Catoni(0.8) {
		t.Errorf("got %v, and Catoni's tighter bound is %v", got, terms.Catoni(0.8))
	}
	if terms.Hoeffding(0) != 1 || terms.Hoeffding(100) != 1 {
		t.Error("a bound that says nothing must be 1")
	}
}
