// Package catalog reads two versions of some packages, and works out which
// functions changed, through which calls they can be reached, and how the
// arguments of those calls can be built.
package catalog

import (
	"cmp"
	"context"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/whet/whet/internal/effects"
	"github.com/whet/whet/internal/version"
)

// A Side is one version's code, type-checked.
type Side struct {
	Version *version.Version
	Effects *effects.Program

	packages map[string]*packages.Package // by directory in the working tree
	byTypes  map[*types.Package]*packages.Package
}

// Load reads the packages in dirs, and all that they import outside the
// standard library. It leaves out a directory in which v builds no package.
func Load(ctx context.Context, v *version.Version, dirs []string) (*Side, error) {
	loaded, err := v.TypeCheck(ctx, dirs...)
	if err != nil {
		return nil, err
	}
	s := &Side{Version: v, packages: map[string]*packages.Package{}, byTypes: map[*types.Package]*packages.Package{}}
	for _, pkg := range loaded {
		s.packages[v.Origin(pkg.Dir)], s.byTypes[pkg.Types] = pkg, pkg
	}
	s.Effects = effects.NewProgram(loaded)
	return s, nil
}

// Package returns the package in a directory of the working tree, or nil.
func (s *Side) Package(dir string) *packages.Package { return s.packages[dir] }

// dir returns the directory of a package that was read from source, or "".
func (s *Side) dir(pkg *types.Package) string {
	if loaded := s.byTypes[pkg]; loaded != nil {
		return s.Version.Origin(loaded.Dir)
	}
	return ""
}

// A Name identifies a function in both versions.
type Name struct {
	Dir  string // of its package
	Func string // "F", or "T.M" for a method of T or *T
}

// NameOf returns the name of one of the side's functions.
func (s *Side) NameOf(fn *types.Func) Name {
	name := Name{s.dir(fn.Pkg()), fn.Name()}
	if receiver := receiverOf(fn); receiver != nil {
		name.Func = receiver.Obj().Name() + "." + name.Func
	}
	return name
}

func receiverOf(fn *types.Func) *types.Named {
	if receiver := fn.Signature().Recv(); receiver != nil {
		return namedOf(receiver.Type())
	}
	return nil
}

// namedOf returns the named type that t is or points to, or nil.
func namedOf(t types.Type) *types.Named {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

// Func returns the function of that name, or nil.
func (s *Side) Func(name Name) *types.Func {
	pkg := s.packages[name.Dir]
	if pkg == nil {
		return nil
	}
	first, method, isMethod := strings.Cut(name.Func, ".")
	found := pkg.Types.Scope().Lookup(first)
	if isMethod && found != nil {
		found, _, _ = types.LookupFieldOrMethod(found.Type(), true, pkg.Types, method)
	}
	fn, _ := found.(*types.Func)
	return fn
}

// A Change is the two sides of a comparison.
type Change struct {
	Base, Head *Side
	Dirs       []string // of the packages whose functions may be called
}

// inBase returns the base's package-level object of the same name as one of the
// head's, or nil. The standard library is the same on both sides.
func (c *Change) inBase(object types.Object) types.Object {
	dir := c.Head.dir(object.Pkg())
	if dir == "" {
		return object
	}
	if pkg := c.Base.packages[dir]; pkg != nil {
		return pkg.Types.Scope().Lookup(object.Name())
	}
	return nil
}

// funcInBase returns the base's version of a function if its signature is the
// same, or nil.
func (c *Change) funcInBase(fn *types.Func) *types.Func {
	name := c.Head.NameOf(fn)
	if name.Dir == "" {
		return fn
	}
	old := c.Base.Func(name)
	if old == nil || signatureText(old.Signature()) != signatureText(fn.Origin().Signature()) {
		return nil
	}
	return old
}

// SameSignature reports whether both versions have the function, with the same
// parameter and result types.
func (c *Change) SameSignature(name Name) bool {
	fn := c.Head.Func(name)
	return fn != nil && c.funcInBase(fn) != nil
}

// typeText spells a type so that the two sides' can be compared.
func typeText(t types.Type) string {
	if signature, ok := t.(*types.Signature); ok {
		return signatureText(signature)
	}
	return strings.ReplaceAll(types.TypeString(t, (*types.Package).Name), "interface{}", "any")
}

// signatureText leaves out the names of parameters and the receiver.
func signatureText(signature *types.Signature) string {
	texts := []string{fmt.Sprint(signature.TypeParams().Len(), signature.Variadic(), signature.Params().Len())}
	for _, v := range slices.Concat(slices.Collect(signature.Params().Variables()), slices.Collect(signature.Results().Variables())) {
		texts = append(texts, typeText(v.Type()))
	}
	return strings.Join(texts, "; ")
}

// outsideEffect returns a call by which either version of fn may reach outside
// the process, or "".
func (c *Change) outsideEffect(fn *types.Func) string {
	if witness := c.Head.Effects.Of(fn.Origin()).External; witness != nil {
		return witness.Function
	}
	if old := c.Base.Func(c.Head.NameOf(fn)); old != nil {
		if witness := c.Base.Effects.Of(old).External; witness != nil {
			return witness.Function
		}
	}
	return ""
}

// UsesFiles reports whether a function may write to a file, for all that the
// analysis shows. One that it gets as an io.Writer does not count.
func (c *Change) UsesFiles(name Name) bool {
	fn := c.Head.Func(name)
	return fn != nil && c.SameSignature(name) && strings.HasPrefix(strings.TrimLeft(c.outsideEffect(fn), "(*"), "os.")
}

// Variables returns names for a function's receiver and parameters, and for its results.
func (c *Change) Variables(name Name) (params, results []string) {
	signature := c.Head.Func(name).Signature()
	if receiver := signature.Recv(); receiver != nil {
		params = append(params, cmp.Or(receiver.Name(), "receiver"))
	}
	for i := range signature.Params().Len() {
		params = append(params, cmp.Or(signature.Params().At(i).Name(), fmt.Sprint("argument", i+1)))
	}
	for i := range signature.Results().Len() {
		result := signature.Results().At(i)
		if results = append(results, cmp.Or(result.Name(), fmt.Sprint("result", i+1))); typeKey(result.Type()) == "error" {
			results[i] = cmp.Or(result.Name(), "err")
		}
	}
	return params, results
}

// MainModule returns the directory and the path of a module whose packages those
// in dirs can all import: a main module if they have one.
func (s *Side) MainModule(dirs []string) (root, path string, ok bool) {
	for _, dir := range dirs {
		if pkg := s.packages[dir]; pkg != nil && pkg.Module != nil && (!ok || pkg.Module.Main) {
			root, path, ok = s.Version.Origin(pkg.Module.Dir), pkg.Module.Path, true
		}
	}
	return root, path, ok
}
