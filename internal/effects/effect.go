// Package effects works out what Go code may do when it runs: whether it can
// touch the world outside the process, exit, print, wait or start goroutines,
// and which memory it may write or keep.
//
// Code with source is read in SSA form. The standard library is known from one
// table, and any other function is assumed to do anything. Every answer is a
// "may": an effect that is absent cannot happen, short of tricks with unsafe.
//
// A [Program] judges whole functions when the source of all their dependencies
// is at hand. A [Package], which the [Analyzer] yields, judges any piece of one
// package, from facts about its imports.
package effects

import (
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// An Effect is a set of things that code may do, other than use memory.
type Effect uint16

// The effects.
const (
	System     Effect = 1 << iota // opens or changes files, uses the network, or deals with other processes
	FileIO                        // reads, writes or closes a file that is already open
	Prints                        // writes to standard output, standard error or the log
	Exits                         // ends the process, without running deferred calls
	Panics                        // calls panic; run-time errors are not counted
	Spawns                        // starts a goroutine
	Blocks                        // waits for time to pass or for another goroutine
	Syncs                         // uses a lock, a channel or an atomic variable
	Ambient                       // uses the state of the process: its clock, environment or random source
	ExitsLater                    // starts a goroutine that may end the process, at any moment
	Unknown                       // runs code that cannot be seen, and so may do any of these
)

// external are the effects that can reach beyond the process.
const external = System | FileIO | Unknown

func (e Effect) String() string {
	var names []string
	for i, name := range strings.Fields("system fileio prints exits panics spawns blocks syncs ambient exitslater unknown") {
		if e&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

// direct returns the effects of an instruction, apart from those of any function that it calls.
func direct(instr ssa.Instruction) Effect {
	switch instr := instr.(type) {
	case *ssa.Go:
		return Spawns
	case *ssa.Panic:
		// The checks that guard a range over a function have no position.
		if instr.Pos().IsValid() {
			return Panics
		}
	case *ssa.Send:
		return Blocks | Syncs
	case *ssa.Select:
		if instr.Blocking {
			return Blocks | Syncs
		}
		return Syncs
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			return Blocks | Syncs
		}
	case ssa.CallInstruction:
		switch builtinName(instr.Common()) {
		case "close":
			return Syncs
		case "panic":
			return Panics
		case "print", "println":
			return Prints
		}
	}
	return 0
}

func builtinName(call *ssa.CallCommon) string {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

// generic returns the function that fn instantiates, or else fn. One body stands for all instances.
func generic(fn *ssa.Function) *ssa.Function {
	if fn != nil && fn.Origin() != nil {
		return fn.Origin()
	}
	return fn
}

// arguments returns the values that a call passes, the receiver first.
func arguments(call *ssa.CallCommon) []ssa.Value {
	if call.IsInvoke() {
		return append([]ssa.Value{call.Value}, call.Args...)
	}
	return call.Args
}

// isStandardOutput reports whether v is read straight from os.Stdout or os.Stderr.
func isStandardOutput(v ssa.Value) bool {
	load, ok := v.(*ssa.UnOp)
	if !ok {
		return false
	}
	global, ok := load.X.(*ssa.Global)
	return ok && global.Pkg.Pkg.Path() == "os" && (global.Name() == "Stdout" || global.Name() == "Stderr")
}

// printsDirectly reports whether call is os.Stdout.Write or one of its kin,
// which the table would take for the use of just any file.
func printsDirectly(call *ssa.CallCommon) bool {
	callee := call.StaticCallee()
	if callee == nil || callee.Signature.Recv() == nil || len(call.Args) == 0 || !isStandardOutput(call.Args[0]) {
		return false
	}
	switch callee.Name() {
	case "Write", "WriteString", "Sync", "Name", "Stat":
		return true
	}
	return false
}

// declared returns the declaration that fn stands for, or nil for a function literal.
func declared(fn *ssa.Function) *types.Func {
	obj, _ := fn.Object().(*types.Func)
	return obj
}
