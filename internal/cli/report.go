package cli

import (
	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/flow/inspect"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/store"
)

func (a *app) reportCommand() *cobra.Command {
	var limit uint
	var base string
	cmd := &cobra.Command{
		Use:   "report [SOURCE]",
		Short: "Diagnose a stored run or a recorded file",
		Long: `Report diagnoses something already recorded. SOURCE is a stored run (its id, name
or directory, or "last", the default) or a file, which is recognised by its content:
a profile, an execution trace, or a log with the lines of GODEBUG=gctrace=1.`,
		Example: `  whet report
  whet report cpu.pprof
  whet report --base before after    which lines account for the difference?
  whet report trace.out
  whet report <(kubectl logs api)`,
		Args:              oneSource(),
		ValidArgsFunction: completeSource,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := store.Open()
			if err != nil {
				return err
			}
			if base != "" {
				c, err := inspect.Compare(s, base, append(args, "last")[0])
				if err != nil {
					return err
				}
				return a.show(c, c.Warnings, func(p *render.Printer) { p.Comparison(c, int(limit)) })
			}
			report, err := inspect.Source(cmd.Context(), s, append(args, "last")[0], int(limit))
			if err != nil {
				return err
			}
			return a.showReport(report)
		},
	}
	findingsFlag(cmd, &limit)
	cmd.Flags().StringVar(&base, "base", "", "show the lines whose cost differs from that in this `source`")
	return cmd
}

func oneSource() cobra.PositionalArgs {
	return atMostOne("source", "to compare two, give the first as --base")
}

func findingsFlag(cmd *cobra.Command, limit *uint) {
	cmd.Flags().UintVar(limit, "findings", 5, "show at most `N` findings; 0 for all")
}

func (a *app) showReport(report inspect.Report) error {
	return a.show(report, report.Warnings, func(p *render.Printer) { p.Report(report) })
}
