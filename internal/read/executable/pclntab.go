package executable

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"sort"
)

// A pclntab is the table from which the Go runtime makes its own stack traces,
// in the form that it has had since Go 1.20. No stripping removes it. Package
// debug/gosym reads it too, but gives neither inlined calls nor frame sizes.
//
// The layouts are those of runtime/symtab.go, for 64-bit little-endian machines.
// The file may be damaged, so every offset goes through [from].
type pclntab struct {
	quantum uint64 // the smallest size of an instruction
	count   int    // of functions

	names, units, files, values, functions []byte

	text      uint64 // the address from which functions' entries count
	funcdata  []byte // holds the trees of inlined calls; nil if it was not found
	wrapperID uint8
}

type pcHeader struct {
	Magic                                  uint32
	_                                      uint16
	Quantum, PointerSize                   uint8
	Functions                              uint64
	_                                      [2]uint64
	Names, Units, Files, Values, FuncTable uint64
}

// A funcRecord is the runtime's _func. Offsets of further tables follow it.
type funcRecord struct {
	Entry, Name          uint32
	_                    [2]uint32
	PCSP, PCFile, PCLine uint32
	PCDataCount          uint32
	Unit                 uint32
	StartLine            int32
	ID, Flag             uint8
	_                    uint8
	FuncDataCount        uint8
}

// An inlinedCall is a node of a function's tree of inlined calls.
type inlinedCall struct {
	ID        uint8
	_         [3]uint8
	Name      uint32
	ParentPC  uint32 // from the function's entry, of an instruction that has the call's position
	StartLine int32
}

const (
	magic120       = 0xfffffff1
	funcRecordSize = 44
	funcIDOffset   = 40
	inlinedSize    = 16

	flagTopFrame = 1
	flagSPWrite  = 2

	pcdataInlineIndex  = 2
	funcdataInlineTree = 3

	// The runtime's moduledata begins with a pointer to the table, and the same
	// fields up to text in every release. Those after it come and go.
	moduleText  = 22
	moduleWords = 48
)

var le = binary.LittleEndian

func from(data []byte, offset uint64) []byte { return data[min(offset, uint64(len(data))):] }

func uint32At(data []byte, offset uint64) uint32 {
	if data = from(data, offset); len(data) >= 4 {
		return le.Uint32(data)
	}
	return ^uint32(0)
}

func stringAt(data []byte, offset uint32) string {
	text, _, _ := bytes.Cut(from(data, uint64(offset)), []byte{0})
	return string(text)
}

// findPclntab returns nil if the file has no table in the known form. It goes by
// the runtime's moduledata and not by symbols or sections, which stripping and C
// linkers remove or merge.
func findPclntab(file *elf.File) *pclntab {
	memory := load(file)
	for _, segment := range memory {
		if !segment.writable {
			continue
		}
		for module := segment.data; len(module) >= moduleWords*8; module = module[8:] {
			// Its second word points to the names, which closely follow the header.
			start, names := le.Uint64(module), le.Uint64(module[8:])
			if names <= start || names-start > 256 {
				continue
			}
			if t := readPclntab(memory.at(start), names-start); t != nil {
				t.text = le.Uint64(module[moduleText*8:])
				t.findFuncdata(memory, module)
				return t
			}
		}
	}
	return nil
}

func readPclntab(data []byte, namesOffset uint64) *pclntab {
	var h pcHeader
	if _, err := binary.Decode(data, le, &h); err != nil || h.Magic != magic120 || h.PointerSize != 8 || h.Names != namesOffset {
		return nil
	}
	t := &pclntab{quantum: uint64(h.Quantum), names: from(data, h.Names), units: from(data, h.Units),
		files: from(data, h.Files), values: from(data, h.Values), functions: from(data, h.FuncTable)}
	t.count = int(min(h.Functions, uint64(len(t.functions)/8)))
	// The number that marks a wrapper changes between releases, but is always the highest.
	for i := range t.count {
		if record := t.record(i); len(record) >= funcRecordSize {
			t.wrapperID = max(t.wrapperID, record[funcIDOffset])
		}
	}
	return t
}

// findFuncdata tries each field of the moduledata as the base of the functions'
// data, and takes the one under which their trees of inlined calls make sense.
func (t *pclntab) findFuncdata(memory memory, module []byte) {
	const enough = 50 // trees, that no wrong base passes by chance
	var roots []uint64
	for i := 0; i < t.count && len(roots) < enough; i++ {
		if offset, ok := t.functionAt(i).inlineTree(); ok {
			roots = append(roots, offset)
		}
	}
fields:
	for field := moduleText; field < moduleWords && len(roots) > 0; field++ {
		base := memory.at(le.Uint64(module[field*8:]))
		for _, root := range roots {
			var call inlinedCall
			if _, err := binary.Decode(from(base, root), le, &call); err != nil || !t.startsName(call.Name) {
				continue fields
			}
		}
		t.funcdata = base
		return
	}
}

func (t *pclntab) startsName(offset uint32) bool {
	around := from(t.names, uint64(offset)-1)
	return len(around) > 1 && around[0] == 0 && around[1] != 0
}

// entry and record read the i'th pair of the index with which t.functions begins.
func (t *pclntab) entry(i int) uint64 { return t.text + uint64(uint32At(t.functions, uint64(i)*8)) }

func (t *pclntab) record(i int) []byte {
	return from(t.functions, uint64(uint32At(t.functions, uint64(i)*8+4)))
}

// A function is one entry of a pclntab.
type function struct {
	funcRecord
	table   *pclntab
	start   uint64
	offsets []byte // of its pcdata, and then of its funcdata
}

// function may be called on a nil table, which has none.
func (t *pclntab) function(address uint64) (function, bool) {
	if t == nil || address < t.entry(0) || address >= t.entry(t.count) {
		return function{}, false
	}
	return t.functionAt(sort.Search(t.count, func(i int) bool { return t.entry(i+1) > address })), true
}

func (t *pclntab) functionAt(i int) function {
	fn := function{table: t, start: t.entry(i), offsets: from(t.record(i), funcRecordSize)}
	_, _ = binary.Decode(t.record(i), le, &fn.funcRecord) // a damaged one stays zero
	return fn
}

// value looks an address up in one of the function's tables, or returns -1. A
// table is a series of pairs: a change of the value, and the length of code that has it.
func (fn function) value(table uint32, address uint64) int64 {
	data := from(fn.table.values, uint64(table))
	value, end := int64(-1), fn.start
	for table != 0 {
		change, n := binary.Varint(data)
		if n <= 0 || change == 0 && end != fn.start {
			break
		}
		length, m := binary.Uvarint(data[n:])
		if m <= 0 {
			break
		}
		value, end, data = value+change, end+length*fn.table.quantum, data[n+m:]
		if address < end {
			return value
		}
	}
	return -1
}

func (fn function) inlineTree() (offset uint64, ok bool) {
	if fn.PCDataCount <= pcdataInlineIndex || fn.FuncDataCount <= funcdataInlineTree {
		return 0, false
	}
	tree := uint32At(fn.offsets, 4*(uint64(fn.PCDataCount)+funcdataInlineTree))
	return uint64(tree), tree != ^uint32(0)
}

func (fn function) frames(address uint64) (frames []Frame) {
	const deepest = 200 // a damaged tree may have a cycle
	t := fn.table
	tree, inlines := fn.inlineTree()
	for inlines && len(frames) < deepest {
		index := fn.value(uint32At(fn.offsets, 4*pcdataInlineIndex), address)
		var call inlinedCall
		if _, err := binary.Decode(from(t.funcdata, tree+uint64(index)*inlinedSize), le, &call); index < 0 || err != nil {
			break
		}
		frame := fn.frame(address, call.Name, call.StartLine, call.ID)
		frame.Inlined = true
		frames, address = append(frames, frame), fn.start+uint64(call.ParentPC)
	}
	return append(frames, fn.frame(address, fn.Name, fn.StartLine, fn.ID))
}

func (fn function) frame(address uint64, name uint32, startLine int32, id uint8) Frame {
	t := fn.table
	frame := Frame{Function: stringAt(t.names, name), StartLine: int(startLine), Wrapper: id == t.wrapperID}
	if file := fn.value(fn.PCFile, address); file >= 0 {
		frame.File = stringAt(t.files, uint32At(t.units, 4*(uint64(fn.Unit)+uint64(file))))
		frame.Line = int(max(fn.value(fn.PCLine, address), 0))
	}
	return frame
}

// memory is a file's data as it is once loaded at the addresses that the linker chose.
type memory []loaded

type loaded struct {
	address  uint64
	data     []byte
	writable bool
}

func load(file *elf.File) (m memory) {
	for _, p := range file.Progs {
		if p.Type == elf.PT_LOAD {
			data, _ := io.ReadAll(p.Open()) // a file that is cut short has less
			m = append(m, loaded{p.Vaddr, data, p.Flags&elf.PF_W != 0})
		}
	}
	// In a position-independent file, some linkers leave each pointer zero, and
	// give its value only in a relocation.
	relative := map[elf.Machine]uint32{elf.EM_X86_64: uint32(elf.R_X86_64_RELATIVE), elf.EM_AARCH64: uint32(elf.R_AARCH64_RELATIVE)}[file.Machine]
	for _, section := range file.Sections {
		if section.Type != elf.SHT_RELA { //nolint:misspell // ELF's name for relocations with addends
			continue
		}
		const relaSize = 24
		for entries, _ := section.Data(); len(entries) >= relaSize; entries = entries[relaSize:] {
			if target := m.at(le.Uint64(entries)); le.Uint32(entries[8:]) == relative && len(target) >= 8 {
				copy(target, entries[16:relaSize])
			}
		}
	}
	return m
}

// at returns the bytes from an address to the end of its segment.
func (m memory) at(address uint64) []byte {
	for _, s := range m {
		if address >= s.address && address-s.address < uint64(len(s.data)) {
			return s.data[address-s.address:]
		}
	}
	return nil
}
