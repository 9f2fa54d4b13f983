package gibbs

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/loss"
)

// ErrUnbounded reports a loss for which no certificate exists.
var ErrUnbounded = errors.New("only a loss with a least and a greatest value can be certified")

// risk is the loss that a certificate bounds.
type risk struct {
	name      string
	tolerance float64
	low, high float64
	// loss is the problem's, and outputs are its own, fitted to the prior's rows.
	loss    loss.Loss
	outputs []loss.Output
}

// newRisk returns what is certified of a loss, with outputs that are fitted to the prior's rows.
func newRisk(l loss.Loss, tolerance float64, prior datasets.Data) (r risk, err error) {
	r = risk{loss: l, tolerance: tolerance, high: 1}
	if r.outputs, err = l.Outputs(prior); err != nil {
		return r, err
	}
	_, classifier := l.(loss.Classifier)
	bounded, isBounded := l.(loss.Bounded)
	switch f := r.outputs[0]; {
	case tolerance > 0 && (classifier || !f.Residual):
		return r, fmt.Errorf("a tolerance needs a loss of the error y − f, which %v is not", l)
	case tolerance > 0:
		r.name, r.outputs = ToleranceRisk, r.outputs[:1]
	case f.Paired:
		classes := shuffledUnits(storedRows(prior), nil, 0).byClass(prior)
		r.name, r.outputs[0].Centre = RankingRisk, math.Log(float64(len(classes[1]))/float64(len(classes[0])))
	case classifier:
		r.name = ZeroOneRisk
	case !isBounded:
		return r, fmt.Errorf("%w, and %v has none: give a tolerance, or declare a range with loss.Within", ErrUnbounded, l)
	default:
		r.name = l.String()
		r.low, r.high = bounded.Range()
		if !(r.low < r.high && maths.Finite(r.high-r.low)) {
			return r, fmt.Errorf("%w, and %v has the range %v to %v", ErrUnbounded, l, r.low, r.high)
		}
		return r, nil
	}
	if prior.Targets != 1 {
		return r, fmt.Errorf("the %s risk needs one target in a row, and the data has %d", r.name, prior.Targets)
	}
	for k := range r.outputs { // the surrogate is smooth, and takes one row at a time
		r.outputs[k].Rough, r.outputs[k].Paired = false, false
	}
	return r, nil
}

func (r *risk) isCustom() bool {
	return r.name != ZeroOneRisk && r.name != RankingRisk && r.name != ToleranceRisk
}

// learnable reports whether a network with these outputs can be trained on a target.
// It cannot on a class that the prior's rows lack, and such a row is always an error.
func (r *risk) learnable(y float64) bool {
	return r.name != ZeroOneRisk && r.name != RankingRisk || y >= 0 && y < float64(max(len(r.outputs), 2))
}

// scorer appends to dst the losses, in [0, 1], of a network's numbers for some stored rows.
// For ranking, each two rows are a negative and a positive, and give one loss. NaN is never a success.
type scorer func(dst []float64, raw []float32, rows []int32) ([]float64, error)

// newScorer returns a scorer for one goroutine.
func (r *risk) newScorer(d datasets.Data) scorer {
	if r.isCustom() {
		if within, ok := r.loss.(loss.Within); ok {
			return r.newRangeScorer(within.Loss, d) // without the clamp, which would hide a wrong range
		}
		return r.newRangeScorer(r.loss, d)
	}
	f := r.outputs[0]
	return func(dst []float64, raw []float32, rows []int32) ([]float64, error) {
		for i, row := range rows {
			var right bool
			switch {
			case r.name == ToleranceRisk:
				right = math.Abs(d.Y[row]-f.Value(float64(raw[i]))) <= r.tolerance
			case r.name == ZeroOneRisk:
				right = float64(decide(raw[i:], len(r.outputs), len(rows))) == d.Y[row]
			case i%2 == 0:
				continue
			default:
				right = raw[i] > raw[i-1]
			}
			if right {
				dst = append(dst, 0)
			} else {
				dst = append(dst, 1)
			}
		}
		return dst, nil
	}
}

// Decide returns the class that one row's outputs vote for: 1 if a sole output is positive, and
// otherwise the first of the greatest. It is −1 if an output is NaN.
func Decide(outputs []float64) int { return decide(outputs, len(outputs), 1) }

func decide[T float32 | float64](outputs []T, count, stride int) (class int) {
	if count == 1 && outputs[0] > 0 {
		return 1
	}
	for k := range count {
		if o := outputs[k*stride]; math.IsNaN(float64(o)) {
			return -1
		} else if o > outputs[class*stride] {
			class = k
		}
	}
	return class
}

// newRangeScorer scores with a loss that is taken to have the risk's range, and checks each value against that.
func (r *risk) newRangeScorer(l loss.Loss, d datasets.Data) scorer {
	outputs := slices.Clone(r.outputs)
	if _, isFormula := l.(loss.Formula); isFormula {
		for k := range outputs {
			outputs[k].Rough = true // so that it is worked out as written, in float64
		}
	}
	scorer, err := loss.NewScorer(l, outputs, d.Targets)
	var f, y []float64
	return func(dst []float64, raw []float32, rows []int32) ([]float64, error) {
		if err != nil {
			return nil, err
		}
		f, y = f[:0], y[:0]
		for i, row := range rows {
			for k, out := range outputs {
				f = append(f, out.Value(float64(raw[k*len(rows)+i])))
			}
			y = append(y, d.Y[int(row)*d.Targets:][:d.Targets]...)
		}
		losses, err := scorer.Score(f, y)
		for i, value := range losses {
			if !(float32(value) >= float32(r.low) && float32(value) <= float32(r.high)) {
				return nil, fmt.Errorf("the loss is %.6g for the output %.6g and the target %.6g, "+
					"outside its declared range of %v to %v: widen the range, or clip the loss",
					value, f[i*len(outputs)], y[i*d.Targets], r.low, r.high)
			}
			dst = append(dst, min(max((value-r.low)/(r.high-r.low), 0), 1))
		}
		return dst, err
	}
}

// guess returns the mean loss on d of the best constant prediction. For a custom loss it is the best of a grid.
func (r *risk) guess(d datasets.Data) (float64, error) {
	switch {
	case r.name == RankingRisk:
		return 0.5, nil
	case r.isCustom():
		return r.bestOfGrid(d)
	}
	y := make([]float64, d.Len())
	for i := range y {
		y[i] = d.Target(i, 0)
	}
	slices.Sort(y)
	most, first := 0, 0 // of the targets that one prediction gets right
	for i := range y {
		for y[i]-y[first] > 2*r.tolerance {
			first++
		}
		most = max(most, i+1-first)
	}
	return 1 - float64(most)/float64(len(y)), nil
}

func (r *risk) bestOfGrid(d datasets.Data) (float64, error) {
	score, raw, best := r.newRangeScorer(r.loss, d), make([]float32, len(r.outputs)*blockRows), 1.0
	for o := -6.0; o <= 6; o += 0.125 {
		kernel.Fill(raw, float32(o))
		var sum float64
		for rows := range slices.Chunk(storedRows(d), blockRows) {
			losses, err := score(nil, raw, rows)
			if err != nil {
				return 0, err
			}
			for _, l := range losses {
				sum += l
			}
		}
		best = min(best, sum/float64(d.Len()))
	}
	return best, nil
}
