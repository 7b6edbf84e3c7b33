package cost

import (
	"fmt"
	"path"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

func (d *diagnoser) explain(c *cause) finding.Finding {
	lead := c.lead()
	at := lead.place
	if c.kind == finding.LockContention {
		at = d.lockLine(at)
	}
	f := d.locate(at, lead.foreign)
	f.Kind, f.Share, f.Cost = c.kind, c.share, d.cost(c)
	f.Callee = calleeName(lead)
	w := d.words(c)
	f.Summary = fmt.Sprintf("%s in %s: %s", w.title, f.Function, f.Cost)
	f.Reason, f.Advice = w.reason, w.advice
	f.Notes = d.notes(c)
	f.Sites = d.otherSites(c, at)
	return f
}

func (d *diagnoser) locate(at place, foreign bool) finding.Finding {
	name := source.Symbol(at.function).Name()
	if foreign {
		name = short(at.function)
	} else if hasClosure(name) {
		name = source.AsWritten(name, d.file(at.file).text, at.line)
	}
	return finding.Finding{File: d.file(at.file).path, Line: at.line, Function: name, Source: d.text(at)}
}

func hasClosure(function string) bool {
	return strings.Contains(function, ".func") || strings.Contains(function, "-range")
}

func short(function string) string {
	if name, ok := strings.CutPrefix(source.Symbol(function).Name(), "_Cfunc_"); ok {
		return "C." + name
	}
	return source.Symbol(function).Short()
}

// calleeName returns the function that explains an account: the library call,
// or the runtime's function for an operation of the language.
func calleeName(a *account) string {
	if a.callee == "" {
		return short(a.deciders.top())
	}
	return short(a.callee)
}

// cost returns the figure that shows a cause best.
func (d *diagnoser) cost(c *cause) string {
	total := &d.ledger.total
	cpu, objects, bytes := ratio(c.time(), total.cpu), ratio(c.objects, total.objects), ratio(c.bytes, total.bytes)
	switch {
	case c.kind == finding.RetainedMemory:
		return unit.Percent(ratio(c.liveAtPeak, total.liveAtPeak)) + " of the live heap"
	case c.share > cpu && c.blocked+c.delayed > 0:
		return unit.Nanoseconds(max(c.blocked, c.delayed)) + " of waiting"
	case c.goroutines > 0 && cpu < leastShare:
		return unit.Count(c.goroutines) + " goroutines waiting"
	case cpu >= leastBenchmarkShare, c.kind == finding.Compute, total.cpu > 0 && max(objects, bytes) < mostAllocations:
		return unit.Percent(min(cpu, 1)) + " of " + d.measure()
	case objects >= bytes:
		return unit.Percent(objects) + " of allocations"
	}
	return unit.Percent(bytes) + " of allocated bytes"
}

// measure names what the main profile counts. Other tools' profiles count other things.
func (d *diagnoser) measure() string {
	if p := d.profiles[execution.CPU]; p != nil && len(p.Types) > 0 && p.Types[p.DefaultIndex()].Name != "cpu" {
		return p.Types[p.DefaultIndex()].Name
	}
	return "CPU"
}

// lockLine returns the line that takes a lock, since a profile often points at
// the unlock, or at the closing brace where a deferred one runs.
func (d *diagnoser) lockLine(at place) place {
	for p := at; p.line > 0 && p.line >= at.startLine; p.line-- {
		if text := d.text(p); strings.Contains(text, ".Lock()") || strings.Contains(text, ".RLock()") {
			return p
		} else if at.startLine == 0 {
			break
		}
	}
	return at
}

func (d *diagnoser) otherSites(c *cause, shown place) []finding.Site {
	const most = 3
	var sites []finding.Site
	add := func(role string, at place, foreign bool) {
		f := d.locate(at, foreign)
		sites = append(sites, finding.Site{Role: role, File: f.File, Line: f.Line, Function: f.Function})
	}
	seen := map[int]bool{shown.line: true}
	for _, a := range c.accounts {
		if !seen[a.line] && len(sites) < most && (a.time() > 0 && a.time() >= c.time()/8 || a.delayed > 0) {
			seen[a.line] = true
			add("also at", a.place, a.foreign)
		}
	}
	return sites
}

func (d *diagnoser) notes(c *cause) []string {
	var notes []string
	for _, note := range []string{spreadNote(c), d.compilerNote(c), d.sameMapNote(c), d.allocationNote(c), d.benchmarkNote(c)} {
		if note != "" {
			notes = append(notes, note)
		}
	}
	return notes
}

// spreadNote keeps the line that is shown from being taken for the whole cause.
func spreadNote(c *cause) string {
	const several, small = 5, 1.0 / 3
	part := ratio(c.lead().time(), c.time())
	if c.kind != finding.Compute || len(c.accounts) < several || part > small {
		return ""
	}
	return fmt.Sprintf("The time is spread over %d lines of the function; this is the hottest, with %s of it.", len(c.accounts), unit.Percent(part))
}

func (d *diagnoser) allocationNote(c *cause) string {
	total := &d.ledger.total
	objects, bytes := ratio(c.objects, total.objects), ratio(c.bytes, total.bytes)
	if max(objects, bytes) < 0.1 || c.rawBytes < 4<<20 && !d.dominatesAllocations(c) {
		return ""
	}
	about := "about "
	if d.summary != nil && d.summary.ExactAllocations {
		about = ""
	}
	note := fmt.Sprintf("It allocates %s%s: %s of all bytes and %s of all objects", about, unit.Bytes(c.rawBytes), unit.Percent(bytes), unit.Percent(objects))
	if gc := ratio(c.gc, total.cpu); gc >= 0.01 && c.kind != finding.GCPressure {
		note += fmt.Sprintf("; collecting them takes %s of CPU, which is counted here", unit.Percent(gc))
	}
	if c.kind == finding.Allocation && c.rawBytes >= 4*leastRetained && max(c.liveAtEnd, c.liveAtPeak) < c.rawBytes/10 {
		note += ". Nearly all is garbage"
		if live := max(c.liveAtEnd, c.liveAtPeak); live > 0 { // else there was too little to be sampled
			note += fmt.Sprintf(": about %s is in use at a time", unit.Bytes(live))
		}
	}
	return note + "."
}

func (d *diagnoser) benchmarkNote(c *cause) string {
	name, share := d.mainBenchmark(c)
	if name == "" {
		return ""
	}
	return fmt.Sprintf("It weighs most in %s, where it takes %s of the time.", name, unit.Percent(share))
}

// compilerNote tells of a check or a missed inlining on a hot line of plain computation.
func (d *diagnoser) compilerNote(c *cause) string {
	const hot, nearMiss = 0.1, 1.5
	if c.kind != finding.Compute || c.lead().callee != "" || c.share < hot {
		return ""
	}
	var notes []string
	lead := c.lead()
	if verdict, ok := d.log.Inlining(d.file(lead.file).path, lead.startLine); ok && lead.startLine > 0 && verdict.Kind == optlog.NoInline &&
		verdict.Budget > 0 && float64(verdict.Cost) <= nearMiss*float64(verdict.Budget) && d.calledOften(lead) {
		notes = append(notes, fmt.Sprintf("%s just misses inlining: it costs %d against a budget of %d. Moving a rare path to a function of its own could bring it under.",
			source.Symbol(lead.function).Name(), verdict.Cost, verdict.Budget))
	}
	for _, a := range c.accounts {
		if ratio(a.time(), d.ledger.total.cpu) >= hot && len(d.decisions(a.place, optlog.BoundsCheck)) > 0 {
			notes = append(notes, fmt.Sprintf("A bounds check remains at %s:%d. It seldom costs much; ranging over the slice, or reslicing it before the loop, can remove it.",
				path.Base(a.file), a.line))
			break
		}
	}
	return strings.Join(notes, " ")
}

// calledOften reports whether calls could be much of a function's cost. One
// with a loop spreads a call over many iterations.
func (d *diagnoser) calledOften(a *account) bool {
	for p := (place{file: a.file, line: a.startLine}); p.line <= a.line; p.line++ {
		if strings.HasPrefix(d.text(p), "for ") {
			return false
		}
	}
	return true
}
