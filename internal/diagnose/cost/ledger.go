package cost

import (
	"cmp"
	"maps"
	"slices"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

// An account holds what one call or operation on one line cost.
type account struct {
	key
	foreign bool
	via     string // the call on the line, if that is not callee
	figures

	byKind    tally[finding.Kind] // CPU, with the runtime's services
	allocKind tally[finding.Kind] // bytes
	deciders  tally[string]
	hotspots  tally[string] // library functions
	hotlines  tally[place]
	helpers   tally[string]
	hosts     tally[place]
	transfers tally[transfer]
	network   float64

	setUp, startUp portion // of the charges that are so marked
}

// A portion is a part of an account's CPU time and allocated bytes.
type portion struct{ cpu, bytes float64 }

func (p *portion) addIf(marked bool, f figures) {
	if marked {
		p.cpu, p.bytes = p.cpu+f.cpu, p.bytes+f.bytes
	}
}

// of returns the portion as a share of a's time, in which the collector's goes by bytes.
func (p portion) of(a *account) float64 {
	if a.cpu+a.gc == 0 {
		return ratio(p.bytes, a.bytes)
	}
	return (p.cpu + a.gc*ratio(p.bytes, a.bytes)) / (a.cpu + a.gc)
}

// mainWork returns the costliest kind other than plain computation, or "".
func (a *account) mainWork() finding.Kind {
	kinds := maps.Clone(a.byKind)
	delete(kinds, finding.Compute)
	return kinds.top()
}

type key struct {
	place
	callee    string       // a library function, or else
	operation finding.Kind // the kind of the language's own work
}

// figures are the sums that can be added across accounts. CPU time and
// allocations are weighted so that each benchmark counts equally.
type figures struct {
	samples        float64
	cpu            float64 // on the line's own stacks
	malloc         float64 // the part of cpu in the allocator
	gc, scheduling float64 // CPU of the runtime's goroutines on its behalf
	objects, bytes float64
	byBenchmark    tally[string] // of cpu

	rawObjects, rawBytes float64 // unweighted
	liveAtEnd            float64
	liveAtPeak           float64
	objectsAtPeak        float64
	allocatedByPeak      float64

	blocked, blocks float64 // from the block profile: nanoseconds and events
	delayed         float64 // from the mutex profile: nanoseconds that others waited
	goroutines      float64
}

func (f *figures) time() float64 { return f.cpu + f.gc + f.scheduling }

func (f *figures) add(g figures) {
	f.samples, f.cpu, f.malloc = f.samples+g.samples, f.cpu+g.cpu, f.malloc+g.malloc
	f.gc, f.scheduling = f.gc+g.gc, f.scheduling+g.scheduling
	f.objects, f.bytes = f.objects+g.objects, f.bytes+g.bytes
	f.rawObjects, f.rawBytes = f.rawObjects+g.rawObjects, f.rawBytes+g.rawBytes
	f.liveAtEnd, f.liveAtPeak = f.liveAtEnd+g.liveAtEnd, f.liveAtPeak+g.liveAtPeak
	f.objectsAtPeak, f.allocatedByPeak = f.objectsAtPeak+g.objectsAtPeak, f.allocatedByPeak+g.allocatedByPeak
	f.blocked, f.blocks, f.delayed = f.blocked+g.blocked, f.blocks+g.blocks, f.delayed+g.delayed
	f.goroutines += g.goroutines
	for name, cpu := range g.byBenchmark {
		f.byBenchmark.add(name, cpu)
	}
}

// A ledger is the accounts of one recording.
type ledger struct {
	accounts []*account // in order of first charge
	byKey    map[key]*account
	byLine   map[place][]*account
	locks    map[string][]*account // by function
	own      bool                  // some account is the user's
	total    figures
	weights  map[string]float64 // by benchmark

	collector  tally[string] // CPU of the collector's goroutines, by benchmark
	scheduler  float64
	collection float64 // all the collector's CPU, assists included
}

func (d *diagnoser) tally() *ledger {
	l := &ledger{byKey: map[key]*account{}, byLine: map[place][]*account{}, locks: map[string][]*account{}}
	each := func(kind string, post func(ch charge, value func(string) float64, benchmark string)) {
		p := d.profiles[kind]
		if p == nil {
			return
		}
		c := newClassifier(p, d.rec.Scope())
		for s := range p.Samples() {
			if len(s.Stack) > 0 {
				label, _ := s.Label(execution.BenchmarkLabel)
				post(c.charge(s.Stack), func(sampleType string) float64 { return valueOf(p, s, sampleType) }, label.Text)
			}
		}
	}
	l.weighBenchmarks(d.profiles[execution.CPU])
	each(execution.CPU, l.postCPU)
	allocated := map[string]tally[*account]{} // bytes, by benchmark
	each(execution.Allocs, func(ch charge, value func(string) float64, benchmark string) {
		w, bytes := l.weight(benchmark), value("alloc_space")
		ch = d.withAllocationKind(l, ch)
		a := l.post(ch, figures{objects: w * value("alloc_objects"), bytes: w * bytes,
			rawObjects: value("alloc_objects"), rawBytes: bytes, liveAtEnd: value("inuse_space")})
		if t := allocated[benchmark]; a != nil {
			a.allocKind.add(ch.kind, bytes)
			a.hosts.add(ch.host, bytes)
			t.add(a, bytes)
			allocated[benchmark] = t
		}
	})
	each(execution.Heap, func(ch charge, value func(string) float64, _ string) {
		l.post(d.withAllocationKind(l, ch), figures{liveAtPeak: value("inuse_space"),
			objectsAtPeak: value("inuse_objects"), allocatedByPeak: value("alloc_space")})
	})
	each(execution.Block, func(ch charge, value func(string) float64, _ string) {
		l.postWait(ch, figures{blocked: value("delay"), blocks: value("contentions")})
	})
	each(execution.Mutex, func(ch charge, value func(string) float64, _ string) {
		if ch.kind != finding.ChannelWait { // the runtime's own lock inside a channel
			l.postWait(ch, figures{delayed: value("delay")})
		}
	})
	each(execution.Goroutine, func(ch charge, value func(string) float64, _ string) {
		l.postWait(ch, figures{goroutines: value("")})
	})
	l.chargeCollector(allocated, d.forcedShare())
	l.chargeScheduler()
	return l
}

// valueOf returns a sample's value of the named type, or of the default type if
// the name is empty. It is 0 for a type that the profile lacks.
func valueOf(p *stacks.Profile, s stacks.Sample, sampleType string) float64 {
	i := p.TypeIndex(sampleType)
	if sampleType == "" {
		i = p.DefaultIndex()
	}
	if i < 0 || i >= len(s.Values) {
		return 0
	}
	_, size := stacks.BaseUnit(p.Types[i].Unit)
	return max(float64(s.Values[i])*size, 0)
}

// weighBenchmarks gives each benchmark the weight that makes its CPU time equal
// to the mean, so that a slow one does not drown out the others.
func (l *ledger) weighBenchmarks(cpu *stacks.Profile) {
	if cpu == nil {
		return
	}
	var times tally[string]
	for s := range cpu.Samples() {
		label, _ := s.Label(execution.BenchmarkLabel)
		times.add(label.Text, valueOf(cpu, s, ""))
	}
	l.weights = map[string]float64{}
	mean := times.sum() / float64(len(times))
	for name, time := range times {
		// A few stray samples must not be blown up into a benchmark's worth.
		const heaviest = 50
		l.weights[name] = min(mean/time, heaviest)
	}
}

func (l *ledger) weight(benchmark string) float64 { return cmp.Or(l.weights[benchmark], 1) }

func (l *ledger) post(ch charge, f figures) *account {
	l.total.add(f)
	if ch.function == "" {
		return nil
	}
	k := key{place: ch.place, callee: ch.callee}
	if k.operation = ch.kind; ch.callee != "" {
		k.operation = ""
	} else if ch.kind == finding.MapGrowth {
		k.operation = finding.MapAccess // one statement does both
	}
	a := l.byKey[k]
	if a == nil {
		a = &account{key: k, foreign: ch.foreign, via: ch.via}
		l.accounts, l.byKey[k], l.byLine[ch.place] = append(l.accounts, a), a, append(l.byLine[ch.place], a)
		l.own = l.own || !ch.foreign
		if isLock(ch.callee) {
			l.locks[ch.function] = append(l.locks[ch.function], a)
		}
	}
	a.add(f)
	a.setUp.addIf(ch.setUp, f)
	a.startUp.addIf(ch.startUp, f)
	return a
}

func (l *ledger) postCPU(ch charge, value func(string) float64, benchmark string) {
	if ch.kind == finding.Compute && !ch.called && !isLock(ch.callee) {
		ch.callee = "" // math.Abs, once inlined, is the line's own arithmetic
	}
	if ch.kind == finding.Compute && ch.callee == "" && ch.service == collecting {
		ch.place = place{} // a write barrier, which runs only because others allocate
	}
	cpu := value("") * l.weight(benchmark)
	f := figures{samples: cmp.Or(value("samples"), 1), cpu: cpu, byBenchmark: tally[string]{benchmark: cpu}}
	if ch.malloc {
		f.malloc = cpu
	}
	if ch.service == collecting {
		l.collection += cpu
	}
	a := l.post(ch, f)
	switch {
	case a != nil:
		a.byKind.add(ch.kind, cpu)
		a.deciders.add(ch.decider, cpu)
		a.hotspots.add(ch.hotspot.function, cpu)
		a.hotlines.add(ch.hotspot, cpu)
		a.helpers.add(ch.helper, cpu)
		a.hosts.add(ch.host, cpu)
		a.transfers.add(ch.transfer, cpu)
		if ch.network {
			a.network += cpu
		}
	case ch.service == collecting:
		l.collector.add(benchmark, cpu)
	case ch.service == scheduling:
		l.scheduler += cpu
	}
}

// postWait posts waits for a lock or a channel. A wait for a WaitGroup or a
// condition is for work that shows elsewhere.
func (l *ledger) postWait(ch charge, f figures) {
	if ch.foreign || ch.function == "" {
		return
	}
	if isLock(ch.hotspot.function) || isLock(ch.callee) || ch.kind == finding.LockContention {
		ch.kind = finding.LockContention
	} else if ch.kind != finding.ChannelWait || ch.callee != "" {
		return
	}
	l.post(ch, f).byKind.add(ch.kind, 0)
}

// chargeCollector shares out the collector's time. Cycles that the program
// forced go to the lines that forced them, and the rest by bytes allocated, or
// with no heap profile by time in the allocator.
func (l *ledger) chargeCollector(allocated map[string]tally[*account], forcedShare float64) {
	var forcers, inAllocator tally[*account]
	for _, a := range l.accounts {
		forcers.add(a, a.byKind[finding.GCPressure])
		inAllocator.add(a, a.malloc)
	}
	if forcers.sum() == 0 {
		forcedShare = 0
	}
	for _, benchmark := range slices.Sorted(maps.Keys(l.collector)) {
		cpu, payers := l.collector[benchmark], allocated[benchmark]
		if payers.sum() == 0 {
			payers = inAllocator
		}
		pay := func(a *account, kind finding.Kind, part float64) {
			a.gc += part
			a.byKind.add(kind, part)
			a.byBenchmark.add(benchmark, part)
		}
		for a, part := range forcers.split(cpu * forcedShare) {
			pay(a, finding.GCPressure, part)
		}
		for a, part := range payers.split(cpu * (1 - forcedShare)) {
			pay(a, cmp.Or(a.allocKind.top(), a.mainWork()), part)
		}
	}
}

// chargeScheduler shares the time spent switching goroutines among the lines
// that make them switch, as far as their own cost makes that believable.
func (l *ledger) chargeScheduler() {
	var switchers tally[*account]
	for _, a := range l.accounts {
		switchers.add(a, a.byKind[finding.ChannelWait]+a.byKind[finding.LockContention]+a.byKind[finding.TinyGoroutines])
	}
	const mostPerOwnTime = 4
	for a, part := range switchers.split(min(l.scheduler, mostPerOwnTime*switchers.sum())) {
		a.scheduling += part
	}
}

// forcedShare returns the share of collections that runtime.GC asked for. The
// testing package forces its own, which are no line's fault.
func (d *diagnoser) forcedShare() float64 {
	return d.metricShare("/gc/cycles/forced:gc-cycles", "/gc/cycles/total:gc-cycles")
}

// metricShare returns the ratio of two of the runtime's metrics, over all processes.
func (d *diagnoser) metricShare(part, whole string) float64 {
	var some, all float64
	if d.summary != nil {
		for _, p := range d.summary.Processes {
			some, all = some+p.Runtime.Metrics[part], all+p.Runtime.Metrics[whole]
		}
	}
	return ratio(some, all)
}
