// Package op builds the graphs of networks and losses: gorgonia's arithmetic in a short form, and
// the custom ops that do the heavy work. Every function panics on bad shapes; engine.Compile recovers.
//
// A batch is feature-major: a matrix with a row for each unit and a column for each row of data.
package op

import "gorgonia.org/gorgonia"

// Node is a node of a gorgonia graph.
type Node = *gorgonia.Node

// Const returns the scalar c.
func Const(c float64) Node { return gorgonia.NewConstant(float32(c)) }

// Add returns a + b. As in all the arithmetic here, either may be a scalar.
func Add(a, b Node) Node { return gorgonia.Must(gorgonia.Add(a, b)) }

// Sub returns a − b.
func Sub(a, b Node) Node { return gorgonia.Must(gorgonia.Sub(a, b)) }

// Mul returns a·b, element by element.
func Mul(a, b Node) Node { return gorgonia.Must(gorgonia.HadamardProd(a, b)) }

// Div returns a/b, element by element.
func Div(a, b Node) Node { return gorgonia.Must(gorgonia.HadamardDiv(a, b)) }

// Log returns the natural logarithm of x.
func Log(x Node) Node { return gorgonia.Must(gorgonia.Log(x)) }
