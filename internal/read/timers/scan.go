package timers

import (
	"go/ast"
	"go/token"
	"slices"
)

// A scanner finds the calls in one file that bear on the timer.
type scanner struct {
	m    *Map
	fset *token.FileSet
	file string
}

func (s scanner) line(pos token.Pos) int { return s.fset.Position(pos).Line }

func (s scanner) scan(file *ast.File) {
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		if c, ok := n.(*ast.CallExpr); ok {
			s.scanCall(c, stack)
		}
		return true
	})
}

func (s scanner) scanCall(c *ast.CallExpr, stack []ast.Node) {
	benchmarks := benchmarkParameters(stack)
	isB := func(e ast.Expr) bool {
		id, ok := e.(*ast.Ident)
		return ok && benchmarks[id.Name]
	}
	e := event{first: s.line(c.Pos()), last: s.line(c.End())}
	receiver, name := calleeOf(c.Fun)
	switch parent := stack[len(stack)-1].(type) {
	case *ast.DeferStmt, *ast.GoStmt:
		return
	case *ast.ForStmt:
		if name == "Loop" && isB(receiver) {
			e.kind, e.last = loop, s.line(parent.End())
		}
	}
	switch {
	case e.kind == loop:
	case name == "ResetTimer":
		e.kind = reset
	case name == "StopTimer":
		e.kind = stop
	case name == "StartTimer":
		e.kind = start
	case name == "Run" && isB(receiver):
		e.kind = runSub
	case name != "" && slices.ContainsFunc(c.Args, isB):
		e.callee = name
	default:
		return
	}
	s.add(e, stack)
}

// add gives an event to the innermost function of the stack.
func (s scanner) add(e event, stack []ast.Node) {
	for _, n := range slices.Backward(stack) {
		span := [2]int{s.line(n.Pos()), s.line(n.End())}
		fn := new(function)
		switch n := n.(type) {
		case *ast.CaseClause, *ast.IfStmt:
			if e.scope[0] == 0 {
				e.scope = s.branch(n, e.first)
			}
			continue
		case *ast.FuncDecl:
			fn.name = n.Name.Name
		case *ast.FuncLit:
		default:
			continue
		}
		if e.scope[0] == 0 {
			e.scope = span
		}
		k := key{s.file, span[0]}
		if s.m.functions[k] == nil {
			s.m.functions[k] = fn
		}
		s.m.functions[k].events = append(s.m.functions[k].events, e)
		return
	}
}

// branch returns the lines of the arm of an if or case that holds line.
func (s scanner) branch(n ast.Node, line int) [2]int {
	if stmt, ok := n.(*ast.IfStmt); ok {
		if n = stmt.Body; stmt.Else != nil && line > s.line(stmt.Body.End()) {
			n = stmt.Else
		}
	}
	return [2]int{s.line(n.Pos()), s.line(n.End())}
}

func calleeOf(fun ast.Expr) (receiver ast.Expr, name string) {
	switch fun := fun.(type) {
	case *ast.Ident:
		return nil, fun.Name
	case *ast.SelectorExpr:
		return fun.X, fun.Sel.Name
	case *ast.IndexExpr:
		return calleeOf(fun.X)
	case *ast.IndexListExpr:
		return calleeOf(fun.X)
	}
	return nil, ""
}

// benchmarkParameters returns the names of the *testing.B parameters in scope.
func benchmarkParameters(stack []ast.Node) map[string]bool {
	names := map[string]bool{}
	for _, n := range stack {
		var params *ast.FieldList
		switch n := n.(type) {
		case *ast.FuncDecl:
			params = n.Type.Params
		case *ast.FuncLit:
			params = n.Type.Params
		default:
			continue
		}
		for _, field := range params.List {
			if star, ok := field.Type.(*ast.StarExpr); ok {
				if _, typeName := calleeOf(star.X); typeName == "B" {
					for _, name := range field.Names {
						names[name.Name] = true
					}
				}
			}
		}
	}
	return names
}
