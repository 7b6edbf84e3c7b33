// Package executable reads and disassembles the functions of a Go binary.
//
// It finds them by the runtime's own table, so a stripped binary will do,
// except on Windows.
package executable

import (
	"debug/buildinfo"
	"debug/gosym"
	"fmt"
	"io"
	"os"
)

// A File is an open Go binary.
type File struct {
	// BuildID is the GNU build ID in hexadecimal, as profiles give it, or empty.
	BuildID string

	file     *os.File
	arch     string // as GOARCH names it
	segments segments
	text     io.ReaderAt
	textAddr uint64
	table    *gosym.Table
}

// A segment is a part of the file that is loaded at an address.
type segment struct{ offset, size, address uint64 }

// Open opens an ELF, Mach-O or PE file.
func Open(name string) (*File, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	f := &File{file: file}
	if err := f.read(); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

// Is reports whether a file is an executable that Go built.
func Is(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false // looking into a pipe would use it up
	}
	_, err := buildinfo.ReadFile(name)
	return err == nil
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// Address returns the address that the linker gave to an offset in the file.
// A position-independent binary runs at some other one.
func (f *File) Address(offset uint64) (uint64, bool) { return f.segments.address(offset) }

type segments []segment

func (all segments) address(offset uint64) (uint64, bool) {
	for _, s := range all {
		if offset >= s.offset && offset-s.offset < s.size {
			return s.address + offset - s.offset, true
		}
	}
	return 0, false
}

// A Function is a range of code.
type Function struct {
	Name       string
	Start, End uint64
}

// FunctionAt returns the function that holds an address.
func (f *File) FunctionAt(address uint64) (Function, bool) {
	fn := f.table.PCToFunc(address)
	if fn == nil {
		return Function{}, false
	}
	return Function{fn.Name, fn.Entry, fn.End}, true
}
