package main

import (
	"fmt"
	"math"
	"slices"
)

// An op is what a node computes. Each works on 32-bit lanes, independently.
type op int

const (
	opConst   op = iota // bits
	opScalar            // the float32 argument name
	opLoad              // an element of the slice name
	opCounter           // the element's counter in the random stream name
	opStore             // args[0] goes to the slice name
	opSum               // args[0] is added to the kernel's result
	opAdd
	opSub
	opMul
	opDiv
	opFMA
	opFNMA
	opSqrt
	opInverseRoot
	opMin
	opMax
	opIfLess // args[2] where args[0] < args[1], else args[3]
	opIfLessEq
	opIfEqual
	opToFloat
	opAnd // From here on, results are integers.
	opOr
	opXor
	opAddInt
	opMulInt
	opShiftLeft // by bits
	opShiftRight
	opShiftSigned
)

type node struct {
	op   op
	args []V
	name string
	bits uint32
}

// A V is one element's value: 32 bits that each operation reads as a float32 or as an integer.
type V = *node

// invariant reports whether every element has the same value.
func (n *node) invariant() bool { return n.op == opConst || n.op == opScalar }

// A Cond is a comparison, for Select. It is false if either side is NaN.
type Cond struct {
	op   op
	a, b V
}

// A K is an element-wise kernel, described by what it does to one element.
//
// Its Go function takes the Out slices, then the In slices, then the scalars, then the
// keys and one offset; each group is in order of declaration. An Out slice may be one of the In
// slices, but one that is updated in place must overlap no other. Operations run in the order they are written,
// so use a value soon after making it. Repeated expressions are computed once.
type K struct {
	name, doc                string
	outs, ins, scalars, keys []string
	sums                     bool
	nodes                    []V
}

var kernels []*K

// define adds a kernel. Its doc comment is its name followed by doc.
func define(name, doc string, describe func(k *K)) {
	k := &K{name: name, doc: doc}
	describe(k)
	kernels = append(kernels, k)
}

func (k *K) add(n node) V {
	for _, m := range k.nodes {
		if m.op == n.op && m.name == n.name && m.bits == n.bits && slices.Equal(m.args, n.args) {
			return m
		}
	}
	k.nodes = append(k.nodes, &n)
	return &n
}

func (k *K) apply(o op, args ...V) V { return k.add(node{op: o, args: args}) }

func (k *K) declare(group *[]string, name string) {
	// The generated code uses these names itself; g is a register to the assembler.
	if slices.Contains([]string{"g", "i", "n", "offset", "total", "ret", "active", "math"}, name) {
		panic(fmt.Sprintf("%s: the argument name %q is reserved", k.name, name))
	}
	if !slices.Contains(*group, name) {
		*group = append(*group, name)
	}
}

// slices lists the slice arguments in order.
func (k *K) slices() []string { return slices.Concat(k.outs, k.ins) }

// In declares a slice that is read, and returns its element.
func (k *K) In(name string) V {
	k.declare(&k.ins, name)
	return k.add(node{op: opLoad, name: name})
}

// Out writes v to a slice. If In has declared the name, the slice is updated in place.
func (k *K) Out(name string, v V) {
	if !slices.Contains(k.ins, name) {
		k.declare(&k.outs, name)
	}
	k.add(node{op: opStore, name: name, args: []V{v}})
}

// Declare puts slices among those that are read or updated in place, whether or not they will be.
func (k *K) Declare(names ...string) {
	for _, name := range names {
		k.In(name)
	}
}

// Scalar declares a float32 argument.
func (k *K) Scalar(name string) V {
	k.declare(&k.scalars, name)
	return k.add(node{op: opScalar, name: name})
}

// Counter declares the key of a random stream, and returns the element's counter in it.
func (k *K) Counter(key string) V {
	k.declare(&k.keys, key)
	return k.add(node{op: opCounter, name: key})
}

// Sum makes the kernel return the sum of v over the elements, as a float64.
func (k *K) Sum(v V) {
	k.sums = true
	k.apply(opSum, v)
}

// Const is a float32 constant.
func (k *K) Const(x float64) V { return k.Bits(math.Float32bits(float32(x))) }

// Bits is an integer constant.
func (k *K) Bits(x uint32) V { return k.add(node{op: opConst, bits: x}) }

// Add is a + b.
func (k *K) Add(a, b V) V { return k.apply(opAdd, a, b) }

// Sub is a - b.
func (k *K) Sub(a, b V) V { return k.apply(opSub, a, b) }

// Mul is a * b.
func (k *K) Mul(a, b V) V { return k.apply(opMul, a, b) }

// Div is a / b.
func (k *K) Div(a, b V) V { return k.apply(opDiv, a, b) }

// FMA is a*b + c, rounded once.
func (k *K) FMA(a, b, c V) V { return k.apply(opFMA, a, b, c) }

// FNMA is c - a*b, rounded once.
func (k *K) FNMA(a, b, c V) V { return k.apply(opFNMA, a, b, c) }

// Sqrt is the square root of x.
func (k *K) Sqrt(x V) V { return k.apply(opSqrt, x) }

// InverseRoot is the processor's estimate of 1/√x, which is within 0.04% on amd64 and 0.4% on arm64. The number x must not be denormal.
func (k *K) InverseRoot(x V) V { return k.apply(opInverseRoot, x) }

// Min is the lesser of x and limit. It passes on a NaN in x; limit must not be NaN.
func (k *K) Min(x, limit V) V { return k.apply(opMin, x, limit) }

// Max is the greater of x and limit. It passes on a NaN in x; limit must not be NaN.
func (k *K) Max(x, limit V) V { return k.apply(opMax, x, limit) }

// Clamp limits x to [lo, hi].
func (k *K) Clamp(x, lo, hi V) V { return k.Min(k.Max(x, lo), hi) }

const signBit = 1 << 31

// Abs is |x|.
func (k *K) Abs(x V) V { return k.And(x, k.Bits(signBit-1)) }

// Neg is -x.
func (k *K) Neg(x V) V { return k.Xor(x, k.Bits(signBit)) }

// NegAbs is -|x|.
func (k *K) NegAbs(x V) V { return k.Or(x, k.Bits(signBit)) }

// FlipSign is x, negated where the sign bit of by is set.
func (k *K) FlipSign(x, by V) V { return k.Xor(x, k.And(by, k.Bits(signBit))) }

// Less is a < b.
func (k *K) Less(a, b V) Cond { return Cond{opIfLess, a, b} }

// LessEq is a <= b.
func (k *K) LessEq(a, b V) Cond { return Cond{opIfLessEq, a, b} }

// Equal is a == b.
func (k *K) Equal(a, b V) Cond { return Cond{opIfEqual, a, b} }

// Select is yes where c holds and no elsewhere.
func (k *K) Select(c Cond, yes, no V) V { return k.apply(c.op, c.a, c.b, yes, no) }

// ToFloat converts a signed integer to the nearest float32.
func (k *K) ToFloat(x V) V { return k.apply(opToFloat, x) }

// And is a & b.
func (k *K) And(a, b V) V { return k.apply(opAnd, a, b) }

// Or is a | b.
func (k *K) Or(a, b V) V { return k.apply(opOr, a, b) }

// Xor is a ^ b.
func (k *K) Xor(a, b V) V { return k.apply(opXor, a, b) }

// AddInt is a + b modulo 2³².
func (k *K) AddInt(a, b V) V { return k.apply(opAddInt, a, b) }

// MulInt is a * b modulo 2³².
func (k *K) MulInt(a, b V) V { return k.apply(opMulInt, a, b) }

// ShiftLeft is x << by.
func (k *K) ShiftLeft(x V, by uint32) V { return k.add(node{op: opShiftLeft, args: []V{x}, bits: by}) }

// ShiftRight is x >> by, unsigned.
func (k *K) ShiftRight(x V, by uint32) V {
	return k.add(node{op: opShiftRight, args: []V{x}, bits: by})
}

// ShiftSigned is x >> by, signed.
func (k *K) ShiftSigned(x V, by uint32) V {
	return k.add(node{op: opShiftSigned, args: []V{x}, bits: by})
}

// Poly is c[0] + c[1]*x + c[2]*x² + ...
func (k *K) Poly(x V, c ...float64) V {
	last := len(c) - 1
	if last == 0 {
		return k.Const(c[0])
	}
	if last == 1 && c[1] == 1 {
		return k.Add(x, k.Const(c[0]))
	}
	return k.FMA(k.Poly(x, c[1:]...), x, k.Const(c[0]))
}

// streams lists the keys that the kernel draws from.
func (k *K) streams() (keys []string) {
	for _, n := range k.program() {
		if n.op == opCounter {
			keys = append(keys, n.name)
		}
	}
	return keys
}

// program returns the nodes to execute, without the invariant and the unused ones. A load comes
// just before its first use, and Out slices are written last, since they may alias what is read.
func (k *K) program() []V {
	needed := map[V]bool{}
	for _, n := range slices.Backward(k.nodes) {
		if needed[n] || n.op == opStore || n.op == opSum {
			needed[n] = true
			for _, a := range n.args {
				needed[a] = true
			}
		}
	}
	var order, last []V
	var place func(n V)
	place = func(n V) {
		if n.invariant() || slices.Contains(order, n) {
			return
		}
		for _, a := range n.args {
			place(a)
		}
		if n.op == opStore && slices.Contains(k.ins, n.name) && needed[k.In(n.name)] {
			place(k.In(n.name))
		}
		order = append(order, n)
	}
	for _, n := range k.nodes {
		switch {
		case n.op == opStore && slices.Contains(k.outs, n.name):
			last = append(last, n)
		case needed[n] && len(n.args) > 0:
			place(n)
		}
	}
	for _, n := range last {
		place(n)
	}
	return order
}
