package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func recomputeRule() *analysis.Analyzer {
	return newRule("recompute", `keep the result of a call or a look-up that is made again

	if strings.ToLower(s) == a || strings.ToLower(s) == b    =>    lower := strings.ToLower(s)
	                                                               if lower == a || lower == b

	if re.MatchString(s) {                                   =>    if m := re.FindStringSubmatch(s); m != nil {
		m := re.FindStringSubmatch(s)

The expression must have no effects, and nothing between may change what it
reads. A result that could be changed, such as a slice, must only be read.`, recompute)
}

func recompute(p *pass) {
	for decl := range p.Root.Preorder((*ast.FuncDecl)(nil)) {
		bySource := map[string][]inspector.Cursor{}
		var all []inspector.Cursor
		for c := range decl.Preorder((*ast.CallExpr)(nil), (*ast.IndexExpr)(nil), (*ast.BinaryExpr)(nil)) {
			if p.isComputation(c) {
				source := types.ExprString(c.Node().(ast.Expr))
				bySource[source], all = append(bySource[source], c), append(all, c)
			}
		}
		var done []inspector.Cursor
		for _, first := range all {
			if slices.ContainsFunc(done, func(outer inspector.Cursor) bool { return outer.Contains(first) }) {
				continue
			}
			if repeats := p.repeatsOf(first, bySource[types.ExprString(first.Node().(ast.Expr))]); len(repeats) > 0 {
				done = append(done, p.reuse(first, repeats)...)
			}
		}
	}
	for c := range p.Root.Preorder((*ast.IfStmt)(nil)) {
		p.searchOnce(c)
	}
}

// repeatsOf returns those of some expressions that repeat first, and run only after it has.
func (p *pass) repeatsOf(first inspector.Cursor, others []inspector.Cursor) (repeats []inspector.Cursor) {
	stmt := index.Stmt(first)
	if !alwaysRuns(stmt, first) {
		return nil
	}
	for _, c := range others {
		if c.Index() > first.Index() && stmt.Parent().Contains(c) && index.Func(c) == index.Func(first) && p.spelledAlike(c.Node(), first.Node()) {
			repeats = append(repeats, c)
		}
	}
	// A repeat that only words an error runs too seldom to matter.
	if !slices.ContainsFunc(repeats, func(c inspector.Cursor) bool { return !isReturn(index.Stmt(c)) || !p.returnsFailure(index.Stmt(c)) }) {
		return nil
	}
	return repeats
}

// unchangedSince drops the repeats before which, counting from a statement, the value of first may have changed.
// If that leaves none, it records why.
func (p *pass) unchangedSince(first, from inspector.Cursor, repeats []inspector.Cursor) []inspector.Cursor {
	var blocked obstacle.Obstacle
	repeats = slices.DeleteFunc(slices.Clone(repeats), func(c inspector.Cursor) bool {
		trial := p.editor.Fix("")
		p.requireUnchanged(trial, first, runsBefore(from, c)...)
		if trial.Assumption() != "" {
			trial.Decline(obstacle.UnknownCall, "a call between the two")
		}
		if trial.Obstacle().Kind != "" {
			blocked = trial.Obstacle()
		}
		return trial.Obstacle().Kind != ""
	})
	if len(repeats) == 0 {
		p.decline(blocked.Kind, blocked.Name)
	}
	return repeats
}

// reuse keeps the value of first for its repeats, and returns all that it replaces.
func (p *pass) reuse(first inspector.Cursor, repeats []inspector.Cursor) []inspector.Cursor {
	e, stmt := first.Node().(ast.Expr), index.Stmt(first)
	// A call such as next() is repeated on purpose, so there is nothing to explain.
	if purity := p.purityOf(e); purity.Acts != "" || purity.Writes != "" || purity.Unseen != "" || index.HasGoto(first) {
		return nil
	}
	p.consider(e, kindCompute, nodes(repeats)...)
	if repeats = p.unchangedSince(first, stmt, repeats); len(repeats) == 0 {
		return nil
	}
	all := append([]inspector.Cursor{first}, repeats...)
	// a, b := newList(), newList()
	if slices.ContainsFunc(all, func(c inspector.Cursor) bool { return !p.mayShare(c) }) {
		p.decline(obstacle.Aliased, types.ExprString(e))
		return nil
	}
	fix := p.editor.Fix("Compute it once")
	name := ""
	if d, ok := p.Declaration(p.TargetVar(first)); ok && d.Value == first && d.Type == nil && p.Fixed(d.Var) &&
		!slices.ContainsFunc(repeats, func(c inspector.Cursor) bool { return p.editor.Lookup(c.Node().Pos(), d.Var.Name()) != d.Var }) {
		name = d.Var.Name()
	} else {
		name = p.evaluateBefore(fix, stmt, first)
	}
	for _, c := range repeats {
		fix.Replace(c.Node(), name)
	}
	p.suggest(e, kindCompute, types.ExprString(e)+" is computed again, though it cannot have changed", fix, nodes(repeats)...)
	return all
}

// evaluateBefore moves the expression at c, which stmt always evaluates, to a new variable before stmt.
func (p *pass) evaluateBefore(fix *edit.Fix, stmt, c inspector.Cursor) (name string) {
	// use(advance(), names[i])
	for _, earlier := range runsBefore(stmt, c) {
		if !p.Effects.Pure(earlier) {
			fix.Decline(obstacle.Order, types.ExprString(c.Node().(ast.Expr)))
		}
	}
	if !p.editor.Movable(c.Node(), stmt.Node().Pos()) {
		fix.Decline(obstacle.Shadowed, "")
	}
	name = fix.Local(index.Func(c), p.nameFor(c.Node().(ast.Expr))...)
	fix.InsertBefore(stmt, name+" := "+fix.Text(c.Node()))
	fix.Replace(c.Node(), name)
	return name
}

// searchOnce handles a test for a match whose branch starts by finding the match.
func (p *pass) searchOnce(c inspector.Cursor) {
	n := c.Node().(*ast.IfStmt)
	test, ok := n.Cond.(*ast.CallExpr)
	if !ok || n.Init != nil || len(n.Body.List) < 2 {
		return
	}
	assign, ok := n.Body.List[0].(*ast.AssignStmt)
	if !ok || assign.Tok != token.DEFINE || len(assign.Lhs) > 1 {
		return
	}
	const re = "(*regexp.Regexp)."
	found := map[[2]string]string{
		{"strings.Contains", "strings.Index"}: ">= 0", {"strings.Contains", "strings.LastIndex"}: ">= 0", {"bytes.Contains", "bytes.Index"}: ">= 0",
		{"strings.ContainsAny", "strings.IndexAny"}: ">= 0", {"strings.ContainsRune", "strings.IndexRune"}: ">= 0", {"slices.Contains", "slices.Index"}: ">= 0",
		{re + "MatchString", re + "FindStringSubmatch"}: "!= nil", {re + "MatchString", re + "FindStringIndex"}: "!= nil",
		{re + "MatchString", re + "FindStringSubmatchIndex"}: "!= nil", {re + "Match", re + "FindSubmatch"}: "!= nil", {re + "Match", re + "FindIndex"}: "!= nil",
	}[[2]string{p.Callee(test), p.Callee(assign.Rhs[0])}]
	search, _ := assign.Rhs[0].(*ast.CallExpr)
	if found == "" || search == nil || !slices.EqualFunc(test.Args, search.Args, p.Same) {
		return
	}
	tested, ok := test.Fun.(*ast.SelectorExpr)
	searched, selects := search.Fun.(*ast.SelectorExpr)
	if !ok || !selects || !p.Same(tested.X, searched.X) {
		return
	}
	p.consider(test, kindCompute)
	fix, name := p.editor.Fix("Search once"), types.ExprString(assign.Lhs[0])
	// The variable now reaches into the other branch, and is not that of the block's own := statements.
	if n.Else != nil && slices.Contains(names(p.Objects(n.Else)), name) || slices.ContainsFunc(p.Uses(p.Var(assign.Lhs[0])), func(use inspector.Cursor) bool {
		return use.ParentEdgeKind() == edge.AssignStmt_Lhs
	}) {
		fix.Decline(obstacle.Shadowed, name)
	}
	fix.Builtin(n.Pos(), "nil")
	if above, after := fix.Cut(c.Child(n.Body).Child(assign)); above+after != "" {
		fix.Decline(obstacle.Comment, "")
	}
	fix.Replace(test, fix.Text(assign)+"; "+name+" "+found)
	p.suggest(test, kindCompute, "the text is searched once to see if there is a match, and again to find it", fix)
}
