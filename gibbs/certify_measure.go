package gibbs

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/internal/kernel"
)

// survey is a Monte Carlo measurement of a posterior on some units.
type survey struct {
	*certifier
	on units
	// drawn is the posterior. For a later stage of a recursive bound, previous is the one before.
	drawn, previous *sampler
	key             uint64
}

// count returns the n of a bound on the units.
func (c *certifier) count(u units) int {
	if c.risk.name != RankingRisk {
		return len(u)
	}
	classes := u.byClass(c.data)
	return min(len(classes[0]), len(classes[1]))
}

// measure returns a posterior's terms on some units from at least the given number of draws, with the noise
// of one stage of a stream. With no pairs to rank it gives the worst values.
func (c *certifier) measure(
	ctx context.Context, post, previous *Posterior, on units, draws int, stream uint64, t int,
) (Stage, error) {
	stage := Stage{Terms: Terms{KL: post.Q.KL(), Rows: c.count(on)}}
	if c.risk.name == RankingRisk {
		stage.Penalty = stage.KL
	}
	s, err := c.survey(post, previous, on, kernel.Key(c.settings.Seed, stream, uint64(t)))
	means := []float64{1, 1, 1, 1}
	if err == nil && stage.Rows > 0 {
		means, stage.Draws, err = s.means(ctx, draws)
	}
	stage.EmpiricalRisk = means[0]
	if previous != nil {
		stage.Pieces = means[1:]
	}
	return stage, err
}

// measureFinal is measure for a bound, on the held units from the given one on.
//
// The bound needs only their means. But independent rows that are equal by chance form a unit too, and
// a common value on the prior's side would then go unmeasured. So no mean is less than on a sample of rows.
func (c *certifier) measureFinal(ctx context.Context, post, previous *Posterior, from, t int) (Stage, error) {
	draws := c.finalDraws(post, c.held[from:])
	stage, err := c.measure(ctx, post, previous, c.held[from:], draws, finalStream, t)
	rows := c.rowSample(from)
	if err != nil || rows == nil {
		return stage, err
	}
	other, err := c.measure(ctx, post, previous, rows, 1+draws/4, pilotStream, t)
	stage.EmpiricalRisk = max(stage.EmpiricalRisk, other.EmpiricalRisk)
	for j, piece := range other.Pieces {
		stage.Pieces[j] = max(stage.Pieces[j], piece)
	}
	return stage, err
}

// rowSample returns single rows that stand for the held units from the given one on, or nil if they are such rows.
func (c *certifier) rowSample(from int) units {
	return slices.Concat(c.prior, c.held).asRows(len(c.prior) + from)
}

// tally holds sums of the loss, and then of the three pieces of the excess loss.
type tally [4]float64

// means returns the mean of each part of a tally, and the number of independent terms in it. A term is
// one unit in one pass, with fresh weights for each of its rows or, for ranking, one random pair.
func (s survey) means(ctx context.Context, draws int) (means []float64, terms int, err error) {
	view, passes := s.on.view(s.data), (draws+len(s.on)-1)/len(s.on)
	rows, blocks, terms := len(view.Index), blockCount(len(view.Index)), passes*len(s.on)
	scored, ranking := rows*passes, s.risk.name == RankingRisk
	var classes [2][]int32
	if ranking {
		classes, blocks, passes = s.on.byClass(s.data), blockCount(2*draws), 1
		terms, view.Weight = blocks*blockRows/2, nil
		scored = terms
	}
	byUnit, byRow := make([]tally, blocks), make([]tally, blocks)
	err = eachBlock(ctx, blocks, s.settings.Threads, func() func(int) error {
		w := s.newWorker()
		return func(block int) error {
			key := kernel.Key(s.key, uint64(block))
			if ranking {
				w.rows = randomPairs(w.rows[:0], classes, key)
			} else {
				w.rows = blockOf(view.Index, block)
			}
			tallies, err := w.tally(ctx, key, passes)
			for i, t := range tallies {
				weight := 1.0
				if view.Weight != nil {
					weight = view.Weight[w.rows[i]]
				}
				for k, sum := range t {
					byUnit[block][k] += weight * sum
					byRow[block][k] += sum
				}
			}
			return err
		}
	})
	means = make([]float64, len(tally{}))
	for k := range means {
		var unitSum, rowSum float64
		for block := range blocks {
			unitSum, rowSum = unitSum+byUnit[block][k], rowSum+byRow[block][k]
		}
		// The mean over units is what the bound needs. The greater of the two also guards
		// a reader who takes it for a bound on rows.
		means[k] = min(max(unitSum/float64(terms), rowSum/float64(scored)), 1)
	}
	return means, terms, err
}

// randomPairs appends a block of rows, in which a random positive follows each random negative.
func randomPairs(rows []int32, classes [2][]int32, key uint64) []int32 {
	random := rand.New(rand.NewPCG(key, 0))
	for i := range blockRows {
		class := classes[i%2]
		rows = append(rows, class[random.IntN(len(class))])
	}
	return rows
}

// surveyWorker is what one goroutine needs to score blocks of rows.
type surveyWorker struct {
	survey
	rows    []int32
	workers []*drawWorker // of the posterior and, if there is one, of the one before
	losses  [2][]float64
	score   scorer
	tallies [blockRows]tally
}

func (s survey) newWorker() *surveyWorker {
	w := &surveyWorker{survey: s, workers: []*drawWorker{s.drawn.worker(s.data)}, score: s.risk.newScorer(s.data)}
	if s.previous != nil {
		w.workers = append(w.workers, s.previous.worker(s.data))
	}
	return w
}

// tally returns the sums over some passes, for each of the worker's rows or pairs.
func (w *surveyWorker) tally(ctx context.Context, key uint64, passes int) (_ []tally, err error) {
	clear(w.tallies[:])
	for _, worker := range w.workers {
		worker.load(w.rows)
	}
	levels := bound.Recursive{Gamma: gamma}.Levels()
	for pass := range passes {
		for k, worker := range w.workers {
			raw := worker.draw(kernel.Key(key, uint64(pass), uint64(k)))
			if w.losses[k], err = w.score(w.losses[k][:0], raw, w.rows); err != nil {
				return nil, err
			}
		}
		for i, l := range w.losses[0] {
			w.tallies[i][0] += l
			if w.previous != nil {
				levels.Add(w.tallies[i][1:], l-gamma*w.losses[1][i])
			}
		}
		if pass%64 == 63 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return w.tallies[:len(w.losses[0])], nil
}

// Without Certification.Draws, a measurement takes up to maxPasses passes. That leaves the Monte Carlo
// error at a few hundredths of the bound's own margin. A large network gets fewer, within drawBudget multiplications.
const (
	minPasses, maxPasses = 10, 3000
	drawBudget           = 4e10
)

// finalDraws returns the number of draws for a measurement that enters a bound.
func (c *certifier) finalDraws(post *Posterior, on units) int {
	cost := drawCost(post.Q) * float64(len(on.rows()))
	if c.risk.isCustom() { // whose values take longer than a small network
		cost += 20_000 * float64(len(on.rows()))
	} else if c.risk.name == RankingRisk { // each pair is loaded for one draw
		cost = 2 * float64(c.count(on)) * (drawCost(post.Q) + float64(post.Q.Blocks[0].Size()))
	}
	return cmp.Or(c.Draws, c.count(on)*int(min(max(drawBudget/cost/float64(max(c.Stages, 1)), minPasses), maxPasses)))
}

// pilot estimates a posterior's terms from about the given number of draws, on at most as many of the units.
func (c *certifier) pilot(ctx context.Context, post *Posterior, on units, draws int) (Terms, error) {
	stage, err := c.measure(ctx, post, nil, on[:min(len(on), draws)], draws, pilotStream, 0)
	stage.Rows = c.count(on)
	return stage.Terms, err
}

func (c *certifier) survey(post, previous *Posterior, on units, key uint64) (s survey, err error) {
	s = survey{certifier: c, on: on, key: key}
	if s.drawn, err = newSampler(post); err == nil && previous != nil {
		s.previous, err = newSampler(previous)
	}
	return s, err
}

// meanRisk returns the mean loss on the units of the network of a posterior's mean weights.
func (c *certifier) meanRisk(ctx context.Context, post *Posterior, on units) (float64, error) {
	mean := *post
	mean.Q = post.Q.Clone()
	mean.Q.Prune()
	for _, b := range mean.Q.Blocks {
		b.LogSD = slices.Repeat([]float32{float32(math.Inf(-1))}, b.Size())
	}
	s, err := c.survey(&mean, nil, on, kernel.Key(c.settings.Seed, pilotStream))
	if err != nil || c.count(on) == 0 {
		return 1, err
	}
	if c.risk.name == RankingRisk {
		return c.rankingRisk(ctx, &mean, on)
	}
	means, _, err := s.means(ctx, 1)
	return means[0], err
}

// rankingRisk returns the share of all pairs that one draw for each row puts in the wrong order, or ties.
func (c *certifier) rankingRisk(ctx context.Context, post *Posterior, on units) (float64, error) {
	var scores [2][]float64
	for class, rows := range on.byClass(c.data) {
		d := c.data
		d.Index, scores[class] = rows, make([]float64, len(rows))
		if err := post.Randomised(ctx, d, 0, c.settings.Threads, func(i int, f []float64) { scores[class][i] = f[0] }); err != nil {
			return 1, err
		}
	}
	slices.Sort(scores[0])
	right := 0
	for _, score := range scores[1] {
		below, _ := slices.BinarySearch(scores[0], score)
		right += below
	}
	return 1 - float64(right)/float64(len(scores[0])*len(scores[1])), nil
}
