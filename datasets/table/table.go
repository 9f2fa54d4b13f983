package table

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/option"
)

// Limits on what is read.
const (
	MaxColumns  = 100_000     // columns in a table, and inputs after encoding
	maxCellSize = 1<<20 - 1   // bytes in a cell
	maxLineSize = 16 << 20    // bytes in a row of text
	MaxCells    = 200_000_000 // cells in memory at once, unless Options says otherwise
	maxText     = 1 << 30     // bytes of text in memory at once, and of an unpacked workbook
	MaxClasses  = 1000        // classes of a target
	maxLevels   = 200         // labels of a column that get an input each; the rest are pooled
)

// Options settles how a table is read. The zero value works it out from the contents.
type Options struct {
	// Sheet is a workbook's sheet, by name or by number from 1. Empty means the first visible one with cells.
	Sheet string
	// Separator is one character, "tab" or "space", which stands for any run of spaces and tabs.
	Separator string
	// Decimal is the decimal mark, "." or ",".
	Decimal string
	// Dates is the order of dates such as 01/02/2024, "dmy" or "mdy".
	Dates string
	// LastYear is the latest year that one of two digits can mean. Zero means 2068.
	LastYear int
	// SerialDates names columns whose numbers are a spreadsheet's serial dates, or dates such as 20240131.
	SerialDates []string
	// Encoding is the character set, such as "windows-1252". Empty means UTF-8, or what a byte-order mark says.
	Encoding string
	// NA lists more marks for a missing value. "COLUMN=MARK" is a mark for one column.
	NA []string
	// NoHeader says that no line holds names. The columns are then c1, c2, ...
	NoHeader bool
	// Header is the line that holds the names, from 1.
	Header int
	// Labels is the IDX file that labels a file of IDX images. It becomes the column [LabelColumn].
	Labels string
	// Keep names the columns whose cells [Table.Text] must give exactly as they were typed.
	Keep []string
	// KeepEmpty makes a row whose cells are all empty a row like any other, so that answers line up with records.
	KeepEmpty bool
	// SkipTotals makes [Reader.Next] leave out a row of totals that ends its last batch, as [Read] does.
	SkipTotals bool
	// MaxCells is the most cells held at once. Zero means [MaxCells].
	MaxCells int
}

// Table holds rows of cells under named columns. It does not change, and is safe for concurrent use.
type Table struct {
	*layout
	columns  []column
	pixels   []byte    // of images, one after another: these come before any other columns
	pictures []picture // of a folder of images, which are no columns
	rows     int
	jumps    []jump
	text     int // bytes of text held
}

// layout is what the batches of one source share.
type layout struct {
	opt       Options
	file      string
	names     []string
	index     map[string]int // by name, and by folded name
	separator byte           // 0 unless the source is text
	typed     bool           // whether a point is known to be a decimal point
	declared  []declared     // by column, where the source has a schema
	image     int            // pixels in an image
	shape     datasets.Shape // of one, if known
	planar    bool           // whether each of its channels is whole before the next
	folder    bool           // whether the source is a folder of images
	notes     Notes
}

// jump records a row whose line does not follow that of the row before.
type jump struct{ row, line int }

// quote shows the start of a user's text in a message.
func quote(s string) string { return fmt.Sprintf("%.60q", s) }

// setNames names the columns, making up names for those with none and numbering those that repeat.
func (l *layout) setNames(names []string) error {
	if len(names) > MaxColumns {
		return l.errorf(0, "", "%d columns are more than the limit of %d", len(names), MaxColumns)
	}
	l.names, l.index = make([]string, len(names)), make(map[string]int, len(names))
	uses := map[string]int{}
	for j, name := range names {
		name = tidy(name)
		if name == "" {
			name = fmt.Sprintf("c%d", j+1)
		}
		for base := name; uses[name] > 0; {
			uses[base]++
			name = fmt.Sprintf("%s.%d", base, uses[base])
			l.notes.count("repeated-name", base, 1, "column",
				"has the name of %s after it, numbered %s and so on", quote(base+".2"))
		}
		uses[name]++
		l.names[j], l.index[name] = name, j
	}
	for j, name := range l.names {
		key := foldedName(name)
		if _, taken := l.index[key]; taken {
			j = -1
		}
		l.index[key] = j
	}
	for _, name := range slices.Concat(l.opt.Keep, l.opt.SerialDates) {
		if _, err := l.Find(name); err != nil {
			return err
		}
	}
	return nil
}

// foldedName is a key that no tidy name equals.
func foldedName(name string) string { return " " + strings.ToLower(tidy(name)) }

// File returns the name by which errors call the source.
func (l *layout) File() string { return l.file }

// Names returns the names of the columns.
func (l *layout) Names() []string { return slices.Clone(l.names) }

// Notes says what was passed over in reading, such as a title or a row of totals.
func (l *layout) Notes() []Note { return l.notes.List() }

// Find returns the position of a column. Letter case and stray spaces count only between names that differ in
// nothing else.
func (l *layout) Find(name string) (int, error) {
	if j, ok := l.index[tidy(name)]; ok {
		return j, nil
	}
	if j, ok := l.index[foldedName(name)]; ok && j >= 0 {
		return j, nil
	}
	return 0, l.errorf(0, "", "there is no column %s; the columns are %s", quote(name), list(l.names, 12))
}

// list shows the first few of a user's texts in a message.
func list(texts []string, most int) string {
	var shown []string
	for _, s := range texts[:min(most, len(texts))] {
		shown = append(shown, quote(s))
	}
	if len(texts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(texts)-most)
	}
	return strings.Join(shown, ", ")
}

func (l *layout) newTable() *Table {
	t := &Table{layout: l, columns: make([]column, len(l.names))}
	for j, d := range l.declared {
		t.columns[j].declared = d
	}
	for _, name := range l.opt.Keep {
		j, _ := l.Find(name)
		t.columns[j].verbatim = true
	}
	return t
}

// endRow counts a row whose cells have been added.
func (t *Table) endRow(line int) {
	if t.rows == 0 || t.Line(t.rows) != line {
		t.jumps = append(t.jumps, jump{t.rows, line})
	}
	t.rows++
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.rows }

// Line returns the line of the source on which a row starts, from 1. For a source without lines it is the row's number.
func (t *Table) Line(row int) int {
	last := t.jumps[sort.Search(len(t.jumps), func(i int) bool { return t.jumps[i].row > row })-1]
	return last.line + row - last.row
}

// Text returns a cell as it was typed, if its column is in [Options.Keep]. Otherwise the spaces
// around it are gone, and a plain number may be spelt more briefly: 1 for 1.0, but never 1.5 for 1.50 or 7 for 007.
func (t *Table) Text(row, column int) string { return t.spell(t.spelt(row, column), column) }

// FromRows builds a table from rows of text. No row is passed over.
func FromRows(names []string, rows [][]string, o Options) (*Table, error) {
	return build(names, len(rows), o, func(t *Table, i int) error {
		if len(rows[i]) != len(names) {
			return t.errorf(i+1, "", "%d cells for %d columns", len(rows[i]), len(names))
		}
		for j, text := range rows[i] {
			if err := t.addValue(i+1, j, text); err != nil {
				return err
			}
		}
		return nil
	})
}

// FromValues builds a table from rows of named Go values: numbers, strings, booleans, times,
// and nil for a missing value. A name that only other rows have is missing too.
func FromValues(rows ...map[string]any) (*Table, error) {
	all := map[string]any{}
	for _, row := range rows {
		maps.Copy(all, row)
	}
	names := slices.Sorted(maps.Keys(all))
	return build(names, len(rows), Options{}, func(t *Table, i int) error {
		for j, name := range names {
			if err := t.addValue(i+1, j, rows[i][name]); err != nil {
				return err
			}
		}
		return nil
	})
}

func build(names []string, rows int, o Options, add func(t *Table, row int) error) (*Table, error) {
	l, err := newLayout("rows", o)
	if err != nil {
		return nil, err
	}
	if err := l.setNames(names); err != nil {
		return nil, err
	}
	if err := l.checkSize(rows, len(names)); err != nil {
		return nil, err
	}
	t := l.newTable()
	for i := range rows {
		if err := add(t, i); err != nil {
			return nil, err
		}
		t.endRow(i + 1)
	}
	return t, nil
}

func newLayout(file string, o Options) (*layout, error) {
	l := &layout{opt: o, file: file}
	switch {
	case !slices.Contains([]string{"", ".", ","}, o.Decimal):
		return nil, l.optionErrorf(option.Invalid, 0, "",
			`%s must be "." or ",", not %s`, fieldDecimal, quote(o.Decimal))
	case !slices.Contains([]string{"", dayFirst, monthFirst}, o.Dates):
		return nil, l.optionErrorf(option.Invalid, 0, "", "%s must be dmy or mdy, not %s", fieldDates, quote(o.Dates))
	case o.Header < 0 || o.Header > 0 && o.NoHeader:
		return nil, l.optionErrorf(option.Conflict, 0, "",
			"%s takes a line from 1, and cannot go with %s", fieldHeader, fieldNoHeader)
	case o.LastYear != 0 && (o.LastYear < 1700 || o.LastYear >= 2300):
		return nil, l.optionErrorf(option.Invalid, 0, "", "%s must lie from 1700 to 2299, not %d",
			fieldLastYear, o.LastYear)
	case o.MaxCells <= 0:
		l.opt.MaxCells = MaxCells
	}
	return l, nil
}

func (l *layout) checkSize(rows, columns int) error {
	if most := min(l.opt.MaxCells/max(1, columns), 1<<31-1); rows > most {
		return l.optionErrorf(option.Limit, 0, "",
			"more than %d rows of %d columns pass the limit of %d cells in memory; use fewer rows or columns, "+
				"or raise %s",
			most, columns, l.opt.MaxCells, fieldMaxCells)
	}
	return nil
}
