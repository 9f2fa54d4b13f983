package nn

import (
	"fmt"
	"strings"

	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
)

// Activation is the function that follows each hidden layer.
type Activation int

// The activations. SiLU is x·sigmoid(x).
const (
	SiLU Activation = iota
	ReLU
	Tanh
	Softplus
	Sin
)

var activations = [...]op.Function{
	SiLU:     {Name: "silu", Value: kernel.SiLU, Grad: kernel.SiLUGrad},
	ReLU:     {Name: "relu", Value: kernel.ReLU, Grad: kernel.ReLUGrad},
	Tanh:     {Name: "tanh", Value: kernel.Tanh, Grad: kernel.TanhGrad},
	Softplus: {Name: "softplus", Value: kernel.Softplus, Grad: kernel.SoftplusGrad},
	Sin:      {Name: "sin", Value: kernel.Sin, Grad: kernel.SinGrad},
}

// String returns the activation's name in lower case.
func (a Activation) String() string { return activations[a].Name }

// MarshalText returns the activation's name.
func (a Activation) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText sets a from its name, in any letter case.
func (a *Activation) UnmarshalText(text []byte) error {
	var names []string
	for i, f := range activations {
		if strings.EqualFold(f.Name, string(text)) {
			*a = Activation(i)
			return nil
		}
		names = append(names, f.Name)
	}
	return fmt.Errorf("unknown activation %q: use one of %s", text, strings.Join(names, ", "))
}

// Apply replaces each element of x with its activation.
func (a Activation) Apply(x []float32) { activations[a].Value(x, x) }
