package multiscale

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/variational"
)

const noise = 0.1

// kinks returns rows of a function whose kinks lie on no grid.
func kinks(n int) datasets.Data {
	d, rng := datasets.Data{Inputs: 1, Targets: 1}, rand.New(rand.NewPCG(1, 1))
	for range n {
		x := rng.Float32()
		f := math.Abs(math.Abs(5*float64(x)-1.9) - 1.3)
		d.X, d.Y = append(d.X, x), append(d.Y, f+noise*rng.NormFloat64())
	}
	return d
}

func TestDepthGrowsAsLogN(t *testing.T) {
	for seed := range uint64(5) {
		few, many := New(kinks(200), []int{0}, noise, seed), New(kinks(200<<4), []int{0}, noise, seed)
		if more := many.Levels() - few.Levels(); more < 4 || more > 5 {
			t.Errorf("16 times the rows give %d levels for %d", many.Levels(), few.Levels())
		}
	}
}

// frozen leaves every layer but the heads as the construction has it.
type frozen struct{ variational.Family }

func (f frozen) Start(q *variational.Distribution) error {
	for _, b := range q.Blocks {
		if isInner(b) {
			b.Stride = make([]float32, b.Size())
		}
	}
	return f.Family.Start(q)
}

func TestInnerWeightsAreLearnt(t *testing.T) {
	d := kinks(2000)
	network := New(d, []int{0}, noise, 1).Coarsest(3)
	risk := func(family variational.Family) (float64, int) {
		p := gibbs.Problem{Data: d, Model: network, Loss: loss.Gaussian{SD: noise}, Family: family, Alpha: 0.9}
		post, err := gibbs.Fit(t.Context(), p, gibbs.Settings{Seed: 1, Steps: 1000, Rate: 0.02})
		if err != nil {
			t.Fatal(err)
		}
		return post.Risk - math.Log(2*math.Pi*math.E*noise*noise)/2, Inner(post.Q)
	}
	learnt, inner := risk(Family(3e4))
	fixed, _ := risk(frozen{Family(3e4)})
	if inner == 0 || !(learnt < fixed/2) {
		t.Errorf("the excess risk is %v with %d inner weights, and %v with none", learnt, inner, fixed)
	}
}
