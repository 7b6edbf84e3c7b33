package analyzers

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func memoizeRule() *analysis.Analyzer {
	return newRule("memoize", `cache what is worked out from a type or a pattern

	func fields(t reflect.Type) []field {    =>    looks in a cache, and otherwise
		…                                          calls computeFields(t)

It applies to a pure function of a reflect.Type, to looking up a struct's field by
name, and to compiling a pattern: keys of which a program has few. A table that
is built from what a pointer points to is a suggestion. Functions of other input
are left alone, since a benchmark repeats its input and real use may not. The
cache is bounded, and safe for concurrent use.`, memoize)
}

func memoize(p *pass) {
	for fn := range p.Root.Preorder((*ast.FuncDecl)(nil)) {
		if fn.Node().(*ast.FuncDecl).Body != nil && p.mayRepeat(index.Body(fn)) && !p.managesCache(fn) {
			p.memoizeFunction(fn)
			p.memoizeCalls(fn)
		}
	}
}

// managesCache reports whether fn looks in a cache, or is called only by functions that do.
func (p *pass) managesCache(fn inspector.Cursor) bool {
	looks := func(c inspector.Cursor) bool {
		return slices.ContainsFunc(p.Calls("(*sync.RWMutex).RLock", "(*sync.Map).Load", "(*sync.Once).Do"), index.Decl(c).Contains)
	}
	calls, all := p.Callers(fn)
	return looks(fn) || all && len(calls) > 0 && !slices.ContainsFunc(calls, func(call inspector.Cursor) bool { return !looks(call) })
}

// A memo spells a function that caches the results of a call.
type memo struct {
	keys     []string // "name type"
	result   string   // the type of the first result
	second   string   // "error", "bool" or ""
	call     string
	handOut  string // spells what is returned for a cached "value"
	cache    string // the names to declare
	keyType  string
	mutex    string
	declares string // the function's header
}

// maxCached bounds a cache. One that fills up starts again, which is simpler than
// evicting, and as good while it is rare.
const maxCached = 1024

// source returns the function, and apart from it the declarations that it needs.
func (m memo) source() (function, declarations string) {
	var names []string
	for _, key := range m.keys {
		name, _, _ := strings.Cut(key, " ")
		names = append(names, name)
	}
	key, keyType, makeKey := names[0], strings.TrimPrefix(m.keys[0], names[0]+" "), ""
	if len(m.keys) > 1 {
		key, keyType, makeKey = "key", m.keyType, "key := "+m.keyType+"{"+strings.Join(names, ", ")+"}\n"
		declarations = "type " + m.keyType + " struct {\n" + strings.Join(m.keys, "\n") + "\n}\n\n"
	}
	declarations += fmt.Sprintf("var %s struct {\n%s\nentries map[%s]%s\n}", m.cache, m.mutex, keyType, m.result)
	compute, success := "value = "+m.call, ""
	switch m.second { // a failure is not cached
	case "error":
		compute, success = "value, err := "+m.call+"\nif err != nil {\nreturn value, err\n}", ", nil"
	case "bool":
		compute, success = "value, ok = "+m.call+"\nif !ok {\nreturn value, false\n}", ", true"
	}
	return strings.NewReplacer("CACHE", m.cache, "KEY", key, "RESULT", m.handOut+success).Replace(fmt.Sprintf(`%s {
%sCACHE.RLock()
value, ok := CACHE.entries[KEY]
CACHE.RUnlock()
if ok {
return RESULT
}
%s
CACHE.Lock()
defer CACHE.Unlock()
if CACHE.entries == nil || len(CACHE.entries) >= %d { // start again, rather than grow without bound
CACHE.entries = map[%s]%s{}
}
CACHE.entries[KEY] = value
return RESULT
}`, m.declares, makeKey, compute, maxCached, keyType, m.result)), declarations
}

// memoLocals are the names that the function of a memo declares.
const memoLocals = "key value ok err"

func isReflectType(t types.Type) bool { return index.TypeName(t) == "reflect.Type" }

// isPlainKey reports whether values of type t never change, and are equal only if they are alike. 0 equals -0.
func isPlainKey(t types.Type) bool {
	return isReflectType(t) || index.Is(t, types.IsString|types.IsInteger|types.IsBoolean)
}

// isShareable reports whether a value of type t can be shared with no more ado.
func isShareable(t types.Type) bool { return index.Flat(t) || isReflectType(t) }

func (p *pass) memoizeFunction(fn inspector.Cursor) {
	decl, sig := fn.Node().(*ast.FuncDecl), p.Signature(fn)
	inputs := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil && len(p.Uses(sig.Recv())) > 0 {
		inputs = slices.Insert(inputs, 0, sig.Recv())
	}
	pointers := slices.DeleteFunc(slices.Clone(inputs), func(v *types.Var) bool { return isPlainKey(v.Type()) })
	if !p.isWorthCaching(fn, inputs, pointers) {
		return
	}
	p.consider(decl.Name, kindCompute, decl.Body)
	fix := p.editor.Fix("Cache the results of %s", decl.Name.Name)
	if !p.dependsOnlyOnKeys(fix, decl.Body, decl.Name.Name, pointers) {
		return
	}

	top := p.File(decl.Pos()).Name.Pos()
	first := sig.Results().At(0).Type()
	m := memo{
		result: fix.Type(top, first), handOut: p.handOut(fix, fn, first), mutex: fix.Import(top, "sync", "RWMutex"),
		cache: fix.Global(fn, edit.Join(decl.Name.Name, "cache")), keyType: fix.Global(fn, edit.Join(decl.Name.Name, "key")),
	}
	var args []string
	for _, v := range inputs {
		m.keys = append(m.keys, v.Name()+" "+fix.Type(top, v.Type()))
	}
	for v := range sig.Params().Variables() {
		args = append(args, v.Name())
	}
	worker, receiver, results := "", "", m.result
	if sig.Recv() == nil {
		worker = fix.Global(fn, edit.Join("compute", decl.Name.Name))
		m.call = worker + "(" + strings.Join(args, ", ") + ")"
	} else {
		worker, receiver = freeField(sig.Recv().Type(), edit.Join("compute", decl.Name.Name)), "("+sig.Recv().Name()+" "+fix.Type(top, sig.Recv().Type())+") "
		m.call = sig.Recv().Name() + "." + worker + "(" + strings.Join(args, ", ") + ")"
	}
	if sig.Results().Len() == 2 {
		m.second = index.TypeName(sig.Results().At(1).Type())
		results = "(" + results + ", " + m.second + ")"
	}
	for _, v := range append(slices.Collect(sig.Params().Variables()), sig.Recv()) {
		if v != nil && (v.Name() == "" || v.Name() == "_" || slices.Contains(strings.Fields(memoLocals), v.Name())) {
			fix.Decline(obstacle.Shadowed, v.Name())
		}
	}
	m.declares = fmt.Sprintf("func %s%s(%s) %s", receiver, decl.Name.Name, strings.Join(m.keys[len(inputs)-len(args):], ", "), results)
	function, declarations := m.source()
	fix.InsertBefore(fn, declarations+"\n")
	fix.Insert(decl.Pos(), fmt.Sprintf("%s\n\n// %s does the work of %s, without the cache.\n", function, worker, decl.Name.Name))
	fix.Replace(decl.Name, worker)
	p.suggest(decl.Name, kindCompute, decl.Name.Name+" works out the same result again for the same arguments", fix, decl.Body)
}

// isWorthCaching reports whether fn does real work on inputs of which a program has few.
func (p *pass) isWorthCaching(fn inspector.Cursor, inputs, pointers []*types.Var) bool {
	const maxKeys = 3
	sig := p.Signature(fn)
	results := sig.Results()
	if len(inputs) == 0 || len(inputs) > maxKeys || sig.Variadic() || sig.TypeParams() != nil || sig.RecvTypeParams() != nil {
		return false
	}
	if results.Len() == 0 || results.Len() > 2 || isError(results.At(0).Type()) {
		return false
	}
	if results.Len() == 2 && !isError(results.At(1).Type()) && index.TypeName(results.At(1).Type()) != "bool" {
		return false
	}
	if slices.ContainsFunc(pointers, func(v *types.Var) bool { return pointed(v.Type()) == v.Type() || !isStruct(pointed(v.Type())) }) {
		return false
	}
	loops := index.Has(fn, (*ast.ForStmt)(nil), (*ast.RangeStmt)(nil))
	if slices.ContainsFunc(inputs, func(v *types.Var) bool { return isReflectType(v.Type()) }) {
		return loops || len(p.callsWithin(fn, "(reflect.Type).FieldByName", "(reflect.Type).MethodByName", "(reflect.Type).Implements", "reflect.VisibleFields")) > 0
	}
	if len(pointers) > 0 {
		return loops && len(pointers) == len(inputs) && isMap(results.At(0).Type())
	}
	// A function that turns a glob into a regular expression, say.
	return index.TypeName(results.At(0).Type()) == "*regexp.Regexp" && len(p.callsWithin(fn, "regexp.Compile", "regexp.MustCompile")) > 0
}

// dependsOnlyOnKeys reports whether code gives the same result whenever it gets the same keys.
func (p *pass) dependsOnlyOnKeys(fix *edit.Fix, code ast.Node, name string, pointers []*types.Var) bool {
	purity := p.Effects.PurityOf(code)
	// log.Print(t); seen[t] = true
	if culprit := cmp.Or(purity.Acts, purity.Writes); culprit != "" {
		return p.decline(obstacle.Effects, culprit)
	}
	// return registry[t]
	if p.Types.Scope().Lookup(purity.Varies) != nil {
		return p.decline(obstacle.NotConstant, purity.Varies)
	}
	var names []string
	for _, v := range pointers {
		// func (g *graph) degrees() map[int]int, where g.add changes g
		if p.changedByMethods(pointed(v.Type()).Underlying().(*types.Struct)) {
			return p.decline(obstacle.Written, v.Name())
		}
		names = append(names, v.Name())
	}
	switch {
	case len(names) > 0:
		fix.Assume("The result of %s depends only on %s, which never change once it has seen them.", name, strings.Join(names, " and "))
	case purity.Varies != "": // of another package
		fix.Assume("The result of %s depends only on its arguments, since %s never changes.", name, purity.Varies)
	case purity.Unseen != "":
		fix.Assume("%s has no effects, and always gives the same result for the same arguments.", purity.Unseen)
	}
	return true
}

// handOut spells what callers get for a cached value of type t: the value if none of them can change it, or else a copy.
func (p *pass) handOut(fix *edit.Fix, fn inspector.Cursor, t types.Type) string {
	if isShareable(t) {
		return "value"
	}
	calls, all := p.Callers(fn)
	written, untracked := "", !all
	for _, call := range calls {
		fate := p.Effects.FateOf(call.Node().(ast.Expr), true)
		written, untracked = cmp.Or(written, fate.Written), untracked || fate.Outlives() || fate.Unseen != "" || fate.Compared
	}
	if written == "" && !untracked {
		return "value"
	}
	top := p.File(fn.Node().Pos()).Name.Pos()
	switch under := t.Underlying().(type) {
	case *types.Slice:
		if isShareable(under.Elem()) {
			return "append(value[:0:0], value...)"
		}
	case *types.Map:
		if isShareable(under.Elem()) && p.Allows(top, "go1.21") {
			return fix.Import(top, "maps", "Clone") + "(value)"
		} else if isShareable(under.Elem()) {
			return fix.Helper(fn, edit.Join("copy", functionName(fn)), strings.ReplaceAll(copyMapSource, "MAP", fix.Type(top, t))) + "(value)"
		}
	}
	if written != "" {
		fix.Decline(obstacle.Written, "the result of "+functionName(fn))
	}
	fix.Assume("Callers never change what %s returns.", functionName(fn))
	return "value"
}

const copyMapSource = `// $name returns a copy of m, which the caller may change.
func $name(m MAP) MAP {
	if m == nil {
		return nil
	}
	copied := make(MAP, len(m))
	for key, value := range m {
		copied[key] = value
	}
	return copied
}`
