package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/alias"
	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

func poolRule() *analysis.Analyzer {
	return newRule("pool", `take a call's scratch object from a sync.Pool

	var buf bytes.Buffer    =>    buf := getRenderBuf()
	                              defer putRenderBuf(buf)

The object is a buffer, a slice, a map, a struct, or something with a Reset
method, such as a compressor. Nothing that points into it may outlive the call;
if it is lent to code that cannot be seen, that is an assumption. It starts each
use as a new one would, and one that has grown large is not kept.`, pool)
}

// maxPooledBytes keeps one large input from tying up memory in a pool. Package fmt has the same limit.
const maxPooledBytes = 64 << 10

// A pooling is an object that is being moved to a pool.
type pooling struct {
	*pass
	fix  *edit.Fix
	at   inspector.Cursor // the expression that makes it, or else the variable's name
	stmt inspector.Cursor
	v    *types.Var // that stmt declares; nil if the object has no name yet
	top  token.Pos  // a position at package level in its file

	name           string // of the local variable
	pool, get, put string
}

func pool(p *pass) {
	for c := range p.Root.Preorder((*ast.CallExpr)(nil), (*ast.UnaryExpr)(nil), (*ast.CompositeLit)(nil), (*ast.Ident)(nil)) {
		// A defer in a loop would hold one object for each iteration.
		if !index.Func(c).Valid() || index.InLoop(c) || !index.Stmt(c).Valid() {
			continue
		}
		o := &pooling{pass: p, at: c, stmt: index.Stmt(c)}
		if !o.findVariable() || !p.mayRepeat(c) || p.managesPool(c) || index.HasGoto(c) {
			continue
		}
		o.top, o.fix = p.File(c.Node().Pos()).Name.Pos(), p.editor.Fix("Take it from a sync.Pool")
		if cost := o.plan(); cost != nil {
			p.consider(c.Node(), kindAllocation, cost...)
			p.suggest(c.Node(), kindAllocation, "this scratch object is allocated anew for every call", o.fix, cost...)
		}
	}
}

// findVariable reports whether the object is declared by its statement, or could be just before it.
func (o *pooling) findVariable() bool {
	if id, ok := o.at.Node().(*ast.Ident); ok {
		o.v, _ = o.Info.Defs[id].(*types.Var)
		d, ok := o.Declaration(o.v)
		return ok && (!d.Value.Valid() || literalOf(d) == d.Value && isStruct(o.v.Type()))
	}
	if !isSimple(o.stmt) && o.at.ParentEdgeKind() != edge.ValueSpec_Values || index.Func(o.stmt) != index.Func(o.at) {
		return false
	}
	if v := o.TargetVar(o.at); v != nil {
		def, _ := o.Def(v)
		d, _ := o.AnyDeclaration(v)
		o.v = v
		if !index.IsLocal(v) || !o.stmt.Contains(def) {
			return false
		}
		return d.Type == nil && (!d.Shared || isTuple(o.TypeOf(o.at)))
	}
	// It is an argument or the receiver of the call that the statement is about.
	call := o.at.Parent()
	if o.at.ParentEdgeKind() == edge.SelectorExpr_X {
		call = call.Parent()
	}
	_, isCall := call.Node().(*ast.CallExpr)
	return isCall && call.Parent() == o.stmt && o.Callee(call.Node()) != "append"
}

func isStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok
}

// managesPool reports whether c is in a function that fills a pool, or that a pool calls.
func (p *pass) managesPool(c inspector.Cursor) bool {
	return slices.ContainsFunc(p.Calls("(*sync.Pool).Get"), index.Decl(c).Contains)
}

// plan builds the fix for the kind of object at hand, and returns its cost, or nil if it is of no such kind.
func (o *pooling) plan() []ast.Node {
	t := o.TypeOf(o.at)
	_, declared := o.at.Node().(*ast.Ident)
	switch lit := literalOf(index.Declaration{Value: o.at}); {
	case index.TypeName(pointed(t)) == "bytes.Buffer":
		return o.buffer()
	case declared && isSlice(t):
		return o.grownSlice()
	case declared:
		return o.object(o.v.Type(), effects.Merge(o.Effects.UsesOfAddress(o.v)))
	case isMap(t) && o.madeType(o.at) != nil:
		return o.table()
	case isSlice(t) && o.Callee(o.at.Node()) == "make":
		return o.sizedSlice()
	case lit.Valid() && lit != o.at && isStruct(pointed(t)), o.Callee(o.at.Node()) == "new" && isStruct(pointed(t)):
		return o.object(pointed(t), o.fate())
	case lit == o.at && isSlice(t) && o.v == nil:
		return o.sliceLiteral()
	}
	return o.constructed()
}

func (o *pooling) fate() effects.Fate { return effects.Merge(o.uses()) }

func (o *pooling) uses() []effects.Use {
	if _, declared := o.at.Node().(*ast.Ident); declared {
		return o.Effects.UsesOfAddress(o.v)
	}
	if lit := literalOf(index.Declaration{Value: o.at}); lit.Valid() {
		return o.Effects.UsesOf(lit.Node().(ast.Expr))
	}
	return o.Effects.UsesOf(o.at.Node().(ast.Expr))
}

// begin chooses the names, and checks that the object dies with the call.
func (o *pooling) begin(noun string, fate effects.Fate) {
	if o.v != nil {
		o.name = o.v.Name()
	} else {
		o.name = o.fix.Local(o.stmt.Parent(), edit.Join(noun), edit.Join("pooled", noun))
	}
	if len(o.name) > 2 { // a shorter name says nothing at package level
		noun = o.name
	}
	function := functionName(o.at)
	// Many types have a String method.
	if fn, ok := index.Decl(o.at).Node().(*ast.FuncDecl); ok && fn.Recv != nil && len(o.Methods(fn.Name.Name)) > 1 {
		function = edit.Join(typeNoun(o.Info.TypeOf(fn.Recv.List[0].Type)), function)
	}
	o.pool = o.fix.Global(o.at, edit.Join(function, noun, "pool"))
	o.get, o.put = o.fix.Global(o.at, edit.Join("get", function, noun)), o.fix.Global(o.at, edit.Join("put", function, noun))
	// return buf.Bytes()
	if fate.Outlives() {
		o.fix.Decline(obstacle.Escapes, o.name)
	}
	if o.mayBeDeferredTo() {
		o.fix.Decline(obstacle.Order, o.name)
	}
	if fate.Compared {
		o.fix.Decline(obstacle.Identity, o.name)
	}
	if fate.Unseen != "" {
		o.fix.Assume("%s neither keeps nor returns the %s that it is lent.", fate.Unseen, o.name)
	}
}

// mayBeDeferredTo reports whether a call that is deferred earlier, and so runs
// after the release, could reach the object through a local variable.
func (o *pooling) mayBeDeferredTo() bool {
	for deferred := range index.Func(o.at).Preorder((*ast.DeferStmt)(nil)) {
		if deferred.Index() < o.stmt.Index() && slices.ContainsFunc(o.Objects(deferred.Node()), func(obj types.Object) bool {
			v, _ := obj.(*types.Var)
			if !index.IsLocal(v) || index.Flat(v.Type()) || isError(v.Type()) {
				return false
			}
			// To store the object in what a caller or a callee made counts as keeping it.
			d, ok := o.AnyDeclaration(v)
			return !o.Fixed(v) || ok && (!d.Value.Valid() || o.allocation(d.Value.Node().(ast.Expr)) != nil)
		}) {
			return true
		}
	}
	return false
}

// declare adds the pool and its two functions. In them, POOL stands for the pool.
func (o *pooling) declare(get, put string) {
	text := fmt.Sprintf("var POOL %s\n\nfunc %s%s\n", o.fix.Import(o.top, "sync", "Pool"), o.get, get)
	if put != "" {
		text += fmt.Sprintf("\nfunc %s%s\n", o.put, put)
	} else {
		o.put = o.pool + ".Put"
	}
	o.fix.InsertBefore(index.Decl(o.at), strings.ReplaceAll(text, "POOL", o.pool))
}

// acquire puts a call of the get function in place of the object, and defers its release.
func (o *pooling) acquire(args string) {
	call, release := o.get+"("+args+")", "defer "+o.put+"("+o.name+")"
	if o.v == nil {
		// f(g(), &T{x}) would read x before g has run.
		for c := range o.stmt.Preorder((*ast.CallExpr)(nil)) {
			if !c.Contains(o.at) && !o.Effects.Pure(c.Node()) {
				o.fix.Decline(obstacle.Order, o.name)
			}
		}
		o.fix.InsertBefore(o.stmt, o.name+" := "+call+"\n"+release)
		return
	}
	if o.at.Node().Pos() == o.v.Pos() {
		o.fix.Overwrite(o.stmt.Node().Pos(), o.stmt.Node().End(), o.name+" := "+call)
		o.usePointer(o.fix, o.v)
	} else {
		o.fix.Overwrite(o.at.Node().Pos(), o.at.Node().End(), call)
	}
	o.fix.InsertAfter(o.stmt, release)
}

// costOfUses returns the object and the statements that use it, where it may grow.
func (o *pooling) costOfUses() []ast.Node {
	nodes := []ast.Node{o.at.Node()}
	if o.v != nil {
		for _, use := range o.Uses(o.v) {
			nodes = append(nodes, use.Node())
		}
	}
	return nodes
}

func (o *pooling) buffer() []ast.Node {
	if o.v == nil || !o.isEmptyBuffer() {
		return nil
	}
	uses := o.uses()
	for _, use := range o.Uses(o.v) {
		call := use.Parent().Parent()
		switch name := strings.TrimPrefix(o.Callee(call.Node()), "(*bytes.Buffer)."); {
		case use.ParentEdgeKind() != edge.SelectorExpr_X:
		case name == "Cap" || name == "Available":
			o.fix.Decline(obstacle.Capacity, o.v.Name())
		case name == "Bytes" && isReturn(call.Parent()) && !index.Has(index.Func(use), (*ast.DeferStmt)(nil)) && !o.EffectAfter(call):
			// The caller gets a copy, which takes one allocation where growing took several.
			uses = slices.DeleteFunc(uses, func(u effects.Use) bool { return u.Pos == call.Node().(*ast.CallExpr).Lparen })
			pos := call.Node().Pos()
			o.fix.Replace(call.Node(), fmt.Sprintf("%s([]%s(nil), %s...)", o.fix.Builtin(pos, "append"), o.fix.Builtin(pos, "byte"), o.fix.Text(call.Node())))
			if !o.nilWhileEmpty() {
				o.fix.AssumeOfInput("The callers of %s treat a nil result as they do an empty one.", functionName(use))
			}
		}
	}
	// A copy of the struct would share its bytes.
	if isStruct(o.v.Type()) && slices.ContainsFunc(o.Uses(o.v), func(use inspector.Cursor) bool { return o.Access(use) != index.Addressed }) {
		o.fix.Decline(obstacle.Aliased, o.v.Name())
	}
	o.begin("buffer", effects.Merge(uses))
	typ := o.fix.Import(o.top, "bytes", "Buffer")
	o.declare(
		fmt.Sprintf("() *%s {\nif b, ok := POOL.Get().(*%[1]s); ok {\nreturn b\n}\nreturn new(%[1]s)\n}", typ),
		fmt.Sprintf("(b *%s) {\nif b.Cap() <= %d<<10 { // a larger one would tie up memory\nb.Reset()\nPOOL.Put(b)\n}\n}", typ, maxPooledBytes>>10))
	o.acquire("")
	return o.costOfUses()
}

func (o *pooling) isEmptyBuffer() bool {
	switch n := o.at.Node().(type) {
	case *ast.CompositeLit: // its variable stands for it
		return false
	case *ast.CallExpr:
		if o.Callee(n) != "bytes.NewBuffer" {
			return o.Callee(n) == "new" && o.Info.Types[n.Args[0]].IsType()
		}
		room, _ := n.Args[0].(*ast.CallExpr)
		return o.Info.Types[n.Args[0]].IsNil() || room != nil && o.Callee(room) == "make" && o.IsInt(room.Args[1], 0) && o.canDrop(o.at.Child(room))
	case *ast.UnaryExpr:
		return literalOf(index.Declaration{Value: o.at}).Valid()
	}
	return isStruct(o.v.Type())
}

// nilWhileEmpty reports whether the buffer's bytes are nil until something is
// in them: it starts with no room, and is only written to.
func (o *pooling) nilWhileEmpty() bool {
	if call, ok := o.at.Node().(*ast.CallExpr); ok && o.Callee(call) != "new" && !o.Info.Types[call.Args[0]].IsNil() {
		return false
	}
	return !slices.ContainsFunc(o.Uses(o.v), func(use inspector.Cursor) bool {
		for call := range use.Enclosing((*ast.CallExpr)(nil)) {
			name := o.Callee(call.Node())
			name = name[strings.LastIndex(name, ".")+1:]
			return !slices.ContainsFunc([]string{"Write", "Fprint", "NewEncoder", "NewWriter", "Bytes", "Len", "String"}, func(prefix string) bool {
				return strings.HasPrefix(name, prefix) && name != "WriteTo"
			})
		}
		return true
	})
}

// object handles a struct that is on the heap only because it is lent to an interface.
func (o *pooling) object(t types.Type, fate effects.Fate) []ast.Node {
	if !fate.Heap || fate.Outlives() || !isStruct(t) || holdsLock(t) || o.Sizeof(t) == 0 {
		return nil
	}
	o.begin(typeNoun(t), fate)
	typ := o.fix.Type(o.top, t)
	value := o.fix.Zero(o.at.Node().Pos(), t)
	if d, _ := o.Declaration(o.v); d.Value.Valid() && literalOf(d).Valid() {
		value = o.fix.Text(literalOf(d).Node())
	} else if lit := literalOf(index.Declaration{Value: o.at}); lit.Valid() {
		value = o.fix.Text(lit.Node())
	} else if call, ok := o.at.Node().(*ast.CallExpr); ok && !o.Info.Types[call.Args[0]].IsType() {
		o.fix.Abandon()
	}
	o.declareHolder(typ)
	if o.acquire(value); o.v == nil {
		o.fix.Replace(o.at.Node(), o.name)
	}
	return []ast.Node{o.at.Node()}
}

// declareHolder declares the functions for a struct or an array that is set as a whole.
func (o *pooling) declareHolder(typ string) {
	o.declare(
		fmt.Sprintf("(value %s) *%[1]s {\np, ok := POOL.Get().(*%[1]s)\nif !ok {\np = new(%[1]s)\n}\n*p = value\nreturn p\n}", typ),
		fmt.Sprintf("(p *%s) {\n*p = %[1]s{} // so that the pool keeps nothing else alive\nPOOL.Put(p)\n}", typ))
}

// sliceLiteral handles an argument such as []Record{r}.
func (o *pooling) sliceLiteral() []ast.Node {
	lit, fate := o.at.Node().(*ast.CompositeLit), o.fate()
	slice, ok := o.TypeOf(o.at).(*types.Slice)
	keyed := slices.ContainsFunc(lit.Elts, func(e ast.Expr) bool { _, ok := e.(*ast.KeyValueExpr); return ok })
	if !ok || keyed || len(lit.Elts) == 0 || !fate.Heap || fate.Outlives() {
		return nil
	}
	o.begin(typeNoun(slice.Elem())+"s", fate)
	o.declareHolder(o.fix.Type(o.top, types.NewArray(slice.Elem(), int64(len(lit.Elts)))))
	o.acquire(fmt.Sprintf("[%d%s", len(lit.Elts), strings.TrimPrefix(o.fix.Text(lit), "[")))
	if _, spelled := lit.Type.(*ast.ArrayType); !spelled {
		o.fix.Abandon()
	}
	o.fix.Replace(lit, o.name+"[:]")
	return []ast.Node{lit}
}

// sizedSlice handles make([]T, n) and make([]T, n, c). The slice gets the same length, capacity and contents.
func (o *pooling) sizedSlice() []ast.Node {
	call, fate := o.at.Node().(*ast.CallExpr), o.fate()
	slice, ok := o.TypeOf(o.at).(*types.Slice)
	size := call.Args[len(call.Args)-1]
	if !ok || o.v == nil || o.IsInt(size, 0) || fate.Returned || o.at.ParentEdgeKind() != edge.AssignStmt_Rhs {
		return nil
	}
	if n, constant := o.Int(size); constant && !fate.Heap && n*o.Sizeof(slice.Elem()) <= maxStackBytes {
		return nil
	}
	// The maps in such a slice cost far more than it does, and smallmap needs it as it is.
	if isMap(slice.Elem()) {
		return nil
	}
	o.begin("scratch", fate)
	if seen, ok := o.observedLength(o.stmt, ast.NewIdent(o.name)); ok && int64(seen.Quantile(0.5)) > o.maxLength(slice.Elem(), size) {
		o.fix.Decline(obstacle.NoGain, o.name)
	}
	var args []string
	for _, arg := range call.Args[1:] {
		if args = append(args, o.fix.Text(arg)); !isInt(o.Info.TypeOf(arg)) {
			o.fix.Decline(obstacle.Type, types.ExprString(arg))
		}
	}
	params, room := "n", "n"
	if len(args) == 2 {
		params, room = "n, room", "room"
	}
	typ := o.fix.Type(o.top, slice)
	o.declare(
		fmt.Sprintf("(%s int) (%s, *%[2]s) {\np, ok := POOL.Get().(*%[2]s)\nif !ok || len(*p) < %[3]s {\ns := make(%[2]s, %[3]s)\nreturn s[:n], &s\n}\ns := (*p)[:%[3]s:%[3]s]\n%[4]s\nreturn s[:n], p\n}",
			params, typ, room, o.clearing("s", slice.Elem())),
		fmt.Sprintf("(p *%s) {\nif len(*p) <= %d { // a larger one would tie up memory\nPOOL.Put(p)\n}\n}", typ, o.maxLength(slice.Elem(), size)))
	holder := o.fix.Local(o.stmt.Parent(), edit.Join(o.name, "holder"))
	o.fix.Replace(o.stmt.Node(), fmt.Sprintf("%s, %s := %s(%s)", o.name, holder, o.get, strings.Join(args, ", ")))
	o.fix.InsertAfter(o.stmt, "defer "+o.put+"("+holder+")")
	return []ast.Node{call}
}

// maxLength is the length of the longest slice to keep, which is never less than a constant size.
func (o *pooling) maxLength(elem types.Type, size ast.Expr) int64 {
	n, _ := o.Int(size)
	return max(n, maxPooledBytes/max(1, o.Sizeof(elem)))
}

func (o *pooling) clearing(slice string, elem types.Type) string {
	if o.Allows(o.top, "go1.21") {
		return o.fix.Builtin(o.top, "clear") + "(" + slice + ")"
	}
	return fmt.Sprintf("for i := range %s {\n%[1]s[i] = %s\n}", slice, o.fix.Zero(o.top, elem))
}

// grownSlice handles "var s []T" that a loop appends to. The pool gets it back at its final capacity.
func (o *pooling) grownSlice() []ast.Node {
	usage := alias.Of(o.Package, o.v)
	slice, ok := o.v.Type().(*types.Slice)
	grows := slices.ContainsFunc(o.Uses(o.v), func(use inspector.Cursor) bool { return storedTo(use) && index.InLoop(use) })
	if !ok || !grows || usage&alias.Appended == 0 || usage&alias.Escapes != 0 {
		return nil
	}
	o.begin("scratch", effects.Fate{})
	// s = other; t := s; s = s[:cap(s)]
	if usage&(alias.Replaced|alias.Shared|alias.Stretched) != 0 {
		o.fix.Decline(obstacle.Aliased, o.name)
	}
	typ, forget := o.fix.Type(o.top, slice), ""
	if !index.Flat(slice.Elem()) {
		forget = o.clearing("s", slice.Elem()) + "\n"
	}
	o.declare(
		fmt.Sprintf("() *%s {\nif p, ok := POOL.Get().(*%[1]s); ok {\nreturn p\n}\nreturn new(%[1]s)\n}", typ),
		fmt.Sprintf("(p *%s, s %[1]s) {\nif cap(s) <= %d { // a larger one would tie up memory\n%s*p = s[:0]\nPOOL.Put(p)\n}\n}", typ, o.maxLength(slice.Elem(), nil), forget))
	holder := o.fix.Local(o.stmt.Parent(), edit.Join(o.name, "holder"))
	o.fix.Replace(o.stmt.Node(), fmt.Sprintf("%s := %s()\n%s := *%[1]s", holder, o.get, o.name))
	o.fix.InsertAfter(o.stmt, fmt.Sprintf("defer func() { %s(%s, %s) }()", o.put, holder, o.name))
	return o.costOfUses()
}

// table handles a map that a loop fills.
func (o *pooling) table() []ast.Node {
	const maxPooledKeys = 1024 // clearing takes time in proportion to the largest size that a map has had
	fate := o.fate()
	if o.v == nil || fate.Returned || fate.Written == "" || !slices.ContainsFunc(o.Uses(o.v), index.InLoop) {
		return nil
	}
	o.begin("map", fate)
	typ, param, arg, hint := o.fix.Type(o.top, o.v.Type()), "", "", ""
	if call, ok := o.at.Node().(*ast.CallExpr); ok && len(call.Args) == 2 {
		if param, arg, hint = "n int", o.fix.Text(call.Args[1]), ", n"; !isInt(o.Info.TypeOf(call.Args[1])) {
			o.fix.Decline(obstacle.Type, arg)
		}
	}
	empty := "clear(m)"
	if !o.Allows(o.top, "go1.21") {
		empty = "for key := range m {\ndelete(m, key)\n}"
		// delete cannot remove NaN.
		if !index.Is(o.v.Type().Underlying().(*types.Map).Key(), types.IsInteger|types.IsString) {
			o.fix.Require(o.top, "go1.21")
		}
	}
	o.declare(
		fmt.Sprintf("(%s) %s {\nif m, ok := POOL.Get().(%[2]s); ok {\nreturn m\n}\nreturn make(%[2]s%s)\n}", param, typ, hint),
		fmt.Sprintf("(m %s) {\nif len(m) <= %d { // a larger one would be slow to clear for ever after\n%s\nPOOL.Put(m)\n}\n}", typ, maxPooledKeys, empty))
	o.acquire(arg)
	return o.costOfUses()
}
