package cost

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
)

// A cause is the accounts that one change would mend.
type cause struct {
	kind     finding.Kind
	accounts []*account // costliest first
	figures
	share float64
}

// lead returns the account that stands for the cause.
func (c *cause) lead() *account { return c.accounts[0] }

// What a cause needs to be worth reading. They are set so that the incidental
// costs of healthy code, and the luck of a few samples, stay below them.
const (
	leastShare          = 0.03
	leastComputeShare   = 0.05
	leastBenchmarkShare = 0.15 // of any one benchmark
	leastForeignShare   = 0.10
	leastSamples        = 4

	// A call is given a kind of work that takes this much of its time, or the
	// larger share if the caller has no particular remedy.
	dominantShare = 0.25
	libraryShare  = 0.5

	// Allocations that cost no measurable time are reported if they are most
	// of many, since they come next once the present bottleneck is gone.
	mostAllocations = 0.4
	manyAllocations = 100_000

	leastRetained  = 16 << 20
	largeBlock     = 256 << 20 // below this, one long-lived table is no fault
	leastWaits     = 10
	manyGoroutines = 50
)

func (d *diagnoser) causes() []*cause {
	type identity struct {
		kind     finding.Kind
		function string
		line     int
		detail   any
	}
	var causes []*cause
	byIdentity := map[identity]*cause{}
	join := func(id identity, a *account) {
		if byIdentity[id] == nil {
			byIdentity[id] = &cause{kind: id.kind}
			causes = append(causes, byIdentity[id])
		}
		c := byIdentity[id]
		c.accounts = append(c.accounts, a)
		c.add(a.figures)
	}
	for _, a := range d.ledger.accounts {
		id := identity{kind: d.kindOf(a), function: a.function}
		if call := d.boxedFor(a); call != "" {
			id.kind = call
		}
		switch id.kind {
		case finding.ChannelWait: // both ends, if one function starts both
			id.function, _, _ = strings.Cut(a.function, ".func")
		case finding.HeapEscape, finding.Allocation, finding.SliceGrowth, finding.MapGrowth, finding.Conversion, finding.Sorting:
			id.line = a.line // each has its own remedy
		case finding.MapAccess:
			id.detail = d.mapName(a.place)
		case finding.SmallIO:
			id.detail = a.transfers.top()
		case finding.Compute, finding.Syscall:
			id.detail = a.callee
		}
		// Memory that stays is a cause of its own, unless making it is all that the line does.
		if d.retains(a) && (id.kind == finding.HeapEscape || id.kind == finding.Allocation) {
			id.kind = finding.RetainedMemory
		} else if d.retains(a) {
			kept := *a
			kept.cpu, kept.gc, kept.byBenchmark = 0, 0, nil
			join(identity{kind: finding.RetainedMemory, function: a.function, line: a.line}, &kept)
		}
		join(id, a)
	}
	for _, c := range causes {
		slices.SortStableFunc(c.accounts, func(a, b *account) int {
			return cmp.Or(cmp.Compare(b.blocked, a.blocked), cmp.Compare(b.time(), a.time()),
				cmp.Compare(b.bytes+b.delayed+b.goroutines, a.bytes+a.delayed+a.goroutines))
		})
		if i := slices.IndexFunc(c.accounts, func(a *account) bool { return d.boxedFor(a) == "" }); i > 0 {
			c.accounts[0], c.accounts[i] = c.accounts[i], c.accounts[0] // the call leads
		}
		c.share = d.share(c)
	}
	return slices.DeleteFunc(causes, func(c *cause) bool { return !d.matters(c) })
}

// boxedFor returns the kind of the call on the same line for whose sake an
// account puts values in interfaces, or "". Replacing the call mends both.
func (d *diagnoser) boxedFor(a *account) finding.Kind {
	if a.operation == finding.HeapEscape {
		for _, call := range d.ledger.byLine[a.place] {
			if kind := d.kindOf(call); kind == finding.Formatting || kind == finding.Reflection {
				return kind
			}
		}
	}
	return ""
}

// kindOf names the work that an account mostly does.
func (d *diagnoser) kindOf(a *account) finding.Kind {
	kinds, kind := a.byKind, a.mainWork()
	switch {
	case a.blocked+a.delayed+a.goroutines > 0 && a.callee != "" && (isLock(a.callee) || a.blocked+a.delayed > a.cpu):
		return finding.LockContention
	case isLock(a.callee) && d.contended(a.function):
		return finding.LockContention
	case a.operation == finding.MapAccess && (kinds[finding.MapGrowth] >= dominantShare*a.time() && a.bytes+a.time() > 0):
		return finding.MapGrowth
	case a.operation != "":
		kind = a.operation
	case a.time() == 0 && a.bytes > 0:
		return a.allocKind.top()
	case kind == "" || kinds[kind] < dominantShare*a.time():
		return finding.Compute
	case kinds[kind] < libraryShare*a.time() && (beyondReach(a, kind) || kind == finding.Allocation && allocationAdvice(a) == ""):
		return finding.Compute
	}
	if kind == finding.SmallIO && d.transfersAreLarge(a.transfers.top()) {
		return finding.Syscall
	}
	return kind
}

// contended reports whether a function's locks often take the slow path. The
// fast path of a contended lock is slow too, since its cache line is shared.
func (d *diagnoser) contended(function string) bool {
	var slow, all float64
	for _, a := range d.ledger.locks[function] {
		slow, all = slow+a.byKind[finding.LockContention], all+a.cpu
	}
	return slow > 0 && slow >= all/10
}

// transfers returns the calls and bytes that the kernel counted in a direction.
func (d *diagnoser) transfers(direction transfer) (calls, bytes float64) {
	if d.summary == nil {
		return 0, 0
	}
	for _, p := range d.summary.Processes {
		io := p.Runtime.Reads
		if direction == writing {
			io = p.Runtime.Writes
		}
		calls, bytes = calls+float64(io.Calls), bytes+float64(io.Bytes)
	}
	return calls, bytes
}

// transfersAreLarge reports whether a bufio buffer would save little.
func (d *diagnoser) transfersAreLarge(direction transfer) bool {
	const large = 2048
	calls, bytes := d.transfers(direction)
	return ratio(bytes, calls) >= large
}

// retains reports whether most of what an account allocates stays in use, and
// is a large part of a large heap.
func (d *diagnoser) retains(a *account) bool {
	// The peak may have come early, before the line had made most of its garbage.
	stays := a.liveAtPeak >= a.allocatedByPeak/3 && max(a.liveAtPeak, a.liveAtEnd) >= a.rawBytes/10
	return stays && a.liveAtPeak >= leastRetained && a.liveAtPeak >= d.ledger.total.liveAtPeak/5 &&
		(a.objectsAtPeak > 4 || a.liveAtPeak >= largeBlock || a.allocatedByPeak > 1.2*a.liveAtPeak || d.profiles[execution.CPU] == nil)
}

// share estimates a cause's part of the time. Waiting is set against all
// waiting and CPU time together. With no profile of time, the part of whatever
// was measured has to stand in for it.
func (d *diagnoser) share(c *cause) float64 {
	total := &d.ledger.total
	share := ratio(c.time(), total.cpu)
	if c.blocks >= leastWaits || total.cpu == 0 {
		share = max(share, ratio(c.blocked, total.blocked+total.cpu))
	}
	share = max(share, ratio(c.delayed, total.delayed+total.cpu))
	switch {
	case d.profiles[execution.CPU] != nil:
	case c.kind == finding.RetainedMemory:
		share = ratio(c.liveAtPeak, total.liveAtPeak)
	default:
		share = max(share, (ratio(c.bytes, total.bytes)+ratio(c.objects, total.objects))/2, ratio(c.goroutines, total.goroutines))
	}
	return min(share, 1)
}

func (d *diagnoser) matters(c *cause) bool {
	total := &d.ledger.total
	// The runtime's time on a line's behalf is evidence too.
	samples := max(c.samples, total.samples*ratio(c.time(), total.cpu))
	_, inBenchmark := d.mainBenchmark(c)
	switch {
	case c.lead().foreign && d.ledger.own:
		return c.share >= leastForeignShare && samples >= leastSamples
	case c.kind == finding.RetainedMemory, c.goroutines >= manyGoroutines, d.dominatesAllocations(c):
		return true
	case c.goroutines > 0 && c.time()+c.blocked+c.delayed == 0:
		return false
	case d.profiles[execution.CPU] == nil, c.share > ratio(c.time(), total.cpu):
		return c.share >= leastShare
	case samples < leastSamples:
		return c.kind == finding.Compute && c.share >= 0.5
	}
	least := leastShare
	if c.kind == finding.Compute {
		least = leastComputeShare
	}
	return c.share >= least || inBenchmark >= leastBenchmarkShare
}

func (d *diagnoser) dominatesAllocations(c *cause) bool {
	part := ratio(c.objects, d.ledger.total.objects)
	count := c.rawObjects
	if d.summary != nil && d.summary.Processes != nil && d.summary.Processes[0].Benchmark == "" {
		// A profile counts several tiny allocations as one.
		count = max(count, part*float64(d.summary.Totals().Allocations))
	}
	// At 20 ns each, fewer than this would not come to 1% of the time.
	const perNanosecond = 0.01 / 20
	return c.kind != finding.Compute && part >= mostAllocations && count >= max(manyAllocations, perNanosecond*d.ledger.total.cpu)
}

// mainBenchmark returns the benchmark in which a cause weighs most, and its
// share there, if there are several.
func (d *diagnoser) mainBenchmark(c *cause) (name string, share float64) {
	all := d.ledger.total.byBenchmark
	if len(all) < 2 {
		return "", 0
	}
	name = c.byBenchmark.top()
	return name, min(ratio(c.byBenchmark[name], all[name]), 1)
}
