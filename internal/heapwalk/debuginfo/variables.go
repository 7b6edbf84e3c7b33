package debuginfo

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"strings"
)

// A Variable is a local variable or a parameter that holds pointers.
type Variable struct {
	Function string // that declares it, which may have been inlined
	Name     string
	Type     *Type

	// Pieces says where its parts are in the frame. Those that are not in the frame are left out.
	Pieces []Piece

	// Elsewhere holds the Pieces that it has at other instructions. The compiler
	// often loses track of a variable that is still in its slot.
	Elsewhere [][]Piece
}

// Variables returns the variables that are in scope at pc, in the function that starts at entry.
func (in *Info) Variables(entry, pc uint64) []Variable {
	fn, ok := in.functions[entry]
	if !ok {
		return nil
	}
	var variables, parts []Variable
	e, r := in.entry(fn.offset)
	var scope func(e *dwarf.Entry, function string)
	scope = func(e *dwarf.Entry, function string) {
		children(e, r, func(child *dwarf.Entry) bool {
			switch child.Tag {
			case dwarf.TagVariable, dwarf.TagFormalParameter:
				v, ok := in.variable(child, fn.unit, pc)
				// Go 1.27 also lists the slot of each part, as in "buffer.ptr". The whole has the better type.
				if whole, _, isPart := strings.Cut(v.Name, "."); ok && isPart {
					parts = append(parts, Variable{Function: function, Name: whole, Type: v.Type, Elsewhere: [][]Piece{v.Pieces}})
				} else if v.Function = function; ok {
					variables = append(variables, v)
				}
			case dwarf.TagLexDwarfBlock, dwarf.TagInlinedSubroutine:
				ranges, _ := in.data.Ranges(child)
				if slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= pc && pc < r[1] }) {
					scope(child, cmp.Or(value[string](in.declaration(child), dwarf.AttrName), function))
					return true
				}
			}
			return false
		})
	}
	scope(e, value[string](in.declaration(e), dwarf.AttrName))
	return append(variables, parts...)
}

// declaration returns the entry that has e's name and type. For a function that
// is inlined anywhere, and for its variables, that is an entry apart.
func (in *Info) declaration(e *dwarf.Entry) *dwarf.Entry {
	if origin, ok := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); ok {
		e, _ = in.entry(origin)
	}
	return e
}

func (in *Info) variable(e, unit *dwarf.Entry, pc uint64) (v Variable, ok bool) {
	declared := in.declaration(e)
	// A variable that has moved to the heap is described as a pointer called &name.
	v.Name = strings.TrimPrefix(value[string](declared, dwarf.AttrName), "&")
	v.Type = in.typeAt(value[dwarf.Offset](declared, dwarf.AttrType))
	if v.Name == "" || strings.ContainsAny(v.Name[:1], ".~#") { // the compiler's own
		return v, false
	}
	indirect := false
	for loc := range in.locations(e, unit) {
		pieces, deref := parseLocation(loc.expression, v.Type.Size)
		indirect = indirect || deref
		if loc.start <= pc && pc < loc.end {
			v.Pieces = pieces
		} else if len(pieces) > 0 && !slices.ContainsFunc(v.Elsewhere, func(p []Piece) bool { return slices.Equal(p, pieces) }) {
			v.Elsewhere = append(v.Elsewhere, pieces)
		}
	}
	if indirect {
		v.Type = PointerTo(v.Type)
	}
	return v, v.Type.Kind != Scalar
}

// Closure returns the type of the closures of the function that starts at
// entry: a struct of what they capture. The type has the function's name.
func (in *Info) Closure(entry uint64, name string) *Type {
	var captured []Field
	if receiver := in.receiver(name); receiver != nil {
		captured = append(captured, Field{Offset: WordSize, Type: receiver})
	} else if fn, ok := in.functions[entry]; ok {
		e, r := in.entry(fn.offset)
		children(e, r, func(child *dwarf.Entry) bool {
			if offset := value[int64](child, attrClosureOffset); offset > 0 {
				name := value[string](child, dwarf.AttrName)
				captured = append(captured, Field{name, uint64(offset), in.typeAt(value[dwarf.Offset](child, dwarf.AttrType)), "." + strings.TrimPrefix(name, "&")})
			}
			return false
		})
	}
	// A variable that is captured by reference may be listed twice, and &name,
	// which sorts first, is what the closure holds.
	slices.SortFunc(captured, func(a, b Field) int { return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Name, b.Name)) })
	captured = slices.CompactFunc(captured, func(a, b Field) bool { return a.Offset == b.Offset })
	t := &Type{Name: strings.TrimSuffix(name, "-fm"), Size: WordSize}
	for _, f := range captured {
		t.Size = max(t.Size, f.Offset+f.Type.Size)
	}
	return t.setPointers(captured...)
}

// receiver returns the type that a method value such as "main.(*T).Run-fm" holds, or nil.
func (in *Info) receiver(function string) *Type {
	dot := strings.LastIndexByte(function, '.')
	if !strings.HasSuffix(function, "-fm") || dot < 0 {
		return nil
	}
	name := function[:dot]
	if pkg, pointee, ok := strings.Cut(name, "(*"); ok {
		name = "*" + pkg + strings.TrimSuffix(pointee, ")")
	}
	return in.Named(name)
}
