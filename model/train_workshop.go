package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/gibbs"
)

// workshop runs and scores the fits of one training, with its threads, progress and checkpoint.
type workshop struct {
	*trainingSet
	level      float64
	seed       uint64
	threads    int
	progress   ProgressFunc
	checkpoint *checkpoint // nil if there is none
}

func newWorkshop(s *trainingSet, o Options, candidates [][]int) (w *workshop, err error) {
	w = &workshop{trainingSet: s, level: o.Level, seed: o.Seed, threads: cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), progress: o.Progress}
	if w.progress == nil {
		w.progress = func(string, int, int) {}
	}
	if o.Checkpoint != "" {
		w.checkpoint, err = openCheckpoint(o.Checkpoint, s.fingerprint(), o.fingerprint(candidates))
	}
	return w, err
}

// fitAll fits the jobs in parallel. Stage names them in the progress.
func (w *workshop) fitAll(ctx context.Context, stage string, jobs []gibbs.Job) ([]*gibbs.Posterior, error) {
	if w.checkpoint != nil {
		jobs = slices.Clone(jobs)
		for i := range jobs {
			jobs[i].Run = w.checkpoint.nextFit()
		}
	}
	posteriors, err := gibbs.FitAll(ctx, jobs, w.threads, func(done, total int) { w.progress(stage, done, total) })
	if w.checkpoint != nil {
		err = cmp.Or(w.checkpoint.save(), err)
	}
	if errors.Is(err, gibbs.ErrDiverged) {
		err = fmt.Errorf("%w (--lr sets the learning rate)", err)
	}
	return posteriors, err
}

// inParallel calls do for each number below n, on up to threads goroutines.
func inParallel(ctx context.Context, n, threads int, do func(i int) error) error {
	if n == 1 {
		return do(0)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(threads, runtime.GOMAXPROCS(0)))
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(i)
		})
	}
	return group.Wait()
}
