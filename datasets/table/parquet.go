package table

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// parquetFile gives the rows of one Parquet file.
type parquetFile struct {
	*parquet.Reader
	columns []parquetColumn // one for each leaf of the schema
	left    int             // rows not yet given
	buffer  []parquet.Row
	waiting []parquet.Row
}

func (r *Reader) openParquet(src io.ReaderAt, size int64) error {
	file, err := newParquetFile(src, size)
	if err != nil {
		return err
	}
	r.closers, r.rows = append(r.closers, file), file.left
	line := 0
	r.next = func(t *Table) error {
		line++
		return file.addRow(t, line)
	}
	return r.adopt(file, nil)
}

// adopt takes the table's columns from a Parquet file, and adds more after them.
func (r *Reader) adopt(file *parquetFile, more []string) error {
	var names []string
	for k := range file.columns {
		c := &file.columns[k]
		if c.position < 0 {
			r.notes.add("left-out", c.name, "holds lists, and was left out")
			continue
		}
		c.position = len(names)
		names, r.declared = append(names, c.name), append(r.declared, c.declared)
	}
	if len(names) == 0 {
		return errors.New("the file has no column of single values")
	}
	r.typed = true
	return r.setNames(append(names, more...))
}

func newParquetFile(src io.ReaderAt, size int64) (*parquetFile, error) {
	var footer [8]byte
	_, err := src.ReadAt(footer[:], max(0, size-8))
	if err != nil || string(footer[4:]) != "PAR1" || int64(binary.LittleEndian.Uint32(footer[:])) > size {
		return nil, io.ErrUnexpectedEOF
	}
	file, err := parquet.OpenFile(src, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	unpacked := 0.0
	for _, group := range file.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			if !pagesFit(src, size, chunk.MetaData) {
				return nil, errors.New("the file is damaged: a page does not fit its column")
			}
			unpacked += float64(chunk.MetaData.TotalUncompressedSize)
		}
	}
	if unpacked > float64(unpackedLimit(size)) {
		return nil, errSwollen
	}
	frame, err := readFrameSchema(file)
	if err != nil {
		return nil, err
	}
	p := &parquetFile{Reader: parquet.NewReader(file), left: int(file.NumRows()), buffer: make([]parquet.Row, 64)}
	// The library's own types leave out some that it reads, such as FLOAT16.
	leaves := slices.DeleteFunc(slices.Clone(file.Metadata().Schema),
		func(e format.SchemaElement) bool { return !e.Type.Valid })
	for k, path := range file.Schema().Columns() {
		c := parquetColumn{name: path[0], position: -1}
		if leaf, _ := file.Schema().Lookup(path...); leaf.MaxRepetitionLevel == 0 {
			name := strings.Join(path, ".")
			c = newParquetColumn(name, leaf.Node.Type(), leaves[k].LogicalType, frame[name])
		}
		p.columns = append(p.columns, c)
	}
	return p, nil
}

// addRow adds the file's next row to t, or returns io.EOF.
func (p *parquetFile) addRow(t *Table, line int) error {
	if p.left <= 0 {
		return io.EOF
	}
	if len(p.waiting) == 0 {
		n, err := p.ReadRows(p.buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		} else if n == 0 {
			return io.ErrUnexpectedEOF
		}
		p.waiting = p.buffer[:n]
	}
	for _, v := range p.waiting[0] {
		if err := p.columns[v.Column()].add(t, line, v); err != nil {
			return err
		}
	}
	for _, c := range p.columns {
		if c.position >= 0 && t.columns[c.position].len() != t.rows+1 {
			return t.errorf(line, c.name, "the file is damaged: the row does not have one value")
		}
	}
	p.waiting, p.left = p.waiting[1:], p.left-1
	t.endRow(line)
	return nil
}

// pagesFit reports whether the pages of a column claim no more than the column holds.
// The library allocates whatever they claim.
func pagesFit(src io.ReaderAt, size int64, column format.ColumnMetaData) bool {
	at := column.DataPageOffset
	if column.DictionaryPageOffset > 0 {
		at = column.DictionaryPageOffset
	}
	end := at + column.TotalCompressedSize
	if at < 0 || end < at || end > size || column.TotalUncompressedSize < 0 {
		return false
	}
	for window := int64(256); at < end; {
		b := make([]byte, min(window, end-at))
		n, _ := src.ReadAt(b, at) // too few bytes fail to decode
		in := new(thrift.CompactProtocol).NewReaderFromBytes(b[:n])
		var page format.PageHeader
		if thrift.NewDecoder(in).Decode(&page) != nil {
			window *= 16
			if window > maxLineSize {
				return false
			}
			continue
		}
		values := max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues)
		claimed := max(page.UncompressedPageSize, page.DictionaryPageHeader.V.NumValues)
		at, window = at+int64(in.BytesRead())+int64(page.CompressedPageSize), 256
		if page.CompressedPageSize < 0 || at > end || int64(values) > column.NumValues ||
			int64(claimed) > max(freeBytes, column.TotalUncompressedSize) {
			return false
		}
	}
	return true
}
