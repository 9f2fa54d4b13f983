// Package testenv finds what some tests need beyond Go, and skips them when it is absent.
package testenv

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Shared returns the path of a file in the folder "shared" beside the checkout.
func Shared(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs shared/%s beside the checkout", name)
	}
	return path
}

// Python returns the interpreter that TEMPER_PYTHON names, which has the peer libraries.
func Python(t testing.TB) string {
	t.Helper()
	python := os.Getenv("TEMPER_PYTHON")
	if python == "" {
		t.Skip("needs TEMPER_PYTHON")
	}
	return python
}

// Case is a reference value that was computed by an independent route.
type Case struct {
	Name   string
	Inputs json.RawMessage
	Value  json.RawMessage
	Tol    float64
}

// Reference returns the reference cases of the given name. There must be at least one.
func Reference(t testing.TB, name string) []Case {
	t.Helper()
	text, err := os.ReadFile(Shared(t, "reference/values.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []Case
	for _, c := range Decode[struct{ Values []Case }](t, text).Values {
		if c.Name == name {
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		t.Fatalf("no reference case is called %q", name)
	}
	return cases
}

// Decode reads a case's inputs or value as a T.
func Decode[T any](t testing.TB, text json.RawMessage) T {
	t.Helper()
	var v T
	if err := json.Unmarshal(text, &v); err != nil {
		t.Fatal(err)
	}
	return v
}

// Check fails the test unless got is within the case's tolerance of want.
func (c Case) Check(t testing.TB, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= c.Tol*max(1, math.Abs(want))) {
		t.Errorf("%s %s: got %v, want %v", c.Name, c.Inputs, got, want)
	}
}
