package benchmark

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/whet/whet/internal/gotool"
)

//go:embed turns/*.go
var turnsSource embed.FS

// hookPackage is the directory, below the measured package, in which the build
// sees the turns package.
const hookPackage = "whetturns"

// hookOverlay returns the files that make pkg's benchmarks take turns.
func hookOverlay(tool gotool.Tool, pkg *gotool.Package) (gotool.Overlay, error) {
	overlay := gotool.Overlay{}
	names, err := fs.Glob(turnsSource, "turns/*.go")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if overlay[filepath.Join(pkg.Dir, hookPackage, filepath.Base(name))], err = turnsSource.ReadFile(name); err != nil {
			return nil, err
		}
	}
	for _, name := range pkg.TestFiles() {
		text, err := tool.Overlay.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if hooked, ok := addHooks(text, pkg.ImportPath+"/"+hookPackage); ok {
			overlay[name] = hooked
		}
	}
	return overlay, nil
}

// An edit replaces the text from one position up to another.
type edit struct {
	from, to token.Pos
	text     string
}

func insertion(at token.Pos, text string) edit { return edit{at, at, text} }

// addHooks starts each benchmark function with a call to turns.Take, and lets
// its loops run in turns. It adds no line, so positions in messages stay true.
func addHooks(text []byte, importPath string) (hooked []byte, ok bool) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil, false // the compiler will say what is wrong
	}
	testing := testingName(file)
	var edits []edit
	ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
		if signature, body := function(node); body != nil && signature.Params.NumFields() == 1 && signature.Results.NumFields() == 0 {
			for _, b := range benchmarkParameters(signature, testing) {
				edits = append(edits, insertion(body.Lbrace+1, fmt.Sprintf("%s.Take(%s);", hookPackage, b)))
			}
		}
		if loop, isLoop := asBenchmarkLoop(node); isLoop && isBenchmarkParameter(loop.b, stack, testing) {
			edits = append(edits, loop.inTurns(stack[len(stack)-1], files)...)
		}
		return true
	})
	if len(file.Decls) > 0 && mayReportTheClock(text) {
		edits = append(edits, insertion(file.Decls[len(file.Decls)-1].End(), fmt.Sprintf("; var _ = %s.Clocked()", hookPackage)))
	}
	if len(edits) == 0 {
		return nil, false
	}
	edits = append(edits, insertion(file.Name.End(), fmt.Sprintf("; import %s %q", hookPackage, importPath)))
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	copied, offset := 0, files.File(file.Pos()).Offset
	for _, e := range edits {
		hooked = append(append(hooked, text[copied:offset(e.from)]...), e.text...)
		copied = offset(e.to)
	}
	return append(hooked, text[copied:]...), true
}

// mayReportTheClock reports whether a file both reads the clock and reports a metric.
func mayReportTheClock(text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return has(".ReportMetric(") && (has(".Now(") || has(".Since("))
}

// function returns the parts of a declared function or a literal, or nils.
func function(node ast.Node) (*ast.FuncType, *ast.BlockStmt) {
	switch f := node.(type) {
	case *ast.FuncDecl:
		return f.Type, f.Body
	case *ast.FuncLit:
		return f.Type, f.Body
	}
	return nil, nil
}

// isBenchmarkParameter reports whether a name is that of an enclosing function's
// *testing.B, and nothing on the way declares it again.
func isBenchmarkParameter(name string, stack []ast.Node, testing string) bool {
	for _, node := range slices.Backward(stack) {
		if signature, _ := function(node); signature != nil && slices.Contains(benchmarkParameters(signature, testing), name) {
			return true
		}
		if declares(node, name) {
			return false
		}
	}
	return false
}

// declares reports whether a node puts a name in scope for the nodes within it.
func declares(node ast.Node, name string) bool {
	is := func(e ast.Expr) bool { return e != nil && types.ExprString(e) == name }
	isIdent := func(id *ast.Ident) bool { return id.Name == name }
	found := false
	ast.Inspect(node, func(inner ast.Node) bool {
		switch n := inner.(type) {
		case *ast.AssignStmt:
			found = found || n.Tok == token.DEFINE && slices.ContainsFunc(n.Lhs, is)
		case *ast.ValueSpec:
			found = found || slices.ContainsFunc(n.Names, isIdent)
		case *ast.Field:
			found = found || slices.ContainsFunc(n.Names, isIdent)
		case *ast.RangeStmt:
			found = found || inner == node && (is(n.Key) || is(n.Value))
		case *ast.BlockStmt, *ast.FuncLit: // a scope of its own
			return inner == node
		}
		return true
	})
	return found
}

// testingName returns the name under which file imports the testing package.
func testingName(file *ast.File) string {
	i := slices.IndexFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"testing"` })
	switch {
	case i < 0:
		return ""
	case file.Imports[i].Name != nil:
		return file.Imports[i].Name.Name
	}
	return "testing"
}

// benchmarkParameters returns the names of the parameters that are a *testing.B.
func benchmarkParameters(signature *ast.FuncType, testing string) (names []string) {
	want := "*" + testing + ".B"
	if testing == "." {
		want = "*B"
	}
	for _, parameter := range signature.Params.List {
		for _, name := range parameter.Names {
			if name.Name != "_" && types.ExprString(parameter.Type) == want {
				names = append(names, name.Name)
			}
		}
	}
	return names
}
