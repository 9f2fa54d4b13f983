package experiments

import (
	"testing"

	"github.com/temper/temper/internal/testenv"
)

func TestLinearClassifiersAreNearThePublishedOnes(t *testing.T) {
	e := newLinear(true)
	e.Data, e.Sets = testenv.Shared(t, "data"), []string{"pima"}
	type row struct {
		Method                  string
		Error, Published, Bound float64
		DrawError               float64 `json:"draw_error"`
	}
	rows := summarise[struct{ Errors []row }](t, e).Errors
	if len(rows) != len(linearMethods) {
		t.Fatal(rows)
	}
	for _, r := range rows {
		if r.Error < 15 || r.Error > 24 || r.Published == 0 || r.DrawError < r.Error-2 || r.Bound < r.DrawError ||
			r.Bound > 90 {
			t.Errorf("%+v", r)
		}
	}
}
