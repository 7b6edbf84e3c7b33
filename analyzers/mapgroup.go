package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

// A mapGroup is a set of maps of one type that flow through the same places, and
// so must change their type together. A place is a variable, a parameter or a
// field that holds such a map, or a container: a slice or a map of them.
//
// The rules smallmap, densetable and mapfield replace the maps with pointers to a
// type that has the methods get, lookup, set, delete, len and keys.
type mapGroup struct {
	*pass
	typ     *types.Map
	blocked obstacle.Obstacle // the first use that no such type can serve

	places     []*types.Var
	spelled    []ast.Expr // where a declaration, or the making of a container, spells the map's type
	contained  bool       // some place is a container
	makes      []inspector.Cursor
	operations []mapOperation
	visited    map[inspector.Cursor]bool
}

// A mapOperation is one use of a map, by the method that serves it.
type mapOperation struct {
	method  string
	operand inspector.Cursor // the map
}

// mapGroups returns the groups of the empty maps that functions make.
func (p *pass) mapGroups() (groups []*mapGroup) {
	for c := range p.Root.Preorder((*ast.CallExpr)(nil), (*ast.CompositeLit)(nil)) {
		if _, ok := p.madeType(c).(*ast.MapType); !ok || !index.Func(c).Valid() || inTestFile(p.Fset, c.Node().Pos()) {
			continue
		}
		if slices.ContainsFunc(groups, func(g *mapGroup) bool { return slices.Contains(g.makes, c) }) || p.inReplacement(c) {
			continue
		}
		g := &mapGroup{pass: p, typ: p.TypeOf(c).(*types.Map), visited: map[inspector.Cursor]bool{}}
		g.source(c)
		g.use(c)
		if len(g.places) > 0 && g.has("set") {
			groups = append(groups, g)
		}
	}
	return groups
}

// inReplacement reports whether c is part of a type that stands in for a map, and has one to fall back on.
func (p *pass) inReplacement(c inspector.Cursor) bool {
	target, ok := index.Target(c, 0)
	if !ok {
		return false
	}
	sel, ok := target.Node().(*ast.SelectorExpr)
	return ok && sel.Sel.Name == "overflow"
}

// madeType returns T if c is make(T, …) or T{}.
func (p *pass) madeType(c inspector.Cursor) ast.Expr {
	if p.Callee(c.Node()) == "make" {
		return c.Unparen().Node().(*ast.CallExpr).Args[0]
	}
	return p.emptyType(c.Node())
}

func (g *mapGroup) block(kind obstacle.Kind, name string) {
	if g.blocked.Kind == "" {
		g.blocked = obstacle.Obstacle{Kind: kind, Name: name}
	}
}

func (g *mapGroup) name() string {
	if len(g.places) == 0 {
		return "the map"
	}
	return g.places[0].Name()
}

func (g *mapGroup) has(method string) bool {
	return slices.ContainsFunc(g.operations, func(op mapOperation) bool { return op.method == method })
}

func (g *mapGroup) isMember(t types.Type) bool {
	if pair, ok := t.(*types.Tuple); ok { // m, ok := container[key]
		t = pair.At(0).Type()
	}
	return types.Identical(t, g.typ)
}

// respell notes where the type of a place or a container names the map's type.
func (g *mapGroup) respell(typ ast.Expr) {
	if !g.isMember(g.Info.TypeOf(typ)) {
		g.contained = true
		switch container := typ.(type) {
		case *ast.ArrayType:
			typ = container.Elt
		case *ast.MapType:
			typ = container.Value
		}
	}
	// type set map[int]bool
	if _, ok := typ.(*ast.MapType); !ok || !g.isMember(g.Info.TypeOf(typ)) {
		g.block(obstacle.Type, g.name())
	} else if !slices.Contains(g.spelled, typ) {
		g.spelled = append(g.spelled, typ)
	}
}

// source takes in an expression whose value joins the group.
func (g *mapGroup) source(c inspector.Cursor) {
	c = c.Unparen()
	switch n := c.Node().(type) {
	case *ast.Ident:
		if v := g.Var(n); v != nil && v.Name() != "_" {
			g.place(v)
		}
	case *ast.SelectorExpr:
		g.source(c.Child(n.Sel))
	case *ast.IndexExpr:
		if !g.isMember(g.TypeOf(c)) { // a container within a container
			g.block(obstacle.Type, g.name())
		}
		g.source(c.Child(n.X))
	case *ast.SliceExpr:
		g.source(c.Child(n.X))
	default:
		g.made(c)
	}
}

func (g *mapGroup) made(c inspector.Cursor) {
	_, literal := g.madeType(c).(*ast.MapType)
	switch {
	case g.Callee(c.Node()) == "append":
		for _, arg := range c.Node().(*ast.CallExpr).Args {
			g.source(c.Child(arg))
		}
	case g.madeType(c) == nil:
		g.block(obstacle.Aliased, g.name())
	case !g.isMember(g.TypeOf(c)) || !literal:
		g.respell(g.madeType(c))
	case !slices.Contains(g.makes, c):
		g.makes = append(g.makes, c)
	}
}

func (g *mapGroup) place(v *types.Var) {
	if v = v.Origin(); slices.Contains(g.places, v) {
		return
	}
	g.places = append(g.places, v)
	def, ok := g.Def(v)
	if !ok || !g.canRetype(v, def) {
		g.block(obstacle.Exported, v.Name())
		return
	}
	switch decl := def.Parent().Node().(type) {
	case *ast.Field:
		g.respell(decl.Type)
		for _, other := range decl.Names { // a, b map[int]int
			g.place(g.Var(other))
		}
	case *ast.ValueSpec:
		if decl.Type != nil {
			g.respell(decl.Type)
			for _, other := range decl.Names {
				g.place(g.Var(other))
			}
		}
	case *ast.RangeStmt:
		g.source(def.Parent().Child(decl.X))
	}
	values, all := g.Stores(v)
	if _, ranged := def.Parent().Node().(*ast.RangeStmt); !all && (!ranged || !g.Fixed(v)) {
		g.block(obstacle.Captured, v.Name())
	}
	for _, value := range values {
		c, _ := g.Root.FindNode(value)
		g.source(c)
	}
	for _, use := range g.Uses(v) {
		if use.ParentEdgeKind() == edge.SelectorExpr_Sel {
			use = use.Parent()
		}
		g.use(use)
	}
}

// canRetype reports whether all the code that could depend on the type of v is in view.
func (g *mapGroup) canRetype(v *types.Var, def inspector.Cursor) bool {
	name := v.Name()
	switch v.Kind() {
	case types.LocalVar:
		return true
	case types.ParamVar:
		fn := index.Func(def)
		if !fn.Valid() {
			return false
		}
		if _, all := g.Callers(fn); !all {
			return false
		}
		if name = ""; fn == index.Decl(def) {
			name = functionName(def)
		}
	case types.FieldVar, types.PackageVar:
		if !g.Internal(v) || v.Embedded() {
			return false
		}
	default:
		g.block(obstacle.Escapes, name)
	}
	if g.Unseen(name) {
		g.block(obstacle.Unseen, name)
	}
	return true
}

// use takes in what is done with the map or container at c.
func (g *mapGroup) use(c inspector.Cursor) {
	if c = index.Outer(c); g.visited[c] {
		return
	}
	g.visited[c] = true
	parent, member := c.Parent(), g.isMember(g.TypeOf(c))
	switch c.ParentEdgeKind() {
	case edge.IndexExpr_X:
		if member {
			g.index(c)
		} else if g.isMember(g.TypeOf(parent)) {
			g.use(parent)
		} else { // of a named map type
			g.block(obstacle.Type, g.name())
		}
	case edge.SliceExpr_X:
		g.use(parent)
	case edge.AssignStmt_Lhs:
		assign := parent.Node().(*ast.AssignStmt)
		g.source(parent.ChildAt(edge.AssignStmt_Rhs, min(c.ParentEdgeIndex(), len(assign.Rhs)-1)))
	case edge.AssignStmt_Rhs, edge.ValueSpec_Values:
		target, _ := index.Target(c, 0)
		g.source(target)
	case edge.KeyValueExpr_Value, edge.CompositeLit_Elts:
		if field := g.FieldSet(c); field != nil {
			g.place(field)
		} else {
			g.block(obstacle.Escapes, g.name())
		}
	case edge.RangeStmt_X:
		if value := parent.Node().(*ast.RangeStmt).Value; member {
			g.operations = append(g.operations, mapOperation{"keys", c})
		} else if value != nil {
			g.source(parent.Child(value))
		}
	case edge.CallExpr_Args:
		g.argument(c, member)
	case edge.BinaryExpr_X, edge.BinaryExpr_Y, edge.KeyValueExpr_Key: // compared with nil, or named as a field
	default:
		g.block(obstacle.Escapes, g.name())
	}
}

func (g *mapGroup) index(m inspector.Cursor) {
	element, method := m.Parent(), "get"
	if pair, ok := g.TypeOf(index.Outer(element)).(*types.Tuple); ok {
		if method = "lookup"; !types.Identical(types.Default(pair.At(1).Type()), types.Typ[types.Bool]) {
			g.block(obstacle.Type, g.name())
		}
	}
	if g.Access(element) != index.Read {
		method = "set"
		assign, ok := element.Parent().Node().(*ast.AssignStmt)
		if ok && len(assign.Lhs) > 1 || !storedTo(element) || index.Outer(element) != element {
			g.block(obstacle.Shape, "")
		}
	}
	g.operations = append(g.operations, mapOperation{method, m})
}

func (g *mapGroup) argument(arg inspector.Cursor, member bool) {
	call := arg.Parent()
	switch name := g.Callee(call.Node()); {
	case name == "append":
		g.source(call)
		g.use(call)
	case (name == "len" || name == "delete") && member:
		g.operations = append(g.operations, mapOperation{name, arg})
	case name == "len" || name == "delete" || name == "cap":
	default:
		if fn, ok := g.Called(call); ok && g.Param(fn, arg) != nil {
			g.place(g.Param(fn, arg))
		} else {
			g.block(obstacle.Use, g.name())
		}
	}
}

// cost returns the code that makes and uses the maps.
func (g *mapGroup) cost() (nodes []ast.Node) {
	for _, made := range g.makes {
		nodes = append(nodes, made.Node())
	}
	for _, op := range g.operations {
		nodes = append(nodes, op.operand.Node())
	}
	return nodes
}

// begin considers the group, and starts a fix that has given up if the maps cannot be replaced.
func (g *mapGroup) begin(title string) *edit.Fix {
	g.consider(g.makes[0].Node(), kindMapAccess, g.cost()...)
	fix := g.editor.Fix(title, g.name())
	if g.blocked.Kind != "" {
		fix.Decline(g.blocked.Kind, g.blocked.Name)
	}
	// A loop over a copy of the keys would visit one that has been deleted.
	if g.has("keys") && g.has("delete") {
		fix.Decline(obstacle.Written, g.name())
	}
	for _, v := range g.places {
		if v.IsField() {
			fix.Assume("Nothing prints or compares the field %s by reflection.", v.Name())
		}
	}
	return fix
}

// replace gives the group the type *typ. construct spells a new value, given any size hint as an int.
func (g *mapGroup) replace(fix *edit.Fix, typ func(token.Pos) string, construct func(pos token.Pos, hint string) string) {
	if fix.Obstacle().Kind != "" {
		return
	}
	for _, spelled := range g.spelled {
		fix.Replace(spelled, "*"+typ(spelled.Pos()))
	}
	for _, made := range g.makes {
		hint, pos := "", made.Node().Pos()
		if call, ok := made.Node().(*ast.CallExpr); ok && len(call.Args) == 2 {
			if hint = fix.Text(call.Args[1]); !isInt(g.Info.TypeOf(call.Args[1])) {
				hint = fix.Builtin(pos, "int") + "(" + hint + ")"
			}
			g.refuseNested(fix, made)
		}
		fix.Replace(made.Node(), construct(pos, hint))
	}
	for _, op := range g.operations {
		g.rewriteOperation(fix, op)
	}
}

// refuseNested gives up if code that is spelled anew holds a use which must be rewritten too.
func (g *mapGroup) refuseNested(fix *edit.Fix, code inspector.Cursor, except ...inspector.Cursor) {
	if slices.ContainsFunc(g.operations, func(op mapOperation) bool { return code.Contains(op.operand) && !slices.Contains(except, op.operand) }) {
		fix.Abandon()
	}
}

// rewriteOperation edits single tokens where it can, so that operations may nest.
func (g *mapGroup) rewriteOperation(fix *edit.Fix, op mapOperation) {
	use, m := op.operand.Parent(), op.operand.Node()
	// m[k] + fill(m) reads the map after the call, and m.get(k) + fill(m) before it.
	if op.method != "set" && op.method != "keys" && g.EffectAfter(use) {
		fix.Decline(obstacle.Order, g.name())
	}
	switch n := use.Node().(type) {
	case *ast.CallExpr:
		fix.ReplaceRange(n.Pos(), m.Pos(), "")
		next := n.Rparen
		if len(n.Args) > 1 {
			next = n.Args[1].Pos()
		}
		fix.ReplaceRange(m.End(), next, "."+op.method+"(")
	case *ast.RangeStmt:
		g.rewriteRange(fix, use)
	case *ast.IndexExpr:
		fix.ReplaceRange(n.Lbrack, n.Lbrack+1, "."+op.method+"(")
		if op.method == "set" {
			g.rewriteStore(fix, op.operand)
		} else {
			fix.ReplaceRange(n.Rbrack, n.End(), ")")
		}
	}
}

func (g *mapGroup) rewriteStore(fix *edit.Fix, m inspector.Cursor) {
	element, stmt := m.Parent().Node().(*ast.IndexExpr), m.Parent().Parent()
	assign, ok := stmt.Node().(*ast.AssignStmt)
	if ok && assign.Tok == token.ASSIGN {
		fix.ReplaceRange(element.Rbrack, assign.Rhs[0].Pos(), ", ")
		fix.Insert(assign.End(), ")")
		return
	}
	// m[next()]++ would call next twice, and m[k] += fill(m) would read the map too soon.
	if !g.Pure(element) || ok && !g.Effects.Pure(assign.Rhs[0]) {
		fix.Decline(obstacle.Order, g.name())
	}
	g.refuseNested(fix, m.Parent(), m)
	old := ", " + fix.Operand(element.X) + ".get(" + fix.Text(element.Index) + ") "
	if !ok {
		fix.ReplaceRange(element.Rbrack, stmt.Node().End(), old+stmt.Node().(*ast.IncDecStmt).Tok.String()[:1]+" 1)")
		return
	}
	opening, closing := "", ")"
	if _, compound := assign.Rhs[0].(*ast.BinaryExpr); compound {
		opening, closing = "(", "))"
	}
	fix.ReplaceRange(element.Rbrack, assign.Rhs[0].Pos(), old+strings.TrimSuffix(assign.Tok.String(), "=")+" "+opening)
	fix.Insert(assign.End(), closing)
}

func (g *mapGroup) rewriteRange(fix *edit.Fix, loop inspector.Cursor) {
	n := loop.Node().(*ast.RangeStmt)
	// for k := range m { return k } may be meant to pick a key at random.
	if body := index.Statements(index.Body(loop)); len(body) > 0 && g.Leaves(body[len(body)-1]) && !isContinue(body[len(body)-1]) {
		fix.Decline(obstacle.Order, g.name())
	}
	fix.Insert(n.X.End(), ".keys()")
	if index.IsBlank(n.Value) {
		if n.Key != nil && n.Value == nil {
			fix.Insert(n.Key.Pos(), "_, ")
		} else if n.Key != nil {
			fix.Abandon()
		}
		return
	}
	// The value is looked up by its key, which fails for NaN.
	if effects.AnyPart(g.typ.Key(), func(t types.Type) bool { return types.IsInterface(t) || index.Is(t, types.IsFloat|types.IsComplex) }) {
		fix.Decline(obstacle.Type, g.name())
	}
	value, m := g.Var(n.Value), g.Var(n.X)
	if n.Tok != token.DEFINE || !g.Fixed(m) || g.Captured(value) || !g.Private(value) || g.declaredIn(index.Body(loop), value.Name()) {
		fix.Decline(obstacle.Use, g.name())
		return
	}
	key := fix.Text(n.Key)
	if index.IsBlank(n.Key) {
		key = fix.Local(loop, "key", "k")
	}
	if !g.editor.Movable(n.X, n.Body.Lbrace+1) {
		fix.Decline(obstacle.Shadowed, m.Name())
	}
	fix.ReplaceRange(n.Key.Pos(), n.Value.End(), "_, "+key)
	fix.Prepend(index.Body(loop), value.Name()+" := "+m.Name()+".get("+key+")")
}

// methodsUsed returns the source of those of some optional methods that the group calls.
func (g *mapGroup) methodsUsed(sources map[string]string) string {
	var text strings.Builder
	for _, method := range []string{"get", "delete", "len", "keys"} {
		if g.has(method) || method == "get" && g.needsGet() {
			text.WriteString("\n\n" + sources[method])
		}
	}
	return text.String()
}

// needsGet reports whether an update such as m[k]++, or a range over values, reads by key.
func (g *mapGroup) needsGet() bool {
	return slices.ContainsFunc(g.operations, func(op mapOperation) bool {
		loop, ranged := op.operand.Parent().Node().(*ast.RangeStmt)
		return ranged && loop.Value != nil || op.method == "set" && g.Access(op.operand.Parent()) == index.Modified
	})
}

// concreteHelper adds a type for the group alone. In source, KEY and VALUE stand for the map's types.
func (g *mapGroup) concreteHelper(fix *edit.Fix, suffix, source string) string {
	user := g.makes[0]
	top := g.File(user.Node().Pos()).Name.Pos()
	source = strings.NewReplacer("KEY", fix.Type(top, g.typ.Key()), "VALUE", fix.Type(top, g.typ.Elem())).Replace(source)
	// A name of its own keeps another group's helper, with other methods, from being taken for this one.
	name := edit.Join(g.name(), suffix)
	for n := 2; g.Types.Scope().Lookup(name) != nil; n++ {
		name = edit.Join(functionName(user), g.name(), suffix) + strings.Repeat("2", n-2)
	}
	return fix.Helper(user, name, source)
}
