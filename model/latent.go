package model

import (
	"cmp"
	"slices"

	"github.com/temper/temper/latent"
)

// AscentOptions controls the coordinate ascent of a [Mixture], an [HMM] or [Ratings].
// The zero value is ready to use.
type AscentOptions struct {
	// Settings has the defaults that its package gives.
	latent.Settings
	// Progress, if not nil, is told the sweeps that are done or no longer needed.
	Progress ProgressFunc
}

// settings checks the options, and the sizes that the named flag gave.
func (o AscentOptions) settings(flag string, sizes ...int) (latent.Settings, error) {
	s := o.Settings
	if _, err := s.WithDefaults(); err != nil {
		return s, &OptionError{err.Error()}
	}
	if slices.ContainsFunc(sizes, func(k int) bool { return k < 1 || k > latent.MaxSize }) {
		return s, optionErrorf("--%s must lie from 1 to %d", flag, latent.MaxSize)
	}
	s.Alpha = cmp.Or(s.Alpha, 1)
	if o.Progress != nil {
		var total int
		s.Progress = func(p latent.Progress) {
			total = max(total, p.Sweeps+p.Left)
			o.Progress("fitting", total-p.Left, total)
		}
	}
	return s, nil
}

// ascentRecord is what the file of any model with hidden variables records of its fit.
type ascentRecord struct {
	Rows  int     `json:"rows"`
	Alpha float64 `json:"alpha"`
	Notes []Note  `json:"notes"`
}

// review warns of a search that may have stopped short. The flag gave its sizes.
func (f *ascentRecord) review(a latent.Ascent, flag string) {
	if !a.Converged {
		f.Notes = append(f.Notes, warning("not-converged", nil, "the fit had not converged after %s; raise --sweeps", counted(len(a.Trace), "sweep")))
	}
	if n := len(a.Candidates); n > 1 && a.Candidates[n-1].ELBO == a.ELBO {
		f.Notes = append(f.Notes, warning("largest-size", nil, "the largest size tried, %d, was the best; try more with --%s", a.Candidates[n-1].Size, flag))
	}
}

// AscentSummary is the part of a summary that describes the fit.
type AscentSummary struct {
	Kind      string    `json:"kind"`
	Rows      int       `json:"rows"`
	Alpha     float64   `json:"alpha"`
	ELBO      float64   `json:"elbo"`
	Trace     []float64 `json:"trace"`
	Converged bool      `json:"converged"`
}

func (f *ascentRecord) summary(kind string, a latent.Ascent) AscentSummary {
	return AscentSummary{kind, f.Rows, f.Alpha, a.ELBO, slices.Clone(a.Trace), a.Converged}
}

func (s AscentSummary) describe(p *page) {
	end := "converged"
	if !s.Converged {
		end = "not converged"
	}
	p.line("ELBO %.1f at alpha %v, %s after %s", s.ELBO, s.Alpha, end, counted(len(s.Trace), "sweep"))
}

// forLatent completes the options for a kind of model that draws no weights.
func (o PredictOptions) forLatent(kind string) (PredictOptions, error) {
	switch {
	case o.Randomised:
		return o, optionErrorf("--randomised is for networks, and this model is of the kind %q", kind)
	case o.Top != 0 && kind != ratingsKind:
		return o, optionErrorf("--top is for ratings, and this model is of the kind %q", kind)
	}
	return o.complete()
}

// latentBatch is the number of rows that a model with hidden variables reads at a time.
const latentBatch = 8192
