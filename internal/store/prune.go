package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/whet/whet/internal/proc/scratch"
)

// Limits bound the runs that have no name. Named runs count towards none.
type Limits struct {
	Runs  int
	Bytes int64
	Age   time.Duration // 0 for no limit
}

// DefaultLimits returns the limits that each new run enforces.
func DefaultLimits() Limits { return Limits{Runs: 100, Bytes: 2 << 30} }

// Prune removes the oldest runs until the rest are within limits. It keeps every
// named run, the run with the id spare, and anything that it cannot read,
// which may belong to a later whet.
func (s Store) Prune(limits Limits, spare string) error {
	runs, _, err := s.List()
	if err != nil {
		return err
	}
	scratch.Sweep(s.drafts())
	var count int
	var size int64
	for _, run := range runs {
		if run.Name != "" {
			continue
		}
		count, size = count+1, size+run.Size()
		expired := limits.Age > 0 && time.Since(run.Created) > limits.Age
		if run.ID == spare || count <= limits.Runs && size <= limits.Bytes && !expired {
			continue
		}
		// Another whet may get there first.
		if err := s.Remove(run.ID); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}

// Remove deletes the run with this id, even one that cannot be opened.
func (s Store) Remove(id string) error {
	// Renaming takes no new directory, so it works on a full disk.
	doomed := filepath.Join(s.drafts(), scratch.Name())
	err := fs.ErrNotExist
	if s.Holds(id) {
		if err = os.MkdirAll(s.drafts(), 0o777); err == nil {
			err = os.Rename(filepath.Join(s.runs(), id), doomed)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w has the id %q in %s", ErrNotFound, id, s.Dir)
	} else if err != nil {
		return err
	}
	return os.RemoveAll(doomed)
}
