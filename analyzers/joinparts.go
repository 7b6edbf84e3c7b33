package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/printf"
	"github.com/whet/whet/analyzers/obstacle"
)

func joinPartsRule() *analysis.Analyzer {
	return newRule("joinparts", `append to one buffer the parts that are collected only to be joined

	parts = append(parts, fmt.Sprintf("%s=%d", k, v))    =>    if len(joined) > 0 {
	…                                                              joined = append(joined, ", "...)
	return strings.Join(parts, ", ")                           }
	                                                           joined = append(joined, k...)
	                                                           …

The slice must start empty, and be used for nothing but appends and one Join.
Each part is formatted straight into the buffer where fmtcall could do so.`, joinParts)
}

// joinRoom is the capacity of the buffer: enough for most lists, and little enough for the stack.
const joinRoom = 256

func joinParts(p *pass) {
	for _, c := range p.Calls("strings.Join") {
		call := c.Node().(*ast.CallExpr)
		d, ok := p.Declaration(p.Var(call.Args[0]))
		if !ok || len(call.Args) != 2 || index.Delayed(c) {
			continue
		}
		appends := p.appendsTo(d.Var)
		// Join is as good for strings that exist already.
		if !slices.ContainsFunc(appends, func(stmt inspector.Cursor) bool { return p.costOf(addedBy(stmt)) >= lookupCost }) {
			continue
		}
		cost := append(nodes(appends), call)
		p.consider(call, kindAllocation, cost...)
		if p.isOnlyJoined(d, appends, c) {
			fix := p.editor.Fix("Append the parts to one buffer")
			p.joinInPlace(fix, d, appends, c)
			p.suggest(call, kindAllocation, "each part is allocated, only to be copied by Join", fix, cost...)
		}
	}
}

// appendsTo returns the statements "v = append(v, x)".
func (p *pass) appendsTo(v *types.Var) (statements []inspector.Cursor) {
	for _, use := range p.Uses(v) {
		if !p.passedTo(use, "append") || use.ParentEdgeIndex() != 0 {
			continue
		}
		call, stmt := use.Parent().Node().(*ast.CallExpr), use.Parent().Parent()
		assign, ok := stmt.Node().(*ast.AssignStmt)
		if ok && len(assign.Lhs) == 1 && p.Var(assign.Lhs[0]) == v && len(call.Args) == 2 && !call.Ellipsis.IsValid() && index.Listed(stmt) {
			statements = append(statements, stmt)
		}
	}
	return statements
}

// addedBy returns x, for the statement "v = append(v, x)".
func addedBy(stmt inspector.Cursor) inspector.Cursor {
	call, _ := stmt.LastChild()
	x, _ := call.LastChild()
	return x
}

// startsAsEmptySlice reports whether d declares a slice with no elements, and does nothing else.
func (p *pass) startsAsEmptySlice(d index.Declaration) bool {
	if _, isSlice := index.Core(d.Var.Type()).(*types.Slice); !isSlice || !d.Value.Valid() {
		return isSlice
	}
	switch n := d.Value.Node().(type) {
	case *ast.CompositeLit:
		return len(n.Elts) == 0
	case *ast.CallExpr:
		return p.Callee(n) == "make" && p.IsInt(n.Args[1], 0) && p.isSize(n.Args[len(n.Args)-1]) && !p.losesUse(d.Stmt)
	}
	return false
}

// losesUse reports whether some local variable is read only within the code at c.
func (p *pass) losesUse(c inspector.Cursor) bool {
	return slices.ContainsFunc(p.Objects(c.Node()), func(obj types.Object) bool {
		v, ok := obj.(*types.Var)
		return ok && v.Kind() == types.LocalVar && v.Pos() < c.Node().Pos() &&
			!slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool { return !c.Contains(use) && p.Access(use) == index.Read })
	})
}

func (p *pass) isOnlyJoined(d index.Declaration, appends []inspector.Cursor, join inspector.Cursor) bool {
	if !p.startsAsEmptySlice(d) {
		return p.decline(obstacle.Shape, "")
	}
	// sort.Strings(parts)
	if len(p.Uses(d.Var)) != 2*len(appends)+1 || p.Captured(d.Var) {
		return p.decline(obstacle.Use, d.Var.Name())
	}
	// The separator is now read at each append.
	if sep := join.Node().(*ast.CallExpr).Args[1]; !p.Stable(sep) || !p.sameAt(sep, d.Stmt.Node().Pos(), d.Stmt.Parent().Node().End()) ||
		slices.ContainsFunc(appends, func(stmt inspector.Cursor) bool { return !p.editor.Movable(sep, stmt.Node().Pos()) }) {
		return p.decline(obstacle.NotConstant, types.ExprString(sep))
	}
	return true
}

func (p *pass) joinInPlace(fix *edit.Fix, d index.Declaration, appends []inspector.Cursor, join inspector.Cursor) {
	scope, sep := d.Stmt.Parent(), join.Node().(*ast.CallExpr).Args[1]
	buffer, pos := fix.Local(scope, "joined", "buf"), d.Stmt.Node().Pos()
	declaration := fmt.Sprintf("%s := %s([]%s, 0, %d)", buffer, fix.Builtin(pos, "make"), fix.Builtin(pos, "byte"), joinRoom)

	// A separator precedes every part but the first. The buffer shows which that is, unless a part may be empty.
	writes, mayBeEmpty := make([][]string, len(appends)), false
	for i, stmt := range appends {
		var hasText bool
		writes[i], hasText = p.appendPart(fix, buffer, addedBy(stmt))
		mayBeEmpty = mayBeEmpty || !hasText
	}
	started, mark := fix.Builtin(pos, "len")+"("+buffer+") > 0", ""
	text, constant := p.String(sep)
	if separated := !constant || text != ""; separated && mayBeEmpty {
		started = fix.Local(scope, "started", "separate")
		declaration, mark = declaration+"\n"+started+" := "+fix.Builtin(pos, "false"), started+" = "+fix.Builtin(pos, "true")+"\n"
	}
	for i, stmt := range appends {
		lines := strings.Join(writes[i], "\n")
		if !constant || text != "" {
			lines = fmt.Sprintf("if %s {\n%s = %s(%[2]s, %[4]s...)\n}\n%s%s", started, buffer, fix.Builtin(stmt.Node().Pos(), "append"), fix.Text(sep), mark, lines)
		}
		fix.Replace(stmt.Node(), lines)
	}
	fix.Replace(d.Stmt.Node(), declaration)
	fix.Replace(join.Node(), fix.Builtin(join.Node().Pos(), "string")+"("+buffer+")")
}

// appendPart spells the statements that append the string at c to buffer, and reports whether it is never empty.
func (p *pass) appendPart(fix *edit.Fix, buffer string, c inspector.Cursor) (lines []string, hasText bool) {
	var pieces []printf.Piece
	switch name := p.Callee(c.Node()); name {
	case "fmt.Sprintf", "fmt.Sprint":
		trial := p.editor.Fix("")
		if pieces = p.pieces(c.Unparen(), trial, printf.Guess{}); slices.ContainsFunc(pieces, p.unsliceable) {
			pieces = nil
		}
	case "strconv.Itoa", "strconv.Quote":
		arg := c.Unparen().Node().(*ast.CallExpr).Args[0]
		pieces = []printf.Piece{{Arg: arg, Type: types.Default(p.Info.TypeOf(arg)), Verb: map[bool]byte{true: 'd', false: 'q'}[name == "strconv.Itoa"], Precision: -1}}
	}
	if terms := operandsOf(c, token.ADD); pieces == nil {
		// The operands of one expression have no fixed order, but those of several statements do.
		if !p.Effects.Pure(c.Node()) {
			terms = []inspector.Cursor{c}
		}
		for _, term := range terms {
			piece := printf.Piece{Arg: term.Node().(ast.Expr), Type: types.Typ[types.String], Verb: 's', Precision: -1}
			if lit, ok := piece.Arg.(*ast.BasicLit); ok {
				piece.Arg = nil
				piece.Text, _ = p.String(lit)
			}
			pieces = append(pieces, piece)
		}
	}
	speller := printf.NewSpeller(fix, c, printf.Guess{})
	for _, piece := range pieces {
		lines = append(lines, buffer+" = "+speller.Append(buffer, piece))
		hasText = hasText || piece.Text != "" || piece.Verb == 'q' || piece.Arg != nil && index.Is(piece.Type, types.IsNumeric|types.IsBoolean)
	}
	return lines, hasText
}
