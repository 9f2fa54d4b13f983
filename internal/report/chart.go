package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Style is how a series is drawn. Its points may have ranges, which a line shows as a band.
type Style string

// The styles. A cloud is many faint dots.
const (
	Line  Style = "line"
	Dots  Style = "dots"
	Cloud Style = "cloud"
)

// Point is a value with, if Low < High, a range.
type Point struct{ X, Y, Low, High float64 }

// Series is a set of points. One with a name is in the legend.
type Series struct {
	Name   string
	Style  Style
	Colour int
	Points []Point
}

// Axis describes one axis. It spans the points and, if Low < High, that range too.
type Axis struct {
	Name      string
	Low, High float64
	// Unit is what ticks are round numbers of. Zero means 1.
	Unit float64
	// Format shows a tick. Nil means as a number.
	Format func(float64) string
	// Labels, if not nil, name the positions 0, 1, 2, ... of a horizontal axis.
	Labels []string
}

// Chart is a plot of some series. Points that are not finite are left out.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
	// Diagonal gives the axes one range, and marks where they are equal.
	Diagonal bool
}

// Span returns the least and the greatest of the series' values and ranges.
func Span(series ...Series) (low, high float64) {
	return span(series, func(p Point) (float64, float64) {
		if p.Low < p.High {
			return min(p.Low, p.Y), max(p.High, p.Y)
		}
		return p.Y, p.Y
	})
}

func span(series []Series, of func(Point) (float64, float64)) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, s := range series {
		for _, p := range s.finite() {
			least, most := of(p)
			low, high = min(low, least), max(high, most)
		}
	}
	return low, high
}

func (s Series) finite() []Point {
	return slices.DeleteFunc(slices.Clone(s.Points), func(p Point) bool { return !(math.Abs(p.X)+math.Abs(p.Y)+math.Abs(p.High-p.Low) < 1e300) })
}

// cover widens the axis to hold a range, with a little to spare.
func (a *Axis) cover(low, high float64) {
	if a.Labels != nil {
		a.Low, a.High = -0.5, float64(len(a.Labels))-0.5
		return
	}
	if a.Low < a.High {
		low, high = min(low, a.Low), max(high, a.High)
	} else if low > high {
		low, high = 0, 1
	}
	spare := cmp.Or(max((high-low)/40, math.Abs(low)*1e-9), 0.5)
	a.Low, a.High = low-spare, high+spare
}

// ticks returns about so many round values, and their texts.
func (a Axis) ticks(count float64) (values []float64, texts []string) {
	if a.Labels != nil {
		for i := range a.Labels {
			values = append(values, float64(i))
		}
		return values, a.Labels
	}
	rough := (a.High - a.Low) / count
	unit := cmp.Or(a.Unit, 1)
	step := unit * math.Pow(10, math.Floor(math.Log10(rough/unit)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step*1.35 < rough {
			step *= factor
		}
	}
	for k := math.Ceil(a.Low / step); k*step <= a.High && len(values) < 20; k++ {
		v, format := cmp.Or(k*step, 0), byte('f')
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 13, 64), 64)
		if step >= 1e9 || step < 1e-5 {
			format = 'g'
		}
		text := strconv.FormatFloat(v, format, -1, 64)
		if a.Format != nil {
			text = a.Format(v)
		}
		if text != "" {
			values, texts = append(values, v), append(texts, text)
		}
	}
	return values, texts
}

func widest(texts []string) (width float64) {
	for _, text := range texts {
		width = max(width, 6.5*float64(utf8.RuneCountInString(text)))
	}
	return width
}

// Draw draws the chart at a width.
func (c Chart) Draw(width int) Drawing {
	d := Drawing{Title: c.Title, Width: width, Height: min(width*2/3, 300)}
	c.X.cover(span(c.Series, func(p Point) (float64, float64) { return p.X, p.X }))
	c.Y.cover(Span(c.Series...))
	if c.Diagonal {
		c.X.Low, c.X.High = min(c.X.Low, c.Y.Low), max(c.X.High, c.Y.High)
		c.Y.Low, c.Y.High = c.X.Low, c.X.High
	}
	x, y := c.frame(&d)
	for _, s := range c.Series {
		var marks, ranges path
		points := s.finite()
		for i, p := range points {
			switch {
			case s.Style != Line:
				marks.segment(x(p.X), y(p.Y), x(p.X), y(p.Y))
				if p.Low < p.High {
					ranges.segment(x(p.X), y(p.Low), x(p.X), y(p.High))
				}
			case i == 0:
				marks.to("M", x(p.X), y(p.Y))
			default:
				marks.to("L", x(p.X), y(p.Y))
			}
		}
		d.add("range"+colour(s.Colour), &ranges)
		if s.Style == Line && slices.ContainsFunc(points, func(p Point) bool { return p.Low < p.High }) {
			var band path
			band.to("M", x(points[0].X), y(points[0].Low))
			for _, p := range points {
				band.to("L", x(p.X), y(p.High))
			}
			for _, p := range slices.Backward(points) {
				band.to("L", x(p.X), y(p.Low))
			}
			d.add("band"+colour(s.Colour), &band)
		}
		d.add(string(s.Style)+colour(s.Colour), &marks)
		if s.Name != "" {
			d.Legend = append(d.Legend, styled{colour(s.Colour), s.Name})
		}
	}
	return d
}

// frame draws the axes, and returns the maps from values to places.
func (c Chart) frame(d *Drawing) (x, y func(float64) float64) {
	values, texts := c.Y.ticks(float64(d.Height) / 55)
	left, right, top, bottom := widest(texts)+8, float64(d.Width)-8, 10.0, float64(d.Height)-22
	if c.Y.Name != "" {
		left += 20
	}
	if c.X.Name != "" {
		bottom -= 18
		d.label((left+right)/2, bottom+32, "middle", c.X.Name, right-left)
	}
	if c.Y.Name != "" {
		d.label(8, (top+bottom)/2, "middle", c.Y.Name, bottom-top)
		d.Labels[len(d.Labels)-1].Upright = true
	}
	x = func(v float64) float64 { return left + (v-c.X.Low)/(c.X.High-c.X.Low)*(right-left) }
	y = func(v float64) float64 { return bottom - (v-c.Y.Low)/(c.Y.High-c.Y.Low)*(bottom-top) }
	var grid, guide path
	for i, v := range values {
		grid.segment(left, y(v), right, y(v))
		d.label(left-6, y(v), "end", texts[i], left)
	}
	_, texts = c.X.ticks(5)
	values, texts = c.X.ticks(min((right-left)/(widest(texts)+40), 8))
	room := right - left
	if c.X.Labels != nil {
		room /= float64(len(values))
	}
	for i, v := range values {
		grid.segment(x(v), top, x(v), bottom)
		d.label(x(v), bottom+13, "middle", texts[i], room)
	}
	if c.Diagonal {
		guide.segment(left, bottom, right, top)
	}
	d.add("grid", &grid)
	d.add("guide", &guide)
	return x, y
}
