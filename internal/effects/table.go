package effects

import (
	"go/types"
	"path"
	"strings"
	"sync"
)

// A behaviour is what is known of a function whose body is not read.
type behaviour struct {
	Does Effect
	Uses usage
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
func unknownCode() behaviour {
	return behaviour{Does: Unknown, Uses: usage{allParams, allParams, allParams}}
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
func lookup(obj types.Object) behaviour {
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
				return behaviour{Does: row.does, Uses: row.uses, Calls: strings.Fields(row.calls)}
			}
		}
	}
	return unknownCode()
}

// inTable reports whether the table describes the package with an import path.
func inTable(path string) bool { return table()[path] != nil }
