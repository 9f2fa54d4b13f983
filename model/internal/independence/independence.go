package independence

import (
	"math"
	"strings"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/model/internal/field"
	"github.com/temper/temper/model/internal/list"
	"github.com/temper/temper/model/internal/note"
	"github.com/temper/temper/model/internal/show"
	"github.com/temper/temper/option"
)

// The values of Options.Repeats.
const (
	// Chance says that equal rows are independent.
	Chance = "chance"
	// Copies says that equal rows stand for one.
	Copies = "copies"
)

// Options are what the user says of the rows, where the file cannot show it.
type Options struct {
	// Repeats is Chance, Copies or empty.
	Repeats string
	// Assume passes rows that look like a series, a join or near copies.
	Assume bool
}

// Check returns an error if the options are wrong whatever the rows.
func (o Options) Check() error {
	if o.Repeats != "" && o.Repeats != Chance && o.Repeats != Copies {
		return option.Errorf(option.Invalid, "%s must be %s or %s, not %q", field.Repeats, Chance, Copies, o.Repeats)
	}
	return nil
}

// Rows are those to check.
type Rows struct {
	Table    *table.Table
	Encoding *table.Encoding
	// Data holds the table's rows, with those that count in view.
	Data datasets.Data
	// Group and Time name the columns of groups and of ordered times, if there are any.
	Group, Time string
}

// inputsBut lists the inputs that do not come from a column of groups, or all if there are no others. A copy of a row
// is still one under the label of another group, or of none.
func (r Rows) inputsBut(group string) []int {
	inputs := list.Where(r.Data.Inputs, func(j int) bool {
		return group == "" || !strings.EqualFold(r.Encoding.Columns[sourceOf(r.Data, j)].Name, group)
	})
	if len(inputs) == 0 {
		return list.Range(r.Data.Inputs)
	}
	return inputs
}

// The values of Units.Name, beside "groups of" a column.
const (
	SingleRows   = "rows"
	DistinctRows = "distinct rows"
)

// AreGroups reports whether units of that name may have several rows that count, whether or not any in the sample has.
func AreGroups(unit string) bool { return unit != SingleRows && unit != DistinctRows }

// NewRows says which new rows a guarantee is for, given the name of its units.
func NewRows(unit string) string {
	if !AreGroups(unit) {
		return "new " + unit
	}
	return "the rows of new " + unit + ", on average over groups"
}

// Units are the sets of rows that are independent of one another.
type Units struct {
	// Of numbers the unit of each row in view, from 0 up to Count.
	Of    []int32
	Count int
	// Name says what they are, in the plural.
	Name string
	// Series, if not empty, says in what way the rows form a series.
	Series string
	Notes  []note.Note
}

// minChecked is the fewest rows or groups that can show anything.
const minChecked = 8

// Find returns the units, or an error if it takes the user to say what they are. It leaves a series to the caller.
func Find(r Rows, o Options) (u Units, err error) {
	groups, err := r.groups()
	if err != nil {
		return u, err
	}
	u = Units{Of: groups.set, Count: len(groups.size), Name: SingleRows}
	if r.Group != "" {
		u.Name = "groups of " + show.Plain(r.Group)
	}
	if r.Time != "" {
		u.Series = "in time order by " + show.Listed([]string{r.Time})
	}
	if u.Count < minChecked {
		return u, nil
	}
	// Each check takes one row from each of the units so far, within which rows may depend on one another at will.
	f := finder{Rows: r, Options: o, Units: &u, inputs: r.inputsBut(r.Group)}
	f.read()
	for _, check := range []func() error{f.equalRows, f.series, f.similarRows} {
		if err := check(); err != nil {
			return u, table.NewError(r.Table.File(), 0, "", err)
		}
	}
	return u, nil
}

// RequireNoSeries returns an error for a series or, if the user vouches for it, adds a warning.
func (u *Units) RequireNoSeries(r Rows, o Options) error {
	switch {
	case u.Series == "":
	case o.Assume:
		u.Notes = append(u.Notes, note.Warning("assumed-independent", note.Named(r.Time),
			"the rows are %s: the certificate is void if they depend on one another, or if later rows differ", u.Series))
	default:
		return table.NewError(r.Table.File(), 0, "", option.Errorf(option.Unsuited,
			"the rows are %s, and a certificate holds only for independent rows from one source; "+
				"if these are, pass %s", u.Series, field.AssumeIndependent))
	}
	return nil
}

// groups partitions the rows in view. One with no label is on its own.
func (r Rows) groups() (partition, error) {
	if r.Group == "" {
		return partitionBy(r.Data.Len(), func(i int) int { return i }), nil
	}
	labels, _, err := r.Table.Groups(r.Group)
	if err != nil {
		return partition{}, err
	}
	return partitionBy(r.Data.Len(), func(i int) int {
		if label := labels[r.Data.Stored(i)]; label >= 0 {
			return int(label)
		}
		return -1 - i
	}), nil
}

// finder runs the checks, and merges units as they ask.
type finder struct {
	Rows
	Options
	*Units
	inputs []int
	// first holds the first row of each unit, and cells describes those.
	first datasets.Data
	cells *cells
}

func (f *finder) read() {
	f.first = f.Data.Subset(partition{set: f.Of}.firsts())
	f.cells = newCells(f.first, f.inputs, f.Encoding.Target.Task() == table.Classification)
}

// merge makes one unit of those whose first rows are in one set.
func (f *finder) merge(sets partition, what string) {
	for i, unit := range f.Of {
		f.Of[i] = sets.set[unit]
	}
	merged := f.Count - len(sets.size)
	f.Count = len(sets.size)
	f.Notes = append(f.Notes, note.New("copies", nil,
		"%s of %s repeat those of another row: copies stay together, and the guarantee counts them once",
		what, show.Counted(merged, "row")).Counting(merged))
	if f.Name == SingleRows {
		f.Name = DistinctRows
	}
	f.read()
}

func (f *finder) equalRows() error {
	equal := partitionBy(f.Count, func(i int) uint64 { return hashInputs(f.first, i, f.inputs) })
	if f.Repeats == Chance || len(equal.size) == f.Count {
		return nil
	}
	if f.Repeats != Copies {
		r := f.cells.repeatsIn(f.cells.columns)
		if r.byChance() {
			return nil
		}
		if !r.plainCopies() {
			return option.Errorf(option.Ambiguous,
				"%d rows have only %d different sets of inputs, fewer than their columns explain; pass %s if each row "+
					"is an independent case, or %s if equal rows stand for one",
				f.Count, len(r.size), field.Repeats.Set(Chance), field.Repeats.Set(Copies))
		}
	}
	f.merge(equal, "the inputs")
	return nil
}

func (f *finder) series() error {
	if f.Series != "" {
		return nil
	}
	if f.cells.isSeries(list.Range(f.Count)) {
		f.Series = "a series in the order of the file, each like the one before"
		return nil
	}
	for _, name := range f.dateColumns() {
		days, err := f.Table.Numbers(name)
		if err != nil { // the column is no input, or it would have been refused
			continue
		}
		day := func(i int) float64 { return days[f.first.Stored(i)] }
		dated := list.Where(f.Count, func(i int) bool { return !math.IsNaN(day(i)) })
		if len(dated) > farLag && f.cells.isSeries(rankingOf(f.Count, day).sort(dated)) {
			f.Series = "a series in the order of " + show.Listed([]string{name}) + ", each like the one before"
			break
		}
	}
	return nil
}

// dateColumns names the columns of dates, whether or not they are inputs.
func (f *finder) dateColumns() (names []string) {
	for _, c := range f.Encoding.Columns {
		if c.Kind == table.Date {
			names = append(names, c.Name)
		}
	}
	for _, c := range f.Encoding.LeftOut {
		if rule, err := f.Table.Rule(c.Name, ""); err == nil && rule.Kind == table.Date {
			names = append(names, c.Name)
		}
	}
	return names
}

// similarRows looks for a join, and then for near copies. A series has those anyway.
func (f *finder) similarRows() error {
	if f.Assume && f.Repeats != Copies || f.Series != "" && !f.Assume {
		return nil
	}
	parents, column, found := f.cells.join()
	if !found {
		return f.nearCopies()
	}
	if f.Repeats == Chance {
		return nil
	}
	what := "several columns"
	if column >= 0 {
		what = show.Listed([]string{f.Encoding.Columns[column].Name})
	}
	if f.Repeats == Copies {
		f.merge(parents, "the values in "+what)
		return f.nearCopies()
	}
	return option.Errorf(option.Ambiguous,
		"rows that are equal in %s share their target too, as after a one-to-many join: %d rows make %d such sets; "+
			"pass %s if each row is an independent case, or %s or %s to count each set once",
		what, f.Count, len(parents.size), field.Repeats.Set(Chance), field.Repeats.Set(Copies), field.Group)
}

func (f *finder) nearCopies() error {
	images := f.first.Shape != datasets.Shape{}
	switch {
	case f.Assume:
	case images && (f.cells.hasNearCopies() || f.cells.hasMovedCopies(f.first)):
		return option.Errorf(option.Ambiguous,
			"many images are near copies of others, perhaps mirrored or shifted; keep one of each, since training "+
				"moves images by itself, or pass %s if each is an independent case", field.AssumeIndependent)
	case !images && f.cells.hasNearCopies():
		return option.Errorf(option.Ambiguous,
			"many rows are near copies of others, as when rows are repeated with a little noise; "+
				"name what they share with %s, or pass %s if each is an independent case",
			field.Group, field.AssumeIndependent)
	}
	return nil
}
