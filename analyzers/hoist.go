package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
)

// This file holds what hoistregexp and hoisttable share: moving a value from a
// function to package level.

// mayRepeat reports whether the code at c is in a function and may run more than once.
func (p *pass) mayRepeat(c inspector.Cursor) bool {
	decl, ok := index.Decl(c).Node().(*ast.FuncDecl)
	if !ok {
		return false
	}
	once := decl.Recv == nil && (decl.Name.Name == "init" || decl.Name.Name == "main" && p.Types.Name() == "main")
	if fn := index.Func(c); fn.Node() != decl {
		once = strings.Contains(p.Callee(fn.Parent().Node()), "sync.Once")
	}
	return !once || index.InLoop(c)
}

// globalName names the hoisted value after its local variable, if it has one,
// and its function.
func (p *pass) globalName(fix *edit.Fix, c inspector.Cursor, noun string) string {
	function := index.Decl(c).Node().(*ast.FuncDecl).Name.Name
	local := ""
	if v := p.TargetVar(c); v != nil {
		local = v.Name()
	}
	const tooShort = 3 // such as "re" or "m": no help at package level
	if len(local) <= tooShort {
		return fix.Global(c, edit.Join(function, noun))
	}
	for _, suffix := range []string{"Regexp", "RegExp", "Regex", "RE", "Re", "Pattern", "Replacer", "Table", "Map"} {
		local = strings.TrimSuffix(local, suffix)
	}
	if slices.Contains([]string{"regexp", "regex", "pattern", "replacer", "table"}, local) {
		local = function
	}
	return fix.Global(c, edit.Join(local, noun), edit.Join(function, local, noun))
}

// hoisted declares name before the function that holds c, and returns the
// expression that yields its value. If lazyType spells the value's type, the
// value is built on first use, so that programs which never need it do not pay
// at start-up.
func (p *pass) hoisted(fix *edit.Fix, c inspector.Cursor, name, comment, value, lazyType string) string {
	decl := index.Decl(c)
	pos := p.File(c.Node().Pos()).Name.Pos()
	if lazyType == "" {
		fix.InsertBefore(decl, fmt.Sprintf("%svar %s = %s\n", comment, name, value))
		return name
	}
	if p.Allows(pos, "go1.21") && !p.initialisersRunCode() {
		fix.InsertBefore(decl, fmt.Sprintf("%svar %s = %s(func() %s {\nreturn %s\n})\n", comment, name, fix.Import(pos, "sync", "OnceValue"), lazyType, value))
		return name + "()"
	}
	once, built := fix.Global(c, name+"Once"), fix.Global(c, name+"Value")
	fix.InsertBefore(decl, fmt.Sprintf("var (\n%[2]s %[4]s\n%[3]s %[5]s\n)\n\n%[7]sfunc %[1]s() %[5]s {\n%[2]s.Do(func() {\n%[3]s = %[6]s\n})\nreturn %[3]s\n}\n",
		name, once, built, fix.Import(pos, "sync", "Once"), lazyType, value, comment))
	return name + "()"
}

// initialisersRunCode reports whether initialising the package's variables may
// run its methods through an interface. The compiler orders initialisation only
// by the references that it sees, so a new variable might not be ready.
func (p *pass) initialisersRunCode() bool {
	for _, init := range p.Info.InitOrder {
		calls, own := false, false
		ast.Inspect(init.Rhs, func(n ast.Node) bool {
			if call, ok := n.(*ast.CallExpr); ok && !p.Pure(call) {
				calls = true
				own = own || slices.ContainsFunc(p.Objects(call), func(obj types.Object) bool {
					_, constant := obj.(*types.Const)
					_, qualifier := obj.(*types.PkgName)
					return obj.Pkg() == p.Types && !constant && !qualifier
				}) && !strings.HasPrefix(p.Callee(call), "sync.Once") && !strings.HasPrefix(p.Callee(call), "reflect.Type")
			}
			_, literal := n.(*ast.FuncLit)
			return !literal && !calls
		})
		if own && p.hasMethodBodies() {
			return true
		}
	}
	return false
}

func (p *pass) hasMethodBodies() bool {
	for c := range p.Root.Preorder((*ast.FuncDecl)(nil)) {
		if c.Node().(*ast.FuncDecl).Recv != nil {
			return true
		}
	}
	return false
}

// substitute removes the declaration of the local variable that holds the value
// at c, if there is one. It calls declare with that declaration's comment, and
// puts the expression that it returns wherever the value was used.
func (p *pass) substitute(fix *edit.Fix, c inspector.Cursor, global string, declare func(comment string) string) {
	d, ok := p.Declaration(p.TargetVar(c))
	if !ok || d.Value != c {
		fix.Overwrite(c.Node().Pos(), c.Node().End(), declare(""))
		return
	}
	above, after := fix.Cut(d.Stmt)
	if after != "" {
		above += strings.TrimSpace(after) + "\n"
	}
	if strings.HasPrefix(above, "// "+d.Var.Name()+" ") {
		above = regexp.MustCompile(`\b`+d.Var.Name()+`\b`).ReplaceAllLiteralString(above, global)
	}
	expr := declare(above)
	for _, use := range p.Uses(d.Var) {
		fix.Replace(use.Node(), expr)
	}
}
