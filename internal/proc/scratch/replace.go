package scratch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A Staged file holds the next contents of another, and waits beside it.
type Staged struct{ temp, path string }

// Stage writes the next contents of the file at path, which need not exist.
// Its permissions stay, and so does a symbolic link to it.
func Stage(path string, write func(io.Writer) error) (Staged, error) {
	old, err := os.Stat(path)
	if err == nil {
		if old.Mode()&0o200 == 0 {
			return Staged{}, fmt.Errorf("%s is read-only", path)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return Staged{}, err
		}
	}
	Sweep(filepath.Dir(path))
	// The go command ignores names that begin with a dot.
	s := Staged{temp: filepath.Join(filepath.Dir(path), "."+Name()), path: path}
	file, err := os.OpenFile(s.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return Staged{}, s.failure(err)
	}
	if old != nil {
		err = file.Chmod(old.Mode().Perm())
	}
	if err = errors.Join(err, write(file), file.Sync(), file.Close()); err != nil {
		s.Discard()
		return Staged{}, s.failure(err)
	}
	return s, nil
}

// failure names the file that the user knows, and not the temporary one.
func (s Staged) failure(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == s.temp {
		return fmt.Errorf("cannot write %s: %w", s.path, failed.Err)
	}
	return err
}

// Commit puts the contents in place, in one step.
func (s Staged) Commit() error { return os.Rename(s.temp, s.path) }

// Discard removes the contents, unless they have been committed.
func (s Staged) Discard() { _ = os.Remove(s.temp) }

// Replace writes a file so that a kill or a full disk leaves it whole, old or
// new. A pipe, a device or a link such as /dev/stdout is simply written to.
func Replace(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	s, err := Stage(path, write)
	if err != nil {
		return err
	}
	defer s.Discard()
	return s.Commit()
}

// Bytes returns a function that writes data, for [Stage] and [Replace].
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}
