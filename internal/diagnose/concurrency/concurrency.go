// Package concurrency says, from an execution trace, why a program waits and
// why it does not use its cores.
//
// A trace measures elapsed time, which other processes inflate: a goroutine is
// "running" even while the kernel has set its thread aside. So each rule rests
// on counts, on medians, or on what goroutines asked for rather than what they
// got, and its comment says how it tells the program's fault from the machine's.
package concurrency

import (
	"fmt"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

// An Input is a trace and what else is known of its process.
type Input struct {
	Timeline *timeline.Timeline
	Scope    source.Scope
	CPU      time.Duration   // used by the process; 0 if unknown
	Leaks    *stacks.Profile // the runtime's goroutineleak profile, or nil
}

// A Report is the diagnosis of one trace.
type Report struct {
	Summary  Summary
	Findings []finding.Finding // costliest first
	Verdict  string            // a sentence, if there are no findings
	Warnings []finding.Warning
}

// Diagnose finds the causes of waiting in a trace.
func Diagnose(in Input) Report {
	d := newDiagnosis(in)
	// Causes come before their symptoms, which take account of them.
	for _, rule := range []func(){
		d.tinyGoroutines, d.channelHandoff, d.lockContention, d.smallIO,
		d.forcedCollections, d.collectorLoad, d.longPauses, d.threadGrowth, d.leaks,
		d.ioBound, d.schedulerDelay, d.serial,
	} {
		rule()
	}
	finding.Rank(d.findings)
	return Report{Summary: d.summary(), Findings: d.findings, Verdict: d.verdict(), Warnings: d.warnings()}
}

// enoughSamples is how many CPU samples give a rough share.
const enoughSamples = 30

type diagnosis struct {
	Input
	t       *timeline.Timeline
	program []*timeline.Group

	busy time.Duration // spent computing by the program's goroutines, together
	idle time.Duration // in which none of them had anything to do

	// stretch is how much longer computing took than the CPU time that it was
	// given: 1 on a quiet machine, or where there is no way to tell.
	stretch float64

	findings []finding.Finding
	causes   map[*timeline.Group]float64 // the least share of a major finding about each
	churning map[*timeline.Stack]bool    // where goroutines stop so often that a finding says so
}

func newDiagnosis(in Input) *diagnosis {
	d := &diagnosis{
		Input: in, t: in.Timeline, program: in.Timeline.Program(),
		idle: in.Timeline.Quiet, stretch: 1,
		causes: map[*timeline.Group]float64{}, churning: map[*timeline.Stack]bool{},
	}
	d.busy = d.t.Time(timeline.Running)
	for _, s := range d.sites(timeline.Syscall) {
		if s.Stack.InC() {
			d.busy += s.Time
		} else if quick(s) {
			d.busy += s.Time
			d.idle = max(d.idle-min(s.Quiet, s.Time), 0)
		}
	}

	// Most programs that put samples in their trace take them at the default rate.
	const samplePeriod = 10 * time.Millisecond
	cpu := in.CPU
	if cpu == 0 && d.t.Samples >= enoughSamples/3 {
		cpu = time.Duration(d.t.Samples) * samplePeriod
	}
	if cpu > 0 {
		d.stretch = max(ratio(d.busy+d.t.GC.Background+d.t.GC.Idle, cpu), 1)
	}
	return d
}

// quick reports whether the system calls at a site compute rather than wait.
// It goes by their number, since a busy machine makes a few of any kind slow.
func quick(s *timeline.Site) bool { return s.Slow.Count*10 < s.Count }

// sites returns the program's sites of one state.
func (d *diagnosis) sites(state timeline.State) []*timeline.Site {
	var sites []*timeline.Site
	for _, g := range d.program {
		for _, s := range g.Sites {
			if s.State == state {
				sites = append(sites, s)
			}
		}
	}
	return sites
}

// crowded reports whether the machine is known to have been short of cores.
func (d *diagnosis) crowded() bool { return d.stretch >= 1.5 }

// stretched returns what a duration on a quiet machine becomes on this one.
func (d *diagnosis) stretched(t time.Duration) time.Duration {
	return time.Duration(float64(t) * d.stretch)
}

// majorShare is the size from which a cause is taken to account for the other
// troubles of the goroutines that it affects.
const majorShare = 0.15

// add records a finding about some groups. If an earlier finding is the major
// cause of their trouble, this one is its symptom and ranks just below it.
func (d *diagnosis) add(f finding.Finding, at place, groups ...*timeline.Group) {
	f.File, f.Line, f.Function = at.File, at.Line, at.name()
	f.Share = min(f.Share, 1)
	for _, g := range groups {
		if cause, ok := d.causes[g]; ok {
			f.Share = min(f.Share, cause*0.99)
		}
	}
	d.findings = append(d.findings, f)
}

// addCause is like add, for a finding that can have symptoms.
func (d *diagnosis) addCause(f finding.Finding, at place, groups ...*timeline.Group) {
	d.add(f, at, groups...)
	if share := d.findings[len(d.findings)-1].Share; f.Share >= majorShare {
		for _, g := range groups {
			d.causes[g] = share
		}
	}
}

func (d *diagnosis) warnings() []finding.Warning {
	var warnings []finding.Warning
	warn := func(kind, format string, args ...any) {
		warnings = append(warnings, finding.Warningf(kind, format, args...))
	}
	if d.t.Duration < leastSerial && len(d.findings) == 0 {
		warn("short-trace", "The trace covers only %s, which is too little to show most problems.", unit.Duration(d.t.Duration))
	}
	if d.crowded() {
		warn("busy-machine", "Running goroutines had a core for only %s of the time: the machine was busy, or GOMAXPROCS is above the CPU quota. Times are longer than they would be alone.", unit.Percent(1/d.stretch))
	}
	return warnings
}

func (d *diagnosis) verdict() string {
	switch idle := ratio(d.idle, d.t.Duration); {
	case len(d.findings) > 0:
		return ""
	case d.t.Duration < leastSerial:
		return "No findings."
	case idle >= 0.5:
		return fmt.Sprintf("No findings. The program had nothing to run for %s of the trace%s.", unit.Percent(idle), d.longestIdle())
	case d.t.Procs == 1:
		return "No findings. With GOMAXPROCS at 1, the trace cannot show how the program would use more cores."
	}
	return "No findings: nothing keeps the goroutines from the cores. To go faster, make the work cheaper; a CPU profile shows where."
}

// longestIdle names the sleep or I/O of the user's that covers the most idle time.
func (d *diagnosis) longestIdle() string {
	lines, states := weights{}, map[place]timeline.State{}
	for _, state := range []timeline.State{timeline.Sleep, timeline.Network, timeline.Syscall} {
		for _, s := range d.sites(state) {
			if at := d.place(s.Stack); d.own(s.Stack) >= 0 && s.Quiet > d.idle/2 {
				lines[at], states[at] = float64(s.QuietSum), state
			}
		}
	}
	if at := lines.heaviest(); at.File != "" {
		return fmt.Sprintf(", and %s was waiting (%s) for most of that", at, states[at])
	}
	return ""
}

func ratio[N time.Duration | int64 | int](part, whole N) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

func mean(t timeline.Tally) time.Duration { return t.Time / time.Duration(max(t.Count, 1)) }
