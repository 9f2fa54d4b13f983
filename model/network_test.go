package model

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/calibrate"
	"github.com/temper/temper/loss"
)

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func closeTo(t rapid.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

func generated(t testing.TB, spec string) *table.Table {
	t.Helper()
	rows, err := table.Read(t.Context(), "builtin:"+spec, table.Options{})
	succeed(t, err)
	return rows
}

func smallOptions() Options {
	return Options{Target: "y", Hidden: []int{6}, Members: 3, Alpha: 1, Steps: 400, Batch: 32, Rate: 0.03}
}

func saved(t testing.TB, m Model) []byte {
	t.Helper()
	var file bytes.Buffer
	succeed(t, m.Save(&file))
	return file.Bytes()
}

func TestLinearModelIsTheExactPosterior(t *testing.T) {
	rows := generated(t, "line")
	x, _ := rows.Numbers("x1")
	y, _ := rows.Numbers("y")
	meanX, varX := stat.PopMeanVariance(x, nil)
	intercept, slope := stat.LinearRegression(x, y, nil, false)
	for _, batch := range []int{16, 77, 500} {
		n, err := Train(t.Context(), rows, Options{Target: "y", Hidden: []int{}, Family: "gaussian", NoiseSD: 1, PriorSD: 10, Alpha: 0.5, Members: 1, Batch: batch, Steps: 6000})
		succeed(t, err)
		a, _, err := PredictValues(t.Context(), n, PredictOptions{Draws: MaxDraws}, map[string]any{"x1": 0}, map[string]any{"x1": 10})
		succeed(t, err)
		for i, at := range []float64{0, 10} {
			sd := math.Sqrt((1 + (at-meanX)*(at-meanX)/varX) / (0.5 * 500))
			closeTo(t, "the prediction", a.Number(i, "prediction"), intercept+slope*at, sd/2)
			closeTo(t, "model_sd", a.Number(i, "model_sd"), sd, sd/10)
			closeTo(t, "the half-width", a.Number(i, "upper")-a.Number(i, "prediction"), 1.645*math.Hypot(1, sd), 0.04)
		}
	}
}

func TestSavingChangesNothing(t *testing.T) {
	for _, family := range []string{"spike-slab", "gaussian", "full"} {
		for _, spec := range []string{"sine?rows=100", "blobs?rows=100"} {
			rows, o := generated(t, spec), smallOptions()
			o.Family, o.Conformal, o.Steps = family, 0.2, 200
			n, err := Train(t.Context(), rows, o)
			succeed(t, err)
			file := saved(t, n)
			loaded, err := Load(bytes.NewReader(file))
			succeed(t, err)
			want, _, err := PredictTable(t.Context(), n, rows, PredictOptions{})
			succeed(t, err)
			var callers sync.WaitGroup
			for range 4 {
				callers.Go(func() {
					if got, _, err := PredictTable(t.Context(), loaded, rows, PredictOptions{}); err != nil || !reflect.DeepEqual(got.Columns, want.Columns) {
						t.Errorf("%s on %s: other answers after loading (%v)", family, spec, err)
					}
				})
			}
			callers.Wait()
			if !bytes.Equal(saved(t, loaded), file) {
				t.Errorf("%s on %s: other bytes after loading", family, spec)
			}
			kl := 0.0
			for _, p := range loaded.(*Network).Members() {
				kl += p.Q.KL() / 3
			}
			closeTo(t, "the KL of the saved members", kl, n.summary.KL, 1e-6*kl)
		}
	}
}

func TestResumingAnywhereGivesTheSameModel(t *testing.T) {
	rows, o := generated(t, "friedman?rows=100&inputs=6"), smallOptions()
	o.Alpha = 0
	unbroken, err := Train(t.Context(), rows, o)
	succeed(t, err)
	o.Checkpoint = filepath.Join(t.TempDir(), "state")
	for stops := 0; stops < 200; stops++ {
		ctx, stop := context.WithCancel(t.Context())
		calls := 0
		o.Threads, o.Progress = 1+stops%2, func(string, int, int) {
			calls++
			if calls == 7+2*stops {
				stop()
			}
		}
		n, err := Train(ctx, rows, o)
		stop()
		if errors.Is(err, context.Canceled) {
			continue
		}
		succeed(t, err)
		if stops < 2 || !bytes.Equal(saved(t, n), saved(t, unbroken)) {
			t.Errorf("after %d stops, the model is not that of an unbroken run", stops)
		}
		return
	}
	t.Error("training never ended")
}

// With 9 conformal rows the guarantee at 80% is exact, however poor the fit.
func TestConformalCoverageOnAverage(t *testing.T) {
	var coverage []float64
	fresh := generated(t, "sine?rows=300&seed=1000")
	for seed := range 60 {
		o := Options{Target: "y", Hidden: []int{}, Family: "gaussian", Alpha: 1, Members: 1, Steps: 32, Conformal: 0.3, Level: 0.8, Seed: uint64(seed)}
		n, err := Train(t.Context(), generated(t, fmt.Sprint("sine?rows=30&seed=", seed)), o)
		succeed(t, err)
		scores, _, err := n.Evaluate(t.Context(), Rows(fresh), PredictOptions{Level: 0.8})
		succeed(t, err)
		coverage = append(coverage, *scores.(Scores).Coverage)
	}
	closeTo(t, "the mean coverage", stat.Mean(coverage, nil), 0.8, 0.05)
}

func TestFoldsKeepGroupsAndTimeApart(t *testing.T) {
	var cells [][]string
	for i := range 120 {
		cells = append(cells, []string{short(float64(i % 17)), short(float64(i / 3)), short(math.Sin(float64(i))), short(math.Cos(float64(i)))})
	}
	rows, err := table.FromRows([]string{"shop", "day", "x", "y"}, cells, table.Options{})
	succeed(t, err)
	for _, o := range []Options{{Target: "y", Group: "shop"}, {Target: "y", Time: "day"}, {Target: "y", Group: "shop", Time: "day"}} {
		s, err := prepare(rows, o)
		succeed(t, err)
		folds, err := s.folds(8)
		succeed(t, err)
		for _, f := range folds {
			for _, held := range f.held {
				if slices.ContainsFunc(f.train, func(i int) bool { return o.Group != "" && i%17 == held%17 || o.Time != "" && i/3 >= held/3 }) {
					t.Fatalf("%+v: row %d is not apart from its training rows", o, held)
				}
			}
		}
	}
}

func TestAYearIsNeverOnBothSides(t *testing.T) {
	var cells [][]string
	for i := range 90 {
		cells = append(cells, []string{fmt.Sprint(2020 + i%3), short(math.Sin(float64(i))), short(math.Cos(float64(i)))})
	}
	rows, err := table.FromRows([]string{"year", "x", "y"}, cells, table.Options{})
	succeed(t, err)
	s, err := prepare(rows, Options{Target: "y", Time: "year"})
	succeed(t, err)
	folds, err := s.folds(3)
	succeed(t, err)
	for _, f := range folds {
		if year := f.held[0] % 3; len(f.held) != 30 || len(f.train) != 30*year || slices.ContainsFunc(f.train, func(i int) bool { return i%3 >= year }) {
			t.Errorf("trained on %v, and held out %v", f.train, f.held)
		}
	}
}

// All that a training allocates is a bound on its peak.
func TestMemoryDoesNotGrowWithEpochs(t *testing.T) {
	rows := generated(t, "friedman?rows=64")
	allocated := func(epochs int) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Train(t.Context(), rows, Options{Target: "y", Hidden: []int{32}, Alpha: 1, Members: 1, Batch: 64, Steps: epochs, Threads: 1})
		succeed(t, err)
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	few := allocated(100)
	if many := allocated(10_000); many > 1.25*few {
		t.Errorf("100 epochs allocated %.0f bytes, and 10,000 allocated %.0f", few, many)
	}
}

func TestAUCOfManyClassesCountsPairs(t *testing.T) {
	const classes = 4 // of which the last has no rows
	rng, outcomes := newRand(1, "test"), make([]outcome, 300)
	var curves rocCurves
	for i := range outcomes {
		p := []float64{rng.ExpFloat64(), rng.ExpFloat64(), rng.ExpFloat64(), 0}
		p[i%3] += float64(i % 3)
		floats.Scale(1/floats.Sum(p), p)
		outcomes[i] = outcome{target: float64(i % 3), weight: rng.Float64(), probabilities: p}
		curves.add(outcomes[i])
	}
	want := 0.0
	for k := range classes - 1 {
		var wins average
		for _, a := range outcomes {
			for _, b := range outcomes {
				if int(a.target) == k && int(b.target) != k {
					wins.add(indicator(a.probabilities[k] > b.probabilities[k]), a.weight*b.weight)
				}
			}
		}
		want += wins.value() / (classes - 1)
	}
	closeTo(t, "the AUC", curves.area(), want, 5e-4)
}

func TestDensityIsInTheTargetsUnits(t *testing.T) {
	outputs, _ := loss.Gaussian{}.Outputs(exampleRows(0))
	for _, law := range []*calibrate.Errors{nil, {Noise: 2, Shape: calibrate.Shape{Weight: [3]float64{0.5, 0.3, 0.2}, SD: [3]float64{0.5, 1, 1.7}}}} {
		h, f := head{loss: loss.Gaussian{}, outputs: outputs, Log: true, LogVariance: 1, calibration: calibration{Errors: law}}, forecast{}
		h.summarise(&f, []float64{3, 0.2, 3.3, 0.4}, 2)
		at, _ := h.reach(0.8)
		e := h.estimate(&f, at)
		closeTo(t, "the mass in the interval", quad.Fixed(func(y float64) float64 { return math.Exp(h.logDensity(&f, y)) }, e.lower, e.upper, 100, nil, 0), 0.8, 1e-6)
	}
}

func TestSetsHoldWhatIsCovered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := rapid.SliceOfN(rapid.SampledFrom([]float64{0.1, 1, 2, 2, 7}), 2, 6).Draw(t, "p")
		floats.Scale(1/floats.Sum(p), p)
		level := rapid.Float64Range(0, 1).Draw(t, "level")
		for k := range p {
			if inSet := p[k] >= calibrate.LeastInSet(p, level); inSet != (calibrate.MassAbove(p, k) <= level) {
				t.Errorf("class %d is in the set: %v", k, inSet)
			}
		}
	})
}

func TestOwnLossIsServedWithoutItsCode(t *testing.T) {
	rows, o := generated(t, "line"), smallOptions()
	o.Loss = loss.Func(func(f, y float64) float64 { return math.Abs(y - f) })
	n, err := Train(t.Context(), rows, o)
	succeed(t, err)
	loaded, err := Load(bytes.NewReader(saved(t, n)))
	succeed(t, err)
	report, _, err := loaded.Evaluate(t.Context(), Rows(rows), PredictOptions{})
	succeed(t, err)
	if s := report.(Scores); s.Loss != nil || *s.RMSE > 1.2 {
		t.Errorf("got %v", s)
	}
}

func BenchmarkPredict(b *testing.B) {
	rows := generated(b, "friedman?rows=10000")
	for name, members := range map[string]int{"calibrated": 8, "single": 1} {
		n, err := Train(b.Context(), rows, Options{Target: "y", Alpha: 1, Members: members, Steps: 2000})
		succeed(b, err)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _, err := PredictTable(b.Context(), n, rows, PredictOptions{Threads: 1})
				succeed(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows.Len()), "ns/row")
		})
	}
}
