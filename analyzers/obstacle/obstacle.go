// Package obstacle names what can stop a rule from rewriting code that it
// otherwise matches.
package obstacle

import "strings"

// An Obstacle is the reason why a rule declined. The zero Obstacle is none.
type Obstacle struct {
	Kind Kind
	Name string // the variable, function, type or Go release involved; may be empty
}

// A Kind is a sort of obstacle. Its values are stable, and fit for JSON.
type Kind string

// The kinds of obstacle. [Obstacle.String] says what each means.
const (
	// The use of memory.
	Escapes  Kind = "escapes"
	Captured Kind = "captured"
	Written  Kind = "written"
	Aliased  Kind = "aliased"
	Identity Kind = "identity"
	Capacity Kind = "capacity"
	Nil      Kind = "nil"
	State    Kind = "state"

	// What code does when it runs.
	Effects     Kind = "effects"
	UnknownCall Kind = "unknown-call"
	Panics      Kind = "panics"
	Exits       Kind = "exits"
	Concurrent  Kind = "concurrent"
	Order       Kind = "order"
	ControlFlow Kind = "control-flow"
	Method      Kind = "method"

	// What is known of values.
	NotConstant  Kind = "not-constant"
	UnknownCount Kind = "unknown-count"
	Type         Kind = "type"
	Use          Kind = "use"
	Inexact      Kind = "inexact"
	NoGain       Kind = "no-gain"
	Backtracks   Kind = "backtracks"

	// What limits the editing.
	Exported  Kind = "exported"
	Unseen    Kind = "unseen"
	GoVersion Kind = "go-version"
	Shadowed  Kind = "shadowed"
	Comment   Kind = "comment"
	ReadOnly  Kind = "read-only"
	Shape     Kind = "shape"
)

// String describes o in a clause, such as "buf may be kept after this code has run".
func (o Obstacle) String() string {
	name := o.Name
	if name == "" {
		name = "something here"
	}
	return strings.ReplaceAll(o.Kind.clause(), "$", name)
}

func (k Kind) clause() string {
	return map[Kind]string{
		Escapes:      "$ may be kept after this code has run",
		Captured:     "$ is shared with a function literal, or its address is taken",
		Written:      "$ may be changed while it is in use",
		Aliased:      "$ may share its memory with another value",
		Identity:     "the address of $ may be compared",
		Capacity:     "the program may depend on the capacity of $",
		Nil:          "the program may tell whether $ is nil or empty",
		State:        "$ may carry state from one use to the next",
		Effects:      "$ may have side effects",
		UnknownCall:  "$ may run code that cannot be seen",
		Panics:       "$ may panic",
		Exits:        "the process may end during $",
		Concurrent:   "$ may be used by several goroutines",
		Order:        "the program may depend on the order of $",
		ControlFlow:  "the flow of control around $ is too irregular",
		Method:       "$ has a method that the rewrite would bypass",
		NotConstant:  "$ is not constant",
		UnknownCount: "the size of $ is not known beforehand",
		Type:         "it does not handle the type of $",
		Use:          "$ is used in a way that the rewrite cannot keep",
		Inexact:      "the faster form of $ does not always give the same result",
		NoGain:       "the rewrite of $ would gain nothing",
		Backtracks:   "$ cannot be matched without backtracking",
		Exported:     "other packages can use $",
		Unseen:       "a test, or a file for another platform, also uses $",
		GoVersion:    "the rewrite needs $, which is later than the go line of the module",
		Shadowed:     "the name $ is taken or out of scope here",
		Comment:      "a comment would have no place in the new code",
		ReadOnly:     "the rewrite would edit a generated or vendored file",
		Shape:        "it cannot rewrite code of this form",
	}[k]
}
