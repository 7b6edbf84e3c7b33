package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/alias"
	"github.com/whet/whet/analyzers/internal/chars"
	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func unescapedRule() *analysis.Analyzer {
	return newRule("unescaped", `pass on a string whole when a loop would copy it unchanged

	func escape(s string) string {    =>    func escape(s string) string {
		var b strings.Builder                   if !needsEscape(s) {
		for _, r := range s { … }                   return s
		return b.String()                       }

The loop is run on every character to find those that it only copies. If it
writes to a buffer that the function does not just return, the string is written
in one piece. Slices of bytes are left alone, since the result would share them.`, unescaped)
}

// A textLoop visits each byte or rune of a string.
type textLoop struct {
	inspector.Cursor
	text        ast.Expr
	char, index *types.Var // either may be nil
	runes       bool
}

func (p *pass) textLoop(loop inspector.Cursor) (textLoop, bool) {
	l := textLoop{Cursor: loop}
	switch n := loop.Node().(type) {
	case *ast.ForStmt:
		l.text, l.index = p.countsThrough(n), p.counterOf(n)
	case *ast.RangeStmt:
		if n.Tok != token.DEFINE {
			return l, false
		}
		if p.Callee(n.X) == "len" {
			l.text, l.index = ast.Unparen(n.X).(*ast.CallExpr).Args[0], p.Var(n.Key)
		} else if !index.IsBlank(n.Value) {
			l.text, l.char = n.X, p.Var(n.Value)
			if x, ok := p.Conversion(n.X); ok && !index.Is(p.Info.TypeOf(n.X), types.IsString) {
				l.text = x
			}
			l.runes = !isByte(l.char.Type())
		}
	}
	if l.text == nil || !index.Is(p.Info.TypeOf(l.text), types.IsString) || p.Info.Types[l.text].Value != nil {
		return l, false
	}
	return l, p.Private(l.char) || p.Private(l.index)
}

// countsThrough returns s if loop is headed "for i := 0; i < len(s); i++".
func (p *pass) countsThrough(loop *ast.ForStmt) ast.Expr {
	i := p.counterOf(loop)
	init, _ := loop.Init.(*ast.AssignStmt)
	cond, _ := loop.Cond.(*ast.BinaryExpr)
	if i == nil || init == nil || init.Tok != token.DEFINE || len(init.Lhs) > 1 || p.Var(init.Lhs[0]) != i || !p.IsInt(init.Rhs[0], 0) {
		return nil
	}
	if cond == nil || cond.Op != token.LSS || p.Var(cond.X) != i || p.Callee(cond.Y) != "len" {
		return nil
	}
	return ast.Unparen(cond.Y).(*ast.CallExpr).Args[0]
}

// An escaper is a loop that copies most characters of a string to a sink: a buffer, a slice or a string.
type escaper struct {
	*pass
	textLoop
	sink    ast.Expr
	changes chars.Set // the bytes of the characters that it does not just copy
}

func unescaped(p *pass) {
	for loop := range p.Root.Preorder((*ast.RangeStmt)(nil), (*ast.ForStmt)(nil)) {
		l, ok := p.textLoop(loop)
		if !ok || !index.Listed(index.Labeled(loop)) {
			continue
		}
		e := escaper{pass: p, textLoop: l}
		if e.classify() && !e.isGuarded() {
			p.consider(l.text, kindAllocation, loop.Node())
			e.rewrite()
		}
	}
}

// classify runs the loop on each character, and reports whether it copies enough to be an escaper.
func (e *escaper) classify() bool {
	// Flags keep their first values for as long as characters are only copied.
	flags := map[*types.Var]chars.Value{}
	body := index.Body(e.Cursor).Node().(*ast.BlockStmt)
	for _, obj := range e.Objects(body) {
		v, _ := obj.(*types.Var)
		d, ok := e.Declaration(v)
		if !ok || d.Stmt.Parent() != index.Labeled(e.Cursor).Parent() || !index.Is(v.Type(), types.IsBoolean) ||
			!e.Private(v) || e.ChangedIn(v, v.Pos(), body.Pos()) || index.HasGoto(e.Cursor) {
			continue
		}
		if flags[v] = chars.Truth(false); d.Value.Valid() {
			flags[v] = (&chars.Machine{Package: e.Package}).Eval(d.Value.Node().(ast.Expr))
		}
	}
	for c := range e.changes {
		// A loop over runes replaces invalid UTF-8, so longer runes take the old way.
		e.changes[c] = e.runes && c >= utf8.RuneSelf || !e.copies(body, c, flags)
	}
	const fewestCopied = 26 // such as the lower-case letters
	return len(e.changes)-e.changes.Len() >= fewestCopied && e.changes.Len() > 0
}

func (e *escaper) copies(body *ast.BlockStmt, c int, flags map[*types.Var]chars.Value) bool {
	m := chars.Machine{Package: e.Package, Char: chars.Exactly(c), Vars: maps.Clone(flags), IsChar: func(x ast.Expr) bool {
		element, ok := x.(*ast.IndexExpr)
		return ok && e.index != nil && e.Var(element.Index) == e.index && e.Same(element.X, e.text)
	}}
	if e.char != nil {
		m.Vars[e.char] = m.Char
	}
	path, ok := m.Run(body.List)
	if !ok || !path.Continues() || len(path.Steps) != 1 {
		return false
	}
	sink, value, asRune := e.write(path.Steps[0])
	if sink == nil || m.Eval(value) != m.Char || asRune && c >= utf8.RuneSelf {
		return false
	}
	if e.sink == nil {
		e.sink = sink
	}
	return e.Same(sink, e.sink)
}

// write takes apart a statement that adds one byte or rune to a sink.
func (e *escaper) write(stmt ast.Stmt) (sink, value ast.Expr, asRune bool) {
	switch n := stmt.(type) {
	case *ast.ExprStmt:
		call, _ := n.X.(*ast.CallExpr)
		receiver, method, _ := strings.Cut(e.Callee(n.X), ").")
		if receiver != "(*strings.Builder" && receiver != "(*bytes.Buffer" || len(call.Args) != 1 {
			break
		}
		sink = call.Fun.(*ast.SelectorExpr).X
		if x, ok := e.Conversion(call.Args[0]); ok && method == "WriteString" {
			return sink, x, true
		}
		if method == "WriteByte" || method == "WriteRune" {
			return sink, call.Args[0], method == "WriteRune"
		}
	case *ast.AssignStmt:
		if x, ok := e.Conversion(n.Rhs[0]); ok && n.Tok == token.ADD_ASSIGN && index.Is(e.Info.TypeOf(n.Rhs[0]), types.IsString) {
			return n.Lhs[0], x, true
		}
		call, _ := n.Rhs[0].(*ast.CallExpr)
		name := e.Callee(n.Rhs[0])
		if n.Tok == token.ASSIGN && len(n.Lhs) == 1 && (name == "append" || name == "unicode/utf8.AppendRune") && len(call.Args) == 2 && e.Same(n.Lhs[0], call.Args[0]) {
			elem, _ := e.Info.TypeOf(call).Underlying().(*types.Slice)
			if elem != nil && isCharacter(elem.Elem()) {
				return n.Lhs[0], call.Args[1], name != "append" || !isByte(elem.Elem())
			}
		}
	}
	return nil, nil, false
}

// isGuarded reports whether the function already looks at the whole text before the loop.
func (e *escaper) isGuarded() bool {
	for c := range index.Func(e.Cursor).Preorder((*ast.CallExpr)(nil), (*ast.RangeStmt)(nil), (*ast.IndexExpr)(nil)) {
		if c.Node().Pos() >= e.Node().Pos() {
			break
		}
		switch n := c.Node().(type) {
		case *ast.CallExpr:
			result := e.Info.TypeOf(n)
			if e.Callee(n) != "len" && len(n.Args) > 0 && e.Same(n.Args[0], e.text) && index.Is(result, types.IsBoolean|types.IsInteger) {
				return true
			}
		case *ast.RangeStmt:
			if !c.Contains(e.Cursor) && e.Same(e.unconverted(n.X), e.text) {
				return true
			}
		case *ast.IndexExpr:
			if index.InLoop(c) && e.Same(n.X, e.text) {
				return true
			}
		}
	}
	return false
}

func (e *escaper) rewrite() bool {
	// for _, r := range next()
	if !isPath(e.text) {
		return e.decline(obstacle.Effects, types.ExprString(e.text))
	}
	fix := e.editor.Fix("Pass on an unchanged string whole")
	text, loop := fix.Text(e.text), index.Labeled(e.Cursor)
	if index.TypeName(e.Info.TypeOf(e.text)) != "string" {
		text = fix.Builtin(loop.Node().Pos(), "string") + "(" + text + ")"
	}
	needs := e.declareTest(fix) + "(" + text + ")"
	cost := []ast.Node{e.Node()}
	if first, exit, ok := e.returnsSink(); ok {
		results := []string{text}
		for _, other := range exit.Results[1:] {
			results = append(results, fix.Text(other))
		}
		fix.InsertBefore(first, fmt.Sprintf("if !%s {\nreturn %s\n}", needs, strings.Join(results, ", ")))
		cost = append(cost, first.Node(), exit)
	} else {
		// For an empty text the old code never touches the sink, which may be nil.
		test := "!" + needs
		if e.Var(e.sink) == nil || isPointer(e.Info.TypeOf(e.sink)) {
			test = fix.Text(e.text) + ` != "" && ` + test
		}
		fix.InsertBefore(loop, fmt.Sprintf("if %s {\n%s\n} else {", test, e.writeWhole(fix, text)))
		fix.InsertAfter(loop, "}")
	}
	e.suggest(e.text, kindAllocation, "the loop copies the string one character at a time, even if it changes none", fix, cost...)
	return true
}

// writeWhole spells the statement that adds all the text to the sink.
func (e *escaper) writeWhole(fix *edit.Fix, text string) string {
	sink, t := fix.Operand(e.sink), e.Info.TypeOf(e.sink)
	if !isPath(e.sink) || !e.editor.Movable(e.sink, e.Node().Pos()) || index.HasGoto(e.Cursor) {
		fix.Abandon()
	}
	if slice, ok := t.Underlying().(*types.Slice); ok && index.TypeName(slice.Elem()) == "byte" {
		if v := e.Var(e.sink); index.IsLocal(v) && alias.CapacityShows(e.Package, v) {
			fix.Decline(obstacle.Capacity, sink)
		}
		return fmt.Sprintf("%s = %s(%[1]s, %[3]s...)", sink, fix.Builtin(e.Node().Pos(), "append"), text)
	}
	if index.TypeName(t) == "string" {
		return sink + " += " + text
	}
	if !isBuffer(t) {
		fix.Decline(obstacle.Type, sink)
	}
	return sink + ".WriteString(" + text + ")"
}

// returnsSink recognises a sink that starts empty, is filled by the loop alone, and is
// then returned as a string. It finds the sink's declaration and the return statement.
func (e *escaper) returnsSink() (first inspector.Cursor, exit *ast.ReturnStmt, ok bool) {
	loop := index.Labeled(e.Cursor)
	d, declared := e.Declaration(e.Var(e.sink))
	next, follows := loop.NextSibling()
	if !declared || d.Stmt.Parent() != loop.Parent() || !follows || !isReturn(next) || !e.startsBlank(d) {
		return first, nil, false
	}
	exit = next.Node().(*ast.ReturnStmt)
	if len(exit.Results) == 0 || slices.ContainsFunc(exit.Results[1:], func(x ast.Expr) bool { return e.Info.Types[x].Value == nil && !e.Info.Types[x].IsNil() }) {
		return first, nil, false
	}
	name := d.Var.Name()
	if result := exit.Results[0]; index.TypeName(e.Info.TypeOf(result)) != "string" ||
		!slices.Contains([]string{name, name + ".String()", "string(" + name + ")"}, types.ExprString(result)) {
		return first, nil, false
	}
	// What lies between is skipped, so it may only prepare for the loop.
	for stmt, _ := d.Stmt.NextSibling(); stmt != loop; stmt, _ = stmt.NextSibling() {
		if !e.prepares(stmt.Node()) {
			return first, nil, false
		}
	}
	return d.Stmt, exit, e.editor.Movable(e.text, d.Stmt.Node().Pos()) && e.editor.Movable(exit, d.Stmt.Node().Pos(), d.Var)
}

// startsBlank reports whether a buffer, slice or string is declared with no content.
func (e *escaper) startsBlank(d index.Declaration) bool {
	if !d.Value.Valid() {
		return !isPointer(d.Var.Type())
	}
	value := d.Value.Node().(ast.Expr)
	if address, ok := value.(*ast.UnaryExpr); ok && address.Op == token.AND {
		value = address.X
	}
	switch n := value.(type) {
	case *ast.CompositeLit:
		return len(n.Elts) == 0
	case *ast.CallExpr:
		if e.Callee(n) == "bytes.NewBuffer" && e.Callee(n.Args[0]) == "make" {
			n = ast.Unparen(n.Args[0]).(*ast.CallExpr)
		}
		return e.Callee(n) == "new" && e.Info.Types[n.Args[0]].IsType() || e.Callee(n) == "make" && e.IsInt(n.Args[1], 0) && e.isSize(n.Args[len(n.Args)-1])
	}
	text, constant := e.pass.String(value)
	return constant && text == ""
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// prepares reports whether stmt reserves room in the sink, or declares a variable with a constant value.
func (e *escaper) prepares(stmt ast.Node) bool {
	switch n := stmt.(type) {
	case *ast.ExprStmt:
		call, _ := n.X.(*ast.CallExpr)
		return strings.HasSuffix(e.Callee(n.X), ").Grow") && e.Same(call.Fun.(*ast.SelectorExpr).X, e.sink) && e.isSize(call.Args[0])
	case *ast.AssignStmt:
		return n.Tok == token.DEFINE && len(n.Lhs) == 1 && e.Stable(n.Rhs[0])
	case *ast.DeclStmt:
		return !slices.ContainsFunc(e.Objects(n), func(obj types.Object) bool {
			_, isType := obj.(*types.TypeName)
			return !isType && obj.Parent() != types.Universe && obj.Pos() < n.Pos()
		}) && e.Pure(n)
	}
	return false
}

// declareTest adds the function that tells whether the loop would change a string.
func (e *escaper) declareTest(fix *edit.Fix) string {
	function := functionName(e.Cursor)
	tests := e.changes.Tests("c")
	const maxTests = 5 // more are slower than a table, and no easier to read
	if len(tests) > maxTests {
		// The table stays short if it leaves out the bytes of the longer runes.
		special := e.changes
		if tests = nil; e.runes {
			clear(special[utf8.RuneSelf:])
			tests = []string{"c >= 0x80"}
		}
		table, doc := characterTest{set: special}, "holds the bytes that %s does not just copy"
		if special.Len() > len(special)/2 {
			table, doc = characterTest{set: special.Complement(), negated: true}, "holds the bytes that %s just copies"
		}
		tests = append(tests, table.spell(fix, e.Cursor, "c", edit.Join(function, "table"), fmt.Sprintf(doc, function)))
	}
	name := edit.Join(function, "changes")
	if slices.ContainsFunc([]string{"escape", "quote", "code", "sanitize"}, func(verb string) bool { return strings.HasSuffix(strings.ToLower(function), verb) }) {
		name = edit.Join("needs", function)
	}
	name = fix.Global(e.Cursor, name)
	fix.Insert(index.Decl(e.Cursor).Node().End(), fmt.Sprintf(`

// %s reports whether the loop in %s may do more with s than copy it.
func %[1]s(s string) bool {
	for _, c := range []byte(s) {
		if %[3]s {
			return true
		}
	}
	return false
}`, name, function, strings.Join(tests, " || ")))
	for _, builtin := range []string{"string", "byte", "bool", "true", "false"} {
		fix.Builtin(e.Node().Pos(), builtin)
	}
	return name
}
