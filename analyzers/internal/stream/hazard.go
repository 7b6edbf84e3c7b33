package stream

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/analyzers/internal/index"
)

// A Hazard is a way in which code could notice, or lose, bytes that wait in a buffer.
type Hazard int

// The hazards.
const (
	Exits    Hazard = 1 << iota // it ends the process
	Panics                      // it calls panic
	Observes                    // it touches other files, waits, tells another goroutine, or is unknown
)

// Hazards returns what running the code at c may do, callees included.
func (p *Program) Hazards(c inspector.Cursor) Hazard {
	return p.hazards(c, map[inspector.Cursor]bool{})
}

// Hazard is like Hazards, but for the node at c alone, without its operands.
func (p *Program) Hazard(c inspector.Cursor) Hazard {
	return p.hazard(c, map[inspector.Cursor]bool{})
}

func (p *Program) hazards(code inspector.Cursor, seen map[inspector.Cursor]bool) Hazard {
	if seen[code] {
		return 0
	}
	seen[code] = true
	var all Hazard
	for c := range code.Preorder() {
		all |= p.hazard(c, seen)
	}
	return all
}

func (p *Program) hazard(c inspector.Cursor, seen map[inspector.Cursor]bool) Hazard {
	switch n := c.Node().(type) {
	case *ast.GoStmt, *ast.SendStmt, *ast.SelectStmt:
		return Observes
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			return Observes
		}
	case *ast.RangeStmt:
		// An iterator that comes straight from a call is judged with that call.
		t := p.Info.TypeOf(n.X)
		if _, channel := t.Underlying().(*types.Chan); channel || index.Blocks(t) && p.Callee(n.X) == "" {
			return Observes
		}
	case *ast.CallExpr:
		return p.callHazard(c, seen)
	}
	return 0
}

func (p *Program) callHazard(c inspector.Cursor, seen map[inspector.Cursor]bool) Hazard {
	call := c.Node().(*ast.CallExpr)
	if p.Info.Types[call.Fun].IsType() {
		return 0
	}
	var all Hazard
	for arg := range c.Children() {
		if _, isFunc := p.TypeOf(arg).Underlying().(*types.Signature); isFunc && arg.ParentEdgeKind() == edge.CallExpr_Args {
			all |= p.funcHazard(arg, seen)
		}
	}
	return all | p.funcHazard(c.ChildAt(edge.CallExpr_Fun, -1), seen)
}

// funcHazard returns the hazards of calling the function that c denotes.
func (p *Program) funcHazard(c inspector.Cursor, seen map[inspector.Cursor]bool) Hazard {
	fun := ast.Unparen(c.Node().(ast.Expr))
	if _, literal := fun.(*ast.FuncLit); literal {
		return 0 // judged where it stands
	}
	if targets, ok := p.Targets(fun); ok {
		var all Hazard
		for _, fn := range targets {
			all |= p.hazards(fn, seen)
		}
		return all
	}
	switch callee := typeutil.Callee(p.Info, &ast.CallExpr{Fun: fun}).(type) {
	case *types.Builtin:
		return map[string]Hazard{"panic": Panics, "close": Observes}[callee.Name()]
	case *types.Var:
		// A parameter is judged at the call that passed it, if that was on the way here.
		if def, ok := p.Def(callee); ok && callee.Kind() == types.ParamVar && p.Fixed(callee) {
			for code := range seen {
				if code.Contains(def) {
					return 0
				}
			}
		}
	case *types.Func:
		return p.declaredHazard(callee, seen)
	}
	return Observes
}

func (p *Program) declaredHazard(fn *types.Func, seen map[inspector.Cursor]bool) Hazard {
	if recv := fn.Signature().Recv(); recv != nil && types.IsInterface(recv.Type()) {
		// Other packages' versions of the everyday methods are taken to be quiet.
		everyday := strings.Fields("Read ReadByte ReadRune Write WriteString WriteByte Close Error String Mode Size")
		if !p.Internal(fn) && !slices.Contains(everyday, fn.Name()) && (fn.Pkg() == nil || !quietPackage(fn.Pkg().Path())) {
			return Observes
		}
		var all Hazard
		for _, method := range p.Methods(fn.Name()) {
			all |= p.hazards(method, seen)
		}
		return all
	}
	if p.imported[fn.Origin()].Quiet {
		return 0
	}
	return standardHazard(fn)
}

func standardHazard(fn *types.Func) Hazard {
	name, method := fn.Name(), fn.Signature().Recv() != nil
	var quiet string
	switch path := fn.Pkg().Path(); path {
	case "log":
		if strings.HasPrefix(name, "Fatal") {
			return Exits
		}
		if strings.HasPrefix(name, "Panic") {
			return Panics
		}
		return 0
	case "os":
		if name == "Exit" {
			return Exits
		}
		quiet = "Getenv Remove IsNotExist"
		if method { // of another open file
			quiet = "Read ReadAt Seek Stat Write WriteString Close Name Error"
		}
	case "io/fs":
		if method {
			return 0
		}
	case "time":
		if method && name != "Reset" {
			return 0
		}
		quiet = "Now Since Until Unix UnixMilli Date Parse ParseDuration"
	case "flag":
		quiet = "Arg Args NArg"
	case "path/filepath":
		quiet = "Base Clean Dir Ext Join Split ToSlash"
	default:
		if quietPackage(path) {
			return 0
		}
	}
	if slices.Contains(strings.Fields(quiet), name) {
		return 0
	}
	return Observes
}

// quietPackage reports whether a standard package only computes, or works on
// the readers and writers that it is given.
func quietPackage(path string) bool {
	root, _, _ := strings.Cut(path, "/")
	const roots = "bufio bytes cmp compress container crypto encoding errors fmt hash image iter maps math regexp slices sort strconv strings unicode"
	return path == "io" || path == "path" || slices.Contains(strings.Fields(roots), root)
}

// Sequential reports whether the package shows no sign of running its code on
// several goroutines: not by itself, in a server, or in parallel tests.
func (p *Program) Sequential() bool {
	concurrent := func(pkg *types.Package) bool {
		return pkg.Path() == "sync" || pkg.Path() == "net/http" || strings.HasPrefix(pkg.Path(), "golang.org/x/sync/")
	}
	return !index.Has(p.Root, (*ast.GoStmt)(nil)) && !slices.ContainsFunc(p.Types.Imports(), concurrent) && !p.Unseen("Parallel")
}

// ExitsElsewhere reports whether a goroutine that the package starts, such as
// a signal handler, may end the process at any moment.
func (p *Program) ExitsElsewhere() bool {
	for stmt := range p.Root.Preorder((*ast.GoStmt)(nil)) {
		if p.Hazards(stmt)&Exits != 0 {
			return true
		}
	}
	return slices.ContainsFunc(p.Calls("time.AfterFunc", "context.AfterFunc", "(*sync.WaitGroup).Go"), func(call inspector.Cursor) bool {
		return p.Hazards(call)&Exits != 0
	})
}
