package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

func smallMapRule() *analysis.Analyzer {
	return newRule("smallmap", `scan a few keys instead of hashing them

	seen := map[int]bool{}    =>    seen := new(smallMap[int, bool])
	seen[k] = true                  seen.set(k, true)

Most sets hold a handful of keys, which an array finds faster than a map does.
The new type moves its entries to a map when it outgrows the array, so it is
right for any size. Every use of the map must be in view.`, smallMap)
}

// In smallMapSource, SIZE is the length of the array, and CHECK starts each method that takes a key.
const smallMapSource = `// A $name is a map that scans its keys while it has at most SIZE.
// A nil *$name is empty.
type $name[K comparable, V any] struct {
	n        int
	values   [SIZE]V
	few      [SIZE]K
	overflow map[K]V // holds all the entries, once there are more
}

// sized prepares an empty map for about n entries.
func (m *$name[K, V]) sized(n int) *$name[K, V] {
	if n > len(m.few) {
		m.overflow = make(map[K]V, n)
	}
	return m
}

func (m *$name[K, V]) lookup(key K) (value V, ok bool) {
	CHECKif m == nil {
		return value, false
	}
	for i, k := range m.few[:m.n] {
		if k == key {
			return m.values[i], true
		}
	}
	if m.overflow != nil {
		value, ok = m.overflow[key]
	}
	return value, ok
}

func (m *$name[K, V]) get(key K) V {
	value, _ := m.lookup(key)
	return value
}

func (m *$name[K, V]) set(key K, value V) {
	CHECKif m.overflow == nil {
		i := 0
		for i < m.n && m.few[i] != key {
			i++
		}
		if i < len(m.few) {
			if i == m.n {
				m.n++
			}
			m.few[i], m.values[i] = key, value
			return
		}
		m.overflow = make(map[K]V, 2*len(m.few))
		for i, k := range m.few {
			m.overflow[k] = m.values[i]
		}
		m.n = 0
	}
	m.overflow[key] = value
}

func (m *$name[K, V]) delete(key K) {
	CHECKif m == nil {
		return
	}
	for i, k := range m.few[:m.n] {
		if k == key {
			m.n--
			m.few[i], m.values[i] = m.few[m.n], m.values[m.n]
			return
		}
	}
	delete(m.overflow, key)
}

func (m *$name[K, V]) len() int {
	if m == nil {
		return 0
	}
	return m.n + len(m.overflow)
}

// keys returns the keys in no particular order. The caller must not change them.
func (m *$name[K, V]) keys() []K {
	if m == nil {
		return nil
	}
	if m.overflow == nil {
		return m.few[:m.n]
	}
	keys := make([]K, 0, len(m.overflow))
	for k := range m.overflow {
		keys = append(keys, k)
	}
	return keys
}`

// maxSmallEntry is the size of a key and a value together, in bytes, beyond
// which clearing the arrays costs more than hashing saves.
const maxSmallEntry = 48

func smallMap(p *pass) {
	for _, g := range p.mapGroups() {
		if !g.isShortLived() || g.denseIndex() != nil || p.Sizeof(g.typ.Key())+p.Sizeof(g.typ.Elem()) > maxSmallEntry {
			continue
		}
		fix := g.begin("Scan the keys of %s while there are few")
		size := g.arraySize()
		if size == 0 {
			p.decline(obstacle.NoGain, g.name())
			continue
		}
		for _, made := range g.makes {
			fix.Require(made.Node().Pos(), "go1.18")
		}
		name := g.smallMapHelper(fix, size)
		typ := func(pos token.Pos) string {
			return fmt.Sprintf("%s[%s, %s]", name, g.spell(fix, pos, true), g.spell(fix, pos, false))
		}
		g.replace(fix, typ, func(pos token.Pos, hint string) string {
			if hint != "" {
				hint = ".sized(" + hint + ")"
			}
			return fix.Builtin(pos, "new") + "(" + typ(pos) + ")" + hint
		})
		p.suggest(g.makes[0].Node(), kindMapAccess, g.name()+" is a map, which hashes its keys even when it has only a few", fix, g.cost()...)
	}
}

// spell returns the type of the keys, or else of the values, as the code at pos must name it.
func (g *mapGroup) spell(fix *edit.Fix, pos token.Pos, key bool) string {
	written := g.madeType(g.makes[0]).(*ast.MapType)
	part, t := written.Value, g.typ.Elem()
	if key {
		part, t = written.Key, g.typ.Key()
	}
	if g.editor.Movable(part, pos) {
		return fix.Text(part)
	}
	return fix.Type(pos, t)
}

// isShortLived reports whether the maps are made often: as elements, or for one call.
func (g *mapGroup) isShortLived() bool {
	return slices.ContainsFunc(g.makes, g.mayRepeat) && (g.contained || index.IsLocal(g.places[0]) || isSet(g.typ))
}

// arraySize chooses how many keys to scan, or 0 if a run has shown that the maps are large.
func (g *mapGroup) arraySize() int {
	for _, op := range g.operations {
		stmt := op.operand.Parent().Parent()
		if op.method != "set" || !g.Pure(op.operand.Node()) {
			continue
		}
		// The lengths are those after each store, so a map that grows to n shows all from 1 to n.
		seen, ok := g.observedLength(stmt, op.operand.Node().(ast.Expr))
		switch {
		case !ok:
		case seen.Quantile(0.1) > few:
			return 0
		case seen.Quantile(0.99) <= few/2:
			return few / 2
		}
		break
	}
	return few
}

func (g *mapGroup) smallMapHelper(fix *edit.Fix, size int) string {
	name, check := "smallMap", ""
	if effects.MayHoldInterface(g.typ.Key()) {
		// The compiler drops the comparison for a type that holds no interface.
		name, check = "smallAnyMap", "_ = key == key // panics, as a map does, if the key cannot be hashed\n"
	}
	if size != few {
		name += strconv.Itoa(size)
	}
	return fix.Helper(g.makes[0], name, strings.NewReplacer("SIZE", strconv.Itoa(size), "CHECK", check).Replace(smallMapSource))
}
