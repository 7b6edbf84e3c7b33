package effects

import (
	"fmt"
	"go/ast"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

// load type-checks the module in an archive of testdata. The standard library has no syntax.
func load(t *testing.T, name string) []*packages.Package {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	config := &packages.Config{Mode: packages.LoadSyntax | packages.NeedModule, Dir: dir, Env: append(os.Environ(), "GOWORK=off", "GOFLAGS=-trimpath")}
	pkgs, err := packages.Load(config, "./...")
	if err != nil || packages.PrintErrors(pkgs) > 0 {
		t.Fatalf("loading: %v", err)
	}
	return pkgs
}

func describe(fn *types.Func, s *Summary) string {
	var words []string
	if s.External != nil {
		words = append(words, "external("+s.External.Function+")")
	}
	for i, has := range []bool{s.Exits, s.Prints, s.Goroutines, s.Blocks} {
		if has {
			words = append(words, []string{"exits", "prints", "goroutines", "blocks"}[i])
		}
	}
	var shared []string
	for _, v := range s.SharedWrites {
		shared = append(shared, v.Name())
	}
	if shared != nil {
		words = append(words, "shared("+strings.Join(shared, " ")+")")
	}
	for i := range fn.Signature().Params().Len() + 1 {
		if s.WritesParam(i) {
			words = append(words, fmt.Sprintf("writes(%d)", i))
		}
	}
	return strings.Join(words, " ")
}

func TestProgram(t *testing.T) {
	t.Parallel()
	pkgs := load(t, "program.txtar")
	pkg := pkgs[slices.IndexFunc(pkgs, func(pkg *packages.Package) bool { return pkg.PkgPath == "m" })]
	program := NewProgram(pkgs)
	function := func(name string) *types.Func { return pkg.Types.Scope().Lookup(name).(*types.Func) }

	t.Run("summaries", func(t *testing.T) {
		for _, decl := range pkg.Syntax[0].Decls {
			decl, ok := decl.(*ast.FuncDecl)
			if !ok {
				continue
			}
			if want, ok := strings.CutPrefix(decl.Doc.Text(), "want:"); ok {
				fn := pkg.TypesInfo.Defs[decl.Name].(*types.Func)
				if got := describe(fn, program.Of(fn)); got != strings.TrimSpace(want) {
					t.Errorf("%s: got %q, want %q", fn.Name(), got, strings.TrimSpace(want))
				}
			}
		}
	})
	t.Run("witness", func(t *testing.T) {
		if got, want := program.Of(function("Helper")).External.Path, []string{"m.Helper", "m.remove"}; !slices.Equal(got, want) {
			t.Errorf("the path is %q, want %q", got, want)
		}
	})
	t.Run("callers", func(t *testing.T) {
		names := func(list []*types.Func) (names []string) {
			for _, fn := range list {
				names = append(names, fn.Name())
			}
			return slices.Sorted(slices.Values(names))
		}
		if got, want := names(program.Callers(function("leaf"))), []string{"Len", "ViaClosure", "ViaTable"}; !slices.Equal(got, want) {
			t.Errorf("the callers are %q, want %q", got, want)
		}
		if got, want := names(program.Reaching(function("leaf"))), []string{"Len", "ViaClosure", "ViaInterface", "ViaSort", "ViaTable"}; !slices.Equal(got, want) {
			t.Errorf("it is reached from %q, want %q", got, want)
		}
	})
}
