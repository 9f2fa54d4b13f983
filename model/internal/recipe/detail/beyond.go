package detail

import (
	"maps"
	"slices"

	"github.com/temper/temper/nn"
)

// beyondCurve is 0 over an input's range, which is from −1 to 1. It reaches ±1 a quarter of the range further out, and
// goes on growing slowly.
var beyondCurve = &nn.Curve{X: []float32{-9, -1.5, -1, 1, 1.5, 9}, Y: []float32{-2, -1, 0, 0, 1, 2}}

// addBeyond gives the part a term for each input of some bands, which is 0 on all the rows. Wavelets are flat beyond the
// data, though the effect may go on varying there as much as it has. The term's weight keeps its prior, of that size.
func (p *Part) addBeyond(f *backfit, bands []*band) {
	variances := map[int]float64{}
	for _, b := range bands {
		for _, s := range b.sheets {
			for _, t := range s.terms {
				for _, l := range s.levels {
					if l.depth > 0 { // a line is no wave
						variances[l.input] += t.mean * t.mean * t.norm / float64(f.data.Len())
					}
				}
			}
		}
	}
	for _, input := range slices.Sorted(maps.Keys(variances)) {
		if variances[input] == 0 {
			continue
		}
		values := f.axes[input].distinct
		low, high := values[0], values[len(values)-1]
		p.terms = slices.Insert(p.terms, len(p.singles), term{unseenVariance: variances[input]})
		p.singles = append(p.singles, len(p.features))
		p.features = append(p.features,
			nn.Feature{Input: input, Centre: (low + high) / 2, Scale: 2 / (high - low), Curve: beyondCurve})
	}
}
