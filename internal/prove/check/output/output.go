// Package output is the check that a program prints and writes the same after a
// change, and that a server answers the same.
package output

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/workload"
)

// The causes of a failure name what differs.
const (
	ExitStatus check.Cause = "exit-status"
	Stdout     check.Cause = "stdout"
	Stderr     check.Cause = "stderr"
	File       check.Cause = "file"      // its contents, or whether it is written at all
	FileMode   check.Cause = "file-mode" // its type or permissions

	ResponseStatus check.Cause = "response-status"
	ResponseHeader check.Cause = "response-header"
	ResponseBody   check.Cause = "response-body"

	Timeout check.Cause = "timeout" // the program does not end
	Crash   check.Cause = "crash"   // the server does not keep running
)

// NotRepeatable is the cause of an unknown result: some output of the original
// varies too much to be compared.
const NotRepeatable check.Cause = "not-repeatable"

// A Check compares changed builds with the original, whose behaviour it keeps.
type Check interface {
	// Compare makes the ordinary run, and if thorough is set, disturbed ones too.
	Compare(ctx context.Context, head *workload.Build, thorough bool) (check.Result, error)
	// Exercise makes the runs of a thorough comparison that end by themselves,
	// with more environment settings, and compares nothing.
	Exercise(ctx context.Context, b *workload.Build, env []string) error
}

// New returns the check of a prepared workload, or nil if it has no output.
func New(w workload.Workload, base *workload.Build, warnings *finding.Warnings) Check {
	switch w := w.(type) {
	case *workload.Program:
		return &program{Program: w, base: base, warnings: warnings}
	case *workload.Server:
		return &server{Server: w, base: base, warnings: warnings}
	}
	return nil
}

// A part is one thing that a run puts out.
type part struct {
	cause   check.Cause
	name    string // of a file or a request
	ordinal int    // tells apart those of one name
}

// compare puts first the parts that say most when they differ.
func (p part) compare(q part) int {
	order := []check.Cause{ExitStatus, Stdout, File, FileMode, Stderr, ResponseStatus, ResponseBody, ResponseHeader}
	return cmp.Or(slices.Index(order, p.cause)-slices.Index(order, q.cause), p.ordinal-q.ordinal, cmp.Compare(p.name, q.name))
}

func (p part) observed() string {
	words := map[check.Cause]string{
		ExitStatus: "exit status", Stdout: "standard output", Stderr: "standard error", File: "file", FileMode: "file mode",
		ResponseStatus: "status", ResponseHeader: "header", ResponseBody: "body",
	}
	return words[p.cause]
}

// An observation is what one run put out.
type observation map[part]*workload.Content

// A baseline is what the original puts out, with how that varies.
type baseline struct {
	first      observation
	variations map[part]variation
	// partial limits a comparison to the parts that both runs have.
	partial bool
}

func newBaseline(first observation, partial bool) *baseline {
	return &baseline{first, map[part]variation{{cause: Stderr}: {diagnostics: true}}, partial}
}

func (b *baseline) parts(o observation) []part {
	all := maps.Clone(o)
	if b.partial {
		maps.DeleteFunc(all, func(p part, _ *workload.Content) bool { return b.first[p] == nil })
	} else {
		maps.Copy(all, b.first)
	}
	return slices.SortedFunc(maps.Keys(all), part.compare)
}

// learn allows for whatever differs in another run of the original.
func (b *baseline) learn(o observation) {
	for _, p := range b.parts(o) {
		b.variations[p] = b.variations[p].widen(b.first[p], o[p])
	}
}

// difference returns a failed result for the first part in which a changed run
// differs by more than the original varies, or nil.
func (b *baseline) difference(o observation) *check.Result {
	for _, p := range b.parts(o) {
		was, now, v := b.first[p], o[p], b.variations[p]
		if v.allows(was, now) {
			continue
		}
		example := &check.Counterexample{Observed: p.observed()}
		if was != nil && now != nil {
			example.Line, example.Before, example.After = v.firstDifference(was, now)
		}
		if example.Line == 0 {
			example.Before, example.After = size(was), size(now)
		}
		return &check.Result{Kind: check.Output, Status: check.Failed, Cause: p.cause, Name: p.name, Counterexample: example}
	}
	return nil
}

func size(c *workload.Content) string {
	if c == nil {
		return "not written"
	}
	return fmt.Sprintf("%d bytes", c.Size)
}

// conclude returns the result of a comparison that found no difference, and
// warns of what it had to allow for.
func (b *baseline) conclude(warnings *finding.Warnings) check.Result {
	result := check.Result{Kind: check.Output, Status: check.Passed}
	for _, p := range slices.SortedFunc(maps.Keys(b.variations), part.compare) {
		// No name is given, since warnings are stored and a name may be an argument.
		warn := func(how string) {
			warnings.Add("not-repeatable", "The original does not repeat itself: its %s differs between runs, so %s.", p.observed(), how)
		}
		switch v := b.variations[p]; {
		case v.anything:
			if warn("it is not compared"); result.Status == check.Passed {
				result.Status, result.Cause, result.Name = check.Unknown, NotRepeatable, cmp.Or(p.name, p.observed())
			}
		case v.words != nil:
			warn("only its steady words are compared")
		case v.unordered:
			warn("its lines are compared in any order")
		case v.clock:
			warn("times and addresses in it are not compared")
		}
	}
	return result
}

// Runs can agree by chance: a small map comes out in the same order seven times
// in eight. So before a difference is blamed on a change, the original runs
// again, up to this often while it takes no longer than this.
const (
	maxRepeats    = 40
	repeatingTime = 2 * time.Second
)

// repeatWhile calls again at least once while differs holds.
func repeatWhile(differs func() bool, again func() error) error {
	for n, start := 0, time.Now(); differs() && n < maxRepeats && (n == 0 || time.Since(start) < repeatingTime); n++ {
		if err := again(); err != nil {
			return err
		}
	}
	return nil
}
