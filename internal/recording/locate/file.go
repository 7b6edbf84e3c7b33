package locate

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/source"
)

// An Origin says where a file was found.
type Origin int

// The origins, from the most trustworthy.
const (
	Stored    Origin = iota // the run's own copy
	InPlace                 // at the path in the profile
	Elsewhere               // by a search
)

// A File is a source file.
type File struct {
	Path   string // on this machine; for a stored copy, where the original was
	Text   []byte
	Origin Origin

	modified  time.Time
	lines     []string
	functions []function
	parsed    bool
	variables [][2]int // the first and last line of each that is initialised; nil until asked for
}

// A function is the lines of a declaration or, with no name, of a function
// literal or a range loop, whose body may be a function too.
type function struct {
	name        string
	first, last int
}

func newFile(path string, text []byte, origin Origin) *File {
	return &File{Path: path, Text: text, Origin: origin}
}

// Line returns line n, counting from 1, and whether there is one.
func (f *File) Line(n int) (string, bool) {
	if f.lines == nil {
		for line := range strings.Lines(string(bytes.TrimPrefix(f.Text, []byte("\ufeff")))) {
			f.lines = append(f.lines, strings.TrimRight(line, "\r\n"))
		}
	}
	if n < 1 || n > len(f.lines) {
		return "", false
	}
	return f.lines[n-1], true
}

func (f *File) isGo() bool { return strings.HasSuffix(f.Path, ".go") }

func (f *File) outline() []function {
	if f.parsed || !f.isGo() {
		return f.functions
	}
	f.parsed = true
	fset := token.NewFileSet()
	syntax, _ := parser.ParseFile(fset, f.Path, f.Text, parser.SkipObjectResolution) // a file being edited still has an outline
	for node := range ast.Preorder(syntax) {
		name := ""
		switch node := node.(type) {
		case *ast.FuncDecl:
			name = node.Name.Name
		case *ast.FuncLit, *ast.RangeStmt:
		default:
			continue
		}
		f.functions = append(f.functions, function{name, fset.Position(node.Pos()).Line, fset.Position(node.End()).Line})
	}
	return f.functions
}

// declarations returns the functions that a symbol may stand for or lie in. A
// closure that was inlined is named after its callers as well.
func (f *File) declarations(symbol string) []function {
	words := strings.Split(source.Symbol(symbol).Name(), ".")
	return slices.DeleteFunc(slices.Clone(f.outline()), func(fn function) bool {
		return fn.name == "" && words[0] != "init" || fn.name != "" && !slices.Contains(words, fn.name)
	})
}

func (f *File) mayHold(symbol string) bool {
	return !f.isGo() || len(f.declarations(symbol)) > 0 || source.Symbol(symbol).Name() == "init"
}

// Extent returns the last line of the function that begins on a line.
func (f *File) Extent(startLine int) (last int, ok bool) {
	for _, fn := range f.outline() {
		if fn.first == startLine {
			return fn.last, true
		}
	}
	return 0, false
}

// Enclosing returns the first line of the declared function that holds a line.
func (f *File) Enclosing(line int) (first int, ok bool) {
	for _, fn := range f.outline() {
		if fn.name != "" && fn.first <= line && line <= fn.last {
			return fn.first, true
		}
	}
	return 0, false
}

// Fits reports whether a function could have been compiled from this file:
// whether it starts where the profile says, and has code on the sampled lines.
func (f *File) Fits(symbol string, startLine int, sampled []int) bool {
	for _, n := range sampled {
		text, ok := f.Line(n)
		if text = strings.TrimSpace(text); n > 0 && (!ok || text == "" || strings.HasPrefix(text, "//")) {
			return false
		}
	}
	name := source.Symbol(symbol).Name()
	if !f.isGo() || strings.HasPrefix(name, "init") || bytes.Contains(f.Text, []byte("//go:linkname")) && len(f.declarations(symbol)) == 0 {
		return true // it may have no declaration of that name
	}
	return slices.ContainsFunc(f.declarations(symbol), func(fn function) bool {
		isItself := strings.HasSuffix(source.Symbol(symbol).Plain(), "."+fn.name)
		outside := func(n int) bool { return n > 0 && (n < fn.first || n > fn.last) }
		return !slices.ContainsFunc(sampled, outside) && (startLine == 0 || !isItself || startLine == fn.first)
	})
}

// EditedSince reports whether the original of a stored copy now differs, or
// whether a file in its recorded place was written after a time. The time of
// a file found elsewhere tells only when it was checked out.
func (f *File) EditedSince(recorded time.Time) bool {
	if f.Origin == Stored {
		now, err := os.ReadFile(f.Path)
		return err == nil && !bytes.Equal(now, f.Text)
	}
	return f.Origin == InPlace && !recorded.IsZero() && f.modified.After(recorded)
}
