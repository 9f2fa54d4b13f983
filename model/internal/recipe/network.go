package recipe

import (
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/model/internal/list"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// The names of the layers that lead straight from the features to the outputs.
const (
	directLayer   = "direct"
	requiredLayer = "required"
	walkLayer     = "walk"
)

// sum is a network with direct effects of its features added. So a plain effect need not wait for hidden units to pay
// their KL, and a trend goes on beyond the data.
type sum struct {
	deep nn.Network
	// direct gives each feature of the network such an effect.
	direct bool
	// required and walk are further features, which have only such effects.
	required, walk []nn.Feature
	// levels is the number of outputs, from the first, that the walk moves.
	levels int
}

// model returns the sum, or the network itself if nothing is added to it.
func (s sum) model() nn.Model {
	if !s.direct && s.required == nil && s.walk == nil {
		return s.deep
	}
	return s
}

// InputFeatures implements nn.Scaled.
func (s sum) InputFeatures() []nn.Feature { return slices.Concat(s.deep.Features, s.required, s.walk) }

// Build implements nn.Model.
func (s sum) Build(p nn.Params, x *gorgonia.Node, outputs int) (*gorgonia.Node, error) {
	rest := list.Range(len(s.InputFeatures()))
	next := func(features []nn.Feature) *gorgonia.Node {
		taken := rest[:len(features)]
		if rest = rest[len(features):]; len(taken) == x.Shape()[0] {
			return x
		}
		return nn.Select(x, taken...)
	}
	effects := func(name string, h *gorgonia.Node, outputs int) *gorgonia.Node {
		return p.Affine(nn.Layer{Name: name, Units: outputs, Gain: directGain}, h)
	}
	own := next(s.deep.Features)
	f, err := s.deep.Build(p, own, outputs)
	if err != nil {
		return nil, err
	}
	if s.direct {
		// Adam moves every weight by about as much. Unscaled, many features would shake the output so much that the
		// hidden units were pruned before they had learnt anything.
		scale := 1 / math.Sqrt(float64(max(len(s.deep.Features), 1)))
		f = nn.Add(f, nn.Scale(effects(directLayer, own, outputs), scale, 0))
	}
	if s.required != nil {
		f = nn.Add(f, effects(requiredLayer, next(s.required), outputs))
	}
	if s.walk == nil {
		return f, nil
	}
	walk := effects(walkLayer, next(s.walk), min(s.levels, outputs))
	if outputs > s.levels { // the rest are spreads, which would dilute what the walk's prior learns of its steps
		walk = nn.Concat(walk, nn.Scale(nn.Select(f, list.Range(outputs)[s.levels:]...), 0, 0))
	}
	return nn.Add(f, walk), nil
}

// sparingPrior gives the required layer a prior too wide to shrink it, and the walk one with WalkSD, or learnt if 0.
type sparingPrior struct {
	variational.Prior
	WalkSD float64
}

// Of implements variational.Prior.
func (p sparingPrior) Of(b *variational.Block) (variational.BlockPrior, error) {
	switch b.Name {
	case requiredLayer:
		return variational.Normal{SD: requiredSD}.Of(b)
	case walkLayer:
		return variational.Normal{SD: p.WalkSD}.Of(b)
	}
	return p.Prior.Of(b)
}

// sparingFamily gives those two layers no gates.
type sparingFamily struct{ variational.Family }

// Start implements variational.Family.
func (f sparingFamily) Start(q *variational.Distribution) error {
	err := f.Family.Start(q)
	for _, b := range q.Blocks {
		if b.Name == requiredLayer || b.Name == walkLayer {
			b.Gates = nil
		}
	}
	return err
}
