package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

// memoizeCalls puts a cache in front of the standard library's costly lookups within fn.
func (p *pass) memoizeCalls(fn inspector.Cursor) {
	for _, c := range p.callsWithin(fn, "regexp.Compile", "regexp.MustCompile", "regexp.MatchString", "time.LoadLocation") {
		call := c.Node().(*ast.CallExpr)
		if _, constant := p.String(call.Args[0]); !constant || p.Callee(call) == "time.LoadLocation" {
			p.cacheByName(c, call)
		}
	}
	for _, c := range p.callsWithin(fn, "(reflect.Value).FieldByName", "(reflect.Value).FieldByNameFunc") {
		call := c.Node().(*ast.CallExpr)
		if sel, ok := call.Fun.(*ast.SelectorExpr); ok && index.TypeName(p.Info.TypeOf(sel.X)) == "reflect.Value" {
			p.cacheField(c, call, sel.X)
		}
	}
}

// cachedHelper declares the function of a memo, with the names $name, ${name}Results and ${name}Key.
func (p *pass) cachedHelper(fix *edit.Fix, user inspector.Cursor, name, doc string, m memo) string {
	m.cache, m.keyType, m.mutex, m.handOut = "${name}Results", "${name}Key", "${sync.RWMutex}", "value"
	function, declarations := m.source()
	name = fix.Helper(user, name, doc+"\n"+function+"\n\n"+declarations)
	scope := p.Types.Scope()
	if scope.Lookup(name) == nil && (scope.Lookup(name+"Results") != nil || scope.Lookup(name+"Key") != nil) {
		fix.Decline(obstacle.Shadowed, name+"Results")
	}
	return name
}

const cachedMatchSource = `// $name is regexp.MatchString, with a cache of patterns.
func $name(pattern, s string) (bool, error) {
	re, err := %s(pattern)
	if err != nil {
		return false, err
	}
	return re.MatchString(s), nil
}`

func (p *pass) cacheByName(c inspector.Cursor, call *ast.CallExpr) {
	callee := p.Callee(call)
	p.consider(call, kindRegexpCompile)
	fix := p.editor.Fix("Cache what %s works out", callee)
	m := memo{keys: []string{"pattern string"}, result: "*${regexp.Regexp}", second: "error", call: "${regexp.Compile}(pattern)"}
	name, kind, plain := "compileCached", kindRegexpCompile, "regexp.Compile"
	switch callee {
	case "regexp.MustCompile":
		name, plain, m.second, m.call = "mustCompileCached", callee, "", "${regexp.MustCompile}(pattern)"
	case "time.LoadLocation":
		name, kind, plain = "loadLocationCached", kindCompute, callee
		m.keys, m.result, m.call = []string{"zone string"}, "*${time.Location}", "${time.LoadLocation}(zone)"
		fix.Assume("The time zone database does not change while the program runs, and nothing compares locations by address.")
	}
	if m.declares = fmt.Sprintf("func $name(%s) %s", m.keys[0], m.result); m.second != "" {
		m.declares = fmt.Sprintf("func $name(%s) (%s, error)", m.keys[0], m.result)
	}
	if strings.HasSuffix(callee, "Compile") {
		// re.Longest()
		switch fate := p.Effects.FateOf(call, false); {
		case fate.Written != "":
			fix.Decline(obstacle.Written, "the regular expression")
		case fate.Outlives() || fate.Unseen != "" || fate.Compared:
			fix.Assume("Nothing calls Longest on this regular expression, or compares it by address.")
		}
	}
	name = p.cachedHelper(fix, c, name, "// $name is "+plain+", with a cache.", m)
	if callee == "regexp.MatchString" {
		name = fix.Helper(c, "matchCached", fmt.Sprintf(cachedMatchSource, name))
	}
	fix.Replace(call.Fun, name)
	p.suggest(call, kind, callee+" works out the same result again for the same argument", fix)
}

// In cachedFieldSource, the verbs are further parameters, the function that finds the index, and its further arguments.
const cachedFieldSource = `// $name finds a field of the struct v, or returns the zero Value.
func $name(v ${reflect.Value}%s) ${reflect.Value} {
	if index := %s(v.Type()%s); index != nil {
		return v.FieldByIndex(index)
	}
	return ${reflect.Value}{}
}`

// cacheField handles v.FieldByName(name), and v.FieldByNameFunc with a literal
// whose answer depends only on the type of v and on plain values.
func (p *pass) cacheField(c inspector.Cursor, call *ast.CallExpr, v ast.Expr) {
	p.consider(call, kindCompute)
	fix := p.editor.Fix("Cache the index of the field")
	keys, args, search, name := []string{"name string"}, []string{fix.Text(call.Args[0])}, "t.FieldByName(name)", "fieldByName"
	if strings.HasSuffix(p.Callee(call), "Func") {
		match, ok := call.Args[0].(*ast.FuncLit)
		if !ok || !p.dependsOnlyOnKeys(fix, match, "the function", nil) {
			return
		}
		keys, args = p.capturedKeys(fix, c.Child(match), p.Var(v))
		text := strings.ReplaceAll(fix.Text(match), "$", "$$")
		search = "t.FieldByNameFunc(" + regexp.MustCompile(`\b`+regexp.QuoteMeta(fix.Text(v))+`\.Type\(\)`).ReplaceAllLiteralString(text, "t") + ")"
		name = edit.Join(functionName(c), "field")
		if p.Types.Scope().Lookup(name) != nil {
			fix.Decline(obstacle.Shadowed, name)
		}
	}
	var params, passed string
	for _, key := range keys {
		params, passed = params+", "+key, passed+", "+strings.Fields(key)[0]
	}
	find := fix.Helper(c, edit.Join("find", name), fmt.Sprintf(
		"// $name returns the index of a field of t, or nil.\nfunc $name(t ${reflect.Type}%s) []int {\nfield, ok := %s\nif !ok {\nreturn nil\n}\nreturn field.Index\n}", params, search))
	cached := p.cachedHelper(fix, c, name+"Index", "// $name is "+find+", with a cache.", memo{
		keys: append([]string{"t ${reflect.Type}"}, keys...), result: "[]int", call: find + "(t" + passed + ")",
		declares: "func $name(t ${reflect.Type}" + params + ") []int",
	})
	name = fix.Helper(c, name, fmt.Sprintf(cachedFieldSource, params, cached, passed))
	fix.Overwrite(call.Pos(), call.End(), name+"("+strings.Join(append([]string{fix.Text(v)}, args...), ", ")+")")
	p.suggest(call, kindCompute, "the struct's fields are searched again for every lookup", fix)
}

// capturedKeys returns the variables that a literal captures, as parameters and as
// arguments. It may also ask the reflect.Value v for its type.
func (p *pass) capturedKeys(fix *edit.Fix, literal inspector.Cursor, v *types.Var) (params, args []string) {
	top := p.File(literal.Node().Pos()).Name.Pos()
	var captured []types.Object
	for id := range literal.Preorder((*ast.Ident)(nil)) {
		used := p.Var(id.Node())
		if !index.IsLocal(used) {
			continue
		}
		def, _ := p.Def(used)
		switch inside := literal.Contains(def); {
		case used == v && p.Callee(id.Parent().Parent().Node()) == "(reflect.Value).Type":
			captured = append(captured, used)
		case used.Name() == "t" && (inside || !isReflectType(used.Type())), v != nil && used != v && used.Name() == v.Name():
			fix.Decline(obstacle.Shadowed, used.Name())
		case inside || slices.Contains(captured, types.Object(used)) && used != v:
		case !isPlainKey(used.Type()):
			fix.Decline(obstacle.Type, used.Name())
		case slices.Contains(strings.Fields(memoLocals+" t v index field"), used.Name()):
			fix.Decline(obstacle.Shadowed, used.Name())
		default:
			captured = append(captured, used)
			params, args = append(params, used.Name()+" "+fix.Type(top, used.Type())), append(args, used.Name())
		}
	}
	if v == nil || !p.editor.Movable(literal.Node(), top, captured...) {
		fix.Abandon()
	}
	return params, args
}
