package model

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/internal/atomicfile"
	"github.com/temper/temper/internal/modelfile"
)

const checkpointKind = "checkpoint"

// checkpoint keeps the state of every fit of a training, numbered in the order in which they
// were asked for. Training resumes by starting over, with each fit going on from its state.
type checkpoint struct {
	path  string
	asked int // fits so far
	checkpointFile

	mu    sync.Mutex
	fits  map[int]gibbs.Snapshot
	saved time.Time
	pause time.Duration // between saves
}

type checkpointFile struct {
	// Data and Options are fingerprints.
	Data    string                  `json:"data"`
	Options string                  `json:"options"`
	Fits    map[int]json.RawMessage `json:"fits"`
}

// openCheckpoint reads the checkpoint at a path, or starts one.
func openCheckpoint(path, data, options string) (*checkpoint, error) {
	c := &checkpoint{path: path, checkpointFile: checkpointFile{Data: data, Options: options}, fits: map[int]gibbs.Snapshot{}}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, c.save()
	} else if err != nil {
		return nil, err
	}
	f, err := modelfile.Read(file)
	var old checkpointFile
	switch err = errors.Join(err, file.Close()); {
	case errors.Is(err, modelfile.ErrFormat) || err == nil && f.Kind != checkpointKind:
		return nil, c.refuse("is not a checkpoint")
	case err != nil || f.Decode(&old) != nil:
		return nil, c.refuse("is damaged, or from a newer Temper")
	case old.Options != options:
		return nil, c.refuse("was saved with other flags")
	case old.Data != data:
		return nil, c.refuse("was saved with other data")
	}
	for number, header := range old.Fits {
		c.fits[number] = getSnapshot(f.Tensors, fmt.Sprint("fit", number), header)
	}
	return c, c.save()
}

func (c *checkpoint) refuse(why string) error {
	return fmt.Errorf("the file of --checkpoint, %s, %s; to start afresh, delete it or name another", c.path, why)
}

// nextFit returns the gibbs.Job.Run of the next fit.
func (c *checkpoint) nextFit() func(context.Context, *gibbs.Fitter) (*gibbs.Posterior, error) {
	number := c.asked
	c.asked++
	return func(ctx context.Context, f *gibbs.Fitter) (*gibbs.Posterior, error) {
		if err := c.run(ctx, number, f); err != nil {
			return nil, err
		}
		return f.Finish(ctx)
	}
}

// run takes all the steps of a fit, from where it had come to.
func (c *checkpoint) run(ctx context.Context, number int, f *gibbs.Fitter) error {
	c.mu.Lock()
	state, started := c.fits[number]
	pause := c.pause
	c.mu.Unlock()
	if started && f.Restore(state) != nil {
		return c.refuse("was saved by another version of Temper")
	}
	for done, total := f.Steps(); done < total && ctx.Err() == nil; done, _ = f.Steps() {
		stretch, cancel := context.WithTimeout(ctx, pause)
		err := f.Run(stretch, total)
		stopped := err == nil || errors.Is(err, stretch.Err())
		cancel()
		if !stopped {
			return err
		}
		if state, err = f.Snapshot(); err != nil {
			return err
		}
		c.mu.Lock()
		c.fits[number] = state
		if time.Since(c.saved) > c.pause/2 {
			err = c.save()
		}
		pause = c.pause
		c.mu.Unlock()
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// save writes the file, while no fit is changing c. It sets the pause to a second, or to
// whatever keeps saving to a small share of the time.
func (c *checkpoint) save() error {
	start, tensors := time.Now(), modelfile.Tensors{}
	c.Fits = map[int]json.RawMessage{}
	for number, state := range c.fits {
		c.Fits[number] = putSnapshot(tensors, fmt.Sprint("fit", number), state)
	}
	err := atomicfile.Write(c.path, func(w io.Writer) error { return modelfile.Write(w, checkpointKind, c.checkpointFile, tensors) })
	c.saved, c.pause = time.Now(), max(time.Second, 20*time.Since(start))
	return err
}

// fingerprint digests all that the fits see of the table.
func (s *trainingSet) fingerprint() string {
	h := sha256.New()
	d := s.fitted
	digest(h, d.X)
	digest(h, d.Y)
	digest(h, d.Weight)
	digest(h, d.Index)
	digest(h, s.splitter.Group)
	digest(h, s.splitter.Time)
	_ = json.NewEncoder(h).Encode(s.encoding) // it is plain data, and a hash cannot fail
	return fmt.Sprintf("%x", h.Sum(nil))
}

func digest[T modelfile.Element](h hash.Hash, values []T) {
	fmt.Fprintln(h, len(values))
	for chunk := range slices.Chunk(values, 1<<14) {
		_ = binary.Write(h, binary.LittleEndian, chunk) // a hash cannot fail
	}
}

// fingerprint digests the options that bear on the result.
func (o Options) fingerprint(candidates [][]int) string {
	name := fmt.Sprint(o.Loss)
	o.Loss, o.Threads, o.Checkpoint, o.Progress = nil, 0, "", nil
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v %s %v", o, name, candidates)))
}
