package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/flow/fix"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/store"
)

func (a *app) fixCommand() *cobra.Command {
	var (
		target targetFlags
		server serverFlags
		short  bool
		opts   = fix.Options{Stdin: a.stdin, Progress: a.progress}
	)
	cmd := &cobra.Command{
		Use:   "fix {PKG | --bench REGEX [PKG...]} [-- ARGS]",
		Short: "Rewrite slow code, and keep only what is proved faster",
		Long: `Fix profiles the target and tries the rules that match on its costly lines. It
keeps a rewrite if the tests still pass, a program's output is unchanged, and it
measures faster. The target and its tests are run many times. Your files are
changed only by --write.`,
		Example: `  whet fix ./cmd/app -- input.txt
  whet fix --bench . -short --write ./parser
  whet fix --patch idea.diff --bench Parse ./parser`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if opts.Target, opts.Tool, err = target.target(cmd, args); err != nil {
				return err
			}
			if opts.Load, err = server.planOf(opts.Target, time.Second); err != nil {
				return err
			}
			if opts.Store, err = store.Open(); err != nil {
				return err
			}
			passShort(&opts, short)
			if a.log.Terminal() {
				opts.Measuring = a.experimentProgress()
			}
			report, err := fix.Run(cmd.Context(), opts)
			if report == nil {
				return err
			}
			return errors.Join(a.show(report, report.Warnings, func(p *render.Printer) { p.Fix(report) }), err)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&opts.Write, "write", false, "apply the patch to your files")
	flags.StringVar(&opts.PatchFile, "patch", "", "judge the diff in `file`, in place of the rules' rewrites")
	flags.DurationVar(&opts.Budget, "budget", 0, fmt.Sprintf("`time` to finish within (default %v, or more for a slow program)", fix.DefaultBudget))
	flags.BoolVar(&opts.KeepAllocs, "keep-allocs", false, "also keep what makes a benchmark allocate less and no slower")
	flags.StringSliceVar(&opts.Disable, "disable", nil, "leave out these `rules`")

	testFlag := func(name string) func(string) error {
		return func(value string) error {
			opts.TestFlags = append(opts.TestFlags, "-"+name+"="+value)
			return nil
		}
	}
	flags.BoolVar(&short, "short", false, "tell tests and benchmarks to be short, as for go test")
	flags.BoolFunc("race", "run the tests with the race detector", testFlag("race"))
	flags.Func("run", "check with only the tests that match `regex`", testFlag("run"))
	flags.StringVar(&opts.SkipTests, "skip", "", "do not check with the tests that match `regex`")
	flags.Func("timeout", "`time` limit of each package's tests", testFlag("timeout"))
	flags.Func("test-flags", "more `flags` for go test, separated by spaces", func(value string) error {
		opts.TestFlags = append(opts.TestFlags, strings.Fields(value)...)
		return nil
	})
	server.register(cmd)
	target.register(cmd)
	_ = flags.MarkHidden("test") // registered just above
	offer(cmd, "disable", ruleNames()...)
	return cmd
}

// passShort gives -short to both the tests and the benchmarks, whether it was
// typed before "--" or after.
func passShort(opts *fix.Options, short bool) {
	isShort := func(arg string) bool { return arg == "-short" || arg == "-test.short" }
	if !opts.Target.IsProgram() && (short || slices.ContainsFunc(opts.Target.Args, isShort)) {
		short, opts.Target.Args = true, append(slices.DeleteFunc(opts.Target.Args, isShort), "-test.short")
	}
	if short {
		opts.TestFlags = slices.Insert(opts.TestFlags, 0, "-short")
	}
}
