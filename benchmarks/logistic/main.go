// Command logistic is Temper's side of benchmarks/logistic.py. It reads a problem as JSON, fits it for each of the
// settings there, and prints each fit's Gaussian and its median time as a line of JSON. Given a file name,
// it then repeats the last fit for a while, and writes a profile there.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"runtime/pprof"
	"slices"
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
		var q *variational.Block
		times := make([]float64, 25)
		for i := range times {
			start := time.Now()
			q = fit(p, s).Q.Blocks[0]
			times[i] = time.Since(start).Seconds()
		}
		slices.Sort(times)
		check(json.NewEncoder(os.Stdout).Encode(map[string]any{"seconds": times[len(times)/2], "mean": q.Mean, "log_sd": q.LogSD}))
	}
	if len(os.Args) > 1 {
		file, err := os.Create(os.Args[1])
		check(err)
		check(pprof.StartCPUProfile(file))
		for start := time.Now(); time.Since(start) < 10*time.Second; {
			fit(p, in.Settings[len(in.Settings)-1])
		}
		pprof.StopCPUProfile()
		check(file.Close())
	}
}

// fit takes every step, and leaves out the estimate of the ELBO that gibbs.Fit would end with.
func fit(p gibbs.Problem, s gibbs.Settings) *gibbs.Posterior {
	f, err := gibbs.NewFitter(context.Background(), p, s)
	check(err)
	check(f.Run(context.Background(), s.Steps))
	return f.Current()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
