package propose

import (
	"slices"
	"strings"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/rewrite"
)

// An escape is a measured allocation, with the lines that make its value escape.
// Those may never run: an error branch that formats a parameter is enough to make
// every caller allocate the argument.
type escape struct {
	attribute.Site
	cost  attribute.Cost
	trace []optlog.Position
}

// costlyEscapes returns the escapes that have a cost in the profile. Sampled holds
// the files that it shows to have run.
func costlyEscapes(log *optlog.Log, lines *attribute.Lines, sampled map[string]bool) []escape {
	var sites []attribute.Site
	for _, d := range log.Decisions() {
		if d.Kind == optlog.Escape {
			sites = append(sites, attribute.Site{File: d.File, Line: d.Line, Kind: d.Kind})
		}
	}
	sites = slices.Compact(sites)
	costs, leaks := lines.Decisions(sites), leaksOf(log)
	// Where a hundred types have a method Scan, most never run.
	for name, named := range leaks {
		if slices.ContainsFunc(named, func(d optlog.Decision) bool { return d.Function != named[0].Function }) {
			leaks[name] = slices.DeleteFunc(named, func(d optlog.Decision) bool { return !sampled[d.File] })
		}
	}
	var escapes []escape
	for _, site := range sites {
		if costs[site].Hot() {
			escapes = append(escapes, escape{site, costs[site], trace(log, site, leaks)})
		}
	}
	return escapes
}

// leaksOf returns the decisions by which parameters escape, by their function's bare name.
func leaksOf(log *optlog.Log) map[string][]optlog.Decision {
	leaks := map[string][]optlog.Decision{}
	for _, d := range log.Decisions() { // a parameter comes before its uses
		name := bareName(d.Function)
		// A parameter that is boxed has no trace of its own, and the box has.
		boxes := func(leak optlog.Decision) bool { return leak.Function == d.Function && leak.Subject == d.Subject }
		if d.Kind == optlog.Leak || d.Kind == optlog.Escape && slices.ContainsFunc(leaks[name], boxes) {
			leaks[name] = append(leaks[name], d)
		}
	}
	return leaks
}

// trace returns the steps by which a site's values escape. The compiler's account
// ends at a call, so it is taken up again at each parameter that the callee leaks.
func trace(log *optlog.Log, site attribute.Site, leaks map[string][]optlog.Decision) []optlog.Position {
	decisions := slices.DeleteFunc(slices.Clone(log.At(site.File, site.Line)), func(d optlog.Decision) bool { return d.Kind != site.Kind })
	var steps []optlog.Position
	followed := map[string]bool{}
	for i := 0; i < len(decisions); i++ {
		for _, step := range decisions[i].Flow {
			steps = append(steps, step.Position)
		}
		if callee := bareName(decisions[i].Callee); !followed[callee] && callee != "" {
			followed[callee], decisions = true, append(decisions, leaks[callee]...)
		}
	}
	return steps
}

// bareName drops a function's package, receiver and type arguments, which a call
// and a declaration spell differently. Taking one function for another costs only a trial.
func bareName(function string) string {
	if open := strings.LastIndexByte(function, '['); open >= 0 && strings.HasSuffix(function, "]") {
		function = function[:open]
	}
	return function[strings.LastIndexByte(function, '.')+1:]
}

// causedAt reports whether a match lies on the escape's trace, away from the allocation itself.
func (e escape) causedAt(m rewrite.Match) bool {
	return !m.Costs(e.File, e.Line) && slices.ContainsFunc(e.trace, func(p optlog.Position) bool {
		return p.File == m.File && p.Line == m.Line || m.Costs(p.File, p.Line)
	})
}
