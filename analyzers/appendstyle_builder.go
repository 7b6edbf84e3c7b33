package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

// passBuilders handles b.WriteString(f(x)), where f fills a builder of its own and returns its string.
func (p *pass) passBuilders() {
	var callees []inspector.Cursor
	writes := map[inspector.Cursor][]inspector.Cursor{}
	for _, write := range p.Calls("(*strings.Builder).WriteString", "(*bytes.Buffer).WriteString") {
		call := write.ChildAt(edge.CallExpr_Args, 0)
		if _, ok := call.Node().(*ast.CallExpr); !ok || write.ParentEdgeKind() != edge.ExprStmt_X {
			continue
		}
		if fn, ok := p.Called(call); ok && fn == index.Decl(fn) {
			if writes[fn] == nil {
				callees = append(callees, fn)
			}
			writes[fn] = append(writes[fn], write)
		}
	}
	for _, fn := range callees {
		if own, ok := p.ownBuilder(fn); ok {
			p.passBuilder(fn, own, writes[fn])
		}
	}
}

// ownBuilder finds "var b strings.Builder", or the same of a bytes.Buffer, whose string fn returns.
func (p *pass) ownBuilder(fn inspector.Cursor) (index.Declaration, bool) {
	for _, call := range p.callsWithin(fn, "(*strings.Builder).String", "(*bytes.Buffer).String") {
		sel, ok := call.Node().(*ast.CallExpr).Fun.(*ast.SelectorExpr)
		if !ok || !isReturn(call.Parent()) {
			continue
		}
		d, ok := p.Declaration(p.Var(sel.X))
		if ok && d.Stmt.Parent() == index.Body(fn) && (!d.Value.Valid() || p.isNew(d)) && p.Signature(fn).Results().At(0).Name() == "" {
			return d, strings.HasSuffix(p.Callee(call.Node()), index.TypeName(pointed(d.Var.Type()))+").String")
		}
	}
	return index.Declaration{}, false
}

func (p *pass) passBuilder(fn inspector.Cursor, own index.Declaration, writes []inspector.Cursor) {
	b, t := own.Var, pointed(own.Var.Type())
	writes = slices.DeleteFunc(writes, func(write inspector.Cursor) bool { return !p.canLendBuilder(write, t) })
	if len(writes) == 0 {
		return
	}
	var cost []ast.Node
	for _, write := range writes {
		cost = append(cost, write.Node())
	}
	p.consider(cost[0], kindAllocation, cost...)
	if !p.onlyWritesTo(fn, own) {
		return
	}
	decl := fn.Node().(*ast.FuncDecl)
	fix := p.editor.Fix("Make %s write to its caller's builder", decl.Name.Name)
	name, typ := p.newFunctionName(fix, fn, "write"), fix.Type(decl.Pos(), t)
	wrapper := ""
	if calls, _ := p.Callers(fn); p.keepsOldForm(fn) || len(calls) > len(writes) {
		header, selector, args := p.wrapperParts(fix, fn)
		wrapper = fmt.Sprintf("%s {\nvar %s %s\n%s%s(&%[2]s%[6]s)\nreturn %[2]s.String()\n}", header, b.Name(), typ, selector, name, args)
	}
	p.retitle(fix, fn, name, b.Name()+" *"+typ, wrapper, "writes its result to "+b.Name())
	fix.Replace(decl.Type.Results, "")
	if above, after := fix.Cut(own.Stmt); above+after != "" {
		fix.Decline(obstacle.Comment, "")
	}
	for _, use := range p.Uses(b) {
		if use.ParentEdgeKind() == edge.UnaryExpr_X {
			fix.Replace(use.Parent().Node(), b.Name())
		}
	}
	for _, ret := range index.Jumps(index.Body(fn)) {
		value := ret.Node().(*ast.ReturnStmt).Results[0]
		text, constant := p.String(value)
		switch last, _ := index.Body(fn).LastChild(); {
		case p.Mentions(ret, b) && ret == last:
			prev, _ := ret.PrevSibling()
			fix.ReplaceRange(prev.Node().End(), ret.Node().End(), "")
		case p.Mentions(ret, b) || constant && text == "":
			fix.Replace(ret.Node(), "return")
		default:
			fix.ReplaceRange(ret.Node().Pos(), value.Pos(), b.Name()+".WriteString(")
			fix.Insert(value.End(), ")\nreturn")
		}
	}
	for _, write := range writes {
		outer := write.Node().(*ast.CallExpr)
		target, call := outer.Fun.(*ast.SelectorExpr).X, outer.Args[0].(*ast.CallExpr)
		builder := fix.Text(target)
		if isStruct(p.Info.TypeOf(target)) && p.Var(target) != b {
			builder = "&" + builder
		}
		fix.ReplaceRange(outer.Pos(), call.Pos(), "")
		p.callWith(fix, call, name, builder)
		fix.ReplaceRange(call.End(), outer.End(), "")
	}
	p.suggest(cost[0], kindAllocation, decl.Name.Name+" builds a string that its caller only copies", fix, cost...)
}

// canLendBuilder reports whether the target of a write is a local builder of type t that the callee cannot reach.
func (p *pass) canLendBuilder(write inspector.Cursor, t types.Type) bool {
	sel, ok := write.Node().(*ast.CallExpr).Fun.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	v, call := p.Var(sel.X), write.ChildAt(edge.CallExpr_Args, 0)
	if !index.IsLocal(v) || !types.Identical(pointed(v.Type()), t) || p.Mentions(call, v) || p.Captured(v) {
		return false
	}
	// With a deferred call, half of the text could be seen after a panic.
	return p.Effects.Pure(call.Node()) && !index.Has(index.Func(write), (*ast.DeferStmt)(nil))
}

// onlyWritesTo reports whether fn would work as well with earlier text in its builder.
func (p *pass) onlyWritesTo(fn inspector.Cursor, own index.Declaration) bool {
	b := own.Var
	if index.HasGoto(fn) || index.Has(fn, (*ast.DeferStmt)(nil)) || p.Captured(b) {
		return p.decline(obstacle.ControlFlow, functionName(fn))
	}
	// As a parameter it is in scope from the start.
	if slices.ContainsFunc(p.Objects(fn.Node()), func(obj types.Object) bool { return obj != b && obj.Name() == b.Name() && obj.Parent() != nil }) {
		return p.decline(obstacle.Shadowed, b.Name())
	}
	for _, use := range p.Uses(b) {
		call := use.Parent()
		if use.ParentEdgeKind() != edge.CallExpr_Args {
			call = call.Parent()
		}
		name := p.Callee(call.Node())
		name = name[strings.LastIndex(name, ".")+1:]
		// if b.Len() > 0 { b.WriteByte(',') }
		writes := use.ParentEdgeKind() == edge.SelectorExpr_X && (name == "Grow" || strings.HasPrefix(name, "Write") && name != "WriteTo")
		prints := strings.HasPrefix(p.Callee(call.Node()), "fmt.Fprint") && call.ChildAt(edge.CallExpr_Args, 0).Contains(use)
		if !writes && !prints && (name != "String" || !isReturn(call.Parent())) {
			return p.decline(obstacle.Use, b.Name())
		}
	}
	for _, ret := range index.Jumps(index.Body(fn)) {
		value, _ := ret.FirstChild()
		if p.Mentions(ret, b) && strings.HasSuffix(p.Callee(value.Node()), ").String") {
			continue
		}
		// b.WriteString("["); if empty { return "" }
		if ret.Index() > p.Uses(b)[0].Index() || outermostLoop(ret).Valid() && p.Mentions(outermostLoop(ret), b) || p.Mentions(ret, b) {
			return p.decline(obstacle.Use, b.Name())
		}
	}
	return true
}
