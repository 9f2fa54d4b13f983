// Package bench times training steps and predictions on standard networks, through the calls that
// fitting and predicting make.
//
// A step gathers a batch, draws noise once, runs the network forwards and backwards, and moves every
// variational parameter by Adam on the risk and the KL to a fixed prior.
package bench

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// Workload is a network and its random data. One output has squared loss, and several have cross-entropy.
type Workload struct {
	Name string
	// Widths runs from the inputs to the outputs.
	Widths      []int
	Batch, Rows int
	// Gated puts a random gate on every weight.
	Gated bool
	// Filters, if not nil, are those of convolutions before the hidden layers, on square grey images.
	Filters []int
	// Activation follows each hidden layer.
	Activation nn.Activation
}

// Workloads returns the standard workloads, from the smallest up.
func Workloads() []Workload {
	return []Workload{
		{Name: "small", Widths: []int{8, 50, 1}, Batch: 32, Rows: 1_000},
		{Name: "holder", Widths: []int{1, 64, 64, 64, 1}, Batch: 128, Rows: 8_192},
		{Name: "sparse", Widths: []int{200, 128, 128, 1}, Batch: 128, Rows: 10_000, Gated: true},
		{Name: "lenet", Widths: []int{784, 300, 100, 10}, Batch: 128, Rows: 20_000},
		{Name: "wide", Widths: []int{784, 600, 600, 600, 10}, Batch: 256, Rows: 20_000},
		{Name: "conv", Widths: []int{784, 128, 10}, Batch: 128, Rows: 20_000, Filters: []int{24, 48}},
	}
}

// PredictRows is the number of rows in a timed prediction.
const PredictRows = 10_000

func (w Workload) problem(rows int) gibbs.Problem {
	inputs, outputs := w.Widths[0], w.Widths[len(w.Widths)-1]
	d := datasets.Data{X: make([]float32, 0, rows*inputs), Inputs: inputs, Targets: 1}
	random, x := rand.New(rand.NewPCG(0, 0)), make([]float64, max(inputs, outputs))
	for range rows {
		for j := range inputs {
			x[j] = random.NormFloat64()
			d.X = append(d.X, float32(x[j]))
		}
		if outputs == 1 {
			d.Y = append(d.Y, math.Sin(x[0]))
		} else {
			d.Y = append(d.Y, float64(floats.MaxIdx(x[:outputs])))
		}
	}
	p := gibbs.Problem{
		Data:  d,
		Model: nn.Network{Hidden: w.Widths[1 : len(w.Widths)-1], Activation: w.Activation, Features: nn.Raw(inputs)},
		Loss:  loss.Squared{},
		Prior: variational.Normal{SD: 1},
		Alpha: 1,
	}
	if side := int(math.Sqrt(float64(inputs))); w.Filters != nil {
		p.Data.Shape = datasets.Shape{Height: side, Width: side, Channels: 1}
		p.Model = nn.ConvNet{Shape: p.Data.Shape, Filters: w.Filters, Hidden: w.Widths[1 : len(w.Widths)-1], Activation: w.Activation}
	}
	if outputs > 1 {
		p.Loss = loss.Categorical{Classes: outputs}
	}
	if w.Gated {
		p.Family = variational.SpikeSlab{Inclusion: 0.1, NoGroups: true, Soft: true}
	}
	return p
}

// Step returns the median time of a training step, over a fit that lasts about as long as given.
func (w Workload) Step(
	ctx context.Context,
	e variational.Estimator,
	threads int,
	lasting time.Duration,
) (time.Duration, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	var (
		times       []time.Duration
		start, last time.Time
		lastStep    int
	)
	s := gibbs.Settings{Steps: 1 << 30, Batch: w.Batch, Rate: 1e-3, Ramp: -1, Estimator: e, Threads: threads}
	s.Progress = func(step, _ int) {
		switch now := time.Now(); {
		case lastStep == 0:
			start, last, lastStep = now, now, step
		case now.Sub(last) >= 10*time.Millisecond:
			times = append(times, now.Sub(last)/time.Duration(step-lastStep))
			last, lastStep = now, step
			if len(times) >= 3 && now.Sub(start) >= lasting {
				stop()
			}
		}
	}
	if _, err := gibbs.Fit(running, w.problem(w.Rows), s); !errors.Is(err, context.Canceled) {
		return 0, errors.Join(err, ctx.Err())
	}
	return median(times), ctx.Err()
}

// Predict returns the median time to draw gibbs.DefaultDraws networks and average them on PredictRows rows.
func (w Workload) Predict(ctx context.Context, threads int, lasting time.Duration) (time.Duration, error) {
	p := w.problem(PredictRows)
	post, err := gibbs.Fit(ctx, p, gibbs.Settings{Steps: 1, Rate: 1e-3})
	if err != nil {
		return 0, err
	}
	var times []time.Duration
	outputs := len(post.Outputs)
	for start := time.Now(); len(times) < 3 || time.Since(start) < lasting; {
		begun, sums := time.Now(), make([]float64, PredictRows*outputs)
		err := post.Predictor(gibbs.DefaultDraws).Each(p.Data, threads, func(row int, draws []float64) {
			for k := range outputs {
				var sum float64
				for i := k; i < len(draws); i += outputs {
					sum += draws[i]
				}
				sums[row*outputs+k] = sum
			}
		})
		if err := errors.Join(err, ctx.Err()); err != nil {
			return 0, err
		}
		times = append(times, time.Since(begun))
	}
	return median(times), nil
}

func median(times []time.Duration) time.Duration {
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return times[len(times)/2]
}
