package model

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/temper/temper/internal/calibrate"
	"github.com/temper/temper/loss"
)

// head turns a row's forecast into its answer, in the user's units.
type head struct {
	// loss is nil for a loss of a caller's own, after loading.
	loss    loss.Loss
	outputs []loss.Output

	// Classes is 0 for regression.
	Classes int         `json:"classes,omitempty"`
	Costs   []classCost `json:"costs,omitempty"`
	// Log says that the members predict the log of the target, whose variance was LogVariance.
	Log         bool    `json:"log,omitempty"`
	LogVariance float64 `json:"log_variance,omitempty"`
	// LogCeiling, if not nil, is the log of the largest target. The exponential turns a mild overshoot into
	// a wild one, so the prediction and the lower end start from no higher. The upper end is left free.
	LogCeiling *float64 `json:"log_ceiling,omitempty"`
	// Floor keeps answers from going below 0.
	Floor bool `json:"floor,omitempty"`
	calibration
	// conformal, if not nil, holds the sorted scores of the conformal rows, which take the place of Levels.
	conformal []float64
}

// calibration is what held-out rows showed. With the zero value, the draws are taken as they are.
type calibration struct {
	// Errors gives the variance of an observation, to which that of the members' means is added.
	Errors *calibrate.Errors `json:"errors,omitempty"`
	// Temperature gives the probabilities of the classes.
	Temperature *calibrate.Temperature `json:"temperature,omitempty"`
	Levels      calibrate.Levels       `json:"levels,omitempty"`
}

type classCost struct {
	True      int     `json:"true"`
	Predicted int     `json:"predicted"`
	Cost      float64 `json:"cost"`
}

// likelihood returns the loss if it is one, and otherwise nil.
func (h *head) likelihood() loss.Likelihood {
	l, _ := h.loss.(loss.Likelihood)
	return l
}

// counts reports whether the likelihood is that of a count.
func (h *head) counts() bool {
	switch h.loss.(type) {
	case loss.Poisson, loss.NegativeBinomial:
		return true
	}
	return false
}

// reach says how far the intervals or sets at a level go.
type reach struct {
	level float64
	// score is the highest score that is covered: an interval's half-width in standard deviations,
	// or the most probability that can lie above a class in a set. It is NaN where an interval
	// runs between quantiles of the draws' mixture.
	score float64
}

func (h *head) reach(level float64) (r reach, err error) {
	r.level = level
	switch {
	case h.conformal != nil:
		if r.score, err = calibrate.Conformal(h.conformal, level); err != nil {
			err = fmt.Errorf("%w; lower --level, or train with a larger --conformal", err)
		}
	case h.Classes > 0:
		r.score = h.Levels.Nominal(level)
	case h.Errors != nil:
		r.score = h.Errors.Shape.Radius(h.Levels.Nominal(level))
	case h.likelihood() == nil:
		r.score = distuv.UnitNormal.Quantile((1 + level) / 2)
	default:
		r.score = math.NaN()
	}
	return r, err
}

// score says how badly a forecast suits the target y, on the scale of reach.score.
func (h *head) score(f *forecast, y float64) float64 {
	if h.Classes > 0 {
		return calibrate.MassAbove(h.probabilities(f), int(y))
	}
	return math.Abs(h.residual(f, y)) / math.Sqrt(h.variance(f))
}

// residual returns the error of a forecast, in the fitted target's units.
func (h *head) residual(f *forecast, y float64) float64 {
	if h.Log {
		y = math.Log(y)
	}
	return y - h.centre(f)
}

func (h *head) centre(f *forecast) float64 {
	if h.Floor {
		return max(f.mean, 0)
	}
	return f.mean
}

// variance returns that of a new observation, in the fitted target's units.
func (h *head) variance(f *forecast) float64 {
	if h.Errors == nil {
		return f.noise + f.within + f.between
	}
	return h.Errors.Variance(f.typical, f.within) + f.between
}

// estimate is the answer for a number. With no likelihood, sd is modelSD and the interval is for the fitted function.
type estimate struct{ prediction, sd, modelSD, lower, upper float64 }

func (h *head) estimate(f *forecast, r reach) estimate {
	variance := h.variance(f)
	e := estimate{prediction: h.centre(f), sd: math.Sqrt(variance), modelSD: math.Sqrt(min(f.within+f.between, variance))}
	if math.IsNaN(r.score) {
		mixture := loss.Mixture{Likelihood: h.likelihood(), Draws: f.draws, Outputs: len(h.outputs)}
		e.lower, e.upper = mixture.Quantile((1-r.level)/2), mixture.Quantile((1+r.level)/2)
	} else {
		e.lower, e.upper = e.prediction-r.score*e.sd, e.prediction+r.score*e.sd
	}
	if h.counts() { // rounding inwards would lose a whole count to the slightest error in the sd
		e.lower, e.upper = math.Floor(e.lower+0.5), math.Floor(e.upper+0.5)
	}
	if h.Floor || h.counts() {
		e.lower = max(e.lower, 0)
	}
	if !h.Log {
		return e
	}
	if h.LogCeiling != nil {
		excess := max(e.prediction-*h.LogCeiling, 0)
		e.prediction, e.lower = e.prediction-excess, e.lower-excess
	}
	// These are a log-normal's moments, but mere doubt must not inflate the prediction without limit.
	exp := func(x float64) float64 { return math.Exp(min(x, maxLog)) }
	mean := exp(e.prediction + min(variance, h.LogVariance)/2)
	spread := func(sd float64) float64 { return mean * math.Sqrt(math.Expm1(min(sd*sd, maxLog))) }
	return estimate{mean, spread(e.sd), spread(e.modelSD), exp(e.lower), exp(e.upper)}
}

// maxLog keeps what is computed from a log finite, however far a row lies from the data.
const maxLog = 200

// logDensity returns the log of the predictive density at y, in the user's units.
func (h *head) logDensity(f *forecast, y float64) float64 {
	fitted, jacobian := y, 0.0
	if h.Log {
		fitted, jacobian = math.Log(y), -math.Log(y)
	}
	if h.Errors != nil && !h.counts() {
		sd := math.Sqrt(h.variance(f))
		return h.Errors.Shape.LogDensity((fitted-h.centre(f))/sd) - math.Log(sd) + jacobian
	}
	f.scratch = f.scratch[:0]
	for outputs := range slices.Chunk(f.draws, len(h.outputs)) {
		f.scratch = append(f.scratch, h.likelihood().LogProb(fitted, outputs))
	}
	return floats.LogSumExp(f.scratch) - math.Log(float64(len(f.scratch))) + jacobian
}

// probabilities returns those of the classes, in storage that belongs to f.
func (h *head) probabilities(f *forecast) []float64 {
	if h.likelihood() == nil {
		return f.scores
	}
	f.scratch = zeros(f.scratch, h.Classes)
	h.temperature().Apply(f.scratch, f.scores)
	return f.scratch
}

// temperature returns the fitted temperature, or else one that changes nothing.
func (h *head) temperature() calibrate.Temperature {
	if h.Temperature == nil {
		return calibrate.Temperature{Sharpness: 1}
	}
	return *h.Temperature
}

// decide returns the class whose expected cost is least.
func (h *head) decide(p []float64) (best int) {
	lowest := math.Inf(1)
	for k := range p {
		expected := -p[k] // less the 1 that all have in common
		for _, c := range h.Costs {
			if c.Predicted == k {
				expected += p[c.True] * (c.Cost - indicator(c.True != k))
			}
		}
		if expected < lowest {
			best, lowest = k, expected
		}
	}
	return best
}

// cost returns the cost of a decision.
func (h *head) cost(class, predicted int) float64 {
	for _, c := range h.Costs {
		if c.True == class && c.Predicted == predicted {
			return c.Cost
		}
	}
	return indicator(class != predicted)
}
