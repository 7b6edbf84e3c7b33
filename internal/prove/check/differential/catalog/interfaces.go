package catalog

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// maxOptions bounds the types that are tried in one interface.
const maxOptions = 40

var (
	// The methods of *strings.Reader and *bytes.Buffer that the library's interfaces ask for.
	readerMethods = []string{"Read", "ReadAt", "ReadByte", "UnreadByte", "ReadRune", "UnreadRune", "Seek", "WriteTo"}
	writerMethods = []string{"Write", "WriteString", "WriteByte", "WriteRune"}
)

func (c *Catalog) fillInterface(s *Shape, t *types.Interface) bool {
	only := func(names ...string) bool {
		return !t.Empty() && !slices.ContainsFunc(slices.Collect(t.Methods()), func(m *types.Func) bool {
			// A method of the same name from elsewhere may have another signature.
			return !slices.Contains(names, m.Name()) || m.Pkg().Path() != "io"
		})
	}
	switch key := typeKey(s.Type); {
	case key == "error":
		s.Kind = Error
	case key == "context.Context":
		s.Kind = Context
	case only("Read"):
		s.Kind, s.Manners = Reader, upTo(harness.ReadManners)
	case only(readerMethods...):
		s.Kind, s.Manners = Reader, []uint64{harness.ReadWhole}
	case only("Write"):
		s.Kind, s.Manners = Writer, upTo(harness.WriteManners)
	case only(writerMethods...):
		s.Kind, s.Manners = Writer, []uint64{harness.WriteBuffer}
	default:
		s.Kind = Interface
		c.addOptions(s, t)
		return len(s.Options) > 0
	}
	return true
}

func upTo(n uint64) (all []uint64) {
	for i := range n {
		all = append(all, i)
	}
	return all
}

// addOptions lists what an interface may hold: what constructors return as that
// interface, the types that the changed code looks for, and then common types or
// the package's implementations.
func (c *Catalog) addOptions(s *Shape, t *types.Interface) {
	var candidates []types.Type
	for _, asserted := range c.asserted {
		if wanted, ok := asserted.Underlying().(*types.Interface); ok && !wanted.Empty() {
			const most = 3 // of one interface, so that the others get their turn
			found := slices.DeleteFunc(c.declaredTypes(packageOf(asserted)), func(t types.Type) bool { return types.IsInterface(t) || !types.Implements(t, wanted) })
			candidates = append(candidates, found[:min(len(found), most)]...)
		} else {
			candidates = append(candidates, asserted)
		}
	}
	if t.Empty() {
		candidates = append(candidates, commonTypes()...)
	} else {
		if named := namedOf(s.Type); named != nil && len(c.object(named).Makers) > 0 {
			s.Options = append(s.Options, &Shape{Kind: Made, Type: s.Type, Object: c.object(named)})
		}
		candidates = append(candidates, c.declaredTypes(packageOf(s.Type))...)
	}
	for _, candidate := range candidates {
		if len(s.Options) == maxOptions || types.IsInterface(candidate) || !c.spellable(candidate) || !types.Implements(candidate, t) {
			continue
		}
		if slices.ContainsFunc(s.Options, func(o *Shape) bool { return types.Identical(o.Type, candidate) }) || !c.harmless(candidate) {
			continue
		}
		if option := c.shape(candidate); option != nil {
			s.Options = append(s.Options, option)
			c.Types[TypeName(candidate)] = candidate
		}
	}
}

// declaredTypes returns the usable types of the catalog's package and of another,
// and the pointers to them.
func (c *Catalog) declaredTypes(other *types.Package) (all []types.Type) {
	for _, pkg := range slices.Compact([]*types.Package{c.pkg.Types, other}) {
		for object := range members(pkg) {
			if _, isType := object.(*types.TypeName); isType && c.canUse(object) && c.spellable(object.Type()) {
				all = append(all, object.Type(), types.NewPointer(object.Type()))
			}
		}
	}
	return all
}

// TypeName returns a type's name in a Dynamic value, which is reflect's.
func TypeName(t types.Type) string {
	return reflectSpelling.Replace(types.TypeString(t, (*types.Package).Name))
}

// harmless reports whether a value of type t can be handed to code that may
// call any of its exported methods. The analysis leaves that to the caller.
func (c *Catalog) harmless(t types.Type) bool {
	if named := namedOf(t); named != nil && !c.canUse(named.Obj()) {
		return false
	}
	for method := range types.NewMethodSet(t).Methods() {
		if fn := method.Obj().(*types.Func); fn.Exported() && c.change.outsideEffect(fn) != "" {
			return false
		}
	}
	return true
}

// commonTypes are what programs most often put in an empty interface, with
// structs for code that works by reflection.
func commonTypes() []types.Type {
	basic := func(kind types.BasicKind) types.Type { return types.Typ[kind] }
	anything := types.Universe.Lookup("any").Type()
	field := func(name string, t types.Type) *types.Var { return types.NewField(token.NoPos, nil, name, t, false) }
	record := types.NewStruct([]*types.Var{
		field("Name", basic(types.String)), field("ID", basic(types.Int)), field("Tags", types.NewSlice(basic(types.String))),
	}, nil)
	// The same field names in another order show a cache that is keyed by name alone.
	other := types.NewStruct([]*types.Var{
		field("ID", basic(types.Int64)), field("Score", basic(types.Float64)), field("Name", types.NewPointer(basic(types.String))),
	}, nil)
	return []types.Type{
		basic(types.String), basic(types.Int), basic(types.Float64), basic(types.Bool), basic(types.Int64), basic(types.Uint64),
		basic(types.Uint8), basic(types.Int32), basic(types.Float32), types.NewSlice(basic(types.Byte)),
		types.NewSlice(basic(types.String)), types.NewSlice(basic(types.Int)), types.NewSlice(anything),
		types.NewMap(basic(types.String), anything), types.NewMap(basic(types.String), basic(types.String)),
		types.NewPointer(basic(types.Int)), types.NewPointer(basic(types.String)), types.NewArray(basic(types.Float64), 2),
		record, types.NewPointer(record), other, types.NewPointer(other),
	}
}
