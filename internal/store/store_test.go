package store

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

func add(t *testing.T, s Store, name string, size int) *Run {
	t.Helper()
	d, err := s.Begin(t.Context(), Manifest{Name: name, Command: "run", Dir: s.Dir})
	if err != nil {
		t.Error(err)
		return nil
	}
	defer d.Discard()
	err = d.WriteFile("data", make([]byte, size))
	run, commitErr := d.Commit()
	if err := errors.Join(err, commitErr); err != nil {
		t.Error(err)
	}
	return run
}

func TestADraftIsInvisible(t *testing.T) {
	s := Store{t.TempDir()}
	d, err := s.Begin(t.Context(), Manifest{})
	if err != nil || d.WriteFile("data", nil) != nil {
		t.Fatal(err)
	}
	if _, err := s.Find("last", nil); !errors.Is(err, ErrNotFound) {
		t.Errorf("Find = %v", err)
	}
	d.Discard()
	if left, _ := os.ReadDir(s.drafts()); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAFullDiskLeavesEarlierRunsWhole(t *testing.T) {
	if !exists("/dev/full") {
		t.Skip("no /dev/full")
	}
	s := Store{t.TempDir()}
	first := add(t, s, "", 1)
	d, err := s.Begin(t.Context(), Manifest{})
	if err != nil || os.Symlink("/dev/full", d.Path(manifestName)) != nil {
		t.Fatal(err)
	}
	if _, err := d.Commit(); err == nil || !strings.Contains(err.Error(), "no space left on device; free some space") {
		t.Errorf("Commit = %v", err)
	}
	if runs, unreadable, _ := s.List(); len(runs) != 1 || runs[0].ID != first.ID || unreadable != nil {
		t.Errorf("the store holds %v, %v", runs, unreadable)
	}
}

func TestWritersAndPrunersAtOnce(t *testing.T) {
	s := Store{t.TempDir()}
	var wg sync.WaitGroup
	for i := range 4 {
		wg.Go(func() {
			add(t, s, fmt.Sprint("kept", i), 10)
			for range 5 {
				add(t, s, "", 10)
				if err := s.Prune(Limits{Runs: 1, Bytes: 1 << 20}, ""); err != nil {
					t.Error(err)
				}
				if _, unreadable, err := s.List(); err != nil || unreadable != nil {
					t.Errorf("List saw a partial run: %v, %v", unreadable, err)
				}
			}
		})
	}
	wg.Wait()
	for i := range 4 {
		if run, err := s.Find(fmt.Sprint("kept", i), nil); err != nil || !run.Has("data") {
			t.Errorf("a named run was lost: %v", err)
		}
	}
}

func TestPruneBySize(t *testing.T) {
	s := Store{t.TempDir()}
	old, named, recent := add(t, s, "", 6000), add(t, s, "big", 50_000), add(t, s, "", 6000)
	if err := s.Prune(Limits{Runs: 10, Bytes: 10_000}, ""); err != nil {
		t.Fatal(err)
	}
	if s.Holds(old.ID) || !s.Holds(named.ID) || !s.Holds(recent.ID) {
		t.Errorf("holds old %v, named %v, recent %v", s.Holds(old.ID), s.Holds(named.ID), s.Holds(recent.ID))
	}
}

func TestALaterFormatIsRefusedAndKept(t *testing.T) {
	s := Store{t.TempDir()}
	run := add(t, s, "", 1)
	if err := os.WriteFile(run.Path(manifestName), []byte(`{"format": 99, "created": 1}`), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Find(run.ID, nil); err == nil || !strings.Contains(err.Error(), "format 99") {
		t.Errorf("Find = %v", err)
	}
	if err := s.Prune(Limits{}, ""); err != nil || !s.Holds(run.ID) {
		t.Errorf("Prune = %v, and kept it: %v", err, s.Holds(run.ID))
	}
}

func TestNamesCannotLeaveTheRunOrTheStore(t *testing.T) {
	s := Store{t.TempDir()}
	run, other := add(t, s, "", 1), add(t, s, "", 1)
	run.Sources = map[string]Source{"a.go": {Copy: "../" + other.ID + "/data"}}
	if _, _, ok := run.Source("a.go"); ok {
		t.Error("read a file outside the run")
	}
	for _, id := range []string{"", ".", "..", "../runs"} {
		if err := s.Remove(id); !errors.Is(err, ErrNotFound) {
			t.Errorf("Remove(%q) = %v", id, err)
		}
	}
}
