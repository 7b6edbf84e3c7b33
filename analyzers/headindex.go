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
	"github.com/whet/whet/internal/effects"
)

func headIndexRule() *analysis.Analyzer {
	return newRule("headindex", `take from a queue by an index, in place of shifting all of it

	first := q.items[0]                     =>    first := q.items[q.head]
	copy(q.items, q.items[1:])                    q.items, q.head = dropFirst(q.items, q.head)
	q.items = q.items[:len(q.items)-1]

The queue is a local variable or an unexported field, and every use must be a
push, a pop, an index, a range or a length. Popped slots are cleared, and the
rest moves down when half the slice is dead. Where some use is not in view, the
rule suggests reslicing the queue instead.`, headIndex)
}

// A pop is the statements that remove the first element of a slice by shifting the others.
type pop struct {
	queue       ast.Expr
	first, last inspector.Cursor
}

func (o pop) Pos() token.Pos { return o.first.Node().Pos() }
func (o pop) End() token.Pos { return o.last.Node().End() }

func headIndex(p *pass) {
	var queues []*types.Var
	pops := map[*types.Var][]pop{}
	for _, c := range p.Calls("copy", "append", "slices.Delete") {
		if o, ok := p.pop(c); ok {
			objects := p.Objects(o.queue)
			v := objects[len(objects)-1].(*types.Var).Origin()
			if pops[v] = append(pops[v], o); len(pops[v]) == 1 {
				queues = append(queues, v)
			}
		}
	}
	for _, v := range queues {
		var cost []ast.Node
		for _, o := range pops[v] {
			cost = append(cost, o)
		}
		p.consider(cost[0], kindCompute, cost...)
		fix := p.editor.Fix("Keep the index of the queue's head")
		if p.addHead(fix, v, pops[v]); fix.Obstacle().Kind != "" {
			fix = p.editor.Fix("Reslice the queue")
			p.reslice(fix, pops[v])
		}
		p.suggest(cost[0], kindCompute, "taking the first element of "+v.Name()+" moves all the others", fix, cost...)
	}
}

// pop recognises the statements around a call of copy, append or slices.Delete.
func (p *pass) pop(call inspector.Cursor) (pop, bool) {
	n, o := call.Node().(*ast.CallExpr), pop{first: index.Stmt(call)}
	o.queue, o.last = n.Args[0], o.first
	if whole, ok := o.queue.(*ast.SliceExpr); ok {
		o.queue = whole.X
	}
	if !o.first.Valid() || !isPath(o.queue) {
		return o, false
	}
	if _, isSlice := index.Core(p.Info.TypeOf(o.queue)).(*types.Slice); !isSlice {
		return o, false
	}
	q := types.ExprString(o.queue)
	is := func(c inspector.Cursor, forms ...string) bool {
		return c.Valid() && slices.ContainsFunc(forms, func(form string) bool {
			return strings.ReplaceAll(form, "§", q) == strings.ReplaceAll(p.editor.Text(c.Node()), " ", "")
		})
	}
	if is(o.first, "§=append(§[:0],§[1:]...)", "§=§[:copy(§,§[1:])]", "§=slices.Delete(§,0,1)") {
		return o, true
	}
	o.last, _ = o.first.NextSibling()
	if is(o.last, "§[len(§)-1]=nil", "§[len(§)-1]=0", `§[len(§)-1]=""`) || o.last.Valid() && p.clearsLast(o.last.Node(), q) {
		o.last, _ = o.last.NextSibling()
	}
	return o, is(o.first, "copy(§,§[1:])", "copy(§[0:],§[1:])") && is(o.last, "§=§[:len(§)-1]", "§=§[0:len(§)-1]")
}

// clearsLast reports whether stmt puts an empty struct in the last element of q.
func (p *pass) clearsLast(stmt ast.Node, q string) bool {
	n, ok := stmt.(*ast.AssignStmt)
	if !ok || len(n.Lhs) > 1 || types.ExprString(n.Lhs[0]) != fmt.Sprintf("%s[len(%[1]s) - 1]", q) {
		return false
	}
	lit, ok := n.Rhs[0].(*ast.CompositeLit)
	return ok && len(lit.Elts) == 0
}

// reslice drops the first element with q = q[1:], which suits any other use of the variable.
func (p *pass) reslice(fix *edit.Fix, pops []pop) {
	for _, o := range pops {
		q := fix.Text(o.queue)
		fix.Assume("No other slice or pointer refers to the elements of %s when one is taken.", q)
		text := q + " = " + q + "[1:]"
		if elem := index.Core(p.Info.TypeOf(o.queue)).(*types.Slice).Elem(); !index.Flat(elem) {
			text = q + "[0] = " + fix.Zero(o.Pos(), elem) + " // so that it can be collected\n" + text
		}
		fix.Overwrite(o.Pos(), o.End(), p.commentsOf(o)+text)
	}
}

// commentsOf returns the comments within n, as whole lines.
func (p *pass) commentsOf(n ast.Node) string {
	var lines strings.Builder
	for _, group := range p.editor.Comments(n.Pos(), n.End()) {
		for _, comment := range group.List {
			lines.WriteString(comment.Text + "\n")
		}
	}
	return lines.String()
}

// A queue is a slice that is getting an index of its first live element.
type queue struct {
	*pass
	fix  *edit.Fix
	v    *types.Var
	head string
}

func (p *pass) addHead(fix *edit.Fix, v *types.Var, pops []pop) {
	q := queue{pass: p, fix: fix, v: v}
	if !q.declareHead() {
		fix.Abandon()
		return
	}
	for _, use := range p.Uses(v) {
		if use.ParentEdgeKind() == edge.SelectorExpr_Sel {
			use = use.Parent()
		}
		pos := use.Node().Pos()
		if !slices.ContainsFunc(pops, func(o pop) bool { return o.Pos() <= pos && pos < o.End() }) && !q.adapt(use) {
			fix.Abandon()
		}
	}
	for _, o := range pops {
		h := p.sliceHelper(fix, o.first, p.Info.TypeOf(o.queue), "dropFirst")
		helper := fix.Helper(o.first, h.name, `// $name removes the first element of queue[head:], and returns the new queue and head.
// The rest moves down only once half the slice is dead, so each element moves about once.
func $name`+h.typeParams+`(queue `+h.slice+`, head int) (`+h.slice+`, int) {
	var zero `+h.elem+`
	queue[head] = zero
	if head++; head <= len(queue)/2 {
		return queue, head
	}
	n := copy(queue, queue[head:])
	for i := head; i < len(queue); i++ {
		queue[i] = zero
	}
	return queue[:n], 0
}`)
		fix.Overwrite(o.Pos(), o.End(), fmt.Sprintf("%s%s, %s = %s(%[2]s, %[3]s)", p.commentsOf(o), fix.Text(o.queue), q.headOf(o.queue), helper))
	}
}

// declareHead adds the variable or the field, if every use of the queue is in view.
func (q *queue) declareHead() bool {
	def, ok := q.Def(q.v)
	if d, local := q.Declaration(q.v); local {
		q.head = q.fix.Local(d.Stmt.Parent(), "head", edit.Join(q.v.Name(), "head"))
		q.fix.InsertAfter(d.Stmt, fmt.Sprintf("%s := 0 // the index in %s of its first element", q.head, q.v.Name()))
		return !d.Value.Valid() || q.isFresh(d.Value.Node().(ast.Expr))
	}
	if !ok || !q.v.IsField() || !q.Internal(q.v) || q.Unseen("."+q.v.Name()) || q.v.Embedded() {
		return false
	}
	spec, named := def.Parent().Parent().Parent().Parent().Node().(*ast.TypeSpec)
	if !named || q.isCopied(q.Info.Defs[spec.Name].Type()) {
		return false
	}
	// No selector of the package may come to mean the new field.
	q.head = "head"
	for c := range q.Root.Preorder((*ast.Ident)(nil)) {
		if obj := q.Info.Defs[c.Node().(*ast.Ident)]; obj != nil && obj.Parent() == nil && obj.Name() == q.head {
			q.head = edit.Join(q.v.Name(), "head")
		}
	}
	q.fix.InsertAfter(def.Parent(), fmt.Sprintf("%s %s // the index in %s of its first element", q.head, q.fix.Builtin(spec.Pos(), "int"), q.v.Name()))
	return true
}

// isCopied reports whether the package copies a value that holds a struct of type t, or lists its fields without keys.
func (q *queue) isCopied(t types.Type) bool {
	isIt := func(part types.Type) bool {
		named, ok := types.Unalias(part).(*types.Named)
		return ok && named.Origin() == t
	}
	for c := range q.Root.Preorder() {
		e, ok := c.Node().(ast.Expr)
		if !ok || !q.Info.Types[e].IsValue() || !effects.AnyPart(q.Info.TypeOf(e), isIt) {
			continue
		}
		if lit, ok := e.(*ast.CompositeLit); ok {
			if len(lit.Elts) > 0 && !isKeyed(lit.Elts[0]) && isIt(q.Info.TypeOf(e)) {
				return true
			}
		} else if kind := index.Outer(c).ParentEdgeKind(); kind != edge.SelectorExpr_X && kind != edge.IndexExpr_X && q.Access(c) == index.Read {
			return true
		}
	}
	return false
}

func isKeyed(element ast.Expr) bool {
	_, ok := element.(*ast.KeyValueExpr)
	return ok
}

// isFresh reports whether e is a slice that shares its array with no other.
func (q *queue) isFresh(e ast.Expr) bool {
	_, literal := e.(*ast.CompositeLit)
	return literal || q.Callee(e) == "make" || q.Info.Types[e].IsNil()
}

// headOf spells the head that belongs to a use of the queue.
func (q *queue) headOf(use ast.Expr) string {
	if sel, ok := use.(*ast.SelectorExpr); ok {
		return q.fix.Text(sel.X) + "." + q.head
	}
	return q.head
}

// adapt rewrites one use of the queue, and reports whether it could.
func (q *queue) adapt(use inspector.Cursor) bool {
	e, parent := use.Node().(ast.Expr), use.Parent()
	head := q.headOf(e)
	switch use.ParentEdgeKind() {
	case edge.KeyValueExpr_Key:
		return q.isFresh(parent.Node().(*ast.KeyValueExpr).Value)
	case edge.AssignStmt_Lhs:
		return isPath(e) && q.adaptAssignment(parent)
	case edge.SliceExpr_X:
		return q.isReset(parent.Parent().Node())
	case edge.IndexExpr_X:
		element := parent.Node().(*ast.IndexExpr)
		if q.IsInt(element.Index, 0) {
			q.fix.Replace(element.Index, head)
		} else {
			q.fix.Insert(e.End(), "["+head+":]")
		}
		return isPath(e) && q.Access(parent) != index.Addressed && q.Effects.Pure(element.Index)
	case edge.RangeStmt_X:
		// A pop in the body would shift the elements that the loop has yet to see.
		body := index.Body(parent).Node()
		q.fix.Insert(e.End(), "["+head+":]")
		return isPath(e) && !q.ChangedIn(q.v, body.Pos(), body.End()) && (q.Private(q.v) || !q.Effects.MayAssign(body, q.v))
	}
	if q.passedTo(use, "len") {
		// An empty queue always has its head at 0.
		if test, ok := parent.Parent().Node().(*ast.BinaryExpr); !ok || test.Op.Precedence() != token.EQL.Precedence() || !q.IsInt(test.Y, 0) {
			q.replaceExpr(q.fix, parent, q.fix.Text(parent.Node())+" - "+head)
		}
		return isPath(e)
	}
	return q.passedTo(use, "append") && use.ParentEdgeIndex() == 0 && q.isPush(parent.Parent().Node())
}

func (q *queue) adaptAssignment(stmt inspector.Cursor) bool {
	n := stmt.Node().(*ast.AssignStmt)
	if q.isPush(n) {
		return true
	}
	q.fix.Insert(n.Lhs[0].End(), ", "+q.headOf(n.Lhs[0]))
	q.fix.Insert(n.End(), ", 0")
	return len(n.Lhs) == 1 && (q.isReset(n) || q.isFresh(n.Rhs[0]))
}

// isPush reports whether stmt is "q = append(q, …)".
func (q *queue) isPush(stmt ast.Node) bool {
	n, ok := stmt.(*ast.AssignStmt)
	if !ok || len(n.Lhs) > 1 || q.Callee(n.Rhs[0]) != "append" {
		return false
	}
	return q.Same(n.Lhs[0], ast.Unparen(n.Rhs[0]).(*ast.CallExpr).Args[0])
}

// isReset reports whether stmt is "q = q[:0]".
func (q *queue) isReset(stmt ast.Node) bool {
	n, ok := stmt.(*ast.AssignStmt)
	if !ok || len(n.Lhs) > 1 {
		return false
	}
	emptied, ok := n.Rhs[0].(*ast.SliceExpr)
	return ok && emptied.Low == nil && emptied.High != nil && q.IsInt(emptied.High, 0) && q.Same(n.Lhs[0], emptied.X)
}
