package main

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/flow/compare"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
)

// An answer holds what the table needs from any command's JSON.
type answer struct {
	Findings []struct{ Kind, Rule, Function, Cost string }
	Warnings []finding.Warning

	Decisions, Notes []decision

	Benchmarks []struct {
		Name    string
		Metrics []metric
	}
	Scaling   []compare.Scaling
	Growth    []compare.Growth
	Rivalries []compare.Rivalry
	Rankings  []compare.Ranking

	Load *struct {
		Rate    float64
		Latency struct{ P99 time.Duration } `json:"latency_ns"`
	}
	Tail *struct{ Verdict string }

	Fixes     []struct{ Rule, Status string }
	Confirmed []struct{ Change stats.Change }
}

type decision struct{ Kind, Function string }

type metric struct {
	Unit    string
	Samples []struct{ Median float64 }
	Change  stats.Change
}

// statements puts each thing that whet said into a few words.
func (a answer) statements() []string {
	var said []string
	say := func(format string, args ...any) { said = append(said, fmt.Sprintf(format, args...)) }
	if a.Findings != nil && len(a.Findings) == 0 {
		say("no findings")
	}
	for _, f := range a.Findings {
		if f.Cost != "" {
			f.Cost = " (" + f.Cost + ")"
		}
		say("`%s` in %s%s", cmp.Or(f.Rule, f.Kind), f.Function, f.Cost)
	}
	for _, w := range a.Warnings {
		if name := regexp.MustCompile(`Benchmark(\w+)`).FindStringSubmatch(w.Message); name != nil {
			say("`%s`: %s", w.Kind, name[1])
		}
	}
	times := map[decision]int{}
	decisions := slices.Concat(a.Decisions, a.Notes)
	for _, d := range decisions {
		times[d]++
	}
	for _, d := range decisions {
		say("%s`%s` in %s", strings.TrimPrefix(fmt.Sprint(times[d], " "), "1 "), d.Kind, d.Function)
	}
	if a.Load != nil {
		say("p99 %s at %.0f a second", unit.Duration(a.Load.Latency.P99), a.Load.Rate)
	}
	if a.Tail != nil {
		claim, _, _ := strings.Cut(a.Tail.Verdict, ". ")
		say("%q", claim)
	}
	return append(said, a.shapes()...)
}

func (a answer) shapes() (said []string) {
	family := func(name string) string { return path.Base(path.Dir(name)) }
	for _, s := range a.Scaling {
		if s.Negative {
			said = append(said, fmt.Sprintf("slows down, to %.2f of its speed on %d cores", s.Speedups[len(s.Speedups)-1], s.Procs[len(s.Procs)-1]))
		}
	}
	for _, g := range a.Growth {
		said = append(said, family(g.Name)+" grows as "+cmp.Or(g.Order, fmt.Sprintf("n^%.1f", g.Power)))
	}
	for _, r := range a.Rivalries {
		reach := "wherever they differ"
		if len(r.Crossings) > 0 {
			reach = fmt.Sprintf("up to n=%.0f", r.Crossings[0])
		}
		said = append(said, fmt.Sprintf("%s leads %s %s", family(r.First), family(r.Second), reach))
	}
	for _, r := range a.Rankings {
		var places []string
		for _, p := range r.Places {
			places = append(places, fmt.Sprintf("%s %.1f× (%s)", p.Name, p.Ratio, unit.Plural(int(p.Allocs+0.5), "allocation")))
		}
		said = append(said, strings.Join(places, ", "))
	}
	return said
}

// repair sums up an answer of whet fix, by its largest confirmed gain.
func (a answer) repair() string {
	var kept []string
	for _, f := range a.Fixes {
		if rule := "`" + f.Rule + "`"; f.Status == "kept" && !slices.Contains(kept, rule) {
			kept = append(kept, rule)
		}
	}
	switch {
	case len(a.Fixes) == 0:
		return "No rule applies"
	case len(kept) == 0:
		return "Nothing kept"
	}
	best := a.Confirmed[0].Change
	for _, c := range a.Confirmed {
		if c.Change.Percent < best.Percent {
			best = c.Change
		}
	}
	return speedUp(best) + " by " + strings.Join(kept, ", ")
}
