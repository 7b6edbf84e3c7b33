package heap

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/read/gclog"
)

// A process is a simulated program on four cores, paced as the runtime would.
type process struct {
	cycles int
	rate   float64             // MB allocated each second
	live   func(i int) float64 // MB after cycle i
	limit  float64             // on the goal, in MB; 0 for none
	pause  float64             // ms; 0.05 if 0
	suffix string
}

func (p process) log() string {
	const markRate = 1000 // MB each CPU second
	var out strings.Builder
	at, live := 0.0, p.live(0)
	for i := 1; i <= p.cycles; i++ {
		goal := max(2*live, 4)
		if p.limit > 0 {
			goal = max(min(goal, p.limit), live+1)
		}
		mark := p.live(i) / markRate * 1e3
		at += max((goal-live)/p.rate, mark/2e3)
		live = min(p.live(i), goal)
		fmt.Fprintf(&out, "gc %d @%.3fs 1%%: %.3f+%.3f+0.01 ms clock, 0.04+0/%.3f/0+0.04 ms cpu, %d->%d->%d MB, %d MB goal, 2 MB stacks, 1 MB globals, 4 P%s\n",
			i, at, max(p.pause, 0.05), mark/2, mark, int(goal), int(goal), int(live), int(goal), p.suffix)
	}
	return out.String()
}

func steady(mb float64) func(int) float64 { return func(int) float64 { return mb } }

func diagnose(t *testing.T, text string) Report {
	t.Helper()
	log, err := gclog.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return FromLog(log)
}

func claims(r Report) string {
	var list []string
	for _, f := range r.Findings {
		list = append(list, string(f.Kind)+": "+f.Summary)
	}
	return strings.Join(list, "; ")
}

func TestEachTroubleIsNamedAndHealthIsNot(t *testing.T) {
	const (
		growing   = "retained-memory: the live heap keeps growing"
		thrashing = "gc-pressure: the collector is thrashing against a memory limit"
	)
	for name, c := range map[string]struct {
		process
		want string
	}{
		"steady":          {process{cycles: 100, rate: 50, live: steady(100)}, ""},
		"warming up":      {process{cycles: 100, rate: 50, live: func(i int) float64 { return min(10+10*float64(i), 300) }}, ""},
		"one step up":     {process{cycles: 100, rate: 50, live: func(i int) float64 { return 100 + 100*float64(i/60) }}, ""},
		"sawtooth":        {process{cycles: 119, rate: 50, live: func(i int) float64 { return 50 + 5*float64(i%20) }}, ""},
		"roomy limit":     {process{cycles: 100, rate: 20, live: steady(100), limit: 140}, ""},
		"busy machine":    {process{cycles: 100, rate: 50, live: steady(100), pause: 12}, ""},
		"leak":            {process{cycles: 100, rate: 50, live: func(i int) float64 { return 20 + 2*float64(i) }}, growing},
		"slow leak":       {process{cycles: 400, rate: 50, live: func(i int) float64 { return 500 + float64(i)/4 + 30*float64(i%3) }}, growing},
		"keeps it all":    {process{cycles: 9, rate: 50, live: func(i int) float64 { return 2 * math.Pow(1.9, float64(i)) }}, growing},
		"tight limit":     {process{cycles: 100, rate: 200, live: steady(100), limit: 105}, thrashing},
		"fast allocation": {process{cycles: 100, rate: 900, live: steady(20)}, "gc-pressure: the garbage collector is seldom at rest"},
		"forced":          {process{cycles: 100, rate: 900, live: steady(20), suffix: " (forced)"}, "gc-pressure: the program forces garbage collections"},
		"throttled":       {process{cycles: 100, rate: 50, live: steady(100), pause: 80}, "long-pause: the collector stops the world for too long"},
	} {
		if got := claims(diagnose(t, c.log())); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNoiseIsNotGrowth(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		p := process{cycles: 20 + rng.IntN(200), rate: 50, live: func(int) float64 { return 100 + 80*rng.Float64() }}
		if diagnose(t, p.log()).Summary.Growing {
			t.Errorf("seed %d: a heap that only fluctuates is said to grow", seed)
		}
	}
}

func TestFigures(t *testing.T) {
	text := process{cycles: 100, rate: 50, live: steady(100)}.log()
	lines := strings.SplitAfter(text, "\n")
	for name, text := range map[string]string{
		"whole":   text,
		"tail":    strings.Join(lines[60:], ""),
		"gap":     strings.Join(lines[1:20], "") + strings.Join(lines[70:], ""),
		"restart": text + process{cycles: 100, rate: 50.1, live: steady(100)}.log(),
	} {
		s := diagnose(t, text).Summary
		// A cycle of 100 ms of CPU every 2 s, on four cores.
		if math.Abs(s.CPUShare-0.0125) > 0.0005 || math.Abs(s.AllocationRate/(50<<20)-1) > 0.02 ||
			s.Live != 100<<20 || s.Goal != 200<<20 || s.Pauses.Max != 50*time.Microsecond || s.Cycles != int64(strings.Count(text, "\n")) {
			s.Course, s.Processes = nil, nil
			t.Errorf("%s: %+v", name, s)
		}
		if want := (Memory{Total: 203 << 20, Live: 100 << 20, Headroom: 100 << 20, Stacks: 2 << 20, Other: 1 << 20}); *s.Memory != want {
			t.Errorf("%s: memory %+v", name, *s.Memory)
		}
	}
}

func TestRestartsAreJudgedApart(t *testing.T) {
	small, large := process{cycles: 30, rate: 50, live: steady(50)}, process{cycles: 30, rate: 50, live: steady(400)}
	if r := diagnose(t, small.log()+large.log()); claims(r) != "" || len(r.Summary.Processes) != 2 {
		t.Errorf("two steady processes: %q, %d processes", claims(r), len(r.Summary.Processes))
	}
	leak := process{cycles: 50, rate: 50, live: func(i int) float64 { return 20 + 4*float64(i) }}
	if r := diagnose(t, strings.Repeat(leak.log(), 3)); len(r.Findings) != 1 || !r.Summary.Growing {
		t.Errorf("a leak that restarts: %q", claims(r))
	}
}
