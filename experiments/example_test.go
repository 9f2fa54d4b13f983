package experiments_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"

	"github.com/temper/temper/experiments"
	"github.com/temper/temper/experiments/grid"
)

// histogram predicts the mean target in each of n^(1/3) bins of the first input.
func histogram(x [][]float64, y []float64) func(x []float64) float64 {
	bins := int(math.Cbrt(float64(len(y)))) + 1
	sums, counts := make([]float64, bins), make([]float64, bins)
	bin := func(x []float64) int { return int(x[0] * float64(bins)) }
	for i := range x {
		sums[bin(x[i])] += y[i]
		counts[bin(x[i])]++
	}
	return func(x []float64) float64 { return sums[bin(x)] / max(counts[bin(x)], 1) }
}

// A method of your own, measured beside two built-in ones on a built-in function and on one of your own.
func ExampleHolder() {
	e := experiments.NewHolder(true)
	e.Methods = []string{"constant", "local-linear"} // add "temper" for default training
	e.Estimators = []experiments.Estimator{experiments.Regressor("histogram", histogram)}
	e.Targets = []experiments.Target{
		{Name: "hats", Beta: 0.5},
		{Name: "cusp", Beta: 0.5, Dim: 1, F: func(x []float64) float64 { return math.Sqrt(math.Abs(x[0] - 0.4)) }},
	}
	dir, err := os.MkdirTemp("", "holder") // for the plots, results.csv and summary.json
	if err != nil {
		log.Fatal(err)
	}
	report, err := experiments.Run(context.Background(), e, grid.Options{Dir: dir})
	_ = os.RemoveAll(dir)
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range report.Tables[0].Rows { // or fmt.Print(report), for the whole table
		fmt.Printf("%s on %s: %.0f times the oracle's error\n", row["method"], row["function"], row["ratio"])
	}
	// Output:
	// constant on hats: 26 times the oracle's error
	// local-linear on hats: 1 times the oracle's error
	// histogram on hats: 3 times the oracle's error
	// constant on cusp: 46 times the oracle's error
	// local-linear on cusp: 1 times the oracle's error
	// histogram on cusp: 2 times the oracle's error
}
