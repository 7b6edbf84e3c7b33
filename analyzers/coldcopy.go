package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

func coldCopyRule() *analysis.Analyzer {
	return newRule("coldcopy", `allocate only on the branch that makes a value escape

	span := tok.Span                 span := tok.Span
	if tok.Bad {               =>    if tok.Bad {
		report(&span)                    span := span
	}                                    report(&span)

The compiler moves a variable to the heap where it is declared, even if only a
branch that never runs lets its address escape. A copy in that branch moves the
allocation there. In the same way, a function that formats a slice or a string
in an error makes all its callers allocate it, unless it formats a copy.`, coldCopy)
}

func coldCopy(p *pass) {
	for def := range p.Root.Preorder((*ast.Ident)(nil)) {
		v, _ := p.Info.Defs[def.Node().(*ast.Ident)].(*types.Var)
		if !index.IsLocal(v) || !index.Func(def).Valid() || !p.mayRepeat(def) || len(p.Uses(v)) == 0 {
			continue
		}
		if p.movesToHeap(v) {
			p.copyVariable(def, v)
		} else if v.Kind() == types.ParamVar || v.Kind() == types.RecvVar {
			p.copyArgument(index.Func(def), v)
		}
	}
}

// movesToHeap reports whether v itself is something that could escape. A closure
// takes a copy of a small variable that never changes.
func (p *pass) movesToHeap(v *types.Var) bool {
	const maxCapturedByValue = 128 // bytes
	addressed := slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool { return p.Access(use) == index.Addressed })
	return addressed || p.Captured(v) && (!p.Fixed(v) || p.Sizeof(v.Type()) > maxCapturedByValue)
}

// An escaping is a variable whose address escapes only from some tails. A tail
// is a statement, with those after it in its block.
type escaping struct {
	*pass
	v     *types.Var
	def   inspector.Cursor
	tails []inspector.Cursor
	fix   *edit.Fix
}

func (p *pass) copyVariable(def inspector.Cursor, v *types.Var) {
	e := &escaping{pass: p, v: v, def: def, fix: p.editor.Fix("Copy %s on the branch where it escapes", v.Name())}
	uses := slices.DeleteFunc(p.Effects.UsesOfAddress(v), func(use effects.Use) bool { return !use.Heap && !use.Returned })
	var stmts []inspector.Cursor
	for _, use := range uses {
		stmt := p.statementOf(index.Func(def), use, v)
		if !stmt.Valid() || len(e.sometimesRun(stmt)) == 0 {
			return // it escapes whichever way control goes
		}
		stmts = append(stmts, stmt)
	}
	if len(uses) == 0 {
		return
	}
	p.consider(def.Node(), kindAllocation)
	for _, stmt := range stmts {
		if !e.inTail(stmt) && !e.addTail(stmt, uses) {
			return
		}
	}
	if e.copiesAreSafe() {
		e.insertCopies()
		p.suggest(def.Node(), kindAllocation, v.Name()+" is allocated every time, though it escapes only on some branches", e.fix)
	}
}

// statementOf returns the statement of fn in which a use of v lies. The result may not be valid.
func (p *pass) statementOf(fn inspector.Cursor, use effects.Use, v *types.Var) inspector.Cursor {
	if c, ok := fn.FindByPos(use.Pos, use.Pos+1); ok {
		if stmt := index.StmtOf(fn, c); stmt.Valid() && p.Mentions(stmt, v) {
			return stmt
		}
	}
	return inspector.Cursor{}
}

// sometimesRun returns the statements around stmt, innermost first, that some lives of the variable do not reach.
func (e *escaping) sometimesRun(stmt inspector.Cursor) (list []inspector.Cursor) {
	for fn := index.Func(e.def); stmt.Valid() && stmt.Index() > e.def.Index() && !stmt.Contains(e.def); stmt = index.StmtOf(fn, stmt.Parent()) {
		if index.Conditional(stmt) && !stmt.Parent().Contains(e.def) || afterEarlyExit(stmt, e.def) {
			list = append(list, stmt)
		}
	}
	return list
}

// afterEarlyExit reports whether a statement between since and stmt, in stmt's
// block, may leave it with a result. A path that gives up with an error is not the common one.
func afterEarlyExit(stmt, since inspector.Cursor) bool {
	for prev, ok := stmt.PrevSibling(); ok && prev.Index() > since.Index(); prev, ok = prev.PrevSibling() {
		if test, ok := prev.Node().(*ast.IfStmt); ok && strings.HasSuffix(types.ExprString(test.Cond), "err != nil") {
			continue
		}
		if len(index.Jumps(prev)) > 0 {
			return true
		}
	}
	return false
}

func (e *escaping) inTail(c inspector.Cursor) bool {
	return slices.ContainsFunc(e.tails, func(from inspector.Cursor) bool { return index.InTail(from, c) })
}

// addTail chooses where to make the copy that stmt lets escape.
func (e *escaping) addTail(stmt inspector.Cursor, uses []effects.Use) bool {
	choices := e.sometimesRun(stmt)
	// If the variable is dead after the tail, the copy simply takes its place.
	if i := slices.IndexFunc(choices, func(from inspector.Cursor) bool { return !e.UsedAfter(e.v, from) }); i >= 0 {
		e.tails = append(e.tails, choices[i])
		return true
	}
	// if bad { keep(&v) }; v++
	changed := slices.ContainsFunc(e.Uses(e.v), func(use inspector.Cursor) bool {
		return e.Access(use) == index.Assigned || e.Access(use) == index.Modified
	})
	if changed {
		return e.decline(obstacle.Written, e.v.Name())
	}
	// Before Go 1.22, each iteration assigns to the same variable.
	if _, ranged := e.def.Parent().Node().(*ast.RangeStmt); ranged && !e.Renews(e.def.Parent(), e.v) {
		return e.decline(obstacle.Written, e.v.Name())
	}
	// if bad { fill(&v) }; use(v)
	initialised := e.def.Parent().Node().End()
	if loop, ok := e.def.Parent().Node().(*ast.RangeStmt); ok {
		initialised = loop.Body.Pos()
	}
	if slices.ContainsFunc(e.Effects.UsesOfAddress(e.v), func(use effects.Use) bool { return use.Written != "" && use.Pos >= initialised }) {
		return e.decline(obstacle.Written, e.v.Name())
	}
	for _, use := range uses {
		if use.Compared {
			return e.decline(obstacle.Identity, e.v.Name())
		}
		// json.Unmarshal(data, &v) in another module looks like this too, so only a stored pointer is assumed harmless.
		if use.Unseen != "" {
			return e.decline(obstacle.UnknownCall, use.Unseen)
		}
		if use.Outlives() {
			e.fix.Assume("Nothing writes through the pointers to %s that %s hands out, or compares them.", e.v.Name(), functionName(e.def))
		}
	}
	e.tails = append(e.tails, choices[0])
	return true
}

func (e *escaping) copiesAreSafe() bool {
	// A bare return, or a caller after a recovered panic, reads the original.
	if e.v.Kind() == types.ResultVar {
		return e.decline(obstacle.Use, e.v.Name())
	}
	if index.HasGoto(e.def) {
		return e.decline(obstacle.ControlFlow, "goto")
	}
	if holdsLock(e.v.Type()) {
		return e.decline(obstacle.Type, e.v.Name())
	}
	for _, use := range e.Uses(e.v) {
		if e.inTail(use) {
			continue
		}
		// defer func() { log(v) }(); if bad { v = fix(&v) }
		if index.Func(use) != index.Func(e.def) {
			return e.decline(obstacle.Captured, e.v.Name())
		}
		// p := &v; if bad { keep(&v); p.n++ }
		if e.Access(use) == index.Addressed && !e.lentToCall(use) {
			return e.decline(obstacle.Aliased, e.v.Name())
		}
	}
	return true
}

// holdsLock reports whether a value of type t must not be copied.
func holdsLock(t types.Type) bool {
	return effects.AnyPart(t, func(part types.Type) bool {
		name := index.TypeName(part)
		return strings.HasPrefix(name, "sync.") || strings.HasPrefix(name, "sync/atomic.") || name == "strings.Builder"
	})
}

// lentToCall reports whether the address that use takes goes straight to a call
// which cannot hand it back, in a result or in another argument.
func (p *pass) lentToCall(use inspector.Cursor) bool {
	for c := range use.Enclosing() {
		switch call := c.Node().(type) {
		case *ast.CallExpr:
			results := []types.Type{p.TypeOf(c)}
			if tuple, ok := results[0].(*types.Tuple); ok {
				results = nil
				for v := range tuple.Variables() {
					results = append(results, v.Type())
				}
			}
			return !index.Delayed(c) && !p.Info.Types[call.Fun].IsType() &&
				!slices.ContainsFunc(results, func(t types.Type) bool { return !index.Flat(t) && !isError(t) })
		case ast.Stmt, *ast.CompositeLit:
			return false
		}
	}
	return false
}

func (e *escaping) insertCopies() {
	name := e.v.Name()
	for i, from := range e.tails {
		// A tail within a later, wider one needs no copy of its own.
		if slices.ContainsFunc(e.tails[i+1:], func(wider inspector.Cursor) bool { return index.InTail(wider, from) }) {
			continue
		}
		copied := name
		if e.declaredIn(from.Parent(), name) {
			copied = e.fix.Local(from.Parent(), edit.Join(name, "copy"))
			for _, use := range e.Uses(e.v) {
				if index.InTail(from, use) {
					e.fix.Replace(use.Node(), copied)
				}
			}
		}
		e.fix.InsertBefore(from, fmt.Sprintf("%s := %s // only this copy escapes to the heap", copied, name))
	}
}

// declaredIn reports whether a block or case declares name in its own scope.
func (p *pass) declaredIn(block inspector.Cursor, name string) bool {
	node := block.Node()
	switch fn := block.Parent().Node().(type) { // a body shares the scope of the parameters
	case *ast.FuncDecl:
		node = fn.Type
	case *ast.FuncLit:
		node = fn.Type
	}
	return p.Info.Scopes[node].Lookup(name) != nil
}
