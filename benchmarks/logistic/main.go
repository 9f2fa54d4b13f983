// Command logistic is Temper's side of benchmarks/logistic.py. It reads a problem as JSON, fits it once for
// each of the settings there, and prints each fit's time and its Gaussian as a line of JSON.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"time"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

func main() {
	var in struct {
		X        [][]float64
		Y        []float64
		Settings []gibbs.Settings
	}
	check(json.NewDecoder(os.Stdin).Decode(&in))
	data, err := datasets.FromSlices(in.X, in.Y)
	check(err)
	p := gibbs.Problem{Data: data, Model: nn.Network{Features: nn.Raw(data.Inputs)}, Loss: loss.Bernoulli{}, Prior: variational.Normal{SD: 1}}
	for _, s := range in.Settings {
		start := time.Now()
		post, err := gibbs.Fit(context.Background(), p, s)
		check(err)
		seconds, q := time.Since(start).Seconds(), post.Q.Blocks[0]
		check(json.NewEncoder(os.Stdout).Encode(map[string]any{"seconds": seconds, "mean": q.Mean, "log_sd": q.LogSD}))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
