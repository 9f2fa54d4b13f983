package main

import (
	"os"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/parallel"
	"github.com/temper/temper/model"
)

// ahead is a source that reads its next batch while the last one is answered.
type ahead struct {
	model.Source
	enabled bool
	// reading, if not nil, is closed once next and err are set.
	reading chan struct{}
	next    *table.Table
	err     error
}

// readAhead returns the rows of a file as such a source, if there is a core for it. A pipe is read only when asked,
// since a read might never end.
func (a *app) readAhead(path string, rows *table.Reader) *ahead {
	info, err := os.Stat(path)
	ends := path != "-" && err == nil && (info.Mode().IsRegular() || info.IsDir())
	return &ahead{Source: rows, enabled: ends && parallel.Threads(a.threads) > 1}
}

// Next implements model.Source.
func (s *ahead) Next(n int) (*table.Table, error) {
	if !s.wait() {
		s.next, s.err = s.Source.Next(n)
	}
	t, err := s.next, s.err
	if s.enabled && err == nil {
		s.reading = make(chan struct{})
		go func() {
			defer close(s.reading)
			s.next, s.err = s.Source.Next(n)
		}()
	}
	return t, err
}

// wait returns when no read is going on, and reports whether one had been started.
func (s *ahead) wait() bool {
	if s.reading == nil {
		return false
	}
	<-s.reading
	s.reading = nil
	return true
}
