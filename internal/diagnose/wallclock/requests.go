package wallclock

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/whet/whet/internal/read/timeline"
)

// A request is the critical path of one request, as the server saw it.
type request struct {
	listener uint64 // the goroutine that accepted its connection, or 0 if no trace saw that
	latency  time.Duration
	parts    []part
}

type part struct {
	*charge
	entry
}

// addRequests finds the requests in a trace. It knows no protocol, only the two
// shapes that Go servers have: a goroutine for each connection, which reads a
// request and answers it, and beneath that, as for HTTP/2 and gRPC, a goroutine
// for each request.
func (a *Analysis) addRequests(h *history) {
	for _, g := range h.order {
		if parent := h.goroutines[g.parent]; parent != nil && parent.accepts && g.group != nil && readsConnection(g) {
			a.connections[g.group.Entry], a.listeners[g.id] = true, parent.id
		}
	}
	isConnection := func(g *goroutine) bool { return g != nil && g.group != nil && a.connections[g.group.Entry] }
	w := a.newWalker(h, ledger{})
	add := func(g *goroutine, from, to time.Duration) {
		w.follow(g, from, to, trail{})
		r := request{listener: cmp.Or(a.listeners[g.id], a.listeners[g.parent]), latency: to - from, parts: make([]part, 0, len(w.ledger))}
		for c, e := range w.ledger {
			r.parts = append(r.parts, part{c, *e})
		}
		a.requests = append(a.requests, r)
		clear(w.ledger)
	}

	dispatchers := map[*goroutine]bool{}
	for _, g := range h.order {
		// A library started it to call the user's handler. One that a handler starts is part of that handler's request.
		if parent := h.goroutines[g.parent]; isConnection(parent) && g.ended && h.ownGroups[g.group] && h.stackOf(g.group.Created).own == (place{}) {
			dispatchers[parent] = true
			add(g, g.spans[0].start, g.spans[len(g.spans)-1].end)
		}
	}
	for _, g := range h.order {
		if isConnection(g) && !dispatchers[g] {
			splitRequests(g, func(from, to time.Duration) { add(g, from, to) })
		}
	}
}

func readsConnection(g *goroutine) bool {
	return slices.ContainsFunc(g.spans, func(s span) bool { return s.stack.reads })
}

// splitRequests calls visit for each whole request on a connection's goroutine.
// A request begins when its data arrives, and ends with the last write before the
// goroutine reads for the next.
func splitRequests(g *goroutine, visit func(from, to time.Duration)) {
	// A library reads requests with none of the user's code on the stack. Otherwise
	// they are read where the goroutine first reads; other reads are for replies.
	var intake place
	if !slices.ContainsFunc(g.spans, func(s span) bool { return s.stack.reads && s.stack.own == place{} }) {
		if i := slices.IndexFunc(g.spans, func(s span) bool { return s.stack.reads }); i >= 0 {
			intake = g.spans[i].stack.own
		}
	}
	const none = -1
	begin, answered := time.Duration(none), time.Duration(none)
	for _, s := range g.spans {
		if s.state != timeline.Syscall && s.state != timeline.Network {
			continue
		}
		switch {
		case s.stack.writes:
			answered = s.end
		case !s.stack.reads || s.stack.own != intake:
		case answered != none || begin == none || s.state == timeline.Network:
			if begin != none && answered != none {
				visit(begin, answered)
			}
			if begin, answered = s.start, none; s.state == timeline.Network {
				begin = s.end
			}
		}
	}
	if begin != none && answered != none && g.ended {
		visit(begin, answered)
	}
}

// frontRequests returns the requests of the main server, if a process has several.
// One may call another, and its time would then be counted twice. So a server that
// waits for the network comes first, unless it has little of the time.
func frontRequests(requests []request) []request {
	byListener := map[uint64][]request{}
	for _, r := range requests {
		byListener[r.listener] = append(byListener[r.listener], r)
	}
	known := len(byListener)
	if byListener[0] != nil {
		known--
	}
	if known < 2 {
		return requests
	}
	all := sum(requests).total()
	weights := map[uint64]time.Duration{}
	for listener, served := range byListener {
		l := sum(served)
		calling := l.time(func(c *charge) bool { return c.state == Network && c.File != "" || c.behind.state == Network })
		if weights[listener] = l.total(); calling > l.total()/10 && l.total() > all/20 {
			weights[listener] = all + calling
		}
	}
	return byListener[slices.MaxFunc(slices.Sorted(maps.Keys(weights)), func(a, b uint64) int { return cmp.Compare(weights[a], weights[b]) })]
}

func sum(requests []request) ledger {
	l := ledger{}
	for _, r := range requests {
		for _, p := range r.parts {
			e := l.entry(p.charge)
			e.time, e.waits, e.samples = e.time+p.time, e.waits+p.waits, e.samples+p.samples
		}
	}
	return l
}

// leastRequests gives the slowest hundredth one request.
const leastRequests = 100

// tailOf returns nil if there are too few requests.
func tailOf(requests []request) *Tail {
	n := len(requests)
	if n < leastRequests {
		return nil
	}
	slices.SortStableFunc(requests, func(a, b request) int { return cmp.Compare(a.latency, b.latency) })
	slow, median := requests[n-n/100:], requests[n*2/5:n*3/5]
	t := &Tail{Requests: len(slow)}
	index := map[Position]int{}
	for _, line := range sum(slow).lines() {
		index[line.Position] = len(t.Lines)
		t.Lines = append(t.Lines, TailLine{Position: line.Position, Slow: line.Time / time.Duration(len(slow))})
		t.Slow += line.Time / time.Duration(len(slow))
	}
	for _, line := range sum(median).lines() {
		mean := line.Time / time.Duration(len(median))
		if i, ok := index[line.Position]; ok {
			t.Lines[i].Median = mean
		} else {
			t.Lines = append(t.Lines, TailLine{Position: line.Position, Median: mean})
		}
		t.Median += mean
	}
	slices.SortStableFunc(t.Lines, func(a, b TailLine) int { return cmp.Compare(b.Slow-b.Median, a.Slow-a.Median) })
	return t
}
