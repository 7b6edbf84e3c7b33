package cost

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/source"
)

// withAllocationKind completes the charge of a heap sample. A heap profile
// leaves out the runtime's frames, which would say what the allocation was for.
// So it asks the CPU profile, then the compiler, then the text of the line.
func (d *diagnoser) withAllocationKind(l *ledger, ch charge) charge {
	if ch.callee != "" {
		if ch.kind == finding.Compute {
			ch.kind = libraryAllocation(ch.callee)
		}
		return ch
	}
	if ch.kind != finding.Compute || ch.function == "" {
		return ch
	}
	kind, known := d.allocationKinds[ch.place]
	if !known {
		kind = d.allocationKind(l, ch)
		d.allocationKinds[ch.place] = kind
	}
	ch.kind = kind
	return ch
}

func (d *diagnoser) allocationKind(l *ledger, ch charge) finding.Kind {
	var seen tally[finding.Kind]
	for _, a := range l.byLine[ch.place] {
		if a.callee == "" && a.malloc > 0 && a.operation != finding.Compute {
			seen.add(a.operation, a.malloc)
		}
	}
	// A map grows now and then, while a value made for it is made every time.
	growsMap := seen[finding.MapAccess] > 0
	if delete(seen, finding.MapAccess); len(seen) > 0 {
		return seen.top()
	}
	escape, escapes := d.escape(ch.place, ch.host)
	if escapes && escape.Variable {
		return finding.HeapEscape
	}
	for _, form := range allocatingForms() {
		if form.pattern.MatchString(d.text(ch.place)) {
			return form.kind
		}
	}
	switch {
	case escapes:
		return finding.HeapEscape
	case growsMap, mapAssignment().MatchString(d.text(ch.place)):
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

// escape returns the compiler's account of an allocation. Inlined code is logged
// at the line that it was inlined into, and that is the truth for that call; but
// where the function's own account agrees, it names the lines.
func (d *diagnoser) escape(at, host place) (optlog.Decision, bool) {
	own, ok := d.escapeOn(at, at)
	if inlined, found := d.escapeOn(host, at); found && host != at && (!ok || inlined.Route != own.Route) {
		return inlined, true
	}
	return own, ok
}

// escapeOn returns an escape logged on p for the code that is written at
// origin. It prefers a variable, which is the likelier surprise.
func (d *diagnoser) escapeOn(p, origin place) (optlog.Decision, bool) {
	inlined := p != origin
	escapes := slices.DeleteFunc(d.decisions(p, optlog.Escape), func(e optlog.Decision) bool {
		return e.Free || strings.HasPrefix(e.Subject, "append") || (e.Within != "") != inlined || inlined && !couldMake(d.text(origin), e)
	})
	if len(escapes) == 0 {
		return optlog.Decision{}, false
	}
	return escapes[max(slices.IndexFunc(escapes, func(e optlog.Decision) bool { return e.Variable }), 0)], true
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

// decisions returns a new slice of the compiler's decisions of one kind on a line.
func (d *diagnoser) decisions(p place, kind optlog.Kind) []optlog.Decision {
	return slices.DeleteFunc(slices.Clone(d.log.At(d.file(p.file).path, p.line)), func(e optlog.Decision) bool { return e.Kind != kind })
}

type file struct {
	path string
	text []byte
}

func (d *diagnoser) file(name string) file {
	f, ok := d.files[name]
	if !ok {
		f.path, f.text = d.rec.Source(name)
		d.files[name] = f
	}
	return f
}

func (d *diagnoser) text(p place) string { return source.Line(d.file(p.file).text, p.line) }
