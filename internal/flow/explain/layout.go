package explain

import (
	"cmp"
	"context"
	"errors"
	"go/ast"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/layout"
)

// A Struct is how a struct type lies in memory. All figures are bytes.
type Struct struct {
	Name    string  `json:"name"`
	Package string  `json:"package"`
	File    string  `json:"file"`
	Line    int     `json:"line"`
	Fields  []Field `json:"fields"`
	layout.Footprint
	Padding int64 `json:"padding"`

	// Best is the footprint with the fields in BestOrder, if that is smaller.
	Best      *layout.Footprint `json:"best,omitempty"`
	BestOrder []string          `json:"best_order,omitempty"`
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
	// The loader cannot hide a file.
	overlay := maps.Clone(request.Tool.Overlay)
	maps.DeleteFunc(overlay, func(_ string, text []byte) bool { return text == nil })
	loaded, err := packages.Load(&packages.Config{
		Overlay: overlay,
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
			if ok && layout.FixedSize(fields) && selected.has(packageOf[file], file, spec.Name.Name, at.Line, end.Line) {
				s := describeStruct(fields, pkg)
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

// describeStruct lays out a struct of a package.
func describeStruct(t *types.Struct, pkg *packages.Package) Struct {
	sizes, fields := layout.Sizes{Sizes: pkg.TypesSizes}, slices.Collect(t.Fields())
	s := Struct{Footprint: sizes.Footprint(t)}
	offsets := append(sizes.Offsetsof(fields), s.Size)
	qualifier := func(p *types.Package) string {
		if p == pkg.Types {
			return ""
		}
		return p.Name()
	}
	for i, field := range fields {
		size := sizes.Sizeof(field.Type())
		padding := offsets[i+1] - offsets[i] - size
		s.Fields = append(s.Fields, Field{field.Name(), types.TypeString(field.Type(), qualifier), offsets[i], size, padding})
		s.Padding += padding
	}
	reordered := sizes.BestOrder(t)
	if best := sizes.Footprint(reordered); best.Size < s.Size {
		s.Best = &best
		for field := range reordered.Fields() {
			s.BestOrder = append(s.BestOrder, field.Name())
		}
	}
	return s
}
