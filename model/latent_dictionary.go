package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/temper/temper/datasets/table"
)

// dictionary reads a column. If it is of labels, it numbers them from 0.
type dictionary struct {
	Rule   table.Rule `json:"rule"`
	Labels []string   `json:"labels,omitempty"`

	codes map[string]int32 // by key
}

// learn returns the number of each label, giving new ones the next numbers. A missing label is −1.
func (d *dictionary) learn(labels []string) []int32 {
	if d.codes == nil {
		d.codes = map[string]int32{}
	}
	return d.number(labels, func(label, key string) int32 {
		d.codes[key], d.Labels = int32(len(d.Labels)), append(d.Labels, label)
		return d.codes[key]
	})
}

// find is learn for a dictionary that is finished. A label that it lacks is −1 too.
func (d *dictionary) find(labels []string) []int32 {
	return d.number(labels, func(string, string) int32 { return -1 })
}

func (d *dictionary) number(labels []string, unknown func(label, key string) int32) []int32 {
	numbers, seen := make([]int32, len(labels)), map[string]int32{"": -1}
	for i, label := range labels {
		code, ok := seen[label]
		if !ok {
			key := d.Rule.Key(label)
			if code, ok = d.codes[key]; !ok {
				code = unknown(label, key)
			}
			seen[label] = code
		}
		numbers[i] = code
	}
	return numbers
}

// restore readies a dictionary from a file, and reports whether it has n different labels.
func (d *dictionary) restore(n int) bool {
	labels := d.Labels
	d.Labels = nil
	d.learn(labels)
	return len(labels) == n && len(d.Labels) == n
}

// values reads the column as numbers. An unseen label is NaN, as an empty cell is.
func (d *dictionary) values(t *table.Table) (values []float64, unseen int, err error) {
	if d.Rule.Kind != table.Category {
		values, err = d.Rule.Numbers(t)
		return values, 0, err
	}
	labels, err := d.Rule.Labels(t)
	values = make([]float64, len(labels))
	for i, code := range d.find(labels) {
		values[i] = float64(code)
		if code < 0 {
			values[i] = math.NaN()
			if labels[i] != "" {
				unseen++
			}
		}
	}
	return values, unseen, err
}

// cellCounts adds up, over batches, the cells of each column that a note is about.
type cellCounts []Note

// add counts more cells. The %s in text stands for their number.
func (c *cellCounts) add(code, column string, count int, text string) {
	if count == 0 {
		return
	}
	if i := slices.IndexFunc(*c, func(n Note) bool { return n.Code == code && n.Columns[0] == column }); i >= 0 {
		(*c)[i].Count += count
	} else {
		*c = append(*c, Note{Code: code, Message: text, Columns: []string{column}, Count: count})
	}
}

func (c cellCounts) notes() (notes []Note) {
	for _, n := range c {
		notes = append(notes, columnNote(n.Code, n.Columns[0], n.Count, fmt.Sprintf(n.Message, counted(n.Count, "cell"))))
	}
	return notes
}
