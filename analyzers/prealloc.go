package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/alias"
	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func preallocRule() *analysis.Analyzer {
	return newRule("prealloc", `size a slice or a map for the loop that fills it

	out := []T{}                   out := make([]T, 0, len(in))
	for _, x := range in {    =>   for _, x := range in {

It may be a variable, or a field that the function has just made empty. Every
iteration must add to it, and the number of iterations must be known beforehand.
A slice that was nil for an empty input stays nil. The rule declines if the
capacity can be seen, through cap or through appends that may share an array,
and if the count is a number, perhaps from unchecked input, that the loop may
stop short of.`, prealloc)
}

// A filling is an empty slice or map, and the loop that fills it.
type filling struct {
	*pass
	fix   *edit.Fix
	v     *types.Var
	field *ast.SelectorExpr // how v is reached, if it is a field
	decl  index.Declaration // where it starts empty; not valid for a named result
	loop  inspector.Cursor
	adds  []ast.Node
}

func prealloc(p *pass) {
	for def := range p.Root.Preorder((*ast.Ident)(nil)) {
		v, _ := p.Info.Defs[def.Node().(*ast.Ident)].(*types.Var)
		if !index.IsLocal(v) || len(p.Uses(v)) == 0 || !index.Func(def).Valid() {
			continue
		}
		f := &filling{pass: p, v: v}
		block := index.Body(index.Func(def))
		if d, ok := p.AnyDeclaration(v); ok {
			f.decl, block = d, d.Stmt.Parent()
		} else if v.Kind() != types.ResultVar || !block.Contains(p.Uses(v)[0]) {
			continue
		}
		if f.startsEmpty() {
			f.propose(def.Node(), index.Child(block, p.Uses(v)[0]))
		}
	}
	p.preallocFields()
}

// propose suggests a size, if first, the first statement to use the slice or map, is a loop that fills it.
func (f *filling) propose(at ast.Node, first inspector.Cursor) {
	f.loop = first
	if labeled, ok := first.Node().(*ast.LabeledStmt); ok {
		f.loop = first.Child(labeled.Stmt)
	}
	growing := f.growingStatements()
	if len(growing) == 0 {
		return
	}
	t := index.Core(f.typ())
	kind := map[bool]string{true: kindMapGrowth, false: kindSliceGrowth}[isMap(t)]
	f.consider(at, kind, growing...)
	if f.field == nil && !f.unshared(f.v) {
		return
	}
	size, ok := f.size(f.loop)
	if !ok {
		f.decline(obstacle.UnknownCount, f.name())
		return
	}
	f.fix = f.editor.Fix("Allocate %s at its final size", f.name())
	if isMap(t) {
		if f.mapCanBeSized(size) {
			f.presize(size, "")
			f.suggest(at, kind, f.name()+" is regrown and rehashed as it fills, though its size is known", f.fix, f.adds...)
		}
	} else if f.sliceCanBeSized() {
		f.presize(size, "0, ")
		f.suggest(at, kind, f.name()+" is regrown and copied as it fills, though its length is known", f.fix, f.adds...)
	}
}

// growingStatements returns the loop's appends to the slice, or stores in the map.
func (f *filling) growingStatements() (list []ast.Node) {
	switch f.loop.Node().(type) {
	case *ast.ForStmt, *ast.RangeStmt:
	default:
		return nil
	}
	for c := range f.loop.Preorder((*ast.AssignStmt)(nil)) {
		n := c.Node().(*ast.AssignStmt)
		element, indexed := n.Lhs[0].(*ast.IndexExpr)
		if indexed && isMap(index.Core(f.typ())) && f.is(element.X) || f.Callee(n.Rhs[0]) == "append" && f.is(n.Lhs[0]) {
			list = append(list, n)
		}
	}
	return list
}

func (f *filling) sliceCanBeSized() bool {
	// for … { if out == nil { first = x }; out = append(out, x) }
	if f.watched() {
		return f.decline(map[bool]obstacle.Kind{true: obstacle.Aliased, false: obstacle.Nil}[f.field != nil], f.name())
	}
	// a := append(out, 1); b := append(out, 2)
	if alias.CapacityShows(f.Package, f.v) {
		return f.decline(obstacle.Capacity, f.name())
	}
	return true
}

func (f *filling) mapCanBeSized(s size) bool {
	// var m map[K]V; for … { m[k] = v } panics.
	if !f.decl.Value.Valid() {
		return f.decline(obstacle.Nil, f.name())
	}
	// for range steps { seen[state%256] = true } has far fewer keys than steps.
	if !f.distinctKeys(s) {
		return f.decline(obstacle.UnknownCount, f.name())
	}
	return true
}

// distinctKeys reports whether each iteration adds a key of its own: the loop's
// counter, or the index or key that it ranges over.
func (f *filling) distinctKeys(s size) bool {
	if len(s.counts) > 1 || s.each > 1 {
		return false
	}
	var key *types.Var
	switch loop := f.loop.Node().(type) {
	case *ast.RangeStmt:
		key = f.Var(loop.Key)
	case *ast.ForStmt:
		key = f.Var(loop.Init.(*ast.AssignStmt).Lhs[0])
	}
	body := index.Body(f.loop).Node()
	if !f.Private(key) || f.ChangedIn(key, body.Pos(), body.End()) {
		return false
	}
	return !slices.ContainsFunc(f.adds, func(add ast.Node) bool {
		return f.Var(add.(*ast.AssignStmt).Lhs[0].(*ast.IndexExpr).Index) != key
	})
}

func (f *filling) name() string {
	if f.field != nil {
		return f.editor.Text(f.field)
	}
	return f.v.Name()
}

func (f *filling) typ() types.Type {
	if f.field != nil {
		return f.Info.TypeOf(f.field)
	}
	return f.v.Type()
}

// is reports whether e is the slice or map.
func (f *filling) is(e ast.Expr) bool {
	if f.field != nil {
		return f.Same(e, f.field)
	}
	return f.Var(e) == f.v
}

func (f *filling) startsEmpty() bool {
	return !f.decl.Value.Valid() || f.emptyType(f.decl.Value.Node()) != nil
}

// emptyType returns T if e is T{}, make(T, 0) or make(T).
func (p *pass) emptyType(e ast.Node) ast.Expr {
	switch e := e.(type) {
	case *ast.CompositeLit:
		if len(e.Elts) == 0 {
			return e.Type
		}
	case *ast.CallExpr:
		if p.Callee(e) == "make" && !slices.ContainsFunc(e.Args[1:], func(n ast.Expr) bool { return !p.IsInt(n, 0) }) {
			return e.Args[0]
		}
	}
	return nil
}

// A size is a product of counts.
type size struct {
	counts []count
	each   int // elements added by the innermost body
}

// size returns how many elements a loop adds, if every iteration adds the same number.
func (f *filling) size(loop inspector.Cursor) (size, bool) {
	trips, ok := f.trips(loop)
	if !ok {
		return size{}, false
	}
	body := index.Body(loop)
	if !trips.length && !f.runsToEnd(body) {
		return size{}, false
	}
	s := size{counts: []count{trips}}
	for _, stmt := range index.Statements(body) {
		if inner, ok := f.innerSize(stmt, loop); ok && s.each == 0 {
			s = size{append(s.counts, inner.counts...), inner.each}
		} else if n := f.added(stmt); n > 0 && len(s.counts) == 1 {
			s.each += n
		} else if f.ChangedIn(f.v, stmt.Node().Pos(), stmt.Node().End()) || s.each == 0 && f.skips(stmt) {
			return size{}, false
		}
	}
	breaks := slices.ContainsFunc(index.Jumps(body), func(jump inspector.Cursor) bool { return !isReturn(jump) && !isContinue(jump) })
	mixed := len(s.counts) > 1 && slices.ContainsFunc(s.counts, func(c count) bool { return !c.ranged && !isInt(f.Info.TypeOf(c.of)) })
	return s, s.each > 0 && !breaks && !mixed && s.worthwhile()
}

// innerSize is the size of a nested loop whose count does not depend on the outer one.
func (f *filling) innerSize(stmt, outer inspector.Cursor) (size, bool) {
	if !f.Mentions(stmt, f.v) || len(index.Jumps(index.Body(outer))) > 0 {
		return size{}, false
	}
	s, ok := f.size(stmt)
	for _, c := range s.counts {
		ok = ok && f.steady(c) && f.sameAt(c.of, outer.Node().Pos(), outer.Node().End())
	}
	return s, ok
}

// worthwhile rejects a constant count so small that the first append covers it.
func (s size) worthwhile() bool {
	const few = 4
	if slices.ContainsFunc(s.counts, func(c count) bool { return c.constant == 0 }) {
		return false
	}
	return len(s.counts) > 1 || s.counts[0].constant < 0 || s.counts[0].constant*int64(s.each) > few
}

// added returns how many elements stmt adds whichever way it goes, or 0.
func (f *filling) added(stmt inspector.Cursor) int {
	if len(index.Jumps(stmt)) > 0 {
		return 0
	}
	switch n := stmt.Node().(type) {
	case *ast.AssignStmt:
		if len(n.Lhs) != 1 || n.Tok != token.ASSIGN {
			return 0
		}
		if element, ok := n.Lhs[0].(*ast.IndexExpr); ok && isMap(index.Core(f.typ())) && f.is(element.X) && !f.Mentions(stmt.Child(n.Rhs[0]), f.v) {
			f.adds = append(f.adds, n)
			return 1
		}
		if call, ok := n.Rhs[0].(*ast.CallExpr); ok && f.Callee(call) == "append" && !call.Ellipsis.IsValid() && f.is(n.Lhs[0]) && f.is(call.Args[0]) {
			f.adds = append(f.adds, n)
			return len(call.Args) - 1
		}
	case *ast.IfStmt:
		if n.Else != nil {
			if count := f.added(stmt.Child(n.Body)); count == f.added(stmt.Child(n.Else)) {
				return count
			}
		}
	case *ast.BlockStmt:
		count := 0
		for inner := range stmt.Children() {
			count += f.added(inner)
		}
		return count
	}
	return 0
}

// watched reports whether the loop might find out, before its first append
// ends, that the slice is no longer nil, or might copy a field as it grows.
func (f *filling) watched() bool {
	if f.field != nil {
		return !f.fillsUnseen()
	}
	return !f.decl.Value.Valid() && slices.ContainsFunc(f.Uses(f.v), func(use inspector.Cursor) bool {
		return use.Node().Pos() < f.adds[len(f.adds)-1].End() && alias.OfUse(f.Package, use)&alias.Escapes != 0
	})
}

// skips reports whether stmt, which runs before anything is added, may avoid the addition.
func (f *filling) skips(stmt inspector.Cursor) bool {
	return slices.ContainsFunc(index.Jumps(stmt), func(jump inspector.Cursor) bool {
		ret, ok := jump.Node().(*ast.ReturnStmt)
		return !ok || len(ret.Results) == 0 && f.v.Kind() == types.ResultVar
	})
}

// presize allocates at the declaration if the size is known there and is safe
// for any input, and otherwise just before the loop.
func (f *filling) presize(s size, length string) {
	var factors, positive []string
	safe, early := true, f.decl.Value.Valid()
	if s.each > 1 {
		factors = append(factors, fmt.Sprint(s.each))
	}
	for _, c := range s.counts {
		text := c.spell(f.fix, f.loop.Node().Pos())
		if c.constant < 0 {
			positive = append(positive, text+" > 0")
		}
		if _, sum := c.of.(*ast.BinaryExpr); (sum || c.offset != 0) && len(s.counts)+len(factors) > 1 {
			text = "(" + text + ")"
		}
		factors = append(factors, text)
		safe = safe && c.natural
		early = early && f.knownAtDeclaration(c)
	}
	// A deferred call could see a result that is no longer nil.
	if f.v.Kind() == types.ResultVar && index.Has(index.Func(f.loop), (*ast.DeferStmt)(nil)) {
		f.fix.Decline(obstacle.Nil, f.name())
	}
	product, pos := strings.Join(factors, "*"), f.loop.Node().Pos()
	if early && !safe && len(factors) == 1 && f.Allows(pos, "go1.21") && f.editor.Lookup(pos, "max") == types.Universe.Lookup("max") {
		product, safe = "max("+product+", 0)", true
	}
	if early && safe {
		value := f.decl.Value.Node()
		f.fix.Replace(value, fmt.Sprintf("%s(%s, %s%s)", f.fix.Builtin(value.Pos(), "make"), f.fix.Text(f.emptyType(value)), length, product))
		return
	}
	// m := map[K]V{}; mu.Lock(); for k := range other { would have to make the map twice, which reads badly.
	if length == "" {
		f.fix.Decline(obstacle.UnknownCount, f.name())
	}
	// A goto could come back to empty a slice that has begun to fill.
	if index.HasGoto(f.loop) {
		f.fix.Decline(obstacle.ControlFlow, "goto")
	}
	allocate := fmt.Sprintf("%s = %s(%s, 0, %s)", f.name(), f.fix.Builtin(pos, "make"), f.fix.Type(pos, f.typ()), product)
	switch {
	case len(positive) > 0:
		f.fix.InsertBefore(index.Labeled(f.loop), fmt.Sprintf("if %s {\n%s\n}", strings.Join(positive, " && "), allocate))
	case f.decl.Stmt.Valid() && !f.decl.Value.Valid() && !f.decl.Shared && f.adjacent():
		f.fix.Replace(f.decl.Stmt.Node(), strings.Replace(allocate, "=", ":=", 1))
	default:
		f.fix.InsertBefore(index.Labeled(f.loop), allocate)
	}
}

// adjacent reports whether only declarations with nothing to evaluate stand
// between the declaration and the loop.
func (f *filling) adjacent() bool {
	if !f.Pure(f.decl.Stmt.Node()) {
		return false
	}
	for stmt, _ := f.decl.Stmt.NextSibling(); !stmt.Contains(f.loop); stmt, _ = stmt.NextSibling() {
		assign, ok := stmt.Node().(*ast.AssignStmt)
		if _, declaration := stmt.Node().(*ast.DeclStmt); !declaration && (!ok || assign.Tok != token.DEFINE) || !f.Pure(stmt.Node()) {
			return false
		}
	}
	return true
}

func (f *filling) knownAtDeclaration(c count) bool {
	// in = in[1:] between the declaration and the loop
	if !f.sameAt(c.of, f.decl.Stmt.Node().Pos(), f.loop.Node().Pos()) {
		return false
	}
	if f.steady(c) {
		return true
	}
	// out := []K{}; mu.Lock(); for k := range m {
	if !f.adjacent() {
		return false
	}
	return f.Stable(c.of) || !f.panicShows(c.of)
}

// sameAt reports whether the names in e are visible at pos, and unchanged from there to end.
func (p *pass) sameAt(e ast.Expr, pos, end token.Pos) bool {
	return p.editor.Movable(e, pos) && !slices.ContainsFunc(p.Objects(e), func(obj types.Object) bool { return p.ChangedIn(obj, pos, end) })
}
