package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/flow/bisect"
	flow "github.com/whet/whet/internal/flow/prove"
	"github.com/whet/whet/internal/prove"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/render/comparison"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/workload"
)

func (a *app) bisectCommand() *cobra.Command {
	var target targetFlags
	opts := bisect.Options{
		Stdin:    a.stdin,
		Status:   a.passingStep,
		Measured: func(m bisect.Measurement) { a.progress.Note("%s", comparison.Measurement(m)) },
		Skipped:  func(s bisect.Skip) { a.progress.Note("%s", comparison.Skip(s)) },
	}
	cmd := &cobra.Command{
		Use:   "bisect --good REV [PKG | --bench REGEX [PKG...]] [-- ARGS]",
		Short: "Find the commit that made it slower",
		Long: `Bisect finds the commits that made a benchmark or a program slower, and the lines
that got slower in them. It measures commits in pairs until each choice is
decided, and steps over those that do not build. It leaves the working tree, the
index and HEAD alone. A main package is run as a program; other packages stand
for their benchmarks.

The exit status is 0 if it found the commits, or found no regression; and 2 if it
could not tell.`,
		Example: `  whet bisect --good v1.4.0 --bench Parse ./parser
  whet bisect --good main~50 ./cmd/app -- input.txt`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if opts.Good == "" {
				return errors.New("name a commit at which the target was still fast, as in --good v1.4.0 or --good HEAD~20")
			}
			if len(args) == 0 {
				args = []string{"."}
			}
			if opts.Target, opts.Tool, err = target.target(cmd, args); err != nil {
				return err
			}
			opts.Target = flow.DefaultTarget(cmd.Context(), prove.Options{Options: workload.Options{Tool: opts.Tool, Target: opts.Target}})
			if opts.Store, err = store.Open(); err != nil {
				return err
			}
			report, err := bisect.Run(cmd.Context(), opts)
			if err != nil {
				return err
			}
			err = a.show(report, report.Warnings, func(p *render.Printer) { comparison.Bisection(p, report) })
			if err == nil && report.Verdict != bisect.Found && report.Verdict != bisect.NoRegression {
				return couldNot
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Good, "good", "", "a `revision` at which the target was still fast")
	flags.StringVar(&opts.Bad, "bad", "HEAD", "a later `revision` at which it is slow")
	flags.DurationVar(&opts.Budget, "budget", 0, "the measuring `time` for each comparison, or three times that if it is undecided (default 5s, or 10s for a program)")
	registerMargin(cmd, &opts.Margin, "the smallest slowdown to look for")
	flags.BoolVar(&opts.NoProfile, "no-profile", false, "do not profile the commits to find their lines")
	target.register(cmd)
	_ = flags.MarkHidden("test") // registered just above
	return cmd
}

// passingStep shows a step on a terminal only. In a log, the notes say enough.
func (a *app) passingStep(doing string) {
	if a.log.Terminal() {
		a.progress.Step("%s", doing)
	}
}
