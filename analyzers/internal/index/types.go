package index

import (
	"go/types"

	"github.com/whet/whet/internal/effects"
)

// Blocks reports whether ranging over a value of type t may run or wait for other code.
func Blocks(t types.Type) bool {
	switch Core(t).(type) {
	case *types.Chan, *types.Signature, *types.Interface:
		return true
	}
	return false
}

// Flat reports whether copies of a value of type t share nothing that can change.
func Flat(t types.Type) bool {
	return !effects.AnyPart(t, func(part types.Type) bool {
		switch part := part.Underlying().(type) {
		case *types.Array, *types.Struct:
			return false
		case *types.Basic:
			return part.Kind() == types.UnsafePointer
		}
		return true
	})
}

// Sizeof returns the size of t in bytes, or 0 if it depends on a type parameter.
func (p *Package) Sizeof(t types.Type) int64 {
	if effects.AnyPart(t, func(part types.Type) bool { _, ok := types.Unalias(part).(*types.TypeParam); return ok }) {
		return 0
	}
	return p.Sizes.Sizeof(t)
}
