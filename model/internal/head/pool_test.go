package head

import (
	"math"
	"testing"

	"github.com/temper/temper/loss"
)

// pooledChance returns the probability of the second class, when three members give it 0.9 and one next to nothing.
func pooledChance(h Head) float64 {
	f := h.NewForecast()
	f.Set([]float64{math.Log(9), math.Log(9), math.Log(9), -40}, 4)
	p, _, _ := h.Expect(f)
	return p[1]
}

func twoClasses() Head {
	return newClass(Base{Target: Target{Labels: []string{"no", "yes"}}, Loss: loss.Bernoulli{}, Outputs: make([]loss.Output, 1)})
}

func TestOneSureMemberCannotRuleOutAClass(t *testing.T) {
	yes, no := math.Pow(3*math.Sqrt(0.9), 2), math.Pow(3*math.Sqrt(0.1)+1, 2)
	if got, want := pooledChance(twoClasses()), yes/(yes+no); math.Abs(got-want) > 1e-6 {
		t.Errorf("the probability is %g, not %g", got, want)
	}
}

func TestARecordOfVersion1PoolsLogs(t *testing.T) {
	h := twoClasses()
	if err := h.restore([]byte(`{"kind": "class"}`)); err != nil {
		t.Fatal(err)
	}
	meanLogit := (3*math.Log(9) - 40) / 4
	if got, want := pooledChance(h), 1/(1+math.Exp(-meanLogit)); math.Abs(got/want-1) > 1e-3 {
		t.Errorf("the probability is %g, not %g", got, want)
	}
}
