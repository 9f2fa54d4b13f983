package detail

import (
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/model/internal/list"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

const (
	// layer names the weights of the terms.
	layer = "detail"
	// stride is a weight's learning rate over that of the network, in its own posterior sds.
	stride = 5
)

// AddTo returns a problem with the part added to its model, which must list its features. Alpha is the problem's
// multiple of the natural α. The part's prior narrows to match, since its scales were learnt for the likelihood itself.
func (p *Part) AddTo(problem gibbs.Problem, alpha float64) gibbs.Problem {
	if rest, ok := problem.Model.(nn.Scaled); ok && len(rest.InputFeatures()) > 0 {
		problem.Model = model{rest, p}
		problem.Prior, problem.Family = prior{problem.Prior, p, alpha}, family{problem.Family, p}
	}
	return problem
}

// model adds a part to the first output of the rest.
type model struct {
	rest nn.Scaled
	part *Part
}

// InputFeatures implements nn.Scaled.
func (m model) InputFeatures() []nn.Feature {
	return slices.Concat(m.rest.InputFeatures(), m.part.features)
}

// Build implements nn.Model.
func (m model) Build(p nn.Params, x *gorgonia.Node, outputs int) (*gorgonia.Node, error) {
	others := len(m.rest.InputFeatures())
	f, err := m.rest.Build(p, nn.Select(x, list.Range(others)...), outputs)
	if err != nil {
		return nil, err
	}
	pick := func(features []int) *gorgonia.Node {
		return nn.Select(x, list.Map(features, func(k int) int { return others + k })...)
	}
	var terms []*gorgonia.Node
	if m.part.singles != nil {
		terms = append(terms, pick(m.part.singles))
	}
	if m.part.left != nil {
		terms = append(terms, nn.Multiply(pick(m.part.left), pick(m.part.right)))
	}
	first := nn.Add(nn.Select(f, 0), p.Affine(nn.Layer{Name: layer, Units: 1}, nn.Concat(terms...)))
	if outputs == 1 {
		return first, nil
	}
	return nn.Concat(first, nn.Select(f, list.Range(outputs)[1:]...)), nil
}

// prior gives each of a part's weights a scale of its own.
type prior struct {
	variational.Prior
	part  *Part
	alpha float64
}

// Of implements variational.Prior. A weight's prior is the normal that gives it the posterior mean that it has.
func (p prior) Of(b *variational.Block) (variational.BlockPrior, error) {
	if b.Name != layer {
		return p.Prior.Of(b)
	}
	own := variational.BlockPrior{SD: 1}
	for _, t := range p.part.terms {
		variance := t.error * t.error * t.share / max(1-t.share, 1e-9) / p.alpha
		variance += t.unseenVariance
		own.LogSD = append(own.LogSD, float32(math.Log(variance)/2))
	}
	own.LogSD = append(own.LogSD, slices.Min(own.LogSD)) // the bias, which other layers have too
	return own, nil
}

// family gives a part no gates, and starts it at its own fit.
type family struct {
	variational.Family
	part *Part
}

// Start implements variational.Family.
func (f family) Start(q *variational.Distribution) error {
	err := f.Family.Start(q)
	b := q.Block(layer)
	if err != nil || b == nil {
		return err
	}
	b.Gates, b.Stride = nil, make([]float32, b.Size())
	copy(b.LogSD, b.Prior.LogSD)
	for k, t := range f.part.terms {
		b.Mean[k], b.Stride[k] = float32(t.mean), float32(stride*t.error*math.Sqrt(t.share))
		b.LogSD[k] += float32(math.Log(max(1-t.share, 1e-9)) / 2)
	}
	return nil
}
