// Package atomicfile writes files that appear whole or not at all.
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
)

// Write stores at path whatever write produces. The bytes go to a temporary file that then
// takes the path's place, so an error, a kill or a full disk leaves an earlier file intact.
// A symbolic link is followed, and a device or a pipe is written directly.
func Write(path string, write func(io.Writer) error) error {
	out, err := open(path)
	if err != nil {
		return describe(path, err)
	}
	defer out.discard()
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

// Check reports whether Write could start on path, and changes nothing.
func Check(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil // opening a pipe would wait for its reader, and closing it would end the stream
	}
	out, err := open(path)
	if err != nil {
		return describe(path, err)
	}
	out.discard()
	return nil
}

// output is a file on its way to path.
type output struct {
	*os.File
	path   string
	target string // what the file is renamed to; empty if it is written directly
}

func open(path string) (*output, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a folder; give the name of a file")
	case isStdout(info):
		return &output{File: os.Stdout, path: path}, nil
	default:
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil || !info.Mode().IsRegular() {
			return &output{File: f, path: path}, err
		}
		_ = f.Close() // it was opened only to respect a read-only file
	}
	target := follow(path)
	dir, _ := filepath.Split(target)
	f, err := os.OpenFile(dir+".temper-"+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the folder %s does not exist; create it first", filepath.Clean(dir))
	}
	if err == nil && info != nil {
		_ = f.Chmod(info.Mode().Perm()) // some file systems have no permissions to keep
	}
	return &output{File: f, path: path, target: target}, err
}

func isStdout(info fs.FileInfo) bool {
	stdout, err := os.Stdout.Stat()
	return err == nil && os.SameFile(info, stdout)
}

// follow returns the end of a chain of symbolic links, which need not exist yet.
func follow(path string) string {
	for range 255 {
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, _ := filepath.Split(path); !filepath.IsAbs(link) {
			link = dir + link
		}
		path = link
	}
	return path
}

func (o *output) Write(p []byte) (int, error) {
	n, err := o.File.Write(p)
	return n, describe(o.path, err)
}

func (o *output) commit() error {
	if o.target == "" {
		return nil
	}
	if err := errors.Join(o.Sync(), o.Close()); err != nil {
		return err
	}
	return os.Rename(o.Name(), o.target)
}

// discard releases whatever commit has not.
func (o *output) discard() {
	if o.File != os.Stdout {
		_ = o.Close()
	}
	if o.target != "" {
		_ = os.Remove(o.Name())
	}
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
