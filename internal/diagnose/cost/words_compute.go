package cost

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/source"
)

func (d *diagnoser) outline(file string) *source.Outline {
	if d.outlines[file] == nil {
		d.outlines[file] = source.NewOutline(d.File(file).Text)
	}
	return d.outlines[file]
}

// plainWords reads the code around a line of plain computation, to say what
// repeats it: a search, a scan of bytes, nested loops, recursion or its callers.
func (d *diagnoser) plainWords(c *cause) words {
	at := c.lead().Place
	name := source.Symbol(at.Function).Name()
	w := words{"Plain computation", "This is plain computation: the function's own instructions.",
		fmt.Sprintf("Call %s less often, or do less in each call: test the cheap and common case first, and keep results that recur.", name)}
	outline := d.outline(at.File)
	fn := outline.DeclarationAt(at.Line)
	if fn == nil {
		return w
	}
	loops := loopsAround(outline, fn, at.Line)
	if len(loops) == 0 {
		if selfCalls(fn) > 1 && !hasClosure(at.Function) {
			w.reason += fmt.Sprintf(" %s calls itself more than once.", name)
			w.advice = "If the same arguments recur, keep each result in a table; only a function with no side effects allows that. Otherwise deal with the smallest cases without a call."
		} else if caller := c.callers().Top(); caller.Function != "" {
			w.reason += " No loop repeats this line, so the cost is in the number of calls."
			w.advice = fmt.Sprintf("Have %s call it less often: move the call out of a loop, keep its result, or test a cheaper condition first.", source.Symbol(caller.Function).Name())
		}
		return w
	}
	inner := loops[len(loops)-1]
	w.reason += fmt.Sprintf(" The %s at line %d repeats it", inner, outline.Position(inner.node.Pos()).Line)
	if len(loops) > 1 {
		w.reason += fmt.Sprintf(", inside an outer %s", loops[len(loops)-2])
	}
	switch w.reason += "."; {
	case inner.over != "" && (inner.testsCharacters() || isText(fn, inner.over)):
		w.advice = fmt.Sprintf("If most bytes of %s need no work, skip to the next that does, with IndexByte or a table of 256 flags, and handle or write each run at once. Take care with bytes from 0x80 up, which are parts of characters.", inner.over)
	case inner.over != "" && inner.searches():
		w.advice = fmt.Sprintf("This searches %s from the start each time. If it is long, keep a map beside it, or keep it sorted and use slices.BinarySearch; either must be updated wherever %[1]s changes.", inner.over)
	case len(loops) > 1:
		w.advice = "The work is the product of the two loops. Compute outside the inner one what does not change in it, leave it once the answer is known, or carry its result from one pass to the next."
	default:
		w.advice = "Make fewer passes, or do less in each: compute before the loop what does not change in it, and leave it once the answer is known."
	}
	return w
}

// A loop is a for statement, with the expression whose elements it visits, or "".
type loop struct {
	node ast.Stmt
	body *ast.BlockStmt
	over string
}

func (l loop) String() string {
	if l.over == "" {
		return "loop"
	}
	return "loop over " + l.over
}

// loopsAround returns the loops that hold a line, outermost first.
func loopsAround(outline *source.Outline, fn *ast.FuncDecl, line int) []loop {
	var loops []loop
	for n := range ast.Preorder(fn) {
		if first, last := outline.Span(n); line < first || line > last {
			continue
		}
		switch n := n.(type) {
		case *ast.RangeStmt:
			l := loop{n, n.Body, indexed(n.Body, n.Key)}
			if n.Value != nil {
				l.over = types.ExprString(n.X)
			}
			loops = append(loops, l)
		case *ast.ForStmt:
			l := loop{node: n, body: n.Body}
			if step, ok := n.Post.(*ast.IncDecStmt); ok {
				l.over = indexed(n, step.X)
			}
			loops = append(loops, l)
		}
	}
	return loops
}

// indexed returns the first expression that is indexed by a loop's counter, or "".
func indexed(within ast.Node, counter ast.Expr) string {
	for n := range ast.Preorder(within) {
		if index, ok := n.(*ast.IndexExpr); ok && counter != nil && types.ExprString(index.Index) == types.ExprString(counter) {
			return types.ExprString(index.X)
		}
	}
	return ""
}

// testsCharacters reports whether the loop compares something with a character.
func (l loop) testsCharacters() bool {
	isCharacter := func(e ast.Expr) bool {
		literal, ok := e.(*ast.BasicLit)
		return ok && literal.Kind == token.CHAR
	}
	for n := range ast.Preorder(l.node) {
		if test, ok := n.(*ast.BinaryExpr); ok && (test.Op == token.EQL || test.Op == token.NEQ) && isCharacter(test.Y) {
			return true
		}
		if clause, ok := n.(*ast.CaseClause); ok && slices.ContainsFunc(clause.List, isCharacter) {
			return true
		}
	}
	return false
}

// isText reports whether a function has a string or a slice of bytes as a parameter of that name.
func isText(fn *ast.FuncDecl, name string) bool {
	return slices.ContainsFunc(fn.Type.Params.List, func(f *ast.Field) bool {
		return oneOf(types.ExprString(f.Type), "string", "[]byte") && slices.ContainsFunc(f.Names, func(id *ast.Ident) bool { return id.Name == name })
	})
}

// searches reports whether all that the loop does is to leave at an equal element.
func (l loop) searches() bool {
	if len(l.body.List) != 1 {
		return false
	}
	branch, ok := l.body.List[0].(*ast.IfStmt)
	if !ok || len(branch.Body.List) == 0 {
		return false
	}
	if test, ok := branch.Cond.(*ast.BinaryExpr); !ok || test.Op != token.EQL {
		return false
	}
	switch last := branch.Body.List[len(branch.Body.List)-1].(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		return last.Tok == token.BREAK || last.Label != nil
	}
	return false
}

// selfCalls counts the calls of a function in its own body.
func selfCalls(fn *ast.FuncDecl) (calls int) {
	for n := range ast.Preorder(fn) {
		if call, ok := n.(*ast.CallExpr); ok && fn.Recv == nil && types.ExprString(call.Fun) == fn.Name.Name {
			calls++
		}
	}
	return calls
}

// callers divides a cause's CPU time by the lines that call its function.
func (c *cause) callers() attribute.Tally[attribute.Place] {
	var all attribute.Tally[attribute.Place]
	for _, a := range c.accounts {
		for at, time := range a.Callers {
			all.Add(at, time)
		}
	}
	return all
}
