package experiments

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/experiments/figure"
	"github.com/temper/temper/experiments/grid"
)

// Report implements [Experiment]. In summary.json, "curves" has an entry for each function and
// method, and "hidden" has the same for functions among irrelevant inputs.
func (e *Holder) Report(rows grid.Rows) Report {
	errors := Table{
		Name: "errors",
		Title: fmt.Sprintf("Squared error at n = %d, of the mean and of the draws, and its slope in n",
			slices.Max(e.Sizes)),
		Columns: []string{
			"function", "beta", "d", "inputs", "method",
			"error", "ratio", "slope", "draw_error", "draw_slope", "theory",
		},
	}
	curves := map[string]*Table{"curves": {}, "hidden": {}}
	rates, fits := figure.Figure{Name: "holder"}, figure.Figure{Name: "fits"}
	for _, target := range rows.By("function", "beta", "d", "inputs") {
		beta, d, inputs := target[0].Float("beta"), int(target[0].Float("d")), int(target[0].Float("inputs"))
		panel, key := figure.Panel{X: "n", Y: "squared error", LogX: true, LogY: true}, "curves"
		panel.Title = fmt.Sprintf("%s, β = %v, d = %d", target[0].Text("function"), beta, d)
		if inputs > d {
			panel.Title, key = fmt.Sprintf("%s of %d", panel.Title, inputs), "hidden"
		}
		theory := bound.HolderExponent(beta, d)
		smoother := Mean(target.Where("method", oracleMethod).Where("n", slices.Max(e.Sizes)).Floats("error"))
		for _, method := range target.By("method") {
			curve := NewCurve(method, "n", "error")
			panel.Series = append(panel.Series, curve.Series(method[0].Text("method")))

			largest := method.Where("n", slices.Max(e.Sizes))
			line := Means("", largest, errors.Columns[:5], "error", "draw_error", "kept").Rows[0]
			line["slope"], line["theory"] = curve.Slope(), theory
			if draws := NewCurve(method, "n", "draw_error"); draws.Y != nil {
				line["draw_slope"] = draws.Slope()
			}
			line["ratio"] = line["error"].(Estimate).Value / smoother.Value
			errors.Rows = append(errors.Rows, line)
			curves[key].Rows = append(curves[key].Rows, wholeCurve(line, method))
		}
		first := NewCurve(target.By("method")[0], "n", "error")
		panel.Series = append(panel.Series,
			first.Guide("n^(−2β/(2β+d))", func(n float64) float64 { return math.Pow(n, theory) }),
			first.Guide("the same times log²n", func(n float64) float64 { return bound.HolderRate(int(n), beta, d) }))
		rates.Panels = append(rates.Panels, panel)

		n := slices.Sorted(slices.Values(e.Sizes))[len(e.Sizes)/2]
		drawn := slices.DeleteFunc(target.Where("n", n), func(r grid.Row) bool { return r["mean"] == nil })
		for _, row := range drawn {
			fits.Panels = append(fits.Panels, fitPanel(row))
		}
		fits.Columns = max(fits.Columns, len(drawn))
	}
	report := Report{
		Tables:  []Table{errors},
		Notes:   []string{"ratio compares with the error of local-linear, and theory is −2β/(2β+d)."},
		Figures: []figure.Figure{rates},
		Summary: map[string]any{"curves": curves["curves"].records(), "hidden": curves["hidden"].records()},
	}
	if fits.Panels != nil {
		report.Figures = append(report.Figures, fits)
	}
	if e.Alpha >= 1 {
		report.Notes = append(report.Notes, "The theorem needs α below 1, so it says nothing of these fits.")
	}
	return report
}

// wholeCurve returns a line of the table with lists, over n, in place of its figures at the largest n.
func wholeCurve(line grid.Row, rows grid.Rows) grid.Row {
	whole := maps.Clone(line)
	for _, name := range []string{"error", "draw_error", "kept"} {
		delete(whole, name)
		if c := NewCurve(rows, "n", name); c.Y != nil {
			whole["n"], whole[name] = c.X, c.Y
			if !floats.HasNaN(c.SE) {
				whole[name+"_se"] = c.SE
			}
		}
	}
	return whole
}

// fitPanel draws a fit of one input with its 90% band.
func fitPanel(row grid.Row) figure.Panel {
	const z = 1.645
	x, f, mean, sd := row.List("x"), row.List("f"), row.List("mean"), row.List("sd")
	order := make([]int, len(x))
	floats.Argsort(x, order)
	truth := figure.Series{Label: "true function", Style: figure.Line, X: x}
	fit := figure.Series{Label: "posterior mean and 90% band", Style: figure.Line, X: x}
	for _, i := range order {
		truth.Y, fit.Y = append(truth.Y, f[i]), append(fit.Y, mean[i])
		fit.Lower, fit.Upper = append(fit.Lower, mean[i]-z*sd[i]), append(fit.Upper, mean[i]+z*sd[i])
	}
	data := figure.Series{Label: "some of the rows", Style: figure.Points, X: row.List("train_x"),
		Y: row.List("train_y")}
	return figure.Panel{
		Title: fmt.Sprintf("%s on %s, β = %s, n = %s", row.Text("method"), row.Text("function"), row.Text("beta"),
			row.Text("n")),
		X: "x", Y: "y", Series: []figure.Series{data, truth, fit},
	}
}
