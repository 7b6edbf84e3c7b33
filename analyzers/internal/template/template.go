// Package template matches expressions against patterns that are written in Go,
// such as strings.Index(s, t) == 0, and fills in their replacements.
//
// In a pattern, a name is a standard package or a predeclared identifier if it
// can be. Any other name is a hole, which matches any expression.
package template

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
)

// packagePath returns the import path of a package that patterns may name, or "".
func packagePath(name string) string {
	const paths = "bytes fmt io maps math reflect regexp slices sort strconv strings time " +
		"encoding/binary encoding/hex io/ioutil math/big net/http unicode/utf8"
	for path := range strings.FieldsSeq(paths) {
		if path == name || strings.HasSuffix(path, "/"+name) {
			return path
		}
	}
	return ""
}

// A Pattern is an expression with holes.
type Pattern struct {
	expr ast.Expr
	// Anchor is a name that every match selects, such as "Index".
	Anchor string
	depth  int // of the anchor's selector below expr
	Calls  int // how many calls and conversions it has
}

// MustParse reads a pattern, which must have a selector.
func MustParse(source string) Pattern {
	expr, err := parser.ParseExpr(source)
	if err != nil {
		panic(err)
	}
	p := Pattern{expr: expr}
	ast.PreorderStack(expr, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if p.Anchor == "" {
				p.Anchor, p.depth = n.Sel.Name, len(stack)
			}
		case *ast.CallExpr:
			p.Calls++
		}
		return true
	})
	return p
}

// A Match is a place where a pattern matches.
type Match struct {
	*index.Package
	At    inspector.Cursor
	Holes map[string]ast.Expr
	Order []string          // the holes, as they occur in the pattern
	Texts map[string]string // further names for the replacement, with their source
}

// Match tries the pattern around a selector that has the name of its anchor.
func (p Pattern) Match(pkg *index.Package, anchor inspector.Cursor) (*Match, bool) {
	for range p.depth {
		if anchor = index.Outer(anchor).Parent(); !isExpr(anchor.Node()) {
			return nil, false
		}
	}
	m := &Match{Package: pkg, At: anchor, Holes: map[string]ast.Expr{}, Texts: map[string]string{}}
	return m, m.match(p.expr, anchor.Node().(ast.Expr))
}

func isExpr(n ast.Node) bool {
	_, ok := n.(ast.Expr)
	return ok
}

func (m *Match) match(pattern, e ast.Expr) bool {
	if pattern == nil || e == nil {
		return pattern == nil && e == nil
	}
	if value := literal(pattern); value != nil {
		actual := m.Info.Types[e].Value
		return actual != nil && (actual.Kind() == constant.String) == (value.Kind() == constant.String) &&
			actual.Kind() != constant.Bool && constant.Compare(actual, token.EQL, value)
	}
	e = ast.Unparen(e)
	switch pattern := ast.Unparen(pattern).(type) {
	case *ast.Ident:
		return m.name(pattern.Name, e)
	case *ast.SelectorExpr:
		sel, ok := e.(*ast.SelectorExpr)
		return ok && sel.Sel.Name == pattern.Sel.Name && m.match(pattern.X, sel.X)
	case *ast.CallExpr:
		call, ok := e.(*ast.CallExpr)
		return ok && call.Ellipsis.IsValid() == pattern.Ellipsis.IsValid() && m.match(pattern.Fun, call.Fun) && slices.EqualFunc(pattern.Args, call.Args, m.match)
	case *ast.BinaryExpr:
		binary, ok := e.(*ast.BinaryExpr)
		return ok && binary.Op == pattern.Op && m.match(pattern.X, binary.X) && m.match(pattern.Y, binary.Y)
	case *ast.IndexExpr:
		element, ok := e.(*ast.IndexExpr)
		return ok && m.match(pattern.X, element.X) && m.match(pattern.Index, element.Index)
	case *ast.TypeAssertExpr:
		assertion, ok := e.(*ast.TypeAssertExpr)
		return ok && m.match(pattern.X, assertion.X) && m.match(pattern.Type, assertion.Type)
	case *ast.ArrayType:
		array, ok := e.(*ast.ArrayType)
		return ok && m.match(pattern.Len, array.Len) && m.match(pattern.Elt, array.Elt)
	case *ast.CompositeLit:
		lit, ok := e.(*ast.CompositeLit)
		return ok && m.match(pattern.Type, lit.Type) && slices.EqualFunc(pattern.Elts, lit.Elts, m.match)
	}
	return false
}

// literal returns the value of a pattern such as -1 or "", or else nil.
func literal(pattern ast.Expr) constant.Value {
	switch n := pattern.(type) {
	case *ast.BasicLit:
		return constant.MakeFromLiteral(n.Value, n.Kind, 0)
	case *ast.UnaryExpr:
		return constant.UnaryOp(n.Op, literal(n.X), 0)
	}
	return nil
}

func (m *Match) name(name string, e ast.Expr) bool {
	id, _ := e.(*ast.Ident)
	qualifier, _ := m.Info.Uses[id].(*types.PkgName)
	if path := packagePath(name); path != "" {
		return qualifier != nil && qualifier.Imported().Path() == path
	}
	if obj := types.Universe.Lookup(name); obj != nil {
		return m.Info.Uses[id] == obj
	}
	// A hole is one value: not a package, a key with its value, or the several results of a call.
	t := m.Info.TypeOf(e)
	if _, several := t.(*types.Tuple); several || t == nil || qualifier != nil {
		return false
	}
	m.Order = append(m.Order, name)
	if earlier := m.Holes[name]; earlier != nil {
		return m.Same(earlier, e)
	}
	m.Holes[name] = e
	return true
}

// Fill spells a replacement, which may be several statements. It also returns
// the holes in the order in which they occur there.
func (m *Match) Fill(fix *edit.Fix, replacement string) (source string, order []string) {
	type word struct {
		offset int
		token  token.Token
		text   string
	}
	words := []word{{token: token.LPAREN}}
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(replacement))
	s.Init(file, []byte(replacement), nil, 0)
	for pos, tok, text := s.Scan(); tok != token.EOF; pos, tok, text = s.Scan() {
		words = append(words, word{file.Offset(pos), tok, text})
	}
	words = append(words, word{token: token.SEMICOLON})

	var out strings.Builder
	done, pos := 0, m.At.Node().Pos()
	for i, w := range words {
		if w.token != token.IDENT || words[i-1].token == token.PERIOD {
			continue
		}
		out.WriteString(replacement[done:w.offset])
		done = w.offset + len(w.text)
		hole := m.Holes[w.text]
		switch path := packagePath(w.text); {
		case m.Texts[w.text] != "":
			out.WriteString(m.Texts[w.text])
		case path != "":
			out.WriteString(strings.TrimSuffix(fix.Import(pos, path, ""), "."))
		case hole == nil:
			out.WriteString(fix.Builtin(pos, w.text))
		case words[i+1].token == token.PERIOD && addressed(hole) != nil: // (&b).Len()
			out.WriteString(fix.Text(addressed(hole)))
		case needsParentheses(hole, words[i-1].token, words[i+1].token):
			out.WriteString("(" + fix.Text(hole) + ")")
		default:
			out.WriteString(fix.Text(hole))
		}
		if hole != nil {
			order = append(order, w.text)
		}
	}
	return out.String() + replacement[done:], order
}

// needsParentheses reports whether x would fall apart between two tokens.
func needsParentheses(x ast.Expr, before, after token.Token) bool {
	switch x := x.(type) {
	case *ast.BinaryExpr:
		return after == token.PERIOD || after == token.LBRACK || before == token.NOT || max(before.Precedence(), after.Precedence()) >= x.Op.Precedence()
	case *ast.UnaryExpr, *ast.StarExpr:
		return after == token.PERIOD || after == token.LBRACK
	case *ast.CompositeLit: // it may stand in the header of an if statement
		return before != token.LPAREN && before != token.COMMA
	}
	return false
}

// addressed returns v if x is &v or &v.f, or else nil.
func addressed(x ast.Expr) ast.Expr {
	if address, ok := x.(*ast.UnaryExpr); ok && address.Op == token.AND {
		switch address.X.(type) {
		case *ast.Ident, *ast.SelectorExpr:
			return address.X
		}
	}
	return nil
}
