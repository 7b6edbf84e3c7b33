// Package edit builds suggested fixes. It takes care of what every rewrite must
// respect: comments, imports, shadowed names and files that may not be edited.
//
// Text comes from syntax trees, never from disk, where a driver's overlay
// would make it stale.
package edit

import (
	"fmt"
	"go/ast"
	"go/printer"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

// An Editor makes the fixes of one rule in one package, and keeps the names
// that they declare apart.
type Editor struct {
	pkg     *index.Package
	taken   map[scopedName]bool
	helpers map[scopedName]helper // by source, and by file if no other file may use it
}

// A helper is a declaration that fixes add to the end of a file.
type helper struct {
	name string
	file *ast.File
}

// New returns an Editor for pkg.
func New(pkg *index.Package) *Editor {
	return &Editor{pkg: pkg, taken: map[scopedName]bool{}, helpers: map[scopedName]helper{}}
}

// A Fix is a rewrite under construction. A step that cannot be done safely
// abandons the fix, so callers need check nothing until [Fix.Done].
type Fix struct {
	*Editor
	title      string
	edits      []analysis.TextEdit
	names      []scopedName
	obstacle   obstacle.Obstacle
	assumption string
	restricts  bool
}

// Fix starts a rewrite with an imperative title.
func (e *Editor) Fix(format string, args ...any) *Fix {
	return &Fix{Editor: e, title: fmt.Sprintf(format, args...)}
}

// Decline gives the rewrite up. The first reason counts.
func (f *Fix) Decline(kind obstacle.Kind, name string) {
	if f.obstacle.Kind == "" {
		f.obstacle = obstacle.Obstacle{Kind: kind, Name: name}
	}
}

// Abandon gives the rewrite up because of the form of the code, not for safety.
func (f *Fix) Abandon() { f.Decline(obstacle.Shape, "") }

// Obstacle returns why the rewrite was given up.
func (f *Fix) Obstacle() obstacle.Obstacle { return f.obstacle }

// Require gives the rewrite up unless the code at pos may use a Go release, such as "go1.21".
func (f *Fix) Require(pos token.Pos, release string) {
	if !f.pkg.Allows(pos, release) {
		f.Decline(obstacle.GoVersion, release)
	}
}

// Assume makes the rewrite a suggestion, which is right only if a sentence is true.
func (f *Fix) Assume(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !strings.Contains(f.assumption, sentence) {
		f.assumption = strings.TrimSpace(f.assumption + " " + sentence)
	}
}

// AssumeOfInput is like [Fix.Assume], for a sentence that rules out some values,
// such as NaN. The rewrite is known to behave otherwise on those.
func (f *Fix) AssumeOfInput(format string, args ...any) {
	f.Assume(format, args...)
	f.restricts = true
}

// RestrictsInput reports whether the assumption rules out some values.
func (f *Fix) RestrictsInput() bool { return f.restricts }

// Assumption returns what the rewrite assumes, or "".
func (f *Fix) Assumption() string { return f.assumption }

// Done returns the rewrite, unless it was abandoned.
func (f *Fix) Done() (analysis.SuggestedFix, bool) {
	if f.obstacle.Kind != "" {
		return analysis.SuggestedFix{}, false
	}
	for _, name := range f.names {
		f.taken[name] = true
	}
	return analysis.SuggestedFix{Message: f.title, TextEdits: f.edits}, true
}

// Insert adds text at pos.
func (f *Fix) Insert(pos token.Pos, text string) { f.Overwrite(pos, pos, text) }

// Replace puts text in place of n.
func (f *Fix) Replace(n ast.Node, text string) { f.ReplaceRange(n.Pos(), n.End(), text) }

// ReplaceRange puts text in place of a range, which may hold no comment.
func (f *Fix) ReplaceRange(pos, end token.Pos, text string) {
	if len(f.Comments(pos, end)) > 0 {
		f.Decline(obstacle.Comment, "")
	}
	f.Overwrite(pos, end, text)
}

// Overwrite puts text in place of a range whose comments the caller has saved.
func (f *Fix) Overwrite(pos, end token.Pos, text string) {
	if !f.pkg.Editable(pos) {
		f.Decline(obstacle.ReadOnly, "")
	}
	repeated := slices.ContainsFunc(f.edits, func(e analysis.TextEdit) bool {
		return e.Pos == pos && e.End == end && string(e.NewText) == text
	})
	if !repeated {
		f.edits = append(f.edits, analysis.TextEdit{Pos: pos, End: end, NewText: []byte(text)})
	}
}

// InsertBefore adds lines before a statement or declaration, and before the
// comment that introduces it.
func (f *Fix) InsertBefore(c inspector.Cursor, lines string) {
	switch c.Node().(type) {
	case *ast.CaseClause, *ast.CommClause:
		f.Abandon()
	}
	pos := c.Node().Pos()
	if doc := f.Leading(c); doc != nil {
		pos = doc.Pos()
	}
	f.Insert(pos, lines+"\n")
}

// InsertAfter adds lines after a statement, and after the comment on its last line.
func (f *Fix) InsertAfter(c inspector.Cursor, lines string) {
	pos := c.Node().End()
	if comment := f.Trailing(c); comment != nil {
		pos = comment.End()
	}
	f.Insert(pos, "\n"+lines)
}

// Prepend adds lines at the start of a block, after any comment on the line of its brace.
func (f *Fix) Prepend(block inspector.Cursor, lines string) {
	n := block.Node().(*ast.BlockStmt)
	pos := n.Lbrace + 1
	if groups := f.Comments(pos, n.Rbrace); len(groups) > 0 && f.line(groups[0].Pos()) == f.line(pos) {
		pos = groups[0].List[0].End()
	}
	if f.line(n.Lbrace) == f.line(n.Rbrace) || len(n.List) > 0 && f.line(n.List[0].Pos()) == f.line(pos) {
		f.Insert(n.Lbrace+1, "\n"+lines+"\n")
		return
	}
	f.Insert(pos, "\n"+lines)
}

// Around returns the comment above c and the one after it, ready to be put
// around new text.
func (e *Editor) Around(c inspector.Cursor) (above, after string) {
	if doc := e.Leading(c); doc != nil {
		above = commentText(doc) + "\n"
	}
	if comment := e.Trailing(c); comment != nil {
		after = " " + commentText(comment)
	}
	return above, after
}

// Cut removes a statement with the comments around it, and returns those.
// Comments inside the statement are the caller's to save, with [Editor.Text].
func (f *Fix) Cut(c inspector.Cursor) (above, after string) {
	pos, end := c.Node().Pos(), c.Node().End()
	if doc := f.Leading(c); doc != nil {
		pos = doc.Pos()
	}
	if comment := f.Trailing(c); comment != nil {
		end = comment.End()
	}
	// Take the white space up to whatever follows, so that no empty line is left.
	next := f.next(c)
	if between := f.Comments(end, next); len(between) > 0 {
		next = between[0].Pos()
	}
	_, follows := c.PrevSibling()
	if follows && f.line(next) > f.line(end)+1 {
		next = f.pkg.Fset.File(end).LineStart(f.line(end) + 1) // keep the paragraph break
	}
	f.Overwrite(pos, next, "")
	return f.Around(c)
}

// next returns the start of the token after the statement at c.
func (e *Editor) next(c inspector.Cursor) token.Pos {
	if next, ok := c.NextSibling(); ok {
		return next.Node().Pos()
	}
	switch parent := c.Parent().Node().(type) {
	case *ast.BlockStmt, *ast.CompositeLit:
		return parent.End() - 1
	case *ast.GenDecl:
		if parent.Rparen.IsValid() {
			return parent.Rparen
		}
	case *ast.File:
		return parent.FileEnd
	}
	return e.next(c.Parent())
}

// Leading returns the comment on the lines directly above c, or nil.
func (e *Editor) Leading(c inspector.Cursor) *ast.CommentGroup {
	from := c.Parent().Node().Pos()
	if prev, ok := c.PrevSibling(); ok && prev.Node().End() <= c.Node().Pos() {
		from = prev.Node().End()
	}
	if groups := e.Comments(from, c.Node().Pos()); len(groups) > 0 {
		last := groups[len(groups)-1]
		if e.line(last.End())+1 == e.line(c.Node().Pos()) && e.line(last.Pos()) > e.line(from) {
			return last
		}
	}
	return nil
}

// Trailing returns the comment that ends c's last line, or nil.
func (e *Editor) Trailing(c inspector.Cursor) *ast.CommentGroup {
	end := c.Node().End()
	if groups := e.Comments(end, e.next(c)); len(groups) > 0 && e.line(groups[0].Pos()) == e.line(end) {
		return groups[0]
	}
	return nil
}

// Comments returns the comments that start within a range.
func (e *Editor) Comments(pos, end token.Pos) []*ast.CommentGroup {
	var groups []*ast.CommentGroup
	for _, group := range e.pkg.File(pos).Comments {
		if pos <= group.Pos() && group.Pos() < end {
			groups = append(groups, group)
		}
	}
	return groups
}

func commentText(group *ast.CommentGroup) string {
	var lines []string
	for _, c := range group.List {
		lines = append(lines, c.Text)
	}
	return strings.Join(lines, "\n")
}

func (e *Editor) line(pos token.Pos) int { return e.pkg.Fset.PositionFor(pos, false).Line }

// Text returns the source of n, with the comments inside it.
func (e *Editor) Text(n ast.Node) string {
	if stmt, ok := n.(*ast.DeclStmt); ok {
		// The printer would add the comments around a declaration.
		return "var " + e.spec(stmt.Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec))
	}
	var text strings.Builder
	commented := &printer.CommentedNode{Node: n, Comments: e.Comments(n.Pos(), n.End())}
	if err := printer.Fprint(&text, e.pkg.Fset, commented); err != nil {
		panic(err) // n is not an expression, statement or declaration
	}
	return text.String()
}

func (e *Editor) spec(spec *ast.ValueSpec) string {
	bare := *spec
	bare.Doc, bare.Comment = nil, nil
	return e.Text(&bare)
}

// Operand returns the source of x, in parentheses if a selector or an index
// would bind more tightly.
func (e *Editor) Operand(x ast.Expr) string {
	switch x.(type) {
	case *ast.BinaryExpr, *ast.UnaryExpr, *ast.StarExpr:
		return "(" + e.Text(x) + ")"
	}
	return e.Text(x)
}
