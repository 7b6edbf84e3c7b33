package heapwalk

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"time"

	"github.com/whet/whet/internal/heapwalk/tracee"
	"github.com/whet/whet/internal/unit"
)

// A Snapshot is a copy of a process's roots, and of those parts of its heap
// that can hold pointers. The bytes of strings and buffers are not in it.
type Snapshot struct {
	Taken  time.Time
	Paused time.Duration

	// LiveHeap is the bytes that the process's last collection found alive.
	LiveHeap uint64

	*Program
	module     module
	spans      []span
	heap       pageTable
	globals    []*block // the data and bss segments
	constants  []*block // the segments that do not change: types and function tables
	goroutines []goroutine
	gs, ps     []uint64 // the addresses of the runtime's goroutines and processors
	specials
	buffers
}

// Snapshot pauses the process and copies it. It refuses if that would take more
// than freeMemory bytes. The caller must close the snapshot.
func (p *Program) Snapshot(freeMemory float64) (*Snapshot, error) {
	s := &Snapshot{Program: p}
	err := s.prepare(freeMemory)
	if err == nil {
		s.Paused, err = p.process.Pause(s.copyPaused)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close frees the copy.
func (s *Snapshot) Close() {
	s.release()
	s.spans, s.heap = nil, pageTable{}
}

// prepare does all that can be done while the process runs.
func (s *Snapshot) prepare(freeMemory float64) error {
	// The spans change as they are read, so their size is a guess, and an error
	// counts only if it comes again during the pause.
	spans, _ := s.layout.readSpans(newProcessMemory(s.process))
	var size uint64
	for i := range spans {
		if spans[i].scan {
			size += spans[i].size
		}
	}
	// The walk's own tables come to about half of the copy.
	if need := 1.5 * float64(size); need > freeMemory {
		return fmt.Errorf("a copy of its heap would take about %s, and only %s is free here; free some memory, or run whet outside the process's container", unit.Bytes(need), unit.Bytes(freeMemory))
	}
	if err := s.reserve(size + size/32); err != nil {
		return err
	}
	// In a position-independent binary the loader writes into the types, so the file will not do.
	for _, segment := range s.elf.Progs {
		if segment.Type == elf.PT_GNU_RELRO {
			b := &block{base: segment.Vaddr + s.bias, data: make([]byte, segment.Filesz)}
			s.constants = append(s.constants, b)
			if err := s.process.Read(tracee.Range{Address: b.base, Data: b.data}); err != nil {
				return cmp.Or(s.checkSameBinary(), err)
			}
		}
	}
	return nil
}

func (s *Snapshot) copyPaused(threads []tracee.Thread) (err error) {
	if err := s.checkSameBinary(); err != nil {
		return err
	}
	s.Taken = time.Now()
	l, m := s.layout, newProcessMemory(s.process)
	s.LiveHeap, s.module = l.heapMarked.read(m, 0), l.readModule(m)
	if l.module.next.read(m, 0) != 0 {
		return errors.New("it has loaded a plugin or a shared Go library, whose variables and types whet cannot read")
	}
	if l.module.bssMask.read(m, 0) == 0 {
		return cmp.Or(m.err, errors.New("its runtime has not started yet; try again"))
	}
	if s.spans, err = l.readSpans(m); err != nil {
		return err
	}
	s.heap = newPageTable(s.spans)
	if err := s.copyHeapAndGlobals(m); err != nil {
		return err
	}
	if err := s.copyStacks(threads); err != nil {
		return err
	}
	s.specials = l.readSpecials(m, s.spans)
	return m.err
}

func (s *Snapshot) copyHeapAndGlobals(m memory) error {
	var blocks []*block
	var sizes []uint64
	for i := range s.spans {
		if span := &s.spans[i]; span.scan {
			blocks, sizes = append(blocks, &span.block), append(sizes, span.size)
		}
	}
	f := &s.layout.module
	for _, segment := range [][3]field{{f.data, f.edata, f.dataMask}, {f.bss, f.ebss, f.bssMask}} {
		start, end, mask := segment[0].read(m, 0), segment[1].read(m, 0), segment[2].read(m, 0)
		b := &block{base: start, pointers: readBytes(m, mask, ((end-start)/wordSize+7)/8)}
		s.globals, blocks, sizes = append(s.globals, b), append(blocks, b), append(sizes, end-start)
	}
	return s.copyBlocks(blocks, sizes)
}

// copyBlocks gives each block its data.
func (s *Snapshot) copyBlocks(blocks []*block, sizes []uint64) error {
	var total uint64
	for _, size := range sizes {
		total += size
	}
	if err := s.reserve(total); err != nil {
		return err
	}
	var ranges []tracee.Range
	var end uint64
	for i, b := range blocks {
		b.data, s.spare = s.spare[:sizes[i]], s.spare[sizes[i]:]
		// The kernel copies one long range much faster than many short ones.
		if last := len(ranges) - 1; last >= 0 && b.base == end {
			ranges[last].Data = ranges[last].Data[:len(ranges[last].Data)+len(b.data)]
		} else {
			ranges = append(ranges, tracee.Range{Address: b.base, Data: b.data})
		}
		end = b.end()
	}
	return s.process.Read(ranges...)
}

// readConstants adds the binary's read-only segments, which the process has unchanged.
func (s *Snapshot) readConstants() error {
	for _, segment := range s.elf.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W == 0 {
			b := &block{base: segment.Vaddr + s.bias, data: make([]byte, segment.Filesz)}
			if _, err := segment.ReadAt(b.data, 0); err != nil {
				return fmt.Errorf("cannot read its binary: %w", err)
			}
			s.constants = append(s.constants, b)
		}
	}
	return nil
}

// from makes the snapshot a [memory], of all but the stacks.
func (s *Snapshot) from(address uint64) []byte {
	if span := s.heap.span(address); span != nil {
		return span.from(address)
	}
	for _, blocks := range [...][]*block{s.constants, s.globals} {
		for _, b := range blocks {
			if b.contains(address) {
				return b.from(address)
			}
		}
	}
	return nil
}

// buffers holds the memory for copies. It is outside whet's own heap, where it
// would have to be cleared first, and would stay long after its use.
type buffers struct {
	spare []byte
	frees []func()
}

// reserve makes sure that spare has at least size bytes.
func (b *buffers) reserve(size uint64) error {
	if size <= uint64(len(b.spare)) {
		return nil
	}
	const margin = 4 << 20 // for the globals and the stacks
	data, free, err := tracee.Allocate(size + margin)
	if err != nil {
		return fmt.Errorf("no room for a copy of its heap: %w", err)
	}
	b.spare, b.frees = data, append(b.frees, free)
	return nil
}

func (b *buffers) release() {
	for _, free := range b.frees {
		free()
	}
	*b = buffers{}
}
