package recipe

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// The names of the layers that lead straight from the features to the outputs.
const (
	directLayer   = "direct"
	requiredLayer = "required"
)

// sum is a network with direct effects of its features added. So a plain effect need not wait for hidden units to pay
// their KL, and a trend goes on beyond the data.
type sum struct {
	deep nn.Network
	// direct gives every feature such an effect, and required lists those that get one with no gate.
	direct   bool
	required []int
}

// model returns the sum, or the network itself if nothing is added to it.
func (s sum) model() nn.Model {
	if !s.direct && s.required == nil {
		return s.deep
	}
	return s
}

// InputFeatures implements nn.Scaled.
func (s sum) InputFeatures() []nn.Feature { return s.deep.Features }

// Build implements nn.Model.
func (s sum) Build(p nn.Params, x *gorgonia.Node, outputs int) (*gorgonia.Node, error) {
	f, err := s.deep.Build(p, x, outputs)
	if err != nil {
		return nil, err
	}
	if s.direct {
		// Adam moves every weight by about as much. Unscaled, many features would shake the output so much that the
		// hidden units were pruned before they had learnt anything.
		scale := 1 / math.Sqrt(float64(max(len(s.deep.Features), 1)))
		f = nn.Add(f, nn.Scale(p.Affine(nn.Layer{Name: directLayer, Units: outputs, Gain: directGain}, x), scale, 0))
	}
	if s.required != nil {
		layer := nn.Layer{Name: requiredLayer, Units: outputs, Gain: directGain}
		f = nn.Add(f, p.Affine(layer, nn.Select(x, s.required...)))
	}
	return f, nil
}

// sparingPrior gives the required layer a prior too wide to shrink it.
type sparingPrior struct{ variational.Prior }

// Of implements variational.Prior.
func (p sparingPrior) Of(b *variational.Block) (variational.BlockPrior, error) {
	if b.Name == requiredLayer {
		return variational.Normal{SD: requiredSD}.Of(b)
	}
	return p.Prior.Of(b)
}

// sparingFamily gives the required layer no gates.
type sparingFamily struct{ variational.Family }

// Start implements variational.Family.
func (f sparingFamily) Start(q *variational.Distribution) error {
	err := f.Family.Start(q)
	for _, b := range q.Blocks {
		if b.Name == requiredLayer {
			b.Gates = nil
		}
	}
	return err
}
