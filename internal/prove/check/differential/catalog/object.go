package catalog

import (
	"cmp"
	"go/types"
	"slices"
	"strings"
)

// object returns the ways to come by a value of a named type. While they are
// being found it has none, so no constructor needs what it makes.
func (c *Catalog) object(named *types.Named) *Object {
	if known := c.objects[typeKey(named)]; known != nil {
		return known
	}
	o := &Object{named: named}
	c.objects[typeKey(named)] = o
	if c.change.inBase(named.Obj()) == nil {
		return o
	}
	makers := c.constructors(o)
	if len(makers) == 0 {
		makers = c.factories(o)
	}
	o.Makers = append(makers, c.literal(o)...)
	for _, m := range o.Makers {
		m.Func.Results[m.Result].Object = o
	}
	return o
}

// resultOf returns which of a function's results is the object, or -1.
func (o *Object) resultOf(signature *types.Signature) int {
	return slices.IndexFunc(slices.Collect(signature.Results().Variables()), func(result *types.Var) bool {
		named := namedOf(result.Type())
		return named != nil && named.Origin() == o.named.Origin()
	})
}

// homes returns the packages in which to look for an object's constructors.
func (c *Catalog) homes(o *Object) []*types.Package {
	own := o.named.Obj().Pkg()
	if own == nil {
		return nil
	}
	return slices.Compact([]*types.Package{c.pkg.Types, own})
}

// constructors returns the package-level functions and variables that give an object.
func (c *Catalog) constructors(o *Object) (makers []Maker) {
	var functions []*types.Func
	for _, pkg := range c.homes(o) {
		for member := range members(pkg) {
			switch member := member.(type) {
			case *types.Func:
				// time.Now would make each version's argument different.
				if o.resultOf(member.Signature()) >= 0 && member.FullName() != "time.Now" {
					functions = append(functions, member)
				}
			case *types.Var:
				if f := c.variable(member, o); f != nil && len(makers) < maxMakers/2 {
					makers = append(makers, Maker{f, 0})
				}
			}
		}
	}
	slices.SortStableFunc(functions, func(a, b *types.Func) int { return cmp.Compare(constructorRank(a), constructorRank(b)) })
	for _, fn := range functions {
		if len(makers) == maxMakers {
			break
		}
		i := o.resultOf(fn.Signature())
		if f, _ := c.function(fn); f != nil && types.Identical(namedOf(f.Results[i].Type), o.named) {
			makers = append(makers, Maker{f, i})
		}
	}
	return makers
}

// constructorRank puts the usual constructors first.
func constructorRank(fn *types.Func) int {
	if strings.HasPrefix(strings.ToLower(fn.Name()), "new") {
		return 0
	}
	return 1 + fn.Signature().Params().Len()
}

// variable adds a ready-made object, such as base64.StdEncoding.
func (c *Catalog) variable(v *types.Var, o *Object) *Func {
	named, old := namedOf(v.Type()), c.change.inBase(v)
	if named == nil || !types.Identical(named, o.named) || !c.canUse(v) || old == nil || typeText(old.Type()) != typeText(v.Type()) {
		return nil
	}
	// No summary says what is built into a variable. So it must be of a type whose
	// methods can only reach what the analysis sees.
	if holdsCode(named, 0) || !c.harmless(types.NewPointer(named)) {
		return nil
	}
	f := &Func{Form: Variable, Object: v, Results: []Result{{Type: v.Type()}}}
	f.Name = f.spell(types.RelativeTo(c.pkg.Types))
	c.Funcs[f.Name] = f
	return f
}

// holdsCode reports whether a value of type t can hold a function or an interface.
func holdsCode(t types.Type, depth int) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return false
	case *types.Struct:
		return depth > maxNesting/2 || slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return holdsCode(f.Type(), depth+1) })
	case interface{ Elem() types.Type }:
		return depth > maxNesting/2 || holdsCode(t.Elem(), depth+1)
	}
	return true
}

// factories returns the methods of other types that give an object.
func (c *Catalog) factories(o *Object) (makers []Maker) {
	for _, pkg := range c.homes(o) {
		for _, named := range c.receivers(pkg) {
			for selection := range methodsOf(named).Methods() {
				i := o.resultOf(selection.Type().(*types.Signature))
				if i < 0 || named.Origin() == o.named.Origin() || len(makers) == maxMakers {
					continue
				}
				if f, _ := c.method(named, selection); f != nil && types.Identical(namedOf(f.Results[i].Type), o.named) {
					makers = append(makers, Maker{f, i})
				}
			}
		}
	}
	return makers
}

// receivers returns a package's named types, instantiated. For the catalog's own
// package it adds the interfaces of others that its functions return.
func (c *Catalog) receivers(pkg *types.Package) (all []*types.Named) {
	add := func(t types.Type) {
		if named, ok := t.(*types.Named); ok && !slices.ContainsFunc(all, func(n *types.Named) bool { return types.Identical(n, named) }) {
			all = append(all, named)
		}
	}
	for member := range members(pkg) {
		switch member := member.(type) {
		case *types.TypeName:
			if named, ok := member.Type().(*types.Named); ok {
				instance, _ := c.instantiate(named)
				add(instance)
			}
		case *types.Func:
			for result := range member.Signature().Results().Variables() {
				if pkg == c.pkg.Types && types.IsInterface(result.Type()) && packageOf(result.Type()) != nil && c.spellable(result.Type()) {
					add(types.Unalias(result.Type()))
				}
			}
		}
	}
	return all
}

func methodsOf(named *types.Named) *types.MethodSet {
	if types.IsInterface(named) {
		return types.NewMethodSet(named)
	}
	return types.NewMethodSet(types.NewPointer(named))
}

// hasConstructor reports whether anything but its own methods gives a value of
// the type, whether or not the catalog can call it. If so, the zero value may
// not be valid.
func (c *Catalog) hasConstructor(named *types.Named) bool {
	o := &Object{named: named}
	for member := range members(named.Obj().Pkg()) {
		switch t := member.Type().(type) {
		case *types.Signature:
			if o.resultOf(t) >= 0 {
				return true
			}
		case *types.Named:
			if t != named.Origin() && slices.ContainsFunc(slices.Collect(t.Methods()), func(m *types.Func) bool { return o.resultOf(m.Signature()) >= 0 }) {
				return true
			}
		}
	}
	return false
}

// literal returns a maker from a composite literal or a conversion, if a caller
// could write one and expect it to work.
func (c *Catalog) literal(o *Object) []Maker {
	named := o.named
	if types.IsInterface(named) || !c.spellable(named) || !c.canUse(named.Obj()) {
		return nil
	}
	if _, isFunc := named.Underlying().(*types.Signature); isFunc {
		return nil
	}
	var s *Shape
	switch {
	case !c.opaque(named):
		s = c.shape(named)
	case c.change.Head.dir(named.Obj().Pkg()) == "" || !c.hasConstructor(named):
		// The zero value is how the library's types without a constructor start.
		if structure, ok := named.Underlying().(*types.Struct); ok && (!c.hasConstructor(named) || typeKey(named) == "time.Time") {
			s = &Shape{Kind: Struct, Type: named, Fields: c.fields(named, structure)}
		}
	}
	if s == nil {
		return nil
	}
	f := &Func{Form: Address, Params: []Param{{"v", s}}, Results: []Result{{Type: types.NewPointer(named)}}}
	f.Name = f.spell(types.RelativeTo(c.pkg.Types))
	c.Funcs[f.Name] = f
	return []Maker{{f, 0}}
}

// follow lists what can be done with the results of f, and with the objects
// that it takes: their methods, which is how a caller fills and inspects them.
func (c *Catalog) follow(f *Func, depth int) {
	const maxDepth = 2
	if depth > maxDepth {
		return
	}
	for _, param := range f.Params {
		if param.Shape.Kind == Made {
			c.explore(param.Shape.Object, depth)
		}
	}
	for i, result := range f.Results {
		signature, isFunc := result.Type.Underlying().(*types.Signature)
		switch named := namedOf(result.Type); {
		case isFunc && yieldOf(signature) == nil && result.Object == nil:
			f.Results[i].Object = c.closure(result.Type, signature)
		case named != nil && named.Obj().Pkg() != nil && !isFunc && (c.opaque(named) || types.IsInterface(named) || named.Obj().Pkg() == c.pkg.Types):
			o := c.object(named)
			if f.Results[i].Object = o; len(o.Makers) == 0 && c.needsOnlyOthers(f, o) {
				o.Makers = []Maker{{f, i}}
			}
			c.explore(o, depth)
		}
	}
}

func (c *Catalog) needsOnlyOthers(f *Func, o *Object) bool {
	return !slices.ContainsFunc(f.Params, func(p Param) bool { return p.Shape.Object == o })
}

// closure returns the object for a function that another returns. Its effects
// are in the summary of the one that made it.
func (c *Catalog) closure(t types.Type, signature *types.Signature) *Object {
	o := &Object{explored: true}
	call := &Func{Form: Invoke, Params: []Param{{"f", &Shape{Kind: Made, Type: t, Object: o}}}}
	if call, _ = c.add(call, signature); call != nil {
		o = call.Params[0].Shape.Object
		o.Methods = []*Func{call}
	}
	return o
}

func (c *Catalog) explore(o *Object, depth int) {
	// The library's own types do not change, and their String method shows them.
	if o.explored || c.change.Head.dir(o.named.Obj().Pkg()) == "" && !types.IsInterface(o.named) {
		return
	}
	o.explored = true
	for selection := range methodsOf(o.named).Methods() {
		if len(o.Methods) == maxMethods {
			break
		}
		if f, _ := c.method(o.named, selection); f != nil && len(f.Targets) > 0 {
			o.Methods = append(o.Methods, f)
		}
	}
	c.addSetters(o)
	for _, f := range o.Methods {
		c.follow(f, depth+1)
	}
}

// addSetters lists the exported fields by which a constructed object is
// configured, such as the separator of a CSV reader.
func (c *Catalog) addSetters(o *Object) {
	structure, ok := o.named.Underlying().(*types.Struct)
	if !ok || !c.opaque(o.named) || !c.spellable(o.named) {
		return
	}
	receiver := Param{"r", &Shape{Kind: Made, Type: types.NewPointer(o.named), Object: o}}
	for _, field := range c.fields(o.named, structure) {
		if field.Shape.Kind > String || !c.spellable(field.Shape.Type) {
			continue
		}
		object, _, _ := types.LookupFieldOrMethod(o.named, true, o.named.Obj().Pkg(), field.Name)
		f := &Func{Form: Setter, Object: object, Params: []Param{receiver, field}}
		f.Name = f.spell(types.RelativeTo(c.pkg.Types))
		c.Funcs[f.Name] = f
		o.Setters = append(o.Setters, f)
	}
}
