package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/internal/testenv"
)

// These tests hold what goes wrong for the users of tools like this one.

func scored(t *testing.T, path, data string, flags ...string) object {
	t.Helper()
	return temper(t, append([]string{"eval", path, data, "--json"}, flags...)...).json()
}

func warns(t *testing.T, fit object, code string, columns ...string) {
	t.Helper()
	if w := fit.warning(code); w == nil || columns != nil && fmt.Sprint(w["columns"]) != fmt.Sprint(columns) {
		t.Errorf("no warning %s of %v in %v", code, columns, fit["warnings"])
	}
}

const freshLine = "builtin:line?rows=10000&seed=2"

func TestIntervalsCoverAndNest(t *testing.T) {
	far := tempFile(t, "far.csv", "x1\n0\n-50\n1e4\n1e30\n")
	for _, flags := range [][]string{{"--alpha=1"}, {"--alpha=30"}, {"--members=1", "--loss=gaussian"}, {"--conformal=0.4"}} {
		path, fit := trained(t, "builtin:line", flags...)
		scores := scored(t, path, freshLine)
		within(t, flags[0]+": width", scores.number("width"), 3, 3.7)
		within(t, flags[0]+": coverage", scores.number("coverage"), 0.86, 0.94)
		if guaranteed := fit.at("holdout.guarantee") == true; guaranteed != (flags[0] == "--conformal=0.4") {
			t.Errorf("%v: the holdout is %v", flags, fit["holdout"])
		}
		var inner result
		for _, level := range []string{"0.5", "0.9", "0.99"} {
			r := temper(t, "predict", path, far, "--level", level)
			for i, lower := range r.numbers("lower") {
				upper := r.numbers("upper")[i]
				if !(lower < upper && upper-lower < 1e30) || level != "0.5" && !(lower <= inner.numbers("lower")[i] && upper >= inner.numbers("upper")[i]) {
					t.Errorf("%v: the intervals do not nest:\n%s\n%s", flags, inner.stdout, r.stdout)
				}
			}
			inner = r
		}
	}
}

func TestConformalNeedsEnoughRows(t *testing.T) {
	path, _ := trained(t, "builtin:line?rows=180", "--conformal=0.1", "--members=1")
	temper(t, "predict", path, "builtin:line?rows=1", "--level=0.94")
	try(t, "predict", path, "builtin:line?rows=1", "--level=0.95").fails(exitFailed, "needs 19", "are 18")
}

func TestSineWithDefaults(t *testing.T) {
	path := tempPath(t, "m.temper")
	temper(t, "train", "builtin:sine", "--target=y", "-o", path)
	within(t, "RMSE", scored(t, path, "builtin:sine?rows=10000&seed=2").number("rmse"), 0.09, 0.12)
	sd := temper(t, "predict", path, tempFile(t, "x.csv", "x1\n5\n30\n")).numbers("model_sd")
	within(t, "model_sd at 30 over that at 5", sd[1]/sd[0], 5, math.Inf(1))
}

func TestNoiseThatDependsOnTheInput(t *testing.T) {
	draw := func(n int, low, high float64) string {
		return drawnTable(t, "x,y", n, func(_ int, rng *rand.Rand) string {
			x := low + (high-low)*rng.Float64()
			return fmt.Sprint(x, ",", x+rng.NormFloat64()*(0.55+math.Copysign(0.45, x)))
		})
	}
	path, _ := trained(t, draw(1500, -2, 2), "--steps=3000", "--hidden=16", "--alpha=4", "--members=2", "--loss=heteroscedastic")
	within(t, "coverage where the noise is small", scored(t, path, draw(5000, -2, 0)).number("coverage"), 0.85, 0.965)
	within(t, "coverage where it is large", scored(t, path, draw(5000, 0, 2)).number("coverage"), 0.85, 0.95)
}

func TestFewInputsAmongMany(t *testing.T) {
	flags := []string{"--hidden=16", "--members=1", "--steps=4000", "--lr=0.01"}
	sparse, fit := trained(t, "builtin:few", flags...)
	dense, _ := trained(t, "builtin:few", append(flags, "--family=gaussian")...)
	for j, input := range fit.list("inputs") {
		if used := input.number("inclusion") > 0.5; used != (j < 2) {
			t.Errorf("%v", input)
		}
	}
	const fresh = "builtin:few?seed=2"
	within(t, "the pruned model's RMSE", scored(t, sparse, fresh).number("rmse"), 0.28, scored(t, dense, fresh).number("rmse")+0.01)
	within(t, "the weights kept", fit.number("weights_kept"), 3, fit.number("weights")/10)
	within(t, "the pruned file's size", float64(len(readFile(t, sparse))), 0, float64(len(readFile(t, dense))))

	_, fit = trained(t, "builtin:few", "--hidden=4", "--members=1", "--steps=100000", "--batch=16")
	within(t, "the KL after a very long fit", fit.number("kl"), 1, 1000)
}

func TestRareClass(t *testing.T) {
	for seed := range 10 {
		label := []string{"0", "bb", "d"}[seed%3] // first, among the others and last
		data := drawnTable(t, "x,y", 151, func(i int, rng *rand.Rand) string {
			if i == 150 {
				return "15," + label
			}
			return fmt.Sprintf("%.3f,%c", float64(i%3*10)+rng.NormFloat64(), 'a'+i%3)
		})
		path, fit := trained(t, data, "--seed", fmt.Sprint(seed), "--hidden=none", "--members=5", "--steps=300", "--lr=0.1")
		warns(t, fit, "rare-class", "y")
		r := temper(t, "predict", path, tempFile(t, "x.csv", "x\n0\n10\n20\n"))
		if got := r.column("prediction"); !slices.Equal(got, []string{"a", "b", "c"}) || r.numbers("p_" + label)[1] > 0.1 || r.column("set")[0] != "a" {
			t.Errorf("seed %d:\n%s", seed, r.stdout)
		}
	}
}

func TestClassesAndCosts(t *testing.T) {
	draw := func(n int) string {
		return drawnTable(t, "x,y", n, func(i int, rng *rand.Rand) string {
			if i%20 == 0 {
				return fmt.Sprint(2+rng.NormFloat64(), ",ill")
			}
			return fmt.Sprint(rng.NormFloat64(), ",well")
		})
	}
	data, fresh := draw(1000), draw(10000)
	plain, fit := trained(t, data)
	careful, _ := trained(t, data, "--cost=ill:well=20")
	if fit.at("holdout.scheme") != "stratified" || fit.number("holdout.classes.0.rows") != 50 {
		t.Errorf("the holdout is %v", fit["holdout"])
	}
	before, after := scored(t, plain, fresh), scored(t, careful, fresh)
	has(t, before, "rows", "loss", "error", "log_loss", "ece", "coverage", "classes.1.label", "classes.1.recall", "classes.1.coverage")
	within(t, "AUC", before.number("auc"), 0.905, 0.935) // Φ(√2) is 0.921
	within(t, "ECE", before.number("ece"), 0, 0.015)
	within(t, "recall", before.number("classes.0.recall"), 0.1, 0.5)
	within(t, "recall with costs", after.number("classes.0.recall"), 0.75, 0.92) // Φ(1) is 0.84
	within(t, "the change in log-loss", after.number("log_loss")-before.number("log_loss"), 0, 0)
	within(t, "coverage at 99%", scored(t, plain, fresh, "--level=0.99").number("coverage"), 0.975, 1)
	unseen := scored(t, plain, tempFile(t, "new.csv", "x,y\n0,well\n0,other\n"))
	warns(t, unseen, "unseen-class", "y")
	within(t, "the error with an unseen class", unseen.number("error"), 0.5, 0.5)
}

func TestRowWeights(t *testing.T) {
	data := drawnTable(t, "x,w,y", 600, func(i int, rng *rand.Rand) string {
		return fmt.Sprint(rng.Float64(), ",", []float64{3, 1, 0}[i%3], ",", []float64{10, 14, 100}[i%3]+rng.NormFloat64())
	})
	path, _ := trained(t, data, "--weight=w", "--loss=gaussian")
	within(t, "the weighted mean", temper(t, "predict", path, tempFile(t, "x.csv", "x\n0.5\n")).numbers("prediction")[0], 10.7, 11.3)
	within(t, "the weighted RMSE", scored(t, path, data).number("rmse"), 1.8, 2.2)
}

func TestNothingToLearn(t *testing.T) {
	for _, data := range []string{"builtin:noise?rows=300&inputs=5", "builtin:noise?rows=50&inputs=5000"} {
		path, fit := trained(t, data, "--steps=200", "--hidden=4", "--inclusion=0.01", "--loss=gaussian")
		warns(t, fit, "no-better-than-constant")
		within(t, "held-out RMSE", fit.number("holdout.rmse"), 0.8, 10)
		contains(t, temper(t, "inspect", path, "--quiet").stderr, "no better than a constant")
	}
	_, fit := trained(t, "builtin:sine", "--steps=20")
	warns(t, fit, "not-converged")
}

func TestColumnsThatGiveTheTargetAway(t *testing.T) {
	sum := drawnTable(t, "row,a,b,c,y", 200, func(i int, rng *rand.Rand) string {
		a, b := rng.IntN(100), rng.IntN(900)
		return fmt.Sprint(i+1, ",", a, ",", b, ",", a+b+rng.IntN(400), ",", a+b)
	})
	_, fit := trained(t, sum, "--steps=200")
	warns(t, fit, "left-out-id", "row")
	warns(t, fit, "leak", "a", "b")
	outcome := drawnTable(t, "x,letter,y", 200, func(_ int, rng *rand.Rand) string {
		k := rng.IntN(4)
		return fmt.Sprint(rng.Float64(), ",", []string{"paid,good", "late,bad", "lost,bad", "early,good"}[k])
	})
	_, fit = trained(t, outcome, "--steps=200")
	warns(t, fit, "leak", "letter")
}

func TestNearCopies(t *testing.T) {
	data := drawnTable(t, "a,b,c,y", 400, func(_ int, rng *rand.Rand) string {
		a := rng.NormFloat64()
		return fmt.Sprint(a, ",", a+0.01*rng.NormFloat64(), ",", rng.NormFloat64(), ",", a+0.5*rng.NormFloat64())
	})
	path, fit := trained(t, data)
	warns(t, fit, "near-copies")
	within(t, "the pair's inclusion", max(fit.number("inputs.0.inclusion"), fit.number("inputs.1.inclusion")), 0.9, 1)
	contains(t, temper(t, "inspect", path).stdout, "a near copy of")
}

// The target is noise that each customer, or each row and its copies, shares. Only a split that parts them can seem to predict it.
func TestGroupsAndCopiesStayTogether(t *testing.T) {
	for header, jitter := range map[string]float64{"customer,a,b,c,y": 0.01, "other,a,b,c,y": 0} {
		data := drawnTable(t, header, 200, func(i int, rng *rand.Rand) string {
			own := rand.New(rand.NewPCG(uint64(i%40), 5)).NormFloat64
			return fmt.Sprint(i%40, ",", own()+jitter*rng.NormFloat64(), ",", own(), ",", own(), ",", own())
		})
		_, fit := trained(t, data, "--alpha=50", "--hidden=32", "--loss=gaussian", "--steps=1000")
		within(t, header+": held-out RMSE", fit.number("holdout.rmse"), 0.8, 10)
		if (fit.at("holdout.scheme") == "group") != (jitter > 0) {
			t.Errorf("%s: the scheme is %v", header, fit.at("holdout.scheme"))
		}
	}
}

func TestSkewedTargetKeepsItsUnits(t *testing.T) {
	draw := func(n int) string {
		return drawnTable(t, "x,y", n, func(_ int, rng *rand.Rand) string {
			x := rng.NormFloat64()
			return fmt.Sprint(x, ",", 1000*math.Exp(x+0.5*rng.NormFloat64()))
		})
	}
	path, fit := trained(t, draw(800))
	best := -math.Log(1000*0.5) - math.Log(2*math.Pi*math.E)/2
	scores := scored(t, path, draw(10000))
	within(t, "log-likelihood", scores.number("log_likelihood"), best-0.07, best+0.04)
	within(t, "coverage", scores.number("coverage"), 0.87, 0.93)
	within(t, "the risk", fit.number("risk"), -best-0.15, -best+0.15)
	r := temper(t, "predict", path, tempFile(t, "x.csv", "x\n0\n-5\n1e30\n"), "--level=0.999")
	within(t, "the mean at 0", r.numbers("prediction")[0], 1050, 1220) // 1000·exp(⅛) is 1133
	within(t, "the mean far beyond the largest target", r.numbers("prediction")[2], 0, 1e5)
	within(t, "the lowest bound", slices.Min(r.numbers("lower")), 0, 100)
	within(t, "the highest sd", slices.Max(r.numbers("sd")), 0, math.MaxFloat64)
	warns(t, scored(t, path, tempFile(t, "zero.csv", "x,y\n0,0\n0,900\n")), "impossible-target", "y")
}

func TestLogIsDroppedWhereNoiseIsAdditive(t *testing.T) {
	data := drawnTable(t, "x,y", 600, func(_ int, rng *rand.Rand) string {
		x := rng.ExpFloat64()
		return fmt.Sprint(x, ",", 3+20*x+rng.NormFloat64())
	})
	if _, fit := trained(t, data); fit["transform"] != "none" {
		t.Errorf("the transform is %v", fit["transform"])
	}
}

func TestBikeHires(t *testing.T) {
	data := testenv.Shared(t, "data/raw/day.csv")
	_, fit := trained(t, data, "--target=cnt", "--steps=100")
	warns(t, fit, "leak", "casual", "registered")
	lines := strings.SplitAfter(readFile(t, data), "\n")
	path, fit := trained(t, tempFile(t, "early.csv", strings.Join(lines[:585], "")), "--target=cnt", "--ignore=casual,registered", "--steps=1500")
	if fit.at("holdout.scheme") != "time" {
		t.Errorf("the holdout is %v", fit["holdout"])
	}
	within(t, "coverage of later rows", scored(t, path, tempFile(t, "late.csv", lines[0]+strings.Join(lines[585:], ""))).number("coverage"), 0.82, 0.99)
}

func TestRealFiles(t *testing.T) {
	air := testenv.Shared(t, "data/raw/AirQualityUCI.csv")
	try(t, smallTraining(air, tempPath(t, "m.temper"), "--target=CO(GT)")...).fails(exitFailed, "-200", "--na")

	scans := testenv.Shared(t, "data/classify/mammography.csv")
	_, plain := trained(t, scans, "--members=2")
	_, careful := trained(t, scans, "--members=2", fmt.Sprintf("--cost=%s:%s=30", plain.at("holdout.classes.1.label"), plain.at("holdout.classes.0.label")))
	within(t, "the rise in the rare class's recall", careful.number("holdout.classes.1.recall")-plain.number("holdout.classes.1.recall"), 0.15, 1)

	houses := testenv.Shared(t, "data/raw/AmesHousing.tsv")
	path, _ := trained(t, houses, "--target=SalePrice", "--steps=300", "--members=2")
	within(t, "the lowest bound on a price", slices.Min(temper(t, "predict", path, houses, "--level=0.999").numbers("lower")), 0, 1e5)
}
