// Package recording opens a SOURCE, which is a stored run or a file, and gives
// the models that it holds.
package recording

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/holders"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording/locate"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/store"
)

// A Recording is an open source. It reads each model when first asked.
type Recording struct {
	Title    string
	Run      *store.Run // nil for a file
	Warnings []finding.Warning

	summary  *execution.Summary
	profiles map[string]*stacks.Profile
	events
	finder  *locate.Finder
	sources map[string]*locate.File

	guessedScope source.Scope // for a file
}

// Open opens a file, or else the stored run that ref names. An empty ref means
// the last run that recorded a target.
func Open(s store.Store, ref string) (*Recording, error) {
	if info, err := os.Stat(ref); err == nil && !info.IsDir() && ref != "last" {
		return openFile(ref)
	}
	if ref == "" {
		ref = "last"
	}
	run, err := s.Find(ref, func(run *store.Run) bool { return run.Has(execution.SummaryFile) })
	if errors.Is(err, store.ErrNotFound) && ref != "last" {
		return nil, fmt.Errorf("%s is neither a file nor a stored run; \"whet runs\" lists the runs", ref)
	} else if err != nil {
		return nil, err
	}
	return OfRun(run)
}

// OfRun opens a stored run.
func OfRun(run *store.Run) (*Recording, error) {
	if !run.Has(execution.SummaryFile) {
		return nil, fmt.Errorf("run %s was made by \"whet %s\" and holds no profile; \"whet web %[1]s\" shows it, and \"whet run\" records one", run.ID, run.Command)
	}
	r := &Recording{Run: run, profiles: map[string]*stacks.Profile{}}
	r.summary = new(execution.Summary)
	if err := run.ReadJSON(execution.SummaryFile, r.summary); err != nil {
		return nil, err
	}
	r.Title = r.summary.Title
	r.Warnings = append(r.Warnings, run.Warnings...)
	return r, nil
}

func openFile(name string) (*Recording, error) {
	in, err := newInput(name)
	if err != nil {
		return nil, err
	}
	r := &Recording{Title: name, profiles: map[string]*stacks.Profile{}}
	if ok, err := readInput(in, isTrace); ok || err != nil {
		r.trace = in
		return r, err
	}
	var p *stacks.Profile
	if p, r.gcLog, err = readSampled(in); p == nil {
		return r, err
	}
	r.guessedScope = guessScope(p)
	for _, message := range p.Warnings {
		r.Warnings = append(r.Warnings, finding.Warningf("unread-input", "%s: %s", name, message))
	}
	for _, kind := range kindsOf(p) {
		r.profiles[kind] = p
	}
	return r, nil
}

// kindsOf tells what a profile measures by its sample types.
func kindsOf(p *stacks.Profile) []string {
	has := func(sampleType string) bool { return p.TypeIndex(sampleType) >= 0 }
	switch {
	case has("alloc_space") || has("inuse_space"):
		return []string{execution.Allocs, execution.Heap}
	case has(holders.SpaceType):
		return []string{execution.Holders}
	case has("delay"):
		// Both have the same types, but a mutex profile's stacks end at an unlock.
		if slices.ContainsFunc(p.Frames(), func(f stacks.Frame) bool {
			return strings.HasPrefix(f.Function, "sync.") && strings.HasSuffix(f.Function, "Unlock")
		}) {
			return []string{execution.Mutex}
		}
		return []string{execution.Block}
	}
	for _, kind := range []string{execution.Goroutine, execution.ThreadCreate, execution.Leak} {
		if has(kind) {
			return []string{kind}
		}
	}
	return []string{execution.CPU}
}

// Summary says what was run. It is nil for a file.
func (r *Recording) Summary() *execution.Summary { return r.summary }

// Scope tells the user's code from the rest.
func (r *Recording) Scope() source.Scope {
	if r.summary == nil {
		return r.guessedScope
	}
	return r.summary.Scope
}

// guessScope takes the packages under test for the user's if no other code
// looks it, as when the benchmarks are the standard library's.
func guessScope(p *stacks.Profile) (scope source.Scope) {
	for _, f := range p.Frames() {
		if (source.Scope{}).Owns(f.Function, f.File) {
			return source.Scope{}
		}
		if strings.HasSuffix(f.File, "_test.go") && !slices.Contains(scope.Dirs, path.Dir(f.File)) {
			scope.Dirs = append(scope.Dirs, path.Dir(f.File))
		}
	}
	return scope
}

// Profile returns the profile of one of [execution.ProfileKinds] or, from a
// trace, [derive.Kinds]. It returns nil if the recording has none.
func (r *Recording) Profile(kind string) (*stacks.Profile, error) {
	if slices.Contains(r.derivedKinds(), kind) {
		return r.derived(kind)
	}
	if file := execution.ProfileFile(kind); r.profiles[kind] == nil && r.Run != nil && r.Run.Has(file) {
		p, err := stacks.ReadFile(r.Run.Path(file))
		if err != nil {
			return nil, err
		}
		r.profiles[kind] = p
	}
	return r.profiles[kind], nil
}

// CompilerLog returns the compiler's decisions for the costly packages, or nil.
func (r *Recording) CompilerLog() (*optlog.Log, error) {
	if r.Run == nil || !r.Run.Has(execution.CompilerFile) {
		return nil, nil
	}
	data, err := r.Run.ReadFile(execution.CompilerFile)
	if err != nil {
		return nil, err
	}
	return optlog.Read(bytes.NewReader(data))
}
