// Package head turns the draws of a network into answers. Each kind of target has a file, in which the answer
// in Go stands beside the same in ONNX. A new kind is a new file, and an entry in kinds.
package head

import (
	"encoding/json"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/model/internal/metrics"
	"github.com/temper/temper/model/internal/serve"
)

// Head turns the members' draws for a row into a calibrated answer for one kind of target, in the user's units.
// A row's targets y are a vector, with an entry for each target column. A head is safe for concurrent use.
type Head interface {
	// Common returns what the head is for.
	Common() *Base
	// NewForecast returns an empty forecast of the kind that the other methods take.
	NewForecast() Forecast

	// Calibrate returns a copy that is calibrated on rows that the fits which forecast them did not see.
	Calibrate(rows []Row) Head
	// Nonconformity says how badly a forecast suits the targets.
	Nonconformity(f Forecast, y []float64) float64
	// Reach says how far the intervals or sets at a level go.
	Reach(level float64) (Reach, error)

	// Answer returns the empty columns of the answers for some rows, and the function that fills a row of them.
	Answer(rows int, r Reach) (columns []serve.Column, fill func(row int, f Forecast))
	// Expect returns the prediction, or each class's probability. They lie from low to high.
	Expect(f Forecast) (means []float64, low, high float64)
	// Score says how the answer fares. A loss that is no likelihood is left to [Measure].
	Score(f Forecast, y []float64, r Reach) metrics.Outcome
	// NewTally returns an empty tally of what Score gives.
	NewTally() metrics.Tally

	// Export adds the answer to an ONNX graph.
	Export(g *Graph, r Reach) error

	// Record describes the head for a file, as plain data with the key "kind".
	Record() any
	// restore is the inverse of Record, for a new head.
	restore(record json.RawMessage) error
}

// kinds lists the heads, of which the first that suits a loss is used. One that does not returns nil.
func kinds() []func(Base) Head {
	return []func(Base) Head{newSeveral, newSurvival, newClass, newAmount, newCount, newNumber, newPoint}
}

// Forecast is what the draws say of one row, before calibration, in a form that belongs to its head.
type Forecast interface {
	// Set sums up a row's draws, which it may hold on to. They come member by member.
	Set(draws []float64, members int)
	// Keep returns a copy, which shares nothing, of all that a calibrated answer needs.
	Keep() Forecast
}

// Row is a row of the training set, with a forecast for it.
type Row struct {
	Forecast
	Y      []float64
	Weight float64
	// Index is its place in the training set.
	Index int
	// Stretch, if not 0, numbers the rows that one fit forecast for about the same later time.
	Stretch int
}

// Reach says how far the intervals or sets at a level go.
type Reach struct {
	Level float64
	// limit is the highest nonconformity that is covered. It is NaN where an interval runs between quantiles of
	// the draws' mixture.
	limit float64
	// quantiles says that the ends are wanted as quantiles, which need not lie on both sides of the mean.
	quantiles bool
	// parts has one for each of several targets.
	parts []Reach
}

// Target is what is settled about a target before any fit.
type Target struct {
	// Labels names the classes, if there are any, and Costs are those of mistaking them.
	Labels []string
	Costs  []Cost
	// Names lists the targets, if there are several.
	Names []string
	// LogShift, if not nil, is the c of a loss whose output stands for log(y + c).
	LogShift *float64
	Transform
}

// Base is what every head has.
type Base struct {
	Target
	// Loss is nil for a loss of a caller's own, after loading.
	Loss    loss.Loss
	Outputs []loss.Output
	// oneDraw says that each answer comes from a single draw.
	oneDraw bool
}

// Head returns the uncalibrated head for a fit of the target.
func (t Target) Head(p *gibbs.Posterior) Head {
	return Base{Target: t, Loss: p.Loss, Outputs: p.Outputs}.head()
}

func (b Base) head() Head {
	for _, kind := range kinds() {
		if h := kind(b); h != nil {
			return h
		}
	}
	panic("head: the last kind must suit every loss")
}

// Common implements Head.
func (b *Base) Common() *Base { return b }

// OneDraw returns a head that takes a single draw as it is: with no calibration, costs or limits.
func (b Base) OneDraw() Head {
	b.Costs = nil
	b.Transform = Transform{Log: b.Log, LogVariance: b.LogVariance}
	b.oneDraw = true
	return b.head()
}

// NeedsLoss reports whether answers depend on the loss's code, and not on its outputs alone.
func (b *Base) NeedsLoss() bool {
	_, hasLaw := loss.LawOf(b.Loss)
	_, classifies := b.Loss.(loss.Classifier)
	return hasLaw || classifies || b.Names != nil
}

// Takes reports whether the head can answer from so many outputs.
func (b *Base) Takes(outputs int) bool {
	if !b.NeedsLoss() {
		return outputs > 0
	}
	// Any loss for so many classes, or for numbers, can take these targets.
	y := []float64{1, 2}
	if b.Labels != nil {
		y = []float64{0, float64(len(b.Labels) - 1)}
	}
	targets := max(len(b.Names), 1)
	wanted, err := b.Loss.Outputs(datasets.Data{Y: slices.Repeat(y, targets), Targets: targets})
	return err == nil && len(wanted) == outputs
}

// zeros returns n zeros, in the storage of buffer if that is large enough.
func zeros(buffer []float64, n int) []float64 {
	buffer = slices.Grow(buffer[:0], n)[:n]
	clear(buffer)
	return buffer
}
