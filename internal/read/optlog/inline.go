package optlog

import (
	"fmt"
	"strconv"
	"strings"
)

// inlineBudget is the cost up to which the compiler inlines a function. It
// allows more for a function literal, and for a hot call in a build with PGO.
const inlineBudget = 80

func (r *reader) inlineMessage(at Position, text string) bool {
	if rest, ok := strings.CutPrefix(text, "can inline "); ok {
		rest, _, _ = strings.Cut(rest, " as: ")
		name, cost, _ := cutLast(rest, " with cost ")
		d := Decision{Kind: Inline, Position: at, Subject: name}
		if d.Cost, _ = strconv.Atoi(cost); d.Cost <= inlineBudget {
			d.Budget = inlineBudget
		}
		r.declare(d)
	} else if rest, ok := strings.CutPrefix(text, "cannot inline "); ok {
		name, reason, _ := strings.Cut(rest, ": ")
		d := Decision{Kind: NoInline, Position: at, Subject: name, Reason: reason}
		_, _ = fmt.Sscanf(reason, "function too complex: cost %d exceeds budget %d", &d.Cost, &d.Budget) // other reasons have no cost
		if d.Subject, _, d.Call = strings.Cut(name, " into "); d.Call {
			r.add(d)
		} else {
			r.declare(d)
		}
	} else if name, ok := strings.CutPrefix(text, "inlining call to "); ok {
		// Calls that the inlined body makes in its turn follow, at the same position.
		name = r.tidy(name, at.File)
		if outer, nested := r.inlined[at]; !nested {
			r.inlined[at] = name
			r.add(Decision{Kind: Inline, Position: at, Subject: name, Call: true})
		} else if outer != name {
			r.add(Decision{Kind: Inline, Position: at, Subject: name, Call: true, Within: outer})
		}
	} else if _, rest, ok := strings.Cut(text, "devirtualizing "); ok {
		rest = strings.TrimPrefix(strings.TrimPrefix(rest, "interface call "), "function call ")
		call, target, _ := cutLast(rest, " to ")
		r.add(Decision{Kind: Devirtualise, Position: at, Subject: call, Callee: r.tidy(target, at.File), Within: r.inlined[at]})
	} else {
		return false
	}
	return true
}

// declare records the verdict on a function.
func (r *reader) declare(d Decision) {
	name := r.tidy(d.Subject, d.File)
	if !isLiteral(name) {
		r.declarations[d.Position] = true
		r.functions[name] = true
	}
	// Each instance of a generic function has a wrapper around the shared code.
	isWrapper := strings.Contains(d.Subject, "[") && !strings.Contains(d.Subject, "go.shape.")
	if !isWrapper {
		r.add(d)
	}
}

// isLiteral reports whether the compiler made the name up, for a function
// literal (F.func1, F.func1.2), a loop body (F-range1) or a go or defer statement.
func isLiteral(name string) bool {
	stem := strings.TrimRight(name, "0123456789.")
	for _, suffix := range []string{".func", "-range", ".gowrap", ".deferwrap"} {
		if strings.HasSuffix(stem, suffix) && stem != name {
			return true
		}
	}
	return false
}

func describeInline(d Decision) string {
	switch {
	case d.Call:
		return "the call to " + d.Subject + " is inlined"
	case d.Budget == 0:
		return fmt.Sprintf("%s can be inlined: its cost is %d", d.Subject, d.Cost)
	}
	return fmt.Sprintf("%s can be inlined: its cost of %d is within the budget of %d", d.Subject, d.Cost, d.Budget)
}

func describeNoInline(d Decision) string {
	switch {
	case d.Call && d.Cost > 0:
		return fmt.Sprintf("the call to %s is not inlined: the caller is so big that the budget is only %d, and the cost is %d", d.Subject, d.Budget, d.Cost)
	case d.Call:
		return "the call to " + d.Subject + " is not inlined: it is recursive"
	case d.Cost > 0:
		return fmt.Sprintf("%s cannot be inlined: its cost of %d is over the budget of %d", d.Subject, d.Cost, d.Budget)
	}
	reason := d.Reason
	switch operation := strings.TrimPrefix(reason, "unhandled op "); {
	case operation == "DEFER", operation == "GO":
		reason = "it has a " + strings.ToLower(operation) + " statement"
	case strings.HasPrefix(reason, "call to "):
		reason = "it calls " + strings.TrimPrefix(reason, "call to ")
	case strings.HasPrefix(reason, "marked "):
		reason = "it is " + reason
	case reason == "no function body":
		reason = "it has no body in Go"
	}
	return d.Subject + " cannot be inlined: " + reason
}
