package heap

import (
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
)

const mib = 1 << 20

// run returns a process on two cores that collects 100 times, at 20 ms of CPU each.
func run(length time.Duration, live func(i int) float64, goal func(live uint64) uint64) execution.Process {
	r := protocol.Report{
		Complete: true, Elapsed: length, PeakMemory: 230 * mib, FileMemory: 5 * mib,
		Footprint: protocol.Footprint{Heap: 205 * mib, Stacks: 8 * mib, Runtime: 13 * mib},
		Pauses:    []protocol.Bucket{{Low: 40e-6, High: 60e-6, Count: 199}, {Low: 1e-3, High: 1.2e-3, Count: 1}},
		Metrics: map[string]float64{
			"/sched/gomaxprocs:threads": 2, "/gc/cycles/total:gc-cycles": 100, "/gc/gomemlimit:bytes": 1 << 63,
			"/cpu/classes/gc/total:cpu-seconds": 3, "/cpu/classes/gc/mark/idle:cpu-seconds": 1,
		},
	}
	for i := 1; i <= 100; i++ {
		bytes := uint64(live(i) * mib)
		r.Heap = append(r.Heap, protocol.HeapPoint{
			At: length / 100 * time.Duration(i), Cycles: uint64(i), Live: bytes, Goal: goal(bytes), CPU: time.Duration(i) * 20 * time.Millisecond,
		})
	}
	return execution.Process{Runtime: r}
}

func twice(live uint64) uint64 { return 2 * live }

func TestFiguresOfARun(t *testing.T) {
	r := FromRun(run(10*time.Second, steady(100), twice))
	s := r.Summary
	if len(r.Findings) > 0 || s.CPUShare != 0.1 || s.Limit != 0 || s.Goal != 200*mib || s.Pauses.Count != 200 || s.Pauses.P50.Round(5*time.Microsecond) != 50*time.Microsecond {
		s.Course = nil
		t.Errorf("%+v, with findings %v", s, r.Findings)
	}
	want := Memory{Total: 230 * mib, Resident: true, Live: 100 * mib, Headroom: 105 * mib, Stacks: 8 * mib, Runtime: 12 * mib, Other: 5 * mib}
	if *s.Memory != want {
		t.Errorf("memory is %+v, want %+v", *s.Memory, want)
	}
}

func TestACycleThatMissedTheAgentsMemoryIsNotAnEmptyHeap(t *testing.T) {
	p := run(time.Second, steady(0.25), twice)
	last := &p.Runtime.Heap[len(p.Runtime.Heap)-1]
	last.Live, last.Goal = 0, 1
	if s := FromRun(p).Summary; s.Live != mib/4 || s.Goal != mib/2 || len(s.Course) != 100 {
		t.Errorf("%d bytes live, a goal of %d, and %d points", s.Live, s.Goal, len(s.Course))
	}
}

func TestMemoryThatWasNeverTouchedIsNotResident(t *testing.T) {
	p := run(time.Second, steady(100), twice)
	p.Runtime.PeakMemory = 30 * mib
	m := FromRun(p).Summary.Memory
	if sum := m.Live + m.Headroom + m.Stacks + m.Runtime + m.Other; sum != 30*mib || m.Live != 7*mib {
		t.Errorf("%+v", *m)
	}
}

func TestGrowthIsAFindingOnlyInALongRun(t *testing.T) {
	rising := func(i int) float64 { return float64(i) }
	if r := FromRun(run(time.Second, rising, twice)); !r.Summary.Growing || len(r.Findings) > 0 {
		t.Errorf("short run: growing = %v, findings %q", r.Summary.Growing, claims(r))
	}
	if r := FromRun(run(time.Minute, rising, twice)); !strings.Contains(claims(r), "keeps growing") {
		t.Errorf("long run: findings %q", claims(r))
	}
	stretched := run(time.Minute, rising, twice)
	stretched.Exit.User = time.Second
	if r := FromRun(stretched); len(r.Findings) > 0 {
		t.Errorf("short job on a busy machine: findings %q", claims(r))
	}
}

func TestThrashingExplainsTheProfilesFindingAndKeepsItsLine(t *testing.T) {
	p := run(3*time.Second, steady(100), func(uint64) uint64 { return 104 * mib })
	p.Runtime.Metrics["/gc/gomemlimit:bytes"] = 110 * mib
	merged := Merge([]finding.Finding{{Kind: finding.GCPressure, Line: 7, Share: 0.4}}, FromRun(p).Findings)
	if len(merged) != 1 || merged[0].Line != 7 || !strings.Contains(merged[0].Reason, "(GOMEMLIMIT) of 110 MiB") {
		t.Errorf("%+v", merged)
	}
}

func TestALowGOGCIsNotBlamedOnALimit(t *testing.T) {
	r := FromRun(run(3*time.Second, steady(100), func(uint64) uint64 { return 110 * mib }))
	if len(r.Findings) != 1 || !strings.HasPrefix(r.Findings[0].Advice, "Raise GOGC") || strings.Contains(r.Findings[0].Reason, "GOMEMLIMIT") {
		t.Errorf("%+v", r.Findings)
	}
}
