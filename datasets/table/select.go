package table

// Select returns a table of the given rows, which keep their lines. It shares t's text.
func (t *Table) Select(rows []int) *Table {
	s := &Table{layout: t.layout, columns: make([]column, len(t.columns))}
	for j := t.image; j < len(t.columns); j++ {
		c := &s.columns[j]
		*c = t.columns[j]
		c.full, c.last, c.fault, c.faultRow = nil, nil, t.fault(j), 0
		for _, i := range rows {
			c.push(t.spelt(i, j))
		}
	}
	for _, i := range rows {
		s.pixels = append(s.pixels, t.pixels[i*t.image:][:t.image]...)
		if t.folder {
			s.pictures = append(s.pictures, t.pictures[i])
		}
		s.endRow(t.Line(i))
	}
	return s
}
