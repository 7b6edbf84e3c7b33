package timeline

import (
	"strings"

	"github.com/whet/whet/internal/agent"
)

// A groupKey is an entry function and the statement that started it.
type groupKey struct {
	entry string
	from  Frame
}

// A launch remembers the group of the goroutines that a stack starts on an entry point.
type launch struct {
	entry *Stack
	group *Group
}

func (b *builder) groupOf(entry, created *Stack) *Group {
	for _, l := range created.launches {
		if l.entry == entry {
			return l.group
		}
	}
	name := "(call from C)"
	if len(entry.Frames) > 0 {
		name = entry.Frames[0].Function
	}
	// Everything started through one launcher has the same entry function and
	// go statement. What tells them apart is the launcher's caller.
	frames := created.Frames
	for len(frames) > 1 && isLauncher(frames[0].Function) {
		frames = frames[1:]
	}
	group := b.group(name, b.stacks.intern(frames))
	created.launches = append(created.launches, launch{entry, group})
	return group
}

func (b *builder) group(entry string, created *Stack) *Group {
	key := groupKey{entry: entry}
	if len(created.Frames) > 0 {
		key.from = created.Frames[0]
	}
	group := b.groups[key]
	if group == nil {
		group = &Group{
			Entry: entry, Created: created, System: isSystem(entry),
			Samples: map[*Stack]SampleCount{}, Assists: map[*Stack]Tally{},
		}
		b.groups[key] = group
		b.Groups = append(b.Groups, group)
	}
	return group
}

// isLauncher recognises WaitGroup.Go, errgroup's Go and TryGo, their many
// imitations, and iter.Pull.
func isLauncher(function string) bool {
	return strings.HasSuffix(function, ".Go") || strings.HasSuffix(function, ".TryGo") ||
		hasAnyPrefix(function, "iter.Pull", "runtime.newcoro")
}

// Function names what the group's goroutines run. A launcher's entry function
// says nothing, so it is then the function that the launcher calls or, if no
// stack shows that, the one that called the launcher.
func (g *Group) Function() string {
	launcher, _, _ := strings.Cut(g.Entry, ".func")
	if !isLauncher(launcher) || len(g.Created.Frames) == 0 {
		return g.Entry
	}
	for _, s := range g.Sites {
		if n := len(s.Stack.Frames); n > 1 && s.Stack.Frames[n-1].Function == g.Entry && !strings.HasPrefix(s.Stack.Frames[n-2].Function, g.Entry) {
			return s.Stack.Frames[n-2].Function
		}
	}
	return g.Created.Frames[0].Function + ".func"
}

func isSystem(entry string) bool {
	if entry == "runtime.corostart" { // runs the program's iterators
		return false
	}
	return hasAnyPrefix(entry, "runtime.", "runtime/trace.", "runtime/pprof.", "os/signal.loop", "unique.") ||
		agent.Frame(entry)
}

// mainID is the goroutine on which main.main runs.
const mainID = 1

// identify finds the group of a goroutine that is older than the trace, from
// the first stack that it shows.
func (b *builder) identify(g *goroutine, stack *Stack) {
	if g.group == nil {
		b.identifyOld(g, stack)
	}
}

func (b *builder) identifyOld(g *goroutine, stack *Stack) {
	switch {
	case g.id == mainID:
		b.join(g, "main.main")
	case len(stack.Frames) > 0:
		// A go statement with arguments runs a wrapper, which calls the function.
		i := len(stack.Frames) - 1
		if i > 0 && strings.Contains(stack.Frames[i].Function, ".gowrap") {
			i--
		}
		b.join(g, stack.Frames[i].Function)
	}
}

// settle gives a group to a goroutine that never showed a stack.
func (b *builder) settle(g *goroutine) {
	if g.group == nil {
		b.join(g, "(unknown)")
	}
}

func (b *builder) join(g *goroutine, entry string) {
	if g.counted {
		b.count(g, -1)
		defer b.count(g, +1)
	}
	g.group = b.group(entry, b.stacks.empty)
	g.group.Count++
	for state, d := range g.early {
		if d > 0 {
			g.group.Time[state] += d
			site := siteOf(g.group, State(state), b.stacks.empty, State(state) == Runnable)
			site.Tally = site.plus(d)
		}
	}
	g.early = nil
}

func (g *goroutine) name() string {
	if g.group == nil {
		return "(unknown)"
	}
	return g.group.Entry
}
