package cli

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	flow "github.com/whet/whet/internal/flow/prove"
	"github.com/whet/whet/internal/prove"
	"github.com/whet/whet/internal/prove/check/differential"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/unit"
)

// proofFlags read what fix and prove share: the workload, its tests, and what a
// change must show.
type proofFlags struct {
	target   targetFlags
	server   serverFlags
	tests    testFlags
	criteria speed.Criteria
	fuzz     time.Duration
}

func (f *proofFlags) register(cmd *cobra.Command) {
	f.criteria.MaxLoss = speed.DefaultMaxLoss
	flags := cmd.Flags()
	flags.BoolVar(&f.criteria.KeepAllocs, "keep-allocs", false, "count fewer allocations in a benchmark as a gain, if it is no slower")
	flags.BoolVar(&f.criteria.AllowMemory, "allow-memory", false, "accept a change that takes more memory, which otherwise counts as slower")
	flags.Func("max-loss", fmt.Sprintf("the slowdown in `percent` that must be ruled out in every benchmark (default %d%%)", speed.DefaultMaxLoss), func(text string) error {
		share, err := unit.ParsePercent(text)
		if f.criteria.MaxLoss = math.Round(share*1e10) / 1e8; err == nil && share <= 0 { // so that 7% is not 7.000000000000001
			err = errors.New("it must be above zero")
		}
		return err
	})
	flags.DurationVar(&f.fuzz, "fuzz", differential.DefaultBudget, "the `time` to spend on generated and fuzzed inputs for each change")
	f.tests.register(cmd)
	f.server.register(cmd)
	f.target.register(cmd)
}

// options returns all but the test flags, which depend on the final target.
func (f *proofFlags) options(a *app, cmd *cobra.Command, args []string) (opts prove.Options, err error) {
	opts.Stdin, opts.Progress, opts.Criteria, opts.Fuzz = a.stdin, a.progress, f.criteria, f.fuzz
	if a.log.Terminal() {
		opts.Measuring = a.experimentProgress()
	}
	if opts.Target, opts.Tool, err = f.target.target(cmd, args); err != nil {
		return opts, err
	}
	opts.Load, err = f.server.planOf(opts.Target, time.Second)
	return opts, err
}

func (a *app) proveCommand() *cobra.Command {
	var (
		shared proofFlags
		write  = (*render.Printer).Prove
		opts   = flow.Options{Describe: render.DescribeProof}
	)
	cmd := &cobra.Command{
		Use:   "prove [PKG | --bench REGEX [PKG...] | --test REGEX [PKG...]] [-- ARGS]",
		Short: "Show that a change is faster and behaves the same",
		Long: `Prove judges the working tree against HEAD, or another revision. It runs the
base's tests, compares what a program puts out and what the changed functions do,
and measures every benchmark that reaches the change. A main package is run as a
program; other packages stand for their benchmarks.

The exit status is 0 for proved; 1 for differs, slower or no-gain; and 2 for
unproved, which says what evidence is missing.`,
		Example: `  whet prove ./parser
  whet prove ./cmd/app -- input.txt
  whet prove --base main --format markdown --bench . ./...`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 0 {
				args = []string{"."}
			}
			if opts.Options, err = shared.options(a, cmd, args); err != nil {
				return err
			}
			opts.Target = flow.DefaultTarget(cmd.Context(), opts.Options)
			shared.tests.apply(&opts.Options)
			if opts.Store, err = store.Open(); err != nil {
				return err
			}
			report, err := flow.Run(cmd.Context(), opts)
			if err != nil {
				return err
			}
			switch err := a.show(report, report.Warnings, func(p *render.Printer) { write(p, report) }); {
			case err != nil || report.Verdict == prove.Proved:
				return err
			case report.Verdict == prove.Unproved:
				return couldNot
			}
			return gateTripped
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Revision, "base", "HEAD", "judge against this git `revision`")
	flags.BoolVar(&opts.Each, "each", false, "also say which of the changed functions paid")
	flags.DurationVar(&opts.Budget, "budget", 0, "the measuring `time` for each benchmark (default 5s, or less for more than twelve)")
	flags.Func("format", "the `format` of the result: text, markdown or json", func(name string) error {
		switch name {
		case "text":
			write = (*render.Printer).Prove
		case "markdown", "md":
			write = (*render.Printer).ProveMarkdown
		case "json":
			a.json = true
		default:
			return errors.New("use text, markdown or json")
		}
		return nil
	})
	offer(cmd, "format", "text", "markdown", "json")
	shared.register(cmd)
	return cmd
}
