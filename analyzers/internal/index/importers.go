package index

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
)

// ImportersStartGoroutines reports whether a package of the same module that
// imports this one, directly or not, shows a sign of starting goroutines.
func (p *Package) ImportersStartGoroutines() bool { return p.importersStartGoroutines() }

// scanImporters reads the module's files, since facts pass only from a package
// to its importers, and never back.
func (p *Package) scanImporters() bool {
	root, module := moduleOf(p.dir())
	if module == "" {
		return false
	}
	files := map[string][]string{}     // by package
	importers := map[string][]string{} // by imported package
	// A file that cannot be read or parsed cannot be compiled either.
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && name != "." && isIgnoredDir(entry.Name()) {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		pkg := path.Join(module, path.Dir(name))
		files[pkg] = append(files[pkg], filepath.Join(root, name))
		if file, _ := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.ImportsOnly); file != nil {
			for _, spec := range file.Imports {
				imported, _ := strconv.Unquote(spec.Path.Value)
				importers[imported] = append(importers[imported], pkg)
			}
		}
		return nil
	})
	seen := map[string]bool{}
	for queue := importers[p.Types.Path()]; len(queue) > 0; queue = queue[1:] {
		if pkg := queue[0]; !seen[pkg] {
			seen[pkg] = true
			if slices.ContainsFunc(files[pkg], startsGoroutines) {
				return true
			}
			queue = slices.Concat(queue, importers[pkg])
		}
	}
	return false
}

// moduleOf returns the root and the path of the module that holds dir, or empty strings.
func moduleOf(dir string) (root, module string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if content, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			return dir, modfile.ModulePath(content)
		}
	}
	return "", ""
}

func isIgnoredDir(name string) bool {
	return name == "testdata" || name == "vendor" || name == "node_modules" || name[0] == '.' || name[0] == '_'
}

// startsGoroutines reports whether a file has a go statement, or names one of
// the usual functions that run their argument on a goroutine.
func startsGoroutines(name string) bool {
	file, _ := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
	if file == nil {
		return false
	}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.GoStmt:
			return true
		case *ast.SelectorExpr:
			if name := n.Sel.Name; name == "Go" || name == "AfterFunc" || name == "ResponseWriter" || strings.Contains(name, "Serve") {
				return true
			}
		}
	}
	return false
}
