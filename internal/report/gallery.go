package report

import (
	"bytes"
	"encoding/base64"
	"html/template"
	"image"
	"image/png"
)

// Picture is a small image with a caption.
type Picture struct {
	Image           image.Image
	Caption, Remark string
	// Marked makes it stand out.
	Marked bool
}

// Source returns the image as an address that holds it.
func (p Picture) Source() (template.URL, error) {
	var file bytes.Buffer
	err := png.Encode(&file, p.Image)
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), err
}

// Gallery adds pictures, side by side.
func (s *Section) Gallery(pictures ...Picture) {
	s.Blocks = append(s.Blocks, Block{Pictures: pictures})
}
