package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

// resettable lists the standard constructors whose result's Reset is documented to make it as new.
const resettable = `compress/gzip.NewWriter compress/gzip.NewWriterLevel compress/gzip.NewReader compress/zlib.NewWriter
	compress/zlib.NewWriterLevel compress/flate.NewWriter bufio.NewReader bufio.NewReaderSize bufio.NewWriter bufio.NewWriterSize`

// constructed handles the result of a constructor whose arguments are the same
// in every call, but for a first one that a Reset method also takes.
func (o *pooling) constructed() []ast.Node {
	call, ok := o.at.Node().(*ast.CallExpr)
	if !ok {
		return nil
	}
	callee := typeutil.StaticCallee(o.Info, call)
	if callee == nil || callee.Signature().Recv() != nil || call.Ellipsis.IsValid() {
		return nil
	}
	results := o.Info.TypeOf(call.Fun).(*types.Signature).Results()
	fallible := results.Len() == 2 && isError(results.At(1).Type())
	if results.Len() != 1 && !fallible || !isStruct(pointed(results.At(0).Type())) || index.Flat(results.At(0).Type()) {
		return nil
	}
	t, known := results.At(0).Type(), slices.Contains(strings.Fields(resettable), o.Callee(call))
	if !known && effects.Standard(callee).Does&effects.Unknown == 0 {
		return nil
	}
	reset := o.resetMethod(t, callee)
	settings := call.Args
	if reset != nil {
		settings = settings[min(len(settings), reset.Params().Len()):]
	}
	if slices.ContainsFunc(settings, func(e ast.Expr) bool { return !o.isSetting(e) }) || !known && !o.isWorker(t) {
		return nil
	}

	fate := o.fate()
	if !known {
		fate.Unseen = "" // its own methods, for which the assumption below speaks
	}
	o.begin(typeNoun(t), fate)
	if !known {
		o.assumeReusable(callee, t, reset)
	}
	// bufio.NewReader(r) is r itself, if r is a *bufio.Reader.
	if callee.Pkg().Path() == "bufio" {
		if under := o.Info.TypeOf(call.Args[0]); types.Identical(under, t) {
			o.fix.Decline(obstacle.Aliased, types.ExprString(call.Args[0]))
		} else if types.IsInterface(under) {
			o.fix.Assume("%s is never itself a %s.", types.ExprString(call.Args[0]), index.TypeName(t))
		}
	}
	o.declareConstructed(call, t, reset, fallible, settings)
	return o.costOfUses()
}

// resetMethod returns the signature of t's Reset, if that takes nothing or what the constructor takes first.
func (o *pooling) resetMethod(t types.Type, constructor *types.Func) *types.Signature {
	obj, _, _ := types.LookupFieldOrMethod(t, true, o.Types, "Reset")
	method, ok := obj.(*types.Func)
	if !ok {
		return nil
	}
	sig, first := method.Signature(), constructor.Signature().Params()
	if sig.Params().Len() == 0 || sig.Params().Len() == 1 && first.Len() > 0 && types.Identical(sig.Params().At(0).Type(), first.At(0).Type()) {
		return sig
	}
	return nil
}

// isSetting reports whether e is a constant, or a package-level variable that this package never assigns.
func (o *pooling) isSetting(e ast.Expr) bool {
	if !o.editor.Movable(e, o.top) {
		return false
	}
	if sel, ok := e.(*ast.SelectorExpr); ok && o.Info.Selections[sel] == nil && o.Info.Types[e].Value == nil {
		e = sel.Sel
	}
	v := o.Var(e)
	return o.Info.Types[e].Value != nil || v != nil && v.Pkg() != o.Types && !slices.ContainsFunc(o.Uses(v), func(use inspector.Cursor) bool { return o.Access(use) != index.Read })
}

// isWorker reports whether the object only has methods called on it, whose results share nothing with it.
func (o *pooling) isWorker(t types.Type) bool {
	uses := []inspector.Cursor{o.at}
	if o.v != nil {
		uses = o.Uses(o.v)
	}
	return !slices.ContainsFunc(uses, func(use inspector.Cursor) bool {
		if use.ParentEdgeKind() == edge.CallExpr_Args { // io.Copy(zw, r)
			return t == pointed(t) || !o.lentToCall(use.Parent())
		}
		return use.ParentEdgeKind() != edge.SelectorExpr_X || use.Parent().ParentEdgeKind() != edge.CallExpr_Fun ||
			!index.Delayed(use.Parent().Parent()) && !o.lentToCall(use.Parent())
	})
}

// assumeReusable states what is taken on trust of a type outside the standard library.
func (o *pooling) assumeReusable(constructor *types.Func, t types.Type, reset *types.Signature) {
	if acts := o.Effects.PurityOf(o.at.Node()).Acts; acts != "" {
		o.fix.Decline(obstacle.Effects, acts)
	}
	// c := newCounter(); c.add(1)
	if reset == nil && o.Effects.FateOf(o.at.Node().(ast.Expr), true).Written != "" {
		o.fix.Decline(obstacle.State, o.name)
	}
	if reset != nil {
		o.fix.Assume("Reset makes a %s as good as a new one from %s, and nothing keeps it.", typeNoun(t), constructor.Name())
	} else {
		o.fix.Assume("A %s that has been used does the same as a new one from %s.", typeNoun(t), constructor.Name())
	}
}

func (o *pooling) declareConstructed(call *ast.CallExpr, t types.Type, reset *types.Signature, fallible bool, settings []ast.Expr) {
	var param, passed string
	var args []string
	if len(settings) < len(call.Args) {
		param, passed, args = "target "+o.typeWithImport(reset.Params().At(0).Type()), o.fix.Text(call.Args[0]), []string{"target"}
	}
	reuse := ""
	switch resetCall := "x.Reset(" + strings.Join(args, "") + ")"; {
	case reset == nil:
	case reset.Results().Len() == 0:
		reuse = resetCall + "\n"
	case fallible && reset.Results().Len() == 1 && isError(reset.Results().At(0).Type()):
		reuse = "if err := " + resetCall + "; err != nil {\nreturn nil, err\n}\n"
	default:
		o.fix.Abandon()
	}
	for _, setting := range settings {
		args = append(args, o.fix.Text(setting))
	}
	typ, build := "*"+o.fix.Type(o.top, pointed(t)), "return "+o.fix.Text(call.Fun)+"("+strings.Join(args, ", ")+")"
	if t == pointed(t) {
		build = "x := " + strings.TrimPrefix(build, "return ") + "\nreturn &x"
	}
	if !o.editor.Movable(call.Fun, o.top) || fallible && (t == pointed(t) || o.v == nil) {
		o.fix.Abandon()
	}
	if !fallible {
		o.declare(fmt.Sprintf("(%s) %s {\nif x, ok := POOL.Get().(%[2]s); ok {\n%sreturn x\n}\n%s\n}", param, typ, reuse, build), "")
	} else {
		o.declare(
			fmt.Sprintf("(%s) (%s, error) {\nif x, ok := POOL.Get().(%[2]s); ok {\n%sreturn x, nil\n}\n%s\n}", param, typ, reuse, build),
			fmt.Sprintf("(x %s) {\nif x != nil {\nPOOL.Put(x)\n}\n}", typ))
	}
	if o.acquire(passed); o.v == nil {
		o.fix.Replace(call, o.name)
	}
}

// typeWithImport spells t at package level. The file need not import io yet.
func (o *pooling) typeWithImport(t types.Type) string {
	if member, ok := strings.CutPrefix(index.TypeName(t), "io."); ok && token.IsIdentifier(member) {
		return o.fix.Import(o.top, "io", member)
	}
	return o.fix.Type(o.top, t)
}
