package gibbs

import (
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// Predictor applies a fixed set of draws from a posterior, with hard gates, to any rows. The draws
// are shared by all rows, so a row's outputs depend on that row alone. It is safe for concurrent use.
type Predictor struct {
	// Features are those that some draw uses.
	Features []nn.Feature
	// Networks holds the draws of a network, less its closed inputs and units. It is nil for other models.
	Networks []nn.Draw
	// Shared holds each draw's shared outputs, which follow the model's own.
	Shared [][]float64
	// Outputs map the model's numbers to the loss's.
	Outputs []loss.Output

	posterior  *Posterior
	parameters [][][]float32 // of each draw and block, for a model that is not a network
	workspaces sync.Pool
}

// Predictor returns the first draws of the stream that p.Seed fixes.
func (p *Posterior) Predictor(draws int) *Predictor {
	r := &Predictor{Features: p.Features, Outputs: p.Outputs, Shared: make([][]float64, draws), posterior: p}
	_, isNetwork := p.Model.(nn.Network)
	if isNetwork {
		r.Networks = make([]nn.Draw, draws)
	} else {
		r.parameters = make([][][]float32, draws)
	}
	var drawing sync.WaitGroup
	threads := min(workers(0), draws)
	for t := range threads {
		drawing.Go(func() {
			for i := t; i < draws; i += threads {
				r.draw(i)
			}
		})
	}
	drawing.Wait()
	if isNetwork {
		r.Features = nn.DropUnused(r.Networks, p.Features)
	}
	return r
}

// draw fills in draw number i.
func (r *Predictor) draw(i int) {
	p := r.posterior
	blocks, own := p.Q.Sample(p.Seed, i), p.modelBlocks()
	for k, out := range p.shared() {
		r.Shared[i] = append(r.Shared[i], out.Value(float64(blocks[own+k][0])))
	}
	if network, ok := p.Model.(nn.Network); ok {
		r.Networks[i] = nn.NewDraw(p.layers(blocks[:own]), network.Activation)
	} else {
		r.parameters[i] = blocks
	}
}

// layers returns a network's layers, given the parameters of each.
func (p *Posterior) layers(blocks [][]float32) []nn.Dense {
	layers := make([]nn.Dense, len(blocks))
	for l, b := range p.Q.Blocks[:len(blocks)] {
		layers[l] = dense(b, blocks[l])
		layers[l].Bias = slices.Clone(layers[l].Bias) // so that it does not keep dropped weights in memory
	}
	if p.paired() { // pairs say nothing about the last bias
		clear(layers[len(layers)-1].Bias)
	}
	return layers
}

// dense returns the layer of a block, with the given parameters.
func dense(b *variational.Block, parameters []float32) nn.Dense {
	weights := b.Units * b.Inputs
	return nn.Dense{Inputs: b.Inputs, Units: b.Units, Weights: parameters[:weights], Bias: parameters[weights:]}
}

// Draws returns the number of draws.
func (r *Predictor) Draws() int { return len(r.Shared) }

// Each calls visit for each row of d with its outputs, all those of one draw and then the next.
// The slice is valid only during the call. Calls come from up to threads goroutines at once; 0 means
// runtime.GOMAXPROCS, and with 1 they come in order.
func (r *Predictor) Each(d datasets.Data, threads int, visit func(row int, outputs []float64)) error {
	if err := r.posterior.checkInputs(d); err != nil {
		return err
	}
	blocks := blockCount(d.Len())
	threads = min(workers(threads), blocks)
	if threads == 1 {
		return r.each(d, 0, d.Len(), visit)
	}
	var group errgroup.Group
	for t := range threads {
		lo, hi := t*blocks/threads*blockRows, min((t+1)*blocks/threads*blockRows, d.Len())
		group.Go(func() error { return r.each(d, lo, hi, visit) })
	}
	return group.Wait()
}

// workspace is what one goroutine needs to predict.
type workspace struct {
	nn.Workspace
	graph   *drawGraph
	raw     []float32 // the model's numbers, by draw, output and row
	outputs []float64
}

// each is Each for rows lo to hi, on one goroutine.
func (r *Predictor) each(d datasets.Data, lo, hi int, visit func(row int, outputs []float64)) (err error) {
	defer engine.Recover(&err)
	own, size := r.posterior.modelOutputs(), min(blockRows, hi-lo)
	if r.Networks != nil && r.posterior.Q.Size() < 100_000 {
		size = min(size, blockRows/2) // small weights are quick to fetch, so keep the activations in cache
	}
	w, _ := r.workspaces.Get().(*workspace)
	if w == nil {
		w = &workspace{outputs: make([]float64, r.Draws()*len(r.Outputs))}
		if r.Networks == nil {
			if w.graph, err = newDrawGraph(r.posterior); err != nil {
				return err
			}
		}
	}
	defer r.workspaces.Put(w)
	w.raw = slices.Grow(w.raw[:0], r.Draws()*own*size)
	batch, rows := nn.NewBatch(d, r.Features, size, nil), make([]int32, size)
	for ; lo < hi; lo += size {
		n := min(size, hi-lo)
		for i := range n {
			rows[i] = int32(d.Stored(lo + i))
		}
		batch.Load(rows[:n])
		w.raw = w.raw[:0]
		for _, network := range r.Networks {
			w.raw = append(w.raw, network.Apply(&w.Workspace, batch.Values, n)...)
		}
		for _, blocks := range r.parameters {
			w.raw = w.graph.apply(w.raw, blocks, batch.Values, n)
		}
		for i := range n {
			r.scale(w.outputs, w.raw[i:], own, n)
			visit(lo+i, w.outputs)
		}
	}
	return nil
}

// scale sets one row's outputs from the model's numbers for it, which lie stride apart.
func (r *Predictor) scale(outputs []float64, raw []float32, own, stride int) {
	all := len(r.Outputs)
	for k, out := range r.Outputs {
		for draw, shared := range r.Shared {
			if k < own {
				outputs[draw*all+k] = out.Value(float64(raw[(draw*own+k)*stride]))
			} else {
				outputs[draw*all+k] = shared[k-own]
			}
		}
	}
}
