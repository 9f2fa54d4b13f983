package gibbs

import (
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// sharedPriorSD is the prior sd of a shared output before its link. For a noise level, it
// covers everything from the target's own sd to a ten-thousandth of it.
const sharedPriorSD = 3

// riskGraph is the compiled way from a batch of rows, through a model with random
// parameters, to the rows' losses and, when training, to the gradients.
type riskGraph struct {
	*engine.Plan
	learner *variational.Learner
	data    datasets.Data
	origins []float64
	inputs  *nn.Batch
	targets [][]float32
	weights []float32 // of each row's loss in the gradient
	losses  []float32
}

// compile builds the graph of p's model and loss for batches of the given size from d.
// The learner supplies the parameters, and is differentiated if it has Moments.
func (p *Posterior) compile(d datasets.Data, batch int, learner *variational.Learner) (*riskGraph, error) {
	r := &riskGraph{
		learner: learner, data: d,
		inputs:  nn.NewBatch(d, p.Features, batch, learner.Team),
		weights: kernel.Alloc(batch),
		origins: make([]float64, d.Targets),
	}
	var losses *gorgonia.Node
	plan, err := engine.Compile(learner.Team, func(g *engine.Graph) error {
		learner.Graph, learner.Input, learner.Columns = g, inputLeaf(g, r.inputs.Values, batch), p.featureColumns(d)
		b, err := p.outputs(learner, learner.Input, batch)
		if err != nil {
			return err
		}
		for k := range d.Targets {
			r.targets = append(r.targets, kernel.Alloc(batch))
			b.Y = append(b.Y, g.Leaf(r.targets[k], batch))
			if k < len(p.Outputs) {
				r.origins[k] = p.Outputs[k].Origin()
			}
		}
		if losses, err = p.Loss.Rows(b); err != nil {
			return fmt.Errorf("the loss %v: %w", p.Loss, err)
		}
		if losses == nil || losses.Dims() != 1 || losses.Shape()[0] != batch {
			return fmt.Errorf("the loss %v must give a vector with a number for each row", p.Loss)
		}
		if learner.Moments == nil {
			g.Keep(losses)
			return nil
		}
		return learner.Differentiate(losses, g.Leaf(r.weights, batch))
	})
	if err != nil {
		return nil, err
	}
	if learner.Moments != nil {
		learner.Bind(plan)
	}
	r.Plan, r.losses = plan, plan.Value(losses)
	return r, nil
}

// inputLeaf adds a batch's features to the graph. With no features it is one row of zeros,
// which still tells a model the size of the batch.
func inputLeaf(g *engine.Graph, values []float32, batch int) *gorgonia.Node {
	if len(values) == 0 {
		values = kernel.Alloc(batch)
	}
	return g.Leaf(values, len(values)/batch, batch)
}

// outputs adds the model to the graph of x, and returns its outputs as the loss sees them.
func (p *Posterior) outputs(params nn.Params, x *gorgonia.Node, batch int) (b loss.Batch, err error) {
	n := p.modelOutputs()
	if b.Raw, err = p.Model.Build(params, x, n); err != nil {
		return b, fmt.Errorf("the model: %w", err)
	}
	if b.Raw == nil || b.Raw.Dims() != 2 || b.Raw.Shape()[0] != n || b.Raw.Shape()[1] != batch {
		return b, fmt.Errorf("the model must give %d outputs for each row, as the loss %v needs", n, p.Loss)
	}
	for k, out := range p.Outputs {
		if out.Shared {
			o := params.Param(nn.Parameter{Name: out.Name, Size: 1, PriorSD: sharedPriorSD})
			b.F = append(b.F, out.Node(op.Repeat(o, batch)))
		} else {
			b.F = append(b.F, out.Node(op.Row(b.Raw, k)))
		}
	}
	return b, nil
}

// modelOutputs returns the number of outputs that are not shared.
func (p *Posterior) modelOutputs() (n int) {
	for n < len(p.Outputs) && !p.Outputs[n].Shared {
		n++
	}
	return n
}

// featureColumns numbers the features' source columns from 0, in their order of appearance.
func (p *Posterior) featureColumns(d datasets.Data) []int32 {
	columns, numbers := make([]int32, max(len(p.Features), 1)), map[int]int32{}
	for j, f := range p.Features {
		column := sourceColumn(d, f.Input)
		if _, ok := numbers[column]; !ok {
			numbers[column] = int32(len(numbers))
		}
		columns[j] = numbers[column]
	}
	return columns
}

func sourceColumn(d datasets.Data, input int) int {
	if d.Column == nil {
		return input
	}
	return d.Column[input]
}

// load puts a batch of stored rows in the graph. Each one's loss counts scale times its weight.
func (r *riskGraph) load(rows []int32, scale float64) {
	r.inputs.Load(rows)
	y, stride := r.data.Y, r.data.Targets
	for k, targets := range r.targets {
		origin := r.origins[k]
		for i, row := range rows {
			targets[i] = float32(y[int(row)*stride+k] - origin)
		}
	}
	if r.data.Weight == nil {
		kernel.Fill(r.weights, float32(scale))
		return
	}
	for i, row := range rows {
		r.weights[i] = float32(scale * r.data.Weight[row])
	}
}

// sweep passes once over the rows with fresh noise, and calls visit with each one's loss.
// Every pass, counted from 0, has noise of its own, which no training step has used.
func (r *riskGraph) sweep(pass int, visit func(row int, loss float64)) {
	n, batch := r.data.Len(), len(r.losses)
	rows := make([]int32, batch)
	for lo := 0; lo < n; lo += batch {
		for i := range rows {
			rows[i] = int32(r.data.Stored(min(lo+i, n-1)))
		}
		r.learner.Draw(-1 - pass*n - lo)
		r.load(rows, 0)
		r.Forward()
		for i, l := range r.losses[:min(batch, n-lo)] {
			visit(lo+i, float64(l))
		}
	}
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
