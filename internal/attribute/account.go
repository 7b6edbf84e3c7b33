package attribute

import (
	"cmp"
	"maps"
	"slices"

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
	Transfers Tally[Transfer]
	Network   float64 // the part on network connections

	cpuByCallers, bytesByCallers Tally[Callers]

	AllocKind Tally[finding.Kind] // divides the allocated bytes

	SetUp   Portion // spent by a library on tables that later calls could reuse
	StartUp Portion // spent while packages were initialised
}

// A Call is a line of the user's that led to a cost.
type Call struct {
	Place
	Inlined bool // what it called was inlined into it
}

// Callers are the nearest calls that led to a line, the innermost first. Those
// past the start of the stack are zero.
type Callers [4]Call

// List returns the calls that there are.
func (c Callers) List() []Call {
	if i := slices.Index(c[:], Call{}); i >= 0 {
		return c[:i]
	}
	return c[:]
}

// Compare gives callers an order that is the same in every run.
func (c Callers) Compare(other Callers) int {
	return slices.CompareFunc(c[:], other[:], func(a, b Call) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Function, b.Function))
	})
}

// CallerShares divides the account by how its line was reached. The shares add up to 1.
func (a *Account) CallerShares() (shares Tally[Callers]) {
	for callers, share := range a.AllCallers {
		shares.Add(callers, share)
	}
	return shares
}

// AllCallers yields the terms of [Account.CallerShares] in no order, and without
// the cost of a map. The same callers may come twice: for time, and for bytes.
func (a *Account) AllCallers(yield func(Callers, float64) bool) {
	cpu, bytes := a.cpuByCallers.Sum(), a.bytesByCallers.Sum()
	// The collector's time goes by bytes.
	byBytes := ratio(a.GC, a.Time())
	switch {
	case cpu+bytes == 0:
		yield(Callers{}, 1)
		return
	case cpu == 0:
		byBytes = 1
	case bytes == 0:
		byBytes = 0
	}
	for callers, part := range a.cpuByCallers {
		if !yield(callers, (1-byBytes)*ratio(part, cpu)) {
			return
		}
	}
	for callers, part := range a.bytesByCallers {
		if !yield(callers, byBytes*ratio(part, bytes)) {
			return
		}
	}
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

// Times returns a part of the figures of time and allocation.
func (f *Figures) Times(part float64) Figures {
	g := Figures{Samples: f.Samples * part, CPU: f.CPU * part, Malloc: f.Malloc * part, GC: f.GC * part, Scheduling: f.Scheduling * part,
		Objects: f.Objects * part, Bytes: f.Bytes * part, RawObjects: f.RawObjects * part, RawBytes: f.RawBytes * part}
	for name, cpu := range f.ByBenchmark {
		g.ByBenchmark.Add(name, cpu*part)
	}
	return g
}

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
