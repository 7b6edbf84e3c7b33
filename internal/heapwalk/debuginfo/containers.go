package debuginfo

import (
	"debug/dwarf"
	"reflect"
	"strings"
)

// This file describes the containers of the runtime and the standard library as
// their users see them: it gives types to their unsafe pointers, and keeps their
// private fields out of paths. A container that is not built as expected is left
// as declared. What it holds is then still found, but with less of a name.

// header returns the record that a map or a channel points to. The linker
// describes it for each key and element type, as the target of declared.
func (in *Info) header(kind reflect.Kind, declared *Type, elem dwarf.Offset) *Type {
	if declared.Kind != Pointer {
		return &Type{}
	}
	record := declared.Elem()
	if kind == reflect.Chan {
		return channel(record, in.typeAt(elem))
	}
	return swissMap(record)
}

// lookUp returns some fields of a struct without their steps, if it has them all.
func lookUp(t *Type, names ...string) ([]Field, bool) {
	fields := make([]Field, len(names))
	for i, name := range names {
		var ok bool
		if fields[i], ok = t.Field(name); !ok {
			return nil, false
		}
		fields[i].Step = ""
	}
	return fields, true
}

func (f Field) as(t *Type, step string) Field {
	f.Type, f.Step = t, step
	return f
}

func bufferOf(elem *Type) *Type { return &Type{Kind: Buffer, Size: WordSize, elem: elem} }

// wrap returns a type that is laid out as t is, and adds a step to the path.
func wrap(t *Type, step string) *Type {
	return (&Type{Size: t.Size}).setPointers(Field{Type: t, Step: step})
}

func channel(record, elem *Type) *Type {
	f, ok := lookUp(record, "qcount", "buf")
	if !ok {
		return record
	}
	return (&Type{Size: record.Size, Length: &f[0]}).setPointers(f[1].as(bufferOf(wrap(elem, ElementStep)), ""))
}

// swissMap describes internal/runtime/maps.Map. A small map points to one group
// of slots. A larger one points to a directory of tables, each with many groups.
func swissMap(record *Type) *Type {
	f, ok := lookUp(record, "used", "dirPtr", "dirLen")
	if !ok {
		return record
	}
	used, directory, directoryLen := f[0], f[1], f[2]
	table := pointee(pointee(directory.Type))
	groups, ok := lookUp(table, "groups.data")
	if !ok {
		return record
	}
	group := pointee(groups[0].Type)
	table = (&Type{Size: table.Size}).setPointers(groups[0].as(bufferOf(group), ""))
	pointingTo := func(t *Type) *Type {
		return (&Type{Size: record.Size, Length: &used}).setPointers(directory.as(t, ""))
	}
	return &Type{Kind: Union, Size: record.Size, FirstPointer: directory.Offset, Tag: directoryLen,
		Cases: [2]*Type{pointingTo(PointerTo(group)), pointingTo(bufferOf(PointerTo(table)))}}
}

// pointee returns what a pointer points to, and a Scalar for any other type.
func pointee(t *Type) *Type {
	if t.Kind != Pointer {
		return &Type{}
	}
	return t.Elem()
}

func simplifyContainer(t *Type) {
	generic, _, _ := strings.Cut(strings.TrimPrefix(t.Name, "noalg."), "[")
	switch generic {
	case "map.group":
		mapGroup(t)
	case "sync/atomic.Pointer":
		// The blank field is a [0]*T, there to make the type depend on T.
		if f, ok := lookUp(t, "_", "v"); ok && f[0].Type.elem != nil {
			t.setPointers(f[1].as(f[0].Type.elem, ""))
		}
	case "sync/atomic.Value", "sync.Map", "sync.Pool", "bytes.Buffer", "strings.Builder", "internal/sync.HashTrieMap", "internal/sync.indirect":
		hideFields(t, nil)
	case "container/list.List":
		if length, ok := t.Field("len"); ok {
			t.Length = &length
		}
		hideFields(t, nil)
	case "container/list.Element":
		hideFields(t, map[string]string{"Value": ElementStep})
	case "internal/sync.entry":
		t.IsElement = true
		hideFields(t, map[string]string{"key": KeyStep, "value": ValueStep})
	}
}

// trieNode returns what a pointer to t really points to. A node of sync.Map's
// trie is the first field of an indirect node or of an entry, and says which.
func (in *Info) trieNode(t *Type) *Type {
	arguments, ok := strings.CutPrefix(t.Name, "internal/sync.node[")
	if !ok {
		return t
	}
	indirect, entry := in.Named("internal/sync.indirect["+arguments), in.Named("internal/sync.entry["+arguments)
	if entry == nil { // Go 1.27 describes only the shape, which is laid out the same
		entry = in.Named("internal/sync.entry[" + strings.ReplaceAll(arguments, "interface {}", "go.shape.interface {}"))
	}
	tag, ok := t.Field("isEntry")
	if !ok || indirect == nil || entry == nil {
		return t
	}
	return &Type{Kind: Union, Size: t.Size, FirstPointer: entry.FirstPointer, Tag: tag, Cases: [2]*Type{indirect, entry}}
}

// hideFields takes away the steps of a struct's fields, except those that it is given.
func hideFields(t *Type, steps map[string]string) {
	for i := range t.Pointers {
		f := &t.Pointers[i]
		f.Step = steps[f.Name]
		if f.Type.Kind == Array {
			f.Type = unrolled(f.Type, func(elem *Type) *Type { return elem })
		}
	}
}

// unrolled returns a struct with a field for each element of a short array, and no steps.
func unrolled(array *Type, convert func(elem *Type) *Type) *Type {
	elem := convert(array.elem)
	var fields []Field
	for i := range array.Len {
		fields = append(fields, Field{Offset: i * elem.Size, Type: elem})
	}
	return (&Type{Size: array.Size}).setPointers(fields...)
}

// mapGroup describes a group of slots. Its keys and values alternate, or under
// GOEXPERIMENT=mapsplitgroup lie in an array each.
func mapGroup(t *Type) {
	_, types, _ := strings.Cut(t.Name, "map.group")
	t.Map = "map" + types
	for i := range t.Pointers {
		f := &t.Pointers[i]
		if f.Type.Kind != Array {
			continue
		}
		f.Step, f.Type = "", unrolled(f.Type, func(elem *Type) *Type {
			switch f.Name {
			case "keys":
				return wrap(elem, KeyStep)
			case "elems":
				return wrap(elem, ValueStep)
			}
			if slot, ok := lookUp(elem, "key", "elem"); ok {
				return (&Type{Size: elem.Size}).setPointers(slot[0].as(slot[0].Type, KeyStep), slot[1].as(slot[1].Type, ValueStep))
			}
			return elem
		})
	}
}
