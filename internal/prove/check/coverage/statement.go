package coverage

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
)

// A statement is a statement or a clause of a switch or select.
type statement struct {
	line    int
	kind    string
	whole   string   // its tokens
	own     string   // its tokens outside its blocks
	names   []string // the package-level names among its own tokens
	reached site

	blocks   []*block
	operands []operand
}

// A block is a list of statements that may be skipped when the statement that
// holds it runs: a branch, a loop's body or a function's.
type block struct {
	line       int
	role       role
	guard      string // the tokens that decide whether or how it is entered
	statements []*statement
	clauses    bool // the statements are the clauses of a switch or select

	entry site
	end   site // reached after the last statement, or as near to that as Go allows
}

// A role tells the blocks of one statement apart.
type role int

const (
	body role = iota
	alternative
	literal // a function literal
)

// An operand is the right side of && or ||, which may be skipped.
type operand struct {
	line    int
	text    string
	reached site
}

// statementBuilder collects the blocks of a statement, and where they are.
type statementBuilder struct {
	*file
	*statement
	holes []span
}

func (f *file) newStatement(n ast.Stmt) *statement {
	s := &statement{line: f.line(n.Pos()), whole: f.spell(spanOf(n)), reached: f.site(n.Pos(), beforeStatement)}
	extent := spanOf(n)
	for {
		labelled, ok := n.(*ast.LabeledStmt)
		if !ok {
			break
		}
		// A goto skips a counter before the label, but break and continue need
		// the label to stay on its statement.
		if n = labelled.Stmt; !leaves(n, labelled.Label.Name) {
			s.reached = f.site(labelled.Colon+1, beforeStatement)
		}
	}
	s.kind = fmt.Sprintf("%T", n)
	b := &statementBuilder{file: f, statement: s}
	b.addBranches(n)
	own := b.finish(n, extent)
	s.own, s.names = join(own), namesIn(own)
	return s
}

// leaves reports whether n holds a break or continue with the label.
func leaves(n ast.Stmt, label string) bool {
	for n := range ast.Preorder(n) {
		if branch, ok := n.(*ast.BranchStmt); ok && branch.Tok != token.GOTO && branch.Label != nil && branch.Label.Name == label {
			return true
		}
	}
	return false
}

func (b *statementBuilder) addBranches(n ast.Stmt) {
	switch n := n.(type) {
	case *ast.BlockStmt:
		b.addBlock(body, n.Pos(), "", n)
	case *ast.IfStmt:
		// No statement can go before the "if" of "else if".
		b.reached = b.site(n.Cond.Pos(), beforeOperand)
		b.addBlock(body, n.Pos(), b.spell(spanOf(n.Cond)), n.Body)
		b.addElse(n)
	case *ast.ForStmt:
		b.addBlock(body, n.Pos(), b.spell(span{n.Pos(), n.Body.Pos()}), n.Body)
	case *ast.RangeStmt:
		b.addBlock(body, n.Pos(), b.spell(span{n.Pos(), n.Body.Pos()}), n.Body)
	case *ast.SwitchStmt:
		b.addClauses(n.Body)
	case *ast.TypeSwitchStmt:
		b.addClauses(n.Body)
	case *ast.SelectStmt:
		b.addClauses(n.Body)
	case *ast.CaseClause:
		b.addClauseBody(n, n.Colon, n.Body)
	case *ast.CommClause:
		b.addClauseBody(n, n.Colon, n.Body)
	}
}

func (b *statementBuilder) addBlock(r role, header token.Pos, guard string, n *ast.BlockStmt) {
	list := b.newBlock(n.Lbrace+1, n.List)
	list.line, list.role, list.guard = b.file.line(header), r, guard
	b.add(list, spanOf(n))
}

func (b *statementBuilder) add(list *block, extent span) {
	b.blocks = append(b.blocks, list)
	b.holes = append(b.holes, extent)
}

// addElse gives every if statement an alternative, so that removing one is a
// deletion like any other.
func (b *statementBuilder) addElse(n *ast.IfStmt) {
	list := &block{}
	switch other := n.Else.(type) {
	case *ast.BlockStmt:
		list = b.newBlock(other.Lbrace+1, other.List)
	case *ast.IfStmt:
		chained := b.newStatement(other)
		list = &block{statements: []*statement{chained}, entry: chained.reached, end: chained.reached}
	default:
		list.entry = b.site(n.Body.Rbrace, asElse)
		list.end = list.entry
	}
	list.line, list.role = b.file.line(n.Body.Rbrace), alternative
	b.add(list, span{n.Body.End(), n.End()})
}

func (b *statementBuilder) addClauses(n *ast.BlockStmt) {
	list := &block{line: b.statement.line, clauses: true, entry: b.reached, end: b.reached}
	for _, clause := range n.List {
		list.statements = append(list.statements, b.newStatement(clause))
	}
	b.add(list, spanOf(n))
}

// addClauseBody makes a clause count when it is taken, and not when it is tested.
func (b *statementBuilder) addClauseBody(n ast.Stmt, colon token.Pos, statements []ast.Stmt) {
	list := b.newBlock(colon+1, statements)
	list.line = b.statement.line
	b.reached = list.entry
	b.add(list, span{colon + 1, n.End()})
}

func (f *file) newBlock(start token.Pos, statements []ast.Stmt) *block {
	list := &block{entry: f.site(start, beforeStatement)}
	list.end = list.entry
	for _, n := range statements {
		if _, empty := n.(*ast.EmptyStmt); empty {
			continue
		}
		s := f.newStatement(n)
		list.statements = append(list.statements, s)
		list.end = s.reached
		if !mayTerminate(n) {
			list.end = f.site(n.End(), afterStatement)
		}
	}
	return list
}

// mayTerminate reports whether a statement may have to be the last of its
// block, or may never let control reach the next.
func mayTerminate(n ast.Stmt) bool {
	switch n := n.(type) {
	case *ast.ExprStmt:
		call, ok := ast.Unparen(n.X).(*ast.CallExpr)
		if !ok {
			return false
		}
		name, ok := ast.Unparen(call.Fun).(*ast.Ident)
		return ok && name.Name == "panic"
	case *ast.IfStmt:
		return n.Else != nil
	case *ast.ForStmt:
		return n.Cond == nil
	case *ast.AssignStmt, *ast.DeclStmt, *ast.DeferStmt, *ast.GoStmt, *ast.IncDecStmt, *ast.RangeStmt, *ast.SendStmt:
		return false
	default:
		return true
	}
}

// finish adds the function literals and the operands of n that are outside the
// blocks added so far, and returns the tokens that are outside them all.
func (b *statementBuilder) finish(n ast.Node, extent span) []lexeme {
	branches := slices.Clone(b.holes)
	ast.Inspect(n, func(n ast.Node) bool {
		if n == nil || slices.ContainsFunc(branches, func(s span) bool { return s.pos <= n.Pos() && n.Pos() < s.end }) {
			return false
		}
		switch n := n.(type) {
		case *ast.FuncLit:
			b.addBlock(literal, n.Pos(), b.spell(spanOf(n.Type)), n.Body)
			return false
		case *ast.GenDecl:
			return n.Tok == token.VAR // a constant cannot hold a call
		case *ast.BinaryExpr:
			if n.Op == token.LAND || n.Op == token.LOR {
				b.operands = append(b.operands, operand{b.file.line(n.Y.Pos()), b.spell(spanOf(n.Y)), b.site(n.Y.Pos(), beforeOperand)})
			}
		}
		return true
	})
	slices.SortFunc(b.holes, func(x, y span) int { return int(x.pos - y.pos) })
	return b.lexemes(extent, b.holes...)
}
