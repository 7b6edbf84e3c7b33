package catalog

import (
	"go/ast"
	"go/types"
	"slices"
)

// AddsSharedState reports whether concurrent calls of a changed function could
// race where the base's did not: it writes a variable or a parameter that the
// base only read, starts goroutines, or uses locks and atomics differently.
func (c *Change) AddsSharedState(name Name) bool {
	fn, old := c.Head.Func(name), c.Base.Func(name)
	if fn == nil || old == nil {
		return false // a new function counts in its callers' summaries
	}
	after, before := c.Head.Effects.Of(fn), c.Base.Effects.Of(old)
	if after.Goroutines || len(c.newlyWritten(name)) > 0 {
		return true
	}
	if fn.Signature().Recv() != nil && after.WritesParam(0) && !before.WritesParam(0) {
		return true
	}
	return c.Base.synchronises(name) || c.Head.synchronises(name)
}

// synchronises reports whether a function names anything of sync or sync/atomic.
func (s *Side) synchronises(name Name) (found bool) {
	s.eachNode([]Name{name}, true, func(info *types.Info, node ast.Node) {
		if id, ok := node.(*ast.Ident); ok && info.Uses[id] != nil && info.Uses[id].Pkg() != nil {
			found = found || isSync(info.Uses[id].Pkg())
		}
	})
	return found
}

func isSync(pkg *types.Package) bool {
	return pkg != nil && (pkg.Path() == "sync" || pkg.Path() == "sync/atomic")
}

// newlyWritten returns the package-level variables of the changed packages that
// a function writes and the base's did not.
func (c *Change) newlyWritten(name Name) []*types.Var {
	fn, old := c.Head.Func(name), c.Base.Func(name)
	if fn == nil || old == nil {
		return nil
	}
	before := c.Base.Effects.Of(old).SharedWrites
	return slices.DeleteFunc(slices.Clone(c.Head.Effects.Of(fn).SharedWrites), func(v *types.Var) bool {
		return !slices.Contains(c.Dirs, c.Head.dir(v.Pkg())) || slices.ContainsFunc(before, func(o *types.Var) bool { return o.Name() == v.Name() })
	})
}

// WritesUnguarded reports whether a function newly writes a package-level
// variable whose type does not make that safe for concurrent use.
func (c *Change) WritesUnguarded(name Name) bool {
	return slices.ContainsFunc(c.newlyWritten(name), func(v *types.Var) bool {
		_, isFunc := v.Type().Underlying().(*types.Signature) // the result of sync.OnceValue
		return !isFunc && !isSync(packageOf(v.Type()))
	})
}

// Sequential reports whether a function is in a command that starts no goroutine.
func (c *Change) Sequential(name Name) bool {
	main := c.Head.Func(Name{name.Dir, "main"})
	return main != nil && main.Pkg().Name() == "main" && !c.Head.Effects.Of(main).Goroutines
}
