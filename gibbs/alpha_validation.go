package gibbs

import (
	"cmp"
	"context"
	"math"

	"github.com/temper/temper/datasets"
)

// Validation says how AlphaByValidation holds rows out. The zero value is ready to use.
type Validation struct {
	// Splitter divides the rows. Give it their groups or their classes, if they have any.
	Splitter datasets.Splitter
	// Folds defaults to 4. If the rows have times, only the last fold is held out.
	Folds int
}

// AlphaByValidation returns the α whose fits have the lowest MeanLoss on held-out rows. It tries p.Alpha
// times ¼, 1 and 4, and goes on by factors of 4 while the least or the greatest is the best, six times at most.
func AlphaByValidation(ctx context.Context, p Problem, s Settings, v Validation) (_ float64, err error) {
	if p, err = p.complete(ctx); err != nil {
		return 0, err
	}
	parts, err := v.Splitter.Folds(p.Data, cmp.Or(v.Folds, 4))
	if err != nil {
		return 0, err
	}
	var train, held []datasets.Data
	for k, rows := range parts {
		if v.Splitter.Time == nil || k == len(parts)-1 {
			train, held = append(train, p.Data.Subset(datasets.Others(parts, k))), append(held, p.Data.Subset(rows))
		}
	}
	best, lowest, next := p.Alpha, math.Inf(1), []float64{p.Alpha, p.Alpha / 4, p.Alpha * 4}
	for range 7 {
		before := best
		for _, alpha := range next {
			p.Alpha = alpha
			total, err := heldOutLoss(ctx, p, s, train, held)
			if err != nil {
				return 0, err
			}
			if total < lowest {
				best, lowest = alpha, total
			}
		}
		if best == before {
			break
		}
		next = []float64{best * best / before}
	}
	return best, nil
}

// heldOutLoss fits the problem to each of train, and sums the losses on held.
func heldOutLoss(ctx context.Context, p Problem, s Settings, train, held []datasets.Data) (total float64, err error) {
	jobs := make([]Job, len(train))
	for k := range jobs {
		p.Data = train[k]
		jobs[k] = Job{Problem: p, Settings: s}
	}
	fits, err := FitAll(ctx, jobs, s.Threads, s.Progress)
	if err != nil {
		return 0, err
	}
	for k, fit := range fits {
		mean, err := fit.MeanLoss(held[k])
		if err != nil {
			return 0, err
		}
		total += mean * float64(held[k].Len())
	}
	return total, nil
}
