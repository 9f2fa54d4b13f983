package figure

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// legend holds the first series of each label. Its order decides colours and marks.
type legend []Series

func newLegend(panels []Panel) (key legend) {
	for _, p := range panels {
		for _, s := range p.Series {
			if s.Label != "" && key.index(s) < 0 {
				key = append(key, s)
			}
		}
	}
	return key
}

func (key legend) index(s Series) int {
	return slices.IndexFunc(key, func(k Series) bool { return k.Label == s.Label })
}

// look returns the line and marks of a series, without their points. Measurements take
// Okabe and Ito's colours, which suit colour-blind readers; theory is dark and dashed.
func (key legend) look(s Series) (*plotter.Line, *plotter.Scatter) {
	rank := 0
	for _, earlier := range key[:max(key.index(s), 0)] {
		if earlier.Style != Points && (earlier.Style == Theory) == (s.Style == Theory) {
			rank++
		}
	}
	palette := []uint32{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x7a5195, 0x000000}
	rgb := palette[rank%len(palette)]
	line := draw.LineStyle{Color: color.RGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 255}, Width: 1.1}
	mark := draw.GlyphStyle{Color: line.Color, Radius: 2.3, Shape: plotutil.Shape(rank)}
	switch s.Style {
	case Theory:
		dashes := [][]vg.Length{{5, 2}, {1, 2}, {7, 2, 1, 2}, {2.5, 2.5}}
		line = draw.LineStyle{Color: color.Gray{Y: 40}, Width: 0.9, Dashes: dashes[rank%len(dashes)]}
	case Points:
		mark = draw.GlyphStyle{Color: color.Gray{Y: 185}, Radius: 0.7, Shape: draw.BoxGlyph{}}
	}
	return &plotter.Line{LineStyle: line}, &plotter.Scatter{GlyphStyle: mark}
}

// draw lists the series down one column after another.
func (key legend) draw(c draw.Canvas, columns int) {
	lines := (len(key) + columns - 1) / columns
	for i, s := range key {
		entry := plot.NewLegend()
		entry.Top, entry.Left, entry.TextStyle.Font, entry.YPosition = true, true, sans(9.5), draw.PosCenter
		switch line, marks := key.look(s); s.Style {
		case Measured:
			entry.Add(s.Label, line, marks)
		case Points:
			entry.Add(s.Label, marks)
		default:
			entry.Add(s.Label, line)
		}
		entry.Draw(draw.Tiles{Rows: lines, Cols: columns}.At(c, i/lines, i%lines))
	}
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}
