package attribute

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/optlog"
)

// withAllocationKind completes the charge of a heap sample. A heap profile
// leaves out the runtime's frames, which would say what the allocation was for.
// So it asks the CPU profile, then the compiler, then the text of the line.
func (e *Evidence) withAllocationKind(l *Ledger, ch charge) charge {
	if ch.callee != "" {
		if ch.kind == finding.Compute {
			ch.kind = libraryAllocation(ch.callee)
		}
		return ch
	}
	if ch.kind != finding.Compute || ch.Function == "" {
		return ch
	}
	kind, known := e.allocationKinds[ch.Place]
	if !known {
		kind = e.allocationKind(l, ch)
		e.allocationKinds[ch.Place] = kind
	}
	ch.kind = kind
	return ch
}

func (e *Evidence) allocationKind(l *Ledger, ch charge) finding.Kind {
	var seen Tally[finding.Kind]
	for _, a := range l.ByLine[ch.Place] {
		if a.Callee == "" && a.Malloc > 0 && a.Operation != finding.Compute {
			seen.Add(a.Operation, a.Malloc)
		}
	}
	// A map grows now and then, while a value made for it is made every time.
	growsMap := seen[finding.MapAccess] > 0
	if delete(seen, finding.MapAccess); len(seen) > 0 {
		return seen.Top()
	}
	escape, escapes := e.Escape(ch.Place, ch.host)
	if escapes && escape.Variable {
		return finding.HeapEscape
	}
	for _, form := range allocatingForms() {
		if form.pattern.MatchString(e.Text(ch.Place)) {
			return form.kind
		}
	}
	switch {
	case escapes:
		return finding.HeapEscape
	case growsMap, mapAssignment().MatchString(e.Text(ch.Place)):
		return finding.MapGrowth
	}
	return finding.Allocation
}

type form struct {
	pattern *regexp.Regexp
	kind    finding.Kind
}

var allocatingForms = sync.OnceValue(func() []form {
	return []form{
		{regexp.MustCompile(`\bmake\(`), finding.Allocation},
		{regexp.MustCompile(`(&[\w.\[\]]+\{|\bnew\()`), finding.HeapEscape},
		{regexp.MustCompile(`\bappend\(`), finding.SliceGrowth},
		{regexp.MustCompile(`^[\w.]+ \+= |" \+ | \+ "`), finding.StringConcat},
		{regexp.MustCompile(`(\bstring|\[\]byte|\[\]rune)\(`), finding.Conversion},
	}
})

var mapAssignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.]+\[.+\](\+\+| [-+|]?= )`) })

// Escape returns the compiler's account of an allocation. Inlined code is logged
// at the line that it was inlined into, and that is the truth for that call; but
// where the function's own account agrees, it names the lines.
func (e *Evidence) Escape(at, host Place) (optlog.Decision, bool) {
	own, ok := e.escapeOn(at, at)
	if inlined, found := e.escapeOn(host, at); found && host != at && (!ok || inlined.Route != own.Route) {
		return inlined, true
	}
	return own, ok
}

// escapeOn returns an escape logged on p for the code that is written at
// origin. It prefers a variable, which is the likelier surprise.
func (e *Evidence) escapeOn(p, origin Place) (optlog.Decision, bool) {
	inlined := p != origin
	escapes := slices.DeleteFunc(e.Decisions(p, optlog.Escape), func(escape optlog.Decision) bool {
		// These allocate nothing, or are slice growth, which is a kind of its own.
		if escape.Free || strings.HasPrefix(escape.Subject, "append") {
			return true
		}
		return (escape.Within != "") != inlined || inlined && !couldMake(e.Text(origin), escape)
	})
	if len(escapes) == 0 {
		return optlog.Decision{}, false
	}
	return escapes[max(slices.IndexFunc(escapes, func(escape optlog.Decision) bool { return escape.Variable }), 0)], true
}

// couldMake reports whether a line's text can be where an escaping value is made.
// All that an inlined function allocates is logged on the one line that calls it.
func couldMake(text string, e optlog.Decision) bool {
	makes := strings.Contains(text, "make(")
	switch {
	case text == "":
		return true
	case strings.HasPrefix(e.Subject, "make([]"):
		return makes && !strings.Contains(text, "make(map[")
	case strings.HasPrefix(e.Subject, "make("):
		return makes && !strings.Contains(text, "make([]")
	case e.Variable:
		return strings.Contains(text, e.Subject[strings.LastIndexByte(e.Subject, '.')+1:])
	}
	return !makes || strings.ContainsAny(text, "&{")
}
