package gibbs

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Job is one of several independent fits.
type Job struct {
	Problem  Problem
	Settings Settings
	// Run, if not nil, takes the place of Fitter.Finish, for a caller that saves and restores fits.
	Run func(context.Context, *Fitter) (*Posterior, error)
}

// FitAll fits the jobs in parallel and returns their posteriors, in order. Threads and progress, which
// may be nil, take the place of those in the jobs' settings, and progress counts the steps of all jobs.
func FitAll(ctx context.Context, jobs []Job, threads int, progress func(done, total int)) ([]*Posterior, error) {
	threads = workers(threads)
	meter := meter{done: make([]int, len(jobs)), report: progress}
	for _, job := range jobs {
		s, err := job.Settings.complete(job.Problem.Data.Len())
		if err != nil {
			return nil, err
		}
		meter.total += s.Steps
	}
	posteriors := make([]*Posterior, len(jobs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(threads)
	for i, job := range jobs {
		job.Settings.Threads = max(threads/len(jobs), 1)
		job.Settings.Progress = func(done, _ int) { meter.set(i, done) }
		if job.Run == nil {
			job.Run = func(ctx context.Context, f *Fitter) (*Posterior, error) { return f.Finish(ctx) }
		}
		group.Go(func() error {
			f, err := NewFitter(ctx, job.Problem, job.Settings)
			if err == nil {
				posteriors[i], err = job.Run(ctx, f)
			}
			return err
		})
	}
	return posteriors, group.Wait()
}

// meter adds up the progress of several fits.
type meter struct {
	mu         sync.Mutex
	done       []int
	sum, total int
	report     func(done, total int)
}

func (m *meter) set(fit, done int) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sum += done - m.done[fit]
	m.done[fit] = done
	m.report(m.sum, m.total)
}
