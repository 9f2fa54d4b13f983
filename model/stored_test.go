package model

import (
	"bytes"
	"flag"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/modelfile"
	"github.com/temper/temper/loss"
)

var remake = flag.Bool("remake", false, "make the stored certified model and checkpoint afresh, which only a new format may need")

func TestStoredCertifiedModel(t *testing.T) {
	const path = "testdata/certified.temper"
	if *remake {
		n, err := Certify(t.Context(), generated(t, "blobs?rows=600"), Options{Target: "y", Hidden: []int{4}, Steps: 500, Seed: 1}, CertifyOptions{Draws: 5000})
		succeed(t, err)
		succeed(t, SaveFile(path, n))
	}
	m, err := LoadFile(path)
	succeed(t, err)
	scores, _, err := m.Evaluate(t.Context(), Rows(generated(t, "blobs?rows=1000&seed=2")), PredictOptions{})
	succeed(t, err)
	if c, got := m.(*Network).summary.Certificate, *scores.(Scores).CertifiedLoss; got > c.Bound || c.Bound > 0.2 {
		t.Errorf("the loss on new rows is %v, and the bound %v", got, c.Bound)
	}
}

func TestStoredCheckpoint(t *testing.T) {
	const path = "testdata/checkpoint.temper"
	if *remake {
		succeed(t, os.RemoveAll(path))
		_, err := Train(t.Context(), generated(t, "line?rows=100"), Options{Target: "y", Hidden: []int{4}, Loss: loss.Gaussian{}, Alpha: 1, Members: 1, Steps: 500, Seed: 1, Checkpoint: path})
		succeed(t, err)
	}
	content, scratch := storedNetwork(t, "checkpoint"), filepath.Join(t.TempDir(), "checkpoint")
	succeed(t, os.WriteFile(scratch, content, 0o600))
	f, err := modelfile.Read(bytes.NewReader(content))
	succeed(t, err)
	var file checkpointFile
	succeed(t, f.Decode(&file))
	c, err := openCheckpoint(scratch, file.Data, file.Options)
	succeed(t, err)
	p, err := c.fits[0].Posterior(nil, loss.Gaussian{})
	succeed(t, err)
	if p.Rows != 100 {
		t.Errorf("the fit is of %d rows", p.Rows)
	}
}

// A file with a true checksum and false contents may give an error, but no panic.
func TestSpoiltNetworksAreReportedAndExported(t *testing.T) {
	rows, _ := table.FromValues(map[string]any{"x1": 1, "x2": 2, "y": "a"})
	for name, parts := range map[string][]string{"classification": {"encoding", "summary"}, "regression": {"members", "head"}} {
		f, err := modelfile.Read(bytes.NewReader(storedNetwork(t, name)))
		succeed(t, err)
		var schema map[string]any
		succeed(t, f.Decode(&schema))
		reported := 0
		for _, part := range parts {
			spoilEach(schema[part], func(x any) { schema[part] = x }, func() {
				var file bytes.Buffer
				succeed(t, modelfile.Write(&file, f.Kind, schema, f.Tensors))
				if m, err := Load(&file); err == nil {
					_, _ = m.(*Network).Export(io.Discard, ExportOptions{Draws: 2})
					_, err = WriteReport(t.Context(), io.Discard, m, map[string]*table.Table{"classification": rows}[name], PredictOptions{Draws: 2})
					reported += int(indicator(err == nil))
				}
			})
		}
		if reported == 0 {
			t.Errorf("%s: no spoilt file was reported on", name)
		}
	}
}
