// Package report draws charts, and lays them out with text, figures and tables as one HTML page, which needs no
// script and no other file, or as an SVG or PNG image. All that it is given stays text.
package report

import (
	"embed"
	"html/template"
	"io"
)

// Page is a whole report.
type Page struct {
	Title, Lead string
	Warnings    []string
	Sections    []*Section
}

// Section is a titled part of a page.
type Section struct {
	Title  string
	Blocks []Block
}

// Block is one piece of a section. Only one of its fields is set.
type Block struct {
	Text, Quote string
	Tiles       []Tile
	Table       [][]string
	Drawings    []Drawing
	Pictures    []Picture
}

// Tile is a figure that stands out.
type Tile struct{ Value, Name, Remark string }

// Section adds a section.
func (p *Page) Section(title string) *Section {
	p.Sections = append(p.Sections, &Section{Title: title})
	return p.Sections[len(p.Sections)-1]
}

// Text adds a paragraph.
func (s *Section) Text(text string) { s.Blocks = append(s.Blocks, Block{Text: text}) }

// Quote adds a paragraph that stands out.
func (s *Section) Quote(text string) { s.Blocks = append(s.Blocks, Block{Quote: text}) }

// Tiles adds a row of tiles.
func (s *Section) Tiles(tiles ...Tile) { s.Blocks = append(s.Blocks, Block{Tiles: tiles}) }

// Table adds a table, whose first row is its head.
func (s *Section) Table(rows [][]string) { s.Blocks = append(s.Blocks, Block{Table: rows}) }

// Draw adds drawings, side by side where they fit.
func (s *Section) Draw(drawings ...Drawing) { s.Blocks = append(s.Blocks, Block{Drawings: drawings}) }

//go:embed page.html drawing.html
var layouts embed.FS

// Write writes the page.
func (p *Page) Write(w io.Writer) error { return execute(w, "page.html", p) }

func execute(w io.Writer, layout string, data any) error {
	t, err := template.ParseFS(layouts, "*.html")
	if err != nil {
		return err
	}
	return t.ExecuteTemplate(w, layout, data)
}
