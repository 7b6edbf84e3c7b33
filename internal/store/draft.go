package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/whet/whet/internal/proc/scratch"
)

// A Draft is a run being written. Nobody else sees it before [Draft.Commit].
// It is not safe for concurrent use.
type Draft struct {
	Manifest
	store Store
	dir   string
}

// Begin starts a run. It completes m with the format, the working directory,
// the machine and the revision. The caller should defer [Draft.Discard].
func (s Store) Begin(ctx context.Context, m Manifest) (*Draft, error) {
	if err := checkName(m.Name); err != nil {
		return nil, err
	}
	dir, err := s.TempDir()
	if err != nil {
		return nil, err
	}
	if m.Dir == "" {
		m.Dir, _ = os.Getwd()
	}
	m.GOFLAGS = cmp.Or(m.GOFLAGS, os.Getenv("GOFLAGS"))
	m.Format, m.Machine, m.Revision = Format, ThisMachine(), revision(ctx, m.Dir)
	return &Draft{Manifest: m, store: s, dir: dir}, nil
}

// SaveJSON stores a run that is one document, and returns its directory.
func (s Store) SaveJSON(ctx context.Context, m Manifest, name string, document any) (string, error) {
	draft, err := s.Begin(ctx, m)
	if err != nil {
		return "", err
	}
	defer draft.Discard()
	if err := draft.WriteJSON(name, document); err != nil {
		return "", err
	}
	run, err := draft.Commit()
	if err != nil {
		return "", err
	}
	return run.Dir, nil
}

// TempDir makes a scratch directory on the store's file system. The caller
// removes it; if the caller is killed first, the next whet does.
func (s Store) TempDir() (string, error) {
	err := errors.Join(os.MkdirAll(s.runs(), 0o777), os.MkdirAll(s.drafts(), 0o777))
	var dir string
	if err == nil {
		dir, err = scratch.Dir(s.drafts())
	}
	return dir, s.writeError(err)
}

func (s Store) writeError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write to the store in %s: %w; free some space with \"whet runs prune\", or set WHET_HOME to another directory", s.Dir, err)
}

func checkName(name string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	if name == "last" || len(name) > 100 || strings.ContainsFunc(name, odd) || strings.IndexAny(name, ".-") == 0 {
		return fmt.Errorf("cannot save a run as %q; use up to 100 letters, digits, dots, dashes and underscores, and not \"last\"", name)
	}
	return nil
}

// Path returns the full name for a file of the draft, for others to write.
func (d *Draft) Path(name string) string { return filepath.Join(d.dir, filepath.FromSlash(name)) }

// WriteFile adds a file, and any directory that its name needs.
func (d *Draft) WriteFile(name string, data []byte) error {
	err := os.MkdirAll(filepath.Dir(d.Path(name)), 0o777)
	if err == nil {
		err = os.WriteFile(d.Path(name), data, 0o666)
	}
	return d.store.writeError(err)
}

// WriteJSON adds a file that holds v, less what [Conceal] leaves out.
func (d *Draft) WriteJSON(name string, v any) error {
	data, err := json.MarshalIndent(v, "", "\t")
	if err != nil {
		return err
	}
	return d.WriteFile(name, append(Conceal(data), '\n'))
}

// AddSource keeps the text of the file that the recording calls file and that
// lies at origin.
func (d *Draft) AddSource(file, origin string, text []byte) error {
	sum := sha256.Sum256(text)
	// The suffix keeps Go tools from taking a stored run for a package.
	name := fmt.Sprintf("src/%x-%s.txt", sum[:6], path.Base(file))
	if d.Sources == nil {
		d.Sources = map[string]Source{}
	}
	d.Sources[file] = Source{Path: origin, Copy: name}
	return d.WriteFile(name, text)
}

// Commit makes the draft a run, and prunes the store to [DefaultLimits].
func (d *Draft) Commit() (*Run, error) {
	d.Created = time.Now().UTC()
	if err := d.maskExecutables(); err != nil {
		return nil, d.store.writeError(err)
	}
	if err := d.WriteJSON(manifestName, d.Manifest); err != nil {
		return nil, err
	}
	id := d.Created.Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
	dir := filepath.Join(d.store.runs(), id)
	err := syncFiles(d.dir)
	if err == nil {
		err = os.Rename(d.dir, dir)
	}
	if err != nil {
		return nil, d.store.writeError(err)
	}
	_ = d.store.Prune(DefaultLimits(), id) // the run is safe, and the next one prunes again
	return &Run{ID: id, Dir: dir, Manifest: d.Manifest}, nil
}

// Discard removes the draft, unless it has been committed.
func (d *Draft) Discard() { _ = os.RemoveAll(d.dir) }

// syncFiles brings out a full disk that the file system has not yet reported,
// and keeps a power cut from leaving a run of empty files.
func syncFiles(dir string) error {
	return filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		f, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(f.Sync(), f.Close())
	})
}
