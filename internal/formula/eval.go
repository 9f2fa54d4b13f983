package formula

import (
	"slices"

	"github.com/temper/temper/internal/op"
)

// function is an operator or a function, in both of its forms.
type function struct {
	arity int
	folds bool // it also takes more arguments, two at a time
	value func(a, b, c float64) float64
	node  func(a, b, c term) op.Node // not all of the terms are constants
}

// term is a part of a graph: a constant if Node is nil.
type term struct {
	Node   op.Node
	number float64
}

func (t term) node() op.Node {
	if t.Node == nil {
		return op.Const(t.number)
	}
	return t.Node
}

func constant(x float64) *Expr { return &Expr{variable: -1, number: x} }

func (e *Expr) isConstant() bool { return e.function == nil && e.variable < 0 }

// apply returns f of the arguments, in a simpler or more stable form where there is one.
func apply(f *function, args ...*Expr) *Expr {
	e := &Expr{function: f, args: args, variable: -1}
	if !slices.ContainsFunc(args, func(arg *Expr) bool { return !arg.isConstant() }) {
		return constant(e.Value(nil))
	}
	switch inner := args[0]; {
	case f == functions["if"] && inner.isConstant():
		return args[2-int(truth(inner.number != 0))]
	case f == functions["log1p"] && inner.function == functions["exp"]:
		return apply(functions["softplus"], inner.args[0])
	case f == functions["log"] && inner.function == functions["cosh"]:
		return apply(logCosh, inner.args[0])
	case f == functions["log"] && inner.function == operators["+"]:
		if k := slices.IndexFunc(inner.args, func(e *Expr) bool { return e.isConstant() && e.number == 1 }); k >= 0 {
			return apply(functions["log1p"], inner.args[1-k])
		}
	}
	return e
}

// Uses reports whether variable k appears in e.
func (e *Expr) Uses(k int) bool {
	return e.variable == k || slices.ContainsFunc(e.args, func(arg *Expr) bool { return arg.Uses(k) })
}

// Value returns e at the given values of its variables.
func (e *Expr) Value(variables []float64) float64 {
	if e.variable >= 0 {
		return variables[e.variable]
	}
	if e.function == nil {
		return e.number
	}
	var x [3]float64
	for i, arg := range e.args {
		x[i] = arg.Value(variables)
	}
	return e.function.value(x[0], x[1], x[2])
}

// Node returns e as a graph. The variables that it uses are vectors of one length.
func (e *Expr) Node(variables ...op.Node) op.Node { return e.term(variables).node() }

func (e *Expr) term(variables []op.Node) term {
	if e.variable >= 0 {
		return term{Node: variables[e.variable]}
	}
	if e.function == nil {
		return term{number: e.number}
	}
	var x [3]term
	for i, arg := range e.args {
		x[i] = arg.term(variables)
	}
	return term{Node: e.function.node(x[0], x[1], x[2])}
}
