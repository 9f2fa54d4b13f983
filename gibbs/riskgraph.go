package gibbs

import (
	"fmt"
	"slices"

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
	learner  *variational.Learner
	data     datasets.Data
	origins  []float64
	inputs   *nn.Batch
	targets  [][]float32
	weights  []float32 // of each row's loss in the gradient
	losses   []float32
	partners *partners // for a loss of pairs, which fill the second half of a batch
}

func (p *Posterior) newRiskGraph(d datasets.Data, batch int, team *kernel.Team) *riskGraph {
	r := &riskGraph{data: d, inputs: nn.NewBatch(d, p.Features, batch, team), origins: make([]float64, d.Targets)}
	if p.paired() {
		batch /= 2
		r.partners = newPartners(d, batch)
	}
	r.weights = kernel.Alloc(batch)
	for k := range d.Targets {
		r.targets = append(r.targets, kernel.Alloc(batch))
		if k < len(p.Outputs) {
			r.origins[k] = p.Outputs[k].Origin()
		}
	}
	return r
}

func (r *riskGraph) targetLeaves(g *engine.Graph) (leaves []op.Node) {
	for _, y := range r.targets {
		leaves = append(leaves, g.Batch(y, len(y)))
	}
	return leaves
}

// compile builds the graph of p's model and loss for batches of the given size from d.
// The learner supplies the parameters, and is differentiated if it has Moments.
func (p *Posterior) compile(d datasets.Data, batch int, learner *variational.Learner) (*riskGraph, error) {
	r := p.newRiskGraph(d, batch, learner.Team)
	if r.learner = learner; learner.Omission != nil {
		learner.Omission.X = r.inputs.Values
	}
	if p.paired() {
		learner.Estimator = variational.Weights // the rows of a pair must meet the same hidden layers
	}
	var losses *gorgonia.Node
	plan, err := engine.Compile(learner.Team, func(g *engine.Graph) (err error) {
		learner.Graph, learner.Input, learner.Columns = g, inputLeaf(g, r.inputs.Values, batch), p.featureColumns(d)
		if losses, err = p.losses(learner, r.targetLeaves(g)); err != nil {
			return err
		}
		if learner.Moments == nil {
			g.Keep(losses)
			return nil
		}
		return learner.Differentiate(losses, g.Batch(r.weights, len(r.weights)))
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
	return g.Batch(values, len(values)/batch, batch)
}

// losses adds the model and the loss to the learner's graph.
func (p *Posterior) losses(learner *variational.Learner, targets []op.Node) (op.Node, error) {
	result, err := p.build(learner, learner.Input)
	if err != nil {
		return nil, err
	}
	rough := slices.ContainsFunc(p.Outputs, func(out loss.Output) bool { return out.Rough })
	out, shared := learner.Output(result, rough, p.paired()), p.sharedOutputs(learner, targets[0].Shape()[0])
	at := func(raw op.Node) (op.Node, error) {
		return loss.Rows(p.Loss, loss.Batch{
			F: p.scaled(raw, shared), Y: targets, Raw: raw, Mean: out.Mean, Variance: out.Variance, Outputs: p.Outputs,
		})
	}
	losses, err := at(out.Draw)
	network, isNetwork := p.Model.(nn.Network)
	linear := isNetwork && len(network.Hidden) == 0
	if err != nil || !linear || out.Mean == nil || rough {
		return losses, err
	}
	// All the noise of a linear model is in this one draw, and its mirror image cancels most of it.
	mirrored, err := at(op.Sub(op.ScaleShift(out.Mean, 2, 0), out.Draw))
	if err != nil || mirrored == losses {
		return losses, err
	}
	return op.ScaleShift(op.Add(losses, mirrored), 0.5, 0), nil
}

// build adds the model to the graph of x.
func (p *Posterior) build(params nn.Params, x op.Node) (op.Node, error) {
	n := p.modelOutputs()
	raw, err := p.Model.Build(params, x, n)
	if err != nil {
		return nil, fmt.Errorf("the model: %w", err)
	}
	if raw == nil || raw.Dims() != 2 || raw.Shape()[0] != n || raw.Shape()[1] != x.Shape()[1] {
		return nil, fmt.Errorf("the model must give %d outputs for each row, as the loss %v needs", n, p.Loss)
	}
	return raw, nil
}

// sharedOutputs adds the outputs that are one parameter for all rows, as the loss sees them.
func (p *Posterior) sharedOutputs(params nn.Params, batch int) (shared []op.Node) {
	for _, out := range p.shared() {
		o := params.Param(nn.Parameter{Name: out.Name, Size: 1, PriorSD: sharedPriorSD})
		shared = append(shared, out.Node(op.Repeat(o, batch)))
	}
	return shared
}

// scaled returns the model's numbers as the loss sees them, and then the shared outputs.
func (p *Posterior) scaled(raw op.Node, shared []op.Node) (outputs []op.Node) {
	for k, out := range p.Outputs[:p.modelOutputs()] {
		outputs = append(outputs, out.Node(op.Row(raw, k)))
	}
	return append(outputs, shared...)
}

// load puts a batch of stored rows in the graph. Each one's loss counts scale times its weight.
func (r *riskGraph) load(rows []int32, scale float64) {
	if r.partners != nil {
		rows, scale = rows[:len(r.weights)], scale*float64(len(rows)/len(r.weights))
		r.inputs.Load(r.partners.follow(rows, r.learner.Key()))
	} else {
		r.inputs.Load(rows)
	}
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

// sweep passes once over the rows with fresh noise, and calls visit with the losses of each batch. The graph's
// weights are then the rows' own, over meanWeight. Every pass, counted from 0, has noise that no training step has used.
func (r *riskGraph) sweep(pass int, meanWeight float64, visit func(losses []float32)) {
	n, rows := r.data.Len(), make([]int32, len(r.losses))
	for lo := 0; lo < n; lo += len(rows) {
		r.learner.Draw(-1 - pass*n - lo)
		r.load(batchFrom(r.data, lo, rows), 1/meanWeight)
		r.Forward()
		visit(r.losses[:min(len(rows), n-lo)])
	}
}

// batchFrom fills rows with the stored rows of d from row lo on, and then with its last.
func batchFrom(d datasets.Data, lo int, rows []int32) []int32 {
	n := min(len(rows), d.Len()-lo)
	if d.Index != nil {
		copy(rows, d.Index[lo:])
	} else {
		for i := range rows[:n] {
			rows[i] = int32(lo + i)
		}
	}
	for i := n; i < len(rows); i++ {
		rows[i] = rows[n-1]
	}
	return rows
}
