package catalog

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// Glue returns the test file that gives the harness the calls of one package.
// It differs between the two sides only in import paths.
func (p *Plan) Glue(side *Side, dir, harnessPath string) []byte {
	own := p.change.Head.packages[dir].Types
	// Every import is renamed, since the package may declare any name.
	aliases := map[string]string{harnessPath: "whet_harness", "reflect": "whet_reflect", "testing": "whet_testing"}
	qualify := func(pkg *types.Package) string {
		path := pkg.Path()
		if same := side.packages[p.change.Head.dir(pkg)]; same != nil {
			path = same.PkgPath
		}
		if pkg != own && aliases[path] == "" {
			aliases[path] = fmt.Sprint("whet_import", len(aliases))
		}
		return aliases[path]
	}
	funcs, named, transparent := map[string]*Func{}, map[string]types.Type{}, map[string]bool{}
	var sentinels []string
	for _, c := range p.Catalogs {
		if c.Dir == dir {
			maps.Copy(funcs, c.Funcs)
			maps.Copy(named, c.Types)
			maps.Copy(transparent, c.Transparent)
			sentinels = c.Sentinels()
		}
	}
	var body strings.Builder
	body.WriteString("Funcs: map[string]interface{}{\n")
	for _, name := range slices.Sorted(maps.Keys(funcs)) {
		fmt.Fprintf(&body, "%q: %s,\n", name, funcs[name].expression(qualify))
	}
	body.WriteString("},\nTypes: map[string]whet_reflect.Type{\n")
	for _, name := range slices.Sorted(maps.Keys(named)) {
		fmt.Fprintf(&body, "%q: whet_reflect.TypeFor[%s](),\n", name, types.TypeString(named[name], qualify))
	}
	body.WriteString("},\nErrors: []whet_harness.NamedError{\n")
	for _, name := range sentinels {
		fmt.Fprintf(&body, "{Name: %q, Err: %[1]s},\n", name)
	}
	fmt.Fprintf(&body, "},\nTransparent: %#v,\n", transparent)

	var imports strings.Builder
	for _, path := range slices.Sorted(maps.Keys(aliases)) {
		fmt.Fprintf(&imports, "import %s %q\n", aliases[path], path)
	}
	return fmt.Appendf(nil, glueFormat, own.Name(), &imports, &body, harness.ServeTest, harness.FuzzTest)
}

const glueFormat = `//go:build go1.24

package %s

%s
func whet_package() *whet_harness.Package {
	return &whet_harness.Package{
%s	}
}

func %s(*whet_testing.T) { whet_harness.Serve(whet_package()) }

func %s(f *whet_testing.F) {
	fuzzer := whet_harness.NewFuzzer(whet_package(), f.Add)
	defer fuzzer.Save()
	f.Fuzz(func(_ *whet_testing.T, template uint16, texts, numbers []byte) { fuzzer.Try(template, texts, numbers) })
}
`

// expression returns a function value that makes the call.
func (f *Func) expression(qualify types.Qualifier) string {
	param := func(i int) string { return types.TypeString(f.Params[i].Shape.Type, qualify) }
	switch f.Form {
	case Variable:
		return "whet_harness.Getter(&" + f.Callee(qualify) + ")"
	case Setter:
		return fmt.Sprintf("func(whet_r %s, whet_v %s) { whet_r.%s = whet_v }", param(0), param(1), f.Object.Name())
	case Address:
		return "whet_harness.Copy[" + param(0) + "]"
	case Invoke:
		return "nil"
	}
	return f.spell(qualify)
}

// Hooks returns the side's files with a hook at the start of each function,
// numbered as it is in names. It adds no line, so positions stay true.
//
// Text is what to add the hooks to, such as the files with coverage counters.
func (s *Side) Hooks(names []Name, harnessPath string, text func(path string) ([]byte, error)) (gotool.Overlay, error) {
	overlay := gotool.Overlay{}
	for dir, pkg := range s.packages {
		if !slices.ContainsFunc(names, func(name Name) bool { return name.Dir == dir }) {
			continue
		}
		for _, file := range pkg.GoFiles {
			path := s.Version.Origin(file)
			src, err := text(path)
			if err != nil {
				return nil, err
			}
			if hooked := addHooks(src, harnessPath, func(name string) int { return slices.Index(names, Name{dir, name}) }); hooked != nil {
				overlay[path] = hooked
			}
		}
	}
	return overlay, nil
}

// A splice replaces the bytes from start to end.
type splice struct {
	start, end token.Pos
	text       string
}

// addHooks returns a file with its hooks, or nil if it gets none.
func addHooks(src []byte, harnessPath string, hookOf func(name string) int) []byte {
	fset := token.NewFileSet()
	file, err := parse(fset, "", src)
	if err != nil {
		return nil // it has already been compiled
	}
	splices := []splice{{file.Name.End(), file.Name.End(), fmt.Sprintf("; import whet_harness %q", harnessPath)}}
	for _, decl := range file.Decls {
		decl, ok := decl.(*ast.FuncDecl)
		if !ok || decl.Body == nil || hookOf(declaredName(decl)) < 0 {
			continue
		}
		// The linker refuses such a function if its frame grows.
		if decl.Doc != nil && slices.ContainsFunc(decl.Doc.List, func(c *ast.Comment) bool { return c.Text == "//go:nosplit" }) {
			continue
		}
		splices = append(splices, hook(decl, hookOf(declaredName(decl)))...)
	}
	if len(splices) == 1 {
		return nil
	}
	var out bytes.Buffer
	copied, offset := 0, fset.File(file.Pos()).Offset
	for _, s := range splices {
		out.Write(src[copied:offset(s.start)])
		out.WriteString(s.text)
		copied = offset(s.end)
	}
	out.Write(src[copied:])
	return out.Bytes()
}

// declaredName returns the Func of a declaration's [Name].
func declaredName(decl *ast.FuncDecl) string {
	if decl.Recv != nil {
		for node := range ast.Preorder(decl.Recv.List[0].Type) {
			if id, ok := node.(*ast.Ident); ok {
				return id.Name + "." + decl.Name.Name
			}
		}
	}
	return decl.Name.Name
}

// hook returns the edits, in order, that have a function report its arguments
// and results. Those without names are given some.
func hook(decl *ast.FuncDecl, number int) (splices []splice) {
	unnamed := 0
	variables := func(list *ast.FieldList) (all []string) {
		if list == nil {
			return nil
		}
		for _, field := range list.List {
			names := field.Names
			if names == nil {
				names = []*ast.Ident{{NamePos: field.Pos()}}
			}
			for _, id := range names {
				name := id.Name
				if name == "" || name == "_" {
					unnamed++
					name = fmt.Sprint("whet_v", unnamed)
					splices = append(splices, splice{id.Pos(), id.End(), name + " "})
				}
				all = append(all, name)
			}
		}
		return all
	}
	args := append(variables(decl.Recv), variables(decl.Type.Params)...)
	bare := decl.Type.Results != nil && !decl.Type.Results.Opening.IsValid()
	if bare {
		splices = append(splices, splice{decl.Type.Results.Pos(), decl.Type.Results.Pos(), "("})
	}
	results := variables(decl.Type.Results)
	if bare {
		splices = append(splices, splice{decl.Type.Results.End(), decl.Type.Results.End(), ")"})
	}
	copyArgs, argPointers := copies(args)
	copyResults, resultPointers := copies(results)
	code := fmt.Sprintf("if whet_harness.On(%d) { %s whet_call := whet_harness.Enter(%[1]d, %[3]s); defer func() { %s whet_call.Exit(%s) }() };",
		number, copyArgs, argPointers, copyResults, resultPointers)
	return append(splices, splice{decl.Body.Lbrace + 1, decl.Body.Lbrace + 1, code})
}

// copies returns statements that copy variables, and the addresses of the copies.
// Taking a variable's own address would move it to the heap in every call,
// recorded or not.
func copies(variables []string) (statements, pointers string) {
	for i, name := range variables {
		statements += fmt.Sprintf("whet_copy%d := %s; ", i, name)
		pointers += fmt.Sprintf("&whet_copy%d, ", i)
	}
	return statements, pointers
}
