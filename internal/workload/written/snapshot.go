// Package written finds the files that a process writes, and puts them back as
// they were, so that every run of a program starts from the same files.
package written

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// maxCopied bounds the bytes that a snapshot copies. Past it, copying would take
// longer than most runs.
const maxCopied = 1 << 30

// A Snapshot holds some paths as they were when each was first saved.
type Snapshot struct {
	dir     string
	entries map[string]entry
	copied  int64
}

// An entry is one path as it was.
type entry struct {
	info fs.FileInfo // nil if there was nothing
	copy string      // where a regular file's contents are
	link string      // a symbolic link's target
	lost bool        // it was not copied, and so is never restored
}

// NewSnapshot returns an empty snapshot that keeps its copies under scratch.
func NewSnapshot(scratch string) (*Snapshot, error) {
	dir, err := os.MkdirTemp(scratch, "snapshot")
	return &Snapshot{dir: dir, entries: map[string]entry{}}, err
}

// Discard removes the copies.
func (s *Snapshot) Discard() { _ = os.RemoveAll(s.dir) } // else they go with the scratch directory

// Save records absolute paths, unless it has them already. Of a directory it
// records only that it exists.
func (s *Snapshot) Save(paths ...string) {
	for _, path := range paths {
		if _, saved := s.entries[path]; saved {
			continue
		}
		info, err := os.Lstat(path)
		e := entry{info: info}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = nil
		case err != nil:
			continue // the process cannot reach it either
		case info.IsDir():
		case info.Mode().IsRegular():
			e.copy, err = s.copyFile(path, info.Size())
		case info.Mode()&fs.ModeSymlink != 0:
			e.link, err = os.Readlink(path)
		default:
			continue // a device, a pipe or a socket has no contents to keep
		}
		e.lost = err != nil
		s.entries[path] = e
	}
}

// saveTree is like Save, and takes in all that a directory holds.
func (s *Snapshot) saveTree(root string) {
	s.Save(root)
	// Under a path that was vacant there is nothing to go back to.
	if s.entries[root].info != nil {
		s.Save(tree(root)...)
	}
}

// tree returns root and what can be read beneath it.
func tree(root string) (paths []string) {
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func (s *Snapshot) copyFile(path string, size int64) (string, error) {
	if s.copied+size > maxCopied {
		return "", errors.New("too large to copy")
	}
	s.copied += size
	to, err := os.CreateTemp(s.dir, "")
	if err != nil {
		return "", err
	}
	return to.Name(), fill(to, path)
}

// fill copies the named file into to, and closes it.
func fill(to *os.File, name string) error {
	from, err := os.Open(name)
	if err == nil {
		defer from.Close()
		_, err = io.Copy(to, from)
	}
	return errors.Join(err, to.Close())
}

func (e entry) changed(path string) bool {
	now, err := os.Lstat(path)
	switch {
	case e.info == nil || err != nil:
		return (e.info == nil) != (err != nil)
	case now.Mode() != e.info.Mode():
		return true
	case now.IsDir():
		return false
	case e.link != "":
		link, _ := os.Readlink(path)
		return link != e.link
	}
	return now.Size() != e.info.Size() || !now.ModTime().Equal(e.info.ModTime())
}

// Changed returns the saved paths that have since been written, made or removed,
// with all that a new directory holds, sorted.
func (s *Snapshot) Changed() []string {
	var paths []string
	for path, e := range s.entries {
		if !e.changed(path) {
			continue
		}
		paths = append(paths, path)
		if e.info == nil && !e.lost {
			paths = append(paths, tree(path)...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Restorable reports whether Restore can undo every change so far.
func (s *Snapshot) Restorable() bool {
	for path, e := range s.entries {
		if e.lost && e.changed(path) {
			return false
		}
	}
	return true
}

// Restore puts the saved paths back. It can be called any number of times.
func (s *Snapshot) Restore() error {
	var errs []error
	// In sorted order a directory comes before what it holds.
	for _, path := range slices.Sorted(maps.Keys(s.entries)) {
		if e := s.entries[path]; !e.lost && e.changed(path) {
			errs = append(errs, e.restore(path))
		}
	}
	return errors.Join(errs...)
}

func (e entry) restore(path string) error {
	// A file or a directory stays where it can, with its owner and its hard links.
	now, err := os.Lstat(path)
	if err == nil && (e.info == nil || e.link != "" || now.Mode().Type() != e.info.Mode().Type()) {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	switch {
	case e.info == nil:
		return nil
	case e.link != "":
		return os.Symlink(e.link, path)
	case e.info.IsDir():
		return errors.Join(os.MkdirAll(path, 0o700), os.Chmod(path, e.info.Mode()))
	}
	_ = os.Chmod(path, 0o600) // in case it was made read-only; it may not exist
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := fill(to, e.copy); err != nil {
		return err
	}
	// Only a file's owner may do these two, and the contents are what matters.
	_ = os.Chmod(path, e.info.Mode())
	_ = os.Chtimes(path, time.Time{}, e.info.ModTime())
	return nil
}
