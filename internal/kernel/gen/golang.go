package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A source is Go or assembly text being written.
type source struct{ strings.Builder }

func (s *source) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// each formats every name.
func each(format string, names []string) (list []string) {
	for _, name := range names {
		list = append(list, fmt.Sprintf(format, name))
	}
	return list
}

func commas(lists ...[]string) string { return strings.Join(slices.Concat(lists...), ", ") }

// typed declares names of one type, if there are any.
func typed(names []string, typ string) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{commas(names) + " " + typ}
}

// private is the stem of the names of the kernel's implementations.
func (k *K) private() string { return strings.ToLower(k.name[:1]) + k.name[1:] }

func (k *K) offset() []string { return []string{"offset"}[:min(1, len(k.keys))] }

func (k *K) result(result string) string {
	if k.sums {
		return " " + result
	}
	return ""
}

func (k *K) signature() string {
	return "(" + commas(typed(k.slices(), "[]float32"), typed(k.scalars, "float32"),
		typed(k.keys, "uint64"), typed(k.offset(), "int")) + ")" + k.result("(total float64)")
}

// counterArgs names the first counter and the step of each random stream.
func (k *K) counterArgs() []string { return each("%[1]sStart, %[1]sStep", k.streams()) }

func (k *K) assemblySignature() string {
	return "(" + commas(typed(k.slices(), "*float32"), []string{"n int"}, typed(k.scalars, "float32"),
		typed(k.counterArgs(), "uint32")) + ")" + k.result("float32")
}

// writeWrapper writes the function that checks lengths and calls the active implementation.
func (k *K) writeWrapper(s *source, machines []string) {
	all := k.slices()
	s.line("\n// %s %s", k.name, strings.ReplaceAll(k.doc, "\n", "\n// "))
	s.line("func %s%s {", k.name, k.signature())
	s.line("n := len(%s)", all[0])
	if len(all) > 1 {
		s.line("if %s {\npanic(%q)\n}", strings.Join(each("len(%s) < n", all[1:]), " || "),
			"kernel: an argument of "+k.name+" is shorter than "+all[0])
	}
	portable := fmt.Sprintf("%sGo(%s)", k.private(), commas(all, k.scalars, k.keys, k.offset()))
	pointer, count, offset, call := "first(%s)", "n", "offset", "%s%s(%s)"
	if k.sums {
		s.line("if active == portable {\nreturn %s\n}", portable)
		s.line("for i := 0; i < n; i += sumBlock {")
		pointer, count, offset, call = "&%s[i]", "min(sumBlock, n-i)", "offset+i", "total += float64(%s%s(%s))"
	}
	for _, key := range k.streams() {
		s.line("%[1]sStart, %[1]sStep := counters(%[1]s, %[2]s)", key, offset)
	}
	s.line("switch active {")
	for _, m := range machines {
		s.line("case %s:", strings.ToLower(m))
		s.line(call, k.private(), m, commas(each(pointer, all), []string{count}, k.scalars, k.counterArgs()))
	}
	if k.sums {
		s.line("}\n}\nreturn total\n}")
	} else {
		s.line("default:\n%s\n}\n}", portable)
	}
}

// goForms gives each operation in Go. Converting a product stops the compiler from fusing it.
var goForms = map[op]string{
	opAdd: "%s + %s", opSub: "%s - %s", opMul: "float32(%s * %s)", opDiv: "%s / %s",
	opFMA: "fma(%s, %s, %s)", opFNMA: "fma(-(%s), %s, %s)", opSqrt: "float32(math.Sqrt(float64(%s)))",
	opInverseRoot: "float32(1 / math.Sqrt(float64(%s)))", opMin: "min(%s, %s)", opMax: "max(%s, %s)", opToFloat: "float32(int32(%s))",
	opIfLess: "choose(%s < %s, %s, %s)", opIfLessEq: "choose(%s <= %s, %s, %s)", opIfEqual: "choose(%s == %s, %s, %s)",
	opAnd: "%s & %s", opOr: "%s | %s", opXor: "%s ^ %s", opAddInt: "%s + %s", opMulInt: "%s * %s",
	opShiftLeft: "%s << %d", opShiftRight: "%s >> %d", opShiftSigned: "uint32(int32(%s) >> %d)",
}

// goValue returns n as a uint32 or float32 expression, where program[i] is in the variable _i.
func goValue(program []V, n V, integer bool) string {
	text := fmt.Sprint("_", slices.Index(program, n))
	isInteger := n.op >= opAnd || n.op == opCounter
	switch n.op {
	case opScalar:
		text = n.name
	case opConst:
		text, isInteger = fmt.Sprintf("%#x", n.bits), true
		if x := float64(math.Float32frombits(n.bits)); !integer && x-x == 0 && n.bits != signBit {
			return strconv.FormatFloat(x, 'g', -1, 32)
		}
	}
	switch {
	case integer == isInteger:
		return text
	case integer:
		return "math.Float32bits(" + text + ")"
	}
	return "math.Float32frombits(" + text + ")"
}

// writeTwin writes the portable implementation.
func (k *K) writeTwin(s *source) {
	s.line("\nfunc %sGo%s {", k.private(), k.signature())
	for _, key := range k.streams() {
		s.line("%[1]sStart, %[1]sStep := counters(%[1]s, offset)", key)
	}
	s.line("for i := range %s {", k.slices()[0])
	program := k.program()
	for i, n := range program {
		var args []any
		for _, a := range n.args {
			args = append(args, goValue(program, a, n.op >= opToFloat))
		}
		if n.op >= opShiftLeft {
			args = append(args, n.bits)
		}
		switch n.op {
		case opLoad:
			s.line("_%d := %s[i]", i, n.name)
		case opStore:
			s.line("%s[i] = %s", n.name, args[0])
		case opCounter:
			s.line("_%d := %[2]sStart + uint32(i)*%[2]sStep", i, n.name)
		case opSum:
			s.line("total += float64(%s)", args[0])
		default:
			s.line("_%d := %s", i, fmt.Sprintf(goForms[n.op], args...))
		}
	}
	s.line("}")
	if k.sums {
		s.line("return total")
	}
	s.line("}")
}

// writeEntry writes the kernel's row in the table that tests go through.
func (k *K) writeEntry(s *source) {
	var args []string
	for i := range k.slices() {
		args = append(args, fmt.Sprintf("s[%d]", i))
	}
	for i := range k.scalars {
		args = append(args, fmt.Sprintf("c[%d]", i))
	}
	for i := range k.keys {
		args = append(args, fmt.Sprint(i+1))
	}
	body := fmt.Sprintf("%s(%s)", k.name, commas(args, k.offset()))
	if k.sums {
		body = "return " + body
	} else {
		body += "; return 0"
	}
	updates := slices.ContainsFunc(k.nodes, func(n V) bool { return n.op == opStore && slices.Contains(k.ins, n.name) })
	s.line("{%q, %d, %d, %#v, %t, func(s [][]float32, c []float32, offset int) float64 { %s }},",
		k.name, len(k.outs), len(k.ins), k.scalars, updates, body)
}
