package model

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
)

// ensemble holds a fixed set of draws from each member, all of one size.
type ensemble []*gibbs.Predictor

// newEnsemble shares about the given number of draws among the members. Draws come in mirrored pairs.
func newEnsemble(draws int, members ...*gibbs.Posterior) ensemble {
	each := (draws + len(members) - 1) / len(members)
	if each > 1 {
		each += each % 2
	}
	e := make(ensemble, len(members))
	for m, p := range members {
		e[m] = p.Predictor(each)
	}
	return e
}

// forecast is what the draws say of one row, before calibration and in the fitted target's units.
type forecast struct {
	// draws holds the outputs of each draw, member by member.
	draws []float64
	// mean is the mean over all the draws. Its variance is within, the mean of the members' own,
	// plus between, that of the members' means. noise is the mean variance of an observation.
	mean, within, between, noise float64
	// typical is noise, but at most four times the squared scale: calibration needs a size that heavy tails do not swell.
	typical float64
	// means holds each member's mean.
	means []float64
	// scores has an entry for each class: the mean over the members of its log probability or,
	// with no likelihood, its share of the draws.
	scores []float64
	// outputs holds the mean of each output, for a loss that is no likelihood.
	outputs []float64

	scratch []float64
}

// drawer is a way of drawing the members' outputs.
type drawer interface {
	// each calls visit with the forecast of each row of d, which is valid only during the call.
	// Calls come from up to threads goroutines at once.
	each(ctx context.Context, h *head, d datasets.Data, threads int, visit func(row int, f *forecast)) error
}

var errOverflow = errors.New("the network's outputs are not finite; check the rows for extreme values, or train with a lower --lr")

func (e ensemble) each(ctx context.Context, h *head, d datasets.Data, threads int, visit func(row int, f *forecast)) error {
	each := e[0].Draws() * len(e[0].Outputs)
	width := len(e) * each
	size := min(max(1<<19/width, 1), 576)
	return inParallel(ctx, (d.Len()+size-1)/size, threads, func(chunk int) error {
		rows := make([]int, min(size, d.Len()-chunk*size))
		for i := range rows {
			rows[i] = chunk*size + i
		}
		part, draws := d.Subset(rows), make([]float64, len(rows)*width)
		for m, p := range e {
			if err := p.Each(part, 1, func(i int, outputs []float64) { copy(draws[i*width+m*each:], outputs) }); err != nil {
				return err
			}
		}
		if figure(floats.Sum(draws)) == nil {
			return errOverflow
		}
		var f forecast
		for i, row := range rows {
			h.summarise(&f, draws[i*width:][:width], len(e))
			visit(row, &f)
		}
		return nil
	})
}

// randomised gives each row one draw of its own, from a member that is picked at random.
type randomised struct {
	members []*gibbs.Posterior
	rng     *rand.Rand
}

func (r randomised) each(ctx context.Context, h *head, d datasets.Data, threads int, visit func(row int, f *forecast)) error {
	rows := make([][]int, len(r.members))
	for i := range d.Len() {
		m := r.rng.IntN(len(rows))
		rows[m] = append(rows[m], i)
	}
	for m, p := range r.members {
		err := drawRows(ctx, p, d.Subset(rows[m]), r.rng.Uint64(), threads, func(i int, outputs []float64) {
			var f forecast
			h.summarise(&f, outputs, 1)
			visit(rows[m][i], &f)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// drawRows is p.Randomised for any network. With a shared output, each row gets a whole draw.
func drawRows(ctx context.Context, p *gibbs.Posterior, d datasets.Data, seed uint64, threads int, visit func(row int, outputs []float64)) error {
	if !p.Outputs[len(p.Outputs)-1].Shared {
		return p.Randomised(ctx, d, seed, threads, visit)
	}
	return inParallel(ctx, d.Len(), threads, func(row int) error {
		own := *p
		own.Seed = seed + uint64(row)
		return own.Predictor(1).Each(d.Subset([]int{row}), 1, func(_ int, outputs []float64) { visit(row, outputs) })
	})
}

// summarise sets f from a row's draws, reusing its storage.
func (h *head) summarise(f *forecast, draws []float64, members int) {
	f.draws = draws
	if h.Classes > 0 {
		h.summariseClasses(f, members)
	} else {
		h.summariseNumbers(f, members)
	}
	if h.likelihood() == nil {
		f.outputs = zeros(f.outputs, len(h.outputs))
		for outputs := range slices.Chunk(draws, len(h.outputs)) {
			floats.AddScaled(f.outputs, float64(len(outputs))/float64(len(draws)), outputs)
		}
	}
}

func (h *head) summariseNumbers(f *forecast, members int) {
	likelihood, width := h.likelihood(), len(h.outputs)
	n := len(f.draws) / width
	f.scratch, f.means, f.noise, f.typical, f.within = zeros(f.scratch, n), zeros(f.means, members), 0, 0, 0
	scaled := width > 1 && h.outputs[0].Residual
	for i := range n {
		outputs, noise := f.draws[i*width:][:width], 0.0
		f.scratch[i] = outputs[0]
		if likelihood != nil {
			f.scratch[i], noise = likelihood.Moments(outputs)
		}
		f.noise += noise / float64(n)
		if scaled {
			noise = min(noise, 4*outputs[1]*outputs[1])
		}
		f.typical += noise / float64(n)
	}
	for m := range members {
		mean, variance := moments(f.scratch[m*n/members : (m+1)*n/members])
		f.means[m] = mean
		f.within += variance / float64(members)
	}
	f.mean, f.between = moments(f.means)
}

// tiny stands in for a probability of 0, whose log would not be finite.
const tiny = 1e-30

func (h *head) summariseClasses(f *forecast, members int) {
	classifier, byLikelihood := h.loss.(loss.Classifier), h.likelihood() != nil
	f.scratch, f.scores = zeros(f.scratch, 2*h.Classes), zeros(f.scores, h.Classes)
	p, sum := f.scratch[:h.Classes], f.scratch[h.Classes:]
	for draws := range slices.Chunk(f.draws, len(f.draws)/members) {
		clear(sum)
		for outputs := range slices.Chunk(draws, len(h.outputs)) {
			classifier.Probabilities(p, outputs)
			if byLikelihood {
				floats.Add(sum, p)
			} else {
				sum[floats.MaxIdx(p)]++
			}
		}
		for k, total := range sum {
			score := total * float64(len(h.outputs)) / float64(len(draws))
			if byLikelihood {
				score = math.Log(score + tiny)
			}
			f.scores[k] += score / float64(members)
		}
	}
}

// keep returns a copy of all that a calibrated answer needs of f.
func (h *head) keep(f *forecast) forecast {
	kept := forecast{mean: f.mean, within: f.within, between: f.between, noise: f.noise, typical: f.typical, scores: slices.Clone(f.scores), outputs: slices.Clone(f.outputs)}
	if h.counts() {
		kept.draws = slices.Clone(f.draws)
	}
	return kept
}
