package words

import (
	"context"
	"math"
	"math/rand/v2"
)

// problem is a penalised linear fit of some responses to the tokens of texts:
//
//	‖w‖²/2 + cost·Σ weight·(response − w·x)²,  where x holds the tokens' weights, scaled to length 1.
//
// For classes only a response's shortfall counts, which is the squared hinge loss of a support vector machine.
type problem struct {
	// tokens, weights and responses have an entry for each row. A missing response is NaN.
	tokens    [][]int32
	weights   []float64
	responses [][]float32
	classes   bool
	// rarity is the weight of each token from 1: its inverse document frequency, or 0 if only one row has it.
	rarity []float32
	// units holds 1 over the length of each row's weights.
	units []float32
}

func (p *problem) width() int { return len(p.responses[0]) }

// unit returns 1 over the length of some tokens' weights.
func (p *problem) unit(tokens []int32) float32 {
	squares := float32(1e-12)
	for _, token := range tokens {
		squares += p.rarity[token-1] * p.rarity[token-1]
	}
	return float32(1 / math.Sqrt(float64(squares)))
}

// score sets the scores of a row, given the effects of each token on one response after another.
func (p *problem) score(scores, effects []float32, row int) {
	for k := range scores {
		var sum float32
		own := p.ofResponse(effects, k)
		for _, token := range p.tokens[row] {
			sum += p.rarity[token-1] * own[token-1]
		}
		scores[k] = sum * p.units[row]
	}
}

func (p *problem) ofResponse(effects []float32, k int) []float32 {
	return effects[k*len(p.rarity):][:len(p.rarity)]
}

// solve returns the effects of each token, from some rows, by dual coordinate descent (Hsieh et al. 2008).
func (p *problem) solve(ctx context.Context, rows []int, cost float64, rng *rand.Rand) ([]float32, error) {
	const sweeps = 8
	width := p.width()
	effects, duals := make([]float32, len(p.rarity)*width), make([]float32, len(rows)*width)
	scores := make([]float32, width)
	for range sweeps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, at := range rng.Perm(len(rows)) {
			i, dual := rows[at], duals[at*width:][:width]
			p.score(scores, effects, i)
			ridge := float32(1 / (2 * cost * max(p.weights[i], 1e-9)))
			for k, y := range p.responses[i] {
				step := (y - scores[k] - ridge*dual[k]) / (1 + ridge)
				if math.IsNaN(float64(y)) || p.classes && (dual[k]+step)*y < 0 {
					step = -dual[k]
				}
				if step != 0 {
					dual[k] += step
					p.move(p.ofResponse(effects, k), i, step*p.units[i])
				}
			}
		}
	}
	return effects, nil
}

// move adds a multiple of a row's weights to the effects on one response.
func (p *problem) move(effects []float32, row int, by float32) {
	for _, token := range p.tokens[row] {
		effects[token-1] += by * p.rarity[token-1]
	}
}

// loss returns that of some rows.
func (p *problem) loss(effects []float32, rows []int) (sum float64) {
	scores := make([]float32, p.width())
	for _, i := range rows {
		p.score(scores, effects, i)
		for k, y := range p.responses[i] {
			if miss := float64(y - scores[k]); !math.IsNaN(miss) && (!p.classes || miss*float64(y) > 0) {
				sum += p.weights[i] * miss * miss
			}
		}
	}
	return sum
}
