package concurrency

import (
	"cmp"
	"slices"
	"time"

	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/source"
)

// A Summary is the figures of a trace. Goroutines of the runtime are left out.
type Summary struct {
	Duration time.Duration `json:"duration_ns"`
	Events   int64         `json:"events"`
	Procs    int           `json:"gomaxprocs"`

	Parallelism float64 `json:"parallelism"`  // the mean number of cores in use
	SerialShare float64 `json:"serial_share"` // of Duration, with only one that could
	IdleShare   float64 `json:"idle_share"`   // with none
	Course      []Step  `json:"course"`

	Goroutines     int64 `json:"goroutines"`
	PeakGoroutines int   `json:"peak_goroutines"`
	Threads        int   `json:"threads"`

	Delay      Latency       `json:"scheduler_delay"`
	FirstDelay time.Duration `json:"first_run_delay_ns"` // part of Delay

	Groups  []Group    `json:"groups"` // those that ran longest first
	Pauses  []Activity `json:"pauses"` // by reason
	Tasks   []Activity `json:"tasks"`
	Regions []Activity `json:"regions"`
}

// A Step is one part of the course of a trace.
type Step struct {
	Start       time.Duration `json:"start_ns"`
	Running     float64       `json:"running"` // mean numbers of goroutines
	Runnable    float64       `json:"runnable"`
	Collecting  float64       `json:"collecting"`
	Utilisation float64       `json:"utilisation"` // Running and Collecting, as a share of GOMAXPROCS
	Goroutines  int           `json:"goroutines"`  // at most
	InSyscall   int           `json:"in_syscall"`
	Heap        uint64        `json:"heap_bytes"`
}

// A Group is the goroutines of one go statement.
type Group struct {
	Name  string `json:"name"` // the function that they run
	File  string `json:"file"` // of the go statement, if it is in the trace
	Line  int    `json:"line"`
	Count int64  `json:"count"`

	// Time is summed over the goroutines, by the name of a timeline.State.
	Time  map[string]time.Duration `json:"time_ns"`
	Delay Latency                  `json:"scheduler_delay"`
}

// An Activity is the pauses, tasks or regions of one name.
type Activity struct {
	Name string `json:"name"`
	Latency
}

// A Latency is a distribution of durations.
type Latency struct {
	Count int64         `json:"count"`
	Total time.Duration `json:"total_ns"`
	P50   time.Duration `json:"p50_ns"`
	P90   time.Duration `json:"p90_ns"`
	P99   time.Duration `json:"p99_ns"`
	Max   time.Duration `json:"max_ns"`
}

func latency(h timeline.Histogram) Latency {
	return Latency{h.Count, h.Time, h.Quantile(0.5), h.Quantile(0.9), h.Quantile(0.99), h.Max}
}

func (d *diagnosis) summary() Summary {
	t := d.t
	s := Summary{
		Duration: t.Duration, Events: t.Events, Procs: t.Procs,
		Parallelism: min(ratio(d.busy+t.GC.Background, t.Duration), float64(t.Procs)), IdleShare: ratio(d.idle, t.Duration), Course: d.course(),
		Threads: t.Threads,
		Tasks:   activities(t.Tasks), Regions: activities(t.Regions), Pauses: pauses(t.Pauses),
	}
	var delay timeline.Histogram
	for _, g := range d.program {
		s.Goroutines += g.Count
		s.FirstDelay += g.FirstDelay
		delay.Merge(g.Delay)
		for _, site := range g.Sites {
			s.SerialShare += ratio(site.Alone, t.Duration)
		}
		s.Groups = append(s.Groups, d.group(g))
	}
	s.Delay = latency(delay)
	// Goroutines older than the trace count as the program's until they show a stack.
	s.PeakGoroutines = min(t.PeakGoroutines, int(s.Goroutines))
	running := timeline.Running.String()
	slices.SortStableFunc(s.Groups, func(a, b Group) int { return cmp.Compare(b.Time[running], a.Time[running]) })
	return s
}

func (d *diagnosis) group(g *timeline.Group) Group {
	at := d.place(g.Created)
	group := Group{
		Name: source.Symbol(g.Function()).Short(), File: at.File, Line: at.Line, Count: g.Count,
		Time: map[string]time.Duration{}, Delay: latency(g.Delay),
	}
	for state := range timeline.NumStates {
		group.Time[state.String()] = g.Time[state]
	}
	return group
}

// courseSteps is as many as fit on a line.
const courseSteps = 60

func (d *diagnosis) course() []Step {
	var steps []Step
	for _, p := range d.t.Series.Resample(courseSteps) {
		running, runnable, collecting := p.Means()
		steps = append(steps, Step{
			Start: p.Start, Running: running, Runnable: runnable, Collecting: collecting,
			Utilisation: min((running+collecting)/float64(max(d.t.Procs, 1)), 1),
			Goroutines:  p.Goroutines, InSyscall: p.InSyscall, Heap: p.Heap,
		})
	}
	return steps
}

func activities(list []*timeline.Activity) []Activity {
	var rows []Activity
	for _, a := range list {
		rows = append(rows, Activity{a.Name, latency(a.Durations)})
	}
	return rows
}

func pauses(list []*timeline.Pause) []Activity {
	var byReason []*timeline.Activity
	for _, p := range list {
		if p.System {
			continue
		}
		i := slices.IndexFunc(byReason, func(a *timeline.Activity) bool { return a.Name == p.Reason })
		if i < 0 {
			i, byReason = len(byReason), append(byReason, &timeline.Activity{Name: p.Reason})
		}
		byReason[i].Durations.Merge(p.Durations)
	}
	return activities(byReason)
}
