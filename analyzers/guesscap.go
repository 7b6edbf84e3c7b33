package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"math/bits"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/alias"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func guessCapRule() *analysis.Analyzer {
	return newRule("guesscap", `give a growing slice some room to start with

	var out []T    =>    out := make([]T, 0, 8)

Where a loop appends an unknown number of elements, the first few appends each
allocate. The capacity is the length that a run showed, or the most that a
filter can keep, or else a guess, so only a measurement can tell whether it
helps. The slice is clipped where it leaves the function, and stays nil if
nothing is appended and that can be seen.`, guessCap)
}

func guessCap(p *pass) {
	for _, d := range p.Declarations() {
		slice, ok := index.Core(d.Var.Type()).(*types.Slice)
		f := &filling{pass: p, v: d.Var, decl: d, fix: p.editor.Fix("Give %s an initial capacity", d.Var.Name())}
		if !ok || !f.startsEmpty() {
			continue
		}
		appends, cost := f.growth()
		if !f.loop.Valid() {
			continue
		}
		if _, known := f.size(f.loop); known && f.loop.Contains(p.Uses(d.Var)[0]) {
			continue // prealloc does better
		}
		p.consider(d.Stmt.Node(), kindSliceGrowth, cost...)
		exits, ok := f.exits()
		if !ok || !p.unshared(d.Var) {
			continue
		}
		// a := append(out, 1); b := append(out, 2)
		if alias.CapacityShows(p.Package, d.Var) {
			p.decline(obstacle.Capacity, d.Var.Name())
			continue
		}
		f.reserve(f.guess(slice.Elem(), appends), appends, len(exits) > 0)
		for _, use := range exits {
			f.clip(use)
		}
		p.suggest(d.Stmt.Node(), kindSliceGrowth, d.Var.Name()+" starts empty, and is regrown and copied several times while it is small", f.fix, cost...)
	}
}

// growth finds the statements that append to the slice, and the outermost loop around the first that repeats.
func (f *filling) growth() (appends []inspector.Cursor, cost []ast.Node) {
	for _, use := range f.Uses(f.v) {
		if use.ParentEdgeKind() != edge.AssignStmt_Lhs || !f.isAppend(use) {
			continue
		}
		appends, cost = append(appends, use.Parent()), append(cost, use.Parent().Node())
		for loop := index.Loop(use); loop.Valid() && !loop.Contains(f.decl.Stmt); loop = index.Loop(loop) {
			if !f.loop.Valid() || loop.Contains(f.loop) {
				f.loop = loop
			}
		}
	}
	return appends, cost
}

// isAppend reports whether the slice at use is assigned an append to itself, in a statement of a block.
func (f *filling) isAppend(use inspector.Cursor) bool {
	_, call := use.Parent().Node().(*ast.AssignStmt).Rhs[0].(*ast.CallExpr)
	return call && alias.OfUse(f.Package, use) == 0 && index.Listed(use.Parent())
}

// exits returns the uses that could tell nil from empty, all of which must be able to take a clipped slice.
func (f *filling) exits() (exits []inspector.Cursor, ok bool) {
	for _, use := range f.Uses(f.v) {
		switch use.ParentEdgeKind() {
		case edge.AssignStmt_Lhs:
			// out = other
			if !f.isAppend(use) {
				return nil, f.decline(obstacle.Aliased, f.v.Name())
			}
		case edge.ReturnStmt_Results, edge.AssignStmt_Rhs, edge.KeyValueExpr_Value, edge.CompositeLit_Elts, edge.BinaryExpr_X:
			if alias.OfUse(f.Package, use)&alias.Escapes != 0 {
				exits = append(exits, use)
			}
		default:
			// json.Marshal(out)
			if !f.lacks(alias.OfUse(f.Package, use), alias.Escapes, f.v.Name()) {
				return nil, false
			}
		}
	}
	return exits, true
}

// maxObservedBytes bounds a capacity that is taken from a run, which other inputs may leave unused.
const maxObservedBytes = 16 << 10

// typicalLength returns a capacity that nine in ten of the lengths seen fit in,
// unless that would waste most of it on the usual one. It is rounded up to a
// figure that a person would write.
func typicalLength(seen Observation) int {
	const maxWaste = 4
	n := min(seen.Quantile(0.9), maxWaste*max(1, seen.Quantile(0.5)))
	if n <= 4 {
		return n
	}
	step := 1 << (bits.Len(uint(n)) - 2)
	return (n + step - 1) / step * step
}

func (f *filling) guess(elem types.Type, appends []inspector.Cursor) string {
	const elements, minBytes, maxBytes = 8, 32, 4096
	size := f.Sizeof(elem)
	if seen, ok := f.observedLength(index.Labeled(f.loop), ast.NewIdent(f.v.Name())); ok && size > 0 {
		if n := typicalLength(seen); n > 0 {
			return fmt.Sprint(min(int64(n), max(1, maxObservedBytes/size)))
		}
	}
	if size*elements > maxBytes {
		f.fix.Decline(obstacle.NoGain, f.v.Name())
	}
	if trips, ok := f.filterBound(appends); ok && f.Allows(appends[0].Node().Pos(), "go1.21") {
		pos := appends[0].Node().Pos()
		return fmt.Sprintf("%s(%s, %d)", f.fix.Builtin(pos, "min"), trips.spell(f.fix, pos), maxBytes/max(size, 64))
	}
	if size > 0 && size*elements < minBytes {
		return fmt.Sprint(minBytes / size)
	}
	return fmt.Sprint(elements)
}

// filterBound returns the most elements that the loop can keep, if it is a filter of something in memory.
func (f *filling) filterBound(appends []inspector.Cursor) (count, bool) {
	trips, ok := f.trips(f.loop)
	if !ok || !trips.length || !trips.natural {
		return trips, false
	}
	// for … { out = append(out, a, b) }
	if len(appends) != 1 || index.Loop(appends[0]) != f.loop || f.added(appends[0]) != 1 {
		return trips, false
	}
	// mu.Lock(); for k := range m {
	if !f.steady(trips) {
		return trips, false
	}
	// in = in[1:]; for … range in {
	return trips, f.sameAt(trips.of, f.decl.Stmt.Node().Pos(), f.loop.Node().End()) && f.editor.Movable(trips.of, appends[0].Node().Pos())
}

// reserve allocates at the declaration, or, to keep an empty result nil, just before each append.
func (f *filling) reserve(capacity string, appends []inspector.Cursor, nilShows bool) {
	allocate := func(at inspector.Cursor) string {
		pos := at.Node().Pos()
		return fmt.Sprintf("%s(%s, 0, %s)", f.fix.Builtin(pos, "make"), f.fix.Type(pos, f.v.Type()), capacity)
	}
	switch {
	case f.decl.Value.Valid():
		f.fix.Replace(f.decl.Value.Node(), allocate(f.decl.Stmt))
	case !nilShows:
		f.fix.Replace(f.decl.Stmt.Node(), f.v.Name()+" := "+allocate(f.decl.Stmt))
	default:
		// One test will do: the first that is sure to add an element, in the loop.
		i := slices.IndexFunc(appends, func(stmt inspector.Cursor) bool { return f.loop.Contains(stmt) && f.addsSome(stmt) })
		if i < 0 {
			f.fix.Decline(obstacle.Nil, f.v.Name())
			return
		}
		// Prefer one that every iteration reaches.
		if j := slices.IndexFunc(appends, func(stmt inspector.Cursor) bool { return stmt.Parent() == index.Body(f.loop) && f.addsSome(stmt) }); j >= 0 {
			i = j
		}
		f.fix.InsertBefore(appends[i], fmt.Sprintf("if %s == %s {\n%[1]s = %[3]s\n}", f.v.Name(), f.fix.Builtin(appends[i].Node().Pos(), "nil"), allocate(appends[i])))
	}
}

// addsSome reports whether stmt appends at least one element, without looking at the slice.
func (f *filling) addsSome(stmt inspector.Cursor) bool {
	call := stmt.Node().(*ast.AssignStmt).Rhs[0].(*ast.CallExpr)
	if f.Var(call.Args[0]) != f.v || slices.ContainsFunc(call.Args[1:], func(arg ast.Expr) bool { return f.Mentions(stmt.Child(call).Child(arg), f.v) }) {
		return false
	}
	name := f.Callee(call)
	return name == "append" && len(call.Args) > 1 && !call.Ellipsis.IsValid() || name == "strconv.AppendInt" || name == "strconv.AppendUint" || name == "unicode/utf8.AppendRune"
}

// clip hides the spare capacity, which two appends to the result would both write into.
func (f *filling) clip(use inspector.Cursor) {
	if use.ParentEdgeKind() == edge.BinaryExpr_X {
		return
	}
	pos, name := use.Node().Pos(), f.v.Name()
	if f.Allows(pos, "go1.21") {
		f.fix.Replace(use.Node(), f.fix.Import(pos, "slices", "Clip")+"("+name+")")
	} else {
		f.fix.Replace(use.Node(), fmt.Sprintf("%s[:%s(%[1]s):%[2]s(%[1]s)]", name, f.fix.Builtin(pos, "len")))
	}
}
