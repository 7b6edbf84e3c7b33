package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"

	"github.com/whet/whet/analyzers/internal/index"
)

func pointerHeavyRule() *analysis.Analyzer {
	return newRule("pointerheavy", `a large collection that the garbage collector must scan

Store values and integer indices in place of pointers. The collector skips memory that holds no pointers.`, pointerHeavy)
}

const (
	manyElements = 100_000
	manyBoxes    = 3
)

// pointerHeavy finds slices and maps that are made for very many pointers, or
// for structs that keep several numbers behind pointers.
func pointerHeavy(p *pass) {
	for _, c := range p.Calls("make") {
		call := c.Node().(*ast.CallExpr)
		var elem types.Type
		switch t := p.Info.TypeOf(call).Underlying().(type) {
		case *types.Slice:
			elem = t.Elem()
		case *types.Map:
			elem = t.Elem()
		default:
			continue
		}
		name := types.TypeString(elem, types.RelativeTo(p.Types))
		_, isPointer := elem.Underlying().(*types.Pointer)
		if size, ok := p.Int(call.Args[len(call.Args)-1]); ok && size >= manyElements && isPointer {
			p.advise(call, kindGCPressure, fmt.Sprintf("every collection follows up to %d pointers of type %s here", size, name))
		} else if n := boxedNumbers(elem); n >= manyBoxes {
			p.advise(call, kindGCPressure, fmt.Sprintf("each %s here keeps %d numbers behind pointers, which every collection follows", name, n))
		}
	}
}

// boxedNumbers counts the fields such as *int in a struct, or in one that t
// points to. A field with a tag is left out: there, nil means "not given".
func boxedNumbers(t types.Type) int {
	if ptr, ok := t.Underlying().(*types.Pointer); ok {
		t = ptr.Elem()
	}
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		return 0
	}
	n := 0
	for i := range s.NumFields() {
		if ptr, ok := s.Field(i).Type().Underlying().(*types.Pointer); ok && s.Tag(i) == "" && index.Is(ptr.Elem(), types.IsNumeric|types.IsBoolean) {
			n++
		}
	}
	return n
}
