package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// The widths at which one, two or three drawings fill a row.
const (
	Full  = 948
	Half  = 464
	Third = 303
)

// Colours is the number of colours, after which they repeat.
const Colours = 8

// Drawing is a picture that is ready for the page.
type Drawing struct {
	Title         string
	Width, Height int
	Legend, Paths []styled
	Labels        []label
}

// styled is a name in a legend, or the data of a path, with its CSS classes.
type styled struct{ Class, Text string }

type label struct {
	X, Y         int
	Anchor, Text string
	Upright      bool
}

func colour(k int) string { return fmt.Sprint(" c", k%Colours) }

// path is the data of an SVG path.
type path struct{ strings.Builder }

func (p *path) to(command string, x, y float64) { fmt.Fprintf(p, "%s%.1f %.1f", command, x, y) }

// segment adds a line, or a dot if its ends are one.
func (p *path) segment(x0, y0, x1, y1 float64) {
	p.to("M", x0, y0)
	p.to("L", x1, y1)
}

func (d *Drawing) add(class string, p *path) {
	if p.Len() > 0 {
		d.Paths = append(d.Paths, styled{class, p.String()})
	}
}

// label adds text, which is cut to about the room that it has.
func (d *Drawing) label(x, y float64, anchor, text string, room float64) {
	if runes, most := []rune(text), max(int(room/6.2), 3); len(runes) > most {
		text = string(runes[:most-1]) + "…"
	}
	d.Labels = append(d.Labels, label{X: int(math.Round(x)), Y: int(math.Round(y)), Anchor: anchor, Text: text})
}

// Bar is a named amount, with the text that shows it.
type Bar struct {
	Name, Text string
	Value      float64
	Colour     int
}

// Bars draws bars from left to right. An amount below 0 has none.
func Bars(title string, width int, bars []Bar) Drawing {
	const step = 24
	d, left, longest := Drawing{Title: title, Width: width, Height: step*len(bars) + 8}, 0.0, math.SmallestNonzeroFloat64
	for _, b := range bars {
		left, longest = max(left, min(7*float64(len(b.Name))+10, float64(width)/3)), max(longest, b.Value)
	}
	for i, b := range bars {
		y, length := float64(step*i+18), max(b.Value, 0)/longest*(float64(width)-left-64)
		var p path
		fmt.Fprintf(&p, "M%.0f %.0fv16h%.1fv-16z", left, y-8, length)
		d.add("bar"+colour(b.Colour), &p)
		d.label(left-8, y, "end", b.Name, left)
		d.label(left+length+6, y, "start", b.Text, 70)
	}
	return d
}

// Network draws the strongest paths of a network. weights[l][u][i] joins unit i of layer l to unit u
// of the next. The units of the first and last layers have names.
func Network(title string, inputs, outputs []string, weights [][][]float64) Drawing {
	const mostUnits, mostEdges, margin = 24, 150, 150
	shown, tallest := strongest(weights, len(inputs), mostUnits), 1
	for _, units := range shown {
		tallest = max(tallest, len(units))
	}
	d := Drawing{Title: title, Width: Full, Height: max(min(44*tallest, 460), 100), Legend: []styled{{colour(0), "positive weight"}, {colour(1), "negative weight"}}}
	at := func(l, rank int) (x, y float64) {
		return margin + float64(l*(Full-2*margin))/float64(len(weights)), float64(d.Height) * (float64(rank) + 0.5) / float64(len(shown[l]))
	}
	type edge struct {
		from, to int
		weight   float64
	}
	for l, layer := range weights {
		var edges []edge
		for to, u := range shown[l+1] {
			for from, i := range shown[l] {
				if layer[u][i] != 0 {
					edges = append(edges, edge{from, to, layer[u][i]})
				}
			}
		}
		slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(math.Abs(b.weight), math.Abs(a.weight)) })
		for _, e := range slices.Backward(edges[:min(len(edges), mostEdges)]) {
			var p path
			x0, y0 := at(l, e.from)
			x1, y1 := at(l+1, e.to)
			p.to("M", x0, y0)
			p.to("C", (x0+x1)/2, y0)
			p.to(" ", (x0+x1)/2, y1)
			p.to(" ", x1, y1)
			d.add(fmt.Sprint("w", int(2.99*math.Abs(e.weight/edges[0].weight)), colour(int(1-math.Copysign(1, e.weight))/2)), &p)
		}
	}
	var dots path
	for l, units := range shown {
		for rank, u := range units {
			x, y := at(l, rank)
			dots.segment(x, y, x, y)
			if l == 0 {
				d.label(x-12, y, "end", inputs[u], margin-12)
			} else if l == len(weights) {
				d.label(x+12, y, "start", outputs[u], margin-12)
			}
		}
	}
	d.add("unit", &dots)
	return d
}

// strongest lists, in order, up to so many units of each layer that have the most weight on them.
func strongest(weights [][][]float64, inputs, most int) (shown [][]int) {
	strength := [][]float64{make([]float64, inputs)}
	for l, layer := range weights {
		strength = append(strength, make([]float64, len(layer)))
		for u, row := range layer {
			for i, w := range row {
				strength[l][i] += math.Abs(w)
				strength[l+1][u] += math.Abs(w)
			}
		}
	}
	for _, of := range strength {
		units := make([]int, len(of))
		for u := range units {
			units[u] = u
		}
		slices.SortStableFunc(units, func(a, b int) int { return cmp.Compare(of[b], of[a]) })
		shown = append(shown, slices.Sorted(slices.Values(units[:min(len(units), most)])))
	}
	return shown
}
