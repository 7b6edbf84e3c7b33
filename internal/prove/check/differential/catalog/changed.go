package catalog

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"hash"
	"slices"

	"golang.org/x/tools/go/packages"
)

// Changed returns the head's functions that may behave differently by
// themselves: those whose code differs, and those that use a constant, a
// variable or a field whose definition does. A function that the base lacks is
// among them.
func (c *Change) Changed() []Name {
	var changed []Name
	for _, dir := range c.Dirs {
		pkg := c.Head.packages[dir]
		if pkg == nil {
			continue
		}
		before := c.Base.fingerprints(c.Base.packages[dir])
		for name, after := range c.Head.fingerprints(pkg) {
			if before[name] != after {
				changed = append(changed, name)
			}
		}
	}
	slices.SortFunc(changed, func(a, b Name) int { return cmp.Or(cmp.Compare(a.Dir, b.Dir), cmp.Compare(a.Func, b.Func)) })
	return changed
}

// fingerprints returns a digest of each function that a caller can name.
func (s *Side) fingerprints(pkg *packages.Package) map[Name]string {
	if pkg == nil {
		return nil
	}
	f := fingerprinter{info: pkg.TypesInfo, definitions: definitions(pkg), variables: map[types.Object]string{}}
	digests := map[Name]string{}
	for fn, decl := range declarations(pkg) {
		if fn.Name() != "_" && !isInit(decl) {
			digests[s.NameOf(fn)] = f.digest(decl)
		}
	}
	return digests
}

func isInit(decl *ast.FuncDecl) bool { return decl.Name.Name == "init" && decl.Recv == nil }

// declarations yields the package's functions, in source order.
func declarations(pkg *packages.Package) func(yield func(*types.Func, *ast.FuncDecl) bool) {
	return func(yield func(*types.Func, *ast.FuncDecl) bool) {
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				decl, ok := decl.(*ast.FuncDecl)
				if !ok {
					continue
				}
				if fn, ok := pkg.TypesInfo.Defs[decl.Name].(*types.Func); ok && !yield(fn, decl) {
					return
				}
			}
		}
	}
}

// definitions returns the code that gives each package-level variable its first
// value: its initialiser, the init functions that name it, and the package's
// functions that those name.
func definitions(pkg *packages.Package) map[types.Object][]ast.Node {
	bodies := map[types.Object]ast.Node{}
	defined := map[types.Object][]ast.Node{}
	for fn, decl := range declarations(pkg) {
		bodies[fn] = decl
		if isInit(decl) {
			for _, used := range uses(pkg.TypesInfo, decl) {
				defined[used] = append(defined[used], decl)
			}
		}
	}
	for _, initialiser := range pkg.TypesInfo.InitOrder {
		for _, v := range initialiser.Lhs {
			defined[v] = append(defined[v], initialiser.Rhs)
		}
	}
	for v, nodes := range defined {
		for _, used := range uses(pkg.TypesInfo, nodes...) {
			if body := bodies[used]; body != nil {
				defined[v] = append(defined[v], body)
			}
		}
	}
	return defined
}

// uses returns the objects that some code names, each once.
func uses(info *types.Info, code ...ast.Node) []types.Object {
	var used []types.Object
	seen := map[types.Object]bool{nil: true}
	for _, root := range code {
		for node := range ast.Preorder(root) {
			if id, ok := node.(*ast.Ident); ok && !seen[info.Uses[id]] {
				seen[info.Uses[id]] = true
				used = append(used, info.Uses[id])
			}
		}
	}
	return used
}

// A fingerprinter digests code by its syntax tree and by what its names mean,
// and so ignores comments, layout and position.
type fingerprinter struct {
	info        *types.Info
	definitions map[types.Object][]ast.Node
	variables   map[types.Object]string
	defining    bool // the variables inside a definition stand for their names only
}

func (f *fingerprinter) digest(code ...ast.Node) string {
	h := sha256.New()
	for _, root := range code {
		ast.Inspect(root, func(node ast.Node) bool { return f.write(h, node) })
	}
	return string(h.Sum(nil))
}

func (f *fingerprinter) write(h hash.Hash, node ast.Node) bool {
	if _, isComment := node.(*ast.CommentGroup); isComment {
		return false
	}
	fmt.Fprintf(h, "%T", node) // nil ends a node, which gives the tree its shape
	switch n := node.(type) {
	case *ast.Ident:
		fmt.Fprint(h, n.Name, f.meaning(f.info.Uses[n]))
	case *ast.BasicLit:
		fmt.Fprint(h, n.Value)
	case *ast.BinaryExpr:
		fmt.Fprint(h, n.Op)
	case *ast.UnaryExpr:
		fmt.Fprint(h, n.Op)
	case *ast.AssignStmt:
		fmt.Fprint(h, n.Tok, len(n.Lhs))
	case *ast.IncDecStmt:
		fmt.Fprint(h, n.Tok)
	case *ast.BranchStmt:
		fmt.Fprint(h, n.Tok)
	case *ast.RangeStmt:
		fmt.Fprint(h, n.Tok)
	case *ast.CallExpr:
		fmt.Fprint(h, n.Ellipsis != token.NoPos)
	case *ast.SliceExpr: // s[i:] and s[:i] have the same children
		fmt.Fprint(h, n.Low == nil, n.High == nil)
	case *ast.ForStmt:
		fmt.Fprint(h, n.Init == nil, n.Post == nil)
	}
	return true
}

// meaning describes what a name stands for, as far as that can change while the
// code that uses it does not.
func (f *fingerprinter) meaning(object types.Object) string {
	switch object := object.(type) {
	case *types.PkgName:
		return object.Imported().Path()
	case *types.Const:
		return object.Val().ExactString()
	case *types.TypeName:
		return representation(object.Type())
	case *types.Var:
		return representation(object.Type()) + f.definition(object)
	}
	return ""
}

// representation spells a type's underlying type. A struct is left to its
// fields, so that a new field does not change every function that has the struct.
func representation(t types.Type) string {
	switch t.Underlying().(type) {
	case *types.Struct, *types.Interface:
		return ""
	}
	return typeText(t.Underlying())
}

func (f *fingerprinter) definition(v *types.Var) string {
	if f.defining || len(f.definitions[v]) == 0 {
		return ""
	}
	if _, known := f.variables[v]; !known {
		f.defining = true
		f.variables[v] = f.digest(f.definitions[v]...)
		f.defining = false
	}
	return f.variables[v]
}
