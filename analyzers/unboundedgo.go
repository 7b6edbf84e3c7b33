package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

func unboundedGoRule() *analysis.Analyzer {
	return newRule("unboundedgo", `a goroutine for every item, with no limit

Start a fixed number of workers, or limit the goroutines with errgroup's SetLimit or a buffered channel.`, unboundedGo)
}

// unboundedGo finds goroutines started by a loop over the caller's data. A loop
// over a count is left alone, since that is how workers are started.
func unboundedGo(p *pass) {
	const group = "(*golang.org/x/sync/errgroup.Group)"
	starts := p.Calls("(*sync.WaitGroup).Go", group+".Go")
	for c := range p.Root.Preorder((*ast.GoStmt)(nil)) {
		starts = append(starts, c)
	}
	for _, c := range starts {
		loop := index.Loop(c)
		if loop.Valid() && p.overItems(loop.Node()) && !p.throttled(loop) && len(p.callsWithin(index.Decl(c), group+".SetLimit")) == 0 {
			p.advise(c.Node(), kindTinyGoroutines, "this loop starts a goroutine for every item, however many there are")
		}
	}
}

// overItems reports whether the size of some input decides how often a loop runs.
func (p *pass) overItems(loop ast.Node) bool {
	if _, constant := p.constantTrips(loop); constant {
		return false
	}
	switch loop := loop.(type) {
	case *ast.ForStmt:
		if cond, ok := loop.Cond.(*ast.BinaryExpr); ok {
			return p.Callee(cond.Y) == "len"
		}
		return p.Callee(loop.Cond) == "(*bufio.Scanner).Scan"
	case *ast.RangeStmt:
		if _, isChan := p.Info.TypeOf(loop.X).Underlying().(*types.Chan); isChan {
			return true
		}
		items, ok := p.Info.TypeOf(loop.X).Underlying().(interface{ Elem() types.Type })
		if !ok {
			return false
		}
		switch items.Elem().Underlying().(type) {
		case *types.Chan, *types.Signature, *types.Interface:
			return false // one each for streams, tasks or services, which must run together
		}
		// A field or a local collection is more often of workers or shards.
		v := p.Var(loop.X)
		return v != nil && v.Kind() == types.ParamVar
	}
	return false
}

// throttled reports whether a loop has the shape of one that waits its turn: it
// sends a token, receives, acquires a semaphore or waits.
func (p *pass) throttled(loop inspector.Cursor) bool {
	for c := range loop.Preorder((*ast.SendStmt)(nil), (*ast.UnaryExpr)(nil), (*ast.CallExpr)(nil)) {
		switch n := c.Node().(type) {
		case *ast.SendStmt:
			if index.Func(c) == index.Func(loop) {
				return true
			}
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return true
			}
		case *ast.CallExpr:
			if name := p.Callee(n); strings.HasSuffix(name, ".Acquire") || strings.HasSuffix(name, ".Wait") {
				return true
			}
		}
	}
	return false
}
