package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func boxOnceRule() *analysis.Analyzer {
	return newRule("boxonce", `allocate a constant value once, not each time that it is boxed

	span = Span{}    =>    span = emptySpan    // var emptySpan Tracer = Span{}

Putting a struct in an interface copies it to the heap, where nothing can change
it, so one copy serves for all. Pointers to a constant struct can be told apart
by address, so sharing one of those is a suggestion.`, boxOnce)
}

func boxOnce(p *pass) {
	for c := range p.Root.Preorder((*ast.CompositeLit)(nil)) {
		lit, t := c.Node().(*ast.CompositeLit), p.TypeOf(c)
		if lit.Type == nil || !isStruct(t) || p.Sizeof(t) == 0 || !p.isConstantStruct(lit) || !p.mayRepeat(c) {
			continue
		}
		if c.ParentEdgeKind() == edge.UnaryExpr_X {
			p.sharePointer(c.Parent(), lit)
		} else {
			p.shareBox(c, lit)
		}
	}
}

// isConstantStruct reports whether a literal holds only constants, and no slice or map that could be changed.
func (p *pass) isConstantStruct(lit *ast.CompositeLit) bool {
	for n := range ast.Preorder(lit) {
		if inner, ok := n.(*ast.CompositeLit); ok {
			switch p.Info.TypeOf(inner).Underlying().(type) {
			case *types.Struct, *types.Array:
			default:
				return false
			}
		}
	}
	return p.constantLiteral(lit)
}

// destinationType returns the type of the variable, parameter, result or field that takes the value at c, or nil.
func (p *pass) destinationType(c inspector.Cursor) types.Type {
	switch kind, i := c.ParentEdge(); kind {
	case edge.AssignStmt_Rhs, edge.ValueSpec_Values:
		if target, ok := index.Target(c, 0); ok && !index.IsBlank(target.Node().(ast.Expr)) {
			return p.TypeOf(target)
		}
	case edge.ReturnStmt_Results:
		return p.Signature(index.Func(c)).Results().At(i).Type()
	case edge.CallExpr_Args:
		call := c.Parent().Node().(*ast.CallExpr)
		sig, ok := p.Info.TypeOf(call.Fun).Underlying().(*types.Signature)
		if !ok || p.Info.Types[call.Fun].IsType() || p.isInferred(call) {
			return nil
		}
		param := sig.Params().At(min(i, sig.Params().Len()-1)).Type()
		if slice, ok := param.(*types.Slice); ok && sig.Variadic() && i >= sig.Params().Len()-1 && !call.Ellipsis.IsValid() {
			return slice.Elem()
		}
		return param
	}
	if field := p.FieldSet(c); field != nil {
		return field.Type()
	}
	return nil
}

// isInferred reports whether a call is of a generic function, whose type arguments may depend on its operands.
func (p *pass) isInferred(call *ast.CallExpr) bool {
	return slices.ContainsFunc(p.Objects(call.Fun), func(obj types.Object) bool {
		fn, ok := obj.(*types.Func)
		return ok && fn.Signature().TypeParams() != nil
	})
}

func (p *pass) shareBox(c inspector.Cursor, lit *ast.CompositeLit) {
	box := p.destinationType(c)
	if _, generic := box.(*types.TypeParam); box == nil || generic || !types.IsInterface(box) || p.givesUp(index.Stmt(c)) && !isReturn(c.Parent()) {
		return
	}
	p.consider(lit, kindAllocation)
	fix := p.editor.Fix("Box the constant once")
	p.shareValue(fix, c, " "+fix.Type(p.File(lit.Pos()).Name.Pos(), box), p.sharedName(fix, c, lit))
	p.suggest(lit, kindAllocation, "this constant is copied to the heap each time that it goes into an interface", fix)
}

func (p *pass) sharedName(fix *edit.Fix, c inspector.Cursor, lit *ast.CompositeLit) string {
	noun := typeNoun(p.Info.TypeOf(lit))
	if len(lit.Elts) == 0 {
		return fix.Global(c, edit.Join("empty", noun), edit.Join(functionName(c), noun))
	}
	return fix.Global(c, edit.Join(functionName(c), noun))
}

// shareValue moves the expression at c to a package-level variable. The linker
// lays out such constants, so they are ready before any initialiser runs.
func (p *pass) shareValue(fix *edit.Fix, c inspector.Cursor, typ, name string) {
	if !p.editor.Movable(c.Node(), p.File(c.Node().Pos()).Name.Pos()) {
		fix.Decline(obstacle.Shadowed, typeNoun(p.TypeOf(c)))
	}
	fix.InsertBefore(index.Decl(c), fmt.Sprintf("// %s is shared, which saves an allocation at each use.\nvar %[1]s%s = %s\n", name, typ, fix.Text(c.Node())))
	fix.Overwrite(c.Node().Pos(), c.Node().End(), name)
}

// sharePointer handles &T{…}, if it goes into an interface and the package never changes a T.
func (p *pass) sharePointer(c inspector.Cursor, lit *ast.CompositeLit) {
	box, t := p.destinationType(c), p.Info.TypeOf(lit)
	named, ok := t.(*types.Named)
	if !ok || box == nil || !types.IsInterface(box) || named.Obj().Pkg() != p.Types || c.ParentEdgeKind() == edge.CallExpr_Args {
		return
	}
	p.consider(c.Node(), kindAllocation)
	for field := range t.Underlying().(*types.Struct).Fields() {
		// func (c *counter) Add() { c.n++ }
		if slices.ContainsFunc(p.Uses(field), func(use inspector.Cursor) bool { return p.Access(use) != index.Read }) || field.Embedded() {
			p.decline(obstacle.Written, field.Name())
			return
		}
	}
	fix := p.editor.Fix("Share one %s", named.Obj().Name())
	fix.Assume("Nothing changes this %s, or tells two of them apart by address.", named.Obj().Name())
	p.shareValue(fix, c, "", p.sharedName(fix, c, lit))
	p.suggest(c.Node(), kindAllocation, "this constant is allocated again for every use", fix)
}
