package gibbs

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// Snapshot is a posterior, or a fit in progress, as plain data for a file.
type Snapshot struct {
	Header json.RawMessage
	variational.Arrays
}

// header is the JSON part of a snapshot.
type header struct {
	*Posterior
	Network  *nn.Network  `json:"network,omitempty"`
	Features []nn.Feature `json:"features"`
	Step     int          `json:"step,omitempty"`
	Reviewed int          `json:"reviewed,omitempty"`
}

// Snapshot returns p as plain data, which shares its storage. It leaves out the loss, and any model
// other than a network, since those may be Go code.
func (p *Posterior) Snapshot() (Snapshot, error) { return p.snapshot(header{}, false) }

func (p *Posterior) snapshot(h header, whole bool) (s Snapshot, err error) {
	h.Posterior, h.Features = p, p.Features
	if network, ok := p.Model.(nn.Network); ok {
		network.Features = nil
		h.Network = &network
	}
	s.Arrays = variational.Arrays{Floats: map[string][]float32{}, Ints: map[string][]int32{}}
	p.Q.Store(s.Arrays, whole)
	s.Header, err = json.Marshal(h)
	return s, err
}

// Posterior checks the snapshot and returns its posterior. The model is needed only if it was not
// a network. The loss is only passed on, and prediction does without it.
func (s Snapshot) Posterior(model nn.Model, l loss.Loss) (*Posterior, error) {
	h, err := s.decode(model, l)
	return h.Posterior, err
}

func (s Snapshot) decode(model nn.Model, l loss.Loss) (header, error) {
	p := &Posterior{Model: model, Loss: l}
	h := header{Posterior: p}
	if err := json.Unmarshal(s.Header, &h); err != nil {
		return header{}, err
	}
	p.Features = h.Features
	if h.Network != nil {
		h.Network.Features = h.Features
		p.Model = *h.Network
	}
	if p.Model == nil || p.Q == nil {
		return header{}, errors.New("the snapshot has no model")
	}
	if err := errors.Join(p.Q.Load(s.Arrays), p.checkFeatures()); err != nil {
		return header{}, err
	}
	if !p.wellShaped() {
		return header{}, errors.New("the parameters do not have the model's shape")
	}
	return h, nil
}

// wellShaped reports whether the blocks are the layers of a network, if the model is one, and then the shared outputs.
func (p *Posterior) wellShaped() bool {
	own := p.modelBlocks()
	network, ok := p.Model.(nn.Network)
	if !ok {
		return own >= 0 && len(p.Outputs) > 0
	}
	if own != len(network.Hidden)+1 {
		return false
	}
	widths := slices.Concat([]int{max(len(p.Features), 1)}, network.Hidden, []int{p.modelOutputs()})
	for l, b := range p.Q.Blocks[:own] {
		if b.Inputs != widths[l] || b.Units != widths[l+1] {
			return false
		}
	}
	return true
}

// momentPrefix starts the names of Adam's moments in a snapshot.
const momentPrefix = "adam."

// Snapshot returns a copy of all that the fit needs to go on.
func (f *Fitter) Snapshot() (Snapshot, error) {
	p := *f.Current()
	p.Q = p.Q.Clone()
	s, err := p.snapshot(header{Step: f.step, Reviewed: f.reviewed}, true)
	for name, moments := range f.moments {
		s.Floats[momentPrefix+name] = slices.Clone(moments)
	}
	return s, err
}

// Restore returns the fit to a snapshot of one with the same problem and settings.
// It then ends exactly as that one would have.
func (f *Fitter) Restore(s Snapshot) error {
	h, err := s.decode(f.problem.Model, f.problem.Loss)
	if err != nil {
		return err
	}
	if h.Step < 0 || h.Step > f.settings.Steps || h.Rows != f.posterior.Rows || h.Inputs != f.posterior.Inputs {
		return errors.New("the snapshot is of another fit")
	}
	h.Q, h.Trace = h.Q.Clone(), slices.Grow(h.Trace, tracePoints)
	f.posterior, f.step, f.reviewed = h.Posterior, h.Step, h.Reviewed
	clear(f.moments)
	for name, moments := range s.Floats {
		if short, ok := strings.CutPrefix(name, momentPrefix); ok {
			f.moments[short] = slices.Clone(moments)
		}
	}
	return nil
}
