package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/temper/temper/experiments"
)

// smallExperiment returns a quick call with an awkward number, which must reach Slurm's tasks whole.
func smallExperiment(dir string, more ...string) []string {
	return slices.Concat([]string{
		"experiment", "selection", "--quick", "--alpha", "0.123456789", "--alpha", "0.5", "--sizes", "20,40", "--seed", "7",
		"--fits", "0", "-o", dir,
	}, more)
}

func sameResults(t *testing.T, a, b string) {
	t.Helper()
	for _, name := range []string{"results.csv", "summary.json", "selection.svg", "selection.png"} {
		if readFile(t, filepath.Join(a, name)) != readFile(t, filepath.Join(b, name)) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestExperimentInShards(t *testing.T) {
	local, shared := t.TempDir(), t.TempDir()
	summary := temper(t, smallExperiment(local, "--json")...).json()
	if summary.number("cells") != 16 || summary.number("risks.3.n") != 40 || summary.number("settings.repeats") != 2 {
		t.Error(summary)
	}
	temper(t, smallExperiment(shared, "--decay", "1")...)
	contains(t, temper(t, smallExperiment(shared, "--shard", "2/2")...).stdout, "8 of 16 cells")
	try(t, smallExperiment(shared, "--merge")...).fails(exitFailed, "8 of 16 cells have no result", "alpha=0.123456789 n=20 replicate=1")
	contains(t, temper(t, smallExperiment(shared, "--shard", "1/2", "--threads", "1")...).stdout, "risk is at most bound in 4 of 4")
	sameResults(t, local, shared)
}

func TestExperimentOnSlurm(t *testing.T) {
	if os.Getenv("TEMPER_SLURM") == "" {
		t.Skip("needs TEMPER_SLURM=1 and a Slurm to submit to, such as that of .ci/slurm")
	}
	program, local, cluster := tempPath(t, "my temper"), t.TempDir(), tempPath(t, "it's $(100%j) mine")
	if out, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	out, err := exec.Command(program, smallExperiment(cluster, "--slurm", "--tasks", "2", "--wait", "--sbatch=--time=5")...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	logs, _ := filepath.Glob(filepath.Join(cluster, "slurm", "merge-*.log"))
	if len(logs) != 1 {
		t.Fatalf("the merge job left the logs %q", logs)
	}
	contains(t, readFile(t, logs[0]), "risk is at most bound")
	temper(t, smallExperiment(local)...)
	sameResults(t, local, cluster)
}

func TestExperimentRefusals(t *testing.T) {
	for want, args := range map[string][]string{
		"NAME is missing":          {},
		`no experiment "holdre"`:   {"holdre", "--quick"},
		"0 < alpha < 1":            {"toy", "--alpha", "1"},
		"not a shard":              {"toy", "--shard", "0/2"},
		"--tasks needs --slurm":    {"toy", "--tasks", "2"},
		"--sizes must be":          {"holder", "--sizes", "1000000000"},
		"listed twice":             {"holder", "--sizes", "64,64"},
		"--methods takes":          {"holder", "--methods", "lasso"},
		"not an integer":           {"holder", "--beta", "2"},
		"numbers between commas":   {"holder", "--beta", "half"},
		"--inputs must be from 2 ": {"holder", "--dim", "2", "--inputs", "1"},
	} {
		dir := tempPath(t, "results")
		try(t, slices.Concat([]string{"experiment"}, args, []string{"-o", dir})...).fails(exitUsage, want)
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%q wrote something", args)
		}
	}
	for _, entry := range experiments.All() {
		contains(t, temper(t, "experiment", entry.Name, "--help").stdout, "Example:", "--shard")
	}
}
