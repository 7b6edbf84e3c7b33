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

func batchAllocRule() *analysis.Analyzer {
	return newRule("batchalloc", `make one allocation for many small ones

	                                var nodes slab[node]
	for … {                   =>    for … {
		n := &node{id: i}               n := nodes.add(node{id: i})

A slab hands out the elements of a larger array. It serves a loop, or the
methods of a parser or the like. Strings that a loop cuts from one byte slice
share one copy of it. A single survivor keeps its whole array alive, so this is a
suggestion unless none can outlive the function.`, batchAlloc)
}

// In slabSource, [T any] and [T] go for a module without generics.
const slabSource = `// A $name allocates many small values of type T at a time.
// One that stays in use keeps its whole array alive. The zero $name is ready to use.
type $name[T any] struct {
	free []T
	size int // of the last array
}

// take returns n zero values, with no spare capacity.
func (s *$name[T]) take(n int) []T {
	if n <= 0 || n > 256 {
		return make([]T, n)
	}
	if n > len(s.free) {
		if s.size < 64*n {
			s.size = 2*s.size + n
		}
		s.free = make([]T, s.size)
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

func (s *$name[T]) new() *T { return &s.take(1)[0] }

func (s *$name[T]) add(value T) *T {
	p := s.new()
	*p = value
	return p
}`

// maxBatchedBytes is the size from which clearing an object costs more than allocating it.
const maxBatchedBytes = 256

// A smallObject is an allocation that a slab could make: new(T), &T{…},
// make([]T, n), or the declaration of a variable that escapes.
type smallObject struct {
	at   inspector.Cursor
	elem types.Type
	v    *types.Var // if it is a variable
	fate effects.Fate
}

func batchAlloc(p *pass) {
	type owner struct {
		loop     inspector.Cursor
		confined bool
		receiver types.Type
	}
	var owners []owner
	objects := map[owner][]smallObject{}
	for c := range p.Root.Preorder((*ast.CallExpr)(nil), (*ast.UnaryExpr)(nil), (*ast.Ident)(nil)) {
		object, ok := p.smallObjectAt(c)
		if !ok {
			continue
		}
		o := owner{receiver: p.workingReceiver(c)}
		if loop := outermostLoop(c); loop.Valid() && p.repeated(c) {
			o = owner{loop: loop, confined: p.isConfined(object)}
		} else if o.receiver == nil || !object.fate.Outlives() {
			continue
		}
		if objects[o] == nil {
			owners = append(owners, o)
		}
		objects[o] = append(objects[o], object)
	}
	for _, o := range owners {
		if o.receiver != nil {
			p.batchInReceiver(o.receiver, objects[o])
		} else {
			p.batchInLoop(o.loop, objects[o], o.confined)
		}
	}
	for loop := range p.Root.Preorder((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		if !index.InLoop(loop) && !slices.Contains(owners, owner{loop: loop}) {
			p.batchInLoop(loop, nil, false)
		}
	}
}

func outermostLoop(c inspector.Cursor) (outermost inspector.Cursor) {
	for loop := index.Loop(c); loop.Valid(); loop = index.Loop(loop) {
		outermost = loop
	}
	return outermost
}

func (p *pass) smallObjectAt(c inspector.Cursor) (smallObject, bool) {
	o := smallObject{at: c}
	if !index.Func(c).Valid() || !index.InLoop(c) && p.workingReceiver(c) == nil {
		return o, false
	}
	switch n := c.Node().(type) {
	case *ast.Ident:
		v, _ := p.Info.Defs[n].(*types.Var)
		if _, ok := p.Declaration(v); !ok || !p.movesToHeap(v) {
			return o, false
		}
		o.v, o.elem, o.fate = v, v.Type(), effects.Merge(p.Effects.UsesOfAddress(v))
	case *ast.UnaryExpr:
		if _, literal := n.X.(*ast.CompositeLit); !literal {
			return o, false
		}
		o.elem, o.fate = p.Info.TypeOf(n.X), p.Effects.FateOf(n.X, false)
	case *ast.CallExpr:
		if p.Callee(n) == "new" && p.Info.Types[n.Args[0]].IsType() {
			o.elem = p.Info.TypeOf(n.Args[0])
		} else if slice, ok := p.TypeOf(c).(*types.Slice); ok && p.Callee(n) == "make" && p.isSizedOnce(n) {
			o.elem = slice.Elem()
		} else {
			return o, false
		}
		o.fate = p.Effects.FateOf(n, false)
	}
	// An object that is made once on the way out, or only to report a failure, is not one of many.
	stmt := index.Stmt(c)
	last, _ := stmt.Parent().LastChild()
	if p.givesUp(stmt) || index.InLoop(c) && p.Leaves(last) && !isContinue(last) {
		return o, false
	}
	size := p.Sizeof(o.elem)
	return o, (o.fate.Heap || o.fate.Returned) && 0 < size && size <= maxBatchedBytes && !holdsLock(o.elem)
}

// isSizedOnce reports whether call is make([]T, n) or make([]T, 0, n), with an int that is not 0.
func (p *pass) isSizedOnce(call *ast.CallExpr) bool {
	size := call.Args[len(call.Args)-1]
	return isInt(p.Info.TypeOf(size)) && !p.IsInt(size, 0) && (len(call.Args) == 2 || p.IsInt(call.Args[1], 0))
}

// workingReceiver returns T if c is in a method of *T, and T looks like the
// state of one job: it is a struct without locks that its methods change.
func (p *pass) workingReceiver(c inspector.Cursor) types.Type {
	decl, ok := index.Func(c).Node().(*ast.FuncDecl)
	if !ok || decl.Recv == nil {
		return nil
	}
	recv := p.Signature(index.Func(c)).Recv()
	t := pointed(recv.Type())
	s, ok := t.Underlying().(*types.Struct)
	if !ok || t == recv.Type() || p.editor.Lookup(c.Node().Pos(), recv.Name()) != recv || holdsLock(t) || strings.HasPrefix(s.String(), "struct{free []") {
		return nil
	}
	if !p.changedByMethods(s) {
		return nil
	}
	return t
}

// changedByMethods reports whether some method assigns to a field of s through its receiver.
func (p *pass) changedByMethods(s *types.Struct) bool {
	return slices.ContainsFunc(slices.Collect(s.Fields()), func(field *types.Var) bool {
		return slices.ContainsFunc(p.Uses(field), func(use inspector.Cursor) bool {
			sel, ok := use.Parent().Node().(*ast.SelectorExpr)
			return ok && p.Var(sel.X) != nil && p.Var(sel.X).Kind() == types.RecvVar && storedTo(use.Parent())
		})
	})
}

// isConfined reports whether no such object can outlive its function, so that
// its neighbours die with it. Memory that lives on must have a type that can lead to it.
func (p *pass) isConfined(o smallObject) bool {
	fn := index.Func(o.at)
	// for { … } may run for ever, with a few of its objects always in use.
	if loop, ok := outermostLoop(o.at).Node().(*ast.ForStmt); ok && loop.Cond == nil || o.fate.Unseen != "" || o.fate.Returned {
		return false
	}
	if loop, ok := outermostLoop(o.at).Node().(*ast.RangeStmt); !ok || index.Blocks(p.Info.TypeOf(loop.X)) {
		if _, counted := p.trips(outermostLoop(o.at)); !counted {
			return false
		}
	}
	if o.fate.Kept == "" {
		return true
	}
	sig := p.Signature(fn)
	outside := slices.Concat(slices.Collect(sig.Params().Variables()), slices.Collect(sig.Results().Variables()), []*types.Var{sig.Recv()})
	leaks := fn != index.Decl(fn) || p.Effects.In(fn.Node())&(effects.Spawns|effects.Syncs|effects.Unknown) != 0
	for _, v := range outside {
		leaks = leaks || v != nil && !isError(v.Type()) && (effects.HoldsCode(v.Type()) || effects.LeadsTo(v.Type(), o.elem))
	}
	for _, name := range p.Types.Scope().Names() {
		v, ok := p.Types.Scope().Lookup(name).(*types.Var)
		leaks = leaks || ok && effects.LeadsTo(v.Type(), o.elem)
	}
	return !leaks
}

func (p *pass) batchInLoop(loop inspector.Cursor, objects []smallObject, confined bool) {
	fix := p.editor.Fix("Allocate the loop's objects together")
	before := index.Labeled(loop)
	var cost []ast.Node
	if !confined {
		if cost = p.shareStrings(fix, loop); len(cost) > 0 {
			fix.Assume("The loop neither changes the bytes that it converts nor slices past their length, and whatever stays in use may keep its neighbours in memory.")
		} else {
			fix.Assume("Each object that stays in use may keep its neighbours in memory.")
		}
	}
	for _, same := range byElement(objects) {
		elem, pos := same[0].elem, before.Node().Pos()
		name := fix.Local(index.Func(loop), edit.Join(typeNoun(elem), "slab"))
		typ := p.slabType(fix, same[0].at, pos, elem)
		if count := p.exactCount(fix, loop, same); count != "" {
			fix.InsertBefore(before, fmt.Sprintf("%s := %s{free: %s([]%s, %s)}", name, typ, fix.Builtin(pos, "make"), fix.Type(pos, elem), count))
		} else {
			fix.InsertBefore(before, "var "+name+" "+typ)
		}
		for _, o := range same {
			p.takeFrom(fix, name, o)
			cost = append(cost, o.at.Node())
		}
	}
	if len(cost) > 0 && index.Listed(before) {
		p.consider(cost[0], kindAllocation, cost...)
		p.suggest(cost[0], kindAllocation, "the loop allocates small objects one by one", fix, cost...)
	}
}

func (p *pass) batchInReceiver(receiver types.Type, objects []smallObject) {
	for _, same := range byElement(objects) {
		elem := same[0].elem
		fix := p.editor.Fix("Allocate each %s from a slab in the %s", typeNoun(elem), typeNoun(receiver))
		fix.Assume("A %s is never copied or shared by goroutines, and each %s that stays in use may keep its neighbours in memory.", typeNoun(receiver), typeNoun(elem))
		field := freeField(receiver, edit.Join(typeNoun(elem), "slab"))
		p.addFields(fix, receiver, func(pos token.Pos) string { return field + " " + p.slabType(fix, same[0].at, pos, elem) })
		var cost []ast.Node
		for _, o := range same {
			p.takeFrom(fix, p.Signature(index.Func(o.at)).Recv().Name()+"."+field, o)
			cost = append(cost, o.at.Node())
		}
		p.consider(cost[0], kindAllocation, cost...)
		p.suggest(cost[0], kindAllocation, "each "+typeNoun(elem)+" is allocated by itself", fix, cost...)
	}
}

func byElement(objects []smallObject) (groups [][]smallObject) {
	for _, o := range objects {
		if i := slices.IndexFunc(groups, func(g []smallObject) bool { return types.Identical(g[0].elem, o.elem) }); i >= 0 {
			groups[i] = append(groups[i], o)
		} else {
			groups = append(groups, []smallObject{o})
		}
	}
	return groups
}

// typeNoun returns a word for a value of type t, from which to make names.
func typeNoun(t types.Type) string {
	switch t := pointed(t).(type) {
	case interface{ Obj() *types.TypeName }:
		return t.Obj().Name()
	case *types.Basic:
		return t.Name()
	}
	return "value"
}

// slabType spells the type of a slab of elem at pos, and declares it.
func (p *pass) slabType(fix *edit.Fix, user inspector.Cursor, pos token.Pos, elem types.Type) string {
	if p.Allows(user.Node().Pos(), "go1.18") {
		return fix.Helper(user, "slab", slabSource) + "[" + fix.Type(pos, elem) + "]"
	}
	t := fix.Type(p.File(user.Node().Pos()).Name.Pos(), elem)
	concrete := strings.NewReplacer("[T any]", "", "[T]", "", "]T", "]"+t, "*T", "*"+t, " T)", " "+t+")", " T ", " "+t+" ")
	return fix.Helper(user, edit.Join(typeNoun(elem), "batch"), concrete.Replace(slabSource))
}

// exactCount spells how many objects the loop allocates, or returns "" unless it is one in each iteration over something in memory.
func (p *pass) exactCount(fix *edit.Fix, loop inspector.Cursor, objects []smallObject) string {
	trips, ok := p.trips(loop)
	body := index.Body(loop)
	if !ok || !trips.length || !trips.natural || len(objects) > 1 || p.Callee(objects[0].at.Node()) == "make" {
		return ""
	}
	if index.Stmt(objects[0].at).Parent() != body || len(index.Jumps(body)) > 0 || !p.editor.Movable(trips.of, loop.Node().Pos()) {
		return ""
	}
	return trips.spell(fix, loop.Node().Pos())
}

// takeFrom makes an object come from a slab. It leaves the operands in place, where other objects may be.
func (p *pass) takeFrom(fix *edit.Fix, slab string, o smallObject) {
	switch n := o.at.Node().(type) {
	case *ast.UnaryExpr:
		fix.ReplaceRange(n.Pos(), n.X.Pos(), slab+".add(")
		fix.ReplaceRange(n.End()-1, n.End(), "})")
	case *ast.CallExpr:
		if len(n.Args) == 1 {
			fix.Replace(n, slab+".new()")
			return
		}
		fix.ReplaceRange(n.Pos(), n.Args[len(n.Args)-1].Pos(), slab+".take(")
		if len(n.Args) == 3 {
			fix.ReplaceRange(n.Rparen, n.End(), ")[:0]")
		}
	default:
		d, _ := p.Declaration(o.v)
		if d.Value.Valid() {
			fix.ReplaceRange(d.Stmt.Node().Pos(), d.Value.Node().Pos(), o.v.Name()+" := "+slab+".add(")
			fix.Insert(d.Value.Node().End(), ")")
		} else {
			fix.Replace(d.Stmt.Node(), o.v.Name()+" := "+slab+".new()")
		}
		p.usePointer(fix, o.v)
	}
}

// usePointer rewrites the uses of a variable that now points to what it held.
func (p *pass) usePointer(fix *edit.Fix, v *types.Var) {
	_, isStruct := v.Type().Underlying().(*types.Struct)
	for _, use := range p.Uses(v) {
		switch parent := use.Parent().Node().(type) {
		case *ast.UnaryExpr:
			if parent.Op == token.AND {
				fix.Replace(parent, v.Name())
				continue
			}
		case *ast.AssignStmt:
			// v, err := f()
			if parent.Tok == token.DEFINE && use.ParentEdgeKind() == edge.AssignStmt_Lhs {
				fix.Decline(obstacle.Use, v.Name())
			}
		}
		switch use.ParentEdgeKind() {
		case edge.SelectorExpr_X, edge.IndexExpr_X, edge.SliceExpr_X, edge.CallExpr_Fun, edge.TypeAssertExpr_X:
			if !isStruct {
				fix.Replace(use.Node(), "(*"+v.Name()+")")
			}
		default:
			fix.Replace(use.Node(), "*"+v.Name())
		}
	}
}

// shareStrings makes each string(b[i:j]) in a loop a part of one copy of b, and returns those conversions.
func (p *pass) shareStrings(fix *edit.Fix, loop inspector.Cursor) (cost []ast.Node) {
	copies := map[*types.Var]string{}
	for c := range index.Body(loop).Preorder((*ast.CallExpr)(nil)) {
		part, ok := p.converted(c.Node().(ast.Expr)).(*ast.SliceExpr)
		if !ok || part.Slice3 || part.Low == nil || index.TypeName(p.TypeOf(c)) != "string" || index.Func(c) != index.Func(loop) {
			continue
		}
		b := p.Var(part.X)
		def, _ := p.Def(b)
		if !p.Fixed(b) || loop.Contains(def) || !isSlice(b.Type()) || p.givesUp(index.Stmt(c)) {
			continue
		}
		// A string that is only compared or looked up is not allocated.
		if fate := p.Effects.FateOf(c.Node().(ast.Expr), false); !fate.Heap && !fate.Returned {
			continue
		}
		// r.Read(b); s := string(b[i:n])
		if slices.ContainsFunc(p.Uses(b), func(use inspector.Cursor) bool { return loop.Contains(use) && p.fillsSlice(use) }) {
			continue
		}
		if copies[b] == "" {
			copies[b] = fix.Local(index.Func(loop), edit.Join(b.Name(), "text"))
			fix.InsertBefore(index.Labeled(loop), fmt.Sprintf("%s := %s(%s) // one allocation for all the strings", copies[b], fix.Builtin(loop.Node().Pos(), "string"), b.Name()))
		}
		fix.ReplaceRange(c.Node().Pos(), part.X.End(), copies[b])
		fix.ReplaceRange(part.End(), c.Node().End(), "")
		cost = append(cost, c.Node())
	}
	return cost
}

// fillsSlice reports whether a use of a slice plainly changes its elements.
func (p *pass) fillsSlice(use inspector.Cursor) bool {
	return alias.OfUse(p.Package, use)&alias.Written != 0
}

func isSlice(t types.Type) bool {
	_, ok := t.Underlying().(*types.Slice)
	return ok
}
