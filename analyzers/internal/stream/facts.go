package stream

import (
	"go/ast"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/analyzers/internal/index"
)

// Analyzer yields the [Program] of a package, and tells importers what the
// package's functions do with a reader or a writer.
var Analyzer = &analysis.Analyzer{
	Name:       "whetstream",
	Doc:        "summarise what functions do with readers and writers",
	Requires:   []*analysis.Analyzer{index.Analyzer},
	FactTypes:  []analysis.Fact{new(summary)},
	ResultType: reflect.TypeFor[*Program](),
	Run:        summarise,
}

// A Program is a package, with what is known of the functions that it imports.
type Program struct {
	*index.Package
	imported map[*types.Func]summary
}

// A summary describes an exported function.
type summary struct {
	Params map[param]Traits // the parameters that it only reads, or only writes
}

type param struct {
	Index int
	Dir   Direction
}

func (*summary) AFact() {}

func summarise(pass *analysis.Pass) (any, error) {
	p := &Program{Package: pass.ResultOf[index.Analyzer].(*index.Package), imported: map[*types.Func]summary{}}
	for _, fact := range pass.AllObjectFacts() {
		p.imported[fact.Object.(*types.Func)] = *fact.Fact.(*summary)
	}
	if pass.Module == nil || pass.Module.Path == "" || pass.Module.Path == "std" {
		return p, nil // the standard library is known from tables
	}
	for fn := range p.Root.Preorder((*ast.FuncDecl)(nil)) {
		decl := fn.Node().(*ast.FuncDecl)
		obj := p.Info.Defs[decl.Name].(*types.Func)
		if decl.Body == nil || p.Internal(obj) || !p.Portable(obj, 0) {
			continue
		}
		if s := p.describe(fn); len(s.Params) > 0 {
			pass.ExportObjectFact(obj, &s)
		}
	}
	return p, nil
}

func (p *Program) describe(fn inspector.Cursor) summary {
	s := summary{Params: map[param]Traits{}}
	params := p.Signature(fn).Params()
	for i := range params.Len() {
		dir, ok := map[string]Direction{"io.Reader": Reading, "io.Writer": Writing}[index.TypeName(params.At(i).Type())]
		def, named := p.Def(params.At(i))
		if !ok || !named {
			continue
		}
		t := p.NewTrace(dir, def)
		t.exporting = true
		if t.variable(params.At(i), &Value{}); !t.Failed && t.Effect == Moves && len(t.Owners) == 0 {
			s.Params[param{i, dir}] = t.Traits
		}
	}
	return s
}

// export follows the struct that a constructor returns into all that another
// package can do with it, which is to call its methods.
func (t *Trace) export(constructor inspector.Cursor, r result) Effect {
	typ := t.Signature(constructor).Results().At(0).Type()
	if r.index > 0 || r.value.field == nil || r.value.field.Exported() || types.IsInterface(typ) {
		return t.fail()
	}
	t.Kept = true
	for _, selection := range typeutil.IntuitiveMethodSet(typ, nil) {
		if selection.Obj().Exported() && len(selection.Index()) == 1 {
			method, ok := t.Source(selection.Obj().(*types.Func), constructor.Node())
			if !ok {
				return t.fail()
			}
			if recv := t.Signature(method).Recv(); recv.Name() != "" {
				t.variable(recv, r.value)
			}
		}
	}
	return Moves
}
