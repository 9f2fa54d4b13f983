package model

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/latent/completion"
)

// predict returns the law of a rating, in the user's units.
func (m *Ratings) predict(user, item int32) completion.Prediction {
	p := m.file.Posterior.Predict(int(user), int(item))
	if m.file.Scales != nil {
		if item < 0 {
			item = int32(len(m.file.Scales) - 1)
		}
		scale := m.file.Scales[item]
		p.Mean, p.SD, p.ModelSD = m.file.Centres[item]+scale*p.Mean, scale*p.SD, scale*p.ModelSD
	}
	return p
}

// eachCells calls do with the wanted cells of each batch, and the numbers of their users and items.
func (m *Ratings) eachCells(ctx context.Context, rows Source, w wantedCells, do func(t *table.Table, c ratingCells, users, items []int32) error) ([]Note, error) {
	l, position := &m.file.Layout, 0
	var counts cellCounts
	find := func(d *dictionary, labels []string) []int32 {
		codes, unknown := d.find(labels), 0
		for _, code := range codes {
			if code < 0 {
				unknown++
			}
		}
		counts.add("unknown-id", d.Rule.Name, unknown, "has %s with an unknown id; such a row gets the answer for a newcomer, whose interval is wider")
		return codes
	}
	err := eachBatch(ctx, rows, max(1, 8*latentBatch/(8+len(l.Wide))), func(t *table.Table) error {
		c, err := l.read(t, position, w, func(r table.Rule) ([]float64, error) { return r.Numbers(t) })
		if err != nil {
			return err
		}
		position += t.Len()
		return do(t, c, find(&l.Users, c.users), find(&l.Items, c.items))
	})
	return counts.notes(), err
}

// Predict gives the "prediction", "sd", "model_sd", "lower" and "upper" of each row's user and item.
// For a wide table it answers for each empty cell instead, and with o.Top for each user's best items
// among those not rated in the fit; the columns "user" and "item" then come first.
func (m *Ratings) Predict(ctx context.Context, rows Source, o PredictOptions, emit func(*Answers) error) ([]Note, error) {
	o, err := o.forLatent(ratingsKind)
	if err != nil {
		return nil, err
	}
	if o.Top > 0 {
		return m.top(ctx, rows, o, emit)
	}
	return m.eachCells(ctx, rows, wantPairs, func(t *table.Table, c ratingCells, users, items []int32) error {
		a := &Answers{Table: t, Columns: m.columns(users, items, o.Level)}
		if c.ratings != nil { // the table is wide
			a.Rows, a.Columns = c.rows, append([]Column{{Name: "user", Labels: c.users}, {Name: "item", Labels: c.items}}, a.Columns...)
		}
		return emit(a)
	})
}

func (m *Ratings) columns(users, items []int32, level float64) (columns []Column) {
	for _, name := range []string{"prediction", "sd", "model_sd", "lower", "upper"} {
		columns = append(columns, Column{Name: name, Numbers: make([]float64, len(users))})
	}
	for i := range users {
		p := m.predict(users[i], items[i])
		lower, upper := p.Interval(level)
		for j, x := range [...]float64{p.Mean, p.SD, p.ModelSD, lower, upper} {
			columns[j].Numbers[i] = x
		}
	}
	return columns
}

// top answers once for each user, at the user's first row.
func (m *Ratings) top(ctx context.Context, rows Source, o PredictOptions, emit func(*Answers) error) ([]Note, error) {
	if m.file.Scales != nil {
		return nil, optionErrorf("--top cannot rank this model's items, which are in different units")
	}
	answered := dictionary{Rule: m.file.Layout.Users.Rule}
	return m.eachCells(ctx, rows, wantUsers, func(t *table.Table, c ratingCells, users, _ []int32) error {
		next := int32(len(answered.Labels))
		for row, code := range answered.learn(c.users) {
			if code >= 0 && code != next {
				continue
			}
			next = max(next, code+1)
			best := m.file.Posterior.Top(int(users[row]), o.Top)
			n := len(best)
			item, rank := Column{Name: "item", Labels: make([]string, n)}, Column{Name: "rank", Numbers: make([]float64, n)}
			items := make([]int32, n)
			for i, j := range best {
				items[i], item.Labels[i], rank.Numbers[i] = int32(j), m.file.Layout.Items.Labels[j], float64(i+1)
			}
			columns := append([]Column{{Name: "user", Labels: slices.Repeat(c.users[row:row+1], n)}, item, rank}, m.columns(slices.Repeat(users[row:row+1], n), items, o.Level)...)
			if err := cmp.Or(ctx.Err(), emit(&Answers{Table: t, Rows: slices.Repeat([]int{row}, n), Columns: columns})); err != nil {
				return err
			}
		}
		return nil
	})
}

// RatingsScores is the score of [Ratings] on some ratings.
type RatingsScores struct {
	DensityScores
	RMSE float64 `json:"rmse"`
	MAE  float64 `json:"mae"`
	// Coverage is the share of ratings within their intervals at Level, and Width the intervals' mean width.
	Level    float64 `json:"level"`
	Coverage float64 `json:"coverage"`
	Width    float64 `json:"width"`
}

// Evaluate returns [*RatingsScores].
func (m *Ratings) Evaluate(ctx context.Context, rows Source, o PredictOptions) (Report, []Note, error) {
	o, err := o.forLatent(ratingsKind)
	if err != nil {
		return nil, nil, err
	}
	var sum RatingsScores
	var empty cellCounts
	notes, err := m.eachCells(ctx, rows, wantRated, func(_ *table.Table, c ratingCells, users, items []int32) error {
		for i, y := range c.ratings {
			if math.IsNaN(y) {
				empty.add("missing-values", m.file.Layout.Rating.Name, 1, "has %s with no value, left out of the scores")
				continue
			}
			p := m.predict(users[i], items[i])
			lower, upper := p.Interval(o.Level)
			sum.Rows++
			sum.LogLikelihood += p.LogDensity(y)
			sum.RMSE += (y - p.Mean) * (y - p.Mean)
			sum.MAE += math.Abs(y - p.Mean)
			sum.Width += upper - lower
			if lower <= y && y <= upper {
				sum.Coverage++
			}
		}
		return nil
	})
	if err == nil && sum.Rows == 0 {
		err = &table.Error{File: rows.File(), Message: "the table has no rating to score"}
	}
	if err != nil {
		return nil, nil, err
	}
	n := float64(sum.Rows)
	return &RatingsScores{*densityScores(sum.Rows, sum.LogLikelihood), math.Sqrt(sum.RMSE / n), sum.MAE / n, o.Level, sum.Coverage / n, sum.Width / n},
		append(notes, empty.notes()...), nil
}

func (s *RatingsScores) String() string {
	var p page
	p.line("ratings\t%d", s.Rows)
	p.line("RMSE\t%s", short(s.RMSE))
	p.line("MAE\t%s", short(s.MAE))
	p.line("log-likelihood\t%s a rating", short(s.LogLikelihood))
	p.line("%s intervals\tcover %s, with a mean width of %s", percent(s.Level), percent(s.Coverage), short(s.Width))
	return p.String()
}
