package analyzers

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/template"
	"github.com/whet/whet/analyzers/obstacle"
)

// This file applies the tables of cheapcall and knowntype.

// A replacement is a row of a table: an expression, and a cheaper one that
// gives the same. Both are in the notation of package template.
type replacement struct {
	from, to string
	// types restricts some holes, as in "b bytes.Buffer|strings.Builder, s string".
	// A pointer to a named type counts as that type.
	types string
	// when makes further checks, and may define further names for to.
	when func(*template.Match) bool

	since     string // the first Go release that has what to uses
	until     string // the first in which from is as fast
	statement bool   // the results differ, so from must be a statement
	assumes   string // what makes the two the same, where they are not always
	helper    string // the source of the function that to calls "helper", as for [edit.Fix.Helper]
	name      string // of that function
}

// replace offers the first row of a table that applies to each expression.
func (p *pass) replace(table []replacement, kind string) {
	selectors := map[string][]inspector.Cursor{}
	for c := range p.Root.Preorder((*ast.SelectorExpr)(nil)) {
		name := c.Node().(*ast.SelectorExpr).Sel.Name
		selectors[name] = append(selectors[name], c)
	}
	done := map[inspector.Cursor]bool{}
	for _, row := range table {
		pattern := template.MustParse(row.from)
		for _, anchor := range selectors[pattern.Anchor] {
			if m, ok := pattern.Match(p.Package, anchor); ok && !done[anchor] && row.applies(m) {
				p.consider(m.At.Node(), kind)
				done[anchor] = p.applyRow(row, pattern, m, kind)
			}
		}
	}
}

func (r replacement) applies(m *template.Match) bool {
	if !index.Func(m.At).Valid() || index.Delayed(m.At) || r.statement != (m.At.ParentEdgeKind() == edge.ExprStmt_X) {
		return false
	}
	// The go line is the oldest release that can build the module.
	if r.until != "" && m.Allows(m.At.Node().Pos(), r.until) {
		return false
	}
	for declaration := range strings.SplitSeq(r.types, ", ") {
		if hole, allowed, ok := strings.Cut(declaration, " "); ok && !hasType(m, m.Holes[hole], allowed) {
			return false
		}
	}
	// A comparison suits any boolean type, and a call does not.
	if t := m.TypeOf(m.At); index.Is(t, types.IsBoolean) && index.TypeName(types.Default(t)) != "bool" {
		return false
	}
	return r.when == nil || r.when(m)
}

func hasType(m *template.Match, x ast.Expr, allowed string) bool {
	name := index.TypeName(types.Default(m.Info.TypeOf(x)))
	if strings.Contains(name, ".") {
		name = strings.TrimPrefix(name, "*")
	}
	name = cmp.Or(map[string]string{"uint8": "byte", "[]uint8": "[]byte", "int32": "rune", "interface{}": "any"}[name], name)
	return !m.Info.Types[x].IsType() && slices.Contains(strings.Split(allowed, "|"), name)
}

func (p *pass) applyRow(row replacement, pattern template.Pattern, m *template.Match, kind string) bool {
	n := m.At.Node()
	fix := p.editor.Fix("Replace %s by %s", row.from, strings.NewReplacer("helper", row.name, "\n", "; ").Replace(row.to))
	if row.since != "" {
		fix.Require(n.Pos(), row.since)
	}
	if row.assumes != "" {
		fix.AssumeOfInput("%s", row.assumes)
	}
	if row.helper != "" {
		m.Texts["helper"] = fix.Helper(m.At, row.name, row.helper)
	}
	text, order := m.Fill(fix, row.to)
	// Operands that one call passes to another in the same order are evaluated as before.
	if pattern.Calls > 1 || !slices.Equal(order, m.Order) || strings.Contains(text, "\n") {
		p.checkHoles(fix, m, order)
	}
	if strings.Contains(row.to, "\n") && !index.Listed(m.At.Parent()) {
		fix.Abandon()
	}
	// As a constant, the result could break the build: by a division by zero, for one.
	if !slices.ContainsFunc(order, func(hole string) bool { return p.Info.Types[m.Holes[hole]].Value == nil }) && !row.statement {
		return false
	}
	p.replaceExpr(fix, m.At, text)
	p.suggest(n, kind, "there is a cheaper way to do "+row.from, fix)
	return fix.Obstacle().Kind == ""
}

// checkHoles declines unless the operands may be evaluated in a new order, and as often as it lists them.
func (p *pass) checkHoles(fix *edit.Fix, m *template.Match, order []string) {
	for _, hole := range m.Order {
		x := m.Holes[hole]
		if address, ok := x.(*ast.UnaryExpr); ok && address.Op == token.AND {
			x = address.X
		}
		uses := len(slices.DeleteFunc(slices.Clone(order), func(other string) bool { return other != hole }))
		switch {
		case p.Info.Types[x].IsType() || p.Info.Types[x].Value != nil:
		case uses == 0 && !p.Stable(x):
			fix.Decline(obstacle.Panics, types.ExprString(x))
		case uses > 1 && !isPath(x) && !p.Stable(x):
			fix.Decline(obstacle.NoGain, types.ExprString(x))
		case !p.Pure(x) && slices.ContainsFunc(m.Order, func(other string) bool {
			// append(buf, strconv.Itoa(next())...), where next changes buf
			y := m.Holes[other]
			return other != hole && !p.Info.Types[y].IsType() && !p.Stable(y)
		}):
			fix.Decline(obstacle.Effects, types.ExprString(x))
		}
	}
}

// replaceExpr puts an expression in place of the one at c, in parentheses if it needs them there.
func (p *pass) replaceExpr(fix *edit.Fix, c inspector.Cursor, text string) {
	if !strings.Contains(text, "{") { // a literal may need the parentheses that it has
		c = index.Outer(c)
	}
	if not, ok := c.Parent().Node().(*ast.UnaryExpr); ok && not.Op == token.NOT {
		c, text = c.Parent(), negate(text)
	}
	precedence := token.HighestPrec
	switch parsed, _ := parser.ParseExpr(text); parsed := parsed.(type) {
	case *ast.BinaryExpr:
		precedence = parsed.Op.Precedence()
	case *ast.UnaryExpr, *ast.StarExpr:
		precedence = token.UnaryPrec
	}
	needed := token.LowestPrec
	switch c.ParentEdgeKind() {
	case edge.BinaryExpr_X, edge.BinaryExpr_Y:
		op := c.Parent().Node().(*ast.BinaryExpr).Op
		if needed = op.Precedence(); c.ParentEdgeKind() == edge.BinaryExpr_Y && op != token.LAND && op != token.LOR {
			needed++
		}
	case edge.UnaryExpr_X, edge.StarExpr_X:
		needed = token.UnaryPrec
	case edge.SelectorExpr_X, edge.IndexExpr_X, edge.SliceExpr_X, edge.TypeAssertExpr_X, edge.CallExpr_Fun:
		needed = token.HighestPrec
	}
	if precedence < needed {
		text = "(" + text + ")"
	}
	fix.Replace(c.Node(), text)
}

// The functions below make several rows of one.

// withBytes adds each row's twin in package bytes.
func withBytes(rows ...replacement) []replacement {
	for _, row := range rows {
		row.from, row.to = strings.ReplaceAll(row.from, "strings.", "bytes."), strings.ReplaceAll(row.to, "strings.", "bytes.")
		rows = append(rows, row)
	}
	return rows
}

// compared makes a row for each way to write a test of from, and for each way to write its opposite.
func compared(row replacement, tests, opposites []string) (rows []replacement) {
	for _, test := range slices.Concat(tests, opposites) {
		variant := row
		if variant.from += " " + test; slices.Contains(opposites, test) {
			variant.to = negate(row.to)
		}
		rows = append(rows, variant)
	}
	return rows
}

func equalTo(operand string, row replacement) []replacement {
	return compared(row, []string{"== " + operand}, []string{"!= " + operand})
}

func nonNil(row replacement) []replacement {
	return compared(row, []string{"!= nil"}, []string{"== nil"})
}

// positive is for a count, which is never negative.
func positive(row replacement) []replacement {
	return compared(row, []string{"> 0", "!= 0", ">= 1"}, []string{"== 0", "< 1"})
}

// negate spells the opposite of a condition.
func negate(condition string) string {
	parsed, _ := parser.ParseExpr(condition)
	switch n := parsed.(type) {
	case *ast.UnaryExpr:
		if n.Op == token.NOT {
			return condition[ast.Unparen(n.X).Pos()-1 : ast.Unparen(n.X).End()-1]
		}
	case *ast.BinaryExpr:
		left, right := strings.TrimSpace(condition[:n.OpPos-1]), strings.TrimSpace(condition[n.Y.Pos()-1:])
		switch n.Op {
		case token.EQL:
			return left + " != " + right
		case token.NEQ:
			return left + " == " + right
		case token.LAND:
			return negate(left) + " || " + negate(right)
		}
		return "!(" + condition + ")"
	}
	return "!" + condition
}
