package cost

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/source"
)

// A code is what is written on and around a line, from which advice takes its
// names. It knows syntax only, since a profile may come without a module that
// builds. Where the source is missing, every answer is empty.
type code struct {
	outline  *source.Outline
	function *ast.FuncType
	body     *ast.BlockStmt
	loops    []loop     // around the line within its function, the outermost first
	nodes    []ast.Node // that begin on the line, the outermost first
}

// A loop is a for or range statement.
type loop struct {
	ast.Stmt
	body        *ast.BlockStmt
	index, item string // its variables
	over        string // what it goes through, or ""
	count       string // an expression for its number of passes, or ""
}

func (d *diagnoser) codeAt(at attribute.Place) code {
	if d.outlines[at.File] == nil {
		d.outlines[at.File] = source.NewOutline(d.File(at.File).Text)
	}
	c := code{outline: d.outlines[at.File]}
	declaration := c.outline.DeclarationAt(at.Line)
	if declaration == nil || declaration.Body == nil {
		return c
	}
	c.function, c.body = declaration.Type, declaration.Body
	ast.Inspect(declaration.Body, func(node ast.Node) bool {
		if node == nil {
			return false
		}
		first, last := c.outline.Span(node)
		if at.Line < first || at.Line > last {
			return false
		}
		// A literal that begins on the line may be the line's value, and not what ran.
		if literal, ok := node.(*ast.FuncLit); ok && (first < at.Line || first == at.StartLine) {
			c.function, c.body, c.loops = literal.Type, literal.Body, nil
		}
		if l, ok := asLoop(node); ok {
			c.loops = append(c.loops, l)
		}
		if first == at.Line {
			c.nodes = append(c.nodes, node)
		}
		return true
	})
	return c
}

func asLoop(node ast.Node) (l loop, ok bool) {
	switch s := node.(type) {
	case *ast.RangeStmt:
		l = loop{Stmt: s, body: s.Body, index: name(s.Key), item: name(s.Value), over: name(s.X)}
		if measured := lengthOf(s.X); measured != "" {
			l.over, l.count = measured, "len("+measured+")"
		} else if s.Value != nil && l.over != "" {
			l.count = "len(" + l.over + ")"
		} else { // it may range over a number
			l.over = cmp.Or(l.indexed(), l.over)
		}
	case *ast.ForStmt:
		l = loop{Stmt: s, body: s.Body}
		if test, ok := s.Cond.(*ast.BinaryExpr); ok && (test.Op == token.LSS || test.Op == token.LEQ) {
			l.index, l.over, l.count = name(test.X), lengthOf(test.Y), text(test.Y)
		}
		l.over = cmp.Or(l.over, l.indexed())
	default:
		return l, false
	}
	return l, true
}

// indexed returns the first thing that the loop indexes by its variable, or "".
func (l loop) indexed() string {
	for e := range nodesOf[*ast.IndexExpr](l.body) {
		if l.index != "" && name(e.Index) == l.index {
			return name(e.X)
		}
	}
	return ""
}

// lengthOf returns x of len(x), or "".
func lengthOf(e ast.Expr) string {
	if call, ok := e.(*ast.CallExpr); ok && name(call.Fun) == "len" && len(call.Args) == 1 {
		return name(call.Args[0])
	}
	return ""
}

// text returns an expression as it is written, or "" if it is too long for a sentence.
func text(e ast.Expr) string {
	const longest = 40
	if e == nil {
		return ""
	}
	if s := types.ExprString(e); len(s) <= longest && s != "_" {
		return s
	}
	return ""
}

// name returns an expression that names a variable, a field or an element, or "".
func name(e ast.Expr) string {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
		return text(e)
	case *ast.SliceExpr:
		return name(e.X)
	}
	return ""
}

// nodesOf yields the nodes of one type beneath a node.
func nodesOf[N ast.Node](root ast.Node) iter.Seq[N] {
	return func(yield func(N) bool) {
		for node := range ast.Preorder(root) {
			if n, ok := node.(N); ok && !yield(n) {
				return
			}
		}
	}
}

// onLine returns the line's outermost node of a type that fits.
func onLine[N ast.Node](c code, fits func(N) bool) (found N, ok bool) {
	for _, node := range c.nodes {
		if n, ok := node.(N); ok && fits(n) {
			return n, true
		}
	}
	return found, false
}

// call returns the line's call of a function or method, or nil. Only the last part of the name counts.
func (c code) call(function string) *ast.CallExpr {
	function = function[strings.LastIndexByte(function, '.')+1:]
	call, _ := onLine(c, func(call *ast.CallExpr) bool { return calledName(call) == function })
	return call
}

func calledName(call *ast.CallExpr) string {
	switch f := call.Fun.(type) {
	case *ast.Ident:
		return f.Name
	case *ast.SelectorExpr:
		return f.Sel.Name
	}
	return ""
}

// operand returns what a library call works on: a method's receiver, or a function's first argument.
func (c code) operand(callee string) string {
	call := c.call(callee)
	if call == nil {
		return ""
	}
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && strings.Count(callee, ".") > 1 {
		return name(method.X)
	}
	if len(call.Args) == 0 {
		return ""
	}
	return name(call.Args[0])
}

// assigned returns the variable that the line declares or sets, or "".
func (c code) assigned() string {
	for _, node := range c.nodes {
		switch n := node.(type) {
		case *ast.AssignStmt:
			return name(n.Lhs[0])
		case *ast.ValueSpec:
			return n.Names[0].Name
		case *ast.KeyValueExpr:
			return name(n.Key)
		}
	}
	return ""
}

// allocated returns the variable to which the line gives what it allocates, or "".
// In s = append(s, make(...)) that is not s.
func (c code) allocated() string {
	if c.call("append") != nil {
		return ""
	}
	return c.assigned()
}

// literalType returns T of the line's T{...} or new(T), or "".
func (c code) literalType() string {
	if literal, ok := onLine(c, func(l *ast.CompositeLit) bool { return name(l.Type) != "" }); ok {
		return name(literal.Type)
	}
	return c.operand("new")
}

// appendsToNothing recognises append([]T(nil), ...) and append([]T{}, ...).
func (c code) appendsToNothing() bool {
	call := c.call("append")
	return call != nil && len(call.Args) > 0 && (strings.HasSuffix(text(call.Args[0]), "(nil)") || strings.HasSuffix(text(call.Args[0]), "{}"))
}

// converted returns x of the line's string(x), []byte(x) or []rune(x), or "".
func (c code) converted() string {
	call, ok := onLine(c, func(call *ast.CallExpr) bool {
		return oneOf(text(call.Fun), "string", "[]byte", "[]rune") && len(call.Args) == 1
	})
	if !ok {
		return ""
	}
	return name(call.Args[0])
}

// innermost returns the loop that is nearest around the line.
func (c code) innermost() (loop, bool) {
	if len(c.loops) == 0 {
		return loop{}, false
	}
	return c.loops[len(c.loops)-1], true
}

// describe names a loop within a sentence.
func (c code) describe(l loop) string {
	first, _ := c.outline.Span(l)
	if l.over == "" {
		return "the loop at line " + strconv.Itoa(first)
	}
	return "the loop over " + l.over + " at line " + strconv.Itoa(first)
}

// parameters lists the names of the function's parameters.
func (c code) parameters() (names []string) {
	if c.function != nil {
		for _, field := range c.function.Params.List {
			for _, id := range field.Names {
				names = append(names, id.Name)
			}
		}
	}
	return slices.DeleteFunc(names, func(n string) bool { return n == "_" })
}

// isOneLiner reports whether the function is a single simple statement, which
// leaves nothing to change but how often it is called.
func (c code) isOneLiner() bool {
	if c.body == nil || len(c.body.List) != 1 {
		return false
	}
	switch c.body.List[0].(type) {
	case *ast.ReturnStmt, *ast.AssignStmt, *ast.ExprStmt, *ast.IncDecStmt:
		return true
	}
	return false
}

// isSlab reports whether the line allocates a block from which items are then
// handed out, by reslicing it or by taking its elements' addresses.
func (c code) isSlab() bool {
	block := c.assigned()
	if block == "" || c.call("make") == nil && c.call("new") == nil {
		return false
	}
	for e := range nodesOf[*ast.UnaryExpr](c.body) {
		if element, ok := e.X.(*ast.IndexExpr); ok && e.Op == token.AND && name(element.X) == block {
			return true
		}
	}
	for s := range nodesOf[*ast.AssignStmt](c.body) {
		for i, value := range s.Rhs {
			if rest, ok := value.(*ast.SliceExpr); ok && rest.Low != nil && name(rest.X) == block && name(s.Lhs[i]) == block {
				return true
			}
		}
	}
	return false
}

// changedIn returns the names of the variables that a statement may set, or whose fields or elements it may.
func changedIn(s ast.Stmt) map[string]bool {
	changed := map[string]bool{}
	set := func(targets ...ast.Expr) {
		for _, target := range targets {
			if target == nil {
				continue
			}
			for id := range nodesOf[*ast.Ident](target) {
				changed[id.Name] = true
				break // the root of x.f[i]
			}
		}
	}
	for node := range ast.Preorder(s) {
		switch n := node.(type) {
		case *ast.AssignStmt:
			set(n.Lhs...)
		case *ast.IncDecStmt:
			set(n.X)
		case *ast.RangeStmt:
			set(n.Key, n.Value)
		case *ast.ValueSpec:
			for _, id := range n.Names {
				set(id)
			}
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				set(n.X)
			}
		}
	}
	return changed
}

// mentions reports whether an expression uses one of some variables.
func mentions(e ast.Node, variables map[string]bool) bool {
	for id := range nodesOf[*ast.Ident](e) {
		if variables[id.Name] {
			return true
		}
	}
	return false
}
