package latent_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/temper/temper/latent"
)

// hill halves its distance from its top at each sweep.
type hill struct{ top, below float64 }

func (h *hill) Sweep(int) float64 {
	h.below /= 2
	return h.top - h.below
}

func climb(ctx context.Context, s latent.Settings) (*hill, latent.Ascent, error) {
	return latent.Ascend(ctx, 1, []int{3, 1, 2, 3}, s, func(size, start int, _ *rand.Rand) *hill {
		return &hill{top: -math.Abs(float64(size-2)) - math.Abs(float64(start-5)), below: 1e6}
	})
}

func TestAscendFindsTheBestStartAndSize(t *testing.T) {
	var sweeps int
	best, a, err := climb(t.Context(), latent.Settings{Progress: func(p latent.Progress) { sweeps = p.Sweeps }})
	if err != nil || best.top != 0 || !a.Converged || a.ELBO < -1e-5 || len(a.Candidates) != 3 || a.Candidates[1].ELBO != a.ELBO {
		t.Errorf("got %+v, %+v, %v", best, a, err)
	}
	if all := 3 * 8 * len(a.Trace); sweeps == 0 || sweeps >= all {
		t.Errorf("%d sweeps, of the %d that running every start to its end takes", sweeps, all)
	}
}

func TestTheCapIsNotConvergence(t *testing.T) {
	var last latent.Progress
	_, a, err := climb(t.Context(), latent.Settings{MaxSweeps: 30, Progress: func(p latent.Progress) { last = p }})
	if err != nil || a.Converged || len(a.Trace) != 30 || last.Left != 0 {
		t.Errorf("got %+v, %+v, %v", a, last, err)
	}
}

func TestAscendErrors(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, _, err := climb(ctx, latent.Settings{Progress: func(latent.Progress) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	for _, s := range []latent.Settings{{Alpha: -1}, {Alpha: math.NaN()}, {Starts: -1}, {MaxSweeps: -1}} {
		if _, _, err := climb(t.Context(), s); err == nil {
			t.Errorf("%+v was accepted", s)
		}
	}
	if _, _, err := latent.Ascend(t.Context(), 1, []int{1}, latent.Settings{}, func(int, int, *rand.Rand) *hill {
		return &hill{top: math.NaN()}
	}); err == nil {
		t.Error("an ELBO of NaN was accepted")
	}
}
