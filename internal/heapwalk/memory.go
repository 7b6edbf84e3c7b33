package heapwalk

import (
	"cmp"
	"encoding/binary"
	"math/bits"

	"github.com/whet/whet/internal/heapwalk/tracee"
)

// A memory is a process's memory, or a copy of parts of it.
type memory interface {
	// from returns some of the bytes from an address on: at least an aligned
	// word, or none if it does not have the address.
	from(address uint64) []byte
}

// readUint reads an aligned integer, which is 0 where there is no memory.
func readUint(m memory, address, size uint64) uint64 {
	var word [wordSize]byte
	copy(word[:size], m.from(address))
	return binary.LittleEndian.Uint64(word[:])
}

// readBytes copies memory, with zeros where there is none.
func readBytes(m memory, address, size uint64) []byte {
	data := make([]byte, size)
	for done := uint64(0); done < size; {
		n := copy(data[done:], m.from(address+done))
		if n == 0 {
			break
		}
		done += uint64(n)
	}
	return data
}

// A processMemory reads the process itself, a page at a time, and keeps the
// pages. It serves for the runtime's small records, which lie close together.
type processMemory struct {
	process tracee.Process
	pages   map[uint64][]byte
	err     error // the first
}

func newProcessMemory(p tracee.Process) *processMemory {
	return &processMemory{process: p, pages: map[uint64][]byte{}}
}

func (m *processMemory) from(address uint64) []byte {
	const size = 4096 // the smallest page of any system, so it is mapped whole or not at all
	start := address &^ (size - 1)
	page, ok := m.pages[start]
	if !ok {
		page = make([]byte, size)
		m.err = cmp.Or(m.err, m.process.Read(tracee.Range{Address: start, Data: page}))
		m.pages[start] = page
	}
	return page[address-start:]
}

// A block is a copy of a range of memory: a span of the heap, a stack or a
// segment of the binary.
type block struct {
	base uint64
	data []byte

	// pointers has a bit for each word that holds a pointer which is yet to be
	// followed. Following it clears the bit, and so every walk ends.
	pointers bitmap

	// stack is the goroutine's stack that the block is, or was copied from.
	// Only from there can pointers lead into that stack.
	stack *block
}

func newBlock(base uint64, data []byte) *block {
	return &block{base: base, data: data, pointers: newBitmap(uint64(len(data)) / wordSize)}
}

func (b *block) end() uint64 { return b.base + uint64(len(b.data)) }

func (b *block) contains(address uint64) bool { return address-b.base < uint64(len(b.data)) }

func (b *block) from(address uint64) []byte {
	if !b.contains(address) {
		return nil
	}
	return b.data[address-b.base:]
}

// word returns the word at an address, or 0 outside the block.
func (b *block) word(address uint64) uint64 {
	if data := b.from(address); len(data) >= wordSize {
		return binary.LittleEndian.Uint64(data)
	}
	return 0
}

func (b *block) index(address uint64) uint64 { return (address - b.base) / wordSize }

// hasPointer reports whether the word at an address is a pointer that is yet to be followed.
func (b *block) hasPointer(address uint64) bool { return b.pointers.has(b.index(address)) }

// take returns the pointer at an address, if it is yet to be followed, or else 0.
func (b *block) take(address uint64) uint64 {
	i := b.index(address)
	if !b.pointers.has(i) {
		return 0
	}
	b.pointers.clear(i)
	return b.word(address)
}

// nextPointer returns the first address from start on for which hasPointer is true, or end.
func (b *block) nextPointer(start, end uint64) uint64 {
	if i := b.pointers.next(b.index(start), b.index(end)); i < b.index(end) {
		return b.base + wordSize*i
	}
	return end
}

// A bitmap is in the runtime's order: the first bit is the lowest of the first
// byte. Bits past its end are clear.
type bitmap []byte

func newBitmap(n uint64) bitmap { return make(bitmap, (n+7)/8) }

func (m bitmap) has(i uint64) bool { return i/8 < uint64(len(m)) && m[i/8]>>(i%8)&1 != 0 }

func (m bitmap) clear(i uint64) { m[i/8] &^= 1 << (i % 8) }

func (m bitmap) set(i uint64) {
	if i/8 < uint64(len(m)) {
		m[i/8] |= 1 << (i % 8)
	}
}

// next returns the first set bit from i on and before end, or end.
func (m bitmap) next(i, end uint64) uint64 {
	for ; i < end && i/8 < uint64(len(m)); i += 8 - i%8 {
		if rest := m[i/8] >> (i % 8); rest != 0 {
			return min(i+uint64(bits.TrailingZeros8(rest)), end)
		}
	}
	return end
}

// include sets, from bit at on, the bits that are set among the first n of other.
func (m bitmap) include(at uint64, other bitmap, n uint64) {
	for i := other.next(0, n); i < n; i = other.next(i+1, n) {
		m.set(at + i)
	}
}
