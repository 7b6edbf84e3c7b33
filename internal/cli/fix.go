package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/flow/fix"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/search"
	"github.com/whet/whet/internal/store"
)

func (a *app) fixCommand() *cobra.Command {
	var (
		shared proofFlags
		opts   = fix.Options{Describer: render.FixDescriber{}}
	)
	cmd := &cobra.Command{
		Use:   "fix {PKG | --bench REGEX [PKG...] | --test REGEX [PKG...]} [-- ARGS]",
		Short: "Rewrite slow code, and keep only what is proved faster",
		Long: `Fix profiles the target and tries the rules that match on its costly lines. It
keeps a rewrite that measures faster and passes the checks of "whet prove". The
target and its tests are run many times. Your files are changed only by --write.

A rewrite that is right only under an assumption is offered as a suggestion, and
kept only if --accept names its id.

With --with, a shell command then proposes more. It runs in a copy of the project,
reads a brief on standard input, and edits Go files there. An attempt is kept only
if it is proved. The copy is not a sandbox.`,
		Example: `  whet fix ./cmd/app -- input.txt
  whet fix --bench . -short --write ./parser
  whet fix --patch idea.diff --bench Parse ./parser
  whet fix --with ./propose.sh --attempts 5 --bench Parse ./parser`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := checkAttempts(cmd, opts); err != nil {
				return err
			}
			if opts.Options, err = shared.options(a, cmd, args); err != nil {
				return err
			}
			shared.tests.apply(&opts.Options)
			if opts.Store, err = store.Open(); err != nil {
				return err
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
	flags.DurationVar(&opts.Budget, "budget", 0, fmt.Sprintf("`time` to aim for; the first trial and the proof may overrun it (default %v, or more if the target or its tests are slow)", search.DefaultBudget))
	flags.StringSliceVar(&opts.Accept, "accept", nil, "keep the suggestions with these `ids`")
	flags.StringVar(&opts.With, "with", "", "after the rules, let this shell `command` propose changes")
	flags.IntVar(&opts.Attempts, "attempts", 3, "how many `times` the command of --with runs")
	flags.DurationVar(&opts.AttemptLimit, "attempt-timeout", 0, fmt.Sprintf("`time` limit of each of those runs (default %v, or --budget if that is less)", fix.DefaultAttemptLimit))
	cmd.MarkFlagsMutuallyExclusive("patch", "with")
	cmd.MarkFlagsMutuallyExclusive("patch", "accept")
	flags.StringSliceVar(&opts.Disable, "disable", nil, "leave out these `rules`")
	offer(cmd, "disable", ruleNames()...)
	shared.register(cmd)
	return cmd
}

func checkAttempts(cmd *cobra.Command, opts fix.Options) error {
	given := cmd.Flags().Changed
	switch {
	case given("with") && strings.TrimSpace(opts.With) == "":
		return errors.New("--with needs a shell command")
	case !given("with") && (given("attempts") || given("attempt-timeout")):
		return errors.New("--attempts and --attempt-timeout need a command to run; give it with --with")
	case opts.Attempts < 1:
		return errors.New("--attempts must be at least 1")
	case opts.AttemptLimit < 0 || opts.Budget < 0:
		return errors.New("--budget and --attempt-timeout cannot be negative")
	}
	return nil
}
