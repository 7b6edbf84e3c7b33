package suite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/whet/whet/internal/source"
)

// An Obstacle is something that a test does to the whole process. One field is set.
type Obstacle struct {
	Call     string `json:"call,omitempty"`     // such as "t.Setenv"
	Variable string `json:"variable,omitempty"` // a package's, which it assigns
}

// processWide names the functions and methods that change or measure the whole process.
var processWide = []string{
	"Setenv", "Unsetenv", "Clearenv", "Chdir", "GOMAXPROCS", "SetGCPercent", "SetMemoryLimit",
	"AllocsPerRun", "NumGoroutine", "ReadMemStats", "SetOutput", "SetDefault", "Notify", "VerifyNone",
}

// inspect reads a test, with the functions of its file that it mentions.
func (t *Test) inspect(path string, text []byte) {
	outline, declared := source.NewOutline(text), map[string]*ast.FuncDecl{}
	for _, decl := range outline.Declarations {
		if decl.Recv == nil {
			declared[decl.Name.Name] = decl
		}
	}
	test := declared[t.Name]
	if test == nil {
		return
	}
	t.File = path
	t.Line, _ = outline.Span(test)
	for queue := []*ast.FuncDecl{test}; len(queue) > 0; queue = queue[1:] {
		local := localNames(queue[0])
		for node := range ast.Preorder(queue[0]) {
			switch node := node.(type) {
			case *ast.Ident:
				if decl := declared[node.Name]; decl != nil {
					delete(declared, node.Name)
					queue = append(queue, decl)
				}
			case *ast.CallExpr:
				t.noteCall(node)
			case *ast.IncDecStmt:
				t.noteAssigned(local, node.X)
			case *ast.AssignStmt:
				t.noteAssigned(local, node.Lhs...)
			}
		}
	}
}

func (t *Test) noteCall(call *ast.CallExpr) {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	switch {
	case !ok:
	case selector.Sel.Name == "Parallel":
		t.Parallel = true
	case t.Obstacle == nil && slices.Contains(processWide, selector.Sel.Name):
		t.Obstacle = &Obstacle{Call: types.ExprString(selector)}
	}
}

func (t *Test) noteAssigned(local map[string]bool, targets ...ast.Expr) {
	for _, target := range targets {
		// The first name in a target such as (*config).limits[key] is its variable.
		for node := range ast.Preorder(target) {
			if id, ok := node.(*ast.Ident); ok {
				if !local[id.Name] && t.Obstacle == nil {
					t.Obstacle = &Obstacle{Variable: types.ExprString(target)}
				}
				break
			}
		}
	}
}

// localNames returns all that a function declares, in any of its scopes.
func localNames(decl *ast.FuncDecl) map[string]bool {
	names := map[string]bool{"_": true}
	add := func(exprs ...ast.Expr) {
		for _, expr := range exprs {
			if id, ok := expr.(*ast.Ident); ok {
				names[id.Name] = true
			}
		}
	}
	for node := range ast.Preorder(decl) {
		var ids []*ast.Ident
		switch node := node.(type) {
		case *ast.Field:
			ids = node.Names
		case *ast.ValueSpec:
			ids = node.Names
		case *ast.RangeStmt:
			add(node.Key, node.Value)
		case *ast.AssignStmt:
			if node.Tok == token.DEFINE {
				add(node.Lhs...)
			}
		}
		for _, id := range ids {
			names[id.Name] = true
		}
	}
	return names
}
