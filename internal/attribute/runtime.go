package attribute

import (
	"cmp"
	"maps"
	"slices"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

// A benchmark is the samples of one benchmark, or of a whole program.
type benchmark struct {
	name      string
	total     float64 // of the measure that weighs it, unweighted
	weight    float64
	allocated float64 // bytes

	// The weighted CPU time of the runtime's own goroutines, and who gave them work.
	collector, scheduler float64
	demands              map[*Account]demand
	rates                demand // the runtime's time for a unit of each demand
}

// A demand measures the work that some code gives the runtime's goroutines.
type demand struct {
	bytes     float64 // allocated
	malloc    float64 // time in the allocator
	forcing   float64 // time in runtime.GC
	switching float64 // time on channels, locks and starting goroutines
}

func demandOf(ch charge, cpu float64) demand {
	var d demand
	if ch.malloc {
		d.malloc = cpu
	}
	switch ch.kind {
	case finding.GCPressure:
		d.forcing = cpu
	case finding.ChannelWait, finding.LockContention, finding.TinyGoroutines:
		d.switching = cpu
	}
	return d
}

func (d demand) plus(e demand) demand {
	return demand{d.bytes + e.bytes, d.malloc + e.malloc, d.forcing + e.forcing, d.switching + e.switching}
}

func (b *benchmark) addDemand(a *Account, d demand) {
	if d != (demand{}) {
		b.demands[a] = b.demands[a].plus(d)
	}
}

// price returns the runtime's time for a demand: in collections that allocation
// brought on, in those that were forced, and in the scheduler.
func (b *benchmark) price(d demand) (paced, forced, scheduling float64) {
	return d.bytes*b.rates.bytes + d.malloc*b.rates.malloc, d.forcing * b.rates.forcing, d.switching * b.rates.switching
}

func (l *Ledger) benchmarkOf(s stacks.Sample) *benchmark {
	label, _ := s.Label(execution.BenchmarkLabel)
	b := l.benchmarks[label.Text]
	if b == nil {
		b = &benchmark{name: label.Text, weight: 1, demands: map[*Account]demand{}}
		l.benchmarks[b.name] = b
	}
	return b
}

func (l *Ledger) sortedBenchmarks() []*benchmark {
	return slices.SortedFunc(maps.Values(l.benchmarks), func(a, b *benchmark) int { return cmp.Compare(a.name, b.name) })
}

// maxWeight keeps a few stray samples from counting as a whole benchmark.
const maxWeight = 50

// weighBenchmarks gives each benchmark the weight that makes its total equal to
// the mean, so that a slow one does not drown out the others.
func (l *Ledger) weighBenchmarks(p *stacks.Profile, index int) {
	var all float64
	for s := range p.Samples() {
		value := valueAt(p, s, index)
		l.benchmarkOf(s).total += value
		all += value
	}
	for _, b := range l.benchmarks {
		if b.total > 0 {
			b.weight = min(all/float64(len(l.benchmarks))/b.total, maxWeight)
		}
	}
}

// maxSchedulingRate bounds the scheduler's time that a line is blamed for, as a
// multiple of its own time in switching. Idle threads also spin in the scheduler.
const maxSchedulingRate = 4

// shareRuntime charges the time of the runtime's goroutines to the accounts.
// forcedShare is the part of the collections that runtime.GC asked for.
func (l *Ledger) shareRuntime(forcedShare float64) {
	for _, b := range l.sortedBenchmarks() {
		payers := slices.DeleteFunc(slices.Clone(l.Accounts), func(a *Account) bool { return b.demands[a] == demand{} })
		var all demand
		for _, a := range payers {
			all = all.plus(b.demands[a])
		}
		b.setRates(all, forcedShare)
		for _, a := range payers {
			paced, forced, scheduling := b.price(b.demands[a])
			if paced > 0 {
				a.ByKind.Add(cmp.Or(a.AllocKind.Top(), a.MainWork()), paced)
			}
			if forced > 0 {
				a.ByKind.Add(finding.GCPressure, forced)
			}
			a.GC, a.Scheduling = a.GC+paced+forced, a.Scheduling+scheduling
			if sum := paced + forced + scheduling; sum > 0 {
				a.ByBenchmark.Add(b.name, sum)
			}
		}
	}
}

func (b *benchmark) setRates(all demand, forcedShare float64) {
	// The testing package forces collections of its own, which are no line's fault.
	if all.forcing == 0 {
		forcedShare = 0
	}
	b.rates.forcing = ratio(b.collector*forcedShare, all.forcing)
	// Allocated bytes set the collector's pace. With no heap profile, time in the allocator stands for them.
	if paced := b.collector * (1 - forcedShare); all.bytes > 0 {
		b.rates.bytes = paced / all.bytes
	} else {
		b.rates.malloc = ratio(paced, all.malloc)
	}
	b.rates.switching = min(ratio(b.scheduler, all.switching), maxSchedulingRate)
}
