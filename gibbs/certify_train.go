package gibbs

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// defaultHidden returns the hidden widths to compare, from the method and the number of the prior's rows alone.
func (c *certifier) defaultHidden() [][]int {
	switch n := len(c.prior); {
	case c.Method != LearntPrior: // each weight that moves costs KL, so small networks do best
		return [][]int{{}, {64}}
	case n >= 20_000:
		return [][]int{{256, 256}}
	case n >= 5000:
		return [][]int{{128, 128}}
	case n >= 1000:
		return [][]int{{64, 64}}
	}
	return [][]int{{64}}
}

// schedule returns the settings of a fit that passes about so many times over the units, in at least so many steps.
func (c *certifier) schedule(on units, passes, least int) Settings {
	s := c.settings
	s.Seed, s.Batch = kernel.Key(s.Seed, trainStream, uint64(len(on))), cmp.Or(s.Batch, 128)
	s.Steps = cmp.Or(s.Steps, min(max(passes*len(on)/s.Batch, least), 30_000))
	return s
}

// lesson is a fit of the surrogate to some units, each of which counts once.
type lesson struct {
	*Fitter
	*surrogate
	shifter *shifter // nil unless the rows are images that are to be moved
}

func (c *certifier) newLesson(
	ctx context.Context, on units, network nn.Network, family variational.Family, s Settings, image Image,
) (l lesson, err error) {
	d := on.view(c.data)
	if image != (Image{}) {
		l.shifter = newShifter(image, d, s.Seed)
		d = l.shifter.moved
	}
	network.Features, l.surrogate = c.features, &surrogate{risk: &c.risk, sharpness: blunt}
	p := Problem{Data: d, Model: network, Loss: l.surrogate, Family: family, Prior: variational.Normal{Gain: 1}, Alpha: 1}
	l.Fitter, err = NewFitter(ctx, p, s)
	return l, err
}

// runTo takes the steps up to the given one. Worth is α·n: the nats of KL that the whole of the risk is worth.
func (l lesson) runTo(ctx context.Context, end int, worth float64) error {
	l.SetAlpha(worth / float64(l.posterior.Rows))
	if l.shifter != nil {
		return l.shifter.run(ctx, l.Fitter, end)
	}
	return l.Run(ctx, end-l.step)
}

// priorAlpha is the α at which a prior is learnt. It leaves the weights noise enough to regularise them.
const priorAlpha = 10

// learnPrior fits a network to the prior's rows.
func (c *certifier) learnPrior(ctx context.Context, network nn.Network) (*Posterior, error) {
	s := c.schedule(c.prior, 25, 1000)
	s.Rate = cmp.Or(s.Rate, min(0.01, 0.06/math.Sqrt(float64(len(c.features)))))
	l, err := c.newLesson(ctx, c.prior, network, c.family, s, c.Image)
	if err == nil {
		err = l.runTo(ctx, s.Steps, priorAlpha*float64(max(c.count(c.prior), 1)))
	}
	if err != nil {
		return nil, err
	}
	return l.Finish(ctx)
}

// narrow returns the prior around a learnt network: the widest, by halves, whose noise adds to the risk
// on the prior's rows only a tenth of the margin that the bound will have. It also forecasts the bound's terms.
func (c *certifier) narrow(ctx context.Context, learnt *Posterior, delta float64) (*Posterior, bound.Terms, error) {
	var forecast bound.Terms
	on := c.prior[:min(len(c.prior), 10_000)]
	plain, err := c.meanRisk(ctx, learnt, on)
	if err != nil {
		return nil, forecast, err
	}
	prior := new(*learnt)
	optimism := 2 / math.Sqrt(float64(len(c.prior))) // a guess at how much worse new rows fare
	for scale := 1.0; scale > 1e-3; scale /= 2 {
		prior.Q = learnt.Q.Around(scale)
		t, err := c.pilot(ctx, prior, on, 20_000)
		if err != nil {
			return nil, forecast, err
		}
		forecast = bound.Terms{Risk: min(t.EmpiricalRisk+optimism, 0.5), KL: 1, Rows: c.count(c.held), Delta: delta}
		if t.EmpiricalRisk-plain <= (forecast.Seeger()-forecast.Risk)/10 {
			break
		}
	}
	return prior, forecast, nil
}

// untrained returns a prior that owes nothing to any row but the scaling. Its means are 0, and its
// sds keep each layer's outputs at about unit size, and the last layer's at twice that.
func (c *certifier) untrained(ctx context.Context, network nn.Network) (*Posterior, error) {
	family := c.family
	if gated, ok := family.(variational.SpikeSlab); ok {
		gated.NoGroups = true // whose gates are fixed, and so would each cost KL
		family = gated
	}
	l, err := c.newLesson(ctx, c.prior, network, family, c.schedule(c.prior, 0, 1), Image{})
	if err != nil {
		return nil, err
	}
	prior := l.Current()
	for k, b := range prior.Q.Blocks {
		gain := 1.0
		if k == len(prior.Q.Blocks)-1 {
			gain = 2
		}
		clear(b.Mean)
		kernel.Fill(b.LogSD, float32(math.Log(gain/math.Sqrt(float64(b.Inputs)))))
		if b.Logit != nil {
			kernel.Fill(b.Logit, float32(maths.Logit(b.Prior.Inclusion)))
		}
	}
	prior.Q = prior.Q.Around(1)
	return prior, nil
}

// asPrior returns a posterior as a prior, with the given sd for every parameter unless that is 0.
func asPrior(post *Posterior, sd float64) *Posterior {
	prior := new(*post)
	if sd > 0 {
		prior.Q = post.Q.Clone()
		for _, b := range prior.Q.Blocks {
			kernel.Fill(b.LogSD, float32(math.Log(sd)))
		}
	}
	prior.Q = prior.Q.Around(1)
	return prior
}

const (
	// resets is the number of times in a fit that α is set afresh.
	resets = 12
	// maxAlpha limits α where a bound is vacuous, and its slope says nothing.
	maxAlpha = 2
)

// descend starts from a prior and trains on the given units for a kl bound on n rows. From time to time
// it sets α to the rate at which that bound trades KL for risk, and sharpens the surrogate.
func (c *certifier) descend(ctx context.Context, prior *Posterior, on units, n int, delta float64) (*Posterior, error) {
	on = on.only(func(row int32) bool { return c.risk.learnable(c.data.Y[int(row)*c.data.Targets]) })
	if len(on) == 0 {
		return prior, nil
	}
	family := c.family
	if _, gated := family.(variational.SpikeSlab); gated && prior.Q.Independent() {
		family = variational.Gaussian{} // under which fixed gates stay as they are
	} else if gated {
		family = variational.SpikeSlab{Soft: true, NoGroups: true}
	}
	s := c.descent(prior, on)
	l, err := c.newLesson(ctx, on, prior.Model.(nn.Network), family, s, Image{})
	if err != nil {
		return nil, err
	}
	for reset := 0; l.step < s.Steps; reset++ {
		t, err := c.pilot(ctx, l.Current(), on, min(2000, 4*len(on)))
		if err != nil {
			return nil, err
		}
		risk := min(max(t.EmpiricalRisk, 1/float64(2+len(on))), 0.5)
		alpha := min(bound.Terms{Risk: risk, KL: t.KL, Rows: n, Delta: delta, Penalty: t.Penalty}.BestCatoni(), maxAlpha)
		if !maths.Finite(alpha) {
			return nil, errCertifyDiverged
		}
		l.sharpness = blunt + (1-blunt)*min(1, 2*float64(l.step)/float64(s.Steps))
		if err := l.runTo(ctx, max((reset+1)*s.Steps/resets, l.step+1), alpha*float64(n)); err != nil {
			return nil, err
		}
	}
	post := l.Current()
	post.Inclusion, post.Converged = prior.Inclusion, true
	if c.Method != LearntPrior {
		post.Inclusion = post.inclusion(c.data)
	}
	return post, nil
}

// descent returns the settings for training on a bound. Adam moves each mean by about
// its rate in a step, so the rate is a share of the prior's sd.
func (c *certifier) descent(prior *Posterior, on units) (s Settings) {
	pace := 0.05
	switch c.Method {
	case LearntPrior:
		weights, _ := prior.Weights()
		s = c.schedule(on, 3, 400)
		pace = min(pace, 1/math.Sqrt(float64(weights))) // there is little KL to spend on the steps' noise
	case DataFree:
		s = c.schedule(on, 20, 1000)
	case Recursive:
		s = c.schedule(on, 10, 500)
	}
	logSD := slices.Sorted(slices.Values(prior.Q.Blocks[0].LogSD))
	s.Start, s.Ramp, s.Rate = prior, -1, pace*math.Exp(float64(logSD[len(logSD)/2]))
	if c.Method != LearntPrior {
		s.Rate = cmp.Or(c.settings.Rate, s.Rate)
	}
	return s
}
