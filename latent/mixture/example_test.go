package mixture_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/latent"
	"github.com/temper/temper/latent/mixture"
)

func Example() {
	// The lengths and weights of two kinds of fish.
	rng := rand.New(rand.NewPCG(1, 2))
	fish := mat.NewDense(400, 2, nil)
	for i := range 400 {
		length := []float64{20, 20, 20, 45}[i%4] + 2*rng.NormFloat64()
		fish.SetRow(i, []float64{length, 12*length + 15*rng.NormFloat64()})
	}

	post, err := mixture.Fit(context.Background(), mixture.Problem{Data: fish}, latent.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	for k := range post.Weights {
		fmt.Printf("component %d: mean length %.0f\n", k, post.Components.Means(k)[0])
	}
	catch, err := post.Predict(mat.NewDense(1, 2, []float64{43, 520}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("a new fish: %.2f\n", catch.Membership.RawRowView(0))
	// Output:
	// component 0: mean length 20
	// component 1: mean length 45
	// a new fish: [0.00 1.00]
}
