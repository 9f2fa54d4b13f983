package table

import (
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// cell is the bits of a finite float64 or, in the bits that would be a NaN, one of:
//
//	textTag   | offset<<20 | length                              text, held by its column
//	markedTag | comma<<50 | negative<<49 | decimals<<45 | digits   a number such as 2,5 or 1.234
//
// What the mark in a marked number means is left to the column's rule.
type cell uint64

const (
	textTag   cell = 0xfff8 << 48
	markedTag cell = 0x7ff8 << 48
	emptyCell      = textTag
	chunkRows      = 4096
)

func (c cell) isText() bool    { return c&textTag == textTag }
func (c cell) isPlain() bool   { return c&markedTag != markedTag }
func (c cell) float() float64  { return math.Float64frombits(uint64(c)) }
func plainCell(v float64) cell { return cell(math.Float64bits(v)) }

// marked returns a marked number's value if its mark is decimal, its digits as a whole number, and so on.
func (c cell) marked() (value, digits float64, decimals int, comma bool) {
	digits, decimals = float64(c&(1<<45-1)), int(c>>45&15)
	if c>>49&1 == 1 {
		digits = -digits
	}
	return digits / math.Pow10(decimals), digits, decimals, c>>50&1 == 1
}

// column holds cells in chunks, so that growing copies nothing.
type column struct {
	full     [][]cell
	last     []cell
	text     strings.Builder
	verbatim bool
}

func (c *column) push(v cell) {
	if len(c.last) == chunkRows {
		c.full, c.last = append(c.full, c.last), make([]cell, 0, chunkRows)
	}
	c.last = append(c.last, v)
}

func (t *Table) cell(row, j int) cell {
	if j < t.image {
		return plainCell(float64(t.pixels[row*t.image+j]))
	}
	c := &t.columns[j]
	if chunk := uint(row) / chunkRows; chunk < uint(len(c.full)) {
		return c.full[chunk][uint(row)%chunkRows]
	}
	return c.last[uint(row)%chunkRows]
}

// spell returns the text of a cell of column j.
func (t *Table) spell(c cell, j int) string {
	switch {
	case c.isText():
		return t.columns[j].text.String()[c&^textTag>>20:][:c&MaxCellSize]
	case c.isPlain():
		return formatNumber(c.float())
	}
	value, _, decimals, comma := c.marked()
	text := strconv.FormatFloat(value, 'f', decimals, 64)
	if comma {
		return strings.Replace(text, ".", ",", 1)
	}
	return text
}

func formatNumber(v float64) string {
	if a := math.Abs(v); a != 0 && (a < 1e-6 || a >= 1e21) {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v+0, 'f', -1, 64)
}

// add appends a cell to column j.
func (t *Table) add(line, j int, text []byte) error {
	c := &t.columns[j]
	if !c.verbatim {
		text = trimSpaces(text)
		if v, ok := packNumber(text, t.typed); ok {
			c.push(v)
			return nil
		}
	}
	t.text += len(text)
	if len(text) > MaxCellSize {
		return t.errorf(line, t.names[j], "a cell of %d bytes is over the limit of %d", len(text), MaxCellSize)
	} else if t.text > MaxText {
		return t.errorf(line, t.names[j], "the table holds over %d bytes of text, which is the limit; remove columns of free text", MaxText)
	}
	if len(text) == 0 {
		c.push(emptyCell)
		return nil
	}
	c.push(textTag | cell(c.text.Len())<<20 | cell(len(text)))
	c.text.Write(text)
	return nil
}

func trimSpaces(b []byte) []byte {
	for len(b) > 0 && b[0] <= ' ' {
		b = b[1:]
	}
	for len(b) > 0 && b[len(b)-1] <= ' ' {
		b = b[:len(b)-1]
	}
	return b
}

// addFloat appends a number to column j. NaN is a missing value.
func (t *Table) addFloat(line, j int, v float64) error {
	switch {
	case math.IsNaN(v):
		return t.add(line, j, nil)
	case math.IsInf(v, 0):
		return t.add(line, j, []byte(formatNumber(v)))
	}
	t.columns[j].push(plainCell(v))
	return nil
}

// addValue appends a Go value to column j.
func (t *Table) addValue(line, j int, value any) error {
	var text string
	switch v := reflect.ValueOf(value); {
	case value == nil:
	case v.CanFloat():
		return t.addFloat(line, j, v.Float())
	case v.CanInt():
		text = strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		text = strconv.FormatUint(v.Uint(), 10)
	case v.Kind() == reflect.Bool:
		text = strconv.FormatBool(v.Bool())
	case v.Kind() == reflect.String:
		text = v.String()
		if n, ok := value.(json.Number); ok && strings.Contains(text, ".") {
			if f, err := n.Float64(); err == nil {
				return t.addFloat(line, j, f)
			}
		}
	default:
		date, ok := value.(time.Time)
		if !ok {
			return t.errorf(line, t.names[j], "a %T cannot be a cell: give a number, string, bool, time.Time or nil", value)
		}
		text = formatTime(date)
	}
	return t.add(line, j, []byte(text))
}

// packNumber packs the usual spellings of a number. It leaves as text those that may be
// ids or codes (007, 12e3, sixteen digits), which [parseNumber] reads if the column is numeric.
func packNumber(b []byte, typed bool) (cell, bool) {
	i, mark := 0, -1
	var digits, negative uint64
	if len(b) > 1 && b[0] == '-' {
		i, negative = 1, 1
	}
	start := i
	for ; i < len(b); i++ {
		if d := b[i] - '0'; d <= 9 {
			digits = digits*10 + uint64(d)
		} else if mark < 0 && (b[i] == '.' || b[i] == ',') {
			mark = i
		} else {
			break
		}
	}
	whole, decimals := i-start, 0
	if mark >= 0 {
		whole, decimals = mark-start, i-mark-1
	}
	comma := mark >= 0 && b[mark] == ','
	switch {
	case whole+decimals == 0 || whole > 1 && b[start] == '0':
		return 0, false
	case i < len(b) || whole+decimals > 15:
		exponent := i+1 < len(b) && b[i]|0x20 == 'e' && (mark >= 0 || b[i+1] < '0')
		if comma || !exponent && (i < len(b) || mark < 0) {
			return 0, false
		}
		v, err := strconv.ParseFloat(string(b), 64)
		return plainCell(v), err == nil
	case comma:
		return markedTag | cell(1<<50|negative<<49|uint64(decimals)<<45|digits), whole > 0 && decimals > 0 && whole+decimals <= 13
	case decimals == 3 && whole > 0 && whole <= 3 && digits >= 1000 && !typed:
		return markedTag | cell(negative<<49|3<<45|digits), true
	}
	return plainCell(float64(int64(digits))/math.Pow10(decimals)) | cell(negative<<63), true // both are exact, so the quotient is rounded correctly
}
