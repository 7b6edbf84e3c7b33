package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet/whet/internal/flow/fix"
	"github.com/whet/whet/internal/propose"
	"github.com/whet/whet/internal/prove/check/coverage"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/search"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

// briefRules says how an attempt is judged. The list of differences names those
// that plausible speed-ups most often bring, and that tests most often miss.
const briefRules = `Edit the Go files of this copy of the project, and then exit. Do not ask questions, and do not commit.

whet then judges your edits, and keeps them only if all of this holds:

- Something is measurably faster, and nothing takes much more memory. A loss of %g%% is ruled out in all that is measured.
- The existing tests pass unchanged. Edits to tests, benchmarks, data files, go.mod and vendored code are left out, so add no dependency, and keep the names and signatures that tests use.
- The old and the new code do the same on real, boundary and fuzzed inputs: results, nil against empty, error texts, panics, bytes written, invalid UTF-8, and whether results share memory. New shared state is safe for concurrent calls. Unexported functions are also called directly, with inputs that their callers may never pass.
- Every line that you change runs in a test or in one of those comparisons, so add no branch that cannot be reached.

Make one focused change that a maintainer would merge. Look at the callers too: the largest gains often come from not doing the work, or doing it once.
`

// Brief returns the Markdown that the command of whet fix --with reads.
func (d FixDescriber) Brief(b *fix.Brief) string {
	var text strings.Builder
	p := NewPrinter(&text)
	p.dir = b.Tool.Dir
	p.Printf("# Make this Go code faster\n\nThis is attempt %d of %d, and it ends after %s. %s\n", b.Attempt, b.Attempts, unit.Duration(b.Limit), fmt.Sprintf(briefRules, b.MaxLoss))
	if b.GoVersion != "" {
		p.Printf("Use only the language and the library of Go %s.\n\n", Clean(b.GoVersion))
	}
	// On a later attempt, this is all that is new.
	d.briefEarlier(p, b.Earlier)
	p.briefWorkload(b)

	if len(b.Excerpts) > 0 {
		p.Printf("## Where the time goes\n\nEach share is of all the time, with callees and the garbage collection that the line causes. A finding may sum several lines of its function.\n\n")
	}
	for _, e := range b.Excerpts {
		p.briefExcerpt(e)
	}

	const mostDeclined = 8
	var declined []string
	for _, line := range b.Declined {
		if line.Cause != propose.NoRule && len(declined) < mostDeclined {
			declined = append(declined, fmt.Sprintf("- %s, %s %s: %s\n", p.Position(line.File, line.Line), unit.Percent(line.Share), line.Rule, Clean(declineSentence(line))))
		}
	}
	if len(declined) > 0 {
		p.Printf("## What whet's own rules declined\n\n%s\n", strings.Join(declined, ""))
	}
	return text.String()
}

func (d FixDescriber) briefEarlier(p *Printer, outcomes []*search.Outcome) {
	tried := slices.DeleteFunc(slices.Clone(outcomes), func(o *search.Outcome) bool {
		return slices.Contains([]search.Cause{search.TooSmall, search.Untried, search.Obsolete}, o.Cause)
	})
	// A rule's edits to one function stand or fall together.
	tried = slices.CompactFunc(tried, func(a, b *search.Outcome) bool {
		return a.Attempt == nil && a.Rule == b.Rule && a.Function == b.Function && a.Status == b.Status
	})
	if len(tried) > 0 {
		p.Printf("## What has been tried\n\nThis copy holds what was kept, and nothing else. What is suggested is faster, but right only under an assumption that nobody has checked.\n\n")
	}
	for i, o := range tried {
		d.Outcome(o)
		// Only the latest few can be shown in full.
		const inFull = 3
		p.briefOutcome(o, i >= len(tried)-inFull)
	}
}

func (p *Printer) briefWorkload(b *fix.Brief) {
	t := b.Target
	words := slices.Concat([]string{"go", "run"}, b.Tool.Flags, t.Patterns, t.Args)
	switch {
	case t.Bench != "":
		words = slices.Concat([]string{"go", "test", "-run", "^$", "-bench", t.Bench, "-benchmem"}, b.Tool.Flags, t.Patterns, t.Args)
	case t.Test != "":
		words = slices.Concat([]string{"go", "test", "-count=1", "-run", t.Test}, b.Tool.Flags, t.Patterns, t.Args)
	}
	for i, word := range words {
		words[i] = shellWord(word)
	}
	p.Printf("## What is measured\n\n")
	p.codeBlock("sh", strings.Join(words, " "))
	switch {
	case b.Server:
		p.Printf("This is a server. whet sends it requests, measures its CPU time and latency, and compares its answers.\n\n")
	case t.IsProgram():
		p.Printf("Its exit status, its output and the files that it writes must stay the same.\n\n")
	case len(b.Cases) > 1:
		p.Printf("That is %d benchmarks. A gain in one is enough, if none of the others loses.\n\n", len(b.Cases))
	}
}

func (p *Printer) briefExcerpt(e propose.Excerpt) {
	p.Printf("### %s, %s: %s\n\n", Clean(e.Function), p.Position(e.File, e.First), unit.Percent(e.Share))
	var code strings.Builder
	for i, line := range e.Lines {
		if i > 0 && line.Line > e.Lines[i-1].Line+1 {
			fmt.Fprintf(&code, "%10s\n", "...")
		}
		var share string
		if line.Share >= 0.005 {
			share = unit.Percent(line.Share)
		}
		fmt.Fprintf(&code, "%5s %4d  %s\n", share, line.Line, line.Text)
	}
	p.codeBlock("text", code.String())
	const mostFindings = 3
	for _, f := range e.Findings[:min(mostFindings, len(e.Findings))] {
		// Advice that fits any code only distracts a reader who can see this code.
		if slices.Contains([]string{"fewer-calls", "fewer-passes", "call-less"}, f.Remedy) {
			f.Advice = ""
		}
		p.Paragraph("- ", fmt.Sprintf("Line %d: %s. %s %s %s", f.Line, f.Summary, f.Reason, strings.Join(f.Notes, " "), f.Advice))
	}
	if len(e.Callers) > 0 {
		p.Printf("- The costliest way here, nearest caller first:\n")
	}
	for _, c := range e.Callers {
		p.Paragraph("  - ", fmt.Sprintf("%s, %s, %s: `%s`", source.Symbol(c.Function).Name(), p.Position(c.File, c.Line), unit.Percent(c.Share), abridge(c.Text)))
	}
	p.Printf("\n")
}

func (p *Printer) briefOutcome(o *search.Outcome, inFull bool) {
	what := o.Change
	if o.Attempt == nil {
		what = fmt.Sprintf("whet's own rewrite at %s: %s", p.Position(o.File, o.Line), o.Change)
	}
	if what += "."; o.Assumption != "" {
		what += " It assumes: " + o.Assumption
	}
	p.Paragraph("", fmt.Sprintf("**%s.** %s Result: %s.", o.Status, what, o.Reason))
	if o.Attempt != nil && o.Check != nil {
		switch o.Check.Cause { // whose own remedies are for whoever runs whet
		case coverage.NotRun:
			p.Paragraph("", "You cannot add a test, so write the change without those lines. Their numbers are those of your edited files.")
		case speed.Inconclusive, speed.LossPossible:
			p.Paragraph("", "Its behaviour passed, and noise hid its speed. Aim for a larger gain, or hand it in again.")
		}
	}
	p.Printf("\n")
	if !inFull || o.Diff == "" || o.Status == search.Kept {
		return
	}
	shown := []exhibit{{"The edits", "diff", o.Diff}}
	if o.Check != nil {
		// The test only repeats the input.
		failure := *o.Check
		if failure.Counterexample != nil {
			failure.Counterexample = new(*failure.Counterexample)
			failure.Counterexample.Test = ""
		}
		shown = append(exhibits(failure), shown...)
	}
	for _, e := range shown {
		const mostLines = 80
		lines := strings.SplitAfter(e.text, "\n")
		if len(lines) > mostLines {
			lines = append(lines[:mostLines], "...")
		}
		if e.text != "" {
			p.Printf("%s:\n\n", e.title)
			p.codeBlock(e.language, strings.Join(lines, ""))
		}
	}
}
