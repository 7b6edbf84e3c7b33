package heap

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/gclog"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/unit"
)

// FromLog diagnoses a gctrace log. Of several processes, it adds up the totals,
// takes the heap of the largest, and reports each kind of trouble at its worst.
func FromLog(log *gclog.Log) Report {
	var r Report
	var pauses timeline.Histogram
	var processes []Summary
	for i, p := range log.Processes {
		s, findings := diagnoseProcess(p, &pauses)
		processes = append(processes, s)
		for _, f := range findings {
			if len(log.Processes) > 1 {
				f.Notes = append(f.Notes, fmt.Sprintf("This is process %d of the %d in the log%s.", i+1, len(log.Processes), named(p.Source)))
			}
			r.Findings = append(r.Findings, f)
		}
	}
	finding.Rank(r.Findings)
	seen := map[string]bool{}
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		again := seen[f.Summary]
		seen[f.Summary] = true
		return again
	})

	r.Summary = processes[0]
	if len(processes) > 1 {
		r.Summary = total(processes)
		r.Summary.Pauses = pausesOf(pauses)
	}
	if r.Summary.Unread = log.Unread; log.Unread > 0 {
		r.Warnings = append(r.Warnings, finding.Warningf("unread-lines",
			"%s could not be read, the first at line %d. Other output may have been written into the middle, or the line cut short.",
			unit.Plural(log.Unread, "gctrace line"), log.FirstUnread))
	}
	return r
}

func named(source string) string {
	if source == "" {
		return ""
	}
	return " (" + source + ")"
}

func total(processes []Summary) Summary {
	largest := slices.MaxFunc(processes, func(a, b Summary) int { return cmp.Compare(a.PeakLive, b.PeakLive) })
	sum := Summary{Live: largest.Live, PeakLive: largest.PeakLive, Goal: largest.Goal, Memory: largest.Memory, Processes: processes}
	for _, s := range processes {
		sum.Duration += s.Duration
		sum.Cycles += s.Cycles
		sum.Forced += s.Forced
		sum.CPU += s.CPU
		sum.Assist += s.Assist
		sum.Allocated += s.Allocated
		sum.capacity += s.capacity
		sum.Growing, sum.Thrashing = sum.Growing || s.Growing, sum.Thrashing || s.Thrashing
	}
	sum.rates()
	return sum
}

func diagnoseProcess(p *gclog.Process, allPauses *timeline.Histogram) (Summary, []finding.Finding) {
	s := Summary{Source: p.Source, Cycles: int64(len(p.Cycles)), Memory: new(Memory)}
	var pauses timeline.Histogram
	points := make([]Point, len(p.Cycles))
	var before gclog.Cycle // the zero cycle is the start of the process
	for i, c := range p.Cycles {
		pauses.Add(c.Pauses[0])
		pauses.Add(c.Pauses[1])
		if c.Forced {
			s.Forced++
		}
		// Rates leave out the stretches whose lines are missing.
		if c.Number == before.Number+1 {
			elapsed := max(c.End()-before.End(), 0)
			s.Duration += elapsed
			s.capacity += elapsed * time.Duration(c.Procs)
			s.CPU += c.PauseCPU + c.AssistCPU + c.BackgroundCPU
			s.Assist += c.AssistCPU
			s.Allocated += less(c.HeapEnd, before.Live)
			if i > 0 {
				points[i-1].Goal = c.Goal
			}
		}
		points[i] = Point{At: c.End(), Live: c.Live, cycles: int64(i), cpu: s.CPU, capacity: s.capacity}
		if size := max(c.HeapEnd, c.Live) + c.Stacks + c.Globals; size > s.Memory.Total {
			*s.Memory = Memory{Total: size, Live: c.Live, Headroom: less(c.HeapEnd, c.Live), Stacks: c.Stacks, Other: c.Globals}
		}
		before = c
	}
	allPauses.Merge(pauses)
	s.Pauses = pausesOf(pauses)
	t := s.finish(points)
	s.Goal = before.Goal

	var findings []finding.Finding
	if t.growth != nil {
		findings = append(findings, t.growth.finding(&s))
	}
	if t.squeeze != nil {
		findings = append(findings, t.squeeze.finding(&s, false))
	} else if f, ok := pressure(&s); ok {
		findings = append(findings, f)
	}
	if f, ok := longPauses(&s, pauses); ok {
		findings = append(findings, f)
	}
	return s, findings
}

func pausesOf(h timeline.Histogram) Pauses {
	return Pauses{h.Count, h.Time, h.Quantile(0.5), h.Quantile(0.99), h.Max}
}

// pressure finds a collector that takes much of the machine. While it marks it
// aims at a quarter of the cores, so a tenth means that it is seldom at rest.
func pressure(s *Summary) (finding.Finding, bool) {
	const leastCycles, leastShare, leastAssist = 10, 0.1, 0.1
	f := finding.Finding{
		Kind: finding.GCPressure, Share: s.CPUShare, Cost: unit.Percent(s.CPUShare) + " of the cores",
		Summary: "the garbage collector is seldom at rest",
		Reason: fmt.Sprintf("The program allocates %s a second over a live heap of up to %s, so the collector ran every %s.",
			unit.Bytes(s.AllocationRate), unit.Bytes(s.PeakLive), unit.Duration(s.Duration/time.Duration(s.Cycles))),
		Advice: "Allocate less: whet run names the lines. If there is memory to spare, raise GOGC; whet tune finds by how much.",
	}
	if s.Forced*2 > s.Cycles {
		f.Summary = "the program forces garbage collections"
		f.Reason = fmt.Sprintf("The program forced %d of the %d collections, with runtime.GC or debug.FreeOSMemory.", s.Forced, s.Cycles)
		f.Advice = "Remove the calls and let the runtime pace itself. To bound memory, set GOMEMLIMIT."
	} else if s.AssistShare >= leastAssist {
		f.Notes = []string{fmt.Sprintf("Goroutines that outran it were made to mark for it, in assists that took %s of the cores and delay whatever they were doing.", unit.Percent(s.AssistShare))}
	}
	return f, s.Cycles >= leastCycles && s.CPUShare >= leastShare
}

// longPauses allows for the few time slices by which a busy machine delays a thread.
func longPauses(s *Summary, pauses timeline.Histogram) (finding.Finding, bool) {
	long := pauses.AtLeast(20 * time.Millisecond)
	return finding.Finding{
		Kind: finding.LongPause, Share: share(pauses.Time, s.Duration),
		Cost:    "pauses of up to " + unit.Duration(pauses.Max),
		Summary: "the collector stops the world for too long",
		Reason: fmt.Sprintf("%d of %s stopped the world for 20 ms or more. The collector's own work in a pause takes well under a millisecond, so it was waiting for a thread to stop.",
			long.Count, unit.Plural(int(pauses.Count), "pause")),
		Advice: "Look for a CPU quota below GOMAXPROCS, an overloaded machine or swapping, and for copies of very large slices, which cannot be interrupted. A trace shows which goroutine was last to stop.",
	}, pauses.Max >= 50*time.Millisecond || long.Count >= 3 && long.Count*10 >= pauses.Count
}
