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

	"github.com/whet/whet/analyzers/internal/chars"
	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
)

func byteTableRule() *analysis.Analyzer {
	return newRule("bytetable", `look a character up in a table, in place of a chain of tests

	'a' <= c && c <= 'z' || c == '_' || c == '-' || c == '.'    =>    nameBytes[c]

A function that only tests its byte becomes one look-up. A loop that makes
several tests of each byte, and does nothing for most bytes, skips those first.
The table is found by running the tests on every value.`, byteTable)
}

// minTests is the number of comparisons that one load from a table is likely to beat.
const minTests = 4

func byteTable(p *pass) {
	p.Root.Inspect(nil, func(c inspector.Cursor) bool {
		switch n := c.Node().(type) {
		case *ast.GenDecl:
			return index.Func(c).Valid()
		case *ast.FuncDecl:
			return n.Body != nil && !p.tabulateFunction(c)
		case *ast.ForStmt, *ast.RangeStmt:
			p.skipOrdinaryBytes(c)
		case *ast.BinaryExpr, *ast.CallExpr:
			return !p.tabulateCondition(c)
		}
		return true
	})
}

func isCharacter(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && (basic.Kind() == types.Byte || basic.Kind() == types.Rune)
}

// mentionsText reports whether n has a character or string literal, which code about small numbers would not.
func mentionsText(n ast.Node) bool {
	for n := range ast.Preorder(n) {
		if lit, ok := n.(*ast.BasicLit); ok && (lit.Kind == token.CHAR || lit.Kind == token.STRING) {
			return true
		}
	}
	return false
}

func isByte(t types.Type) bool { return types.Identical(t.Underlying(), types.Typ[types.Byte]) }

// A characterTest is a property of a byte or a rune, as a table.
type characterTest struct {
	set     chars.Set
	negated bool // the property holds of what is not in the set
	isRune  bool
	tests   int // the most that the code makes for one character
}

// tabulate finds out of which characters a property holds. Of runes above ASCII
// and negative ones, it must hold of all or of none.
func tabulate(t types.Type, holds func(chars.Value) (answer chars.Value, tests int)) (characterTest, bool) {
	test, size := characterTest{isRune: !isByte(t)}, len(chars.Set{})
	if test.isRune {
		above, _ := holds(chars.NonASCII())
		if below, _ := holds(chars.Negative()); !above.IsExact() || above != below {
			return test, false
		}
		test.negated, size = above == chars.Truth(true), utf8.RuneSelf
	}
	for c := range size {
		answer, tests := holds(chars.Exactly(c))
		if !answer.IsExact() {
			return test, false
		}
		test.set[c], test.tests = answer != chars.Truth(test.negated), max(test.tests, tests)
	}
	if !test.isRune && test.set.Len() > size/2 {
		test.set, test.negated = test.set.Complement(), true
	}
	return test, test.set.Len() > 0
}

// spell declares the table, and returns the expression that looks a character up.
func (t characterTest) spell(fix *edit.Fix, user inspector.Cursor, char, name, doc string) string {
	table := fix.Global(user, name)
	fix.InsertBefore(index.Decl(user), fmt.Sprintf("// %s %s.\nvar %[1]s = %[3]s\n", table, doc, t.set.Table()))
	fix.Builtin(user.Node().Pos(), "bool")
	fix.Builtin(user.Node().Pos(), "true")
	lookup := table + "[" + char + "]"
	switch {
	case t.isRune && t.negated:
		return fmt.Sprintf("%s(%s) > 0xff || !%s", fix.Builtin(user.Node().Pos(), "uint32"), char, lookup)
	case t.isRune:
		return fmt.Sprintf("%s(%s) <= 0xff && %s", fix.Builtin(user.Node().Pos(), "uint32"), char, lookup)
	case t.negated:
		return "!" + lookup
	}
	return lookup
}

func functionName(c inspector.Cursor) string {
	if decl, ok := index.Decl(c).Node().(*ast.FuncDecl); ok {
		return decl.Name.Name
	}
	return ""
}

// callsOwnFunction reports whether n calls a function of the package. A table
// made from such code would not follow later changes to that function.
func (p *pass) callsOwnFunction(n ast.Node) bool {
	return slices.ContainsFunc(p.Objects(n), func(obj types.Object) bool {
		_, function := obj.(*types.Func)
		return function && obj.Pkg() == p.Types || !p.Portable(obj, n.Pos())
	})
}

// tabulateFunction handles a function that says yes or no to a byte, in several statements.
func (p *pass) tabulateFunction(fn inspector.Cursor) bool {
	decl, sig := fn.Node().(*ast.FuncDecl), p.Signature(fn)
	if sig.Params().Len() != 1 || sig.Results().Len() != 1 || index.TypeName(sig.Results().At(0).Type()) != "bool" {
		return false
	}
	char := sig.Params().At(0)
	if !isCharacter(char.Type()) || !mentionsText(decl.Body) || !index.Has(fn, (*ast.IfStmt)(nil), (*ast.SwitchStmt)(nil)) || p.callsOwnFunction(decl.Body) {
		return false
	}
	test, ok := tabulate(char.Type(), func(c chars.Value) (chars.Value, int) {
		m := chars.Machine{Package: p.Package, Vars: map[*types.Var]chars.Value{char: c}}
		path, ok := m.Run(decl.Body.List)
		if exit, returns := path.Exit.(*ast.ReturnStmt); ok && returns && len(path.Steps) == 0 && len(exit.Results) == 1 {
			answer := m.Eval(exit.Results[0])
			return answer, m.Tests
		}
		return chars.Value{}, 0
	})
	if !ok || test.tests < minTests {
		return false
	}
	p.consider(decl.Name, kindCompute, decl.Body)
	fix := p.editor.Fix("Look the character up in a table")
	lookup := test.spell(fix, fn, char.Name(), edit.Join(withoutIs(decl.Name.Name), "table"), test.describe(decl.Name.Name))
	fix.Replace(decl.Body, "{\nreturn "+lookup+"\n}")
	p.suggest(decl.Name, kindCompute, fmt.Sprintf("%s makes up to %d tests of one character", decl.Name.Name, test.tests), fix, decl.Body)
	return fix.Obstacle().Kind == ""
}

func (t characterTest) describe(property string) string {
	return fmt.Sprintf("holds the characters for which %s is %t", property, !t.negated)
}

// tabulateCondition handles an expression that depends on one character only.
func (p *pass) tabulateCondition(c inspector.Cursor) bool {
	e := c.Node().(ast.Expr)
	if t := p.Info.Types[e]; t.Value != nil || t.Type == nil || index.TypeName(types.Default(t.Type)) != "bool" {
		return false
	}
	char := p.onlyCharacter(e)
	if char == nil || !mentionsText(e) || !mayMakeManyTests(c) || p.callsOwnFunction(e) {
		return false
	}
	test, ok := tabulate(p.Info.TypeOf(char), func(value chars.Value) (chars.Value, int) {
		m := chars.Machine{Package: p.Package, Char: value, IsChar: func(x ast.Expr) bool { return p.Same(x, char) }}
		answer := m.Eval(e)
		return answer, m.Tests
	})
	if !ok || test.tests < minTests {
		return false
	}
	p.consider(e, kindCompute)
	fix := p.editor.Fix("Look the character up in a table")
	property := "the test in " + functionName(c)
	if exit, ok := c.Parent().Node().(*ast.ReturnStmt); ok && len(exit.Results) == 1 && len(index.Statements(index.Body(index.Decl(c)))) == 1 {
		property = functionName(c)
	}
	lookup := test.spell(fix, c, fix.Text(char), edit.Join(withoutIs(functionName(c)), "table"), test.describe(property))
	p.replaceExpr(fix, c, lookup)
	p.suggest(e, kindCompute, fmt.Sprintf("this makes up to %d tests of one character", test.tests), fix)
	return true
}

// mayMakeManyTests is a quick look at a condition, before it is run on every character.
func mayMakeManyTests(c inspector.Cursor) bool {
	return len(slices.Collect(c.Preorder((*ast.BinaryExpr)(nil)))) >= minTests || index.Has(c, (*ast.SelectorExpr)(nil)) && index.Has(c, (*ast.CallExpr)(nil))
}

// onlyCharacter returns the byte or rune, such as c or s[i], that e reads first.
// It returns nil if e reads any other variable.
func (p *pass) onlyCharacter(e ast.Expr) (char ast.Expr) {
	only := true
	ast.Inspect(e, func(n ast.Node) bool {
		x, ok := n.(ast.Expr)
		if !ok || !only || p.Info.Types[x].Value != nil {
			return false
		}
		switch x.(type) {
		case *ast.Ident, *ast.IndexExpr, *ast.SelectorExpr:
			if t := p.Info.Types[x]; t.IsValue() && !isFunction(t.Type) {
				if char == nil {
					char = x
				}
				only = isCharacter(t.Type) && p.Same(x, char)
			}
			return false
		}
		return true
	})
	if !only {
		return nil
	}
	return char
}

func isFunction(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// skipOrdinaryBytes handles a loop that tests each byte in several statements, and passes over most.
func (p *pass) skipOrdinaryBytes(loop inspector.Cursor) {
	body := index.Statements(index.Body(loop))
	var char *types.Var
	if n, ok := loop.Node().(*ast.RangeStmt); ok && n.Tok == token.DEFINE && !index.IsBlank(n.Value) {
		char = p.Var(n.Value)
	} else if len(body) > 0 {
		if first, ok := body[0].Node().(*ast.AssignStmt); ok && first.Tok == token.DEFINE && len(first.Lhs) == 1 {
			char, body = p.Var(first.Lhs[0]), body[1:]
		}
	}
	// One statement is a switch, which the compiler searches well, or a condition that gets its own table.
	if char == nil || !isByte(char.Type()) || !p.Private(char) || len(body) < 2 {
		return
	}
	var statements []ast.Stmt
	for _, stmt := range body {
		statements = append(statements, stmt.Node().(ast.Stmt))
	}
	// A flag such as "escaped" is false for most bytes.
	flags, conditions := map[*types.Var]chars.Value{}, []string{}
	for _, stmt := range statements {
		if test, ok := stmt.(*ast.IfStmt); ok && p.Private(p.Var(test.Cond)) && p.Var(test.Cond).Pos() < loop.Node().Pos() {
			flags[p.Var(test.Cond)], conditions = chars.Truth(false), append(conditions, "!"+p.Var(test.Cond).Name())
		}
	}
	var special chars.Set
	fewest := minTests
	for c := range special {
		m := chars.Machine{Package: p.Package, Vars: maps.Clone(flags)}
		m.Vars[char] = chars.Exactly(c)
		path, ok := m.Run(statements)
		if special[c] = !ok || len(path.Steps) > 0 || !path.Continues(); !special[c] {
			fewest = min(fewest, m.Tests+1)
		}
	}
	const maxSpecial = 64
	if special.Len() == 0 || special.Len() > maxSpecial || fewest < minTests {
		return
	}
	p.consider(body[0].Node(), kindCompute, nodes(body)...)
	fix := p.editor.Fix("Skip the bytes that need nothing")
	lookup := characterTest{set: special}.spell(fix, loop, char.Name(), edit.Join(functionName(loop), "special"),
		"holds the bytes that the loop in "+functionName(loop)+" acts on")
	fix.InsertBefore(body[0], fmt.Sprintf("if %s {\ncontinue\n}", strings.Join(append(conditions, "!"+lookup), " && ")))
	p.suggest(body[0].Node(), kindCompute, "the loop makes several tests of each byte, and does nothing for most", fix, nodes(body)...)
}
