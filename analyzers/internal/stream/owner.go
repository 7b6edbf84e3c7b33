package stream

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

// own fills in where the file of open lives, or reports that this is unclear.
func (p *Program) own(open *Open, dir Direction) bool {
	def, _ := p.Def(open.Var)
	values, all := p.Stores(open.Var)
	var stores []inspector.Cursor
	for _, value := range values {
		store, _ := index.Decl(def).FindNode(value)
		stores = append(stores, store)
		all = all && index.Func(store) == index.Func(def) && index.Loop(store) == index.Loop(def)
	}
	uses := slices.DeleteFunc(slices.Clone(p.Uses(open.Var)), func(use inspector.Cursor) bool { return p.Access(use) == index.Assigned })
	return all && (p.ownInTurn(open, stores, uses) || p.ownOneOf(open, stores, uses, dir))
}

// ownInTurn handles a variable that holds one file after another, or just one:
// each use sees the store that precedes it, whichever way control goes.
func (p *Program) ownInTurn(open *Open, stores, uses []inspector.Cursor) bool {
	open.Block, open.Settled, open.Uses = p.scopeOf(open.Call, open.Var), open.Call, nil
	for _, use := range uses {
		i := len(stores) - 1
		for i >= 0 && index.Stmt(stores[i]).Index() > use.Index() {
			i--
		}
		if i < 0 || use.Index() < stores[i].Index() || stores[i].Contains(use) || !p.scopeOf(stores[i], open.Var).Contains(use) {
			return false
		}
		// A closure sees later files too, which matters unless it only closes them.
		if len(stores) > 1 && index.Func(use) != index.Func(open.Call) && p.methodAt(use) != "Close" {
			return false
		}
		if stores[i] == open.Call {
			open.Uses = append(open.Uses, use)
		}
	}
	return true
}

// scopeOf returns the block in which v is sure to have been given the value at store.
func (p *Program) scopeOf(store inspector.Cursor, v *types.Var) inspector.Cursor {
	stmt := index.Stmt(store)
	def, _ := p.Def(v)
	if n, ok := stmt.Node().(*ast.IfStmt); ok && stmt.Contains(def) {
		// In "if f, err := os.Open(name); err == nil", the file lives in one arm.
		if other, ok := n.Else.(*ast.BlockStmt); ok && !p.Mentions(stmt.Child(n.Body), v) {
			return stmt.Child(other)
		}
		return stmt.Child(n.Body)
	}
	return stmt.Parent()
}

// ownOneOf handles a variable that is given one of several files, or a standard
// stream, before it is used. The last of the opening calls stands for all.
func (p *Program) ownOneOf(open *Open, stores, uses []inspector.Cursor, dir Direction) bool {
	def, _ := p.Def(open.Var)
	if _, ok := p.Declaration(open.Var); !ok && def.Parent() != index.Stmt(def) {
		return false
	}
	for _, store := range stores {
		if name := types.ExprString(store.Node().(ast.Expr)); p.isStandard(store.Node()) && (open.Standard == "" || open.Standard == name) {
			open.Standard = name
		} else if !p.opens(store, dir, 0) || store.Index() > open.Call.Index() {
			return false
		}
	}
	open.Block, open.Uses = index.Stmt(def).Parent(), uses
	open.Settled = index.Child(open.Block, stores[len(stores)-1])
	return true
}

func (p *Program) isStandard(e ast.Node) bool {
	sel, ok := e.(*ast.SelectorExpr)
	return ok && p.Var(sel.Sel) != nil && p.Var(sel.Sel).Pkg().Path() == "os"
}

// methodAt returns the name of the method that is called on use, if any.
func (p *Program) methodAt(use inspector.Cursor) string {
	if sel, ok := use.Parent().Node().(*ast.SelectorExpr); ok && use.Parent().ParentEdgeKind() == edge.CallExpr_Fun {
		return sel.Sel.Name
	}
	return ""
}

// openedTwice reports whether the function opens the same name again, so that
// one handle may read what the other writes while both are in use.
func (p *Program) openedTwice(open Open, dir Direction) bool {
	args := open.Call.Node().(*ast.CallExpr).Args
	return len(args) > 0 && slices.ContainsFunc(p.Calls("os.Open", "os.Create", "os.OpenFile", "os.WriteFile", "os.Truncate"), func(other inspector.Cursor) bool {
		if other == open.Call || index.Decl(other) != index.Decl(open.Call) || dir == Reading && p.Callee(other.Node()) == "os.Open" ||
			!p.Same(args[0], other.Node().(*ast.CallExpr).Args[0]) {
			return false
		}
		first, second := other, open.Call
		if first.Index() > second.Index() {
			first, second = second, first
		}
		return !index.Exclusive(first, second) && p.lastUse(first, 0) > second.Node().Pos()
	})
}

// namePassedOn reports whether, while the file is in use, its name goes to a
// function of the package that touches files.
func (p *Program) namePassedOn(open Open) bool {
	args := open.Call.Node().(*ast.CallExpr).Args
	if len(args) == 0 || p.Var(args[0]) == nil {
		return false
	}
	end := p.lastUse(open.Call, 0)
	return slices.ContainsFunc(p.Uses(p.Var(args[0])), func(use inspector.Cursor) bool {
		call := use.Parent()
		return use.Node().Pos() > open.Call.Node().End() && use.Node().Pos() < end && use.ParentEdgeKind() == edge.CallExpr_Args &&
			p.Callees(call) != nil && p.Effects.At(call.Node())&Observes != 0
	})
}

// lastUse returns the position of the last use of what the statement around c
// assigns, or of anything that is made from that in turn.
func (p *Program) lastUse(c inspector.Cursor, depth int) token.Pos {
	last := c.Node().Pos()
	for assign := range c.Enclosing((*ast.AssignStmt)(nil), (*ast.ValueSpec)(nil)) {
		for target := range assign.Children() {
			v := p.Var(target.Node())
			if kind := target.ParentEdgeKind(); kind != edge.AssignStmt_Lhs && kind != edge.ValueSpec_Names || v == nil || depth == maxNesting || !mayHoldFile(v.Type()) {
				continue
			}
			for _, use := range p.Uses(v) {
				if use.Index() < c.Index() {
					continue
				}
				if p.Access(use) == index.Assigned && index.Stmt(use).Parent() == index.Stmt(c).Parent() {
					break
				}
				last = max(last, p.lastUse(use, depth+1))
				for loop := index.Loop(use); loop.Valid() && !loop.Contains(c); loop = index.Loop(loop) {
					last = max(last, loop.Node().End())
				}
			}
		}
		break
	}
	return last
}

func mayHoldFile(t types.Type) bool {
	if slice, ok := t.Underlying().(*types.Slice); ok {
		t = slice.Elem()
	}
	return !index.Flat(t) && index.TypeName(t) != "error"
}

// Prepares reports whether use, such as a Seek or a write, is done with the file before stmt starts.
func (p *Program) Prepares(open Open, use, stmt inspector.Cursor) bool {
	if p.lastUse(use, 0) > stmt.Node().Pos() || use.Index() > stmt.Index() || index.Func(use) != index.Func(open.Call) || Deferred(use) {
		return false
	}
	if method := p.methodAt(use); method != "" {
		return method != "Fd" && method != "SyscallConn" && use.Parent().Parent().ParentEdgeKind() != edge.GoStmt_Call
	}
	if p.Callee(use.Parent().Node()) == "bufio.NewWriter" {
		return true
	}
	t := p.NewTrace(Writing, open.Call)
	t.Follow(use)
	return !t.Failed && len(t.Owners) == 0
}
