package stream

import (
	"go/ast"
	"go/token"
	"go/types"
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

// Opens returns the places where a file is opened for dir and put in a
// local variable that holds nothing but such files and a standard stream.
func (p *Program) Opens(dir Direction) []Open {
	if p.namesDescriptor() {
		return nil
	}
	var opens []Open
	for call := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		v := p.TargetVar(call)
		if !index.IsLocal(v) || v.Kind() != types.LocalVar || !IsFile(v.Type()) || !p.opens(call, dir, 0) {
			continue
		}
		if open := (Open{Call: call, Var: v}); p.own(&open, dir) && !p.openedTwice(open, dir) && !p.namePassedOn(open) {
			opens = append(opens, open)
		}
	}
	return opens
}

// namesDescriptor reports whether the package spells a name under which it might
// open a descriptor that it shares, or makes a pipe that has a name.
func (p *Program) namesDescriptor() bool {
	for c := range p.Root.Preorder((*ast.BasicLit)(nil)) {
		text, _ := p.String(c.Node().(ast.Expr))
		if slices.ContainsFunc([]string{"/dev/std", "/dev/fd/", "/dev/tty", "/proc/self/fd/"}, func(prefix string) bool { return strings.HasPrefix(text, prefix) }) {
			return true
		}
	}
	return len(p.Calls("syscall.Mkfifo", "golang.org/x/sys/unix.Mkfifo")) > 0
}

// opens reports whether call returns a file that it has opened for dir.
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
		return name == "os.Create" || dir == Reading
	case "os.CreateTemp", "io/ioutil.TempFile":
		return true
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
		allowed := []string{"O_RDONLY", "O_RDWR", "O_CREATE", "O_TRUNC", "O_EXCL"}
		if dir == Writing {
			allowed[0] = "O_WRONLY"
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
