package completion_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/temper/temper/latent"
	"github.com/temper/temper/latent/completion"
)

func Example() {
	// Users give 4 to items of their own parity and 2 to the others, give or take.
	rng := rand.New(rand.NewPCG(1, 2))
	var ratings []completion.Entry
	for range 3000 {
		user, item := rng.Int32N(100), rng.Int32N(80)
		rating := 4 - 2*float64((user+item)%2) + 0.3*rng.NormFloat64()
		ratings = append(ratings, completion.Entry{User: user, Item: item, Rating: rating})
	}

	post, err := completion.Fit(context.Background(), completion.Problem{Entries: ratings}, latent.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("rank", post.Rank)
	known, unknown := post.Predict(0, 2), post.Predict(-1, 2)
	fmt.Printf("user 0: %.0f ± %.1f; a new user: %.0f ± %.0f\n", known.Mean, known.SD, unknown.Mean, unknown.SD)
	fmt.Println("user 0's best unseen item is even:", post.Top(0, 1)[0]%2 == 0)
	// Output:
	// rank 1
	// user 0: 4 ± 0.3; a new user: 3 ± 1
	// user 0's best unseen item is even: true
}
