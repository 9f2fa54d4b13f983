package gibbs

import (
	"fmt"
	"testing"

	"github.com/temper/temper/nn"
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
