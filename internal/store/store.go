// Package store keeps runs as directories of files, without parsing any.
//
// A run is written as a draft and renamed into place, and is renamed away
// before it is deleted. So a run is seen whole or not at all, and any number of
// processes can share a store without a lock.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Store is a directory of runs. It is created by the first draft.
type Store struct{ Dir string }

// ErrNotFound is wrapped by the error for a reference that names no run.
var ErrNotFound = errors.New("no stored run")

// Open returns the user's store: $WHET_HOME, or whet in their cache directory.
func Open() (Store, error) {
	if home := os.Getenv("WHET_HOME"); home != "" {
		dir, err := filepath.Abs(home)
		return Store{dir}, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return Store{}, fmt.Errorf("nowhere to keep runs: %w; set WHET_HOME to a directory", err)
	}
	return Store{filepath.Join(cache, "whet")}, nil
}

func (s Store) runs() string   { return filepath.Join(s.Dir, "runs") }
func (s Store) drafts() string { return filepath.Join(s.Dir, "drafts") }

// List returns the runs, newest first. Directories that cannot be opened as
// runs are returned apart, each as the error that says why.
func (s Store) List() (runs []*Run, unreadable []error, err error) {
	entries, err := os.ReadDir(s.runs())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		dir := filepath.Join(s.runs(), entry.Name())
		if run, err := OpenRun(dir); err == nil {
			runs = append(runs, run)
		} else if exists(dir) { // and was not removed meanwhile
			unreadable = append(unreadable, err)
		}
	}
	slices.SortFunc(runs, func(a, b *Run) int { return b.Created.Compare(a.Created) })
	return runs, unreadable, nil
}

// Find returns the run that ref names: "last", a saved name, an id or the start
// of one, or a run's directory. A name means the newest run saved under it. If
// suits is not nil, "last" means the newest run that it accepts.
func (s Store) Find(ref string, suits func(*Run) bool) (*Run, error) {
	if ref != "last" && exists(filepath.Join(ref, manifestName)) {
		return OpenRun(ref)
	}
	runs, _, err := s.List()
	if err != nil {
		return nil, err
	}
	var prefixed []*Run
	for _, run := range runs {
		if ref == "last" && (suits == nil || suits(run)) || ref != "" && ref == run.Name {
			return run, nil
		}
		if ref != "" && strings.HasPrefix(run.ID, ref) {
			prefixed = append(prefixed, run)
		}
	}
	switch {
	case len(prefixed) == 1:
		return prefixed[0], nil
	case len(prefixed) > 1:
		return nil, fmt.Errorf("%q starts the ids of %d runs; give more of the id", ref, len(prefixed))
	case ref == "last":
		return nil, fmt.Errorf("%w to read; record one with \"whet run PACKAGE\"", ErrNotFound)
	case s.Holds(ref):
		return OpenRun(filepath.Join(s.runs(), ref)) // to say what is wrong with it
	}
	return nil, fmt.Errorf("%w is called %q; \"whet runs\" lists them", ErrNotFound, ref)
}

// Contains reports whether run lies in this store.
func (s Store) Contains(run *Run) bool { return filepath.Dir(run.Dir) == s.runs() }

// Holds reports whether the store has a run with this id, readable or not.
func (s Store) Holds(id string) bool {
	return filepath.IsLocal(id) && id == filepath.Base(id) && id != "." && exists(filepath.Join(s.runs(), id))
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
