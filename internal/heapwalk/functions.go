package heapwalk

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"math"
	"sort"
)

// A module holds the addresses of the runtime's tables of functions and types.
// Package debug/gosym reads some of those, but not the frame sizes or pointer maps.
type module struct {
	text, types, rodata, gofunc        uint64
	funcnametab, cutab, filetab, pctab uint64
	pclntable, ftab, functions         uint64
}

func (l *layout) readModule(m memory) module {
	f := &l.module
	_, entries := f.ftab.slice(m, 0) // the last marks the end of the code
	return module{
		text: f.text.read(m, 0), types: f.types.read(m, 0), rodata: f.rodata.read(m, 0), gofunc: f.gofunc.read(m, 0),
		funcnametab: f.funcnametab.read(m, 0), cutab: f.cutab.read(m, 0), filetab: f.filetab.read(m, 0), pctab: f.pctab.read(m, 0),
		pclntable: f.pclntable.read(m, 0), ftab: f.ftab.read(m, 0), functions: entries - 1,
	}
}

// A function is the runtime's record of one, a _func.
type function struct {
	*Snapshot
	record, entry uint64
}

// function returns the Go function that holds an instruction.
func (s *Snapshot) function(pc uint64) (function, bool) {
	// Each entry is two 32-bit offsets: of the function's code, and of its record.
	entry := func(i int) uint64 { return s.module.text + readUint(s, s.module.ftab+8*uint64(i), 4) }
	n := int(s.module.functions)
	if pc < entry(0) || pc >= entry(n) {
		return function{}, false
	}
	i := sort.Search(n, func(i int) bool { return entry(i+1) > pc })
	return function{s, s.module.pclntable + readUint(s, s.module.ftab+8*uint64(i)+4, 4), entry(i)}, true
}

func (f function) field(which field) uint64 { return which.read(f, f.record) }

func (f function) name() string {
	return f.text(f.module.funcnametab + f.field(f.layout.function.nameOff))
}

// text reads a string that ends in a zero.
func (s *Snapshot) text(address uint64) string {
	text, _, _ := bytes.Cut(s.from(address), []byte{0})
	return string(text)
}

// position returns the source of an instruction. If that was inlined, it is not in f's own text.
func (f function) position(pc uint64) (file string, line int) {
	l := &f.layout.function
	if n := f.value(f.field(l.pcfile), pc); n >= 0 {
		file = f.text(f.module.filetab + readUint(f, f.module.cutab+4*(f.field(l.cuOffset)+uint64(n)), 4))
	}
	return file, int(f.value(f.field(l.pcln), pc))
}

// offset returns one of the 32-bit offsets that follow the record: first those
// of its tables by instruction, and then those of its other data.
func (f function) offset(i uint64) uint64 {
	last := f.layout.function.nfuncdata
	return readUint(f, f.record+last.offset+last.size+4*i, 4)
}

// pcdata returns the value of the i'th table at an instruction, or -1.
func (f function) pcdata(i, pc uint64) int64 {
	if i >= f.field(f.layout.function.npcdata) {
		return -1
	}
	return f.value(f.offset(i), pc)
}

// funcdata returns the address of the function's i'th other data, or 0.
func (f function) funcdata(i uint64) uint64 {
	l := &f.layout.function
	offset := f.offset(f.field(l.npcdata) + i)
	if i >= f.field(l.nfuncdata) || offset == math.MaxUint32 {
		return 0
	}
	return f.module.gofunc + offset
}

// value reads a table of pairs: a change in the value, and how many
// instructions have the new value. It returns -1 if pc is not among them.
func (f function) value(table, pc uint64) int64 {
	if table == 0 {
		return -1
	}
	quantum := uint64(1)
	if f.elf.Machine == elf.EM_AARCH64 {
		quantum = 4
	}
	data, value := f.from(f.module.pctab+table), int64(-1)
	for end := f.entry; ; {
		change, n := binary.Varint(data)
		if n <= 0 || change == 0 && end != f.entry {
			return -1
		}
		length, m := binary.Uvarint(data[n:])
		data, value, end = data[n+max(m, 0):], value+change, end+length*quantum
		if pc < end {
			return value
		}
	}
}
