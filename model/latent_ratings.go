package model

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/modelfile"
	"github.com/temper/temper/latent"
	"github.com/temper/temper/latent/completion"
)

const ratingsKind = "ratings"

// RatingsOptions says where a table's ratings are, and how they are fitted. The zero value is ready to use.
type RatingsOptions struct {
	// Columns names the user, the item and the rating of a long table, which has a row for
	// each rating. Nil means that the layout is worked out, or refused if it is unclear.
	Columns []string
	// Wide says that the table has a row for each user and a column for each item.
	Wide bool
	// ID names a wide table's column of users, or is "none" to number them from 1.
	// Empty means the first column, if it looks like ids.
	ID string
	// Numeric names columns whose odd values are ratings, not marks for missing ones.
	Numeric []string
	// Rank is the most columns of factors. Zero means 20.
	Rank int
	// SharedNoise gives all ratings one noise level, not one for each user and item.
	SharedNoise bool
	AscentOptions
}

// Ratings is a [Model] of what users think of items: a matrix of low rank.
// Its file holds their ids, and which items each user rated.
type Ratings struct{ file ratingsFile }

type ratingsFile struct {
	ascentRecord
	Layout ratingsLayout `json:"layout"`
	// Centres and Scales, if not nil, are the units of each item, and last of an unknown one.
	Centres   []float64            `json:"centres,omitempty"`
	Scales    []float64            `json:"scales,omitempty"`
	Posterior completion.Posterior `json:"posterior"`
}

// FitRatings completes the matrix of ratings in a table. A pair that is repeated counts once, with its mean rating.
func FitRatings(ctx context.Context, t *table.Table, o RatingsOptions) (*Ratings, error) {
	rank := cmp.Or(o.Rank, 20)
	s, err := o.settings("rank", rank)
	if err != nil {
		return nil, err
	}
	layout, notes, err := o.layout(t)
	if err = cmp.Or(err, findAll(t, o.Numeric...)); err != nil {
		return nil, err
	}
	c, err := layout.read(t, 0, wantRated, func(r table.Rule) ([]float64, error) { return checkedNumbers(t, r, o.Numeric) })
	if err != nil {
		return nil, err
	}
	entries := layout.entries(c)
	if len(entries) == 0 {
		return nil, &table.Error{File: t.File(), Message: "no row has a user, an item and a rating"}
	}
	if n := len(c.rows) - len(entries); n > 0 {
		notes = append(notes, Note{Code: "missing-values", Count: n, Message: "the fit left out " + counted(n, "rating") + " with no user, item or value"})
	}

	f := ratingsFile{Layout: *layout}
	var jacobian float64
	if layout.Wide != nil {
		f.Centres, f.Scales = itemUnits(entries, len(layout.Items.Labels))
	}
	if f.Scales != nil {
		notes = append(notes, Note{Code: "item-units", Message: "the columns seem to be in different units, so each was standardised for the fit"})
		for i, e := range entries {
			entries[i].Rating = (e.Rating - f.Centres[e.Item]) / f.Scales[e.Item]
			jacobian += s.Alpha * math.Log(f.Scales[e.Item])
		}
	}
	post, err := completion.Fit(ctx, completion.Problem{Entries: entries, Rank: rank, SharedNoise: o.SharedNoise}, s)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.File(), err)
	}
	post.ELBO -= jacobian
	floats.AddConst(-jacobian, post.Trace)

	if n := post.Repeats; n > 0 {
		notes = append(notes, Note{Code: "repeated-pairs", Count: n, Message: counted(n, "rating") + " repeated an earlier pair of user and item; each pair counts once, with its mean rating"})
	}
	if post.Rank == rank {
		notes = append(notes, warning("largest-size", nil, "the rank stayed at the %d that it started from; try a higher --rank", rank))
	}
	f.ascentRecord, f.Posterior = ascentRecord{len(entries), s.Alpha, notes}, *post
	f.review(post.Ascent, "rank")
	return &Ratings{f}, nil
}

// posteriorArrays names the parts of a posterior that a file holds as tensors.
func posteriorArrays(p *completion.Posterior) (map[string]*[]float64, map[string]*[]int32) {
	numbers := map[string]*[]float64{}
	for name, s := range map[string]*completion.Side{"users": &p.Users, "items": &p.Items} {
		numbers[name+".factors"], numbers[name+".noise"] = &s.Factors, &s.Noise
		numbers[name+".offset"], numbers[name+".offset_var"] = &s.Offset, &s.OffsetVar
	}
	return numbers, map[string]*[]int32{"rated": &p.Rated, "rated_end": &p.RatedEnd}
}

// putTensors moves the arrays to tensors, so that the schema does not repeat them.
func putTensors[T modelfile.Element](tensors modelfile.Tensors, arrays map[string]*[]T) {
	for name, array := range arrays {
		tensors[name], *array = modelfile.Of(*array), nil
	}
}

// getTensors is the inverse of putTensors.
func getTensors[T modelfile.Element](tensors modelfile.Tensors, arrays map[string]*[]T) (err error) {
	for name, array := range arrays {
		if *array, err = modelfile.Get[T](tensors, name); err != nil {
			return err
		}
	}
	return nil
}

// Save implements [Model].
func (m *Ratings) Save(w io.Writer) error {
	f, tensors := m.file, modelfile.Tensors{}
	numbers, indices := posteriorArrays(&f.Posterior)
	putTensors(tensors, numbers)
	putTensors(tensors, indices)
	return modelfile.Write(w, ratingsKind, f, tensors)
}

func loadRatings(file *modelfile.File) (Model, error) {
	var f ratingsFile
	p := &f.Posterior
	numbers, indices := posteriorArrays(p)
	if err := cmp.Or(file.Decode(&f), getTensors(file.Tensors, numbers), getTensors(file.Tensors, indices)); err != nil {
		return nil, err
	}
	if err := p.Check(); err != nil {
		return nil, modelfile.Damaged("%v", err)
	}
	if !f.Layout.Users.restore(p.Users.Len()) || !f.Layout.Items.restore(p.Items.Len()) || len(f.Centres) != len(f.Scales) ||
		f.Scales != nil && (len(f.Scales) != p.Items.Len()+1 || !latent.Positive(f.Scales...) || slices.Max(f.Scales) > latent.MaxValue) {
		return nil, modelfile.Damaged("its users and items do not match its factors")
	}
	return &Ratings{f}, nil
}

// Kind returns "ratings".
func (m *Ratings) Kind() string { return ratingsKind }

// RatingsSummary describes [Ratings].
type RatingsSummary struct {
	AscentSummary
	Rank  int `json:"rank"`
	Users int `json:"users"`
	Items int `json:"items"`
	// NoiseSD is that of a new user's rating of a new item. It is nil if the items differ in units.
	NoiseSD *float64 `json:"noise_sd,omitempty"`
}

// Summary returns a [*RatingsSummary].
func (m *Ratings) Summary() (Report, []Note) {
	p := &m.file.Posterior
	s := &RatingsSummary{AscentSummary: m.file.summary(ratingsKind, p.Ascent), Rank: p.Rank, Users: p.Users.Len(), Items: p.Items.Len()}
	if m.file.Scales == nil {
		s.NoiseSD = figure(p.NoiseSD * math.Sqrt(p.Users.Noise[s.Users]*p.Items.Noise[s.Items]))
	}
	return s, slices.Clone(m.file.Notes)
}

func (s *RatingsSummary) String() string {
	var p page
	p.line("A matrix of rank %d, fitted to %s of %s by %s", s.Rank, counted(s.Rows, "rating"), counted(s.Items, "item"), counted(s.Users, "user"))
	s.describe(&p)
	if s.NoiseSD != nil {
		p.line("The noise has a standard deviation of about %s.", short(*s.NoiseSD))
	}
	if s.Rank == 0 {
		p.line("No pattern was found beyond each user's and each item's own level.")
	}
	return p.String()
}
