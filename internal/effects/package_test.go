package effects

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"
)

// TestPackage asks a question of each function in testdata/package.txtar whose
// comment is "QUESTION: ANSWER".
func TestPackage(t *testing.T) {
	t.Parallel()
	pkgs := load(t, "package.txtar")
	for _, pkg := range pkgs {
		maps.DeleteFunc(pkg.Imports, func(_ string, dep *packages.Package) bool { return dep.Syntax == nil })
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{Analyzer}, pkgs, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, action := range graph.Roots {
		if action.Err != nil {
			t.Fatal(action.Err)
		}
		for _, decl := range action.Package.Syntax[0].Decls {
			decl, ok := decl.(*ast.FuncDecl)
			if !ok || decl.Doc == nil {
				continue
			}
			question, want, _ := strings.Cut(decl.Doc.Text(), ":")
			if got := answer(t, action.Result.(*Package), action.Package.TypesInfo, question, decl); got != strings.TrimSpace(want) {
				t.Errorf("%s of %s: got %q, want %q", question, decl.Name, got, strings.TrimSpace(want))
			}
		}
	}
}

func answer(t *testing.T, p *Package, info *types.Info, question string, decl *ast.FuncDecl) string {
	first, last := decl.Body.List[0], decl.Body.List[len(decl.Body.List)-1]
	switch question {
	case "does":
		return p.In(decl.Body).String()
	case "purity":
		purity := p.PurityOf(decl.Body)
		return words("acts", purity.Acts, "writes", purity.Writes, "unseen", purity.Unseen, "varies", purity.Varies)
	case "last cannot panic":
		return fmt.Sprint(p.CannotPanic(last))
	case "writes an int":
		return fmt.Sprint(p.MayWrite(decl.Body, types.Typ[types.Int]))
	case "concurrent":
		return fmt.Sprint(p.Concurrent(first.(*ast.ExprStmt).X.(*ast.CallExpr)))
	case "fate", "deep fate":
		return describeFate(p.FateOf(first.(*ast.AssignStmt).Rhs[0], question == "deep fate"))
	case "heap uses of the parameter":
		fn := info.Defs[decl.Name].(*types.Func)
		param := fn.Signature().Params().At(0)
		var statements []int
		for _, use := range slices.Concat(p.UsesOfParameter(fn, param), p.UsesOfAddress(param)) {
			if use.Heap {
				statements = append(statements, slices.IndexFunc(decl.Body.List, func(s ast.Stmt) bool { return use.Pos < s.End() }))
			}
		}
		return fmt.Sprint(statements)
	}
	t.Fatalf("%s: unknown question %q", decl.Name, question)
	return ""
}

func describeFate(f Fate) string {
	list := []string{words("kept", f.Kept, "unseen", f.Unseen, "written", f.Written)}
	for i, is := range []bool{f.Returned, f.Compared, f.Heap} {
		if is {
			list = append(list, []string{"returned", "compared", "heap"}[i])
		}
	}
	return strings.TrimSpace(strings.Join(list, " "))
}

// words spells the pairs whose value is not empty, as "label(value)".
func words(pairs ...string) string {
	var list []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			list = append(list, pair[0]+"("+pair[1]+")")
		}
	}
	return strings.Join(list, " ")
}
