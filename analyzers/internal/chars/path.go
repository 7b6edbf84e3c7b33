package chars

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

// A Path is what some statements do, apart from their tests.
type Path struct {
	Steps []ast.Stmt // the simple statements that run
	Exit  ast.Stmt   // the return or branch that ends them, or nil
}

// Continues reports whether a loop whose body takes the path goes on to its next turn.
func (p Path) Continues() bool {
	branch, ok := p.Exit.(*ast.BranchStmt)
	return p.Exit == nil || ok && branch.Tok == token.CONTINUE && branch.Label == nil
}

// Run follows statements. It fails if it meets a test whose outcome is not known.
func (m *Machine) Run(list []ast.Stmt) (Path, bool) {
	var path Path
	ok := m.list(&path, list)
	return path, ok
}

func (m *Machine) list(path *Path, list []ast.Stmt) bool {
	for _, stmt := range list {
		if !m.statement(path, stmt) {
			return false
		}
		if path.Exit != nil {
			break
		}
	}
	return true
}

func (m *Machine) statement(path *Path, stmt ast.Stmt) bool {
	switch n := stmt.(type) {
	case nil, *ast.EmptyStmt:
		return true
	case *ast.BlockStmt:
		return m.list(path, n.List)
	case *ast.ReturnStmt, *ast.BranchStmt:
		path.Exit = n
		return true
	case *ast.IfStmt:
		if !m.statement(path, n.Init) {
			return false
		}
		switch m.Eval(n.Cond) {
		case Truth(true):
			return m.statement(path, n.Body)
		case Truth(false):
			return m.statement(path, n.Else)
		}
	case *ast.SwitchStmt:
		return m.statement(path, n.Init) && m.cases(path, n)
	case *ast.AssignStmt, *ast.ExprStmt, *ast.IncDecStmt, *ast.DeclStmt:
		if assign, ok := n.(*ast.AssignStmt); !ok || !m.binds(assign) {
			m.step(path, n)
		}
		return true
	}
	return false
}

// binds handles an assignment that declares a variable with a known value, or
// that gives one the value it has already.
func (m *Machine) binds(n *ast.AssignStmt) bool {
	v := m.Var(n.Lhs[0])
	if len(n.Lhs) > 1 || !m.Private(v) || types.IsInterface(v.Type()) {
		return false
	}
	value := m.Eval(n.Rhs[0])
	if n.Tok == token.DEFINE && value.known {
		m.Vars[v] = value
		return true
	}
	return n.Tok == token.ASSIGN && value.IsExact() && value == m.Vars[v]
}

// step records a statement, and forgets the values that it may change.
func (m *Machine) step(path *Path, stmt ast.Stmt) {
	path.Steps = append(path.Steps, stmt)
	maps.DeleteFunc(m.Vars, func(v *types.Var, _ Value) bool { return m.ChangedIn(v, stmt.Pos(), stmt.End()) })
}

func (m *Machine) cases(path *Path, n *ast.SwitchStmt) bool {
	tag := Truth(true)
	if n.Tag != nil {
		tag = m.Eval(n.Tag)
	}
	clauses := n.Body.List
	chosen := slices.IndexFunc(clauses, func(s ast.Stmt) bool { return s.(*ast.CaseClause).List == nil })
search:
	for i, clause := range clauses {
		for _, e := range clause.(*ast.CaseClause).List {
			switch m.compare(tag, token.EQL, m.Eval(e)) {
			case Truth(true):
				chosen = i
				break search
			case Value{}:
				return false
			}
		}
	}
	for ; chosen >= 0; chosen++ {
		if !m.list(path, clauses[chosen].(*ast.CaseClause).Body) {
			return false
		}
		branch, ok := path.Exit.(*ast.BranchStmt)
		if !ok || branch.Label != nil || branch.Tok == token.CONTINUE {
			break
		}
		if path.Exit = nil; branch.Tok == token.BREAK {
			break
		}
	}
	return tag.known
}
