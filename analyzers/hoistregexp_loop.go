package analyzers

import (
	"fmt"
	"go/ast"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

// hoistFromLoop handles a pattern that is not constant, but stays the same
// throughout a loop. It may be invalid, so its error or panic keeps its place.
func (p *pass) hoistFromLoop(c inspector.Cursor, name string) bool {
	call := c.Node().(*ast.CallExpr)
	var before inspector.Cursor
	for loop := index.Loop(c); loop.Valid(); loop = index.Loop(loop) {
		stmt := index.Labeled(loop)
		if !index.Listed(stmt) || !p.Stable(call.Args[0]) || !p.sameAt(call.Args[0], stmt.Node().Pos(), loop.Node().End()) {
			break
		}
		before = stmt
	}
	matches := strings.HasPrefix(name, "Match")
	if !before.Valid() || index.HasGoto(c) || p.Info.Types[call.Args[0]].Value != nil || !matches && !p.onlyQueried(c, inspector.Cursor{}) {
		return false
	}
	fix, pos := p.editor.Fix("Compile the regular expression once for the loop"), before.Node().Pos()
	compiled, pattern := fix.Local(index.Func(c), "compiled"), fix.Text(call.Args[0])
	if strings.HasPrefix(name, "Must") {
		fix.Require(pos, "go1.21")
		fix.InsertBefore(before, fmt.Sprintf("%s := %s(func() *%s { return %s(%s) })",
			compiled, fix.Import(pos, "sync", "OnceValue"), fix.Import(pos, "regexp", "Regexp"), fix.Import(pos, "regexp", name), pattern))
		fix.Replace(call, compiled+"()")
	} else {
		if kind := c.ParentEdgeKind(); kind != edge.AssignStmt_Rhs && kind != edge.ReturnStmt_Results || matches && !p.Stable(call.Args[1]) {
			return false
		}
		err, value := fix.Local(index.Func(c), "compileErr"), compiled
		if matches {
			value = fmt.Sprintf("%s == nil && %s.%s(%s)", err, compiled, name, fix.Text(call.Args[1]))
		}
		fix.InsertBefore(before, fmt.Sprintf("%s, %s := %s(%s)", compiled, err, fix.Import(pos, "regexp", "Compile"), pattern))
		fix.Replace(call, value+", "+err)
	}
	p.suggest(call, kindRegexpCompile, "this regular expression is compiled again on every turn of the loop", fix)
	return true
}
