package catalog

import (
	"go/types"
	"slices"
)

// typeArguments are tried in this order for a type parameter, starting at a
// catalog's variant. The first four are the variants: floats bring NaN, which
// is not equal to itself, and int8 is narrow and has a sign.
var typeArguments = []types.Type{
	types.Typ[types.Int], types.Typ[types.String], types.Typ[types.Float64], types.Typ[types.Int8],
	types.Typ[types.Uint8], types.Typ[types.Int64], types.Typ[types.Uint64], types.NewSlice(types.Typ[types.Byte]),
}

const variants = 4

// instantiate gives a generic function or type its type arguments. It returns
// nil if it finds none that fit, and any other type as it is.
func (c *Catalog) instantiate(generic types.Type) (instance types.Type, args []types.Type) {
	params := generic.(interface{ TypeParams() *types.TypeParamList }).TypeParams()
	if params.Len() == 0 {
		return generic, nil
	}
	// A constraint such as ~[]E names other parameters, which must be chosen first.
	chosen := map[*types.TypeParam]types.Type{}
	for range params.Len() {
		for param := range params.TypeParams() {
			if chosen[param] == nil {
				chosen[param] = c.choose(param, chosen)
			}
		}
	}
	for param := range params.TypeParams() {
		args = append(args, chosen[param])
	}
	if slices.Contains(args, nil) {
		return nil, nil
	}
	instance, err := types.Instantiate(nil, generic, args, true)
	if err != nil {
		return nil, nil
	}
	return instance, args
}

func (c *Catalog) choose(param *types.TypeParam, chosen map[*types.TypeParam]types.Type) types.Type {
	constraint := param.Constraint().Underlying().(*types.Interface)
	candidates := slices.Concat(typeArguments[c.variant:], typeArguments[:c.variant])
	for object := range members(c.pkg.Types) {
		if _, isType := object.(*types.TypeName); isType && c.spellable(object.Type()) {
			candidates = append(candidates, object.Type(), types.NewPointer(object.Type()))
		}
	}
	for _, candidate := range candidates {
		if types.Satisfies(candidate, constraint) && c.harmless(candidate) {
			return candidate
		}
	}
	for embedded := range constraint.EmbeddedTypes() {
		if union, ok := embedded.(*types.Union); ok {
			embedded = union.Term(0).Type()
		}
		if !types.IsInterface(embedded) {
			return substitute(embedded, chosen)
		}
	}
	return nil
}

// substitute replaces the type parameters in t, or returns nil if it cannot.
func substitute(t types.Type, chosen map[*types.TypeParam]types.Type) types.Type {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return chosen[t]
	case *types.Slice:
		if elem := substitute(t.Elem(), chosen); elem != nil {
			return types.NewSlice(elem)
		}
	case *types.Pointer:
		if elem := substitute(t.Elem(), chosen); elem != nil {
			return types.NewPointer(elem)
		}
	case *types.Map:
		if key, elem := substitute(t.Key(), chosen), substitute(t.Elem(), chosen); key != nil && elem != nil {
			return types.NewMap(key, elem)
		}
	case *types.Signature:
		params, results := substituteAll(t.Params(), chosen), substituteAll(t.Results(), chosen)
		if params.Len() == t.Params().Len() && results.Len() == t.Results().Len() {
			return types.NewSignatureType(nil, nil, nil, params, results, t.Variadic())
		}
	default:
		return t
	}
	return nil
}

// substituteAll leaves out the variables whose types cannot be substituted.
func substituteAll(tuple *types.Tuple, chosen map[*types.TypeParam]types.Type) *types.Tuple {
	var vars []*types.Var
	for v := range tuple.Variables() {
		if t := substitute(v.Type(), chosen); t != nil {
			vars = append(vars, types.NewParam(v.Pos(), v.Pkg(), v.Name(), t))
		}
	}
	return types.NewTuple(vars...)
}
