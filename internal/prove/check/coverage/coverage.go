// Package coverage tells which changed lines of a version have run.
//
// Go's cover tool ignores overlays, so this package inserts counters itself. It
// adds them as text on lines that are already there, so that line numbers stay
// true, and every name that it declares starts with [Prefix].
//
// A change is a change of tokens. Comments, formatting, test files and
// declarations that only moved are not changes.
package coverage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/version"
)

// Prefix starts every name that the counters add to a package.
const Prefix = "whet_"

// The causes of an unknown result. The result's lines name files by their
// absolute paths in the working tree, and line 0 stands for a whole file.
const (
	// NotRun is for changed lines that no process ran.
	NotRun check.Cause = "not-run"
	// NotBuilt is for changed files that this build leaves out, by a build
	// constraint or because they are in another module.
	NotBuilt check.Cause = "not-built"
	// NotGo is for changed inputs of the build that cannot hold counters:
	// assembly, C, embedded files, and the versions that go.mod selects.
	NotGo check.Cause = "not-go"
)

// A Probe is a changed version with counters where it has changed.
type Probe struct {
	Version *version.Version

	variable     string // the environment variable that names the log
	counters     map[site]int
	requirements []requirement
	entries      []site                   // of the changed functions
	indirect     bool                     // see [differ]
	unseen       map[check.Cause][]string // files
}

// A requirement is a changed line, which has run once any of its sites has.
type requirement struct {
	file  *file
	line  int
	sites []site
}

// Instrument finds what has changed from base to head, and lays counters over head.
func Instrument(ctx context.Context, base, head *version.Version) (*Probe, error) {
	in, err := findInputs(ctx, base, head)
	if err != nil {
		return nil, err
	}
	d, err := compare(ctx, in)
	if err != nil {
		return nil, err
	}
	p := &Probe{counters: map[site]int{}, requirements: d.requirements, entries: d.entries, indirect: d.indirect, unseen: in.unseen}
	sites := map[*file][]site{}
	add := func(s site) {
		if _, ok := p.counters[s]; !ok {
			p.counters[s] = len(p.counters)
			sites[s.file] = append(sites[s.file], s)
		}
	}
	for _, r := range p.requirements {
		add(r.file.startup())
		for _, s := range r.sites {
			add(s.file.startup())
			add(s)
		}
	}
	for _, s := range p.entries {
		add(s.file.startup())
		add(s)
	}
	files := slices.SortedFunc(maps.Keys(sites), func(a, b *file) int { return cmp.Compare(a.path, b.path) })

	// Each probe has a variable of its own, so that a process built from
	// another cannot write to its log. A digest keeps the build cache warm.
	digest := sha256.New()
	for _, f := range files {
		digest.Write(insertCounters(f, 0, sites[f], p.counters))
	}
	p.variable = fmt.Sprintf("WHET_COVERAGE_%X", digest.Sum(nil)[:6])

	overlay := gotool.Overlay{}
	for id, f := range files {
		text := insertCounters(f, id, sites[f], p.counters)
		overlay[f.path] = append(text, p.runtime(id, p.counters[f.startup()], head.Tool.Env.GOOS)...)
	}
	p.Version = head.With(overlay)
	return p, nil
}

// Complete reports whether a process can be affected by the change only if it
// runs a counter. That is not so if a constant, a variable or a type has
// changed, whose effects spread beyond the statements that name it, or if a
// file cannot be seen.
func (p *Probe) Complete() bool { return !p.indirect && len(p.unseen) == 0 && len(p.requirements) > 0 }

// Check reports whether every change ran in at least one of the logs.
func (p *Probe) Check(logs ...*Log) check.Result {
	result := check.Result{Kind: check.Coverage, Status: check.Passed}
	if result.Covered, result.Lines = p.lines(p.marks(logs...)); len(result.Lines) > 0 {
		result.Status, result.Cause = check.Unknown, NotRun
	}
	// These take precedence, because no further test can supply what they lack.
	for _, cause := range []check.Cause{NotBuilt, NotGo} {
		if files := p.unseen[cause]; len(files) > 0 {
			result.Status, result.Cause, result.Lines = check.Unknown, cause, nil
			for _, name := range slices.Compact(slices.Sorted(slices.Values(files))) {
				result.Lines = append(result.Lines, check.Line{File: name})
			}
		}
	}
	return result
}

// lines sorts the changed lines by whether the marked sites meet all their requirements.
func (p *Probe) lines(marked func(site) bool) (covered, unrun []check.Line) {
	missed := map[check.Line]bool{}
	for _, r := range p.requirements {
		if r.file.optional && !marked(r.file.startup()) {
			continue
		}
		line := check.Line{File: r.file.path, Line: r.line}
		missed[line] = missed[line] || !slices.ContainsFunc(r.sites, marked)
	}
	inOrder := func(a, b check.Line) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) }
	for _, line := range slices.SortedFunc(maps.Keys(missed), inOrder) {
		if missed[line] {
			unrun = append(unrun, line)
		} else {
			covered = append(covered, line)
		}
	}
	return covered, unrun
}
