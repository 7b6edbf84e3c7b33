package executable

import (
	"debug/elf"
	"debug/gosym"
	"debug/macho"
	"debug/pe"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
)

var errNotGo = errors.New("not a Go executable")

func (f *File) read() error {
	var table []byte
	var textStart uint64
	var err error
	if file, notELF := elf.NewFile(f.file); notELF == nil {
		table, textStart, err = f.readELF(file)
	} else if file, notMachO := macho.NewFile(f.file); notMachO == nil {
		table, textStart, err = f.readMachO(file)
	} else if file, notPE := pe.NewFile(f.file); notPE == nil {
		table, textStart, err = f.readPE(file)
	} else {
		return errNotGo
	}
	if err != nil {
		return err
	}
	if f.table, err = gosym.NewTable(nil, gosym.NewLineTable(table, textStart)); err != nil {
		return fmt.Errorf("reading the table of functions: %w", err)
	}
	return nil
}

// Each reader returns the runtime's table, and the address that its entries
// count from. That is the start of the text unless a C linker put code before it.
const textSymbol = "runtime.text"

func (f *File) readELF(file *elf.File) ([]byte, uint64, error) {
	text, table := file.Section(".text"), file.Section(".gopclntab")
	if table == nil {
		table = file.Section(".data.rel.ro.gopclntab")
	}
	if text == nil || table == nil {
		return nil, 0, errNotGo
	}
	f.arch = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_386: "386", elf.EM_AARCH64: "arm64"}[file.Machine]
	f.text, f.textAddr = text, text.Addr
	f.segments, f.BuildID = loadedSegments(file), buildID(file)
	start := text.Addr
	symbols, _ := file.Symbols() // none, if it is stripped
	if i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == textSymbol }); i >= 0 {
		start = symbols[i].Value
	}
	data, err := table.Data()
	return data, start, err
}

func loadedSegments(file *elf.File) (loaded segments) {
	for _, p := range file.Progs {
		if p.Type == elf.PT_LOAD {
			loaded = append(loaded, segment{p.Off, p.Filesz, p.Vaddr})
		}
	}
	return loaded
}

func buildID(file *elf.File) string {
	if section := file.Section(".note.gnu.build-id"); section != nil {
		const noteHeader = 16
		if note, err := section.Data(); err == nil && len(note) > noteHeader {
			return hex.EncodeToString(note[noteHeader:])
		}
	}
	return ""
}

func (f *File) readMachO(file *macho.File) ([]byte, uint64, error) {
	text, table := file.Section("__text"), file.Section("__gopclntab")
	if text == nil || table == nil {
		return nil, 0, errNotGo
	}
	f.arch = map[macho.Cpu]string{macho.CpuAmd64: "amd64", macho.CpuArm64: "arm64"}[file.Cpu]
	f.text, f.textAddr = text, text.Addr
	for _, load := range file.Loads {
		if s, ok := load.(*macho.Segment); ok {
			f.segments = append(f.segments, segment{s.Offset, s.Filesz, s.Addr})
		}
	}
	start := text.Addr
	if file.Symtab != nil {
		symbols := file.Symtab.Syms
		if i := slices.IndexFunc(symbols, func(s macho.Symbol) bool { return s.Name == textSymbol }); i >= 0 {
			start = symbols[i].Value
		}
	}
	data, err := table.Data()
	return data, start, err
}

func (f *File) readPE(file *pe.File) ([]byte, uint64, error) {
	var base uint64
	switch header := file.OptionalHeader.(type) {
	case *pe.OptionalHeader32:
		base = uint64(header.ImageBase)
	case *pe.OptionalHeader64:
		base = header.ImageBase
	}
	find := func(name string) (*pe.Section, uint32) {
		for _, s := range file.Symbols {
			if s.Name == name && s.SectionNumber > 0 && int(s.SectionNumber) <= len(file.Sections) {
				return file.Sections[s.SectionNumber-1], s.Value
			}
		}
		return nil, 0
	}
	text, textOffset := find(textSymbol)
	table, tableOffset := find("runtime.pclntab")
	if text == nil || table == nil || tableOffset > table.Size {
		return nil, 0, fmt.Errorf("%w, or built with -ldflags=-s", errNotGo)
	}
	f.arch = map[uint16]string{pe.IMAGE_FILE_MACHINE_AMD64: "amd64", pe.IMAGE_FILE_MACHINE_I386: "386", pe.IMAGE_FILE_MACHINE_ARM64: "arm64"}[file.Machine]
	f.text, f.textAddr = text, base+uint64(text.VirtualAddress)
	// Windows maps the image whole, so a profile's offsets are from its base.
	f.segments = []segment{{0, math.MaxUint64, base}}
	data, err := table.Data()
	if err != nil {
		return nil, 0, err
	}
	return data[tableOffset:], f.textAddr + uint64(textOffset), nil
}
