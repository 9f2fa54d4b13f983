package model

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// page builds the text of a Report. Tabs in its lines separate columns, which are aligned.
type page struct{ text strings.Builder }

func (p *page) line(format string, args ...any) { fmt.Fprintf(&p.text, format+"\n", args...) }

func (p *page) String() string {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, p.text.String())
	_ = w.Flush() // a Builder cannot fail
	return aligned.String()
}

// plain shortens a user's name or label, and keeps it from acting on a terminal.
func plain(text string) string {
	const most = 40
	runes := []rune(text)
	if len(runes) > most {
		runes = append(runes[:most-1], '…')
	}
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.Quote(string(runes))
	}
	return string(runes)
}

// short shows x to four significant digits, or to the unit if it has more digits than that.
func short(x float64) string {
	if a := math.Abs(x); a >= 1000 && a < 1e12 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

func thousandths(x float64) string { return fmt.Sprintf("%.3f", x) }

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// counted returns a count with its noun, which takes an s in the plural.
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// figure returns x for a field that is left out of JSON unless it is finite.
func figure(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}

// shown formats a figure, or gives a dash for one that does not apply.
func shown(x *float64, format func(float64) string) string {
	if x == nil {
		return "-"
	}
	return format(*x)
}

// listed quotes the first few of a user's names or labels.
func listed(texts []string) string {
	const most = 8
	var quoted []string
	for _, text := range texts[:min(len(texts), most)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", text))
	}
	if len(texts) > most {
		quoted = append(quoted, fmt.Sprint(len(texts)-most, " more"))
	}
	if n := len(quoted) - 1; n > 0 {
		return strings.Join(quoted[:n], ", ") + " and " + quoted[n]
	}
	return strings.Join(quoted, "")
}
