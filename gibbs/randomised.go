package gibbs

import (
	"context"
	"errors"
	"math"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// Randomised is the predictor that a certificate covers. It calls visit for each row of d with a
// network's outputs under a draw of the weights that no other row shares. The seed and the rows fix
// the draws. The slice and the calls are as for [Predictor.Each].
func (p *Posterior) Randomised(
	ctx context.Context, d datasets.Data, seed uint64, threads int, visit func(row int, outputs []float64),
) error {
	if err := p.checkInputs(d); err != nil {
		return err
	}
	s, err := newSampler(p)
	if err != nil {
		return err
	}
	stored := storedRows(d)
	return eachBlock(ctx, blockCount(len(stored)), threads, func() func(int) error {
		w, outputs := s.worker(d), make([]float64, len(p.Outputs))
		return func(block int) error {
			rows := blockOf(stored, block)
			w.load(rows)
			// With the inputs in the key, calls that share a seed do not share their noise.
			key := kernel.Key(seed, uint64(block))
			for _, row := range rows {
				for _, x := range d.X[int(row)*d.Inputs:][:d.Inputs] {
					key = (key ^ uint64(math.Float32bits(x))) * 0x100000001b3
				}
			}
			raw := w.draw(key)
			for i := range rows {
				for k, out := range p.Outputs {
					outputs[k] = out.Value(float64(raw[k*len(rows)+i]))
				}
				visit(block*blockRows+i, outputs)
			}
			return nil
		}
	})
}

// sampler draws a network's outputs exactly, with weights of its own for each row.
//
// If all weights are independent normals, a layer's pre-activations are too, given its inputs, and
// it draws those. Otherwise it draws every weight and hard gate, one row at a time.
type sampler struct {
	posterior  *Posterior
	activation nn.Activation
	// mean and variance hold those of each layer's parameters, or are nil.
	mean, variance [][]float32
}

func newSampler(p *Posterior) (*sampler, error) {
	network, ok := p.Model.(nn.Network)
	if !ok || len(p.shared()) > 0 {
		return nil, errors.New("only a network with no shared output, such as a learnt noise level, can be randomised row by row")
	}
	s := &sampler{posterior: p, activation: network.Activation}
	if !p.Q.Independent() {
		return s, nil
	}
	for _, b := range p.Q.Blocks {
		mean, variance := b.Normals()
		s.mean, s.variance = append(s.mean, mean), append(s.variance, variance)
	}
	return s, nil
}

// drawCost estimates the time of one draw for a loaded row, in multiplications.
func drawCost(q *variational.Distribution) (cost float64) {
	if !q.Independent() {
		return float64(20_000*len(q.Blocks) + 200*q.Size() + 4*len(q.Mixing))
	}
	for _, b := range q.Blocks {
		cost += float64(50*b.Units + b.Size())
	}
	return cost - float64(q.Blocks[0].Size()) // whose products are done on loading
}

// drawWorker is what one goroutine needs to sample up to blockRows rows at a time.
type drawWorker struct {
	*sampler
	inputs *nn.Batch
	n      int
	// For each layer: the mean and variance of its pre-activations, and its drawn outputs.
	centre, spread, drawn [][]float32
	squares, column       []float32
	multiplier            kernel.Multiplier
	workspace             nn.Workspace
}

func (s *sampler) worker(d datasets.Data) *drawWorker {
	w, widest := &drawWorker{sampler: s, inputs: nn.NewBatch(d, s.posterior.Features, blockRows, nil)}, 0
	for _, b := range s.posterior.Q.Blocks {
		size := b.Units * blockRows
		w.centre = append(w.centre, kernel.Alloc(size))
		w.spread = append(w.spread, kernel.Alloc(size))
		w.drawn = append(w.drawn, kernel.Alloc(size))
		widest = max(widest, b.Inputs)
	}
	w.squares, w.column = kernel.Alloc(widest*blockRows), kernel.Alloc(s.posterior.Q.Blocks[0].Inputs)
	return w
}

// load makes some stored rows the current ones.
func (w *drawWorker) load(rows []int32) {
	w.inputs.Load(rows)
	w.n = len(rows)
	if w.mean == nil {
		return
	}
	x := w.inputs.Values
	if len(x) == 0 { // a model with no features sees one row of zeros
		x = make([]float32, w.n)
	}
	w.moments(0, x)
}

// moments sets the means and variances of layer l's pre-activations, given its inputs.
func (w *drawWorker) moments(l int, h []float32) {
	b := w.posterior.Q.Blocks[l]
	affine := func(dst, parameters, h []float32) {
		layer := dense(b, parameters)
		y, x := kernel.Dense(dst[:b.Units*w.n], b.Units, w.n), kernel.Dense(h[:b.Inputs*w.n], b.Inputs, w.n)
		w.multiplier.Mul(y, kernel.Dense(layer.Weights, b.Units, b.Inputs), x, layer.Bias)
	}
	kernel.Square(w.squares[:b.Inputs*w.n], h)
	affine(w.centre[l], w.mean[l], h)
	affine(w.spread[l], w.variance[l], w.squares)
}

// draw returns the network's numbers, a row for each output and a column for each current row.
// Different keys give independent draws.
func (w *drawWorker) draw(key uint64) (h []float32) {
	if w.mean == nil {
		return w.drawWeights(key)
	}
	for l, b := range w.posterior.Q.Blocks {
		if l > 0 {
			w.activation.Apply(h)
			w.moments(l, h)
		}
		h = w.drawn[l][:b.Units*w.n]
		kernel.Normal(h, kernel.Key(key, uint64(l)), 0)
		kernel.Perturb(h, w.centre[l], w.spread[l], h)
	}
	return h
}

// drawWeights is draw with a whole network for each row.
func (w *drawWorker) drawWeights(key uint64) []float32 {
	q, raw := w.posterior.Q, w.drawn[len(w.drawn)-1]
	network := nn.Draw{Layers: make([]nn.Dense, len(q.Blocks)), Activation: w.activation}
	for i := range w.n {
		for l, drawn := range q.Sample(kernel.Key(key, uint64(i)), 0) { // never draw 1, which mirrors draw 0
			network.Layers[l] = dense(q.Blocks[l], drawn)
		}
		for j := range w.posterior.Features {
			w.column[j] = w.inputs.Values[j*w.n+i]
		}
		for k, o := range network.Apply(&w.workspace, w.column, 1) {
			raw[k*w.n+i] = o
		}
	}
	return raw[:len(w.posterior.Outputs)*w.n]
}
