package model

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/datasets/table"
)

// diagnose returns what the user should know of the fit and of the columns, and marks near copies in the summary.
func (w *workshop) diagnose(s *NetworkSummary, members []member) (notes []Note) {
	if h := s.Holdout; h != nil {
		if !h.beatsConstant {
			notes = append(notes, warning("no-better-than-constant", nil,
				"the model is no better than a constant on held-out rows: the columns say little about %q, or there are too few rows to tell", plain(s.Target)))
		}
		if w.conformal.Index != nil && !h.Guarantee {
			notes = append(notes, warning("no-guarantee", []string{w.time},
				"later rows need not be like earlier ones, so --conformal guarantees nothing here; pass --time none if the order of %q means nothing", plain(w.time)))
		}
	}
	if !s.Converged {
		notes = append(notes, warning("not-converged", nil, "the fit has not converged in %s; raise --steps", counted(s.Steps, "step")))
	}
	if w.group != "" {
		notes = append(notes, Note{Code: "groups", Columns: []string{w.group}, Message: fmt.Sprintf(
			"column %q groups the rows, so the model is for groups that it has not seen; --group none treats it as any other column", plain(w.group))})
	}
	sample := w.newSample()
	if columns := sample.leaks(s); columns != nil {
		notes = append(notes, warning("leak", columns,
			"%q follows almost exactly from %s: leave out with --ignore whatever will not be known when predicting", plain(s.Target), listed(columns)))
	}
	return append(notes, sample.nearCopies(s, members)...)
}

// sample holds some of the rows, in random order, for checks whose cost must not grow with the table.
type sample struct {
	datasets.Data
	encoding *table.Encoding
	// numbers holds the values of each column of numbers, centred and of length 1. For other columns it holds nil.
	numbers [][]float64
}

func (w *workshop) newSample() sample {
	rows := newRand(w.seed, "sample").Perm(w.data.Len())
	s := sample{Data: w.data.Subset(rows[:min(len(rows), 2000, max(1e7/w.data.Inputs, 100))]), encoding: w.encoding}
	input := 0
	for _, c := range w.encoding.Columns {
		var values []float64
		if c.Kind == table.Number && c.Inputs[0].Part == table.Value {
			values = make([]float64, s.Len())
			for i := range values {
				values[i] = s.Input(i, input)
			}
		}
		s.numbers, input = append(s.numbers, normalised(values)), input+len(c.Inputs)
	}
	return s
}

// normalised centres x and scales it to length 1, in place. It returns nil if x does not vary.
func normalised(x []float64) []float64 {
	if len(x) == 0 || slices.Min(x) == slices.Max(x) {
		return nil
	}
	floats.AddConst(-stat.Mean(x, nil), x)
	floats.Scale(1/floats.Norm(x, 2), x)
	return x
}

// leaks returns the names of columns that give the target away, or nil.
func (s sample) leaks(summary *NetworkSummary) (names []string) {
	if s.Len() < 30 || len(summary.Inputs) < 2 {
		return nil
	}
	ranked := summary.ranked()
	top := ranked[:min(len(ranked), 10)]
	columns := slices.DeleteFunc(slices.Clone(top), func(j int) bool { return !s.decides(j) })
	if len(columns) == 0 && summary.Task == table.Regression {
		columns = s.exactSum()
	}
	// Any other formula shows as an error that is next to nothing.
	if h := summary.Holdout; len(columns) == 0 && h != nil && h.RMSE != nil && h.BaselineRMSE != nil && *h.RMSE < 0.01**h.BaselineRMSE {
		columns = slices.DeleteFunc(top, func(j int) bool { return !summary.Inputs[j].used() })
	}
	slices.Sort(columns)
	for _, j := range columns {
		names = append(names, summary.Inputs[j].Name)
	}
	return names
}

// decides reports whether rows that are neighbours in one column nearly always have about the same target.
func (s sample) decides(column int) bool {
	from := slices.Index(s.Column, column)
	inputs := func(i int) []float32 {
		return s.X[s.Stored(i)*s.Inputs+from:][:len(s.encoding.Columns[column].Inputs)]
	}
	classes, labels := len(s.encoding.Target.Classes), s.encoding.Columns[column].Kind == table.Category
	difference := func(a, b int) float64 {
		step := s.Target(a, 0) - s.Target(b, 0)
		if classes > 0 {
			return indicator(step != 0)
		}
		return step * step
	}
	order := everyRow(s.Len())
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(inputs(a), inputs(b)) })
	var found, chance float64
	for k := 1; k < len(order); k++ {
		if !labels || slices.Equal(inputs(order[k]), inputs(order[k-1])) { // different labels are no neighbours
			found, chance = found+difference(order[k], order[k-1]), chance+difference(k, k-1)
		}
	}
	if classes == 0 {
		return found < 1e-3*chance
	}
	if labels { // a record made after the outcome, such as a lifeboat's number, has a few exceptions
		return chance >= 50 && found < 0.12*chance
	}
	return chance >= 50 && found-float64(classes-1) < 0.01*chance
}

// exactSum returns a few columns of which the target is a weighted sum, or nil. It adds
// columns one by one, each time the one that explains most of what is left.
func (s sample) exactSum() (columns []int) {
	const most, exact = 8, 1e-6
	for range most {
		left, basis := s.unexplained(columns)
		best, gain := -1, 0.0
		for j, x := range s.numbers {
			if x == nil {
				continue
			}
			fresh := 1.0
			for _, b := range basis {
				fresh -= math.Pow(floats.Dot(x, b), 2)
			}
			if g := math.Pow(floats.Dot(x, left), 2) / fresh; fresh > 1e-8 && g > gain {
				best, gain = j, g
			}
		}
		if best < 0 {
			return nil
		}
		columns = append(columns, best)
		if floats.Dot(left, left)-gain > exact {
			continue
		}
		for k := len(columns) - 1; k >= 0; k-- { // an early choice may prove needless
			others := slices.Delete(slices.Clone(columns), k, k+1)
			if left, _ := s.unexplained(others); floats.Dot(left, left) <= exact {
				columns = others
			}
		}
		return columns
	}
	return nil
}

// unexplained returns what is left of the normalised target after a linear fit on the columns, and an orthonormal basis of them.
func (s sample) unexplained(columns []int) (left []float64, basis [][]float64) {
	remove := func(x []float64) []float64 {
		for _, b := range basis {
			floats.AddScaled(x, -floats.Dot(x, b), b)
		}
		return x
	}
	for _, j := range columns {
		basis = append(basis, normalised(remove(slices.Clone(s.numbers[j]))))
	}
	left = targets(s.Data)
	if normalised(left) == nil {
		clear(left)
	}
	return remove(left), basis
}

// nearCopies finds the columns that hold almost the same numbers as one that matters more. Members
// may take either, so the first of each set is credited with the inclusion of them all.
func (s sample) nearCopies(summary *NetworkSummary, members []member) (notes []Note) {
	const mostCompared, mostNotes, near = 100, 5, 0.98
	if s.Len() < 20 {
		return nil
	}
	ranked, inputs := summary.ranked(), summary.Inputs
	for rank, j := range ranked[:min(len(ranked), mostCompared)] {
		if s.numbers[j] == nil || inputs[j].NearCopyOf != "" {
			continue
		}
		set, names := []int{j}, []string{inputs[j].Name}
		for _, k := range ranked[rank+1:] {
			if s.numbers[k] != nil && inputs[k].NearCopyOf == "" && math.Abs(floats.Dot(s.numbers[j], s.numbers[k])) > near {
				inputs[k].NearCopyOf = inputs[j].Name
				set, names = append(set, k), append(names, inputs[k].Name)
			}
		}
		inputs[j].Inclusion = inclusion(members, set...)
		if len(set) > 1 && len(notes) < mostNotes {
			notes = append(notes, warning("near-copies", names,
				"columns %s are near copies: the model may lean on any of them, so judge their importance together", listed(names)))
		}
	}
	return notes
}
