package analyzers

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func hoistLoopRule() *analysis.Analyzer {
	return newRule("hoistloop", `compute before a loop what does not change in it

	for _, name := range names {               =>    lower := strings.ToLower(want)
		if name == strings.ToLower(want) {           for _, name := range names {
		                                                 if name == lower {

The expression must have no effects, and the loop must not change what it reads.
A function literal that package slices or sort calls for each element counts as
a loop. If the expression might panic, the rewrite is a suggestion, since the
loop might never have reached it.`, hoistLoop)
}

func hoistLoop(p *pass) {
	var moved []inspector.Cursor
	p.Root.Inspect([]ast.Node{(*ast.CallExpr)(nil), (*ast.IndexExpr)(nil), (*ast.BinaryExpr)(nil)}, func(c inspector.Cursor) bool {
		return !slices.Contains(moved, c) && (!p.repeater(c).Valid() || !p.isComputation(c) || !p.hoistInvariant(c, &moved))
	})
}

// repeater returns the innermost loop that runs c repeatedly, or the statement that
// passes c's function to the library to be called for each element.
func (p *pass) repeater(c inspector.Cursor) inspector.Cursor {
	if loop := index.Loop(c); loop.Valid() {
		return loop
	}
	if fn := index.Func(c); fn.Valid() && fn.ParentEdgeKind() == edge.CallExpr_Args && !index.Delayed(fn.Parent()) && index.Func(fn).Valid() {
		name := p.Callee(fn.Parent().Node())
		if slices.Contains([]string{"slices.ContainsFunc", "slices.IndexFunc", "slices.DeleteFunc", "slices.SortFunc", "sort.Search", "sort.Slice"}, name) &&
			alwaysRuns(index.Stmt(fn), fn) {
			return index.Stmt(fn)
		}
	}
	return inspector.Cursor{}
}

// hoistInvariant reports whether it has offered to move the expression at c. It adds any copies that go with it to moved.
func (p *pass) hoistInvariant(c inspector.Cursor, moved *[]inspector.Cursor) bool {
	e, loop := c.Node().(ast.Expr), p.repeater(c)
	if !p.looksInvariant(e, loop) || p.endsLoop(c, loop) {
		return false
	}
	// A call such as next() is in the loop on purpose, and one that cannot be seen may be too.
	if purity := p.purityOf(e); purity.Acts != "" || purity.Writes != "" || purity.Unseen != "" {
		return false
	}
	p.consider(e, kindCompute)
	// items = append(items, newItem(kind))
	if !p.mayShare(c) {
		return p.decline(obstacle.Aliased, types.ExprString(e))
	}
	for outer := p.repeater(loop); outer.Valid() && p.looksInvariant(e, outer); outer = p.repeater(outer) {
		trial := p.editor.Fix("")
		if p.requireUnchanged(trial, c, outer.Node()); trial.Obstacle().Kind != "" || trial.Assumption() != "" {
			break
		}
		loop = outer
	}
	fix := p.editor.Fix("Compute it before the loop")
	p.requireUnchanged(fix, c, loop.Node())
	if culprit := p.mayPanic(c, c); culprit != nil && !p.isFirstTest(c, loop) {
		// A condition within the loop is probably what keeps it from panicking.
		if stmt := index.Stmt(c); !alwaysRuns(stmt, c) || stmt.Parent().Parent() != p.repeater(c) && stmt.Parent().Parent() != index.Func(c) {
			fix.Decline(obstacle.Panics, types.ExprString(culprit))
		}
		fix.AssumeOfInput("Evaluating %s never panics, even if the loop does not run.", types.ExprString(culprit))
	}
	name := p.moveBefore(fix, c, index.Labeled(loop))
	for other := range loop.Preorder(e) {
		if other.Index() > c.Index() && p.isComputation(other) && p.spelledAlike(other.Node(), e) && p.mayShare(other) && p.repeater(other).Valid() {
			fix.Replace(other.Node(), name)
			*moved = append(*moved, other)
		}
	}
	p.suggest(e, kindCompute, types.ExprString(e)+" is computed on every turn of the loop, though it does not change", fix)
	return fix.Obstacle().Kind == ""
}

// isFirstTest reports whether a loop always evaluates c, in its condition, before it has any effect.
func (p *pass) isFirstTest(c, loop inspector.Cursor) bool {
	n, ok := loop.Node().(*ast.ForStmt)
	return ok && n.Cond != nil && loop.Child(n.Cond).Contains(c) && alwaysRuns(loop.Child(n.Cond), c) && (n.Init == nil || p.Effects.Pure(n.Init))
}

// looksInvariant reports whether e names no variable that a loop declares or assigns.
func (p *pass) looksInvariant(e ast.Expr, loop inspector.Cursor) bool {
	return p.sameAt(e, loop.Node().Pos(), loop.Node().End())
}

// endsLoop reports whether c is on a way out of the loop, and so runs at most once.
func (p *pass) endsLoop(c, loop inspector.Cursor) bool {
	for block := range c.Enclosing((*ast.BlockStmt)(nil), (*ast.CaseClause)(nil)) {
		last, _ := block.LastChild()
		if !loop.Contains(block) || index.Func(block) != index.Func(loop) {
			break
		}
		if p.Leaves(block) && !isContinue(last) {
			return true
		}
	}
	return false
}

// moveBefore evaluates the expression at c before a statement, and returns the name of
// the variable that holds it. If it is the value of a variable already, that moves too.
func (p *pass) moveBefore(fix *edit.Fix, c, stmt inspector.Cursor) string {
	if !index.Listed(stmt) {
		fix.Abandon()
		return ""
	}
	d, ok := p.Declaration(p.TargetVar(c))
	if ok && d.Value == c && d.Type == nil && p.Fixed(d.Var) && p.isOnlyOfItsName(d.Var, stmt.Parent()) && fix.Claim(stmt.Parent(), d.Var.Name()) {
		above, after := fix.Cut(d.Stmt)
		fix.InsertBefore(stmt, above+fix.Text(d.Stmt.Node())+after)
		return d.Var.Name()
	}
	name := fix.Local(index.Func(stmt), p.nameFor(c.Node().(ast.Expr))...)
	fix.InsertBefore(stmt, name+" := "+fix.Text(c.Node()))
	fix.Replace(c.Node(), name)
	return name
}

// isOnlyOfItsName reports whether the name of v means nothing else in the function around block.
func (p *pass) isOnlyOfItsName(v *types.Var, block inspector.Cursor) bool {
	return !slices.ContainsFunc(p.Objects(index.Func(block).Node()), func(obj types.Object) bool {
		return obj != v && obj.Name() == v.Name() && obj.Parent() != nil
	})
}

func deferComputeRule() *analysis.Analyzer {
	return newRule("defercompute", `compute a value after the early exits that do not need it

	key := strings.ToLower(name)    =>    if len(table) == 0 {
	if len(table) == 0 {                      return nil
		return nil                        }
	}                                     key := strings.ToLower(name)

A value that only one branch uses moves into that branch. It must have no
effects, and the code that it passes must not change what it reads. If it might
panic, or calls code that cannot be seen, the rewrite is a suggestion.`, deferCompute)
}

func deferCompute(p *pass) {
	for _, d := range p.Declarations() {
		if d.Value.Valid() && len(p.Uses(d.Var)) > 0 && p.costOf(d.Value) >= lookupCost && !index.HasGoto(d.Stmt) {
			p.sink(d)
		}
	}
}

// firstNeed returns the statement before which a variable must be declared at the latest.
func (p *pass) firstNeed(d index.Declaration) inspector.Cursor {
	uses := p.Uses(d.Var)
	need := index.Child(d.Stmt.Parent(), uses[0])
	for c := need; c != uses[0]; c = index.Child(c, uses[0]) {
		switch c.Node().(type) {
		case *ast.ForStmt, *ast.RangeStmt, *ast.FuncLit, *ast.LabeledStmt, *ast.SelectStmt:
			return need
		case *ast.CaseClause:
		default:
			if index.Listed(c) && c.Parent().Contains(uses[len(uses)-1]) {
				need = c
			}
		}
	}
	return need
}

func (p *pass) sink(d index.Declaration) {
	next, _ := d.Stmt.NextSibling()
	need := p.firstNeed(d)
	passed := runsBefore(next, need)
	exits := slices.ContainsFunc(passed, func(n ast.Node) bool {
		c, _ := d.Stmt.Parent().FindNode(n)
		// Most programs fail too seldom for that path to matter.
		return slices.ContainsFunc(index.Jumps(c), func(jump inspector.Cursor) bool { return !isReturn(jump) || !p.returnsFailure(jump) })
	})
	if !exits && need.Parent() == d.Stmt.Parent() {
		return
	}
	// start := time.Now()
	value := d.Value.Node()
	if purity := p.purityOf(value); purity.Acts != "" || purity.Writes != "" {
		return
	}
	p.consider(value, kindCompute)
	fix := p.editor.Fix("Compute it where it is needed")
	p.requirePure(fix, value)
	p.requireUnchanged(fix, d.Value, passed...)
	if p.purityOf(value).Unseen == "" {
		p.requireNoPanic(fix, d.Value, d.Value)
	}
	// The branch may declare the same name later, or hide one that the value uses.
	block := need.Parent().Node()
	if scope := p.Info.Scopes[block]; need.Parent() != d.Stmt.Parent() && scope != nil && scope.Lookup(d.Var.Name()) != nil {
		fix.Decline(obstacle.Shadowed, d.Var.Name())
	}
	if !p.editor.Movable(d.Stmt.Node(), need.Node().Pos(), d.Var) {
		fix.Decline(obstacle.Shadowed, "")
	}
	above, after := fix.Cut(d.Stmt)
	fix.InsertBefore(need, above+fix.Text(d.Stmt.Node())+after)
	p.suggest(value, kindCompute, d.Var.Name()+" is computed on paths that never use it", fix)
}
