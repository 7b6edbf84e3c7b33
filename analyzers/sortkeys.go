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
)

func sortKeysRule() *analysis.Analyzer {
	return newRule("sortkeys", `compute each element's sort key once

	sort.Slice(s, func(i, j int) bool { return strings.ToLower(s[i]) < strings.ToLower(s[j]) })

A sort compares each element about log n times. The rewrite pairs the elements
with their keys, sorts the pairs with the same algorithm and the same order, and
copies the elements back, so even ties end where they did. The keys must have no
effects. One that only breaks ties, and might panic, makes a suggestion.`, sortKeys)
}

// A keyedSort is a call that sorts a slice by a function of the package's own.
type keyedSort struct {
	*pass
	call, compare inspector.Cursor
	slice         ast.Expr
	isSlice       func(ast.Expr) bool // within compare
	byIndex       bool                // compare takes indexes, and not elements
	elements      map[*types.Var]bool // the variables that hold an element
	keys          []elementKey
}

// An elementKey is a costly expression of one element, with all the places where it is written.
type elementKey struct {
	template string
	places   []inspector.Cursor
}

func sortKeys(p *pass) {
	for _, c := range p.Calls("sort.Slice", "sort.SliceStable", "slices.SortFunc", "slices.SortStableFunc", "sort.Sort", "sort.Stable") {
		s := keyedSort{pass: p, call: c, elements: map[*types.Var]bool{}}
		if c.ParentEdgeKind() != edge.ExprStmt_X || !index.Listed(c.Parent()) || !s.findComparison() {
			continue
		}
		if s.findKeys(); len(s.keys) > 0 {
			var cost []ast.Node
			for _, key := range s.keys {
				cost = append(cost, nodes(key.places)...)
			}
			p.consider(c.Node(), kindSorting, cost...)
			fix := p.editor.Fix("Compute the sort keys once")
			s.check(fix)
			s.rewrite(fix)
			p.suggest(c.Node(), kindSorting, "the keys are computed again for every comparison", fix, cost...)
		}
	}
}

func (s *keyedSort) findComparison() (ok bool) {
	call := s.call.Node().(*ast.CallExpr)
	s.slice, s.byIndex = call.Args[0], strings.HasPrefix(s.Callee(call), "sort.")
	s.isSlice = func(e ast.Expr) bool { return s.byIndex && s.Same(e, s.slice) }
	if len(call.Args) == 2 {
		targets, known := s.Targets(call.Args[1])
		_, literal := call.Args[1].(*ast.FuncLit)
		if ok = known && len(targets) == 1 && (literal || !s.byIndex && s.Var(call.Args[1]) == nil && s.Signature(targets[0]).Recv() == nil); ok {
			s.compare = targets[0]
		}
	} else if s.compare, ok = s.lessMethod(call.Args[0]); ok {
		if x, converted := s.Conversion(s.slice); converted {
			s.slice = x
		}
		s.isSlice = func(e ast.Expr) bool { return s.Var(e) != nil && s.Var(e) == s.Signature(s.compare).Recv() }
	}
	_, isSlice := index.Core(s.Info.TypeOf(s.slice)).(*types.Slice)
	return ok && isSlice
}

// lessMethod returns the Less method of a slice type whose Len and Swap are the usual ones.
func (p *pass) lessMethod(arg ast.Expr) (less inspector.Cursor, ok bool) {
	methods := map[string]inspector.Cursor{}
	for _, name := range []string{"Len", "Less", "Swap"} {
		obj, _, _ := types.LookupFieldOrMethod(p.Info.TypeOf(arg), false, p.Types, name)
		fn, ok := obj.(*types.Func)
		if !ok {
			return less, false
		}
		if methods[name], ok = p.Source(fn, arg); !ok {
			return less, false
		}
	}
	return methods["Less"], p.shape(methods["Len"]) == "return len(s)" &&
		slices.Contains([]string{"s[i], s[j] = s[j], s[i]", "s[j], s[i] = s[i], s[j]"}, p.shape(methods["Swap"]))
}

// isElement reports whether n is one of the two elements that are compared.
func (s *keyedSort) isElement(n ast.Node) bool {
	if element, ok := n.(*ast.IndexExpr); ok && s.isSlice(element.X) {
		return slices.Contains(slices.Collect(s.Signature(s.compare).Params().Variables()), s.Var(element.Index))
	}
	return s.elements[s.Var(n)]
}

// isAlias reports whether c is a side of a statement such as "a, b := s[i], s[j]".
func (s *keyedSort) isAlias(c inspector.Cursor) bool {
	assign, ok := c.Parent().Node().(*ast.AssignStmt)
	return ok && assign.Tok == token.DEFINE && len(assign.Lhs) == len(assign.Rhs) &&
		s.isElement(assign.Rhs[c.ParentEdgeIndex()]) && s.Fixed(s.Var(assign.Lhs[c.ParentEdgeIndex()]))
}

func (s *keyedSort) findKeys() {
	for param := range s.Signature(s.compare).Params().Variables() {
		s.elements[param] = !s.byIndex
	}
	index.Body(s.compare).Inspect(nil, func(c inspector.Cursor) bool {
		if c.ParentEdgeKind() == edge.AssignStmt_Lhs && s.isAlias(c) {
			s.elements[s.Var(c.Node())] = true
		}
		if !s.isComputation(c) {
			return true
		}
		// A key depends on one element, and on nothing else that the comparison declares.
		var sides []string
		other := false
		template := s.editor.Fix("").Copy(c.Node(), func(n ast.Node) (string, bool) {
			if s.isElement(n) {
				sides = append(sides, types.ExprString(n.(ast.Expr)))
				return element, true
			}
			v := s.Var(n)
			other = other || v != nil && s.compare.Node().Pos() <= v.Pos() && v.Pos() < s.compare.Node().End()
			return "", false
		})
		if other || len(slices.Compact(sides)) != 1 || strings.Contains(s.editor.Text(c.Node()), element) {
			return true
		}
		i := slices.IndexFunc(s.keys, func(key elementKey) bool { return key.template == template })
		if i < 0 {
			i, s.keys = len(s.keys), append(s.keys, elementKey{template: template})
		}
		s.keys[i].places = append(s.keys[i].places, c)
		return false
	})
}

func (s *keyedSort) check(fix *edit.Fix) {
	body := index.Body(s.compare)
	s.requirePure(fix, body.Node())
	if !isPath(s.slice) {
		fix.Decline(obstacle.Effects, types.ExprString(s.slice))
	}
	// The comparison may come from another function, where its names could mean something else.
	var own []types.Object
	for _, obj := range s.Objects(s.compare.Node()) {
		if s.compare.Node().Pos() <= obj.Pos() && obj.Pos() < s.compare.Node().End() {
			own = append(own, obj)
		}
	}
	if !s.editor.Movable(body.Node(), s.call.Node().Pos(), own...) {
		fix.Decline(obstacle.Shadowed, "")
	}
	for c := range body.Preorder((*ast.Ident)(nil), (*ast.SelectorExpr)(nil), (*ast.IndexExpr)(nil)) {
		e := c.Node().(ast.Expr)
		// The slice keeps its old order while the pairs are sorted.
		if s.isSlice(e) && !s.isElement(c.Parent().Node()) {
			fix.Decline(obstacle.Use, types.ExprString(e))
		}
		// key(&s[i]) could keep the address, or go by it.
		if s.isElement(e) && !s.isAlias(c) && s.Access(c) != index.Read && !s.isReceiver(c) {
			fix.Decline(obstacle.Identity, types.ExprString(e))
		}
	}
	for _, key := range s.keys {
		if slices.ContainsFunc(key.places, func(c inspector.Cursor) bool { return !s.mayShare(c) }) {
			fix.Decline(obstacle.Aliased, key.template)
		}
		// Each element meets some comparison, so a key that comes first is computed for all of them anyway.
		first := index.Stmt(key.places[0])
		always := len(key.places) > 1 && first.Parent() == body && alwaysRuns(first, key.places[0]) && alwaysRuns(first, key.places[1]) &&
			!slices.ContainsFunc(index.Jumps(body), func(jump inspector.Cursor) bool { return jump.Index() < first.Index() })
		if !always && s.mayPanicApartFromElements(key.places[0]) {
			fix.AssumeOfInput("Evaluating %s never panics, for any element.", types.ExprString(key.places[0].Node().(ast.Expr)))
		}
	}
}

// isReceiver reports whether a method is called on the value at c, or on a field of it.
func (s *keyedSort) isReceiver(c inspector.Cursor) bool {
	for c.ParentEdgeKind() == edge.SelectorExpr_X {
		c = c.Parent()
	}
	return c.ParentEdgeKind() == edge.CallExpr_Fun
}

func (s *keyedSort) mayPanicApartFromElements(key inspector.Cursor) bool {
	return slices.ContainsFunc(slices.Collect(key.Preorder()), func(c inspector.Cursor) bool {
		e, ok := c.Node().(ast.Expr)
		return ok && !s.isElement(e) && s.Info.Types[e].Value == nil && !s.Info.Types[e].IsType() && !s.cannotFail(c, key, 0)
	})
}

func (s *keyedSort) rewrite(fix *edit.Fix) {
	call, scope := s.call.Node().(*ast.CallExpr), index.Func(s.call)
	pos, slice, params := call.Pos(), fix.Text(s.slice), s.Signature(s.compare).Params()
	pairs, pair := fix.Local(scope, "keyed"), fix.Local(scope, "keyedElem")
	i, elem := s.freeName("i", "k", "index"), s.freeName("elem", "item", "element")
	if slices.Contains(names(s.Objects(s.compare.Node())), pairs) || i == "" || elem == "" {
		fix.Decline(obstacle.Shadowed, pairs)
	}
	fields := []string{"elem " + fix.Type(pos, index.Core(s.Info.TypeOf(s.slice)).(*types.Slice).Elem())}
	values, fieldOf := []string{elem}, map[ast.Node]string{}
	for n, key := range s.keys {
		name := s.nameFor(key.places[0].Node().(ast.Expr))[0]
		if slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(field, name+" ") }) || !token.IsIdentifier(name) {
			name = fmt.Sprint("key", n+1)
		}
		fields = append(fields, name+" "+fix.Type(pos, s.TypeOf(key.places[0])))
		values = append(values, strings.ReplaceAll(key.template, element, elem))
		for _, c := range key.places {
			fieldOf[c.Node()] = name
		}
	}
	// pairOf spells the pair that holds the first element within n.
	pairOf := func(n ast.Node) string {
		for part := range ast.Preorder(n) {
			if indexed, ok := part.(*ast.IndexExpr); ok && s.isElement(part) {
				return pairs + "[" + fix.Text(indexed.Index) + "]"
			} else if s.isElement(part) {
				return fix.Text(part)
			}
		}
		return ""
	}
	body := fix.Copy(index.Body(s.compare).Node(), func(n ast.Node) (string, bool) {
		switch c, _ := s.compare.FindNode(n); {
		case fieldOf[n] != "":
			return pairOf(n) + "." + fieldOf[n], true
		case !s.isElement(n):
			return "", false
		case s.isAlias(c):
			return pairOf(n), true
		}
		return pairOf(n) + ".elem", true
	})
	sorter, signature := fix.Text(call.Fun), fmt.Sprintf("(%s, %s %s) %s", params.At(0).Name(), params.At(1).Name(), pair, fix.Builtin(pos, "int"))
	if s.byIndex {
		sorter = fix.Import(pos, "sort", map[bool]string{true: "SliceStable", false: "Slice"}[strings.HasSuffix(s.Callee(call), "Stable")])
		signature = fmt.Sprintf("(%s, %s %s) %s", params.At(0).Name(), params.At(1).Name(), fix.Builtin(pos, "int"), fix.Builtin(pos, "bool"))
	}
	if s.Signature(s.compare).Results().At(0).Name() != "" || index.Has(s.call.Child(call.Fun), (*ast.IndexExpr)(nil), (*ast.IndexListExpr)(nil)) {
		fix.Abandon()
	}
	fix.Overwrite(call.Pos(), call.End(), fmt.Sprintf(`if %[1]s(%[2]s) > 1 {
// Each key is computed once, and not for every comparison.
type %[3]s struct {
%[4]s
}
%[5]s := %[6]s([]%[3]s, %[1]s(%[2]s))
for %[7]s, %[8]s := range %[2]s {
%[5]s[%[7]s] = %[3]s{%[9]s}
}
%[10]s(%[5]s, func%[11]s %[12]s)
for %[7]s := range %[5]s {
%[2]s[%[7]s] = %[5]s[%[7]s].elem
}
}`, fix.Builtin(pos, "len"), slice, pair, strings.Join(fields, "\n"), pairs, fix.Builtin(pos, "make"), i, elem, strings.Join(values, ", "), sorter, signature, body))
}

// freeName returns the first candidate that neither the slice nor a key mentions, or "".
func (s *keyedSort) freeName(candidates ...string) string {
	used := names(s.Objects(s.slice))
	for _, key := range s.keys {
		for _, obj := range s.Objects(key.places[0].Node()) {
			if obj.Pos() < s.compare.Node().Pos() || obj.Pos() >= s.compare.Node().End() {
				used = append(used, obj.Name())
			}
		}
	}
	for _, name := range candidates {
		if !slices.Contains(used, name) {
			return name
		}
	}
	return ""
}
