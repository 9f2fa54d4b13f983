package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/atomicfile"
	"github.com/temper/temper/model"
)

// readFlags adds the flags that settle how a table is read.
func readFlags(cmd *cobra.Command, o *table.Options) {
	flags := cmd.Flags()
	flags.StringVar(&o.Sheet, "sheet", "", "`name` or number of a workbook's sheet (default the first)")
	flags.StringVar(&o.Separator, "separator", "", "the `character` between cells, or tab or space")
	choiceFlag(cmd, &o.Decimal, "decimal", "the decimal mark", ".", ",")
	choiceFlag(cmd, &o.Dates, "dates", "the order of dates such as 01/02/2024", "dmy", "mdy")
	flags.Var(positive(&o.LastYear), "last-year", "the latest year that one of two digits can mean (default 2068)")
	flags.StringSliceVar(&o.SerialDates, "serial-dates", nil, "`COL,...` whose numbers are a spreadsheet's dates")
	flags.StringVar(&o.Encoding, "encoding", "", "`charset` of text that is not UTF-8, such as windows-1252")
	flags.StringArrayVar(&o.NA, "na", nil, "a further `mark` for a missing value, or COL=MARK; may be repeated")
	flags.BoolVar(&o.NoHeader, "no-header", false, "no line holds names: the columns are c1, c2, ...")
	flags.Var(positive(&o.Header), "header", "the line that holds the names")
	flags.StringVar(&o.Labels, "labels", "", "IDX `file` of labels, when DATA is IDX images")
	flags.Var(positive(&o.MaxCells), "max-cells",
		fmt.Sprintf("most cells to hold in memory (default %d million)", table.MaxCells/1_000_000))
	cmd.MarkFlagsMutuallyExclusive("header", "no-header")
}

// withRows calls use with a stream of the rows of DATA, and reports the notes from reading it.
func (a *app) withRows(ctx context.Context, path string, o table.Options, use func(*table.Reader) error) error {
	open := func() (*table.Reader, error) { return table.Open(path, o) }
	if path == "-" { // through a pipe, so that Ctrl-C ends a wait for input
		r, w := io.Pipe()
		defer context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })()
		defer r.CloseWithError(nil)
		go func() {
			_, err := io.Copy(w, a.stdin)
			w.CloseWithError(err)
		}()
		open = func() (*table.Reader, error) { return table.NewReader(r, "standard input", o) }
	}
	rows, err := open()
	if err != nil {
		return err
	}
	err = errors.Join(use(rows), rows.Close())
	a.note(model.TableNotes(rows.Notes())...) // a choice of sheet or header may be the cause of an error
	return err
}

// readTable reads the whole of DATA.
func (a *app) readTable(ctx context.Context, path string, o table.Options) (t *table.Table, err error) {
	err = a.withRows(ctx, path, o, func(rows *table.Reader) error {
		t, err = rows.ReadAll(ctx)
		return err
	})
	if err == nil && t.Len()*len(t.Names()) > 1e7 {
		debug.SetGCPercent(15) // the default would let garbage grow as large as the table
	}
	a.checkpointing.Store(a.hasCheckpoint && err == nil)
	return t, err
}

// checkOutput makes sure, before any long work, that a path can be written and is none of the
// command's other files. Empty paths are passed over, and "-" among the others is standard input.
func (a *app) checkOutput(path string, others ...string) error {
	if path == "" {
		return nil
	}
	if path == "-" {
		return usagef("this output needs the name of a file, not -")
	}
	for _, other := range others {
		if other != "" && a.sameFile(path, other) {
			return usagef("writing %s would overwrite a file that this command needs; choose another name", path)
		}
	}
	if stdout, ok := a.stdout.(*os.File); ok && atomicfile.Is(path, stdout) {
		a.stdout = a.stderr // the summary must not get into the file
	}
	return atomicfile.Check(path)
}

// checkNamedOutput is checkOutput for a command that has no result but its file.
func (a *app) checkNamedOutput(path string, others ...string) error {
	if path == "" || path == "-" {
		return usagef("-o needs the name of a file to write")
	}
	return a.checkOutput(path, others...)
}

func (a *app) sameFile(output, other string) bool {
	out, err := os.Stat(output)
	if err != nil { // two outputs may be the same file, though it is not there yet
		dir, _ := os.Stat(filepath.Dir(output))
		otherDir, _ := os.Stat(filepath.Dir(other))
		return filepath.Base(output) == filepath.Base(other) && os.SameFile(dir, otherDir)
	}
	in, _ := os.Stat(other)
	if stdin, ok := a.stdin.(*os.File); ok && other == "-" {
		in, _ = stdin.Stat()
	}
	if in != nil && in.IsDir() { // each file in it is a part of the data
		return isBelow(output, in)
	}
	return out.Mode().IsRegular() && os.SameFile(out, in)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// isBelow reports whether a path lies in a folder, at any depth.
func isBelow(path string, folder os.FileInfo) bool {
	path, err := filepath.Abs(path)
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if parent, _ := os.Stat(filepath.Dir(path)); os.SameFile(parent, folder) {
			return true
		}
	}
	return false
}

// notOurs is the error for a file that a command would replace, though the user named only its folder.
func notOurs(path string) error {
	return fmt.Errorf("%s is there already, and would be lost; move it, or give -o another folder", path)
}

// saveModel saves a model that was just fitted, unless the path is empty, and prints its summary.
// The members of each of extra, a struct or a map, are added to the JSON.
func (a *app) saveModel(path string, m model.Model, extra ...any) error {
	a.checkpointing.Store(false)
	if path != "" {
		if err := model.SaveFile(path, m); err != nil {
			return err
		}
	}
	err := a.summarise(m, extra...)
	if path != "" {
		a.status("saved the model as %s", path)
	}
	return err
}

// summarise prints a model's summary, with the warnings after it so that they are seen.
func (a *app) summarise(m model.Model, extra ...any) error {
	summary, notes := m.Summary()
	if a.json {
		a.note(notes...)
	} else {
		defer a.note(notes...)
	}
	return a.print(summary, extra...)
}
