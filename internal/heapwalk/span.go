package heapwalk

import (
	"cmp"
	"fmt"
	"slices"
)

// A span is a run of pages that holds objects of one size. Its block has data
// only if its objects can hold pointers.
type span struct {
	block
	record     uint64 // the address of its mspan
	size       uint64
	objectSize uint64
	objects    uint64
	scan       bool // its objects can hold pointers

	// The runtime says where an object's pointers are in one of three ways. Small
	// objects share a bitmap at the end of the span. A middling one starts with
	// its type, in a header. A large one has a span to itself, which has the type.
	bitmapOffset uint64 // 0 unless its objects are small
	large        bool
	largeType    uint64

	// An object is allocated if it comes before freeIndex, or its bit is set.
	freeIndex uint64
	allocated bitmap

	owners []owner // for each object, once the walk has reached any
}

// object returns the index of the object that an address is in.
func (s *span) object(address uint64) (index uint64, ok bool) {
	if s.large {
		return 0, true
	}
	index = uint64(uint32(address-s.base) / uint32(s.objectSize)) // quicker than 64 bits
	return index, index < s.objects
}

func (s *span) bounds(index uint64) (start, end uint64) {
	start = s.base + index*s.objectSize
	return start, start + s.objectSize
}

// readSpans returns the spans that are in use, in order of address.
func (l *layout) readSpans(m *processMemory) ([]span, error) {
	list, n := l.allspans.slice(m, 0)
	spans := make([]span, 0, min(n, 1<<20))
	for i := uint64(0); i < n && m.err == nil; i++ {
		f := &l.span
		record := readUint(m, list+i*wordSize, wordSize)
		if record == 0 || f.state.read(m, record) != f.inUse { // the list is given its length first
			continue
		}
		class := f.class.read(m, record) // the size class, and in the lowest bit whether it is free of pointers
		s := span{record: record, size: f.npages.read(m, record) * pageSize, objectSize: f.elemsize.read(m, record), objects: f.nelems.read(m, record),
			scan: class&1 == 0, large: class>>1 == 0, largeType: f.largeType.read(m, record), freeIndex: f.freeIndexForScan.read(m, record)}
		s.base = f.startAddr.read(m, record)
		if err := l.checkSpan(&s); err != nil {
			return nil, cmp.Or(m.err, err)
		}
		if s.freeIndex < s.objects {
			s.allocated = readBytes(m, f.allocBits.read(m, record), (s.objects+7)/8)
		}
		spans = append(spans, s)
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.base, b.base) })
	return spans, m.err
}

// checkSpan finds a span's bitmap, and checks that its objects fill exactly the
// room that whet expects. If they do not, the bitmap is somewhere else.
func (l *layout) checkSpan(s *span) error {
	const smallestWithMarkBits, addressLimit = 16, 1 << 48
	room := s.size
	if s.objectSize <= l.span.maxSizeWithoutHeader {
		if s.objectSize >= smallestWithMarkBits {
			room -= l.span.inlineMarkBits
		}
		if s.scan {
			room -= s.size / wordSize / 8
			s.bitmapOffset = room
		}
	}
	if s.objectSize == 0 || s.objects != room/s.objectSize || s.base%pageSize != 0 || s.base+s.size > addressLimit {
		return fmt.Errorf("its heap is not laid out as whet expects (a span of %d bytes has %d objects of %d); build it with a released Go toolchain, or upgrade whet", s.size, s.objects, s.objectSize)
	}
	return nil
}

// A pageTable finds the span that holds an address. It has two levels, since
// the heap can have wide gaps.
type pageTable struct {
	base   uint64
	arenas []*[arenaSize / pageSize]*span
}

const arenaSize = 64 << 20

// newPageTable takes spans in order of address.
func newPageTable(spans []span) (t pageTable) {
	if len(spans) == 0 {
		return t
	}
	last := &spans[len(spans)-1]
	t.base = spans[0].base &^ (arenaSize - 1)
	t.arenas = make([]*[arenaSize / pageSize]*span, (last.base+last.size-t.base)/arenaSize+1)
	for i := range spans {
		s := &spans[i]
		for offset := s.base - t.base; offset < s.base+s.size-t.base; offset += pageSize {
			arena := &t.arenas[offset/arenaSize]
			if *arena == nil {
				*arena = new([arenaSize / pageSize]*span)
			}
			(*arena)[offset%arenaSize/pageSize] = s
		}
	}
	return t
}

// span returns nil for an address outside the heap.
func (t *pageTable) span(address uint64) *span {
	offset := address - t.base
	if i := offset / arenaSize; i < uint64(len(t.arenas)) && t.arenas[i] != nil {
		return t.arenas[i][offset%arenaSize/pageSize]
	}
	return nil
}

// isAllocated reports whether a word that may or may not be a pointer is the
// address of an object. A free slot still has the pointers of its last object.
func (t *pageTable) isAllocated(address uint64) bool {
	s := t.span(address)
	if s == nil {
		return false
	}
	i, ok := s.object(address)
	return ok && (i < s.freeIndex || s.allocated.has(i))
}
