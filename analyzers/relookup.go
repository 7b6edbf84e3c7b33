package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

func relookupRule() *analysis.Analyzer {
	return newRule("relookup", `look a key up in a map once

	for k := range m { use(k, m[k]) }                       =>    for k, v := range m { use(k, v) }
	if _, ok := m[k]; ok { use(m[k]) }                      =>    if v, ok := m[k]; ok { use(v) }
	if _, ok := m[k]; !ok { m[k] = new(T) }; m[k].add(x)    =>    v, ok := m[k]; …; v.add(x)
	if _, ok := m[k]; ok { m[k]++ } else { m[k] = 1 }       =>    m[k]++
	m[k] = m[k] + n                                         =>    m[k] += n

Nothing between the look-ups may change the map or the key. A key that is NaN is
ranged over but never found, so keys that may be NaN make a suggestion.`, relookup)
}

func relookup(p *pass) {
	for c := range p.Root.Preorder((*ast.RangeStmt)(nil), (*ast.AssignStmt)(nil)) {
		switch n := c.Node().(type) {
		case *ast.RangeStmt:
			if isMap(index.Core(p.Info.TypeOf(n.X))) && n.Tok == token.DEFINE && !index.IsBlank(n.Key) {
				p.rangeOverValues(c)
			}
		case *ast.AssignStmt:
			if t, ok := p.keyTest(c); ok {
				_ = t.dropTest() || t.getOrCreate() || t.keepValue()
			} else {
				p.updateInPlace(n)
			}
		}
	}
}

// mapEntry returns e if it is m[k] for a map m, with operands that have no effects.
func (p *pass) mapEntry(e ast.Node) *ast.IndexExpr {
	if entry, ok := e.(*ast.IndexExpr); ok && isMap(index.Core(p.Info.TypeOf(entry.X))) && p.Effects.Pure(entry.X) && p.Effects.Pure(entry.Index) {
		return entry
	}
	return nil
}

// lookups returns the plain reads of map entries within some code of c's function, that match accepts.
func (p *pass) lookups(code inspector.Cursor, match func(*ast.IndexExpr) bool) (found []inspector.Cursor) {
	for c := range code.Preorder((*ast.IndexExpr)(nil)) {
		n := c.Node().(*ast.IndexExpr)
		if !match(n) || index.Func(c) != index.Func(code) || p.Access(c) != index.Read || isTuple(p.TypeOf(c)) {
			continue
		}
		// The compiler finds the entry of m[k] = append(m[k], x) only once.
		if target, ok := index.Target(c.Parent(), 0); !ok || !p.passedTo(c, "append") || !p.spelledAlike(target.Node(), n) {
			found = append(found, c)
		}
	}
	return found
}

// assumeNoNaN notes the assumption, if the keys of a map may be or hold NaN.
func (p *pass) assumeNoNaN(fix *edit.Fix, m ast.Expr) {
	if key := index.Core(p.Info.TypeOf(m)).(*types.Map).Key(); holdsFloat(key) || effects.MayHoldInterface(key) {
		fix.AssumeOfInput("No key of %s is or holds NaN.", types.ExprString(m))
	}
}

func (p *pass) rangeOverValues(loop inspector.Cursor) bool {
	n, body := loop.Node().(*ast.RangeStmt), index.Body(loop)
	key := p.Var(n.Key)
	lookups := p.lookups(body, func(entry *ast.IndexExpr) bool { return p.Var(entry.Index) == key && p.Same(entry.X, n.X) })
	if len(lookups) == 0 {
		return false
	}
	p.consider(lookups[0].Node(), kindMapAccess, nodes(lookups)...)
	if !p.Fixed(key) {
		return p.decline(obstacle.Written, key.Name())
	}
	fix := p.editor.Fix("Take the value from the range clause")
	// The loop goes on with the old map if the variable gets a new one.
	p.requireUnchanged(fix, loop.Child(n.X), n.Body)
	for _, c := range lookups {
		p.requireUnchanged(fix, c, runsBefore(body, c)...)
	}
	p.assumeNoNaN(fix, n.X)
	value := ""
	if index.IsBlank(n.Value) {
		value = fix.Local(loop, p.nameFor(lookups[0].Node().(ast.Expr))...)
		fix.ReplaceRange(n.Key.End(), n.TokPos, ", "+value+" ")
	} else {
		value = p.reuseVariable(fix, p.Var(n.Value), lookups)
	}
	if len(p.Uses(key)) == len(lookups) {
		fix.Replace(n.Key, "_")
	}
	for _, c := range lookups {
		fix.Replace(c.Node(), value)
	}
	p.suggest(lookups[0].Node(), kindMapAccess, "the key is looked up in the map that it was just taken from", fix, nodes(lookups)...)
	return true
}

// reuseVariable returns the name of v, which must stand for its first value at each place.
func (p *pass) reuseVariable(fix *edit.Fix, v *types.Var, places []inspector.Cursor) string {
	if !p.Fixed(v) {
		fix.Decline(obstacle.Written, v.Name())
	}
	for _, c := range places {
		if p.editor.Lookup(c.Node().Pos(), v.Name()) != v {
			fix.Decline(obstacle.Shadowed, v.Name())
		}
	}
	return v.Name()
}

// updateInPlace handles m[k] = m[k] + x.
func (p *pass) updateInPlace(n *ast.AssignStmt) {
	sum, ok := n.Rhs[0].(*ast.BinaryExpr)
	if !ok || n.Tok != token.ASSIGN || len(n.Lhs) > 1 || sum.Op.Precedence() < token.ADD.Precedence() {
		return
	}
	if entry := p.mapEntry(n.Lhs[0]); entry == nil || !p.spelledAlike(entry, sum.X) {
		return
	}
	p.consider(n, kindMapAccess)
	fix := p.editor.Fix("Update the entry in place")
	if !p.Effects.Pure(sum.Y) {
		fix.Decline(obstacle.Effects, types.ExprString(sum.Y))
	}
	fix.ReplaceRange(n.TokPos, sum.Y.Pos(), sum.Op.String()+"= ")
	p.suggest(n, kindMapAccess, "the key is looked up to read its value, and again to write it", fix)
}

// A keyTest is a statement "v, ok := m[k]".
type keyTest struct {
	*pass
	c      inspector.Cursor
	assign *ast.AssignStmt
	entry  *ast.IndexExpr

	// If it heads an if statement that tests just ok, these are that statement and its branches. A branch may be nil.
	branch           inspector.Cursor
	present, missing *ast.BlockStmt
}

func (p *pass) keyTest(c inspector.Cursor) (keyTest, bool) {
	n := c.Node().(*ast.AssignStmt)
	t := keyTest{pass: p, c: c, assign: n}
	if n.Tok != token.DEFINE || len(n.Lhs) != 2 || len(n.Rhs) != 1 || index.HasGoto(c) {
		return t, false
	}
	if t.entry = p.mapEntry(n.Rhs[0]); t.entry == nil {
		return t, false
	}
	branch, ok := c.Parent().Node().(*ast.IfStmt)
	if !ok || !index.Listed(c.Parent()) || index.IsBlank(n.Lhs[1]) || len(p.Uses(p.Var(n.Lhs[1]))) != 1 {
		return t, true
	}
	other, plain := branch.Else.(*ast.BlockStmt)
	switch name := types.ExprString(n.Lhs[1]); {
	case !plain && branch.Else != nil:
	case types.ExprString(branch.Cond) == name:
		t.branch, t.present, t.missing = c.Parent(), branch.Body, other
	case types.ExprString(branch.Cond) == "!"+name:
		t.branch, t.present, t.missing = c.Parent(), other, branch.Body
	}
	return t, true
}

// soleStatement returns the one statement of a block, or nil.
func soleStatement(block *ast.BlockStmt) ast.Stmt {
	if block == nil || len(block.List) != 1 {
		return nil
	}
	return block.List[0]
}

// stored returns x if stmt is "m[k] = x".
func (t keyTest) stored(stmt ast.Stmt) ast.Expr {
	if n, ok := stmt.(*ast.AssignStmt); ok && n.Tok == token.ASSIGN && len(n.Lhs) == 1 && t.spelledAlike(n.Lhs[0], t.entry) {
		return n.Rhs[0]
	}
	return nil
}

// increment returns the source of what stmt adds to the entry, or "".
func (t keyTest) increment(stmt ast.Stmt) string {
	var amount ast.Expr
	switch n := stmt.(type) {
	case *ast.IncDecStmt:
		if n.Tok == token.INC && t.spelledAlike(n.X, t.entry) {
			return "1"
		}
	case *ast.AssignStmt:
		if n.Tok == token.ADD_ASSIGN && t.spelledAlike(n.Lhs[0], t.entry) {
			amount = n.Rhs[0]
		}
		sum, ok := t.stored(n).(*ast.BinaryExpr)
		if ok && sum.Op == token.ADD && (t.spelledAlike(sum.X, t.entry) || t.Var(sum.X) != nil && t.Var(sum.X) == t.Var(t.assign.Lhs[0])) {
			amount = sum.Y
		}
	}
	if amount == nil || !t.Effects.Pure(amount) || !t.editor.Movable(amount, t.assign.Pos()) {
		return ""
	}
	return t.editor.Text(amount)
}

// dropTest handles a test whose outcome makes no difference.
func (t keyTest) dropTest() bool {
	if !t.branch.Valid() {
		return false
	}
	var text string
	first := t.stored(soleStatement(t.missing))
	if call, ok := soleStatement(t.present).(*ast.ExprStmt); ok && t.missing == nil && t.Callee(call.X) == "delete" {
		args := ast.Unparen(call.X).(*ast.CallExpr).Args
		if len(args) == 2 && t.Same(args[0], t.entry.X) && t.Same(args[1], t.entry.Index) {
			text = t.editor.Text(call)
		}
	} else if amount := t.increment(soleStatement(t.present)); first != nil && amount == t.editor.Text(first) && index.Is(t.Info.TypeOf(first), types.IsInteger) {
		// Of floats, 0 + x is not x if that is -0.
		if text = t.editor.Text(t.entry) + " += " + amount; amount == "1" {
			text = t.editor.Text(t.entry) + "++"
		}
	}
	if text == "" {
		return false
	}
	t.consider(t.entry, kindMapAccess)
	fix := t.editor.Fix("Drop the test for the key")
	fix.Replace(t.branch.Node(), text)
	t.suggest(t.entry, kindMapAccess, "the key is looked up first, though the outcome is the same without that", fix)
	return true
}

// repeats returns the later reads of the entry in a block or statement.
func (t keyTest) repeats(scope inspector.Cursor, after ast.Node) []inspector.Cursor {
	return t.lookups(scope, func(entry *ast.IndexExpr) bool { return entry.Pos() >= after.End() && t.spelledAlike(entry, t.entry) })
}

// unchanged drops the repeats before which, counting from a statement, the entry may have changed.
func (t keyTest) unchanged(from inspector.Cursor, repeats []inspector.Cursor) []inspector.Cursor {
	return t.unchangedSince(t.c.Child(t.entry), from, repeats)
}

// getOrCreate handles a test that adds a missing entry, which later statements then look up.
func (t keyTest) getOrCreate() bool {
	created := t.stored(soleStatement(t.missing))
	if created == nil || t.present != nil || !index.IsBlank(t.assign.Lhs[0]) {
		return false
	}
	repeats := t.repeats(t.branch.Parent(), t.branch.Node())
	if len(repeats) == 0 {
		return false
	}
	t.consider(t.entry, kindMapAccess, nodes(repeats)...)
	next, _ := t.branch.NextSibling()
	if repeats = t.unchanged(next, repeats); len(repeats) == 0 {
		return true
	}
	fix := t.editor.Fix("Keep the entry that was found or made")
	// m[n] = next(&n)
	for operand := range t.c.Child(t.entry).Children() {
		t.requireUnchanged(fix, operand, created)
	}
	t.assumeNoNaN(fix, t.entry.X)
	scope := index.Func(t.c)
	value, ok := fix.Local(scope, t.nameFor(t.entry)...), types.ExprString(t.assign.Lhs[1])
	// The name of the boolean now has the whole block for its scope.
	if t.editor.Lookup(t.branch.Node().Pos(), ok) != nil || t.Info.Scopes[t.branch.Node()].Parent().Lookup(ok) != nil || !fix.Claim(t.branch.Parent(), ok) {
		ok = fix.Local(scope, "found", "exists")
	}
	fix.ReplaceRange(t.branch.Node().Pos(), t.missing.Pos(), fmt.Sprintf("%s, %s := %s\nif !%[2]s ", value, ok, fix.Text(t.entry)))
	fix.ReplaceRange(soleStatement(t.missing).Pos(), created.Pos(), value+" = ")
	fix.InsertAfter(t.branch.Child(t.missing).Child(soleStatement(t.missing)), fix.Text(t.entry)+" = "+value)
	for _, c := range repeats {
		fix.Replace(c.Node(), value)
	}
	t.suggest(t.entry, kindMapAccess, "the entry is looked up again after it was found or made", fix, nodes(repeats)...)
	return true
}

// keepValue handles a test that is followed by a look-up of the same key.
func (t keyTest) keepValue() bool {
	repeats := t.repeats(t.c.Parent(), t.assign)
	if len(repeats) == 0 {
		return false
	}
	t.consider(t.entry, kindMapAccess, nodes(repeats)...)
	from, ok := t.c.NextSibling()
	if _, loop := t.c.Parent().Node().(*ast.ForStmt); !ok || loop {
		return false
	}
	// In "v, ok := m[v]", the key is no longer the same.
	if slices.ContainsFunc(t.assign.Lhs, func(x ast.Expr) bool { return slices.Contains(t.Objects(t.entry), types.Object(t.Var(x))) }) {
		return t.decline(obstacle.Written, types.ExprString(t.entry))
	}
	if repeats = t.unchanged(from, repeats); len(repeats) == 0 {
		return false
	}
	fix := t.editor.Fix("Keep the value that the test found")
	value := ""
	if index.IsBlank(t.assign.Lhs[0]) {
		value = fix.Local(index.Func(t.c), t.nameFor(t.entry)...)
		fix.Replace(t.assign.Lhs[0], value)
	} else {
		value = t.reuseVariable(fix, t.Var(t.assign.Lhs[0]), repeats)
	}
	for _, c := range repeats {
		fix.Replace(c.Node(), value)
	}
	t.suggest(t.entry, kindMapAccess, "the key is looked up to see if it is there, and again for its value", fix, nodes(repeats)...)
	return true
}
