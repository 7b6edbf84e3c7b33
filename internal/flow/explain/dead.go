package explain

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/whet/whet/internal/read/optlog"
)

// The compiler does not report the branches that it removes, and does so in
// several passes. They are found from the result: lines that left no code.

// codeLines holds the lines to which some instruction is attributed.
type codeLines map[string]map[int]bool

func linesWithCode(assembly []optlog.Assembly) codeLines {
	lines := codeLines{}
	for _, function := range assembly {
		for _, in := range function.Instructions {
			if lines[in.File] == nil {
				lines[in.File] = map[int]bool{}
			}
			lines[in.File][in.Line] = true
		}
	}
	return lines
}

type branchFinder struct {
	*sourceFile
	log      *optlog.Log
	code     map[int]bool
	branches []optlog.Decision
}

func deadBranches(file *sourceFile, log *optlog.Log, code codeLines) []optlog.Decision {
	f := &branchFinder{sourceFile: file, log: log, code: code[file.name]}
	for _, function := range file.Declarations {
		// A generic function that nothing instantiates has no code at all.
		if first, last := file.Span(function); function.Body != nil && f.hasCode(first, last) {
			ast.Inspect(function.Body, f.visit)
		}
	}
	return f.branches
}

func (f *branchFinder) hasCode(first, last int) bool {
	for line := first; line <= last; line++ {
		if f.code[line] {
			return true
		}
	}
	return false
}

func (f *branchFinder) visit(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.FuncLit:
		return f.hasCode(f.Span(node))
	case *ast.CaseClause:
		return !f.check(node, node.Body, false, "this case is never taken")
	case *ast.IfStmt:
		first, _ := f.Span(node)
		_, last := f.Span(node.Cond)
		decided, condition := !f.hasCode(first, last) && !mayBeConversion(node), types.ExprString(node.Cond)
		thenDead := f.check(node, node.Body.List, decided, condition+" is never true here")
		if !thenDead {
			ast.Inspect(node.Body, f.visit)
		}
		if block, ok := node.Else.(*ast.BlockStmt); ok && !thenDead && f.check(block, block.List, false, condition+" is always true here") {
			return false
		}
		if node.Else != nil {
			ast.Inspect(node.Else, f.visit)
		}
		return false
	}
	return true
}

// mayBeConversion recognises the likes of "if ok { n = 1 }", which can become an
// instruction that belongs to neither of its lines.
func mayBeConversion(statement *ast.IfStmt) bool {
	_, compares := statement.Cond.(*ast.BinaryExpr)
	return !compares && !slices.ContainsFunc(statement.Body.List, func(s ast.Stmt) bool {
		_, assigns := s.(*ast.AssignStmt)
		_, counts := s.(*ast.IncDecStmt)
		return !assigns && !counts
	})
}

// check records a branch that left no code although it must have if it could
// run. A branch that only assigns or jumps can be live and leave none, unless
// its condition left none either.
func (f *branchFinder) check(branch ast.Node, body []ast.Stmt, decided bool, why string) bool {
	if len(body) == 0 {
		return false
	}
	first, _ := f.Span(body[0])
	_, last := f.Span(body[len(body)-1])
	if f.hasCode(first, last) {
		return false
	}
	if !slices.ContainsFunc(body, f.needsCode) {
		if !decided {
			return false
		}
		why = "its condition is constant, or it has no effect"
	}
	at := f.Position(branch.Pos())
	f.branches = append(f.branches, optlog.Decision{
		Kind: optlog.DeadBranch, Position: optlog.Position{File: f.name, Line: at.Line, Column: at.Column},
		Detail: fmt.Sprintf("the branch is removed as dead code: %s", why),
	})
	return true
}

func (f *branchFinder) needsCode(statement ast.Stmt) bool {
	switch statement := statement.(type) {
	case *ast.GoStmt, *ast.DeferStmt, *ast.SendStmt:
		return true
	case *ast.ExprStmt:
		// An inlined call may be of a function that does nothing.
		line, _ := f.Span(statement)
		return !slices.ContainsFunc(f.log.At(f.name, line), func(d optlog.Decision) bool { return d.Kind == optlog.Inline })
	}
	return false
}
