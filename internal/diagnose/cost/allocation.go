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
	if kind := seen.top(); kind == finding.MapAccess {
		return finding.MapGrowth
	} else if kind != "" {
		return kind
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
	if escapes {
		return finding.HeapEscape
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
		{regexp.MustCompile(`^[\w.]+\[.+\](\+\+| [-+|]?= )`), finding.MapGrowth},
	}
})

// escape returns the compiler's account of an allocation. Inlined code is
// logged at the line that it was inlined into, and that is the truth for that call.
func (d *diagnoser) escape(at, host place) (optlog.Decision, bool) {
	for _, p := range []place{host, at} {
		escapes := slices.DeleteFunc(d.decisions(p, optlog.Escape), func(e optlog.Decision) bool {
			return e.Free || strings.HasPrefix(e.Subject, "append") || (e.Within != "") != (p != at)
		})
		if i := slices.IndexFunc(escapes, func(e optlog.Decision) bool { return e.Variable }); i >= 0 {
			return escapes[i], true
		} else if len(escapes) > 0 {
			return escapes[0], true
		}
	}
	return optlog.Decision{}, false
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
