package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/flow/compare"
	"github.com/whet/whet/internal/render/comparison"
	"github.com/whet/whet/internal/store"
)

func (a *app) benchCommand() *cobra.Command {
	var (
		target          targetFlags
		shared          comparisonFlags
		budget, timeout time.Duration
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
  whet bench --cpu 1,2,4 --bench Cache         how does it scale?`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if bench.Gate, err = shared.gate(); err != nil {
				return err
			}
			if err := checkBench(&bench); err != nil {
				return err
			}
			bench.Plan = shared.plan(a, budget, timeout)
			target.bench = cmp.Or(target.bench, ".")
			if bench.Target, bench.Tool, err = target.target(cmd, args); err != nil {
				return err
			}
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
	flags.StringVar(&target.bench, "bench", ".", "measure the benchmarks that match `regex`")
	flags.StringVar(&bench.Base, "base", "", "compare with a git `revision`, a test binary, or a name given to --save")
	flags.StringVar(&bench.Save, "save", "", "keep the builds under `name`, for a later --base")
	flags.StringVarP(&bench.Out, "out", "o", "", "also write the results to `file`, for whet stat")
	flags.BoolVar(&bench.NoProfile, "no-profile", false, "do not profile the worst regression to find its lines")
	flags.IntSliceVar(&bench.Procs, "cpu", nil, "measure at each GOMAXPROCS in a `list`, as in 1,2,4")
	flags.DurationVar(&budget, "budget", 0, "the most measuring `time` for each benchmark (default 5s, or 2s with no base)")
	flags.DurationVar(&timeout, "timeout", 0, "give up on a benchmark if one call takes more than this `time` (default 30s)")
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
	for _, name := range []string{"count", "benchtime"} {
		flags.Func(name, "", func(string) error {
			return errors.New("whet chooses the number and length of samples; --budget 10s sets the time for each benchmark")
		})
	}
	for _, name := range []string{"benchmem", "run", "count", "benchtime"} {
		flags.Lookup(name).Hidden = true
	}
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
