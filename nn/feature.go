package nn

import (
	"math"

	"github.com/temper/temper/datasets"
)

// Feature is a fixed function of one input: (x − Centre)·Scale, clamped to [Min, Max] if Min < Max.
// That covers a standardised input, and the ramps of a piecewise-linear encoding.
type Feature struct {
	Input  int     `json:"input"`
	Centre float64 `json:"centre"`
	Scale  float64 `json:"scale"`
	Min    float64 `json:"min,omitempty"`
	Max    float64 `json:"max,omitempty"`
	// Curve, if not nil, then maps the result.
	Curve *Curve `json:"curve,omitempty"`
}

// Curve is the piecewise-linear function through some points, and is constant beyond them. X must rise.
type Curve struct {
	X []float32 `json:"x"`
	Y []float32 `json:"y"`
}

// Valid reports whether the curve has two points or more, and X rises.
func (c *Curve) Valid() bool {
	for k := 1; k < len(c.X); k++ {
		if !(c.X[k] > c.X[k-1]) {
			return false
		}
	}
	return len(c.X) > 1 && len(c.X) == len(c.Y)
}

// Raw returns features that are the inputs themselves.
func Raw(inputs int) []Feature {
	features := make([]Feature, inputs)
	for j := range features {
		features[j] = Feature{Input: j, Scale: 1}
	}
	return features
}

// Standard returns a feature for each input of d, with mean 0 and variance 1 on its rows.
// An input that is constant there gives 0, whatever it is later. There must be a row.
func Standard(d datasets.Data) []Feature {
	n := d.Len()
	sum, squares := make([]float64, d.Inputs), make([]float64, d.Inputs)
	first := d.X[d.Stored(0)*d.Inputs:]
	for i := range n {
		for j, x := range d.X[d.Stored(i)*d.Inputs:][:d.Inputs] {
			step := float64(x) - float64(first[j])
			sum[j] += step
			squares[j] += step * step
		}
	}
	features := make([]Feature, d.Inputs)
	for j := range features {
		mean := sum[j] / float64(n)
		features[j] = Feature{Input: j, Centre: d.Input(0, j) + mean}
		if variance := squares[j]/float64(n) - mean*mean; variance > 0 {
			features[j].Scale = 1 / math.Sqrt(variance)
		}
	}
	return features
}

// ByChannel is Standard for the pixels of images with so many channels. All those of a channel share a centre and a
// scale, so that a pattern looks the same wherever it is.
func ByChannel(d datasets.Data, channels int) []Feature {
	features := Standard(d)
	for channel := range channels {
		var count, mean, variance float64
		for j := channel; j < len(features); j += channels {
			count++
			step := features[j].Centre - mean
			mean += step / count
			variance += step * (features[j].Centre - mean)
			if scale := features[j].Scale; scale > 0 {
				variance += 1 / (scale * scale)
			}
		}
		for j := channel; j < len(features); j += channels {
			features[j] = Feature{Input: j, Centre: mean}
			if variance > 0 {
				features[j].Scale = math.Sqrt(count / variance)
			}
		}
	}
	return features
}
