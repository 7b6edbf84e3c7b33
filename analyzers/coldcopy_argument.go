package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

// copyArgument handles a parameter whose slice, string or struct escapes only
// where the function gives up. The allocation that it saves is a caller's.
func (p *pass) copyArgument(fn inspector.Cursor, param *types.Var) {
	decl, ok := fn.Node().(*ast.FuncDecl)
	if !ok || !isCopyable(param.Type()) {
		return
	}
	leaks := map[inspector.Cursor]effects.Fate{} // by statement
	for _, use := range p.Effects.UsesOfParameter(p.Info.Defs[decl.Name].(*types.Func), param) {
		if !use.Heap && !use.Returned {
			continue
		}
		stmt := p.statementOf(fn, use, param)
		if !stmt.Valid() || !p.givesUp(stmt) {
			if use.Heap {
				return
			}
			continue
		}
		if leaks[stmt].Written == "" {
			leaks[stmt] = use.Fate
		}
	}
	if len(leaks) == 0 {
		return
	}
	cost := p.allocatingCallers(fn, param, 0)
	if len(cost) == 0 {
		return
	}
	def, _ := p.Def(param)
	p.consider(def.Node(), kindAllocation, cost...)
	fix := p.editor.Fix("Give the failing branch a copy of %s", param.Name())
	copies := 0
	for _, use := range p.Uses(param) {
		stmt := index.StmtOf(fn, use)
		for use.ParentEdgeKind() == edge.SliceExpr_X {
			use = use.Parent()
		}
		if fate, leaks := leaks[stmt]; leaks && p.handsOver(use) {
			p.copyOperand(fix, use, param, fate)
			copies++
		}
	}
	if copies > 0 {
		p.suggest(def.Node(), kindAllocation, "callers allocate "+param.Name()+", because a branch that reports a failure lets it escape", fix, cost...)
	}
}

func isCopyable(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Slice:
		return true
	case *types.Pointer:
		_, isStruct := t.Elem().Underlying().(*types.Struct)
		return isStruct && !holdsLock(t.Elem())
	}
	return index.Is(t, types.IsString)
}

// givesUp reports whether stmt is on a path that ends in a panic or in returning a new error.
func (p *pass) givesUp(stmt inspector.Cursor) bool {
	last, _ := stmt.Parent().LastChild()
	if !index.Conditional(stmt) && (stmt != last || !afterEarlyExit(stmt, index.Func(stmt))) {
		return false
	}
	ret, ok := last.Node().(*ast.ReturnStmt)
	if !ok {
		_, branch := last.Node().(*ast.BranchStmt)
		return !branch && p.Leaves(last)
	}
	results := p.Signature(index.Func(stmt)).Results()
	if len(ret.Results) == 0 || len(ret.Results) != results.Len() {
		return false
	}
	return isError(results.At(results.Len()-1).Type()) && !p.Info.Types[ret.Results[len(ret.Results)-1]].IsNil()
}

// handsOver reports whether the value at c is passed on or stored whole.
func (p *pass) handsOver(c inspector.Cursor) bool {
	switch c.ParentEdgeKind() {
	case edge.CallExpr_Args:
		fun := p.Info.Types[c.Parent().Node().(*ast.CallExpr).Fun]
		return !fun.IsType() && (!fun.IsBuiltin() || p.Callee(c.Parent().Node()) == "panic")
	case edge.KeyValueExpr_Value, edge.CompositeLit_Elts:
		return true
	}
	return false
}

// copyOperand puts a copy in place of the operand at c, which is all or part of param.
func (p *pass) copyOperand(fix *edit.Fix, c inspector.Cursor, param *types.Var, fate effects.Fate) {
	stmt, t, pos, text := index.Stmt(c), p.TypeOf(c), c.Node().Pos(), fix.Text(c.Node())
	fix.InsertBefore(stmt, fmt.Sprintf("// Only a copy of %s escapes, so callers can keep theirs on the stack.", param.Name()))
	if index.Is(t, types.IsString) {
		fix.Require(pos, "go1.18")
		if index.TypeName(t) != "string" {
			fix.Replace(c.Node(), fmt.Sprintf("%s(%s(%s(%s)))", fix.Type(pos, t), fix.Import(pos, "strings", "Clone"), fix.Builtin(pos, "string"), text))
		} else {
			fix.Replace(c.Node(), fix.Import(pos, "strings", "Clone")+"("+text+")")
		}
		return
	}

	format, formatted := p.formatOf(c)
	// if bad { return fill(dst) }
	if fate.Written != "" {
		fix.Decline(obstacle.Written, param.Name())
	}
	if strings.Contains(format, "%p") || fate.Compared {
		fix.Decline(obstacle.Identity, param.Name())
	}
	// return fmt.Errorf("%v %v", s, shuffle(s))
	for sibling := range c.Parent().Children() {
		if sibling.ParentEdgeKind() != edge.CallExpr_Fun && !p.Effects.Pure(sibling.Node()) {
			fix.Decline(obstacle.Order, param.Name())
		}
	}
	_, isSlice := t.Underlying().(*types.Slice)
	if !formatted && !isSlice {
		fix.Decline(obstacle.Escapes, param.Name())
	}
	if !formatted {
		fix.Assume("Nothing depends on the failure that %s reports sharing its memory with %s.", functionName(c), param.Name())
	}

	// Only %#v, a method, or code that is handed the slice can tell nil from empty.
	if _, plain := t.(*types.Slice); plain && formatted && !strings.Contains(format, "%#") {
		fix.Replace(c.Node(), fmt.Sprintf("%s(%s(%s), %s...)", fix.Builtin(pos, "append"), fix.Type(pos, t), fix.Builtin(pos, "nil"), text))
		return
	}
	if c.Node() != ast.Unparen(c.Node().(ast.Expr)) || p.Var(c.Node()) == nil || index.Func(stmt) != index.Func(c) || !isSimple(stmt) {
		fix.Abandon()
	}
	name := fix.Local(stmt.Parent(), edit.Join(param.Name(), "copy"))
	var fill string
	if isSlice {
		fill = fmt.Sprintf("%s = %s(%s{}, %s...)", name, fix.Builtin(pos, "append"), fix.Type(pos, t), text)
	} else {
		fill = fmt.Sprintf("%s = %s(%s)\n*%[1]s = *%[4]s", name, fix.Builtin(pos, "new"), fix.Type(pos, t.Underlying().(*types.Pointer).Elem()), text)
	}
	fix.InsertBefore(stmt, fmt.Sprintf("var %s %s\nif %s != %s {\n%s\n}", name, fix.Type(pos, t), text, fix.Builtin(pos, "nil"), fill))
	fix.Replace(c.Node(), name)
}

// isSimple reports whether stmt has no statements within it, and so evaluates its operands once.
func isSimple(stmt inspector.Cursor) bool {
	switch stmt.Node().(type) {
	case *ast.ReturnStmt, *ast.ExprStmt, *ast.AssignStmt:
		return true
	}
	return false
}

// formatOf reports whether c is an operand of a function such as fmt.Errorf,
// and returns the format. One that is not constant may have any verb but %p.
func (p *pass) formatOf(c inspector.Cursor) (format string, ok bool) {
	call, ok := c.Parent().Node().(*ast.CallExpr)
	if !ok {
		return "", false
	}
	callee := typeutil.StaticCallee(p.Info, call)
	if callee == nil || callee.Pkg().Path() != "fmt" && callee.Pkg().Path() != "log" || !callee.Signature().Variadic() {
		return "", false
	}
	operands := callee.Signature().Params().Len() - 1
	if c.ParentEdgeIndex() < operands || strings.Contains(strings.ToLower(callee.Name()), "scan") {
		return "", false
	}
	if !strings.HasSuffix(callee.Name(), "f") {
		return "", true
	}
	if format, ok = p.String(call.Args[operands-1]); !ok {
		format = "%#v"
	}
	return format, true
}

// allocatingCallers returns the code that allocates what fn gets for param, and
// could do so on the stack. If that code may be in another package, the body of
// the function that it calls stands for it.
func (p *pass) allocatingCallers(fn inspector.Cursor, param *types.Var, depth int) (cost []ast.Node) {
	const maxDepth = 4 // callers of callers; also ends a recursion
	calls, all := p.Callers(fn)
	if _, isSlice := param.Type().Underlying().(*types.Slice); isSlice && !all {
		cost = append(cost, fn.Node())
	}
	sig := p.Signature(fn)
	i := slices.Index(slices.Collect(sig.Params().Variables()), param)
	for _, c := range calls {
		call := c.Node().(*ast.CallExpr)
		var arg ast.Expr
		switch sel, _ := call.Fun.(*ast.SelectorExpr); {
		case sig.Variadic() && i == sig.Params().Len()-1 && !call.Ellipsis.IsValid():
			cost = append(cost, call)
			continue
		case i < 0 && sel != nil && !index.Flat(p.Info.TypeOf(sel.X)) && isCopyable(p.Info.TypeOf(sel.X)):
			arg = sel.X
		case i < 0 && sel != nil:
			arg = &ast.UnaryExpr{OpPos: sel.X.Pos(), X: sel.X} // the call takes the address
		case i >= 0 && i < len(call.Args):
			arg = call.Args[i]
		default:
			continue
		}
		if v := p.Var(arg); v != nil && v.Kind() == types.ParamVar && depth < maxDepth {
			if def, ok := p.Def(v); ok {
				cost = append(cost, p.allocatingCallers(index.Func(def), v, depth+1)...)
			}
		} else if made := p.allocation(arg); made != nil {
			cost = append(cost, made)
		}
	}
	return cost
}

// allocation returns the code that makes the memory which e refers to, if that is in e's own function.
func (p *pass) allocation(e ast.Expr) ast.Node {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if d, ok := p.AnyDeclaration(p.Var(e)); ok && d.Value.Valid() {
			return p.allocation(d.Value.Node().(ast.Expr))
		}
	case *ast.UnaryExpr, *ast.SliceExpr:
		operand := p.operandOf(e)
		if def, ok := p.Def(p.Var(operand)); ok && index.IsLocal(p.Var(operand)) && !isCopyable(p.Info.TypeOf(operand)) {
			return def.Node()
		}
		return p.allocation(operand)
	case *ast.CompositeLit:
		return e
	case *ast.BinaryExpr:
		if p.Info.Types[e].Value == nil {
			return e
		}
	case *ast.CallExpr:
		if name := p.Callee(e); name == "make" || name == "new" || p.converted(e) != nil {
			return e
		}
	}
	return nil
}

func (p *pass) operandOf(e ast.Expr) ast.Expr {
	if slice, ok := e.(*ast.SliceExpr); ok {
		return slice.X
	}
	return e.(*ast.UnaryExpr).X
}
