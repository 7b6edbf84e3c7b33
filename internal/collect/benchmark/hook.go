package benchmark

import (
	"bytes"
	"embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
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

// addHooks starts each function that takes a *testing.B with a call to
// turns.Take. It adds no line, so positions in messages stay true.
func addHooks(text []byte, importPath string) (hooked []byte, ok bool) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil, false // the compiler will say what is wrong
	}
	var out bytes.Buffer
	copied := 0
	insert := func(at token.Pos, code string) {
		offset := files.File(at).Offset(at)
		out.Write(text[copied:offset])
		out.WriteString(code)
		copied = offset
	}
	insert(file.Name.End(), fmt.Sprintf("; import %s %q", hookPackage, importPath))
	testing := testingName(file)
	hook := func(signature *ast.FuncType, body *ast.BlockStmt) {
		if b := benchmarkParameter(signature, testing); b != "" && body != nil {
			insert(body.Lbrace+1, fmt.Sprintf("%s.Take(%s);", hookPackage, b))
			ok = true
		}
	}
	for node := range ast.Preorder(file) {
		switch f := node.(type) {
		case *ast.FuncDecl:
			hook(f.Type, f.Body)
		case *ast.FuncLit:
			hook(f.Type, f.Body)
		}
	}
	out.Write(text[copied:])
	return out.Bytes(), ok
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

// benchmarkParameter returns the name of b if the signature is that of a
// benchmark: func(b *testing.B).
func benchmarkParameter(signature *ast.FuncType, testing string) string {
	if signature.Params.NumFields() != 1 || signature.Results.NumFields() != 0 {
		return ""
	}
	parameter := signature.Params.List[0]
	pointer, ok := parameter.Type.(*ast.StarExpr)
	if !ok || len(parameter.Names) == 0 || parameter.Names[0].Name == "_" {
		return ""
	}
	switch t := pointer.X.(type) {
	case *ast.SelectorExpr:
		pkg, isName := t.X.(*ast.Ident)
		ok = isName && pkg.Name == testing && t.Sel.Name == "B"
	case *ast.Ident:
		ok = testing == "." && t.Name == "B"
	default:
		ok = false
	}
	if !ok {
		return ""
	}
	return parameter.Names[0].Name
}
