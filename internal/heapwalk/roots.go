package heapwalk

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whet/whet/internal/heapwalk/debuginfo"
	"github.com/whet/whet/internal/read/holders"
	"github.com/whet/whet/internal/source"
)

// An origin says whose code a variable is in.
type origin int

const (
	inProgram origin = iota // the main module
	inLibrary
	inRuntime
)

func (p *Program) originOf(symbol string) origin {
	pkg, module := source.Symbol(symbol).Package(), p.build.Main.Path
	switch {
	case source.Symbol(symbol).Runtime():
		return inRuntime
	case pkg == "main", module != "" && strings.HasPrefix(strings.TrimSuffix(pkg, "_test")+"/", module+"/"):
		return inProgram
	}
	return inLibrary
}

// walkRoots marks the heap. An object goes to the first root that reaches it, so
// the roots come in the order of how much their names tell the program's author.
// A global comes before a stack, since it holds on after the function has returned.
func (w *walker) walkRoots() {
	stacks := make([][]frame, len(w.goroutines))
	for i := range w.goroutines {
		frames, complete := w.unwind(&w.goroutines[i])
		w.markLiveWords(&w.goroutines[i], frames, complete)
		stacks[i] = frames
	}
	unvisited := w.reserveScheduler()
	for _, o := range []origin{inProgram, inLibrary} {
		w.visitGlobals(o)
		w.drainTyped()
		for i, frames := range stacks {
			for j := range slices.Backward(frames) {
				w.visitVariables(&w.goroutines[i], &frames[j], o)
			}
		}
		w.drainTyped()
	}
	w.drain()
	for i, frames := range stacks {
		w.visitUnnamed(&w.goroutines[i], frames)
	}
	w.drain()
	w.visitTimers()
	w.drainTyped()
	w.visitGlobals(inRuntime)
	w.drainTyped()
	for _, rest := range unvisited {
		w.untyped.push(rest)
	}
	for _, b := range w.globals {
		w.visitWords(b, b.base, b.end(), w.root("(unnamed globals)", holders.Unnamed, nil))
	}
	w.drain()
	for _, special := range w.roots {
		w.followIfPointers(special.words, w.root(special.name, holders.Unnamed, nil))
		w.drain()
	}
}

// reserveScheduler gives the runtime its records of goroutines and processors,
// and returns them to be scanned last. Each timer points into its processor, and
// each blocked channel to a goroutine, so otherwise the first of those would be
// charged with all the others.
func (w *walker) reserveScheduler() (unvisited []task) {
	n := w.root("runtime.(scheduler)", holders.Global, nil)
	for _, address := range slices.Concat(w.ps, w.gs) {
		if s := w.heap.span(address); s != nil {
			if i, ok := s.object(address); ok && w.mark(s, i, n, 0) {
				unvisited = append(unvisited, task{address: address, node: n, marked: true})
			}
		}
	}
	return unvisited
}

// visitTimers gives the pending timers a root of their own, since they are a common leak.
func (w *walker) visitTimers() {
	timers, ok := w.info.Named("runtime.p").Field("timers")
	for _, p := range w.ps {
		if s := w.heap.span(p); ok && s != nil {
			w.visit(&s.block, p+timers.Offset, timers.Type, w.root("runtime.(timers)", holders.Global, nil))
		}
	}
}

func (w *walker) visitGlobals(o origin) {
	for _, g := range w.info.Globals {
		address := g.Address + w.bias
		if b := w.globalAt(address); b != nil && w.originOf(g.Name) == o {
			t := w.info.TypeOf(g)
			w.visit(b, address, t, w.root(g.Name, holders.Global, t))
		}
	}
}

// globalAt returns the segment that holds an address, or nil.
func (w *walker) globalAt(address uint64) *block {
	for _, b := range w.globals {
		if b.contains(address) {
			return b
		}
	}
	return nil
}

// A local is a variable of a function, with its root.
type local struct {
	debuginfo.Variable
	origin origin
	node   *node
}

func (w *walker) localsAt(p *position) []local {
	locals, ok := w.locals[p]
	if !ok {
		for _, v := range w.info.Variables(p.function.entry-w.bias, p.pc-w.bias) {
			locals = append(locals, local{v, w.originOf(v.Function), w.root(v.Function+"."+v.Name, holders.Stack, v.Type)})
		}
		w.locals[p] = locals
	}
	return locals
}

func (w *walker) visitVariables(g *goroutine, f *frame, o origin) {
	if g.stack.nextPointer(f.sp, f.end()) == f.end() {
		return
	}
	locals := w.localsAt(f.position)
	for _, v := range locals {
		if v.origin == o {
			w.visitPieces(g, f, v, v.Pieces)
		}
	}
	// A slot that is alive, and that no variable has here, still holds the one that it holds elsewhere.
	for _, v := range locals {
		for _, pieces := range v.Elsewhere {
			if v.origin == o && v.Pieces == nil {
				w.visitPieces(g, f, v, pieces)
			}
		}
	}
}

// visitPieces visits a variable that may be spread over its frame. The parts of
// a slice or an interface each have a slot of their own, or none.
func (w *walker) visitPieces(g *goroutine, f *frame, v local, pieces []debuginfo.Piece) {
	alive := false
	for _, piece := range pieces {
		start := f.fp + uint64(piece.Frame)
		end := start + piece.Size&^(wordSize-1)
		alive = alive || start%wordSize == 0 && g.stack.contains(start) && g.stack.nextPointer(start, end) < end
	}
	if !alive {
		return
	}
	v.node.countGoroutine(g)
	whole := newBlock(0, make([]byte, v.Type.Size))
	whole.stack = g.stack
	for _, piece := range pieces {
		start := f.fp + uint64(piece.Frame)
		if piece.Offset+piece.Size > v.Type.Size {
			continue
		}
		copy(whole.data[piece.Offset:][:piece.Size], g.stack.from(start))
		for offset := uint64(0); offset+wordSize <= piece.Size; offset += wordSize {
			if g.stack.take(start+offset) != 0 {
				whole.pointers.set(whole.index(piece.Offset + offset))
			}
		}
	}
	w.visit(whole, 0, v.Type, v.node)
	w.visitWords(whole, 0, whole.end(), v.node)
}

// visitUnnamed follows the live words of a stack that no variable has claimed.
func (w *walker) visitUnnamed(g *goroutine, frames []frame) {
	root := func(function string) *node {
		n := w.root(cmp.Or(function, "(goroutine)")+".(unnamed)", holders.Stack, nil)
		n.countGoroutine(g)
		return n
	}
	// The runtime works for its caller, as when it holds a value that is being sent.
	caller, end := "", g.stack.end()
	for i := range slices.Backward(frames) {
		f := &frames[i]
		if caller == "" || w.originOf(f.name) != inRuntime {
			caller = f.name
		}
		if g.stack.nextPointer(f.sp, end) < end {
			w.visitWords(g.stack, f.sp, end, root(caller))
		}
		end = f.sp
	}
	if g.registers != nil || end > g.stack.base {
		w.visitWords(g.stack, g.stack.base, end, root(caller))
		w.followIfPointers(g.registers, root(caller))
	}
}

// followIfPointers follows those words that are addresses of objects.
func (w *walker) followIfPointers(words []uint64, n *node) {
	for _, word := range words {
		if w.heap.isAllocated(word) {
			w.followUntyped(word, n)
		}
	}
}
