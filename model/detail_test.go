package model

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/model/internal/summary"
)

// Hidden layers alone miss most of this function, whose sd is about 1.
func TestDefaultTrainingFindsFineDetail(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	draw := func(n int, noise float64) *table.Table {
		rows := make([]map[string]any, n)
		for i := range rows {
			a, b := rng.Float64(), rng.Float64()
			f := math.Sin(170*a*a) + math.Sin(9*a)*math.Sin(14*b)
			rows[i] = map[string]any{"a": 40 * a, "b": b, "idle": rng.Float64(), "y": 10 + f + noise*rng.NormFloat64()}
		}
		result, err := table.FromValues(rows...)
		succeed(t, err)
		return result
	}
	n, err := Train(t.Context(), draw(3000, 0.2), Options{Target: "y", Effort: 0.05, Steps: 300, Seed: 1})
	succeed(t, err)
	test := draw(200, 0)
	loaded, err := Load(bytes.NewReader(saved(t, n)))
	succeed(t, err)
	rmse := *scoreOn(t, n, test, PredictOptions{}).RMSE
	between(t, "the RMSE against the truth", rmse, 0, 0.13)
	closeTo(t, "that of the saved model", *scoreOn(t, loaded.(*Network), test, PredictOptions{}).RMSE, rmse, 0)
	idle := slices.IndexFunc(n.Describe().Inputs, func(in summary.Input) bool { return in.Name == "idle" })
	between(t, "the idle column's inclusion", n.Describe().Inputs[idle].Inclusion, 0, 0.5)
	checkExport(t, n, test)
	_, err = WriteReport(t.Context(), &bytes.Buffer{}, n, test, PredictOptions{})
	succeed(t, err)
}
