package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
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

func appendStyleRule() *analysis.Analyzer {
	return newRule("appendstyle", `append into the caller's buffer, instead of returning a slice that it copies

	b = append(b, encode(x)...)    =>    b = appendEncode(b, x)

Functions that call each other change together, in the whole package. Each must
only append to its result, and never read it. One that is exported, or that a
test calls, keeps its old form as a wrapper. A function that returns the string
of a builder is likewise given the builder of its caller.`, appendStyle)
}

// A copySite is a call whose result is only copied to the end of a buffer.
type copySite struct {
	call   inspector.Cursor
	callee inspector.Cursor
	copy   inspector.Cursor // the call of append, or of a buffer's Write
	dst    ast.Expr
	check  inspector.Cursor // "if err != nil { … }", between the call and the copy; may not be valid
}

// An appendGroup is a set of functions that change to the append style together.
type appendGroup struct {
	*pass
	fix   *edit.Fix
	sites []copySite // of the whole package
	funcs []*appender
	cost  []ast.Node
}

func appendStyle(p *pass) {
	var sites []copySite
	for _, c := range p.Calls("append", "(*bytes.Buffer).Write") {
		if site, ok := p.copySiteAt(c); ok {
			sites = append(sites, site)
		}
	}
	done := map[inspector.Cursor]bool{}
	for _, site := range sites {
		if done[site.callee] {
			continue
		}
		name := site.callee.Node().(*ast.FuncDecl).Name
		g := &appendGroup{pass: p, sites: sites, fix: p.editor.Fix("Make %s append to its caller's buffer", name.Name)}
		p.consider(site.call.Node(), kindAllocation, site.call.Node(), site.copy.Node())
		if done[site.callee] = true; !g.join(site.callee) {
			continue
		}
		for _, a := range g.funcs {
			done[a.fn] = true
		}
		if g.rewrite(); len(g.cost) > 0 {
			p.suggest(site.call.Node(), kindAllocation, name.Name+" builds a slice that its caller only copies", g.fix, g.cost...)
		}
	}
	p.passBuilders()
}

// copySiteAt recognises append(b, f()...) and buf.Write(f()), also with the result in a variable just before.
func (p *pass) copySiteAt(c inspector.Cursor) (site copySite, ok bool) {
	copying := c.Node().(*ast.CallExpr)
	site = copySite{copy: c, call: c.Child(copying.Args[len(copying.Args)-1]), dst: copying.Args[0]}
	if sel, isMethod := copying.Fun.(*ast.SelectorExpr); isMethod {
		site.dst = sel.X
	} else if !copying.Ellipsis.IsValid() || !types.Identical(p.TypeOf(site.call), p.TypeOf(c)) {
		return site, false
	}
	if v := p.Var(site.call.Node()); v != nil {
		def, _ := p.Def(v)
		if !index.IsLocal(v) || len(p.Uses(v)) != 1 || def.ParentEdgeKind() != edge.AssignStmt_Lhs || def.ParentEdgeIndex() != 0 || !index.Listed(def.Parent()) {
			return site, false
		}
		assign := def.Parent().Node().(*ast.AssignStmt)
		next, _ := def.Parent().NextSibling()
		if len(assign.Lhs) == 2 && next.Valid() {
			if tested, op := p.nilTest(next); tested == nil || tested != p.Var(assign.Lhs[1]) || op != token.NEQ {
				return site, false
			}
			site.check = next
			next, _ = next.NextSibling()
		}
		if site.call = def.Parent().Child(assign.Rhs[0]); next != c.Parent() || len(assign.Rhs) != 1 || p.Var(site.dst) == nil || p.TargetVar(c) != p.Var(site.dst) {
			return site, false
		}
	}
	if _, isCall := site.call.Node().(*ast.CallExpr); !isCall || !index.Func(c).Valid() {
		return site, false
	}
	site.callee, ok = p.Called(site.call)
	return site, ok && p.returnsSlice(site.callee)
}

// returnsSlice reports whether fn is a declared function that returns []T, and perhaps an error.
func (p *pass) returnsSlice(fn inspector.Cursor) bool {
	results := p.Signature(fn).Results()
	if _, declared := fn.Node().(*ast.FuncDecl); !declared || results.Len() == 0 || results.Len() > 2 {
		return false
	}
	_, slice := results.At(0).Type().(*types.Slice)
	return slice && (results.Len() == 1 || isError(results.At(1).Type()))
}

func (g *appendGroup) member(fn inspector.Cursor) *appender {
	if i := slices.IndexFunc(g.funcs, func(a *appender) bool { return a.fn == fn }); i >= 0 {
		return g.funcs[i]
	}
	return nil
}

// join adds fn, and as many as it can of the functions whose results it passes on.
func (g *appendGroup) join(fn inspector.Cursor) bool {
	if g.member(fn) != nil {
		return true
	}
	a := &appender{appendGroup: g, fn: fn}
	if !g.returnsSlice(fn) || !a.analyse() {
		return false
	}
	g.funcs = append(g.funcs, a)
	for _, site := range g.sites {
		if index.Func(site.call) == fn && g.Var(site.dst) == a.acc && a.acc != nil {
			g.join(site.callee)
		}
	}
	for _, ret := range a.returns {
		if value, _ := ret.FirstChild(); value.Valid() && g.Callee(value.Node()) != "" {
			if callee, ok := g.Called(value.Unparen()); ok && g.buildsResult(callee) {
				g.join(callee)
			}
		}
	}
	return true
}

// buildsResult reports whether fn appends, and so could gain by having a buffer.
func (g *appendGroup) buildsResult(fn inspector.Cursor) bool {
	return len(g.callsWithin(fn, "append")) > 0
}

func (g *appendGroup) rewrite() {
	sites := slices.DeleteFunc(slices.Clone(g.sites), func(s copySite) bool { return g.member(s.callee) == nil || !g.canLend(s) })
	if len(sites) == 0 || !slices.ContainsFunc(g.funcs, func(a *appender) bool { return a.acc != nil || g.buildsResult(a.fn) || a.makesLiterals() }) {
		return
	}
	for _, a := range g.funcs {
		a.chooseNames()
	}
	// Any other call gives nil for a buffer, and may then look at the result as it is.
	plain := false
	for _, a := range g.funcs {
		calls, _ := g.Callers(a.fn)
		for _, call := range calls {
			caller := g.member(index.Func(call))
			switch {
			case slices.ContainsFunc(sites, func(s copySite) bool { return s.call == call }):
			case caller != nil && isReturn(call.Parent()) && call.ParentEdgeIndex() == 0 && caller.passesOn(call):
				g.lend(call, a, caller.dst)
			case a.wrapped:
			default:
				plain = true
				g.lend(call, a, g.fix.Builtin(call.Node().Pos(), "nil"))
			}
		}
		plain = plain || a.wrapped
	}
	begun := !slices.ContainsFunc(sites, func(s copySite) bool { return !g.hasElements(g.Var(s.dst), s.call) })
	for _, site := range sites {
		g.rewriteSite(site)
		g.cost = append(g.cost, site.call.Node(), site.copy.Node())
	}
	for _, a := range g.funcs {
		a.rewriteFunction(plain, begun)
	}
}

// canLend reports whether the callee of a site may be given the caller's buffer.
func (g *appendGroup) canLend(s copySite) bool {
	v := g.Var(s.dst)
	buffer := g.Callee(s.copy.Node()) != "append"
	// e.out = append(e.out, e.encode()...) may change e.out within the call.
	if !index.IsLocal(v) || g.Captured(v) || g.Mentions(s.call, v) {
		return g.decline(obstacle.Aliased, types.ExprString(s.dst))
	}
	if buffer {
		return g.canLendBuffer(v, s)
	}
	if !g.Private(v) {
		return g.decline(obstacle.Captured, v.Name())
	}
	if s.check.Valid() {
		// if err != nil { return b, err } needs b as it was.
		body := s.check.Child(s.check.Node().(*ast.IfStmt).Body)
		last, _ := body.LastChild()
		if !g.Leaves(body) || !isReturn(last) || index.Has(body, (*ast.BranchStmt)(nil)) || g.Mentions(s.check, v) || s.check.Node().(*ast.IfStmt).Else != nil {
			return g.decline(obstacle.Use, v.Name())
		}
		if v.Kind() == types.ResultVar && (len(last.Node().(*ast.ReturnStmt).Results) == 0 || index.Has(index.Func(s.call), (*ast.DeferStmt)(nil))) {
			return g.decline(obstacle.Use, v.Name())
		}
	}
	// b = append(in[:0], escape(in)...) reads all of in before it overwrites any.
	if caller := g.member(index.Func(s.call)); (caller == nil || caller.acc != v) && !g.ownsArray(v, s) && g.mayRead(s.callee, v.Type()) {
		g.fix.Assume("The spare capacity of %s never overlaps what %s reads.", v.Name(), functionName(s.callee))
	}
	return true
}

// canLendBuffer reports whether only this function can reach the bytes.Buffer v.
func (g *appendGroup) canLendBuffer(v *types.Var, s copySite) bool {
	d, declared := g.Declaration(v)
	if !declared || !g.isNew(d) || s.check.Valid() || s.call.Parent() != s.copy || isTuple(g.TypeOf(s.call)) {
		return false
	}
	if slices.ContainsFunc(g.Uses(v), func(use inspector.Cursor) bool { return use.ParentEdgeKind() != edge.SelectorExpr_X }) {
		return g.decline(obstacle.Aliased, v.Name())
	}
	return g.Allows(v.Pos(), "go1.21") || g.decline(obstacle.GoVersion, "go1.21")
}

func (g *appendGroup) ownsArray(v *types.Var, s copySite) bool {
	if v.Kind() == types.ResultVar {
		return alias.Of(g.Package, v)&(alias.Replaced|alias.Shared) == 0
	}
	return alias.Sole(g.Package, v, index.Stmt(s.copy))
}

// mayRead reports whether the inputs of fn can lead to a slice of type t.
func (g *appendGroup) mayRead(fn inspector.Cursor, t types.Type) bool {
	sig := g.Signature(fn)
	return slices.ContainsFunc(append(slices.Collect(sig.Params().Variables()), sig.Recv()), func(v *types.Var) bool {
		return v != nil && (effects.LeadsTo(v.Type(), t) || effects.HoldsCode(v.Type()))
	})
}

// hasElements reports whether the slice v, which only grows, is sure not to be empty at c.
func (p *pass) hasElements(v *types.Var, c inspector.Cursor) bool {
	if v == nil || !isSlice(v.Type()) || alias.Of(p.Package, v)&alias.Replaced != 0 || index.HasGoto(c) {
		return false
	}
	if slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool { return use.ParentEdgeKind() == edge.SliceExpr_X }) {
		return false
	}
	if d, ok := p.Declaration(v); ok && d.Value.Valid() {
		if lit, ok := d.Value.Node().(*ast.CompositeLit); ok && len(lit.Elts) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool {
		assign, ok := use.Parent().Node().(*ast.AssignStmt)
		if !ok || use.Index() > c.Index() || use.Parent().Contains(c) || !use.Parent().Parent().Contains(c) || !index.Listed(use.Parent()) || p.Callee(assign.Rhs[0]) != "append" {
			return false
		}
		call := ast.Unparen(assign.Rhs[0]).(*ast.CallExpr)
		text, _ := p.String(call.Args[len(call.Args)-1])
		return len(call.Args) > 1 && (!call.Ellipsis.IsValid() || text != "")
	})
}

// lend makes a call go to the new form of its callee, with a buffer.
func (g *appendGroup) lend(call inspector.Cursor, callee *appender, buffer string) {
	g.callWith(g.fix, call.Node().(*ast.CallExpr), callee.name, buffer)
}

// callWith makes a call go to a sibling of its callee, with a new first argument.
func (p *pass) callWith(fix *edit.Fix, n *ast.CallExpr, sibling, first string) {
	var name ast.Node = n.Fun
	if sel, ok := n.Fun.(*ast.SelectorExpr); ok {
		name = sel.Sel
	}
	if _, plain := name.(*ast.Ident); !plain || len(n.Args) == 1 && isTuple(p.Info.TypeOf(n.Args[0])) {
		fix.Abandon()
	}
	if name == n.Fun && p.editor.Lookup(n.Pos(), sibling) != nil {
		fix.Decline(obstacle.Shadowed, sibling)
	}
	if len(n.Args) > 0 {
		first += ", "
	}
	fix.ReplaceRange(name.Pos(), n.Lparen+1, sibling+"("+first)
}

func (g *appendGroup) rewriteSite(s copySite) {
	dst, copying := g.fix.Text(s.dst), s.copy.Node().(*ast.CallExpr)
	if g.Callee(copying) != "append" {
		g.lend(s.call, g.member(s.callee), dst+".AvailableBuffer()")
		return
	}
	g.lend(s.call, g.member(s.callee), dst)
	if s.call.Parent() == s.copy {
		g.fix.ReplaceRange(copying.Pos(), s.call.Node().Pos(), "")
		g.fix.ReplaceRange(s.call.Node().End(), copying.End(), "")
		return
	}
	assign, targets := s.call.Parent().Node().(*ast.AssignStmt), dst
	if s.check.Valid() {
		err := assign.Lhs[1].(*ast.Ident)
		if targets += ", " + err.Name; g.Info.Defs[err] != nil {
			if slices.Contains(names(g.Objects(s.call.Node())), err.Name) {
				g.fix.Decline(obstacle.Shadowed, err.Name)
			}
			targets = "var " + err.Name + " " + g.fix.Builtin(err.Pos(), "error") + "\n" + targets
		}
	}
	g.fix.ReplaceRange(assign.Pos(), s.call.Node().Pos(), targets+" = ")
	if above, after := g.fix.Cut(s.copy.Parent()); above+after != "" {
		g.fix.Decline(obstacle.Comment, "")
	}
}

var producerVerb = regexp.MustCompile(`^(?i:marshal|encode|serialize|format|render|build|make|get|to|collect)([A-Z])`)

// appendName turns "marshalJSON" into "appendJSON", and "keys" into "appendKeys".
func appendName(verb, name string) string {
	return edit.Join(verb, producerVerb.ReplaceAllString(name, "$1"))
}

// newFunctionName returns a name for a sibling of the function or method fn.
func (p *pass) newFunctionName(fix *edit.Fix, fn inspector.Cursor, verb string) string {
	old := functionName(fn)
	recv := p.Signature(fn).Recv()
	if recv == nil {
		return fix.Global(fn, appendName(verb, old), edit.Join(verb, old))
	}
	name := freeField(recv.Type(), appendName(verb, old), edit.Join(verb, old))
	// Two methods may lead to one name, and a type that embeds this one may have it.
	if !fix.ClaimMethod(recv.Type(), name) || len(p.Methods(name)) > 0 || p.Unseen("."+name) {
		fix.Decline(obstacle.Shadowed, name)
	}
	return name
}

// keepsOldForm reports whether code that the rewrite cannot change may call fn.
func (p *pass) keepsOldForm(fn inspector.Cursor) bool {
	_, all := p.Callers(fn)
	return !all || p.Unseen(functionName(fn))
}

// wrapperParts spells what a wrapper of fn needs: its header as it is now, the
// operand that selects a sibling, and its parameters as arguments, each after a comma.
func (p *pass) wrapperParts(fix *edit.Fix, fn inspector.Cursor) (header, selector, args string) {
	decl, sig := *fn.Node().(*ast.FuncDecl), p.Signature(fn)
	decl.Doc, decl.Body = nil, nil
	for v := range sig.Params().Variables() {
		if args += ", " + v.Name(); v.Name() == "" || v.Name() == "_" {
			fix.Abandon()
		}
	}
	if sig.Variadic() {
		args += "..."
	}
	if recv := sig.Recv(); recv != nil {
		if selector = recv.Name() + "."; recv.Name() == "" || recv.Name() == "_" {
			fix.Abandon()
		}
	}
	if sig.TypeParams() != nil {
		fix.Decline(obstacle.Type, functionName(fn))
	}
	return fix.Text(&decl), selector, args
}

// retitle gives fn a new name and a first parameter. Its comment follows the name, unless a wrapper takes it.
func (p *pass) retitle(fix *edit.Fix, fn inspector.Cursor, name, param, wrapper, does string) {
	decl := fn.Node().(*ast.FuncDecl)
	if wrapper != "" {
		fix.Insert(decl.Pos(), fmt.Sprintf("%s\n\n// %s %s.\n", wrapper, name, does))
	} else if decl.Doc != nil && strings.HasPrefix(decl.Doc.List[0].Text, "// "+decl.Name.Name+" ") {
		start := decl.Doc.Pos()
		fix.Overwrite(start, start+token.Pos(len("// "+decl.Name.Name)), "// "+name)
		fix.Insert(decl.Doc.End(), "\n// It "+does+".")
	}
	fix.Replace(decl.Name, name)
	if params := decl.Type.Params; len(params.List) > 0 {
		if param += ", "; len(params.List[0].Names) == 0 {
			fix.Abandon()
		}
	}
	fix.Insert(decl.Type.Params.Opening+1, param)
}
