// Package stream follows an open file through a program, to learn whether all
// that happens to it is sequential reading, or sequential writing.
//
// The file is followed through variables, parameters, results, closures and the
// fields of structs, without regard to the order of statements. Wherever it
// goes that cannot be followed, the trace fails.
package stream

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

// A Direction tells reading from writing.
type Direction int

// The directions.
const (
	Reading Direction = iota
	Writing
)

// An Effect is what may come of one use of the file, callees included.
type Effect int

// The effects.
const (
	Moves    Effect = 1 << iota // data is read or written
	Closes                      // the file is closed
	Inspects                    // its name or status is asked for
)

// Traits sum up the transfers of a trace. They cross package boundaries as facts.
type Traits struct {
	Small    bool    // some transfer may be small
	Repeated bool    // some transfer may happen many times
	Checked  bool    // the error of some transfer is looked at
	Kept     bool    // the function returns an object whose methods do the transfers
	Scanned  bool    // fmt scans it, and so behaves differently if it can unread a rune
	Raw      []int64 // the sizes of plain Read calls, which may come up short; 0 if unknown
	Whole    []int64 // the sizes of reads that go on until they are satisfied
}

func (t *Traits) add(u Traits) {
	t.Small = t.Small || u.Small
	t.Repeated = t.Repeated || u.Repeated
	t.Checked = t.Checked || u.Checked
	t.Scanned = t.Scanned || u.Scanned
	t.Raw = append(t.Raw, u.Raw...)
	t.Whole = append(t.Whole, u.Whole...)
}

// Aligned reports whether no plain Read can straddle the end of a bufio
// buffer, where it would return fewer bytes than the file does.
func (t *Traits) Aligned() bool {
	const bufioSize = 4096
	if len(t.Raw) == 0 {
		return true
	}
	unit := slices.Max(t.Raw)
	if slices.Min(t.Raw) == 0 || bufioSize%unit != 0 {
		return false
	}
	return unit == 1 || !slices.ContainsFunc(slices.Concat(t.Raw, t.Whole), func(size int64) bool { return size == 0 || size%unit != 0 })
}

// A Value is the file, or something that holds it.
type Value struct {
	field   *types.Var // for a struct: the field that holds inner
	inner   *Value
	holder  types.Type       // for a struct: its type
	closure inspector.Cursor // for a function literal that captures the file
	foreign *Traits          // for an object of another package: what its methods do
}

// Path returns the selectors that lead from v to the file, such as ".out.w".
// The result is false if there are none that the package could spell.
func (v *Value) Path() (string, bool) {
	if v.field == nil {
		return "", v.isFile()
	}
	rest, ok := v.inner.Path()
	return "." + v.field.Name() + rest, ok
}

func (v *Value) isFile() bool { return *v == Value{} }

func (v *Value) depth() int {
	if v.inner == nil {
		return 0
	}
	return 1 + v.inner.depth()
}

func (v *Value) equal(w *Value) bool {
	return v.field == w.field && v.closure == w.closure && (v.foreign == nil) == (w.foreign == nil) && (v.inner == nil || v.inner.equal(w.inner))
}

// A Carrier is a variable that holds the file, directly or not.
type Carrier struct {
	Var    *types.Var
	Value  *Value
	effect Effect
}

// A Trace is what is known of one file.
type Trace struct {
	Traits
	Effect       Effect // of all uses together; Closes also if the file must fit an io.Closer
	Failed       bool
	Transfers    []inspector.Cursor          // the calls that read or write
	Uses         map[inspector.Cursor]Effect // the uses of carriers
	Carriers     []*Carrier
	Slots        []*types.Var                            // the variables and fields that hold the file itself
	WriteStrings []inspector.Cursor                      // calls of (*os.File).WriteString
	Entered      map[inspector.Cursor][]inspector.Cursor // functions that get the file, and the calls that pass it
	Owners       []inspector.Cursor                      // calls that return the file from the function that opens it

	*Program
	dir       Direction
	exporting bool             // the trace is of a parameter, for other packages
	origin    inspector.Cursor // where the file enters its first function
	returns   map[inspector.Cursor][]result
	fields    map[*types.Var]bool
}

// A result is a value that a function returns.
type result struct {
	index int
	value *Value
}

// NewTrace starts the trace of a file that is opened, or received, at origin.
func (p *Program) NewTrace(dir Direction, origin inspector.Cursor) *Trace {
	return &Trace{
		Program: p,
		dir:     dir,
		origin:  origin,
		Uses:    map[inspector.Cursor]Effect{},
		Entered: map[inspector.Cursor][]inspector.Cursor{},
		returns: map[inspector.Cursor][]result{},
		fields:  map[*types.Var]bool{},
	}
}

// Follow traces one use of the variable that the file was first put in.
func (t *Trace) Follow(use inspector.Cursor) Effect {
	return t.use(use, &Value{}, index.Func(t.origin))
}

// MovesIn reports whether the code at c may read or write the file.
func (t *Trace) MovesIn(c inspector.Cursor) bool {
	for use, effect := range t.Uses {
		if effect&Moves != 0 && c.Contains(use) {
			return true
		}
	}
	return false
}

// Returns reports whether the function at fn returns the file, or something that holds it.
func (t *Trace) Returns(fn inspector.Cursor) bool { return len(t.returns[fn]) > 0 }

// Cost returns the calls whose time buffering would save.
func (t *Trace) Cost() []ast.Node {
	var nodes []ast.Node
	for _, call := range t.Transfers {
		if !slices.Contains(nodes, call.Node()) {
			nodes = append(nodes, call.Node())
		}
	}
	return nodes
}

// IsFile reports whether t is *os.File.
func IsFile(t types.Type) bool { return index.TypeName(t) == "*os.File" }

func (t *Trace) fail() Effect {
	t.Failed = true
	return 0
}
