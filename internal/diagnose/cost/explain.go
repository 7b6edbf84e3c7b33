package cost

import (
	"fmt"
	"path"
	"strings"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

func (d *diagnoser) explain(c *cause) finding.Finding {
	lead := c.lead()
	at := c.at
	if c.kind == finding.LockContention {
		at = d.lockLine(at)
	}
	f := d.locate(at, lead.Foreign)
	f.Kind, f.Share, f.Cost = c.kind, c.share, d.cost(c)
	if !c.summed {
		f.Callee = calleeName(lead)
	}
	w := d.words(c)
	f.Summary = fmt.Sprintf("%s in %s: %s", w.title, f.Function, f.Cost)
	f.Reason, f.Advice, f.Remedy, f.Variable = w.reason, w.advice.text, w.advice.remedy, w.advice.variable
	f.Notes = d.notes(c)
	f.Sites = append(d.otherSites(c, at), d.callSites(c)...)
	return f
}

func (d *diagnoser) locate(at attribute.Place, foreign bool) finding.Finding {
	name := source.Symbol(at.Function).Name()
	if foreign {
		name = short(at.Function)
	} else if hasClosure(name) {
		name = source.AsWritten(name, d.File(at.File).Text, at.Line)
	}
	return finding.Finding{File: d.File(at.File).Path, Line: at.Line, Function: name, Source: d.Text(at)}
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
func calleeName(a *attribute.Account) string {
	if a.Callee == "" {
		return short(a.Deciders.Top())
	}
	return short(a.Callee)
}

// cost returns the figure that shows a cause best.
func (d *diagnoser) cost(c *cause) string {
	total := &d.ledger.Total
	cpu, objects, bytes := ratio(c.Time(), total.CPU), ratio(c.Objects, total.Objects), ratio(c.Bytes, total.Bytes)
	switch {
	case c.kind == finding.RetainedMemory:
		return unit.Percent(ratio(c.LiveAtPeak, total.LiveAtPeak)) + " of the live heap"
	case c.Blocked+c.Delayed > 0 && (c.share > cpu || cpu < leastBenchmarkShare):
		return unit.Nanoseconds(max(c.Blocked, c.Delayed)) + " of waiting"
	case c.Goroutines > 0 && cpu < leastShare:
		return unit.Count(c.Goroutines) + " goroutines waiting"
	case cpu >= leastBenchmarkShare, c.kind == finding.Compute, total.CPU > 0 && max(objects, bytes) < mostAllocations:
		return unit.Percent(min(cpu, 1)) + " of " + d.measure()
	case objects >= bytes:
		return unit.Percent(objects) + " of allocations"
	}
	return unit.Percent(bytes) + " of allocated bytes"
}

// measure names what the main profile counts. Other tools' profiles count other things.
func (d *diagnoser) measure() string {
	if p := d.Profiles[execution.CPU]; p != nil && len(p.Types) > 0 && p.Types[p.DefaultIndex()].Name != "cpu" {
		return p.Types[p.DefaultIndex()].Name
	}
	return "CPU"
}

// lockLine returns the line that takes a lock, since a profile often points at
// the unlock, or at the closing brace where a deferred one runs.
func (d *diagnoser) lockLine(at attribute.Place) attribute.Place {
	for p := at; p.Line > 0 && p.Line >= at.StartLine; p.Line-- {
		if text := d.Text(p); strings.Contains(text, ".Lock()") || strings.Contains(text, ".RLock()") {
			return p
		} else if at.StartLine == 0 {
			break
		}
	}
	return at
}

func (d *diagnoser) otherSites(c *cause, shown attribute.Place) []finding.Site {
	const most = 3
	var sites []finding.Site
	lines := c.lines()
	seen := map[int]bool{shown.Line: true}
	for _, p := range c.parts {
		if !seen[p.at.Line] && len(sites) < most && (c.Time() > 0 && lines[p.at] >= lines.Sum()/8 || p.account.Delayed > 0) {
			seen[p.at.Line] = true
			sites = append(sites, d.site(finding.AlsoAt, p.at, p.account.Foreign))
		}
	}
	return sites
}

// callSites returns the calls that bring most of the cost, unless a loop in the
// function itself is what repeats the line.
func (d *diagnoser) callSites(c *cause) (sites []finding.Site) {
	const most, least = 3, 0.15
	if len(d.codeAt(c.at).loops) > 1 {
		return nil
	}
	callers := d.callers(c)
	for _, at := range callers.Ranked() {
		if share := ratio(callers[at], callers.Sum()); at.File != "" && share >= least && len(sites) < most && !strings.HasSuffix(at.File, "_test.go") {
			site := d.site(finding.CalledFrom, at, false)
			site.Share = share
			sites = append(sites, site)
		}
	}
	return sites
}

func (d *diagnoser) site(role string, at attribute.Place, foreign bool) finding.Site {
	f := d.locate(at, foreign)
	return finding.Site{Role: role, File: f.File, Line: f.Line, Function: f.Function}
}

func (d *diagnoser) notes(c *cause) []string {
	var notes []string
	for _, note := range []string{d.compilerNote(c), d.sameMapNote(c), d.allocationNote(c), d.benchmarkNote(c)} {
		if note != "" {
			notes = append(notes, note)
		}
	}
	return notes
}

func (d *diagnoser) allocationNote(c *cause) string {
	total := &d.ledger.Total
	objects, bytes := ratio(c.Objects, total.Objects), ratio(c.Bytes, total.Bytes)
	if max(objects, bytes) < 0.1 || c.RawBytes < 4<<20 && !d.dominatesAllocations(c) {
		return ""
	}
	about := "about "
	if d.Summary != nil && d.Summary.ExactAllocations {
		about = ""
	}
	note := fmt.Sprintf("It allocates %s%s: %s of all bytes and %s of all objects", about, unit.Bytes(c.RawBytes), unit.Percent(bytes), unit.Percent(objects))
	if gc := ratio(c.GC, total.CPU); gc >= 0.01 && c.kind != finding.GCPressure {
		note += fmt.Sprintf("; collecting them takes %s of CPU, which is counted here", unit.Percent(gc))
	}
	if c.kind == finding.Allocation && c.RawBytes >= 4*leastRetained && max(c.LiveAtEnd, c.LiveAtPeak) < c.RawBytes/10 {
		note += ". Nearly all is garbage"
		if live := max(c.LiveAtEnd, c.LiveAtPeak); live > 0 { // else there was too little to be sampled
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
	if c.kind != finding.Compute || c.lead().Callee != "" || c.lead().Function != c.at.Function || c.share < hot {
		return ""
	}
	var notes []string
	lead := c.lead()
	// A loop spreads the cost of a call over many passes.
	if verdict, ok := d.Log.Inlining(d.File(lead.File).Path, lead.StartLine); ok && lead.StartLine > 0 && verdict.Kind == optlog.NoInline &&
		verdict.Budget > 0 && float64(verdict.Cost) <= nearMiss*float64(verdict.Budget) && len(d.codeAt(c.at).loops) == 0 {
		notes = append(notes, fmt.Sprintf("%s just misses inlining: it costs %d against a budget of %d. Moving a rare path to a function of its own could bring it under.",
			source.Symbol(lead.Function).Name(), verdict.Cost, verdict.Budget))
	}
	for _, a := range c.accounts {
		if ratio(a.Time(), d.ledger.Total.CPU) >= hot && len(d.Decisions(a.Place, optlog.BoundsCheck)) > 0 {
			notes = append(notes, fmt.Sprintf("A bounds check remains at %s:%d. It seldom costs much; ranging over the slice, or reslicing it before the loop, can remove it.",
				path.Base(a.File), a.Line))
			break
		}
	}
	return strings.Join(notes, " ")
}
