package main

import (
	"strings"
	"testing"
)

func TestBenchPrintsALineForEachTiming(t *testing.T) {
	steps := temper(t, "bench", "--workload", "small", "--seconds", "0.01").stdout
	contains(t, steps, `{"workload":"small","peer":"temper","estimator":"weights","step_us":`, `"estimator":"local"`)
	if lines := strings.Count(steps, "\n"); lines != 2 {
		t.Errorf("got %d lines, want 2", lines)
	}
	contains(t, temper(t, "bench", "--workload", "small", "--job", "predict", "--seconds", "0.01").stdout, `"predict_ms":`)
	contains(t, temper(t, "bench", "--workload=small", "--activation=silu", "--seconds=0.01").stdout, `"step_us":`)
	try(t, "bench", "--workload", "huge").fails(exitUsage, "huge", "lenet")
	try(t, "bench", "--estimator", "exact").fails(exitUsage, "exact", "local")
}
