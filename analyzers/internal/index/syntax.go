package index

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// Func returns the innermost function declaration or literal that holds c. The
// result is not valid for code at package level.
func Func(c inspector.Cursor) inspector.Cursor {
	for fn := range c.Parent().Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		return fn
	}
	return inspector.Cursor{}
}

// Decl returns the top-level declaration that holds c.
func Decl(c inspector.Cursor) inspector.Cursor {
	for c.ParentEdgeKind() != edge.File_Decls {
		c = c.Parent()
	}
	return c
}

// Loop returns the innermost loop of c's function that runs c repeatedly. The
// result is not valid if there is none.
func Loop(c inspector.Cursor) inspector.Cursor {
	for outer := range c.Enclosing() {
		switch outer.ParentEdgeKind() {
		case edge.ForStmt_Body, edge.ForStmt_Cond, edge.ForStmt_Post, edge.RangeStmt_Body:
			return outer.Parent()
		case edge.FuncLit_Body:
			return inspector.Cursor{}
		}
	}
	return inspector.Cursor{}
}

// InLoop reports whether a loop of c's function runs c repeatedly.
func InLoop(c inspector.Cursor) bool { return Loop(c).Valid() }

// Listed reports whether the statement at c belongs to a block or a case, so
// that others can be put next to it.
func Listed(c inspector.Cursor) bool {
	switch c.ParentEdgeKind() {
	case edge.BlockStmt_List, edge.CaseClause_Body, edge.CommClause_Body:
		return true
	}
	return false
}

// Has reports whether c or anything in it has the type of one of the nodes.
func Has(c inspector.Cursor, nodes ...ast.Node) bool {
	for range c.Preorder(nodes...) {
		return true
	}
	return false
}

// Outer returns c with the parentheses around it.
func Outer(c inspector.Cursor) inspector.Cursor {
	for c.ParentEdgeKind() == edge.ParenExpr_X {
		c = c.Parent()
	}
	return c
}

// Mentions reports whether obj is used within c.
func (p *Package) Mentions(c inspector.Cursor, obj types.Object) bool {
	return slices.ContainsFunc(p.Uses(obj), c.Contains)
}

// String returns the value of e if it is a string constant.
func (p *Package) String(e ast.Expr) (string, bool) {
	if v := p.Info.Types[e].Value; v != nil && v.Kind() == constant.String {
		return constant.StringVal(v), true
	}
	return "", false
}

// Int returns the value of e if it is an integer constant.
func (p *Package) Int(e ast.Expr) (int64, bool) {
	if v := p.Info.Types[e].Value; v != nil && constant.ToInt(v).Kind() == constant.Int {
		return constant.Int64Val(constant.ToInt(v))
	}
	return 0, false
}

// IsInt reports whether e is the constant n.
func (p *Package) IsInt(e ast.Expr, n int64) bool {
	v, ok := p.Int(e)
	return ok && v == n
}

// IsBlank reports whether e is missing or is the blank identifier.
func IsBlank(e ast.Expr) bool {
	id, ok := e.(*ast.Ident)
	return e == nil || ok && id.Name == "_"
}

// Is reports whether t's underlying type is a basic one with any of the properties.
func Is(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

// Core returns t's underlying type. For a type parameter such as S ~[]E, it
// returns the one that all its arguments share, if the constraint names one.
func Core(t types.Type) types.Type {
	if constraint, ok := t.Underlying().(*types.Interface); ok {
		for embedded := range constraint.EmbeddedTypes() {
			if union, ok := embedded.(*types.Union); ok {
				if union.Len() > 1 {
					continue
				}
				embedded = union.Term(0).Type()
			}
			if core := Core(embedded); !types.IsInterface(core) {
				return core
			}
		}
	}
	return t.Underlying()
}

// TypeName spells t with full package paths, as in "*bytes.Buffer".
func TypeName(t types.Type) string {
	t = types.Unalias(t)
	if ptr, ok := t.(*types.Pointer); ok {
		return "*" + TypeName(ptr.Elem())
	}
	return types.TypeString(t, nil)
}
