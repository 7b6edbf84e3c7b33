package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

// preallocFields sizes x.f, where x is a local struct or points to one. The
// field must be known to be empty: either it is assigned so, or x is new.
func (p *pass) preallocFields() {
	for c := range p.Root.Preorder((*ast.AssignStmt)(nil)) {
		n := c.Node().(*ast.AssignStmt)
		if field := p.ownField(n.Lhs[0]); field != nil && len(n.Lhs) == 1 && n.Tok == token.ASSIGN && index.Listed(c) {
			p.preallocField(field, index.Declaration{Stmt: c, Value: c.Child(n.Rhs[0])})
		}
	}
	for _, d := range p.Declarations() {
		if !p.isNew(d) {
			continue
		}
		seen := map[*types.Var]bool{}
		for _, use := range p.Uses(d.Var) {
			if field := p.ownField(use.Parent().Node()); field != nil && !seen[p.fieldOf(field)] {
				seen[p.fieldOf(field)] = true
				p.preallocField(field, index.Declaration{Stmt: d.Stmt, Value: p.initial(d, p.fieldOf(field)), Shared: true})
			}
		}
	}
}

func (p *pass) preallocField(field *ast.SelectorExpr, start index.Declaration) {
	f := &filling{pass: p, v: p.fieldOf(field), field: field, decl: start}
	if !f.startsEmpty() {
		return
	}
	block, owner := start.Stmt.Parent(), p.Var(field.X)
	for _, use := range p.Uses(owner) {
		if next := p.ownField(use.Parent().Node()); next != nil && next.Pos() >= start.Stmt.Node().End() && block.Contains(use) && f.is(next) {
			f.propose(next, index.Child(block, use))
			return
		}
	}
}

// ownField returns n if it is x.f, where x is a local variable and f is not promoted.
func (p *pass) ownField(n ast.Node) *ast.SelectorExpr {
	e, _ := n.(*ast.SelectorExpr)
	if sel := p.Info.Selections[e]; sel != nil && sel.Kind() == types.FieldVal && len(sel.Index()) == 1 && index.IsLocal(p.Var(e.X)) {
		return e
	}
	return nil
}

func (p *pass) fieldOf(e *ast.SelectorExpr) *types.Var { return p.Var(e.Sel).Origin() }

// isNew reports whether d gives its variable a value that nothing else refers to.
func (p *pass) isNew(d index.Declaration) bool {
	if !d.Value.Valid() {
		_, isStruct := d.Var.Type().Underlying().(*types.Struct)
		return isStruct
	}
	if call, ok := d.Value.Node().(*ast.CallExpr); ok {
		return p.Callee(call) == "new" && p.Info.Types[call.Args[0]].IsType()
	}
	return literalOf(d).Valid()
}

// literalOf returns T{…} if that or its address is d's value.
func literalOf(d index.Declaration) inspector.Cursor {
	value := d.Value
	if address, ok := value.Node().(*ast.UnaryExpr); ok && address.Op == token.AND {
		value = value.Child(address.X)
	}
	if _, ok := value.Node().(*ast.CompositeLit); ok {
		return value
	}
	return inspector.Cursor{}
}

// initial returns the value that d gives a field. It is not valid if the field is left zero.
func (p *pass) initial(d index.Declaration, field *types.Var) inspector.Cursor {
	if d.Value.Valid() && literalOf(d).Valid() {
		for element := range literalOf(d).Children() {
			if keyed, ok := element.Node().(*ast.KeyValueExpr); ok {
				element = element.Child(keyed.Value)
			}
			if p.FieldSet(element) == field {
				return element
			}
		}
	}
	return inspector.Cursor{}
}

// fillsUnseen reports whether, from the field's start to the end of the loop,
// nothing but the appends and len can reach the slice.
func (f *filling) fillsUnseen() bool {
	start, end := f.decl.Stmt.Node(), f.loop.Node().End()
	during := func(c inspector.Cursor) bool { return start.End() <= c.Node().Pos() && c.Node().Pos() < end }
	for _, use := range f.Uses(f.v) {
		if during(use) && !f.growsOrCounts(use.Parent()) {
			return false
		}
	}
	owner := f.Var(f.field.X)
	d, declared := f.Declaration(owner)
	alone := declared && d.Stmt.Parent() == f.decl.Stmt.Parent() && f.isNew(d)
	for _, use := range f.Uses(owner) {
		field := f.ownField(use.Parent().Node())
		if field == nil && during(use) {
			return false
		}
		if use.Node().Pos() < start.Pos() && (field == nil || f.is(field)) {
			alone = false
		}
	}
	if alone {
		return true
	}
	// Others may have the struct, so none of them may run.
	for c := range f.decl.Stmt.Parent().Preorder() {
		if during(c) && f.yields(c) {
			return false
		}
	}
	return true
}

// growsOrCounts reports whether c is the operand of len, or the slice on either side of one of its appends.
func (f *filling) growsOrCounts(c inspector.Cursor) bool {
	outer := c.Parent()
	if f.Callee(outer.Node()) == "append" && c.ParentEdgeIndex() == 0 {
		outer = outer.Parent()
	}
	return f.Callee(c.Parent().Node()) == "len" || slices.Contains(f.adds, outer.Node())
}

// yields reports whether c itself may let other code run, or reaches a value through a pointer.
func (f *filling) yields(c inspector.Cursor) bool {
	switch n := c.Node().(type) {
	case *ast.CallExpr, *ast.UnaryExpr:
		return f.Callee(n) != "append" && !f.Pure(n)
	case *ast.RangeStmt:
		return index.Blocks(f.Info.TypeOf(n.X))
	case *ast.SendStmt, *ast.StarExpr:
		return true
	}
	return false
}

// panicShows reports whether a count that panicked, before a field is emptied
// and not after, would leave the field different for whoever recovers.
func (f *filling) panicShows(count ast.Expr) bool {
	if f.field == nil || f.decl.Shared {
		return false
	}
	sibling := f.ownField(count) // which panics only if the assignment does
	return sibling == nil || f.Var(sibling.X) != f.Var(f.field.X)
}
