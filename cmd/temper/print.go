package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/temper/temper/model"
)

// note shows notes and warnings on standard error, and keeps them for the JSON.
func (a *app) note(notes ...model.Note) {
	for _, n := range notes {
		if slices.ContainsFunc(a.notes, func(shown model.Note) bool { return shown.Message == n.Message }) {
			continue
		}
		a.notes = append(a.notes, n)
		if n.Warning {
			a.bar.clear()
			fmt.Fprintln(a.stderr, "warning:", n.Message)
		} else {
			a.status("note: %s", n.Message)
		}
	}
}

// status shows a line on standard error, unless the user asked for quiet.
func (a *app) status(format string, args ...any) {
	if !a.quiet {
		a.bar.clear()
		fmt.Fprintf(a.stderr, format+"\n", args...)
	}
}

// print writes a command's result: its text, or under --json one object with the
// members of the result and of each of extra, and the notes and warnings so far.
func (a *app) print(result model.Report, extra ...any) error {
	a.bar.clear()
	if !a.json {
		_, err := io.WriteString(a.stdout, result.String())
		return err
	}
	object, err := a.object(append([]any{result}, extra...)...)
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, object, "", "  "); err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.stdout, indented.String())
	return err
}

// object returns one JSON object with the members of each part, and then the notes and warnings.
func (a *app) object(parts ...any) ([]byte, error) {
	said := struct {
		Notes    []model.Note `json:"notes"`
		Warnings []model.Note `json:"warnings"`
	}{[]model.Note{}, []model.Note{}}
	for _, n := range a.notes {
		list := &said.Notes
		if n.Warning {
			list = &said.Warnings
		}
		n.Columns, n.Warning = append([]string{}, n.Columns...), false
		*list = append(*list, n)
	}
	var members [][]byte
	for _, part := range append(parts, said) {
		text, err := json.Marshal(part)
		if err != nil {
			return nil, err
		}
		if inside := text[1 : len(text)-1]; len(inside) > 0 {
			members = append(members, inside)
		}
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// progress shows how much of a stage is done, on a terminal only. It is a model.ProgressFunc.
func (a *app) progress(stage string, done, total int) {
	if f, ok := a.stderr.(*os.File); ok && !a.quiet && term.IsTerminal(int(f.Fd())) {
		a.bar.show(f, stage, done, total)
	}
}

// progressBar shows one stage at a time. The zero value shows nothing yet.
type progressBar struct {
	mu    sync.Mutex
	bar   *progressbar.ProgressBar
	stage string
}

func (p *progressBar) show(w io.Writer, stage string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if total < 1 {
		return
	}
	if p.bar == nil || stage != p.stage || total != p.bar.GetMax() {
		p.remove()
		p.stage, p.bar = stage, progressbar.NewOptions(total,
			progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(stage), progressbar.OptionSetWidth(30),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set(min(done, total)) // a terminal that cannot show progress is no reason to stop
}

func (p *progressBar) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove()
}

func (p *progressBar) remove() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
