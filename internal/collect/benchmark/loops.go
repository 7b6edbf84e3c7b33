package benchmark

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A benchmarkLoop is the loop that runs a benchmark's iterations.
//
// To run in turns, a loop over b.N is put inside another, which does the
// pausing. An iteration costs what it did:
//
//	for from, to := Span(b, 0); from < to; from, to = Span(b, to) { for i := from; i < to; i++ { … } }
//
// b.Loop stops the world when it ends, so it is left to run, and counts down:
//
//	left := Begin(b); for b.Loop() { if left == 0 { left = Next() }; left--; … }
type benchmarkLoop struct {
	ast.Stmt
	body  *ast.BlockStmt
	b     string // the name of the *testing.B
	index string // "" for b.Loop
}

// unnamedIndex is the index of a loop that has none of its own.
const unnamedIndex = "whetIndex"

// asBenchmarkLoop recognises a loop by its form. The caller checks what b is.
func asBenchmarkLoop(node ast.Node) (loop benchmarkLoop, ok bool) {
	switch s := node.(type) {
	case *ast.RangeStmt:
		loop = benchmarkLoop{Stmt: s, body: s.Body, index: unnamedIndex}
		if key, isName := s.Key.(*ast.Ident); isName && key.Name != "_" {
			loop.index = key.Name
		}
		loop.b, ok = strings.CutSuffix(types.ExprString(s.X), ".N")
		return loop, ok && s.Tok != token.ASSIGN
	case *ast.ForStmt:
		loop = benchmarkLoop{Stmt: s, body: s.Body}
		if s.Cond == nil {
			return loop, false
		}
		condition := types.ExprString(s.Cond)
		if loop.b, ok = strings.CutSuffix(condition, ".Loop()"); ok {
			return loop, true
		}
		loop.index = countsFromZero(s)
		limit, below := strings.CutPrefix(condition, loop.index+" < ")
		loop.b, ok = strings.CutSuffix(limit, ".N")
		return loop, below && ok
	}
	return loop, false
}

// countsFromZero returns i if the loop has the form "for i := 0; …; i++".
func countsFromZero(s *ast.ForStmt) string {
	start, assigns := s.Init.(*ast.AssignStmt)
	if !assigns || start.Tok != token.DEFINE || len(start.Lhs) != 1 || types.ExprString(start.Rhs[0]) != "0" {
		return ""
	}
	index := types.ExprString(start.Lhs[0])
	if step, steps := s.Post.(*ast.IncDecStmt); !steps || step.Tok != token.INC || types.ExprString(step.X) != index {
		return ""
	}
	return index
}

// inTurns returns the edits that let the loop be paused, or none if they could
// change what it does.
func (l benchmarkLoop) inTurns(parent ast.Node, files *token.FileSet) []edit {
	// L: for range b.N { continue L } would no longer label this loop.
	if _, labelled := parent.(*ast.LabeledStmt); labelled {
		return nil
	}
	end := insertion(l.End(), "}")
	if l.index == "" {
		return []edit{
			insertion(l.Pos(), fmt.Sprintf("{ whetLeft := %s.Begin(%s); ", hookPackage, l.b)),
			insertion(l.body.Lbrace+1, fmt.Sprintf("if whetLeft == 0 { whetLeft = %s.Next() }; whetLeft--;", hookPackage)),
			end,
		}
	}
	// for range b.N { if done { break } } would leave only the inner loop.
	if breaks(l.body) {
		return nil
	}
	// for i := 0; i < b.N; i++ { i += 7 } would step past the end of a turn.
	if changes(l.body, l.index) {
		return nil
	}
	// The header is rewritten on one line, and the body's lines must not move.
	if line := files.File(l.Pos()).Line; line(l.Pos()) != line(l.body.Lbrace) {
		return nil
	}
	// The compiler makes better code of i%n if it can still see that i is not negative.
	return []edit{{l.Pos(), l.body.Lbrace, fmt.Sprintf(
		"for whetFrom, whetTo := %[1]s.Span(%[2]s, 0); 0 <= whetFrom && whetFrom < whetTo; whetFrom, whetTo = %[1]s.Span(%[2]s, whetTo) { "+
			"for %[3]s := whetFrom; %[3]s < whetTo; %[3]s++ ", hookPackage, l.b, l.index)}, end}
}

// breaks reports whether a loop's body has a break that leaves that loop.
func breaks(body *ast.BlockStmt) (found bool) {
	ast.Inspect(body, func(node ast.Node) bool {
		switch s := node.(type) {
		case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			return false
		case *ast.BranchStmt:
			found = found || s.Tok == token.BREAK && s.Label == nil
		}
		return true
	})
	return found
}

// changes reports whether body could change a variable of that name.
func changes(body *ast.BlockStmt, name string) bool {
	return anyNode(body, func(node ast.Node) bool {
		is := func(e ast.Expr) bool {
			id, ok := ast.Unparen(e).(*ast.Ident)
			return ok && id.Name == name
		}
		switch s := node.(type) {
		case *ast.AssignStmt:
			return s.Tok != token.DEFINE && slices.ContainsFunc(s.Lhs, is)
		case *ast.IncDecStmt:
			return is(s.X)
		case *ast.UnaryExpr:
			return s.Op == token.AND && is(s.X)
		case *ast.RangeStmt:
			return s.Tok == token.ASSIGN && (is(s.Key) || is(s.Value))
		}
		return false
	})
}

func anyNode(root ast.Node, matches func(ast.Node) bool) bool {
	for node := range ast.Preorder(root) {
		if matches(node) {
			return true
		}
	}
	return false
}
