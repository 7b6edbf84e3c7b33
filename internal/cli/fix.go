package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/flow/fix"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/search"
	"github.com/whet/whet/internal/store"
)

func (a *app) fixCommand() *cobra.Command {
	var (
		shared proofFlags
		opts   = fix.Options{Describe: render.DescribeFix, DescribeOutcome: render.DescribeOutcome}
	)
	cmd := &cobra.Command{
		Use:   "fix {PKG | --bench REGEX [PKG...]} [-- ARGS]",
		Short: "Rewrite slow code, and keep only what is proved faster",
		Long: `Fix profiles the target and tries the rules that match on its costly lines. It
keeps a rewrite that measures faster and passes the checks of "whet prove". The
target and its tests are run many times. Your files are changed only by --write.`,
		Example: `  whet fix ./cmd/app -- input.txt
  whet fix --bench . -short --write ./parser
  whet fix --patch idea.diff --bench Parse ./parser`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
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
	flags.DurationVar(&opts.Budget, "budget", 0, fmt.Sprintf("`time` to finish within (default %v, or more for a slow program)", search.DefaultBudget))
	flags.StringSliceVar(&opts.Disable, "disable", nil, "leave out these `rules`")
	offer(cmd, "disable", ruleNames()...)
	shared.register(cmd)
	return cmd
}
