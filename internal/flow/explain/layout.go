package explain

import (
	"cmp"
	"context"
	"errors"
	"go/ast"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/whet/whet/internal/gotool"
)

// A Struct is how a struct type lies in memory. All figures are bytes.
type Struct struct {
	Name    string  `json:"name"`
	Package string  `json:"package"`
	File    string  `json:"file"`
	Line    int     `json:"line"`
	Fields  []Field `json:"fields"`
	Footprint
	Padding int64 `json:"padding"`

	// Best is the footprint with the fields in BestOrder, if that is smaller.
	Best      *Footprint `json:"best,omitempty"`
	BestOrder []string   `json:"best_order,omitempty"`
}

// A Footprint is the memory that one value takes.
type Footprint struct {
	Size         int64 `json:"size"`
	PointerBytes int64 `json:"pointer_bytes"` // the prefix that the collector scans
	SizeClass    int64 `json:"size_class"`    // what it takes when allocated alone
}

// A Field is a field of a Struct.
type Field struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Offset  int64  `json:"offset"`
	Size    int64  `json:"size"`
	Padding int64  `json:"padding"` // after it
}

func layouts(ctx context.Context, request Request, selected *selection) ([]Struct, error) {
	loaded, err := packages.Load(&packages.Config{
		Context: ctx, Mode: packages.LoadSyntax, Dir: request.Tool.Dir, BuildFlags: request.Tool.Flags, Tests: request.Tests,
	}, selected.patterns...)
	if err != nil {
		return nil, err
	}
	packageOf := selected.files(request.Tests)
	var structs []Struct
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, &gotool.BuildError{Target: pkg.PkgPath, Output: strings.TrimPrefix(pkg.Errors[0].Error(), "-: ")}
		}
		for spec := range typeSpecs(pkg) {
			at, end := pkg.Fset.Position(spec.Pos()), pkg.Fset.Position(spec.End())
			file := filepath.ToSlash(at.Filename)
			fields, ok := pkg.TypesInfo.TypeOf(spec.Type).(*types.Struct)
			if ok && hasFixedSize(fields) && selected.has(packageOf[file], file, spec.Name.Name, at.Line, end.Line) {
				s := measurer{pkg.TypesSizes, pkg.Types}.layout(fields)
				s.Name, s.Package, s.File, s.Line = spec.Name.Name, packageOf[file], file, at.Line
				structs = append(structs, s)
			}
		}
	}
	if len(structs) == 0 && selected.narrowsByName() {
		return nil, errors.New("no struct type of that name has a fixed size in " + strings.Join(selected.patterns, " "))
	}
	// A package is loaded twice if it has tests.
	order := func(a, b Struct) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
	}
	slices.SortFunc(structs, order)
	return slices.CompactFunc(structs, func(a, b Struct) bool { return order(a, b) == 0 }), nil
}

func typeSpecs(pkg *packages.Package) func(func(*ast.TypeSpec) bool) {
	return func(yield func(*ast.TypeSpec) bool) {
		for _, file := range pkg.Syntax {
			for node := range ast.Preorder(file) {
				if spec, ok := node.(*ast.TypeSpec); ok && !yield(spec) {
					return
				}
			}
		}
	}
}

// hasFixedSize reports whether a type's size is the same for all type arguments.
func hasFixedSize(t types.Type) bool {
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return hasFixedSize(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if !hasFixedSize(field.Type()) {
				return false
			}
		}
	}
	return true
}

type measurer struct {
	types.Sizes
	pkg *types.Package
}

func (m measurer) layout(t *types.Struct) Struct {
	fields := slices.Collect(t.Fields())
	s := Struct{Footprint: m.footprint(t)}
	offsets := append(m.Offsetsof(fields), s.Size)
	qualifier := func(p *types.Package) string {
		if p == m.pkg {
			return ""
		}
		return p.Name()
	}
	for i, field := range fields {
		size := m.Sizeof(field.Type())
		padding := offsets[i+1] - offsets[i] - size
		s.Fields = append(s.Fields, Field{field.Name(), types.TypeString(field.Type(), qualifier), offsets[i], size, padding})
		s.Padding += padding
	}

	// An empty field is padded if it comes last. Then the widest alignment goes
	// first, which leaves no gaps, and within that pointers, to shorten the scan.
	slices.SortStableFunc(fields, func(a, b *types.Var) int {
		x, y := m.footprint(a.Type()), m.footprint(b.Type())
		return cmp.Or(cmp.Compare(min(x.Size, 1), min(y.Size, 1)), cmp.Compare(m.Alignof(b.Type()), m.Alignof(a.Type())),
			cmp.Compare(min(y.PointerBytes, 1), min(x.PointerBytes, 1)))
	})
	if best := m.footprint(types.NewStruct(fields, nil)); best.Size < s.Size {
		s.Best = &best
		for _, field := range fields {
			s.BestOrder = append(s.BestOrder, field.Name())
		}
	}
	return s
}

func (m measurer) footprint(t types.Type) Footprint {
	f := Footprint{Size: m.Sizeof(t), PointerBytes: m.pointerBytes(t)}
	// Past 64 words, a small object with pointers has a header that names its type.
	const header, largestSmall, page = 8, 32 << 10, 8 << 10
	size, word := f.Size, m.word()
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

func (m measurer) word() int64 { return m.Sizeof(types.Typ[types.Uintptr]) }

// pointerBytes returns the offset of the end of a type's last pointer.
func (m measurer) pointerBytes(t types.Type) int64 {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		if t.Kind() != types.String && t.Kind() != types.UnsafePointer {
			return 0
		}
	case *types.Interface:
		return 2 * m.word()
	case *types.Array:
		last := m.pointerBytes(t.Elem())
		if last == 0 || t.Len() == 0 {
			return 0
		}
		return (t.Len()-1)*m.Sizeof(t.Elem()) + last
	case *types.Struct:
		fields := slices.Collect(t.Fields())
		for i, offset := range slices.Backward(m.Offsetsof(fields)) {
			if last := m.pointerBytes(fields[i].Type()); last > 0 {
				return offset + last
			}
		}
		return 0
	}
	return m.word()
}
