package heapwalk

import (
	"debug/elf"
	"slices"
	"sort"
)

// A frame is one call on a stack. The names of its addresses are the runtime's.
type frame struct {
	*position
	sp, fp uint64 // the stack pointer in the function, and in its caller
	varp   uint64 // the end of its local variables
	argp   uint64 // the start of its arguments

	// A function that was stopped anywhere but at a call has no map of its
	// pointers. Each word that could be one is then taken for one.
	conservative bool

	objects []stackObject // those that are alive
}

func (f *frame) end() uint64 { return f.argp + f.argsSize }

// A position is an instruction, with what the binary says of a frame that is at it.
type position struct {
	function     function
	name         string
	pc           uint64
	frameSize    uint64
	argsSize     uint64
	outermost    bool
	mapped       bool // locals and args are known
	locals, args pointerMap
	objects      []stackObject
}

// A pointerMap has a bit for each word that holds a live pointer.
type pointerMap struct {
	bits  bitmap
	words uint64
}

// A stackObject is a variable whose address is taken. It is alive if anything
// points to it. Its offset is from varp if negative, and otherwise from argp.
type stackObject struct {
	offset   int64
	address  uint64 // in one frame
	size     uint64
	pointers pointerMap
}

// position returns nil for an instruction that is not Go's.
func (w *walker) position(pc uint64) *position {
	p, ok := w.positions[pc]
	if !ok {
		if fn, ok := w.function(pc); ok {
			p = readPosition(fn, pc)
		}
		w.positions[pc] = p
	}
	return p
}

func readPosition(fn function, pc uint64) *position {
	l := &fn.layout.function
	size := fn.value(fn.field(l.pcsp), pc)
	if size < 0 {
		return nil
	}
	p := &position{function: fn, name: fn.name(), pc: pc, frameSize: uint64(size), outermost: fn.field(l.flag)&l.topFrame != 0}
	index := int64(0)
	if pc != fn.entry {
		p.pc-- // a return address is past the call
		index = max(fn.pcdata(l.stackMapIndex, p.pc), 0)
	}
	// A stack map is a count of maps, the bits in each, and then the maps.
	read := func(kind uint64) (m pointerMap, ok bool) {
		table := fn.funcdata(kind)
		if table == 0 {
			return m, false
		}
		m.words = readUint(fn, table+4, 4)
		m.bits = fn.from(table + 8 + uint64(index)*((m.words+7)/8))
		return m, m.words == 0 || uint64(index) < readUint(fn, table, 4)
	}
	argsSize := int32(fn.field(l.args)) // negative if only the caller knows
	p.argsSize = uint64(max(argsSize, 0))
	var hasLocals, hasArgs bool
	p.locals, hasLocals = read(l.localsMaps)
	p.args, hasArgs = read(l.argsMaps)
	p.mapped = hasLocals && (hasArgs || argsSize == 0)

	if table := fn.funcdata(l.stackObjects); table != 0 {
		for i := range readUint(fn, table, wordSize) {
			record := table + wordSize + i*l.objectRecordSize
			p.objects = append(p.objects, stackObject{offset: int64(int32(l.objectOff.read(fn, record))), size: l.objectSize.read(fn, record),
				pointers: pointerMap{fn.from(fn.module.rodata + l.objectMask.read(fn, record)), l.objectPtrBytes.read(fn, record) / wordSize}})
		}
	}
	return p
}

// unwind returns a goroutine's frames, innermost first, as the runtime's
// unwinder finds them. It reports whether it reached the outermost.
func (w *walker) unwind(g *goroutine) (frames []frame, complete bool) {
	linkRegister := w.elf.Machine == elf.EM_AARCH64
	pc, sp, lr := g.pc, g.stack.base, g.lr
	interrupted := g.registers != nil
	for {
		p := w.position(pc)
		if p == nil {
			return frames, false
		}
		// These are called as if by the instruction at which a signal arrived.
		injected := p.name == "runtime.asyncPreempt" || p.name == "runtime.sigpanic"
		f := frame{position: p, sp: sp, fp: sp + p.frameSize, conservative: interrupted || injected || !p.mapped}
		// Running code calls the write barrier, for one, without a map for the call.
		if g.registers != nil && len(frames) == 1 {
			f.conservative = true
		}
		f.varp, f.argp = f.fp, f.fp+wordSize
		if p.frameSize > 0 {
			f.varp -= wordSize // the frame pointer
		}
		switch {
		case !linkRegister:
			pc = g.stack.word(f.fp)
			f.fp += wordSize
		case p.frameSize > 0:
			pc = g.stack.word(sp)
		default:
			pc = lr
		}
		if frames = append(frames, f); p.outermost || f.fp > g.stack.end() {
			return frames, p.outermost
		}
		sp, lr, interrupted = f.fp, 0, injected
		if linkRegister && injected { // the signal handler saved the link register
			lr, sp = g.stack.word(sp), sp+2*wordSize
		}
	}
}

// markLiveWords sets the bit of each word of a stack that holds a live pointer.
func (w *walker) markLiveWords(g *goroutine, frames []frame, complete bool) {
	stack := g.stack
	stack.pointers = newBitmap(stack.index(stack.end()))
	conservatively := func(start, end uint64) {
		for address := start; address < end; address += wordSize {
			if word := stack.word(address); stack.contains(word) || w.heap.isAllocated(word) {
				stack.pointers.set(stack.index(address))
			}
		}
	}
	unwound := stack.base
	for _, f := range frames {
		if unwound = f.fp; f.conservative {
			conservatively(f.sp, f.end())
			continue
		}
		if f.varp > f.sp { // in its prologue, a function has no locals yet
			stack.pointers.include(stack.index(f.varp)-f.locals.words, f.locals.bits, f.locals.words)
		}
		stack.pointers.include(stack.index(f.argp), f.args.bits, f.args.words)
	}
	if !complete {
		conservatively(unwound, stack.end())
	}

	l := &w.layout.g
	pending := append(slices.Clone(g.registers), l.ctxt.read(w, g.record), l.panicking.read(w, g.record))
	// No map covers a record of defer that is on the stack.
	seen := map[uint64]bool{0: true} // a list that was caught in mid-change may have a cycle
	for d := l.deferred.read(w, g.record); !seen[d]; {
		seen[d] = true
		var m memory = w
		if stack.contains(d) {
			m = stack
			stack.pointers.set(stack.index(d + l.deferFn.offset))
		}
		pending = append(pending, l.deferFn.read(m, d))
		d = l.deferLink.read(m, d)
	}
	markStackObjects(stack, frames, pending)
}

// markStackObjects adds the pointers of the stack objects that can be reached
// from the stack's live words, or from pending.
func markStackObjects(stack *block, frames []frame, pending []uint64) {
	addPointers := func(start, end uint64) {
		for address := stack.nextPointer(start, end); address < end; address = stack.nextPointer(address+wordSize, end) {
			pending = append(pending, stack.word(address))
		}
	}
	addPointers(stack.base, stack.end())
	for len(pending) > 0 {
		target := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !stack.contains(target) {
			continue
		}
		i := sort.Search(len(frames), func(i int) bool { return frames[i].end() > target })
		if i == len(frames) {
			continue
		}
		f := &frames[i]
		for _, object := range f.position.objects {
			if object.address = f.argp + uint64(object.offset); object.offset < 0 {
				object.address = f.varp + uint64(object.offset)
			}
			known := func(o stackObject) bool { return o.address == object.address }
			if object.address >= f.sp && target-object.address < object.size && !slices.ContainsFunc(f.objects, known) {
				f.objects = append(f.objects, object)
				stack.pointers.include(stack.index(object.address), object.pointers.bits, object.pointers.words)
				addPointers(object.address, object.address+object.size)
			}
		}
	}
}
