package main

import (
	"strings"
	"testing"

	"github.com/temper/temper/internal/kernel"
)

func TestHelpShowsAnExampleFirst(t *testing.T) {
	calls := [][]string{{}, {"--help"}, {"completion", "--help"}}
	for _, cmd := range new(app).commands() {
		calls = append(calls, []string{cmd.Name(), "--help"})
	}
	for _, call := range calls {
		if r := temper(t, call...); !strings.HasPrefix(r.stdout, "Example:\n  ") {
			t.Errorf("%s starts with %.40q", r.call, r.stdout)
		}
	}
}

func TestWrongCalls(t *testing.T) {
	for call, want := range map[string]string{
		"predcit":                           "predict",
		"help nope":                         "nope",
		"completion":                        "bash",
		"train d --target y -o -":           "name of a file",
		"train images -o m":                 "--labels",
		"predict m":                         "DATA is missing",
		"inspect a b":                       `unexpected argument "b"`,
		"eval m d --levle 1":                "--levle",
		"eval m d --level 90":               "between 0 and 1",
		"eval m d --level NaN":              "between 0 and 1",
		"eval m d --decimal x":              "--decimal",
		"eval m d --header 2 --no-header":   "no-header",
		"version --threads 0":               "--threads",
		"predict m data.csv -o ./data.csv":  "overwrite",
		"predict m data.csv -o m --top 300": "overwrite",
	} {
		r := try(t, strings.Fields(call)...)
		r.fails(exitUsage, want)
		if r.stdout != "" || strings.Count(r.stderr, "\n") > 2 {
			t.Errorf("%s printed %q and %q", r.call, r.stdout, r.stderr)
		}
	}
}

func TestBadFiles(t *testing.T) {
	data := tempFile(t, "data.csv", "x,y\n1,2\n3,4\n")
	try(t, "inspect", "absent.temper").fails(exitFailed, "absent.temper", "no such file")
	try(t, "predict", data, data).fails(exitFailed, data, "not a Temper model")
	try(t, "predict", "m", data, "-o", data).fails(exitUsage, "overwrite")
	try(t, "predict", "m", data, "-o", tempPath(t, "absent/out.csv")).fails(exitFailed, "does not exist")
}

func TestVersion(t *testing.T) {
	contains(t, temper(t, "version").stdout, kernel.Name())
	if o := temper(t, "version", "--json").json(); o.at("kernels") != kernel.Name() || o.at("warnings") == nil {
		t.Errorf("got %v", o)
	}
}

func TestCompletion(t *testing.T) {
	contains(t, temper(t, "completion", "bash").stdout, "__start_temper")
	contains(t, temper(t, "__complete", "eval", "--dates", "").stdout, "dmy\nmdy\n")
}
