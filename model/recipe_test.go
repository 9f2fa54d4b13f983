package model

import (
	"math"
	"testing"

	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/variational"
)

func TestTheFinalTriesNoAlphaTwice(t *testing.T) {
	scored := func(alpha, score float64) *trial {
		outcomes := make([]outcome, 100)
		for i := range outcomes {
			outcomes[i] = outcome{loss: score * (0.9 + 0.2*float64(i%2)), weight: 1}
		}
		return &trial{variant: variant{loss: loss.Gaussian{}, alpha: alpha}, outcomes: outcomes, score: score}
	}
	s := &search{plain: variant{alpha: 1}, trials: []*trial{scored(3, 1), scored(9, 2)}}
	if next := s.stillLower(); len(next) != 1 || next[0].alpha != 1 {
		t.Errorf("after 3 beats 9 by far, it tries %v", next)
	}
	s.trials = append(s.trials, scored(1, 3))
	if next := s.stillLower(); next != nil {
		t.Errorf("after 1 has lost too, it tries %v", next)
	}
}

func TestOnlyLargeNetworksPayForTheirSize(t *testing.T) {
	for weights, doublings := range map[int]float64{10: 0, freeWeights: 0, 8 * freeWeights: 3} {
		layer := &variational.Block{Inputs: weights - 1, Units: 1, Mean: make([]float32, weights)}
		fit := member{Posterior: &gibbs.Posterior{Q: &variational.Distribution{Blocks: []*variational.Block{layer}}}}
		if got := sizePrice([]member{fit, fit}); math.Abs(got-doublings*doublingPrice) > 1e-9 {
			t.Errorf("%d weights cost %v", weights, got)
		}
	}
}
