package heapwalk

import (
	"slices"

	"github.com/whet/whet/internal/heapwalk/tracee"
)

// A goroutine is the part of a stack that is in use, and where to start unwinding it.
type goroutine struct {
	record uint64 // the address of its g
	stack  *block

	// pc is 0 if whet could not tell where it was, and then has its whole stack.
	pc, lr uint64

	// registers is nil unless it was running Go code.
	registers []uint64
}

// copyStacks needs the copy of the heap, which has the goroutines' records.
func (s *Snapshot) copyStacks(threads []tracee.Thread) error {
	l := s.layout
	list, n := l.allgs.slice(s, 0)
	s.gs = readWords(s, list, n)
	list, n = l.allp.slice(s, 0)
	s.ps = readWords(s, list, n)

	var blocks []*block
	var sizes []uint64
	for _, record := range s.gs {
		if g, size := s.locate(record, threads); size > 0 {
			s.goroutines, blocks, sizes = append(s.goroutines, g), append(blocks, g.stack), append(sizes, size)
		}
	}
	return s.copyBlocks(blocks, sizes)
}

// locate finds where a goroutine is, and the size of its stack from there on.
func (s *Snapshot) locate(record uint64, threads []tracee.Thread) (g goroutine, size uint64) {
	f := &s.layout.g
	status := f.status.read(s, record) &^ f.scanBit
	if status == f.idle || status == f.dead || status == f.deadOrExtra {
		return g, 0
	}
	lo, hi := f.lo.read(s, record), f.hi.read(s, record)
	g = goroutine{record: record, stack: &block{base: lo}}
	g.stack.stack = g.stack
	at := func(sp, pc, lr uint64) bool {
		if sp < lo || sp > hi || sp%wordSize != 0 {
			return false
		}
		g.stack.base, g.pc, g.lr = sp, pc, lr
		return true
	}
	inGoCode := func() bool {
		i := slices.IndexFunc(threads, func(t tracee.Thread) bool { return at(t.SP, t.PC, t.LR) })
		if i >= 0 {
			g.registers = threads[i].Registers
		}
		return i >= 0
	}
	m := f.m.read(s, record)
	switch {
	case at(f.syscallsp.read(s, record), f.syscallpc.read(s, record), 0):
	case status == f.running && inGoCode():
	case m != 0 && at(f.vdsoSP.read(s, m), f.vdsoPC.read(s, m), 0): // reading the clock
	case at(f.sp.read(s, record), f.pc.read(s, record), f.lr.read(s, record)): // parked, or on the system stack
	default: // handling a signal
	}
	return g, hi - min(g.stack.base, hi)
}
