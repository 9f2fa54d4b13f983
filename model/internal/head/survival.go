package head

import (
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/internal/hazard"
	"github.com/temper/temper/internal/onnx"
	"github.com/temper/temper/model/internal/list"
	"github.com/temper/temper/model/internal/metrics"
	"github.com/temper/temper/model/internal/serve"
)

// survival is the head of a time that may be censored. A row's log cumulative hazard is the mean of the draws', so it
// is a spline as theirs are. Held-out rows shift and stretch it.
type survival struct {
	Base
	knots hazard.Knots
	survivalRecord
	// at holds the times that were asked about, and scored those at which curves are scored.
	at, scored timeGrid
	// The prediction is the area under the curve up to the horizon: a sum over the times of area, with widths.
	area   timeGrid
	widths []float64
}

type survivalRecord struct {
	Kind    string  `json:"kind"`
	Shift   float64 `json:"shift"`
	Stretch float64 `json:"stretch"`
}

// Timed is a head that gives the chance of surviving to a time.
type Timed interface {
	// At returns a copy whose answers have that chance for each of some positive times, and are scored by them.
	At(times []float64) Head
	// Times returns those at which Score gives that chance.
	Times() []float64
}

// timeGrid holds some times. The product of terms[i] and a hazardSpline is its value at times[i].
type timeGrid struct {
	times []float64
	terms [][]float64
}

func newTimeGrid(knots hazard.Knots, times []float64) timeGrid {
	return timeGrid{times, list.Map(times, func(t float64) []float64 {
		terms := make([]float64, len(knots))
		terms[0] = 1
		knots.Ramps(terms[1:], t)
		return terms
	})}
}

// curve returns the chance of surviving each of the times.
func (g timeGrid) curve(s hazardSpline) []float64 {
	return list.Map(g.terms, func(terms []float64) float64 { return math.Exp(-math.Exp(floats.Dot(terms, s))) })
}

func (g timeGrid) curveNode(graph *Graph, spline onnx.Value) onnx.Value {
	width := len(g.terms[0])
	terms := list.Map(list.Range(width*len(g.times)), func(at int) float64 {
		return g.terms[at%len(g.times)][at/len(g.times)]
	})
	logs := graph.Op("MatMul", spline, onnx.Constant(graph.Graph, terms, width, len(g.times)))
	return graph.Op("Exp", graph.Op("Neg", graph.Op("Exp", graph.Op("Min", logs, maxLogTime))))
}

// maxLogTime keeps a time finite, however far it lies beyond those of training.
const maxLogTime = 200.0

func newSurvival(b Base) Head {
	spline, ok := b.Loss.(interface{ SplineKnots() []float64 })
	if !ok {
		return nil
	}
	knots := hazard.Knots(spline.SplineKnots())
	h := &survival{Base: b, knots: knots, survivalRecord: survivalRecord{"survival", 0, 1}}
	const steps, scoredTimes = 12, 20
	var middles []float64
	reached := 0.0
	last := max(len(knots)-2, 1)             // the horizon, beyond which too few events are seen to know the curve
	for k, knot := range knots[1 : last+1] { // the midpoint rule, with steps that grow with the time
		for step := range steps {
			next := knots[k] * math.Pow(knot/knots[k], float64(step+1)/steps)
			middles, h.widths = append(middles, (reached+next)/2), append(h.widths, next-reached)
			reached = next
		}
	}
	h.area = newTimeGrid(knots, middles)
	end := knots[last]
	h.scored = newTimeGrid(knots, list.Map(list.Range(scoredTimes), func(k int) float64 {
		return end * float64(k+1) / scoredTimes
	}))
	return h
}

// At implements Timed.
func (h survival) At(times []float64) Head {
	h.at = newTimeGrid(h.knots, times)
	h.scored = h.at
	return &h
}

// Times implements Timed.
func (h *survival) Times() []float64 { return h.scored.times }

// hazardSpline is a log cumulative hazard: its value at the middle knot, and then its slope after each knot.
type hazardSpline []float64

// hazards is the forecast of a time.
type hazards struct{ spline hazardSpline }

func (f *hazards) Set(draws []float64, _ int) {
	clear(f.spline)
	width := len(f.spline) + 1
	for outputs := range slices.Chunk(draws, width) {
		steepness := math.Exp(min(outputs[1], hazard.MaxLogSlope)) * float64(width) / float64(len(draws))
		f.spline[0] += steepness * outputs[0]
		for k, logSlope := range outputs[2:] {
			f.spline[1+k] += steepness * math.Exp(min(logSlope, hazard.MaxLogSlope))
		}
	}
}

func (f *hazards) Keep() Forecast { return &hazards{slices.Clone(f.spline)} }

func (h *survival) NewForecast() Forecast   { return &hazards{make(hazardSpline, len(h.knots))} }
func (h *survival) NewTally() metrics.Tally { return &metrics.Survival{Times: h.scored.times} }

// leastSlope keeps a calibrated curve falling.
const leastSlope = 1e-9

func (h *survival) calibrated(f Forecast) hazardSpline {
	s := list.Map(f.(*hazards).spline, func(x float64) float64 { return h.Stretch * x })
	s[0] += h.Shift
	floats.AddConst(leastSlope, s[1:])
	return s
}

func (h *survival) calibratedNode(g *Graph) onnx.Value {
	exp := func(k int) onnx.Value { return g.Op("Exp", g.Op("Min", g.Value(k), hazard.MaxLogSlope)) }
	steepness := exp(1)
	term := func(x onnx.Value, shift float64) onnx.Value {
		return g.Op("Unsqueeze", g.Affine(g.average(g.Op("Mul", steepness, x), 0, 1), h.Stretch, shift), []int{1})
	}
	terms := []onnx.Value{term(g.Value(0), h.Shift)}
	for k := 2; k < len(h.Outputs); k++ {
		terms = append(terms, term(exp(k), leastSlope))
	}
	return g.Op("Concat", terms, onnx.Int("axis", 1))
}

// at returns the spline's value at a time, and its slope in the time.
func (s hazardSpline) at(knots hazard.Knots, t float64) (value, slope float64) {
	ramps := make([]float64, len(s)-1)
	piece := knots.Ramps(ramps, t)
	return s[0] + floats.Dot(ramps, s[1:]), s[1+piece] / max(t, knots[0])
}

// event returns 1 if the row's time is that of its event, and 0 if it is censored.
func event(y []float64) float64 {
	if len(y) < 2 {
		return 1
	}
	return y[1]
}

// Calibrate finds the stretch by a ternary search of the likelihood, in which the shift has a closed form.
func (h survival) Calibrate(rows []Row) Head {
	logs := list.Map(rows, func(r Row) float64 {
		log, _ := r.Forecast.(*hazards).spline.at(h.knots, r.Y[0])
		return log
	})
	// One made-up event at a cumulative hazard of 1 keeps both finite.
	fit := func(stretch float64) (shift, logLikelihood float64) {
		events, expected, sum := 1.0, 1.0, 0.0
		for i, r := range rows {
			own, _ := hazard.Cumulative(stretch * logs[i])
			expected += r.Weight * own
			events += r.Weight * event(r.Y)
			sum += r.Weight * event(r.Y) * logs[i]
		}
		shift = math.Log(events / expected)
		return shift, events*(shift+math.Log(stretch)) + stretch*sum - stretch
	}
	low, high := 0.1, 2.0
	for range 20 {
		left, right := (2*low+high)/3, (low+2*high)/3
		_, onLeft := fit(left)
		if _, onRight := fit(right); onLeft < onRight {
			low = left
		} else {
			high = right
		}
	}
	h.Stretch = (low + high) / 2
	h.Shift, _ = fit(h.Stretch)
	return &h
}

// Nonconformity is NaN, since a censored time does not show whether an interval holds the event.
func (*survival) Nonconformity(Forecast, []float64) float64 { return math.NaN() }

func (*survival) Reach(level float64) (Reach, error) { return Reach{Level: level}, nil }

// quantile returns the time by which a share p of such rows have had the event. It walks out from the middle knot.
func (h *survival) quantile(s hazardSpline, p float64) float64 {
	left := math.Log(-math.Log1p(-p)) - s[0]
	logTime := math.Log(h.knots[h.knots.Pivot()])
	h.eachPiece(func(k int, low, high float64) {
		step := min(max(left/s[1+k], low), high)
		logTime += step
		left -= step * s[1+k]
	})
	return math.Exp(min(logTime, maxLogTime))
}

func (h *survival) quantileNode(g *Graph, spline onnx.Value, p float64) onnx.Value {
	term := func(k int) onnx.Value { return g.Op("Gather", spline, k, onnx.Int("axis", 1)) }
	left := g.Op("Sub", math.Log(-math.Log1p(-p)), term(0))
	logTime := g.Affine(left, 0, math.Log(h.knots[h.knots.Pivot()]))
	h.eachPiece(func(k int, low, high float64) {
		step := g.Op("Clip", g.Op("Div", left, term(1+k)), low, high)
		logTime = g.Op("Add", logTime, step)
		left = g.Op("Sub", left, g.Op("Mul", step, term(1+k)))
	})
	return g.Op("Exp", g.Op("Min", logTime, maxLogTime))
}

// eachPiece visits the spline's pieces from the middle knot down and then up, with the steps in the log of the time
// that each allows. The last has no end.
func (h *survival) eachPiece(visit func(k int, low, high float64)) {
	knots := h.knots
	for k := h.knots.Pivot() - 1; k >= 0; k-- {
		visit(k, math.Log(knots[k]/knots[k+1]), 0)
	}
	for k := h.knots.Pivot(); k < len(knots)-2; k++ {
		visit(k, 0, math.Log(knots[k+1]/knots[k]))
	}
	visit(len(knots)-2, 0, 2*maxLogTime)
}

func (h *survival) names() []string {
	return append([]string{"prediction", "median", "lower", "upper"},
		list.Map(h.at.times, func(t float64) string { return "survival_" + spelt(t) })...)
}

func (h *survival) mean(s hazardSpline) float64 { return floats.Dot(h.area.curve(s), h.widths) }

func (h *survival) Answer(rows int, r Reach) ([]serve.Column, func(int, Forecast)) {
	return numberColumns(h.names(), rows, func(f Forecast) []float64 {
		s := h.calibrated(f)
		return append([]float64{h.mean(s), h.quantile(s, 0.5), h.quantile(s, (1-r.Level)/2), h.quantile(s, (1+r.Level)/2)},
			h.at.curve(s)...)
	})
}

func (h *survival) Export(g *Graph, r Reach) error {
	spline := h.calibratedNode(g)
	area := g.Op("MatMul", h.area.curveNode(g, spline), onnx.Constant(g.Graph, h.widths, len(h.widths), 1))
	column := func(x onnx.Value, k int) onnx.Value { return g.Op("Gather", x, k, onnx.Int("axis", 1)) }
	names := h.names()
	g.numberOutputs(names[:4], []onnx.Value{
		column(area, 0), h.quantileNode(g, spline, 0.5),
		h.quantileNode(g, spline, (1-r.Level)/2), h.quantileNode(g, spline, (1+r.Level)/2),
	})
	if len(h.at.times) > 0 {
		curve := h.at.curveNode(g, spline)
		for k, name := range names[4:] {
			g.output(name, column(curve, k), onnx.Double)
		}
	}
	return nil
}

func (h *survival) Expect(f Forecast) (means []float64, low, high float64) {
	return []float64{h.mean(h.calibrated(f))}, 0, floats.Sum(h.widths)
}

// Observed implements Observer. The rows whose events were seen are not typical of the others.
func (*survival) Observed([]float64, int) float64 { return math.NaN() }

// Score gives the martingale residual as the miss.
func (h *survival) Score(f Forecast, y []float64, _ Reach) metrics.Outcome {
	s := h.calibrated(f)
	log, slope := s.at(h.knots, y[0])
	expected, _ := hazard.Cumulative(log)
	return metrics.Outcome{
		Y: []float64{y[0], event(y)}, Prediction: h.mean(s), Loss: expected - event(y)*(log+math.Log(slope)),
		Miss: event(y) - expected, Residual: event(y) - expected, Probabilities: h.scored.curve(s),
	}
}

func (h *survival) Record() any { return h.survivalRecord }

func (h *survival) restore(record json.RawMessage) error {
	h.Kind = ""
	if err := json.Unmarshal(record, &h.survivalRecord); err != nil {
		return err
	}
	if h.Labels != nil || h.Kind != "survival" || !(h.Stretch > 0) || len(h.Outputs) != len(h.knots)+1 {
		return errMismatch
	}
	return nil
}
