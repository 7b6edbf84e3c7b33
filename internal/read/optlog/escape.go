package optlog

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

// A flow is the explanation that -m=2 prints some time before a verdict.
type flow struct {
	subject string
	leak    bool
	into    string // the destination of the steps now being read
	steps   []Step
}

const heap = "{heap}"

func (r *reader) escapeMessage(at Position, text string) bool {
	if strings.HasPrefix(text, "  ") {
		r.explanation(strings.TrimLeft(text, " "))
	} else if subject, _, ok := cutLast(text, " escapes to heap"); ok && strings.HasSuffix(text, ":") {
		r.beginFlow(at, &flow{subject: subject})
	} else if rest, ok := between(text, "parameter ", ":"); ok {
		subject, target, _ := strings.Cut(rest, " leaks to ")
		if r.flow = nil; strings.HasPrefix(target, heap) {
			r.beginFlow(at, &flow{subject: subject, leak: true})
		}
	} else if name, ok := strings.CutPrefix(text, "moved to heap: "); ok {
		r.verdict(Decision{Kind: Escape, Position: at, Subject: name, Variable: true})
	} else if subject, ok := strings.CutSuffix(text, " escapes to heap"); ok {
		r.verdict(Decision{Kind: Escape, Position: at, Subject: subject, Free: isConstant(subject)})
	} else if name, ok := strings.CutPrefix(text, "leaking param: "); ok && !strings.Contains(name, " to result ") {
		r.verdict(Decision{Kind: Leak, Position: at, Subject: name})
	} else if subject, ok := strings.CutSuffix(text, " does not escape"); ok && allocates(subject) {
		r.add(Decision{Kind: Stack, Position: at, Subject: subject})
	} else {
		return false
	}
	return true
}

func (r *reader) beginFlow(at Position, f *flow) {
	r.flow = f
	r.flows[at] = append(r.flows[at], f)
}

// explanation reads "flow: INTO ← FROM:" or "from EXPRESSION (OPERATION) at POSITION".
func (r *reader) explanation(text string) {
	if r.flow == nil {
		return
	}
	if rest, ok := strings.CutPrefix(text, "flow: "); ok {
		r.flow.into, _, _ = strings.Cut(rest, " ← ")
	} else if rest, ok := strings.CutPrefix(text, "from "); ok {
		rest, where, _ := cutLast(rest, ") at ")
		expression, operation, _ := cutLast(rest, " (")
		at, _ := r.position(where)
		r.flow.steps = append(r.flow.steps, Step{at, r.tidy(expression, at.File), operation, r.tidy(r.flow.into, at.File), r.inlined[at]})
	}
}

func (r *reader) verdict(d Decision) {
	flows := r.flows[d.Position]
	find := func(same func(subject string) bool) int {
		return slices.IndexFunc(flows, func(f *flow) bool { return f.leak == (d.Kind == Leak) && same(f.subject) })
	}
	i := find(func(subject string) bool { return subject == d.Subject })
	if i < 0 {
		// The verdict on append(s, x) names only "append", and that on make(T, n) may know n.
		stem, _, _ := strings.Cut(d.Subject, ", ")
		i = find(func(subject string) bool {
			return strings.HasPrefix(subject, stem+"(") || strings.HasPrefix(subject, stem+", ")
		})
	}
	if i >= 0 {
		d.Subject, d.Flow = flows[i].subject, flows[i].steps
	}
	r.add(d)
}

// isConstant reports whether an expression is a literal, which an interface
// can point to in read-only data.
func isConstant(expression string) bool {
	if text, ok := between(expression, `"`, `"`); ok {
		return !strings.Contains(strings.NewReplacer(`\\`, "", `\"`, "").Replace(text), `"`)
	}
	isNumber := strings.Trim(expression, "0123456789.-+e") == "" && strings.ContainsAny(expression[:min(2, len(expression))], "0123456789") && expression[0] != 'e'
	return isNumber || expression == "true" || expression == "false"
}

// allocates reports whether an expression makes storage of its own, unlike a
// parameter or a value that is only being put in an interface.
func allocates(expression string) bool {
	for _, prefix := range []string{"make(", "new(", "append", "&", "[]", "map[", "func literal", "string(", "([]byte)(", "([]rune)("} {
		if strings.HasPrefix(expression, prefix) && (prefix != "append" || expression == prefix || expression[len(prefix)] == '(') {
			return true
		}
	}
	return hasStringOperand(expression) || mayConcatenate(expression)
}

func hasStringOperand(expression string) bool {
	return strings.Contains(expression, ` + "`) || strings.Contains(expression, `" + `)
}

// mayConcatenate reports whether an expression is a sum whose operands could all
// be strings. The log has no types, and also names a sum of numbers that is put
// in an interface.
func mayConcatenate(expression string) bool {
	if !strings.Contains(expression, " + ") {
		return false
	}
	// The compiler's own names, such as ~r0 and .autotmp_1, are not Go.
	parsed, _ := parser.ParseExpr(temporary().ReplaceAllString(expression, "_"))
	_, isBinary := parsed.(*ast.BinaryExpr)
	return isBinary && mayBeString(parsed)
}

func mayBeString(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		return e.Op == token.ADD && mayBeString(e.X) && mayBeString(e.Y)
	case *ast.BasicLit:
		return e.Kind == token.STRING
	case *ast.UnaryExpr:
		return e.Op == token.ARROW
	}
	return true
}
