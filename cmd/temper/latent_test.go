package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// drawnTable writes a table of n lines that line draws.
func drawnTable(t *testing.T, header string, n int, line func(i int, rng *rand.Rand) string) string {
	lines, rng := []string{header}, rand.New(rand.NewPCG(uint64(n), 1))
	for i := range n {
		lines = append(lines, line(i, rng))
	}
	return tempFile(t, "data.csv", strings.Join(lines, "\n")+"\n")
}

func threeGroups(t *testing.T) string {
	return drawnTable(t, "id,x,y,same,label", 600, func(i int, rng *rand.Rand) string {
		return fmt.Sprintf("%d,%.4f,%.1f,7,%c", i+1, float64(i%3*10)+rng.NormFloat64(), 1e3*(float64(i%3%2*8)+rng.NormFloat64()), 'a'+i%3)
	})
}

func TestMixture(t *testing.T) {
	data, file, again := threeGroups(t), tempPath(t, "m.temper"), tempPath(t, "m.temper")
	r := temper(t, "mixture", data, "-o", file, "--json", "--threads", "1")
	fit := r.json()
	if fit.number("components") != 3 || fit["converged"] != true || len(fit.list("candidates")) != 8 ||
		fit.number("candidates.2.elbo") != fit.number("elbo") || len(fit.list("groups.0.columns")) != 2 || fit.at("trace.1") == nil {
		t.Errorf("got %v", fit)
	}
	contains(t, r.stderr, `"id" looks like an id`, `"same" is constant`, `"label" holds no plain numbers`)
	within(t, "the third mean", fit.number("groups.2.columns.0.mean"), 19.7, 20.3)
	if summary := temper(t, "mixture", data, "-o", again, "--threads", "3").stdout; readFile(t, file) != readFile(t, again) || summary != temper(t, "inspect", file).stdout {
		t.Error("the threads changed the model, or inspect differs from the fit")
	}

	p := temper(t, "predict", file, data, "--keep", "label")
	labels := p.column("label")
	for i, group := range p.numbers("prediction") {
		if labels[i][0] != byte('a'+group-1) {
			t.Fatalf("row %d, a %s, is in group %v", i, labels[i], group)
		}
	}
	truth := -math.Log(3 * 2 * math.Pi * math.E * 1e3)
	within(t, "log_likelihood", temper(t, "eval", file, data, "--json").json().number("log_likelihood"), truth-0.1, truth+0.1)

	gap := temper(t, "predict", file, tempFile(t, "new.csv", "y,x\n0,\n0,20\n"))
	within(t, "p_1 without x", gap.numbers("p_1")[0], 0.4, 0.6)
	within(t, "p_3", gap.numbers("p_3")[1], 0.999, 1)
	contains(t, gap.stderr, `"x" has 1 cell with no value`)
	try(t, "predict", file, tempFile(t, "new.csv", "y,z\n0,1\n")).fails(1, `"x"`)
	try(t, "predict", file, data, "--top", "3").fails(2, "--top")
}

func TestMixtureOptions(t *testing.T) {
	data, file := threeGroups(t), tempPath(t, "m.temper")
	fit := temper(t, "mixture", data, "--columns", "label,x", "--components", "2,3", "--covariance", "diagonal", "--alpha", "0.5", "-o", file, "--json").json()
	if fit.at("groups.1.columns.0.label") != "b" || fit.warning("largest-size") == nil || fit.number("alpha") != 0.5 {
		t.Errorf("got %v", fit)
	}
	contains(t, temper(t, "predict", file, tempFile(t, "new.csv", "label,x\nB ,10\nz,0\n")).stderr, `"label" has 1 cell with a label that the fit never saw`)
	if fit := temper(t, "mixture", data, "--components", "6", "--sweeps", "2", "--json").json(); fit["converged"] != false || fit.warning("not-converged") == nil {
		t.Errorf("got %v", fit)
	}
	few := tempFile(t, "few.csv", "a,b\n1.5,2\n1.5,2\n3,-4\n5,\n")
	if fit := temper(t, "mixture", few, "--components", "8", "--json").json(); math.IsNaN(fit.number("elbo")) || fit.warning("incomplete-rows") == nil {
		t.Errorf("got %v", fit)
	}
	slip := tempFile(t, "slip.csv", readFile(t, data)+"601,1e7,0,7,a\n")
	contains(t, temper(t, "mixture", slip, "--components", "3").stderr, `warning: column "x" has values so far out`, "line 602")

	try(t, "mixture", few, "--emission", "poisson", "--columns", "b").fails(1, "line 4", `"b"`, "not a count")
	try(t, "mixture", data, "--columns", "same").fails(1, "two different values")
	try(t, "mixture", data, "--columns", "x,nope").fails(1, "nope")
	try(t, "mixture", data, "--columns", "x,X").fails(2, "twice")
	try(t, "mixture", data, "-o", data).fails(2, "overwrite")
	for _, sizes := range []string{"0", "5-2", "many", "1-999999999999", ""} {
		try(t, "mixture", data, "--components", sizes).fails(2, "--components")
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	tryWith(stopped, t, "", "mixture", data).fails(130)
}

func TestHMM(t *testing.T) {
	// The rows of two machines alternate, and one is busy while the other is idle.
	state := func(i int) int { return (i/80 + i) % 2 }
	data := drawnTable(t, "machine,jobs", 9000, func(i int, rng *rand.Rand) string {
		jobs := 0
		for range 100 {
			if rng.IntN(100) < 1+14*state(i) {
				jobs++
			}
		}
		return fmt.Sprintf("%s,%d", []string{"7", "007"}[i%2], jobs)
	})
	file := tempPath(t, "h.temper")
	fit := temper(t, "hmm", data, "--columns", "jobs", "--emission", "poisson", "--sequence", "machine", "--states", "1-3", "--starts", "2", "-o", file, "--json").json()
	if fit.number("states") != 2 || fit.number("candidates.2.states") != 3 {
		t.Fatalf("got %v", fit)
	}
	within(t, "the chance of staying", fit.number("transition.0.0"), 0.97, 0.98)
	within(t, "the busy rate", fit.number("groups.1.columns.0.mean"), 14.7, 15.3)
	p, wrong := temper(t, "predict", file, data), 0
	first, second := p.numbers("p_1"), p.numbers("p_2")
	for i, got := range p.numbers("prediction") {
		if int(got) != state(i)+1 {
			wrong++
		}
		within(t, "a row's probabilities", first[i]+second[i], 1-1e-9, 1+1e-9)
	}
	within(t, "wrong states", float64(wrong), 0, 10)
	within(t, "log_likelihood", temper(t, "eval", file, data, "--json").json().number("log_likelihood"), fit.number("elbo")/9000, fit.number("elbo")/9000+0.01)
	contains(t, temper(t, "inspect", file).stdout, "2 states", "moves to 2")

	try(t, "predict", file, tempFile(t, "new.csv", "machine,jobs\na,1\n,2\n")).fails(1, "line 3", "no sequence")
	try(t, "predict", file, tempFile(t, "new.csv", "jobs\n1\n")).fails(1, "machine")
	try(t, "hmm", data).fails(2, "columns")
	try(t, "hmm", data, "--columns", "jobs", "--sequence", "jobs").fails(2, "--sequence")
}

func TestHMMOfManySymbols(t *testing.T) {
	data := drawnTable(t, "text,word", 401, func(i int, _ *rand.Rand) string { return fmt.Sprintf("%d,w%d", i/400, i%200) })
	fit := temper(t, "hmm", data, "--columns", "word", "--sequence", "text", "--states", "5", "--json").json()
	for from := range 5 {
		var sum float64
		for to := range 5 {
			sum += fit.number(fmt.Sprintf("transition.%d.%d", from, to))
		}
		within(t, "a row of moves", sum, 1-1e-12, 1+1e-12)
	}
	within(t, "ELBO", fit.number("elbo"), -3000, -1000)
}

// taste is a matrix of rank 2.
func taste(user, item int) float64 { return 3 + math.Cos(float64(user-item)) }

func TestComplete(t *testing.T) {
	ratings := func(n int) string {
		return drawnTable(t, "who,film,stars,when", n, func(i int, rng *rand.Rand) string {
			user, item := rng.IntN(80), rng.IntN(60)
			return fmt.Sprintf("u%d,%d,%.2f,%d", user, item, taste(user, item)+0.2*rng.NormFloat64(), i)
		})
	}
	data, file := ratings(2000), tempPath(t, "r.temper")
	r := temper(t, "complete", data, "-o", file, "--json")
	if fit := r.json(); fit.number("rank") != 2 || fit["converged"] != true || fit.number("users") != 80 {
		t.Errorf("got %v", fit)
	}
	contains(t, r.stderr, `"who", "film" and "stars" were taken`, "with its mean rating")
	scores := temper(t, "eval", file, ratings(3000), "--json").json()
	within(t, "rmse", scores.number("rmse"), 0.19, 0.24)
	within(t, "coverage", scores.number("coverage"), 0.85, 0.93)
	within(t, "log_likelihood", scores.number("log_likelihood"), 0, 0.25)

	top := temper(t, "predict", file, tempFile(t, "users.csv", "who\nu3\nnew\nu3\n"), "--top", "4")
	if !slices.Equal(top.numbers("rank"), []float64{1, 2, 3, 4, 1, 2, 3, 4}) {
		t.Fatalf("got %s", top.stdout)
	}
	for _, item := range top.numbers("item")[:4] {
		if taste(3, int(item)) < 3.7 || strings.Contains(readFile(t, data), fmt.Sprintf("\nu3,%v,", item)) {
			t.Errorf("item %v is poor, or was rated", item)
		}
	}
	if temper(t, "complete", data, "--rank", "1", "--json").json().warning("largest-size") == nil {
		t.Error("no warning that rank 1 may be too low")
	}
	try(t, "complete", data, "--columns", "who,film").fails(2, "three")
	try(t, "complete", data, "--columns", "film,stars,who").fails(1, "line 2", "who")
	try(t, "complete", tempFile(t, "unclear.csv", "a,b,c,d\n1,1,1,1\n1,2,3,4\n")).fails(1, "--columns", "--wide")
}

func TestCompleteKeepsIDsAsText(t *testing.T) {
	data := drawnTable(t, "user,item,rating", 25, func(i int, rng *rand.Rand) string {
		if i == 24 {
			return "once,1,3"
		}
		return fmt.Sprintf("%s,%d,%.1f", []string{"7", "007", "ann"}[i%3], i/3, []float64{1, 5, 3}[i%3]+0.3*rng.NormFloat64())
	})
	file := tempPath(t, "r.temper")
	temper(t, "complete", data, "-o", file)
	p := temper(t, "predict", file, tempFile(t, "new.csv", "user,item\n7,1\n007,1\nann,1\nonce,1\n07,1\n7,new\n"))
	within(t, "user 7", p.numbers("prediction")[0], 0.5, 1.5)
	within(t, "user 007", p.numbers("prediction")[1], 4.5, 5.5)
	if sd := p.numbers("sd"); sd[4] <= slices.Max(sd[:4]) || sd[5] <= sd[0] {
		t.Errorf("unknown ids are no less certain: %v", sd)
	}
	contains(t, p.stderr, `"user" has 1 cell with an unknown id`, `"item" has 1 cell`)
}

func TestCompleteWide(t *testing.T) {
	for _, c := range []struct {
		id   bool
		unit float64
	}{{true, 1}, {false, 1}, {true, 1000}} {
		header := "i0,i1,i2,i3,i4,i5,i6,i7,i8,i9"
		unit := func(item int) float64 { return []float64{1, c.unit}[item%2] }
		if c.id {
			header = "name," + header
		}
		data := drawnTable(t, header, 60, func(user int, rng *rand.Rand) string {
			var cells []string
			if c.id {
				cells = append(cells, fmt.Sprint("u", user+1))
			}
			for item := range 10 {
				cell := fmt.Sprintf("%.3f", unit(item)*(taste(user, item)+0.05*rng.NormFloat64()))
				if (user+item)%5 == 0 {
					cell = []string{"", "?"}[user%2]
				}
				cells = append(cells, cell)
			}
			return strings.Join(cells, ",")
		})
		file := tempPath(t, "w.temper")
		temper(t, "complete", data, "-o", file)
		p := temper(t, "predict", file, data)
		users, items, got := p.column("user"), p.column("item"), p.numbers("prediction")
		if len(got) != 120 {
			t.Fatalf("%+v: %d answers, want 120", c, len(got))
		}
		for i := range got {
			var user, item int
			if _, err := fmt.Sscan(strings.Trim(users[i], "u")+" "+items[i][1:], &user, &item); err != nil {
				t.Fatal(err)
			}
			within(t, "a filled cell's error", got[i]/unit(item)-taste(user-1, item), -0.2, 0.2)
		}
		long := temper(t, "predict", file, tempFile(t, "long.csv", "user,item\n"+users[9]+","+items[9]+"\n"))
		within(t, "the same cell from a long table", long.numbers("prediction")[0], got[9], got[9])
		within(t, "rows scored", temper(t, "eval", file, data, "--json").json().number("rows"), 480, 480)
	}
}
