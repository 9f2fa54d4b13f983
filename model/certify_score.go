package model

import (
	"context"
	"math"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
)

// withScore adds the column "score" to the randomised answers of a ranking, which is what puts its rows in order.
func (f *forecaster) withScore(columns []Column, fill func(int, *forecast)) ([]Column, func(int, *forecast)) {
	if _, ranks := f.head.loss.(loss.Ranking); !ranks || !f.Randomised {
		return columns, fill
	}
	scores := make([]float64, len(columns[0].Labels))
	return append(columns, Column{Name: "score", Numbers: scores}), func(row int, of *forecast) {
		fill(row, of)
		scores[row] = of.draws[0]
	}
}

// certifiedLoss is the mean certified loss of the randomised predictor, over the rows that were added.
// Its draws are those of a randomised prediction with the same seed.
type certifiedLoss struct {
	drawn drawer
	mean  average
	// For ranking, which compares all the rows at the end:
	scores, classes []float64
}

// add scores a batch of rows. It is called only if the network has a certificate.
func (c *certifiedLoss) add(ctx context.Context, f *forecaster, d datasets.Data) error {
	if c.drawn == nil {
		c.drawn = randomised{f.members, newRand(f.Seed, "randomised")}
	}
	cert, count, y := f.summary.Certificate, len(f.head.outputs), targets(d)
	outputs := make([]float64, len(y)*count)
	if err := c.drawn.each(ctx, f.head, d, f.Threads, func(row int, of *forecast) { copy(outputs[row*count:], of.draws) }); err != nil {
		return err
	}
	for i := range y {
		switch own := outputs[i*count:][:count]; {
		case cert.Loss == gibbs.ZeroOneRisk:
			c.mean.add(indicator(gibbs.Decide(own) != int(y[i])), 1)
		case cert.Loss == gibbs.ToleranceRisk:
			c.mean.add(1-indicator(math.Abs(y[i]-own[0]) <= cert.Tolerance), 1)
		case cert.Loss != gibbs.RankingRisk:
			return c.addLosses(f.head.loss, f.head.outputs, outputs, y)
		case y[i] <= 1:
			c.scores, c.classes = append(c.scores, own[0]), append(c.classes, y[i])
		}
	}
	return nil
}

func (c *certifiedLoss) addLosses(l loss.Loss, scales []loss.Output, outputs, y []float64) error {
	if l == nil { // it was Go code, and the model has been loaded
		return nil
	}
	scorer, err := loss.NewScorer(l, scales, 1)
	if err != nil {
		return err
	}
	losses, err := scorer.Score(outputs, y)
	for _, value := range losses {
		c.mean.add(value, 1)
	}
	return err
}

// figure returns the mean, or nil if there is none.
func (c *certifiedLoss) figure() *float64 {
	ranks := slices.Contains(c.classes, 0) && slices.Contains(c.classes, 1)
	if ranks && c.addLosses(loss.Ranking{}, []loss.Output{{Scale: 1, Paired: true}}, c.scores, c.classes) != nil {
		return nil
	}
	return c.mean.figure()
}
