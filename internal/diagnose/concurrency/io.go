package concurrency

import (
	"fmt"
	"slices"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/unit"
)

const (
	leastIOWait = 0.25 // of the elapsed time

	// Waits that follow one another could overlap. A program that already has
	// severalAtOnce in flight needs manyRounds of them to be told so.
	fewRounds     = 3
	severalAtOnce = 6
	manyRounds    = 20
)

// ioBound finds a program that has nothing to run because it is waiting for
// replies, a few at a time. A server that waits for its clients is only idle.
func (d *diagnosis) ioBound() {
	lines, stacks := weights{}, map[place]*timeline.Stack{}
	var waits timeline.Tally
	var quiet, quietSum time.Duration
	peak := 0
	var groups []*timeline.Group
	for _, g := range d.program {
		for _, s := range g.Sites {
			// A site that hardly leaves the cores idle would only add to the count of rounds.
			if d.awaitsIO(s) && s.Quiet > d.t.Duration/40 {
				lines[d.place(s.Stack)] += float64(min(s.Quiet, s.Time))
				stacks[d.place(s.Stack)] = s.Stack
				waits = timeline.Tally{Count: waits.Count + replies(s).Count, Time: waits.Time + replies(s).Time}
				quiet += min(s.Quiet, s.Time)
				quietSum += min(s.QuietSum, s.Time)
				peak, groups = max(peak, s.Peak), append(groups, g)
			}
		}
	}
	quiet = min(quiet, d.idle)
	share, inFlight := ratio(quiet, d.t.Duration), max(ratio(quietSum, quiet), 1)
	overlap := max(inFlight, float64(peak))
	rounds := float64(waits.Count) / overlap
	if share < leastIOWait || quiet < leastSerial || rounds < fewRounds || overlap >= severalAtOnce && rounds < manyRounds {
		return
	}
	at := lines.heaviest()
	pace := "one at a time"
	if inFlight >= 1.5 {
		pace = fmt.Sprintf("about %.0f at a time", inFlight)
	}
	f := finding.Finding{
		Kind: finding.IOBound, Share: share, Callee: d.callee(stacks[at]),
		Cost:    unit.Percent(share) + " of elapsed time",
		Summary: fmt.Sprintf("%s waits for I/O, %s", at.name(), pace),
		Reason: fmt.Sprintf("Every core stood idle for %s while the program waited for I/O: %s waits of %s on average, %s.",
			unit.Duration(quiet), unit.Count(waits.Count), unit.Duration(mean(waits)), pace),
		Advice: "More concurrency will help, and more cores will not. Run independent requests in goroutines, with a limit that the other end can bear, or ask for more in each.",
		Sites:  lines.others("also waits at", at),
	}
	if stacks[at].Calls("os/exec.", "os.(*Process).Wait") {
		f.Notes = []string{"It waits for child processes, whose own use of the cores the trace does not show."}
	}
	d.add(f, at, groups...)
}

// replies leaves out the brief waits that go with each real one, such as an HTTP
// client's for its request to be written.
func replies(s *timeline.Site) timeline.Tally {
	if ratio(s.Slow.Time, s.Time) >= 0.9 {
		return s.Slow
	}
	return s.Tally
}

// awaitsIO reports whether the user's code waits at a site for the world outside.
func (d *diagnosis) awaitsIO(s *timeline.Site) bool {
	if s.Group.Serving || s.Count == 0 || s.Stack.Accepts() || d.own(s.Stack) < 0 {
		return false
	}
	switch s.State {
	case timeline.Network:
		return true
	case timeline.Syscall:
		return !s.Stack.InC() && !quick(s)
	case timeline.Channel, timeline.Join:
		// Clients such as net/http read replies in a goroutine of their own.
		return d.inLibrary(s.Stack) && s.Answered*2 >= s.Count && !s.Stack.Calls("sync.(*WaitGroup).Wait")
	}
	return false
}

// smallIO finds unbuffered file access, which would otherwise be reported only
// as serial code. The trace has no sizes, but large transfers take longer.
func (d *diagnosis) smallIO() {
	const leastShare, longestSmall = 0.2, 10 * time.Microsecond
	calls := slices.DeleteFunc(d.sites(timeline.Syscall), func(s *timeline.Site) bool {
		return s.Count < 10*manyOperations || mean(s.Tally) > d.stretched(longestSmall) || d.own(s.Stack) < 0 ||
			!s.Stack.Calls("os.(*File).Read", "os.(*File).Write") || s.Stack.Calls("bufio.", "io.Copy", "os.ReadFile")
	})
	for _, s := range calls {
		share := ratio(s.Time, max(d.busy, d.t.Duration))
		if share < leastShare {
			continue
		}
		at := d.place(s.Stack)
		d.churning[s.Stack] = true
		d.addCause(finding.Finding{
			Kind: finding.SmallIO, Share: share, Callee: d.callee(s.Stack),
			Cost:    unit.Percent(share) + " of time",
			Summary: fmt.Sprintf("%s makes %s small system calls on a file", at.name(), unit.Count(s.Count)),
			Reason:  fmt.Sprintf("This line made %s system calls on a file, of %s each.", unit.Count(s.Count), unit.Duration(mean(s.Tally))),
			Advice:  "Wrap the file in a bufio.Reader or bufio.Writer where it is opened.",
		}, at, s.Group)
	}
}
