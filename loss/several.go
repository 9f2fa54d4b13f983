package loss

import (
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/op"
)

// Several adds up a loss of one number over several targets, and leaves out those that a row lacks. The side column
// with the role datasets.Known(k) is 0 where target k is missing; its value there must be one that Each can take.
// Each target has the outputs of Each: first all their first ones, then their second, and so on.
type Several struct {
	// Each is a loss in nats, such as a likelihood.
	Each Loss
}

func (s Several) String() string { return fmt.Sprint("several:", s.Each) }

func parseSeveral(text string) (Loss, error) {
	each, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return checked(Several{each})
}

func (s Several) check() error {
	_, classes := s.Each.(Classifier)
	_, nested := s.Each.(interface{ EachTarget() Loss })
	_, hasLaw := LawOf(s.Each)
	if !hasLaw && !IsLogLoss(s.Each) || classes || nested {
		return fmt.Errorf("several targets need a likelihood for numbers, so that their losses add up, not %v", s.Each)
	}
	return nil
}

// EachTarget returns Each. A loss with this method has the outputs of Several, so a model answers for each target.
func (s Several) EachTarget() Loss { return s.Each }

// IsLogLoss implements LogLoss.
func (Several) IsLogLoss() bool { return true }

// Outputs implements Loss.
func (s Several) Outputs(d datasets.Data) (outputs []Output, err error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	values := d.Values()
	if values == 0 {
		return nil, errors.New("the loss needs a target, and the data has none")
	}
	for k := range values {
		own, rows := knownValues(d, k)
		each, err := s.Each.Outputs(own)
		if bad, ok := errors.AsType[*TargetError](err); ok {
			bad.Row, bad.Target = rows[bad.Row], k
		}
		if err != nil {
			return nil, err
		}
		if outputs == nil {
			outputs = make([]Output, values*len(each))
		}
		for j, out := range each {
			out.Target = k
			outputs[j*values+k] = out
		}
	}
	return numbered(outputs, nil)
}

// knownValues returns target k alone, and the rows of d in which it is known. If there are none it takes them all.
func knownValues(d datasets.Data, k int) (own datasets.Data, rows []int) {
	own.Targets = 1
	for _, all := range []bool{false, true} {
		for i := range d.Len() {
			if all || d.Knows(i, k) {
				own.Y, rows = append(own.Y, d.Target(i, k)), append(rows, i)
			}
		}
		if rows != nil {
			break
		}
	}
	return own, rows
}

// Rows implements Loss.
func (s Several) Rows(b Batch) (_ *gorgonia.Node, failure error) {
	values := b.Values()
	sum := b.sum(func(k int) op.Node {
		own := Batch{Y: b.Y[k : k+1]}
		for j := k; j < len(b.F); j += values {
			own.F, own.Outputs = append(own.F, b.F[j]), append(own.Outputs, b.Outputs[j])
		}
		rows, err := s.Each.Rows(own)
		if err != nil {
			failure = err
			return b.Y[k]
		}
		if known := b.Side(datasets.Known(k)); known != nil {
			return op.Mul(rows, known)
		}
		return rows
	})
	return sum, failure
}
