package analyzers

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/alias"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func hoistTableRule() *analysis.Analyzer {
	return newRule("hoisttable", `build a constant table once, not on every call

	func value(c byte) int {                        var valueTable = map[byte]int{…}
		m := map[byte]int{'I': 1, 'V': 5, …}    =>
		return m[c]                                 func value(c byte) int {

The map, slice or array must hold only constants, and be only read: never
changed, kept or returned. A large map is built on first use.`, hoistTable)
}

const (
	minTableBytes = 64 // a smaller slice or array is built in a few instructions
	maxEagerMap   = 64 // entries that may be inserted at start-up
)

func hoistTable(p *pass) {
	for c := range p.Root.Preorder((*ast.CompositeLit)(nil)) {
		lit := c.Node().(*ast.CompositeLit)
		t := p.TypeOf(c)
		table, ok := t.Underlying().(interface{ Elem() types.Type })
		if !ok || lit.Type == nil || len(lit.Elts) < 2 {
			continue
		}
		m, isMap := table.(*types.Map)
		small := !isMap && p.Sizeof(table.Elem())*int64(len(lit.Elts)) <= minTableBytes
		if small || !p.mayRepeat(c) || !p.constantLiteral(lit) {
			continue
		}
		p.consider(lit, kindAllocation)
		// table["a"][0] = 1
		if !index.Flat(table.Elem()) || isMap && !index.Flat(m.Key()) {
			p.decline(obstacle.Type, p.tableName(c))
			continue
		}
		if !p.onlyRead(c) {
			continue
		}
		// const n = 3; table := []int{n, …}
		if !p.editor.Movable(lit, p.File(lit.Pos()).Name.Pos()) {
			p.decline(obstacle.Shadowed, p.tableName(c))
			continue
		}
		fix := p.editor.Fix("Build the table once")
		global, lazy := p.globalName(fix, c, "table"), ""
		// Slices and arrays of constants are laid out by the linker.
		if isMap && (len(lit.Elts) > maxEagerMap || p.initialisersRunCode()) {
			lazy = fix.Text(lit.Type)
		}
		p.substitute(fix, c, global, func(comment string) string { return p.hoisted(fix, c, global, comment, fix.Text(lit), lazy) })
		p.suggest(lit, kindAllocation, "this constant table is built again on every call", fix)
	}
}

// constantLiteral reports whether e is a constant, or a composite of them.
func (p *pass) constantLiteral(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.CompositeLit:
		for _, elt := range e.Elts {
			if !p.constantLiteral(elt) {
				return false
			}
		}
		return true
	case *ast.KeyValueExpr:
		field := p.Var(e.Key)
		return (field != nil && field.IsField() || p.constantLiteral(e.Key)) && p.constantLiteral(e.Value)
	}
	return p.Info.Types[e].Value != nil
}

// onlyRead reports whether the elements of the value at c are only read, and no
// reference to them is kept.
func (p *pass) onlyRead(c inspector.Cursor) bool {
	if d, ok := p.Declaration(p.TargetVar(c)); ok && d.Value == c && d.Type == nil {
		// table = other
		if !p.Fixed(d.Var) {
			return p.decline(obstacle.Written, d.Var.Name())
		}
		return p.lacks(alias.Of(p.Package, d.Var), ^(alias.Shared | alias.Stretched), d.Var.Name())
	}
	if p.TargetVar(c) != nil {
		return p.decline(obstacle.Escapes, p.tableName(c))
	}
	return p.lacks(alias.OfValue(p.Package, c), ^0, p.tableName(c))
}

func (p *pass) tableName(c inspector.Cursor) string {
	if v := p.TargetVar(c); v != nil {
		return v.Name()
	}
	return "the table"
}
