package model

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// Limits on what is trained. variational.MaxParameters bounds all the members together.
const (
	MaxMembers = 256
	MaxLayers  = 64
	MaxBatch   = 1 << 16
	// MinRows is the fewest rows from which some can be held out.
	MinRows = 10
)

// None is the Options.Group, Time or Transform that turns off what would be found in the data.
const None = "none"

// Options says what to train. Only Target is needed: whatever is left zero is chosen from the data.
//
// With Alpha set and Members 1, training is exactly one variational fit on all the rows, with no
// search, no automatic transform, no held-out rows and no calibration.
type Options struct {
	// Target is the column to predict.
	Target string
	// Task defaults to what Loss implies or else to classification for a target of text or of two values.
	Task table.Task
	// Ignore names columns to leave out, Categorical those to read as labels, and Numeric those to read as numbers.
	Ignore, Categorical, Numeric []string
	// Group is the column of rows that belong together. It defaults to an id column that repeats.
	Group string
	// Time is the column by which later rows are held out. It defaults to a column of dates in order.
	Time string
	// Weight is the column of row weights.
	Weight string
	// Costs decide the predicted class. A mistake that is not listed costs 1.
	Costs []Cost
	// Transform is "log", "none" or "auto", the default, which takes the log of a positive, skewed target.
	Transform string
	// Conformal is the share of the rows that are kept for intervals and sets with a guarantee.
	Conformal float64
	// Level is the level at which held-out coverage is reported. Zero means DefaultLevel.
	Level float64

	// Hidden lists the widths of the hidden layers. Empty, but not nil, means a linear model.
	Hidden []int
	// Activation names an nn.Activation.
	Activation string
	// Family is "spike-slab", the default, "gaussian" or "full".
	Family string
	// Loss defaults to a likelihood that suits the target.
	Loss loss.Loss
	// Alpha is the α of exp(−α·n·R_n), taken literally.
	Alpha float64
	// Members is the number of independent fits that are mixed.
	Members int
	// Steps, Batch and Rate are those of each fit, and Estimator is "local" or "weights".
	Steps, Batch int
	Rate         float64
	Estimator    string
	// PriorSD (in standardised units), Inclusion and NoiseSD fix what is otherwise learnt.
	PriorSD, Inclusion, NoiseSD float64
	// Seed fixes the result on one kind of processor, whatever Threads is.
	Seed uint64

	// Threads defaults to runtime.GOMAXPROCS.
	Threads int
	// Checkpoint, if not empty, is a file that is saved as training goes and when its context ends.
	// Training resumes from it, to the same result, and refuses it if the data or options differ.
	Checkpoint string
	// Progress may be nil.
	Progress ProgressFunc
}

// Cost is the cost of predicting one label when another is true.
type Cost struct {
	True      string  `json:"true"`
	Predicted string  `json:"predicted"`
	Cost      float64 `json:"cost"`
}

// single reports whether the options ask for exactly one fit.
func (o Options) single() bool { return o.Alpha > 0 && o.Members == 1 }

// Check returns an *OptionError if the options are wrong whatever the data.
func (o Options) Check() error {
	_, err := o.complete()
	return err
}

// complete checks the options, and fills in those that follow from the others.
func (o Options) complete() (Options, error) {
	o.Level, o.Transform, o.Family = cmp.Or(o.Level, DefaultLevel), cmp.Or(o.Transform, "auto"), cmp.Or(o.Family, "spike-slab")
	if err := cmp.Or(o.checkRanges(), o.checkNames(), checkHidden(o.Hidden)); err != nil {
		return o, err
	}
	if o.NoiseSD > 0 {
		if g, ok := o.Loss.(loss.Gaussian); o.Loss != nil && (!ok || g != loss.Gaussian{}) {
			return o, optionErrorf("--noise-sd goes with the gaussian likelihood, not with %v", o.Loss)
		} else if o.Transform == "log" {
			return o, optionErrorf("--noise-sd is in the target's units, so it cannot go with --transform log")
		}
		o.Loss = loss.Gaussian{SD: o.NoiseSD}
	}
	if o.Loss != nil {
		task := table.Regression
		if _, ok := o.Loss.(loss.Classifier); ok {
			task = table.Classification
		}
		o.Task = cmp.Or(o.Task, task)
		if o.Task != task {
			return o, optionErrorf("the loss %v is for %s, so it cannot go with --task %s", o.Loss, task, o.Task)
		}
	}
	if o.Inclusion > 0 && o.Family != "spike-slab" {
		return o, optionErrorf("--inclusion goes with --family spike-slab, not %s", o.Family)
	}
	return o, nil
}

func (o Options) checkRanges() error {
	inf := math.Inf(1)
	for _, f := range []struct {
		flag         string
		value, limit float64
	}{
		{"--conformal", o.Conformal, 1}, {"--level", o.Level, 1}, {"--inclusion", o.Inclusion, 1},
		{"--alpha", o.Alpha, inf}, {"--lr", o.Rate, inf}, {"--prior-sd", o.PriorSD, inf}, {"--noise-sd", o.NoiseSD, inf},
		{"--members", float64(o.Members), MaxMembers + 1}, {"--batch", float64(o.Batch), MaxBatch + 1},
		{"--steps", float64(o.Steps), math.MaxInt32}, {"--threads", float64(o.Threads), 1 << 16},
	} {
		if !(f.value >= 0 && f.value < f.limit) {
			return optionErrorf("%s must be above 0 and below %.10g, not %.10g", f.flag, f.limit, f.value)
		}
	}
	for _, c := range o.Costs {
		if !(c.Cost >= 0 && c.Cost < inf) {
			return optionErrorf("--cost %s:%s must be a number from 0, not %v", c.True, c.Predicted, c.Cost)
		}
	}
	return nil
}

func (o Options) checkNames() error {
	switch {
	case o.Activation != "" && new(nn.Activation).UnmarshalText([]byte(o.Activation)) != nil:
		return optionErrorf("--activation: %v", new(nn.Activation).UnmarshalText([]byte(o.Activation)))
	case o.Estimator != "" && o.Estimator != variational.Local.String() && o.Estimator != variational.Weights.String():
		return optionErrorf("--estimator must be local or weights, not %q", o.Estimator)
	case o.family() == nil:
		return optionErrorf("--family must be spike-slab, gaussian or full, not %q", o.Family)
	case !slices.Contains([]string{"auto", "log", None}, o.Transform):
		return optionErrorf("--transform must be auto, log or none, not %q", o.Transform)
	}
	return nil
}

func checkHidden(hidden []int) error {
	if len(hidden) > MaxLayers || slices.ContainsFunc(hidden, func(width int) bool { return width < 1 }) {
		return optionErrorf("--hidden takes at most %d widths, each from 1", MaxLayers)
	}
	return nil
}

// checkSize refuses members that would have too many parameters, before any are made.
func checkSize(inputs int, hidden []int, outputs, members int) error {
	total, from := 0.0, inputs
	for _, width := range append(slices.Clone(hidden), outputs) {
		total += float64(members) * (float64(from) + 1) * float64(width)
		from = width
	}
	if total > variational.MaxParameters {
		return optionErrorf("%s of %s would have %.0f parameters, over the limit of %d; lower --hidden or --members",
			counted(members, "network"), counted(inputs, "input"), total, variational.MaxParameters)
	}
	return nil
}

// family returns the family that the options name, or nil.
func (o Options) family() variational.Family {
	for _, f := range []variational.Family{variational.SpikeSlab{Inclusion: o.Inclusion}, variational.Gaussian{}, variational.Full{}} {
		if f.String() == o.Family {
			return f
		}
	}
	return nil
}

// activation returns the activation that the options name, or the default.
func (o Options) activation() (a nn.Activation) {
	_ = a.UnmarshalText([]byte(o.Activation)) // an empty name leaves the default
	return a
}

// estimator returns the estimator that the options name, or the default.
func (o Options) estimator() variational.Estimator {
	if o.Estimator == variational.Weights.String() {
		return variational.Weights
	}
	return variational.Local
}

// isNone reports whether a flag that names a column was turned off.
func isNone(column string) bool { return strings.EqualFold(column, None) }
