package hmm_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/latent"
	"github.com/temper/temper/latent/hmm"
)

func Example() {
	// Faults a day, with two bad spells.
	counts := []float64{1, 0, 2, 1, 0, 1, 9, 12, 8, 11, 10, 1, 2, 0, 1, 1, 0, 2, 13, 9, 10, 0, 1}
	faults := mat.NewVecDense(len(counts), counts)

	post, err := hmm.Fit(context.Background(), hmm.Problem{
		Data:     faults,
		Emission: latent.Emission{Kinds: []latent.Kind{latent.Poisson}},
	}, latent.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	days, err := post.Predict(faults, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(post.Initial), "states:", days.Path)
	// Output: 2 states: [0 0 0 0 0 0 1 1 1 1 1 0 0 0 0 0 0 0 1 1 1 0 0]
}
