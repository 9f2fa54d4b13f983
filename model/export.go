package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/internal/onnx"
	"github.com/temper/temper/nn"
)

// maxExported is the most weights in an ONNX file, which cannot pass 2 GB.
const maxExported = 400_000_000

// ExportOptions controls [Network.Export]. The zero value is ready to use.
type ExportOptions struct {
	// Level and Draws are those of PredictOptions.
	Level float64
	Draws int
	// Mean takes the mean weights in place of draws. The file is smaller and has no measure of
	// doubt, and its predictions are near those of Predict, not the same.
	Mean bool
}

// Exported describes an ONNX file.
type Exported struct {
	// Columns are those of the input x, in order.
	Columns []ExportedColumn `json:"columns"`
	Outputs []string         `json:"outputs"`
	// Classes labels the columns of the outputs "probabilities" and "set".
	Classes []string `json:"classes,omitempty"`
	// Level is that of the intervals or sets, if there are any.
	Level float64 `json:"level,omitempty"`
}

// ExportedColumn is a column of the input of an ONNX file.
type ExportedColumn struct {
	Name string     `json:"name"`
	Kind table.Kind `json:"kind"`
	// Labels lists a category's labels, each of which is given as its position.
	Labels []string `json:"labels,omitempty"`
	// Used is false if pruning left the column no effect.
	Used bool `json:"used"`
}

const exportedInput = `The input x is a float64 matrix, with a row for each case and a column for each entry of the metadata "columns", in order. ` +
	`Numbers and pixels are in the table's own units, a date is days since 1970-01-01 UTC, a clock time is a share of a day, ` +
	`and a category is the position from 0 of its label in "labels", or -1 for any other label. NaN is a missing value.`

func (e *Exported) String() string {
	var p page
	var names []string
	for _, c := range e.Columns {
		names = append(names, c.Name)
	}
	p.line("input\tx, a float64 matrix of %s: %s", counted(len(names), "column"), listed(names))
	p.line("outputs\t%s", strings.Join(e.Outputs, ", "))
	return p.String()
}

// exporter builds the graph of a network.
type exporter struct {
	*onnx.Graph
	*forecaster
	Exported
	members ensemble
	mean    bool
}

// Export writes the pruned network as ONNX, which gives the numbers that Predict gives. The input is
// a float64 matrix of the table's columns in their own units, as the file's description and metadata say.
func (n *Network) Export(w io.Writer, o ExportOptions) (*Exported, error) {
	if draws := cmp.Or(o.Draws, gibbs.DefaultDraws); !o.Mean && draws <= MaxDraws && draws*n.summary.WeightsKept > maxExported {
		return nil, errTooLarge
	}
	f, err := n.newForecaster(PredictOptions{Level: o.Level, Draws: o.Draws})
	if err != nil {
		return nil, err
	}
	e := &exporter{Graph: new(onnx.Graph), forecaster: f, members: f.drawn.(ensemble), mean: o.Mean}
	if o.Mean {
		e.members = nil
		for _, p := range n.members {
			e.members = append(e.members, meanNetwork(p))
		}
	} else {
		e.Level = f.Level
	}
	raw, err := e.networks()
	if err != nil {
		return nil, err
	}
	if n.head.Classes > 0 {
		err = e.classes(raw)
	} else {
		err = e.numbers(raw)
	}
	if err != nil {
		return nil, err
	}
	metadata := map[string]string{"input": exportedInput, "target": n.encoding.Target.Name}
	for key, value := range map[string]any{"columns": e.Columns, "classes": e.Classes, "level": e.Level, "encoding": n.encoding} {
		text, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		if string(text) != "null" && string(text) != "0" {
			metadata[key] = string(text)
		}
	}
	return &e.Exported, e.Write(w, "temper", exportedInput, metadata)
}

var errTooLarge = fmt.Errorf("the draws have more than the %d weights that fit in an ONNX file; use --mean, or lower --draws", maxExported)

// meanNetwork returns the fields of a predictor whose one draw is the mean of the kept weights.
func meanNetwork(p *gibbs.Posterior) *gibbs.Predictor {
	network, _ := p.Model.(nn.Network)
	var layers []nn.Dense
	var shared []float64
	for l, b := range p.Q.Blocks {
		mean, _ := b.Normals()
		if weights := b.Units * b.Inputs; l <= len(network.Hidden) {
			layers = append(layers, nn.Dense{Inputs: b.Inputs, Units: b.Units, Weights: mean[:weights], Bias: slices.Clone(mean[weights:])})
		} else {
			shared = append(shared, p.Outputs[len(p.Outputs)-len(p.Q.Blocks)+l].Value(float64(mean[0])))
		}
	}
	if p.Outputs[0].Paired {
		clear(layers[len(layers)-1].Bias)
	}
	networks := []nn.Draw{nn.NewDraw(layers, network.Activation)}
	return &gibbs.Predictor{Features: nn.DropUnused(networks, p.Features), Networks: networks, Shared: [][]float64{shared}, Outputs: p.Outputs}
}

// output adds an output with a row for each row of x.
func (e *exporter) output(name string, x onnx.Value, of onnx.Type, columns ...int) {
	e.Outputs = append(e.Outputs, name)
	e.Output(name, x, of, append([]int{onnx.Rows}, columns...)...)
}

// networks returns the numbers that each member's networks give, by draw, row and output.
func (e *exporter) networks() ([]onnx.Value, error) {
	inputs, position := e.inputs()
	var members []onnx.Value
	weights := 0
	for _, m := range e.members {
		x := e.features(inputs, position, m.Features)
		from := max(len(m.Features), 1)
		for l := range m.Networks[0].Layers {
			units := 1 // the draws' layers are padded with zeros to one size, so that they make one product
			for _, d := range m.Networks {
				units = max(units, d.Layers[l].Units)
			}
			weights += m.Draws() * from * units
			if weights > maxExported {
				return nil, errTooLarge
			}
			if l > 0 {
				x = e.activate(x, m.Networks[0].Activation)
			}
			x, from = e.layer(x, m.Networks, l, from, units), units
		}
		members = append(members, e.Cast(x, onnx.Double))
	}
	return members, nil
}

// layer applies layer l of every draw.
func (e *exporter) layer(x onnx.Value, draws []nn.Draw, l, inputs, units int) onnx.Value {
	weights, biases := make([]float32, len(draws)*inputs*units), make([]float32, len(draws)*units)
	for d, draw := range draws {
		layer := draw.Layers[l]
		copy(biases[d*units:], layer.Bias)
		for at, weight := range layer.Weights {
			weights[(d*inputs+at%layer.Inputs)*units+at/layer.Inputs] = weight
		}
	}
	product := e.Op("MatMul", x, onnx.Constant(e.Graph, weights, len(draws), inputs, units))
	return e.Op("Add", product, onnx.Constant(e.Graph, biases, len(draws), 1, units))
}

func (e *exporter) activate(x onnx.Value, a nn.Activation) onnx.Value {
	if a == nn.SiLU {
		return e.Op("Mul", x, e.Op("Sigmoid", x))
	}
	return e.Op(map[nn.Activation]string{nn.ReLU: "Relu", nn.Tanh: "Tanh", nn.Softplus: "Softplus", nn.Sin: "Sin"}[a], x)
}
