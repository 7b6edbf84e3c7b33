package optlog

import (
	"fmt"
	"go/token"
	"path"
	"slices"
	"strings"
)

// explainEscape sets the route, reason and sentence of an Escape or a Leak.
func (r *reader) explainEscape(d *Decision) {
	d.Reason = r.reason(d)
	subject, boxed := d.Subject, !d.Variable && slices.ContainsFunc(d.Flow, isBoxing(*d))
	switch {
	case subject == "... argument":
		subject = "the slice of variadic arguments"
	case subject == "func literal":
		subject = "the closure"
	case strings.HasPrefix(subject, "append("):
		subject = "any array that append has to allocate"
	case strings.HasPrefix(subject, "~r"):
		subject = "the result"
	case strings.HasPrefix(subject, "#"):
		subject = "the state of the range loop"
	}
	switch {
	case d.Kind == Leak:
		d.Detail = "what the caller passes as " + subject + " escapes"
	case d.Free:
		d.Detail = subject + " escapes to the heap but is a constant, so nothing is allocated"
		return
	case d.Variable:
		d.Detail = subject + " moves to the heap"
	case boxed:
		d.Detail = subject + " escapes to the heap, in an interface,"
	default:
		d.Detail = subject + " escapes to the heap"
	}
	if d.Reason == "" {
		d.Detail = strings.TrimSuffix(d.Detail, ",")
		return
	}
	d.Detail += " because " + d.Reason
}

// isBoxing recognises the copy that is made to put a plain variable
// in an interface. The log does not give types, so other expressions are left unsaid.
func isBoxing(d Decision) func(Step) bool {
	return func(s Step) bool {
		return s.Operation == "spill" && s.Expression == d.Subject && token.IsIdentifier(d.Subject)
	}
}

// reason tells the end of the path, which is the part that can be changed.
func (r *reader) reason(d *Decision) string {
	if len(d.Flow) == 0 {
		return ""
	}
	last := d.Flow[len(d.Flow)-1]
	who := fmt.Sprintf("line %d", last.Line)
	if last.Line == 0 {
		who = "generated code"
	} else if last.File != d.File {
		who = fmt.Sprintf("%s:%d", path.Base(last.File), last.Line)
	}
	say := func(route Route, what string) string {
		d.Route = route
		return who + " " + what
	}

	// What an inlined callee does with its argument is the callee's business.
	inlined, isInlined := last.Within, last.Within != ""
	entered := slices.ContainsFunc(d.Flow, func(s Step) bool { return s.Position == last.Position && s.Operation == "assign-pair" })
	if isInlined && entered && last.Position != d.Position || isInlined && d.Subject == "... argument" {
		d.Callee = inlined
		return say(ByCall, "passes it to "+inlined+", which lets it escape")
	}
	if isInlined && last.Position == d.Position {
		who = "that function"
	}

	switch operation := last.Operation; {
	case strings.HasPrefix(operation, "too "), strings.Contains(operation, "size"):
		d.Route = BySize
		if operation == "too large for stack" {
			return "it is too large for the stack"
		}
		return "the stack cannot hold it (" + operation + ")"
	case operation == "call parameter", operation == "call argument":
		return say(r.call(d, last.Expression))
	case operation == "return":
		return say(ByReturn, "returns it")
	case operation == "send":
		return say(BySend, "sends it on a channel")
	case operation == "reference", operation == "captured by a closure":
		return say(ByClosure, "captures it in a closure that escapes")
	case strings.Contains(operation, "map"):
		return say(ByStore, "stores it in a map")
	case strings.HasPrefix(operation, "append"), operation == "copied slice":
		return say(ByStore, "copies it into another slice")
	case strings.HasPrefix(last.Into, "{storage for "):
		holder, _ := between(last.Into, "{storage for ", "}")
		return say(ByStore, "puts it in "+strings.Replace(holder, "... argument", "a slice of variadic arguments", 1)+", which escapes")
	case strings.HasPrefix(operation, "assign"):
		return say(r.assignment(last))
	case operation == "spill" && d.Subject == "func literal":
		d.Route = ByGoOrDefer
		return "it runs in a new goroutine, or is deferred in a loop"
	}
	return say(ByStore, "uses it in "+last.Expression)
}

func (r *reader) assignment(last Step) (Route, string) {
	switch {
	case last.Into == heap:
		target, _, _ := strings.Cut(last.Expression, " = ")
		return ByStore, "stores it in " + target
	case strings.HasPrefix(last.Into, "~r"):
		return ByReturn, "returns it"
	case r.moved[last.Into]:
		return ByStore, "assigns it to " + last.Into + ", which is itself on the heap"
	}
	return ByOuterVariable, "assigns it to " + last.Into + ", a result or a variable of an outer scope"
}

// call classifies the call in which a value escapes. The compiler prints a call
// of a concrete method as (*T).M(x), so x.M() is always an indirect one.
func (r *reader) call(d *Decision, expression string) (Route, string) {
	callee := calleeOf(expression)
	d.Callee = callee
	qualifier, rest, qualified := strings.Cut(callee, ".")
	_, selected, _ := cutLast(callee, ".")
	imported := qualified && r.imports[qualifier]
	switch {
	case callee == "append":
		return ByStore, "appends it to a slice"
	case callee == "panic":
		return ByCall, "passes it to panic"
	case strings.HasPrefix(callee, ".autotmp_") && strings.Count(callee, ".") == 1:
		d.Callee = ""
		return ByFunctionValue, "passes it to a function value"
	case r.functions[callee], strings.HasPrefix(callee, "(*") && strings.Count(callee, ")") == 1, imported && !isLocalOfInlined(rest):
		return ByCall, "passes it to " + callee + ", which lets it escape"
	case !qualified || r.fields[selected] || strings.HasSuffix(callee, "]"):
		return ByFunctionValue, "passes it to a function value, " + callee
	}
	return ByInterfaceMethod, "passes it to an interface method, " + callee
}

// isLocalOfInlined recognises the w.Write of io.w.Write: the compiler prints a
// variable of an inlined function with the name of its package.
func isLocalOfInlined(rest string) bool {
	return strings.Contains(rest, ".") && rest[0] >= 'a' && rest[0] <= 'z'
}

// calleeOf removes the arguments from a call.
func calleeOf(call string) string {
	depth, quoted := 0, false
	for i := len(call) - 1; i >= 0; i-- {
		switch c := call[i]; {
		case c == '"' && (i == 0 || call[i-1] != '\\'):
			quoted = !quoted
		case quoted:
		case c == ')':
			depth++
		case c == '(':
			if depth--; depth == 0 {
				return call[:i]
			}
		}
	}
	return call
}
