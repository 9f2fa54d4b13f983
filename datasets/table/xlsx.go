package table

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/temper/temper/option"
)

// workbook is an open xlsx file.
type workbook struct {
	*excelize.File
	archive *zip.Reader
	formats map[int]numberFormat // by style
	// from1904 is whether dates count from 1904, and stale whether the writer asks for formulas to be computed afresh.
	from1904, stale bool
}

func (r *Reader) openWorkbook(file *bytes.Reader, archive *zip.Reader) error {
	room := uint64(min(maxText, unpackedLimit(file.Size())))
	for _, f := range archive.File {
		if f.UncompressedSize64 > room {
			return fmt.Errorf(
				"the workbook unpacks to over %d bytes or %d times its size, which are the limits; "+
					"save the sheet as CSV",
				maxText, maxRatio)
		}
		room -= f.UncompressedSize64
	}
	opened, err := excelize.OpenReader(file, excelize.Options{UnzipSizeLimit: maxText, UnzipXMLSizeLimit: maxText})
	if err != nil {
		return fmt.Errorf("cannot read this as an xlsx workbook; save it as xlsx or CSV: %w", err)
	}
	r.closers, r.typed = append(r.closers, opened), true
	props, err1 := opened.GetWorkbookProps()
	calculation, err2 := opened.GetCalcProps()
	if err := cmp.Or(err1, err2); err != nil {
		return fmt.Errorf("cannot read this as an xlsx workbook; save it as xlsx or CSV: %w", err)
	}
	book := &workbook{File: opened, archive: archive, formats: map[int]numberFormat{}}
	book.from1904 = props.Date1904 != nil && *props.Date1904
	book.stale = calculation.FullCalcOnLoad != nil && *calculation.FullCalcOnLoad
	name, err := r.chooseSheet(book)
	if err != nil {
		return err
	}
	s, err := book.open(name)
	if err != nil {
		return fmt.Errorf("sheet %s is damaged; open the workbook in a spreadsheet and save it again: %w",
			quote(name), err)
	}
	return r.openRecords(s.record)
}

func (r *Reader) chooseSheet(book *workbook) (string, error) {
	sheets := book.GetSheetList()
	if r.opt.Sheet != "" {
		i := slices.IndexFunc(sheets, func(s string) bool { return foldedName(s) == foldedName(r.opt.Sheet) })
		if n, err := strconv.Atoi(r.opt.Sheet); i < 0 && err == nil {
			i = n - 1
		}
		if i < 0 || i >= len(sheets) {
			return "", r.optionErrorf(option.Unsuited, 0, "",
				"there is no sheet %s for %s; the sheets are %s", quote(r.opt.Sheet), fieldSheet, list(sheets, 12))
		}
		return sheets[i], nil
	}
	filled := slices.DeleteFunc(sheets, func(sheet string) bool {
		visible, _ := book.GetSheetVisible(sheet)
		return !visible || book.isEmpty(sheet)
	})
	if len(filled) == 0 {
		return "", r.errorf(0, "", "no visible sheet of the workbook has cells that can be read")
	}
	if len(filled) > 1 {
		r.notes.add("other-sheets", "",
			"sheet %s was read; %s chooses among %s", quote(filled[0]), fieldSheet, list(filled, 12))
	}
	return filled[0], nil
}

// isEmpty reports whether a sheet is sound and holds no value.
func (b *workbook) isEmpty(name string) bool {
	rows, err := b.Rows(name)
	for err == nil && rows.Next() {
		var values []string
		if values, err = rows.Columns(excelize.Options{RawCellValue: true}); len(values) > 0 {
			return false
		}
	}
	_, err = b.open(name)
	return err == nil
}

// format returns the number format of a style.
func (b *workbook) format(style int) numberFormat {
	f, ok := b.formats[style]
	if !ok {
		if s, err := b.GetStyle(style); err == nil { // a workbook need not have styles
			f = formatOf(s)
		}
		b.formats[style] = f
	}
	return f
}

// sheet gives the rows of a worksheet as records.
type sheet struct {
	markup
	book    *workbook
	rows    *excelize.Rows
	line    int
	merging []merge // those that reach this line
}

func (b *workbook) open(name string) (s *sheet, err error) {
	s = &sheet{book: b}
	if s.markup, err = b.readMarkup(name); err != nil {
		return nil, err
	}
	s.rows, err = b.Rows(name)
	return s, err
}

var errUncomputed = errors.New(
	"the cell has a formula but no stored value; open the workbook in a spreadsheet, recalculate it and save it again")

func (s *sheet) record() (record, error) {
	if !s.rows.Next() {
		return record{}, cmp.Or(s.rows.Error(), io.EOF)
	}
	s.line++
	values, err := s.rows.Columns(excelize.Options{RawCellValue: true})
	rec := record{line: s.line, cells: make([][]byte, len(values))}
	for j, value := range values {
		rec.cells[j] = []byte(value)
	}
	for ; len(s.cells) > 0 && int(s.cells[0].line) <= s.line; s.cells = s.cells[1:] {
		if c := s.cells[0]; int(c.line) == s.line && int(c.column) < len(values) {
			s.apply(c, &rec)
		}
	}
	s.fillMerged(&rec)
	return rec, err
}

// apply respells a cell of a record by its type.
func (s *sheet) apply(c typedCell, rec *record) {
	j := int(c.column)
	v, err := strconv.ParseFloat(string(rec.cells[j]), 64)
	switch {
	case c.kind == uncomputedCell:
		rec.cells[j] = []byte("#N/A")
		rec.remark(j, remark{fault: errUncomputed})
	case err != nil:
	case c.kind == booleanCell && v == 0:
		rec.cells[j] = []byte("FALSE")
	case c.kind == booleanCell:
		rec.cells[j] = []byte("TRUE")
	default:
		format := s.book.format(int(c.style))
		rec.cells[j] = []byte(format.text(v, s.book.from1904))
		if format.isCode() {
			rec.remark(j, remark{code: true})
		}
	}
}

// fillMerged gives each cell of a merged range the value of its first.
func (s *sheet) fillMerged(rec *record) {
	s.merging = slices.DeleteFunc(s.merging, func(m merge) bool { return m.bottom < s.line })
	for ; len(s.merges) > 0 && s.merges[0].top <= s.line; s.merges = s.merges[1:] {
		m := s.merges[0]
		if m.left >= len(rec.cells) || rec.filled() == 1 && m.right > m.left { // empty, or a title across the table
			continue
		}
		m.value, m.remark = rec.cells[m.left], rec.remarks[m.left]
		s.merging = append(s.merging, m)
	}
	if rec.blank() { // a range that runs on below the table makes no rows
		return
	}
	for _, m := range s.merging {
		rec.cells = append(rec.cells, make([][]byte, max(0, m.right+1-len(rec.cells)))...)
		for j := m.left; j <= m.right; j++ {
			rec.cells[j] = m.value
			rec.remark(j, m.remark)
		}
	}
}
