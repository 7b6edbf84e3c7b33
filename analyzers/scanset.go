package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

func scanSetRule() *analysis.Analyzer {
	return newRule("scanset", `look for duplicates in a short list without a map

	seen := map[int]bool{}      =>    if len(list) <= 8 {
	for _, x := range list {              seen := make([]int, 0, 8)
		if seen[x] { … }                  for _, x := range list {
		seen[x] = true                        if slices.Contains(seen, x) { … }

The old loop stays, for longer lists. Only that loop may use the set.`, scanSet)
}

// A seenSet is a map that one loop adds keys to, and tests.
type seenSet struct {
	*pass
	v             *types.Var
	key           types.Type
	made, loop    inspector.Cursor
	tests, stores []inspector.Cursor // index expressions
}

func scanSet(p *pass) {
	const longest = 20 // lines of a loop that is worth having twice
	for c := range p.Root.Preorder((*ast.CallExpr)(nil), (*ast.CompositeLit)(nil)) {
		v := p.TargetVar(c)
		d, declared := p.Declaration(v)
		if lit, ok := c.Node().(*ast.CompositeLit); !declared || d.Value != c || !index.IsLocal(v) || !isSet(v.Type()) || p.madeType(c) == nil || ok && len(lit.Elts) > 0 {
			continue
		}
		s := &seenSet{pass: p, v: v, key: v.Type().Underlying().(*types.Map).Key(), made: c}
		if !s.findUses() || !p.mayRepeat(c) {
			continue
		}
		if lines := p.driver.Fset.File(v.Pos()); lines.Line(s.loop.Node().End())-lines.Line(s.loop.Node().Pos()) > longest {
			continue
		}
		cost := append(nodes(slices.Concat(s.tests, s.stores)), c.Node())
		p.consider(c.Node(), kindMapAccess, cost...)
		p.suggest(c.Node(), kindMapAccess, v.Name()+" hashes its keys even when there are few", s.rewrite(), cost...)
	}
}

// findUses reports whether all the uses are tests and stores, in one loop over a slice.
func (s *seenSet) findUses() bool {
	stmt, uses := index.Stmt(s.made), s.Uses(s.v)
	if len(uses) == 0 || !index.Listed(stmt) {
		return false
	}
	s.loop = index.Child(stmt.Parent(), uses[0])
	loop, ok := s.loop.Node().(*ast.RangeStmt)
	if !ok || !isPath(loop.X) {
		return false
	}
	if _, ok := index.Core(s.Info.TypeOf(loop.X)).(*types.Slice); !ok {
		return false
	}
	// A function that has just tested the length has its own way with short lists.
	if branch, ok := stmt.Parent().Parent().Node().(*ast.IfStmt); ok && strings.HasPrefix(types.ExprString(branch.Cond), "len("+types.ExprString(loop.X)+") <") {
		return false
	}
	for _, use := range uses {
		switch element := use.Parent(); {
		case use.ParentEdgeKind() != edge.IndexExpr_X, !s.loop.Contains(use), index.Func(use) != index.Func(stmt):
			return false
		case !storedTo(element):
			s.tests = append(s.tests, element)
		case index.Loop(use) != s.loop || !s.addsKey(element.Parent().Node()):
			return false
		default:
			s.stores = append(s.stores, element)
		}
	}
	return len(s.tests) > 0 && len(s.stores) > 0
}

// addsKey reports whether n is set[key] = true, or set[key] = struct{}{}.
func (s *seenSet) addsKey(n ast.Node) bool {
	assign, ok := n.(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 1 || assign.Tok != token.ASSIGN {
		return false
	}
	value := s.Info.Types[assign.Rhs[0]].Value
	return value != nil && value.String() == "true" || isStruct(s.Info.TypeOf(assign.Rhs[0])) && s.Stable(assign.Rhs[0]) || types.ExprString(assign.Rhs[0]) == "struct{}{}"
}

func keyOf(element inspector.Cursor) ast.Expr { return element.Node().(*ast.IndexExpr).Index }

func (s *seenSet) rewrite() *edit.Fix {
	loop, name := s.loop.Node().(*ast.RangeStmt), s.v.Name()
	fix := s.editor.Fix("Scan a slice in place of %s while %s is short", name, types.ExprString(loop.X))
	// A label cannot be declared twice.
	if index.Has(s.loop, (*ast.LabeledStmt)(nil)) || index.HasGoto(s.loop) {
		fix.Decline(obstacle.ControlFlow, name)
	}
	// seen := make(map[int]bool, next())
	if !s.canDrop(s.made) || !s.editor.Movable(s.made.Node(), loop.Pos()) {
		fix.Decline(obstacle.Effects, types.ExprString(s.made.Node().(ast.Expr)))
	}
	swaps := map[ast.Node]string{}
	for _, store := range s.stores {
		// A map panics at a key that cannot be hashed, where only a scan does here.
		if effects.MayHoldInterface(s.key) && !slices.ContainsFunc(s.tests, func(test inspector.Cursor) bool {
			return test.Index() < store.Index() && s.Same(keyOf(test), keyOf(store))
		}) {
			fix.Decline(obstacle.Panics, types.ExprString(keyOf(store)))
		}
		swaps[store.Parent().Node()] = fmt.Sprintf("%s = %s(%[1]s, %[3]s)", name, fix.Builtin(store.Node().Pos(), "append"), fix.Text(keyOf(store)))
	}
	for _, element := range slices.Concat(s.tests, s.stores) {
		if !types.Identical(types.Default(s.Info.TypeOf(keyOf(element))), s.key) || slices.Contains(s.Objects(keyOf(element)), types.Object(s.v)) {
			fix.Decline(obstacle.Type, types.ExprString(keyOf(element)))
		}
	}
	contains := s.containsFunction(fix)
	for _, test := range s.tests {
		s.swapTest(fix, swaps, test, fmt.Sprintf("%s(%s, %s)", contains, name, fix.Text(keyOf(test))))
	}
	short := fix.Copy(loop, func(n ast.Node) (string, bool) {
		text, ok := swaps[n]
		return text, ok
	})
	declaration := index.Stmt(s.made)
	above, after := fix.Cut(declaration)
	fix.Insert(loop.Pos(), fmt.Sprintf("if %s(%s) <= %d { // a few keys are quicker to scan than to hash\n%s := %s([]%s, 0, %[3]d)\n%[7]s\n} else {\n%s%s%s\n",
		fix.Builtin(loop.Pos(), "len"), fix.Text(loop.X), few, name, fix.Builtin(loop.Pos(), "make"), fix.Type(loop.Pos(), s.key), short,
		above, fix.Text(declaration.Node()), after))
	fix.Insert(loop.End(), "\n}")
	return fix
}

func (s *seenSet) containsFunction(fix *edit.Fix) string {
	pos := s.loop.Node().Pos()
	if s.Allows(pos, "go1.21") && !effects.MayHoldInterface(s.key) {
		return fix.Import(pos, "slices", "Contains")
	}
	fix.Require(pos, "go1.18")
	return fix.Helper(s.made, "hasKey", `// $name looks for a key among a few.
func $name[K comparable](keys []K, key K) bool {
	_ = key == key // panics, as a map does, if the key cannot be hashed
	for _, k := range keys {
		if k == key {
			return true
		}
	}
	return false
}`)
}

// swapTest puts a call in place of set[key], or of the assignment _, ok := set[key].
func (s *seenSet) swapTest(fix *edit.Fix, swaps map[ast.Node]string, test inspector.Cursor, call string) {
	assign, _ := test.Parent().Node().(*ast.AssignStmt)
	switch t := s.TypeOf(test); {
	case index.TypeName(t) == "bool":
		swaps[test.Node()] = call
	case !isTuple(t) || assign == nil || !index.IsBlank(assign.Lhs[0]) || s.Var(assign.Lhs[1]) == nil || index.TypeName(s.Var(assign.Lhs[1]).Type()) != "bool":
		fix.Decline(obstacle.Use, s.v.Name())
	default:
		ok := s.Var(assign.Lhs[1])
		swaps[assign] = fmt.Sprintf("%s %s %s", fix.Text(assign.Lhs[1]), assign.Tok, call)
		// if _, ok := set[key]; !ok {
		branch, _ := test.Parent().Parent().Node().(*ast.IfStmt)
		if branch != nil && assign.Tok == token.DEFINE && len(s.Uses(ok)) == 1 && slices.Contains([]string{ok.Name(), "!" + ok.Name()}, types.ExprString(branch.Cond)) {
			swaps[assign], swaps[s.Uses(ok)[0].Node()] = "", call
		}
	}
}
