package table

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/datasets"
)

// plainImage returns a PNG, or else a JPEG, of one colour.
func plainImage(t *testing.T, isPNG bool, width, height int, c color.Color) []byte {
	picture, file := image.NewNRGBA(image.Rect(0, 0, width, height)), &bytes.Buffer{}
	draw.Draw(picture, picture.Rect, image.NewUniform(c), image.Point{}, draw.Src)
	encode := func() error { return jpeg.Encode(file, picture, nil) }
	if isPNG {
		encode = func() error { return png.Encode(file, picture) }
	}
	if err := encode(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func folderOf(t *testing.T, files map[string][]byte) string {
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestAFolderOfImagesTakesTheShapeOfTheRowsThatAreLearntFrom(t *testing.T) {
	rows, err := Read(t.Context(), folderOf(t, map[string][]byte{
		"cat/a.png":    plainImage(t, true, 6, 4, color.Gray{51}),
		"cat/b.JPG":    plainImage(t, false, 200, 100, color.RGBA{255, 0, 0, 255}),
		"dog/c.png":    plainImage(t, true, 6, 4, color.Transparent),
		"dog/d.jpeg":   plainImage(t, true, 300, 150, color.White),
		"dog/.hid.png": nil, "notes.txt": nil,
	}), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if notes := rows.Notes(); len(notes) != 1 || !strings.Contains(notes[0].Message, "notes.txt") || rows.Text(1, 0) != "cat/b.JPG" {
		t.Errorf("the notes are %v, and the second file is %s", notes, rows.Text(1, 0))
	}
	for _, c := range []struct {
		learnt  []int
		shape   datasets.Shape
		colours [][]float64
	}{
		{[]int{0, 2}, datasets.Shape{Height: 4, Width: 6, Channels: 1}, [][]float64{{0.2}, {0.3}, {0.5}, {1}}},
		{nil, datasets.Shape{Height: 24, Width: 48, Channels: 3}, [][]float64{{0.2}, {1, 0, 0}, {0.5}, {1}}},
	} {
		e, err := Learn(rows, c.learnt, Schema{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		d, err := e.Encode(rows, nil)
		if err != nil || d.Check() != nil || d.Shape != c.shape || !slices.Equal(d.Y, []float64{0, 0, 1, 1}) || !e.Whole() {
			t.Fatalf("the shape is %v and the classes %v: %v", d.Shape, d.Y, err)
		}
		for i, colour := range c.colours {
			for j := range d.Inputs {
				if math.Abs(d.Input(i, j)-colour[j%len(colour)]) > 0.01 {
					t.Fatalf("at %v, number %d of image %d is %v, want %v", c.shape, j, i, d.Input(i, j), colour)
				}
			}
		}
	}
}

func TestAnImageThatCannotBeReadIsNamed(t *testing.T) {
	good := plainImage(t, true, 30, 30, color.White)
	huge := slices.Clone(good) // whose header alone is changed, so decoding it would fail in another way
	binary.BigEndian.PutUint64(huge[16:], 60_000<<32|50_000)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for _, c := range []struct {
		name    string
		content []byte
		want    string
	}{
		{"b/empty.png", nil, "neither PNG nor JPEG"},
		{"b/cut.png", good[:len(good)-20], "cannot read"},
		{"b/cut.jpg", plainImage(t, false, 30, 30, color.White)[:200], "cannot read"},
		{"b/huge.png", huge, "60000 by 50000 pixels"},
		{"train/b/deep.png", good, "too deep"},
	} {
		_, err := Read(t.Context(), folderOf(t, map[string][]byte{"a/good.png": good, c.name: c.content}), Options{})
		if err == nil || !strings.Contains(err.Error(), c.name) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: the error is %v", c.name, err)
		}
	}
}

func TestColourIDXHasItsChannelsFirstOrLast(t *testing.T) {
	read := func(sizes [3]byte, value func(j int) byte) *Table {
		file := []byte{0, 0, 8, 4, 0, 0, 0, 1, 0, 0, 0, sizes[0], 0, 0, 0, sizes[1], 0, 0, 0, sizes[2]}
		for j := range 90 {
			file = append(file, value(j))
		}
		rows, err := Read(t.Context(), filepath.Join(folderOf(t, map[string][]byte{"images": file}), "images"), Options{})
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	last := read([3]byte{5, 6, 3}, func(j int) byte { return byte(j) })
	first := read([3]byte{3, 5, 6}, func(j int) byte { return byte(j%30*3 + j/30) })
	turned := read([3]byte{6, 5, 3}, func(int) byte { return 0 })
	for _, pair := range [][2]*Table{{last, first}, {first, last}, {last, turned}} {
		e, err := Learn(pair[0], nil, Schema{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		d, err := e.Inputs(pair[0], nil)
		if err != nil || d.Shape != (datasets.Shape{Height: 5, Width: 6, Channels: 3}) || !slices.IsSorted(d.X) {
			t.Errorf("the images are %v, with the pixels %v: %v", d.Shape, d.X, err)
		}
		if _, err := e.Inputs(pair[1], nil); err == nil {
			t.Error("images that are laid out in another way are taken")
		}
	}
}
