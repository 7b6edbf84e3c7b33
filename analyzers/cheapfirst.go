package analyzers

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func cheapFirstRule() *analysis.Analyzer {
	return newRule("cheapfirst", `test the cheap condition first

	if matches(name) && size > limit    =>    if size > limit && matches(name)

The conditions must have no effects, and the cheap one must not depend on the
costly one to keep it from panicking. If the costly one might panic, or calls
code that cannot be seen, the rewrite is a suggestion.`, cheapFirst)
}

func cheapFirst(p *pass) {
	for c := range p.Root.Preorder((*ast.BinaryExpr)(nil)) {
		n := c.Node().(*ast.BinaryExpr)
		outer, _ := c.Parent().Node().(*ast.BinaryExpr)
		if n.Op != token.LAND && n.Op != token.LOR || outer != nil && outer.Op == n.Op || !index.Func(c).Valid() || p.Info.Types[n].Value != nil {
			continue
		}
		terms := operandsOf(c, n.Op)
		costly := slices.IndexFunc(terms, func(term inspector.Cursor) bool { return p.costOf(term) >= lookupCost })
		if costly < 0 {
			continue
		}
		var cheap, rest []inspector.Cursor
		for _, term := range terms[costly:] {
			// valid(p) && p.size > 0
			if p.costOf(term) < indirectCost && p.Effects.Pure(term.Node()) && (p.mayPanic(term, term) == nil || p.isGuardedOutside(term, c)) {
				cheap = append(cheap, term)
			} else {
				rest = append(rest, term)
			}
		}
		if len(cheap) > 0 {
			p.reorder(c, cheap, rest)
		}
	}
}

// operandsOf returns the operands of a chain of one operator.
func operandsOf(c inspector.Cursor, op token.Token) []inspector.Cursor {
	if n, ok := c.Node().(*ast.BinaryExpr); ok && n.Op == op {
		return append(operandsOf(c.Child(n.X), op), operandsOf(c.Child(n.Y), op)...)
	}
	return []inspector.Cursor{c}
}

// isGuardedOutside reports whether term cannot panic, thanks to tests that are not among the other terms of chain.
func (p *pass) isGuardedOutside(term, chain inspector.Cursor) bool {
	for other := range chain.Preorder((*ast.BinaryExpr)(nil)) {
		if !term.Contains(other) && p.Info.Types[other.Node().(*ast.BinaryExpr).Y].IsNil() {
			return false
		}
	}
	return p.mayPanic(term, index.Func(chain)) == nil
}

// reorder moves the cheap terms of a chain before the rest, which lie between and after them.
func (p *pass) reorder(chain inspector.Cursor, cheap, rest []inspector.Cursor) {
	n, last := chain.Node().(*ast.BinaryExpr), cheap[len(cheap)-1]
	passed := slices.DeleteFunc(slices.Clone(rest), func(term inspector.Cursor) bool { return term.Index() > last.Index() })
	// "lex.next() && depth > 0" is in that order on purpose.
	if slices.ContainsFunc(passed, func(term inspector.Cursor) bool {
		purity := p.purityOf(term.Node())
		return purity.Acts != "" || purity.Writes != ""
	}) {
		return
	}
	p.consider(n, kindCompute, nodes(passed)...)
	fix := p.editor.Fix("Test the cheap condition first")
	for _, term := range passed {
		p.requirePure(fix, term.Node())
		for _, other := range cheap {
			// parser.Read() || parser.done
			if slices.ContainsFunc(p.Objects(other.Node()), func(obj types.Object) bool { return p.ChangedIn(obj, term.Node().Pos(), term.Node().End()) }) {
				fix.Decline(obstacle.Written, types.ExprString(other.Node().(ast.Expr)))
			}
		}
		if p.purityOf(term.Node()).Unseen == "" {
			p.requireNoPanic(fix, term, index.Func(chain))
		}
	}
	if len(fix.Comments(n.Pos(), n.End())) > 0 {
		fix.Decline(obstacle.Comment, "")
	}
	// Each term takes the place of another, so that the line breaks stay.
	order := slices.Concat(cheap, passed)
	places := slices.SortedFunc(slices.Values(order), func(a, b inspector.Cursor) int { return cmp.Compare(a.Index(), b.Index()) })
	for i, place := range places {
		fix.Replace(place.Node(), fix.Text(order[i].Node()))
	}
	p.suggest(n, kindCompute, "a costly condition is tested before a cheap one that may settle the matter", fix, nodes(passed)...)
}
