package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

func inlineFastRule() *analysis.Analyzer {
	return newRule("inlinefast", `split a function so that its first case is inlined

	func (d *decoder) fill() {    =>    func (d *decoder) fill() {
		if d.n > 0 {                        if d.n > 0 {
			return                              return
		}                                   }
		…                                   d.fillSlow()
	}                                   }

The compiler inlines only small functions. The first tests must be small enough,
and the rest too large. The rule declines a function that recovers or may count
stack frames, since the rest now runs one call deeper.`, inlineFast)
}

// The compiler's budget for inlining, and what it charges for a call. Most other nodes cost one.
const (
	inlineBudget   = 80
	inlineCallCost = 57
)

func inlineFast(p *pass) {
	for fn := range p.Root.Preorder((*ast.FuncDecl)(nil)) {
		decl := fn.Node().(*ast.FuncDecl)
		if decl.Body == nil || decl.Name.Name == "init" || decl.Name.Name == "_" || p.inlineCost(index.Body(fn)) <= inlineBudget {
			continue
		}
		if guard, ok := p.lastFastCase(fn); ok {
			// The cost is that of the call, which a profile charges to the function's first lines.
			p.consider(decl.Name, kindCompute, decl.Type, decl.Body.List[0])
			p.splitAfter(fn, guard)
		}
	}
}

// inlineCost estimates what the compiler charges for some code.
func (p *pass) inlineCost(code inspector.Cursor) (cost int) {
	code.Inspect(nil, func(c inspector.Cursor) bool {
		if e, ok := c.Node().(ast.Expr); ok && (p.Info.Types[e].Value != nil || p.Info.Types[e].IsType() || p.Info.Types[e].IsBuiltin()) {
			if p.Info.Types[e].Value != nil {
				cost++
			}
			return false
		}
		switch n := c.Node().(type) {
		case *ast.BlockStmt, *ast.ParenExpr, *ast.ExprStmt:
		case *ast.DeferStmt, *ast.GoStmt:
			cost += inlineBudget
		case *ast.CallExpr:
			if cost++; !p.Info.Types[n.Fun].IsType() && !p.Info.Types[n.Fun].IsBuiltin() {
				cost += inlineCallCost
			}
		default:
			if c.ParentEdgeKind() != edge.SelectorExpr_Sel {
				cost++
			}
		}
		return true
	})
	return cost
}

// lastFastCase returns the last of the if statements that start a function, return, and fit in the budget with one call.
func (p *pass) lastFastCase(fn inspector.Cursor) (guard inspector.Cursor, ok bool) {
	sig, statements := p.Signature(fn), index.Statements(index.Body(fn))
	cost := inlineCallCost + 3 + sig.Params().Len() // the return, the call and its name
	if sig.Recv() != nil {
		cost++
	}
	if n := sig.Results().Len(); n > 1 { // they pass through temporaries
		cost += 4*n + 1
	}
	for _, stmt := range statements {
		n, isIf := stmt.Node().(*ast.IfStmt)
		if cost += p.inlineCost(stmt); !isIf || n.Else != nil || cost > inlineBudget {
			break
		}
		// A test that only refuses bad input is no fast case.
		if last, _ := stmt.Child(n.Body).LastChild(); !last.Valid() || !isReturn(last) || p.returnsFailure(last) {
			break
		}
		guard, ok = stmt, true
	}
	if !ok {
		return guard, false
	}
	// If the rest fitted the budget, it would be inlined back.
	rest := 0
	for stmt, more := guard.NextSibling(); more; stmt, more = stmt.NextSibling() {
		rest += p.inlineCost(stmt)
	}
	return guard, rest > inlineBudget
}

// returnsFailure reports whether a return statement gives an error other than nil.
func (p *pass) returnsFailure(exit inspector.Cursor) bool {
	values, results := exit.Node().(*ast.ReturnStmt).Results, p.Signature(index.Func(exit)).Results()
	return len(values) > 0 && len(values) == results.Len() && index.TypeName(results.At(len(values)-1).Type()) == "error" &&
		!p.Info.Types[values[len(values)-1]].IsNil()
}

func (p *pass) splitAfter(fn, guard inspector.Cursor) bool {
	decl, sig := fn.Node().(*ast.FuncDecl), p.Signature(fn)
	// Only a function that is deferred itself can recover.
	if slices.ContainsFunc(p.Calls("recover"), func(c inspector.Cursor) bool { return index.Func(c) == fn }) {
		return p.decline(obstacle.ControlFlow, "recover")
	}
	// runtime.Caller(1), log.Output(2, text)
	if p.Effects.In(decl.Body)&effects.Ambient != 0 && p.countsFrames() || len(p.callsWithin(fn, "log.Output", "(*log.Logger).Output")) > 0 {
		return p.decline(obstacle.Effects, decl.Name.Name)
	}
	// A directive such as go:nosplit or go:noinline is about the whole function.
	if decl.Doc != nil && slices.ContainsFunc(decl.Doc.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//go:") }) {
		return p.decline(obstacle.Comment, "")
	}
	// The rest gets copies of the parameters, and fresh results.
	for c := range index.Body(fn).Preorder((*ast.Ident)(nil)) {
		if v := p.Var(c.Node()); c.Node().Pos() < guard.Node().End() && index.IsLocal(v) && v.Pos() < decl.Body.Pos() && p.Access(c) != index.Read {
			return p.decline(obstacle.Written, v.Name())
		}
	}
	fix := p.editor.Fix("Split %s so that its first case is inlined", decl.Name.Name)
	name, receiver, callee := edit.Join(decl.Name.Name, "slow"), "", ""
	if recv := sig.Recv(); recv == nil {
		name = fix.Global(fn, name)
	} else {
		receiver, callee = "("+recv.Name()+" "+fix.Text(decl.Recv.List[0].Type)+") ", recv.Name()+"."
		if taken, _, _ := types.LookupFieldOrMethod(recv.Type(), true, p.Types, name); taken != nil || len(p.Methods(name)) > 0 || p.Unseen(name) {
			fix.Decline(obstacle.Shadowed, name)
		}
	}
	var typeArgs, args []string
	for param := range sig.TypeParams().TypeParams() {
		typeArgs = append(typeArgs, param.Obj().Name())
	}
	for param := range sig.Params().Variables() {
		args = append(args, param.Name())
	}
	if all := slices.Concat(typeArgs, args); slices.Contains(all, "") || slices.Contains(all, "_") || callee == "." || callee == "_." {
		fix.Abandon()
	}
	if callee += name; typeArgs != nil {
		callee += "[" + strings.Join(typeArgs, ", ") + "]"
	}
	call := callee + "(" + strings.Join(args, ", ") + map[bool]string{true: "...)", false: ")"}[sig.Variadic()]
	if sig.Results().Len() > 0 {
		call = "return " + call
	}
	from, to := guard.Node().End(), decl.Body.List[guard.ParentEdgeIndex()+1].Pos()
	if comment := fix.Trailing(guard); comment != nil {
		from = comment.End()
	}
	if comments := fix.Comments(from, to); len(comments) > 0 {
		to = comments[0].Pos()
	}
	fix.Overwrite(from, to, fmt.Sprintf("\n%s\n}\n\n// %s is the rest of %s, kept apart so that the compiler inlines the first part.\nfunc %s%[2]s%[5]s {\n",
		call, name, decl.Name.Name, receiver, strings.TrimPrefix(fix.Text(decl.Type), "func")))
	p.suggest(decl.Name, kindCompute, decl.Name.Name+" is too large to inline, so even its first case costs a call", fix, decl.Type, decl.Body.List[0])
	return true
}

// countsFrames reports whether the package asks who its callers are.
func (p *pass) countsFrames() bool { return len(p.Calls("runtime.Caller", "runtime.Callers")) > 0 }
