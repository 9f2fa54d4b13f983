package main

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/datasets/table"
)

func TestReadingAheadKeepsTheOrderOfRowsAndErrors(t *testing.T) {
	long := "x,y\n" + strings.Repeat("1,2\n3,4\n5,6\n", 1000)
	for _, text := range []string{long, long + "7,\"8\n"} {
		var cells [2][]string
		var ends [2]error
		for k, enabled := range []bool{false, true} {
			rows, err := table.NewReader(strings.NewReader(text), "rows", table.Options{})
			if err != nil {
				t.Fatal(err)
			}
			for source := (&ahead{Source: rows, enabled: enabled}); ends[k] == nil; {
				var batch *table.Table
				batch, ends[k] = source.Next(7)
				for i := 0; ends[k] == nil && i < batch.Len(); i++ {
					cells[k] = append(cells[k], batch.Text(i, 0))
				}
			}
		}
		if len(cells[0]) < 2990 || !slices.Equal(cells[0], cells[1]) || ends[0].Error() != ends[1].Error() ||
			errors.Is(ends[1], io.EOF) != (text == long) {
			t.Errorf("in turn, %d rows and then %v; ahead, %d and then %v", len(cells[0]), ends[0], len(cells[1]), ends[1])
		}
	}
}
