package optlog

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// finish does what needs the whole log: it drops what wrappers and repeated
// compilation added, and gives each decision its function and its sentence.
func (r *reader) finish() *Log {
	slices.SortStableFunc(r.decisions, func(a, b Decision) int { return a.Compare(b.Position) })
	type identity struct {
		Position
		kind    Kind
		subject string
	}
	seen := map[identity]bool{}
	log := &Log{assembly: r.distinctAssembly()}
	var function Decision
	for _, d := range r.decisions {
		id := identity{d.Position, d.Kind, d.Subject}
		// Only a wrapper has code at the very position of a declaration.
		if seen[id] || r.declarations[d.Position] && !d.IsVerdict() {
			continue
		}
		seen[id] = true
		if r.declarations[d.Position] {
			function = d
			clear(r.moved)
		}
		if d.Variable {
			r.moved[d.Subject] = true
		}
		if function.File == d.File {
			d.Function = function.Subject
		}
		r.describe(&d)
		d.Detail, d.Reason = withoutTemporaries(d.Detail), withoutTemporaries(d.Reason)
		d.Subject = withoutTemporaries(d.Subject)
		for i, step := range d.Flow {
			d.Flow[i].Expression = withoutTemporaries(step.Expression)
		}
		log.decisions = append(log.decisions, d)
	}
	return log
}

func (r *reader) describe(d *Decision) {
	isArguments := d.Subject == "... argument" // made by the caller, at the position of the call
	if d.Kind != Inline && d.Kind != Devirtualise && !isArguments && (d.Kind != NoInline || d.Call) {
		d.Within = r.inlined[d.Position]
	}
	switch d.Kind {
	case Escape, Leak:
		r.explainEscape(d)
	case Inline:
		d.Detail = describeInline(*d)
	case NoInline:
		d.Detail = describeNoInline(*d)
	case BoundsCheck:
		d.Detail = "a bounds check remains on this " + d.Subject
	case NilCheck:
		d.Detail = "a nil check remains"
	case Copy:
		d.Detail = fmt.Sprintf("%d bytes are copied", d.Size)
	case Devirtualise:
		d.Detail = fmt.Sprintf("the call to %s is devirtualised: it goes directly to %s", d.Subject, d.Callee)
	case Stack:
		d.Detail = describeStack(d.Subject)
	}
	if d.Within != "" {
		d.Detail = "in the inlined " + d.Within + ", " + d.Detail
	}
}

// withoutTemporaries replaces the compiler's own names for intermediate
// values, which appear nowhere in the source.
func withoutTemporaries(text string) string {
	if !strings.Contains(text, "~") && !strings.Contains(text, ".autotmp_") {
		return text
	}
	return temporary().ReplaceAllString(text, "…")
}

var temporary = sync.OnceValue(func() *regexp.Regexp {
	const name = `(?:\w+\.)?~[rp]\d+|\w*\.autotmp_\d+`
	return regexp.MustCompile(`\B\((?:` + name + `)\)|` + name)
})

// describeStack is careful, since only the small cases of some expressions
// that do not escape are really spared an allocation.
func describeStack(subject string) string {
	arguments, isMake := between(subject, "make(", ")")
	_, size, _ := cutLast(arguments, ", ")
	switch {
	case subject == "func literal":
		return "the closure does not escape, and stays on the stack"
	case subject == "append":
		return "append does not escape, but allocates once the slice outgrows its capacity"
	case mayConcatenate(strings.ReplaceAll(subject, "…", "_")) && !hasStringOperand(subject):
		return subject + " does not escape, but joined strings stay on the stack only up to 32 bytes"
	case strings.HasPrefix(cmp.Or(arguments, subject), "map["):
		return subject + " does not escape, but allocates once it has over 8 entries"
	case isMake && isConstant(size), !isMake && strings.ContainsAny(subject[:1], "&[") || strings.HasPrefix(subject, "new("):
		return subject + " does not escape, and stays on the stack"
	}
	return subject + " does not escape, but stays on the stack only up to 32 bytes"
}

// tidy makes the compiler's spelling of an expression that of the source in
// file: without type arguments, or the name of the file's own package.
func (r *reader) tidy(text, file string) string {
	for {
		open := strings.Index(text, "[go.shape.")
		if open < 0 {
			break
		}
		end, depth := open+1, 1
		for ; end < len(text) && depth > 0; end++ {
			switch text[end] {
			case '[':
				depth++
			case ']':
				depth--
			}
		}
		text = text[:open] + text[end:]
	}
	text = strings.ReplaceAll(text, "go.shape.", "")
	if own := r.packages[path.Dir(file)].name; own != "" && own != r.compiling {
		text = strings.TrimPrefix(text, own+".")
	}
	return text
}
