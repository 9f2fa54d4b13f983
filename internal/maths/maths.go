// Package maths holds the few functions of one float64 that several packages need.
package maths

import (
	"fmt"
	"math"
)

// Finite reports whether x is neither NaN nor infinite.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Sigmoid returns 1/(1 + e⁻ˣ).
func Sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// Logit returns log(p/(1 − p)), the inverse of Sigmoid.
func Logit(p float64) float64 { return math.Log(p / (1 - p)) }

// InverseSoftplus returns the x whose Softplus is y.
func InverseSoftplus(y float64) float64 { return y + math.Log(-math.Expm1(-y)) }

// LogGamma returns log |Γ(x)|.
func LogGamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// CheckSetting returns an error that names the setting, unless x is positive, or 0 for its default.
func CheckSetting(name string, x float64) error {
	if x < 0 || !Finite(x) {
		return fmt.Errorf("%s is %v: it must be a positive number, or 0 for the default", name, x)
	}
	return nil
}
