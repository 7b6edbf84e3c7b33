package retention

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/holders"
	"github.com/whet/whet/internal/unit"
)

// Name gives each finding of retained memory its holder, and reports whether any has one.
func (r *Report) Name(findings []finding.Finding) (named bool) {
	for i := range findings {
		f := &findings[i]
		if f.Kind != finding.RetainedMemory {
			continue
		}
		if h, ok := r.holderOf(f); ok {
			h.explain(f)
			named = true
		}
	}
	return named
}

// holderOf returns the holder that has the most of what a finding's line allocated.
func (r *Report) holderOf(f *finding.Finding) (Holder, bool) {
	if len(r.Holders) == 0 {
		return Holder{}, false
	}
	if f.File == "" { // it is about the heap as a whole
		return r.Holders[0], r.Holders[0].Bytes > r.Snapshot.Bytes/2
	}
	fromLine := func(h Holder) (bytes int64) {
		for _, site := range h.Allocated {
			if site.Position == (holders.Position{File: f.File, Line: f.Line}) {
				bytes += site.Bytes
			}
		}
		return bytes
	}
	h := slices.MaxFunc(r.Holders, func(a, b Holder) int { return cmp.Compare(fromLine(a), fromLine(b)) })
	// The finding's line had a fifth of the heap. With far less, the snapshot is of another phase.
	return h, fromLine(h) > r.Snapshot.Bytes/20
}

func (h Holder) explain(f *finding.Finding) {
	f.Holder = h.Path
	f.Summary += ", held by " + h.Path
	f.Reason += " It is held by " + h.Path
	if h.Type != "" {
		f.Reason += ", a " + h.Type
	}
	f.Reason += "."
	if h.AlsoHeldBy != "" {
		f.Reason += " " + h.AlsoHeldBy + " holds it too, so both have to let go."
	}
	switch {
	case h.Unused > 0:
		f.Advice = fmt.Sprintf("Its strings or slices use %s of the memory that they keep alive. Keep a copy of the part that you need, with strings.Clone or slices.Clone.",
			unit.Percent(1-float64(h.Unused)/float64(h.Bytes)))
	case h.Goroutines > manyGoroutines:
		f.Advice = fmt.Sprintf("That is a variable of %s. If they should have ended, see what they wait for with --profile goroutine.", unit.Plural(h.Goroutines, "goroutine"))
	case h.Root == holders.Global && h.Elements > 0:
		f.Advice = "Unless all of it is needed at once, bound or expire what goes into " + h.Path + ", or remove each entry when it is done with."
	default:
		f.Advice = "Unless all of it is needed at once, let go of each part when it is done with, or process it as it is made and keep only the result."
	}
}

// manyGoroutines is more than a pool of workers usually has.
const manyGoroutines = 64
