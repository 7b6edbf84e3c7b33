package recorded

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

// A timerLog is what a benchmark's timer counted. There is more than one result
// if the benchmark was repeated, as by -count or -cpu.
type timerLog struct {
	followed  bool
	stretches []stretch // in order; those from index committed on have no result yet
	committed int

	results    int
	iterations int64
	elapsed    time.Duration
	unfinished bool

	// objects counts the sampled objects of each sample of the heap profile, from
	// the last. It is nil if the agent kept windows instead.
	objects []uint64
}

// A stretch is a time during which the timer ran.
type stretch struct{ from, to uint64 }

func (t *timerLog) add(r record) {
	n := r.numbers
	switch r.kind {
	case protocol.Reset:
		t.followed, t.stretches = true, t.stretches[:t.committed]
	case protocol.Stretch:
		t.stretches = append(t.stretches, stretch{n[0], n[1]})
	case protocol.Result:
		t.committed = len(t.stretches)
		t.results++
		t.iterations += int64(n[0])
		t.elapsed += time.Duration(n[1])
		t.unfinished = t.unfinished || n[0] == 0
	case protocol.TimedAllocations:
		t.objects = append(t.objects, make([]uint64, max(len(n)-len(t.objects), 0))...)
		for i, count := range n {
			t.objects[i] += count
		}
	}
}

// close keeps the stretches of a benchmark that died before it had a result.
func (t *timerLog) close() {
	t.unfinished = t.unfinished || t.committed < len(t.stretches)
}

// counts reports whether work at a time belongs in the profile.
func (t *timerLog) counts(at uint64) bool {
	i := sort.Search(len(t.stretches), func(i int) bool { return t.stretches[i].to >= at })
	return !t.followed || i < len(t.stretches) && t.stretches[i].from <= at
}

func (t *timerLog) timing() *execution.Timing {
	if !t.followed {
		return nil
	}
	timing := &execution.Timing{}
	if !t.unfinished {
		timing.Iterations, timing.Timer = t.iterations, t.elapsed
	}
	for _, s := range t.stretches {
		timing.Kept += time.Duration(s.to - s.from)
	}
	return timing
}

// timedPart returns what the timer counted of a profile other than the CPU's.
func (t *timerLog) timedPart(dir, kind string, whole *stacks.Profile) (*stacks.Profile, error) {
	switch kind {
	case execution.Allocs, execution.Heap:
		if t.objects != nil {
			return t.timedAllocations(filepath.Join(dir, execution.ProfileFile(kind)))
		}
		return t.sumWindows(dir, execution.Allocs)
	case execution.Block, execution.Mutex:
		return t.sumWindows(dir, kind)
	}
	return whole, nil // it is of one moment
}

// timedAllocations reads a heap profile with pprof's own package, which keeps
// the samples in the runtime's order.
func (t *timerLog) timedAllocations(name string) (*stacks.Profile, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	p, err := profile.ParseData(data)
	if err != nil {
		return nil, err
	}
	slices.Reverse(p.Sample)
	var kept []*profile.Sample
	for i, s := range p.Sample[:min(len(p.Sample), len(t.objects))] {
		// The values are objects and bytes allocated, and then in use.
		if t.objects[i] == 0 || s.Value[0] == 0 {
			continue
		}
		size := float64(s.NumLabel["bytes"][0])
		objects := float64(t.objects[i]) / samplingChance(size, p.Period)
		timed := [2]int64{int64(objects), int64(objects * size)}
		for v := range s.Value {
			s.Value[v] = min(s.Value[v], timed[v%2])
		}
		kept = append(kept, s)
	}
	p.Sample = kept
	var buf bytes.Buffer
	if err := p.WriteUncompressed(&buf); err != nil {
		return nil, err
	}
	return stacks.Read(&buf)
}

// samplingChance is that of an object, when the runtime samples once in rate bytes.
func samplingChance(size float64, rate int64) float64 {
	if rate <= 1 {
		return 1
	}
	return 1 - math.Exp(-size/float64(rate))
}

// sumWindows returns what a profile gained between each result's last reset and
// its end, or nil if there is no result.
func (t *timerLog) sumWindows(dir, kind string) (*stacks.Profile, error) {
	var parts []*stacks.Profile
	for result := range t.results {
		end, err := readProfile(filepath.Join(dir, protocol.WindowFile(kind, result, true)))
		if end == nil {
			return nil, err
		}
		reset, err := readProfile(filepath.Join(dir, protocol.WindowFile(kind, result, false)))
		if reset == nil {
			return nil, err
		}
		parts = append(parts, end, reset.Scale(func(index int) float64 {
			if strings.HasPrefix(reset.Types[index].Name, "inuse_") { // not a running total
				return 0
			}
			return -1
		}))
	}
	if parts == nil {
		return nil, nil
	}
	sum, err := stacks.Merge(parts...)
	if err != nil {
		return nil, err
	}
	return sum.Keep(func(s stacks.Sample) bool { return s.Values[0] > 0 }), nil
}

// addKept adds the totals of the profiles, for comparison with the timer's own.
func addKept(timing *execution.Timing, profiles map[string]*stacks.Profile) {
	if cpu := profiles[execution.CPU]; cpu != nil {
		outsideRuntime := func(function string) bool {
			return !strings.HasPrefix(function, "runtime.") && !strings.HasPrefix(function, "internal/")
		}
		i := cpu.TypeIndex("cpu")
		timing.CPU = time.Duration(cpu.Total(i))
		timing.Background = time.Duration(cpu.Keep(negate(hasFrame(cpu, outsideRuntime))).Total(i))
	}
	if allocs := profiles[execution.Allocs]; allocs != nil {
		timing.Allocated = allocs.Total(allocs.TypeIndex("alloc_space"))
	}
}
