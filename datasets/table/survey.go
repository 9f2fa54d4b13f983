package table

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// survey counts the forms that the cells of a column take. Missing cells are not counted.
type survey struct {
	cells, numbers, dates, clocks int
	points, commas, dubious       int    // numbers that need a decimal point, need a comma, or differ by it
	groupedBy                     [2]int // numbers that may have points, or commas, between thousands
	units                         map[string]int
	dmy, mdy, dotted              int // dates that need an order, and those with dots
	// Dates with a year of two digits, and dates or times with an offset from UTC.
	shortYears, offsets int
	long                []string // the distinct whole numbers with more digits than a float64 is sure to keep
	zeros               int      // with no unit
	integers, padded    int      // strings of digits, and those with a leading zero
	widths              uint64
	low, high           float64          // of the numbers, read with a point
	values              map[float64]bool // the first few distinct numbers
	words               int              // distinct texts that are nothing else
}

// few is the most distinct numbers that may as well be labels.
const few = 10

func (s *survey) addNumber(n numeral, count int) {
	s.numbers += count
	v := n.point
	switch {
	case math.IsNaN(n.comma):
		s.points += count
	case math.IsNaN(n.point):
		s.commas += count
		v = n.comma
	case n.point != n.comma:
		s.dubious += count
	}
	if v == 0 && n.unit == "" {
		s.zeros += count
	}
	if n.grouped != 0 {
		s.groupedBy[strings.IndexByte(".,", n.grouped)] += count
	}
	s.low, s.high = min(s.low, v), max(s.high, v)
	if len(s.values) <= few {
		s.values[v] = true
	}
}

func (s *survey) addText(text string, count int) {
	if isDigits(text) {
		s.integers += count
		s.widths |= 1 << min(len(text), 63)
		if len(text) > 1 && text[0] == '0' {
			s.padded += count
		}
		if len(text) > 15 {
			s.long = append(s.long, text)
		}
	}
	_, isPeriod := parsePeriod(text) // 1956 Q2 is no number of Q²
	if n, ok := parseNumber(text); ok && !isPeriod {
		s.addNumber(n, count)
		if n.unit != "" {
			s.units[n.unit] += count
		}
		return
	}
	if utcOffset(text) != 0 {
		s.offsets += count
	}
	d, isDate := parseDate(text)
	if isDate {
		s.dates += count
		if d.shortYear {
			s.shortYears += count
		}
		if math.IsNaN(d.mdy) {
			s.dmy += count
		} else if math.IsNaN(d.dmy) {
			s.mdy += count
		} else if d.dmy != d.mdy && !strings.ContainsAny(text, "/-") {
			s.dotted += count
		}
	}
	if _, ok := parseClock(text); ok {
		s.clocks += count
	} else if !isDate {
		s.words++
	}
}

func (l *learner) survey(j int) *survey {
	s := &survey{units: map[string]int{}, values: map[float64]bool{}, low: math.Inf(1), high: math.Inf(-1)}
	read, texts := l.t.reader(Rule{}, j), map[string]int{}
	for _, i := range l.rows {
		c := l.t.cell(i, j)
		if c.isText() {
			texts[l.t.spell(c, j)]++
			continue
		}
		// The usual case, in brief.
		if v := c.float(); c.isPlain() && v != math.Trunc(v) && len(s.values) > few && read.naNumbers == nil {
			s.cells, s.numbers, s.points = s.cells+1, s.numbers+1, s.points+1
			if v < s.low || v > s.high {
				s.low, s.high = min(s.low, v), max(s.high, v)
			}
			continue
		}
		n := c.numeral()
		if slices.Contains(read.naNumbers, n.point) || slices.Contains(read.naNumbers, n.comma) {
			continue
		}
		s.cells++
		s.addNumber(n, 1)
		if c.isPlain() && n.point >= 0 && n.point == n.comma {
			width := 1
			for v := 10.0; v <= n.point && width < 63; v *= 10 {
				width++
			}
			s.integers, s.widths = s.integers+1, s.widths|1<<width
		}
	}
	for text, count := range texts {
		if !read.absent(text) {
			s.cells += count
			s.addText(strings.TrimSpace(text), count)
		}
	}
	return s
}

// isCodes reports whether the cells are digits that name things: they have leading zeros, or are
// too long to be quantities and either repeat or differ by less than a float64 can tell.
func (s *survey) isCodes() bool {
	if s.integers != s.cells {
		return false
	}
	if s.padded > 0 && (s.widths&(s.widths-1) == 0 || 20*s.padded >= s.cells) {
		return true
	}
	floats := map[float64]bool{}
	for _, digits := range s.long {
		v, _ := strconv.ParseFloat(digits, 64)
		floats[v] = true
	}
	allLong := s.widths != 0 && s.widths&(1<<16-1) == 0
	return len(floats) < len(s.long) || allLong && len(s.long) <= min(s.cells/2, maxLevels)
}

// kind returns the kind that most cells are of, their unit, and how many they are.
func (s *survey) kind() (kind Kind, unit string, fit int) {
	unit, fit = s.unit()
	switch {
	case s.dates > fit && s.dates >= s.clocks:
		return Date, "", s.dates
	case s.clocks > fit:
		return Clock, "", s.clocks
	}
	return Number, unit, fit
}

// order returns the order of day and month that the dates show, or "".
func (s *survey) order() string {
	switch {
	case s.mdy > s.dmy:
		return monthFirst
	case s.dmy+s.dotted > 0:
		return dayFirst
	}
	return ""
}

// unit returns the column's unit, and the number of cells that are numbers in it.
// A currency sign may be left out, but any other unit only from a zero.
func (s *survey) unit() (unit string, numbers int) {
	bare := s.numbers
	for _, u := range slices.Sorted(maps.Keys(s.units)) {
		bare -= s.units[u]
		if s.units[u] > s.units[unit] {
			unit = u
		}
	}
	if n := s.units[unit]; isCurrency(unit) {
		return unit, n + bare
	} else if n > bare-s.zeros {
		return unit, n + s.zeros
	}
	return "", bare
}
