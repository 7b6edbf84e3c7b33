package index

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// Exclusive reports whether a and b lie in different arms of an if or a switch.
func Exclusive(a, b inspector.Cursor) bool {
	for !a.Parent().Contains(b) {
		a = a.Parent()
	}
	if clause, ok := a.Node().(*ast.CaseClause); ok {
		return len(clause.Body) == 0 || !isFallthrough(clause.Body[len(clause.Body)-1])
	}
	return a.ParentEdgeKind() == edge.IfStmt_Body
}

func isFallthrough(stmt ast.Stmt) bool {
	branch, ok := stmt.(*ast.BranchStmt)
	return ok && branch.Tok == token.FALLTHROUGH
}

// InTail reports whether c lies in the tail that starts at a statement: that
// statement and those after it in its block.
func InTail(from, c inspector.Cursor) bool {
	return from.Parent().Contains(c) && c.Index() >= from.Index()
}

// UsedAfter reports whether the local variable v may be used, or its tail run
// again, once the tail that starts at a statement has run. The function must have no goto.
func (p *Package) UsedAfter(v *types.Var, from inspector.Cursor) bool {
	last, _ := from.Parent().LastChild()
	ends := p.Leaves(last) && !slices.ContainsFunc(Jumps(from.Parent()), func(jump inspector.Cursor) bool {
		_, branch := jump.Node().(*ast.BranchStmt)
		return branch && InTail(from, jump) && !p.Renews(Destination(jump), v)
	})
	if ends {
		return false
	}
	if loop := Loop(from); loop.Valid() && !p.Renews(loop, v) {
		return true
	}
	return slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool {
		return use.Index() > from.Index() && !InTail(from, use) && !Exclusive(from, use)
	})
}

// Renews reports whether each iteration of a loop has a variable v of its own.
func (p *Package) Renews(loop inspector.Cursor, v *types.Var) bool {
	def, _ := p.Def(v)
	switch loop.Node().(type) {
	case *ast.RangeStmt:
		return Body(loop).Contains(def) || loop.Contains(def) && p.Allows(v.Pos(), "go1.22")
	case *ast.ForStmt: // a variable of the header is copied to the next iteration
		return Body(loop).Contains(def)
	}
	return false
}

// Conditional reports whether a statement is one of an arm of an if, a switch or a select.
func Conditional(stmt inspector.Cursor) bool {
	switch stmt.Parent().Node().(type) {
	case *ast.CaseClause, *ast.CommClause:
		return true
	}
	kind := stmt.Parent().ParentEdgeKind()
	return kind == edge.IfStmt_Body || kind == edge.IfStmt_Else
}

// StmtOf returns the innermost statement of a block or case of the function fn
// that holds c. Others can be put before it. The result may not be valid.
func StmtOf(fn, c inspector.Cursor) inspector.Cursor {
	for outer := range c.Enclosing() {
		switch outer.Node().(type) {
		case *ast.CaseClause, *ast.CommClause:
		default:
			if Listed(outer) && Func(outer) == fn {
				return outer
			}
		}
	}
	return inspector.Cursor{}
}
