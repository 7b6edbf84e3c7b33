package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
)

func splitCutRule() *analysis.Analyzer {
	return newRule("splitcut", `cut a string instead of splitting all of it

	host := strings.Split(s, ":")[0]    =>    host, _, _ := strings.Cut(s, ":")
	len(strings.Split(s, ","))          =>    strings.Count(s, ",") + 1

The second part may be used too, but only after a test of the length. The last
part alone is found with LastIndex, if the separator is one byte. The separator
must be a constant that is not empty, since an empty one splits a string into runes.

Parts that are indexed in other ways, but do not outlive their function, are
appended to a slice on the stack. That also serves SplitN and Fields.`, splitCut)
}

// A cutting is a call of Split or SplitN that is being replaced.
type cutting struct {
	*pass
	fix   *edit.Fix
	c     inspector.Cursor
	call  *ast.CallExpr
	limit int64 // the most parts that it returns; negative for no limit
}

func splitCut(p *pass) {
	for _, c := range p.Calls("strings.Split", "strings.SplitN", "strings.Fields") {
		call := c.Node().(*ast.CallExpr)
		if len(call.Args) == 0 || isTuple(p.Info.TypeOf(call.Args[0])) || !index.Func(c).Valid() {
			continue
		}
		s := cutting{p, p.editor.Fix("Cut the string instead of splitting it"), c, call, -1}
		if len(call.Args) == 3 {
			s.limit, _ = p.Int(call.Args[2])
		}
		if s.limit == 0 || s.limit == 1 {
			continue
		}
		p.consider(call, kindAllocation)
		if !s.cut() {
			if s.fix = p.editor.Fix("Split into a slice on the stack"); !s.onStack() {
				continue
			}
		}
		p.suggest(call, kindAllocation, p.Callee(call)+" allocates a slice of parts that are not needed as one", s.fix)
	}
}

// cut tries the rewrites that need no slice at all.
func (s cutting) cut() bool {
	if sep, _ := s.String(s.call.Args[min(1, len(s.call.Args)-1)]); sep == "" || len(s.call.Args) == 1 {
		return false
	}
	switch d, declared := s.Declaration(s.TargetVar(s.c)); {
	case s.Callee(s.c.Parent().Node()) == "len" && s.limit < 0:
		s.count()
	case s.part(s.c) == 0:
		s.first()
	case declared && d.Value == s.c && s.onlyLast(d):
		s.last(d)
	case declared && d.Value == s.c && s.Allows(s.call.Pos(), "go1.18"):
		s.variable(d)
	default:
		return false
	}
	return s.fix.Obstacle().Kind == ""
}

// part returns the constant index at which the slice at c is read, or -1.
func (s cutting) part(c inspector.Cursor) int64 {
	if c.ParentEdgeKind() == edge.IndexExpr_X && s.Access(c.Parent()) == index.Read {
		if i, ok := s.Int(c.Parent().Node().(*ast.IndexExpr).Index); ok {
			return i
		}
	}
	return -1
}

// calling spells a call of another function of strings with the same text and separator.
func (s cutting) calling(name string) string {
	return fmt.Sprintf("%s(%s, %s)", s.fix.Import(s.call.Pos(), "strings", name), s.fix.Text(s.call.Args[0]), s.fix.Text(s.call.Args[1]))
}

func (s cutting) count() {
	length := s.c.Parent()
	text := s.calling("Count") + " + 1"
	switch outer := length.Parent().Node().(type) {
	case *ast.UnaryExpr:
		text = "(" + text + ")"
	case *ast.BinaryExpr:
		if outer.Op == token.SUB && outer.X == length.Node() && s.IsInt(outer.Y, 1) {
			length, text = length.Parent(), s.calling("Count")
		} else if outer.Op.Precedence() >= token.ADD.Precedence() {
			text = "(" + text + ")"
		}
	}
	s.fix.Replace(length.Node(), text)
}

// first handles strings.Split(s, sep)[0].
func (s cutting) first() {
	part, stmt := s.c.Parent(), index.Stmt(s.c)
	assign, assigned := part.Parent().Node().(*ast.AssignStmt)
	cut := s.Allows(s.call.Pos(), "go1.18")
	switch {
	case cut && assigned && len(assign.Lhs) == 1 && (assign.Tok == token.DEFINE || assign.Tok == token.ASSIGN):
		s.fix.Insert(assign.Lhs[0].End(), ", _, _")
		s.fix.Replace(part.Node(), s.calling("Cut"))
	case cut && s.canPrecede(s.c):
		name := s.fix.Local(index.Func(s.c), "before", "first")
		s.fix.InsertBefore(stmt, name+", _, _ := "+s.calling("Cut"))
		s.fix.Replace(part.Node(), name)
	case s.limit != 2:
		call := s.calling("SplitN")
		s.fix.Replace(s.call, call[:len(call)-1]+", 2)")
	default:
		s.fix.Abandon()
	}
}

// onlyLast reports whether the parts are only read as parts[len(parts)-1]. A
// longer separator could overlap itself, and be found elsewhere from the right.
func (s cutting) onlyLast(parts index.Declaration) bool {
	uses := s.Uses(parts.Var)
	if sep, _ := s.String(s.call.Args[1]); len(sep) != 1 || s.limit >= 0 || len(uses)%2 != 0 || !isPath(s.call.Args[0]) {
		return false
	}
	for pair := range slices.Chunk(uses, 2) {
		element, length := pair[0].Parent(), pair[1].Parent()
		less, ok := length.Parent().Node().(*ast.BinaryExpr)
		if !ok || less.Op != token.SUB || !s.IsInt(less.Y, 1) || s.Callee(less.X) != "len" ||
			pair[0].ParentEdgeKind() != edge.IndexExpr_X || length.Parent().Parent() != element || s.Access(element) != index.Read {
			return false
		}
	}
	return true
}

// isPath reports whether e is a name or a chain of selections, and so is cheap to read twice.
func isPath(e ast.Expr) bool {
	if sel, ok := e.(*ast.SelectorExpr); ok {
		return isPath(sel.X)
	}
	_, ok := e.(*ast.Ident)
	return ok
}

func (s cutting) last(parts index.Declaration) {
	name := s.fix.Local(parts.Stmt.Parent(), "last", edit.Join("last", parts.Var.Name()))
	s.fix.Replace(parts.Stmt.Node(), fmt.Sprintf("%s := %s[%s+1:]", name, s.fix.Text(s.call.Args[0]), s.calling("LastIndex")))
	for pair := range slices.Chunk(s.Uses(parts.Var), 2) {
		s.fix.Replace(pair[0].Parent().Node(), name)
	}
}

// canPrecede reports whether the pure call at c would give the same result just
// before its statement.
func (p *pass) canPrecede(c inspector.Cursor) bool {
	call, stmt := c.Node().(*ast.CallExpr), index.Stmt(c)
	if !stmt.Valid() || index.Func(stmt) != index.Func(c) || index.Loop(stmt) != index.Loop(c) {
		return false
	}
	switch stmt.Node().(type) {
	case *ast.CaseClause, *ast.CommClause, *ast.LabeledStmt:
		return false
	}
	return p.Stable(call.Args[0]) && p.editor.Movable(call, stmt.Node().Pos()) && !slices.ContainsFunc(p.Objects(call), func(obj types.Object) bool {
		n, _ := stmt.Node().(*ast.AssignStmt) // which assigns only after it has evaluated
		return n == nil && p.ChangedIn(obj, stmt.Node().Pos(), call.Pos())
	})
}

// variable handles parts that are kept in a variable.
func (s cutting) variable(d index.Declaration) {
	results := []string{"_", "_", "_"}
	name := func(i int64) string {
		if results[i] == "_" {
			base := []string{"before", "after", "found"}[i]
			results[i] = s.fix.Local(d.Stmt.Parent(), base, edit.Join(d.Var.Name(), base))
		}
		return results[i]
	}
	more := "_"
	for _, use := range s.Uses(d.Var) {
		test := use.Parent().Parent()
		switch found, tested := s.lengthTest(test, d); {
		case s.part(use) == 0, s.part(use) == 1 && s.known(use, d):
			s.fix.Replace(use.Parent().Node(), name(s.part(use)))
		case tested && s.wantsExactlyTwo(test):
			if more == "_" {
				more = s.fix.Local(d.Stmt.Parent(), "more", edit.Join(d.Var.Name(), "more"))
			}
			text, operator := "!"+name(2)+" || "+more, token.LOR
			if found {
				text, operator = name(2)+" && !"+more, token.LAND
			}
			if outer, ok := test.Parent().Node().(*ast.BinaryExpr); ok && outer.Op.Precedence() > operator.Precedence() {
				text = "(" + text + ")"
			}
			s.fix.Replace(test.Node(), text)
		case tested && found:
			s.fix.Replace(test.Node(), name(2))
		case tested:
			s.fix.Replace(test.Node(), "!"+name(2))
		default:
			s.fix.Abandon()
		}
	}
	again := func(function string) string {
		return fmt.Sprintf("%s(%s, %s)", s.fix.Import(s.call.Pos(), "strings", function), name(1), s.fix.Text(s.call.Args[1]))
	}
	var second string
	switch used := results[1] != "_"; { // the second part ends at the next separator
	case used && more != "_":
		second = fmt.Sprintf("\n%s, _, %s := %s", name(1), more, again("Cut"))
	case used && s.limit != 2:
		second = fmt.Sprintf("\n%s, _, _ = %s", name(1), again("Cut"))
	case more != "_":
		second = fmt.Sprintf("\n%s := %s", more, again("Contains"))
	}
	text := fmt.Sprintf("%s, %s, %s := %s%s", results[0], results[1], results[2], s.calling("Cut"), second)
	s.fix.Replace(d.Stmt.Node(), text)
}

// lengthTest recognises a comparison of len(parts) that is true only when
// the separator was found, or false only when it was.
func (s cutting) lengthTest(c inspector.Cursor, parts index.Declaration) (found, ok bool) {
	test, ok := c.Node().(*ast.BinaryExpr)
	if !ok || s.Callee(test.X) != "len" || s.Var(ast.Unparen(test.X).(*ast.CallExpr).Args[0]) != parts.Var {
		return false, false
	}
	n, _ := s.Int(test.Y)
	found, ok = map[string]bool{
		"> 1": true, ">= 2": true, "!= 1": true, "== 2": true,
		"< 2": false, "<= 1": false, "== 1": false, "!= 2": false,
	}[fmt.Sprint(test.Op, " ", n)]
	return found, ok
}

// wantsExactlyTwo reports whether a length test also depends on there being no second separator.
func (s cutting) wantsExactlyTwo(c inspector.Cursor) bool {
	test := c.Node().(*ast.BinaryExpr)
	return s.limit != 2 && s.IsInt(test.Y, 2) && (test.Op == token.EQL || test.Op == token.NEQ)
}

// known reports whether use runs only if the separator was found.
func (s cutting) known(use inspector.Cursor, parts index.Declaration) bool {
	for c := range use.Enclosing() {
		switch kind := c.ParentEdgeKind(); kind {
		case edge.IfStmt_Body, edge.IfStmt_Else:
			if s.showsFound(c.Parent().ChildAt(edge.IfStmt_Cond, -1), kind == edge.IfStmt_Body, parts) {
				return true
			}
		case edge.BinaryExpr_Y:
			op := c.Parent().Node().(*ast.BinaryExpr).Op
			if (op == token.LAND || op == token.LOR) && s.showsFound(c.Parent().ChildAt(edge.BinaryExpr_X, -1), op == token.LAND, parts) {
				return true
			}
		}
		for stmt, ok := c.PrevSibling(); ok && index.Listed(c) && !index.HasGoto(c); stmt, ok = stmt.PrevSibling() {
			if guard, ok := stmt.Node().(*ast.IfStmt); ok && s.showsFound(stmt.Child(guard.Cond), false, parts) && s.Leaves(stmt.Child(guard.Body)) {
				return true
			}
		}
	}
	return false
}

// showsFound reports whether a condition can have an outcome only if the separator was found.
func (s cutting) showsFound(condition inspector.Cursor, outcome bool, parts index.Declaration) bool {
	condition = condition.Unparen()
	if n, ok := condition.Node().(*ast.BinaryExpr); ok && n.Op == map[bool]token.Token{true: token.LAND, false: token.LOR}[outcome] {
		return s.showsFound(condition.Child(n.X), outcome, parts) || s.showsFound(condition.Child(n.Y), outcome, parts)
	}
	found, ok := s.lengthTest(condition, parts)
	return ok && found == outcome
}
