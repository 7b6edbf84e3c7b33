package heap

import (
	"math"
	"slices"
	"time"

	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/timeline"
)

// longRun is the length from which a growing heap is a finding. A short run
// that grows is usually loading its input.
const longRun = 10 * time.Second

// FromRun diagnoses the metrics of one process. It finds only what a profile or
// a trace cannot see; [Merge] adds that to their findings.
func FromRun(p execution.Process) Report {
	r := p.Runtime
	seconds := func(name string) time.Duration {
		return time.Duration(r.Metrics["/cpu/classes/gc/"+name+":cpu-seconds"] * 1e9)
	}
	procs := time.Duration(r.Metrics["/sched/gomaxprocs:threads"])
	s := Summary{
		Duration: r.Elapsed, capacity: r.Elapsed * procs,
		Cycles: int64(r.Metrics["/gc/cycles/total:gc-cycles"]), Forced: int64(r.Metrics["/gc/cycles/forced:gc-cycles"]),
		CPU: seconds("total") - seconds("mark/idle"), Assist: seconds("mark/assist"),
		Pauses:    pausesOf(histogramOf(r.Pauses)),
		Allocated: uint64(r.Metrics["/gc/heap/allocs:bytes"]),
		Limit:     bounded(r.Metrics["/gc/gomemlimit:bytes"]),
	}
	var points []Point
	for _, h := range r.Heap {
		// The agent subtracts its own memory, and leaves 0 if a cycle saw only part of that.
		if n := len(points); h.Live == 0 && n > 0 {
			h.Live, h.Goal = points[n-1].Live, points[n-1].Goal
		}
		points = append(points, Point{
			At: h.At, Live: h.Live, Goal: bounded(float64(h.Goal)),
			cycles: int64(h.Cycles), cpu: h.CPU, capacity: h.At * procs,
		})
	}
	if points == nil { // from a whet that did not follow the heap
		points = []Point{{At: r.Elapsed, Live: uint64(r.Metrics["/gc/heap/live:bytes"]), Goal: bounded(r.Metrics["/gc/heap/goal:bytes"])}}
	}
	t := s.finish(points)
	s.Memory = split(p, &s)

	report := Report{Summary: s}
	if t.squeeze != nil {
		report.Findings = append(report.Findings, t.squeeze.finding(&s, true))
	}
	// A busy machine stretches a short job. One that ends by itself must have worked for that long.
	shortJob := !p.Stopped && !p.Interrupted && p.Exit.Status == 0 && p.Exit.CPU() > 0 && p.Exit.CPU() < longRun
	if t.growth != nil && s.Duration >= longRun && !shortJob {
		report.Findings = append(report.Findings, t.growth.finding(&s))
	}
	return report
}

// Merge adds a run's findings to those of its profiles or its trace. Where they
// are about the same thing, the run knows the cause and the others the line.
func Merge(findings, ofRun []finding.Finding) []finding.Finding {
	findings = slices.Clone(findings)
	for _, f := range ofRun {
		i := slices.IndexFunc(findings, func(g finding.Finding) bool {
			return g.Kind == f.Kind || g.Kind == finding.GCAssist && f.Kind == finding.GCPressure
		})
		switch {
		case i < 0:
			findings = append(findings, f)
		case f.Kind == finding.RetainedMemory && findings[i].Remedy == "stream": // it was let go of by the end
		case f.Kind == finding.RetainedMemory:
			findings[i].Notes = append(slices.Clip(findings[i].Notes), f.Reason)
		default:
			g := &findings[i]
			g.Kind, g.Summary, g.Reason, g.Advice, g.Notes = f.Kind, f.Summary, f.Reason, f.Advice, nil
		}
	}
	finding.Rank(findings)
	return findings
}

// bounded returns 0 for the vast sizes that stand for no bound.
func bounded(bytes float64) uint64 {
	if bytes >= 1<<52 {
		return 0
	}
	return uint64(bytes)
}

// histogramOf takes each event to lie in the middle of its bucket.
func histogramOf(buckets []protocol.Bucket) (h timeline.Histogram) {
	for _, b := range buckets {
		h.AddMany(time.Duration((b.Low+math.Min(b.High, 2*b.Low+1e-6))/2*1e9), int64(b.Count))
	}
	return h
}

// split divides peak resident memory. The runtime counts what it has mapped,
// which need not all have been touched, so the surest parts are taken first.
func split(p execution.Process, s *Summary) *Memory {
	mapped := p.Runtime.Footprint
	if p.PeakMemory() <= 0 || mapped.Heap == 0 {
		return nil
	}
	m := &Memory{Total: uint64(p.PeakMemory()), Resident: true}
	left := less(m.Total, uint64(p.Runtime.FileMemory))
	take := func(bytes uint64) uint64 {
		bytes = min(bytes, left)
		left -= bytes
		return bytes
	}
	live := min(s.PeakLive, mapped.Heap)
	// With no collection since the program turned them off, nothing is known to be garbage.
	if off := p.Runtime.Metrics["/gc/gogc:percent"] > math.MaxInt32 && s.Limit == 0 && s.Forced == 0; off || s.Cycles == 0 {
		live = uint64(p.Runtime.Metrics["/memory/classes/heap/objects:bytes"])
	}
	// Of the runtime's own mappings, a few megabytes of tables lie mostly untouched.
	const untouched = 3 << 20
	m.Stacks, m.Runtime = take(mapped.Stacks), take(max(less(mapped.Runtime, untouched), mapped.Runtime/4))
	m.Live, m.Headroom = take(live), take(less(mapped.Heap, live))
	m.Runtime += take(less(mapped.Runtime, m.Runtime))
	m.Other = m.Total - m.Live - m.Stacks - m.Headroom - m.Runtime
	return m
}
