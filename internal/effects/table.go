package effects

import (
	"go/types"
	"path"
	"strings"
	"sync"
)

// A Behaviour is what is known of a function whose body is not read.
type Behaviour struct {
	Does Effect
	uses usage
	// Calls names the methods that it looks for in its arguments and in their
	// parts, beyond those that its parameters' types promise.
	Calls []string
}

// anyMethod in a behaviour's Calls stands for every exported method.
const anyMethod = "*"

// A usage says what a function does with the memory that its arguments refer to.
type usage struct {
	Writes params // it may change that memory
	Keeps  params // it may store a reference to it in the arguments that it writes
	Shares params // its results may refer to it
}

// params is a set of parameters by position, where a receiver comes first.
// The last bit stands for all further positions.
type params uint32

const allParams = ^params(0)

func param(i int) params        { return 1 << min(i, 31) }
func (s params) has(i int) bool { return s&param(i) != 0 }

// unknownCode is assumed of assembly, of cgo and of packages that are not in the table.
func unknownCode() Behaviour {
	return Behaviour{Does: Unknown, uses: usage{allParams, allParams, allParams}}
}

// A row of the table describes some members of a package.
type row struct {
	names string // patterns for path.Match, such as "Read*" or "File.Close"
	does  Effect
	uses  usage
	calls string
}

var table = sync.OnceValue(func() map[string][]row {
	byPath := map[string][]row{}
	for paths, rows := range standardLibrary() {
		for path := range strings.FieldsSeq(paths) {
			byPath[path] = rows
		}
	}
	return byPath
})

// lookup returns the first row of the table that matches a function, method or variable.
func lookup(obj types.Object) Behaviour {
	if obj == nil || obj.Pkg() == nil {
		return unknownCode()
	}
	name := obj.Name()
	if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil {
		if named, ok := types.Unalias(pointee(fn.Signature().Recv().Type())).(*types.Named); ok {
			name = named.Obj().Name() + "." + name
		}
	}
	for _, row := range table()[obj.Pkg().Path()] {
		for pattern := range strings.FieldsSeq(row.names) {
			if matches, _ := path.Match(pattern, name); matches {
				return Behaviour{Does: row.does, uses: row.uses, Calls: strings.Fields(row.calls)}
			}
		}
	}
	return unknownCode()
}

// Standard returns the table's description of a function or a concrete method.
// One that is not of the standard library is described as doing anything.
func Standard(fn *types.Func) Behaviour {
	if isAbstract(fn) {
		return unknownCode()
	}
	return lookup(fn.Origin())
}

// Writes reports whether the function may change what its argument i refers to.
// A method's receiver is argument 0.
func (b Behaviour) Writes(i int) bool { return b.uses.Writes.has(i) }

// Keeps reports whether it may store a reference to that memory in another argument.
func (b Behaviour) Keeps(i int) bool { return b.uses.Keeps.has(i) }

// Shares reports whether its results may refer to that memory.
func (b Behaviour) Shares(i int) bool { return b.uses.Shares.has(i) }

// Computes reports whether it changes nothing, unless the code in its arguments does.
func (b Behaviour) Computes() bool { return b.Does == 0 && b.uses.Writes == 0 }

// Stops reports whether it always exits or panics. The flag package, which uses
// the process's arguments, only does so when they are wrong.
func (b Behaviour) Stops() bool { return b.Does&(Exits|Panics) != 0 && b.Does&Ambient == 0 }

// inTable reports whether the table describes the package with an import path.
func inTable(path string) bool { return table()[path] != nil }
