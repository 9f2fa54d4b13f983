package loss

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
)

// Scorer computes any loss at given outputs, such as predictions. It is not safe for concurrent use.
type Scorer struct {
	outputs []Output
	plan    *engine.Plan
	f, y    []float32 // a row for each output and target, of scorerRows columns
	losses  []float32
	slopes  []float32 // like f, if they were asked for
}

const scorerRows = 256

// NewScorer returns a scorer of rows with the given number of targets. The outputs are those of a fit of l.
func NewScorer(l Loss, outputs []Output, targets int) (*Scorer, error) {
	return newScorer(l, outputs, targets, false, nil)
}

// newScorer scores the node that pick chooses from those that lead to the losses, or if it is nil the losses.
func newScorer(l Loss, outputs []Output, targets int, slopes bool, pick func(gorgonia.Nodes) op.Node) (s *Scorer, err error) {
	s = &Scorer{outputs: outputs, f: kernel.Alloc(len(outputs) * scorerRows), y: kernel.Alloc(targets * scorerRows)}
	var losses op.Node
	var grads gorgonia.Nodes
	s.plan, err = engine.Compile(nil, func(g *engine.Graph) (err error) {
		b := Batch{Raw: g.Leaf(s.f, len(outputs), scorerRows), Outputs: outputs}
		for k := range outputs {
			b.F = append(b.F, op.Row(b.Raw, k))
		}
		for y := range slices.Chunk(s.y, scorerRows) {
			b.Y = append(b.Y, g.Leaf(y, scorerRows))
		}
		if losses, err = Rows(l, b); err != nil {
			return err
		}
		if pick != nil {
			losses = pick(g.Ancestry(losses))
		}
		g.Keep(losses)
		if slopes {
			grads, err = g.Gradients(losses, g.Leaf(slices.Repeat([]float32{1}, scorerRows), scorerRows), gorgonia.Nodes{b.Raw})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.losses = s.plan.Value(losses)
	if slopes {
		s.slopes = s.plan.Value(grads[0])
	}
	return s, nil
}

// Score returns the loss of each row. Its arguments hold the rows' outputs and targets, one row after another.
// For a loss of pairs, a row's loss is its mean over all the given rows of the other class, which is
// 1 − AUC; the hinge form is scored in the same way.
func (s *Scorer) Score(outputs, targets []float64) (losses []float64, err error) {
	defer engine.Recover(&err)
	if s.outputs[0].Paired {
		return misranked(outputs, targets), nil
	}
	own, stride := len(s.outputs), len(s.y)/scorerRows
	for n := len(targets) / stride; len(losses) < n; {
		done := len(losses)
		rows := min(scorerRows, n-done)
		s.load(s.f, outputs[done*own:], own, rows)
		s.load(s.y, targets[done*stride:], stride, rows)
		s.plan.Forward()
		for _, l := range s.losses[:rows] {
			losses = append(losses, float64(l)+Offset(s.outputs))
		}
	}
	return losses, nil
}

// load transposes some rows into a leaf, which it fills up with the last of them.
func (s *Scorer) load(leaf []float32, values []float64, stride, rows int) {
	for k := range stride {
		var origin float64
		if k < len(s.outputs) {
			origin = s.outputs[k].Origin()
		}
		for i := range scorerRows {
			leaf[k*scorerRows+i] = float32(values[min(i, rows-1)*stride+k] - origin)
		}
	}
}

// misranked returns, for each row, the share of the other class that its score does not put in order with it.
func misranked(scores, classes []float64) []float64 {
	var signed [2][]float64 // the scores of class 0, and minus those of class 1
	for i, class := range classes {
		signed[int(class)] = append(signed[int(class)], (1-2*class)*scores[i])
	}
	slices.Sort(signed[0])
	slices.Sort(signed[1])
	losses := make([]float64, len(scores))
	for i, class := range classes {
		others := signed[1-int(class)]
		right, _ := slices.BinarySearch(others, (2*class-1)*scores[i])
		losses[i] = float64(len(others)-right) / float64(max(len(others), 1))
	}
	return losses
}
