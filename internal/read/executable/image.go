package executable

import (
	"cmp"
	"debug/buildinfo"
	"debug/elf"
	"debug/gosym"
	"io"
	"slices"
	"sort"
)

// An Image is an ELF file in any language, read for naming the addresses of
// samples. It keeps nothing open.
type Image struct {
	BuildID string               // as in [File]
	Build   *buildinfo.BuildInfo // nil unless Go built it
	Machine elf.Machine

	segments segments
	table    *pclntab     // of Go 1.20 and later
	oldTable *gosym.Table // of an earlier Go
	symbols  []elf.Symbol // of the functions, by address
}

// A Frame is a position in a function. An inlined call has a frame of its own.
type Frame struct {
	Function        string
	File            string
	Line, StartLine int
	Inlined         bool // into the next frame
	Wrapper         bool // the compiler made the function, and Go's own stacks leave it out
}

// ReadImage reads an executable or a shared library.
func ReadImage(r io.ReaderAt) (*Image, error) {
	file, err := elf.NewFile(r)
	if err != nil {
		return nil, err
	}
	image := &Image{BuildID: buildID(file), Machine: file.Machine, segments: loadedSegments(file)}
	image.Build, _ = buildinfo.Read(r) // it need not be Go

	symbols, err := file.Symbols()
	if err != nil { // it is stripped
		symbols, _ = file.DynamicSymbols()
	}
	image.symbols = slices.DeleteFunc(symbols, func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Size == 0 })
	slices.SortFunc(image.symbols, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })

	if image.Build == nil {
		return image, nil
	}
	if image.table = findPclntab(file); image.table == nil {
		var old File
		if table, start, err := old.readELF(file); err == nil {
			image.oldTable, _ = gosym.NewTable(nil, gosym.NewLineTable(table, start))
		}
	}
	return image, nil
}

// Address returns the address that the linker gave to an offset in the file.
func (m *Image) Address(offset uint64) (uint64, bool) { return m.segments.address(offset) }

// HasInlining reports whether [Image.Frames] knows of inlined calls.
func (m *Image) HasInlining() bool { return m.table != nil && m.table.funcdata != nil }

// Frames returns the calls that are under way at an address, the innermost
// first, or nothing if the address has no name.
func (m *Image) Frames(address uint64) []Frame {
	if fn, ok := m.table.function(address); ok {
		return fn.frames(address)
	}
	if m.oldTable != nil {
		if file, line, fn := m.oldTable.PCToLine(address); fn != nil {
			return []Frame{{Function: fn.Name, File: file, Line: line}}
		}
	}
	i := sort.Search(len(m.symbols), func(i int) bool { return m.symbols[i].Value > address }) - 1
	if i >= 0 && address-m.symbols[i].Value < m.symbols[i].Size {
		return []Frame{{Function: m.symbols[i].Name}}
	}
	return nil
}

// FrameSize returns how far a Go function has moved the stack pointer when it
// is at an address. It is not known for one that switches stacks or has no caller.
func (m *Image) FrameSize(address uint64) (size uint64, known bool) {
	fn, ok := m.table.function(address)
	if !ok || fn.Flag&(flagTopFrame|flagSPWrite) != 0 {
		return 0, false
	}
	delta := fn.value(fn.PCSP, address)
	return uint64(delta), delta >= 0
}
