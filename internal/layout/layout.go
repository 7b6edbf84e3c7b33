// Package layout works out how much memory a type takes, and the order of a
// struct's fields that takes least.
package layout

import (
	"cmp"
	"go/types"
	"slices"
)

// A Footprint is the memory that one value takes.
type Footprint struct {
	Size         int64 `json:"size"`
	PointerBytes int64 `json:"pointer_bytes"` // the prefix that the collector scans
	SizeClass    int64 `json:"size_class"`    // what it takes when allocated alone
}

// Sizes measures types for one architecture.
type Sizes struct{ types.Sizes }

// BestOrder returns a struct with the same fields in the order that makes it smallest.
func (s Sizes) BestOrder(t *types.Struct) *types.Struct {
	fields := slices.Collect(t.Fields())
	slices.SortStableFunc(fields, func(a, b *types.Var) int {
		x, y := a.Type(), b.Type()
		return cmp.Or(
			// An empty field is padded if it comes last.
			cmp.Compare(min(s.Sizeof(x), 1), min(s.Sizeof(y), 1)),
			// With the widest alignment first, no gaps are left.
			cmp.Compare(s.Alignof(y), s.Alignof(x)),
			// The collector stops scanning at the last pointer.
			cmp.Compare(min(s.pointerBytes(y), 1), min(s.pointerBytes(x), 1)))
	})
	return types.NewStruct(fields, nil)
}

// Footprint measures a type, which must have a [FixedSize].
func (s Sizes) Footprint(t types.Type) Footprint {
	f := Footprint{Size: s.Sizeof(t), PointerBytes: s.pointerBytes(t)}
	// Past 64 words, a small object with pointers has a header that names its type.
	const header, largestSmall, page = 8, 32 << 10, 8 << 10
	size, word := f.Size, s.word()
	if f.PointerBytes > 0 && size > 8*word*word && size+header <= largestSmall {
		size += header
	}
	if size > largestSmall {
		f.SizeClass = (size + page - 1) / page * page
	} else {
		f.SizeClass = int64(cap(allocate(int(size))))
	}
	return f
}

// allocate asks the runtime for its size classes, since append rounds up to
// them. Inlined, it might use the stack instead.
//
//go:noinline
func allocate(size int) []byte { return slices.Grow([]byte(nil), size) }

func (s Sizes) word() int64 { return s.Sizeof(types.Typ[types.Uintptr]) }

// pointerBytes returns the offset of the end of a type's last pointer.
func (s Sizes) pointerBytes(t types.Type) int64 {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		if t.Kind() != types.String && t.Kind() != types.UnsafePointer {
			return 0
		}
	case *types.Interface:
		return 2 * s.word()
	case *types.Array:
		last := s.pointerBytes(t.Elem())
		if last == 0 || t.Len() == 0 {
			return 0
		}
		return (t.Len()-1)*s.Sizeof(t.Elem()) + last
	case *types.Struct:
		fields := slices.Collect(t.Fields())
		for i, offset := range slices.Backward(s.Offsetsof(fields)) {
			if last := s.pointerBytes(fields[i].Type()); last > 0 {
				return offset + last
			}
		}
		return 0
	}
	return s.word()
}

// FixedSize reports whether a type's size is the same for all type arguments.
func FixedSize(t types.Type) bool {
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return FixedSize(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if !FixedSize(field.Type()) {
				return false
			}
		}
	}
	return true
}
