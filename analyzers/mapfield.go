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
	"github.com/whet/whet/analyzers/obstacle"
)

func mapFieldRule() *analysis.Analyzer {
	return newRule("mapfield", `keep a value in the struct that a map's key points to

	depth := map[*node]int{}    =>    depth := new(depthFields)
	depth[n] = d                      depth.set(n, d)

A field needs no hashing. A second field says which map the value belongs to, so
that nothing has to be cleared. Two such maps cannot share a struct, which the
rule cannot check, so this is always a suggestion.`, mapField)
}

// In mapFieldSource, FIELD and OWNER are the names of the new fields.
const mapFieldSource = `// $name is a map from KEY to VALUE that keeps each value in its key.
// A key can be in only one at a time. A nil *$name is empty.
type $name struct{ n int }

func (t *$name) lookup(key KEY) (value VALUE, ok bool) {
	if t == nil || key == nil || key.OWNER != t {
		return value, false
	}
	return key.FIELD, true
}

func (t *$name) set(key KEY, value VALUE) {
	if key.OWNER != t {
		t.n++
	}
	key.OWNER, key.FIELD = t, value
}`

func fieldMethodSources() map[string]string {
	return map[string]string{
		"get": getSource,
		"delete": `func (t *$name) delete(key KEY) {
	if _, ok := t.lookup(key); ok {
		key.OWNER = nil
		t.n--
	}
}`,
		"len": `func (t *$name) len() int {
	if t == nil {
		return 0
	}
	return t.n
}`,
	}
}

func mapField(p *pass) {
	for _, g := range p.mapGroups() {
		key, ok := g.typ.Key().(*types.Pointer)
		if !ok || g.contained || len(g.makes) > 1 || g.denseIndex() != nil {
			continue
		}
		fix := g.begin("Keep the values of %s in its keys")
		// Nothing would list the structs that are in the map.
		if g.has("keys") {
			fix.Decline(obstacle.Use, g.name())
		}
		if call, ok := g.makes[0].Node().(*ast.CallExpr); ok && len(call.Args) == 2 && !g.canDrop(g.makes[0].Child(call.Args[1])) {
			fix.Abandon()
		}
		field := freeField(key, g.name(), edit.Join(functionName(g.makes[0]), g.name()))
		owner := freeField(key, field+"Owner")
		name := g.concreteHelper(fix, "fields", strings.NewReplacer("FIELD", field, "OWNER", owner).Replace(mapFieldSource+g.methodsUsed(fieldMethodSources())))
		p.addFields(fix, key.Elem(), func(pos token.Pos) string {
			return fmt.Sprintf("%s %s // valid only for %s\n%[3]s *%[4]s", field, fix.Type(pos, g.typ.Elem()), owner, name)
		})
		fix.Assume("No key of %s is nil, copied, compared by reflection, or in use by two such maps at once.", g.name())
		g.replace(fix, func(token.Pos) string { return name }, func(pos token.Pos, _ string) string { return fix.Builtin(pos, "new") + "(" + name + ")" })
		p.suggest(g.makes[0].Node(), kindMapAccess, g.name()+" hashes a pointer to find what could be a field", fix, g.cost()...)
	}
}

// canDrop reports whether the expression at c can go: it has no effects, and is not the last to use a variable.
func (p *pass) canDrop(c inspector.Cursor) bool {
	return p.Pure(c.Node()) && !slices.ContainsFunc(p.Objects(c.Node()), func(obj types.Object) bool {
		v, ok := obj.(*types.Var)
		return ok && v.Kind() == types.LocalVar && !slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool {
			return !c.Contains(use) && p.Access(use) == index.Read
		})
	})
}

// freeField returns an unexported name that no field or method of t has.
func freeField(t types.Type, candidates ...string) string {
	for i := 0; ; i++ {
		name := edit.Join(candidates[min(i, len(candidates)-1)])
		if i >= len(candidates) {
			name += fmt.Sprint(i - len(candidates) + 2)
		}
		var pkg *types.Package
		if named, ok := types.Unalias(pointed(t)).(*types.Named); ok {
			pkg = named.Obj().Pkg()
		}
		if obj, ambiguous, _ := types.LookupFieldOrMethod(t, true, pkg, name); obj == nil && ambiguous == nil {
			return name
		}
	}
}

// pointed returns what t points to, or t if it is no pointer.
func pointed(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// addFields puts lines at the end of a struct type of this package, which must be able to take them.
func (p *pass) addFields(fix *edit.Fix, t types.Type, lines func(pos token.Pos) string) {
	named, ok := t.(*types.Named)
	if !ok || named.TypeArgs() != nil {
		fix.Decline(obstacle.Type, types.TypeString(t, types.RelativeTo(p.Types)))
		return
	}
	def, ok := p.Def(named.Obj())
	if !ok {
		fix.Decline(obstacle.Exported, named.Obj().Name())
		return
	}
	fields, ok := def.Parent().Node().(*ast.TypeSpec).Type.(*ast.StructType)
	if !ok || p.needsItsLayout(named) {
		fix.Decline(obstacle.Use, named.Obj().Name())
		return
	}
	// Other packages may compare such a struct, or list its fields in a literal.
	if !p.Internal(named.Obj()) && !slices.ContainsFunc(slices.Collect(named.Underlying().(*types.Struct).Fields()), func(f *types.Var) bool { return !f.Exported() }) {
		fix.Decline(obstacle.Exported, named.Obj().Name())
	}
	fix.Insert(fields.Fields.Closing, "\n"+lines(fields.Pos())+"\n")
}

// needsItsLayout reports whether the package lists the fields of a struct type
// in order, compares its values, or converts them.
func (p *pass) needsItsLayout(t *types.Named) bool {
	for c := range p.Root.Preorder((*ast.CompositeLit)(nil), (*ast.BinaryExpr)(nil), (*ast.MapType)(nil), (*ast.CallExpr)(nil)) {
		var involved []ast.Expr
		switch n := c.Node().(type) {
		case *ast.CompositeLit:
			if len(n.Elts) > 0 && !index.Has(c.Child(n.Elts[0]), (*ast.KeyValueExpr)(nil)) {
				involved = []ast.Expr{n}
			}
		case *ast.BinaryExpr:
			involved = []ast.Expr{n.X}
		case *ast.MapType:
			involved = []ast.Expr{n.Key}
		case *ast.CallExpr:
			if x, ok := p.Conversion(n); ok && !types.IsInterface(p.Info.TypeOf(n)) {
				involved = []ast.Expr{n, x}
			}
		}
		for _, e := range involved {
			part := p.Info.TypeOf(e)
			if !isComparison(c) {
				part = pointed(part) // of an elided &T{…}, or a conversion of a pointer
			}
			if types.Identical(part, t) {
				return true
			}
		}
	}
	return false
}

func isComparison(c inspector.Cursor) bool {
	switch c.Node().(type) {
	case *ast.BinaryExpr, *ast.MapType:
		return true
	}
	return false
}
