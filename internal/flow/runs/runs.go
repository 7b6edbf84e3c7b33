// Package runs lists and removes stored runs.
package runs

import (
	"errors"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/store"
)

// A Listing is some stored runs, newest first.
type Listing struct {
	Runs     []Entry           `json:"runs"`
	Warnings []finding.Warning `json:"warnings"`
}

// An Entry describes one run.
type Entry struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Dir      string    `json:"dir"`
	Command  string    `json:"command"`
	Target   string    `json:"target"`
	Created  time.Time `json:"created"`
	Revision string    `json:"revision"`
	Bytes    int64     `json:"bytes"`
}

func describe(run *store.Run) Entry {
	return Entry{ID: run.ID, Name: run.Name, Dir: run.Dir, Command: run.Command, Target: run.Target,
		Created: run.Created, Revision: run.Revision, Bytes: run.Size()}
}

// List returns all the runs in the store.
func List(s store.Store) (Listing, error) {
	var listing Listing
	runs, unreadable, err := s.List()
	for _, run := range runs {
		listing.Runs = append(listing.Runs, describe(run))
	}
	for _, err := range unreadable {
		listing.Warnings = append(listing.Warnings, finding.Warningf("unreadable-run", "%v.", err))
	}
	return listing, err
}

// Remove deletes the runs that refs name, and returns them. If one names no
// run, it deletes none.
func Remove(s store.Store, refs []string) (Listing, error) {
	var listing Listing
	for _, ref := range refs {
		run, err := s.Find(ref, nil)
		switch {
		case err == nil && s.Contains(run):
			listing.Runs = append(listing.Runs, describe(run))
		case err == nil:
			return Listing{}, errors.New(ref + " is not in the store; delete its directory yourself")
		case s.Holds(ref): // damaged, or from a later whet
			listing.Runs = append(listing.Runs, Entry{ID: ref})
		default:
			return Listing{}, err
		}
	}
	for _, entry := range listing.Runs {
		if err := s.Remove(entry.ID); err != nil && !errors.Is(err, store.ErrNotFound) {
			return Listing{}, err
		}
	}
	return listing, nil
}

// Prune deletes the unnamed runs beyond the limits, and returns them.
func Prune(s store.Store, limits store.Limits) (Listing, error) {
	before, err := List(s)
	if err != nil {
		return Listing{}, err
	}
	err = s.Prune(limits, "")
	removed := Listing{Warnings: before.Warnings}
	for _, entry := range before.Runs {
		if !s.Holds(entry.ID) {
			removed.Runs = append(removed.Runs, entry)
		}
	}
	return removed, err
}
