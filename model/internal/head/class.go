package head

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/internal/calibrate"
	"github.com/temper/temper/internal/onnx"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/model/internal/list"
	"github.com/temper/temper/model/internal/metrics"
	"github.com/temper/temper/model/internal/serve"
)

// class is the head of one of several labels. Under a likelihood its probabilities are calibrated by a temperature,
// and under any other loss they are the shares of the draws that vote for each class.
type class struct {
	Base
	classifier loss.Classifier
	// byVote says that the loss is no likelihood, and ranks that it compares pairs of rows.
	byVote, ranks bool
	pool          pool
	// temperature is nil until it has been fitted.
	temperature *calibrate.Temperature
	levels      calibrate.Levels
	sets
}

// Cost is the cost of predicting one class when another is true.
type Cost struct {
	True, Predicted int
	Cost            float64
}

func newClass(b Base) Head {
	classifier, ok := b.Loss.(loss.Classifier)
	if !ok {
		return nil
	}
	_, isLikelihood := b.Loss.(loss.Likelihood)
	_, ranks := b.Loss.(loss.Pairwise)
	return &class{
		Base: b, classifier: classifier, byVote: !isLikelihood, ranks: ranks,
		pool: pool{roots: true}, sets: sets{holdsPrediction: true},
	}
}

// classScores is the forecast of a class.
type classScores struct {
	head *class
	// scores has an entry for each class: the log of its pooled probability, or its share of the votes.
	scores []float64
	// outputs holds the mean of each output, for a loss that is no likelihood.
	outputs []float64
	scratch []float64
}

func (f *classScores) Set(draws []float64, members int) {
	h := f.head
	classes, width := len(h.Labels), len(h.Outputs)
	f.scores = zeros(f.scores, classes)
	f.scratch = zeros(f.scratch, 2*classes)
	p, sum := f.scratch[:classes], f.scratch[classes:]
	for own := range slices.Chunk(draws, len(draws)/members) {
		clear(sum)
		for outputs := range slices.Chunk(own, width) {
			h.classifier.Probabilities(p, outputs)
			if h.byVote {
				sum[floats.MaxIdx(p)]++
			} else {
				floats.Add(sum, p)
			}
		}
		for k, total := range sum {
			score := total * float64(width) / float64(len(own))
			if !h.byVote {
				score = h.pool.term(score)
			}
			f.scores[k] += score / float64(members)
		}
	}
	if h.byVote {
		f.outputs = meanOutputs(f.outputs, draws, width)
		return
	}
	for k, mean := range f.scores {
		f.scores[k] = h.pool.score(mean)
	}
}

func (f *classScores) Keep() Forecast {
	return &classScores{head: f.head, scores: slices.Clone(f.scores), outputs: slices.Clone(f.outputs)}
}

func (h *class) NewForecast() Forecast { return &classScores{head: h} }

func (h *class) NewTally() metrics.Tally {
	return &metrics.Classes{Labels: h.Labels, Costs: h.Costs != nil, Ranks: h.ranks}
}

// probabilities returns those of the classes, which the caller must not change.
func (h *class) probabilities(f Forecast) []float64 {
	scores := f.(*classScores).scores
	if h.byVote {
		return scores
	}
	p := make([]float64, len(scores))
	h.scaling().Apply(p, scores)
	return p
}

// probabilityNodes is probabilities in a graph, for a loss whose outputs are the classes' logits or margins.
func (h *class) probabilityNodes(g *Graph) onnx.Value {
	columns := list.Map(h.logitNodes(g), func(x onnx.Value) onnx.Value { return g.Op("Unsqueeze", x, []int{3}) })
	if len(columns) == 1 { // it is that of the second class
		columns = []onnx.Value{g.Op("Mul", columns[0], 0.0), columns[0]}
	}
	logits := g.Op("Concat", columns, onnx.Int("axis", 3))
	if h.byVote {
		votes := g.Op("Equal", g.Op("ArgMax", logits, onnx.Int("axis", -1)), list.Range(len(h.Labels)))
		return g.average(g.Cast(votes, onnx.Double), 0, 1)
	}
	t := h.scaling()
	scores := h.pool.scoreNode(g, g.average(g.Op("Softmax", logits), 1))
	return g.Affine(g.Op("Softmax", g.Op("Mul", scores, t.Sharpness)), 1-t.Floor, t.Floor/float64(len(h.Labels)))
}

// scaling returns the fitted temperature, or else one that changes nothing.
func (h *class) scaling() calibrate.Temperature {
	return *cmp.Or(h.temperature, &calibrate.Temperature{Sharpness: 1})
}

// decide returns the class whose expected cost is least.
func (h *class) decide(p []float64) (best int) {
	lowest := math.Inf(1)
	for k := range p {
		expected := -p[k] // less the 1 that all have in common
		for _, c := range h.Costs {
			if c.Predicted == k {
				expected += p[c.True] * (c.Cost - metrics.Indicator(c.True != k))
			}
		}
		if expected < lowest {
			best, lowest = k, expected
		}
	}
	return best
}

// cost returns the cost of a decision.
func (h *class) cost(class, predicted int) float64 {
	for _, c := range h.Costs {
		if c.True == class && c.Predicted == predicted {
			return c.Cost
		}
	}
	return metrics.Indicator(class != predicted)
}

// Nonconformity is the probability that lies above the true class. No set holds one that training never saw.
func (h *class) Nonconformity(f Forecast, y []float64) float64 {
	if int(y[0]) >= len(h.Labels) {
		return math.Inf(1)
	}
	return calibrate.MassAbove(h.probabilities(f), int(y[0]))
}

func (h *class) Calibrate(rows []Row) Head {
	c := *h
	if !h.byVote {
		c.temperature = new(calibrate.FitTemperature(list.Map(rows, func(r Row) calibrate.Guess {
			return calibrate.Guess{Scores: r.Forecast.(*classScores).scores, Class: int(r.Y[0]), Weight: r.Weight}
		})))
	}
	// The levels that classes need pile up at 0, which suits no prior.
	c.levels = fitLevels(rows, 0, func(r Row) float64 { return c.Nonconformity(r.Forecast, r.Y) })
	// The sets are widened a little. Where probabilities take few values, the slight shift from these rows' fits to
	// the members would drop a class from many sets at once.
	widen := func(levels calibrate.Levels) calibrate.Levels {
		return list.Map(levels, func(level float64) float64 { return level + 0.05*(1-level) })
	}
	c.levels, c.classLevels = widen(c.levels), list.Map(c.fitClassLevels(rows), widen)
	return &c
}

func (h *class) Reach(level float64) (Reach, error) {
	return Reach{Level: level, limit: h.levels.Nominal(level)}, nil
}

func (h *class) Answer(rows int, r Reach) ([]serve.Column, func(int, Forecast)) {
	predictions, sets := make([]string, rows), make([]string, rows)
	columns := []serve.Column{{Name: "prediction", Labels: predictions}}
	for _, label := range h.Labels {
		columns = append(columns, serve.Column{Name: "p_" + label, Numbers: make([]float64, rows)})
	}
	columns = append(columns, serve.Column{Name: "set", Labels: sets})
	var scores []float64
	if h.ranks && h.oneDraw { // the score is what puts the rows in order
		scores = make([]float64, rows)
		columns = append(columns, serve.Column{Name: "score", Numbers: scores})
	}
	members := setLabels(h.Labels)
	return columns, func(row int, f Forecast) {
		p := h.probabilities(f)
		predicted := h.decide(p)
		predictions[row] = h.Labels[predicted]
		inSet := h.withoutGaps(h.inSet(p, predicted, r))
		set := make([]string, 0, 8)
		for k, label := range members {
			columns[1+k].Numbers[row] = p[k]
			if inSet(k) {
				set = append(set, label)
			}
		}
		sets[row] = strings.Join(set, "|")
		if scores != nil {
			scores[row] = f.(*classScores).outputs[0]
		}
	}
}

// setLabels returns the labels as a set spells them. If one has the bar that parts them, bars are escaped.
func setLabels(labels []string) []string {
	if !slices.ContainsFunc(labels, func(label string) bool { return strings.Contains(label, "|") }) {
		return labels
	}
	return list.Map(labels, strings.NewReplacer(`\`, `\\`, "|", `\|`).Replace)
}

func (h *class) Export(g *Graph, r Reach) error {
	if h.LossName() == "" {
		return h.errOwnLoss()
	}
	k := len(h.Labels)
	p := h.probabilityNodes(g)
	gain := p
	if h.Costs != nil {
		saved := list.Map(list.Range(k*k), func(at int) float64 { return 1 - h.cost(at/k, at%k) })
		gain = g.Op("MatMul", p, onnx.Constant(g.Graph, saved, k, k))
	}
	best := g.Op("ArgMax", gain, onnx.Int("axis", -1), onnx.Int("keepdims", 0))
	g.output("prediction", g.Op("Gather", onnx.Constant(g.Graph, h.Labels, k), best), onnx.String)
	g.output("probabilities", p, onnx.Double, k)
	if h.ranks && h.oneDraw {
		g.output("score", g.average(g.Value(0), 0, 1), onnx.Double)
	}
	if g.Mean {
		return nil
	}
	g.output("set", h.withoutGapsNode(g, h.setNodes(g, p, best, k, r)), onnx.Bool, k)
	return nil
}

func (h *class) Expect(f Forecast) (means []float64, low, high float64) {
	return h.probabilities(f), 0, 1
}

func (h *class) Score(forecast Forecast, y []float64, r Reach) metrics.Outcome {
	f := forecast.(*classScores)
	p := h.probabilities(f)
	truth := int(y[0])
	predicted, top := h.decide(p), floats.MaxIdx(p)
	o := metrics.Outcome{
		Y: y, Prediction: float64(predicted), Loss: math.NaN(), LogLoss: math.Inf(1),
		Miss: metrics.Indicator(predicted != truth), Cost: h.cost(truth, predicted),
		Confidence: p[top], Excess: p[top] - metrics.Indicator(top == truth), Rank: f.scores[1] - f.scores[0],
	}
	if len(p) > 2 {
		o.Probabilities = slices.Clone(p)
	}
	if truth < len(p) { // or else it is a label that training never saw
		o.LogLoss = -math.Log(p[truth])
		o.Covered = metrics.Indicator(h.withoutGaps(h.inSet(p, predicted, r))(truth))
		o.Outputs = slices.Clone(f.outputs)
	}
	if !h.byVote {
		o.Loss = o.LogLoss
	} else if len(f.outputs) == 1 { // shares of draws would tie
		o.Rank = f.outputs[0]
	}
	return o
}

type classRecord struct {
	Kind            string             `json:"kind"`
	Costs           []costRecord       `json:"costs,omitempty"`
	Temperature     *temperatureRecord `json:"temperature,omitempty"`
	Levels          []float64          `json:"levels,omitempty"`
	ClassLevels     []calibrate.Levels `json:"class_levels,omitempty"`
	HoldsPrediction bool               `json:"set_holds_prediction,omitempty"`
	PoolsRoots      bool               `json:"pools_roots,omitempty"`
}

type costRecord struct {
	True      int     `json:"true"`
	Predicted int     `json:"predicted"`
	Cost      float64 `json:"cost"`
}

type temperatureRecord struct {
	Sharpness float64 `json:"sharpness"`
	Floor     float64 `json:"floor"`
}

func (h *class) Record() any {
	costs := list.Map(h.Costs, func(c Cost) costRecord { return costRecord(c) })
	return classRecord{
		"class", costs, (*temperatureRecord)(h.temperature), h.levels, h.classLevels, h.holdsPrediction, h.pool.roots,
	}
}

func (h *class) restore(record json.RawMessage) error {
	var r classRecord
	if err := json.Unmarshal(record, &r); err != nil {
		return err
	}
	if len(h.Labels) < max(len(h.Outputs), 2) || r.ClassLevels != nil && len(r.ClassLevels) != len(h.Labels) {
		return errMismatch
	}
	for _, c := range r.Costs {
		if min(c.True, c.Predicted) < 0 || max(c.True, c.Predicted) >= len(h.Labels) {
			return errMismatch
		}
		h.Costs = append(h.Costs, Cost(c))
	}
	h.temperature = (*calibrate.Temperature)(r.Temperature)
	h.levels, h.classLevels, h.holdsPrediction = r.Levels, r.ClassLevels, r.HoldsPrediction
	h.pool.roots = r.PoolsRoots
	return checkKind(r.Kind, "class")
}
