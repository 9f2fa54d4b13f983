package table

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

func parquetSample() string {
	type row struct {
		X     *float64  `parquet:"x,optional"`
		Tags  []int     `parquet:"tags,list"`
		ID    int64     `parquet:"id"`
		City  string    `parquet:"city,dict"`
		Day   int32     `parquet:"day,date"`
		When  time.Time `parquet:"when,timestamp(microsecond)"`
		Price int64     `parquet:"price,decimal(2:10)"`
		Paid  bool      `parquet:"paid"`
	}
	var b bytes.Buffer
	must(0, parquet.Write(&b, []row{
		{new(1.234), []int{1, 2}, math.MaxInt64, "007",
			19754, time.Date(2024, 2, 1, 6, 0, 0, 0, time.UTC), -1250, true},
		{nil, nil, -3, "Leeds", -1, time.Unix(0, 0), 5, false},
	}))
	return b.String()
}

func TestParquet(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	must(0, os.WriteFile(path, []byte(parquetSample()), 0o600))
	for _, table := range []*Table{must(parse(parquetSample(), Options{})), must(Read(t.Context(), path, Options{}))} {
		same(t, table.Names(), "[x id city day when price paid]")
		same(t, cells(table), "[[1.234 9223372036854775807 007 2024-02-01 2024-02-01 06:00:00 -12.5 true] "+
			"[ -3 Leeds 1969-12-31 1970-01-01 0.05 false]]")
	}
}

func TestDamagedParquetClaimsNoMemory(t *testing.T) {
	const huge = "\xfe\xff\xff\xff\x07" // 2 GB, as a length
	file := parquetSample()
	var before, after runtime.MemStats
	for i := 4; i < 200; i++ {
		runtime.ReadMemStats(&before)
		exercise(t, file[:i]+huge+file[i+len(huge):], Options{})
		runtime.ReadMemStats(&after)
		if after.TotalAlloc-before.TotalAlloc > 2*freeBytes {
			t.Fatalf("damage at byte %d took %d bytes", i, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

// arrowSchema is what pyarrow writes for wait: duration[us], at: timestamp[us, Asia/Tokyo], and shop: a dictionary.
const arrowSchema = "" +
	"/////yABAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAEAAAAsP///wQAAAADAAAAyAAAAHAAAAAUAAAAEAAYAAgABgAHAAwAEAAU" +
	"ABAAAAAAAAECFAAAAEAAAAAgAAAABAAAAAAAAAAEAAAAc2hvcAAAAAAIAAgAAAAEAAgAAAAEAAAA9P///wAAAAEIAAAACAAMAAgA" +
	"BwAIAAAAAAAAAUAAAAC8////AAABChAAAAAcAAAABAAAAAAAAAACAAAAYXQAAAgADAAGAAgACAAAAAAAAgAEAAAACgAAAEFzaWEv" +
	"VG9reW8AABAAFAAIAAYABwAMAAAAEAAQAAAAAAABEhAAAAAcAAAABAAAAAAAAAAEAAAAd2FpdAAABgAIAAYABgAAAAAAAgA="

func parquetOf[T any](rows []T, options ...parquet.WriterOption) string {
	var b bytes.Buffer
	must(0, parquet.Write(&b, rows, options...))
	return b.String()
}

func TestParquetColumnsKeepTheirTypes(t *testing.T) {
	type row struct {
		ID      int64   `parquet:"id,decimal(0:18)"`
		Version string  `parquet:"version"`
		Dose    float32 `parquet:"dose"`
		Blob    []byte  `parquet:"blob"`
		Essay   string  `parquet:"essay"`
	}
	table := must(parse(parquetOf([]row{
		{123456789012345678, "1.1", 0.1, []byte(" a"), strings.Repeat("x", maxCellSize+1)},
		{123456789012345679, "1.10", 0.2, []byte("a"), ""},
		{123456789012345679, "1.10", -99.9, []byte("a"), ""},
	}), Options{NA: []string{"-99.9"}}))
	e := must(Learn(table, nil, Schema{Target: "dose", Ignore: []string{"essay"}}, nil))
	var labels []string
	for _, c := range e.Columns {
		for _, level := range c.Levels {
			labels = append(labels, level.Label)
		}
	}
	same(t, labels, "[123456789012345678 123456789012345679 1.1 1.10 2061 a]")
	same(t, []any{e.Target.Classes, must(e.Encode(table, nil)).Y}, "[[0.1 0.2] [0 1 NaN]]")
	_, err := Learn(table, nil, Schema{}, nil)
	wantError(t, err, `line 1, column "essay"`, "over the limit")
}

// float16Type is a column type that the library can write but has no name for.
type float16Type struct{ parquet.Type }

func (float16Type) LogicalType() *format.LogicalType {
	return &format.LogicalType{Value: &format.Float16Type{}}
}

func TestHalfFloats(t *testing.T) {
	var b bytes.Buffer
	half := parquet.Leaf(float16Type{parquet.FixedLenByteArrayType(2)})
	w := parquet.NewWriter(&b, parquet.NewSchema("t", parquet.Group{"x": half}))
	must(w.WriteRows([]parquet.Row{{parquet.FixedLenByteArrayValue([]byte{0, 0xc1}).Level(0, 0, 0)}}))
	must(0, w.Close())
	table := must(parse(b.String(), Options{}))
	same(t, []any{must(table.Rule("x", "")).Kind, cells(table)}, "[number [[-2.5]]]")
	for bits, want := range map[uint16]float64{
		0x2e66: 0.1, 0xc100: -2.5, 0x7bff: 65504, 0x0001: 6e-8, 0: 0, 0xfc00: math.Inf(-1), 0x7e00: math.NaN(),
	} {
		same(t, halfFloat(bits), want)
	}
}

func TestArrowAndPandasSchemas(t *testing.T) {
	type row struct {
		Wait  int64     `parquet:"wait"`
		At    time.Time `parquet:"at,timestamp(microsecond)"`
		Shop  int64     `parquet:"shop"`
		Index int64     `parquet:"__index_level_0__"`
	}
	noon := time.Date(2024, 2, 1, 3, 0, 0, 0, time.UTC)
	table := must(parse(parquetOf([]row{{7200e6, noon, 7, 5}, {1.5e6, noon.Add(time.Hour), 9, 5}, {0, noon, 9, 2}},
		parquet.KeyValueMetadata("ARROW:schema", arrowSchema),
		parquet.KeyValueMetadata("pandas",
			`{"index_columns": ["__index_level_0__"], "columns": [{"field_name": "__index_level_0__"}]}`),
	), Options{}))
	same(t, must(table.Numbers("wait")), "[7200 1.5 0]")
	same(t, must(Rule{Name: "wait", Kind: Clock}.Numbers(table))[0], 2.0/24)
	same(t, must(Rule{Name: "wait", Kind: Number}.Numbers(table))[0], 7200e6) // as a stored model reads it
	same(t, table.Text(0, 1), "2024-02-01T12:00:00+09:00")
	e := must(Learn(table, nil, Schema{}, nil))
	same(t, []any{e.Columns[2].Kind, e.LeftOut}, "[category [{__index_level_0__ the index of a data frame}]]")
}

func TestRowsStayWholeAcrossPagesAndGroups(t *testing.T) {
	type row struct {
		X    *float64 `parquet:"x,optional"`
		Tags []int    `parquet:"tags,list"`
		Note string   `parquet:"note"`
	}
	rows := make([]row, 3000)
	for i := range rows {
		rows[i] = row{Tags: make([]int, i%4), Note: strings.Repeat("n", 1+i%50) + fmt.Sprint(i)}
		if i%7 != 0 {
			rows[i].X = new(float64(i))
		}
	}
	got := must(parse(parquetOf(rows, parquet.MaxRowsPerRowGroup(777), parquet.PageBufferSize(512)), Options{}))
	if got.Len() != len(rows) {
		t.Fatalf("got %d rows, want %d", got.Len(), len(rows))
	}
	for i, want := range rows {
		x := ""
		if want.X != nil {
			x = fmt.Sprint(i)
		}
		if got.Text(i, 0) != x || got.Text(i, 1) != want.Note {
			t.Fatalf("row %d is %q and %q, want %q and %q", i, got.Text(i, 0), got.Text(i, 1), x, want.Note)
		}
	}
}

func TestEmptyParquetHasNoRows(t *testing.T) {
	_, err := parse(parquetOf([]struct{ X float64 }{}), Options{})
	wantError(t, err, "no rows")
}

func TestPartsAreOneTable(t *testing.T) {
	type xy struct{ X, Y int }
	type yx struct{ Y, X int }
	folder := t.TempDir()
	write := func(name, contents string) {
		path := filepath.Join(folder, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		must(0, os.WriteFile(path, []byte(contents), 0o600))
	}
	write("_SUCCESS", "")
	write("town=New%20York/part.10.parquet", parquetOf([]yx{{4, 3}}))
	write("town=New%20York/part.9.parquet", parquetOf([]xy{{1, 2}}))
	write("town=York/part.0.parquet", parquetOf([]xy{}))
	write("town=York/part.1.parquet", parquetOf([]xy{{5, 6}}))
	table := must(Read(t.Context(), folder, Options{}))
	same(t, fmt.Sprint(table.Names(), cells(table)), "[X Y town] [[1 2 New York] [3 4 New York] [5 6 York]]")
	for contents, want := range map[string]string{
		parquetOf([]struct{ X, Z int }{{1, 2}}): `differs from the first part in the columns "Y", "Z"`,
		parquetOf([]xy{{1, 2}})[:30]:            "cut short",
		"X,Y\n1,2\n":                            "is not Parquet",
	} {
		write("town=York/part.2.parquet", contents)
		_, err := Read(t.Context(), folder, Options{})
		wantError(t, err, "part.2.parquet", want)
	}
}
