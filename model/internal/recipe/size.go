package recipe

import (
	"cmp"
	"math"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/parallel"
	"github.com/temper/temper/model/internal/field"
	"github.com/temper/temper/model/internal/show"
	"github.com/temper/temper/option"
	"github.com/temper/temper/variational"
)

// sizes are the dimensions of a training. They follow from the options and from
// the numbers of rows, inputs and classes, never from the speed of the machine.
type sizes struct {
	hidden           []int
	members, batch   int
	steps, longSteps float64
	// The race's finalists run on so many folds, and the others on the first of those. So many candidates enter it.
	folds, firstFolds, candidates int
}

// size returns the sizes for d, with the given hidden widths unless they are nil.
func (r *Recipe) size(d datasets.Data, hidden []int) (s sizes) {
	n, effort := float64(d.Len()), cmp.Or(r.Effort, 1)
	outputs := max(r.Classes, 1)
	grown := func(at1000, power float64) float64 { return at1000 * math.Pow(n/1000, power) }

	width := 8 * within(max(grown(usualWidth, widthGrowth)*math.Pow(effort, effortWidth), 2*float64(outputs))/8, 2, 16)
	usual := []int{2 * width, width, width}
	if d.Inputs > d.Len() { // so few rows can support only a few units, and each costs a weight for every input
		usual = []int{12, max(12, min(2*outputs, 128))}
	}
	switch {
	case hidden != nil || r.Model != nil:
		s.hidden = hidden
	case r.MostParameters > 0:
		s.hidden = []int{within(float64(r.MostParameters)/float64(d.Inputs+outputs+1), 2, 16)}
	default:
		s.hidden = usual
	}
	s.batch = cmp.Or(r.Batch, 64*within(grown(1, 0.25), 1, 4))
	fits, folds := math.Pow(effort, effortFits), grown(raceFolds, -foldsDecay)
	s.members = cmp.Or(r.Members, 2*within(min(grown(pairs, -pairsDecay), pairs)*fits, 2, 16))
	s.folds = within(min(folds, mostFolds)*fits, 1, 2*mostFolds)
	s.firstFolds = within(min(folds/4, 2)*fits, 1, s.folds)
	s.candidates = within(float64(len(portfolio))*math.Sqrt(effort), 3, len(portfolio))

	// The steps are those that the usual network can afford, so asking for a larger one takes longer.
	work := grown(fitWork, workGrowth) * math.Sqrt(max(float64(d.Inputs)/usualInputs, 1))
	steps := work * math.Pow(effort, effortWork) / stepWork(d.Inputs+usualInputs, usual, outputs, s.batch)
	limits := math.Pow(min(effort, 1), effortLimits)
	steps = max(min(steps, limits*mostEpochs*n/float64(s.batch)), limits*leastSteps)
	s.steps, s.longSteps = steps*math.Pow(min(raceRows/n, 1), workGrowth), steps*longSteps
	return s
}

// steps returns the number that a candidate takes.
func (r *Recipe) steps(c candidate) int {
	steps := r.sizes.steps
	if c.long {
		steps = r.sizes.longSteps
	}
	return cmp.Or(r.Steps, within(steps*cmp.Or(c.steps, 1), leastSteps/2, 1e7))
}

// narrowed returns about half of a width, but two units for each class.
func (r *Recipe) narrowed(width int) int { return min(max(8*((width+15)/16), 16, 2*r.Classes), width) }

// stepWork estimates the cost of a training step, in multiply-adds of one weight with one row.
func stepWork(features int, hidden []int, outputs, batch int) (work float64) {
	for _, units := range append(slices.Clone(hidden), outputs) {
		work += float64((features+1)*units*(batch+35) + 17*units*batch)
		features = units
	}
	return work
}

// rate returns the learning rate of a network. Adam moves every weight by about as much, so a unit
// with many inputs needs a smaller one.
func rate(c candidate, widths []int) float64 {
	usual := 0.1 / math.Sqrt(float64(max(slices.Max(widths), 100)))
	if c.narrow {
		return narrowRate * usual
	}
	return usual
}

// within rounds x and limits it to [lo, hi].
func within(x float64, lo, hi int) int { return int(min(max(math.Round(x), float64(lo)), float64(hi))) }

// CheckSize refuses members that would have too many parameters or not fit in memory, before any are made.
// rows is the number that all the running fits take in a step.
func CheckSize(inputs int, hidden []int, outputs, members, rows int) error {
	total, units := 0.0, float64(inputs)/4 // an input has no noise or gradient
	from := inputs
	for _, width := range append(slices.Clone(hidden), outputs) {
		total += float64(members) * (float64(from) + 1) * float64(width)
		units += float64(width)
		from = width
	}
	if total > variational.MaxParameters {
		return option.Errorf(option.Conflict,
			"%s of %s would have %.0f parameters, over the limit of %d; lower %s or %s",
			show.Counted(members, "network"), show.Counted(inputs, "input"), total, variational.MaxParameters,
			field.Hidden, field.Members)
	}
	return checkMemory(total, units*float64(rows))
}

func (r *Recipe) checkSize(d datasets.Data, hidden []int, members int) error {
	rows := min(r.size(d, hidden).batch, d.Len()) * min(members, parallel.Threads(r.Threads))
	return CheckSize(d.Inputs, hidden, max(r.Classes, 1), members, rows)
}
