package model

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/internal/modelfile"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/variational"
)

// networkFile is the schema of a network's file.
type networkFile struct {
	// Loss is empty for a loss of a caller's own.
	Loss     string            `json:"loss"`
	Encoding *table.Encoding   `json:"encoding"`
	Head     head              `json:"head"`
	Members  []json.RawMessage `json:"members"`
	Summary  NetworkSummary    `json:"summary"`
	Notes    []Note            `json:"notes"`
}

const conformalTensor = "conformal_scores"

// Save implements Model. A file holds no Go code: a likelihood or classifier of the caller's own
// cannot be saved, and any other such loss is left out, so that the loaded model reports no loss.
func (n *Network) Save(w io.Writer) error {
	file, tensors := networkFile{Encoding: n.encoding, Head: n.head, Summary: n.summary, Notes: n.notes}, modelfile.Tensors{}
	if n.head.loss != nil {
		if l, err := loss.Parse(n.head.loss.String()); err == nil && fmt.Sprintf("%T", l) == fmt.Sprintf("%T", n.head.loss) {
			file.Loss = l.String()
		} else if n.head.Classes > 0 || n.head.likelihood() != nil {
			return fmt.Errorf("the loss %v is Go code that prediction needs, so the model cannot be saved", n.head.loss)
		}
	}
	for m, p := range n.members {
		s, err := p.Snapshot()
		if err != nil {
			return err
		}
		file.Members = append(file.Members, putSnapshot(tensors, fmt.Sprint("member", m+1), s))
	}
	if n.head.conformal != nil {
		tensors[conformalTensor] = modelfile.Of(n.head.conformal)
	}
	return modelfile.Write(w, networkKind, file, tensors)
}

// putSnapshot adds the arrays of s to tensors, under a name, and returns its header.
func putSnapshot(tensors modelfile.Tensors, name string, s gibbs.Snapshot) json.RawMessage {
	for part, values := range s.Floats {
		tensors[name+"."+part] = modelfile.Of(values)
	}
	for part, values := range s.Ints {
		tensors[name+"."+part] = modelfile.Of(values)
	}
	return s.Header
}

// getSnapshot is the inverse of putSnapshot.
func getSnapshot(tensors modelfile.Tensors, name string, header json.RawMessage) gibbs.Snapshot {
	s := gibbs.Snapshot{Header: header, Arrays: variational.Arrays{Floats: map[string][]float32{}, Ints: map[string][]int32{}}}
	for full, t := range tensors {
		if part, ok := strings.CutPrefix(full, name+"."); ok {
			switch values := t.Data.(type) {
			case []float32:
				s.Floats[part] = values
			case []int32:
				s.Ints[part] = values
			}
		}
	}
	return s
}

func loadNetwork(f *modelfile.File) (_ Model, err error) {
	var file networkFile
	if err := f.Decode(&file); err != nil {
		return nil, err
	}
	if file.Encoding == nil || file.Encoding.Target == nil || len(file.Members) == 0 || len(file.Members) > MaxMembers {
		return nil, modelfile.Damaged("it has no target or no members")
	}
	n := &Network{encoding: file.Encoding, head: file.Head, summary: file.Summary, notes: file.Notes}
	if file.Loss != "" {
		if n.head.loss, err = loss.Parse(file.Loss); err != nil {
			return nil, modelfile.Damaged("%v", err)
		}
	}
	weights := 0
	for m, header := range file.Members {
		p, err := getSnapshot(f.Tensors, fmt.Sprint("member", m+1), header).Posterior(nil, n.head.loss)
		if err != nil {
			return nil, modelfile.Damaged("member %d: %v", m+1, err)
		}
		for _, b := range p.Q.Blocks {
			weights += b.Size()
		}
		if weights > 2*variational.MaxParameters { // features may add to what training counted
			return nil, modelfile.Damaged("it has too many parameters")
		}
		n.members = append(n.members, p)
	}
	n.head.outputs = n.members[0].Outputs
	n.head.conformal, _ = f.Tensors[conformalTensor].Data.([]float64)
	if !n.consistent() || !n.agrees() {
		return nil, modelfile.Damaged("its parts do not agree")
	}
	return n, nil
}

// consistent reports whether the encoding, the members and the head fit together.
func (n *Network) consistent() bool {
	h := &n.head
	_, classifies := h.loss.(loss.Classifier)
	isClass := func(k int) bool { return k >= 0 && k < h.Classes }
	return h.Classes == len(n.encoding.Target.Classes) && h.Classes != 1 && classifies == (h.Classes > 0) && h.fitsLoss() &&
		!slices.ContainsFunc(h.Costs, func(c classCost) bool { return !isClass(c.True) || !isClass(c.Predicted) }) &&
		!slices.ContainsFunc(n.members, func(p *gibbs.Posterior) bool {
			return p.Inputs != n.encoding.Width() || len(p.Outputs) != len(h.outputs)
		})
}

// fitsLoss reports whether the outputs are as many as the loss takes.
func (h *head) fitsLoss() bool {
	if h.Classes == 0 && h.likelihood() == nil {
		return len(h.outputs) > 0
	}
	outputs, err := h.loss.Outputs(exampleRows(h.Classes))
	return err == nil && len(outputs) == len(h.outputs)
}

// exampleRows returns targets that any loss for so many classes, or for numbers, can take.
func exampleRows(classes int) datasets.Data {
	return datasets.Data{Y: slices.Compact([]float64{0, 1, float64(max(classes-1, 1))}), Targets: 1}
}
