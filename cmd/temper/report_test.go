package main

import (
	"regexp"
	"strings"
	"testing"
)

// reportOn returns the page of a model, which must need nothing outside itself and show only finite numbers.
func reportOn(t *testing.T, args ...string) string {
	t.Helper()
	path := tempPath(t, "report.html")
	temper(t, append([]string{"report", "-o", path}, args...)...)
	page := readFile(t, path)
	if found := regexp.MustCompile(`<script|<img|<b>east|src=|url\(|http:|https:|NaN|Inf\b|ZgotmplZ|%!`).FindString(page); found != "" {
		t.Errorf("the report on %v holds %q", args, found)
	}
	return page
}

func TestReportOnNetworks(t *testing.T) {
	data, later, path := orders(t, 300, false), orders(t, 100, true), tempPath(t, "m.temper")
	for call, texts := range map[string][]string{
		"train y":                     {"Predicting y", "How often the intervals hold the truth", "&lt;b&gt;east", `class="band`, "The strongest paths"},
		"train price --transform log": {"of the log of the target"},
		"train y --loss absolute":     {"Each dot is a row"},
		"train grade":                 {"truth ↓", "How often the sets hold the truth"},
		"train paid --conformal 0.2":  {"That is guaranteed", "AUC"},
		"certify paid --draws 2000":   {"<blockquote>With 95% confidence", "predict --randomised", "certified loss"},
		"train noise --inclusion 1e-12 --hidden none --members 1 --noise-sd 100": {"every row the same answer"},
	} {
		fitOrders(t, data, path, call)
		contains(t, reportOn(t, path), "How well it predicts", "The columns that matter", "The pruned network", "Training loss")
		contains(t, reportOn(t, path, later), texts...)
	}
	try(t, "report", path, later).fails(exitUsage, "-o")
	try(t, "report", path, later, "-o", later).fails(exitUsage, "overwrite")
	fitOrders(t, data, path, "train noise")
	contains(t, reportOn(t, path, tempFile(t, "new.csv", strings.Replace(readFile(t, later), "noise", "other", 1))), "are not scored")
}

func TestReportKeepsNamesAsText(t *testing.T) {
	const name = "</title></text><script>x</script>"
	data := tempFile(t, "named.csv", strings.Replace(readFile(t, orders(t, 200, false)), "size,shop,when,gap,y", "<img src=x>,shop,when,gap,"+name, 1))
	path, out := tempPath(t, "m.temper"), tempPath(t, "r.html")
	temper(t, "train", data, "--target", name, "--alpha", "1", "--members", "1", "--steps", "200", "--hidden", "4", "--family", "gaussian", "-o", path)
	temper(t, "report", path, data, "-o", out)
	page := readFile(t, out)
	contains(t, page, "&lt;img src=x&gt;", "&lt;script&gt;")
	if strings.Contains(page, "<script") || strings.Contains(page, "<img") {
		t.Error("a name became markup")
	}
}

func TestReportOnHiddenModels(t *testing.T) {
	for _, c := range []struct{ kind, rows, alone, scored string }{
		{"mixture", "x,y,colour\n2.5,1,red\n0,,blue\n", "Share of the rows", "Where it places 2 rows"},
		{"hmm", "run,count\na,4\na,0\n", "mean stay", "rows placed clearly"},
		{"ratings", "user,item,rating\n007,i3,2\nnew,i3,3\n", "tastes found", "How often the intervals hold the truth"},
	} {
		path := "../../model/testdata/" + c.kind + ".temper"
		contains(t, reportOn(t, path), c.alone, "ELBO")
		contains(t, reportOn(t, path, tempFile(t, "rows.csv", c.rows)), c.scored)
	}
}
