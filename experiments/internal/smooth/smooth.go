// Package smooth holds classical smoothers. All but the Gaussian process are tuned by an oracle that knows the true
// function.
package smooth

import (
	"context"
	"math"

	"github.com/temper/temper/datasets"
)

// Neighbours returns the k-nearest-neighbour means at the test points, for the k that
// comes closest to their targets.
func Neighbours(ctx context.Context, train, test datasets.Data) (fit []float64, k int, err error) {
	var ks []int
	for k := 1; k < train.Len(); k += 1 + k/8 {
		ks = append(ks, k)
	}
	ks = append(ks, train.Len())
	fits := matrix(len(ks), test.Len())
	x, order, spare := inputs(train), make([]neighbour, train.Len()), make([]neighbour, train.Len())
	for t, point := range inputs(test) {
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		for i, row := range x {
			order[i] = neighbour{math.Float32bits(float32(squaredDistance(row, point))), float32(train.Target(i, 0))}
		}
		// Two passes sort by the leading 22 bits, which is four digits of the distance.
		sortByDigit(spare, order, 9)
		sortByDigit(order, spare, 20)
		sum, from := 0.0, 0
		for j, k := range ks {
			for _, near := range order[from:k] {
				sum += float64(near.y)
			}
			fits[j][t], from = sum/float64(k), k
		}
	}
	best := oracle(fits, test)
	return fits[best], ks[best], nil
}

// neighbour is a row's target, with the bits of its squared distance, which sort as the number does.
type neighbour struct {
	bits uint32
	y    float32
}

// sortByDigit is one pass of a radix sort, on the 11 bits from shift upwards.
func sortByDigit(dst, src []neighbour, shift uint) {
	var next [1 << 11]int32
	for _, n := range src {
		next[n.bits>>shift%(1<<11)]++
	}
	start := int32(0)
	for digit, count := range next {
		next[digit], start = start, start+count
	}
	for _, n := range src {
		at := &next[n.bits>>shift%(1<<11)]
		dst[*at] = n
		*at++
	}
}

// oracle returns the fit with the least squared error against the test targets.
func oracle(fits [][]float64, test datasets.Data) (best int) {
	least := math.Inf(1)
	for j, fit := range fits {
		sum := 0.0
		for t, f := range fit {
			sum += (f - test.Target(t, 0)) * (f - test.Target(t, 0))
		}
		if sum < least {
			best, least = j, sum
		}
	}
	return best
}

func squaredDistance(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for j, x := range a {
		sum += (x - b[j]) * (x - b[j])
	}
	return sum
}

func inputs(d datasets.Data) [][]float64 {
	x := matrix(d.Len(), d.Inputs)
	for i, row := range x {
		for j := range row {
			row[j] = d.Input(i, j)
		}
	}
	return x
}

func targets(d datasets.Data) []float64 {
	y := make([]float64, d.Len())
	for i := range y {
		y[i] = d.Target(i, 0)
	}
	return y
}

func matrix(rows, columns int) [][]float64 {
	m, all := make([][]float64, rows), make([]float64, rows*columns)
	for i := range m {
		m[i] = all[i*columns:][:columns]
	}
	return m
}
