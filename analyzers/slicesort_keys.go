package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

// element stands for the slice's element in the template of a key.
const element = "§"

// A sortKey is an expression of one element, such as "len(§.name)".
type sortKey struct {
	template   string
	descending bool
}

// An ordering is a less function understood as a list of keys.
type ordering struct {
	*pass
	slice ast.Expr
	keys  []sortKey
	names []*ast.Ident // the other things that the keys mention

	isSlice func(ast.Expr) bool
	sides   map[*types.Var]int // the parameters: 1 for the left element, 2 for the right
	locals  map[*types.Var]ast.Expr
}

// ordering reads the less function at fn, or returns nil.
func (p *pass) ordering(slice ast.Expr, fn inspector.Cursor, isSlice func(ast.Expr) bool) *ordering {
	params := p.Signature(fn).Params()
	o := &ordering{
		pass: p, slice: slice, isSlice: isSlice,
		sides:  map[*types.Var]int{params.At(0): 1, params.At(1): 2},
		locals: map[*types.Var]ast.Expr{},
	}
	body := index.Body(fn).Node().(*ast.BlockStmt)
	if !p.Pure(body) || !o.statements(body.List) {
		return nil
	}
	return o
}

// statements reads a chain such as "if a.x != b.x { return a.x < b.x }; return a.y < b.y".
func (o *ordering) statements(list []ast.Stmt) bool {
	if len(list) == 0 {
		return false
	}
	switch n := list[0].(type) {
	case *ast.ReturnStmt:
		return len(n.Results) == 1 && o.expression(n.Results[0])
	case *ast.AssignStmt: // a, b := s[i], s[j]
		if n.Tok != token.DEFINE || len(n.Lhs) != len(n.Rhs) {
			return false
		}
		for i, lhs := range n.Lhs {
			if !o.Fixed(o.Var(lhs)) {
				return false
			}
			o.locals[o.Var(lhs)] = n.Rhs[i]
		}
		return o.statements(list[1:])
	case *ast.IfStmt:
		unequal, rest := n.Body.List, list[1:]
		if block, ok := n.Else.(*ast.BlockStmt); ok {
			rest = block.List
		} else if n.Else != nil {
			rest = []ast.Stmt{n.Else}
		}
		key, op := o.comparison(n.Cond)
		if op == token.EQL {
			unequal, rest = rest, unequal
		}
		count := len(o.keys)
		return n.Init == nil && (op == token.EQL || op == token.NEQ) &&
			o.statements(unequal) && len(o.keys) == count+1 && o.keys[count].template == key.template && o.statements(rest)
	}
	return false
}

// expression reads "a.x < b.x", perhaps followed by "|| a.x == b.x && …".
func (o *ordering) expression(e ast.Expr) bool {
	if or, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && or.Op == token.LOR {
		and, ok := ast.Unparen(or.Y).(*ast.BinaryExpr)
		if !ok || and.Op != token.LAND {
			return false
		}
		first, _ := o.comparison(or.X)
		tie, op := o.comparison(and.X)
		return op == token.EQL && tie.template == first.template && o.expression(or.X) && o.expression(and.Y)
	}
	key, op := o.comparison(e)
	if op == token.GTR {
		key.descending = !key.descending
	}
	o.keys = append(o.keys, key)
	return op == token.LSS || op == token.GTR
}

// comparison reads one key of both elements. The operator is ILLEGAL if e is something else.
func (o *ordering) comparison(e ast.Expr) (sortKey, token.Token) {
	n, ok := ast.Unparen(e).(*ast.BinaryExpr)
	if !ok || !index.Is(o.Info.TypeOf(n.X), types.IsInteger|types.IsString) {
		return sortKey{}, token.ILLEGAL
	}
	left, leftSide := o.template(n.X)
	right, rightSide := o.template(n.Y)
	if left != right || leftSide*rightSide != 2 {
		return sortKey{}, token.ILLEGAL
	}
	return sortKey{left, leftSide == 2}, n.Op
}

// template spells e in terms of an element, and says which: 1, 2, or else neither or both.
func (o *ordering) template(e ast.Expr) (string, int) {
	const broken = 4
	side := 0
	text, ok := respell(e, func(e ast.Expr) string {
		if n, ok := e.(*ast.IndexExpr); ok && o.isSlice(n.X) && o.sides[o.Var(n.Index)] != 0 {
			side |= o.sides[o.Var(n.Index)]
			return element
		}
		if value := o.locals[o.Var(e)]; value != nil {
			text, inner := o.template(value)
			side |= inner
			if _, binary := value.(*ast.BinaryExpr); binary {
				return "(" + text + ")"
			}
			return text
		}
		if lit, ok := e.(*ast.BasicLit); o.isSlice(e) || o.sides[o.Var(e)] != 0 || ok && strings.Contains(lit.Value, element) {
			side |= broken // it depends on positions, which the sort changes
		}
		if id, ok := e.(*ast.Ident); ok {
			o.names = append(o.names, id)
		}
		return ""
	})
	if !ok {
		side |= broken
	}
	return text, side
}

// respell prints a simple expression, with the text that swap gives for any part of it.
func respell(e ast.Expr, swap func(ast.Expr) string) (string, bool) {
	ok := true
	var spell func(ast.Expr) string
	spell = func(e ast.Expr) string {
		if text := swap(e); text != "" {
			return text
		}
		switch e := e.(type) {
		case *ast.Ident:
			return e.Name
		case *ast.BasicLit:
			return e.Value
		case *ast.ParenExpr:
			return "(" + spell(e.X) + ")"
		case *ast.SelectorExpr:
			return spell(e.X) + "." + e.Sel.Name
		case *ast.IndexExpr:
			return spell(e.X) + "[" + spell(e.Index) + "]"
		case *ast.BinaryExpr:
			return spell(e.X) + " " + e.Op.String() + " " + spell(e.Y)
		case *ast.CallExpr:
			if len(e.Args) == 1 {
				return spell(e.Fun) + "(" + spell(e.Args[0]) + ")"
			}
		}
		ok = false
		return ""
	}
	return spell(e), ok
}

// covers reports whether the keys include all of the part of the element at path.
func (o *ordering) covers(path string, t types.Type) bool {
	if slices.ContainsFunc(o.keys, func(key sortKey) bool { return key.template == element+path }) {
		return true
	}
	fields, ok := t.Underlying().(*types.Struct)
	return ok && !slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool {
		return !o.covers(path+"."+field.Name(), field.Type())
	})
}
