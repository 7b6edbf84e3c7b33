package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"
)

func poolValueRule() *analysis.Analyzer {
	return newRule("poolvalue", `a sync.Pool of values that are not pointers

Pool a pointer to the value, such as a *[]byte, and put back the same pointer that Get returned.`, poolValue)
}

// poolValue finds calls of Put whose argument must be copied to the heap to
// become an interface value.
func poolValue(p *pass) {
	for _, c := range p.Calls("(*sync.Pool).Put") {
		call := c.Node().(*ast.CallExpr)
		if arg := p.Info.Types[call.Args[0]]; arg.Value == nil && !arg.IsNil() && !fitsInterface(arg.Type) {
			p.advise(call, kindAllocation, fmt.Sprintf("Put allocates a copy of its %s argument on every call",
				types.TypeString(arg.Type, (*types.Package).Name)))
		}
	}
}

// fitsInterface reports whether an interface can hold a t without allocating.
// A type parameter is given the benefit of the doubt.
func fitsInterface(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.UnsafePointer
	case *types.Slice:
		return false
	case *types.Array:
		return t.Len() == 0 || t.Len() == 1 && fitsInterface(t.Elem())
	case *types.Struct:
		return t.NumFields() == 0 || t.NumFields() == 1 && fitsInterface(t.Field(0).Type())
	}
	return true
}
