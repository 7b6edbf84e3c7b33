package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func mapSwitchRule() *analysis.Analyzer {
	return newRule("mapswitch", `look constants up in a switch or an array, not a map

	var value = map[byte]int{'I': 1, …}     =>    var value = [256]int{'I': 1, …}
	var stop = map[string]bool{"a": true}   =>    func stop(key string) bool { switch key {…} }

The map must be unexported, hold only constants, and be only indexed: never
written, ranged over or passed on, nor named in a test or in a file for another
platform. A missing key still gives the zero value.`, mapSwitch)
}

// maxCases is about where a switch stops being faster or easier to read.
const maxCases = 128

// A lookupTable is a constant map that is being replaced.
type lookupTable struct {
	*pass
	fix     *edit.Fix
	v       *types.Var
	literal inspector.Cursor
	typ     *ast.MapType

	// The index expressions, by what they ask for.
	values, pairs, tests []inspector.Cursor
}

func mapSwitch(p *pass) {
	for spec := range p.Root.Preorder((*ast.ValueSpec)(nil)) {
		n := spec.Node().(*ast.ValueSpec)
		if len(n.Names) != 1 || len(n.Values) != 1 || n.Type != nil {
			continue
		}
		v := p.Var(n.Names[0])
		lit, ok := n.Values[0].(*ast.CompositeLit)
		if !ok || v == nil || index.IsLocal(v) {
			continue
		}
		t := &lookupTable{pass: p, v: v, literal: spec.Child(lit)}
		if t.typ, ok = lit.Type.(*ast.MapType); !ok || len(lit.Elts) == 0 || len(p.Uses(v)) == 0 {
			continue
		}
		var cost []ast.Node
		for _, use := range p.Uses(v) {
			cost = append(cost, use.Parent().Node())
		}
		if p.consider(n.Names[0], kindMapAccess, cost...); !t.isConstant() {
			continue
		}
		if t.fitsArray() {
			t.fix = p.editor.Fix("Make %s an array", v.Name())
			t.fix.ReplaceRange(t.typ.Pos(), t.typ.Value.Pos(), "[256]")
		} else if len(lit.Elts) <= maxCases {
			t.fix = p.editor.Fix("Make %s a function with a switch", v.Name())
			t.makeFunction(spec)
		} else {
			p.decline(obstacle.NoGain, v.Name())
			continue
		}
		p.suggest(n.Names[0], kindMapAccess, "each lookup in the constant map "+v.Name()+" hashes its key", t.fix, cost...)
	}
}

// isConstant reports whether the map is a fixed table of plain values, with all its uses in view.
func (t *lookupTable) isConstant() bool {
	name := t.v.Name()
	if !t.Internal(t.v) {
		return t.decline(obstacle.Exported, name)
	}
	// A test may add an entry.
	if t.Unseen(name) {
		return t.decline(obstacle.Unseen, name)
	}
	if !t.constantLiteral(t.literal.Node().(ast.Expr)) {
		return t.decline(obstacle.NotConstant, name)
	}
	// Each call would return a new slice, where the map returns the same one.
	if !index.Is(t.Info.TypeOf(t.typ.Key), types.IsInteger|types.IsString) || !index.Flat(t.Info.TypeOf(t.typ.Value)) {
		return t.decline(obstacle.Type, name)
	}
	return t.onlyIndexed()
}

func (t *lookupTable) onlyIndexed() bool {
	for _, use := range t.Uses(t.v) {
		lookup := use.Parent()
		// for k := range table
		if use.ParentEdgeKind() != edge.IndexExpr_X {
			return t.decline(obstacle.Use, t.v.Name())
		}
		if t.Access(lookup) != index.Read {
			return t.decline(obstacle.Written, t.v.Name())
		}
		_, commaOK := t.TypeOf(index.Outer(lookup)).(*types.Tuple)
		switch assign, ok := lookup.Parent().Node().(*ast.AssignStmt); {
		case !commaOK:
			t.values = append(t.values, lookup)
		case !ok || !types.Identical(t.TypeOf(lookup).(*types.Tuple).At(1).Type(), types.Typ[types.Bool]):
			return t.decline(obstacle.Shape, "")
		case index.IsBlank(assign.Lhs[0]):
			t.tests = append(t.tests, lookup)
		default:
			t.pairs = append(t.pairs, lookup)
		}
	}
	return true
}

func (t *lookupTable) fitsArray() bool {
	const maxElement = 16 // bytes, for a table of 4 KiB
	return len(t.pairs)+len(t.tests) == 0 && types.Identical(t.Info.TypeOf(t.typ.Key).Underlying(), types.Typ[types.Byte]) &&
		t.Sizeof(t.Info.TypeOf(t.typ.Value)) <= maxElement
}

// makeFunction replaces the variable with a function that returns what its
// users need: the value, whether the key is there, or both.
func (t *lookupTable) makeFunction(spec inspector.Cursor) {
	fix, pos, name := t.fix, t.typ.Pos(), t.v.Name()
	key := fix.Local(spec, "key")
	wantValue, wantOK := len(t.values)+len(t.pairs) > 0, len(t.pairs)+len(t.tests) > 0
	results := func(value, ok string) string {
		switch {
		case !wantOK:
			return value
		case !wantValue:
			return ok
		}
		return value + ", " + ok
	}
	valueType := fix.Text(t.typ.Value)
	header := fmt.Sprintf("(%s %s) ", key, fix.Text(t.typ.Key))
	both := name
	if wantOK && len(t.values) > 0 {
		both = fix.Global(spec, edit.Join("lookup", name))
	}
	zero := valueType + "{}"
	if index.Is(t.Info.TypeOf(t.typ.Value), types.IsConstType) {
		zero = fix.Zero(pos, t.Info.TypeOf(t.typ.Value))
	}
	text := fmt.Sprintf("func %s%s(%s) {\nswitch %s {\n%s}\nreturn %s\n}", both, header, results(valueType, fix.Builtin(pos, "bool")), key,
		t.cases(func(value string) string { return results(value, fix.Builtin(pos, "true")) }), results(zero, fix.Builtin(pos, "false")))
	if both != name {
		text = fmt.Sprintf("func %s%s%s {\nvalue, _ := %s(%s)\nreturn value\n}\n\n%s", name, header, valueType, both, key, text)
	}

	if decl := spec.Parent(); len(decl.Node().(*ast.GenDecl).Specs) == 1 && fix.Leading(spec) == nil {
		fix.Overwrite(decl.Node().Pos(), decl.Node().End(), text)
	} else {
		above, after := fix.Cut(spec)
		fix.InsertAfter(decl, "\n"+above+text+after)
	}
	for _, lookup := range slices.Concat(t.values, t.pairs, t.tests) {
		n, callee := lookup.Node().(*ast.IndexExpr), both
		if slices.Contains(t.values, lookup) {
			callee = name
		}
		if callee != name && t.editor.Lookup(n.Pos(), callee) != nil {
			fix.Decline(obstacle.Shadowed, callee)
		}
		// table[key] + advance() reads key after the call, and table(key) + advance() before it.
		if !t.Stable(n.Index) && t.EffectAfter(lookup) {
			fix.Decline(obstacle.Order, types.ExprString(n.Index))
		}
		fix.ReplaceRange(n.Pos(), n.Lbrack+1, callee+"(")
		fix.ReplaceRange(n.Rbrack, n.End(), ")")
		if !wantValue {
			assign := lookup.Parent().Node().(*ast.AssignStmt)
			fix.ReplaceRange(assign.Pos(), assign.Lhs[1].Pos(), "")
		}
	}
}

// cases spells the entries with their comments. Neighbours with the same result share a case.
func (t *lookupTable) cases(result func(value string) string) string {
	type clause struct{ above, keys, after, result string }
	const width = 70
	var clauses []clause
	lit := t.literal.Node().(*ast.CompositeLit)
	comments := len(t.fix.Comments(lit.Lbrace, lit.Rbrace))
	for _, elt := range lit.Elts {
		entry := elt.(*ast.KeyValueExpr)
		value := t.fix.Text(entry.Value)
		if inner, ok := entry.Value.(*ast.CompositeLit); ok && inner.Type == nil {
			value = t.fix.Text(t.typ.Value) + value
		}
		next := clause{keys: t.fix.Text(entry.Key), result: result(value)}
		next.above, next.after = t.fix.Around(t.literal.Child(elt))
		for _, comment := range []string{next.above, next.after} {
			if comment != "" {
				comments--
			}
		}
		if n := len(clauses); n > 0 && clauses[n-1].result == next.result && clauses[n-1].after+next.above+next.after == "" {
			last := &clauses[n-1]
			separator := ", "
			if len(last.keys)-strings.LastIndex(last.keys, "\n")+len(next.keys) > width {
				separator = ",\n"
			}
			last.keys += separator + next.keys
		} else {
			clauses = append(clauses, next)
		}
	}
	if comments != 0 {
		t.fix.Decline(obstacle.Comment, "") // some comment belongs to no entry
	}
	var text strings.Builder
	for _, c := range clauses {
		fmt.Fprintf(&text, "%scase %s:%s\nreturn %s\n", c.above, c.keys, c.after, c.result)
	}
	return text.String()
}
