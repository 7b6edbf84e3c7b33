package waiting

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

const (
	// leastStuck goroutines that no work could wake are a pattern, and not a straggler or two.
	leastStuck = 10

	// Goroutines accumulate if the middle half of them began at this many
	// different times. A pool's all begin at one, or across two by chance.
	leastCohorts = 4
)

// A Program is what is known of the process that some goroutines remained in.
type Program struct {
	Scope   source.Scope
	Stopped bool // it was in the middle of its work, and did not end by itself

	// Loops reports whether a line is inside a loop of its function. It is true of
	// one whose source is missing.
	Loops func(function, file string, line int) bool
}

// FromRemaining finds the goroutines that a program leaked, among those that
// were there at its end. A pool of idle workers is no leak, however large.
func FromRemaining(p *stacks.Profile, program Program) (findings []finding.Finding) {
	for _, pile := range pilesOf(p, program.Scope) {
		if accumulates := pile.accumulates(); pile.leaks(program, accumulates) {
			findings = append(findings, pile.leak(p.Total(0), accumulates, program.Scope))
		}
	}
	finding.Rank(findings)
	return findings
}

func (p *pile) leaks(program Program, accumulates bool) bool {
	own := program.Scope.Owns(p.at.Function, p.at.File)
	switch {
	case p.count < leastStuck:
		return false
	case p.unreadBody(), p.wait == forever:
		return true
	// A library keeps goroutines for each open connection, for as long as the other end likes.
	case !own && !slices.ContainsFunc(p.starts(), func(s finding.Site) bool { return program.Scope.Owns(s.Function, s.File) }):
		return false
	// Those that sleep in a loop pile up as well as those that block.
	case p.wait == notBlocked && p.state != "sleep":
		return false
	case accumulates:
		return p.count >= manyGoroutines || p.wait == send
	// They may be a queue that was still moving.
	case program.Stopped:
		return false
	case p.wait == send, p.wait == lock:
		return true
	}
	// A worker waits for its next job in a loop.
	return p.wait == receive && own && p.count >= manyGoroutines && !program.Loops(p.at.Function, p.at.File, p.at.Line)
}

// unreadBody recognises net/http's wait for a response's body to be closed. On an
// idle connection that goroutine waits for the network instead.
func (p *pile) unreadBody() bool {
	return p.at.Function == "net/http.(*persistConn).readLoop" && p.wait == receive
}

// accumulates reports whether the goroutines began at many times.
func (p *pile) accumulates() bool {
	var before int64
	cohorts := 0
	for _, age := range slices.Sorted(maps.Keys(p.byAge)) {
		after := before + p.byAge[age]
		if after > p.count/4 && before < p.count*3/4 {
			cohorts++
		}
		before = after
	}
	return cohorts >= leastCohorts
}

func ageOf(s stacks.Sample) time.Duration {
	age, _ := s.Label(execution.AgeLabel)
	return time.Duration(age.Number)
}

// leak places the finding at the go statement, as the diagnosis of a trace does.
func (p *pile) leak(total int64, accumulates bool, scope source.Scope) finding.Finding {
	f := p.finding(total)
	stuck := finding.Site{Role: "blocked at", File: f.File, Line: f.Line, Function: f.Function}
	f.Kind, f.Cost = finding.GoroutineLeak, unit.Plural(int(p.count), "goroutine")+" leaked"
	f.Reason = fmt.Sprintf("%s were still here at the end, in %s.", unit.Plural(int(p.count), "goroutine"), p.state)
	// A launcher such as WaitGroup.Go has the go statement, and the dump does not say who called that.
	if starts := p.starts(); len(starts) > 0 && scope.Owns(starts[0].Function, starts[0].File) {
		f.File, f.Line, f.Function = starts[0].File, starts[0].Line, starts[0].Function
		f.Sites = append([]finding.Site{stuck}, starts[1:]...)
		f.Reason = fmt.Sprintf("%s that this go statement started were still there at the end, in %s at %s:%d.",
			unit.Plural(int(p.count), "goroutine"), p.state, path.Base(stuck.File), stuck.Line)
	}
	// A leak has no share of the time. This ranks a large one behind a line that takes most of it.
	f.Share /= 2
	f.Summary = fmt.Sprintf("%s leaks %s", f.Function, unit.Plural(int(p.count), "goroutine"))
	if oldest := slices.Max(slices.Collect(maps.Keys(p.byAge))); accumulates {
		f.Reason += fmt.Sprintf(" Their number grew by about %s a second.", unit.Count(float64(p.count)/oldest.Seconds()))
	}
	f.Reason += " Each keeps its stack and all that it refers to."
	switch {
	case p.unreadBody():
		f.Advice = "Each belongs to an HTTP response whose body was never closed. Close it on every path, with defer resp.Body.Close()."
	case p.wait == receive, p.wait == notBlocked:
		f.Advice = "Give the goroutine a way out: close the channel when there is no more to send, or select on a context's Done channel, and cancel it."
	case p.wait == group:
		f.Advice = "See that every path calls Done, Signal or Broadcast."
	}
	return f
}

// starts returns the commonest go statements, the commonest first.
func (p *pile) starts() []finding.Site {
	const most = 3
	sites := slices.SortedFunc(maps.Keys(p.creators), func(a, b finding.Site) int {
		return cmp.Or(cmp.Compare(p.creators[b], p.creators[a]), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return sites[:min(len(sites), most)]
}
