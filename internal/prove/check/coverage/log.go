package coverage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/whet/whet/internal/prove/check"
)

// A Log collects the marks of any number of processes built from a probe.
//
// It is a file with a byte for each counter, which each process maps into its
// memory. So a mark is kept however the process ends.
type Log struct {
	probe *Probe
	path  string
}

// NewLog makes an empty log in dir, which the caller removes.
func (p *Probe) NewLog(dir string) (*Log, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f, err := os.CreateTemp(dir, "coverage")
	if err != nil {
		return nil, fmt.Errorf("cannot record coverage: %w", err)
	}
	log := &Log{probe: p, path: f.Name()}
	if err := errors.Join(f.Close(), log.Clear()); err != nil {
		return nil, err
	}
	return log, nil
}

// Env returns the settings that make a process write to the log.
func (l *Log) Env() []string { return []string{l.probe.variable + "=" + l.path} }

// Any reports whether any changed code has run. To enter a changed function is
// enough, since a branch that is never taken can decide what escapes or is inlined.
func (l *Log) Any() bool {
	marked := l.probe.marks(l)
	return slices.ContainsFunc(l.probe.entries, marked) ||
		slices.ContainsFunc(l.probe.requirements, func(r requirement) bool { return slices.ContainsFunc(r.sites, marked) })
}

// Unrun returns the changed lines that have not run, in order.
func (l *Log) Unrun() []check.Line {
	_, unrun := l.probe.lines(l.probe.marks(l))
	return unrun
}

// Clear forgets the marks. A process that is still running goes on marking.
func (l *Log) Clear() error {
	// Truncating the file would crash the processes that have it mapped.
	f, err := os.OpenFile(l.path, os.O_WRONLY, 0)
	if err == nil {
		_, err = f.Write(make([]byte, len(l.probe.counters)))
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot record coverage: %w", err)
	}
	return nil
}

// marks reads the logs, and returns a test of whether a site is marked in any.
func (p *Probe) marks(logs ...*Log) func(site) bool {
	marked := map[int]bool{}
	for _, log := range logs {
		data, _ := os.ReadFile(log.path) // a log that is lost is evidence of nothing
		for counter, mark := range data {
			if mark != 0 {
				marked[counter] = true
			}
		}
	}
	return func(s site) bool { return marked[p.counters[s]] }
}
