package table

import (
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/cellpart"
)

// maxChannels is the most channels of an image.
const maxChannels = 4

// idxShape returns the shape of images with the given IDX sizes, or zero if they are no images. Planar says that each
// channel is whole before the next.
func idxShape(sizes []int) (s datasets.Shape, planar bool) {
	switch {
	case len(sizes) == 2:
		return datasets.Shape{Height: sizes[0], Width: sizes[1], Channels: 1}, false
	case len(sizes) == 3 && sizes[2] <= maxChannels:
		return datasets.Shape{Height: sizes[0], Width: sizes[1], Channels: sizes[2]}, false
	case len(sizes) == 3 && sizes[0] <= maxChannels:
		return datasets.Shape{Height: sizes[1], Width: sizes[2], Channels: sizes[0]}, true
	}
	return s, false
}

func pixelColumn(name string) Column {
	return Column{Rule: Rule{Name: name, Kind: Pixel}, Inputs: []Input{{Part: cellpart.Value, Scale: 255}}, High: 255}
}

// shapeImages gives the encoding a shape, if its inputs are whole images and nothing else. The images of a folder
// take the typical shape of those that are learnt from.
func (l *learner) shapeImages(e *Encoding) {
	t := l.t
	switch {
	case t.folder:
		e.Shape, e.Columns = typicalShape(t.pictures, l.rows), nil
		for _, name := range numbered("p", e.Shape.Size()) {
			e.Columns = append(e.Columns, pixelColumn(name))
		}
	case t.image > 0 && len(e.Columns) == t.image && e.Columns[t.image-1].Kind == Pixel:
		e.Shape = t.shape
		if t.planar {
			planes, area := slices.Clone(e.Columns), e.Shape.Height*e.Shape.Width
			for j := range e.Columns {
				e.Columns[j] = planes[j%e.Shape.Channels*area+j/e.Shape.Channels]
			}
		}
	}
}

// fitsShape reports whether the encoding has no shape, or an input for each of its numbers.
func (e *Encoding) fitsShape() bool {
	s := e.Shape
	return s == datasets.Shape{} || min(s.Height, s.Width, s.Channels) > 0 && max(s.Height, s.Width) <= MaxColumns &&
		s.Channels <= maxChannels && s.Size() == len(e.Columns) && s.Size() == e.Width()
}

// takesPictures reports whether the inputs come from the images of a folder, and not from columns.
func (e *Encoding) takesPictures(t *Table) bool { return t.folder && e.Shape != datasets.Shape{} }

// checkImages returns an error if t holds IDX images that are not laid out as those of the encoding.
func (e *Encoding) checkImages(t *Table) error {
	if t.image == 0 || len(e.Columns) == 0 || e.Columns[0].Kind != Pixel {
		return nil
	}
	if t.image != e.Width() {
		return t.errorf(0, "", "the images have %d pixels, but the model takes %d", t.image, e.Width())
	}
	if none := (datasets.Shape{}); e.Shape == none || t.shape == none {
		return nil
	}
	if t.shape != e.Shape {
		return t.errorf(0, "", "the images are %v, but the model takes %v", t.shape, e.Shape)
	}
	if planar := e.Shape.Channels > 1 && e.Columns[1].Name != "p2"; e.Shape.Channels > 1 && planar != t.planar {
		return t.errorf(0, "", "the images have their channels in another order than the model's, first or last")
	}
	return nil
}

// encodePictures gives d the pixels of t's images, at its shape.
func encodePictures(d datasets.Data, t *Table) datasets.Data {
	d.X = make([]float32, 0, t.rows*d.Inputs)
	for _, p := range t.pictures {
		for _, value := range p.as(d.Shape) {
			d.X = append(d.X, float32(float64(value)/255))
		}
	}
	for j := range d.Inputs {
		d.Column = append(d.Column, j)
	}
	return d
}

// HasLabelledImages reports whether the source holds images with a [LabelColumn], which is then the default target.
func (l *layout) HasLabelledImages() bool { return l.opt.Labels != "" || l.folder && len(l.names) > 1 }
