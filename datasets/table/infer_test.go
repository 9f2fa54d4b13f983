package table

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/temper/temper/internal/cellpart"
)

// learnt returns the first column of an encoding of t, and the codes of the notes about it.
func learnt(t *Table, s Schema) (Column, []string) {
	var notes Notes
	s.Ignore = []string{"k"}
	return throughJSON(must(Learn(t, nil, s, &notes))).Columns[0], codes(notes.List())
}

func TestLabelsKeepTheirSpelling(t *testing.T) {
	for cells, want := range map[string]string{
		"345.1|345.10|250.20|1|1.0": "[1 250.20 345.1 345.10] [2 3 1 0 0]",
		"-0.5|-0.50|2.500|2.5":      "[-0.5 -0.50 2.5 2.500] [0 1 3 2]",
	} {
		table := single(",", cells, Options{})
		e := throughJSON(must(Learn(table, nil, Schema{Target: "x", Task: Classification}, nil)))
		same(t, fmt.Sprint(e.Target.Classes, must(e.Encode(table, nil)).Y), want)
	}
	// Where training had one spelling, as in every stored model, any other is read as it.
	e := must(Learn(single(",", "1.50|2.5", Options{}), nil, Schema{Target: "x", Task: Classification}, nil))
	same(t, must(e.Encode(single(",", "1.5|2.50", Options{}), nil)).Y, "[0 1]")

	c, notes := learnt(single(",", "3.9|3.10|3.1", Options{}), Schema{})
	same(t, []any{c.Kind, c.Low, notes}, "[number 3.1 [equal-numbers]]")
}

func TestLongIDsAreLabels(t *testing.T) {
	for _, c := range []struct {
		step, period int
		want         Kind
	}{{1, 6, Category}, {1e12, 6, Category}, {1e9, 60, Number}} {
		table := generate("x,k", 60, func(i int) string {
			return fmt.Sprint(9100000000000000001+i%c.period*c.step, ",a")
		})
		column, _ := learnt(table, Schema{})
		same(t, []any{column.Kind, column.Distinct}, []any{c.want, c.period})
	}
}

func TestCyclesFollowTheLocalHour(t *testing.T) {
	zones := []string{"-08:00", "Z", "+05:30"}
	table := generate("x,k", 60, func(i int) string {
		return fmt.Sprintf("2024-01-%02dT%02d:00:00%s,a", 1+i%28, i%24, zones[i%3])
	})
	c, _ := learnt(table, Schema{})
	e := &Encoding{Columns: []Column{c}}
	saturday := single(",", "2024-01-06T00:00:00+05:30|2024-01-06 00:00-0800", Options{})
	d := must(e.Inputs(saturday, nil))
	for i := range 2 {
		same(t, []float64{d.Input(i, c.input(cellpart.DayCos)), d.Input(i, c.input(cellpart.IsWeekend))}, "[1 1]")
	}
	var notes Notes
	e.Columns[0].LocalTime = false // as in a stored model
	same(t, must(e.Inputs(saturday, &notes)).Input(1, c.input(cellpart.DayCos)), -0.5)
	same(t, codes(notes.List()), "[utc-offset]")
}

func TestPeriodsAreDates(t *testing.T) {
	table := single(",", "1956 Q1|1956Q2|Q3/1956|1956-H2|2020M03|2021-W01", Options{})
	rule := must(table.Rule("x", ""))
	var starts []string
	for _, days := range must(rule.Numbers(table)) {
		starts = append(starts, rule.Format(days))
	}
	same(t, starts, "[1956-01-01 1956-04-01 1956-07-01 1956-07-01 2020-03-01 2021-01-04]")
	_, ok := parsePeriod("1956 Q5")
	same(t, ok, false)
}

func TestChoicesOfDateAreNoted(t *testing.T) {
	c, notes := learnt(single(",", "13/02/55|14/02/99", Options{}), Schema{})
	same(t, []any{c.Format(c.High), notes}, "[2055-02-13 [two-digit-years]]")
	c, notes = learnt(single(",", "13/02/55|14/02/99", Options{LastYear: 2024}), Schema{})
	same(t, []any{c.Format(c.Low), notes}, "[1955-02-13 []]")
	same(t, c.Format(must(c.Numbers(single(",", "01/03/30", Options{})))[0]), "1930-03-01")

	serials := func(name string, o Options) *Table {
		text := name + ",k\n"
		for i := range 20 {
			text += fmt.Sprint(45000+i*i, ",a\n")
		}
		return must(parse(text, o))
	}
	check := func(table *Table, s Schema, want string) {
		t.Helper()
		c, notes := learnt(table, s)
		same(t, []any{c.Kind, notes}, want)
	}
	check(serials("date", Options{}), Schema{}, "[date [serial-dates]]")
	check(serials("date", Options{}), Schema{Numeric: []string{"date"}}, "[number []]")
	check(serials("sold", Options{}), Schema{}, "[number [serial-dates]]")
	check(serials("sold", Options{SerialDates: []string{"Sold"}}), Schema{}, "[date []]")
}

func TestPricesThatEndInNineAreNoMarks(t *testing.T) {
	for _, prices := range []string{"99|199|249|299|399|", "9|19|29|999|"} {
		c, _ := learnt(single(",", strings.Repeat(prices, 10), Options{}), Schema{})
		same(t, math.Mod(c.Low, 10), 9)
	}
}
