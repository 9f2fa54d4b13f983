package variational

import "fmt"

// Estimator says how a step samples the expected risk.
type Estimator int

const (
	// Local draws each unit's pre-activation afresh for each row, from the normal with its mean
	// and variance. That is exact unless gates on weights are random, and has little variance.
	// A convolution, whose pre-activations are correlated, draws its weights all the same.
	Local Estimator = iota
	// Weights draws one set of weights for a whole batch. A step costs about half as much.
	Weights
)

// String returns "local" or "weights".
func (e Estimator) String() string { return [...]string{"local", "weights"}[e] }

// MarshalText returns the estimator's name.
func (e Estimator) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText sets e from its name.
func (e *Estimator) UnmarshalText(text []byte) error {
	for _, known := range []Estimator{Local, Weights} {
		if known.String() == string(text) {
			*e = known
			return nil
		}
	}
	return fmt.Errorf("unknown estimator %q: use local or weights", text)
}
