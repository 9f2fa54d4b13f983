package gibbs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/kernel"
	"github.com/temper/temper/loss"
)

// partners finds, for each row, a random row of the other class, in proportion to their weights.
// A row's mean loss against its partners then has the risk over all pairs as its mean.
type partners struct {
	data    datasets.Data
	rows    [2][]int32   // the stored rows of each class
	totals  [2][]float64 // the running sums of their weights
	batch   []int32
	uniform []float32
}

func newPartners(d datasets.Data, pairs int) *partners {
	p := &partners{data: d, batch: make([]int32, 2*pairs), uniform: kernel.Alloc(2 * pairs)}
	var sums [2]float64
	for i := range d.Len() {
		class := int(d.Target(i, 0))
		sums[class] += d.RowWeight(i)
		p.rows[class], p.totals[class] = append(p.rows[class], int32(d.Stored(i))), append(p.totals[class], sums[class])
	}
	return p
}

// follow returns the given stored rows, and then a partner for each.
func (p *partners) follow(rows []int32, key uint64) []int32 {
	kernel.Uniform(p.uniform, key, 0)
	for i, row := range rows {
		other := 1 - int(p.data.Y[row])
		totals := p.totals[other]
		u := float64(p.uniform[2*i]) + (float64(p.uniform[2*i+1])-0.5)/(1<<23) // one float32 would miss rows
		k, _ := slices.BinarySearch(totals, u*totals[len(totals)-1])
		p.batch[i], p.batch[len(rows)+i] = row, p.rows[other][min(k, len(totals)-1)]
	}
	return p.batch
}

// paired reports whether the loss compares pairs of rows.
func (p *Posterior) paired() bool { return p.Outputs[0].Paired }

// scaleToOdds maps a network's output, which pairs have only put in order, to the log-odds of class 1.
func (p *Posterior) scaleToOdds(d datasets.Data) error {
	p.Outputs = slices.Clone(p.Outputs)
	out := &p.Outputs[0]
	out.Centre, out.Scale = 0, 1
	pred, err := p.Predict(d)
	if err != nil {
		return err
	}
	// Platt's method: a logistic regression, whose targets are kept from 0 and 1 in case the classes separate.
	shrink := 1 / float64(d.Len()+2)
	best, _ := optimize.Minimize(optimize.Problem{Func: func(x []float64) (sum float64) {
		scale := math.Exp(x[1])
		for i, score := range pred.Mean[0] {
			y, logit := shrink+(1-2*shrink)*d.Target(i, 0), x[0]+scale*score
			sum += d.RowWeight(i) * (-loss.Bernoulli{}.LogProb(0, []float64{logit}) - y*logit)
		}
		return sum
	}}, []float64{0, 0}, &optimize.Settings{FuncEvaluations: 150}, &optimize.NelderMead{SimplexSize: 1})
	if best != nil {
		out.Centre, out.Scale = best.X[0], math.Exp(min(max(best.X[1], -10), 10))
	}
	return nil
}
