package debuginfo

import (
	"debug/dwarf"
	"reflect"
	"slices"
	"strings"
)

// WordSize is the size of a pointer. Only 64-bit binaries are read.
const WordSize = 8

// A Kind says how to find the pointers in a value.
type Kind uint8

// The kinds. A map or a channel is a Pointer to the runtime's record of it.
const (
	Scalar        Kind = iota // holds no pointers
	Pointer                   // to one Elem
	Buffer                    // a pointer to as many of Elem as fill the object
	UnsafePointer             // to something of unknown type
	String
	Slice
	Array
	Struct
	Interface // with methods
	Any       // an interface without methods
	Func
	Union // is one of Cases, as Tag is zero or not
)

// The steps of a path that lead into a collection. A field's step is a dot and its name.
const (
	ElementStep = "[]"
	KeyStep     = "[key]"
	ValueStep   = "[value]"
)

// A Type describes a Go type as far as is needed to follow and name its pointers.
type Type struct {
	Name string
	Kind Kind
	Size uint64

	// FirstPointer is the offset of the first pointer, unless Kind is Scalar.
	FirstPointer uint64

	Len      uint64  // of an Array
	Pointers []Field // the fields of a Struct that hold pointers

	// Length is the field in which a collection's Struct counts its elements. If the
	// collection keeps no count, the Struct that holds one element has IsElement set.
	Length    *Field
	IsElement bool

	// Map is set for a map's group of slots, to the name of the map's type.
	Map string

	Tag   Field
	Cases [2]*Type

	fields []Field // all, as declared

	// Elements are read when first wanted, since types refer to each other in cycles.
	elem     *Type
	readElem func() *Type
}

// A Field is a part of a struct.
type Field struct {
	Name   string
	Offset uint64
	Type   *Type

	// Step is what the field adds to a path. It is empty for the inner workings of a container.
	Step string
}

// Elem returns the type that a Pointer, Buffer, Slice or Array leads to.
func (t *Type) Elem() *Type {
	if t.elem == nil {
		t.elem = t.readElem()
	}
	return t.elem
}

// Field returns a struct's field by a name such as "sched.sp".
func (t *Type) Field(path string) (f Field, ok bool) {
	var offset uint64
	for name := range strings.SplitSeq(path, ".") {
		if t == nil {
			return Field{}, false
		}
		i := slices.IndexFunc(t.fields, func(f Field) bool { return f.Name == name })
		if i < 0 {
			return Field{}, false
		}
		f = t.fields[i]
		t, offset = f.Type, offset+f.Offset
	}
	f.Offset = offset
	return f, true
}

// typeAt returns a type, which is a Scalar if the DWARF does not describe it.
func (in *Info) typeAt(offset dwarf.Offset) *Type {
	t := in.types[offset]
	if t == nil {
		in.types[offset] = &Type{} // ends the recursion if a damaged type contains itself
		t = in.readType(offset)
		in.types[offset] = t
	}
	return t
}

func (in *Info) readType(offset dwarf.Offset) *Type {
	e, r := in.entry(offset)
	t := &Type{Name: value[string](e, dwarf.AttrName), Size: uint64(value[int64](e, dwarf.AttrByteSize))}
	target := func() *Type { return in.typeAt(value[dwarf.Offset](e, dwarf.AttrType)) }
	kind := reflect.Kind(value[int64](e, attrKind))
	switch e.Tag {
	case dwarf.TagTypedef:
		switch kind {
		case reflect.Map, reflect.Chan:
			t.Kind, t.Size = Pointer, WordSize
			t.readElem = func() *Type { return in.header(kind, target(), value[dwarf.Offset](e, attrElem)) }
		case reflect.Interface:
			t.Kind, t.Size, t.FirstPointer = Interface, 2*WordSize, WordSize
			if target().Name == "runtime.eface" {
				t.Kind = Any
			}
		default:
			return target()
		}
	case dwarf.TagPointerType:
		t.Kind, t.Size, t.readElem = Pointer, WordSize, func() *Type { return in.trieNode(target()) }
		if e.Val(dwarf.AttrType) == nil {
			t.Kind = UnsafePointer
		}
	case dwarf.TagSubroutineType:
		t.Kind, t.Size = Func, WordSize
	case dwarf.TagArrayType:
		children(e, r, func(bounds *dwarf.Entry) bool {
			t.Len = uint64(value[int64](bounds, dwarf.AttrCount))
			return false
		})
		if t.elem = target(); t.Len > 0 && t.elem.Kind != Scalar {
			t.Kind, t.FirstPointer = Array, t.elem.FirstPointer
		}
	case dwarf.TagStructType:
		children(e, r, func(member *dwarf.Entry) bool {
			name := value[string](member, dwarf.AttrName)
			t.fields = append(t.fields, Field{name, uint64(value[int64](member, dwarf.AttrDataMemberLoc)),
				in.typeAt(value[dwarf.Offset](member, dwarf.AttrType)), "." + name})
			return false
		})
		switch kind {
		case reflect.String:
			t.Kind = String
		case reflect.Slice:
			t.Kind, t.readElem = Slice, func() *Type { return in.typeAt(value[dwarf.Offset](e, attrElem)) }
		default:
			t.setPointers(t.fields...)
			simplifyContainer(t)
		}
	}
	return t
}

// setPointers makes t a Struct of those fields that hold pointers, or a Scalar if none does.
func (t *Type) setPointers(fields ...Field) *Type {
	t.Kind = Scalar
	t.Pointers = slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return f.Type.Kind == Scalar })
	if len(t.Pointers) > 0 {
		t.Kind, t.FirstPointer = Struct, t.Pointers[0].Offset+t.Pointers[0].Type.FirstPointer
	}
	return t
}

// PointerTo returns a new type that points to elem.
func PointerTo(elem *Type) *Type {
	return &Type{Name: "*" + elem.Name, Kind: Pointer, Size: WordSize, elem: elem}
}
