// Package waiting tells goroutines that are stuck from those that are only
// idle, in the recordings that show both: goroutine dumps and wall-clock profiles.
package waiting

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

// A Diagnosis is what a goroutine dump shows.
type Diagnosis struct {
	Findings []finding.Finding // with file names as the dump has them
	Verdict  string            // a sentence, if there are no findings
	Basis    string
}

// A wait is what a goroutine is blocked on, as far as that changes the advice.
type wait int

const (
	notBlocked wait = iota // running, asleep, or in I/O
	receive
	send
	lock
	group   // a WaitGroup or a condition
	forever // a nil channel
	unknown // the profile gives no states
)

func waitOf(state string) wait {
	switch has := func(word string) bool { return strings.Contains(state, word) }; {
	case has("nil chan"):
		return forever
	case has("chan send"):
		return send
	case has("chan receive"), has("select"):
		return receive
	case has("Mutex"), has("semacquire"):
		return lock
	case has("sync."):
		return group
	}
	return notBlocked
}

// manyGoroutines at one line are more than most pools of workers have.
const manyGoroutines = 50

// A pile is the goroutines that wait in one way at one line.
type pile struct {
	at    stacks.Frame
	state string
	wait  wait

	count    int64
	byWait   map[time.Duration]int64
	byAge    map[time.Duration]int64
	creators map[finding.Site]int64
}

// FromDump finds the lines at which goroutines pile up, or have been stuck for
// minutes. It also takes a goroutine profile in text, which has no states.
func FromDump(p *stacks.Profile, scope source.Scope) Diagnosis {
	total := p.Total(0)
	d := Diagnosis{Basis: fmt.Sprintf("From %s at one moment; \"whet top\" shows them by function.", unit.Plural(int(total), "goroutine"))}
	for _, pile := range pilesOf(p, scope) {
		if pile.matters() {
			d.Findings = append(d.Findings, pile.finding(total))
		}
	}
	if finding.Rank(d.Findings); len(d.Findings) == 0 {
		d.Verdict = "Goroutines do not pile up on any channel or lock, and none is known to have waited a minute to send or to lock."
	}
	return d
}

func pilesOf(p *stacks.Profile, scope source.Scope) (piles []*pile) {
	type key struct {
		file, state string
		line        int
	}
	byKey := map[key]*pile{}
	for s := range p.Samples() {
		state, hasState := s.Label(stacks.LabelState)
		if len(s.Stack) == 0 {
			continue
		}
		at, w := waitingLine(p, s.Stack, scope), waitOf(state.Text)
		switch leaf := p.Frame(s.Stack[0]); {
		// Before Go 1.24 a WaitGroup's wait was called "semacquire", like a lock's.
		case w == lock && slices.ContainsFunc(s.Stack, func(id stacks.FrameID) bool { return p.Frame(id).Function == "sync.(*WaitGroup).Wait" }):
			w = group
		// Text hides the runtime's frames, so a channel operation leaves the user's line as the leaf.
		case !hasState && scope.Owns(leaf.Function, leaf.File):
			w = unknown
		}
		k := key{at.File, state.Text, at.Line}
		if byKey[k] == nil {
			byKey[k] = &pile{at: at, state: state.Text, wait: w, byWait: map[time.Duration]int64{}, byAge: map[time.Duration]int64{}, creators: map[finding.Site]int64{}}
			piles = append(piles, byKey[k])
		}
		byKey[k].add(s)
	}
	return piles
}

// waitingLine returns the user's innermost frame, or else the library's that asked to wait.
func waitingLine(p *stacks.Profile, stack []stacks.FrameID, scope source.Scope) stacks.Frame {
	own := func(f stacks.Frame) bool { return scope.Owns(f.Function, f.File) }
	asks := func(f stacks.Frame) bool {
		pkg := source.Symbol(f.Function).Package()
		return pkg != "runtime" && pkg != "sync" && !strings.HasPrefix(pkg, "internal/")
	}
	for _, fits := range []func(stacks.Frame) bool{own, asks} {
		if i := slices.IndexFunc(stack, func(id stacks.FrameID) bool { return fits(p.Frame(id)) }); i >= 0 {
			return p.Frame(stack[i])
		}
	}
	return p.Frame(stack[0])
}

func (p *pile) add(s stacks.Sample) {
	n := s.Values[0]
	waited, _ := s.Label(stacks.LabelWaited)
	p.count += n
	p.byAge[ageOf(s)] += n
	p.byWait[time.Duration(waited.Number)*time.Second] += n

	creator, _ := s.Label(stacks.LabelCreatedBy)
	at, _ := s.Label(stacks.LabelCreatedAt)
	if colon := strings.LastIndexByte(at.Text, ':'); colon > 0 {
		line, _ := strconv.Atoi(at.Text[colon+1:])
		p.creators[finding.Site{Role: "started at", File: at.Text[:colon], Line: line, Function: source.Symbol(creator.Text).Name()}] += n
	}
}

func (p *pile) longest() time.Duration { return slices.Max(slices.Collect(maps.Keys(p.byWait))) }

func (p *pile) matters() bool {
	switch {
	case p.wait == notBlocked, source.Symbol(p.at.Function).Runtime(): // the collector has a worker for each core
		return false
	case p.wait == forever, p.count >= manyGoroutines:
		return true
	}
	// A few may well wait for work all day, but no healthy send or lock takes a minute.
	return (p.wait == send || p.wait == lock) && p.longest() > 0
}

func (p *pile) finding(total int64) finding.Finding {
	f := finding.Finding{
		Kind: finding.ChannelWait, File: p.at.File, Line: p.at.Line, Function: source.Symbol(p.at.Function).Name(),
		Share: float64(p.count) / float64(total), Cost: unit.Plural(int(p.count), "goroutine") + " waiting",
	}
	title := "Waiting on a channel"
	switch p.wait {
	case send:
		f.Advice = "Nothing receives what they send, or not fast enough. Give each a way out: select on a context's Done channel beside the send. If it is one result that nobody may want, a buffer of one is enough."
	case lock:
		f.Kind, title = finding.LockContention, "Waiting for a lock"
		f.Advice = "Find the goroutine that holds the lock. It may be blocked itself, or have returned without unlocking: unlock with defer, and do not wait for anything while holding it."
	case group:
		title, f.Advice = "Waiting for other goroutines", "If they are not idle workers, see that every path calls Done, Signal or Broadcast."
	case forever:
		f.Kind, title = finding.GoroutineLeak, "Waiting on a nil channel"
		f.Advice = "An operation on a nil channel never ends. Make the channel before the goroutine starts."
	case unknown:
		title, f.Cost = "Goroutines at one line", unit.Plural(int(p.count), "goroutine")
		f.Advice = "This form of profile does not say whether they are blocked; one taken with ?debug=2 does. If they are, and are not idle workers, see that each can end."
	default:
		f.Advice = "If they are not idle workers, see that each can end: close the channel, or select on a context as well."
	}
	f.Summary = fmt.Sprintf("%s in %s: %s", title, f.Function, f.Cost)
	f.Reason = fmt.Sprintf("Of %s, this line holds %d%s.", unit.Plural(int(total), "goroutine"), p.count, p.howLong())
	f.Sites = p.starts()
	return f
}

// howLong words the state and the waits, which the runtime gives in whole minutes.
func (p *pile) howLong() string {
	if p.wait == unknown {
		return ""
	}
	blocked, minutes := ", blocked in "+p.state, unit.Plural(int(p.longest().Minutes()), "minute")
	switch {
	case p.longest() == 0:
		return blocked
	case len(p.byWait) == 1:
		return blocked + " for " + minutes
	}
	return blocked + " for up to " + minutes
}
