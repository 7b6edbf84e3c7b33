// Package debuginfo reads what a Go binary's DWARF says of its types, its
// variables and its runtime's constants.
//
// Addresses here are the linker's. A position-independent binary runs at others.
package debuginfo

import (
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
)

// Attributes that Go adds to DWARF, from cmd/internal/dwarf.
const (
	attrKind          dwarf.Attr = 0x2900 // a reflect.Kind
	attrElem          dwarf.Attr = 0x2902
	attrRuntimeType   dwarf.Attr = 0x2904 // the descriptor's offset among the module's types
	attrClosureOffset dwarf.Attr = 0x2907
)

const languageGo = 0x16

// ErrStripped is the error for a binary that has no DWARF.
var ErrStripped = errors.New("no DWARF")

// Info is the DWARF of one binary. It is not safe for concurrent use.
type Info struct {
	Globals []Global

	file         *elf.File
	data         *dwarf.Data
	sections     map[string][]byte
	constants    map[string]int64
	named        map[string]dwarf.Offset
	runtimeTypes map[uint64]dwarf.Offset
	functions    map[uint64]function // by entry address
	types        map[dwarf.Offset]*Type
}

// A Global is a package-level variable.
type Global struct {
	Name    string // with its import path
	Address uint64
	typ     dwarf.Offset
}

type function struct {
	offset dwarf.Offset
	unit   *dwarf.Entry
}

// Read indexes a binary's DWARF. The file must stay open while the result is in use.
func Read(file *elf.File) (*Info, error) {
	if file.Section(".debug_info") == nil && file.Section(".zdebug_info") == nil {
		return nil, ErrStripped
	}
	data, err := file.DWARF()
	if err != nil {
		return nil, fmt.Errorf("its DWARF is damaged: %w", err)
	}
	in := &Info{file: file, data: data, sections: map[string][]byte{}, constants: map[string]int64{}, named: map[string]dwarf.Offset{},
		runtimeTypes: map[uint64]dwarf.Offset{}, functions: map[uint64]function{}, types: map[dwarf.Offset]*Type{}}
	var unit *dwarf.Entry
	for r := data.Reader(); ; {
		e, err := r.Next()
		if err != nil {
			return nil, fmt.Errorf("its DWARF is damaged: %w", err)
		}
		if e == nil {
			break
		}
		if e.Tag == dwarf.TagCompileUnit && value[int64](e, dwarf.AttrLanguage) == languageGo {
			unit = e
			continue
		}
		if unit != nil {
			in.index(e, unit)
		}
		r.SkipChildren()
	}
	if unit == nil { // only the C parts of a cgo program have any
		return nil, ErrStripped
	}
	return in, nil
}

func (in *Info) index(e, unit *dwarf.Entry) {
	name := value[string](e, dwarf.AttrName)
	switch e.Tag {
	case dwarf.TagConstant:
		in.constants[name] = value[int64](e, dwarf.AttrConstValue)
	case dwarf.TagVariable:
		if at := value[[]byte](e, dwarf.AttrLocation); len(at) == 1+WordSize && at[0] == opAddr {
			in.Globals = append(in.Globals, Global{name, binary.LittleEndian.Uint64(at[1:]), value[dwarf.Offset](e, dwarf.AttrType)})
		}
	case dwarf.TagSubprogram:
		if entry := value[uint64](e, dwarf.AttrLowpc); entry != 0 {
			in.functions[entry] = function{e.Offset, unit}
		}
	case dwarf.TagStructType, dwarf.TagPointerType, dwarf.TagTypedef, dwarf.TagArrayType, dwarf.TagBaseType, dwarf.TagSubroutineType:
		in.named[name] = e.Offset
		if offset := value[uint64](e, attrRuntimeType); offset != 0 {
			in.runtimeTypes[offset] = e.Offset
		}
	}
}

// value returns an attribute, or zero if the entry lacks it.
func value[T any](e *dwarf.Entry, attr dwarf.Attr) T {
	v, _ := e.Val(attr).(T)
	return v
}

// entry returns the entry at an offset, and a reader that is at its children.
// One that cannot be read has no attributes.
func (in *Info) entry(offset dwarf.Offset) (*dwarf.Entry, *dwarf.Reader) {
	r := in.data.Reader()
	r.Seek(offset)
	if e, _ := r.Next(); e != nil {
		return e, r
	}
	return &dwarf.Entry{}, r
}

// children calls f for each child of e, which r has just read. If f reads a
// child's own children, it returns true.
func children(e *dwarf.Entry, r *dwarf.Reader, f func(*dwarf.Entry) (entered bool)) {
	for e.Children {
		child, _ := r.Next()
		if child == nil || child.Tag == 0 {
			return
		}
		if !f(child) {
			r.SkipChildren()
		}
	}
}

// Constant returns an integer constant, such as "runtime._Gdead".
func (in *Info) Constant(name string) (int64, bool) {
	c, ok := in.constants[name]
	return c, ok
}

// Named returns the type with a name such as "runtime.mspan", or nil.
func (in *Info) Named(name string) *Type {
	if offset, ok := in.named[name]; ok {
		return in.typeAt(offset)
	}
	return nil
}

// RuntimeType returns the type whose descriptor lies at an offset from the
// start of the module's descriptors, or nil.
func (in *Info) RuntimeType(offset uint64) *Type {
	if offset, ok := in.runtimeTypes[offset]; ok {
		return in.typeAt(offset)
	}
	return nil
}

// TypeOf returns a global's type.
func (in *Info) TypeOf(g Global) *Type { return in.typeAt(g.typ) }
