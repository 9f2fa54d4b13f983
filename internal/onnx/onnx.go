// Package onnx builds a graph of standard ONNX operators, and writes it as a model file.
package onnx

import (
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Opset is the version of the operators, which came with version 8 of the file format.
const (
	Opset     = 17
	irVersion = 8
)

// Type is the type of a tensor's elements.
type Type int

// The types, numbered as the format numbers them.
const (
	Float  Type = 1
	Int64  Type = 7
	String Type = 8
	Bool   Type = 9
	Double Type = 11
)

// Rows stands in a shape for the number of rows, which each call chooses.
const Rows = -1

// Value names a tensor of a graph.
type Value string

// Graph is a graph under construction. The zero value is empty.
type Graph struct {
	parts    []part
	declared message // the inputs and outputs
	outputs  []Value
	count    int
}

// part is an operator or a constant, encoded as a field of the graph.
type part struct {
	field  message
	result Value
	inputs []Value
}

// message is an encoded protocol buffer. The numbers of its fields are those of onnx.proto.
type message []byte

func (m message) number(field protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) bytes(field protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

func (m message) text(field protowire.Number, v string) message { return m.bytes(field, []byte(v)) }

func (g *Graph) name(kind string) Value {
	g.count++
	return Value(fmt.Sprint(kind, "_", g.count))
}

// Attribute is a setting of an operator.
type Attribute message

// Int returns an attribute that is a whole number.
func Int(name string, v int) Attribute {
	return Attribute(message{}.text(1, name).number(20, 2).number(3, v))
}

// Axes returns the attribute that lists the axes of a reduction.
func Axes(axes ...int) Attribute {
	m := message{}.text(1, "axes").number(20, 7)
	for _, axis := range axes {
		m = m.number(8, axis)
	}
	return Attribute(m)
}

// Op adds an operator and returns its first result. An argument is a Value, a []Value, an Attribute,
// a float64 for a constant Double, or an int or []int for a constant Int64. Any other type panics.
func (g *Graph) Op(op string, args ...any) Value {
	result := g.name(op)
	g.node(op, result, args)
	return result
}

func (g *Graph) node(op string, result Value, args []any) {
	node := message{}.text(4, op).text(2, string(result))
	if op == "TopK" { // its positions must have a name too
		node = node.text(2, string(g.name(op)))
	}
	var inputs []Value
	for _, arg := range args {
		switch arg := arg.(type) {
		case Attribute:
			node = node.bytes(5, arg)
		case Value:
			inputs = append(inputs, arg)
		case []Value:
			inputs = append(inputs, arg...)
		case float64:
			inputs = append(inputs, Constant(g, []float64{arg}))
		case int:
			inputs = append(inputs, Constant(g, []int{arg}))
		case []int:
			inputs = append(inputs, Constant(g, arg, len(arg)))
		default:
			panic(fmt.Sprintf("onnx: %s cannot take a %T", op, arg))
		}
	}
	for _, input := range inputs {
		node = node.text(1, string(input))
	}
	g.parts = append(g.parts, part{message{}.bytes(1, node), result, inputs})
}

// Cast converts x to another type.
func (g *Graph) Cast(x Value, to Type) Value { return g.Op("Cast", x, Int("to", int(to))) }

// Constant adds a tensor to g. With no shape it is a scalar.
func Constant[T float32 | float64 | int | string](g *Graph, values []T, shape ...int) Value {
	name := g.name("constant")
	tensor := message{}.text(8, string(name))
	for _, size := range shape {
		tensor = tensor.number(1, size)
	}
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // it serves for floats only
	switch values := any(values).(type) {
	case []float32:
		tensor = tensor.number(2, int(Float)).bytes(9, raw)
	case []float64:
		tensor = tensor.number(2, int(Double)).bytes(9, raw)
	case []int:
		for _, v := range values {
			raw = binary.LittleEndian.AppendUint64(raw, uint64(v))
		}
		tensor = tensor.number(2, int(Int64)).bytes(9, raw)
	case []string:
		tensor = tensor.number(2, int(String))
		for _, v := range values {
			tensor = tensor.text(6, v)
		}
	}
	g.parts = append(g.parts, part{field: message{}.bytes(5, tensor), result: name})
	return name
}

// Input declares an input of the graph.
func (g *Graph) Input(name string, of Type, shape ...int) Value {
	g.declared = g.declared.bytes(11, declare(name, of, shape))
	return Value(name)
}

// Output makes x an output of the graph.
func (g *Graph) Output(name string, x Value, of Type, shape ...int) {
	g.node("Identity", Value(name), []any{x})
	g.declared, g.outputs = g.declared.bytes(12, declare(name, of, shape)), append(g.outputs, Value(name))
}

func declare(name string, of Type, shape []int) message {
	var sizes message
	for _, size := range shape {
		if size == Rows {
			sizes = sizes.bytes(1, message{}.text(2, "rows"))
		} else {
			sizes = sizes.bytes(1, message{}.number(1, size))
		}
	}
	tensor := message{}.number(1, int(of)).bytes(2, sizes)
	return message{}.text(1, name).bytes(2, message{}.bytes(1, tensor))
}

// Write writes the graph as a model, with the name of its producer, a description and metadata.
func (g *Graph) Write(w io.Writer, producer, description string, metadata map[string]string) error {
	model := message{}.number(1, irVersion).text(2, producer).text(6, description).bytes(8, message{}.number(2, Opset))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		model = model.bytes(14, message{}.text(1, key).text(2, metadata[key]))
	}
	fields, size := append(g.needed(), g.declared.text(2, producer)), 0
	for _, field := range fields {
		size += len(field)
	}
	model = protowire.AppendVarint(protowire.AppendTag(model, 7, protowire.BytesType), uint64(size))
	for _, field := range slices.Insert(fields, 0, model) {
		if _, err := w.Write(field); err != nil {
			return err
		}
	}
	return nil
}

// needed returns the parts on which an output depends, in order. Runtimes warn of any others.
func (g *Graph) needed() (fields []message) {
	needed := map[Value]bool{}
	for _, p := range slices.Backward(g.parts) {
		if needed[p.result] || slices.Contains(g.outputs, p.result) {
			for _, input := range p.inputs {
				needed[input] = true
			}
			fields = append(fields, p.field)
		}
	}
	slices.Reverse(fields)
	return fields
}
