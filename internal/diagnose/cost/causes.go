package cost

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
)

// A cause is the accounts that one change would mend.
type cause struct {
	kind     finding.Kind
	accounts []*attribute.Account // costliest first
	attribute.Figures
	share float64

	at     attribute.Place // the line that stands for it
	parts  []part
	summed bool // it is a function's computation, with the odds and ends of other kinds
}

// lead returns the account that stands for the cause.
func (c *cause) lead() *attribute.Account { return c.accounts[0] }

// What a cause needs to be worth reading. They are set so that the incidental
// costs of healthy code, and the luck of a few samples, stay below them.
const (
	leastShare          = 0.03
	leastComputeShare   = 0.05
	leastBenchmarkShare = 0.15 // of any one benchmark
	leastForeignShare   = 0.10
	leastSamples        = 4

	// A profile is flat if those causes explain under half of it. Smaller ones are
	// then all that there is to work on, where they have the samples to be sure of.
	leastFlatShare   = 0.02
	leastFlatSamples = 8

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

// causes returns those that are worth reading.
func (d *diagnoser) causes() []*cause {
	remedies := d.byRemedy()
	causes := d.causesThat(remedies, d.matters, false)
	var explained float64
	for _, c := range causes {
		explained += c.share
	}
	if explained >= 0.5 {
		return causes
	}
	return d.causesThat(remedies, func(c *cause) bool {
		samples := d.ledger.Total.Samples * ratio(c.Time(), d.ledger.Total.CPU)
		// A small call that only computes is better told of with its caller.
		if c.lead().Foreign || c.kind == finding.Compute && !c.summed {
			return d.matters(c)
		}
		return d.matters(c) || c.share >= leastFlatShare && samples >= leastFlatSamples
	}, true)
}

// causesThat sums what is left by function: its computation, and if flat, all else.
func (d *diagnoser) causesThat(remedies []*cause, matter func(*cause) bool, flat bool) (causes []*cause) {
	var rest []*attribute.Account
	taken := map[attribute.Place]bool{}
	for _, c := range remedies {
		switch ownCode := c.kind == finding.Compute && c.lead().Callee == ""; {
		case matter(c) && (!ownCode || c.lead().Foreign):
			c.parts = partsOf(c.accounts)
			causes, taken[c.at] = append(causes, c), true
		case !c.lead().Foreign && c.Time() > 0 && (flat || c.kind == finding.Compute):
			rest = append(rest, c.accounts...)
		}
	}
	for _, c := range d.byFunction(rest) {
		// The hottest line may already have a finding on something else that it does.
		if i := slices.IndexFunc(c.parts, func(p part) bool { return !taken[p.at] }); i > 0 {
			c.at = c.parts[i].at
		}
		if c.summed, c.share = true, ratio(c.Time(), d.ledger.Total.CPU); matter(c) {
			causes = append(causes, c)
		}
	}
	return causes
}

// byRemedy joins the accounts that one change would mend. It leaves out the
// causes' parts, which are many, and are needed only for those that matter.
func (d *diagnoser) byRemedy() []*cause {
	type identity struct {
		kind     finding.Kind
		function string
		line     int
		detail   any
	}
	var causes []*cause
	byIdentity := map[identity]*cause{}
	join := func(id identity, a *attribute.Account) {
		if byIdentity[id] == nil {
			byIdentity[id] = &cause{kind: id.kind}
			causes = append(causes, byIdentity[id])
		}
		c := byIdentity[id]
		c.accounts = append(c.accounts, a)
		c.Add(a.Figures)
	}
	for _, a := range d.ledger.Accounts {
		id := identity{kind: d.kindOf(a), function: a.Function}
		if call := d.boxedFor(a); call != "" {
			id.kind = call
		}
		switch id.kind {
		case finding.ChannelWait: // both ends, if one function starts both
			id.function, _, _ = strings.Cut(a.Function, ".func")
		case finding.HeapEscape, finding.Allocation, finding.SliceGrowth, finding.MapGrowth, finding.Conversion, finding.Sorting:
			id.line = a.Line // each has its own remedy
		case finding.MapAccess:
			id.detail = d.mapName(a.Place)
		case finding.SmallIO:
			id.detail = a.Transfers.Top()
		case finding.Compute, finding.Syscall:
			id.detail = a.Callee
		}
		// Memory that stays is a cause of its own, unless making it is all that the line does.
		if d.retains(a) && (id.kind == finding.HeapEscape || id.kind == finding.Allocation) {
			id.kind = finding.RetainedMemory
		} else if d.retains(a) {
			kept := *a
			kept.CPU, kept.GC, kept.ByBenchmark = 0, 0, nil
			join(identity{kind: finding.RetainedMemory, function: a.Function, line: a.Line}, &kept)
		}
		join(id, a)
	}
	for _, c := range causes {
		slices.SortStableFunc(c.accounts, func(a, b *attribute.Account) int {
			return cmp.Or(cmp.Compare(b.Blocked, a.Blocked), cmp.Compare(b.Time(), a.Time()),
				cmp.Compare(b.Bytes+b.Delayed+b.Goroutines, a.Bytes+a.Delayed+a.Goroutines))
		})
		if i := slices.IndexFunc(c.accounts, func(a *attribute.Account) bool { return d.boxedFor(a) == "" }); i > 0 {
			c.accounts[0], c.accounts[i] = c.accounts[i], c.accounts[0] // the call leads
		}
		c.at, c.share = c.lead().Place, d.share(c)
	}
	return causes
}

// boxedFor returns the kind of the call on the same line for whose sake an
// account puts values in interfaces, or "". Replacing the call mends both.
func (d *diagnoser) boxedFor(a *attribute.Account) finding.Kind {
	if a.Operation == finding.HeapEscape {
		for _, call := range d.ledger.ByLine[a.Place] {
			if kind := d.kindOf(call); kind == finding.Formatting || kind == finding.Reflection {
				return kind
			}
		}
	}
	return ""
}

// kindOf names the work that an account mostly does.
func (d *diagnoser) kindOf(a *attribute.Account) finding.Kind {
	kinds, kind := a.ByKind, a.MainWork()
	switch {
	case a.Blocked+a.Delayed+a.Goroutines > 0 && a.Callee != "" && (attribute.IsLock(a.Callee) || a.Blocked+a.Delayed > a.CPU):
		return finding.LockContention
	case attribute.IsLock(a.Callee) && d.contended(a.Function):
		return finding.LockContention
	case a.Operation == finding.MapAccess && (kinds[finding.MapGrowth] >= dominantShare*a.Time() && a.Bytes+a.Time() > 0):
		return finding.MapGrowth
	case a.Operation != "":
		kind = a.Operation
	case a.Time() == 0 && a.Bytes > 0:
		return a.AllocKind.Top()
	case kind == "" || kinds[kind] < dominantShare*a.Time():
		return finding.Compute
	case kinds[kind] < libraryShare*a.Time() && (beyondReach(a, kind) || kind == finding.Allocation && d.allocationAdvice(a).remedy == ""):
		return finding.Compute
	}
	if kind == finding.SmallIO && d.transfersAreLarge(a.Transfers.Top()) {
		return finding.Syscall
	}
	return kind
}

// contended reports whether a function's locks often take the slow path. The
// fast path of a contended lock is slow too, since its cache line is shared.
func (d *diagnoser) contended(function string) bool {
	var slow, all float64
	for _, a := range d.ledger.Locks[function] {
		slow, all = slow+a.ByKind[finding.LockContention], all+a.CPU
	}
	return slow > 0 && slow >= all/10
}

// transfers returns the calls and bytes that the kernel counted in a direction.
func (d *diagnoser) transfers(direction attribute.Transfer) (calls, bytes float64) {
	if d.Summary == nil {
		return 0, 0
	}
	for _, p := range d.Summary.Processes {
		io := p.Runtime.Reads
		if direction == attribute.Writing {
			io = p.Runtime.Writes
		}
		calls, bytes = calls+float64(io.Calls), bytes+float64(io.Bytes)
	}
	return calls, bytes
}

// transfersAreLarge reports whether a bufio buffer would save little.
func (d *diagnoser) transfersAreLarge(direction attribute.Transfer) bool {
	const large = 2048
	calls, bytes := d.transfers(direction)
	return ratio(bytes, calls) >= large
}

// retains reports whether most of what an account allocates stays in use, and
// is a large part of a large heap.
func (d *diagnoser) retains(a *attribute.Account) bool {
	// The peak may have come early, before the line had made most of its garbage.
	stays := a.LiveAtPeak >= a.AllocatedByPeak/3 && max(a.LiveAtPeak, a.LiveAtEnd) >= a.RawBytes/10
	return stays && a.LiveAtPeak >= leastRetained && a.LiveAtPeak >= d.ledger.Total.LiveAtPeak/5 &&
		(a.ObjectsAtPeak > 4 || a.LiveAtPeak >= largeBlock || a.AllocatedByPeak > 1.2*a.LiveAtPeak || d.Profiles[execution.CPU] == nil)
}

// share estimates a cause's part of the time. Waiting is set against all
// waiting and CPU time together. With no profile of time, the part of whatever
// was measured has to stand in for it.
func (d *diagnoser) share(c *cause) float64 {
	total := &d.ledger.Total
	share := ratio(c.Time(), total.CPU)
	if c.Blocks >= leastWaits || total.CPU == 0 {
		share = max(share, ratio(c.Blocked, total.Blocked+total.CPU))
	}
	share = max(share, ratio(c.Delayed, total.Delayed+total.CPU))
	switch {
	case d.Profiles[execution.CPU] != nil:
	case c.kind == finding.RetainedMemory:
		share = ratio(c.LiveAtPeak, total.LiveAtPeak)
	default:
		share = max(share, (ratio(c.Bytes, total.Bytes)+ratio(c.Objects, total.Objects))/2, ratio(c.Goroutines, total.Goroutines))
	}
	return min(share, 1)
}

func (d *diagnoser) matters(c *cause) bool {
	total := &d.ledger.Total
	// The runtime's time on a line's behalf is evidence too.
	samples := max(c.Samples, total.Samples*ratio(c.Time(), total.CPU))
	_, inBenchmark := d.mainBenchmark(c)
	switch {
	case c.lead().Foreign && d.ledger.Own:
		return c.share >= leastForeignShare && samples >= leastSamples
	case c.kind == finding.RetainedMemory, c.Goroutines >= manyGoroutines, d.dominatesAllocations(c):
		return true
	case c.Goroutines > 0 && c.Time()+c.Blocked+c.Delayed == 0:
		return false
	case d.Profiles[execution.CPU] == nil, c.share > ratio(c.Time(), total.CPU):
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
	// Whoever asks for a profile of waits is not asking what comes next.
	if d.Profiles[execution.Block] != nil || d.Profiles[execution.Mutex] != nil {
		return false
	}
	part := ratio(c.Objects, d.ledger.Total.Objects)
	count := c.RawObjects
	if d.Summary != nil && d.Summary.Processes != nil && d.Summary.Processes[0].Benchmark == "" {
		// A profile counts several tiny allocations as one.
		count = max(count, part*float64(d.Summary.Totals().Allocations))
	}
	// At 20 ns each, fewer than this would not come to 1% of the time.
	const perNanosecond = 0.01 / 20
	return c.kind != finding.Compute && part >= mostAllocations && count >= max(manyAllocations, perNanosecond*d.ledger.Total.CPU)
}

// mainBenchmark returns the benchmark in which a cause weighs most, and its
// share there, if there are several.
func (d *diagnoser) mainBenchmark(c *cause) (name string, share float64) {
	all := d.ledger.Total.ByBenchmark
	if len(all) < 2 {
		return "", 0
	}
	name = c.ByBenchmark.Top()
	return name, min(ratio(c.ByBenchmark[name], all[name]), 1)
}

// ratio is part/whole, and 0 of nothing.
func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
