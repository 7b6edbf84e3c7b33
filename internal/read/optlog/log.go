// Package optlog reads the Go compiler's account of its optimisations: what
// escapes, what is inlined, and which checks remain.
//
// A log is the text of -m=2 and of the compiler's debugging flags, with any
// -json records after it. Lines that begin with "#" give what is needed to
// read it on another machine, or after the source has changed:
//
//	#dir DIR               paths that begin with "." are relative to DIR
//	#package PATH NAME DIR a package whose decisions are wanted
//	#import NAME           a package that those depend on
//	#field NAME            a struct field, which unlike a method may hold a function
package optlog

import (
	"cmp"
	"math"
	"slices"
)

// A Kind is a sort of decision.
type Kind string

// The kinds of decision.
const (
	Escape       Kind = "escape"       // a value is allocated on the heap
	Inline       Kind = "inline"       // a function can be inlined, or a call was
	NoInline     Kind = "no-inline"    // a function cannot be inlined, or a call was not
	BoundsCheck  Kind = "bounds-check" // an index or slice check remains
	NilCheck     Kind = "nil-check"    // an explicit nil check remains
	Copy         Kind = "copy"         // a large value is copied
	Stack        Kind = "stack"        // an allocation does not escape
	Leak         Kind = "leak"         // what a parameter points to escapes
	Devirtualise Kind = "devirtualise" // an interface call became a direct one
	DeadBranch   Kind = "dead-branch"  // no code was generated for a branch
)

// A Position is a place in a source file, whose name is absolute.
type Position struct {
	File   string
	Line   int
	Column int // in bytes from 1; 0 if unknown
}

// Compare orders positions by file, line and column.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column))
}

// A Decision is one choice that the compiler made. One made in inlined code
// has the position of the outermost call.
type Decision struct {
	Kind Kind
	Position
	Package  string // import path
	Function string // the declared function that holds it, such as "(*T).M"
	Subject  string // the variable, expression or function that it is about
	Detail   string // a sentence in plain words, with no full stop

	// Within names the inlined function in whose body the decision was made.
	Within string

	// For Inline and NoInline.
	Call         bool // it concerns one call, rather than the function's declaration
	Cost, Budget int  // 0 if the compiler did not say

	// Reason is the cause alone: for Escape and Leak, the words of Detail
	// after "because"; for NoInline, the compiler's own.
	Reason string

	// For Escape and Leak.
	Flow     []Step // from the value to where it outlives the call
	Route    Route
	Callee   string // for a Route through a call
	Variable bool   // a declared variable was moved, rather than an expression allocated
	Free     bool   // it is a constant, which needs no allocation

	Size int // for Copy, in bytes
}

// Minor reports whether the decision is one that readers seldom want: it costs
// nothing short of a panic, or is only the cause or the consequence of another.
func (d Decision) Minor() bool {
	return d.Free || d.Kind == Leak || d.Within != "" && (d.Kind == Inline || d.Kind == Stack || d.Callee == "panic")
}

// IsVerdict reports whether the decision says if a function can be inlined at all.
func (d Decision) IsVerdict() bool { return (d.Kind == Inline || d.Kind == NoInline) && !d.Call }

// A Step is one link in the path by which a value escapes.
type Step struct {
	Position
	Expression string
	Operation  string // the compiler's word, such as "address-of" or "call parameter"
	Into       string // what holds the value afterwards, such as "{heap}" or a variable
	Within     string // the inlined function in which the step is taken
}

// A Route is the way in which a value finally escapes.
type Route string

// The routes to the heap.
const (
	ByInterfaceMethod Route = "interface-method"
	ByFunctionValue   Route = "function-value"
	ByCall            Route = "call" // the callee lets its parameter escape
	ByReturn          Route = "return"
	ByStore           Route = "store" // in a global, through a pointer, or in a slice or map
	BySend            Route = "send"
	ByClosure         Route = "closure"
	ByOuterVariable   Route = "outer-variable" // a named result, or one outside its loop or closure
	ByGoOrDefer       Route = "go-or-defer"
	BySize            Route = "size" // too large for the stack
)

// A Log is the compiler's decisions for some packages. A nil Log has none.
type Log struct {
	decisions []Decision // by position
	assembly  []Assembly
}

// Decisions returns every decision, in order of position.
func (l *Log) Decisions() []Decision {
	if l == nil {
		return nil
	}
	return l.decisions
}

// At returns the decisions on one line of a file, whose name is absolute.
func (l *Log) At(file string, line int) []Decision { return l.between(file, line, line+1) }

// Covers reports whether the log has any decision in a file.
func (l *Log) Covers(file string) bool { return len(l.between(file, 0, math.MaxInt)) > 0 }

func (l *Log) between(file string, start, end int) []Decision {
	all, file := l.Decisions(), cleanPath(file)
	find := func(line int) int {
		i, _ := slices.BinarySearchFunc(all, Position{File: file, Line: line}, func(d Decision, p Position) int { return d.Compare(p) })
		return i
	}
	return all[find(start):find(end)]
}

// Inlining returns the verdict on the innermost function or function literal
// that begins on or before a line: pass a profile frame's file and StartLine.
func (l *Log) Inlining(file string, line int) (Decision, bool) {
	for ; line > 0; line-- {
		for _, d := range l.At(file, line) {
			if d.IsVerdict() {
				return d, true
			}
		}
	}
	return Decision{}, false
}

// Assembly returns the code of each function, if the log was made with -S.
func (l *Log) Assembly() []Assembly {
	if l == nil {
		return nil
	}
	return l.assembly
}
