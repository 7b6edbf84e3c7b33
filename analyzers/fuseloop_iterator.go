package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

// An inlining writes an iterator of the package out in place of the loop that ranges over it.
// The iterator and the body took turns before too, so nothing changes its order.
type inlining struct {
	*pass
	fix  *edit.Fix
	loop inspector.Cursor

	arguments map[*types.Var]ast.Expr // of the functions that lead to the iterator
	iterator  inspector.Cursor        // a function literal
	yield     inspector.Cursor        // the statement "if … !yield(x) { return }"
	call      *ast.CallExpr           // of yield

	renamed map[*types.Var]string // the iterator's variables, and the arguments that need one
	read    map[*types.Var]bool   // those of them that the new code reads
}

func (p *pass) inlineIterator(loop inspector.Cursor) bool {
	n := loop.Node().(*ast.RangeStmt)
	in := inlining{pass: p, loop: loop, arguments: map[*types.Var]ast.Expr{}, renamed: map[*types.Var]string{}, read: map[*types.Var]bool{}}
	if !in.resolve(loop.Child(n.X)) || in.iterator.Contains(loop) {
		return false
	}
	// The function would be left unused.
	if fn, _ := p.Called(loop.Child(n.X)); p.hasOneCaller(fn) {
		return false
	}
	p.consider(n.X, kindCompute, n)
	if !in.findYield() || index.Labeled(loop) != loop {
		return p.decline(obstacle.ControlFlow, "yield")
	}
	// A continue in the body must not skip what follows the yield.
	if slices.ContainsFunc(index.Jumps(index.Body(loop)), isContinue) && !endsTurn(in.yield, index.Loop(in.yield)) {
		return p.decline(obstacle.ControlFlow, "continue")
	}
	in.fix = p.editor.Fix("Write the iterator out in the loop")
	lines := in.bindArguments()
	in.nameVariables()
	// The first copy shows which variables are still read, once the functions that were passed are written out.
	for _, stmt := range in.statements() {
		in.copy(stmt, false)
	}
	for _, stmt := range in.statements() {
		if text := in.copy(stmt, true); text != "" {
			lines = append(lines, text)
		}
	}
	if len(in.fix.Comments(n.Pos(), n.Body.Pos())) > 0 {
		in.fix.Decline(obstacle.Comment, "")
	}
	in.fix.Overwrite(n.Pos(), n.End(), strings.Join(lines, "\n"))
	p.suggest(n.X, kindCompute, "each value passes through the function literals of "+types.ExprString(n.X.(*ast.CallExpr).Fun), in.fix, n)
	return true
}

func (in *inlining) statements() []ast.Stmt {
	return index.Body(in.iterator).Node().(*ast.BlockStmt).List
}

// resolve follows calls of functions that only return something, until that is a function literal.
func (in *inlining) resolve(c inspector.Cursor) bool {
	const maxWrappers = 3 // also ends a recursion
	for range maxWrappers {
		call, ok := c.Node().(*ast.CallExpr)
		if !ok {
			return false
		}
		fn, ok := in.Called(c)
		if !ok || index.Func(fn).Valid() {
			return false
		}
		sig, body := in.Signature(fn), index.Statements(index.Body(fn))
		if len(body) != 1 || !isReturn(body[0]) || sig.Variadic() || sig.Params().Len() != len(call.Args) || sig.Results().At(0).Name() != "" {
			return false
		}
		if recv := sig.Recv(); recv != nil {
			in.arguments[recv] = call.Fun.(*ast.SelectorExpr).X
			if selection := in.Info.Selections[call.Fun.(*ast.SelectorExpr)]; len(selection.Index()) > 1 || isPointer(selection.Recv()) != isPointer(recv.Type()) {
				return false
			}
		}
		for i, arg := range call.Args {
			// An argument that is converted would behave differently in the parameter's place.
			want := in.Info.TypeOf(call.Fun).Underlying().(*types.Signature).Params().At(i).Type()
			if _, seen := in.arguments[sig.Params().At(i)]; seen || !types.Identical(in.Info.TypeOf(arg), want) && !isFunction(want) || in.Info.Types[arg].IsNil() {
				return false
			}
			in.arguments[sig.Params().At(i)] = arg
		}
		c, _ = body[0].LastChild()
		if _, ok := c.Node().(*ast.FuncLit); ok {
			in.iterator = c
			return true
		}
	}
	return false
}

// findYield checks that the iterator ends in one loop, which yields in one place and is all that a return leaves.
func (in *inlining) findYield() bool {
	uses := in.Uses(in.Signature(in.iterator).Params().At(0))
	last, _ := index.Body(in.iterator).LastChild()
	if len(uses) != 1 || index.Loop(uses[0]) != last || index.Has(in.iterator, (*ast.DeferStmt)(nil), (*ast.LabeledStmt)(nil)) {
		return false
	}
	in.yield = index.Stmt(uses[0])
	test, ok := in.yield.Node().(*ast.IfStmt)
	if !ok || test.Init != nil || test.Else != nil || len(test.Body.List) != 1 {
		return false
	}
	terms := operandsOf(in.yield.Child(test.Cond), token.LAND)
	not, ok := terms[len(terms)-1].Node().(*ast.UnaryExpr)
	if !ok || not.X != uses[0].Parent().Node() {
		return false
	}
	in.call, ok = not.X.(*ast.CallExpr)
	if branch, isBranch := test.Body.List[0].(*ast.BranchStmt); !ok || !isReturn(in.yield.Child(test.Body).Child(test.Body.List[0])) && (!isBranch || branch.Tok != token.BREAK) {
		return false
	}
	// Each return becomes a break, as a break in the body stays one.
	for _, exit := range index.Jumps(index.Body(in.iterator)) {
		for inner := range exit.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.TypeSwitchStmt)(nil), (*ast.SelectStmt)(nil), (*ast.FuncLit)(nil)) {
			if inner != last {
				return false
			}
			break
		}
	}
	for range in.yield.Enclosing((*ast.CaseClause)(nil), (*ast.CommClause)(nil)) {
		return false
	}
	return len(in.call.Args) == in.Info.TypeOf(in.call.Fun).Underlying().(*types.Signature).Params().Len()
}

// bindArguments returns the statements that evaluate those arguments which cannot just stand for their parameters.
func (in *inlining) bindArguments() (lines []string) {
	params := slices.SortedFunc(maps.Keys(in.arguments), func(a, b *types.Var) int { return int(in.arguments[a].Pos() - in.arguments[b].Pos()) })
	for _, param := range params {
		arg := in.arguments[param]
		if !in.Fixed(param) {
			in.fix.Decline(obstacle.Written, param.Name())
		}
		_, isFunc := in.Info.Uses[identOf(arg)].(*types.Func)
		if isFunc || in.Fixed(in.Var(arg)) || resultOf(arg) != nil && in.isOnlyCalled(param) {
			continue
		}
		// An argument within a wrapper would have to be evaluated among those of the loop.
		if arg.Pos() < in.loop.Node().Pos() || arg.Pos() >= in.loop.Node().End() || len(in.Uses(param)) == 0 {
			in.fix.Abandon()
		}
		text := in.fix.Text(arg)
		if in.Info.Types[arg].Value != nil && !types.Identical(in.Info.TypeOf(arg), types.Typ[types.Int]) && !index.Is(param.Type(), types.IsString) {
			text = in.fix.Type(arg.Pos(), in.Info.TypeOf(arg)) + "(" + text + ")"
		}
		in.renamed[param] = in.fix.Local(in.loop.Parent(), param.Name())
		lines = append(lines, in.renamed[param]+" := "+text)
	}
	return lines
}

func identOf(e ast.Expr) *ast.Ident {
	id, _ := e.(*ast.Ident)
	return id
}

// resultOf returns x if e is the literal "func(…) T { return x }".
func resultOf(e ast.Expr) ast.Expr {
	if literal, ok := e.(*ast.FuncLit); ok {
		if exit, ok := soleStatement(literal.Body).(*ast.ReturnStmt); ok && len(exit.Results) == 1 {
			return exit.Results[0]
		}
	}
	return nil
}

// isOnlyCalled reports whether a literal's result may stand for each call of param:
// all pass plain variables, and the result needs no conversion.
func (in *inlining) isOnlyCalled(param *types.Var) bool {
	literal := in.arguments[param].(*ast.FuncLit)
	sig := in.Info.TypeOf(literal).(*types.Signature)
	if sig.Variadic() || sig.Results().Len() != 1 || !types.Identical(sig.Results().At(0).Type(), types.Default(in.Info.TypeOf(resultOf(literal)))) {
		return false
	}
	if in.Info.Types[resultOf(literal)].Value != nil || slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(v *types.Var) bool { return !in.Fixed(v) || in.Captured(v) }) {
		return false
	}
	return !slices.ContainsFunc(in.Uses(param), func(use inspector.Cursor) bool {
		call, ok := use.Parent().Node().(*ast.CallExpr)
		return !ok || call.Fun != use.Node() || slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
			return !in.Private(in.Var(arg)) || types.IsInterface(in.Info.TypeOf(arg)) != types.IsInterface(sig.Params().At(slices.Index(call.Args, arg)).Type())
		})
	})
}

// nameVariables chooses names for the iterator's variables that mean nothing in the loop's function.
func (in *inlining) nameVariables() {
	n := in.loop.Node().(*ast.RangeStmt)
	for c := range index.Body(in.iterator).Preorder((*ast.Ident)(nil)) {
		v, ok := in.Info.Defs[c.Node().(*ast.Ident)].(*types.Var)
		if !ok || v.IsField() || v.Name() == "_" {
			continue
		}
		// A variable that is only passed on can take the name that the body has for it.
		for i, x := range []ast.Expr{n.Key, n.Value}[:len(in.call.Args)] {
			if own := in.Var(x); !index.IsBlank(x) && in.Var(in.call.Args[i]) == v && in.Fixed(own) && in.Fixed(v) && index.InLoop(in.Uses(v)[0]) &&
				v.Pos() > index.Loop(in.yield).Node().Pos() && in.editor.Lookup(n.Pos(), own.Name()) == nil {
				in.renamed[v] = own.Name()
			}
		}
		if in.renamed[v] == "" {
			in.renamed[v] = in.fix.Local(in.loop.Parent(), v.Name())
		}
	}
}

// copy spells a part of the iterator as it must be in the loop's function. With
// prune, it leaves out the variables that nothing reads.
func (in *inlining) copy(code ast.Node, prune bool) string {
	return in.fix.Copy(code, func(n ast.Node) (string, bool) {
		switch n := n.(type) {
		case *ast.IfStmt:
			if n == in.yield.Node() {
				return in.copyYield(prune), true
			}
		case *ast.ReturnStmt:
			if c, _ := in.iterator.FindNode(n); c.Valid() && index.Func(c) == in.iterator {
				return "break", true
			}
		case *ast.DeclStmt, *ast.IncDecStmt, *ast.AssignStmt:
			if v := in.counted(n); v != nil {
				// Such a statement does not count as a use, so it cannot keep the variable.
				return map[bool]string{true: strings.Replace(in.fix.Text(n), v.Name(), in.renamed[v], 1)}[in.read[v] || !prune], true
			}
		case *ast.RangeStmt:
			if prune && n.Value == nil && in.renamed[in.Var(n.Key)] != "" && !in.read[in.Var(n.Key)] {
				return "for range " + in.copy(n.X, prune) + " " + in.copy(n.Body, prune), true
			}
		case *ast.CallExpr:
			return in.copyCall(n, prune)
		case *ast.Ident:
			return in.copyName(n, prune)
		}
		return "", false
	})
}

// counted returns the iterator's variable i if stmt is "var i int", "i := 0" or "i++" in a block.
func (in *inlining) counted(stmt ast.Node) *types.Var {
	c, ok := in.iterator.FindNode(stmt)
	objects := in.Objects(stmt)
	if !ok || !index.Listed(c) || len(objects) == 0 {
		return nil
	}
	v, _ := objects[0].(*types.Var)
	if !slices.Contains([]string{"var § int", "§ := 0", "§++"}, strings.Replace(in.fix.Text(stmt), " "+objects[0].Name()+" ", " § ", 1)) &&
		!slices.Contains([]string{" := 0", "++"}, strings.TrimPrefix(in.fix.Text(stmt), objects[0].Name())) || in.renamed[v] == "" {
		return nil
	}
	return v
}

func (in *inlining) copyName(id *ast.Ident, prune bool) (string, bool) {
	v, _ := in.Info.ObjectOf(id).(*types.Var)
	obj := in.Info.Uses[id]
	switch {
	case in.renamed[v] != "":
		in.read[v] = in.read[v] || obj != nil
		if prune && !in.read[v] {
			in.fix.Abandon()
		}
		return in.renamed[v], true
	case in.arguments[v] != nil:
		return in.copy(in.arguments[v], prune), true
	// A type parameter, or a name of the package that the loop's function hides.
	case obj != nil && obj.Parent() != nil && !in.isDeclaredInArgument(obj) && in.editor.Lookup(in.loop.Node().Pos(), id.Name) != obj:
		in.fix.Decline(obstacle.Shadowed, id.Name)
	}
	return "", false
}

func (in *inlining) isDeclaredInArgument(obj types.Object) bool {
	x := in.loop.Node().(*ast.RangeStmt).X
	return x.Pos() <= obj.Pos() && obj.Pos() < x.End()
}

// copyCall writes out a call of a function literal that was passed as an argument.
func (in *inlining) copyCall(call *ast.CallExpr, prune bool) (string, bool) {
	param := in.Var(call.Fun)
	result := resultOf(in.arguments[param])
	if result == nil || in.renamed[param] != "" {
		return "", false
	}
	for i, arg := range call.Args {
		in.arguments[in.Info.TypeOf(in.arguments[param]).(*types.Signature).Params().At(i)] = arg
	}
	text := in.copy(result, prune)
	c, _ := in.Root.FindNode(call)
	if _, isCall := result.(*ast.CallExpr); !isCall && c.Parent().Node() != in.call && !in.isWholeCondition(call) {
		text = "(" + text + ")"
	}
	return text, true
}

func (in *inlining) isWholeCondition(e ast.Expr) bool {
	cond, ok := in.yield.Node().(*ast.IfStmt).Cond.(*ast.BinaryExpr)
	return ok && cond.X == e
}

// copyYield spells the body of the loop, under the conditions on which the iterator yields.
func (in *inlining) copyYield(prune bool) string {
	n := in.loop.Node().(*ast.RangeStmt)
	var lines []string
	for i, x := range []ast.Expr{n.Key, n.Value}[:len(in.call.Args)] {
		arg := in.call.Args[i]
		switch {
		case index.IsBlank(x) && in.Var(arg) != nil:
		case index.IsBlank(x):
			lines = append(lines, "_ = "+in.copy(arg, prune))
		case in.copy(arg, prune) != in.Var(x).Name():
			// The names are declared one at a time, in the block that has the body's own.
			if !types.Identical(in.Info.TypeOf(arg), in.Info.TypeOf(in.call.Fun).Underlying().(*types.Signature).Params().At(i).Type()) ||
				in.Info.Types[arg].Value != nil || in.editor.Lookup(n.Pos(), in.Var(x).Name()) != nil {
				in.fix.Abandon()
			}
			lines = append(lines, in.Var(x).Name()+" := "+in.copy(arg, prune))
		}
		if !index.IsBlank(x) && in.Info.Scopes[n.Body].Lookup(in.Var(x).Name()) != nil {
			in.fix.Decline(obstacle.Shadowed, in.Var(x).Name())
		}
	}
	body := strings.Join(append(lines, edit.Inside(in.fix.Text(n.Body))), "\n")
	if cond, ok := in.yield.Node().(*ast.IfStmt).Cond.(*ast.BinaryExpr); ok {
		return "if " + in.copy(cond.X, prune) + " {\n" + body + "\n}"
	}
	// What follows the yield must not see the body's variables.
	if _, more := in.yield.NextSibling(); more && len(in.Info.Scopes[n.Body].Names()) > 0 {
		return "{\n" + body + "\n}"
	}
	return body
}
