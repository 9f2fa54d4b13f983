package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"
)

// rocCurves gathers what the AUC needs. For two classes it keeps every row, and is exact. For more, it
// keeps a histogram of each class's log-odds, so that memory does not grow with rows times classes.
type rocCurves struct {
	ranks, weights []float64
	positive       []bool

	histograms []histogram
}

// The bins of a histogram are of equal width, over the log-odds within ±oddsReach.
const oddsBins, oddsReach = 2048, 16

// histogram holds the weight of the rows that are of one class, and of the others, in each bin.
type histogram [oddsBins]struct{ own, others float64 }

func (c *rocCurves) add(o outcome) {
	if o.probabilities == nil {
		c.ranks, c.weights, c.positive = append(c.ranks, o.rank), append(c.weights, o.weight), append(c.positive, o.target == 1)
		return
	}
	if c.histograms == nil {
		c.histograms = make([]histogram, len(o.probabilities))
	}
	for k, p := range o.probabilities {
		place := 0.5 + math.Log(p/max(1-p, 0))/(2*oddsReach)
		if math.IsNaN(place) {
			continue
		}
		bin := &c.histograms[k][int(min(max(place*oddsBins, 0), oddsBins-1))]
		if k == int(o.target) {
			bin.own += o.weight
		} else {
			bin.others += o.weight
		}
	}
}

// area returns the AUC, or NaN unless two classes have rows. Classes with no rows are left out of the mean.
func (c *rocCurves) area() float64 {
	if c.histograms == nil {
		return c.exactArea()
	}
	var mean average
	for k := range c.histograms {
		if area := c.histograms[k].area(); !math.IsNaN(area) {
			mean.add(area, 1)
		}
	}
	return mean.value()
}

func (c *rocCurves) exactArea() float64 {
	if !slices.Contains(c.positive, true) || !slices.Contains(c.positive, false) {
		return math.NaN()
	}
	stat.SortWeightedLabeled(c.ranks, c.positive, c.weights)
	hits, alarms, _ := stat.ROC(nil, c.ranks, c.positive, c.weights)
	if !slices.IsSorted(alarms) { // a class has no weight
		return math.NaN()
	}
	return integrate.Trapezoidal(alarms, hits)
}

// area returns the chance that a row of the class is in a higher bin than another row, with ties counted as half.
func (h *histogram) area() float64 {
	var wins average
	below := 0.0
	for _, bin := range h {
		wins.add(below+bin.others/2, bin.own)
		below += bin.others
	}
	return wins.value() / below
}
