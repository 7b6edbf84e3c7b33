package effects

import (
	"fmt"
	"go/types"
	"maps"
	"reflect"
	"runtime/debug"

	"golang.org/x/tools/go/analysis"
)

// Analyzer yields the [Package] of the code under analysis, and tells importers
// what its functions and methods may do.
var Analyzer = &analysis.Analyzer{
	Name:       "wheteffects",
	Doc:        "summarise what functions may do",
	FactTypes:  []analysis.Fact{new(functionFact), new(methodsFact)},
	ResultType: reflect.TypeFor[*Package](),
	Run:        run,
}

// A functionFact holds the effects of a function that other packages can call,
// apart from those of the functions that they pass to it.
type functionFact struct{ Does Effect }

// A methodsFact sums up the methods of a package, and of all that it imports,
// that everyday interfaces such as io.Writer may lead to. Both maps are by name.
type methodsFact struct {
	Does  map[string]Effect
	Keeps map[string]bool // one of them keeps its argument, against the contract of io.Reader or io.Writer
}

func (*functionFact) AFact() {}
func (*methodsFact) AFact()  {}

func run(pass *analysis.Pass) (_ any, err error) {
	// A bug here should not take down a driver that has other work to do.
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error in the analysis of effects: %v\n%s", r, debug.Stack())
		}
	}()
	p := newPackage(pass)
	for _, fact := range pass.AllObjectFacts() {
		p.imported[fact.Object] = fact.Fact.(*functionFact).Does
	}
	for _, fact := range pass.AllPackageFacts() {
		methods := fact.Fact.(*methodsFact)
		for name, does := range methods.Does {
			p.foreign.Does[name] |= does
		}
		maps.Copy(p.foreign.Keeps, methods.Keeps)
	}
	// The standard library is known from the table, and nothing imports a command.
	if pass.Module != nil && pass.Module.Path != "" && pass.Module.Path != "std" && pass.Pkg.Name() != "main" {
		p.export(pass)
	}
	return p, nil
}

func (p *Package) export(pass *analysis.Pass) {
	p.prepare()
	methods := &methodsFact{maps.Clone(p.foreign.Does), maps.Clone(p.foreign.Keeps)}
	for _, fn := range p.program.functions {
		obj := declared(fn)
		if obj == nil || fn.Synthetic != "" || !obj.Exported() {
			continue
		}
		pass.ExportObjectFact(obj, &functionFact{p.totals[fn]})
		if fn.Signature.Recv() == nil || !isEveryday(fn.Name()) {
			continue
		}
		methods.Does[fn.Name()] |= p.totals[fn]
		if (fn.Name() == "Read" || fn.Name() == "Write") && takesBytes(fn.Signature) && p.program.memoryOf(fn).keeps(1) {
			methods.Keeps[fn.Name()] = true
		}
	}
	pass.ExportPackageFact(methods)
}

func takesBytes(sig *types.Signature) bool {
	return sig.Params().Len() == 1 && types.Identical(sig.Params().At(0).Type(), types.NewSlice(types.Typ[types.Byte]))
}
