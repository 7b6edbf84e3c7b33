package explain

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/whet/whet/internal/read/optlog"
)

// A Decision is a choice of the compiler's, with the source that it concerns.
type Decision struct {
	Kind     optlog.Kind `json:"kind"`
	File     string      `json:"file"`
	Line     int         `json:"line"`
	Column   int         `json:"column"`
	Package  string      `json:"package"`
	Function string      `json:"function"`
	Subject  string      `json:"subject,omitempty"`
	Detail   string      `json:"detail"`
	Source   string      `json:"source"` // the text of the line

	Within   string       `json:"within,omitempty"` // the inlined function in which it was made
	Call     bool         `json:"call,omitempty"`   // about one call, not a function's declaration
	Cost     int          `json:"cost,omitempty"`   // for inlining
	Budget   int          `json:"budget,omitempty"`
	Route    optlog.Route `json:"route,omitempty"`
	Path     []Step       `json:"path,omitempty"`
	Constant bool         `json:"constant,omitempty"` // an escape that allocates nothing

	// With a profile: what was measured on the line, in its unit, and the share of its total.
	Measured int64   `json:"measured,omitempty"`
	Share    float64 `json:"share,omitempty"`

	// With a base: whether the decision is for the worse or the better.
	Change Change `json:"change,omitempty"`

	minor, verdict bool // as for an optlog.Decision
}

// A Step is a link in the path by which a value escapes.
type Step struct {
	File       string `json:"file"`
	Line       int    `json:"line"`
	Expression string `json:"expression"`
	Operation  string `json:"operation"`
}

func newDecision(d optlog.Decision, file *sourceFile) Decision {
	return Decision{
		Kind: d.Kind, File: d.File, Line: d.Line, Column: d.Column, Package: d.Package,
		Function: file.functionAt(d.Line, d.Function), Subject: d.Subject, Detail: d.Detail, Source: file.line(d.Line),
		Within: d.Within, Call: d.Call, Cost: d.Cost, Budget: d.Budget, Route: d.Route, Path: pathOf(d), Constant: d.Free,
		minor: d.Minor(), verdict: d.IsVerdict(),
	}
}

// pathOf retells the compiler's flow in terms of the source: a variable stands
// for the assignment to it, an inlined call for all that happens inside it, and
// the compiler's own temporaries are left out.
func pathOf(d optlog.Decision) (path []Step) {
	previous := d.Subject
	for _, s := range d.Flow {
		expression := strings.Replace(s.Expression, "... argument...", "...", 1)
		switch {
		case s.Within != "":
			expression = s.Within + "(...)"
		case strings.HasPrefix(s.Operation, "assign") && token.IsIdentifier(s.Into):
			expression = s.Into
		case strings.HasPrefix(s.Operation, "assign"):
			expression, _, _ = strings.Cut(expression, " = ")
		case s.Operation == "return":
			expression = "return"
		}
		if expression != previous && expression != "... argument" && !isTemporary(expression) {
			path, previous = append(path, Step{s.File, s.Line, expression, s.Operation}), expression
		}
	}
	return path
}

func isTemporary(expression string) bool {
	return strings.HasPrefix(expression, "…") || strings.HasPrefix(expression, "#")
}

// costs reports whether the decision leaves work to be done at run time.
func (d Decision) costs() bool {
	return slices.Contains(decisionKinds(), d.Kind) && d.Kind != optlog.Inline && !d.Constant
}

// decisionKinds are listed in a result's Decisions, and noteKinds in its Notes.
func decisionKinds() []optlog.Kind {
	return []optlog.Kind{optlog.Escape, optlog.Inline, optlog.NoInline, optlog.BoundsCheck, optlog.NilCheck, optlog.Copy}
}

func noteKinds() []optlog.Kind {
	return []optlog.Kind{optlog.Stack, optlog.Leak, optlog.Devirtualise, optlog.DeadBranch}
}

// KindNames lists every kind of decision.
func KindNames() (names []string) {
	for _, kind := range slices.Concat(decisionKinds(), noteKinds()) {
		names = append(names, string(kind))
	}
	return names
}

// kindSet holds the kinds that were asked for. If it is empty, all were.
type kindSet []string

func (s kindSet) check() error {
	for _, name := range s {
		if !slices.Contains(KindNames(), name) {
			return fmt.Errorf("there is no kind of decision called %q: choose from %s", name, strings.Join(KindNames(), ", "))
		}
	}
	return nil
}

func (s kindSet) has(kind optlog.Kind) bool { return len(s) == 0 || slices.Contains(s, string(kind)) }
