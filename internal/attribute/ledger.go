package attribute

import (
	"cmp"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

// A Ledger is the accounts of one recording.
type Ledger struct {
	Accounts []*Account // in order of first charge
	ByLine   map[Place][]*Account
	Locks    map[string][]*Account // those that take or release one, by function
	Own      bool                  // some account is the user's
	Total    Figures

	Collection float64 // all the collector's CPU time, with the help that goroutines give it
	Background float64 // the part of Collection that is shared out as GC

	byKey      map[Key]*Account
	benchmarks map[string]*benchmark // a program is one, named ""
	// visit, if set, is shown each sample of CPU time or allocation as it is posted.
	visit func(*stacks.Profile, posting)
}

// A posting is one sample, with what the ledger made of it.
type posting struct {
	stack     []stacks.FrameID
	benchmark *benchmark
	own       float64 // weighted CPU time, unless it is shared out
	demand
}

// A sample is a stack's charge and its values.
type sample struct {
	charge
	profile   *stacks.Profile
	raw       stacks.Sample
	benchmark *benchmark
}

// value returns the sample's value of a type, or 0 if the profile lacks the type.
func (s sample) value(sampleType string) float64 {
	return valueAt(s.profile, s.raw, s.profile.TypeIndex(sampleType))
}

// valueAt returns one of a sample's values, in nanoseconds, bytes or a count.
func valueAt(p *stacks.Profile, s stacks.Sample, index int) float64 {
	if index < 0 || index >= len(s.Values) {
		return 0
	}
	_, size := stacks.BaseUnit(p.Types[index].Unit)
	return max(float64(s.Values[index])*size, 0)
}

func newLedger() *Ledger {
	return &Ledger{ByLine: map[Place][]*Account{}, Locks: map[string][]*Account{}, byKey: map[Key]*Account{}, benchmarks: map[string]*benchmark{}}
}

// Ledger charges every sample of every profile to a line.
func (e *Evidence) Ledger() *Ledger {
	l, index := newLedger(), 0
	if cpu := e.Profiles[execution.CPU]; cpu != nil {
		index = cpu.DefaultIndex()
	}
	e.post(l, index)
	return l
}

// post fills a ledger. Time is the CPU profile's sample type at timeIndex.
func (e *Evidence) post(l *Ledger, timeIndex int) {
	each := func(kind string, post func(sample)) {
		p := e.Profiles[kind]
		if p == nil {
			return
		}
		c := newClassifier(p, e.rec.Scope())
		for s := range p.Samples() {
			if len(s.Stack) > 0 {
				post(sample{c.charge(s.Stack), p, s, l.benchmarkOf(s)})
			}
		}
	}
	if cpu := e.Profiles[execution.CPU]; cpu != nil {
		l.weighBenchmarks(cpu, timeIndex)
	}
	// The CPU profile comes first, since it shows what a line's allocations are for.
	each(execution.CPU, func(s sample) { l.postCPU(s, valueAt(s.profile, s.raw, timeIndex)) })
	each(execution.Allocs, func(s sample) {
		s.charge = e.withAllocationKind(l, s.charge)
		l.postAllocation(s)
	})
	each(execution.Heap, func(s sample) {
		l.post(e.withAllocationKind(l, s.charge), Figures{LiveAtPeak: s.value("inuse_space"),
			ObjectsAtPeak: s.value("inuse_objects"), AllocatedByPeak: s.value("alloc_space")})
	})
	each(execution.Block, func(s sample) {
		l.postWait(s.charge, Figures{Blocked: s.value("delay"), Blocks: s.value("contentions")})
	})
	each(execution.Mutex, func(s sample) {
		if s.kind != finding.ChannelWait { // the runtime's own lock inside a channel
			l.postWait(s.charge, Figures{Delayed: s.value("delay")})
		}
	})
	each(execution.Goroutine, func(s sample) {
		l.postWait(s.charge, Figures{Goroutines: valueAt(s.profile, s.raw, s.profile.DefaultIndex())})
	})
	l.shareRuntime(e.ForcedShare())
}

// post adds to the totals, and to the charge's account, which it returns if there is one.
func (l *Ledger) post(ch charge, f Figures) *Account {
	l.Total.Add(f)
	if ch.Function == "" {
		return nil
	}
	k := Key{Place: ch.Place, Callee: ch.callee}
	if k.Operation = ch.kind; ch.callee != "" {
		k.Operation = ""
	} else if ch.kind == finding.MapGrowth {
		k.Operation = finding.MapAccess // one statement does both
	}
	a := l.byKey[k]
	if a == nil {
		a = &Account{Key: k, Foreign: ch.foreign, Via: ch.via}
		l.Accounts, l.byKey[k], l.ByLine[ch.Place] = append(l.Accounts, a), a, append(l.ByLine[ch.Place], a)
		l.Own = l.Own || !ch.foreign
		if IsLock(ch.callee) {
			l.Locks[ch.Function] = append(l.Locks[ch.Function], a)
		}
	}
	a.Add(f)
	a.SetUp.addIf(ch.setUp, f)
	a.StartUp.addIf(ch.startUp, f)
	return a
}

func (l *Ledger) postCPU(s sample, time float64) {
	ch, b := s.charge, s.benchmark
	// math.Abs, once inlined, is the line's own arithmetic.
	if ch.kind == finding.Compute && !ch.called && !IsLock(ch.callee) {
		ch.callee = ""
	}
	// A write barrier runs only because other lines allocate.
	if ch.kind == finding.Compute && ch.callee == "" && ch.service == collecting {
		ch.Place = Place{}
	}
	cpu := time * b.weight
	f := Figures{Samples: cmp.Or(s.value("samples"), 1), CPU: cpu, ByBenchmark: Tally[string]{b.name: cpu}}
	if ch.malloc {
		f.Malloc = cpu
	}
	if ch.service == collecting {
		l.Collection += cpu
	}
	p := posting{stack: s.raw.Stack, benchmark: b}
	switch a := l.post(ch, f); {
	case a != nil:
		a.ByKind.Add(ch.kind, cpu)
		a.Deciders.Add(ch.decider, cpu)
		a.Hotspots.Add(ch.hotspot.Function, cpu)
		a.Hotlines.Add(ch.hotspot, cpu)
		a.Helpers.Add(ch.helper, cpu)
		a.Hosts.Add(ch.host, cpu)
		a.cpuByCallers.Add(ch.callers, cpu)
		a.Transfers.Add(ch.transfer, cpu)
		if ch.network {
			a.Network += cpu
		}
		p.own, p.demand = cpu, demandOf(ch, cpu)
		b.addDemand(a, p.demand)
	case ch.service == collecting:
		b.collector += cpu
		l.Background += cpu
	case ch.service == scheduling:
		b.scheduler += cpu
	}
	if l.visit != nil {
		l.visit(s.profile, p)
	}
}

func (l *Ledger) postAllocation(s sample) {
	b, objects, bytes := s.benchmark, s.value("alloc_objects"), s.value("alloc_space")
	b.allocated += bytes
	a := l.post(s.charge, Figures{Objects: b.weight * objects, Bytes: b.weight * bytes,
		RawObjects: objects, RawBytes: bytes, LiveAtEnd: s.value("inuse_space")})
	if a == nil {
		return
	}
	a.AllocKind.Add(s.kind, bytes)
	a.Hosts.Add(s.host, bytes)
	a.bytesByCallers.Add(s.callers, bytes)
	b.addDemand(a, demand{bytes: bytes})
	if l.visit != nil {
		l.visit(s.profile, posting{stack: s.raw.Stack, benchmark: b, demand: demand{bytes: bytes}})
	}
}

// postWait posts waits for a lock or a channel. A wait for a WaitGroup or a
// condition is for work that shows elsewhere.
func (l *Ledger) postWait(ch charge, f Figures) {
	if ch.foreign || ch.Function == "" {
		return
	}
	if IsLock(ch.hotspot.Function) || IsLock(ch.callee) || ch.kind == finding.LockContention {
		ch.kind = finding.LockContention
	} else if ch.kind != finding.ChannelWait || ch.callee != "" {
		return
	}
	l.post(ch, f).ByKind.Add(ch.kind, 0)
}
