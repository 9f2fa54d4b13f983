package head

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/onnx"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/model/internal/list"
	"github.com/temper/temper/model/internal/metrics"
	"github.com/temper/temper/model/internal/serve"
)

// several is the head of several numbers. Each has a head of its own, which sees only its outputs and the rows in
// which it is known. A row's targets are the numbers, and then for each 1 if it is known.
type several struct {
	Base
	heads []Head
}

func newSeveral(b Base) Head {
	l, ok := b.Loss.(interface{ EachTarget() loss.Loss })
	if !ok {
		return nil
	}
	h := &several{Base: b}
	for k := range b.Names {
		own := Base{Loss: l.EachTarget(), Outputs: every(b.Outputs, k, len(b.Names)), oneDraw: b.oneDraw}
		h.heads = append(h.heads, own.head())
	}
	return h
}

// every returns item k of each n, which are those of target k among outputs or draws.
func every[T any](items []T, k, n int) []T {
	own := make([]T, 0, len(items)/n)
	for ; k < len(items); k += n {
		own = append(own, items[k])
	}
	return own
}

// forecasts has one for each target.
type forecasts []Forecast

func (f forecasts) Set(draws []float64, members int) {
	for k, own := range f {
		own.Set(every(draws, k, len(f)), members)
	}
}

func (f forecasts) Keep() Forecast { return forecasts(list.Map(f, Forecast.Keep)) }

func (h *several) NewForecast() Forecast { return forecasts(list.Map(h.heads, Head.NewForecast)) }

func (h *several) NewTally() metrics.Tally {
	return &metrics.Several{Names: h.Names, Each: list.Map(h.heads, Head.NewTally)}
}

// Observed implements Observer.
func (h *several) Observed(y []float64, k int) float64 {
	if y[len(h.heads)+k] == 0 {
		return math.NaN()
	}
	return y[k]
}

// rowsOf returns the rows in which target k is known, as its own head sees them.
func (h *several) rowsOf(rows []Row, k int) (own []Row) {
	for _, r := range rows {
		if !math.IsNaN(h.Observed(r.Y, k)) {
			r.Forecast, r.Y = r.Forecast.(forecasts)[k], r.Y[k:k+1]
			own = append(own, r)
		}
	}
	return own
}

func (h several) Calibrate(rows []Row) Head {
	h.heads = slices.Clone(h.heads)
	for k, own := range h.heads {
		if known := h.rowsOf(rows, k); len(known) > 1 {
			h.heads[k] = own.Calibrate(known)
		}
	}
	return &h
}

// Nonconformity is NaN, since each target has intervals of its own.
func (*several) Nonconformity(Forecast, []float64) float64 { return math.NaN() }

func (h *several) Reach(level float64) (Reach, error) {
	r := Reach{Level: level}
	for _, own := range h.heads {
		part, err := own.Reach(level)
		if err != nil {
			return r, err
		}
		r.parts = append(r.parts, part)
	}
	return r, nil
}

func (h *several) Answer(rows int, r Reach) (columns []serve.Column, fill func(int, Forecast)) {
	var fills []func(int, Forecast)
	for k, own := range h.heads {
		figures, fill := own.Answer(rows, r.parts[k])
		fills = append(fills, fill)
		for _, c := range figures {
			c.Name += "_" + h.Names[k]
			columns = append(columns, c)
		}
	}
	return columns, func(row int, f Forecast) {
		for k, fill := range fills {
			fill(row, f.(forecasts)[k])
		}
	}
}

func (h *several) Export(g *Graph, r Reach) error {
	n := len(h.heads)
	for k, own := range h.heads {
		part := g.renaming(func(figure string) (string, bool) { return figure + "_" + h.Names[k], true })
		part.Value = func(j int) onnx.Value { return g.Value(j*n + k) }
		part.Shared = list.Map(g.Shared, func(outputs []float64) []float64 { return every(outputs, k, n) })
		if err := own.Export(part, r.parts[k]); err != nil {
			return err
		}
	}
	return nil
}

func (h *several) Expect(f Forecast) (means []float64, low, high float64) {
	for k, own := range h.heads {
		mean, _, _ := own.Expect(f.(forecasts)[k])
		means = append(means, mean...)
	}
	return means, math.Inf(-1), math.Inf(1)
}

// Score adds up the losses of the targets that are known, and averages their coverage.
func (h *several) Score(f Forecast, y []float64, r Reach) metrics.Outcome {
	o := metrics.Outcome{Y: y, Parts: make([]metrics.Outcome, len(h.heads))}
	var covered metrics.Mean
	for k, own := range h.heads {
		if !math.IsNaN(h.Observed(y, k)) {
			o.Parts[k] = own.Score(f.(forecasts)[k], y[k:k+1], r.parts[k])
			o.Loss += o.Parts[k].Loss
			covered.Add(o.Parts[k].Covered, 1)
		}
	}
	o.Covered = covered.Value()
	return o
}

type severalRecord[T any] struct {
	Kind    string `json:"kind"`
	Targets []T    `json:"targets"`
}

func (h *several) Record() any { return severalRecord[any]{"several", list.Map(h.heads, Head.Record)} }

func (h *several) restore(record json.RawMessage) error {
	var r severalRecord[json.RawMessage]
	if err := json.Unmarshal(record, &r); err != nil {
		return err
	}
	if h.Labels != nil || len(h.heads) == 0 || len(r.Targets) != len(h.heads) || len(h.Outputs)%len(h.heads) != 0 {
		return errMismatch
	}
	for k, own := range h.heads {
		if !own.Common().Takes(len(h.Outputs) / len(h.heads)) {
			return errMismatch
		}
		if err := own.restore(r.Targets[k]); err != nil {
			return err
		}
	}
	return checkKind(r.Kind, "several")
}

// TargetOf returns the labels or the names of an encoding's targets.
func TargetOf(e *table.Encoding) Target {
	t := Target{Labels: e.Target.Classes}
	if e.MoreTargets != nil {
		t.Names = list.Map(e.Targets(), func(t *table.Target) string { return t.Name })
	}
	return t
}
