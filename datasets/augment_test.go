package datasets

import (
	"math"
	"slices"
	"testing"
)

// spot returns an image that is dark but for its second channel at one pixel.
func spot(s Shape, y, x int) []float32 {
	image := make([]float32, s.Size())
	image[(y*s.Width+x)*s.Channels+1] = 1
	return image
}

func TestShiftsAndFlipsMoveWholePixelsToEveryPlace(t *testing.T) {
	s := Shape{Height: 7, Width: 12, Channels: 2}
	image, moved, counts := spot(s, 3, 3), make([]float32, s.Size()), map[[2]int]int{}
	for key := range uint64(5000) {
		Augmentation{Shift: 2, Flip: true}.Move(moved, image, s, key)
		pixel := slices.Index(moved, 1) / s.Channels
		y, x := pixel/s.Width, pixel%s.Width
		if !slices.Equal(moved, spot(s, y, x)) || y < 1 || y > 5 || x < 1 || x > 10 {
			t.Fatalf("key %d gives %v", key, moved)
		}
		counts[[2]int{y, x}]++
	}
	for place, count := range counts {
		if len(counts) != 50 || count < 60 || count > 140 {
			t.Fatalf("%v, one of %d places, came up %d times", place, len(counts), count)
		}
	}
}

func TestWarpsAreLinearMapsAboutTheMiddle(t *testing.T) {
	s := Shape{Height: 9, Width: 9, Channels: 1}
	ramp, moved, furthest := make([]float32, s.Size()), make([]float32, s.Size()), 0.0
	for i := range ramp {
		ramp[i] = float32(i%9 - 4)
	}
	for key := range uint64(200) {
		Augmentation{Warp: 0.2}.Move(moved, ramp, s, key)
		across, down := float64(moved[41]), float64(moved[49])
		if math.Abs(float64(moved[40]))+math.Abs(float64(moved[40+2-18])-2*across+2*down) > 1e-5 {
			t.Fatalf("key %d gives %v", key, moved)
		}
		furthest = max(furthest, math.Abs(across-1), math.Abs(down))
	}
	if furthest < 0.19 || furthest > 0.2001 {
		t.Errorf("the largest warp is %v, want 0.2", furthest)
	}
}
