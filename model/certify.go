package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
)

// CertifyOptions says how to certify. The zero value is ready to use.
type CertifyOptions struct {
	// These fields, and their defaults, are those of gibbs.Certification.
	Method                                        gibbs.Method
	Confidence, DeltaMC, Tolerance, PriorFraction float64
	Draws, Stages                                 int
	// Hidden and PriorSDs list widths and prior sds to compare, in place of those of the Options. The bound pays for the search.
	Hidden   [][]int
	PriorSDs []float64
	// AssumeIndependent certifies rows even though they are in time order.
	AssumeIndependent bool
}

// Certify trains one network for the tightest certificate, which its summary then holds. The encoding
// of the columns, like the prior, is learnt only from rows that the bound leaves out.
//
// The family defaults to "gaussian" and the activation to "relu". Options that would make the predictor
// or the risk another than the one certified, such as Members, Alpha, Weight and Costs, are refused.
func Certify(ctx context.Context, t *table.Table, o Options, c CertifyOptions) (*Network, error) {
	o, how, err := c.complete(o)
	if err != nil {
		return nil, err
	}
	s, unit, err := c.survey(t, o, &how)
	if err != nil {
		return nil, err
	}
	settings := gibbs.Settings{Seed: o.Seed, Steps: o.Steps, Batch: o.Batch, Rate: o.Rate, Estimator: o.estimator(), Threads: o.Threads}
	if o.Progress != nil {
		settings.Progress = func(done, total int) { o.Progress("training", done, total) }
	}
	warnings := s.notes
	o.Task = s.encoding.Target.Task()
	post, cert, err := gibbs.CertifyPrepared(ctx, t.Len(), func(prior []int) (gibbs.Problem, error) {
		return s.problem(t, prior, o)
	}, settings, how)
	if err != nil {
		return nil, err
	}
	n := &Network{encoding: s.encoding, members: []*gibbs.Posterior{post}}
	n.head = head{loss: post.Loss, outputs: post.Outputs, Classes: len(s.encoding.Target.Classes)}
	n.summary = (&workshop{trainingSet: s}).describe(o.Family, []member{{Posterior: post}}, nil, nil)
	n.summary.Certificate = newCertificate(cert, unit)
	n.notes = slices.Concat(s.notes, warnings, n.summary.Certificate.warnings())
	return n, nil
}

// Check returns an *OptionError if the options are wrong whatever the data.
func (c CertifyOptions) Check(o Options) error {
	_, _, err := c.complete(o)
	return err
}

func (c CertifyOptions) complete(o Options) (_ Options, how gibbs.Certification, err error) {
	for _, refused := range []struct {
		given        bool
		flag, reason string
	}{
		{o.Members > 1, "--members", "it covers one network"},
		{o.Alpha != 0, "--alpha", "the bound sets α"},
		{o.Weight != "", "--weight", "every row counts equally"},
		{len(o.Costs) > 0, "--cost", "every mistake counts equally"},
		{o.Conformal != 0, "--conformal", "that guarantee comes from temper train"},
		{o.Transform == "log", "--transform log", "the loss is in the target's own units"},
		{o.NoiseSD != 0, "--noise-sd", "it has no likelihood"},
		{o.Checkpoint != "", "--checkpoint", "it is made in one run"},
		{o.Loss != nil && c.Tolerance > 0, "both --tolerance and a loss", "it bounds one or the other"},
		{o.Task == table.Classification && c.Tolerance > 0, "--tolerance for classes", "a class is right or wrong"},
	} {
		if refused.given {
			return o, how, optionErrorf("a certificate cannot take %s: %s", refused.flag, refused.reason)
		}
	}
	o.Family, o.Transform = cmp.Or(o.Family, "gaussian"), None
	if c.Tolerance > 0 {
		o.Loss = loss.Squared{}
	}
	if o, err = o.complete(); err != nil {
		return o, how, err
	}
	_, classifies := o.Loss.(loss.Classifier)
	if _, bounded := o.Loss.(loss.Bounded); o.Loss != nil && c.Tolerance == 0 && !classifies && !bounded {
		return o, how, optionErrorf("the loss %v has no greatest value, so it cannot be certified: give --tolerance instead, or clip it and declare --loss-range", o.Loss)
	}
	how = gibbs.Certification{
		Method: c.Method, Confidence: c.Confidence, DeltaMC: c.DeltaMC, Tolerance: c.Tolerance,
		PriorFraction: c.PriorFraction, Draws: c.Draws, Stages: c.Stages, PriorSDs: c.PriorSDs,
	}
	if o.Activation != "" {
		how.Activation = new(o.activation())
	}
	if len(c.PriorSDs) == 0 && o.PriorSD > 0 {
		how.PriorSDs = []float64{o.PriorSD}
	}
	how.Hidden = c.Hidden
	if len(c.Hidden) == 0 && o.Hidden != nil {
		how.Hidden = [][]int{o.Hidden}
	}
	for _, hidden := range how.Hidden {
		if err := checkHidden(hidden); err != nil {
			return o, how, err
		}
	}
	if err := how.Check(); err != nil {
		return o, how, &OptionError{err.Error()}
	}
	return o, how, nil
}

// survey looks at all the rows, only to refuse them or to find which belong together, and names the
// unit that the bound counts. Nothing that it learns of their values reaches the network.
func (c CertifyOptions) survey(t *table.Table, o Options, how *gibbs.Certification) (s *trainingSet, unit string, err error) {
	if isNone(o.Time) {
		o.Time = "" // only AssumeIndependent lifts the refusal
	}
	if s, err = prepare(t, o); err != nil {
		return nil, "", err
	}
	switch {
	case s.time != "" && !c.AssumeIndependent:
		return nil, "", s.errorf("the rows are in time order by %q, and a certificate holds only for independent rows from one source; if these are, pass --assume-independent", plain(s.time))
	case s.head.Classes == 0 && o.Loss == nil:
		return nil, "", optionErrorf("%q holds numbers, whose error has no limit: give --tolerance C to certify the chance of an error above C, or --task classification if they are labels", plain(s.encoding.Target.Name))
	}
	for _, hidden := range how.Hidden {
		if err := checkSize(s.data.Inputs, hidden, max(s.head.Classes, 1), 1); err != nil {
			return nil, "", err
		}
	}
	s.notes = nil
	if s.time != "" {
		s.notes = append(s.notes, warning("assumed-independent", []string{s.time},
			"the rows are in time order by %q: the certificate is void if they depend on one another, or if later rows differ", plain(s.time)))
	}
	s.splitter.Wary = true
	units, count, err := s.splitter.Units(s.data)
	if err != nil {
		return nil, "", err
	}
	how.Group, unit = slices.Repeat([]int32{-1}, t.Len()), "rows"
	for i, u := range units {
		how.Group[s.data.Stored(i)] = u
	}
	if s.group != "" {
		unit = "groups of " + plain(s.group)
	} else if count < s.rows {
		unit = "distinct rows"
		s.notes = append(s.notes, Note{Code: "copies", Count: s.rows - count, Message: fmt.Sprintf(
			"the inputs of %s repeat those of another row: copies stay together, and the certificate counts them once", counted(s.rows-count, "row"))})
	}
	if height, width := t.ImageSize(); height*width == s.data.Inputs {
		how.Image = gibbs.Image{Height: height, Width: width}
	}
	return s, unit, nil
}

// problem learns the encoding from the prior's rows, classes included, and encodes all the rows with it.
// A row of any other class stays in view, and counts as an error.
func (s *trainingSet) problem(t *table.Table, prior []int, o Options) (p gibbs.Problem, err error) {
	var notes, encoded table.Notes
	s.encoding, err = table.Learn(t, prior, o.schema(s.group), &notes)
	if err == nil && s.encoding.Width() == 0 {
		err = errors.New("every column is constant or an id there")
	}
	if err != nil {
		return p, fmt.Errorf("%w, at %d: raise --prior-fraction (%w)", gibbs.ErrPriorRows, len(prior), err)
	}
	if s.data, err = s.encoding.EncodeAny(t, &encoded); err != nil {
		return p, err
	}
	kept := slices.DeleteFunc(encoded.List(), func(n table.Note) bool { return n.Code != "no-target" && n.Code != "unseen-class" })
	learnt := slices.DeleteFunc(notes.List(), func(n table.Note) bool { return n.Code == "rare-class" }) // the other rows train it too
	s.notes = TableNotes(slices.Concat(t.Notes(), learnt, kept))
	p = gibbs.Problem{Data: s.data, Loss: o.Loss, Family: o.family()}
	switch classes := len(s.encoding.Target.Classes); {
	case p.Loss != nil:
	case classes == 2:
		p.Loss = loss.Bernoulli{}
	default:
		p.Loss = loss.Categorical{Classes: classes}
	}
	return p, nil
}

// agrees reports whether a loaded network's certificate, if it has one, follows from its terms and is of its posterior.
func (n *Network) agrees() bool {
	c := n.summary.Certificate
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-9*(1+math.Abs(a)) }
	return c == nil || len(n.members) == 1 && near(c.Bound, c.Recompute()) && near(c.KL, n.members[0].Q.KL())
}
