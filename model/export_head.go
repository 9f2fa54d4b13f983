package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/internal/onnx"
	"github.com/temper/temper/loss"
)

// This file restates forecast and head as a graph. Until they are averaged, its tensors run over
// members, draws and rows, and then over classes if there are any.

// perDraw adds a constant with a number for each draw of each member.
func (e *exporter) perDraw(f func(m *gibbs.Predictor, draw int) float64) onnx.Value {
	var values []float64
	for _, m := range e.members {
		for draw := range m.Draws() {
			values = append(values, f(m, draw))
		}
	}
	return onnx.Constant(e.Graph, values, len(e.members), e.members[0].Draws(), 1)
}

// value returns output k as the loss sees it. Members may differ in whether all rows share it.
func (e *exporter) value(raw []onnx.Value, k int) onnx.Value {
	var members []onnx.Value
	for m, p := range e.members {
		members = append(members, e.Op("Unsqueeze", e.memberValue(p, raw[m], k), []int{0}))
	}
	return e.Op("Concat", members, onnx.Int("axis", 0))
}

// memberValue is value for one member, by draw and row.
func (e *exporter) memberValue(m *gibbs.Predictor, raw onnx.Value, k int) onnx.Value {
	column := func(k int) onnx.Value { return e.Op("Gather", raw, k, onnx.Int("axis", 2)) }
	out := m.Outputs[k]
	if out.Shared {
		values := mapped(m.Shared, func(shared []float64) float64 { return shared[len(shared)-len(m.Outputs)+k] })
		return e.Op("Expand", onnx.Constant(e.Graph, values, len(values), 1), e.Op("Shape", column(0)))
	}
	if !out.Positive {
		return e.Op("Add", e.Op("Mul", column(k), out.Scale), out.Centre)
	}
	x := e.Op("Add", column(k), out.Centre) // runtimes lack Softplus for float64
	softplus := e.Op("Add", e.Op("Max", x, 0.0), e.Op("Log", e.Op("Add", e.Op("Exp", e.Op("Neg", e.Op("Abs", x))), 1.0)))
	floor := loss.Output{Scale: 1, Positive: true}.Value(math.Inf(-1))
	return e.Op("Mul", e.Op("Add", softplus, floor), out.Scale)
}

func (e *exporter) square(x onnx.Value) onnx.Value { return e.Op("Mul", x, x) }

func (e *exporter) reduce(op string, x onnx.Value, axes ...int) onnx.Value {
	return e.Op(op, x, onnx.Axes(axes...), onnx.Int("keepdims", 0))
}

func (e *exporter) average(x onnx.Value, axes ...int) onnx.Value {
	return e.reduce("ReduceMean", x, axes...)
}

func (e *exporter) ownLoss() error {
	return fmt.Errorf("the loss %v is Go code that prediction needs, so ONNX cannot express it", e.head.loss)
}

// standard returns the outputs of a draw of a likelihood of location and scale, moved to 0 and 1.
func standard(m *gibbs.Predictor, draw int) []float64 {
	outputs := make([]float64, len(m.Outputs))
	copy(outputs[len(outputs)-len(m.Shared[draw]):], m.Shared[draw])
	if len(outputs) > 1 {
		outputs[1] = 1
	}
	return outputs
}

// moments returns the mean and the variance of an observation under each draw, and the loss's
// second output, or 1 if it has none.
func (e *exporter) moments(raw []onnx.Value) (mean, noise, scale onnx.Value, err error) {
	mean, scale = e.value(raw, 0), e.perDraw(func(*gibbs.Predictor, int) float64 { return 1 })
	if len(e.head.outputs) > 1 {
		scale = e.value(raw, 1)
	}
	switch l := e.head.likelihood(); l.(type) {
	case nil:
		noise = e.perDraw(func(*gibbs.Predictor, int) float64 { return 0 })
	case loss.Gaussian, loss.Laplace, loss.StudentT:
		noise = e.Op("Mul", e.square(scale), e.perDraw(func(m *gibbs.Predictor, draw int) float64 {
			_, variance := l.Moments(standard(m, draw))
			return variance
		}))
	case loss.Poisson, loss.NegativeBinomial:
		most, _ := loss.Poisson{}.Moments([]float64{math.Inf(1)})
		mean = e.Op("Exp", e.Op("Min", mean, math.Log(most)))
		noise = mean
		if len(e.head.outputs) > 1 {
			noise = e.Op("Add", mean, e.Op("Mul", e.square(mean), e.Op("Add", e.square(scale), 1e-9)))
		}
	default:
		err = e.ownLoss()
	}
	return mean, noise, scale, err
}

// numbers adds the outputs of a regression.
func (e *exporter) numbers(raw []onnx.Value) error {
	h := e.head
	draws, noise, scale, err := e.moments(raw)
	if err != nil {
		return err
	}
	means := e.average(draws, 1)
	within := e.average(e.square(e.Op("Sub", draws, e.Op("Unsqueeze", means, []int{1}))), 0, 1)
	centre := e.average(means, 0)
	between := e.average(e.square(e.Op("Sub", means, centre)), 0)
	doubt := e.Op("Add", within, between)
	var variance onnx.Value
	if h.Errors == nil {
		variance = e.Op("Add", e.average(noise, 0, 1), doubt)
	} else {
		if len(h.outputs) > 1 && h.outputs[0].Residual {
			noise = e.Op("Min", noise, e.Op("Mul", e.square(scale), 4.0))
		}
		variance = e.Op("Add", e.affine(e.average(noise, 0, 1), h.Errors.Noise, h.Errors.Constant), e.Op("Add", e.Op("Mul", within, h.Errors.Model), between))
	}
	if h.Floor {
		centre = e.Op("Max", centre, 0.0)
	}
	inUnits := func(x onnx.Value) onnx.Value {
		if h.Log {
			return e.Op("Exp", e.Op("Min", x, float64(maxLog)))
		}
		return x
	}
	lowered := func(x onnx.Value) onnx.Value {
		if h.Log && h.LogCeiling != nil {
			return e.Op("Sub", x, e.Op("Max", e.Op("Sub", centre, *h.LogCeiling), 0.0))
		}
		return x
	}
	prediction := centre
	if h.Log {
		prediction = inUnits(e.Op("Add", lowered(centre), e.Op("Mul", e.Op("Min", variance, h.LogVariance), 0.5)))
	}
	e.output("prediction", prediction, onnx.Double)
	if e.mean {
		return nil
	}
	spread := func(variance onnx.Value) onnx.Value {
		if h.Log {
			return e.Op("Mul", prediction, e.Op("Sqrt", e.Op("Sub", inUnits(variance), 1.0)))
		}
		return e.Op("Sqrt", variance)
	}
	prefix := "model_"
	if h.likelihood() != nil {
		prefix = ""
		e.output("sd", spread(variance), onnx.Double)
	}
	e.output("model_sd", spread(e.Op("Min", doubt, variance)), onnx.Double)
	for k, name := range []string{"lower", "upper"} {
		var x onnx.Value
		sign := float64(2*k - 1)
		switch {
		case !math.IsNaN(e.reach.score):
			x = e.Op("Add", centre, e.Op("Mul", e.Op("Sqrt", variance), sign*e.reach.score))
			if h.counts() {
				x = e.Op("Floor", e.Op("Add", x, 0.5))
			}
		case h.counts():
			return fmt.Errorf("ONNX cannot express the intervals of a single fit with the loss %v; use --mean for the prediction alone, or train without --members 1", h.loss)
		default:
			x = e.quantile(draws, scale, (1+sign*e.reach.level)/2)
		}
		if sign < 0 && (h.Floor || h.counts()) {
			x = e.Op("Max", x, 0.0)
		}
		if sign < 0 {
			x = lowered(x)
		}
		e.output(prefix+name, inUnits(x), onnx.Double)
	}
	return nil
}

// quantile returns the value at which the cdf of the draws' mixture reaches p. ONNX has no Student's cdf, and
// runtimes no normal one for float64. So each draw's is a table around its own quantile q, over
// u = t/(1 + |t|) for t = (z − q)/|q|.
func (e *exporter) quantile(location, scale onnx.Value, p float64) onnx.Value {
	const cells, halvings = 2048, 28
	l, sign := e.head.likelihood(), math.Copysign(1, p-0.5)
	own := func(m *gibbs.Predictor, draw int) float64 {
		return loss.Mixture{Likelihood: l, Draws: standard(m, draw), Outputs: len(m.Outputs)}.Quantile(p)
	}
	var cdf, last []float64
	first := e.perDraw(func(m *gibbs.Predictor, draw int) float64 {
		if outputs, q := standard(m, draw), own(m, draw); !slices.Equal(outputs, last) {
			for i := range cells + 2 {
				u := max(min(2*float64(i)/cells-1, 1-1e-9), 1e-9-1)
				cdf = append(cdf, l.CDF(q+sign*q*u/(1-math.Abs(u)), outputs))
			}
			last = outputs
		}
		return float64(len(cdf) - cells - 2 + cells/2)
	})
	table := onnx.Constant(e.Graph, cdf, len(cdf))
	reach := e.Op("Mul", scale, e.perDraw(own))
	ends, unit := e.Op("Add", location, reach), e.Op("Abs", reach)
	low, high := e.reduce("ReduceMin", ends, 0, 1), e.reduce("ReduceMax", ends, 0, 1)
	middle := func() onnx.Value { return e.Op("Mul", e.Op("Add", low, high), 0.5) }
	for range halvings {
		y := middle()
		t := e.Op("Div", e.Op("Sub", y, ends), unit)
		at := e.Op("Add", e.Op("Mul", e.Op("Div", t, e.Op("Add", e.Op("Abs", t), 1.0)), cells/2.0), first)
		cell := e.Cast(at, onnx.Int64)
		left, right := e.Op("Gather", table, cell), e.Op("Gather", table, e.Op("Add", cell, 1))
		share := e.Op("Add", left, e.Op("Mul", e.Op("Sub", right, left), e.Op("Sub", at, e.Cast(cell, onnx.Double))))
		short := e.Op("Less", e.average(share, 0, 1), p)
		low, high = e.Op("Where", short, y, low), e.Op("Where", short, high, y)
	}
	return middle()
}

// likeliest returns the position of the first of the greatest entries along the last axis.
func (e *exporter) likeliest(x onnx.Value, keep bool) onnx.Value {
	return e.Op("ArgMax", x, onnx.Int("axis", -1), onnx.Int("keepdims", int(indicator(keep))))
}

// probabilities returns those of the classes, for each row.
func (e *exporter) probabilities(raw []onnx.Value) (onnx.Value, error) {
	h := e.head
	var columns []onnx.Value
	for k := range h.outputs {
		columns = append(columns, e.Op("Unsqueeze", e.value(raw, k), []int{3}))
	}
	if len(columns) == 1 { // it is the log-odds, or the margin, of the second class
		columns = []onnx.Value{e.Op("Mul", columns[0], 0.0), columns[0]}
	}
	logits := e.Op("Concat", columns, onnx.Int("axis", 3))
	switch h.loss.(type) {
	case loss.Bernoulli, loss.Categorical:
		t := h.temperature()
		scores := e.average(e.Op("Log", e.Op("Add", e.average(e.Op("Softmax", logits), 1), tiny)), 0)
		return e.affine(e.Op("Softmax", e.Op("Mul", scores, t.Sharpness)), 1-t.Floor, t.Floor/float64(h.Classes)), nil
	case loss.ZeroOne, loss.Hinge, loss.Ranking, loss.BoundedCrossEntropy:
		return e.average(e.Cast(e.Op("Equal", e.likeliest(logits, true), everyRow(h.Classes)), onnx.Double), 0, 1), nil
	}
	return "", e.ownLoss()
}

// classes adds the outputs of a classification.
func (e *exporter) classes(raw []onnx.Value) error {
	p, err := e.probabilities(raw)
	if err != nil {
		return err
	}
	e.Classes = e.encoding.Target.Classes
	k, gain := len(e.Classes), p
	if e.head.Costs != nil {
		saved := make([]float64, k*k)
		for at := range saved {
			saved[at] = 1 - e.head.cost(at/k, at%k)
		}
		gain = e.Op("MatMul", p, onnx.Constant(e.Graph, saved, k, k))
	}
	e.output("prediction", e.Op("Gather", onnx.Constant(e.Graph, e.Classes, k), e.likeliest(gain, false)), onnx.String)
	e.output("probabilities", p, onnx.Double, k)
	if e.mean {
		return nil
	}
	falling := e.Op("TopK", p, []int{k})
	above := e.Op("Min", e.Op("CumSum", falling, 1, onnx.Int("exclusive", 1)), 1.0)
	least := e.Op("ReduceMin", e.Op("Where", e.Op("Greater", above, e.reach.score), 1.0, falling), onnx.Axes(1))
	e.output("set", e.Op("Not", e.Op("Less", p, least)), onnx.Bool, k)
	return nil
}
