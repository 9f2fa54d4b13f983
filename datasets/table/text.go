package table

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/temper/temper/option"
)

// scanner splits separated text into records. Unlike encoding/csv it allocates nothing for
// a row, which keeps the peak of memory near the table's size, and it takes any line end,
// spaces around quotes, and runs of spaces as a separator.
type scanner struct {
	*layout
	src       io.Reader // nil once it has ended
	buf, rest []byte
	sep       byte
	line      int // lines consumed
	cells     [][]byte
	width     int  // cells in the last record that had several
	decoded   bool // whether bytes that make no sense have become U+FFFD
}

var errShort = errors.New("the record goes on beyond the buffer")

// pythonNames respells the names that Python gives to character sets as the Encoding Standard has them.
var pythonNames = strings.NewReplacer("latin-", "latin", "latin_", "latin", "-sig", "", "_sig", "", "_", "-",
	"16-le", "16le", "16-be", "16be", "cp932", "ms932", "cp936", "gbk", "cp949", "euc-kr", "cp950", "big5",
	"mac-roman", "macintosh", "mac_roman", "macintosh", "macroman", "macintosh")

func (r *Reader) openText(in io.Reader) error {
	s := &scanner{layout: r.layout, buf: make([]byte, 256<<10)}
	var decoder transform.Transformer = transform.Nop // records are checked as UTF-8
	if r.opt.Encoding != "" {
		e, err := htmlindex.Get(pythonNames.Replace(strings.ToLower(r.opt.Encoding)))
		if err != nil {
			return option.Errorf(option.Invalid,
				"%s %s is not known; try windows-1252, utf-16le or shift_jis", fieldEncoding, quote(r.opt.Encoding))
		}
		if e != unicode.UTF8 {
			decoder, s.decoded = e.NewDecoder(), true
		}
	}
	s.src = transform.NewReader(in, unicode.BOMOverride(decoder))
	err := s.refill()
	if err != nil {
		return err
	}
	if s.sep, err = s.chooseSeparator(); err != nil {
		return err
	}
	r.separator = s.sep
	return r.openRecords(s.record)
}

// refill moves what is left to the front of the buffer, which grows if that fills it, and reads more.
func (s *scanner) refill() error {
	if len(s.rest) >= maxLineSize {
		return s.errorf(s.line+1, "", "the row is over the limit of %d bytes", maxLineSize)
	}
	if len(s.rest) == len(s.buf) {
		s.buf = make([]byte, 2*len(s.buf))
	}
	n := copy(s.buf, s.rest)
	for n < len(s.buf) && s.src != nil {
		read, err := s.src.Read(s.buf[n:])
		n += read
		if errors.Is(err, io.EOF) {
			s.src = nil
		} else if err != nil {
			return err
		}
	}
	s.rest = s.buf[:n]
	return nil
}

// record returns the next record, whose cells last until the next call.
func (s *scanner) record() (record, error) {
	for len(s.rest) > 0 || s.src != nil {
		size, lines, err := s.cut(s.rest)
		if err == nil {
			rec, text := record{line: s.line + 1, cells: s.cells, quoted: s.rest[0] == '"'}, s.rest[:size]
			if err := s.checkText(text); err != nil {
				return rec, err
			}
			if lines > 1 && s.spansRows(text) {
				s.notes.add("quoted-rows", "",
					"lines %d to %d were read as one row, since a quote opens on the first and closes on the last; "+
						"if they are separate rows, remove the quotes", rec.line, s.line+lines)
			}
			s.rest, s.line = s.rest[size:], s.line+lines
			return rec, nil
		}
		if errors.Is(err, errShort) {
			err = s.refill()
		}
		if err != nil {
			return record{}, err
		}
	}
	return record{}, io.EOF
}

// checkText returns an error if the next record is not in the character set that it was read in.
func (s *scanner) checkText(text []byte) error {
	if s.decoded && bytes.ContainsRune(text, utf8.RuneError) {
		return s.optionErrorf(option.Unsuited, s.line+1, "",
			"the text is not %s; give %s its real character set", quote(s.opt.Encoding), fieldEncoding)
	}
	if !utf8.Valid(text) || s.line == 0 && bytes.IndexByte(text, 0) >= 0 {
		return s.optionErrorf(option.Unsuited, s.line+1, "",
			"the text is not UTF-8; name its character set, as in %s or %s",
			fieldEncoding.Set("windows-1252"), fieldEncoding.Set("utf-16le"))
	}
	return nil
}

// cut cuts the first record of b into s.cells, and returns the bytes and lines that it takes. Between tabs, quotes
// are often plain text: they are read so where they would spoil a line that has as many cells as the one before.
func (s *scanner) cut(b []byte) (size, lines int, err error) {
	size, lines, err = s.split(b, true)
	if errors.Is(err, errShort) {
		return 0, 0, err
	}
	spoilt := err != nil || len(s.cells) != s.width || lines > 1 && s.spansRows(b[:size])
	if s.sep == '\t' && spoilt && s.isRow(firstLine(b)) {
		size, lines, err = s.split(b, false)
	}
	if err == nil && len(s.cells) > 1 {
		s.width = len(s.cells)
	}
	return size, lines, err
}

func firstLine(b []byte) []byte {
	if end := bytes.IndexAny(b, "\r\n"); end >= 0 {
		return b[:end]
	}
	return b
}

// isRow reports whether a line has as many cells as the record before, if quotes count for nothing.
func (s *scanner) isRow(line []byte) bool {
	return s.width > 1 && bytes.Count(line, []byte{s.sep}) == s.width-1
}

// spansRows reports whether every line of a record could be a row by itself.
func (s *scanner) spansRows(text []byte) bool {
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if !s.isRow(line) {
			return false
		}
	}
	return true
}

// split is cut, told whether quotes enclose cells.
func (s *scanner) split(b []byte, quotes bool) (size, lines int, err error) {
	s.cells, lines = s.cells[:0], 1
	sep, other := s.sep, s.sep
	if sep == ' ' {
		other = '\t'
	}
	for i := 0; ; i++ {
		start := i
		for i < len(b) && (b[i] == ' ' || b[i] == '\t' && sep == ' ') {
			i++
		}
		if sep == ' ' {
			start = i
		}
		var quoted []byte
		opened := lines
		if quotes && i < len(b) && b[i] == '"' {
			quoted, size = unquote(b[i:])
			if quoted == nil {
				if s.src != nil && len(b)-i <= maxCellSize {
					return 0, 0, errShort
				}
				return 0, 0, s.errorf(s.line+lines, "",
					"a quote is not closed, or its cell is over the limit of %d bytes", maxCellSize)
			}
			lines += bytes.Count(quoted, []byte("\n")) +
				bytes.Count(quoted, []byte("\r")) - bytes.Count(quoted, []byte("\r\n"))
			i += size
		}
		after := i
		for i < len(b) && b[i] != sep && (b[i] > '\r' || b[i] != other && b[i] != '\n' && b[i] != '\r') {
			i++
		}
		if s.src != nil && i+1 >= len(b) {
			return 0, 0, errShort
		}
		switch {
		case quoted == nil && sep == ' ' && i == start: // spaces at the end of the line
		case quoted == nil:
			s.cells = append(s.cells, b[start:i])
		case len(trimSpaces(b[after:i])) == 0:
			s.cells = append(s.cells, quoted)
		case lines == opened: // the quotes were part of the text
			s.cells = append(s.cells, b[start:i])
		default:
			return 0, 0, s.errorf(s.line+opened, "",
				`a quote is not closed where its cell ends; write a quote inside a cell as ""`)
		}
		switch {
		case len(s.cells) > MaxColumns:
			return 0, 0, s.errorf(s.line+1, "", "the row has more columns than the limit of %d", MaxColumns)
		case i == len(b):
			return i, lines, nil
		case b[i] == '\r' && i+1 < len(b) && b[i+1] == '\n':
			return i + 2, lines, nil
		case b[i] == '\r' || b[i] == '\n':
			return i + 1, lines, nil
		}
	}
}

// unquote returns the text between the quote that starts b and its mate, or nil, and the bytes taken.
func unquote(b []byte) (text []byte, size int) {
	for i, doubled := 1, false; ; i, doubled = i+2, true {
		n := bytes.IndexByte(b[i:], '"')
		if n < 0 {
			return nil, 0
		}
		i += n
		if i+1 < len(b) && b[i+1] == '"' {
			continue
		}
		if doubled {
			return bytes.ReplaceAll(b[1:i], []byte(`""`), []byte(`"`)), i + 1
		}
		return b[1:i], i + 1
	}
}
