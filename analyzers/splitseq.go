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

	"github.com/whet/whet/analyzers/internal/alias"
	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

func splitSeqRule() *analysis.Analyzer {
	return newRule("splitseq", `visit the parts of a string without building a slice of them

	for _, w := range strings.Fields(s)    =>    for w := range strings.FieldsSeq(s)

The slice must only be ranged over by value, once, and perhaps counted after
the loop; or else be walked with an index that only picks the current part.
Before Go 1.24, a ranged Split becomes a loop over strings.Cut. An iterator
splits as it goes, so the rule declines bytes that the loop may change, and a
FieldsFunc whose function is not pure.`, splitSeq)
}

func splitSeq(p *pass) {
	var splitters []string
	for _, name := range []string{"Split", "SplitAfter", "Fields", "FieldsFunc"} {
		splitters = append(splitters, "strings."+name, "bytes."+name)
	}
	for _, c := range p.Calls(splitters...) {
		call := c.Node().(*ast.CallExpr)
		name := p.Callee(call)
		p.consider(call, kindAllocation)
		if name == "strings.Fields" && p.Callee(c.Parent().Node()) == "len" {
			p.countFields(c)
			continue
		}
		if _, qualified := call.Fun.(*ast.SelectorExpr); !qualified || p.walkByValue(c) {
			continue
		}
		loop, lengths, ok := p.onlyRanged(c)
		// parts[0], or a second pass over the parts
		if !ok {
			p.decline(obstacle.Use, "the result of "+name)
			continue
		}
		if !p.splitsLazily(call, loop) {
			continue
		}
		var fix *edit.Fix
		if p.Allows(call.Pos(), "go1.24") {
			fix = p.editor.Fix("Range over %sSeq", name)
			p.rangeOverSeq(fix, call, loop, lengths)
		} else {
			fix = p.editor.Fix("Loop over strings.Cut")
			if len(lengths) > 0 {
				fix.Require(call.Pos(), "go1.24")
			}
			p.loopOverCut(fix, c, loop)
		}
		p.suggest(call, kindAllocation, name+" allocates a slice that is only ranged over", fix)
	}
}

// countFields handles len(strings.Fields(s)).
func (p *pass) countFields(c inspector.Cursor) {
	call := c.Node().(*ast.CallExpr)
	if !p.allows(call, "go1.24") {
		return
	}
	// ok && len(strings.Fields(p.text)) > 0
	if !p.canPrecede(c) {
		p.decline(obstacle.Order, types.ExprString(call.Args[0]))
		return
	}
	fix := p.editor.Fix("Count with strings.FieldsSeq")
	count := fix.Local(index.Func(c), "fields", "numFields")
	fix.InsertBefore(index.Stmt(c), fmt.Sprintf("%s := 0\nfor range %s(%s) {\n%[1]s++\n}", count, fix.Import(call.Pos(), "strings", "FieldsSeq"), fix.Text(call.Args[0])))
	fix.Replace(c.Parent().Node(), count)
	p.suggest(call, kindAllocation, "strings.Fields allocates a slice that is only counted", fix)
}

// onlyRanged finds the one loop that visits the values of the slice at c, and
// the calls that ask for its length once the loop has run to its end.
func (p *pass) onlyRanged(c inspector.Cursor) (loop inspector.Cursor, lengths []ast.Node, ok bool) {
	if d, declared := p.Declaration(p.TargetVar(c)); declared && d.Value == c && d.Type == nil {
		uses := p.Uses(d.Var)
		if len(uses) == 0 || index.Loop(uses[0]) != index.Loop(c) || p.Captured(d.Var) || index.HasGoto(c) {
			return loop, nil, false
		}
		c = uses[0]
		for _, use := range uses[1:] {
			loop := c.Parent()
			if p.Callee(use.Parent().Node()) != "len" || loop.Contains(use) || !loop.Parent().Contains(use) ||
				slices.ContainsFunc(index.Jumps(index.Body(loop)), func(jump inspector.Cursor) bool { return !isReturn(jump) && !isContinue(jump) }) {
				return loop, nil, false
			}
			lengths = append(lengths, use.Parent().Node())
		}
	}
	n, ok := c.Parent().Node().(*ast.RangeStmt)
	return c.Parent(), lengths, ok && c.ParentEdgeKind() == edge.RangeStmt_X && index.IsBlank(n.Key)
}

// splitsLazily reports whether splitting during the loop gives what splitting before it did.
func (p *pass) splitsLazily(call *ast.CallExpr, loop inspector.Cursor) bool {
	name := p.Callee(call)
	// The body becomes a function, where recover would not work.
	if slices.ContainsFunc(p.Calls("recover"), loop.Contains) {
		return p.decline(obstacle.ControlFlow, "recover")
	}
	// A predicate that tracks quotes would now run between the iterations.
	if strings.HasSuffix(name, "Func") && (len(call.Args) != 2 || !p.purePredicate(call.Args[1])) {
		return p.decline(obstacle.State, "the function given to "+name)
	}
	if !strings.HasPrefix(name, "bytes.") {
		return true
	}
	// parts := bytes.Split(b, sep); b[0] = 0; for … range parts
	n, ranged := loop.Node().(*ast.RangeStmt)
	if !ranged || n.X != call || p.Effects.MayWrite(index.Body(loop).Node(), types.Typ[types.Byte]) {
		return p.decline(obstacle.Written, types.ExprString(call.Args[0]))
	}
	// The last part has no spare capacity in a slice, and has some from the iterator.
	part := p.Var(n.Value)
	return part == nil || p.lacks(alias.Of(p.Package, part), ^alias.Dispatched, part.Name())
}

// purePredicate reports whether fun depends on nothing but its argument.
func (p *pass) purePredicate(fun ast.Expr) bool {
	if p.Pure(&ast.CallExpr{Fun: fun}) && strings.HasPrefix(types.ExprString(fun), "unicode.") {
		return true
	}
	targets, ok := p.Targets(fun)
	return ok && !slices.ContainsFunc(targets, func(fn inspector.Cursor) bool {
		// The loop might change a variable that the function captures.
		captures := slices.ContainsFunc(p.Objects(fn.Node()), func(obj types.Object) bool {
			v, _ := obj.(*types.Var)
			inside := fn.Node().Pos() <= obj.Pos() && obj.Pos() < fn.Node().End()
			return index.IsLocal(v) && !inside && (!p.Fixed(v) || !index.Flat(v.Type()))
		})
		bound := p.Signature(fn).Recv() != nil
		return captures || bound || p.Effects.PurityOf(index.Body(fn).Node()) != effects.Purity{}
	})
}

func (p *pass) rangeOverSeq(fix *edit.Fix, call *ast.CallExpr, loop inspector.Cursor, lengths []ast.Node) {
	n := loop.Node().(*ast.RangeStmt)
	fix.Replace(call.Fun, fix.Text(call.Fun)+"Seq")
	if n.Value != nil {
		fix.ReplaceRange(n.Key.Pos(), n.Value.Pos(), "")
	}
	if len(lengths) == 0 {
		return
	}
	count := fix.Local(index.Func(loop), edit.Join("num", p.Var(n.X).Name()))
	fix.InsertBefore(index.Labeled(loop), count+" := 0")
	fix.Prepend(index.Body(loop), count+"++")
	for _, length := range lengths {
		fix.Replace(length, count)
	}
}

// loopOverCut serves modules too old for iterators.
func (p *pass) loopOverCut(fix *edit.Fix, c, loop inspector.Cursor) {
	call, n := c.Node().(*ast.CallExpr), loop.Node().(*ast.RangeStmt)
	part := p.Var(n.Value)
	if p.Callee(call) != "strings.Split" || len(call.Args) != 2 || n.Tok != token.DEFINE || part == nil {
		fix.Require(call.Pos(), "go1.24")
		return
	}
	fix.Require(call.Pos(), "go1.18")
	// Split(s, "") gives each rune, and Cut does not.
	if sep, _ := p.String(call.Args[1]); sep == "" {
		fix.Decline(obstacle.NotConstant, types.ExprString(call.Args[1]))
	}
	// The variable becomes one per iteration.
	if p.Captured(part) || !p.Private(part) {
		fix.Decline(obstacle.Captured, part.Name())
	}
	// It shares its scope with the body's own.
	if p.Info.Scopes[n.Body].Lookup(part.Name()) != nil || slices.Contains(names(p.Objects(call.Args[1])), part.Name()) {
		fix.Decline(obstacle.Shadowed, part.Name())
	}
	if !types.Identical(types.Default(p.Info.TypeOf(call.Args[0])), types.Typ[types.String]) {
		fix.Decline(obstacle.Type, types.ExprString(call.Args[0]))
	}
	if n.X != call {
		if next, _ := index.Stmt(c).NextSibling(); next != loop {
			fix.Abandon()
			return
		}
		fix.ReplaceRange(index.Stmt(c).Node().Pos(), n.Pos(), "")
	}
	rest, more := fix.Local(loop, "rest"), fix.Local(loop, "more")
	fix.ReplaceRange(n.Key.Pos(), n.X.End(), fmt.Sprintf("%s, %s := %s, %s; %[2]s; ", rest, more, fix.Text(call.Args[0]), fix.Builtin(n.Pos(), "true")))
	fix.Prepend(index.Body(loop), fmt.Sprintf("var %s %s\n%[1]s, %[3]s, %[4]s = %[5]s(%[3]s, %[6]s)",
		part.Name(), fix.Builtin(n.Pos(), "string"), rest, more, fix.Import(n.Pos(), "strings", "Cut"), fix.Text(call.Args[1])))
}

func names(objects []types.Object) []string {
	var list []string
	for _, obj := range objects {
		list = append(list, obj.Name())
	}
	return list
}
