package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/whet/whet/internal/proc/scratch"
)

// A ChangedError reports a file that was edited after whet read it.
type ChangedError struct {
	File string
}

func (e *ChangedError) Error() string {
	return e.File + " changed while whet was working on it"
}

// Stale returns a [ChangedError] if a file is no longer what p was made from.
func (p Patch) Stale() error {
	for _, path := range p.Files() {
		current, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !sameContents(current, p.files[path].before) {
			return &ChangedError{path}
		}
	}
	return nil
}

// Write applies p to the user's files: to all of them, or to none if one has
// changed since it was read or cannot be written. Each file is replaced by a
// rename, so no reader sees half of it. Permissions and symbolic links stay.
func (p Patch) Write() error {
	var staged []stagedFile
	defer func() {
		for _, s := range staged {
			s.discard()
		}
	}()
	for _, path := range p.Files() {
		s, err := stage(path, p.files[path].after)
		if err != nil {
			return err
		}
		staged = append(staged, s)
	}
	if err := p.Stale(); err != nil {
		return err
	}
	for i, s := range staged {
		if err := s.commit(); err != nil {
			return errors.Join(err, p.restore(p.Files()[:i]))
		}
	}
	return nil
}

func (p Patch) restore(paths []string) error {
	var errs []error
	for _, path := range paths {
		s, err := stage(path, p.files[path].before)
		if err == nil {
			err = s.commit()
			s.discard()
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("restoring %s: %w", path, err))
		}
	}
	return errors.Join(errs...)
}

// A stagedFile is a file's next contents, or its removal.
type stagedFile struct {
	commit  func() error
	discard func()
}

func stage(path string, contents []byte) (stagedFile, error) {
	if contents == nil {
		return stagedFile{commit: func() error { return os.Remove(path) }, discard: func() {}}, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return stagedFile{}, err
	}
	s, err := scratch.Stage(path, scratch.Bytes(contents))
	return stagedFile{s.Commit, s.Discard}, err
}
