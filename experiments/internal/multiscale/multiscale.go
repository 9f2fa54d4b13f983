// Package multiscale is a deep ReLU network for rough functions of a few inputs. Gradient descent finds fine detail
// last, so the network starts as the approximation proofs build it: each level makes hats of half the width of the one
// before. Every weight is its value in that construction, mostly 0, plus a correction that is learnt.
package multiscale

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/internal/op"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// Network is a residual network whose trunk carries a point t, which starts as the inputs. Level j has three layers:
//
//	place  z = (direction·t − centre)/width, for each of the level's hats
//	head   adds a weighted sum of hat(z) to the output
//	warp   moves t by a weighted sum of hat(z), for the finer levels
//
// A hat is two layers of ReLUs. Each layer is a block of its own, so a prior can learn a scale for each.
type Network struct {
	features []nn.Feature
	levels   []level
	// unit is the standard error of the targets' mean, in their own sds.
	unit float64
}

// level holds the construction of hats of one width.
type level struct {
	width float64
	hats  int
	// places holds each hat's direction over the width, and then each one's bias.
	places []float32
}

const (
	// mostHats bounds a level, as does a hat for so many rows.
	mostHats, rowsPerHat = 512, 12
	// directionsPerWidth, over the width, is the number of directions that span a level's frequencies in a plane.
	directionsPerWidth = 2.6
	// hatSquare is the integral of a hat's square.
	hatSquare = 0.72
	// placeScale and warpScale are the widths by which a weight of 1 moves a hat and the trunk.
	placeScale, warpScale = 0.15, 0.05
	// headInclusion is the prior chance of a head's weight. A rough function needs most hats of a level, or none.
	headInclusion = 0.9
	// A head's weights start with this log sd, and take steps of at least this many times the learning rate. Both are
	// generous, since a learnt scale is slow to grow from 0.
	headLogSD, leastStride = 1, 8
)

// New returns the deepest network that the rows of d can support, on the given inputs. Its depth grows as log n.
// The seed shifts, stretches and turns its grid, which therefore knows nothing of any function's own.
func New(d datasets.Data, inputs []int, noise float64, seed uint64) Network {
	column := make([]float64, d.Len())
	var n Network
	for _, j := range inputs {
		for i := range column {
			column[i] = d.Input(i, j)
		}
		low, high := floats.Min(column), floats.Max(column)
		n.features = append(n.features, nn.Feature{Input: j, Centre: (low + high) / 2, Scale: 2 / max(high-low, 1e-9)})
	}
	for i := range column {
		column[i] = d.Target(i, 0)
	}
	n.unit = noise / max(stat.PopStdDev(column, nil), noise) / math.Sqrt(float64(d.Len()))
	rng := rand.New(rand.NewPCG(seed, 1))
	origin := 2 * rng.Float64()
	for width := math.Exp2(rng.Float64() - 0.5); ; width /= 2 {
		l := newLevel(len(inputs), width, origin, n.levels == nil, rng)
		if n.levels != nil && l.hats > min(mostHats, d.Len()/rowsPerHat) {
			return n
		}
		n.levels = append(n.levels, l)
	}
}

// newLevel returns hats along each of some directions: at every multiple of the width from the origin in the first
// level, and in the others at the odd multiples, which coarser levels lack.
func newLevel(dim int, width, origin float64, first bool, rng *rand.Rand) level {
	l := level{width: width}
	var biases []float32
	for _, direction := range directions(dim, width, rng) {
		reach := floats.Norm(direction, 1) + width
		for k := int(math.Ceil((-reach - origin) / width)); origin+float64(k)*width < reach; k++ {
			if k%2 == 0 && !first {
				continue
			}
			for _, x := range direction {
				l.places = append(l.places, float32(x/width))
			}
			biases = append(biases, float32(-origin/width-float64(k)))
		}
	}
	l.hats, l.places = len(biases), append(l.places, biases...)
	return l
}

// directions returns unit vectors: evenly turned in a plane, and at random in more dimensions.
func directions(dim int, width float64, rng *rand.Rand) [][]float64 {
	all, turn := make([][]float64, int(math.Ceil(math.Pow(directionsPerWidth/width, float64(dim-1))))), rng.Float64()
	for k := range all {
		all[k] = make([]float64, dim)
		if dim == 2 {
			all[k][0], all[k][1] = math.Sincos(math.Pi * (float64(k) + turn) / float64(len(all)))
			continue
		}
		for j := range all[k] {
			all[k][j] = rng.NormFloat64()
		}
		floats.Scale(1/floats.Norm(all[k], 2), all[k])
	}
	return all
}

// Levels returns their number.
func (n Network) Levels() int { return len(n.levels) }

// Hats returns their number in all the levels.
func (n Network) Hats() (hats int) {
	for _, l := range n.levels {
		hats += l.hats
	}
	return hats
}

// Coarsest returns the network with only its first levels.
func (n Network) Coarsest(levels int) Network {
	n.levels = n.levels[:levels]
	return n
}

// InputFeatures implements nn.Scaled.
func (n Network) InputFeatures() []nn.Feature { return n.features }

// The names of a level's layers start with these.
const placeLayer, headLayer, warpLayer = "place", "head", "warp"

// Build implements nn.Model.
func (n Network) Build(p nn.Params, t *gorgonia.Node, outputs int) (*gorgonia.Node, error) {
	if outputs != 1 {
		return nil, errors.New("a multiscale network has one output")
	}
	var h *gorgonia.Node
	sum := p.Affine(nn.Layer{Name: "line", Units: 1}, t)
	for j, l := range n.levels {
		layer := func(name string, units int, in *gorgonia.Node, scale float64) *gorgonia.Node {
			return nn.Scale(p.Affine(nn.Layer{Name: fmt.Sprint(name, j+1), Units: units}, in), scale, 0)
		}
		if h != nil {
			t = nn.Add(t, layer(warpLayer, len(n.features), h, warpScale*l.width))
		}
		built := op.Affine(gorgonia.NewConstant(tensor.New(tensor.WithBacking(l.places))), t)
		h = hat(nn.Add(built, layer(placeLayer, l.hats, t, placeScale)))
		// A head's weights are in units of about their standard errors.
		sum = nn.Add(sum, layer(headLayer, 1, h, n.unit/math.Sqrt(hatSquare*l.width/2)))
	}
	return sum, nil
}

// hat returns the piecewise-linear function that is 1, −0.6, 0.1 and 0 where |z| is 0, 1, 2 and 3. Its side lobes make
// the levels nearly orthogonal, so that a mean-field family loses little.
func hat(z *gorgonia.Node) *gorgonia.Node {
	relu := nn.ReLU.Apply
	size := nn.Add(relu(z), relu(nn.Scale(z, -1, 0)))
	tent := func(height, reach float64) *gorgonia.Node { return relu(nn.Scale(size, -height, height*reach)) }
	return op.Sub(nn.Add(tent(2.3, 1), tent(0.1, 3)), tent(0.8, 2))
}

// Family returns the spike-and-slab family, with a start and step lengths that suit a network. Misfit is the sum
// of the squared errors that the fit starts with, beyond the noise and in its variances.
func Family(misfit float64) variational.Family {
	stride := max(math.Sqrt(max(misfit, 0))/2, leastStride) // one weight may have to remove much of it
	return family{variational.SpikeSlab{NoGroups: true, Soft: true}, float32(stride)}
}

type family struct {
	variational.SpikeSlab
	stride float32
}

// Start implements variational.Family.
func (f family) Start(q *variational.Distribution) error {
	heads := slices.DeleteFunc(slices.Clone(q.Blocks), func(b *variational.Block) bool {
		return !strings.HasPrefix(b.Name, headLayer)
	})
	for _, b := range heads {
		b.Stride = slices.Repeat([]float32{f.stride}, b.Size())
		if b.Gates == nil { // the level is new
			kernel.Fill(b.LogSD, headLogSD)
		}
	}
	err := f.SpikeSlab.Start(q)
	for _, b := range heads {
		b.Gates.Prior = variational.GatePrior{Inclusion: headInclusion}
	}
	return err
}

// Inner returns the number of corrections that are kept in the layers below the heads.
func Inner(q *variational.Distribution) (kept int) {
	for _, b := range q.Blocks {
		for i := range b.Mean {
			if isInner(b) && b.Kept(i) {
				kept++
			}
		}
	}
	return kept
}

func isInner(b *variational.Block) bool {
	return strings.HasPrefix(b.Name, placeLayer) || strings.HasPrefix(b.Name, warpLayer)
}
