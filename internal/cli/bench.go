package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/flow/compare"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/render/comparison"
	"github.com/whet/whet/internal/store"
)

func (a *app) benchCommand() *cobra.Command {
	var (
		target          targetFlags
		shared          comparisonFlags
		budget, timeout time.Duration
		count           int
		benchTime       experiment.BenchTime
	)
	bench := compare.Bench{Progress: a.progress}
	cmd := &cobra.Command{
		Use:   "bench [PKG...] [-- TEST FLAGS]",
		Short: "Measure benchmarks, alone or against a base",
		Long: `Bench runs testing.B benchmarks, unedited, and says how sure each figure is. With
--base, the old code and the new take turns, so that a busy machine slows both.`,
		Example: `  whet bench ./parser                          time, bytes and allocations
  whet bench --base HEAD ./parser              did my uncommitted change help?
  whet bench --base main --fail-over 3% ./...  gate a pull request
  whet bench --base HEAD --test . ./store      are the tests quicker?
  whet bench --cpu 1,2,4 --bench Cache         how does it scale?`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if bench.Gate, err = shared.gate(); err != nil {
				return err
			}
			if target.test == "" {
				target.bench = cmp.Or(target.bench, ".")
			} else if timeout = cmp.Or(timeout, gotool.TestTimeout); benchTime != (experiment.BenchTime{}) {
				return errors.New("a sample of tests is one run of them, so --benchtime does not go with --test; --count sets the number of runs")
			}
			if bench.Target, bench.Tool, err = target.target(cmd, args); err != nil {
				return err
			}
			if err := cmp.Or(takeGoFlags(cmd, bench.Tool), checkBench(&bench)); err != nil {
				return err
			}
			bench.Plan = shared.plan(a, budget, timeout)
			bench.Plan.Samples, bench.Plan.BenchTime = count, benchTime
			if bench.Store, err = store.Open(); err != nil {
				return err
			}
			report, err := bench.Run(cmd.Context())
			if report == nil {
				return err
			}
			return cmp.Or(err, shared.show(a, report, comparison.Benchmarks))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&target.bench, "bench", "", "measure the benchmarks that match `regex` (default \".\")")
	flags.StringVar(&target.test, "test", "", "time whole runs of the tests that match `regex`, in place of benchmarks")
	flags.StringVar(&bench.Base, "base", "", "compare with a git `revision`, a test binary, or a name given to --save")
	flags.StringVar(&bench.Save, "save", "", "keep the builds under `name`, for a later --base")
	flags.StringVarP(&bench.Out, "out", "o", "", "also write the results to `file`, for whet stat")
	flags.BoolVar(&bench.NoProfile, "no-profile", false, "do not profile the worst regression to find its lines")
	flags.IntSliceVar(&bench.Procs, "cpu", nil, "measure at each GOMAXPROCS in a `list`, as in 1,2,4")
	flags.DurationVar(&budget, "budget", 0, "the most measuring `time` for each benchmark (default 5s, or 2s with no base)")
	flags.DurationVar(&timeout, "timeout", 0, "give up on a benchmark if one call takes more than this `time` (default 30s)")
	flags.Func("count", "take exactly `N` samples of each benchmark, each in a layout of its own", func(text string) (err error) {
		const mostSamples = 1000
		if count, err = strconv.Atoi(text); err != nil || count < 1 || count > mostSamples {
			return fmt.Errorf("give a number from 1 to %d", mostSamples)
		}
		return nil
	})
	flags.Func("benchtime", "run each sample for this `time`, or for so many iterations, as in 100x", func(text string) (err error) {
		benchTime, err = parseBenchTime(text)
		return err
	})
	flags.Func("shard", "measure only part `I/N` of the benchmarks, from 1/N", func(text string) error {
		s := &bench.Shard
		if _, err := fmt.Sscanf(text+"\n", "%d/%d\n", &s.Index, &s.Count); err != nil || s.Index < 1 || s.Index > s.Count {
			return errors.New("give the part and the number of parts, from 1/4 to 4/4 for example")
		}
		return nil
	})
	shared.register(a, cmd)
	target.buildFlags.register(cmd)
	addGoTestHabits(cmd)
	return cmd
}

// addGoTestHabits takes the go test flags that people type without thinking.
func addGoTestHabits(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Bool("benchmem", true, "always on")
	flags.String("run", "", "tests are never run")
	flags.Lookup("benchmem").Hidden, flags.Lookup("run").Hidden = true, true
}

// parseBenchTime reads go test's -benchtime.
func parseBenchTime(text string) (t experiment.BenchTime, err error) {
	const mostIterations = 1_000_000_000 // as many as go test ever chooses
	if count, isCount := strings.CutSuffix(text, "x"); isCount {
		t.Iterations, err = strconv.Atoi(count)
	} else {
		t.Duration, err = time.ParseDuration(text)
	}
	if err != nil || t.Iterations <= 0 && t.Duration <= 0 || t.Iterations > mostIterations {
		return t, errors.New("give a time such as 2s, or up to a billion iterations as in 100x")
	}
	return t, nil
}

// takeGoFlags fills in from GOFLAGS what the command line has left open.
func takeGoFlags(cmd *cobra.Command, tool gotool.Tool) error {
	for _, arg := range tool.TestArgs() {
		name, value, _ := strings.Cut(strings.TrimPrefix(arg, "-test."), "=")
		if (name == "cpu" || name == "benchtime") && !cmd.Flags().Changed(name) {
			if err := cmd.Flags().Set(name, value); err != nil {
				return fmt.Errorf("in GOFLAGS: %w", err)
			}
		}
	}
	return nil
}

func checkBench(b *compare.Bench) error {
	const mostProcs = 1024
	slices.Sort(b.Procs)
	b.Procs = slices.Compact(b.Procs)
	switch {
	case b.Gate != nil && b.Base == "":
		return errors.New("--fail-over needs something to compare with; add --base REVISION")
	case len(b.Procs) > 0 && (b.Procs[0] < 1 || slices.Max(b.Procs) > mostProcs):
		return fmt.Errorf("--cpu takes numbers from 1 to %d, as in --cpu 1,2,4", mostProcs)
	}
	return checkOutput(b.Out, b.Base)
}
