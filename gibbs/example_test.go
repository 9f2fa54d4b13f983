package gibbs_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// rows returns n rows whose one input runs evenly from 0 to top.
func rows(n int, top float64, target func(x float64, random *rand.Rand) float64) datasets.Data {
	random, x, y := rand.New(rand.NewPCG(1, 2)), make([][]float64, n), make([]float64, n)
	for i := range n {
		x[i] = []float64{top * float64(i) / float64(n)}
		y[i] = target(x[i][0], random)
	}
	return check(datasets.FromSlices(x, y))
}

func check[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// A stall sells ices, more of them on warm days. An unsold ice costs 1, and a missed sale 4. The loss is
// plain Go, and the fit says how many to stock: about 167 at 20 °C, where mean demand is 150.
func Example_newsvendor() {
	days := rows(5000, 30, func(warmth float64, r *rand.Rand) float64 { return 50 + 5*warmth + 20*r.NormFloat64() })
	cost := loss.Func(func(stock, demand float64) float64 { return max(stock-demand, 4*(demand-stock)) })

	post := check(gibbs.Fit(context.Background(), gibbs.Problem{Data: days, Loss: cost}, gibbs.Settings{}))

	tomorrow := check(datasets.FromSlices([][]float64{{20}}, nil))
	fmt.Printf("stock about %.0f\n", 5*math.Round(check(post.Predict(tomorrow)).Mean[0][0]/5))
	// Output: stock about 165
}

// A sparse network learns the curve that nine in ten points lie below.
func Example_quantile() {
	data := rows(5000, 6, func(x float64, r *rand.Rand) float64 { return math.Sin(x) + x/6*r.NormFloat64() })

	post := check(gibbs.Fit(context.Background(), gibbs.Problem{
		Data:   data,
		Model:  nn.MLP(16),
		Loss:   loss.Formula("max(0.9*(y-f), 0.1*(f-y))"), // or loss.Quantile(0.9)
		Family: variational.SpikeSlab{},
	}, gibbs.Settings{Seed: 1}))

	below := 0.0
	for i, f := range check(post.Predict(data)).Mean[0] {
		if data.Y[i] < f {
			below++
		}
	}
	fmt.Printf("%.1f of the points lie below\n", below/5000)
	// Output: 0.9 of the points lie below
}

// A linear model's coefficients come back in the data's own units, and a likelihood forecasts new counts.
func Example_poisson() {
	data := rows(4000, 10, func(x float64, r *rand.Rand) float64 {
		return distuv.Poisson{Lambda: math.Exp(1 + 0.2*x), Src: r}.Rand()
	})

	post := check(gibbs.Fit(context.Background(), gibbs.Problem{Data: data, Loss: loss.Poisson{}, Family: variational.Full{}}, gibbs.Settings{}))

	for _, e := range check(post.Summary(0.95)) {
		fmt.Printf("%s %.1f ± %.3f\n", e.Name, e.Mean, e.SD)
	}
	f := check(post.Forecast(check(datasets.FromSlices([][]float64{{5}}, nil)), 0.9))[0]
	fmt.Println("at x = 5, from", f.Lower, "to", f.Upper)
	// Output:
	// intercept 1.0 ± 0.015
	// x0 0.2 ± 0.002
	// at x = 5, from 3 to 12
}

// A model with no network: two positive parameters of very different sizes, one with a prior of its own.
// SMC then checks the variational fit against the exact posterior.
func Example_growthCurve() {
	ctx := context.Background()
	data := rows(200, 400, func(day float64, r *rand.Rand) float64 { return 5000*(1-math.Exp(-0.01*day)) + 50*r.NormFloat64() })
	curve := nn.Formula{
		Text:   "top * (1 - exp(-rate*day))",
		Inputs: []string{"day"},
		Parameters: []nn.Parameter{
			{Name: "top", Positive: true, Prior: distuv.Gamma{Alpha: 4, Beta: 0.001}},
			{Name: "rate", Positive: true},
		},
	}

	post := check(gibbs.Fit(ctx, gibbs.Problem{Data: data, Model: curve, Family: variational.Full{}}, gibbs.Settings{}))

	for _, e := range check(post.Summary(0.95))[:2] {
		fmt.Printf("%s %.1e\n", e.Name, e.Mean)
	}
	fmt.Println("within half a nat of the exact posterior:", check(gibbs.SMC{}.Sample(ctx, post, data)).Gap < 0.5)
	// Output:
	// top 5.0e+03
	// rate 1.0e-02
	// within half a nat of the exact posterior: true
}
