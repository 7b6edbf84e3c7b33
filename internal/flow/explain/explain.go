// Package explain shows the compiler's decisions on the source: as they are,
// ranked by a profile, or as changes from another revision.
package explain

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whet/whet/internal/collect/compiler"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/optlog"
)

// A Request says what to explain.
type Request struct {
	Tool     gotool.Tool
	Targets  []string // packages, files, lines and functions
	Function string   // a regular expression over the names of functions and types
	Kinds    []string // empty for all
	Tests    bool
	All      bool // show minor decisions too

	Assembly bool
	Layout   bool

	Profile     []string // sources whose costs rank the decisions
	SampleIndex string
	Base        string // a git revision to compare with
}

// A Result is the answer to a Request.
type Result struct {
	Decisions []Decision `json:"decisions"`
	Notes     []Decision `json:"notes"` // what stays on the stack, leaks, is devirtualised or is dead

	Assembly []Assembly     `json:"assembly,omitempty"`
	Structs  []Struct       `json:"structs,omitempty"`
	Profile  *query.Measure `json:"profile,omitempty"`
	Base     string         `json:"base,omitempty"`
	Worse    int            `json:"worse,omitempty"` // how many changes from the base are
	Better   int            `json:"better,omitempty"`

	Warnings []finding.Warning `json:"warnings"`

	// Shown is what a person is to see of Decisions and Notes, in order.
	Shown  []Decision `json:"-"`
	Hidden int        `json:"-"`
}

// Progress is told what is being done.
type Progress interface {
	Step(format string, args ...any)
}

// Run answers a request.
func Run(ctx context.Context, request Request, progress Progress) (*Result, error) {
	kinds := kindSet(request.Kinds)
	if err := kinds.check(); err != nil {
		return nil, err
	}
	selected, err := newSelection(ctx, request.Tool, request.Targets, request.Function)
	if err != nil {
		return nil, err
	}
	result := &Result{Base: request.Base}
	if request.Layout {
		result.Structs, err = layouts(ctx, request, selected)
		return result, err
	}

	progress.Step("compiling %s", strings.Join(selected.patterns, " "))
	current, err := compile(ctx, request, selected)
	if err != nil {
		return nil, err
	}
	decisions := current.decisions
	if request.Base != "" {
		progress.Step("compiling %s", request.Base)
		if decisions, result.Warnings, err = changesSince(ctx, request, selected, current); err != nil {
			return nil, err
		}
	} else if result.Warnings, err = current.check(selected); err != nil {
		return nil, err
	}
	if len(request.Profile) > 0 {
		if err := result.rank(request, current, decisions); err != nil {
			return nil, err
		}
	}
	if request.Assembly {
		result.Assembly = current.assembly(selected)
	}
	for _, d := range decisions {
		if (kinds.has(d.Kind) || d.Change != "") && selected.has(d.Package, d.File, d.Function, d.Line, d.Line) {
			result.add(d, request)
		}
	}
	return result, nil
}

// rankedLimit is how many decisions are shown by cost, unless all are asked for.
const rankedLimit = 20

func (r *Result) add(d Decision, request Request) {
	if slices.Contains(noteKinds(), d.Kind) {
		r.Notes = append(r.Notes, d)
	} else {
		r.Decisions = append(r.Decisions, d)
	}
	switch d.Change {
	case Worse:
		r.Worse++
	case Better:
		r.Better++
	}
	show := request.All || !d.minor || d.Kind == optlog.Leak && len(request.Kinds) > 0
	if r.Profile != nil && d.Change == "" {
		show = d.Measured != 0 && (request.All || len(r.Shown) < rankedLimit)
		if d.Measured == 0 {
			return
		}
	}
	if show {
		r.Shown = append(r.Shown, d)
	} else {
		r.Hidden++
	}
}

// A compilation is the decisions for the whole of some packages.
type compilation struct {
	log       *optlog.Log
	files     sourceFiles
	packageOf map[string]string // by the name of each Go file
	decisions []Decision        // by position
}

func compile(ctx context.Context, request Request, selected *selection) (*compilation, error) {
	// Copies and dead branches take longest to find, so they are sought only if wanted.
	kinds := kindSet(request.Kinds)
	findDead := kinds.has(optlog.DeadBranch) && request.Base == "" && len(request.Profile) == 0
	raw, err := compiler.Log(ctx, request.Tool, selected.patterns, compiler.Options{
		Tests: request.Tests, Assembly: request.Assembly || findDead, Copies: kinds.has(optlog.Copy) || kinds.has(optlog.NoInline),
	})
	if err != nil {
		return nil, err
	}
	c := &compilation{files: sourceFiles{request.Tool.Overlay, map[string]*sourceFile{}}, packageOf: selected.files(request.Tests)}
	if c.log, err = optlog.Read(bytes.NewReader(raw)); err != nil {
		return nil, err
	}
	for _, d := range c.log.Decisions() {
		c.decisions = append(c.decisions, newDecision(d, c.files.get(d.File)))
	}
	if findDead {
		code := linesWithCode(c.log.Assembly())
		for name, importPath := range c.packageOf {
			for _, d := range deadBranches(c.files.get(name), c.log, code) {
				d.Package = importPath
				c.decisions = append(c.decisions, newDecision(d, c.files.get(name)))
			}
		}
		slices.SortStableFunc(c.decisions, byPosition)
	}
	return c, nil
}

func byPosition(a, b Decision) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}

// check makes sure that silence about a function is not taken for good news.
func (c *compilation) check(selected *selection) ([]finding.Warning, error) {
	found := false
	var uncompiled []string
	for _, name := range slices.Sorted(maps.Keys(c.packageOf)) {
		file := c.files.get(name)
		for _, function := range file.Declarations {
			first, last := file.Span(function)
			if !selected.has(c.packageOf[name], name, functionName(function), first, last) {
				continue
			}
			if found = true; isGeneric(function) && len(c.log.At(name, first)) == 0 {
				uncompiled = append(uncompiled, functionName(function))
			}
		}
	}
	if !found && selected.narrowsByName() {
		return nil, errors.New("there is no such package, nor a function of that name in " + strings.Join(selected.patterns, " "))
	}
	if len(uncompiled) == 0 {
		return nil, nil
	}
	const named = 3
	list := strings.Join(uncompiled[:min(named, len(uncompiled))], ", ")
	if len(uncompiled) > named {
		list += fmt.Sprintf(" and %d more", len(uncompiled)-named)
	}
	return []finding.Warning{finding.Warningf("generic-not-instantiated",
		"Generic code is compiled only where it is used, so nothing is known of %s. Name a package that uses it as well, or add a test that does.", list)}, nil
}
