// Package atomicfile writes files that appear whole or not at all.
//
// A file is written beside its destination and then renamed. If the rename fails, the error says where the result is
// kept. A stream such as /dev/stderr or /dev/fd/3 is written to, never replaced.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Write stores at path whatever write produces. The bytes go to a temporary file that then
// takes the path's place, so an error, a kill or a full disk leaves an earlier file intact.
// A symbolic link is followed. A device, a pipe or a stream of the process is written to directly.
func Write(path string, write func(io.Writer) error) error {
	out, err := open(path)
	if err != nil {
		return describe(path, err)
	}
	defer func() { _ = out.discard() }() // the error that matters comes first
	buffer := bufio.NewWriterSize(out, 1<<16)
	if err := write(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	return describe(path, out.commit())
}

// WriteBytes stores data at path, as Write does.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Check reports whether Write could store a file at path, and changes nothing.
func Check(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil // opening a pipe would wait for its reader, and closing it would end the stream
	}
	out, err := open(path)
	if err != nil {
		return describe(path, err)
	}
	if out.target != "" {
		err = checkReplace(out.target, out.Name()+".link")
	}
	if stuck := out.discard(); stuck != nil {
		err = fmt.Errorf("files in its folder cannot be renamed or removed; choose another folder: %w",
			errors.Unwrap(stuck))
	}
	return describe(path, err)
}

// unfinished holds the temporary files that are being written, as keys.
var unfinished sync.Map

// Abandon removes the temporary files of the writes that are under way, for a process that is about to exit.
func Abandon() {
	for file := range unfinished.Range {
		_ = file.(*os.File).Close() // Windows removes no open file
		_ = os.Remove(file.(*os.File).Name())
	}
}

// output is a file on its way to path.
type output struct {
	*os.File
	path   string
	target string // what the file is renamed to; empty if it is written directly
}

func open(path string) (*output, error) {
	if stream, err := openStream(path); stream != nil || err != nil {
		return &output{File: stream, path: path}, err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a folder; give the name of a file")
	default:
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil || !info.Mode().IsRegular() {
			return &output{File: f, path: path}, err
		}
		_ = f.Close() // it was opened only to respect a read-only file
	}
	chain := follow(path)
	target := chain[len(chain)-1]
	dir, _ := filepath.Split(target)
	f, err := os.OpenFile(dir+".temper-"+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the folder %s does not exist; create it first", filepath.Clean(dir))
	} else if err != nil {
		return nil, err
	}
	unfinished.Store(f, nil)
	if info != nil {
		_ = f.Chmod(info.Mode().Perm()) // some file systems have no permissions to keep
	}
	return &output{File: f, path: path, target: target}, nil
}

// follow returns path and the chain of symbolic links from it, whose end need not exist yet.
func follow(path string) []string {
	chain := []string{path}
	for range 255 {
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, _ := filepath.Split(path); !filepath.IsAbs(link) {
			link = dir + link
		}
		path, chain = link, append(chain, link)
	}
	return chain
}

func (o *output) Write(p []byte) (int, error) {
	n, err := o.File.Write(p)
	return n, describe(o.path, err)
}

// commit puts the file in its place or, failing that, leaves it where it is.
func (o *output) commit() error {
	if o.target == "" {
		return nil
	}
	if err := errors.Join(o.Sync(), o.Close()); err != nil {
		return err
	}
	unfinished.Delete(o.File)
	if err := os.Rename(o.Name(), o.target); err != nil {
		return fmt.Errorf("%w; the result is kept as %s", errors.Unwrap(err), o.Name())
	}
	return nil
}

// discard releases whatever commit has not.
func (o *output) discard() error {
	if o.File != os.Stdout && o.File != os.Stderr {
		_ = o.Close()
	}
	if _, ok := unfinished.LoadAndDelete(o.File); ok {
		return os.Remove(o.Name())
	}
	return nil
}

// describe names the user's path in an error, in place of the temporary file's.
func describe(path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
