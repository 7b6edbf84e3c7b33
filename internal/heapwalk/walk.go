package heapwalk

import (
	"context"
	"math"

	"github.com/whet/whet/internal/heapwalk/debuginfo"
	"github.com/whet/whet/internal/read/holders"
	"github.com/whet/whet/internal/source"
)

// A walker marks a snapshot breadth first, so that each object has a shortest path.
type walker struct {
	*Snapshot
	paths
	ctx context.Context

	// typed holds values that are yet to be visited. untyped holds pointers to
	// nobody knows what. Those wait, in case a typed one reaches the same object.
	typed, untyped queue

	descriptors map[uint64]*descriptor
	closures    map[uint64]*descriptor // by the function's entry
	positions   map[uint64]*position
	locals      map[*position][]local
}

// Walk finds the holders. It uses the snapshot up, so it can be called only
// once. The scope says on whose lines to place allocations.
func (s *Snapshot) Walk(ctx context.Context, scope source.Scope) (*holders.Snapshot, error) {
	if err := s.readConstants(); err != nil {
		return nil, err
	}
	w := &walker{Snapshot: s, paths: newPaths(), ctx: ctx, descriptors: map[uint64]*descriptor{},
		closures: map[uint64]*descriptor{}, positions: map[uint64]*position{}, locals: map[*position][]local{}}
	w.walkRoots()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	w.addAllocationSites(scope)
	return &holders.Snapshot{Taken: s.Taken, Paused: s.Paused, LiveHeap: int64(s.LiveHeap), Goroutines: len(s.goroutines), Heap: w.tree()}, nil
}

// A task is some values at an address, to be charged to a node.
type task struct {
	address uint64
	count   uint64 // of a slice's elements; 0 for a pointer's one value
	block   *block
	typ     *debuginfo.Type // nil if unknown
	node    *node

	// marked means that this task's node has the object, and must see that all its pointers are followed.
	marked bool
}

// drainTyped follows pointers for as long as their types are known.
func (w *walker) drainTyped() {
	for t, ok := w.typed.pop(w.ctx); ok; t, ok = w.typed.pop(w.ctx) {
		switch {
		case t.count == 0:
			w.visit(t.block, t.address, t.typ, t.node)
		case t.marked:
			w.visitElements(t.block, t.address, t.typ, t.count, t.node)
		default:
			w.visitElements(t.block, t.address, t.typ, t.unvisited(), t.node)
		}
		if t.marked {
			w.deferRest(t.address, t.node)
		}
	}
}

// unvisited returns how many of a slice's elements come before the first that has
// been visited. Many slices may be cut from one array, and taking each to its
// capacity would take quadratic time.
func (t task) unvisited() (n uint64) {
	for start := t.address; n < t.count && t.block.nextPointer(start, start+t.typ.Size) < start+t.typ.Size; start += t.typ.Size {
		n++
	}
	return n
}

// deferRest comes back to an object if its type left pointers unvisited, as that of a
// pointer to one field of a struct does, or that of a slice of the tail of an array.
func (w *walker) deferRest(address uint64, n *node) {
	s := w.heap.span(address)
	i, _ := s.object(address)
	if start, end := s.bounds(i); s.nextPointer(start, end) < end {
		w.untyped.push(task{address: start, node: n, marked: true})
	}
}

// drain follows all pointers.
func (w *walker) drain() {
	w.drainTyped()
	for t, ok := w.untyped.pop(w.ctx); ok; t, ok = w.untyped.pop(w.ctx) {
		s := w.heap.span(t.address)
		i, ok := s.object(t.address)
		if ok && (t.marked || w.mark(s, i, t.node, s.objectSize)) && s.scan {
			w.visitObject(s, i, t.node)
			w.drainTyped()
		}
	}
}

// visitObject follows what is left of an object's pointers, by its own type if it has one.
func (w *walker) visitObject(s *span, index uint64, n *node) {
	start, end := s.bounds(index)
	if d, first := w.objectType(s, start); d != nil && d.typ != nil {
		count, collection := (end-first)/d.size, n
		// Its type is all that tells one unnamed variable from another.
		if n.typ == nil && (d.typ.Map != "" || count > 1) {
			collection = w.child(n, assertion(d.collection.Name), d.collection)
		}
		switch {
		case d.typ.Map != "":
			w.visitEach(&s.block, first, d.typ, count, collection)
		case count > 1:
			w.visitElements(&s.block, first, d.typ, count, collection)
		default:
			w.visit(&s.block, first, d.typ, w.child(n, d.step, d.boxed))
		}
	}
	w.visitWords(&s.block, start, end, n)
}

// visitWords follows the pointers in a range, without types.
func (w *walker) visitWords(b *block, start, end uint64, n *node) {
	for address := b.nextPointer(start, end); address < end; address = b.nextPointer(address+wordSize, end) {
		w.followUntyped(b.take(address), n)
	}
}

func (w *walker) followUntyped(address uint64, n *node) {
	if w.heap.span(address) != nil {
		w.untyped.push(task{address: address, node: n})
	}
}

func (w *walker) visitElements(b *block, address uint64, elem *debuginfo.Type, count uint64, n *node) {
	w.visitEach(b, address, elem, count, w.child(n, debuginfo.ElementStep, elem))
}

func (w *walker) visitEach(b *block, address uint64, t *debuginfo.Type, count uint64, n *node) {
	for i := range count {
		w.visit(b, address+i*t.Size, t, n)
	}
}

// visit follows the pointers of the value at an address, whose path is n.
func (w *walker) visit(b *block, address uint64, t *debuginfo.Type, n *node) {
	switch t.Kind {
	case debuginfo.Struct:
		w.visitStruct(b, address, t, n)
	case debuginfo.Array:
		if b.hasPointer(address + t.FirstPointer) {
			n.elements += t.Len
		}
		w.visitElements(b, address, t.Elem(), t.Len, n)
	case debuginfo.Union:
		w.visit(b, address, t.Cases[min(readUint(b, address+t.Tag.Offset, t.Tag.Type.Size), 1)], n)
	case debuginfo.Interface, debuginfo.Any:
		w.visitInterface(b, address, t, n)
	case debuginfo.Scalar:
	default:
		if target := b.take(address); target != 0 {
			w.follow(b, address, target, t, n)
		}
	}
}

func (w *walker) visitStruct(b *block, address uint64, t *debuginfo.Type, n *node) {
	switch {
	case !b.hasPointer(address + t.FirstPointer): // two pointers to it were waiting, and it has been counted
	case t.Length != nil:
		n.elements += b.word(address + t.Length.Offset)
	case t.IsElement:
		n.elements++
	}
	for i := range t.Pointers {
		f := &t.Pointers[i]
		// Most pointers in most heaps are nil, and need no path.
		if f.Type.Size == wordSize && b.word(address+f.Offset) == 0 {
			b.take(address + f.Offset)
			continue
		}
		w.visitStep(b, address+f.Offset, f.Type, n, f.Step)
	}
}

// visitStep visits a value whose path is a step on from n.
func (w *walker) visitStep(b *block, address uint64, t *debuginfo.Type, n *node, step string) {
	next := w.child(n, step, t)
	before := next.objects
	w.visit(b, address, t, next)
	if step != "" && next.depth <= n.depth && next.objects > before {
		next.recursive = true
		next.elements++
	}
}

func (w *walker) visitInterface(b *block, address uint64, t *debuginfo.Type, n *node) {
	data := address + wordSize
	if !b.hasPointer(data) {
		return
	}
	typeAddress := b.word(address)
	if t.Kind == debuginfo.Interface {
		typeAddress = w.layout.rtype.itabType.read(w, typeAddress)
	}
	if d := w.descriptor(typeAddress); d.typ != nil {
		w.visitStep(b, data, d.boxed, n, d.step)
	} else {
		w.followUntyped(b.take(data), n)
	}
}

// follow goes to the target of the pointer, slice, string or function that is at an address.
func (w *walker) follow(from *block, address, target uint64, t *debuginfo.Type, n *node) {
	s := w.heap.span(target)
	b, end := w.extent(from, s, target)
	if b == nil {
		return
	}
	var elem *debuginfo.Type
	count, used := uint64(0), uint64(math.MaxUint64)
	switch t.Kind {
	case debuginfo.UnsafePointer:
		w.followUntyped(target, n)
		return
	case debuginfo.String:
		used = from.word(address + wordSize)
	case debuginfo.Pointer:
		elem = t.Elem()
	case debuginfo.Func:
		if closure := w.closure(b.word(target)); closure != nil {
			elem, n = closure.typ, w.child(n, closure.step, closure.typ)
		}
	case debuginfo.Buffer:
		elem = t.Elem()
	case debuginfo.Slice:
		elem = t.Elem()
		length, capacity := from.word(address+wordSize), from.word(address+2*wordSize)
		if used = length * elem.Size; elem.Size > 1 { // bytes are one value, as a string is
			n.elements += length
		}
		// What lies past the length is alive too. A variable's capacity may be lost, and so 0.
		if count = (end - target) / max(elem.Size, 1); capacity > 0 {
			count = min(count, capacity)
		}
	}

	marked := false
	if s != nil {
		i, _ := s.object(target)
		if used == 0 && from.stack != nil { // a variable's length may be lost too
			used = s.objectSize
		}
		if marked = w.mark(s, i, n, min(used, s.objectSize)); !s.scan {
			return
		}
	}
	switch {
	// After an unsafe conversion, the type may be larger than the object, or hide its pointers.
	case elem == nil || elem.Kind == debuginfo.Scalar || elem.Size > end-target:
		if marked {
			w.untyped.push(task{address: target, node: n, marked: true})
		}
	case !marked && !b.hasPointer(target+elem.FirstPointer): // it has been visited
	case t.Kind == debuginfo.Buffer:
		// A map's parts are visited at once. Its values are then no further away than a slice's.
		w.visitEach(b, target, elem, (end-target)/elem.Size, n)
		if marked {
			w.deferRest(target, n)
		}
	default:
		w.typed.push(task{address: target, count: count, block: b, typ: elem, node: n, marked: marked})
	}
}

// extent returns the block that a pointer leads into, and the end of the object
// there. It returns nil if no pointers to the heap can be there.
func (w *walker) extent(from *block, s *span, target uint64) (b *block, end uint64) {
	switch {
	case s != nil:
		i, ok := s.object(target)
		if !ok {
			return nil, 0
		}
		_, end = s.bounds(i)
		return &s.block, end
	case from.stack != nil && from.stack.contains(target):
		b = from.stack
	default: // the compiler lays out "var p = &T{}" beside the globals
		if b = w.globalAt(target); b == nil {
			return nil, 0
		}
	}
	return b, b.end()
}

// closure describes the closures of a function. It returns nil if entry is not one's.
func (w *walker) closure(entry uint64) *descriptor {
	d, ok := w.closures[entry]
	if !ok {
		if fn, ok := w.function(entry); ok {
			t := w.info.Closure(entry-w.bias, fn.name())
			d = &descriptor{typ: t, step: assertion(t.Name)}
		}
		w.closures[entry] = d
	}
	return d
}

// mark charges an object to n and reports true, unless it has been charged
// already. The reference that reached it covers used bytes of it.
func (w *walker) mark(s *span, index uint64, n *node, used uint64) bool {
	if s.owners == nil {
		s.owners = make([]owner, s.objects)
		if s.bitmapOffset != 0 {
			s.pointers = s.data[s.bitmapOffset:][:s.size/wordSize/8]
		} else if s.scan {
			s.pointers = newBitmap(s.size / wordSize)
		}
	}
	if s.owners[index] != 0 {
		w.reachedAgain(&s.owners[index], n, used)
		return false
	}
	s.owners[index] = n.id
	n.bytes, n.objects, n.used = n.bytes+s.objectSize, n.objects+1, n.used+used
	if s.scan && s.bitmapOffset == 0 {
		start, end := s.bounds(index)
		if d, first := w.objectType(s, start); d != nil {
			w.repeatMask(s.pointers, s.index(first), s.index(end), d)
		}
	}
	return true
}
