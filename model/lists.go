package model

import (
	"slices"
)

// rowsWhere lists the numbers below n for which keep holds.
func rowsWhere(n int, keep func(int) bool) []int {
	rows := []int{}
	for i := range n {
		if keep(i) {
			rows = append(rows, i)
		}
	}
	return rows
}

// everyRow lists the numbers below n.
func everyRow(n int) []int { return rowsWhere(n, func(int) bool { return true }) }

// spaced returns a copy of at most limit of the items, evenly spaced.
func spaced[T any](items []T, limit int) []T {
	kept := make([]T, min(len(items), limit))
	for i := range kept {
		kept[i] = items[int64(i)*int64(len(items))/int64(len(kept))]
	}
	return kept
}

// mapped returns f of each item.
func mapped[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// zeros returns n zeros, in the storage of buffer if that is large enough.
func zeros(buffer []float64, n int) []float64 {
	buffer = slices.Grow(buffer[:0], n)[:n]
	clear(buffer)
	return buffer
}

// moments returns the mean and the variance of a short list, taken as a whole population.
func moments(x []float64) (mean, variance float64) {
	for _, v := range x {
		mean += v
	}
	mean /= float64(len(x))
	for _, v := range x {
		variance += (v - mean) * (v - mean)
	}
	return mean, variance / float64(len(x))
}

// average is a weighted mean. With nothing added it is NaN.
type average struct{ sum, weight float64 }

func (a *average) add(x, weight float64) { a.sum, a.weight = a.sum+weight*x, a.weight+weight }
func (a average) value() float64         { return a.sum / a.weight }
func (a average) figure() *float64       { return figure(a.value()) }

// indicator returns 1 for true and 0 for false.
func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
