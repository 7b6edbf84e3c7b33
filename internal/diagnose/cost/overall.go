package cost

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/unit"
)

const (
	heavyCollection = 0.25 // of CPU
	enoughSamples   = 100  // for a share to be right within ten points
)

// gcPressure reports a busy collector, and the lines that allocate most. Its time
// is already in the findings on allocation, so this symptom ranks just behind the
// first such line's, unless more of it comes from lines too small to report.
func (d *diagnoser) gcPressure(causes []*cause) []finding.Finding {
	l := d.ledger
	share := ratio(l.Collection, l.Total.CPU)
	weight := func(a *attribute.Account) float64 { return a.Bytes }
	if l.Total.Bytes == 0 {
		weight = func(a *attribute.Account) float64 { return a.Malloc }
	}
	var allocators attribute.Tally[attribute.Place]
	for _, a := range l.Accounts {
		allocators.Add(a.Place, weight(a))
	}
	forced := slices.ContainsFunc(causes, func(c *cause) bool { return c.kind == finding.GCPressure })
	if share < heavyCollection || share*l.Total.Samples < 2*leastSamples || allocators.Sum() == 0 || forced {
		return nil
	}
	top := slices.MaxFunc(l.ByLine[allocators.Top()], func(a, b *attribute.Account) int { return cmp.Compare(weight(a), weight(b)) })
	// It has no line of its own, since the line that allocates has its finding already.
	f := finding.Finding{Kind: finding.GCPressure, Cost: unit.Percent(share) + " of CPU in GC", Remedy: "allocate-less"}
	for _, at := range allocators.Ranked()[:min(len(allocators), 3)] {
		site := d.site("allocated at", at, l.ByLine[at][0].Foreign)
		if site.Share = allocators[at] / cmp.Or(l.Total.Bytes, allocators.Sum()); site.Share >= 0.1 || len(f.Sites) == 0 {
			f.Sites = append(f.Sites, site)
		}
	}
	f.Summary = "Garbage collection: " + f.Cost
	f.Reason = "This is all the garbage collector's work, which the other findings share out"
	if d.Summary != nil && !d.Summary.Remote && !d.Summary.Outside {
		t := d.Summary.Totals()
		f.Reason += fmt.Sprintf(": it ran %d times, for %s allocated", t.GCCycles, unit.Bytes(t.Allocated))
	}
	// The collector's own figures leave that part out, and would seem to disagree.
	if idle := d.MetricShare("/cpu/classes/gc/mark/idle:cpu-seconds", "/cpu/classes/gc/total:cpu-seconds"); idle >= 0.25 {
		f.Reason += fmt.Sprintf(". Of that work, %s was done on cores that were otherwise idle", unit.Percent(idle))
	}
	f.Reason += "."
	f.Advice = "Allocate less, starting at those lines. If there is memory to spare, a higher GOGC makes collections rarer; \"whet tune\" finds the setting."
	if d.ForcedShare() >= 0.5 && d.Summary.Processes[0].Benchmark == "" {
		f.Advice = "Most of these collections were forced by runtime.GC or debug.FreeOSMemory: remove those calls first. " + f.Advice
	}
	if l.Total.LiveAtPeak >= 4*leastRetained {
		f.Advice += fmt.Sprintf(" Each cycle follows every pointer in a live heap of up to %s, so data with fewer pointers helps too.", unit.Bytes(l.Total.LiveAtPeak))
	}
	var charged, leading float64
	for _, c := range causes {
		charged += ratio(c.GC, l.Total.CPU)
		if slices.Contains(c.accounts, top) {
			leading = max(leading, c.share)
		}
	}
	f.Share = min(share, max(math.Nextafter(leading, 0), ratio(l.Background, l.Total.CPU)-charged))
	return []finding.Finding{f}
}

func (d *diagnoser) verdict(findings []finding.Finding) string {
	switch {
	case slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Kind != finding.Compute }):
		return ""
	case d.mostlyWaited():
		return "The program mostly waited, and nothing in its CPU time or memory stands out."
	case len(findings) > 0:
		return "The time goes to plain computation. No cost of I/O, allocation, maps or locks stands out."
	case d.ledger.Total.Samples >= enoughSamples:
		return "No line stands out: the time is spread thinly, or spent in the runtime."
	}
	return "No line stands out in what was recorded."
}

// remainder says what the time that no cause explains goes to, if that is most
// of it. A large program can spend much on allocation, and little on any one line.
func (d *diagnoser) remainder(causes []*cause) string {
	const most, least = 0.5, 0.05
	total := &d.ledger.Total
	reported := map[*attribute.Account]float64{}
	for _, c := range causes {
		for _, p := range c.parts {
			reported[p.account] += p.time
		}
	}
	var rest attribute.Tally[string]
	for _, a := range d.ledger.Accounts {
		rest.Add(family(d.kindOf(a)), max(a.Time()-reported[a], 0))
	}
	if total.Samples < enoughSamples || ratio(rest.Sum(), total.CPU) < most {
		return ""
	}
	var parts []string
	for _, name := range rest.Ranked() {
		if share := rest[name] / total.CPU; share >= least {
			parts = append(parts, unit.Percent(share)+" "+name)
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return fmt.Sprintf("%s of %s is spread over lines too small to report: %s. \"whet top --cum\" shows it by caller. ",
		unit.Percent(rest.Sum()/total.CPU), d.measure(), strings.Join(parts, ", "))
}

func family(kind finding.Kind) string {
	switch kind {
	case finding.HeapEscape, finding.Allocation, finding.SliceGrowth, finding.StringConcat, finding.Conversion:
		return "allocation"
	case finding.MapAccess, finding.MapGrowth:
		return "maps"
	case finding.SmallIO, finding.Syscall:
		return "system calls"
	case finding.Compute, "":
		return "computation"
	}
	return string(kind)
}

func (d *diagnoser) basis(causes []*cause) string {
	basis := d.remainder(causes)
	if n := d.ledger.Total.Samples; n > 0 && d.measure() == "CPU" {
		// The widest 95% interval of a binomial share.
		basis += fmt.Sprintf("CPU shares are estimates from %s, good to about ±%.0f points. ", unit.Plural(int(n), "sample"), math.Ceil(98/math.Sqrt(n)))
	}
	switch {
	case d.Summary != nil && d.Summary.ExactAllocations:
		basis += "Every allocation was recorded. "
	case d.ledger.Total.Bytes > 0:
		basis += "Memory by line is a sampled estimate. "
	}
	if len(d.ledger.Total.ByBenchmark) > 1 {
		basis += "Each benchmark counts equally. "
	}
	if untimed := d.untimed(); untimed > 0 {
		basis += fmt.Sprintf("%s of untimed set-up is left out. ", unit.Duration(untimed))
	}
	if wall, _ := d.busyTime(); d.terminalTime() > wall/3 {
		basis += fmt.Sprintf("The program waited about %s for the terminal. ", unit.Duration(d.terminalTime()))
	}
	return basis[:max(len(basis)-1, 0)]
}

func (d *diagnoser) untimed() (total time.Duration) {
	if d.Summary != nil {
		for _, p := range d.Summary.Processes {
			total += p.Untimed
		}
	}
	return total
}

// busyTime returns the wall and CPU time that the CPU profile covers.
func (d *diagnoser) busyTime() (wall, cpu time.Duration) {
	if d.Summary != nil {
		t := d.Summary.Totals()
		return t.Wall, t.CPU
	}
	if p := d.Profiles[execution.CPU]; p != nil && d.measure() == "CPU" {
		return p.Duration, time.Duration(d.ledger.Total.CPU)
	}
	return 0, 0
}

func (d *diagnoser) usedLittleCPU() bool {
	wall, cpu := d.busyTime()
	return wall >= 100*time.Millisecond && cpu < wall/3
}

func (d *diagnoser) mostlyWaited() bool {
	wall, cpu := d.busyTime()
	return d.usedLittleCPU() && d.terminalTime() < (wall-cpu)/2 && !d.crowdedOut()
}

// crowdedOut reports whether other processes kept the program from the cores:
// the runtime had work to run for most of the time, and the kernel kept taking
// the core away. The first alone is also true of short waits for a disk.
func (d *diagnoser) crowdedOut() bool {
	const longestTurn = 50 * time.Millisecond // that others get for each switch
	if d.Summary == nil || !d.usedLittleCPU() {
		return false
	}
	var wanted float64
	var switches int64
	for _, p := range d.Summary.Processes {
		wanted += p.Runtime.Metrics["/cpu/classes/total:cpu-seconds"] - p.Runtime.Metrics["/cpu/classes/idle:cpu-seconds"]
		switches += p.Exit.InvoluntarySwitches
	}
	wall, cpu := d.busyTime()
	return wanted > wall.Seconds()*2/3 && time.Duration(switches)*longestTurn > wall-cpu
}

// terminalTime returns the time spent on a person's typing or a screen's pace,
// which is no fault of the program's.
func (d *diagnoser) terminalTime() (total time.Duration) {
	if d.Summary != nil {
		for _, p := range d.Summary.Processes {
			total += p.Terminal
		}
	}
	return total
}

func (d *diagnoser) doubts() []finding.Warning {
	var warnings []finding.Warning
	wall, cpu := d.busyTime()
	outside := d.Summary != nil && d.Summary.Outside
	if d.mostlyWaited() && outside {
		warnings = append(warnings, finding.Warningf("mostly-waiting",
			"The program used only %s of CPU in %s: it mostly waited, or the machine was busy. Waits can be seen only from inside, so give \"whet run\" the main package, or --trace and the URL of the program's net/http/pprof.",
			unit.Duration(cpu), unit.Duration(wall)))
	} else if d.mostlyWaited() {
		warnings = append(warnings, finding.Warningf("mostly-waiting",
			"The program mostly waited: it used %s of CPU in %s, so its CPU profile explains little of its time. \"whet run --trace\" shows what it waited for.",
			unit.Duration(cpu), unit.Duration(wall)))
	}
	if d.crowdedOut() {
		warnings = append(warnings, finding.Warningf("busy-machine",
			"The program was ready to run but got only %s of CPU in %s: the machine was busy, or has a CPU quota. Times are longer than they would be alone.",
			unit.Duration(cpu), unit.Duration(wall)))
	}
	if d.Profiles[execution.CPU] == nil {
		return warnings
	}
	if n := d.ledger.Total.Samples; n < enoughSamples && d.measure() == "CPU" {
		remedy := "Give the program more work, enough"
		if outside {
			remedy = "Give the program more work or a longer --duration, enough"
		}
		if d.Summary != nil && len(d.Summary.Processes) > 0 && d.Summary.Processes[0].Benchmark != "" {
			remedy = "Raise --benchtime, enough"
		}
		warnings = append(warnings, finding.Warningf("few-samples",
			"Too few samples: with %s the CPU shares are rough. %s for a second or two of CPU time.", unit.Plural(int(n), "sample"), remedy))
	}
	complete := d.Summary != nil && !slices.ContainsFunc(d.Summary.Processes, func(p execution.Process) bool {
		return !p.Runtime.Complete || p.Runtime.CPUTaken
	})
	if sampled := time.Duration(d.ledger.Total.CPU) + d.untimed(); complete && cpu > 500*time.Millisecond && sampled < cpu/2 {
		warnings = append(warnings, finding.Warningf("unsampled-cpu",
			"The samples account for %s of %s of CPU. The rest was used by child processes, or the system missed samples, as a busy one does.",
			unit.Duration(sampled), unit.Duration(cpu)))
	}
	return warnings
}
