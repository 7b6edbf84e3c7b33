// Package index answers the questions that rules ask about a type-checked
// package: who calls a function, who uses a variable and how, and what an
// expression can do when it runs.
package index

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/internal/effects"
)

// Analyzer builds the [Package] that all rules share.
var Analyzer = &analysis.Analyzer{
	Name:       "whetindex",
	Doc:        "index a package for the performance rules",
	Requires:   []*analysis.Analyzer{inspect.Analyzer, effects.Analyzer},
	ResultType: reflect.TypeFor[*Package](),
	Run:        func(pass *analysis.Pass) (any, error) { return newPackage(pass), nil },
}

// A Package is an immutable index of one package's syntax.
type Package struct {
	Fset  *token.FileSet
	Info  *types.Info
	Types *types.Package
	Sizes types.Sizes
	Root  inspector.Cursor

	Effects *effects.Package

	files   []file
	uses    map[types.Object][]inspector.Cursor
	defs    map[types.Object]inspector.Cursor
	calls   map[string][]inspector.Cursor
	callees map[*ast.CallExpr]string // kept, since spelling a method's name is slow
	methods map[string][]*types.Func
	unseen  func() map[string]bool

	importersStartGoroutines func() bool
}

func newPackage(pass *analysis.Pass) *Package {
	p := &Package{
		Fset:    pass.Fset,
		Info:    pass.TypesInfo,
		Types:   pass.Pkg,
		Sizes:   pass.TypesSizes,
		Root:    pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root(),
		Effects: pass.ResultOf[effects.Analyzer].(*effects.Package),
		uses:    map[types.Object][]inspector.Cursor{},
		defs:    map[types.Object]inspector.Cursor{},
		calls:   map[string][]inspector.Cursor{},
		callees: map[*ast.CallExpr]string{},
		methods: map[string][]*types.Func{},
	}
	for _, f := range pass.Files {
		p.files = append(p.files, describe(pass, f))
	}
	p.unseen = sync.OnceValue(p.scanUnseen)
	p.importersStartGoroutines = sync.OnceValue(p.scanImporters)
	for c := range p.Root.Preorder((*ast.Ident)(nil), (*ast.CallExpr)(nil), (*ast.TypeSwitchStmt)(nil)) {
		switch n := c.Node().(type) {
		case *ast.Ident:
			if obj := p.Info.Defs[n]; obj != nil {
				p.defs[obj] = c
				if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil {
					p.methods[fn.Name()] = append(p.methods[fn.Name()], fn)
				}
			}
			if obj := p.Info.Uses[n]; obj != nil {
				p.uses[origin(obj)] = append(p.uses[origin(obj)], c)
			}
		case *ast.TypeSwitchStmt:
			// In "switch v := x.(type)", each case has a v of its own.
			for _, clause := range n.Body.List {
				if v := p.Info.Implicits[clause]; v != nil {
					p.defs[v] = c.Child(n.Assign).ChildAt(edge.AssignStmt_Lhs, 0)
				}
			}
		case *ast.CallExpr:
			if name := p.spellCallee(n); name != "" {
				p.callees[n], p.calls[name] = name, append(p.calls[name], c)
			}
		}
	}
	return p
}

// origin maps a field or method of an instantiated type to its declaration.
func origin(obj types.Object) types.Object {
	switch obj := obj.(type) {
	case *types.Var:
		if obj != nil { // as [Package.Var] returns for any other expression
			return obj.Origin()
		}
	case *types.Func:
		return obj.Origin()
	}
	return obj
}

// Uses returns the identifiers that refer to obj, in source order.
func (p *Package) Uses(obj types.Object) []inspector.Cursor { return p.uses[origin(obj)] }

// Def returns the identifier that declares obj, if this package has it.
func (p *Package) Def(obj types.Object) (inspector.Cursor, bool) {
	c, ok := p.defs[origin(obj)]
	return c, ok
}

// Callee names the function that e calls, as in "len", "strings.Split" or
// "(*os.File).Read". It returns "" for any other expression, including a
// conversion, a call of a function value, and a call of a method expression,
// whose arguments are shifted by one.
func (p *Package) Callee(e ast.Node) string {
	expr, _ := e.(ast.Expr)
	call, _ := ast.Unparen(expr).(*ast.CallExpr)
	return p.callees[call]
}

func (p *Package) spellCallee(call *ast.CallExpr) string {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if s := p.Info.Selections[sel]; s != nil && s.Kind() == types.MethodExpr {
			return ""
		}
	}
	switch callee := typeutil.Callee(p.Info, call).(type) {
	case *types.Builtin:
		return callee.Name()
	case *types.Func:
		return callee.FullName()
	}
	return ""
}

// Calls returns the calls of the named functions, in source order. Names are
// those of [Package.Callee].
func (p *Package) Calls(names ...string) []inspector.Cursor {
	var calls []inspector.Cursor
	for _, name := range names {
		calls = append(calls, p.calls[name]...)
	}
	slices.SortFunc(calls, func(a, b inspector.Cursor) int { return cmp.Compare(a.Index(), b.Index()) })
	return calls
}

// Var returns the variable that e names, or nil if e is not such an identifier.
func (p *Package) Var(e ast.Node) *types.Var {
	expr, _ := e.(ast.Expr)
	id, ok := ast.Unparen(expr).(*ast.Ident)
	if !ok {
		return nil
	}
	v, _ := p.Info.ObjectOf(id).(*types.Var)
	return v
}
