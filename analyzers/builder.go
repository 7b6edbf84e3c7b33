package analyzers

import (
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
	"github.com/whet/whet/analyzers/internal/printf"
	"github.com/whet/whet/analyzers/obstacle"
)

func builderRule() *analysis.Analyzer {
	return newRule("builder", `build a string in a strings.Builder

Each += copies the whole string, so a loop of them takes quadratic time.

	s := ""                         var s strings.Builder
	for … { s += word }       =>    for … { s.WriteString(word) }
	return s                        return s.String()

The string must be a local variable that no closure or pointer can reach, and
that the loop only appends to or empties.`, builder)
}

// A building is a string variable that is being replaced with a builder.
type building struct {
	*pass
	fix  *edit.Fix
	v    *types.Var
	name string // of the builder
}

func builder(p *pass) {
	done := map[*types.Var]bool{}
	for stmt := range p.Root.Preorder((*ast.AssignStmt)(nil)) {
		v := p.Var(stmt.Node().(*ast.AssignStmt).Lhs[0])
		if !index.IsLocal(v) || done[v] || !types.Identical(v.Type(), types.Typ[types.String]) {
			continue
		}
		b := &building{pass: p, v: v, name: v.Name(), fix: p.editor.Fix("Build %s in a strings.Builder", v.Name())}
		def, _ := p.Def(v)
		var outermost inspector.Cursor
		for loop := index.Loop(stmt); loop.Valid() && !loop.Contains(def); loop = index.Loop(loop) {
			outermost = loop
		}
		if b.appended(stmt) == nil || !outermost.Valid() || b.leavesAtOnce(stmt) {
			continue
		}
		p.consider(stmt.Node(), kindStringConcat)
		if !p.unshared(v) || !p.allows(def.Node(), "go1.10") {
			continue
		}
		done[v] = true
		scope := outermost
		if d, ok := p.Declaration(v); ok && b.onlyGrows(index.Func(stmt)) {
			scope = index.Func(stmt)
			b.redeclare(d)
		} else {
			b.surround(outermost)
		}
		p.suggest(stmt.Node(), kindStringConcat, "each addition to "+v.Name()+" copies the whole string", b.fix, b.rewriteUses(scope)...)
	}
}

// leavesAtOnce reports whether the loop ends after stmt, which then runs only once.
func (b *building) leavesAtOnce(stmt inspector.Cursor) bool {
	last, _ := stmt.Parent().LastChild()
	return b.Leaves(last) && !isContinue(last) && (isReturn(last) || isBranchTo(last, index.Loop(stmt)))
}

func isBranchTo(stmt, to inspector.Cursor) bool {
	_, ok := stmt.Node().(*ast.BranchStmt)
	return ok && index.Destination(stmt) == to
}

// appended returns the terms that stmt adds to the end of the string, or nil.
func (b *building) appended(stmt inspector.Cursor) []ast.Expr {
	assign, ok := stmt.Node().(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 1 || b.Var(assign.Lhs[0]) != b.v || !index.Listed(stmt) {
		return nil
	}
	terms := b.terms(assign.Rhs[0])
	if assign.Tok == token.ASSIGN && b.Var(terms[0]) == b.v {
		terms = terms[1:]
	} else if assign.Tok != token.ADD_ASSIGN {
		return nil
	}
	if len(terms) == 0 || slices.ContainsFunc(terms, func(e ast.Expr) bool { return slices.Contains(b.Objects(e), types.Object(b.v)) }) {
		return nil
	}
	return terms
}

func (b *building) terms(e ast.Expr) []ast.Expr {
	if sum, ok := e.(*ast.BinaryExpr); ok && b.Info.Types[e].Value == nil {
		return append(b.terms(sum.X), sum.Y)
	}
	return []ast.Expr{e}
}

func (b *building) empties(stmt inspector.Cursor) bool {
	assign, ok := stmt.Node().(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 1 || assign.Tok != token.ASSIGN {
		return false
	}
	s, constant := b.String(assign.Rhs[0])
	return constant && s == ""
}

func (b *building) onlyGrows(scope inspector.Cursor) bool {
	return !slices.ContainsFunc(b.Uses(b.v), func(use inspector.Cursor) bool {
		return scope.Contains(use) && b.Access(use) != index.Read && b.appended(use.Parent()) == nil && !b.empties(use.Parent())
	})
}

func (b *building) declaration(pos token.Pos) string {
	return "var " + b.name + " " + b.fix.Import(pos, "strings", "Builder")
}

// redeclare makes the variable itself the builder.
func (b *building) redeclare(d index.Declaration) {
	text := b.declaration(d.Stmt.Node().Pos())
	if d.Value.Valid() {
		value := d.Value.Node().(ast.Expr)
		if s, constant := b.String(value); !constant || s != "" {
			text += "\n" + b.write(value)
		}
		if slices.Contains(names(b.Objects(value)), b.name) {
			b.fix.Decline(obstacle.Shadowed, b.name) // it refers to an outer variable of the same name
		}
	}
	b.fix.Replace(d.Stmt.Node(), text)
}

// surround uses a builder for the time of one loop.
func (b *building) surround(loop inspector.Cursor) {
	stmt := index.Labeled(loop)
	// The variable is stale until the loop ends, so nothing may leave by another way and read it.
	stale := slices.ContainsFunc(index.Jumps(stmt), func(jump inspector.Cursor) bool {
		if ret, ok := jump.Node().(*ast.ReturnStmt); ok {
			return len(ret.Results) == 0 && b.v.Kind() == types.ResultVar
		}
		return index.Destination(jump) != loop
	})
	if stale || !index.Listed(stmt) {
		b.fix.Decline(obstacle.ControlFlow, b.v.Name())
	}
	// After a recovered panic, the caller gets the stale result.
	if b.v.Kind() == types.ResultVar && index.Has(index.Func(loop), (*ast.DeferStmt)(nil)) {
		b.fix.Decline(obstacle.ControlFlow, "defer")
	}
	// s = word + s
	if !b.onlyGrows(loop) {
		b.fix.Decline(obstacle.Written, b.v.Name())
	}
	// Nothing may follow a loop that never ends, if it is a function's last statement.
	breaks := slices.ContainsFunc(index.Jumps(index.Body(loop)), func(c inspector.Cursor) bool { return !isReturn(c) && !isContinue(c) })
	if n, ok := loop.Node().(*ast.ForStmt); ok && n.Cond == nil && !breaks {
		b.fix.Decline(obstacle.ControlFlow, b.v.Name())
	}
	if b.fix.Obstacle().Kind != "" {
		return
	}
	b.name = b.fix.Local(index.Func(loop), "b", "sb", edit.Join(b.v.Name(), "builder"))
	text := b.declaration(stmt.Node().Pos())
	if !b.emptyBefore(loop) {
		text += "\n" + b.name + ".WriteString(" + b.v.Name() + ")"
	}
	b.fix.InsertBefore(stmt, text)
	b.fix.InsertAfter(stmt, b.v.Name()+" = "+b.name+".String()")
}

func (b *building) emptyBefore(loop inspector.Cursor) bool {
	d, declared := b.Declaration(b.v)
	if declared && d.Value.Valid() {
		s, constant := b.String(d.Value.Node().(ast.Expr))
		declared = constant && s == ""
	}
	// If nothing reads it later, only the WriteString keeps it from being unused.
	uses := b.Uses(b.v)
	read := b.v.Kind() == types.ResultVar || slices.ContainsFunc(uses, func(use inspector.Cursor) bool {
		return !loop.Contains(use) && b.Access(use) == index.Read
	})
	return (declared || b.v.Kind() == types.ResultVar) && loop.Contains(uses[0]) && read
}

// rewriteUses turns the uses within scope into calls of the builder, and returns the additions.
func (b *building) rewriteUses(scope inspector.Cursor) (additions []ast.Node) {
	for _, use := range b.Uses(b.v) {
		stmt := index.Stmt(use)
		switch terms := b.appended(stmt); {
		case !scope.Contains(use):
		case terms != nil:
			if use.ParentEdgeKind() == edge.AssignStmt_Lhs {
				additions = append(additions, stmt.Node())
				b.fix.Replace(stmt.Node(), b.writes(stmt, terms))
			}
		case use.ParentEdgeKind() == edge.AssignStmt_Lhs:
			b.fix.Replace(use.Parent().Node(), b.name+".Reset()")
		case b.Callee(use.Parent().Node()) == "len":
			b.fix.Replace(use.Parent().Node(), b.name+".Len()")
		case b.emptinessTest(use) != "":
			b.fix.Replace(use.Parent().Node(), b.name+".Len() "+b.emptinessTest(use)+" 0")
		default:
			b.fix.Replace(use.Node(), b.name+".String()")
		}
	}
	return additions
}

// emptinessTest returns the operator that compares a length with 0, if use is compared with "".
func (b *building) emptinessTest(use inspector.Cursor) string {
	if test, ok := use.Parent().Node().(*ast.BinaryExpr); ok && types.ExprString(test.Y) == `""` {
		return map[token.Token]string{token.EQL: "==", token.NEQ: ">"}[test.Op]
	}
	return ""
}

// writes appends the terms one by one, unless that could change what they evaluate to.
func (b *building) writes(stmt inspector.Cursor, terms []ast.Expr) string {
	var lines, texts []string
	divisible := true
	for i, term := range terms {
		lines, texts = append(lines, b.write(term)), append(texts, b.fix.Text(term))
		divisible = divisible && (b.settled(term) || !slices.ContainsFunc(terms[i+1:], func(e ast.Expr) bool { return !b.Pure(e) }))
	}
	if !divisible || !index.Listed(stmt) {
		return b.name + ".WriteString(" + strings.Join(texts, " + ") + ")"
	}
	return strings.Join(lines, "\n")
}

func (b *building) write(term ast.Expr) string {
	if lit, ok := term.(*ast.BasicLit); ok {
		if s, _ := b.String(lit); len(s) == 1 {
			return printf.Speller{Fix: b.fix}.Write(b.name, printf.Piece{Text: s}, false)
		}
	}
	if x, ok := b.Conversion(term); ok {
		switch index.TypeName(types.Default(b.Info.TypeOf(x))) {
		case "rune", "int32":
			return b.name + ".WriteRune(" + b.fix.Text(x) + ")"
		case "byte", "uint8": // string(b) is the UTF-8 of a code point, not the byte
			return b.name + ".WriteRune(" + b.fix.Builtin(term.Pos(), "rune") + "(" + b.fix.Text(x) + "))"
		case "[]byte":
			return b.name + ".Write(" + b.fix.Text(x) + ")"
		}
	}
	return b.name + ".WriteString(" + b.fix.Text(ast.Unparen(term)) + ")"
}
