package analyzers

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/stream"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

func bufferStdoutRule() *analysis.Analyzer {
	return newStreamRule("bufferstdout", `buffer a loop that prints to standard output

	                                out := bufio.NewWriter(os.Stdout)
	                                defer out.Flush()
	for _, x := range all {    =>   for _, x := range all {
		fmt.Println(x)                  fmt.Fprintln(out, x)
	}                               }
	                                out.Flush()

Standard output is shared with whoever is watching, so the buffer lasts for one
loop, in a command with one goroutine. Apart from printing, and ignoring the
errors, the loop must only compute: a read could wait for an answer to what was
printed, and any other output could overtake it.`, bufferStdout)
}

// A printLoop is a loop and its own statements that print to standard output.
type printLoop struct {
	*stream.Program
	loop   inspector.Cursor
	prints []inspector.Cursor
}

func bufferStdout(p *pass) {
	program := p.driver.ResultOf[stream.Analyzer].(*stream.Program)
	if p.Types.Name() != "main" {
		return
	}
	for loop := range p.Root.Preorder((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		// A deferred flush in an outer loop would pile up.
		if index.InLoop(loop) || !index.Listed(index.Labeled(loop)) {
			continue
		}
		l := printLoop{Program: program, loop: loop}
		for call := range loop.Preorder((*ast.CallExpr)(nil)) {
			if call.ParentEdgeKind() == edge.ExprStmt_X && index.Func(call) == index.Func(loop) && l.printsToStdout(call) {
				l.prints = append(l.prints, call)
			}
		}
		if len(l.prints) == 0 {
			continue
		}
		var cost []ast.Node
		for _, call := range l.prints {
			cost = append(cost, call.Node())
		}
		if p.consider(cost[0], kindSmallIO, cost...); p.canHoldOutput(l) {
			p.bufferPrints(l)
		}
	}
}

func (l printLoop) printsToStdout(c inspector.Cursor) bool {
	call := c.Node().(*ast.CallExpr)
	switch l.Callee(call) {
	case "fmt.Print", "fmt.Printf", "fmt.Println":
		return len(call.Args) != 1 || !isTuple(l.Info.TypeOf(call.Args[0]))
	case "fmt.Fprint", "fmt.Fprintf", "fmt.Fprintln":
		return l.isStdout(call.Args[0])
	case "(*os.File).Write", "(*os.File).WriteString":
		return l.isStdout(ast.Unparen(call.Fun).(*ast.SelectorExpr).X)
	}
	return false
}

func isTuple(t types.Type) bool {
	_, ok := t.(*types.Tuple)
	return ok
}

func (l printLoop) isStdout(e ast.Expr) bool {
	sel, ok := e.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	v, ok := l.Info.Uses[sel.Sel].(*types.Var)
	return ok && v.Pkg().Path() == "os" && v.Name() == "Stdout"
}

// canHoldOutput reports whether nobody could tell that the loop's output comes only when it is left.
func (p *pass) canHoldOutput(l printLoop) bool {
	// go progress()
	if !l.Sequential() || l.Interrupted(l.prints[0].Node().(*ast.CallExpr)) {
		return p.decline(obstacle.Concurrent, "standard output")
	}
	// for { … } may run until it is killed.
	if loop, ok := l.loop.Node().(*ast.ForStmt); ok && loop.Cond == nil {
		return p.decline(obstacle.Exits, "the loop")
	}
	// break outer, or a goto, would pass the flush.
	if index.HasGoto(l.loop) || slices.ContainsFunc(index.Jumps(index.Body(l.loop)), func(jump inspector.Cursor) bool {
		return !isReturn(jump) && index.Destination(jump) != l.loop
	}) {
		return p.decline(obstacle.ControlFlow, "the loop")
	}
	// defer fmt.Println(x) would run before the deferred flush.
	if index.Has(l.loop, (*ast.DeferStmt)(nil)) {
		return p.decline(obstacle.ControlFlow, "defer")
	}
	// fmt.Println(node); walk(node.children) prints by another way, and a read may wait for an answer.
	for c := range l.loop.Preorder() {
		does := l.Effects.At(c.Node())
		if slices.Contains(l.prints, c) {
			does = l.Effects.Formatting(c.Node().(*ast.CallExpr))
		}
		if does &^= effects.Panics | effects.Ambient; does != 0 {
			return p.decline(effectObstacle(does), p.culprit(c, does))
		}
	}
	return true
}

func (p *pass) bufferPrints(l printLoop) {
	fix := p.editor.Fix("Print through a bufio.Writer while the loop runs")
	stmt := index.Labeled(l.loop)
	pos := stmt.Node().Pos()
	out := fix.Local(index.Func(l.loop), "out", "stdout")
	fix.InsertBefore(stmt, out+" := "+fix.Import(pos, "bufio", "NewWriter")+"("+fix.Import(pos, "os", "Stdout")+")\ndefer "+out+".Flush()")
	var cost []ast.Node
	for _, c := range l.prints {
		call := c.Node().(*ast.CallExpr)
		switch name := p.Callee(call); {
		case strings.HasPrefix(name, "fmt.F"):
			fix.Replace(call.Args[0], out)
		case strings.HasPrefix(name, "fmt."):
			text := fix.Import(call.Pos(), "fmt", "Fp"+strings.TrimPrefix(name, "fmt.P")) + "(" + out
			if len(call.Args) > 0 {
				text += ", "
			}
			fix.ReplaceRange(call.Pos(), call.Lparen+1, text)
		default:
			fix.Replace(ast.Unparen(call.Fun).(*ast.SelectorExpr).X, out)
		}
		cost = append(cost, call)
	}
	if _, more := stmt.NextSibling(); more || stmt.Parent() != index.Body(index.Func(stmt)) {
		fix.InsertAfter(stmt, out+".Flush()")
	}
	p.suggest(l.prints[0].Node(), kindSmallIO, "standard output has no buffer, so every print in this loop is a system call", fix, cost...)
}
