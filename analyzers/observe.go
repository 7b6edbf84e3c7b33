package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

// A Probe is a value that a rule would like to see in a run of the program. A
// driver answers by evaluating Expr in a statement of its own at Pos, and
// giving what it saw to [WithObservations].
type Probe struct {
	Key  string // names the probe, and survives edits to other code
	Pos  token.Pos
	Expr string // an integer, or with Type any value
	Type bool   // the dynamic type is wanted, not the value
}

// An Observation counts how often a probe saw each value.
type Observation struct {
	Values map[int]int64    `json:"values,omitempty"`
	Types  map[string]int64 `json:"types,omitempty"` // as %T spells them
}

// Observations holds the answers to probes, by their keys.
type Observations map[string]Observation

// Quantile returns the least value that is no less than a share q of those seen.
func (o Observation) Quantile(q float64) int {
	var total, below int64
	for _, n := range o.Values {
		total += n
	}
	for _, v := range slices.Sorted(maps.Keys(o.Values)) {
		if below += o.Values[v]; float64(below) >= q*float64(total) {
			return v
		}
	}
	return 0
}

// TypeShare returns the share of the values seen whose dynamic type has a name.
func (o Observation) TypeShare(name string) float64 {
	var total int64
	for _, n := range o.Types {
		total += n
	}
	return float64(o.Types[name]) / float64(max(1, total))
}

// WithObservations returns the rules of [All], informed by a run. What was seen
// only chooses among rewrites that are right for any input.
func WithObservations(seen Observations) []*analysis.Analyzer {
	carrier := &analysis.Analyzer{
		Name:       "whetobserved",
		Doc:        "hand the values seen in a run to the rules",
		ResultType: reflect.TypeFor[Observations](),
		Run:        func(*analysis.Pass) (any, error) { return seen, nil },
	}
	rules := All()
	for _, rule := range rules {
		rule.Requires = append(rule.Requires, carrier)
	}
	return rules
}

// observedLength returns the lengths that x had just after a statement of a
// block. If no run has shown them, it asks for them and returns false.
// Evaluating x there must have no effects, and must not panic.
func (p *pass) observedLength(after inspector.Cursor, x ast.Expr) (Observation, bool) {
	if p.editor.Lookup(after.Node().End()-1, "len") != types.Universe.Lookup("len") {
		return Observation{}, false
	}
	// A function with results may end in "for { … }", and then nothing may follow that.
	if _, follows := after.NextSibling(); !follows && after.Parent() == index.Body(index.Func(after)) {
		return Observation{}, false
	}
	return p.observed(after, Probe{Pos: after.Node().End(), Expr: "len(" + types.ExprString(x) + ")"})
}

// observedValue is like observedLength, for the values of the integer x just before the statement.
func (p *pass) observedValue(before inspector.Cursor, x ast.Expr) (Observation, bool) {
	return p.observed(before, Probe{Pos: before.Node().Pos(), Expr: types.ExprString(x)})
}

// observedType is like observedLength, for the dynamic types of x just before the statement.
func (p *pass) observedType(before inspector.Cursor, x ast.Expr) (Observation, bool) {
	return p.observed(before, Probe{Pos: before.Node().Pos(), Expr: types.ExprString(x), Type: true})
}

func (p *pass) observed(stmt inspector.Cursor, probe Probe) (Observation, bool) {
	decl, ok := index.Decl(stmt).Node().(*ast.FuncDecl)
	if !ok || !index.Listed(stmt) || !p.Editable(probe.Pos) || inTestFile(p.Fset, probe.Pos) {
		return Observation{}, false
	}
	// Probes of one expression in one function pool what they see.
	probe.Key = p.Info.Defs[decl.Name].(*types.Func).FullName() + ":" + probe.Expr
	for _, result := range p.driver.ResultOf {
		if seen, ok := result.(Observations); ok {
			if o, ok := seen[probe.Key]; ok {
				return o, true
			}
		}
	}
	if !slices.Contains(p.result.Probes, probe) {
		p.result.Probes = append(p.result.Probes, probe)
	}
	return Observation{}, false
}
