// Package figure draws panels of curves, points and bands as SVG and PNG.
package figure

import (
	"cmp"
	"image/color"
	"io"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/temper/temper/internal/atomicfile"
)

// Style is the way in which a series is drawn.
type Style int

// The styles.
const (
	Measured Style = iota // marks joined by lines, with bars from Lower to Upper
	Line                  // a line, in a band from Lower to Upper
	Theory                // a dashed line
	Points                // small grey dots
)

// Series is one curve. Series of one label look alike in all panels. Points that an
// axis cannot show, such as NaN or a logarithm's 0, are left out.
type Series struct {
	Label        string
	Style        Style
	X, Y         []float64
	Lower, Upper []float64 // optional
}

// Panel is one pair of axes.
type Panel struct {
	Title, X, Y string
	LogX, LogY  bool
	Series      []Series
}

// Figure is a grid of panels over one legend.
type Figure struct {
	// Name is the name of the figure's files, less the extension.
	Name   string
	Panels []Panel
	// Columns is the number of panels in a row. Zero means up to three, or two rows of two.
	Columns int
}

const (
	panelWidth, panelHeight = 270, 210
	legendLine              = 14
)

// Save writes the figure to stem+".svg" and stem+".png".
func (f Figure) Save(stem string) error {
	columns := cmp.Or(f.Columns, min(max(len(f.Panels), 1), 3))
	if f.Columns == 0 && len(f.Panels) == 4 {
		columns = 2
	}
	rows := (len(f.Panels) + columns - 1) / columns
	key := newLegend(f.Panels)
	width := vg.Length(max(columns*panelWidth, 400))
	keyColumns := int(width / 180)
	keyHeight := vg.Length((len(key)+keyColumns-1)/keyColumns*legendLine + 8)
	height := vg.Length(rows*panelHeight) + keyHeight

	for extension, canvas := range map[string]vg.CanvasWriterTo{
		".svg": vgsvg.New(width, height),
		".png": vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(144))},
	} {
		page := draw.New(canvas)
		page.FillPolygon(color.White, []vg.Point{{}, {X: width}, {X: width, Y: height}, {Y: height}})
		tiles := draw.Tiles{Rows: rows, Cols: columns, PadX: 12, PadY: 10, PadTop: 6, PadLeft: 6, PadRight: 10}
		for i, p := range f.Panels {
			p.plot(key).Draw(tiles.At(draw.Crop(page, 0, 0, keyHeight, 0), i%columns, i/columns))
		}
		key.draw(draw.Crop(page, 30, 0, 0, keyHeight-height-6), keyColumns)
		err := atomicfile.Write(stem+extension, func(w io.Writer) error {
			_, err := canvas.WriteTo(w)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p Panel) plot(key legend) *plot.Plot {
	out := plot.New()
	out.Title.Text, out.X.Label.Text, out.Y.Label.Text = p.Title, p.X, p.Y
	out.Title.TextStyle.Font, out.X.Label.TextStyle.Font, out.Y.Label.TextStyle.Font = sans(11), sans(10), sans(10)
	out.X.Tick.Label.Font, out.Y.Tick.Label.Font = sans(9), sans(9)
	lines := plotter.NewGrid()
	lines.Vertical.Color, lines.Horizontal.Color = color.Gray{Y: 235}, color.Gray{Y: 235}
	out.Add(lines)
	for _, s := range p.Series {
		line, marks := key.look(s)
		line.XYs = p.visible(s.X, s.Y)
		marks.XYs = line.XYs
		if s.Style == Line && s.Lower != nil {
			back := p.visible(s.X, s.Upper)
			slices.Reverse(back)
			r, g, b, _ := line.Color.RGBA()
			out.Add(&plotter.Polygon{
				XYs:   []plotter.XYs{append(p.visible(s.X, s.Lower), back...)},
				Color: color.NRGBA{R: uint8(r >> 8), G: uint8(g >> 8), B: uint8(b >> 8), A: 70},
			})
		}
		for i := 0; s.Style == Measured && i < len(s.Lower); i++ {
			out.Add(&plotter.Line{XYs: p.visible([]float64{s.X[i], s.X[i]}, []float64{s.Lower[i], s.Upper[i]}), LineStyle: line.LineStyle})
		}
		if s.Style != Points {
			out.Add(line)
		}
		if s.Style == Measured || s.Style == Points {
			out.Add(marks)
		}
	}
	scale(&out.X, p.LogX)
	scale(&out.Y, p.LogY)
	return out
}

// visible returns the points that the panel's axes can show, in the axes' coordinates.
func (p Panel) visible(xs, ys []float64) (points plotter.XYs) {
	for i, y := range ys {
		point := plotter.XY{X: xs[i], Y: y}
		if p.LogX {
			point.X = math.Log10(point.X)
		}
		if p.LogY {
			point.Y = math.Log10(point.Y)
		}
		if plotter.CheckFloats(point.X, point.Y) == nil {
			points = append(points, point)
		}
	}
	return points
}

// scale leaves a margin around an axis's data, and gives a logarithmic one its ticks.
func scale(a *plot.Axis, log bool) {
	if a.Min < a.Max {
		margin := (a.Max - a.Min) / 40
		a.Min, a.Max = a.Min-margin, a.Max+margin
	}
	if log {
		a.Tick.Marker = plot.TickerFunc(logTicks)
	}
}

// logTicks labels the powers of ten from 10^lo to 10^hi, and more numbers the shorter the axis is.
func logTicks(lo, hi float64) (ticks []plot.Tick) {
	if hi-lo < 0.7 {
		ticks = plot.DefaultTicks{}.Ticks(math.Pow(10, lo), math.Pow(10, hi))
		for i := range ticks {
			ticks[i].Value = math.Log10(ticks[i].Value)
		}
		return ticks
	}
	for power := math.Floor(lo); power <= hi; power++ {
		for digit := 1.0; digit <= 9; digit++ {
			tick := plot.Tick{Value: power + math.Log10(digit)}
			if digit == 1 || hi-lo < 2.2 && (digit == 2 || digit == 5) {
				tick.Label = strconv.FormatFloat(math.Pow(10, tick.Value), 'g', 6, 64)
			}
			if tick.Value >= lo && tick.Value <= hi {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}
