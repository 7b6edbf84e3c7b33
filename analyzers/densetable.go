package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func denseTableRule() *analysis.Analyzer {
	return newRule("densetable", `index a slice where a map's keys are, or have, small dense numbers

	number := map[*block]int{}    =>    number := new(numberTable)
	number[b] = n                       number.set(b, n)

The keys are integers that count from zero, or point to structs with such a
field, like id. The new type keeps each key beside its value, and falls back on
a map for any key that is too large or whose number is taken, so it is right for
any keys. Every use of the map must be in view.`, denseTable)
}

// In denseTableSource, INDEX is the body of the method that numbers a key.
const denseTableSource = `// $name is a map from KEY to VALUE that indexes a slice by BY.
// A nil *$name is empty.
type $name struct {
	dense    []${name}Entry
	n        int           // entries in dense
	overflow map[KEY]VALUE // keys that would make dense too long, or whose index is taken
}

type ${name}Entry struct {
	key   KEY
	value VALUE
	used  bool
}

func (*$name) index(key KEY) uint {
	INDEX
}

func (t *$name) lookup(key KEY) (value VALUE, ok bool) {
	if t == nil {
		return value, false
	}
	if i := t.index(key); i < uint(len(t.dense)) && t.dense[i].used && t.dense[i].key == key {
		return t.dense[i].value, true
	}
	if t.overflow != nil {
		value, ok = t.overflow[key]
	}
	return value, ok
}

func (t *$name) set(key KEY, value VALUE) {
	i := t.index(key)
	if i >= uint(len(t.dense)) && i < uint(4*t.n+64) {
		t.dense = append(t.dense, make([]${name}Entry, i+1)...)
	}
	if i < uint(len(t.dense)) {
		e := &t.dense[i]
		if e.used && e.key == key {
			e.value = value
			return
		}
		if !e.used {
			if t.overflow != nil {
				delete(t.overflow, key)
			}
			*e = ${name}Entry{key, value, true}
			t.n++
			return
		}
	}
	if t.overflow == nil {
		t.overflow = make(map[KEY]VALUE)
	}
	t.overflow[key] = value
}`

const denseSizedSource = `

// sized prepares an empty table for about n entries.
func (t *$name) sized(n int) *$name {
	if 0 < n && n < 1<<24 {
		t.dense = make([]${name}Entry, n)
	}
	return t
}`

const getSource = `func (t *$name) get(key KEY) VALUE {
	value, _ := t.lookup(key)
	return value
}`

func denseMethodSources() map[string]string {
	return map[string]string{
		"get": getSource,
		"delete": `func (t *$name) delete(key KEY) {
	if t == nil {
		return
	}
	if i := t.index(key); i < uint(len(t.dense)) && t.dense[i].used && t.dense[i].key == key {
		t.dense[i] = ${name}Entry{}
		t.n--
	}
	delete(t.overflow, key)
}`,
		"len": `func (t *$name) len() int {
	if t == nil {
		return 0
	}
	return t.n + len(t.overflow)
}`,
		"keys": `func (t *$name) keys() []KEY {
	if t == nil {
		return nil
	}
	keys := make([]KEY, 0, t.n+len(t.overflow))
	for _, e := range t.dense {
		if e.used {
			keys = append(keys, e.key)
		}
	}
	for key := range t.overflow {
		keys = append(keys, key)
	}
	return keys
}`,
	}
}

// A keyIndex says how a key is numbered: by a field of what it points to, or if that is nil by itself.
type keyIndex struct{ field *types.Var }

func denseTable(p *pass) {
	for _, g := range p.mapGroups() {
		by := g.denseIndex()
		if by == nil {
			continue
		}
		fix := g.begin("Keep the entries of %s in a slice")
		words := strings.NewReplacer("BY", "the key", "INDEX", "return uint(key)")
		if by.field != nil {
			words = strings.NewReplacer("BY", "the key's "+by.field.Name(), "INDEX", "if key == nil {\nreturn 0\n}\nreturn uint(key."+by.field.Name()+")")
			if !g.neverChanges(by.field) {
				fix.Assume("The %s of a key does not change while it is in %s.", by.field.Name(), g.name())
			}
		}
		source := words.Replace(denseTableSource) + g.methodsUsed(denseMethodSources())
		if slices.ContainsFunc(g.makes, func(c inspector.Cursor) bool { call, ok := c.Node().(*ast.CallExpr); return ok && len(call.Args) == 2 }) {
			source += denseSizedSource
		}
		name := g.concreteHelper(fix, "table", source)
		if p.Types.Scope().Lookup(name+"Entry") != nil {
			fix.Decline(obstacle.Shadowed, name+"Entry")
		}
		g.replace(fix, func(token.Pos) string { return name }, func(pos token.Pos, hint string) string {
			if hint != "" {
				hint = ".sized(" + hint + ")"
			}
			return fix.Builtin(pos, "new") + "(" + name + ")" + hint
		})
		p.suggest(g.makes[0].Node(), kindMapAccess, g.name()+" is a map, though small, dense integers tell its keys apart", fix, g.cost()...)
	}
}

var numberField = regexp.MustCompile(`^(?i:id|index|idx|num|number|seq|serial|ordinal|name)$|[a-z](ID|Id|Index)$`)

// denseIndex returns how to number the keys, or nil if there is no sign that
// their numbers are dense. Of many maps made in a loop, each has only a few of the numbers.
func (g *mapGroup) denseIndex() *keyIndex {
	if g.contained || slices.ContainsFunc(g.makes, index.InLoop) {
		return nil
	}
	if index.Is(g.typ.Key(), types.IsInteger) {
		if slices.ContainsFunc(g.operations, g.storesDenseKey) {
			return &keyIndex{}
		}
		return nil
	}
	if pointer, ok := g.typ.Key().(*types.Pointer); ok {
		if s, ok := pointer.Elem().Underlying().(*types.Struct); ok {
			for field := range s.Fields() {
				if (field.Exported() || field.Pkg() == g.Types) && index.Is(field.Type(), types.IsInteger) && numberField.MatchString(field.Name()) {
					return &keyIndex{field}
				}
			}
		}
	}
	return nil
}

// storesDenseKey reports whether op stores under a key that counts, that also
// indexes a slice, or that a run has shown to be small.
func (g *mapGroup) storesDenseKey(op mapOperation) bool {
	const maxDenseKey = 1 << 20 // larger numbers are more likely hashes, sizes or times
	if op.method != "set" {
		return false
	}
	key := op.operand.Parent().Node().(*ast.IndexExpr).Index
	if g.denseKey(op.operand.Parent(), g.places[0]) || g.Sizeof(g.typ.Key()) == 1 && index.InLoop(op.operand) {
		return true
	}
	indexes := g.Var(key) != nil && slices.ContainsFunc(g.Uses(g.Var(key)), func(use inspector.Cursor) bool {
		return use.ParentEdgeKind() == edge.IndexExpr_Index && !isMap(g.Info.TypeOf(use.Parent().Node().(*ast.IndexExpr).X))
	})
	if indexes || !g.Pure(key) || !index.InLoop(op.operand) {
		return indexes
	}
	seen, ok := g.observedValue(op.operand.Parent().Parent(), key)
	return ok && len(seen.Values) > few && seen.Quantile(0.01) >= 0 && seen.Quantile(0.99) < maxDenseKey
}

// neverChanges reports whether a field gets its value only where its struct is made.
func (p *pass) neverChanges(field *types.Var) bool {
	if !p.Internal(field) || slices.ContainsFunc(p.Uses(field), func(use inspector.Cursor) bool { return p.Access(use) != index.Read }) {
		return false
	}
	// *b = block{…}, blocks[i] = other
	for c := range p.Root.Preorder((*ast.AssignStmt)(nil)) {
		for _, target := range c.Node().(*ast.AssignStmt).Lhs {
			if t := p.Info.TypeOf(target); c.Node().(*ast.AssignStmt).Tok == token.ASSIGN && t != nil && hasField(t, field) {
				return false
			}
		}
	}
	return true
}

// hasField reports whether a value of type t has field within it.
func hasField(t types.Type, field *types.Var) bool {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return hasField(t.Elem(), field)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return f.Origin() == field.Origin() || hasField(f.Type(), field) })
	}
	return false
}
