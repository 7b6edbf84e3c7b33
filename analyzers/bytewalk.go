package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/chars"
	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func byteWalkRule() *analysis.Analyzer {
	return newRule("bytewalk", `walk the bytes of a string where its runes need no decoding

	for _, c := range s { if c == '"' { … } }    =>    for _, c := range []byte(s) { … }
	for _, r := range []rune(s)                  =>    for _, r := range s
	strings.IndexFunc(s, isDigit)                =>    a loop over the bytes of s

Every rune above ASCII must take one path through the loop, which either leaves
it or does nothing that a second turn would add to. That path may not use the
rune's value. The compiler does not copy a string to range over its bytes.`, byteWalk)
}

func byteWalk(p *pass) {
	for loop := range p.Root.Preorder((*ast.RangeStmt)(nil)) {
		n := loop.Node().(*ast.RangeStmt)
		text, converted := p.Conversion(n.X)
		if converted = converted && isRunes(p.Info.TypeOf(n.X)); !converted {
			text = n.X
		}
		if !index.Is(p.Info.TypeOf(text), types.IsString) || p.Info.Types[text].Value != nil || n.Tok != token.DEFINE || index.IsBlank(n.Value) {
			continue
		}
		p.consider(n.X, kindCompute, n)
		// The index counts runes, not bytes.
		if converted && !index.IsBlank(n.Key) {
			p.decline(obstacle.Use, types.ExprString(n.Key))
			continue
		}
		if p.ignoresEncoding(loop) {
			p.rangeOverBytes(loop, text)
		} else if converted {
			fix := p.editor.Fix("Range over the string itself")
			fix.Replace(n.X, fix.Text(text))
			p.suggest(n.X, kindConversion, "the runes are copied only to be ranged over", fix, n.X)
		}
	}
	for _, c := range p.Calls("strings.IndexFunc", "strings.ContainsFunc") {
		p.indexByBytes(c)
	}
}

func isRunes(t types.Type) bool {
	return types.Identical(t.Underlying(), types.NewSlice(types.Typ[types.Rune]))
}

// ignoresEncoding reports whether a loop over runes would do the same if it were
// given each byte of a longer rune in turn.
func (p *pass) ignoresEncoding(loop inspector.Cursor) bool {
	n := loop.Node().(*ast.RangeStmt)
	r := p.Var(n.Value)
	if !p.Fixed(r) || p.Captured(r) {
		return p.decline(obstacle.Written, r.Name())
	}
	m := chars.Machine{Package: p.Package, Vars: map[*types.Var]chars.Value{r: chars.NonASCII()}}
	path, ok := m.Run(n.Body.List)
	// if unicode.IsLetter(r) { … }
	if !ok {
		return p.decline(obstacle.Use, r.Name())
	}
	// return fmt.Errorf("bad character %q", r)
	for _, stmt := range append(path.Steps, path.Exit) {
		if stmt != nil && slices.ContainsFunc(p.Objects(stmt), func(obj types.Object) bool {
			v, _ := obj.(*types.Var)
			value, known := m.Vars[v]
			return known && !value.IsExact()
		}) {
			return p.decline(obstacle.Use, r.Name())
		}
	}
	if !path.Continues() {
		// The loop ends at the rune's first byte, unless a label only leads to its next turn.
		branch, ok := path.Exit.(*ast.BranchStmt)
		return !ok || branch.Label == nil || p.decline(obstacle.ControlFlow, branch.Label.Name)
	}
	// width++
	for _, step := range path.Steps {
		if v, _ := p.setsConstant(step); v == nil {
			return p.decline(obstacle.Effects, "each turn of the loop")
		}
	}
	return true
}

// setsConstant returns the variable and the value, if stmt is "v = constant".
func (p *pass) setsConstant(stmt ast.Node) (*types.Var, ast.Expr) {
	assign, ok := stmt.(*ast.AssignStmt)
	if !ok || assign.Tok != token.ASSIGN || len(assign.Lhs) > 1 || p.Info.Types[assign.Rhs[0]].Value == nil {
		return nil, nil
	}
	return p.Var(assign.Lhs[0]), assign.Rhs[0]
}

func (p *pass) rangeOverBytes(loop inspector.Cursor, text ast.Expr) {
	n := loop.Node().(*ast.RangeStmt)
	fix := p.editor.Fix("Range over bytes")
	fix.Replace(n.X, "[]"+fix.Builtin(n.Pos(), "byte")+"("+fix.Text(text)+")")
	for _, use := range p.Uses(p.Var(n.Value)) {
		outer, _ := use.Parent().Node().(ast.Expr)
		if _, converted := p.Conversion(outer); converted && types.Identical(p.Info.TypeOf(outer), types.Typ[types.Byte]) {
			fix.Replace(outer, fix.Text(use.Node()))
		} else if !p.comparedAsByte(use) {
			fix.Replace(use.Node(), fix.Builtin(use.Node().Pos(), "rune")+"("+fix.Text(use.Node())+")")
		}
	}
	p.suggest(n.X, kindCompute, "the loop decodes runes, though it tells apart only ASCII characters", fix, n)
}

// comparedAsByte reports whether the rune at c is only compared with constants that would suit a byte too.
func (p *pass) comparedAsByte(c inspector.Cursor) bool {
	var others []ast.Expr
	switch parent := c.Parent().Node().(type) {
	case *ast.BinaryExpr:
		if parent.Op.Precedence() != token.EQL.Precedence() {
			return false
		}
		others = []ast.Expr{parent.X, parent.Y}
	case *ast.SwitchStmt:
		for _, clause := range parent.Body.List {
			others = append(others, clause.(*ast.CaseClause).List...)
		}
	default:
		return false
	}
	return !slices.ContainsFunc(others, func(e ast.Expr) bool {
		n, constant := p.Int(e)
		typed := slices.ContainsFunc(p.Objects(e), func(obj types.Object) bool {
			_, qualifier := obj.(*types.PkgName)
			return !qualifier && !index.Is(obj.Type(), types.IsUntyped)
		})
		return e != c.Node() && (!constant || typed || n < 0 || n > math.MaxUint8)
	})
}

// indexByBytes handles strings.IndexFunc(s, f), where f says the same of all runes above ASCII.
func (p *pass) indexByBytes(c inspector.Cursor) {
	call := c.Node().(*ast.CallExpr)
	test, named := call.Args[len(call.Args)-1].(*ast.Ident)
	if !named || index.Delayed(c) || c.ParentEdgeKind() == edge.ExprStmt_X {
		return
	}
	p.consider(call, kindCompute)
	m := chars.Machine{Package: p.Package}
	if !m.Apply(test, chars.NonASCII()).IsExact() {
		p.decline(obstacle.Use, "the argument of "+test.Name)
		return
	}
	fix := p.editor.Fix("Search the bytes with a loop")
	verb, doc, result, found, missing := "index", "returns the index of the first rune of s that satisfies %s, or -1", "int", "i", "-1"
	if p.Callee(call) == "strings.ContainsFunc" {
		verb, doc, result, found, missing = "contains", "reports whether some rune of s satisfies %s", "bool", "true", "false"
	}
	if test.Name == "s" || test.Name == "i" {
		fix.Decline(obstacle.Shadowed, test.Name)
	}
	fix.Replace(call.Fun, fix.Helper(c, edit.Join(verb, withoutIs(test.Name)), fmt.Sprintf(`// $name %s.
// It need not decode, since %[2]s says the same of all runes above ASCII.
func $name(s string) %s {
	for i := 0; i < len(s); i++ {
		if %[2]s(rune(s[i])) {
			return %[4]s
		}
	}
	return %s
}`, fmt.Sprintf(doc, test.Name), test.Name, result, found, missing)))
	fix.ReplaceRange(call.Args[0].End(), test.End(), "")
	p.suggest(call, kindCompute, p.Callee(call)+" decodes each rune and calls "+test.Name+" through a pointer", fix)
}

// withoutIs returns "Digit" for isDigit.
func withoutIs(name string) string {
	if len(name) > 2 && (name[:2] == "is" || name[:2] == "Is") && ast.IsExported(name[2:]) {
		return name[2:]
	}
	return name
}
