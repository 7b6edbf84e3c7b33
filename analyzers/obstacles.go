package analyzers

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/alias"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

// This file turns what the analyses find into the obstacles that several rules share.

// unshared reports whether only its own function can see or change the local variable v, and otherwise declines.
func (p *pass) unshared(v *types.Var) bool {
	// defer func() { log.Print(v) }(); fill(&v)
	return !p.Captured(v) && p.Private(v) || p.decline(obstacle.Captured, v.Name())
}

// allows reports whether the code at n may use a Go release, and otherwise declines.
func (p *pass) allows(n ast.Node, release string) bool {
	return p.Allows(n.Pos(), release) || p.decline(obstacle.GoVersion, release)
}

// lacks reports whether a slice or map with some usage has none of the forbidden ones, and otherwise declines.
func (p *pass) lacks(usage, forbidden alias.Usage, name string) bool {
	switch usage &= forbidden; {
	case usage == 0:
		return true
	case usage&(alias.Escapes|alias.Dispatched) != 0:
		return p.decline(obstacle.Escapes, name)
	case usage&(alias.Shared|alias.Replaced) != 0:
		return p.decline(obstacle.Aliased, name)
	case usage&alias.Stretched != 0:
		return p.decline(obstacle.Capacity, name)
	}
	return p.decline(obstacle.Written, name)
}

// effectObstacle returns the obstacle that stands for the gravest of some effects.
func effectObstacle(does effects.Effect) obstacle.Kind {
	switch {
	case does&effects.Unknown != 0:
		return obstacle.UnknownCall
	case does&effects.Exits != 0:
		return obstacle.Exits
	case does == effects.Panics:
		return obstacle.Panics
	}
	return obstacle.Effects
}

// culprit names the first call within c that has one of some effects, or returns "".
func (p *pass) culprit(c inspector.Cursor, does effects.Effect) string {
	for call := range c.Preorder((*ast.CallExpr)(nil)) {
		if n := call.Node().(*ast.CallExpr); p.Effects.At(n)&does != 0 {
			return types.ExprString(n.Fun)
		}
	}
	return ""
}
