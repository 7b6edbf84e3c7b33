package catalog

import (
	"cmp"
	"go/types"
	"maps"
	"slices"
)

// Limits on the entries for one changed function. The nearest callers are taken.
const (
	maxEntries    = 10
	maxCandidates = 40
)

// An Entry is a call through which a changed function may be reached.
type Entry struct {
	Catalog *Catalog
	Func    *Func
	Reaches []Name // the changed functions
}

// A Plan says how each changed function can be called with generated inputs.
type Plan struct {
	Changed  []Name
	Entries  []*Entry
	Catalogs []*Catalog
	// Obstacles says why a changed function itself, or else its nearest exported
	// caller, cannot be called.
	Obstacles map[Name]Obstacle
	// Callers holds each changed function and then its nearest callers, whether
	// or not they can be called. Their real calls are recorded.
	Callers map[Name][]Name

	change   *Change
	asserted []types.Type
}

// Plan finds the entries for the changed functions.
func (c *Change) Plan() *Plan {
	p := &Plan{change: c, Changed: c.Changed(), Obstacles: map[Name]Obstacle{}, Callers: map[Name][]Name{}}
	p.asserted = c.assertedTypes(p.Changed)
	for _, name := range p.Changed {
		fn := c.Head.Func(name)
		if fn == nil { // declared by cgo
			continue
		}
		var reaching []*types.Func
		for _, caller := range append([]*types.Func{fn}, c.Head.Effects.Reaching(fn)...) {
			if callerName := c.Head.NameOf(caller); slices.Contains(c.Dirs, callerName.Dir) && c.SameSignature(callerName) {
				reaching = append(reaching, caller)
			}
		}
		p.addCallers(name, reaching)
		public := p.addEntries(name, Public, reaching, maxEntries)
		// Called directly, an unexported function is tried far more thoroughly than
		// through its callers. With no other way in, its structs are filled in too.
		switch isPublic := public > 0 && len(reaching) > 0 && exportedWhole(reaching[0]); {
		case public == 0:
			p.addEntries(name, Literal, reaching[:min(len(reaching), maxEntries)], 2)
		case !isPublic:
			p.addEntries(name, Internal, reaching[:1], 1)
		}
	}
	return p
}

// exportedWhole reports whether a function is exported, and its receiver's type too.
func exportedWhole(fn *types.Func) bool {
	receiver := receiverOf(fn)
	return fn.Exported() && (receiver == nil || receiver.Obj().Exported())
}

// addCallers keeps the nearest function that both versions have, and the nearest
// exported ones.
func (p *Plan) addCallers(name Name, reaching []*types.Func) {
	for i, fn := range reaching {
		if (i == 0 || fn.Exported()) && len(p.Callers[name]) < maxEntries {
			p.Callers[name] = append(p.Callers[name], p.change.Head.NameOf(fn))
		}
	}
}

// addEntries adds calls of the reaching functions, nearest first, until it has
// the most that it should. It returns how many it found.
func (p *Plan) addEntries(changed Name, access Access, reaching []*types.Func, most int) (found int) {
	tried := 0
	for _, fn := range reaching {
		if found == most || tried == maxCandidates {
			break
		}
		if access == Public && !fn.Exported() {
			continue
		}
		tried++
		added := false
		for variant := range variants {
			if variant > 0 && fn.Signature().TypeParams().Len()+fn.Signature().RecvTypeParams().Len() == 0 {
				break
			}
			c := p.catalog(p.change.Head.dir(fn.Pkg()), access, variant)
			funcs, obstacle := c.calls(fn)
			for _, f := range funcs {
				c.follow(f, 0)
				p.addEntry(c, f, changed)
				added = true
			}
			if len(funcs) == 0 && variant == 0 {
				p.Obstacles[changed] = cmp.Or(p.Obstacles[changed], obstacle)
			}
		}
		if added {
			found++
		}
	}
	return found
}

func (p *Plan) addEntry(c *Catalog, f *Func, changed Name) {
	i := slices.IndexFunc(p.Entries, func(e *Entry) bool {
		return e.Func.Name == f.Name && e.Catalog.Dir == c.Dir && e.Catalog.Internal() == c.Internal()
	})
	if i < 0 {
		i, p.Entries = len(p.Entries), append(p.Entries, &Entry{Catalog: c, Func: f})
	}
	if e := p.Entries[i]; !slices.Contains(e.Reaches, changed) {
		e.Reaches = append(e.Reaches, changed)
	}
}

func (p *Plan) catalog(dir string, access Access, variant int) *Catalog {
	for _, c := range p.Catalogs {
		if c.Dir == dir && c.access == access && c.variant == variant {
			return c
		}
	}
	c := &Catalog{
		Dir: dir, Funcs: map[string]*Func{}, Types: map[string]types.Type{}, Transparent: map[string]bool{},
		change: p.change, pkg: p.change.Head.packages[dir], access: access, variant: variant, asserted: p.asserted,
		shapes: map[string]*Shape{}, objects: map[string]*Object{},
	}
	p.Catalogs = append(p.Catalogs, c)
	return c
}

// calls returns the ways to call fn. A method can be called on its own type, on
// a type that embeds that, or through an interface that a constructor returns.
func (c *Catalog) calls(fn *types.Func) (funcs []*Func, obstacle Obstacle) {
	if fn.Signature().Recv() == nil {
		f, obstacle := c.function(fn)
		if f == nil {
			return nil, obstacle
		}
		return []*Func{f}, obstacle
	}
	for _, named := range c.receivers(c.pkg.Types) {
		selection := methodsOf(named).Lookup(fn.Pkg(), fn.Name())
		if selection == nil || !slices.Contains(c.targets(named, selection.Obj().(*types.Func)), fn) {
			continue
		}
		if f, why := c.method(named, selection); f != nil {
			funcs = append(funcs, f)
		} else if !types.IsInterface(named) {
			obstacle = cmp.Or(obstacle, why)
		}
	}
	return funcs, obstacle
}

// Callable returns the declared functions that the plan's calls name.
func (p *Plan) Callable() (names []Name) {
	for _, e := range p.Entries {
		names = append(names, e.Func.Targets...)
	}
	for _, c := range p.Catalogs {
		for _, name := range slices.Sorted(maps.Keys(c.Funcs)) {
			names = append(names, c.Funcs[name].Targets...)
		}
	}
	return names
}
