package certifier

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/gibbs/internal/train"
	"github.com/temper/temper/internal/convfit"
	"github.com/temper/temper/internal/forward"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/variational"
)

// priorAlpha is the α at which a prior is learnt. It leaves the weights noise enough to regularise them.
const priorAlpha = 10

// priorSchedule returns the settings and the α of the fit that gives a learnt prior.
func (c *certifier) priorSchedule(m forward.Model) (_ train.Settings, alpha float64) {
	if m.Graph.Convolves() {
		return c.convSchedule(m), convfit.Alpha
	}
	s := c.schedule(c.prior, 25, 1000)
	s.Rate = cmp.Or(s.Rate, min(0.01, 0.06/math.Sqrt(float64(len(m.Features)))))
	return s, priorAlpha
}

// learnPrior fits a model to the prior's rows.
func (c *certifier) learnPrior(ctx context.Context, m forward.Model) (_ Posterior, err error) {
	s, alpha := c.priorSchedule(m)
	if s.Augmentation, err = c.augmentation(ctx, c.prior, m); err != nil {
		return Posterior{}, err
	}
	f, err := c.newFit(ctx, c.prior, m, c.family, s)
	if err == nil {
		err = f.runTo(ctx, s.Steps, alpha*float64(max(c.count(c.prior), 1)))
	}
	if err != nil {
		return Posterior{}, err
	}
	result, err := f.Finish(ctx)
	post := f.current()
	post.Converged, post.Augmentation = result.Converged, s.Augmentation
	return post, err
}

// narrow returns the prior around a learnt model: the widest, by halves, whose noise adds to the risk
// on the prior's rows only a tenth of the margin that the bound will have. It also forecasts the bound's terms.
func (c *certifier) narrow(ctx context.Context, learnt Posterior, delta float64) (prior Posterior, forecast bound.Terms, err error) {
	on := c.prior[:min(len(c.prior), 10_000)]
	plain, err := c.fixedRisk(ctx, learnt, meanWeights(learnt.Q), on)
	if err != nil {
		return prior, forecast, err
	}
	optimism := 2 / math.Sqrt(float64(len(c.prior))) // a guess at how much worse new rows fare
	for scale := 1.0; scale > 1e-3; scale /= 2 {
		prior = learnt.asPrior(func(logSD float32) float32 { return logSD + float32(math.Log(scale)) })
		t, err := c.pilot(ctx, prior, on, 20_000)
		if err != nil {
			return prior, forecast, err
		}
		forecast = bound.Terms{Risk: min(t.EmpiricalRisk+optimism, 0.5), KL: 1, Rows: c.count(c.held), Delta: delta}
		if t.EmpiricalRisk-plain <= (forecast.Seeger()-forecast.Risk)/10 {
			break
		}
	}
	return prior, forecast, nil
}

// untrained returns a prior that owes nothing to any row but the scaling. Unless the options give one, its layers'
// means are 0, and their sds keep each one's outputs at about unit size, and a dense network's last at twice that.
// A first convolution is centred on edge filters instead.
func (c *certifier) untrained(ctx context.Context, m forward.Model) (Posterior, error) {
	f, err := c.newFit(ctx, c.prior, m, c.family, c.schedule(c.prior, 0, 1))
	if err != nil {
		return Posterior{}, err
	}
	prior := f.current()
	for _, b := range prior.Q.Blocks {
		if b.Gates != nil {
			b.Gates.GroupLogit = nil // whose gates are fixed, and so would each cost KL
			kernel.Fill(b.Gates.Logit, float32(maths.Logit(b.Gates.Prior.Inclusion)))
		}
		if b.Inputs == 0 {
			continue
		}
		sd := 1 / math.Sqrt(float64(b.Inputs))
		if c.GivenPrior != nil {
			sd = b.Prior.SD
		} else if b.Name == m.Graph.Last() && !m.Graph.Convolves() {
			sd *= 2
		}
		clear(b.Mean)
		kernel.Fill(b.LogSD, float32(math.Log(sd)))
	}
	if c.GivenPrior == nil {
		if first := m.Graph.Blocks[0]; first.Window.Size > 1 {
			centreOnEdges(prior.Q.Blocks[0], first.Window)
		}
		return prior.asPrior(nil), nil
	}
	prior.Q.Noise, prior.Q.Shape = nil, nil
	return prior, fixPrior(prior.Q)
}

// fixPrior keeps a fit from learning any part of q's prior, and checks that it is a probability distribution.
func fixPrior(q *variational.Distribution) error {
	for _, b := range q.Blocks {
		b.Prior.Learnt = false
		if b.Gates != nil {
			b.Gates.Prior.Learnt = false
		}
		if b.Prior.Density == nil {
			continue
		}
		// With x = SD·sinh(t), even steps in t reach the far tails.
		const step = 1.0 / 2048
		var mass float64
		for t := -40 + step/2; t < 40; t += step {
			if density := math.Exp(b.LogPrior(0, b.Prior.SD*math.Sinh(t))); !math.IsNaN(density) {
				mass += density * b.Prior.SD * math.Cosh(t) * step
			}
		}
		if !(mass < 1+1e-5) {
			return fmt.Errorf("the prior of %s has a total probability of %.6g: a certificate needs a normalised density", b.Name, mass)
		}
	}
	return nil
}

// withSD returns a prior with the given sd for every parameter, unless that is 0.
func (p Posterior) withSD(sd float64) Posterior {
	if sd == 0 {
		return p
	}
	return p.asPrior(func(float32) float32 { return float32(math.Log(sd)) })
}

// asPrior returns independent normals with p's means and gates, as their own prior, which no fit changes.
// Change, if not nil, maps each log sd. The KL is 0, but for about 2e-9 for each gate that is fixed.
func (p Posterior) asPrior(change func(logSD float32) float32) Posterior {
	p.Q = p.Q.Clone()
	p.Q.Noise, p.Q.Shape = nil, nil
	for _, b := range p.Q.Blocks {
		for i := 0; change != nil && i < len(b.LogSD); i++ {
			b.LogSD[i] = change(b.LogSD[i])
		}
		b.Prior = variational.BlockPrior{SD: b.Prior.SD, Mean: slices.Clone(b.Mean), LogSD: slices.Clone(b.LogSD)}
		if g := b.Gates; g != nil {
			g.Prior.Learnt, g.Prior.Logit, g.Prior.GroupLogit = false, loose(g.Logit), loose(g.GroupLogit)
		}
	}
	return p
}

// priorLogit bounds the logits of a prior's gates, so that no posterior is infinitely far from it.
const priorLogit = 20

// loose returns a copy of some logits, within ±priorLogit.
func loose(logits []float32) []float32 {
	logits = slices.Clone(logits)
	for i, l := range logits {
		logits[i] = min(max(l, -priorLogit), priorLogit)
	}
	return logits
}
