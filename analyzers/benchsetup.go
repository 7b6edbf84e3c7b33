package analyzers

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

func benchSetupRule() *analysis.Analyzer {
	return newRule("benchsetup", `a benchmark that times its own set-up

Prepare the inputs before the loop, and loop with "for b.Loop()", which starts the timer itself; or call b.ResetTimer.`, benchSetup)
}

func benchSetup(p *pass) {
	for _, bench := range p.benchmarks() {
		if len(bench.timerCalls("StopTimer")) > 0 {
			continue
		}
		if setup := p.timedSetup(bench); setup != nil {
			p.advise(setup, KindBenchmark, "this set-up runs while the timer does")
		}
		for _, loop := range bench.timedLoops() {
			if draw := p.timedDraw(loop); draw != nil && bench.timed(loop) {
				p.advise(draw, KindBenchmark, "random input is drawn inside the timed loop, and its cost is counted with the work")
			}
		}
	}
}

// timedSetup returns the first statement before a b.N loop that looks slow. Cheap
// set-up is spread over so many iterations that it does no harm.
func (p *pass) timedSetup(bench benchmark) ast.Node {
	if len(bench.loops) == 0 {
		return nil
	}
	main := bench.loops[len(bench.loops)-1]
	if main.Parent() != bench.body || len(bench.timerCalls("ResetTimer")) > 0 {
		return nil
	}
	for stmt := range bench.body.Children() {
		if stmt == main {
			break
		}
		if p.looksSlow(stmt) {
			return stmt.Node()
		}
	}
	return nil
}

func (p *pass) looksSlow(stmt inspector.Cursor) bool {
	const large = 10_000
	isLarge := func(e ast.Expr) bool {
		n, ok := p.Int(e)
		return ok && n >= large
	}
	slow := false
	stmt.Inspect(nil, func(c inspector.Cursor) bool {
		switch n := c.Node().(type) {
		case *ast.FuncLit:
			return false
		case *ast.ForStmt, *ast.RangeStmt:
			trips, _ := p.constantTrips(n)
			slow = slow || trips >= large
		case *ast.CallExpr:
			name := p.Callee(n)
			decl, local := p.calleeDecl(n)
			// A large argument is a size only to a function that loops.
			loops := strings.HasSuffix(name, ".Repeat") || strings.HasSuffix(name, ".Perm") ||
				local && index.Has(decl, (*ast.ForStmt)(nil), (*ast.RangeStmt)(nil))
			slow = slow || loops && slices.ContainsFunc(n.Args, isLarge) ||
				slices.Contains([]string{"time.Sleep", "os.ReadFile", "io/ioutil.ReadFile", "os.WriteFile"}, name)
		}
		return true
	})
	return slow
}

// timedDraw returns a call of math/rand in a loop that also calls the package
// under test. Without the second call, the generator may be what is measured.
func (p *pass) timedDraw(loop inspector.Cursor) ast.Node {
	var draw ast.Node
	works := false
	for c := range loop.Preorder((*ast.CallExpr)(nil)) {
		call := c.Node().(*ast.CallExpr)
		if _, local := p.calleeDecl(call); local {
			works = true
		} else if draw == nil && strings.HasPrefix(strings.TrimPrefix(p.Callee(call), "(*"), "math/rand") {
			draw = call
		}
	}
	if !works {
		return nil
	}
	return draw
}
