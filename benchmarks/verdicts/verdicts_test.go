// Package verdicts measures how often whet, and the textbook method beside it,
// are right about a known change. Each iteration is one suite of trials:
//
//	go test ./benchmarks/verdicts -bench . -benchtime 5x -timeout 0
package verdicts

import (
	"bytes"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/whet/whet/benchmarks/internal/neighbour"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/read/benchlog"
	"github.com/whet/whet/internal/stats"
)

var movedBudget = flag.Duration("moved-budget", time.Second, "the budget of each benchmark when code has only moved")

func TestMain(m *testing.M) { neighbour.Main(m) }

// A change is extra work, in percent, that is planted in some benchmarks.
type change struct {
	name       string
	plant      int
	budget     time.Duration
	benchmarks []string
}

func BenchmarkVerdicts(b *testing.B) {
	computing := []string{"BenchmarkHash", "BenchmarkSort", "BenchmarkMap", "BenchmarkFormat"}
	pool := link(b)
	for _, machine := range []string{"quiet", "neighbour"} {
		for _, c := range []change{
			{"moved", 0, *movedBudget, computing},
			{"plus5", 5, 5 * time.Second, computing},
			{"plus2", 2, 10 * time.Second, computing},
			{"allocating", 5, 10 * time.Second, []string{"BenchmarkAllocate", "BenchmarkDecode", "BenchmarkIndex", "BenchmarkCache"}},
		} {
			for _, method := range []struct {
				name    string
				compare func(*testing.B, layouts, change) []stats.Change
			}{{"whet", paired}, {"textbook", textbook}} {
				b.Run(machine+"/"+c.name+"/"+method.name, func(b *testing.B) {
					if machine == "neighbour" {
						neighbour.Start(b)
					}
					score(b, c, func() []stats.Change { return method.compare(b, pool.shuffled(), c) })
				})
			}
		}
	}
}

func score(b *testing.B, c change, suite func() []stats.Change) {
	var trials, found, covered, alarms, width float64
	for b.Loop() {
		alarm, line := 0.0, ""
		for _, got := range suite() {
			trials, width = trials+1, width+got.HalfWidth()
			switch {
			case got.Verdict == stats.Worse && c.plant > 0:
				found++
			case got.Verdict == stats.Worse || got.Verdict == stats.Better:
				alarm = 1
			}
			if got.Low <= float64(c.plant) && float64(c.plant) <= got.High {
				covered++
			}
			line += fmt.Sprintf("  %+.2f%% ± %.2f %s", got.Percent, got.HalfWidth(), got.Verdict)
		}
		if alarms += alarm; testing.Verbose() {
			b.Log(line)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(trials, "trials")
	b.ReportMetric(alarms, "suites-with-false-alarm")
	b.ReportMetric(found, "found")
	b.ReportMetric(covered, "covered")
	b.ReportMetric(width/trials, "±%")
	b.ReportMetric(b.Elapsed().Seconds()/trials, "s/trial")
}

func plant(percent int) []string { return []string{fmt.Sprint("PLANT=", percent)} }

func paired(b *testing.B, pool layouts, c change) (changes []stats.Change) {
	base, head := pool.builds()
	var suite []experiment.Benchmark
	for _, name := range c.benchmarks {
		suite = append(suite, experiment.Benchmark{Name: name, Sides: []experiment.Side{
			{Label: "base", Build: base, Env: plant(0)}, {Label: "head", Build: head, Env: plant(c.plant)},
		}})
	}
	results, err := experiment.Benchmarks(b.Context(), experiment.Plan{Budget: c.budget}, suite)
	if err != nil {
		b.Fatal(err)
	}
	for _, r := range results {
		if len(r.Failures) > 0 {
			b.Fatal(r.Failures)
		}
		changes = append(changes, r.Change(experiment.Time))
	}
	return changes
}

// textbook runs -count=10 on one side and then the other, with benchstat's test.
func textbook(b *testing.B, pool layouts, c change) (changes []stats.Change) {
	run := func(binary string, percent int) (times [][]float64) {
		for _, name := range c.benchmarks {
			out, err := proc.Command{Path: binary, Env: plant(percent), Args: []string{
				"-test.bench=" + name, "-test.count=10", "-test.benchtime=100ms",
			}}.Output(b.Context())
			if err != nil {
				b.Fatal(err)
			}
			log, err := benchlog.Read(bytes.NewReader(out))
			if err != nil {
				b.Fatal(err)
			}
			times = append(times, log.Series[0].Metrics[0].Values)
		}
		return times
	}
	base, head := run(pool.base[0], 0), run(pool.head[0], c.plant)
	for i := range base {
		changes = append(changes, stats.Unpaired(base[i], head[i], stats.DefaultAlpha, stats.DefaultMargin, stats.LowerIsBetter))
	}
	return changes
}
