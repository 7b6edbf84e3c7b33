package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

// yieldFromTwin handles a loop over the slice that a function of the package fills and returns.
func (p *pass) yieldFromTwin(call, loop inspector.Cursor) bool {
	fn, ok := p.Called(call)
	if !ok || index.Func(fn).Valid() || fn.Contains(call) {
		return false
	}
	filled, appends, ok := p.filledResult(fn)
	if !ok {
		return false
	}
	n, decl := loop.Node().(*ast.RangeStmt), fn.Node().(*ast.FuncDecl)
	p.consider(call.Node(), kindAllocation)
	// The body becomes a function, where recover would not work.
	if slices.ContainsFunc(p.Calls("recover"), loop.Contains) {
		return p.decline(obstacle.ControlFlow, "recover")
	}
	fix := p.editor.Fix("Take the values of %s one at a time", decl.Name.Name)
	p.requirePure(fix, call.Node())
	p.requireInputs(fix, p.inputsApartFrom(fn, filled), "what "+decl.Name.Name+" reads", n.Body)
	p.requireNoLatePanic(fix, appends, fn)

	iterates := p.Allows(n.Pos(), "go1.23") && p.Allows(decl.Pos(), "go1.23")
	twin := p.declareTwin(fix, fn, filled, appends, iterates)
	name := call.Node().(*ast.CallExpr).Fun
	if sel, ok := name.(*ast.SelectorExpr); ok {
		name = sel.Sel
	}
	if _, ok := name.(*ast.Ident); !ok { // it has type arguments
		fix.Abandon()
	}
	if hiding := p.editor.Lookup(name.Pos(), twin); decl.Recv == nil && hiding != nil && hiding.Parent() != p.Types.Scope() {
		fix.Decline(obstacle.Shadowed, twin)
	}
	fix.Replace(name, twin)
	if !iterates {
		p.passBody(fix, call, loop)
	} else if n.Value != nil {
		fix.ReplaceRange(n.Key.Pos(), n.Value.Pos(), "")
	}
	p.suggest(call.Node(), kindAllocation, decl.Name.Name+" fills a slice that is only ranged over", fix)
	return true
}

// filledResult recognises a function whose one result starts empty, is appended to, and is returned.
func (p *pass) filledResult(fn inspector.Cursor) (filled *types.Var, appends []inspector.Cursor, ok bool) {
	results := p.Signature(fn).Results()
	last, _ := index.Body(fn).LastChild()
	if results.Len() != 1 || !last.Valid() || !isReturn(last) {
		return nil, nil, false
	}
	if filled = results.At(0); filled.Name() == "" {
		filled = p.Var(last.Node().(*ast.ReturnStmt).Results[0])
		if d, ok := p.Declaration(filled); !ok || d.Stmt.Parent() != index.Body(fn) || !p.startsAsEmptySlice(d) {
			return nil, nil, false
		}
	}
	appends = p.appendsTo(filled)
	uses := 2 * len(appends)
	for _, exit := range index.Jumps(index.Body(fn)) {
		returned, isReturn := exit.Node().(*ast.ReturnStmt)
		switch {
		case !isReturn || len(appends) == 0:
			return nil, nil, false
		case len(returned.Results) == 0:
		case p.Var(returned.Results[0]) == filled:
			uses++
		// After an append, "return nil" would take values back.
		case !p.Info.Types[returned.Results[0]].IsNil() || exit.Index() > appends[0].Index() || index.InLoop(exit):
			return nil, nil, false
		}
	}
	return filled, appends, len(appends) > 0 && uses == len(p.Uses(filled)) && !p.Captured(filled) && !index.Has(fn, (*ast.DeferStmt)(nil)) && !index.HasGoto(fn)
}

// declareTwin adds a copy of fn that yields what it appended, and returns its name.
// If nothing else calls fn, the copy takes its place.
func (p *pass) declareTwin(fix *edit.Fix, fn inspector.Cursor, filled *types.Var, appends []inspector.Cursor, iterates bool) string {
	decl, pos := fn.Node().(*ast.FuncDecl), fn.Node().(*ast.FuncDecl).Body.Lbrace+1
	yield, elem := "yield", fix.Type(pos, index.Core(filled.Type()).(*types.Slice).Elem())
	if slices.Contains(names(p.Objects(decl)), yield) {
		fix.Decline(obstacle.Shadowed, yield)
	}
	d, _ := p.Declaration(filled)
	body := fix.Copy(decl.Body, func(n ast.Node) (string, bool) {
		if i := slices.IndexFunc(appends, func(c inspector.Cursor) bool { return c.Node() == n }); i >= 0 {
			handOver := yield + "(" + fix.Text(addedBy(appends[i]).Node()) + ")"
			if iterates {
				return "if !" + handOver + " {\nreturn\n}", true
			}
			return handOver, true
		}
		if c, _ := fn.FindNode(n); isReturn(c) && index.Func(c) == fn {
			return map[bool]string{true: "", false: "return"}[n == decl.Body.List[len(decl.Body.List)-1]], true
		}
		return "", d.Stmt.Valid() && n == d.Stmt.Node()
	})
	signature := strings.TrimPrefix(fix.Text(&ast.FuncType{Func: decl.Type.Func, TypeParams: decl.Type.TypeParams, Params: decl.Type.Params}), "func")
	name, doc := edit.Join(decl.Name.Name, "seq"), "yields what %s returns, without making a slice of it"
	if iterates {
		signature += " " + fix.Import(pos, "iter", "Seq") + "[" + elem + "]"
		body = "{\nreturn func(yield func(" + elem + ") " + fix.Builtin(pos, "bool") + ") " + body + "\n}"
	} else {
		name, doc = edit.Join("each", "of", decl.Name.Name), "passes to yield what %s returns, without making a slice of it"
		signature = strings.TrimRight(signature, ",\n\t )")
		if signature += map[bool]string{true: ", "}[decl.Type.Params.NumFields() > 0] + "yield func(" + elem + "))"; p.Signature(fn).Variadic() {
			fix.Abandon()
		}
	}
	receiver := ""
	if recv := p.Signature(fn).Recv(); recv != nil {
		receiver = "(" + recv.Name() + " " + fix.Text(decl.Recv.List[0].Type) + ") "
	}
	source := fmt.Sprintf("// $name %s.\nfunc %s$name%s", fmt.Sprintf(doc, decl.Name.Name), receiver, strings.ReplaceAll(signature+" "+body, "$", "$$"))
	if p.hasOneCaller(fn) {
		fix.Overwrite(decl.Pos(), decl.End(), "func "+receiver+decl.Name.Name+signature+" "+body)
		return decl.Name.Name
	}
	if receiver == "" {
		return fix.Helper(fn, name, source)
	}
	// A method's twin may be there from an earlier rewrite.
	source = strings.NewReplacer("$name", name, "$$", "$").Replace(source)
	if twin, _, _ := types.LookupFieldOrMethod(p.Signature(fn).Recv().Type(), true, p.Types, name); twin == nil && !p.Unseen(name) {
		fix.Insert(decl.End(), "\n\n"+source)
	} else if def, ok := p.Def(twin); twin == nil || !ok || p.editor.Leading(index.Decl(def)) == nil ||
		!strings.HasPrefix(source, p.editor.Leading(index.Decl(def)).List[0].Text+"\n") {
		fix.Decline(obstacle.Shadowed, name)
	}
	return name
}

// hasOneCaller reports whether a function would be unused without its one call.
func (p *pass) hasOneCaller(fn inspector.Cursor) bool {
	calls, all := p.Callers(fn)
	return all && len(calls) == 1 && !p.Unseen(fn.Node().(*ast.FuncDecl).Name.Name)
}

// passBody turns the body of a loop into the last argument of the call that it ranged over.
func (p *pass) passBody(fix *edit.Fix, call, loop inspector.Cursor) {
	n, args := loop.Node().(*ast.RangeStmt), call.Node().(*ast.CallExpr)
	body := index.Body(loop)
	for _, jump := range index.Jumps(body) {
		if !isContinue(jump) || index.Destination(jump) != loop {
			fix.Require(n.Pos(), "go1.23")
		}
		fix.Replace(jump.Node(), "return")
	}
	if n.X != args || index.Labeled(loop) != loop || index.Has(body, (*ast.DeferStmt)(nil)) {
		fix.Require(n.Pos(), "go1.23")
		return
	}
	name := "_"
	if v := p.Var(n.Value); v != nil {
		// Before Go 1.22, all turns share the variable. A parameter also shares its scope with the body.
		if name = v.Name(); p.Captured(v) || !p.Private(v) || p.Info.Scopes[n.Body].Lookup(name) != nil {
			fix.Decline(obstacle.Captured, name)
		}
	}
	fix.ReplaceRange(n.Pos(), args.Pos(), "")
	fix.ReplaceRange(args.Rparen, n.Body.Pos(), fmt.Sprintf("%sfunc(%s %s) ", map[bool]string{true: ", "}[len(args.Args) > 0],
		name, fix.Type(n.Pos(), index.Core(p.TypeOf(call)).(*types.Slice).Elem())))
	fix.Insert(n.End(), ")")
}
