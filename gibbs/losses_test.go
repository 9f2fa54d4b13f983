package gibbs

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	G "gorgonia.org/gorgonia"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

func mustPredict(t *testing.T, p *Posterior, d datasets.Data) [][]float64 {
	t.Helper()
	pred, err := p.Predict(d)
	if err != nil {
		t.Fatal(err)
	}
	return pred.Mean
}

func mustSummarise(t *testing.T, p interface {
	Summary(float64) ([]Estimate, error)
}) map[string]Estimate {
	t.Helper()
	list, err := p.Summary(0.95)
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]Estimate{}
	for _, e := range list {
		byName[e.Name] = e
	}
	return byName
}

// pinballs are the 0.9 quantile loss in every form.
var pinballs = []loss.Loss{
	loss.Quantile(0.9),
	loss.Formula("max(0.9*(y-f), 0.1*(f-y))"),
	loss.Graph(func(f, y *G.Node) (*G.Node, error) {
		r := G.Must(G.Sub(y, f))
		return G.MaxBetween(G.Must(G.Mul(r, loss.Const(0.9))), G.Must(G.Mul(r, loss.Const(-0.1))))
	}),
	loss.Func(func(f, y float64) float64 { return max(0.9*(y-f), 0.1*(f-y)) }),
	loss.Formula("0.1*f + max(y-f, 0)"), // the same but for a term in y alone, so not a function of y − f
}

func TestQuantileInEveryFormAndUnit(t *testing.T) {
	t.Parallel()
	for _, unit := range []struct{ shift, scale float64 }{{0, 1}, {0, 1e-6}, {5e6, 1e6}, {1e9, 1}} {
		f := func(x []float64, noise float64) float64 {
			return unit.shift + unit.scale*(math.Sin(2*x[0])+(0.4+0.2*math.Tanh(x[1]))*noise)
		}
		d, fresh := simulate(t, 10_000, 2, f), simulate(t, 10_001, 2, f)
		for _, l := range pinballs {
			var below float64
			for i, q := range mustPredict(t, mustFit(t, Problem{Data: d, Model: nn.MLP(16), Loss: l}, Settings{Steps: 2000}), fresh)[0] {
				if fresh.Y[i] < q {
					below += 1e-4
				}
			}
			if t.Logf("%v %v: %.4f", unit, l, below); below < 0.88 || below > 0.92 {
				t.Errorf("%v in the units %v leaves %v below", l, unit, below)
			}
		}
	}
}

func TestLikelihoodsRecoverTheirParameters(t *testing.T) {
	t.Parallel()
	uniform := distuv.UnitNormal.CDF
	counts := func(l loss.Likelihood, outputs ...float64) func(x []float64, z float64) float64 {
		return func(x []float64, z float64) (y float64) {
			for l.CDF(y, append([]float64{2 + 0.5*x[0]}, outputs...)) < uniform(z) {
				y++
			}
			return y
		}
	}
	for _, c := range []struct {
		loss loss.Loss
		y    func(x []float64, z float64) float64
		want map[string]float64
	}{
		{loss.StudentT{}, func(x []float64, z float64) float64 {
			return 2 + 0.5*x[0] + distuv.StudentsT{Sigma: 0.3, Nu: 3}.Quantile(uniform(z))
		}, map[string]float64{"noise": 0.3, "tails": 1}},
		{loss.Laplace{}, func(x []float64, z float64) float64 {
			return 2 + 0.5*x[0] + distuv.Laplace{Scale: 0.3}.Quantile(uniform(z))
		}, map[string]float64{"noise": 0.3}},
		{loss.Poisson{}, counts(loss.Poisson{}), map[string]float64{}},
		{loss.Formula("exp(f) - y*f"), counts(loss.Poisson{}), map[string]float64{}},
		{loss.NegativeBinomial{}, counts(loss.NegativeBinomial{}, 0.6), map[string]float64{"dispersion": 0.6}},
	} {
		got := mustSummarise(t, mustFit(t, Problem{Data: simulate(t, 3000, 1, c.y), Loss: c.loss, Alpha: 1}, Settings{Steps: 2500}).Draws(500))
		c.want["intercept"], c.want["x0"] = 2, 0.5
		for name, want := range c.want {
			if e := got[name]; !(math.Abs(e.Mean-want) < 3.5*e.SD && e.SD < 0.3*want) {
				t.Errorf("%v: %+v, want %v", c.loss, e, want)
			}
		}
	}
}

func TestClassifiersAndRankingLearn(t *testing.T) {
	t.Parallel()
	two := func(x []float64, z float64) float64 { return max(0, math.Copysign(1, x[0]-x[1]+0.2*z-0.5)) }
	three := func(x []float64, z float64) float64 { return min(max(math.Round(1+x[0]+0.1*z), 0), 2) }
	signs := loss.Formula("(2*y-1)*f <= 0")
	for _, c := range []struct {
		loss    loss.Loss
		y       func(x []float64, z float64) float64
		classes int
	}{
		{loss.ZeroOne{}, two, 2}, {loss.Hinge{}, two, 2}, {loss.Ranking{}, two, 2}, {loss.Ranking{Hinge: true}, two, 2},
		{loss.BoundedCrossEntropy{}, two, 2}, {signs, two, 2}, {loss.ZeroOne{}, three, 3}, {loss.Hinge{}, three, 3},
	} {
		d, classifier := simulate(t, 999, 2, c.y), loss.Classifier(loss.ZeroOne{})
		for _, p := range []Problem{
			{}, {Family: variational.Full{}}, {Family: variational.Isotropic{}},
			{Model: nn.MLP(8), Family: variational.SpikeSlab{}}, {Model: nn.MLP(4), Family: variational.Full{}},
		} {
			p.Data, p.Loss = d, c.loss
			mean, wrong := mustPredict(t, mustFit(t, p, Settings{Steps: 1000, Rate: 0.02}), d), 0.0
			for i, y := range d.Y {
				var outputs []float64
				for _, column := range mean {
					outputs = append(outputs, column[i])
				}
				chances := make([]float64, c.classes)
				classifier.Probabilities(chances, outputs)
				wrong += (1 - chances[int(y)]) / 999
			}
			if wrong > 0.1 {
				t.Errorf("%v, %d classes, %v, %v: the error is %v", c.loss, c.classes, p.Model, p.Family, wrong)
			}
		}
	}
}

func TestFaultyLossesAreNamed(t *testing.T) {
	d := simulate(t, 200, 1, func(x []float64, z float64) float64 { return x[0] + z })
	positive := func(f, y *G.Node) *G.Node { return G.Must(G.Add(G.Must(G.Square(G.Must(G.Sub(y, f)))), loss.Const(2))) }
	for want, l := range map[string]loss.Loss{
		"op invSqrt has the gradient": loss.Graph(func(f, y *G.Node) (*G.Node, error) { return G.InverseSqrt(positive(f, y)) }),
		"op log2 has the gradient":    loss.Graph(func(f, y *G.Node) (*G.Node, error) { return G.Log2(positive(f, y)) }),
		"op sqrt gives NaN":           loss.Graph(func(f, y *G.Node) (*G.Node, error) { return G.Sqrt(G.Must(G.Sub(y, f))) }),
		"loss.Const":                  loss.Graph(func(f, _ *G.Node) (*G.Node, error) { return G.Mul(f, G.NewConstant(0.9)) }),
		"HadamardProd":                loss.Graph(func(f, y *G.Node) (*G.Node, error) { return G.Mul(f, y) }),
		"graph: panic: no":            loss.Graph(func(_, _ *G.Node) (*G.Node, error) { panic("no") }),
		"jumps": loss.Graph(func(f, y *G.Node) (*G.Node, error) {
			return G.Add(G.Must(G.Gt(f, y, true)), G.Must(G.Abs(G.Must(G.Sub(f, y)))))
		}),
		"panicked at f":          loss.Func(func(f, _ float64) float64 { return []float64{1}[int(f)] }),
		"finite, and is NaN":     loss.Func(func(f, y float64) float64 { return math.Abs(math.Log(y) - f) }),
		"is NaN for the target":  loss.Func(func(f, y float64) float64 { return (y-f)*(y-f) + 0*math.Sqrt(1-f) }),
		`character 7: unknown n`: loss.Formula("(y-f)*x"),
	} {
		if _, err := Fit(t.Context(), Problem{Data: d, Loss: l}, Settings{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestSeveralOutputs(t *testing.T) {
	d := simulate(t, 3000, 1, func(x []float64, z float64) float64 { return 100 + x[0] + 2*z })
	band := loss.Joint{Count: 2, Func: func(f, y []*G.Node) (*G.Node, error) {
		upper := pinballs[2].(loss.Graph)
		return G.Add(G.Must(upper(y[0], f[0])), G.Must(upper(f[1], y[0])))
	}}
	origin, _ := datasets.FromSlices([][]float64{{0}}, nil)
	for _, c := range []struct {
		loss loss.Loss
		want [2]float64
	}{
		{band, [2]float64{100 - 2.563, 100 + 2.563}},
		{loss.Formula("((y-f)/s)^2/2 + log(s)"), [2]float64{100, 2}},
	} {
		got := mustPredict(t, mustFit(t, Problem{Data: d, Loss: c.loss}, Settings{Steps: 2000}), origin)
		if math.Abs(got[0][0]-c.want[0]) > 0.2 || math.Abs(got[1][0]-c.want[1]) > 0.2 {
			t.Errorf("%v gives %v, want %v", c.loss, got, c.want)
		}
	}
}

func TestALossFarFromZeroKeepsItsDigits(t *testing.T) {
	var fits [2]*Posterior
	for k, shift := range []float64{0, 1e9} {
		d := simulate(t, 1000, 1, func(x []float64, z float64) float64 { return shift + x[0] + z })
		fits[k] = mustFit(t, Problem{Data: d, Loss: loss.Formula("3*f - 5*min(y, f)")}, Settings{Steps: 1000})
	}
	near(t, "α", fits[1].Alpha, fits[0].Alpha, 0.1*fits[0].Alpha)
	near(t, "the risk", fits[1].Risk+2e9, fits[0].Risk, 0.02)
}

func TestSparseNetworksSurviveFlatLossesOnFewRows(t *testing.T) {
	d := simulate(t, 200, 2, func(x []float64, z float64) float64 { return max(0, math.Copysign(1, x[0]-x[1]+0.3*z-0.7)) })
	for _, l := range []loss.Loss{loss.Ranking{}, loss.ZeroOne{}} {
		for seed := range uint64(3) {
			p := Problem{Data: d, Model: nn.MLP(8), Loss: l, Family: variational.SpikeSlab{}}
			near(t, l.String(), mustFit(t, p, Settings{Steps: 700, Seed: seed}).Risk, 0, 0.12)
		}
	}
}

// The risk of a linear ranker is the mean of Φ(−μ/v) over all pairs, whose rows share their weights.
func TestRankingRiskIsThatOfAllPairs(t *testing.T) {
	d := simulate(t, 150, 2, func(x []float64, z float64) float64 {
		x[1] = x[0] + x[1]/2
		return max(0, math.Copysign(1, x[0]+z-1))
	})
	for _, family := range []variational.Family{variational.Gaussian{}, variational.Full{}} {
		fit := mustFit(t, Problem{Data: d, Loss: loss.Ranking{}, Family: family, Alpha: 0.2}, Settings{})
		draws := fit.Draws(1000).Values
		var wrong, pairs float64
		for i := range d.Len() {
			for j := 0; d.Y[i] == 1 && j < d.Len(); j++ {
				for k := 0; d.Y[j] == 0 && k < 1000; k++ {
					if pairs++; draws.At(k, 1)*(d.Input(i, 0)-d.Input(j, 0))+draws.At(k, 2)*(d.Input(i, 1)-d.Input(j, 1)) <= 0 {
						wrong++
					}
				}
			}
		}
		near(t, "the risk", fit.Risk, wrong/pairs, 0.012)
	}
}

func TestAWarmStartFromAnotherLossSeesTheTrueTargets(t *testing.T) {
	d := simulate(t, 300, 1, func(x []float64, z float64) float64 { return 20 + x[0] + z })
	start := mustFit(t, Problem{Data: d, Loss: loss.Squared{}}, Settings{Steps: 500})
	fit := mustFit(t, Problem{Data: d, Loss: loss.Formula("abs(y-f)/y")}, Settings{Steps: 500, Start: start})
	near(t, "the relative error", fit.Risk, 0.8/20, 0.005)
}
