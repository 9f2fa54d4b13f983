// Package completion fills in a matrix of ratings from some of its entries, by
// tempered variational Bayes. The rating of item j by user i is
//
//	y = centre + o_i + c_j + u_i'v_j + noise
//
// The offsets o and c and the factors u and v are normal. Each column of the
// factors has an inverse-gamma variance, and is dropped when the ELBO is higher
// without it, so the fit finds the rank. Every prior is set from the ratings'
// mean and spread, so their units do not matter.
//
// Each user and each item scales the noise's precision by a gamma factor whose spread is learnt, so an erratic user
// counts for less and gets wider intervals. Memory grows with the ratings and with (users + items)·rank², never with
// users × items or with the starts.
package completion

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/temper/temper/internal/memory"
	"github.com/temper/temper/latent"
	"github.com/temper/temper/latent/internal/halt"
)

// Limits on a problem.
const (
	maxIndex   = 50_000_000    // users, and items
	maxEntries = 2_000_000_000 // ratings
	maxMoments = 2_000_000_000 // (users + items)·rank·(rank+3)/2, of 8 bytes each
)

// Entry is an observed cell. Users and items are numbered from 0, and there may be gaps.
type Entry struct {
	User, Item int32
	Rating     float64
}

// Problem is a matrix to complete. Only Entries is needed.
type Problem struct {
	// Entries may be in any order. A pair that is repeated counts once, with its mean rating.
	Entries []Entry
	// Rank is where the fit starts, and the most it can find. Zero means 20.
	Rank int
	// SharedNoise gives all ratings one noise level. Otherwise each user and each
	// item scales its precision by a gamma factor, as far as the data show them to differ.
	SharedNoise bool
}

// Fit returns the posterior of the whole matrix. Its memory grows with the
// entries, and with (users + items)·rank².
func Fit(ctx context.Context, p Problem, s latent.Settings) (*Posterior, error) {
	s.Starts = cmp.Or(s.Starts, 1)
	s, err := s.WithDefaults()
	if err != nil {
		return nil, err
	}
	if p.Rank < 0 || p.Rank > latent.MaxSize {
		return nil, fmt.Errorf("a rank of %d: it must be from 1 to %d", p.Rank, latent.MaxSize)
	}
	m, err := newMatrix(p.Entries)
	if err != nil {
		return nil, err
	}
	rank := min(cmp.Or(p.Rank, 20), m.users.len(), m.items.len())
	if members := m.users.len() + m.items.len(); members*(triangle(rank)+rank) > maxMoments {
		return nil, fmt.Errorf("%d users and items at rank %d would need more than 16 GB: start from a lower rank",
			members, rank)
	}
	// Each start that runs at once has a state, and the result is a copy of one.
	if err := memory.Check("the fit", m.stateBytes(rank)*float64(min(s.Starts, s.Threads)+1)); err != nil {
		return nil, fmt.Errorf("%w; start from a lower rank", err)
	}
	m.stop = ctx.Done()
	best, ascent, err := latent.Ascend(ctx, m.n, []int{rank}, s, func(rank, _ int, rng *rand.Rand) *state {
		return newState(m, rank, s.Alpha, p.SharedNoise, rng)
	})
	if err != nil {
		return nil, err
	}
	post := best.posterior()
	post.Ascent, post.Repeats = ascent, len(p.Entries)-m.n
	post.Candidates = nil // the rank is found within a fit
	return post, nil
}

// matrix holds the distinct entries, standardised, by user and by item.
type matrix struct {
	n             int
	centre, scale float64
	low, high     float64
	users, items  lists
	stop          halt.Signal
}

// stateBytes returns about how much memory a fit holds at rank k.
func (m *matrix) stateBytes(k int) float64 {
	return 8 * float64(m.users.len()+m.items.len()) * float64(triangle(k)+2*k+4)
}

// lists holds, for each user, the items rated and the ratings; or the reverse.
type lists struct {
	start   []int32
	other   []int32
	rating  []float64
	numbers []int32 // as in Side.Numbers
}

func (l *lists) len() int        { return len(l.start) - 1 }
func (l *lists) count(i int) int { return int(l.start[i+1] - l.start[i]) }

func newMatrix(entries []Entry) (*matrix, error) {
	if len(entries) == 0 || len(entries) > maxEntries {
		return nil, fmt.Errorf("there are %d ratings, and there must be from 1 to %d", len(entries), maxEntries)
	}
	m := &matrix{low: math.Inf(1), high: math.Inf(-1)}
	for i, e := range entries {
		if min(e.User, e.Item) < 0 || max(e.User, e.Item) >= maxIndex {
			return nil, fmt.Errorf("entry %d: users and items must be numbered from 0 to %d", i+1, maxIndex-1)
		}
		if !(math.Abs(e.Rating) <= latent.MaxValue) {
			return nil, fmt.Errorf("entry %d: the rating %v is not a number within ±%v", i+1, e.Rating, latent.MaxValue)
		}
		m.low, m.high = min(m.low, e.Rating), max(m.high, e.Rating)
	}
	entries = distinct(entries)
	m.n = len(entries)
	users := renumber(entries, func(e *Entry) *int32 { return &e.User })
	items := renumber(entries, func(e *Entry) *int32 { return &e.Item })
	m.users = newLists(entries, func(e Entry) (int32, int32) { return e.User, e.Item })
	m.items = newLists(entries, func(e Entry) (int32, int32) { return e.Item, e.User })
	m.users.numbers, m.items.numbers = users, items
	m.centre, m.scale = stat.PopMeanStdDev(m.users.rating, nil)
	if m.low == m.high || !(m.scale > 0) {
		m.scale = cmp.Or(math.Abs(m.centre), 1)
	}
	m.low, m.high = limit(m.users.rating, m.low, -latent.MaxValue), limit(m.users.rating, m.high, latent.MaxValue)
	for i := range m.n {
		m.users.rating[i] = (m.users.rating[i] - m.centre) / m.scale
		m.items.rating[i] = (m.items.rating[i] - m.centre) / m.scale
	}
	return m, nil
}

// limit returns the extreme rating if so many sit on it that it must be the end of a scale, and otherwise none.
func limit(ratings []float64, extreme, none float64) float64 {
	if floats.Count(func(y float64) bool { return y == extreme }, ratings) >= max(10, len(ratings)/200) {
		return extreme
	}
	return none
}

// distinct returns the entries in order, with repeated pairs averaged.
func distinct(entries []Entry) []Entry {
	pair := func(e Entry) int64 { return int64(e.User)<<32 | int64(e.Item) }
	sorted := slices.Clone(entries)
	slices.SortFunc(sorted, func(a, b Entry) int { return cmp.Compare(pair(a), pair(b)) })
	out, count := sorted[:1], 1.0
	for _, e := range sorted[1:] {
		if last := &out[len(out)-1]; pair(e) == pair(*last) {
			count++
			last.Rating += (e.Rating - last.Rating) / count
		} else {
			out, count = append(out, e), 1
		}
	}
	return out
}

func newLists(entries []Entry, key func(Entry) (own, other int32)) lists {
	var n int
	for _, e := range entries {
		own, _ := key(e)
		n = max(n, int(own)+1)
	}
	l := lists{start: make([]int32, n+1), other: make([]int32, len(entries)), rating: make([]float64, len(entries))}
	for _, e := range entries {
		own, _ := key(e)
		l.start[own+1]++
	}
	for i := range n {
		l.start[i+1] += l.start[i]
	}
	next := slices.Clone(l.start)
	for _, e := range entries {
		own, other := key(e)
		l.other[next[own]], l.rating[next[own]] = other, e.Rating
		next[own]++
	}
	return l
}
