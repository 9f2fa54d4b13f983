package maths

import "math"

// The table of series has so many centres in each unit, and ends where log(1 + eˣ) rounds to eˣ.
const perUnit, tableEnd = 16, 37

// series holds the Taylor series of Softplus about −k/perUnit, for each k. Eight terms leave an error below rounding.
var series = func() (table [tableEnd*perUnit + 1][8]float64) {
	for k := range table {
		centre := -float64(k) / perUnit
		table[k][0] = math.Log1p(math.Exp(centre))
		slope := [8]float64{Sigmoid(centre)} // the series of the derivative s, which obeys s′ = s − s²
		for n := range 7 {
			next := slope[n]
			for i := range n + 1 {
				next -= slope[i] * slope[n-i]
			}
			table[k][n+1], slope[n+1] = slope[n]/float64(n+1), next/float64(n+1)
		}
	}
	return table
}()

// Softplus returns log(1 + eˣ). It does not overflow. A prediction calls it for every scale of every draw, so it reads
// a table, which is several times quicker than an exponential and a logarithm.
func Softplus(x float64) float64 {
	size := math.Abs(x)
	if !(size < tableEnd) {
		return max(x, 0) + math.Exp(-size)
	}
	k := int(size*perUnit + 0.5)
	c, h := &series[k], float64(k)/perUnit-size
	square := h * h
	low := c[1]*h + square*(c[2]+c[3]*h)
	high := c[4] + c[5]*h + square*(c[6]+c[7]*h)
	return (x+size)/2 + (c[0] + (low + square*square*high))
}
