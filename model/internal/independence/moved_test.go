package independence

import (
	"math/rand/v2"
	"testing"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/model/internal/list"
)

// crops returns so many crops of each of some smooth random scenes, which have a random class each.
func crops(rng *rand.Rand, scenes, each, reach int, mirror bool) datasets.Data {
	const side, blur = 16, 3
	d := datasets.Data{Shape: datasets.Shape{Height: side, Width: side, Channels: 1}, Inputs: side * side, Targets: 1}
	for range scenes {
		width := side + reach + blur
		noise, class := list.Map(list.Range(width*width), func(int) float32 { return rng.Float32() }), rng.IntN(2)
		for k := range each {
			top, left := rng.IntN(reach+1), rng.IntN(reach+1)
			for at := range d.Inputs {
				y, x := at/side, at%side
				if mirror && k%2 == 1 {
					x = side - 1 - x
				}
				var sum float32
				for near := range blur * blur {
					sum += noise[(top+y+near/blur)*width+left+x+near%blur]
				}
				d.X = append(d.X, sum)
			}
			d.Y = append(d.Y, float64(class))
		}
	}
	return d
}

func TestMovedCopiesOfImagesAreFound(t *testing.T) {
	for name, c := range map[string]struct {
		each, reach  int
		mirror, want bool
	}{
		"independent":     {1, 2, false, false},
		"equal":           {3, 0, false, false}, // which is another check's business
		"mirrored":        {2, 0, true, true},
		"cropped":         {6, 2, false, true},
		"cropped further": {6, 4, false, true},
		"both":            {2, 2, true, true},
	} {
		for seed := range uint64(3) {
			d := crops(rand.New(rand.NewPCG(seed, 0)), 360/c.each, c.each, c.reach, c.mirror)
			if got := newCells(d, list.Range(d.Inputs), true).hasMovedCopies(d); got != c.want {
				t.Errorf("%s, seed %d: got %v", name, seed, got)
			}
		}
	}
}
