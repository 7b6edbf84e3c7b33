package attribute

import (
	"maps"

	"github.com/whet/whet/internal/finding"
)

// An Account holds what one call or operation on one line cost.
type Account struct {
	Key
	Foreign bool   // the line is a library's, on a stack with none of the user's code
	Via     string // the call on the line, if Callee is a stream that it was given
	Figures

	// These divide the account's CPU time.
	ByKind    Tally[finding.Kind] // with the collector's time on its behalf
	Deciders  Tally[string]       // by the function that showed the kind of work
	Hotspots  Tally[string]       // by the innermost library function
	Hotlines  Tally[Place]        // by the innermost library line
	Helpers   Tally[string]       // by the runtime function that the compiler called
	Hosts     Tally[Place]        // by the line that this one was inlined into; bytes count too
	Callers   Tally[Place]        // by the nearest of the user's lines in another function
	Transfers Tally[Transfer]
	Network   float64 // the part on network connections

	AllocKind Tally[finding.Kind] // divides the allocated bytes

	SetUp   Portion // spent by a library on tables that later calls could reuse
	StartUp Portion // spent while packages were initialised
}

// A Portion is a part of an account's CPU time and allocated bytes.
type Portion struct{ cpu, bytes float64 }

func (p *Portion) addIf(marked bool, f Figures) {
	if marked {
		p.cpu, p.bytes = p.cpu+f.CPU, p.bytes+f.Bytes
	}
}

// Of returns the portion as a share of a's time, in which the collector's goes by bytes.
func (p Portion) Of(a *Account) float64 {
	if a.CPU+a.GC == 0 {
		return ratio(p.bytes, a.Bytes)
	}
	return (p.cpu + a.GC*ratio(p.bytes, a.Bytes)) / (a.CPU + a.GC)
}

// MainWork returns the costliest kind other than plain computation, or "".
func (a *Account) MainWork() finding.Kind {
	kinds := maps.Clone(a.ByKind)
	delete(kinds, finding.Compute)
	return kinds.Top()
}

// A Key identifies an account.
type Key struct {
	Place
	Callee    string       // a library function, or else
	Operation finding.Kind // the kind of the language's own work
}

// Figures are the sums that can be added across accounts. CPU time and
// allocations are weighted so that each benchmark counts equally.
type Figures struct {
	Samples        float64
	CPU            float64 // on the line's own stacks
	Malloc         float64 // the part of CPU in the allocator
	GC, Scheduling float64 // CPU of the runtime's goroutines on its behalf
	Objects, Bytes float64
	ByBenchmark    Tally[string] // divides Time

	RawObjects, RawBytes float64 // unweighted
	LiveAtEnd            float64
	LiveAtPeak           float64
	ObjectsAtPeak        float64
	AllocatedByPeak      float64

	Blocked, Blocks float64 // from the block profile: nanoseconds and events
	Delayed         float64 // from the mutex profile: nanoseconds that others waited
	Goroutines      float64
}

// Time is the CPU time of the line's own stacks, and of the runtime on its behalf.
func (f *Figures) Time() float64 { return f.CPU + f.GC + f.Scheduling }

// Add adds g to f.
func (f *Figures) Add(g Figures) {
	f.Samples, f.CPU, f.Malloc = f.Samples+g.Samples, f.CPU+g.CPU, f.Malloc+g.Malloc
	f.GC, f.Scheduling = f.GC+g.GC, f.Scheduling+g.Scheduling
	f.Objects, f.Bytes = f.Objects+g.Objects, f.Bytes+g.Bytes
	f.RawObjects, f.RawBytes = f.RawObjects+g.RawObjects, f.RawBytes+g.RawBytes
	f.LiveAtEnd, f.LiveAtPeak = f.LiveAtEnd+g.LiveAtEnd, f.LiveAtPeak+g.LiveAtPeak
	f.ObjectsAtPeak, f.AllocatedByPeak = f.ObjectsAtPeak+g.ObjectsAtPeak, f.AllocatedByPeak+g.AllocatedByPeak
	f.Blocked, f.Blocks, f.Delayed = f.Blocked+g.Blocked, f.Blocks+g.Blocks, f.Delayed+g.Delayed
	f.Goroutines += g.Goroutines
	for name, cpu := range g.ByBenchmark {
		f.ByBenchmark.Add(name, cpu)
	}
}
