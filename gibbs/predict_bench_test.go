package gibbs

import (
	"testing"

	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// BenchmarkPrunedPredict sets a trained sparse network beside a dense one of the same widths.
func BenchmarkPrunedPredict(b *testing.B) {
	d, fresh := simulate(b, 2000, 50, few), simulate(b, 10_000, 50, few)
	for _, family := range []variational.Family{variational.SpikeSlab{}, variational.Gaussian{}} {
		post := mustFit(b, Problem{Data: d, Model: nn.MLP(64, 64), Family: family}, Settings{Steps: 4000})
		b.Run(family.String(), func(b *testing.B) {
			for b.Loop() {
				if _, err := post.Predict(fresh); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
