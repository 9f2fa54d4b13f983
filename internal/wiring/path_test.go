package wiring

import (
	"reflect"
	"testing"

	"github.com/temper/temper/internal/op"
	"github.com/temper/temper/nn"
)

type built func(p nn.Params, x op.Node) op.Node

func (b built) Build(p nn.Params, x op.Node, _ int) (op.Node, error) { return b(p, x), nil }

func TestLongestPath(t *testing.T) {
	parameters := map[string][]float32{"skip": {7, 8, 9, 0}, "hidden": {1, 2, 3, 4, 0, 0}, "last": {5, 6, 0}}
	layer := func(p nn.Params, name string, units int, h op.Node) op.Node {
		return p.Affine(nn.Layer{Name: name, Units: units}, h)
	}
	for name, c := range map[string]struct {
		model built
		want  [][][]float64
	}{
		"the deep branch of a sum, through two reorderings": {func(p nn.Params, x op.Node) op.Node {
			hidden := op.ReLU(layer(p, "hidden", 2, nn.Select(x, 2, 0)))
			return nn.Add(layer(p, "skip", 1, x), layer(p, "last", 1, nn.Select(hidden, 1, 0)))
		}, [][][]float64{{{2, 0, 1}, {4, 0, 3}}, {{6, 5}}}},
		"the short branch, where no input reaches the deep one": {func(p nn.Params, x op.Node) op.Node {
			hidden := layer(p, "hidden", 2, op.Gather([]int{op.Zero, op.Zero}, x))
			return nn.Add(layer(p, "last", 1, hidden), layer(p, "skip", 1, x))
		}, [][][]float64{{{7, 8, 9}}}},
		"a constant": {func(p nn.Params, x op.Node) op.Node {
			return layer(p, "last", 1, op.Gather([]int{op.Zero, op.Zero}, x))
		}, [][][]float64{}},
		"a step that is none of the library's": {func(p nn.Params, x op.Node) op.Node {
			return op.Mul(layer(p, "skip", 1, x), p.Param(nn.Parameter{Name: "gain"}))
		}, nil},
	} {
		g, err := Trace(c.model, 3, 1)
		if err != nil {
			t.Fatal(name, err)
		}
		if got := g.LongestPath(func(l string) []float32 { return parameters[l] }); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
