package validate

import (
	"context"
	"slices"

	"github.com/temper/temper/internal/parallel"
	"github.com/temper/temper/model/internal/ensemble"
	"github.com/temper/temper/model/internal/head"
	"github.com/temper/temper/model/internal/list"
	"github.com/temper/temper/model/internal/metrics"
)

// teams gathers the fits that left out the same rows. Together they show there how a mixture does.
//
// In time each stands alone. The race has then seen every stretch that is held out, and so few stretches would flatter
// the mixture that it chose on them.
func (v *Validator) teams(fits []Member) (teams [][]Member) {
	if v.Time != "" {
		return slices.Collect(slices.Chunk(fits, 1))
	}
	for _, m := range fits {
		k := slices.IndexFunc(teams, func(team []Member) bool {
			return slices.Equal(team[0].Held, m.Held) && slices.Equal(team[0].Train, m.Train)
		})
		if k < 0 {
			k, teams = len(teams), append(teams, nil)
		}
		teams[k] = append(teams[k], m)
	}
	return teams
}

// heldDraws is about the number of draws that a team shares.
const heldDraws = 32

// heldRows returns each team's forecasts for the rows that it left out, with weights whose mean is 1.
func (v *Validator) heldRows(ctx context.Context, h head.Head, teams [][]Member) ([]head.Row, error) {
	parts := make([][]head.Row, len(teams))
	cluster := v.clusters()
	err := parallel.For(ctx, len(teams), v.Threads, func(k int) error {
		for _, row := range teams[k][0].Held {
			r := head.Row{Index: row}
			if v.Time != "" {
				r.Stretch = 1 + k*stretches + cluster(row)
			}
			parts[k] = append(parts[k], r)
		}
		return v.forecast(ctx, h, ensemble.New(heldDraws, Posteriors(teams[k])...), parts[k], 1)
	})
	return normalised(slices.Concat(parts...)), err
}

// normalised gives the rows weights whose mean is 1.
func normalised(rows []head.Row) []head.Row {
	var weight metrics.Mean
	for _, r := range rows {
		weight.Add(r.Weight, 1)
	}
	for i := range rows {
		rows[i].Weight /= weight.Value()
	}
	return rows
}

// forecast fills in rows that have only their places.
func (v *Validator) forecast(ctx context.Context, h head.Head, from ensemble.Drawer, rows []head.Row,
	threads int) error {
	d := v.Data.Subset(list.Map(rows, func(r head.Row) int { return r.Index }))
	return head.Each(ctx, h, from, d, threads, func(i int, f head.Forecast) {
		rows[i].Forecast = f.Keep()
		rows[i].Y = head.Targets(d, i)
		rows[i].Weight = d.RowWeight(i)
	})
}

// crossScore scores each third of the rows' clusters, which are numbered from 0, with a calibration
// on the other two. So the figures owe nothing to the calibration, unless there is only one cluster.
func (v *Validator) crossScore(ctx context.Context, h head.Head, rows []head.Row,
	cluster []int) ([]metrics.Outcome, error) {
	outcomes := make([]metrics.Outcome, len(rows))
	parts := min(slices.Max(cluster)+1, 3)
	err := parallel.For(ctx, parts, v.Threads, func(part int) error {
		others := make([]head.Row, 0, len(rows))
		for i, r := range rows {
			if cluster[i]%parts != part || parts == 1 {
				others = append(others, r)
			}
		}
		calibrated := h.Calibrate(others)
		reach, err := calibrated.Reach(v.Level)
		for i, r := range rows {
			if cluster[i]%parts == part {
				outcomes[i] = calibrated.Score(r.Forecast, r.Y, reach)
				outcomes[i].Weight = r.Weight
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return outcomes, head.Measure(h, outcomes)
}
