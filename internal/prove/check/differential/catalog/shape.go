package catalog

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// A Shape says how values of a type can be built.
type Shape struct {
	Kind Kind
	Type types.Type

	Bits      int      // of an Int or a Float
	Signed    bool     // of an Int
	Constants []uint64 // of a named Int: the values that its package declares

	Len       int    // of an Array
	Key, Elem *Shape // of a Map; Elem also of a Slice, an Array and a Pointer
	Fields    []Param
	Options   []*Shape // the types that an Interface may hold
	Object    *Object  // of a Made shape

	// Manners are the harness's ways to behave as a Reader, a Writer or a Callback.
	Manners []uint64
	// Printable has a 1 for each parameter of a Callback that prints without addresses.
	Printable string
	Results   []*Shape // of a Callback, or what a Sequence yields
}

// A Kind is a way to build a value.
type Kind int

// The kinds of shape.
const (
	Bool Kind = iota
	Int
	Float
	String
	Bytes
	Slice
	Array
	Map
	Struct
	Pointer
	Interface
	Made // by a constructor
	Reader
	Writer
	Context
	Error
	Callback
	Sequence
)

// maxArray is the longest array that is filled element by element.
const maxArray = 1024

// shape returns the shape of t, or nil if no value of it can be built.
func (c *Catalog) shape(t types.Type) *Shape {
	t = types.Unalias(t)
	if basic, ok := t.Underlying().(*types.Basic); ok {
		return c.basicShape(t, basic) // not shared, since each number has its own limit
	}
	if known, ok := c.shapes[typeKey(t)]; ok {
		return known
	}
	if c.nesting > maxNesting {
		return nil
	}
	c.nesting++
	defer func() { c.nesting-- }()
	// A recursive type finds itself here, and gets its parts afterwards.
	s := &Shape{Type: t}
	c.shapes[typeKey(t)] = s
	if !c.fill(s) {
		delete(c.shapes, typeKey(t)) // it may be possible once its constructors are known
		s.Kind, s.Options = Interface, nil
		return nil
	}
	return s
}

func typeKey(t types.Type) string { return types.TypeString(t, nil) }

func (c *Catalog) basicShape(t types.Type, basic *types.Basic) *Shape {
	s := &Shape{Type: t}
	switch info := basic.Info(); {
	case info&types.IsBoolean != 0:
		s.Kind = Bool
	case info&types.IsString != 0:
		s.Kind = String
	case info&types.IsFloat != 0:
		s.Kind, s.Bits = Float, 8*int(c.pkg.TypesSizes.Sizeof(t))
	case info&types.IsInteger != 0 && basic.Kind() != types.Uintptr:
		s.Kind, s.Bits, s.Signed = Int, 8*int(c.pkg.TypesSizes.Sizeof(t)), info&types.IsUnsigned == 0
		s.Constants = declaredValues(t)
	default:
		return nil
	}
	return s
}

func declaredValues(t types.Type) (values []uint64) {
	for object := range members(packageOf(t)) {
		if declared, ok := object.(*types.Const); ok && types.Identical(declared.Type(), t) {
			value, _ := constant.Int64Val(declared.Val())
			values = append(values, uint64(value))
		}
	}
	return values
}

// packageOf returns the package of a named type or of a pointer to one, or nil.
func packageOf(t types.Type) *types.Package {
	if named := namedOf(t); named != nil {
		return named.Obj().Pkg()
	}
	return nil
}

// members yields a package's top-level objects, in order of name.
func members(pkg *types.Package) func(yield func(types.Object) bool) {
	return func(yield func(types.Object) bool) {
		if pkg == nil {
			return
		}
		for _, name := range pkg.Scope().Names() {
			if !yield(pkg.Scope().Lookup(name)) {
				return
			}
		}
	}
}

func (c *Catalog) fill(s *Shape) bool {
	if named := namedOf(s.Type); named != nil && c.opaque(named) {
		c.shapes[typeKey(s.Type)] = nil // a constructor cannot need what it makes
		s.Kind, s.Object = Made, c.object(named)
		c.shapes[typeKey(s.Type)] = s
		return len(s.Object.Makers) > 0
	}
	switch t := s.Type.Underlying().(type) {
	case *types.Slice:
		if types.Identical(t.Elem(), types.Typ[types.Byte]) {
			s.Kind = Bytes
			return true
		}
		// Without a way to build elements, it can still be empty.
		s.Kind, s.Elem = Slice, c.shape(t.Elem())
	case *types.Array:
		s.Kind, s.Len, s.Elem = Array, int(t.Len()), c.shape(t.Elem())
		return s.Elem != nil && s.Len <= maxArray
	case *types.Map:
		s.Kind, s.Key, s.Elem = Map, c.shape(t.Key()), c.shape(t.Elem())
	case *types.Pointer:
		s.Kind, s.Elem = Pointer, c.shape(t.Elem())
		return s.Elem != nil
	case *types.Struct:
		s.Kind = Struct
		s.Fields = c.fields(s.Type, t)
	case *types.Signature:
		return c.fillFunc(s, t)
	case *types.Interface:
		return c.fillInterface(s, t)
	default:
		return false
	}
	return true
}

// opaque reports whether t is a struct with fields that its callers cannot set,
// so that only its constructors know how to make a valid one.
func (c *Catalog) opaque(t *types.Named) bool {
	old := c.change.inBase(t.Obj())
	if old == nil {
		return true
	}
	structure, ok := old.Type().Underlying().(*types.Struct)
	if !ok || c.transparent(t) {
		return false
	}
	for field := range structure.Fields() {
		if !field.Exported() && field.Name() != "_" {
			return true
		}
	}
	return false
}

// transparent reports whether a caller inside the package may fill in the
// unexported fields of t: it is the same in both versions, and has no constructor.
func (c *Catalog) transparent(t *types.Named) bool {
	if c.access != Literal || t.Obj().Pkg() != c.pkg.Types {
		return false
	}
	old := c.change.inBase(t.Obj())
	if old == nil || typeText(old.Type().Underlying()) != typeText(t.Origin().Underlying()) {
		return false
	}
	return !c.hasConstructor(t)
}

// fields returns the fields of a struct that can be set in both versions.
func (c *Catalog) fields(t types.Type, structure *types.Struct) (fields []Param) {
	old, transparent := structure, false
	if named := namedOf(t); named != nil {
		old, _ = c.change.inBase(named.Obj()).Type().Underlying().(*types.Struct)
		if transparent = c.transparent(named); transparent {
			c.Transparent[types.TypeString(named, (*types.Package).Name)] = true
		}
	}
	for field := range structure.Fields() {
		if field.Name() == "_" || !field.Exported() && !transparent {
			continue
		}
		declared := field.Origin() // with type parameters, as the base's is
		if old == nil || !slices.ContainsFunc(slices.Collect(old.Fields()), func(o *types.Var) bool {
			return o.Name() == field.Name() && (typeText(o.Type()) == typeText(declared.Type()) || o == field)
		}) {
			continue
		}
		if s := c.shape(field.Type()); s != nil {
			fields = append(fields, Param{field.Name(), s})
		}
	}
	return fields
}

func (c *Catalog) fillFunc(s *Shape, t *types.Signature) bool {
	results := t.Results()
	if yield := yieldOf(t); yield != nil {
		s.Kind, results = Sequence, yield.Params()
	} else {
		s.Kind, s.Manners = Callback, callbackManners(t)
		for param := range t.Params().Variables() {
			s.Printable += map[bool]string{false: "0", true: "1"}[printable(param.Type(), 0)]
		}
		// Functions such as options come from the package, and mean nothing otherwise.
		if named := namedOf(s.Type); named != nil && !slices.Contains([]byte(s.Printable), '1') && len(c.object(named).Makers) > 0 {
			s.Kind, s.Object = Made, c.object(named)
			return true
		}
	}
	for result := range results.Variables() {
		s.Results = append(s.Results, c.shape(result.Type()))
	}
	return !slices.Contains(s.Results, nil)
}

// yieldOf returns the signature of yield if t is an iterator, or nil.
func yieldOf(t *types.Signature) *types.Signature {
	if t.Params().Len() != 1 || t.Results().Len() != 0 {
		return nil
	}
	yield, ok := t.Params().At(0).Type().Underlying().(*types.Signature)
	if !ok || yield.Results().Len() != 1 || !types.Identical(yield.Results().At(0).Type(), types.Typ[types.Bool]) {
		return nil
	}
	return yield
}

// callbackManners returns the behaviours that fit a function type. For what
// looks like a comparison they are consistent ones only, since two correct sorts
// may disagree under any other.
func callbackManners(t *types.Signature) []uint64 {
	params, results := t.Params(), t.Results()
	if params.Len() == 0 || results.Len() != 1 {
		return []uint64{harness.CallPick}
	}
	first, result := params.At(0).Type(), results.At(0).Type()
	isPair := params.Len() == 2 && types.Identical(first, params.At(1).Type()) && printable(first, 0)
	switch {
	case isPair && types.Identical(result, types.Typ[types.Bool]):
		return []uint64{harness.CallOrder, harness.CallOrderWithTie, harness.CallEqual}
	case isPair && types.Identical(result, types.Typ[types.Int]):
		return []uint64{harness.CallOrder, harness.CallOrderWithTie}
	case types.Identical(first, result):
		return []uint64{harness.CallPick, harness.CallIdentity}
	}
	return []uint64{harness.CallPick}
}

// printable reports whether fmt prints a value of type t with no address in it.
func printable(t types.Type, depth int) bool {
	if depth > maxNesting {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() != types.UnsafePointer
	case *types.Slice:
		return printable(t.Elem(), depth+1)
	case *types.Array:
		return printable(t.Elem(), depth+1)
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !f.Exported() || !printable(f.Type(), depth+1) })
	}
	return false
}

// spellable reports whether a file of the catalog's package can name t, in both versions.
func (c *Catalog) spellable(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return t.Kind() != types.UnsafePointer
	case *types.Named:
		if t.Obj().Pkg() == nil {
			return true
		}
		if t.Obj().Parent() != t.Obj().Pkg().Scope() || !c.canName(t.Obj()) || c.change.inBase(t.Obj()) == nil {
			return false
		}
		return t.TypeArgs().Len() == t.TypeParams().Len() && !slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), func(arg types.Type) bool { return !c.spellable(arg) })
	case *types.Map:
		return c.spellable(t.Key()) && c.spellable(t.Elem())
	case interface{ Elem() types.Type }:
		return c.spellable(t.Elem())
	case *types.Interface:
		return t.Empty()
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !token.IsExported(f.Name()) || !c.spellable(f.Type()) })
	}
	return false
}
