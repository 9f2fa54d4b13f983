package gibbs

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// BenchmarkLossForms times whole fits, checks included, of the quantile loss in each of its forms.
func BenchmarkLossForms(b *testing.B) {
	d := simulate(b, 10_000, 8, few)
	for _, model := range []nn.Network{nn.MLP(), nn.MLP(64, 64)} {
		for k, form := range []string{"built-in", "formula", "graph", "func"} {
			b.Run(fmt.Sprint(len(model.Hidden), "-hidden/", form), func(b *testing.B) {
				for b.Loop() {
					mustFit(b, Problem{Data: d, Model: model, Loss: pinballs[k]}, Settings{Threads: 1})
				}
			})
		}
	}
}

// BenchmarkLogistic times whole fits of a logistic regression, with one step and with the default steps.
func BenchmarkLogistic(b *testing.B) {
	d := simulate(b, 10_000, 20, func(x []float64, noise float64) float64 {
		return max(math.Copysign(1, floats.Sum(x)/3+2*noise), 0)
	})
	p := Problem{Data: d, Model: nn.Network{Features: nn.Raw(d.Inputs)}, Loss: loss.Bernoulli{}, Prior: variational.Normal{SD: 1}}
	for _, steps := range []int{1, 0} {
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			for b.Loop() {
				mustFit(b, p, Settings{Steps: steps})
			}
		})
	}
}
