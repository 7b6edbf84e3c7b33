package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

// adviceRules returns the rules whose remedy needs a person's judgement. The
// second paragraph of each one's Doc says what to do.
func adviceRules() []*analysis.Analyzer {
	return []*analysis.Analyzer{
		denseMapRule(),
		tinySetRule(),
		chanQueueRule(),
		usePoolRule(),
		poolValueRule(),
		paddingRule(),
		pointerHeavyRule(),
		equalFoldRule(),
		deferLoopRule(),
		finalizerRule(),
		cgoLoopRule(),
		readAllRule(),
		unboundedGoRule(),
		noTimeoutRule(),
		publicPprofRule(),
	}
}

// The kinds of cost and risk that only advice addresses.
const (
	kindCgo            = "cgo"
	kindChannelWait    = "channel-wait"
	kindExposure       = "exposure"
	kindGCPressure     = "gc-pressure"
	kindGoroutineLeak  = "goroutine-leak"
	kindRetainedMemory = "retained-memory"
	kindTinyGoroutines = "tiny-goroutines"
)

// holder returns the variable or field that the value at c is assigned to.
func (p *pass) holder(c inspector.Cursor) *types.Var {
	c = index.Outer(c)
	var target ast.Expr
	switch kind, i := c.ParentEdge(); kind {
	case edge.AssignStmt_Rhs:
		target = c.Parent().Node().(*ast.AssignStmt).Lhs[i]
	case edge.ValueSpec_Values:
		target = c.Parent().Node().(*ast.ValueSpec).Names[i]
	case edge.KeyValueExpr_Value:
		target = c.Parent().Node().(*ast.KeyValueExpr).Key
	default:
		return nil
	}
	if sel, ok := target.(*ast.SelectorExpr); ok {
		target = sel.Sel
	}
	return p.Var(target)
}

// references returns the expressions that name v, such as m or s.m, other than
// those that give it a value.
func (p *pass) references(v *types.Var) []inspector.Cursor {
	var refs []inspector.Cursor
	for _, use := range p.Uses(v) {
		if use.ParentEdgeKind() == edge.SelectorExpr_Sel {
			use = use.Parent()
		}
		isFieldKey := v.IsField() && use.ParentEdgeKind() == edge.KeyValueExpr_Key
		if use = index.Outer(use); !isFieldKey && use.ParentEdgeKind() != edge.AssignStmt_Lhs {
			refs = append(refs, use)
		}
	}
	return refs
}

// passedTo reports whether c is an argument of one of the named functions.
func (p *pass) passedTo(c inspector.Cursor, names ...string) bool {
	return c.ParentEdgeKind() == edge.CallExpr_Args && slices.Contains(names, p.Callee(c.Parent().Node()))
}

// callsWithin returns the calls of the named functions that lie inside c.
func (p *pass) callsWithin(c inspector.Cursor, names ...string) []inspector.Cursor {
	return slices.DeleteFunc(p.Calls(names...), func(call inspector.Cursor) bool { return !c.Contains(call) })
}

// storedTo reports whether the expression at c is assigned, incremented or decremented.
func storedTo(c inspector.Cursor) bool {
	kind := index.Outer(c).ParentEdgeKind()
	return kind == edge.AssignStmt_Lhs || kind == edge.IncDecStmt_X
}

// unconverted strips conversions from e.
func (p *pass) unconverted(e ast.Expr) ast.Expr {
	for {
		e = ast.Unparen(e)
		call, ok := e.(*ast.CallExpr)
		if !ok || !p.Info.Types[call.Fun].IsType() {
			return e
		}
		e = call.Args[0]
	}
}

// counterOf returns the variable that counts a loop's iterations, if it has one.
func (p *pass) counterOf(loop ast.Node) *types.Var {
	switch loop := loop.(type) {
	case *ast.ForStmt:
		if post, ok := loop.Post.(*ast.IncDecStmt); ok && post.Tok == token.INC {
			return p.Var(post.X)
		}
	case *ast.RangeStmt:
		switch p.Info.TypeOf(loop.X).Underlying().(type) {
		case *types.Slice, *types.Array, *types.Basic:
			return p.Var(loop.Key)
		}
	}
	return nil
}

// constantTrips returns how often a loop runs, where the source says.
func (p *pass) constantTrips(loop ast.Node) (int64, bool) {
	switch loop := loop.(type) {
	case *ast.ForStmt:
		if cond, ok := loop.Cond.(*ast.BinaryExpr); ok && (cond.Op == token.LSS || cond.Op == token.LEQ) {
			return p.Int(cond.Y)
		}
	case *ast.RangeStmt:
		if lit, ok := ast.Unparen(loop.X).(*ast.CompositeLit); ok {
			return int64(len(lit.Elts)), true
		}
		if array, ok := p.Info.TypeOf(loop.X).Underlying().(*types.Array); ok {
			return array.Len(), true
		}
		return p.Int(loop.X)
	}
	return 0, false
}

// few is the most elements or iterations that advice treats as a handful.
const few = 8

// repeated reports whether a loop may run c more than a handful of times.
func (p *pass) repeated(c inspector.Cursor) bool {
	for loop := index.Loop(c); loop.Valid(); loop = index.Loop(loop) {
		if n, ok := p.constantTrips(loop.Node()); !ok || n > few {
			return true
		}
	}
	return false
}
