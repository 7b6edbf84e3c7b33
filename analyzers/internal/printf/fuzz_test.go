package printf

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/internal/effects"
)

// FuzzParse holds the pieces of a format to what fmt prints for the whole. Each
// byte of operands picks a variable.
func FuzzParse(f *testing.F) {
	f.Add("%d%% of %s: %.2f, %x\n", "0123")
	f.Add("%5d %[1]v %.%", "0")
	f.Add("%02x %x %x", "617")
	f.Add("%04X %-6s %#x %04x", "0167")
	values := map[string]any{"v0": -42, "v1": "é\"%d", "v2": 1234.5678, "v3": []byte("ab"), "v4": true, "v5": 'ß', "v6": byte(7), "v7": [2]byte{1, 254}}
	f.Fuzz(func(t *testing.T, format, operands string) {
		var names []string
		var args []any
		for _, c := range []byte(operands) {
			name := fmt.Sprint("v", int(c)%len(values))
			names, args = append(names, name), append(args, values[name])
		}
		p := check(t, fmt.Sprintf(`package p
			var (v0 int; v1 string; v2 float64; v3 []byte; v4 bool; v5 rune; v6 byte; v7 [2]byte)
			func Sprintf(string, ...any) string
			var _ = Sprintf(%q, %s)`, format, strings.Join(names, ", ")))
		call := p.Calls("p.Sprintf")[0].Node().(*ast.CallExpr)
		pieces, blocked := Parse(p, call, call.Args, Guess{})
		if blocked.Kind != "" {
			return
		}
		var got strings.Builder
		for _, piece := range pieces {
			name, _ := piece.Arg.(*ast.Ident)
			if name == nil {
				got.WriteString(piece.Text)
				continue
			}
			directive := "%" + strings.Trim(string(piece.Flag), "\x00")
			if piece.Width > 0 {
				directive += fmt.Sprint(piece.Width)
			}
			if piece.Precision >= 0 {
				directive += fmt.Sprint(".", piece.Precision)
			}
			fmt.Fprintf(&got, directive+string(piece.Verb), values[name.Name])
		}
		if want := fmt.Sprintf(format, args...); got.String() != want {
			t.Fatalf("the pieces print %q, want %q", &got, want)
		}
	})
}

func check(t *testing.T, source string) *index.Package {
	pass := &analysis.Pass{Fset: token.NewFileSet(), TypesInfo: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
	}}
	file, err := parser.ParseFile(pass.Fset, "p.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pass.Files = []*ast.File{file}
	pass.ResultOf = map[*analysis.Analyzer]any{inspect.Analyzer: inspector.New(pass.Files), effects.Analyzer: (*effects.Package)(nil)}
	if pass.Pkg, err = new(types.Config).Check("p", pass.Fset, pass.Files, pass.TypesInfo); err != nil {
		t.Fatal(err)
	}
	result, _ := index.Analyzer.Run(pass)
	return result.(*index.Package)
}
