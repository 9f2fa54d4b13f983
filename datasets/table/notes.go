package table

import (
	"fmt"
	"slices"
	"strings"
)

// Note tells the user about something that was done to their table.
type Note struct {
	// Code names the kind of note, such as "unseen-category".
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Columns []string `json:"columns,omitempty"`
	// Count is the number of cells or rows concerned, or 0.
	Count int `json:"count,omitempty"`
}

// Notes gathers notes, adding up the counts of those with one code and column, as over the
// batches of a stream. The zero value is empty, and a nil *Notes discards what it is given.
type Notes struct {
	notes []note
	index map[[2]string]int
}

type note struct {
	Note
	noun string
}

// add records that a column has count more of a noun. The first %s in text stands for both.
func (n *Notes) add(code, column string, count int, text, noun string) {
	if n == nil || count == 0 && noun != "" {
		return
	}
	key := [2]string{code, column}
	if i, ok := n.index[key]; ok {
		n.notes[i].Count += count
		return
	}
	added := note{Note{Code: code, Message: text, Count: count}, noun}
	if column != "" {
		added.Columns = []string{column}
	}
	if n.index == nil {
		n.index = map[[2]string]int{}
	}
	n.index[key] = len(n.notes)
	n.notes = append(n.notes, added)
}

// List returns the notes in the order in which they first came.
func (n *Notes) List() []Note {
	if n == nil {
		return nil
	}
	var notes []Note
	for _, x := range n.notes {
		if x.noun != "" {
			x.Message = strings.Replace(x.Message, "%s", counted(x.Count, x.noun), 1)
		}
		x.Columns = slices.Clone(x.Columns)
		if x.Columns != nil {
			x.Message = "column " + quote(x.Columns[0]) + " " + x.Message
		}
		notes = append(notes, x.Note)
	}
	return notes
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
