// Package timers reads a package's source for the lines that its benchmarks run
// with the timer off.
//
// A profile covers the whole process, and heap samples carry no labels, so the
// source is the only thing that tells set-up from measured work in every kind
// of profile. The reading is by position, without types: it follows calls to
// functions of the same package, and takes branches in the order written.
package timers

import (
	"go/parser"
	"go/token"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Map holds the untimed lines of one package.
type Map struct {
	functions map[key]*function
}

// A key finds a function from a profile's frame. The line where it starts tells
// a function literal from the function around it.
type key struct {
	file  string // base name
	start int
}

type function struct {
	name   string  // empty for a literal
	events []event // in order of position
}

type event struct {
	kind        eventKind
	first, last int    // lines of the call, or of the loop
	scope       [2]int // lines of the enclosing if or case, or else the function
	callee      string
}

type eventKind int

const (
	call eventKind = iota // of callee, which is given the *testing.B
	reset
	loop
	stop
	start
	runSub
)

// Read reads the files of one package, by name. It skips any that do not parse.
func Read(files map[string][]byte) *Map {
	m := &Map{functions: map[key]*function{}}
	for name, text := range files {
		if !strings.Contains(string(text), `"testing"`) {
			continue
		}
		fset := token.NewFileSet()
		if file, err := parser.ParseFile(fset, name, text, parser.SkipObjectResolution); err == nil {
			scanner{m, fset, path.Base(name)}.scan(file)
		}
	}
	m.followCalls()
	return m
}

// followCalls gives a call the effect of the helper that it calls.
func (m *Map) followCalls() {
	for changed := true; changed; {
		changed = false
		effects := map[string]eventKind{}
		for fn := range maps.Values(m.functions) {
			if fn.has(runSub) {
				effects[fn.name] = runSub
			} else if fn.has(reset) || fn.has(loop) {
				effects[fn.name] = max(effects[fn.name], reset)
			}
		}
		for fn := range maps.Values(m.functions) {
			for i, e := range fn.events {
				if e.kind == call && effects[e.callee] != call {
					fn.events[i].kind, changed = effects[e.callee], true
				}
			}
		}
	}
}

func (fn *function) has(kind eventKind) bool {
	return slices.ContainsFunc(fn.events, func(e event) bool { return e.kind == kind })
}

// Untimed reports whether the timer is off, or will be reset, while the
// function that starts at startLine of file is at line and calling callee.
// Callee is a name without its package, and empty for the innermost frame.
func (m *Map) Untimed(file string, startLine, line int, callee string) bool {
	fn := m.functions[key{path.Base(file), startLine}]
	if fn == nil {
		return false
	}
	stopped, measured := false, false
	for _, e := range fn.events {
		inScope := e.scope[0] <= line && line <= e.scope[1]
		switch e.kind {
		case runSub: // sub-benchmarks have goroutines of their own
			if inScope || line < e.first && !fn.has(reset) && !fn.has(loop) {
				return true
			}
		case reset, loop:
			// Of two branches that each reset, neither is the other's set-up.
			if line < e.first && (inScope || !measured) || e.kind == loop && line > e.last && inScope {
				return true
			}
			// Arguments are worked out before the helper resets the timer.
			if e.callee != "" && e.first <= line && line <= e.last && !named(callee, e.callee) {
				return true
			}
			measured = true
		case stop:
			stopped = stopped || e.first <= line && inScope
		case start:
			stopped = stopped && e.first > line
		}
	}
	return stopped
}

// named reports whether function is name, a method of that name, or a function
// literal within either.
func named(function, name string) bool {
	return slices.Contains(strings.Split(function, "."), name)
}
