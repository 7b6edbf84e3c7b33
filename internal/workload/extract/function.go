package extract

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/whet/whet/internal/effects"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/hook"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/version"
)

// A Function is one whose calls can be recorded.
type Function struct {
	Package *gotool.Package
	Name    string // "F", or "T.M" for a method of T or *T
	File    string

	constraint string // of its file, as in "linux && amd64"
}

func (f Function) String() string { return f.Package.Name + "." + f.Name }

func (f Function) callable() bool { return f.Name != "init" && f.String() != "main.main" }

// Find returns the function that a name stands for among some packages. It takes
// the name as a profile, a finding or the source spells it, with or without its package.
func Find(v *version.Version, among []*gotool.Package, name string) (Function, error) {
	query := strings.NewReplacer("(", "", ")", "", "*", "", "%2e", ".").Replace(source.Symbol(name).Plain())
	var exact, methods, similar []Function
	for _, f := range declared(v, among) {
		qualifier, ok := strings.CutSuffix(query, "."+f.Name)
		switch last := query[strings.LastIndexByte(query, '.')+1:]; {
		case query == f.Name, ok && namesPackage(v, qualifier, f.Package):
			exact = append(exact, f)
		case strings.HasSuffix(f.Name, "."+query):
			methods = append(methods, f)
		case strings.Contains(strings.ToLower(f.Name), strings.ToLower(last)), strings.Contains("."+query, "."+f.Name+".func"):
			similar = append(similar, f)
		}
	}
	if exact == nil {
		exact = methods
	}
	switch {
	case len(exact) > 1:
		return Function{}, fmt.Errorf("%s could be %s; name one of those", name, list(exact, func(f Function) string { return f.Package.ImportPath + "." + f.Name }))
	case len(exact) == 1 && !exact[0].callable():
		return Function{}, fmt.Errorf("%s cannot be called from a benchmark; name a function that it calls, or time the program with \"whet time\"", exact[0])
	case len(exact) == 1:
		return exact[0], nil
	case len(similar) > 0:
		return Function{}, fmt.Errorf("the target's own code declares no function %s; perhaps you mean %s", name, list(similar, Function.String))
	}
	return Function{}, fmt.Errorf("the target's own code declares no function %s; \"whet top --own\" lists those that a run spends its time in", name)
}

func list(functions []Function, name func(Function) string) string {
	const most = 5
	var names []string
	for _, f := range functions[:min(len(functions), most)] {
		names = append(names, name(f))
	}
	return strings.Join(names, " or ")
}

func namesPackage(v *version.Version, qualifier string, pkg *gotool.Package) bool {
	return qualifier == pkg.Name || strings.HasSuffix("/"+pkg.ImportPath, "/"+qualifier) ||
		source.Symbol(pkg.ImportPath+".F").Short() == qualifier+".F" || filepath.Join(v.Origin(v.Tool.Dir), qualifier) == pkg.Dir
}

// declared lists the functions that can have a hook.
func declared(v *version.Version, among []*gotool.Package) (all []Function) {
	for _, pkg := range among {
		for _, name := range pkg.Files() {
			file := parse(v, name)
			for _, decl := range file.Decls {
				if decl, ok := decl.(*ast.FuncDecl); ok && hook.Possible(decl) {
					all = append(all, Function{pkg, source.DeclaredName(decl), name, constraintOf(file)})
				}
			}
		}
	}
	return all
}

// parse returns what can be read of a file. The build reports its errors.
func parse(v *version.Version, name string) *ast.File {
	text, _ := v.ReadFile(name)
	file, _ := parser.ParseFile(token.NewFileSet(), name, string(text), parser.ParseComments|parser.SkipObjectResolution)
	return file
}

func constraintOf(file *ast.File) string {
	for _, group := range file.Comments {
		for _, c := range group.List {
			if c.Pos() < file.Package && constraint.IsGoBuild(c.Text) {
				return strings.TrimSpace(strings.TrimPrefix(c.Text, "//go:build"))
			}
		}
	}
	return ""
}

// An analysis is what the type checker says of a function and its package.
type analysis struct {
	Function
	module  *gotool.Module
	pkg     *packages.Package
	object  *types.Func
	effects *effects.Summary

	inTests map[string]bool   // the names that the package's own tests declare
	imports map[string]string // the names of the packages that those may import, by path
}

func analyse(ctx context.Context, v *version.Version, target gotool.Target, f Function) (*analysis, error) {
	listed, err := v.Tool.List(ctx, v.Place(f.Package.Dir))
	if err != nil || listed[0].Module == nil || f.Package.NamedByFiles() {
		return nil, fmt.Errorf("a benchmark needs %s to be in a package of a module; run \"go mod init\" if need be, and name the directory and not its files", f)
	}
	loaded, err := v.TypeCheck(ctx, f.Package.Dir)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(loaded, func(pkg *packages.Package) bool { return v.Origin(pkg.Dir) == f.Package.Dir })
	if i < 0 {
		return nil, fmt.Errorf("%s does not have %s", v.Name, f.Package.ImportPath)
	}
	a := &analysis{Function: f, module: listed[0].Module, pkg: loaded[i], inTests: map[string]bool{}}
	first, method, isMethod := strings.Cut(f.Name, ".")
	found := a.pkg.Types.Scope().Lookup(first)
	if isMethod && found != nil {
		found, _, _ = types.LookupFieldOrMethod(found.Type(), true, a.pkg.Types, method)
	}
	if a.object, _ = found.(*types.Func); a.object == nil {
		return nil, fmt.Errorf("%s cannot be called by name", f)
	}
	a.effects = effects.NewProgram(loaded).Of(a.object)

	for _, name := range listed[0].TestGoFiles {
		if path := filepath.Join(f.Package.Dir, name); path != f.BenchmarkFile() {
			topLevelNames(parse(v, path), a.inTests)
		}
	}
	deps, err := v.Tool.ListDeps(ctx, !target.IsProgram(), target.Patterns...)
	a.imports = importable(deps, f.Package.ImportPath)
	return a, err
}

func topLevelNames(file *ast.File, names map[string]bool) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			names[source.DeclaredName(node)] = true
		case *ast.TypeSpec:
			names[node.Name.Name] = true
		case *ast.ValueSpec:
			for _, id := range node.Names {
				names[id.Name] = true
			}
		}
		return false
	})
}

// importable returns the names of the packages that a test inside own may import, by path.
func importable(deps []*gotool.Package, own string) map[string]string {
	plain := func(path string) string { // without " [p.test]"
		path, _, _ = strings.Cut(path, " ")
		return path
	}
	names, above := map[string]string{}, map[string]bool{own: true}
	for _, pkg := range deps { // each comes after its imports
		path := plain(pkg.ImportPath)
		parent, _, isInternal := strings.Cut("/"+path+"/", "/internal/")
		switch {
		case above[path] || slices.ContainsFunc(pkg.Imports, func(path string) bool { return above[plain(path)] }):
			above[path] = true // importing it would make a cycle
		case isInternal && (parent == "" || !strings.HasPrefix("/"+own+"/", parent+"/")):
		case pkg.Name == "main" || strings.HasSuffix(pkg.Name, "_test") || strings.HasPrefix(path, "vendor/"):
		default:
			names[path] = pkg.Name
		}
	}
	return names
}

// parameters returns the receiver, if there is one, and the parameters.
func (a *analysis) parameters() []*types.Var {
	signature := a.object.Signature()
	all := slices.Collect(signature.Params().Variables())
	if signature.Recv() != nil {
		all = slices.Insert(all, 0, signature.Recv())
	}
	return all
}

// effect returns a call by which the function may reach outside the process, or "".
// Files that are already open are replaced in a replay, and assembly is taken to compute.
func (a *analysis) effect() string {
	witness := a.effects.External
	if witness == nil || !a.effects.System && !strings.Contains(witness.Function, "_Cfunc_") && !strings.Contains(witness.Function, "cgocall") {
		return ""
	}
	return witness.Function
}

func (a *analysis) generic() bool {
	return a.object.Signature().TypeParams().Len()+a.object.Signature().RecvTypeParams().Len() > 0
}

// usedVariables returns the package's variables that the function mentions, itself
// or through the package's other functions.
func (a *analysis) usedVariables() map[types.Object]bool {
	// A method is known by its bare name, so that a call through an interface finds it.
	bodies := map[string][]*ast.FuncDecl{}
	for _, file := range a.pkg.Syntax {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				bodies[decl.Name.Name] = append(bodies[decl.Name.Name], decl)
			}
		}
	}
	used := map[types.Object]bool{}
	for queue := []*types.Func{a.object}; len(queue) > 0; queue = queue[1:] {
		receiver := queue[0].Signature().Recv()
		for _, decl := range bodies[queue[0].Name()] {
			abstract := receiver != nil && types.IsInterface(receiver.Type()) && decl.Recv != nil
			if !abstract && a.pkg.TypesInfo.Defs[decl.Name] != queue[0].Origin() {
				continue
			}
			for node := range ast.Preorder(decl) {
				id, _ := node.(*ast.Ident)
				object := a.pkg.TypesInfo.Uses[id]
				if fn, ok := object.(*types.Func); ok && !used[fn] {
					queue = append(queue, fn)
				}
				used[object] = true
			}
		}
	}
	return used
}

// title returns the function's name as part of a longer one, as in "LexerNext".
func (f Function) title() string {
	var title strings.Builder
	for word := range strings.SplitSeq(f.Name, ".") {
		first := string([]rune(word)[0])
		title.WriteString(strings.ToUpper(first) + word[len(first):])
	}
	return title.String()
}

// BenchmarkFile returns where the function's benchmark goes.
func (f Function) BenchmarkFile() string {
	// The go command ignores a file whose name starts with an underscore.
	name := cmp.Or(strings.TrimLeft(strings.ToLower(strings.ReplaceAll(f.Name, ".", "_")), "_"), "function")
	return filepath.Join(f.Package.Dir, name+"_extracted_test.go")
}
