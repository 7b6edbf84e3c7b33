package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/stream"
	"github.com/whet/whet/internal/effects"
)

// A count is the number of times that a loop runs.
type count struct {
	of       ast.Expr
	ranged   bool  // the count is the length of "of", not its value
	offset   int64 // to be added
	constant int64 // the count if it is a constant, or else -1
	natural  bool  // it is never negative
	length   bool  // it is bounded by the size of something in memory
}

func (c count) spell(fix *edit.Fix, pos token.Pos) string {
	text := fix.Text(c.of)
	if c.ranged {
		text = fix.Builtin(pos, "len") + "(" + text + ")"
	}
	if c.offset != 0 {
		text += fmt.Sprintf("%+d", c.offset)
	}
	return text
}

// steady reports whether no call can change the count. A map's length can change
// though its variable does not, and reading it may need a lock.
func (p *pass) steady(c count) bool {
	return p.Stable(c.of) && !isMap(index.Core(p.Info.TypeOf(c.of)))
}

// trips counts the iterations of a range loop, or of "for i := a; i < n; i++"
// with a constant a, or of a countdown.
func (p *pass) trips(loop inspector.Cursor) (count, bool) {
	c := count{constant: -1}
	switch n := loop.Node().(type) {
	case *ast.RangeStmt:
		t := index.Core(p.Info.TypeOf(n.X))
		if index.Blocks(t) {
			return c, false
		}
		c.of, c.ranged = n.X, !index.Is(t, types.IsInteger)
	case *ast.ForStmt:
		if c.of = p.countdown(n); c.of != nil {
			break
		}
		counter, ok := p.countsUp(n)
		if !ok {
			return c, false
		}
		cond := n.Cond.(*ast.BinaryExpr)
		start, ok := p.Int(n.Init.(*ast.AssignStmt).Rhs[0])
		if c.of, c.offset = cond.Y, -start; cond.Op == token.LEQ {
			c.offset++
		}
		// The offset must not wrap around in a narrow or unsigned type.
		if !ok || c.offset != 0 && !types.Identical(counter.Type(), types.Typ[types.Int]) || !index.Is(counter.Type(), types.IsInteger) {
			return c, false
		}
	default:
		return c, false
	}
	c.length = c.ranged || p.isLength(c.of)
	c.natural = c.length && c.offset >= 0
	if n, ok := p.Int(c.of); ok {
		c.constant, c.natural = max(n+c.offset, 0), true
	}
	if _, literal := c.of.(*ast.CompositeLit); literal || c.ranged && p.Info.Types[c.of].Value != nil {
		return c, false
	}
	// Evaluating the count a second time must cost nothing.
	for n := range ast.Preorder(c.of) {
		_, slice := n.(*ast.SliceExpr)
		if _, call := n.(*ast.CallExpr); slice || call && p.Callee(n) != "len" && !p.Stable(n.(ast.Expr)) {
			return c, false
		}
	}
	return c, p.Pure(c.of) && (c.ranged || c.constant >= 0 || p.Sizeof(p.Info.TypeOf(c.of)) >= 4)
}

// countsUp returns i if loop is "for i := …; i < n; i++", or the same with <=, and neither changes in its body.
func (p *pass) countsUp(loop *ast.ForStmt) (*types.Var, bool) {
	i, _, cond := p.loopHeader(loop)
	if i == nil || i != p.counterOf(loop) || cond.Op != token.LSS && cond.Op != token.LEQ {
		return nil, false
	}
	// for i := 0; i < len(queue); i++ { queue = append(queue, x) }
	return i, p.sameAt(cond.Y, loop.Pos(), loop.End())
}

// countdown returns n if loop is "for i := n - 1; i >= 0; i--".
func (p *pass) countdown(loop *ast.ForStmt) ast.Expr {
	i, first, cond := p.loopHeader(loop)
	post, _ := loop.Post.(*ast.IncDecStmt)
	if i == nil || !isInt(i.Type()) || cond.Op != token.GEQ || !p.IsInt(cond.Y, 0) {
		return nil
	}
	if post == nil || p.Var(post.X) != i || post.Tok != token.DEC {
		return nil
	}
	if start, ok := first.(*ast.BinaryExpr); ok && start.Op == token.SUB && p.IsInt(start.Y, 1) {
		return start.X
	}
	return nil
}

// loopHeader takes "for i := first; i OP bound; …" apart. The variable is nil unless only the header changes it.
func (p *pass) loopHeader(loop *ast.ForStmt) (i *types.Var, first ast.Expr, cond *ast.BinaryExpr) {
	init, _ := loop.Init.(*ast.AssignStmt)
	cond, _ = loop.Cond.(*ast.BinaryExpr)
	if init == nil || cond == nil || len(init.Lhs) != 1 {
		return nil, nil, nil
	}
	// for i := 0; i < n; i++ { skip(&i) }
	if i = p.Var(init.Lhs[0]); p.Var(cond.X) != i || !p.Private(i) || p.ChangedIn(i, loop.Body.Pos(), loop.End()) {
		return nil, nil, nil
	}
	return i, init.Rhs[0], cond
}

// wraps reports whether an index is kept in range by a call or a remainder.
func wraps(e ast.Node) bool {
	if element, ok := e.(*ast.IndexExpr); ok {
		switch i := ast.Unparen(element.Index).(type) {
		case *ast.CallExpr:
			return true
		case *ast.BinaryExpr:
			return i.Op == token.REM || i.Op == token.AND
		}
	}
	return false
}

// isLength reports whether e is len(x), or a variable that holds nothing else.
func (p *pass) isLength(e ast.Expr) bool {
	if d, ok := p.Declaration(p.Var(e)); ok && d.Value.Valid() && p.Fixed(d.Var) {
		e = d.Value.Node().(ast.Expr)
	}
	return p.Callee(e) == "len"
}

// runsToEnd reports whether a loop with this body shows no sign of stopping
// early. If it could, its bound might be a claim from the input, such as a
// count in a header, that allocating for would exhaust memory.
func (p *pass) runsToEnd(body inspector.Cursor) bool {
	if slices.ContainsFunc(index.Jumps(body), func(jump inspector.Cursor) bool { return !isContinue(jump) }) || p.Effects.In(body.Node())&(stream.Hazards|effects.Panics) != 0 {
		return false
	}
	return !p.indexesInput(body, map[inspector.Cursor]bool{})
}

// indexesInput reports whether code may panic by running off the end of bytes or a string.
func (p *pass) indexesInput(code inspector.Cursor, seen map[inspector.Cursor]bool) bool {
	if seen[code] {
		return false
	}
	seen[code] = true
	for c := range code.Preorder((*ast.IndexExpr)(nil), (*ast.SliceExpr)(nil), (*ast.CallExpr)(nil)) {
		operand, _ := c.FirstChild()
		if _, call := c.Node().(*ast.CallExpr); call {
			if fn, ok := p.Called(c); ok && p.indexesInput(fn, seen) {
				return true
			}
			continue
		}
		t := index.Core(p.TypeOf(operand))
		if slice, ok := t.(*types.Slice); ok {
			t = slice.Elem()
		}
		if !wraps(c.Node()) && p.Info.Types[operand.Node().(ast.Expr)].Value == nil && (index.Is(t, types.IsString) || types.Identical(t, types.Typ[types.Byte])) {
			return true
		}
	}
	return false
}
