package wallclock

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

const (
	// A wait is worth reading of from this share, and from this time in all, below
	// which a busy machine can make anything wait.
	leastShare = 0.10
	leastTime  = 50 * time.Millisecond

	// A wait explains the slowest requests if they take twice the median, and it
	// is this much of the difference.
	leastOfTail = 0.3

	// muchWaiting is the share of a program's time from which its waits are worth a table.
	muchWaiting = 0.25
)

// Matters reports whether the summary says more than a CPU profile does.
func (s *Summary) Matters() bool {
	waiting := 1 - s.Computing
	return s.View == Requests || waiting >= muchWaiting && time.Duration(waiting*float64(s.Total)) >= leastTime
}

// Findings returns the lines that wait long, or that make the slowest requests slow.
func (s *Summary) Findings() (findings []finding.Finding) {
	for _, line := range s.Lines {
		if line.File == "" || line.State.computes() {
			continue
		}
		inTail, slows := s.inTail(line.Position)
		if line.Time < leastTime || line.Share < leastShare && !slows {
			continue
		}
		f := s.explain(line)
		if slows {
			f.Notes = append(f.Notes, fmt.Sprintf("The slowest 1%% of requests spend %s of their %s here; the median ones take %s in all.",
				unit.Duration(inTail.Slow), unit.Duration(s.Tail.Slow), unit.Duration(s.Tail.Median)))
		}
		if line.Share < leastShare {
			f.Cost = unit.Percent(ratio(inTail.Slow, s.Tail.Slow)) + " of the slowest requests' time"
		}
		findings = append(findings, f)
	}
	return findings
}

func (s *Summary) inTail(at Position) (line TailLine, slows bool) {
	t := s.Tail
	if t == nil || t.Slow < 2*t.Median {
		return line, false
	}
	if i := slices.IndexFunc(t.Lines, func(l TailLine) bool { return l.Position == at }); i >= 0 {
		line = t.Lines[i]
	}
	return line, ratio(line.Slow-line.Median, t.Slow-t.Median) >= leastOfTail
}

func (s *Summary) explain(line Line) finding.Finding {
	whose := map[View]string{Requests: "request time", Main: "elapsed time", Goroutines: "the working goroutines' time"}[s.View]
	f := finding.Finding{Kind: finding.IOBound, File: line.File, Line: line.Line, Function: line.Function, Callee: line.Callee,
		Share: line.Share, Cost: unit.Percent(line.Share) + " of " + whose}
	f.Summary = fmt.Sprintf("%s %s: %s", f.Function, line.State.verb(), f.Cost)
	subject := line.Callee
	if subject == "" || strings.HasPrefix(subject, "sync.") || strings.HasPrefix(subject, "time.") {
		subject = "This line"
	}
	verb := line.State.verb()
	if line.State == Sleep && line.Callee == "" {
		verb = "waits for a timer"
	}
	f.Reason = fmt.Sprintf("%s %s%s.", subject, verb, s.pace(line))
	several := s.View != Requests && line.Waits > 2 || s.View == Requests && line.Waits >= 2*s.Requests
	switch line.State {
	case Network:
		f.Advice = "The other end sets the pace, so cheaper code here gains nothing. Keep the reply if it may be a little stale, or start the call sooner and do other work meanwhile."
		if several {
			f.Advice = "The other end sets the pace, and the calls follow one another. Ask for more in each, or make those that are independent at the same time, with a limit that the other end can bear."
		}
	case File:
		f.Advice = "The disk, or the other end of a pipe, sets the pace. Keep what is read often in memory, and write in larger pieces from a goroutine that nobody waits for."
		if strings.HasSuffix(line.Callee, "Sync") {
			f.Advice = "Sync waits for the disk. Let one Sync cover the writes of many callers; each must still wait for it before it promises that its data is safe."
		}
	case Process:
		f.Share *= 1 - s.childrenCompute // the rest is in the findings on the children's lines
		f.Advice = "Run the commands that are independent at the same time, give one command many inputs, or do the work in Go."
	case Syscall:
		f.Kind, f.Advice = finding.Syscall, "Make fewer of these calls, or make them from a goroutine that nobody waits for."
	case Sleep:
		f.Kind = finding.Sleep
		f.Advice = "If this polls, have the other side signal through a channel instead. If it is a timeout, a back-off or a rate limit, see why it is reached so often."
	case Lock, Channel:
		explainQueue(&f, line)
	}
	if role := finding.CalledFrom; line.via.File != "" {
		if line.via.awaits {
			role = "awaited at"
		}
		f.Sites = append(f.Sites, finding.Site{Role: role, File: line.via.File, Line: line.via.Line, Function: source.Symbol(line.via.Function).Name()})
	}
	return f
}

// pace says how long and how often a line waits.
func (s *Summary) pace(line Line) string {
	switch {
	case s.View == Requests:
		return fmt.Sprintf(" for %s of the %s that a request takes on average",
			unit.Duration(line.Time/time.Duration(s.Requests)), unit.Duration(s.Total/time.Duration(s.Requests)))
	case line.Waits > 1:
		return fmt.Sprintf(" for %s in all: about %s times %s", unit.Duration(line.Time), unit.Count(line.Waits), unit.Duration(line.Time/time.Duration(line.Waits)))
	}
	return " for " + unit.Duration(line.Time)
}

// explainQueue says what a wait for a lock or a channel is really for.
func explainQueue(f *finding.Finding, line Line) {
	who, role := "the lock's holder", "holder"
	f.Kind, f.Advice = finding.LockContention, "Hold the lock for less: work on a copy outside it, or give each key or each goroutine a lock of its own."
	if line.State == Channel {
		who, role = "the goroutine at the other end", "other end"
		f.Kind, f.Advice = finding.ChannelWait, "Work queues here for too few goroutines or places. Allow more at once, if what they use can bear it, or make each quicker."
		if strings.HasPrefix(line.Callee, "sql.") {
			f.Advice = "All the pool's connections are in use. Raise SetMaxOpenConns if the database can bear it, and close each Rows and Tx as soon as it is done with."
		}
	}
	const most, least = 2, 0.2
	for i, behind := range line.Behind[:min(len(line.Behind), most)] {
		part := ratio(behind.Time, line.Time)
		if part < least {
			break
		}
		where := ""
		if behind.File != "" {
			where = fmt.Sprintf(" at %s:%d", path.Base(behind.File), behind.Line)
			f.Sites = append(f.Sites, finding.Site{Role: role + " " + behind.State.verb() + " at", File: behind.File, Line: behind.Line, Function: behind.Function})
		}
		if behind.Callee != "" && behind.State != Sleep {
			where += ", in " + behind.Callee
		}
		f.Reason += fmt.Sprintf(" For %s of that, %s %s%s.", unit.Percent(part), who, behind.State.verb(), where)
		if i == 0 && line.State == Lock && !behind.State.computes() {
			f.Advice = "Do not wait while holding the lock: copy what is needed, unlock, and lock again to store the result. Two goroutines may then do the same work at once; singleflight prevents that."
		}
	}
}

func (s State) verb() string {
	return map[State]string{
		Running: "runs", Network: "waits for the network", File: "waits for a file", Lock: "waits for a lock", Channel: "waits on a channel",
		Sleep: "sleeps", Core: "waits for a core", Collector: "waits for the garbage collector", Process: "waits for a child process", Syscall: "waits in a system call",
	}[s]
}
