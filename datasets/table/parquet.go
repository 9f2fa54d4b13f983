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

	"github.com/temper/temper/internal/maths"
)

// parquetFile gives the rows of one Parquet file.
type parquetFile struct {
	columns []parquetColumn    // one for each leaf of the schema
	groups  []parquet.RowGroup // those not yet opened
	// left counts the rows not yet given, and leftInGroup those of them in the open group.
	left, leftInGroup int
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
	p := &parquetFile{groups: file.RowGroups(), left: int(file.NumRows())}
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
	for p.leftInGroup <= 0 {
		if err := p.openGroup(); err != nil {
			return err
		}
	}
	for k := range p.columns {
		c := &p.columns[k]
		if c.position < 0 {
			continue
		}
		if c.next == len(c.values) {
			if err := c.read(); errors.Is(err, io.EOF) {
				return t.errorf(line, c.name, "the file is damaged: the row does not have one value")
			} else if err != nil {
				return err
			}
		}
		v := &c.values[c.next]
		c.next++
		if v.Kind() == parquet.Double && maths.Finite(v.Double()) { // the usual cell, without a call
			t.columns[c.position].push(plainCell(v.Double()))
		} else if err := c.add(t, line, *v); err != nil {
			return err
		}
	}
	p.left, p.leftInGroup = p.left-1, p.leftInGroup-1
	t.endRow(line)
	return nil
}

// openGroup goes on to the next group of rows.
func (p *parquetFile) openGroup() error {
	if len(p.groups) == 0 {
		return io.ErrUnexpectedEOF
	}
	if err := p.Close(); err != nil {
		return err
	}
	group := p.groups[0]
	p.groups, p.leftInGroup = p.groups[1:], int(group.NumRows())
	ahead := max(1<<14/len(p.columns), 16) // values of each column, so that all together stay in the cache
	for k, chunk := range group.ColumnChunks() {
		if c := &p.columns[k]; c.position >= 0 {
			c.chunk, c.values, c.next = parquet.NewColumnChunkValueReader(chunk), slices.Grow(c.values[:0], ahead), 0
		}
	}
	return nil
}

// Close releases the pages of the open group.
func (p *parquetFile) Close() (err error) {
	for k := range p.columns {
		if c := &p.columns[k]; c.chunk != nil {
			err, c.chunk = errors.Join(err, c.chunk.Close()), nil
		}
	}
	return err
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
