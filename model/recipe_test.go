package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

func TestTheFinalTriesNoAlphaTwice(t *testing.T) {
	scored := func(alpha, score float64) *trial {
		outcomes := make([]outcome, 100)
		for i := range outcomes {
			outcomes[i] = outcome{loss: score * (0.9 + 0.2*float64(i%2)), weight: 1}
		}
		return &trial{variant: variant{loss: loss.Gaussian{}, alpha: alpha}, outcomes: outcomes, score: score}
	}
	s := &search{plain: variant{alpha: 1}, trials: []*trial{scored(3, 1), scored(9, 2)}}
	if next := s.stillLower(); len(next) != 1 || next[0].alpha != 1 {
		t.Errorf("after 3 beats 9 by far, it tries %v", next)
	}
	s.trials = append(s.trials, scored(1, 3))
	if next := s.stillLower(); next != nil {
		t.Errorf("after 1 has lost too, it tries %v", next)
	}
}

func TestOnlyLargeNetworksPayForTheirSize(t *testing.T) {
	for weights, doublings := range map[int]float64{10: 0, freeWeights: 0, 8 * freeWeights: 3} {
		layer := &variational.Block{Inputs: weights - 1, Units: 1, Mean: make([]float32, weights)}
		fit := member{Posterior: &gibbs.Posterior{Q: &variational.Distribution{Blocks: []*variational.Block{layer}}}}
		if got := sizePrice([]member{fit, fit}); math.Abs(got-doublings*doublingPrice) > 1e-9 {
			t.Errorf("%d weights cost %v", weights, got)
		}
	}
}

func TestScreeningKeepsEffectsOfEveryShape(t *testing.T) {
	const rows, inputs = 400, 1000
	random := rand.New(rand.NewPCG(1, 2))
	for classes, target := range map[int]func(x []float64) float64{
		0: func(x []float64) float64 { return x[100] + 2*math.Abs(x[200]) + 2*x[300]*x[400] },
		2: func(x []float64) float64 {
			return indicator(x[100]+2*math.Abs(x[200])+math.Abs(x[300])-x[400] > 2)
		},
	} {
		x, y := make([][]float64, rows), make([]float64, rows)
		for i := range x {
			for j := range inputs {
				x[i] = append(x[i], random.NormFloat64()*indicator(j > 50)) // the first are constant
			}
			y[i] = target(x[i])
		}
		d, err := datasets.FromSlices(x, y)
		succeed(t, err)
		kept := screen(d, nn.Standard(d), classes)
		for _, j := range []int{100, 200, 300, 400} {
			if len(kept) != rows/20 || !slices.ContainsFunc(kept, func(f nn.Feature) bool { return f.Input == j }) {
				t.Errorf("%d classes: input %d is not among the %d kept", classes, j, len(kept))
			}
		}
	}
}

func TestMoreInputsThanRows(t *testing.T) {
	for spec, want := range map[string]int{"few": 2, "noise": 0} {
		n, err := Train(t.Context(), generated(t, spec+"?rows=120&inputs=200"), Options{Target: "y", Members: 4})
		succeed(t, err)
		for j, input := range n.summary.Inputs {
			if input.used() != (j < want) {
				t.Errorf("%s: %s has inclusion %v", spec, input.Name, input.Inclusion)
			}
		}
	}
}

func TestALinearModelWinsWhereItIsFarAhead(t *testing.T) {
	const inputs, classes = 12, 20
	random, names := rand.New(rand.NewPCG(1, 2)), []string{"y"}
	normals := func(n int) (x []float64) {
		for range n {
			x = append(x, random.NormFloat64())
		}
		return x
	}
	for j := range inputs {
		names = append(names, fmt.Sprint("x", j))
	}
	var rows [][]string
	for weights := mat.NewDense(classes, inputs, normals(classes*inputs)); len(rows) < 1000; {
		var scores mat.VecDense
		x := normals(inputs)
		scores.MulVec(weights, mat.NewVecDense(inputs, x))
		rows = append(rows, strings.Fields(fmt.Sprint("k", floats.MaxIdx(scores.RawVector().Data), " ", strings.Trim(fmt.Sprint(x), "[]"))))
	}
	given, err := table.FromRows(names, rows, table.Options{})
	succeed(t, err)
	n, err := Train(t.Context(), given, Options{Target: "y", Members: 2, Steps: 1000})
	succeed(t, err)
	if len(n.summary.Hidden) > 0 {
		t.Errorf("the hidden widths are %v", n.summary.Hidden)
	}
}

func TestACommonValueHasASliceOfItsOwn(t *testing.T) {
	for _, rare := range []float64{-1, 1} {
		y := make([]float64, 100)
		y[7] = rare
		if groups := slicesOf(datasets.Data{Y: y, Targets: 1}, 0); groups[7] == groups[0] {
			t.Errorf("%v shares slice %d with the zeros", rare, groups[7])
		}
	}
}
