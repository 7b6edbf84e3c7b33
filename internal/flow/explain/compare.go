package explain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/proc/scratch"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/version"
)

// A Change says how a decision differs from the base's.
type Change string

// The changes. One for the better that is a cost no longer there has the
// position that it had in the base.
const (
	Worse  Change = "worse"
	Better Change = "better"
)

// changesSince compiles the same packages as they were at the base revision.
func changesSince(ctx context.Context, request Request, selected *selection, current *compilation) ([]Decision, []finding.Warning, error) {
	dir, err := scratch.Dir("")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	revision, err := version.Revision(ctx, request.Tool, request.Base, dir, selected.patterns...)
	if err != nil {
		return nil, nil, err
	}
	request.Tool, request.Assembly = revision.Tool, false
	existing := &selection{}
	for _, pattern := range selected.patterns {
		pattern = revision.Place(pattern)
		// A package that cannot be found is new, and so are all its decisions.
		err := existing.include(ctx, request.Tool, pattern, part{})
		if errors.As(err, new(*gotool.BuildError)) || errors.As(err, new(*proc.Failure)) {
			existing.patterns = append(existing.patterns, pattern) // so that compiling says why
		}
	}
	base := &compilation{}
	if len(existing.patterns) > 0 {
		if base, err = compile(ctx, request, existing); err != nil {
			return nil, nil, fmt.Errorf("at %s, %w", request.Base, err)
		}
	}
	// The base may lie in a copy, and its module may have had another path.
	packageIn := map[string]string{}
	for file, importPath := range current.packageOf {
		packageIn[filepath.Dir(file)] = importPath
	}
	for i := range base.decisions {
		d := &base.decisions[i]
		d.File = filepath.ToSlash(revision.Origin(d.File))
		if now := packageIn[filepath.Dir(d.File)]; now != "" && strings.HasSuffix(d.Package, "_test") == strings.HasSuffix(now, "_test") {
			d.Package = now
		}
	}
	return compare(base, current, request.Kinds), revision.Warnings, nil
}

// compare returns what changed between two builds, the worse first. It pays no
// heed to positions, so code may move within its package.
func compare(base, current *compilation, kinds kindSet) []Decision {
	gone, added := unmatched(base.decisions, current.decisions)
	changes, changedVerdicts := verdictChanges(gone, added)
	costs := func(d Decision) bool { return d.costs() && !d.verdict || d.Kind == optlog.Leak && len(kinds) > 0 }
	for _, d := range added {
		if costs(d) {
			changes = append(changes, changed(d, Worse, "new: "+d.Detail))
		}
	}
	lines := current.lineIndex()
	for _, d := range gone {
		// A saving has been lost only if the call is still there.
		now, stillThere := lines[lineKey(d)]
		stillThere = stillThere && d.Within == ""
		switch {
		case costs(d):
			changes = append(changes, changed(d, Better, "gone: "+d.Detail))
		case stillThere && d.Kind == optlog.Devirtualise:
			d.File, d.Line = now.File, now.Line
			changes = append(changes, changed(d, Worse, "the call to "+d.Subject+" is no longer devirtualised"))
		case stillThere && d.Kind == optlog.Inline && d.Call && !changedVerdicts[lastName(d.Subject)] && !hasVerdictAt(added, now):
			d.Kind, d.File, d.Line = optlog.NoInline, now.File, now.Line
			changes = append(changes, changed(d, Worse, "the call to "+d.Subject+" is no longer inlined"))
		}
	}
	changes = slices.DeleteFunc(changes, func(d Decision) bool { return !kinds.has(d.Kind) })
	slices.SortStableFunc(changes, func(a, b Decision) int {
		if a.Change != b.Change {
			return strings.Compare(string(b.Change), string(a.Change))
		}
		return byPosition(a, b)
	})
	return changes
}

func changed(d Decision, change Change, detail string) Decision {
	d.Change, d.Detail = change, detail
	return d
}

// hasVerdictAt reports whether the compiler itself says why a call on a line is not inlined.
func hasVerdictAt(decisions []Decision, at optlog.Position) bool {
	return slices.ContainsFunc(decisions, func(d Decision) bool { return d.Kind == optlog.NoInline && d.File == at.File && d.Line == at.Line })
}

func lastName(function string) string { return function[strings.LastIndexByte(function, '.')+1:] }

// verdictChanges returns the functions that could be inlined and now cannot, or
// the reverse. A function that is new has lost nothing.
func verdictChanges(gone, added []Decision) (changes []Decision, names map[string]bool) {
	before := map[[2]string]Decision{}
	for _, d := range gone {
		if d.verdict {
			before[[2]string{d.Package, d.Subject}] = d
		}
	}
	names = map[string]bool{}
	for _, d := range added {
		old, existed := before[[2]string{d.Package, d.Subject}]
		if !existed || !d.verdict || old.Kind == d.Kind {
			continue
		}
		names[lastName(d.Subject)] = true
		if d.Kind == optlog.NoInline {
			changes = append(changes, changed(d, Worse, fmt.Sprintf("lost inlining: %s; its cost was %d", d.Detail, old.Cost)))
		} else {
			changes = append(changes, changed(d, Better, "now "+d.Detail))
		}
	}
	return changes, names
}

// unmatched pairs off the decisions of two builds, by ever looser likeness,
// and returns those left over.
func unmatched(base, current []Decision) (gone, added []Decision) {
	// Function literals are numbered, so adding one renames those after it.
	numbered, word := regexp.MustCompile(`(func|range|wrap)[\d.]+`), regexp.MustCompile(`[\pL\d_]+`)
	subject := func(d Decision) string {
		return numbered.ReplaceAllString(d.Within+" "+strings.ReplaceAll(d.Subject, "interface {}", "any"), "$1")
	}
	likenesses := []func(Decision) [3]string{
		func(d Decision) [3]string { return [3]string{d.Function, subject(d), squeezed(d.Source)} },
		// The line moved to another function, or its function was renamed.
		func(d Decision) [3]string { return [3]string{subject(d), squeezed(d.Source)} },
		// The line was edited.
		func(d Decision) [3]string { return [3]string{d.Function, subject(d)} },
		// The arguments of an allocation were edited.
		func(d Decision) [3]string {
			stem, _, _ := strings.Cut(subject(d), ", ")
			if strings.HasPrefix(d.Subject, "append(") {
				stem = "append"
			}
			return [3]string{d.Function, stem}
		},
		// A variable was renamed.
		func(d Decision) [3]string {
			if d.Kind != optlog.Escape {
				return [3]string{d.Function, subject(d)}
			}
			return [3]string{d.Function, string(d.Route), word.ReplaceAllString(squeezed(d.Source), "x")}
		},
	}
	type key struct {
		pkg            string
		kind           optlog.Kind
		call, constant bool
		likeness       [3]string
	}
	gone, added = slices.Clone(base), slices.Clone(current)
	for _, likeness := range likenesses {
		keyOf := func(d Decision) key { return key{d.Package, d.Kind, d.Call, d.Constant, likeness(d)} }
		waiting, paired := map[key]int{}, map[key]int{}
		for _, d := range gone {
			waiting[keyOf(d)]++
		}
		added = slices.DeleteFunc(added, func(d Decision) bool {
			k := keyOf(d)
			paired[k]++
			return paired[k] <= waiting[k]
		})
		gone = slices.DeleteFunc(gone, func(d Decision) bool {
			k := keyOf(d)
			paired[k]--
			return paired[k] >= 0
		})
	}
	return gone, added
}

// squeezed returns a line without its comment, and with its spacing made regular.
func squeezed(line string) string {
	code, _, _ := strings.Cut(line, " //")
	return strings.Join(strings.Fields(code), " ")
}

func lineKey(d Decision) [3]string { return [3]string{d.Package, d.Function, squeezed(d.Source)} }

// lineIndex finds each line of each function by its text.
func (c *compilation) lineIndex() map[[3]string]optlog.Position {
	index := map[[3]string]optlog.Position{}
	for name, importPath := range c.packageOf {
		file := c.files.get(name)
		for _, function := range file.Declarations {
			d := Decision{Package: importPath, Function: functionName(function)}
			for line, last := file.Span(function); line <= last; line++ {
				d.Source = file.line(line)
				index[lineKey(d)] = optlog.Position{File: name, Line: line}
			}
		}
	}
	return index
}
