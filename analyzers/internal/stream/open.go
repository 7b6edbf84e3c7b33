package stream

import (
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

// An Open is a call that opens a file, and the variable that owns it.
type Open struct {
	Call  inspector.Cursor
	Var   *types.Var
	Block inspector.Cursor   // holds every use of the open file
	Uses  []inspector.Cursor // of Var, other than assignments

	Settled  inspector.Cursor // the statement after which Var keeps its value
	Standard string           // such as "os.Stdin", if Var may hold that instead
}

// Opens returns the places where a file is opened for dir alone and put in a
// local variable that holds nothing but such files and a standard stream.
func (p *Program) Opens(dir Direction) []Open {
	var opens []Open
	for call := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		v := p.TargetVar(call)
		if !index.IsLocal(v) || v.Kind() != types.LocalVar || !IsFile(v.Type()) || !p.opens(call, dir, 0) {
			continue
		}
		if open, ok := p.owned(call, v, dir); ok && !p.openedTwice(open, dir) {
			opens = append(opens, open)
		}
	}
	return opens
}

func (p *Program) owned(call inspector.Cursor, v *types.Var, dir Direction) (Open, bool) {
	def, _ := p.Def(v)
	open := Open{Call: call, Var: v, Block: index.Stmt(def).Parent()}
	if stmt, ok := index.Stmt(def).Node().(*ast.IfStmt); ok && stmt.Init == call.Parent().Node() {
		// In "if f, err := os.Open(name); err == nil", the file lives in one arm.
		open.Block = index.Stmt(call).Child(stmt.Body)
		if block, ok := stmt.Else.(*ast.BlockStmt); ok && !p.Mentions(open.Block, v) {
			open.Block = index.Stmt(call).Child(block)
		}
	}
	stores, all := p.Stores(v)
	if !all || !p.opensLast(stores, call) || index.Func(def) != index.Func(call) || index.Loop(def) != index.Loop(call) {
		return open, false
	}
	for _, store := range stores {
		c, _ := index.Decl(call).FindNode(store)
		if open.Settled = c; p.isStandard(store) && (open.Standard == "" || open.Standard == types.ExprString(store)) {
			open.Standard = types.ExprString(store)
		} else if !p.opens(c, dir, 0) {
			return open, false
		}
		if index.Func(c) != index.Func(def) {
			return open, false
		}
	}
	for _, use := range p.Uses(v) {
		if p.Access(use) == index.Assigned {
			continue
		}
		if !open.Block.Contains(use) {
			return open, false
		}
		open.Uses = append(open.Uses, use)
	}
	// With one store, the block around it will do if it holds every use.
	if inner := index.Stmt(call).Parent(); len(stores) == 1 && open.Block.Contains(inner) &&
		!slices.ContainsFunc(open.Uses, func(use inspector.Cursor) bool { return !inner.Contains(use) }) {
		open.Block = inner
	}
	if open.Block.Contains(open.Settled) {
		open.Settled = index.Child(open.Block, open.Settled)
	}
	return open, true
}

// opensLast reports whether call is the last of the stores that opens a file.
func (p *Program) opensLast(stores []ast.Expr, call inspector.Cursor) bool {
	return !slices.ContainsFunc(stores, func(e ast.Expr) bool { return e.Pos() > call.Node().Pos() && !p.isStandard(e) })
}

func (p *Program) isStandard(e ast.Expr) bool {
	sel, ok := e.(*ast.SelectorExpr)
	return ok && p.Var(sel.Sel) != nil && p.Var(sel.Sel).Pkg().Path() == "os"
}

// opens reports whether call returns a file that it has opened for dir alone.
func (p *Program) opens(c inspector.Cursor, dir Direction, depth int) bool {
	call, ok := c.Node().(*ast.CallExpr)
	if !ok {
		return false
	}
	switch name := p.Callee(call); name {
	case "os.Open", "os.Create", "os.OpenFile":
		if path, _ := p.String(call.Args[0]); strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/sys/") {
			return false // a device, or a descriptor that others share
		}
		if name == "os.OpenFile" {
			return len(call.Args) == 3 && p.flagsSuit(call.Args[1], dir)
		}
		return (name == "os.Open") == (dir == Reading)
	case "os.CreateTemp", "io/ioutil.TempFile":
		return dir == Writing
	}
	const maxWrappers = 2
	fn, ok := p.Called(c)
	return ok && depth < maxWrappers && p.onlyOpens(fn, dir, depth)
}

// flagsSuit refuses O_APPEND, whose writes others may interleave with, and O_SYNC.
func (p *Program) flagsSuit(flags ast.Expr, dir Direction) bool {
	switch flags := ast.Unparen(flags).(type) {
	case *ast.BinaryExpr:
		return flags.Op == token.OR && p.flagsSuit(flags.X, dir) && p.flagsSuit(flags.Y, dir)
	case *ast.SelectorExpr:
		allowed := []string{"O_RDONLY"}
		if dir == Writing {
			allowed = []string{"O_WRONLY", "O_RDWR", "O_CREATE", "O_TRUNC", "O_EXCL"}
		}
		obj := p.Info.Uses[flags.Sel]
		return obj.Pkg().Path() == "os" && slices.Contains(allowed, obj.Name())
	}
	return false
}

// onlyOpens reports whether fn opens a file, returns it and keeps no copy.
func (p *Program) onlyOpens(fn inspector.Cursor, dir Direction, depth int) bool {
	for _, jump := range index.Jumps(index.Body(fn)) {
		ret, ok := jump.Node().(*ast.ReturnStmt)
		if !ok || len(ret.Results) == 0 {
			return false
		}
		value := jump.Child(ret.Results[0])
		if p.Info.Types[ret.Results[0]].IsNil() {
			continue
		}
		if v := p.Var(value.Node()); v != nil {
			stores, all := p.Stores(v)
			kept := slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool { return use.ParentEdgeKind() != edge.ReturnStmt_Results })
			if v.Kind() != types.LocalVar || !all || len(stores) != 1 || kept {
				return false
			}
			value, _ = index.Decl(fn).FindNode(stores[0])
		}
		if !p.opens(value, dir, depth+1) {
			return false
		}
	}
	return true
}

// openedTwice reports whether the function opens the same name again, so that
// one handle may read what the other writes while both are in use.
func (p *Program) openedTwice(open Open, dir Direction) bool {
	args := open.Call.Node().(*ast.CallExpr).Args
	if len(args) == 0 || len(open.Uses) == 0 {
		return false
	}
	for _, other := range p.Calls("os.Open", "os.Create", "os.OpenFile", "os.WriteFile", "os.Truncate") {
		if other == open.Call || index.Decl(other) != index.Decl(open.Call) || !p.Same(args[0], other.Node().(*ast.CallExpr).Args[0]) {
			continue
		}
		if dir == Reading && p.Callee(other.Node()) == "os.Open" || exclusiveCalls(other, open.Call) {
			continue
		}
		// The other is in use from its call to the last use of its variable.
		from, to := other.Index(), other.Index()
		if v := p.TargetVar(other); v != nil && len(p.Uses(v)) > 0 {
			last := p.Uses(v)[len(p.Uses(v))-1]
			if to = last.Index(); !p.closes(last) {
				to = math.MaxInt32 // it may live on in another variable
			}
		}
		// A handle opened once this one is closed, or after its last use, is no matter.
		if last := open.Uses[len(open.Uses)-1]; from < last.Index() && open.Call.Index() < to || dir == Reading && from > last.Index() && !p.closes(last) {
			return true
		}
	}
	return false
}

func exclusiveCalls(a, b inspector.Cursor) bool {
	return a.Index() < b.Index() && exclusive(a, b) || b.Index() < a.Index() && exclusive(b, a)
}

// closes reports whether use closes its file there and then.
func (p *Program) closes(use inspector.Cursor) bool {
	return use.ParentEdgeKind() == edge.SelectorExpr_X && p.Callee(use.Parent().Parent().Node()) == "(*os.File).Close" && !Deferred(use)
}
