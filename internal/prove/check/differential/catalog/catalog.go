package catalog

import (
	"go/types"
	goversion "go/version"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Limits on a catalog, which would otherwise take in much of a large program.
const (
	maxNesting = 12 // of types, and of constructors that need other constructors
	maxMakers  = 12 // of one type
	maxMethods = 40 // of one type
)

// reflectSpelling turns go/types' spelling of a type into reflect's.
var reflectSpelling = strings.NewReplacer("any", "interface {}", "interface{}", "interface {}", "[]byte", "[]uint8")

// An Access says how much of a package a caller may use.
type Access int

// The levels of access. Each includes the ones before.
const (
	Public   Access = iota // what another package can use
	Internal               // unexported functions too
	Literal                // and the unexported fields of structs without a constructor
)

// A Catalog holds the calls that can be made in one package, with one level of
// access and one choice of type arguments. Each is the same in both versions,
// and neither version of it can reach outside the process.
type Catalog struct {
	Dir         string
	Funcs       map[string]*Func      // by name
	Types       map[string]types.Type // that a Dynamic value can name
	Transparent map[string]bool       // the structs whose unexported fields are set and seen

	change   *Change
	pkg      *packages.Package // the head's
	access   Access
	variant  int          // the first of typeArguments to try
	asserted []types.Type // what the changed code looks for in interfaces

	shapes  map[string]*Shape
	objects map[string]*Object
	nesting int
}

// Package returns the package in which the calls are made.
func (c *Catalog) Package() *types.Package { return c.pkg.Types }

// Internal reports whether the caller stands inside the package.
func (c *Catalog) Internal() bool { return c.access != Public }

// A Func is something that a call can name.
type Func struct {
	Name string // unique in its package, as in "(*Cache[int]).Get"
	Form Form

	// Object is the function, the method, the variable or the field.
	Object   types.Object
	TypeArgs []types.Type
	Params   []Param // with the receiver first
	Variadic bool
	Results  []Result

	// Targets are the declared functions that it may run first. A method of an
	// interface has one for each implementation.
	Targets []Name
	// Alias, unless it is zero, holds two parameters that may get the same slice or map.
	Alias [2]int
}

// A Form is the syntax of a call.
type Form int

// The forms of call.
const (
	Function Form = iota // F(args)
	Method               // r.M(args)
	Variable             // V
	Setter               // r.F = arg
	Address              // &arg, which makes a receiver of a literal
	Invoke               // r(args)
)

// A Param is a parameter or a field.
type Param struct {
	Name  string
	Shape *Shape
}

// A Result is one result of a function.
type Result struct {
	Name   string // may be ""
	Type   types.Type
	Object *Object // nil unless later calls can use it
}

// An Object is a type whose values come from some calls and go into others.
type Object struct {
	Makers  []Maker
	Methods []*Func
	Setters []*Func // of its exported fields

	named    *types.Named // nil for a function type
	explored bool         // its methods have been listed
}

// A Maker is a call that gives an object.
type Maker struct {
	Func   *Func
	Result int
}

// canName reports whether Go lets a file of the package name an object.
func (c *Catalog) canName(object types.Object) bool {
	if object.Pkg() == c.pkg.Types {
		return true
	}
	parent, _, isInternal := strings.Cut("/"+object.Pkg().Path()+"/", "/internal/")
	if isInternal && (parent == "" || !strings.HasPrefix("/"+c.pkg.PkgPath+"/", parent+"/")) {
		return false
	}
	return object.Exported() && !strings.Contains("/"+object.Pkg().Path(), "/vendor/")
}

// canUse reports whether the catalog's caller may use an object.
func (c *Catalog) canUse(object types.Object) bool {
	return object.Pkg() == nil || c.canName(object) && (object.Exported() || c.access != Public)
}

// An Obstacle is why a function is not in a catalog.
type Obstacle struct {
	Effect   string // a call that reaches outside the process
	Argument string // a type of which no value can be built
}

// function adds a package-level function. If it cannot, it returns nil.
func (c *Catalog) function(fn *types.Func) (*Func, Obstacle) {
	if !c.canUse(fn) || c.change.funcInBase(fn) == nil || fn.Name() == "main" {
		return nil, Obstacle{}
	}
	instance, args := c.instantiate(fn.Type())
	if instance == nil {
		return nil, Obstacle{Argument: "a type argument"}
	}
	f := &Func{Form: Function, Object: fn, TypeArgs: args}
	return c.add(f, instance.(*types.Signature), fn)
}

// method adds a method of a named type, which may be an interface.
func (c *Catalog) method(named *types.Named, selection *types.Selection) (*Func, Obstacle) {
	fn := selection.Obj().(*types.Func)
	old := c.change.inBase(named.Obj())
	if !c.canUse(fn) || old == nil || !c.spellable(named) || c.change.funcInBase(fn) == nil {
		return nil, Obstacle{}
	}
	if promoted, _, _ := types.LookupFieldOrMethod(old.Type(), true, old.Pkg(), fn.Name()); promoted == nil {
		return nil, Obstacle{}
	}
	targets := c.targets(named, fn)
	for _, target := range targets {
		if effect := c.change.outsideEffect(target); effect != "" {
			return nil, Obstacle{Effect: effect}
		}
	}
	object := c.object(named)
	if len(object.Makers) == 0 {
		return nil, Obstacle{Argument: typeText(named)}
	}
	f := &Func{Form: Method, Object: fn, Params: []Param{{"r", &Shape{Kind: Made, Type: selection.Recv(), Object: object}}}}
	return c.add(f, selection.Type().(*types.Signature), targets...)
}

// targets returns the declared methods that calling fn on a named type may run.
// For an interface, they are those of the package, whose constructors make it.
func (c *Catalog) targets(named *types.Named, fn *types.Func) []*types.Func {
	abstract, ok := named.Underlying().(*types.Interface)
	if !ok {
		return []*types.Func{fn.Origin()}
	}
	var targets []*types.Func
	for object := range members(c.pkg.Types) {
		concrete, ok := object.Type().(*types.Named)
		if _, isType := object.(*types.TypeName); !isType || !ok || types.IsInterface(concrete) {
			continue
		}
		instance, _ := c.instantiate(concrete)
		if instance != nil && types.Implements(types.NewPointer(instance), abstract) {
			method, _, _ := types.LookupFieldOrMethod(instance, true, fn.Pkg(), fn.Name())
			targets = append(targets, method.(*types.Func).Origin())
		}
	}
	return targets
}

// add completes f from its signature, and lists it.
func (c *Catalog) add(f *Func, signature *types.Signature, targets ...*types.Func) (*Func, Obstacle) {
	f.Name = f.spell(types.RelativeTo(c.pkg.Types))
	if known := c.Funcs[f.Name]; known != nil {
		return known, Obstacle{}
	}
	for _, target := range targets {
		if effect := c.change.outsideEffect(target); effect != "" {
			return nil, Obstacle{Effect: effect}
		}
		f.Targets = append(f.Targets, c.change.Head.NameOf(target))
	}
	for result := range signature.Results().Variables() {
		// What is sent on it would go uncompared.
		if _, isChannel := result.Type().Underlying().(*types.Chan); isChannel {
			return nil, Obstacle{Argument: typeText(result.Type())}
		}
		f.Results = append(f.Results, Result{Name: result.Name(), Type: result.Type()})
	}
	for param := range signature.Params().Variables() {
		s := c.shape(param.Type())
		if s == nil {
			return nil, Obstacle{Argument: typeText(param.Type())}
		}
		f.Params = append(f.Params, Param{param.Name(), s})
	}
	if known := c.Funcs[f.Name]; known != nil { // added on the way to one of its arguments
		return known, Obstacle{}
	}
	f.Variadic, f.Alias = signature.Variadic(), c.aliasable(f, targets)
	c.Funcs[f.Name] = f
	return f, Obstacle{}
}

// aliasable returns two slice or map parameters of one type that the base only
// reads. A function that writes to one, as an encoder does, may forbid overlap.
func (c *Catalog) aliasable(f *Func, targets []*types.Func) (pair [2]int) {
	var candidates []int
	for i, param := range f.Params {
		if !slices.Contains([]Kind{Bytes, Slice, Map}, param.Shape.Kind) {
			continue
		}
		written := len(targets) == 0 || slices.ContainsFunc(targets, func(target *types.Func) bool {
			old := c.change.funcInBase(target)
			return old == nil || c.change.Base.dir(old.Pkg()) == "" || c.change.Base.Effects.Of(old.Origin()).WritesParam(i)
		})
		if written {
			continue
		}
		for _, earlier := range candidates {
			if types.Identical(f.Params[earlier].Shape.Type, param.Shape.Type) {
				return [2]int{earlier, i}
			}
		}
		candidates = append(candidates, i)
	}
	return pair
}

// spell returns the Go expression for a function or a method, and a name for
// the other forms.
func (f *Func) spell(qualify types.Qualifier) string {
	switch f.Form {
	case Method:
		return "(" + types.TypeString(f.Params[0].Shape.Type, qualify) + ")." + f.Object.Name()
	case Setter:
		return types.TypeString(f.Params[0].Shape.Type, qualify) + "." + f.Object.Name() + " ="
	case Address:
		return "&" + types.TypeString(f.Params[0].Shape.Type, qualify)
	case Invoke:
		return "call of " + types.TypeString(f.Params[0].Shape.Type, qualify)
	}
	return f.Callee(qualify)
}

// Callee returns the expression for a function or a variable.
func (f *Func) Callee(qualify types.Qualifier) string {
	name := f.Object.Name()
	if qualifier := qualify(f.Object.Pkg()); qualifier != "" {
		name = qualifier + "." + name
	}
	if len(f.TypeArgs) == 0 {
		return name
	}
	var args []string
	for _, arg := range f.TypeArgs {
		args = append(args, types.TypeString(arg, qualify))
	}
	return name + "[" + strings.Join(args, ", ") + "]"
}

// Sentinels returns the names of the exported error variables of both versions.
func (c *Catalog) Sentinels() (names []string) {
	for object := range members(c.pkg.Types) {
		_, isVariable := object.(*types.Var)
		if old := c.change.inBase(object); isVariable && object.Exported() && typeKey(object.Type()) == "error" && old != nil && typeKey(old.Type()) == "error" {
			names = append(names, object.Name())
		}
	}
	return names
}

// Imports returns, by name, the packages that a printed call may mention.
func (c *Catalog) Imports() map[string]string {
	paths := map[string]string{}
	for _, standard := range []string{
		"bytes", "cmp", "context", "errors", "fmt", "hash/crc32", "io", "io/fs", "math", "reflect", "slices",
		"strconv", "strings", "sync", "testing", "testing/iotest",
	} {
		paths[path.Base(standard)] = standard
	}
	for queue := slices.Clone(c.pkg.Types.Imports()); len(queue) > 0; queue = queue[1:] {
		if _, known := paths[queue[0].Name()]; !known {
			paths[queue[0].Name()] = queue[0].Path()
			queue = append(queue, queue[0].Imports()...)
		}
	}
	return paths
}

// OldLanguage reports whether the module's go line is from before any, clear and
// min, which a printed call may use.
func (c *Catalog) OldLanguage() bool { return goversion.Compare(c.pkg.Types.GoVersion(), "go1.21") < 0 }
